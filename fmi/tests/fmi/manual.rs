//! The snippets of `docs/fmi.md` and of the crate's documentation work.

use simobject::scenario::Scenario;

use crate::support::{assert_near, command, value_at};

include!("snippet.rs");

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The depth of the bungee's load, from a run of its scenario without an FMU.
fn depth_at(time: f64, stiffness: &str) -> Result<f64> {
    let mut scenario = Scenario::load(root().join("examples/scenarios/bungee.xml"))?;
    scenario.set("k", stiffness)?;
    let mut run = scenario.prepare(&simobject_fmi::catalog()?)?;
    Ok(value_at(&mut run.engine, time, "load.Pos[2]"))
}

#[test]
fn the_page_exports_a_scenario_and_runs_it() -> Result<()> {
    let page = std::fs::read_to_string(root().join("docs/fmi.md"))?;
    let folder = tempfile::tempdir()?;
    let scenario = root().join("examples/scenarios/bungee.xml");
    for line in page.lines().filter_map(|line| line.split_once("-p simobject-fmi -- ")) {
        let located =
            |word| if scenario.ends_with(word) { scenario.to_str().unwrap() } else { word };
        let arguments: Vec<&str> = line.1.split(' ').map(located).collect();
        let (status, _, errors) = command(folder.path(), &arguments);
        assert_eq!(status, 0, "{errors}");
    }

    let text = page.split_once("```xml\n").unwrap().1.split_once("```").unwrap().0;
    let file = folder.path().join("manual.xml");
    std::fs::write(&file, text)?;
    let mut run = Scenario::load(file)?.prepare(&simobject_fmi::catalog()?)?;
    let depth = value_at(&mut run.engine, run.end_time, "jump.load_Pos[2]");
    assert_near(depth, depth_at(run.end_time, "981")?, 1e-3);
    Ok(())
}

#[test]
fn the_crates_example_runs() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let scenario = root().join("examples/scenarios/bungee.xml");
    let depth = export_and_run(&scenario, &folder.path().join("bungee.fmu"))?;
    assert_near(depth, depth_at(5.0, "250")?, 1e-3);
    Ok(())
}
