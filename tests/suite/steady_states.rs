//! Steady states of mechanisms, lines on the ground and loops through delays, and trim.

use simobject::analysis::{SteadyState, find_steady_state};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario, Start};

use crate::hht::links;
use crate::inline::{Inline, rows};
use crate::support::*;

#[test]
fn a_level_chain_comes_to_hang() -> Result<()> {
    for count in [1, 2, 5, 40] {
        let mut engine = Engine::builder(links(count)).build()?;
        find_steady_state(&mut engine)?;
        let last = format!("link{}", count - 1);
        assert_close(
            engine.read(format!("{last}.Pos"))?,
            &[0.0, 0.0, count as f64 - 0.5],
            1e-7,
            count,
        );
        assert_close(
            engine.read("joint0.Reaction")?,
            &[0.0, 0.0, -9.81 * count as f64],
            1e-6,
            count,
        );
        let before = engine.read(format!("{last}.Pos"))?.to_vec();
        engine.advance_to(1.0)?;
        assert_close(engine.read(format!("{last}.Pos"))?, &before, 1e-7, "it stays");
    }
    Ok(())
}

#[test]
fn a_pendulum_goes_to_the_equilibrium_that_is_near_or_else_to_the_stable_one() -> Result<()> {
    for degrees in (0..180).step_by(5).filter(|degrees| !(130..160).contains(degrees)) {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        let scenario = Inline {
            objects: "Body/3DBody bob Mass='3'\nJoint/Distance rod Length='2'",
            wires: "rod.PosA='0,0,0' rod.PosB='bob.Pos'",
            initial: &format!("bob.Pos='{},0,{}' bob.Vel='0,1,0'", 2.0 * sin, 2.0 * cos),
            engine: "Start='steady'",
        };
        let depth = if degrees < 130 { 2.0 } else { -2.0 };
        let mut engine =
            Inline { initial: &scenario.initial.replace("0,1,0", "0,0,0"), ..scenario }.build()?;
        assert_close(engine.read("bob.Pos")?, &[0.0, 0.0, depth], 1e-8, degrees);
        engine = scenario.build()?;
        assert_close(
            &[engine.read("bob.Pos")?[2].abs(), engine.read("bob.Vel")?[1]],
            &[2.0, 0.0],
            1e-8,
            degrees,
        );
    }
    Ok(())
}

#[test]
fn a_linkage_with_redundant_joints_comes_to_hang() -> Result<()> {
    let path =
        format!("{}/tests/fixtures/mechanisms/parallelogram.xml", env!("CARGO_MANIFEST_DIR"));
    let mut engine = Scenario::load(path)?.prepare(&Catalog::stock())?.engine;
    engine.advance_to(0.9)?;
    find_steady_state(&mut engine)?;
    assert_close(engine.read("c.Pos")?, &[1.0, -1.0, 0.0], 1e-7, "the coupler");
    Ok(())
}

/// The OC3-Hywind mooring line, with its fairlead `nearer` to the anchor.
fn mooring(segments: usize, nearer: f64) -> Result<Engine> {
    let (length, nodes) = (902.2 / segments as f64, segments - 1);
    let objects = format!(
        "Env/Sea sea
         Cable/Lumped line Length='902.2' Segments='{segments}' MassPerLength='77.7066' AxialStiffness='384.243e6' Damping='{}' Diameter='0.09' NormalDrag='1.6' TangentialDrag='0.1'
         Contact/Ground bed Depth='320' NumPoints='{nodes}' Stiffness='{}' Damping='{}'",
        138_236.0 * length, 2.7e5 * length, 2.7e4 * length
    );
    let wires = format!(
        "line.PosA='-853.87,0,320' line.PosB='{},0,70' bed.Pos='line.NodePos' bed.Vel='line.NodeVel' line.NodeForce='bed.Force'",
        -5.2 - nearer
    );
    Inline { objects: &objects, wires: &wires, initial: "", engine: "Start='steady'" }.build()
}

#[test]
fn a_mooring_line_settles_on_the_seabed() -> Result<()> {
    // The references are MoorDyn 2.7.2's with 20 segments, and MoorPy's.
    for (segments, nearer, kilonewtons) in [(20, 0.0, 910.2), (80, 0.0, 911.4), (80, 20.0, 559.0)] {
        let engine = mooring(segments, nearer)?;
        let force = engine.read("line.ForceB")?;
        assert_close(&[force[0].hypot(force[2]) / 1e3 / kilonewtons], &[1.0], 5e-3, segments);
    }
    // The line weighs 698.09 N/m in water, and the bed and the ends carry all of that.
    for segments in [10, 40, 160] {
        let offsets = [100.0, 0.0, 30.0, 60.0, 150.0];
        for nearer in offsets.into_iter().take(if segments > 40 { 1 } else { 5 }) {
            let engine = mooring(segments, nearer)
                .map_err(|error| error.with_help(format!("{segments}, {nearer}")))?;
            let on_bed: f64 = engine.read("bed.Force")?.iter().skip(2).step_by(3).sum();
            let on_ends = engine.read("line.ForceA")?[2] + engine.read("line.ForceB")?[2];
            assert_close(
                &[(on_ends - on_bed) / 902.2],
                &[698.3],
                0.3,
                format!("{segments}, {nearer}"),
            );
        }
    }
    Ok(())
}

/// x' = u(t − 0.7) − x, where u = 2 (r − x(t − 0.2)) and r steps from 3 to 4 at t = 2.
const DELAYED: Inline = Inline {
    objects: "Src/Step r StartTime='2' Bias='3'
              Math/Sum u Weights='2,-2'
              Signal/Delay first Delay='0.3'
              Signal/Delay second Delay='0.4'
              Math/LowPass x ConvergenceRatio='1'
              Signal/Delay sensor Delay='0.2'",
    wires: "u.In1='r.Out' u.In2='sensor.Out' first.In='u.Out' second.In='first.Out' x.In='second.Out' sensor.In='x.Out'",
    initial: "",
    engine: "Start='steady'",
};

#[test]
fn delays_pass_their_inputs_and_the_run_stays_there() -> Result<()> {
    for step in [0.0, 0.01] {
        let mut built = None;
        let engine = format!("Start='steady' stepsize='{step}'");
        assert_eq!(
            warnings_of(|| built = Some(Inline { engine: &engine, ..DELAYED }.build())),
            [""; 0]
        );
        let mut engine = built.unwrap()?;
        for (time, found) in rows(&mut engine, ("x.Out", 0), 3.5)? {
            let rise = 2.0 * (1.0 - (2.7 - time).min(0.0).exp());
            assert_close(
                &[found],
                &[2.0 + rise],
                1e-5,
                format!("at {time}, with a step of {step}"),
            );
        }
        let first = fingerprint(&engine);
        engine.reset()?;
        assert_close(engine.read("second.Out")?, &[2.0], 1e-12, "after a reset");
        engine.advance_to(3.5)?;
        assert_eq!(fingerprint(&engine), first);
    }
    Ok(())
}

#[test]
fn a_start_can_be_overridden_and_a_wrong_one_is_refused() -> Result<()> {
    let mut scenario = Scenario::parse("delayed.xml", DELAYED.text())?;
    scenario.set_start(Start::Given);
    assert_eq!(scenario.prepare(&Catalog::stock())?.engine.read("x.Out")?, [0.0]);
    assert_error(
        Inline { engine: "Start='rest'", ..DELAYED }.build(),
        ErrorKind::UnknownName,
        &["Start", "steady"],
    );
    let falling = Inline { objects: "Body/3DBody stone Mass='1'", wires: "", ..DELAYED };
    assert_error(falling.build(), ErrorKind::NoConvergence, &["`stone.", "[2]` keeps changing"]);
    Ok(())
}

/// A rotor on a hinge about z, with a drag of 0.5 N·m·s.
const ROTOR: Inline = Inline {
    objects: "Body/Rigid rotor Mass='2' Inertia='0.1,0.1,0.2'
              Joint/Revolute hinge PointB='0,0,-0.3'
              Math/Sum torque Weights='1,-0.5' PortWidth='3'",
    wires: "hinge.FrameB='rotor.Frame' torque.In1='0,0,4' torque.In2='rotor.AngVel' rotor.Moment='torque.Out'",
    initial: "rotor.Pos='0,0,0.3'",
    engine: "",
};

#[test]
fn a_shaft_turns_steadily_once_its_angle_is_left_out() -> Result<()> {
    let mut engine = ROTOR.build()?;
    assert_error(
        find_steady_state(&mut engine),
        ErrorKind::NoConvergence,
        &["`rotor.", "leave out"],
    );
    for angle in ["rotor.Quater", "rotor.Quater[2]", "hinge.Angle"] {
        engine.reset()?;
        SteadyState::new().leave_out(angle).find(&mut engine)?;
        assert_close(engine.read("rotor.AngVel")?, &[0.0, 0.0, 8.0], 1e-9, angle);
        let trim = SteadyState::new().leave_out(angle).solve_for("torque.In1[2]");
        trim.require("rotor.AngVel[2]", &[30.0]).find(&mut engine)?;
        assert_close(engine.read("torque.In1")?, &[0.0, 0.0, 15.0], 1e-9, angle);
        assert_close(engine.read("rotor.Quater")?, &[1.0, 0.0, 0.0, 0.0], 1e-12, angle);
    }

    let objects = ROTOR.objects.replace("Revolute", "Motor");
    let mut engine =
        Inline { objects: &objects, wires: &format!("{} hinge.Speed='20'", ROTOR.wires), ..ROTOR }
            .build()?;
    let trim = SteadyState::new().leave_out("rotor.Quater").solve_for("hinge.Speed");
    trim.require("hinge.ReactionMoment[2]", &[1.0]).find(&mut engine)?;
    assert_close(engine.read("hinge.Speed")?, &[10.0], 1e-8, "a motor's speed");
    Ok(())
}

#[test]
fn a_geared_shaft_is_left_out_with_its_driver_and_a_spring_beside_them_settles() -> Result<()> {
    let train = Inline {
        objects: "Body/Rigid bed Mass='9' Inertia='1,1,1'
                  Body/Rigid motor Mass='0.5' Inertia='0.1,0.1,0.1'
                  Body/Rigid fan Mass='0.5' Inertia='1,1,1'
                  Joint/Prismatic mount Stiffness='981' Damping='50' InitialPosition='0'
                  Joint/Revolute fast
                  Joint/Revolute slow PointA='1,0,0' Damping='4'
                  Joint/Gear box Ratio='20'",
        wires: "mount.FrameB='bed.Frame' fast.FrameA='bed.Frame' fast.FrameB='motor.Frame' slow.FrameA='bed.Frame' slow.FrameB='fan.Frame' box.A='fast.Angle' box.B='slow.Angle' fast.Torque='1'",
        ..Inline::default()
    };
    let mut engine = train.build()?;
    SteadyState::new().leave_out("fast.Angle").find(&mut engine)?;
    let found =
        ["fast.Rate", "slow.Rate", "mount.Position"].map(|name| engine.read(name).unwrap()[0]);
    assert_close(&found, &[100.0, 5.0, 0.1], 1e-7, "steady");
    Ok(())
}

#[test]
fn trim_finds_the_force_that_holds_a_pendulum_aside() -> Result<()> {
    let mut engine = Engine::builder(links(1)).build()?;
    let trim = SteadyState::new().solve_for("link0.Force[0]");
    trim.clone().require("link0.Pos[0]", &[0.3]).find(&mut engine)?;
    assert_close(engine.read("link0.Force")?, &[9.81 * 0.75, 0.0, 0.0], 1e-7, "the force");

    let before = fingerprint(&engine);
    let too_far = trim.clone().require("link0.Pos[0]", &[0.6]).find(&mut engine);
    assert_error(too_far, ErrorKind::NoConvergence, &["`link0.Pos[0]`", "required"]);
    let too_many = trim.clone().require("link0.Pos", &[0.3, 0.0, 0.4]).find(&mut engine);
    assert_error(too_many, ErrorKind::WidthMismatch, &["1 scalars", "requires 3"]);
    assert_error(
        trim.require("link0.Pos[3]", &[0.0]).find(&mut engine),
        ErrorKind::UnknownName,
        &["0 to 2"],
    );
    assert_eq!(fingerprint(&engine), before);
    assert_close(engine.read("link0.Force")?, &[9.81 * 0.75, 0.0, 0.0], 1e-7, "the force stays");
    Ok(())
}

#[test]
fn trim_finds_the_thrust_of_a_hover_and_leaves_the_body_where_it_is() -> Result<()> {
    let mut engine =
        Inline { objects: "Body/3DBody b Mass='2'", initial: "b.Pos='1,2,3'", ..Inline::default() }
            .build()?;
    SteadyState::new().solve_for("b.Force[2]").require("b.Pos[2]", &[-10.0]).find(&mut engine)?;
    assert_close(engine.read("b.Force")?, &[0.0, 0.0, -19.62], 1e-9, "thrust");
    assert_close(engine.read("b.Pos")?, &[1.0, 2.0, -10.0], 1e-9, "place");
    Ok(())
}

#[test]
fn a_hinge_gains_no_turns_on_its_way_to_rest() -> Result<()> {
    use std::f64::consts::{FRAC_PI_2, PI};

    for tenths in -15..=46 {
        let start = 0.1 * f64::from(tenths);
        let objects = format!(
            "Body/Rigid arm Mass='2' Inertia='0.01,0.2,0.2'
             Joint/Revolute j PointB='-0.5,0,0' AxisA='0,1,0' InitialAngleRad='{start}'"
        );
        let (wires, engine) = ("j.FrameB='arm.Frame'", "Start='steady'");
        let engine = Inline { objects: &objects, wires, initial: "", engine }.build()?;
        // It hangs or stands, at one of the two equilibria that it has started between.
        let angle = engine.read("j.Angle")?[0];
        assert!((angle - start).abs() < PI, "from {start} to {angle}");
        assert_close(&[(angle - FRAC_PI_2).sin()], &[0.0], 1e-6, start);
    }
    Ok(())
}
