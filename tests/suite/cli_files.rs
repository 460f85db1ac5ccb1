//! No output replaces an input or another output, and none is lost to a closed pipe.

use std::fs;
use std::process::Stdio;

use simobject::prelude::*;
use simobject::scenario::Catalog;

use crate::cli::Folder;

const TABLE: &str = "Time,a\n0,1\n1,2\n";

fn scenario(object: &str, end: f64) -> String {
    format!(
        "<Contents><VARIABLES><Variable Name='n' Value='1'/></VARIABLES><OBJECTS>{object}</OBJECTS>\
         <INTEGRATION><Engine TOutput='0, 0:0.001:Inf, {end}'/></INTEGRATION></Contents>"
    )
}

fn with_table(file: &str) -> Folder {
    let folder = Folder::with(&scenario(
        &format!("<Lib SimObject='Src/Table' Name='t' File='{file}'/>"),
        1.0,
    ));
    fs::create_dir(folder.path("study")).unwrap();
    fs::write(folder.path(&file.replace("$n", "1")), TABLE).unwrap();
    folder
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str) {
    let (status, _, message) = folder.run(arguments);
    assert!(status == 2 && message.contains("file itself"), "{arguments}: {status} {message}");
}

#[cfg(unix)]
#[test]
fn no_output_of_a_run_replaces_its_table_or_scenario_through_any_link() {
    use std::os::unix::fs::symlink;
    let folder = with_table("t.csv");
    let scenario = folder.read("in.xml");
    symlink("t.csv", folder.path("soft")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("t.csv"), folder.path("hard")).unwrap();
    fs::hard_link(folder.path("in.xml"), folder.path("twin")).unwrap();
    for flag in ["-o", "--checkpoint", "--plot", "--view"] {
        for path in ["t.csv", "soft", "hard", "here/study/../t.csv", "twin"] {
            assert_refused(&folder, &format!("run in.xml {flag} {path}"));
        }
    }
    fs::write(folder.path("u.csv"), TABLE).unwrap();
    assert_refused(&folder, "run in.xml --set t.File=u.csv -o u.csv");
    let appended = fs::File::options().append(true).open(folder.path("t.csv")).unwrap();
    let output = folder.command("run in.xml").stdout(appended).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!([folder.read("t.csv"), folder.read("u.csv")], [TABLE; 2]);
    assert_eq!(folder.read("in.xml"), scenario);

    symlink("new", folder.path("dangling")).unwrap();
    assert_refused(&folder, "run in.xml -o dangling --plot new");
    assert_refused(&folder, "run in.xml -o new --checkpoint here/dangling");
    assert!(!folder.path("new").exists());
    assert_eq!(folder.run("run in.xml --checkpoint dangling").0, 0);
    assert!(folder.path("dangling").is_symlink() && Checkpoint::load(folder.path("new")).is_ok());
}

#[test]
fn no_file_of_a_sweep_replaces_an_input_or_another_of_its_files() {
    for name in ["runs.csv", "summary.csv", "shard-1-of-1.runs", "shard-1-of-1.state"] {
        let folder = with_table(&format!("study/{name}"));
        assert_refused(&folder, "sweep in.xml -o study");
        assert_eq!(folder.read(&format!("study/{name}")), TABLE);
    }
    assert_refused(&with_table("study/runs.csv"), "sweep in.xml -o study --shard 1/2");

    let folder = with_table("t$n.csv");
    for name in ["t2.csv", "t3.csv"] {
        fs::write(folder.path(name), TABLE).unwrap();
    }
    let sweep = "sweep in.xml --vary n=1,2,3 --runs 2 -o new";
    for plot in ["t2.csv", "new/runs.csv", "new/../new/summary.csv", "new/shard-1-of-1.state"] {
        assert_refused(&folder, &format!("{sweep} --plot {plot}"));
    }
    assert_eq!(folder.run(&format!("{sweep} --dry-run")).0, 0);
    assert!(!folder.path("new").exists());
    assert_eq!(folder.run(&format!("{sweep} --plot new/bands.svg")).0, 0);
    for plot in ["new/runs.csv", "new/shard-1-of-1.runs"] {
        assert_refused(&folder, &format!("merge new --plot {plot}"));
    }
    assert_eq!((folder.run("merge new").0, folder.read("t2.csv")), (0, TABLE.to_owned()));
    let (status, _, message) = folder.run(&format!("{sweep} --shard 1/1 --quantiles 0.5"));
    assert!(status == 2 && message.contains("`merge`"), "{message}");
}

#[test]
fn the_other_outputs_are_finished_after_the_pipe_has_closed() {
    let folder = Folder::with(&scenario("<Lib SimObject='Src/Clock' Name='c'/>", 50.0));
    assert_eq!(folder.run("run in.xml --plot whole.svg --view whole.html").0, 0);
    for flags in ["--plot cut.svg", "--view cut.html", "--checkpoint cut.ckpt"] {
        let mut child =
            folder.command(&format!("run in.xml {flags}")).stdout(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().code(), Some(0));
    }
    assert!(folder.read("cut.svg") == folder.read("whole.svg"));
    assert!(folder.read("cut.html") == folder.read("whole.html"));
    assert_eq!(Checkpoint::load(folder.path("cut.ckpt")).unwrap().time(), 50.0);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = with_table("t.csv");
    let write = || {
        ["run in.xml --checkpoint c", "sweep in.xml -o study"].map(|command| folder.run(command).0)
    };
    let files = ["c", "study/runs.csv", "study/shard-1-of-1.state"].map(|name| folder.path(name));
    assert_eq!(write(), [0, 0]);
    for mode in [0o600, 0o664] {
        for file in &files {
            fs::set_permissions(file, fs::Permissions::from_mode(mode)).unwrap();
        }
        assert_eq!(write(), [0, 0]);
        for file in &files {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode, "{file:?}");
        }
    }
}

#[test]
fn stats_give_the_method_and_the_engines_counts() {
    let text = include_str!("../../examples/scenarios/bungee.xml");
    let scenario = simobject::scenario::Scenario::parse("in.xml", text).unwrap();
    let mut run =
        scenario.prepare_with(&Catalog::stock(), |builder| builder.method("rodas")).unwrap();
    run.engine.observe(run.output_times, Csv::new(std::io::sink()).columns(run.columns)).unwrap();
    run.engine.advance_to(run.end_time).unwrap();
    let stats = run.engine.stats();
    let expected = format!(
        "method: rodas\nsteps: {}\nrejected steps: {}\nevaluations: {}\nJacobians: {}\nevents: {}\n",
        stats.steps, stats.rejected_steps, stats.evaluations, stats.jacobians, stats.events
    );
    let folder = Folder::with(text);
    let (status, rows, notes) = folder.run("run in.xml --method rodas --stats");
    assert_eq!((status, notes), (0, expected));
    assert!(stats.jacobians > 0 && rows == folder.run("run in.xml --method rodas").1);
}
