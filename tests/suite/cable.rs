//! The lumped cable, the sea and the buoy.

use std::f64::consts::PI;

use simobject::analysis::find_steady_state;
use simobject::library::*;
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::registry::Buffer;

use crate::support::*;

type Vec3 = Vector3<f64>;

const WEIGHT: f64 = 1.5 * 9.81;

fn strung(
    params: LumpedCableParams,
    ends: [[f64; 3]; 2],
    sea: Option<SeaParams>,
) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<LumpedCable>("cable", params)?;
    sea.map(|sea| model.add::<Sea>("sea", sea)).transpose()?;
    model.set_input("cable.PosA", &ends[0])?;
    model.set_input("cable.PosB", &ends[1])?;
    Engine::builder(model).build()
}

fn end_forces(engine: &Engine) -> [Vec3; 2] {
    ["cable.ForceA", "cable.ForceB"].map(|name| Vec3::from_column_slice(engine.read(name).unwrap()))
}

#[track_caller]
fn assert_at_rest(engine: &Engine, context: impl std::fmt::Debug) {
    let rates = engine.registry().buffer(Buffer::Derivative);
    assert_close(rates, &vec![0.0; rates.len()], 1e-4, format_args!("{context:?}"));
}

/// The elastic catenary gives the span for chosen end forces (Irvine, Cable Structures, 1981).
#[test]
fn end_forces_converge_to_the_catenarys() -> Result<()> {
    let (length, stiffness, horizontal, vertical) = (100.0, 4e7, 600.0, 900.0);
    let slopes = [vertical / horizontal, (vertical - WEIGHT * length) / horizontal];
    let across = horizontal * length / stiffness
        + horizontal / WEIGHT * (slopes[0].asinh() - slopes[1].asinh());
    let down = length / stiffness * (vertical - 0.5 * WEIGHT * length)
        + horizontal / WEIGHT * (slopes[0].hypot(1.0) - slopes[1].hypot(1.0));
    let error = |segments| {
        let [a, b] = end_forces(&strung(
            LumpedCableParams::new(length, segments, 1.5, stiffness),
            [[0.0; 3], [0.0, across, down]],
            None,
        )?);
        assert_close((a + b).as_slice(), &[0.0, 0.0, WEIGHT * length], 1e-4, "the whole weight");
        Ok::<_, Error>((a - Vec3::new(0.0, horizontal, vertical)).norm() / horizontal)
    };
    let (coarse, fine) = (error(25)?, error(100)?);
    assert!(fine < 1e-4 && (14.0..18.0).contains(&(coarse / fine)), "{coarse:e} {fine:e}");
    Ok(())
}

#[test]
fn it_starts_at_rest_whether_slack_taut_or_vertical() -> Result<()> {
    let ends = [
        [30.0, 20.0, 5.0],
        [100.5, 0.0, 0.0],
        [100.0, 0.0, 0.0],
        [0.0, 0.0, 100.1],
        [0.0, 0.0, -100.0],
        [0.0, 0.0, 37.0],
        [0.01, 0.0, 60.0],
        [0.0; 3],
    ];
    for (end, segments) in
        ends.into_iter().flat_map(|end| [2, 7, 20].map(|segments| (end, segments)))
    {
        let mut engine = strung(
            LumpedCableParams::new(100.0, segments, 1.5, 4e7).damping(1e4),
            [[0.0; 3], end],
            None,
        )?;
        assert_at_rest(&engine, (end, segments));
        let [a, b] = end_forces(&engine);
        assert_close((a + b).as_slice(), &[0.0, 0.0, 100.0 * WEIGHT], 1e-4, "the whole weight");
        let start = engine.read("cable.NodePos")?.to_vec();
        engine.advance_to(2.0)?;
        assert_close(
            engine.read("cable.NodePos")?,
            &start,
            1e-3,
            format_args!("{end:?} {segments}"),
        );
    }
    let weightless = LumpedCableParams::new(100.0, 5, 1.5, 4e7).gravity(Vec3::zeros());
    assert_eq!(
        end_forces(&strung(weightless, [[0.0; 3], [50.0, 0.0, 0.0]], None)?),
        [Vec3::zeros(); 2]
    );
    Ok(())
}

#[test]
fn in_a_current_it_starts_at_rest_and_carries_morisons_drag() -> Result<()> {
    let sea = |speed| Some(SeaParams::new().current(Vec3::new(0.0, speed, 0.0)));
    let cable = LumpedCableParams::new(100.0, 20, 1.5, 4e7).diameter(0.02);
    for (speed, end) in
        [(0.5, [40.0, 0.0, 70.0]), (2.0, [0.0, 60.0, 60.0]), (3.0, [20.0, -50.0, 20.0])]
    {
        assert_at_rest(&strung(cable.clone(), [[0.0, 0.0, -2.0], end], sea(speed))?, speed);
    }
    // So taut that it stays straight, across the flow.
    let [a, b] = end_forces(&strung(cable, [[0.0, 0.0, 50.0], [105.0, 0.0, 50.0]], sea(1.0))?);
    let (drag, buoyancy) = (0.5 * 1025.0 * 1.2 * 0.02, 1025.0 * 9.81 * PI * 1e-4);
    assert_close(((a + b) / 100.0).as_slice(), &[0.0, drag, WEIGHT - buoyancy], 1e-4, "per metre");
    Ok(())
}

#[test]
fn a_winch_lowers_a_load_in_steps_that_suit_the_motion() -> Result<()> {
    let mut model = Model::new();
    model.add::<LumpedCable>("cable", LumpedCableParams::new(50.0, 10, 1.5, 4e7).damping(2e6))?;
    model.add::<Body3d>("load", Body3dParams::new(500.0))?;
    model.set_input("cable.PosA", &[0.0; 3])?;
    for (from, to) in
        [("load.Pos", "cable.PosB"), ("load.Vel", "cable.VelB"), ("cable.ForceB", "load.Force")]
    {
        model.connect(from, to)?;
    }
    model.set_initial("load.Pos", &[0.0, 0.0, 50.005])?;
    let mut engine = Engine::builder(model).build()?;
    engine.set_input("cable.PayoutRate", &[0.05])?;
    engine.advance_to(1000.0)?;
    let stretch = 100.0 * (500.0 * 9.81 + 0.5 * 100.0 * WEIGHT) / 4e7;
    assert_close(engine.read("load.Pos")?, &[0.0, 0.0, 100.0 + stretch], 1e-5, "depth");
    assert_close(
        &[end_forces(&engine)[0].z / (500.0 * 9.81 + 100.0 * WEIGHT)],
        &[1.0],
        1e-4,
        "tension",
    );
    assert!(engine.stats().steps < 2000, "{engine:?}");
    Ok(())
}

#[test]
fn a_buoy_floats_at_its_draught_and_rides_a_long_wave() -> Result<()> {
    let float = |sea: SeaParams, depth: f64| {
        let mut model = Model::new();
        model.add::<Sea>("sea", sea)?;
        model.add::<Buoy>("buoy", BuoyParams::new(1025.0 * 2.0 / 3.0 * PI, 1.0))?;
        model.set_initial("buoy.Pos", &[0.0, 0.0, depth])?;
        Engine::builder(model).build()
    };
    let mut engine = float(SeaParams::new(), 0.7)?;
    find_steady_state(&mut engine)?;
    assert_close(engine.read("buoy.Pos")?, &[0.0; 3], 1e-6, "half under water");

    let mut engine = float(SeaParams::new().wave(1.0, 60.0, 0.0, 0.0), -0.5)?;
    engine.advance_to(30.0)?;
    assert_close(&engine.read("buoy.Pos")?[2..], &[0.5], 2e-3, "in the trough");

    let mut model = Model::new();
    model.add::<Buoy>("buoy", BuoyParams::new(1.0, 1.0))?;
    assert_error(Engine::builder(model).build(), ErrorKind::Resource, &["`buoy`", "Env/Sea"]);
    Ok(())
}
