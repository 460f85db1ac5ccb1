//! FMUs that this crate did not make. `tests/python/make_fmus.py` puts them in the folder that
//! `FOREIGN_FMUS` names, and `tests/python/strict.c` says what `strict` models.

use std::path::PathBuf;

use simobject::prelude::*;
use simobject_fmi::{Fmu, FmuParams, Interface};

use crate::support::*;

const G: f64 = 9.81;

fn file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FOREIGN_FMUS").expect("`.ci/fmi` sets it")).join(name)
}

fn strict() -> [PathBuf; 2] {
    ["strict2.fmu", "strict3.fmu"].map(file)
}

/// The height of a ball that is dropped, and keeps a part of its speed in each bounce.
fn height(time: f64, start: f64, gravity: f64, restitution: f64) -> f64 {
    let mut speed = (2.0 * gravity * start).sqrt();
    let mut since = time + speed / gravity;
    while since > 2.0 * speed / gravity {
        since -= 2.0 * speed / gravity;
        speed *= restitution;
    }
    speed * since - 0.5 * gravity * since * since
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn the_model_exchange_ball_follows_its_closed_form_under_each_kind_of_stepper() {
    for (method, step) in
        [("auto", 0.0), ("dopri5", 0.0), ("radau5", 0.0), ("bdf", 0.0), ("rk4", 0.01)]
    {
        let mut model = Model::new();
        model.add::<Fmu>("a", FmuParams::new(file("ball_me.fmu"))).unwrap();
        model
            .add::<Fmu>(
                "b",
                FmuParams::new(file("ball_me.fmu")).parameter("g", 3).parameter("e", 0.5),
            )
            .unwrap();
        model.set_initial("b.h", &[0.5]).unwrap();
        let engine = &mut Engine::builder(model)
            .method(method)
            .step(step)
            .tolerances(1e-10, 1e-12)
            .build()
            .unwrap();
        for time in (1..=16).map(|count| f64::from(count) / 10.0) {
            assert_near(value_at(engine, time, "a.h"), height(time, 1.0, G, 0.7), 1e-7);
            assert_near(value_at(engine, time, "b.h"), height(time, 0.5, 3.0, 0.5), 1e-7);
        }
        // Its own rule brings it to rest.
        assert_near(value_at(engine, 4.0, "a.h"), 0.0, 1e-7);
        assert_eq!(engine.read("a.v").unwrap(), [0.0]);
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn the_co_simulation_ball_matches_fmpy() {
    let params = FmuParams::new(file("ball_cs.fmu")).output("h").output("v");
    assert_fails(alone(params.clone()), ErrorKind::InvalidParameter, "`Step` is needed");
    let engine = &mut alone(params.step(0.015625)).unwrap();
    let rows = std::fs::read_to_string(file("ball_cs.csv")).unwrap();
    assert_eq!(rows.lines().count(), 129);
    for row in rows.lines() {
        let row: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert_eq!([value_at(engine, row[0], "u.h"), value_at(engine, row[0], "u.v")], row[1..]);
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn the_casadi_ball_follows_its_closed_form() {
    let objects = lib("u", &file("casadi.fmu"), r#"Parameters="e=0.6""#);
    let engine = &mut prepare(&objects, r#"u.lift="1.81""#).unwrap().engine;
    for time in (1..=14).map(|count| f64::from(count) / 4.0) {
        assert_near(value_at(engine, time, "u.h"), height(time, 5.0, 8.0, 0.6), 1e-8);
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn without_serialisation_a_reset_works_and_checkpoints_and_forks_are_refused() {
    let exchange = FmuParams::new(file("ball_me.fmu"));
    for params in [exchange, FmuParams::new(file("ball_cs.fmu")).output("h").step(0.01)] {
        let engine = &mut alone(params).unwrap();
        assert!(engine.checkpoint().unwrap_err().to_string().contains("cannot serialise"));
        let first = bits_at(engine, 1.0);
        assert!(engine.checkpoint().unwrap_err().to_string().contains("cannot serialise"));
        let mut fork = engine.fork().unwrap();
        engine.advance_to(1.5).unwrap();
        assert_fails(fork.advance_to(1.5), ErrorKind::Unsupported, "cannot serialise");
        engine.reset().unwrap();
        assert_eq!(bits_at(engine, 1.0), first);
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn state_time_step_and_input_events_are_all_handled() {
    for fmu in strict() {
        let step = r#"<Lib SimObject="Src/Step" Name="step" StartTime="1.25" Amplitude="1.9"/>"#;
        let objects = lib("u", &fmu, r#"Parameters="k=2; label=four; w[1]=0.5""#) + step;
        let objects = if fmu.ends_with("strict3.fmu") {
            objects.replace("w[1]=0.5", "w=0.5,2")
        } else {
            objects
        };
        let engine = &mut prepare(&objects, r#"u.gear="step.Out""#).unwrap().engine;
        assert_eq!(value_at(engine, 0.3, "u.hasFallen"), 0.0);
        assert_eq!(engine.read("u.ticks").unwrap(), [1.0]);
        assert_near(value_at(engine, 1.0, "u.x"), (-2.0_f64).exp(), 1e-9);
        assert_eq!(
            [value_at(engine, 1.0, "u.hasFallen"), value_at(engine, 1.2, "u.ticks")],
            [1.0, 4.0]
        );
        assert_eq!(engine.read("u.scaled").unwrap(), [0.5 * 4.0 + 17.0, 2.0 * 4.0 + 17.0]);
        // It rises to 1, falls to 0.75 by the change of gear, and then moves three times as fast.
        assert_near(value_at(engine, 1.6, "u.tank_level"), 0.3, 1e-9);
        assert_near(engine.read_at(1.6 - 1e-6, "u.y").unwrap()[0], (-3.2_f64).exp(), 1e-6);
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn only_a_declared_feedthrough_makes_an_algebraic_loop() {
    for fmu in strict() {
        let objects = lib("u", &fmu, "") + r#"<Lib SimObject="Math/Gain" Name="gain" Gain="-2"/>"#;
        let engine = &mut prepare(&objects, r#"gain.In="u.x" u.u="gain.Out""#).unwrap().engine;
        assert_near(value_at(engine, 1.0, "u.y"), -(-3.0_f64).exp(), 1e-9);
        assert_fails(
            prepare(&objects, r#"gain.In="u.y" u.u="gain.Out""#),
            ErrorKind::AlgebraicLoop,
            "u.y",
        );
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn either_interface_takes_initial_values_and_repeats_its_bits() {
    for fmu in strict() {
        let exchange = FmuParams::new(&fmu).interface(Interface::ModelExchange);
        for params in [exchange, FmuParams::new(&fmu).step(0.1)] {
            assert_repeats(|| alone(params.clone()).unwrap());
            let engine = &mut alone(params).unwrap();
            engine.set_state("u.x", &[3.0]).unwrap();
            engine.set_input("u.u", &[1.0]).unwrap();
            assert_near(value_at(engine, 1.0, "u.x"), 1.0 + 2.0 * (-1.0_f64).exp(), 1e-9);
        }
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn instances_share_no_global_variable() {
    let objects = lib("a", &strict()[0], r#"Parameters="k=2""#) + &lib("b", &strict()[0], "");
    let engine = &mut prepare(&objects, "").unwrap().engine;
    assert_near(value_at(engine, 1.0, "a.x"), (-2.0_f64).exp(), 1e-9);
    assert_near(value_at(engine, 1.0, "b.x"), (-1.0_f64).exp(), 1e-9);
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn an_fmu_can_end_the_run() {
    for fmu in strict() {
        let params = FmuParams::new(fmu).parameter("lastTick", 2);
        for (params, end) in [(params.clone(), 0.6), (params.step(0.25), 0.75)] {
            let mut engine = alone(params).unwrap();
            assert_eq!((engine.advance_to(2.0).unwrap(), engine.time()), (Outcome::Stopped, end));
            assert!(engine.stop_reason().unwrap().contains("its FMU ended the run"));
            assert_fails(engine.advance_to(2.0), ErrorKind::Unsupported, "has ended");
        }
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn a_variadic_message_and_a_value_out_of_range_are_reported() {
    for fmu in strict() {
        let refused = alone(FmuParams::new(&fmu).parameter("k", -1.5));
        assert_fails(
            refused,
            ErrorKind::ObjectFailed,
            "k is -1.50, and 100% of 2 or 3 rates must be over 0.25",
        );
        let mut engine = alone(FmuParams::new(&fmu)).unwrap();
        engine.set_input("u.gear", &[1e12]).unwrap();
        assert_fails(engine.advance_to(1.0), ErrorKind::InvalidValue, "`gear` is 1000000000000");
    }
}

#[test]
#[ignore = "needs the FMUs that .ci/fmi makes"]
fn the_program_checks_runs_and_sweeps_them() {
    let folder = tempfile::tempdir().unwrap();
    let objects =
        lib("a", &strict()[0], "") + &lib("b", &strict()[1], r#"Step="0.5" Parameters="k=$k""#);
    let variables = r#"<VARIABLES><Variable Name="k" Value="1"/></VARIABLES><OBJECTS>"#;
    let text = scenario_text(&objects, "").replace("<OBJECTS>", variables);
    std::fs::write(folder.path().join("in.xml"), text).unwrap();
    for (arguments, part) in [
        ("check in.xml", "in.xml: ok"),
        ("run in.xml --signals b.scaled", "2,17,17"),
        ("sweep in.xml -o runs --vary k=1,2,3,4", ""),
    ] {
        let (status, text, errors) =
            command(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
        assert!(
            status == 0 && text.contains(part) && !errors.contains("warning"),
            "{text}{errors}"
        );
    }
    assert_eq!(
        std::fs::read_to_string(folder.path().join("runs/runs.csv")).unwrap().lines().count(),
        5
    );
}
