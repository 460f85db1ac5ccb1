//! Small scenarios in which features meet, against closed forms in every row.

use std::f64::consts::TAU;

use simobject::library::*;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::support::*;

const STIFF: &[&str] = &["auto", "radau5", "radau9", "rodas", "esdirk", "bdf"];
const GENERAL: &[&str] =
    &["auto", "radau5", "radau9", "rodas", "esdirk", "bdf", "dopri5", "dop853", "rkf45", "rkf78"];
const MECHANICAL: &[&str] =
    &["auto", "radau5", "radau9", "rodas", "esdirk", "bdf", "dopri5", "dop853", "hht"];

/// Runs a scenario of `fixtures/accuracy` under each method. `right` gives the value of one scalar
/// in each row that it knows.
#[track_caller]
fn assert_rows(
    name: &str,
    methods: &[&str],
    (signal, index): (&str, usize),
    tolerance: f64,
    right: impl Fn(f64) -> Option<f64>,
) {
    let path = format!("{}/tests/fixtures/accuracy/{name}.xml", env!("CARGO_MANIFEST_DIR"));
    let scenario = Scenario::load(path).unwrap();
    for method in methods {
        let mut run = scenario.prepare(&Catalog::stock()).unwrap();
        run.engine.set_stepper(stepper(method)).unwrap();
        let recording = run.engine.observe(run.output_times, Recording::new()).unwrap();
        let warnings = warnings_of(|| {
            run.engine.advance_to(run.end_time).unwrap_or_else(|error| panic!("{method}: {error}"));
        });
        assert_eq!(warnings, [""; 0], "{name} under {method}");
        let recording = run.engine.observer(recording).unwrap();
        let rows = recording.times().iter().zip(recording.series(signal, index).unwrap());
        let known: Vec<_> =
            rows.filter_map(|(&time, found)| Some((time, found, right(time)?))).collect();
        assert!(!known.is_empty());
        for (time, found, expected) in known {
            assert_close(
                &[found],
                &[expected],
                tolerance,
                format!("{name} under {method} at {time}"),
            );
        }
    }
}

fn sine(hertz: f64, start: f64) -> impl Fn(f64) -> Option<f64> {
    move |time| Some((TAU * hertz * (time - start).max(0.0)).sin())
}

fn at(end: f64, value: f64) -> impl Fn(f64) -> Option<f64> {
    move |time| (time == end).then_some(value)
}

#[test]
fn a_stiff_state_is_right_between_the_ends_of_steps() {
    assert_rows("stiff_follower", STIFF, ("y.Out", 0), 1e-4, sine(1.0, 1e-7));
    let on = 10.0 * (TAU / 2.0 - 0.8_f64.asin() - 0.9_f64.asin()) / TAU;
    assert_rows("stiff_relay", STIFF, ("on.Out", 0), 1e-4, at(10.0, on));
}

#[test]
fn a_delay_keeps_its_tolerance() {
    assert_rows("delay_late_start", GENERAL, ("d.Out", 0), 1e-8, sine(1.0, 15.0));
    assert_rows("delay_series", GENERAL, ("d2.Out", 0), 2e-8, sine(1.3, 0.23));
    let clipped = |time| sine(0.2, 2.0)(time).map(|value| value.clamp(-0.1, 0.1));
    assert_rows("delay_kink", GENERAL, ("d.Out", 0), 1e-8, clipped);
}

#[test]
fn touching_a_limit_is_no_pile_up() {
    assert_rows("delay_into_limit", GENERAL, ("l.Out", 0), 1e-5, sine(1.0, 0.3));
}

#[test]
fn a_delayed_tick_meets_the_tick_that_it_equals_on_paper() {
    assert_rows("delay_ticks", GENERAL, ("r.Out", 0), 1e-12, |time| Some((time - 0.15).max(0.0)));
}

#[test]
fn no_short_contact_or_pull_is_lost() {
    let taps = -1e4 * (2.0 * 0.19_f64.sqrt() - 1.8 * 0.9_f64.acos()) / TAU;
    assert_rows("ground_tap", MECHANICAL, ("b.Vel", 2), 1e-3 * taps.abs(), at(10.0, taps));
    // The impulse is that of a run with a fixed step of 10 µs.
    assert_rows("cable_taut", MECHANICAL, ("b.Out", 0), 0.25, at(30.0, -55.0));
}

#[test]
fn a_guard_that_depends_on_time_is_followed_through_long_steps() {
    // The time is the sum over the roots of sin 2πt + t/1000 = 2 and 1.9.
    assert_rows("relay_ramp", GENERAL, ("i.Out", 0), 1e-4, at(1100.0, 13.53499));
}

#[test]
fn constraints_follow_a_limited_drive_in_every_row() {
    assert_rows("rod_limit", MECHANICAL, ("b.Pos", 2), 1e-4, |time| {
        Some(1.0 + time.clamp(1.0, 2.0))
    });
    assert_rows("motor_limit", MECHANICAL, ("b.Quater", 3), 1e-4, |time| {
        Some((time.min(1.3) / 2.0).sin())
    });
}

/// The largest distance of any row from y = 1 + `offset` · exp(−`rate` · t), beside an oscillator
/// of the angular frequency `swing`.
fn worst_row_of_a_settling_state(method: Method, rate: f64, offset: f64, swing: f64) -> f64 {
    let model = ode(&[1.0 + offset, 1.0, 0.0], move |_, y, dy| {
        dy.copy_from_slice(&[rate * (1.0 - y[0]), -swing * y[2], swing * y[1]]);
    });
    let mut engine = method.on(model).build().unwrap();
    let times: Vec<f64> = (0..400).map(|row| 0.02 * f64::from(row)).collect();
    let recording = engine.observe(OutputTimes::at(times.clone()), Recording::new()).unwrap();
    engine.advance_to(8.0).unwrap();
    let right: Vec<f64> = times.iter().map(|time| 1.0 + offset * (-rate * time).exp()).collect();
    distance(&engine.observer(recording).unwrap().series("ode.Y", 0).unwrap(), &right)
}

#[test]
fn a_fast_state_at_rest_is_right_inside_long_explicit_steps() {
    let is_explicit = |method: &Method| !stepper(method.name).capabilities().is_implicit;
    let mut faults = Vec::new();
    for method in adaptive_methods().filter(|method| method.order > 2).filter(is_explicit) {
        // The oscillator's differences are far larger than those of the state at rest.
        for swing in [0.0, 0.3, 2.0, 5.0] {
            for offset in [-1.0, 1e-7, 1e-11, 1e-15] {
                for rate in (0..24).map(|index| 4.0 * 1.17_f64.powi(index)) {
                    let worst = worst_row_of_a_settling_state(method, rate, offset, swing);
                    if worst > 1e-4 {
                        faults.push(format!(
                            "{method} ({rate:.1}, {offset:e}, {swing}): {worst:.1e}"
                        ));
                    }
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

/// The plant nears −0.5 while the relay is on, so it crosses `LOW` slowly. That magnifies the error
/// of each switching time, and the phase drifts. No single switching may be off by more than the
/// error that is allowed in the guard's value.
#[test]
fn each_switching_of_a_relay_loop_acts_on_a_value_within_the_tolerance() -> Result<()> {
    const RATE: f64 = 8.0;
    const LOW: f64 = -0.48;
    const HIGH: f64 = -0.38;
    for method in adaptive_methods().filter(|method| method.order > 2) {
        let mut model = Model::new();
        model.add::<LowPass>("plant", LowPassParams::new(RATE))?;
        model.add::<Relay>("relay", RelayParams::new(LOW, HIGH))?;
        model.add::<Gain>("gain", GainParams::new(-0.5))?;
        model.set_initial("plant.Out", &[0.0])?;
        for (from, to) in [("plant", "relay"), ("relay", "gain"), ("gain", "plant")] {
            model.connect(&format!("{from}.Out"), &format!("{to}.In"))?;
        }
        let mut engine = method.on(model).build()?;
        let mut start = 0.0;
        for switching in 0..60 {
            let (output, threshold) = if switching % 2 == 0 { (1.0, LOW) } else { (0.0, HIGH) };
            let from = engine.read("plant.Out")?[0];
            engine.step()?;
            while engine.read("relay.Out")?[0] == output {
                assert!(engine.time() < start + 1.0, "{method} misses switching {switching}");
                engine.step()?;
            }
            let rest = -0.5 * output;
            let exact = rest + (from - rest) * (-RATE * (engine.time() - start)).exp();
            assert_close(&[exact], &[threshold], 100.0 * 1e-6 * threshold.abs(), method);
            start = engine.time();
        }
    }
    Ok(())
}

/// Under `dop853`, the error estimate of this filter passes zero in a step that has just grown
/// manyfold.
#[test]
fn an_estimate_that_vanishes_by_chance_lets_no_wrong_step_pass() -> Result<()> {
    let run = |method: &str, step: f64| -> Result<Vec<f64>> {
        let mut model = Model::new();
        model.add::<Sine>("source", SineParams::new(2.141862).phase_rad(2.892744))?;
        model.add::<Sum>("sum", SumParams::new([1.0, -0.5]))?;
        model.add::<LowPass>("plant", LowPassParams::new(8.0))?;
        model.add::<Saturation>("limit", SaturationParams::new(-0.535841, -0.068014))?;
        model.add::<Integrator>("area", WidthParams::new(1))?;
        model.set_initial("plant.Out", &[0.0])?;
        model.connect("source.Out", "sum.In1")?;
        model.connect("sum.Out", "plant.In")?;
        model.connect("plant.Out", "limit.In")?;
        model.connect("limit.Out", "sum.In2")?;
        model.connect("limit.Out", "area.In")?;
        let mut engine = Engine::builder(model).method(method).step(step).build()?;
        let times: Vec<f64> = (0..800).map(|row| 0.01 * f64::from(row)).collect();
        let recording = engine.observe(OutputTimes::at(times), Recording::new())?;
        engine.advance_to(8.0)?;
        engine.observer(recording)?.series("plant.Out", 0)
    };
    let reference = run("rk4", 1e-4)?;
    // `auto` takes other steps, and one of them is 1e-4 off. The docs list that as a limit.
    for method in GENERAL.iter().filter(|&&method| method != "auto") {
        let worst = distance(&run(method, 0.0)?, &reference);
        assert!(worst < 5e-5, "{method} is {worst:e} off");
    }
    Ok(())
}
