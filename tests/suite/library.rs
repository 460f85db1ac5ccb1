//! Stock objects against closed forms.

use simobject::library::*;
use simobject::nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector3};
use simobject::prelude::*;

use crate::support::*;

fn tight(model: Model) -> Result<Engine> {
    Engine::builder(model).method("dop853").tolerances(1e-12, 1e-12).build()
}

#[test]
fn a_sine_runs_between_its_start_and_its_stop() -> Result<()> {
    let mut model = Model::new();
    let params = SineParams::new(0.25)
        .amplitude(2.0)
        .bias(1.0)
        .phase_rad(0.5)
        .start_time(1.0)
        .stop_time(3.0)
        .port_width(2);
    model.add::<Sine>("sine", params)?;
    let mut engine = tight(model)?;
    for (time, expected) in [(0.5, 1.0), (2.0, 1.0 + 2.0 * 0.5_f64.cos()), (3.5, 1.0)] {
        engine.advance_to(time)?;
        assert_close(engine.read("sine.Out")?, &[expected; 2], 1e-15, time);
    }
    Ok(())
}

#[test]
fn a_linear_system_has_feedthrough_only_with_d() -> Result<()> {
    let closed_loop = |d: f64| {
        let mut model = Model::new();
        let params = LinearSystemParams::new(
            &[&[0.0, 1.0], &[0.0, 0.0]],
            &[&[0.0], &[1.0]],
            &[&[-4.0, 0.0]],
        )
        .d(&[&[d]]);
        model.add::<LinearSystem>("plant", params)?;
        model.connect("plant.Out", "plant.In")?;
        model.set_initial("plant.State", &[1.0, 0.0])?;
        tight(model)
    };
    let mut engine = closed_loop(0.0)?;
    engine.advance_to(1.0)?;
    assert_close(engine.read("plant.Out")?, &[-4.0 * 2.0_f64.cos()], 1e-10, "x'' = −4x");
    assert_error(closed_loop(1.0), ErrorKind::AlgebraicLoop, &["plant.Out → plant.In"]);
    Ok(())
}

#[test]
fn a_derivative_is_the_quotient_since_the_last_step_and_ignores_jumps() -> Result<()> {
    let mut model = ode(&[1.0], |t, _, dy| dy[0] = 2.0 * t);
    model.add::<Derivative>("slope", WidthParams::new(1))?;
    model.connect("ode.Y", "slope.In")?;
    let mut engine = Engine::builder(model).start_time(1.0).step(1.0).build()?;
    let recording = engine.observe(OutputTimes::every(0.5), Recording::new())?;
    engine.advance_to(2.0)?;
    engine.set_state("ode.Y", &[100.0])?;
    assert_close(engine.read("slope.Out")?, &[3.0], 1e-14, "held");
    engine.advance_to(3.0)?;
    // The quotient of t² from a to b is a + b.
    assert_close(
        &engine.observer(recording)?.series("slope.Out", 0)?,
        &[0.0, 2.5, 3.0, 4.5, 5.0],
        1e-13,
        "quotients",
    );
    Ok(())
}

#[test]
fn a_damped_spring_holds_a_falling_body() -> Result<()> {
    let mut model = Model::new();
    model.add::<Body3d>("load", Body3dParams::new(2.0))?;
    model.add::<LinearSpring>("spring", LinearSpringParams::new(20.0, 1.0).damping(4.0))?;
    model.set_input("spring.PosA", &[0.0; 3])?;
    for (from, to) in
        [("load.Pos", "spring.PosB"), ("load.Vel", "spring.VelB"), ("spring.ForceB", "load.Force")]
    {
        model.connect(from, to)?;
    }
    model.set_initial("load.Pos", &[0.0, 0.0, 1.0])?;
    let mut engine = tight(model)?;
    engine.advance_to(1.0)?;
    // The roots of 2s² + 4s + 20 are −1 ± 3i.
    let depth = 1.0 + 0.981 * (1.0 - (-1.0_f64).exp() * (3.0_f64.cos() + 3.0_f64.sin() / 3.0));
    assert_close(engine.read("load.Pos")?, &[0.0, 0.0, depth], 1e-10, "depth");
    engine.set_state("load.Pos", &[0.0; 3])?;
    assert_eq!(engine.read("spring.ForceA")?, [0.0; 3]);
    Ok(())
}

#[test]
fn a_rigid_body_gains_the_angular_momentum_of_its_moment() -> Result<()> {
    let inertia = Matrix3::new(2.0, 0.3, 0.0, 0.3, 3.0, -0.2, 0.0, -0.2, 4.0);
    let (spin, moment) = (Vector3::new(1.0, 2.0, -0.5), Vector3::new(0.1, 0.0, 0.2));
    let mut model = Model::new();
    model.add::<Rigid>("body", RigidParams::new(2.0, [1.0; 3]).inertia(inertia))?;
    model.set_initial("body.AngVel", spin.as_slice())?;
    model.set_input("body.Moment", moment.as_slice())?;
    model.set_input("body.Force", &[4.0, 0.0, 0.0])?;
    let mut engine = tight(model)?;
    engine.advance_to(10.0)?;
    let frame = engine.read("body.Frame")?;
    let attitude =
        UnitQuaternion::new_unchecked(Quaternion::new(frame[3], frame[4], frame[5], frame[6]));
    let momentum = attitude * (inertia * Vector3::from_column_slice(&frame[10..]));
    assert_close(
        momentum.as_slice(),
        (inertia * spin + 10.0 * moment).as_slice(),
        1e-9,
        "angular momentum",
    );
    assert_close(&frame[..3], &[100.0, 0.0, 490.5], 1e-9, "position");
    let flat = Model::new().add::<Rigid>("plate", RigidParams::new(1.0, [1.0, 0.0, 1.0]));
    assert_error(flat, ErrorKind::InvalidParameter, &["`plate`", "`Inertia`", "positive definite"]);
    Ok(())
}
