//! Reading, driving and posing hinges and sliders, and gears, universal joints and wheels.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use simobject::analysis::{Linearization, check_jacobians};
use simobject::library::Motion;
use simobject::nalgebra::{UnitQuaternion, Vector3};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::inline::{Inline, rows};
use crate::support::*;

type Vec3 = Vector3<f64>;

const METHODS: [(&str, f64); 7] = [
    ("auto", 0.0),
    ("radau5", 0.0),
    ("bdf", 0.0),
    ("rodas", 0.0),
    ("hht", 0.0),
    ("hht", 5e-4),
    ("rk4", 2e-3),
];

pub fn under(scenario: Inline, (method, step): (&str, f64)) -> Result<Engine> {
    let engine = format!("IntegratorMethod='{method}' stepsize='{step}' {}", scenario.engine);
    Inline { engine: &engine, ..scenario }.build()
}

fn quietly(scenario: Inline) -> Result<Engine> {
    let mut built = None;
    assert_eq!(warnings_of(|| built = Some(scenario.build())), [""; 0]);
    built.unwrap()
}

fn motion(engine: &Engine, body: &str) -> Motion {
    Motion::new(engine.read(format!("{body}.Frame")).unwrap().try_into().unwrap())
}

/// Two free discs on one axis, with a torque of 6 between them.
const DISCS: Inline = Inline {
    objects: "Body/Rigid a Mass='1' Inertia='2,2,2' Gravity='0,0,0'
              Body/Rigid b Mass='1' Inertia='1,1,1' Gravity='0,0,0'
              Joint/Revolute j AxisA='1,2,2'",
    wires: "j.FrameA='a.Frame' j.FrameB='b.Frame' j.Torque='6'",
    initial: "",
    engine: "",
};

#[test]
fn a_torque_turns_both_bodies_and_the_angle_counts_its_turns() -> Result<()> {
    for method in METHODS {
        let mut engine = under(DISCS, method)?;
        for (time, angle) in rows(&mut engine, ("j.Angle", 0), 4.0)? {
            assert_close(&[angle], &[4.5 * time * time], 2e-4, format!("{method:?} at {time}"));
        }
        assert_close(engine.read("j.Rate")?, &[36.0], 1e-4, method.0);
        assert_close(engine.read("a.AngVel")?, &[-4.0, -8.0, -8.0], 1e-4, method.0);
        // Across the axis, the moment is the rate times the error of the spins.
        let moment = Vec3::from_column_slice(engine.read("j.ReactionMoment")?);
        let axis = motion(&engine, "b").quater * Vec3::new(1.0, 2.0, 2.0) / 3.0;
        assert_close(
            &[moment.dot(&axis), moment.cross(&axis).norm() / 36.0],
            &[6.0, 0.0],
            1e-4,
            method.0,
        );
    }
    Ok(())
}

#[test]
fn a_joint_has_a_spring_and_a_damper() -> Result<()> {
    let slider = Inline {
        objects: "Body/Rigid b Mass='2' Inertia='1,1,1'
                  Joint/Prismatic j AxisA='0,0.8,0.6' Stiffness='50' Damping='12' RestPosition='1' InitialPosition='3'",
        wires: "j.FrameB='b.Frame' j.Force='-11.772'",
        ..Inline::default()
    };
    let hinge = Inline {
        objects: "Body/Rigid b Mass='1' Inertia='1,1,1'
                  Joint/Revolute j PointB='1,0,0' Stiffness='50' Damping='12' RestAngleRad='1' InitialAngleRad='3'",
        wires: "j.FrameB='b.Frame'",
        ..Inline::default()
    };
    for (scenario, signal) in [(slider, "j.Position"), (hinge, "j.Angle")] {
        for method in METHODS {
            for (time, found) in rows(&mut under(scenario, method)?, (signal, 0), 2.0)? {
                let exact = 1.0
                    + (-3.0 * time).exp() * (2.0 * (4.0 * time).cos() + 1.5 * (4.0 * time).sin());
                assert_close(&[found], &[exact], 1e-4, format!("{signal}, {method:?} at {time}"));
            }
        }
        let mut engine = scenario.build()?;
        let mut linear = Linearization::new(&mut engine, &[], &[])?;
        assert_eq!(linear.coordinates(), [signal, "j.Rate"]);
        assert_close(linear.state_space()?.a.as_slice(), &[0.0, -25.0, 1.0, -6.0], 1e-8, signal);
    }
    Ok(())
}

/// Three links of length 1 in the x-y plane and a tool on the last, with no pose given.
const ARM: Inline = Inline {
    objects: "Body/Rigid upper Mass='3' Inertia='1,1,1'
              Body/Rigid lower Mass='2' Inertia='1,1,1'
              Body/Rigid hand Mass='1' Inertia='1,1,1'
              Body/Rigid tool Mass='1' Inertia='1,1,1'
              Joint/Revolute shoulder PointB='-0.5,0,0'
              Joint/Revolute elbow PointA='0.5,0,0' PointB='-0.5,0,0' InitialAngleRad='3.141592653589793' InitialRate='2'
              Joint/Prismatic wrist PointA='0.5,0,0' PointB='-0.5,0,0' AxisA='1,0,0' InitialPosition='0.25' InitialRate='-1'
              Joint/Fixed weld PointA='0.5,0,0'
              Math/LowPass tip ConvergenceRatio='1' PortWidth='3'
              Math/LowPass gauge ConvergenceRatio='1'",
    wires: "shoulder.FrameB='upper.Frame' elbow.FrameA='upper.Frame' elbow.FrameB='lower.Frame' wrist.FrameA='lower.Frame' wrist.FrameB='hand.Frame' weld.FrameA='hand.Frame' weld.FrameB='tool.Frame' tip.In='tool.Pos' gauge.In='shoulder.Angle'",
    initial: "",
    engine: "",
};

/// The tool's position and velocity, from the arm's coordinates and rates.
fn reach([shoulder, elbow, wrist]: [f64; 3], rates: [f64; 3]) -> Vec<f64> {
    let [first, second] =
        [shoulder, shoulder + elbow].map(|angle| Vec3::new(angle.cos(), angle.sin(), 0.0));
    let swing = rates[0] * first + (rates[0] + rates[1]) * (2.0 + wrist) * second;
    [first + (2.0 + wrist) * second, Vec3::z().cross(&swing) + rates[2] * second]
        .iter()
        .flatten()
        .copied()
        .collect()
}

fn tool(engine: &Engine) -> Vec<f64> {
    [engine.read("tool.Pos").unwrap(), engine.read("tool.Vel").unwrap()].concat()
}

#[test]
fn an_arm_is_posed_by_its_coordinates_before_others_take_their_initial_values() -> Result<()> {
    for (initial, shoulder) in [("", 0.0), ("shoulder.Angle='7'", 7.0)] {
        let engine = quietly(Inline { initial, ..ARM })?;
        let exact = reach([shoulder, PI, 0.25], [0.0, 2.0, -1.0]);
        assert_close(&tool(&engine), &exact, 1e-12, initial);
        assert_close(engine.read("tip.Out")?, &exact[..3], 1e-12, initial);
        assert_close(
            &[engine.read("gauge.Out")?[0], engine.read("elbow.Angle")?[0]],
            &[shoulder, PI],
            1e-12,
            initial,
        );
    }
    Ok(())
}

#[test]
fn a_given_pose_stays_and_the_coordinate_is_measured() -> Result<()> {
    let upright = "upper.Pos='0,0.5,0' upper.Quater='1,0,0,1'";
    let engine = quietly(Inline { initial: upright, ..ARM })?;
    assert_close(
        &tool(&engine),
        &reach([FRAC_PI_2, PI, 0.25], [0.0, 2.0, -1.0]),
        1e-12,
        "below a given body",
    );
    assert_close(engine.read("gauge.Out")?, &[FRAC_PI_2], 1e-12, "the shoulder");

    let straight = Inline { initial: "lower.Pos='1.5,0,0' lower.Quater='1,0,0,0'", ..ARM };
    let warnings = warnings_of(|| {
        assert_close(&tool(&straight.build().unwrap())[..3], &[3.25, 0.0, 0.0], 1e-12, "given")
    });
    assert!(
        matches!(&warnings[..], [only] if only.contains("`elbow`") && only.contains("InitialAngleRad")),
        "{warnings:?}"
    );

    // With no coordinate asked for, a filter still starts at the angle that the poses give.
    let measured = Inline {
        objects: "Body/Rigid upper Mass='1' Inertia='1,1,1'\nJoint/Revolute j PointB='-0.5,0,0'\nMath/LowPass gauge ConvergenceRatio='1'",
        wires: "j.FrameB='upper.Frame' gauge.In='j.Angle'",
        initial: upright,
        engine: "",
    };
    assert_close(quietly(measured)?.read("gauge.Out")?, &[FRAC_PI_2], 1e-12, "measured");
    Ok(())
}

#[test]
fn the_host_sets_a_coordinate_and_the_others_stay() -> Result<()> {
    let mut engine = ARM.build()?;
    for (angle, rate) in [(1.0, 0.5), (1.0 + PI, 0.5), (-20.0, -3.0)] {
        engine.set_state("shoulder.Angle", &[angle])?;
        engine.set_state("shoulder.Rate", &[rate])?;
        let saved = engine.checkpoint()?;
        engine = ARM.build()?;
        engine.restore(&saved)?;
        assert_eq!(warnings_of(|| _ = engine.advance_to(0.0).unwrap()), [""; 0]);
        assert_close(&tool(&engine), &reach([angle, PI, 0.25], [rate, 2.0, -1.0]), 1e-9, angle);
        assert_close(engine.read("shoulder.Angle")?, &[angle], 1e-12, angle);
    }

    // A coordinate follows a body that the host turns.
    let mut engine = DISCS.build()?;
    engine.advance_to(2.0)?;
    let turn =
        motion(&engine, "b").quater * UnitQuaternion::from_scaled_axis(Vec3::new(1.0, 2.0, 2.0));
    engine.set_state("b.Quater", &[turn.w, turn.i, turn.j, turn.k])?;
    assert_eq!(warnings_of(|| _ = engine.advance_to(2.0).unwrap()), [""; 0]);
    assert_close(engine.read("j.Angle")?, &[21.0], 1e-4, "turned by 3");
    Ok(())
}

#[test]
fn a_closed_loop_keeps_the_coordinate_that_is_asked_for() -> Result<()> {
    let crank = Inline {
        objects: "Body/Rigid crank Mass='1' Inertia='1,1,1'
                  Body/Rigid rod Mass='1' Inertia='1,1,1'
                  Body/Rigid piston Mass='1' Inertia='1,1,1'
                  Joint/Revolute shaft InitialAngleRad='0.6' InitialRate='2'
                  Joint/Revolute pin PointA='1,0,0' PointB='-1.5,0,0'
                  Joint/Revolute wrist PointA='1.5,0,0'
                  Joint/Prismatic bore AxisA='1,0,0'",
        wires: "shaft.FrameB='crank.Frame' pin.FrameA='crank.Frame' pin.FrameB='rod.Frame' wrist.FrameA='rod.Frame' wrist.FrameB='piston.Frame' bore.FrameB='piston.Frame'",
        ..Inline::default()
    };
    let mut engine = crank.build()?;
    for angle in [0.6_f64, 1.4] {
        engine.set_state("shaft.Angle", &[angle])?;
        engine.advance_to(0.0)?;
        let (sin, cos, run) = (angle.sin(), angle.cos(), (9.0 - angle.sin().powi(2)).sqrt());
        let found = ["shaft.Angle", "shaft.Rate", "bore.Position", "bore.Rate"]
            .map(|name| engine.read(name).unwrap()[0]);
        assert_close(&found, &[angle, 2.0, cos + run, -2.0 * sin * (1.0 + cos / run)], 1e-8, angle);
    }
    Ok(())
}

#[test]
fn motors_give_their_angle_and_rate() -> Result<()> {
    let motors = Inline {
        objects: "Body/Rigid a Mass='1' Inertia='1,1,1'
                  Body/Rigid b Mass='1' Inertia='1,1,1'
                  Joint/Motor speed InitialAngleRad='1'
                  Joint/AngleMotor angle
                  Src/Sine swing FHz='0.25' Amplitude='8' Bias='10'",
        wires: "speed.FrameB='a.Frame' speed.Speed='5' angle.FrameA='a.Frame' angle.FrameB='b.Frame' angle.Angle='swing.Out'",
        ..Inline::default()
    };
    for method in METHODS {
        let mut engine = under(motors, method)?;
        engine.advance_to(2.5)?;
        let (sin, cos) = (1.25 * PI).sin_cos();
        let found = ["speed.Angle", "speed.Rate", "angle.Angle", "angle.Rate"]
            .map(|name| engine.read(name).unwrap()[0]);
        assert_close(&found, &[13.5, 5.0, 10.0 + 8.0 * sin, 4.0 * PI * cos], 1e-3, method.0);
    }
    Ok(())
}

#[test]
fn coordinates_are_written_only_when_they_are_named() -> Result<()> {
    let columns = |engine| {
        Scenario::parse("discs.xml", Inline { engine, ..DISCS }.text())?
            .prepare(&Catalog::stock())
            .map(|run| run.columns)
    };
    assert_eq!(columns("FileOutput='object.j:all'")?, ["j.Reaction", "j.ReactionMoment"]);
    assert_eq!(columns("FileOutput='object.j:states, j.Angle'")?, ["j.Angle"]);
    let engine = DISCS.build()?;
    assert!(
        engine
            .signals()
            .all()
            .into_iter()
            .all(|signal| engine.signals().name(signal).unwrap() != "j.Angle")
    );
    Ok(())
}

#[test]
fn a_parameter_of_another_kind_of_joint_is_refused() {
    for (object, parts) in [
        ("Joint/Revolute j Min='0'", ["`Min`", "MinRad"]),
        ("Joint/Spherical j Friction='1'", ["`Friction`", "Joint/Revolute"]),
        ("Joint/Prismatic j Min='1' Max='0'", ["`Min`", "below `Max`"]),
        ("Joint/Prismatic j Max='1' InitialPosition='2'", ["`InitialPosition`", "not 2"]),
        ("Joint/Revolute j Restitution='2'", ["`Restitution`", "from 0 to 1"]),
    ] {
        assert_error(
            Inline { objects: object, ..Inline::default() }.build(),
            ErrorKind::InvalidParameter,
            &parts,
        );
    }
}

#[test]
fn a_gear_reflects_inertia_and_a_rack_lifts_a_weight() -> Result<()> {
    let winch = Inline {
        objects: "Body/Rigid rotor Mass='1' Inertia='0.01,0.01,0.01'
                  Body/Rigid drum Mass='1' Inertia='5,5,5'
                  Body/Rigid load Mass='80' Inertia='1,1,1'
                  Joint/Revolute fast
                  Joint/Revolute slow
                  Joint/Prismatic lift AxisA='0,0,-1'
                  Joint/Gear box Ratio='50'
                  Joint/Gear rope Ratio='0.5'",
        wires: "fast.FrameB='rotor.Frame' slow.FrameB='drum.Frame' lift.FrameB='load.Frame' box.A='fast.Angle' box.B='slow.Angle' rope.A='lift.Position' rope.B='slow.Angle' fast.Torque='10'",
        ..Inline::default()
    };
    let acceleration = (500.0 - 40.0 * 9.81) / (25.0 + 5.0 + 20.0);
    for method in METHODS {
        let mut engine = under(winch, method)?;
        engine.advance_to(1.0)?;
        assert_close(engine.read("load.Pos")?, &[0.0, 0.0, -0.25 * acceleration], 1e-5, method.0);
        assert_close(
            engine.read("rope.Reaction")?,
            &[80.0 * (9.81 + 0.5 * acceleration)],
            1e-2,
            method.0,
        );
        if method.0 != "auto" {
            assert_eq!(
                allocation_counter::measure(|| drop(engine.advance_to(1.1))).count_total,
                0,
                "{method:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_universal_joint_turns_its_shaft_as_cardan_found() -> Result<()> {
    let (sin, cos) = 0.5_f64.sin_cos();
    let objects = format!(
        "Body/Rigid input Mass='1' Inertia='1,1,1'
         Body/Rigid output Mass='1' Inertia='1,1,1'
         Joint/Motor drive AxisA='1,0,0'
         Joint/Revolute bearing AxisA='{cos},{sin},0'
         Joint/Universal cross AxisA='0,0,1' AxisB='{},{cos},0'",
        -sin
    );
    let wires = "drive.FrameB='input.Frame' drive.Speed='2' bearing.FrameB='output.Frame' cross.FrameA='input.Frame' cross.FrameB='output.Frame'";
    for method in METHODS {
        let mut engine = under(Inline { objects: &objects, wires, ..Inline::default() }, method)?;
        for (time, found) in rows(&mut engine, ("bearing.Angle", 0), 4.0)? {
            // The input's arm starts across the plane of the shafts, so tan θ₂ = cos β tan θ₁.
            let angle = (cos * (2.0 * time).sin()).atan2((2.0 * time).cos());
            assert_close(
                &[found],
                &[angle + TAU * ((2.0 * time - angle) / TAU).round()],
                1e-4,
                format!("{method:?} at {time}"),
            );
        }
        check_jacobians(&mut engine)?.into_result()?;
    }
    Ok(())
}

#[test]
fn a_hinge_that_is_switched_off_lets_go() -> Result<()> {
    for method in METHODS {
        let mut engine = under(DISCS, method)?;
        engine.advance_to(1.0)?;
        engine.set_constraint_active("j", false)?;
        engine.advance_to(2.0)?;
        assert_close(engine.read("b.AngVel")?, &[2.0, 4.0, 4.0], 1e-4, method.0);
        engine.set_constraint_active("j", true)?;
        engine.advance_to(3.0)?;
        assert_close(engine.read("j.Rate")?, &[18.0], 1e-3, method.0);
    }
    Ok(())
}

#[test]
fn body_inputs_turn_with_the_body() -> Result<()> {
    let rocket = Inline {
        objects: "Body/Rigid b Mass='2' Inertia='1,1,4' Gravity='0,0,0' BodyInputs='true'",
        wires: "b.BodyForce='6,0,0' b.BodyMoment='0,0,0'",
        initial: "b.AngVel='0,0,3'",
        engine: "",
    };
    let mut engine = rocket.build()?;
    engine.advance_to(1.0)?;
    assert_close(engine.read("b.Vel")?, &[3.0_f64.sin(), 1.0 - 3.0_f64.cos(), 0.0], 1e-5, "pushed");
    engine.set_input("b.BodyMoment", &[0.0, 0.0, 8.0])?;
    engine.advance_to(2.0)?;
    assert_close(engine.read("b.AngVel")?, &[0.0, 0.0, 5.0], 1e-9, "turned");
    check_jacobians(&mut engine)?.into_result()
}

/// A hub with a sprung panel and three wheels. In orbit both bodies feel the field at the hub, which
/// leaves no tide, so their motion about each other is that in free space.
fn spacecraft(radius: f64) -> Result<Engine> {
    let mut objects = "Body/Rigid hub Mass='750' Inertia='900,800,600' Gravity='0,0,0'
         Body/Rigid panel Mass='100' Inertia='100,50,50' Gravity='0,0,0'
         Joint/Revolute hinge PointA='0.5,0,1' PointB='-1.5,0,0' AxisA='0,1,0' Stiffness='20' Damping='8' InitialAngleRad='0.1' InitialRate='0'
         Src/Sine command PeriodS='700' Amplitude='0.002'\n"
        .to_owned();
    let mut wires = "hinge.FrameA='hub.Frame' hinge.FrameB='panel.Frame' ".to_owned();
    for (index, axis) in ["1,0,0", "0,1,0", "0,0,1"].into_iter().enumerate() {
        objects += &format!(
            "Body/ReactionWheel w{index} Inertia='0.02' Axis='{axis}' InitialSpeed='300'\n"
        );
        wires += &format!(
            "w{index}.Frame='hub.Frame' w{index}.Torque='command.Out' hub.Moment='w{index}.Moment'/><Connection "
        );
    }
    let mut initial = "hub.AngVel='0.001,-0.002,0.0015'".to_owned();
    if radius > 0.0 {
        objects += "Env/CentralGravity g Mass='750'\nEnv/CentralGravity gp Mass='100'";
        wires += "g.Pos='hub.Pos' gp.Pos='hub.Pos' hub.Force='g.Force' panel.Force='gp.Force'";
        initial +=
            &format!(" hub.Pos='{radius},0,0' hub.Vel='0,{},0'", (3.986004418e14 / radius).sqrt());
    }
    quietly(Inline { objects: &objects, wires: &wires, initial: &initial, engine: "" })
}

fn momentum_about_the_centre(engine: &Engine) -> Vec3 {
    let [hub, panel] = ["hub", "panel"].map(|body| motion(engine, body));
    let wheels = Vec3::from_fn(|index, _| engine.read(format!("w{index}.Momentum")).unwrap()[0]);
    hub.quater * (Vec3::new(900.0, 800.0, 600.0).component_mul(&hub.ang_vel) + wheels)
        + panel.quater * Vec3::new(100.0, 50.0, 50.0).component_mul(&panel.ang_vel)
        + (750.0 * 100.0 / 850.0) * (panel.pos - hub.pos).cross(&(panel.vel - hub.vel))
}

#[test]
fn a_spacecraft_flies_two_orbits_as_it_moves_at_the_origin() -> Result<()> {
    let radius: f64 = 7e6;
    let period = TAU * (radius.powi(3) / 3.986004418e14).sqrt();
    let (mut flying, mut floating) = (spacecraft(radius)?, spacecraft(0.0)?);
    check_jacobians(&mut floating)?.into_result()?;
    let first = momentum_about_the_centre(&flying);
    for part in 1..=8 {
        for engine in [&mut flying, &mut floating] {
            engine.advance_to(0.25 * f64::from(part) * period)?;
        }
        assert_close(
            momentum_about_the_centre(&flying).as_slice(),
            first.as_slice(),
            1e-4 * first.norm(),
            part,
        );
        for signal in ["hub.Quater", "hinge.Angle", "hub.AngVel"] {
            assert_close(flying.read(signal)?, floating.read(signal)?, 1e-3, signal);
        }
    }
    assert_close(flying.read("hub.Pos")?, &[radius, 0.0, 0.0], 1e-4 * radius, "back at the start");
    // Steps that followed the wheels round would number millions.
    assert!(
        flying.stats().steps <= 2 * floating.stats().steps && floating.stats().steps < 5000,
        "{flying:?} and {floating:?}"
    );
    Ok(())
}
