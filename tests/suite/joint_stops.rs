//! Friction that sticks, and limits that a joint bounces off and rests on.

use std::f64::consts::PI;

use simobject::analysis::{SteadyState, find_steady_state};
use simobject::prelude::*;

use crate::inline::{Inline, rows};
use crate::joint_coordinates::under;
use crate::support::*;

const METHODS: [(&str, f64); 7] = [
    ("auto", 0.0),
    ("hht", 0.0),
    ("hht", 5e-4),
    ("rk4", 0.0),
    ("rk4", 2e-3),
    ("radau5", 0.0),
    ("bdf", 0.0),
];

const SLIDER: Inline = Inline {
    objects: "Body/Rigid b Mass='1' Inertia='1,1,1'
              Joint/Prismatic j AxisA='1,0,0' Stiffness='100' Friction='3' InitialPosition='1'",
    wires: "j.FrameB='b.Frame'",
    initial: "",
    engine: "",
};

const DRIVEN: Inline = Inline {
    objects: "Body/Rigid b Mass='1' Inertia='1,1,1'
              Joint/Revolute j PointB='1,0,0' MinRad='-0.5' MaxRad='1'
              Src/Step push StartTime='2' Bias='4' Amplitude='-8'",
    wires: "j.FrameB='b.Frame' j.Torque='push.Out'",
    initial: "b.Pos='-1,0,0'",
    engine: "",
};

#[test]
fn a_slider_with_friction_stops_for_good() -> Result<()> {
    // Each swing is half a period about ±0.03, and 17 of them leave it within the friction.
    let exact = |time: f64| {
        let swing = (10.0 * time / PI).floor();
        let centre = if swing % 2.0 == 0.0 { 0.03 } else { -0.03 };
        if swing < 17.0 { centre + (0.97 - 0.06 * swing) * (10.0 * time).cos() } else { 0.02 }
    };
    for method in METHODS {
        // At the default tolerance, a second-order method's phase drifts by 0.002 over these swings.
        let tighter = if method == ("hht", 0.0) { "RelTol='1e-8' AbsTol='1e-8'" } else { "" };
        let mut engine = under(Inline { engine: tighter, ..SLIDER }, method)?;
        for (time, found) in rows(&mut engine, ("j.Position", 0), 6.0)? {
            assert_close(&[found], &[exact(time)], 5e-4, format!("{method:?} at {time}"));
        }
        let (rest, events) = (engine.read("j.Position")?.to_vec(), engine.stats().events);
        engine.advance_to(7.0)?;
        assert_close(engine.read("j.Position")?, &rest, 1e-12, method.0);
        assert_close(
            &[engine.read("j.Rate")?[0], engine.read("j.Reaction")?[0]],
            &[0.0; 2],
            1e-6,
            method.0,
        );
        assert!(engine.stats().events == events && events < 80, "{method:?}: {engine:?}");
    }
    Ok(())
}

#[test]
fn a_driven_hinge_rests_on_each_limit_and_leaves_it() -> Result<()> {
    let exact = |time: f64| {
        if time < 2.0 { (time * time).min(1.0) } else { (1.0 - (time - 2.0).powi(2)).max(-0.5) }
    };
    for method in METHODS {
        let mut engine = under(DRIVEN, method)?;
        for (time, found) in rows(&mut engine, ("j.Angle", 0), 4.0)? {
            assert_close(&[found], &[exact(time)], 1e-4, format!("{method:?} at {time}"));
        }
        assert_close(
            &[engine.read("j.Angle")?[0], engine.read("j.Rate")?[0]],
            &[-0.5, 0.0],
            1e-9,
            method.0,
        );
        assert!(engine.stats().events < 12, "{method:?}: {engine:?}");
    }
    Ok(())
}

#[test]
fn both_resume_with_the_same_bits() -> Result<()> {
    for (scenario, end) in [(SLIDER, 6.0), (DRIVEN, 4.0)] {
        for method in [("auto", 0.0), ("hht", 0.0), ("hht", 0.01), ("rk4", 0.01)] {
            let (mut whole, mut resumed) = (under(scenario, method)?, under(scenario, method)?);
            whole.advance_to(end)?;
            let budget = Budget::new().steps(1 + whole.stats().steps / 150);
            while resumed.advance_within(end, budget)? != Outcome::Reached {
                let saved = resumed.checkpoint()?;
                resumed = under(scenario, method)?;
                assert_eq!(warnings_of(|| resumed.restore(&saved).unwrap()), [""; 0], "{method:?}");
            }
            assert_eq!(fingerprint(&whole), fingerprint(&resumed), "{method:?}");
        }
    }
    Ok(())
}

#[test]
fn a_joint_bounces_and_comes_to_rest() -> Result<()> {
    let dropped = Inline {
        objects: "Body/Rigid b Mass='3' Inertia='1,1,1' Gravity='0,0,2'
                  Joint/Prismatic j AxisA='0,0,-1' Min='5' Restitution='0.5' InitialPosition='6'",
        ..SLIDER
    };
    // It lands at t = 1, and each flight lasts half as long as the one before, until t = 3.
    let exact = |time: f64| {
        let flight = (3.0 - time).log2().floor().exp2();
        if time < 3.0 { 5.0 + (time - 3.0 + 2.0 * flight) * (3.0 - flight - time) } else { 5.0 }
    };
    for method in METHODS.into_iter().chain([("rk4", 0.05), ("hht", 0.02)]) {
        let mut engine = under(dropped, method)?;
        for (time, found) in rows(&mut engine, ("j.Position", 0), 4.0)? {
            assert_close(&[found], &[exact(time)], 1e-4, format!("{method:?} at {time}"));
        }
        assert_close(
            &[engine.read("j.Position")?[0], engine.read("j.Rate")?[0]],
            &[5.0, 0.0],
            1e-9,
            method.0,
        );
    }
    Ok(())
}

#[test]
fn friction_holds_until_the_load_passes_it() -> Result<()> {
    let ramp = Inline {
        objects: "Body/Rigid b Mass='2' Inertia='1,1,1'\nJoint/Prismatic j AxisA='1,0,0' Friction='1.5'\nSrc/Clock t",
        wires: "j.FrameB='b.Frame' j.Force='t.SimTime'",
        ..Inline::default()
    };
    for method in METHODS {
        for (time, found) in rows(&mut under(ramp, method)?, ("j.Position", 0), 3.0)? {
            let tolerance = if time < 1.5 { 1e-14 } else { 1e-4 };
            assert_close(
                &[found],
                &[(time - 1.5).max(0.0).powi(3) / 12.0],
                tolerance,
                format!("{method:?} at {time}"),
            );
        }
    }
    Ok(())
}

#[test]
fn a_block_on_a_cart_slides_on_when_the_cart_hits_its_stop() -> Result<()> {
    let cart = Inline {
        objects: "Body/Rigid cart Mass='5' Inertia='1,1,1'
                  Body/Rigid block Mass='1' Inertia='1,1,1'
                  Joint/Prismatic rail AxisA='1,0,0' Max='2' InitialRate='2'
                  Joint/Prismatic bed AxisA='1,0,0' Friction='4'",
        wires: "rail.FrameB='cart.Frame' bed.FrameA='cart.Frame' bed.FrameB='block.Frame'",
        ..Inline::default()
    };
    for method in METHODS {
        for (time, found) in rows(&mut under(cart, method)?, ("block.Pos", 0), 2.0)? {
            let sliding = (time - 1.0).clamp(0.0, 0.5);
            assert_close(
                &[found],
                &[2.0 * (time.min(1.0) + sliding - sliding * sliding)],
                1e-4,
                format!("{method:?} at {time}"),
            );
        }
    }
    Ok(())
}

#[test]
fn the_host_can_move_a_joint_that_is_stuck() -> Result<()> {
    for method in [("auto", 0.0), ("hht", 0.0)] {
        let mut engine = under(SLIDER, method)?;
        engine.advance_to(6.0)?;
        assert_close(engine.read("j.Position")?, &[0.02], 1e-4, method.0);
        engine.set_state("j.Position", &[0.1])?;
        assert_eq!(warnings_of(|| _ = engine.advance_to(8.0).unwrap()), [""; 0]);
        // It swings to −0.04, and back to −0.02.
        assert_close(engine.read("b.Pos")?, &[-0.02, 0.0, 0.0], 1e-4, method.0);
        engine.set_state("j.Rate", &[0.3])?;
        engine.advance_to(9.0)?;
        assert_close(engine.read("j.Position")?, &[-0.03 + 0.01_f64.hypot(0.03)], 1e-4, method.0);
    }
    Ok(())
}

#[test]
fn a_linkage_with_friction_in_every_joint_loses_its_energy_to_them() -> Result<()> {
    let parallelogram = Inline {
        objects: "Body/Rigid a Mass='1' Inertia='1,1,1' Gravity='0,0,0'
                  Body/Rigid b Mass='1' Inertia='1,1,1' Gravity='0,0,0'
                  Body/Rigid c Mass='2' Inertia='1,1,1' Gravity='0,0,0'
                  Joint/Revolute j1 Friction='1' InitialAngleRad='1' InitialRate='1'
                  Joint/Revolute j2 Friction='2' PointA='2,0,0' InitialAngleRad='1'
                  Joint/Revolute j3 Friction='0.5' PointA='1,0,0' PointB='-1,0,0' InitialAngleRad='-1'
                  Joint/Revolute j4 Friction='0.5' PointA='1,0,0' PointB='1,0,0'",
        wires: "j1.FrameB='a.Frame' j2.FrameB='b.Frame' j3.FrameA='a.Frame' j3.FrameB='c.Frame' j4.FrameA='b.Frame' j4.FrameB='c.Frame'",
        ..Inline::default()
    };
    for method in [("auto", 0.0), ("hht", 0.0), ("hht", 5e-3), ("rk4", 0.01), ("radau5", 0.0)] {
        // An inertia of 4 against a friction of 4 stops after 1 s and half a radian.
        let mut engine = under(parallelogram, method)?;
        engine.advance_to(2.0)?;
        assert_close(
            &[engine.read("j1.Angle")?[0], engine.read("j1.Rate")?[0]],
            &[1.5, 0.0],
            1e-4,
            method.0,
        );
        engine.set_input("j1.Torque", &[-3.9])?;
        engine.advance_to(2.5)?;
        assert_close(engine.read("j1.Angle")?, &[1.5], 1e-4, method.0);
        engine.set_input("j1.Torque", &[-6.0])?;
        engine.advance_to(3.5)?;
        assert_close(engine.read("j1.Angle")?, &[1.25], 1e-4, method.0);
    }
    Ok(())
}

/// An arm whose weight has the moment 9.81 cos(angle), and that carries a spring with a bob.
const BOOM: Inline = Inline {
    objects: "Body/Rigid arm Mass='1' Inertia='0.01,0.2,0.2'
              Joint/Revolute j PointB='-0.5,0,0' AxisA='0,1,0' MinRad='-0.5' MaxRad='1' InitialAngleRad='0'
              Body/Point tip Point='0.5,0,0'
              Body/3DBody bob Mass='0.5'
              Cable/LinearSpring cord Stiffness='50' RelaxedLength='1'",
    wires: "j.FrameB='arm.Frame' tip.Frame='arm.Frame' arm.Force='tip.ForceOnBody' arm.Moment='tip.MomentOnBody'
            cord.PosA='tip.Pos' cord.PosB='bob.Pos' tip.Force='cord.ForceA' bob.Force='cord.ForceB'",
    initial: "bob.Pos='1,0,1'",
    engine: "",
};

#[test]
fn a_steady_state_rests_on_a_limit_until_the_load_lifts_it() -> Result<()> {
    let mut engine = BOOM.build()?;
    for (torque, angle) in [(0.0, -0.5), (30.0, 1.0), (0.0, -0.5), (9.5, -f64::acos(9.5 / 9.81))] {
        engine.set_input("j.Torque", &[torque])?;
        let warnings = warnings_of(|| find_steady_state(&mut engine).unwrap());
        assert!(warnings.iter().all(|warning| warning.contains("discrete")), "{warnings:?}");
        let bob = [angle.cos(), 0.0, 1.0 + 0.5 * 9.81 / 50.0 - angle.sin()];
        for time in [engine.time(), engine.time() + 1.0] {
            engine.advance_to(time)?;
            assert_close(engine.read("j.Angle")?, &[angle], 1e-6, torque);
            assert_close(engine.read("bob.Pos")?, &bob, 1e-6, torque);
        }
    }
    Ok(())
}

#[test]
fn a_steady_state_lets_go_of_what_friction_cannot_hold() -> Result<()> {
    let mut engine = SLIDER.build()?;
    engine.set_state("j.Position", &[0.01])?;
    engine.advance_to(1.0)?;
    // The spring pulls with 1 N there, and friction holds 3 N.
    for (force, position) in [(3.5, 0.01), (10.0, (10.0 - 3.0) / 100.0)] {
        engine.set_input("j.Force", &[force])?;
        find_steady_state(&mut engine)?;
        assert_close(engine.read("j.Position")?, &[position], 1e-8, force);
    }
    Ok(())
}

#[test]
fn a_trim_beyond_a_limit_is_refused() -> Result<()> {
    let mut engine = BOOM.build()?;
    let trim = |angle| SteadyState::new().solve_for("j.Torque").require("j.Angle", &[angle]);
    assert_error(trim(-0.6).find(&mut engine), ErrorKind::NoConvergence, &["j.Angle"]);
    assert_close(engine.read("j.Angle")?, &[0.0], 1e-12, "as it was");
    trim(-0.4).find(&mut engine)?;
    assert_close(engine.read("j.Torque")?, &[9.81 * f64::cos(0.4)], 1e-6, "within the limits");
    Ok(())
}

#[test]
fn a_steady_state_has_fallen_onto_the_stops() -> Result<()> {
    let stack = Inline {
        objects: "Body/Rigid a Mass='2' Inertia='1,1,1'
                  Body/Rigid b Mass='3' Inertia='1,1,1'
                  Joint/Prismatic j Max='1' Restitution='0.5' InitialPosition='0'
                  Joint/Prismatic k Max='2' Friction='4'",
        wires: "j.FrameB='a.Frame' k.FrameA='a.Frame' k.FrameB='b.Frame'",
        initial: "",
        engine: "Start='steady'",
    };
    let engine = stack.build()?;
    assert_close(engine.read("b.Pos")?, &[0.0, 0.0, 3.0], 1e-9, "on both stops");
    assert_close(engine.read("j.Reaction")?, &[0.0, 0.0, -5.0 * 9.81], 1e-6, "both weights");
    Ok(())
}
