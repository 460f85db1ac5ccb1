//! What the export packs and refuses, and how an exported FMU fails.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

use simobject::prelude::*;
use simobject_fmi::{Export, FmuLibrary, FmuParams, Version};

use crate::support::*;

fn table(file: &str) -> String {
    scenario_text(&format!(r#"<Lib SimObject="Src/Table" Name="table" File="{file}"/>"#), "")
}

#[test]
fn the_command_packs_tables_from_any_relative_path() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source");
    std::fs::create_dir_all(source.join("a/b/empty")).unwrap();
    std::fs::write(source.join("data.csv"), "t,y\n0,0\n4,2\n").unwrap();
    std::fs::write(source.join("a/b/in.xml"), table("empty/../../../data.csv")).unwrap();
    let arguments = ["export", "source/a/b/in.xml", "-o", "1 ramp.fmu", "--fmi-version", "3"];
    assert_eq!(command(folder.path(), &arguments), (0, String::new(), String::new()));
    std::fs::remove_dir_all(source).unwrap();

    let engine = &mut alone(FmuParams::new(folder.path().join("1 ramp.fmu"))).unwrap();
    assert_eq!(value_at(engine, 2.0, "u.table_Out"), 1.0);
    let (_, text, _) = command(folder.path(), &["describe", "1 ramp.fmu"]);
    for part in [
        "_1_ramp\n  FMI 3.0",
        "CoSimulation  checkpoints  default Step 0.5",
        "table_Out  width 1  is table.Out",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn the_command_packs_included_files_and_their_tables() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source");
    let include = |file: &str| scenario_text(&format!(r#"<Include File="{file}" Name="in"/>"#), "");
    for (name, text) in [
        ("main/in.xml", include("../parts/outer.xml")),
        ("parts/outer.xml", include("deep/inner.xml")),
        ("parts/deep/inner.xml", table("../data.csv")),
        ("parts/data.csv", "t,y\n0,0\n4,2\n".to_owned()),
        ("absolute.xml", include(source.join("parts/outer.xml").to_str().unwrap())),
    ] {
        std::fs::create_dir_all(source.join(name).parent().unwrap()).unwrap();
        std::fs::write(source.join(name), text).unwrap();
    }
    let export = |file| command(folder.path(), &["export", file, "-o", "out.fmu"]);
    assert!(export("source/absolute.xml").2.contains("by an absolute path"));
    assert_eq!(export("source/main/in.xml"), (0, String::new(), String::new()));
    std::fs::remove_dir_all(source).unwrap();

    let engine = &mut alone(FmuParams::new(folder.path().join("out.fmu"))).unwrap();
    assert_eq!(value_at(engine, 2.0, "u.in_in_table_Out"), 1.0);
}

#[test]
fn a_refused_export_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let files = [
        ("data.csv", "t,y\n0,0\n4,2\n".to_owned()),
        ("absolute.xml", table(path("data.csv").to_str().unwrap())),
        ("good.xml", table("data.csv")),
        ("lost.xml", table("lost.csv")),
        ("out.fmu", "old".to_owned()),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(path(name), text).unwrap());
    let absolute = path("absolute.xml");
    for (arguments, part) in [
        (&["absolute.xml", "-o", "out.fmu"][..], "by an absolute path"),
        (&[absolute.to_str().unwrap(), "-o", "out.fmu"], "by an absolute path"),
        (&["lost.xml", "-o", "out.fmu"], "lost.csv"),
        (&["good.xml", "-o", "./data.csv"], "which the FMU is made from"),
        (&["good.xml", "-o", "no/out.fmu"], "cannot write `no/out.fmu`"),
        (&["good.xml", "-o", "out.fmu", "--library", "none.so"], "no shared library"),
        (&["good.xml", "-o", "out.fmu", "--library", "lost.xml"], "does not start"),
        (&["good.xml", "-o", "out.fmu", "--fmi-version", "1"], "write 2 or 3"),
    ] {
        let (status, _, errors) = command(folder.path(), &[&["export"], arguments].concat());
        assert!(status == 2 && errors.contains(part), "{arguments:?}: {errors}");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), files.len());
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(path(name)).unwrap(), text);
    }
}

#[test]
fn the_program_has_the_commands_of_simobject() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, parts) in [
        (&["--help"][..], &["sweep", "merge", "export"][..]),
        (&["list"], &["Body/Mass", "Fmi/Unit"]),
        (&["describe", "Fmi/Unit"], &["ModelExchange | CoSimulation", "native code"]),
        (&["export", "--help"], &["--fmi-version"]),
    ] {
        let (status, text, _) = command(folder.path(), arguments);
        assert!(status == 0 && parts.iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_panic_becomes_an_error_with_its_message() {
    let folder = tempfile::tempdir().unwrap();
    let [scenario, fmu] = ["in.xml", "out.fmu"].map(|name| folder.path().join(name));
    let fuse = r#"<Lib SimObject="Test/Fuse" Name="fuse" Value="0.7"/>"#;
    std::fs::write(&scenario, scenario_text(fuse, "")).unwrap();
    // The same file is built as a crate of its own, and so has another name there.
    let library = FmuLibrary::__new("faulty", "0", || crate::faulty::FMU_LIBRARY.catalog());
    let file = Path::new(env!("CARGO_BIN_EXE_simobject-fmi"))
        .with_file_name(format!("examples/{DLL_PREFIX}faulty{DLL_SUFFIX}"));
    for version in VERSIONS {
        Export::new(&library, version).library_file(&file).write(&scenario, &fmu).unwrap();
        let mut engine = alone(FmuParams::new(&fmu)).unwrap();
        assert_fails(
            engine.advance_to(2.0),
            ErrorKind::ObjectFailed,
            "panicked: the fuse is 100%s burnt",
        );
        engine.reset().unwrap();
        assert_eq!(value_at(&mut engine, 0.5, "u.fuse_Length"), 1.0);
    }
}

#[test]
fn noise_constraints_and_units_come_through() {
    let folder = tempfile::tempdir().unwrap();
    let fmu = folder.path().join("out.fmu");
    for (name, signal, port) in
        [("gusts", "weight.Pos", "u.weight_Pos"), ("slider_crank", "piston.Pos", "u.piston_Pos")]
    {
        let path = format!("{}/../examples/scenarios/{name}.xml", env!("CARGO_MANIFEST_DIR"));
        Export::new(&FmuLibrary::STOCK, Version::Fmi2).write(&path, &fmu).unwrap();
        let scenario = simobject::scenario::Scenario::load(&path).unwrap();
        let mut direct = scenario.prepare(&simobject_fmi::catalog().unwrap()).unwrap().engine;
        let mut imported = alone(FmuParams::new(&fmu).step(0.5)).unwrap();
        for time in [0.5, 1.0] {
            direct.advance_to(time).unwrap();
            imported.advance_to(time).unwrap();
            assert_eq!(imported.read(port).unwrap(), direct.read(signal).unwrap());
        }
        assert_eq!(imported.signals().unit(port).unwrap(), Some("m"));
        assert_repeats(|| alone(FmuParams::new(&fmu).step(0.5)).unwrap());
    }
}
