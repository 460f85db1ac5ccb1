//! Stopping, saving and resuming from the command line.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use simobject::prelude::*;

use crate::cli::Folder;

fn folder(end: f64) -> Folder {
    let scenario = include_str!("../fixtures/checkpoint_v1.xml");
    Folder::with(
        &scenario.replace("TOutput=\"0, 2\"", &format!("TOutput=\"0, 0:0.05:Inf, {end}\"")),
    )
}

/// Starts a run, and returns once it has saved.
fn start(folder: &Folder, arguments: &str) -> Child {
    let before = std::fs::read(folder.path("run.ckpt")).ok();
    let mut child = folder.command(arguments).stderr(Stdio::null()).spawn().unwrap();
    while std::fs::read(folder.path("run.ckpt")).ok() == before {
        assert!(child.try_wait().unwrap().is_none(), "the run ended");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

/// Asserts that resuming for a little while gives the rows of an unbroken run.
fn assert_resumes(folder: &Folder) {
    let stop = Checkpoint::load(folder.path("run.ckpt")).unwrap().time() + 0.5;
    assert_eq!(
        folder.run(&format!("run in.xml -o out.csv --resume run.ckpt --stop-at {stop}")).0,
        0
    );
    assert!(folder.read("out.csv") == folder.run(&format!("run in.xml --stop-at {stop}")).1);
}

#[test]
fn a_stopped_and_resumed_run_writes_the_same_file() {
    let folder = folder(2.0);
    let (_, whole, _) = folder.run("run in.xml");
    assert_eq!(
        folder.run("run in.xml -o out.csv --checkpoint run.ckpt --stop-at 0.52"),
        (0, String::new(), String::new())
    );
    assert_eq!(folder.read("out.csv").lines().count(), 12);
    // The second run gets ahead of the checkpoint that the third resumes from.
    for flags in ["--stop-at 1.9", "--stop-at 1 --checkpoint run.ckpt", "--checkpoint run.ckpt", ""]
    {
        assert_eq!(
            folder.run(&format!("run in.xml -o out.csv --resume run.ckpt {flags}")),
            (0, String::new(), String::new())
        );
    }
    assert_eq!(folder.read("out.csv"), whole);
}

#[test]
fn a_refused_resume_leaves_the_files_as_they_were() {
    let folder = folder(2.0);
    folder.run("run in.xml -o out.csv --checkpoint run.ckpt --stop-at 1");
    let (rows, saved) = (folder.read("out.csv"), std::fs::read(folder.path("run.ckpt")).unwrap());
    std::fs::write(folder.path("cut.ckpt"), &saved[..saved.len() / 2]).unwrap();
    std::fs::write(folder.path("other.xml"), folder.read("in.xml").replace("box", "crate"))
        .unwrap();
    std::fs::write(folder.path("short.csv"), &rows[..rows.len() / 2]).unwrap();
    std::fs::write(folder.path("notes.csv"), "a,b\n1,2\n").unwrap();
    for (arguments, reason) in [
        ("in.xml -o out.csv --resume cut.ckpt", "`cut.ckpt`: the checkpoint is truncated"),
        ("in.xml -o out.csv --resume in.xml", "not a checkpoint"),
        ("other.xml -o out.csv --resume run.ckpt --checkpoint run.ckpt", "another model"),
        ("in.xml -o short.csv --resume run.ckpt", "without the row for t ="),
        ("in.xml -o notes.csv --resume run.ckpt", "other columns"),
        ("in.xml -o out.csv --checkpoint out.csv", "the output file itself"),
        ("in.xml -o out.csv --checkpoint missing/run.ckpt", "cannot write `missing/run.ckpt`"),
        ("in.xml -o out.csv --checkpoint .", "not a regular file"),
    ] {
        let (status, _, message) = folder.run(&format!("run {arguments}"));
        assert!(status == 2 && message.contains(reason), "{arguments}: {message}");
    }
    assert_eq!(
        (folder.read("out.csv"), std::fs::read(folder.path("run.ckpt")).unwrap()),
        (rows.clone(), saved)
    );
    assert_eq!(
        [folder.read("short.csv"), folder.read("notes.csv")],
        [&rows[..rows.len() / 2], "a,b\n1,2\n"]
    );
}

#[test]
fn a_process_killed_while_it_saves_leaves_a_checkpoint_that_loads() {
    let folder = folder(1e6);
    for round in 0..25_u64 {
        let resume = if round > 0 { "--resume run.ckpt" } else { "" };
        let mut child = start(
            &folder,
            &format!("run in.xml -o out.csv --checkpoint run.ckpt --checkpoint-every 0 {resume}"),
        );
        std::thread::sleep(Duration::from_micros(round * 7919 % 5000));
        child.kill().unwrap();
        child.wait().unwrap();
        Checkpoint::load(folder.path("run.ckpt")).unwrap();
    }
    assert_resumes(&folder);
}

#[cfg(unix)]
#[test]
fn an_interrupt_saves_the_run() {
    let folder = folder(1e6);
    let mut command = folder.command("run in.xml -o out.csv --checkpoint run.ckpt --speed 5");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while std::fs::read_to_string(folder.path("out.csv")).unwrap_or_default().lines().count() < 5 {
        std::thread::sleep(Duration::from_millis(1));
    }
    Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(Checkpoint::load(folder.path("run.ckpt")).unwrap().time() >= 0.15);
    assert_resumes(&folder);
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_is_an_error_and_keeps_the_old_checkpoint() {
    let folder = folder(2.0);
    folder.run("run in.xml --checkpoint run.ckpt --stop-at 1");
    // A limit on the size of files cuts a write short, as a full disk does.
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" run in.xml --checkpoint run.ckpt";
    let output = Command::new("sh")
        .args(["-c", limited, env!("CARGO_BIN_EXE_simobject")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("cannot write `run.ckpt`")
    );
    assert!(Checkpoint::load(folder.path("run.ckpt")).unwrap().time() < 1.1);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn pacing_counts_overruns_and_changes_no_row() {
    let folder = folder(2.0);
    let (status, rows, notes) = folder.run("run in.xml --speed 1e12");
    assert_eq!(
        (status, rows, notes.as_str()),
        (0, folder.run("run in.xml").1, "note: 40 overruns of real time\n")
    );
    assert_eq!(folder.run("run in.xml --speed 0").0, 2);
}
