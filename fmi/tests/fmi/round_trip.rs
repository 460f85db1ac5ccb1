//! Our own FMUs, imported again.

use simobject::prelude::*;
use simobject::scenario::Scenario;
use simobject_fmi::{Export, FmuLibrary, FmuParams, Interface, Version};

use crate::support::*;

const GAIN: &str = r#"<Lib SimObject="Math/Gain" Name="control" Gain="-2"/>"#;

#[test]
fn it_gives_the_bits_of_its_scenario() {
    for version in VERSIONS {
        let scenario = Scenario::load(plant_scenario()).unwrap();
        let mut direct = scenario.prepare(&simobject_fmi::catalog().unwrap()).unwrap();
        let mut imported = alone(FmuParams::new(plant(version))).unwrap();
        for time in (0..=20).map(|count| f64::from(count) / 10.0) {
            direct.engine.advance_to(time).unwrap();
            imported.advance_to(time).unwrap();
            for column in &direct.columns {
                let port = format!("u.{}", column.replace('.', "_"));
                assert_eq!(
                    imported.read(&port).unwrap(),
                    direct.engine.read(column).unwrap(),
                    "{port}"
                );
            }
        }
        assert_near(imported.read("u.spring_Out").unwrap()[0], 4.0_f64.cos(), 1e-8);
        assert_near(imported.read("u.timer_Out").unwrap()[0], 1.0, 1e-9);
    }
}

#[test]
fn two_instances_have_their_own_parameters() {
    for version in VERSIONS {
        let given = r#"Parameters="k=9; start[0]=0; start[1]=6; rate=3; column=Level""#;
        let objects = lib("a", plant(version), "") + &lib("b", plant(version), given);
        let engine = &mut prepare(&objects, "").unwrap().engine;
        assert_near(value_at(engine, 1.0, "a.spring_Out"), 2.0_f64.cos(), 1e-8);
        assert_near(value_at(engine, 1.0, "b.spring_Out"), 2.0 * 3.0_f64.sin(), 1e-8);
        for (signal, expected) in
            [("a.table_Out", 2.0), ("b.table_Out", 7.0), ("a.flow_Out", 0.5), ("b.flow_Out", 3.0)]
        {
            assert_near(value_at(engine, 1.0, signal), expected, 1e-12);
        }
    }
}

#[test]
fn a_connected_input_wins_over_the_parameter_that_it_was_given_by() {
    let objects = lib("u", plant(Version::Fmi2), r#"Parameters="rate=3""#);
    let engine = &mut prepare(&objects, r#"u.flow_In="0.5""#).unwrap().engine;
    assert_near(value_at(engine, 2.0, "u.flow_Out"), 1.0, 1e-12);
}

#[test]
fn a_hosts_input_acts_from_the_tick_at_which_it_is_set() {
    let engine = &mut alone(FmuParams::new(plant(Version::Fmi3))).unwrap();
    engine.set_input("u.lag_In", &[5.0]).unwrap();
    assert_eq!(value_at(engine, 1.0, "u.lag_Out"), 5.0);
    engine.set_input("u.flow_In", &[2.0]).unwrap();
    assert_near(value_at(engine, 1.5, "u.flow_Out"), 1.5, 1e-12);
    engine.set_input("u.flow_In", &[0.5]).unwrap();
    assert_near(value_at(engine, 2.0, "u.flow_Out"), 1.75, 1e-12);
}

#[test]
fn a_loop_through_a_controller_is_not_a_step_late() {
    // With u = 1 - 2 y held over each tick, y' = u gives y = (1 - 0.8ⁿ) / 2 after n ticks.
    let sum = r#"<Lib SimObject="Math/Sum" Name="sum"/>"#;
    let hold = r#"<Lib SimObject="Signal/SampleHold" Name="hold" Period="0.1"/>"#;
    let objects = lib("u", plant(Version::Fmi2), "") + GAIN + sum + hold;
    for source in ["sum.Out", "hold.Out"] {
        let wires =
            r#"control.In="u.flow_Out" sum.In1="control.Out" sum.In2="1" hold.In="sum.Out""#;
        let engine =
            &mut prepare(&objects, &format!(r#"{wires} u.flow_In="{source}""#)).unwrap().engine;
        assert_near(value_at(engine, 1.0, "u.flow_Out"), 0.5 * (1.0 - 0.8_f64.powi(10)), 1e-12);
    }
}

#[test]
fn the_first_row_is_right_along_a_chain_and_round_a_loop() {
    let units = ["c", "b", "a"].map(|name| lib(name, plant(Version::Fmi2), "")).concat();
    let filter = r#"<Lib SimObject="Math/LowPass" Name="filter" ConvergenceRatio="1"/>"#;
    let chain = r#"a.gain_In="c.spring_Out" b.gain_In="a.gain_Out" c.gain_In="b.gain_Out""#;
    let open = r#"c.gain_In="2" a.gain_In="c.gain_Out" b.gain_In="a.gain_Out""#;
    for (wires, last, expected) in [(chain, "c.gain_Out", 27.0), (open, "b.gain_Out", 54.0)] {
        let wires = format!(r#"{wires} filter.In="b.gain_Out""#);
        let engine = &mut prepare(&(units.clone() + filter), &wires).unwrap().engine;
        engine.observe(OutputTimes::at([0.0]), Recording::new()).unwrap();
        assert_eq!(value_at(engine, 0.0, last), expected);
        assert_eq!(engine.read("filter.Out").unwrap(), engine.read("b.gain_Out").unwrap());
    }
}

#[test]
fn a_start_that_does_not_settle_is_refused() {
    let objects = lib("u", plant(Version::Fmi2), "") + GAIN;
    let mut run = prepare(&objects, r#"control.In="u.gain_Out" u.gain_In="control.Out""#).unwrap();
    assert_fails(run.engine.advance_to(1.0), ErrorKind::NoConvergence, "its own outputs");
}

#[test]
fn resets_checkpoints_and_forks_repeat_its_bits() {
    for version in VERSIONS {
        let objects = lib("u", plant(version), r#"Parameters="k=9""#) + GAIN;
        let wires = r#"control.In="u.spring_Out" u.spring_In="control.Out""#;
        assert_repeats(|| prepare(&objects, wires).unwrap().engine);
    }
}

#[test]
fn a_checkpoint_of_other_parameters_is_refused() {
    let params = FmuParams::new(plant(Version::Fmi2));
    let mut engine = alone(params.clone()).unwrap();
    engine.advance_to(0.5).unwrap();
    let mut other = alone(params.parameter("k", 9)).unwrap();
    other.restore(&engine.checkpoint().unwrap()).unwrap();
    assert_fails(other.advance_to(1.0), ErrorKind::Stored, "other parameters");
}

#[test]
fn it_starts_at_the_engines_time_and_follows_no_later_change_of_it() {
    let engine = &mut alone(FmuParams::new(plant(Version::Fmi3)).step(0.25)).unwrap();
    engine.set_time(3.1).unwrap();
    assert_eq!(value_at(engine, 3.6, "u.clock_SimTime"), 3.6);
    assert_near(value_at(engine, 3.6, "u.spring_Out"), 1.0_f64.cos(), 1e-8);
    for time in [1.0, 9.0] {
        let mut fork = engine.fork().unwrap();
        fork.set_time(time).unwrap();
        assert_fails(fork.advance_to(10.0), ErrorKind::Unsupported, "is at t = 3.6");
    }
}

#[test]
fn bad_parameters_are_named() {
    let params = || FmuParams::new(plant(Version::Fmi3));
    for (params, part) in [
        (params().parameter("Rate", 1), "it has: rate, "),
        (params().parameter("matrix", 1), "no parameter of the FMU"),
        (params().parameter("k", "soft"), "one value of type Float64"),
        (params().parameter("gain.In", 1), "connect it instead"),
        (params().parameter("gain.Out", 1), "calculates"),
        (params().output("nothing"), "no local variable"),
        (params().step(0.0), "`Step` must be positive"),
        (params().interface(Interface::ModelExchange), "has only CoSimulation"),
    ] {
        assert_fails(alone(params), ErrorKind::InvalidParameter, part);
    }
    let lost = alone(params().parameter("column", "5%d"));
    assert_fails(lost, ErrorKind::ObjectFailed, "5%d");
    let bare = prepare(&lib("u", plant(Version::Fmi3), r#"Parameters="k 4""#), "");
    assert_fails(bare, ErrorKind::InvalidParameter, "has no `=`");
}

#[test]
fn an_fmu_inside_a_scenario_is_packed_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let [inner, scenario, outer] =
        ["inner.fmu", "in.xml", "outer.fmu"].map(|it| folder.path().join(it));
    std::fs::copy(plant(Version::Fmi2), &inner).unwrap();
    std::fs::write(&scenario, scenario_text(&lib("a", "inner.fmu".as_ref(), ""), "")).unwrap();
    Export::new(&FmuLibrary::STOCK, Version::Fmi3).write(scenario, &outer).unwrap();
    std::fs::remove_file(inner).unwrap();
    let engine = &mut alone(FmuParams::new(outer)).unwrap();
    assert_near(value_at(engine, 1.0, "u.a_spring_Out"), 2.0_f64.cos(), 1e-8);
}

#[test]
fn the_program_resumes_it_in_another_process() {
    for version in VERSIONS {
        let folder = tempfile::tempdir().unwrap();
        let text = scenario_text(&lib("u", plant(version), ""), r#"u.spring_In="1""#);
        std::fs::write(folder.path().join("in.xml"), text).unwrap();
        for arguments in [
            "run in.xml -o whole.csv",
            "run in.xml -o parts.csv --stop-at 0.7 --checkpoint saved",
            "run in.xml -o parts.csv --resume saved",
        ] {
            let (status, _, errors) =
                command(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
            assert!(status == 0 && !errors.contains("warning"), "{arguments}: {errors}");
        }
        let [whole, parts] = ["whole.csv", "parts.csv"]
            .map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
        assert_eq!((whole.lines().count(), whole), (6, parts));
    }
}
