//! Scenarios, FMUs and commands that several tests use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use simobject::prelude::*;
use simobject::scenario::{Run, Scenario};
use simobject_fmi::{Export, Fmu, FmuLibrary, FmuParams, Version};

pub const VERSIONS: [Version; 2] = [Version::Fmi2, Version::Fmi3];

/// `tests/plant.xml`, which says what it holds.
pub fn plant_scenario() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plant.xml")
}

/// That scenario as an FMU, which is exported once.
pub fn plant(version: Version) -> &'static Path {
    static FILES: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
    FILES[usize::from(version == Version::Fmi3)].get_or_init(|| {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("plant {version}.fmu"));
        Export::new(&FmuLibrary::STOCK, version).write(plant_scenario(), &file).unwrap();
        file
    })
}

/// A scenario that runs to t = 2 at a tight tolerance.
pub fn scenario_text(objects: &str, connections: &str) -> String {
    format!(
        r#"<Contents><OBJECTS>{objects}</OBJECTS>
        <INTERCONNECTIONS><Connection {connections}/></INTERCONNECTIONS>
        <INTEGRATION><Engine TOutput="0, 0:0.5:Inf, 2" RelTol="1e-10" AbsTol="1e-12"/></INTEGRATION>
        </Contents>"#
    )
}

pub fn prepare(objects: &str, connections: &str) -> Result<Run> {
    let scenario = Scenario::parse("test.xml", scenario_text(objects, connections))?;
    scenario.prepare(&simobject_fmi::catalog()?)
}

/// An element for an FMU, with more attributes.
pub fn lib(name: &str, file: &Path, more: &str) -> String {
    format!(r#"<Lib SimObject="Fmi/Unit" Name="{name}" File="{}" {more}/>"#, file.display())
}

/// An engine with one FMU, named `u`.
pub fn alone(params: FmuParams) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Fmu>("u", params)?;
    Engine::builder(model).tolerances(1e-10, 1e-12).build()
}

/// A signal's first scalar, after an advance.
pub fn value_at(engine: &mut Engine, time: f64, signal: &str) -> f64 {
    engine.advance_to(time).unwrap();
    engine.read(signal).unwrap()[0]
}

/// The bits of every output and state, after an advance.
pub fn bits_at(engine: &mut Engine, time: f64) -> Vec<u64> {
    engine.advance_to(time).unwrap();
    let signals = engine.signals().all().into_iter();
    signals.flat_map(|signal| engine.read(signal).unwrap()).map(|value| value.to_bits()).collect()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, part: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(part),
        "{:?}: {error}",
        error.kind()
    );
}

/// Checks that a reset, a restore and forks all go on to the same bits.
pub fn assert_repeats(make: impl Fn() -> Engine) {
    let mut engine = make();
    engine.advance_to(0.55).unwrap();
    let bytes = engine.checkpoint().unwrap().to_bytes().unwrap();
    let mut fork = engine.fork().unwrap();
    let expected = [1.0, 2.0].map(|time| bits_at(&mut engine, time));
    assert_ne!(expected[0], expected[1]);

    let mut other = make();
    for restored in [&mut engine, &mut other] {
        restored.restore(&Checkpoint::from_bytes(&bytes).unwrap()).unwrap();
    }
    for (time, expected) in [1.0, 2.0].into_iter().zip(&expected) {
        for run in [&mut engine, &mut fork, &mut other] {
            assert_eq!(bits_at(run, time), *expected);
        }
    }
    engine.reset().unwrap();
    engine.advance_to(0.55).unwrap();
    assert_eq!([1.0, 2.0].map(|time| bits_at(&mut engine, time)), expected);
}

/// Runs the program in a folder, and gives its status, output and errors. It must leave nothing in
/// its temporary folder, whose name needs escaping in a URI.
pub fn command(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let temporary = folder.join("temp 50%41 é");
    std::fs::create_dir(&temporary).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_simobject-fmi"));
    let output =
        command.args(arguments).current_dir(folder).env("TMPDIR", &temporary).output().unwrap();
    std::fs::remove_dir(&temporary).expect("files are left behind");
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().expect("it has crashed"), out, errors)
}
