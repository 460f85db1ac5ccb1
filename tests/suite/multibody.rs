//! Bodies, joints, constraints of a user's own, and masses that couple objects.

#[path = "../../examples/crane.rs"]
#[expect(dead_code, reason = "its `main`")]
mod crane;

use simobject::library::*;
use simobject::nalgebra::{Quaternion, UnitQuaternion, Vector3};
use simobject::object::MassMatrix;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::hht::{SECOND_LINK, links};
use crate::support::*;

type Vec3 = Vector3<f64>;

fn vector(engine: &Engine, name: &str) -> Vec3 {
    Vec3::from_column_slice(engine.read(name).unwrap())
}

fn attitude(engine: &Engine, body: &str) -> UnitQuaternion<f64> {
    let q = engine.read(format!("{body}.Quater")).unwrap();
    UnitQuaternion::new_unchecked(Quaternion::new(q[0], q[1], q[2], q[3]))
}

fn connect(model: &mut Model, wires: &[(&str, &str)]) {
    wires.iter().for_each(|(from, to)| model.connect(from, to).unwrap());
}

#[test]
fn every_stepper_keeps_its_order_on_a_constrained_model() {
    for method in methods().filter(|method| method.order <= 5) {
        let coarse = [0.0, 5e-4, 2e-3, 1e-2, 1e-2, 5e-3][method.order as usize];
        let [long, short] = [coarse, coarse / 2.0].map(|step| {
            let mut engine =
                method.on(links(2)).step(step).tolerances(1e-11, 1e-11).build().unwrap();
            engine.advance_to(1.0).unwrap_or_else(|error| panic!("{method}: {error}"));
            distance(engine.read("link1.Pos").unwrap(), &SECOND_LINK)
        });
        assert!(
            (long / short).log2() > 0.85 * f64::from(method.order),
            "{method}: {long:e} {short:e}"
        );
    }
    let mut engine =
        Engine::builder(links(2)).method("dop853").tolerances(1e-11, 1e-11).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert_close(engine.read("link1.Pos").unwrap(), &SECOND_LINK, 1e-9, "dop853");
}

#[test]
fn joints_do_not_drift() {
    for method in ["hht", "heun"] {
        let mut engine = Engine::builder(links(1)).method(method).step(2e-3).build().unwrap();
        engine.set_state("link0.AngVel", &[3.0, 0.0, 2.0]).unwrap();
        engine.advance_to(200.0).unwrap();
        let end =
            vector(&engine, "link0.Pos") - attitude(&engine, "link0") * Vec3::new(0.5, 0.0, 0.0);
        assert!(end.norm() < 1e-12 && engine.stats().steps == 100_000, "{end:?} {engine:?}");
    }
}

#[test]
fn a_tumbling_body_keeps_its_energy_and_angular_momentum() -> Result<()> {
    let (inertia, mut model) = (Vec3::new(1.0, 2.0, 3.0), Model::new());
    model.add::<Rigid>("body", RigidParams::new(1.0, inertia.into()).gravity(Vec3::zeros()))?;
    model.set_initial("body.AngVel", &[0.05, 2.0, 0.05])?;
    let mut engine = Engine::builder(model).method("dop853").tolerances(1e-11, 1e-12).build()?;
    let conserved = |engine: &Engine| {
        let spin = vector(engine, "body.AngVel");
        (attitude(engine, "body") * inertia.component_mul(&spin))
            .push(0.5 * spin.dot(&inertia.component_mul(&spin)))
    };
    let before = conserved(&engine);
    engine.advance_to(100.0)?;
    assert_close(conserved(&engine).as_slice(), before.as_slice(), 1e-8, "after 100 s");
    Ok(())
}

/// The heavy top of Brüls and Cardona (J. Comput. Nonlinear Dyn. 5, 2010).
#[test]
fn a_fast_top_converges_at_order_two_under_hht() -> Result<()> {
    let end = |method: &str, step: f64| {
        let (mut model, spin) = (Model::new(), Vec3::new(0.0, 150.0, -4.61538));
        model.add::<Rigid>("top", RigidParams::new(15.0, [0.234375, 0.46875, 0.234375]))?;
        model.add::<SphericalJoint>("tip", JointParams::new(Vec3::zeros(), -Vec3::y()))?;
        model.connect("top.Frame", "tip.FrameB")?;
        for (state, value) in
            [("top.Pos", Vec3::y()), ("top.AngVel", spin), ("top.Vel", spin.cross(&Vec3::y()))]
        {
            model.set_initial(state, value.as_slice())?;
        }
        let mut engine =
            Engine::builder(model).method(method).step(step).tolerances(1e-10, 1e-10).build()?;
        engine.advance_to(0.5).map(|_| vector(&engine, "top.Pos"))
    };
    let exact = end("dop853", 0.0)?;
    let (coarse, fine) = ((end("hht", 2e-4)? - exact).norm(), (end("hht", 1e-4)? - exact).norm());
    assert!((1.9..2.1).contains(&(coarse / fine).log2()) && fine < 1e-3, "{coarse:e} {fine:e}");
    Ok(())
}

/// A parallelogram swings as one pendulum. Its plane is askew, so that no redundant row is exactly 0.
#[test]
fn a_planar_four_bar_of_spatial_hinges_swings_like_a_pendulum() -> Result<()> {
    let (heading, start) = (UnitQuaternion::from_scaled_axis(0.7 * Vec3::z()), 0.6_f64);
    let (across, arm) = (heading * Vec3::x(), heading * Vec3::new(start.sin(), 0.0, start.cos()));
    let tilt = heading * UnitQuaternion::from_scaled_axis(start * Vec3::y());
    let build = |method: &str, step: f64| {
        let mut model = Model::new();
        for (name, centre, turn) in [
            ("left", 0.5 * arm, tilt),
            ("right", 0.5 * arm + 2.0 * across, tilt),
            ("bar", arm + across, heading),
        ] {
            model.add::<Rigid>(name, RigidParams::new(1.0, [1.0 / 12.0; 3]))?;
            model.set_initial(&format!("{name}.Pos"), centre.as_slice())?;
            model.set_initial(&format!("{name}.Quater"), &[turn.w, turn.i, turn.j, turn.k])?;
        }
        for (side, offset) in [("left", 0.0), ("right", 2.0)] {
            let top = JointParams::new(offset * across, -0.5 * Vec3::z())
                .axis_a(heading * Vec3::y())
                .axis_b(Vec3::y());
            model.add::<RevoluteJoint>(&format!("{side}_top"), top)?;
            model.add::<RevoluteJoint>(
                &format!("{side}_low"),
                JointParams::new(0.5 * Vec3::z(), (offset - 1.0) * Vec3::x()).axis_a(Vec3::y()),
            )?;
            model.connect(&format!("{side}.Frame"), &format!("{side}_top.FrameB"))?;
            model.connect(&format!("{side}.Frame"), &format!("{side}_low.FrameA"))?;
            model.connect("bar.Frame", &format!("{side}_low.FrameB"))?;
        }
        Engine::builder(model).method(method).step(step).tolerances(1e-8, 1e-8).build()
    };
    // Its inertia is 2/3 + 1, and its weight's moment 2 g.
    let mut pendulum = Engine::builder(ode(&[start, 0.0], |_, y, dy| {
        dy.copy_from_slice(&[y[1], -1.2 * 9.81 * y[0].sin()])
    }))
    .tolerances(1e-11, 1e-11)
    .build()?;
    pendulum.advance_to(3.0)?;
    let angle = y(&pendulum)[0];
    for (method, step, bound) in
        [("hht", 1e-3, 2e-5), ("hht", 0.0, 1e-4), ("dopri5", 0.0, 1e-6), ("radau5", 0.0, 1e-6)]
    {
        let mut engine = build(method, step)?;
        engine.advance_to(3.0)?;
        assert_close(
            vector(&engine, "bar.Pos").as_slice(),
            (across * (1.0 + angle.sin()) + angle.cos() * Vec3::z()).as_slice(),
            bound,
            method,
        );
        let sideways = vector(&engine, "left_top.Reaction").dot(&(heading * Vec3::y()));
        assert!(sideways.abs() < 0.1 && engine.stats().steps < 5000, "{sideways} {engine:?}");
    }
    Ok(())
}

#[test]
fn the_slider_crank_follows_its_geometry_and_its_motor_supplies_the_power() -> Result<()> {
    let scenario = Scenario::parse(
        "slider_crank.xml",
        include_str!("../../examples/scenarios/slider_crank.xml"),
    )?;
    for (method, bound) in [("hht", 1e-4), ("rk4", 1e-9)] {
        let mut engine =
            scenario.prepare_with(&Catalog::stock(), |builder| builder.method(method))?.engine;
        let energy = |engine: &Engine| -> f64 {
            let of = |(body, mass, inertia): (&str, f64, f64)| {
                let part = |name| vector(engine, &format!("{body}.{name}"));
                0.5 * mass * part("Vel").norm_squared() + 0.5 * inertia * part("AngVel").y.powi(2)
                    - mass * 9.81 * part("Pos").z
            };
            [("crank", 1.0, 0.002), ("rod", 0.5, 0.007), ("piston", 2.0, 0.01)].map(of).iter().sum()
        };
        engine.advance_to(0.999)?;
        let before = energy(&engine);
        engine.advance_to(1.0)?;
        let stroke = 0.1 * 10.0_f64.cos() + (0.16 - 0.01 * 10.0_f64.sin().powi(2)).sqrt();
        assert_close(engine.read("piston.Pos")?, &[stroke, 0.0, 0.0], bound, method);
        let power = 10.0 * engine.read("motor.ReactionMoment")?[1];
        engine.advance_to(1.001)?;
        assert_close(&[(energy(&engine) - before) / 0.002 / power], &[1.0], 1e-3, method);
    }
    Ok(())
}

#[test]
fn the_crane_moves_alike_under_three_methods() -> Result<()> {
    let run = |method: &str, step: f64| {
        let mut engine = Engine::builder(crane::crane()?)
            .method(method)
            .step(step)
            .tolerances(1e-9, 1e-9)
            .build()?;
        engine.advance_to(5.0)?;
        let early = [
            engine.read("load.Pos")?,
            engine.read("pid.Integral")?,
            &[engine.read("rope.Reaction")?[0] / 2e3],
        ]
        .concat();
        engine.advance_to(40.0)?;
        assert_close(engine.read("load.Pos")?, &[4.0, 0.0, 5.0], 0.01, "held at the target");
        Ok::<_, Error>(early)
    };
    let exact = run("dop853", 0.0)?;
    assert_close(&run("radau5", 0.0)?, &exact, 1e-7, "radau5");
    assert_close(&run("hht", 2e-3)?, &exact, 1e-5, "hht");
    Ok(())
}

fn pendulum(depth: f64) -> Model {
    let mut model = Model::new();
    model.add::<Body3d>("bob", Body3dParams::new(1.0).gravity(10.0 * Vec3::z())).unwrap();
    model.add::<DistanceJoint>("rod", DistanceJointParams::new(1.0)).unwrap();
    model.set_input("rod.PosA", &[0.0; 3]).unwrap();
    model.connect("bob.Pos", "rod.PosB").unwrap();
    model.set_initial("bob.Pos", &[0.0, 0.0, depth]).unwrap();
    model
}

#[test]
fn an_inconsistent_start_is_assembled_with_a_warning_or_refused_by_name() {
    for method in methods() {
        let warnings = warnings_of(|| {
            let mut engine = method.on(pendulum(1.1)).step(0.01).build().unwrap();
            for time in [0.0, 0.1] {
                engine.advance_to(time).unwrap();
                assert_close(
                    &[engine.read("bob.Pos").unwrap()[2], engine.read("rod.Reaction").unwrap()[0]],
                    &[1.0, 10.0],
                    1e-9,
                    method,
                );
            }
        });
        assert!(
            warnings.len() == 1 && warnings[0].contains("`rod.Rod` was off by 1.000e-1"),
            "{warnings:?}"
        );
    }
    let mut model = pendulum(1.0);
    model.add::<DistanceJoint>("stay", DistanceJointParams::new(1.0)).unwrap();
    model.set_input("stay.PosA", &[5.0, 0.0, 0.0]).unwrap();
    model.connect("bob.Pos", "stay.PosB").unwrap();
    assert_error(
        Engine::builder(model).build(),
        ErrorKind::Constraint,
        &["`rod.Rod`", "`stay.Rod`"],
    );
}

#[test]
fn a_constraint_can_be_switched_off_and_on() -> Result<()> {
    for method in ["hht", "rk4"] {
        let mut engine = Engine::builder(pendulum(1.0)).method(method).step(0.01).build()?;
        let state = |engine: &Engine| {
            [
                vector(engine, "bob.Pos").z,
                vector(engine, "bob.Vel").z,
                engine.read("rod.Reaction").unwrap()[0],
            ]
        };
        engine.advance_to(1.0)?;
        engine.set_constraint_active("rod", false)?;
        engine.advance_to(2.0)?;
        assert_close(&state(&engine), &[6.0, 10.0, 0.0], 1e-9, method);
        engine.set_constraint_active("rod.Rod", true)?;
        engine.advance_to(3.0)?;
        assert_close(&state(&engine), &[1.0, 0.0, 10.0], 1e-9, method);
        assert_error(
            engine.set_constraint_active("bob", false),
            ErrorKind::UnknownName,
            &["no constraint"],
        );
    }
    Ok(())
}

#[test]
fn a_reaction_feeds_a_force_only_through_a_state() -> Result<()> {
    let build = |is_filtered: bool, method: &str| {
        let mut model = pendulum(1.0);
        model.add::<LinearSystem>(
            "lift",
            LinearSystemParams::new(&[&[-1.0]], &[&[1.0]], &[&[0.0], &[0.0], &[-1.0]]).d(&[
                &[0.0],
                &[0.0],
                &[f64::from(!is_filtered)],
            ]),
        )?;
        connect(&mut model, &[("rod.Reaction", "lift.In"), ("lift.Out", "bob.Force")]);
        Engine::builder(model).method(method).step(1e-3).build()
    };
    assert_error(
        build(false, "hht"),
        ErrorKind::AlgebraicLoop,
        &["lift.Out → bob.Force", "rod.Reaction → lift.In", "through a state"],
    );
    for method in ["hht", "rk4", "esdirk"] {
        let mut engine = build(true, method)?;
        engine.advance_to(1.0)?;
        // z' = (10 − z) − z
        assert_close(engine.read("rod.Reaction")?, &[5.0 + 5.0 * (-2.0_f64).exp()], 1e-5, method);
    }
    Ok(())
}

#[test]
fn motors_follow_their_inputs_and_a_weld_carries_the_load() -> Result<()> {
    for (method, is_by_angle) in
        ["hht", "dopri5"].into_iter().flat_map(|method| [(method, false), (method, true)])
    {
        let mut model = Model::new();
        model.add::<Rigid>("wheel", RigidParams::new(1.0, [1.0, 1.0, 2.0]))?;
        model.add::<Rigid>("hub", RigidParams::new(3.0, [1.0, 1.0, 0.5]))?;
        model.add::<FixedJoint>("weld", JointParams::default())?;
        connect(&mut model, &[("wheel.Frame", "weld.FrameA"), ("hub.Frame", "weld.FrameB")]);
        // Both give the angle 1 − cos t.
        let wave = SineParams::new(std::f64::consts::TAU.recip())
            .phase_rad(-std::f64::consts::FRAC_PI_2)
            .bias(1.0);
        if is_by_angle {
            model.add::<Sine>("angle", wave)?;
            model.add::<AngleMotor>("motor", JointParams::default())?;
            model.connect("angle.Out", "motor.Angle")?;
        } else {
            model.add::<Sine>("push", wave.amplitude(-1.0).bias(0.0))?;
            model.add::<Integrator>("speed", WidthParams::new(1))?;
            model.add::<Motor>("motor", JointParams::default())?;
            connect(&mut model, &[("push.Out", "speed.In"), ("speed.Out", "motor.Speed")]);
        }
        model.connect("wheel.Frame", "motor.FrameB")?;
        let mut engine = Engine::builder(model).method(method).step(2e-3).build()?;
        engine.advance_to(2.0)?;
        let found = [
            attitude(&engine, "hub").scaled_axis().z,
            vector(&engine, "motor.ReactionMoment").z,
            vector(&engine, "weld.ReactionMoment").z,
            vector(&engine, "weld.Reaction").z,
        ];
        let cos = 2.0_f64.cos();
        assert_close(
            &found,
            &[1.0 - cos, 2.5 * cos, 0.5 * cos, -3.0 * 9.81],
            1e-5,
            format_args!("{method} {is_by_angle}"),
        );
    }
    Ok(())
}

#[test]
fn constraining_a_plain_state_is_refused() {
    let mut model = ode(&[0.0, 0.0, 1.0], |_, _, _| {});
    model.add::<DistanceJoint>("rod", DistanceJointParams::new(1.0)).unwrap();
    model.set_input("rod.PosA", &[0.0; 3]).unwrap();
    model.connect("ode.Y", "rod.PosB").unwrap();
    assert_error(
        Engine::builder(model).build(),
        ErrorKind::Constraint,
        &["`rod.Rod`", "`ode.Y[2]`", "not the position of a pair"],
    );
}

/// A wheel inside the body wired to it, driven about z by a torque of 1. Its speed is relative.
pub struct Wheel {
    speed: Velocity<f64>,
    acceleration: Input<f64>,
    gauge: Output<f64>,
    blocks: [Output<[f64]>; 3],
    inertia: f64,
}

impl SimObject for Wheel {
    type Params = f64;

    fn construct(inertia: f64, creator: &mut Creator) -> Result<Self> {
        let (angle, speed) = (creator.state("Angle", 0.0)?, creator.state("Speed", 0.0)?);
        let (speed, spin) = (
            creator.pair::<f64>(angle, speed, MassMatrix::none())?.1,
            creator.input::<Vec3>("Spin")?,
        );
        let blocks = [
            creator.mass_block("Own", speed, speed)?,
            creator.mass_block("Cross", spin, speed)?,
            creator.mass_block("Body", spin, spin)?,
        ];
        let acceleration = creator.acceleration(speed)?;
        Ok(Self {
            speed,
            acceleration,
            gauge: creator.group().reads(acceleration).output("Acceleration")?,
            blocks,
            inertia,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if out.wants(self.gauge) {
            return out.set(self.gauge, at.get(self.acceleration));
        }
        self.blocks.iter().for_each(|&block| out.slice(block)[block.width() - 1] = self.inertia);
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.set_force(self.speed, 1.0);
    }
}

#[test]
fn a_reaction_wheel_turns_its_body_through_the_mass_matrix() -> Result<()> {
    let build = |inertia: f64, source: &str, method: Method| {
        let mut model = Model::new();
        model.add::<Rigid>("craft", RigidParams::new(1.0, [3.0, 3.0, 4.0]))?;
        model.add::<Wheel>("wheel", inertia)?;
        model.connect(source, "wheel.Spin")?;
        method.on(model).step(0.1).build()
    };
    for method in methods() {
        let mut engine = build(0.5, "craft.AngVel", method)?;
        engine.advance_to(2.0)?;
        let found = [
            vector(&engine, "craft.AngVel").z,
            engine.read("wheel.Speed")?[0],
            engine.read("wheel.Acceleration")?[0],
        ];
        assert_close(&found, &[-0.5, 4.5, 2.25], 1e-8, method);
    }
    let euler = Method { name: "euler", order: 1 };
    assert_error(
        build(0.0, "craft.AngVel", euler),
        ErrorKind::Singular,
        &["`wheel.Speed`", "mass"],
    );
    assert_error(
        build(0.5, "craft.Pos", euler),
        ErrorKind::InvalidDeclaration,
        &["`wheel.Spin`", "not wired straight to a pair's velocity"],
    );
    Ok(())
}

#[test]
fn constrained_steps_allocate_nothing_and_repeat_after_a_reset() {
    for method in ["hht", "rk4", "projected-implicit-euler"] {
        let mut engine = Engine::builder(links(5)).method(method).step(1e-3).build().unwrap();
        engine.advance_to(0.01).unwrap();
        assert_eq!(
            allocation_counter::measure(|| drop(engine.advance_to(0.05))).count_total,
            0,
            "{method}"
        );
        let first = (fingerprint(&engine), engine.stats());
        engine.set_constraint_active("joint2", false).unwrap();
        engine.advance_to(0.3).unwrap();
        engine.reset().unwrap();
        engine.observe(OutputTimes::every(7e-4), Recording::new()).unwrap();
        [0.01, 0.05].iter().for_each(|&time| _ = engine.advance_to(time).unwrap());
        assert_eq!(
            (fingerprint(&engine), engine.stats().steps),
            (first.0, first.1.steps),
            "{method}"
        );
    }
}
