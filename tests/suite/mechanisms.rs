//! Mechanisms whose matrices take each of the saddle-point solver's paths.

use simobject::library::{DistanceJoint, DistanceJointParams, JointParams, Mass, MassParams};
use simobject::library::{Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::object::MassMatrix;
use simobject::prelude::*;
use simobject::stepper::{Hht, JacobianUpdate};

use crate::hht::links;
use crate::support::*;

type Vec3 = Vector3<f64>;

/// A hub that hangs from the origin, with arms all around it, added in the given order.
fn star(arms: impl Iterator<Item = u32>) -> Result<Model> {
    let (mut model, body) = (Model::new(), || RigidParams::new(1.0, [0.1, 0.2, 0.25]));
    model.add::<Rigid>("hub", body())?;
    model.set_initial("hub.Pos", &[1.0, 0.0, 0.0])?;
    model.add::<SphericalJoint>("top", JointParams::new(Vec3::zeros(), -Vec3::x()))?;
    model.connect("hub.Frame", "top.FrameB")?;
    for index in arms {
        let (arm, joint) = (format!("arm{index}"), format!("joint{index}"));
        let half = 0.5 * Vec3::new(f64::from(index).cos(), f64::from(index).sin(), 0.3);
        model.add::<Rigid>(&arm, body())?;
        model.set_initial(&format!("{arm}.Pos"), (Vec3::x() + 2.0 * half).as_slice())?;
        model.add::<SphericalJoint>(&joint, JointParams::new(half, -half))?;
        model.connect("hub.Frame", &format!("{joint}.FrameA"))?;
        model.connect(&format!("{arm}.Frame"), &format!("{joint}.FrameB"))?;
    }
    Ok(model)
}

#[test]
fn a_star_moves_alike_under_two_methods_and_in_any_order_of_adding() -> Result<()> {
    let run = |model, method| -> Result<Vec<f64>> {
        let mut engine = Engine::builder(model).method(method).step(1e-3).build()?;
        engine.advance_to(0.3)?;
        Ok([engine.read("hub.Pos")?, engine.read("arm7.Pos")?].concat())
    };
    let found = run(star(0..12)?, "hht")?;
    assert_eq!(found, run(star((0..12).rev())?, "hht")?);
    assert_close(&found, &run(star(0..12)?, "rk4")?, 1e-5, "hht against rk4");
    Ok(())
}

/// A point without mass.
struct Knot;

impl SimObject for Knot {
    type Params = Vec3;

    fn construct(start: Vec3, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", start)?, creator.state("Vel", Vec3::zeros())?);
        let (pos, _) = creator.pair(pos, vel, MassMatrix::none())?;
        creator.expose(pos).map(|()| Self)
    }
}

/// A bob of length 1, level at first, that hangs from a knot which three rods hold at the origin.
fn knotted() -> Result<Model> {
    let mut model = Model::new();
    model.add::<Knot>("knot", Vec3::zeros())?;
    for (leg, foot) in [("x", Vec3::x()), ("y", Vec3::y()), ("z", Vec3::z())] {
        model.add::<DistanceJoint>(leg, DistanceJointParams::new(1.0))?;
        model.set_input(&format!("{leg}.PosA"), foot.as_slice())?;
        model.connect("knot.Pos", &format!("{leg}.PosB"))?;
    }
    model.add::<Mass>("bob", MassParams::new(1.0))?;
    model.set_initial("bob.Pos", &[0.6, 0.8, 0.0])?;
    model.set_input("bob.Force", &[0.0, 0.0, 9.81])?;
    model.add::<DistanceJoint>("rod", DistanceJointParams::new(1.0))?;
    model.connect("knot.Pos", "rod.PosA")?;
    model.connect("bob.Pos", "rod.PosB")?;
    Ok(model)
}

#[test]
fn a_point_without_mass_is_held_by_its_joints() -> Result<()> {
    let swing = ode(&[0.0, 0.0], |_, y, dy| dy.copy_from_slice(&[y[1], 9.81 * y[0].cos()]));
    let mut pendulum = Engine::builder(swing).tolerances(1e-11, 1e-11).build()?;
    pendulum.advance_to(0.5)?;
    let (sin, cos) = y(&pendulum)[0].sin_cos();
    for method in ["hht", "rk4"] {
        let mut engine = Engine::builder(knotted()?).method(method).step(1e-3).build()?;
        engine.advance_to(0.5)?;
        assert_close(engine.read("bob.Pos")?, &[0.6 * cos, 0.8 * cos, sin], 1e-5, method);
    }
    Ok(())
}

/// Steps so long that Newton needs the joints' geometric stiffness, or a matrix that needs pivots.
#[test]
fn a_kept_matrix_of_any_kind_resumes_with_the_same_bits() -> Result<()> {
    let chain: fn() -> Result<Model> = || Ok(links(20));
    for (model, step) in [(chain, 0.05), (knotted, 0.01)] {
        let method = Hht::new().with_jacobian_update(JacobianUpdate::Automatic);
        let build = || Engine::builder(model()?).stepper(method.clone()).step(step).build();
        let (mut whole, mut resumed) = (build()?, build()?);
        for _ in 0..60 {
            let saved = resumed.checkpoint()?;
            resumed = build()?;
            resumed.restore(&saved)?;
            whole.step()?;
            resumed.step()?;
        }
        assert_eq!(fingerprint(&whole), fingerprint(&resumed));
    }
    Ok(())
}

#[test]
fn redundant_joints_repeat_after_a_reset() -> Result<()> {
    let mut model = links(3);
    model.add::<SphericalJoint>("twin", JointParams::new(Vec3::zeros(), -0.5 * Vec3::x()))?;
    model.connect("link0.Frame", "twin.FrameB")?;
    let mut engine = Engine::builder(model).method("hht").step(1e-3).build()?;
    engine.advance_to(0.2)?;
    let first = fingerprint(&engine);
    assert_close(engine.read("twin.Reaction")?, engine.read("joint0.Reaction")?, 1e-3, "shared");
    engine.reset()?;
    engine.advance_to(0.2)?;
    assert_eq!(fingerprint(&engine), first);
    Ok(())
}

#[test]
fn taking_up_the_geometric_stiffness_allocates_nothing() -> Result<()> {
    let mut engine = Engine::builder(links(20)).method("hht").step(0.05).build()?;
    engine.step()?;
    assert_eq!(allocation_counter::measure(|| drop(engine.advance_to(3.0))).count_total, 0);
    assert!(engine.time() == 3.0 && engine.stats().newton_failures > 0, "{engine:?}");
    Ok(())
}

#[test]
fn a_smooth_fall_takes_two_iterations_a_step() -> Result<()> {
    let mut engine = Engine::builder(links(10)).method("hht").step(1e-3).build()?;
    engine.advance_to(0.2)?;
    assert!(engine.stats().newton_iterations <= 410, "{engine:?}");
    Ok(())
}
