//! A cable's ends: their inertia, their tension, and how a cable is hauled in or breaks.

use std::f64::consts::TAU;

use simobject::analysis::{Linearization, check_jacobians};
use simobject::nalgebra::{Quaternion, UnitQuaternion};
use simobject::prelude::*;

use super::*;
use crate::support::*;

const CHAIN: &str = "Cable/Lumped chain Length='100' Segments='4' MassPerLength='80' AxialStiffness='4e8' Damping='4e6'";

#[test]
fn light_shackles_fall_with_their_chain() -> Result<()> {
    for method in ["auto", "hht", "radau5", "rodas", "bdf", "dopri5"] {
        let mut engine =
            engine_of("tests/fixtures/cables/free_fall", &[], |builder| builder.method(method))?;
        for (time, pos) in record(&mut engine, "a.Pos", 0.1, 1.0)? {
            assert_close(&pos, &[0.0, 0.0, 0.5 * G * time * time], 1e-4, method);
        }
    }
    Ok(())
}

#[test]
fn the_ends_mass_follows_the_force_back_to_any_kind_of_body() -> Result<()> {
    let a = "chain.PosA='a.Pos' chain.VelA='a.Vel' a.Force='chain.ForceA'";
    for (objects, wires) in [
        (
            "Body/Rigid b Mass='10' Inertia='1,1,1'",
            "chain.PosB='b.Pos' chain.VelB='b.Vel' b.Force='chain.ForceB'",
        ),
        (
            "Body/3DBody b Mass='10'\nMath/Gain gain Gain='1' PortWidth='3'",
            "chain.PosB='b.Pos' chain.VelB='b.Vel' gain.In='chain.ForceB' b.Force='gain.Out'",
        ),
        (
            "Body/Rigid b Mass='10' Inertia='1,1,1'\nBody/Point eye Point='0,1,0'",
            "eye.Frame='b.Frame' chain.PosB='eye.Pos' chain.VelB='eye.Vel' eye.Force='chain.ForceB' b.Force='eye.ForceOnBody' b.Moment='eye.MomentOnBody'",
        ),
    ] {
        let objects = format!("{CHAIN}\nCable/Connector a\n{objects}");
        let initial = "a.Pos='0,0,0' b.Pos='99,0,0' chain.NodePos='24.7,0,0, 49.5,0,0, 74.2,0,0'";
        let mut engine = build(&objects, &format!("{a} {wires}"), initial, "")?;
        engine.advance_to(1.0)?;
        assert_close(engine.read("a.Pos")?, &[0.0, 0.0, 0.5 * G], 1e-6, wires);
        assert_close(engine.read("b.Pos")?, &[99.0, 0.0, 0.5 * G], 1e-6, wires);
    }
    // A body that only leads the end takes none of its mass.
    let objects = format!("{CHAIN}\nBody/Mass b Mass='10'");
    let engine = build(
        &objects,
        "chain.PosA='0,0,0' chain.PosB='b.Pos' chain.VelB='b.Vel' b.Force='20,0,0'",
        "b.Pos='50,0,0'",
        "",
    )?;
    assert_close(engine.probe().derivative("b.Vel")?, &[2.0, 0.0, 0.0], 1e-12, "unloaded");
    Ok(())
}

/// The chain is slack, so the body and the end's 3 kg tumble as one free body.
#[test]
fn a_tumbling_body_keeps_its_momentum_with_the_end_that_it_carries() -> Result<()> {
    let mut engine = build(
        "Cable/Lumped rope Length='12' Segments='2' MassPerLength='1' AxialStiffness='1e4' Gravity='0,0,0'
         Body/Rigid b Mass='2' Inertia='1,2,2.5' Gravity='0,0,0'
         Body/Point eye Point='0.3,0.5,-0.2'",
        "eye.Frame='b.Frame' rope.PosA='1,0,0' rope.PosB='eye.Pos' eye.Force='rope.ForceB' b.Force='eye.ForceOnBody' b.Moment='eye.MomentOnBody'",
        "b.AngVel='1,-2,0.7'",
        "RelTol='1e-10' AbsTol='1e-10'",
    )?;
    let momenta = |engine: &Engine| {
        let [pos, vel, spin, eye, eye_vel] =
            ["b.Pos", "b.Vel", "b.AngVel", "eye.Pos", "eye.Vel"].map(|name| vector(engine, name));
        let q = engine.read("b.Quater").unwrap();
        let own = UnitQuaternion::new_normalize(Quaternion::new(q[0], q[1], q[2], q[3]))
            * spin.component_mul(&Vec3::new(1.0, 2.0, 2.5));
        [2.0 * vel + 3.0 * eye_vel, own + 2.0 * pos.cross(&vel) + 3.0 * eye.cross(&eye_vel)]
    };
    let before = momenta(&engine);
    engine.advance_to(2.0)?;
    for (now, before) in momenta(&engine).iter().zip(before) {
        assert_close(now.as_slice(), before.as_slice(), 1e-7, "momentum");
    }
    check_jacobians(&mut engine)?.into_result()
}

/// A rod of mass m with a load M at its end has the frequency βc / L, where β tan β = m / M.
#[test]
fn the_axial_period_converges_at_second_order() -> Result<()> {
    let root = (0..100).fold(1.4_f64, |root, _| (10.0 / root).atan());
    let exact = TAU * 1000.0 / (root * 1e7_f64.sqrt());
    let error = |segments: &str| {
        let mut engine =
            engine_of("tests/fixtures/cables/axial_period", &[("N", segments)], |builder| builder)?;
        simobject::analysis::find_steady_state(&mut engine)?;
        let modes = Linearization::new(&mut engine, &[], &[])?.modes()?;
        let mut swings = modes.iter().filter(|mode| mode.imag > 0.0);
        let axial = swings.find(|mode| mode.largest.ends_with("load.Pos[2]")).unwrap();
        Ok::<_, Error>(1.0 / axial.frequency_hz() / exact - 1.0)
    };
    let (coarse, fine) = (error("10")?, error("20")?);
    assert!(
        (exact - 1.3906).abs() < 1e-4 && (3.9..4.1).contains(&(coarse / fine)),
        "{coarse:e} {fine:e}"
    );
    // With N lumped masses, β is 2N sin(θ/2), where 2N tan(θ/2) tan Nθ = m / M.
    let angle = (0..100).fold(0.14_f64, |angle, _| 0.1 * (0.5 / (0.5 * angle).tan()).atan());
    assert_close(&[coarse], &[root / (20.0 * (0.5 * angle).sin()) - 1.0], 1e-8, "ten segments");
    Ok(())
}

#[test]
fn the_checker_accepts_quadratic_drag_in_still_water() -> Result<()> {
    for path in ["tests/fixtures/cables/still_water", "examples/scenarios/oc3_spar"] {
        check_jacobians(&mut engine_of(path, &[], |builder| builder)?)?.into_result()?;
    }
    Ok(())
}

#[test]
fn hauling_in_fully_is_named_as_the_cause() -> Result<()> {
    for method in ["auto", "radau5", "bdf", "hht"] {
        let mut engine = engine_of("tests/fixtures/cables/hauled_in", &[("v", "-1")], |builder| {
            builder.method(method)
        })?;
        assert_error(
            engine.advance_to(11.0),
            ErrorKind::Rejected,
            &["`wire`", "hauled in completely"],
        );
        assert_close(&[engine.time()], &[10.0], 0.02, method);
    }
    Ok(())
}

/// A wire of 10 m and 20 kg, with a load of 100 kg on which the force grows by 1 kN/s.
fn hoist(breaking_load: f64, settings: &str) -> Result<Engine> {
    build(
        &format!(
            "Cable/Lumped wire Length='10' Segments='4' MassPerLength='2' AxialStiffness='1e8' Damping='1e6' BreakingLoad='{breaking_load}'
             Body/3DBody load Mass='100'
             Src/Table pull Rows='0,0,0,0; 10,0,0,1e4'"
        ),
        "wire.PosA='0,0,0' wire.PosB='load.Pos' wire.VelB='load.Vel' load.Force='wire.ForceB'/><Connection load.Force='pull.Out'",
        "load.Pos='0,0,10'",
        &format!("Start='steady' {settings}"),
    )
}

#[test]
fn the_tension_grows_by_the_weight_from_end_to_end() -> Result<()> {
    let engine = hoist(1e6, "")?;
    assert_close(engine.read("wire.TensionA")?, &[120.0 * G], 1e-4, "top");
    assert_close(engine.read("wire.TensionB")?, &[100.0 * G], 1e-4, "bottom");
    assert_close(
        engine.read("wire.Tension")?,
        &[117.5, 112.5, 107.5, 102.5].map(|mass| mass * G),
        1e-4,
        "along",
    );
    let listed: Vec<String> = engine
        .signals()
        .all()
        .into_iter()
        .map(|signal| engine.signals().name(signal).unwrap())
        .collect();
    assert!(!listed.iter().any(|name| name.contains("Tension")), "{listed:?}");
    Ok(())
}

#[test]
fn a_wire_breaks_where_and_when_its_tension_reaches_the_limit() -> Result<()> {
    let when = (3000.0 - 120.0 * G) / 1000.0;
    for settings in [
        "",
        "IntegratorMethod='radau5'",
        "IntegratorMethod='hht'",
        "IntegratorMethod='bdf' stepsize='0.002'",
    ] {
        let mut engine = hoist(3000.0, settings)?;
        let recording = engine.observe(OutputTimes::default(), Recording::new())?;
        let warnings = warnings_of(|| _ = engine.advance_to(when + 0.5).unwrap());
        assert!(
            warnings.iter().any(|warning| warning.contains("`wire` breaks in segment 0")),
            "{warnings:?}"
        );
        let events = engine.observer(recording)?.events();
        let breaks: Vec<_> = events.iter().filter(|event| event.object() == "wire").collect();
        assert_eq!(
            (breaks.len(), breaks[0].name(), breaks[0].index()),
            (1, "Breaks", 0),
            "{settings}"
        );
        assert_close(&[breaks[0].time()], &[when], 1e-4, settings);
        assert_eq!(engine.read("wire.Broken")?, [1.0, 0.0, 0.0, 0.0]);
        // All falls but the half segment at the top.
        let impulse = 500.0 * ((when + 0.5).powi(2) - when * when);
        assert_within(engine.read("load.Vel")?[2], 0.5 * G + impulse / 117.5, 1e-3, settings);
    }
    let mut engine = hoist(1170.0, "")?;
    engine.advance_to(1e-3)?;
    assert_eq!(engine.read("wire.Broken")?, [1.0, 0.0, 0.0, 0.0], "it starts overloaded");
    Ok(())
}
