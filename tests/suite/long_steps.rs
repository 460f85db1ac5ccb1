//! Models that tempt step control into steps that are too long.

use std::f64::consts::{PI, TAU};

use simobject::engine::EngineBuilder;
use simobject::library::*;
use simobject::prelude::*;
use simobject::registry::{Dimensions, Policy, UpdatePolicy};

use crate::support::*;

/// Compares one scalar with its closed form, at times that are mostly inside steps.
#[track_caller]
fn assert_follows(
    builder: EngineBuilder,
    (signal, index): (&str, usize),
    end: f64,
    (exact, tolerance): (impl Fn(f64) -> f64, f64),
) {
    let times: Vec<f64> = (1..=50).map(|count| end * f64::from(count) / 50.0).collect();
    let mut engine = builder.build().unwrap();
    let recording = engine.observe(OutputTimes::at(times.clone()), Recording::new()).unwrap();
    engine.advance_to(end).unwrap();
    let found = engine.observer(recording).unwrap().series(signal, index).unwrap();
    let expected: Vec<f64> = times.into_iter().map(exact).collect();
    assert_close(&found, &expected, tolerance, format!("{signal} under {}", engine.method()));
}

fn higher_order_methods() -> impl Iterator<Item = Method> {
    adaptive_methods().filter(|method| method.order > 1)
}

fn wheel(spin: f64) -> Result<Model> {
    let mut model = Model::new();
    model.add::<Rigid>("wheel", RigidParams::new(2.0, [1.0, 2.0, 2.5]))?;
    model.set_initial("wheel.AngVel", &[0.0, 0.0, spin])?;
    Ok(model)
}

#[test]
fn motion_that_a_motor_prescribes_is_resolved() -> Result<()> {
    for (method, is_by_angle) in higher_order_methods().flat_map(|it| [(it, false), (it, true)]) {
        // Either way the angle is sin πt.
        let model = || -> Result<Model> {
            let (mut model, wave) = (wheel(PI)?, SineParams::new(0.5));
            if is_by_angle {
                model.add::<Sine>("wave", wave)?;
                model.add::<AngleMotor>("motor", JointParams::default())?;
                model.connect("wave.Out", "motor.Angle")?;
            } else {
                model.add::<Sine>("wave", wave.amplitude(PI).phase_rad(0.5 * PI))?;
                model.add::<Motor>("motor", JointParams::default())?;
                model.connect("wave.Out", "motor.Speed")?;
            }
            model.connect("wheel.Frame", "motor.FrameB")?;
            Ok(model)
        };
        let (half_sine, speed) =
            (|t: f64| (0.5 * (PI * t).sin()).sin(), |t: f64| PI * (PI * t).cos());
        assert_follows(method.on(model()?), ("wheel.Quater", 3), 4.0, (half_sine, 1e-3));
        assert_follows(method.on(model()?), ("wheel.AngVel", 2), 4.0, (speed, 2e-3));
    }
    Ok(())
}

/// An angle from −π to π.
#[derive(Debug, PartialEq)]
struct Circle;

fn wrapped(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round()
}

impl UpdatePolicy for Circle {
    fn check(&self, _: Dimensions, _: Dimensions, _: Dimensions) -> Result<()> {
        Ok(())
    }

    fn retract(&self, base: &[f64], tangent: &[f64], state: &mut [f64]) {
        state[0] = wrapped(base[0] + tangent[0]);
    }

    fn local(&self, base: &[f64], state: &[f64], tangent: &mut [f64]) {
        tangent[0] = wrapped(state[0] - base[0]);
    }

    fn tangent_rate(&self, _: &[f64], _: &[f64], _: &mut [f64]) {}
}

struct Phase(State<[f64]>);

impl SimObject for Phase {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.state_with_policy("Angle", &[0.0], 1, Policy::new(Circle)).map(Self)
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.slice(self.0)[0] = 1.0;
    }
}

#[test]
fn a_steady_spin_loses_no_turns_between_steps() -> Result<()> {
    for method in adaptive_methods() {
        let half_cosine = |t: f64| (0.5 * t).cos();
        assert_follows(method.on(wheel(1.0)?), ("wheel.Quater", 0), 300.0, (half_cosine, 1e-9));
        let mut model = Model::new();
        model.add::<Phase>("phase", ())?;
        assert_follows(method.on(model), ("phase.Angle", 0), 300.0, (wrapped, 1e-9));
    }
    Ok(())
}

/// Integrates the part of a wave of 1 Hz that is above `floor`, or below it for a sign of −1.
fn rectifier(is_pid: bool, sign: f64, floor: f64) -> Result<Model> {
    let mut model = Model::new();
    let (min, max) = if sign > 0.0 { (0.0, f64::INFINITY) } else { (f64::NEG_INFINITY, 0.0) };
    model.add::<Sine>("wave", SineParams::new(1.0).amplitude(sign).bias(-sign * floor))?;
    model.add::<Integrator>("area", WidthParams::new(1))?;
    if is_pid {
        model.add::<Pid>("limit", PidParams::new(1.0, 0.0, 0.0).min(min).max(max))?;
    } else {
        model.add::<Saturation>("limit", SaturationParams::new(min, max))?;
    }
    model.connect("wave.Out", if is_pid { "limit.Setpoint" } else { "limit.In" })?;
    model.connect("limit.Out", "area.In")?;
    Ok(model)
}

#[test]
fn no_pulse_that_passes_a_limit_is_lost() -> Result<()> {
    for method in higher_order_methods() {
        for (is_pid, sign, floor) in [(false, 1.0, 0.0), (false, -1.0, 0.99), (true, 1.0, 0.7)] {
            let pulse = (f64::sqrt(1.0 - floor * floor) - floor * f64::acos(floor)) / PI;
            let (builder, exact) =
                (method.on(rectifier(is_pid, sign, floor)?), |t| sign * pulse * t);
            assert_follows(builder, ("area.Out", 0), 50.0, (exact, 0.1 * pulse));
        }
    }
    let mut fixed = Engine::builder(rectifier(false, 1.0, 0.7)?).step(0.01).build()?;
    fixed.advance_to(2.0)?;
    assert_eq!([fixed.stats().steps, fixed.stats().events], [200, 0]);
    Ok(())
}

#[test]
fn a_value_that_comes_to_rest_on_its_limit_does_not_stall_the_run() -> Result<()> {
    for method in higher_order_methods() {
        let steps = |max: f64| -> Result<u64> {
            let mut model = Model::new();
            model.add::<LowPass>("filter", LowPassParams::new(50.0))?;
            model.add::<Saturation>("limit", SaturationParams::new(f64::NEG_INFINITY, max))?;
            model.set_input("filter.In", &[1.0])?;
            model.set_initial("filter.Out", &[0.0])?;
            model.connect("filter.Out", "limit.In")?;
            let mut engine = method.on(model).build()?;
            engine.advance_to(20.0)?;
            Ok(engine.stats().steps)
        };
        let (limited, free) = (steps(1.0)?, steps(f64::INFINITY)?);
        assert!(limited <= 3 * free, "{method}: {limited} steps against {free}");
    }
    Ok(())
}
