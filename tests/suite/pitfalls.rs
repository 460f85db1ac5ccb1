//! Small inputs on which simulators are known to go wrong, for every stepper.

use std::sync::{Arc, Mutex};

use simobject::library::{Sine, SineParams};
use simobject::prelude::*;

use crate::support::*;

fn ramp() -> Model {
    ode(&[0.0], |_, _, dy| dy[0] = 1.0)
}

fn decay() -> Model {
    ode(&[1.0], |_, y, dy| dy[0] = -y[0])
}

#[test]
fn summing_the_time_leaves_no_sliver_step() {
    for method in methods() {
        let mut engine = method.on(decay()).step(0.1).build().unwrap();
        engine.advance_to(1.0).unwrap();
        assert_eq!((engine.stats().steps, engine.time()), (10, 1.0), "{method}");
        if method.name == "euler" {
            assert_close(y(&engine), &[0.3486784401], 1e-15, method);
        }
        // Nor does a host that sums its own targets.
        let mut target = 1.0;
        for _ in 0..1000 {
            target += 0.3;
            engine.advance_to(target).unwrap();
        }
        assert_eq!((engine.stats().steps, engine.time()), (3010, target), "{method}");
    }
}

#[test]
fn an_end_off_the_grid_is_reached() {
    for (method, step) in methods_and_steps(0.5) {
        let mut engine = method.on(ramp()).step(step).build().unwrap();
        engine.advance_to(10.25).unwrap();
        assert_eq!(engine.time(), 10.25);
        assert_close(y(&engine), &[10.25], 1e-12, method);
    }
}

#[test]
fn a_late_start_does_not_spoil_the_step() {
    for method in methods() {
        let mut engine = method.on(ramp()).start_time(1e9).step(0.1).build().unwrap();
        engine.step().unwrap();
        assert_close(y(&engine), &[0.1], 1e-15, method);
    }
    for method in adaptive_methods() {
        let mut engine = method.on(ramp()).start_time(1e9).build().unwrap();
        engine.advance_to(1e9 + 3.0).unwrap();
        assert_close(y(&engine), &[3.0], 1e-12, method);
    }
}

#[test]
fn an_advance_of_zero_changes_nothing() {
    for (method, step) in methods_and_steps(0.1) {
        let run = |pauses: bool| {
            let mut engine = method.on(decay()).step(step).build().unwrap();
            for time in [0.0, 0.5, 1.0] {
                if pauses {
                    engine.advance_to(engine.time()).unwrap();
                }
                if time > 0.0 {
                    engine.advance_to(time).unwrap();
                }
            }
            (fingerprint(&engine), engine.stats())
        };
        assert_eq!(run(true), run(false), "{method}");
    }
}

#[test]
fn nan_is_a_prompt_error_that_keeps_the_last_good_state() {
    for (method, step) in methods_and_steps(0.01) {
        let model = ode(&[0.0, 0.0], |t, _, dy| {
            dy.copy_from_slice(&[1.0, if t > 0.5 { f64::NAN } else { 1.0 }])
        });
        let mut engine = method.on(model).step(step).build().unwrap();
        let error = assert_error(
            engine.advance_to(1.0),
            ErrorKind::NotFinite,
            &["at t = 0.", "`ode.Y[1]` is NaN"],
        );
        assert_eq!(
            (error.object(), error.item(), error.time()),
            (Some("ode"), Some("Y"), Some(engine.time()))
        );
        assert_close(&[engine.time()], &[0.5], 1e-9, method);
        assert_close(y(&engine), &[engine.time(); 2], 1e-12, method);
        assert!(engine.stats().evaluations < 5000, "{method}: {:?}", engine.stats());
    }
}

#[test]
fn a_model_without_states_gives_every_row() {
    for (method, step) in methods_and_steps(0.25) {
        let mut model = Model::new();
        model.add::<Sine>("sine", SineParams::new(std::f64::consts::TAU.recip())).unwrap();
        let mut engine = method.on(model).step(step).build().unwrap();
        let recording = engine.observe(OutputTimes::every(0.1), Recording::new()).unwrap();
        engine.advance_to(1.0).unwrap();
        let expected: Vec<f64> = (0..=10).map(|tenths| (f64::from(tenths) / 10.0).sin()).collect();
        assert_close(
            &engine.observer(recording).unwrap().series("sine.Out", 0).unwrap(),
            &expected,
            1e-15,
            method,
        );
    }
}

#[test]
fn a_large_component_does_not_hide_a_small_one() {
    for method in methods().filter(|method| method.order >= 3) {
        let model = ode(&[1e9, 1.0, 0.0], |_, y, dy| dy.copy_from_slice(&[0.0, y[2], -y[1]]));
        let mut engine = method.on(model).relative_tolerance(1e-8).build().unwrap();
        engine.advance_to(10.0).unwrap();
        assert_close(&y(&engine)[1..2], &[-0.8390715291], 1e-6, method);
    }
}

#[test]
fn the_model_is_never_evaluated_beyond_the_target() {
    for (method, step) in methods_and_steps(0.1) {
        let latest = Arc::new(Mutex::new(0.0_f64));
        let seen = latest.clone();
        let model = ode(&[1.0], move |t, y, dy| {
            let mut latest = seen.lock().unwrap();
            (*latest, dy[0]) = (latest.max(t), -0.01 * y[0]);
        });
        let mut engine = method.on(model).step(step).build().unwrap();
        for target in [1e-9, 0.3, 0.3 + 1e-13, 0.7, 2.35] {
            engine.advance_to(target).unwrap();
            assert_eq!((*latest.lock().unwrap(), engine.time()), (target, target), "{method}");
        }
    }
}

#[test]
fn a_solution_that_blows_up_ends_with_the_state_named() {
    for method in methods().filter(|method| method.order >= 3) {
        let mut engine = method.on(ode(&[1.0], |_, y, dy| dy[0] = y[0] * y[0])).build().unwrap();
        assert_error(
            engine.advance_to(2.0),
            ErrorKind::StepTooSmall,
            &["the step fell to", "`ode.Y`"],
        );
        assert_close(&[engine.time()], &[1.0], 1e-3, method);
    }
}

#[test]
fn an_unstable_fixed_step_is_an_error_with_a_remedy() {
    let mut engine =
        Engine::builder(ode(&[1.0], |_, y, dy| dy[0] = -1e3 * y[0])).step(0.1).build().unwrap();
    assert_error(
        engine.advance_to(100.0),
        ErrorKind::NotFinite,
        &["`ode.Y`", "unstable with a fixed step"],
    );
}

#[test]
fn step_limits_bind_adaptive_steps_only() {
    let mut engine = Engine::builder(ramp()).max_step(0.002).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert!((500..505).contains(&engine.stats().steps), "{:?}", engine.stats());

    let stiff = || ode(&[1.0], |_, y, dy| dy[0] = -1e4 * y[0]);
    let mut engine = Engine::builder(stiff()).method("dopri5").min_step(0.01).build().unwrap();
    assert_error(engine.advance_to(1.0), ErrorKind::StepTooSmall, &["`ode.Y`", "HMin"]);

    let mut engine =
        Engine::builder(ramp()).step(0.1).min_step(0.5).max_step(0.001).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert_eq!(engine.stats().steps, 10);
}

#[test]
fn bad_settings_are_refused() {
    let refused = |builder: simobject::engine::EngineBuilder, part| {
        assert_error(builder.build(), ErrorKind::InvalidSetting, &[part])
    };
    refused(Engine::builder(ramp()).step(-1.0), "`step`");
    refused(Engine::builder(ramp()).step(f64::NAN), "`step`");
    refused(Engine::builder(ramp()).tolerances(-1.0, 1.0), "`rtol`");
    refused(Engine::builder(ramp()).tolerances(0.0, 0.0), "both 0");
    refused(Engine::builder(ramp()).min_step(2.0).max_step(1.0), "`min_step`");
    refused(Engine::builder(ramp()).start_time(f64::INFINITY), "start time");
    assert_error(
        Engine::builder(ramp()).method("dopri").build(),
        ErrorKind::UnknownName,
        &["did you mean `dopri5`"],
    );

    let mut engine = Engine::builder(ramp()).start_time(1e20).step(0.1).build().unwrap();
    assert_error(engine.advance_to(f64::NAN), ErrorKind::InvalidSetting, &["NaN"]);
    assert_error(engine.advance_to(0.0), ErrorKind::InvalidSetting, &["forwards"]);
    assert_error(
        engine.advance_to(2e20),
        ErrorKind::StepTooSmall,
        &["too short to change the time"],
    );
}

#[test]
fn advances_of_a_few_ulps_are_not_lost() {
    for (method, step) in methods_and_steps(1e-6) {
        let mut engine = method.on(ramp()).start_time(1.7e9).step(step).build().unwrap();
        (1..=1000)
            .for_each(|count| _ = engine.advance_to(1.7e9 + f64::from(count) * 1e-6).unwrap());
        assert_close(y(&engine), &[1e-3], 1e-4, method);
    }
}
