//! Lines on the bed and in waves.

use std::f64::consts::{PI, TAU};

use simobject::analysis::find_steady_state;
use simobject::prelude::*;
use simobject::registry::Buffer;

use super::*;
use crate::support::*;

const OC3: &str = "MassPerLength='77.7066' AxialStiffness='384.243e6' Damping='6235836.9' Diameter='0.09' NormalDrag='1.6' TangentialDrag='0.1'";

/// MoorPy 1.3.0's force on the fairlead in kN, when that is 0, 10, … 100 m nearer to the anchor.
const MOORPY: [f64; 11] =
    [911.38, 698.12, 559.02, 464.19, 397.03, 347.92, 311.05, 282.74, 260.6, 243.01, 228.85];

fn oc3_at_rest(sea: &str, segments: usize, fairlead: [f64; 3]) -> Result<Engine> {
    let objects = format!(
        "Env/Sea sea Depth='320' {sea}\nCable/Lumped line Length='902.2' Segments='{segments}' {OC3}"
    );
    let [x, y, z] = fairlead;
    build(&objects, &format!("line.PosA='-853.87,0,320' line.PosB='{x},{y},{z}'"), "", "")
}

#[track_caller]
fn assert_at_rest(engine: &Engine, context: impl std::fmt::Debug) {
    let rates = engine.registry().buffer(Buffer::Derivative);
    let most = rates.iter().fold(0.0, |most: f64, rate| most.max(rate.abs()));
    assert!(most < 1e-4, "{context:?}: a node accelerates at {most:e}");
}

#[test]
fn the_oc3_line_starts_at_rest_on_the_bed_at_every_offset() -> Result<()> {
    for segments in [10, 20, 40, 80, 160] {
        for (index, expected) in MOORPY.into_iter().enumerate() {
            let engine = oc3_at_rest("", segments, [-5.2 - 10.0 * index as f64, 0.0, 70.0])?;
            assert_at_rest(&engine, (segments, index));
            if segments >= 80 {
                assert_within(
                    vector(&engine, "line.ForceB").norm() / 1e3,
                    expected,
                    5e-3,
                    (segments, index),
                );
                assert_within(
                    engine.read("line.TensionB")?[0] / 1e3,
                    expected,
                    5e-3,
                    (segments, index),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_line_starts_at_rest_also_when_slack_taut_flat_or_in_a_current() -> Result<()> {
    for segments in [2, 7, 30] {
        for fairlead in [
            [-400.0, 0.0, 70.0],
            [-853.87, 0.0, 0.0],
            [25.0, 0.0, 70.0],
            [48.0, 0.0, 320.0],
            [-60.0, 200.0, -30.0],
        ] {
            assert_at_rest(&oc3_at_rest("", segments, fairlead)?, (segments, fairlead));
        }
        assert_at_rest(
            &oc3_at_rest("CurrentProfile='0,0.5,1.5; 320,0,0.3'", segments, [-30.0, 0.0, 70.0])?,
            segments,
        );
    }
    Ok(())
}

/// Moves the fairlead from rest by `amplitude` (1 − cos) to the north, and compares the force on it with
/// MoorDyn 2.7.2's in kN: at rest, and its extremes in the last two periods.
fn compare_in_surge(
    (objects, wires, initial): (&str, &str, &str),
    [north, depth]: [f64; 2],
    [amplitude, period, end]: [f64; 3],
    [at_rest, least, greatest]: [f64; 3],
) -> Result<()> {
    let (speed, middle, phase) = (amplitude * TAU / period, north + amplitude, -0.5 * PI);
    let objects = format!(
        "{objects}
         Src/Sine pos PortWidth='3' PeriodS='{period}' Amplitude='{amplitude},0,0' Bias='{middle},0,{depth}' PhaseRad='{phase}'
         Src/Sine vel PortWidth='3' PeriodS='{period}' Amplitude='{speed},0,0'"
    );
    let wires = format!("{wires} line.PosB='pos.Out' line.VelB='vel.Out'");
    // A segment's stiffness is near 1e7 N/m, so the nodes must be right to 1e-5 m for 0.1 kN.
    let mut engine =
        build(&objects, &wires, initial, "Start='steady' RelTol='1e-6' AbsTol='1e-5'")?;
    let rows = record(&mut engine, "line.ForceB", 0.02, end)?;
    let force = |row: &(f64, Vec<f64>)| Vec3::from_column_slice(&row.1).norm() / 1e3;
    let last = rows.iter().filter(|row| row.0 >= end - 2.0 * period).map(force);
    let found = [force(&rows[0]), last.clone().fold(f64::MAX, f64::min), last.fold(0.0, f64::max)];
    println!(
        "{found:.1?} against {at_rest}, {least}, {greatest}, in {} steps",
        engine.stats().steps
    );
    assert_within(found[0], at_rest, 5e-3, "at rest");
    assert_close(&found[1..], &[least, greatest], 0.01 * greatest, "the extremes");
    Ok(())
}

#[test]
fn the_oc3_line_in_surge_has_moordyns_extremes() -> Result<()> {
    for (added, expected) in
        [("", [910.35, 167.51, 1920.18]), ("NormalAddedMass='1'", [910.33, 149.5, 1930.59])]
    {
        let objects = format!(
            "Env/Sea sea Depth='320'\nCable/Lumped line Length='902.2' Segments='20' {OC3} {added}"
        );
        compare_in_surge(
            (&objects, "line.PosA='-853.87,0,320'", ""),
            [-5.2, 70.0],
            [4.0, 10.0, 100.0],
            expected,
        )?;
    }
    Ok(())
}

#[test]
fn a_light_chain_in_shallow_water_has_moordyns_extremes() -> Result<()> {
    let objects = "Env/Sea sea Depth='40'
        Cable/Lumped line Length='200' Segments='30' MassPerLength='15' AxialStiffness='6e7' Damping='3e5' Diameter='0.05' NormalDrag='2.4' TangentialDrag='0.4' NormalAddedMass='1' TangentialAddedMass='0.5'";
    compare_in_surge(
        (objects, "line.PosA='-190,0,40'", ""),
        [0.0, 5.0],
        [0.75, 8.0, 32.0],
        [15.2, 12.3, 22.37],
    )
}

/// The force at rest is MoorPy's. MoorDyn starts this line at 118 kN, away from its equilibrium.
#[test]
fn a_chain_a_float_and_a_rope_have_moordyns_extremes() -> Result<()> {
    let objects = format!(
        "Env/Sea sea Depth='200'
         Cable/Lumped chain Length='300' Segments='15' {OC3} NormalAddedMass='1'
         Cable/Connector float Mass='2000' Volume='8' DragArea='4' AddedMass='0.5'
         Cable/Lumped line Length='305' Segments='10' MassPerLength='26' AxialStiffness='1.2e8' Damping='2e6' Diameter='0.16' NormalDrag='1.2' TangentialDrag='0.05' NormalAddedMass='1'"
    );
    let wires = "chain.PosA='-560,0,200' chain.PosB='float.Pos' chain.VelB='float.Vel' float.Force='chain.ForceB'/>
        <Connection line.PosA='float.Pos' line.VelA='float.Vel' float.Force='line.ForceA'";
    compare_in_surge(
        (&objects, wires, "float.Pos='-270,0,150'"),
        [0.0, 15.0],
        [3.0, 12.0, 72.0],
        [101.5, 83.29, 237.5],
    )
}

#[test]
fn a_line_inside_a_wired_ground_is_warned_of_unless_it_starts_steady() -> Result<()> {
    for is_steady in [false, true] {
        let warnings = warnings_of(|| {
            let still = [("A", "0"), ("V", "0"), ("X0", "-5.2")];
            let mut engine =
                engine_of("tests/fixtures/cables/oc3_wired_ground", &still, |builder| builder)
                    .unwrap();
            if is_steady {
                find_steady_state(&mut engine).unwrap();
                assert_within(vector(&engine, "line.ForceB").norm(), 910.2e3, 5e-3, "at rest");
            }
            engine.advance_to(0.01).unwrap();
        });
        let names_it = |warning: &String| {
            ["`line`", "Contact/Ground", "Start=\"steady\""]
                .iter()
                .all(|part| warning.contains(part))
        };
        assert!(
            warnings.len() == usize::from(!is_steady) && warnings.iter().all(names_it),
            "{warnings:?}"
        );
    }
    let warnings =
        warnings_of(|| drop(oc3_at_rest("", 10, [-5.2, 0.0, 322.0]).unwrap().advance_to(0.01)));
    assert!(
        warnings.len() == 1 && warnings[0].contains("end B starts 2.00 m inside"),
        "{warnings:?}"
    );
    Ok(())
}

#[test]
fn a_free_end_hangs_or_lies_on_the_bed_and_friction_holds_it_back() -> Result<()> {
    let weight = (77.7066 - DENSITY * PI * 0.045 * 0.045) * G;
    let objects = |sea: &str| {
        format!(
            "Env/Sea sea {sea}\nCable/Connector tip\nCable/Lumped line Length='50' Segments='10' {OC3}"
        )
    };
    let tip = "line.PosB='tip.Pos' line.VelB='tip.Vel' tip.Force='line.ForceB'";
    let engine = build(
        &objects(""),
        &format!("{tip} line.PosA='0,0,10'"),
        "tip.Pos='20,5,30'",
        "Start='steady'",
    )?;
    assert_close(
        engine.read("tip.Pos")?,
        &[0.0, 0.0, 60.0 + 0.5 * weight * 2500.0 / 384.243e6],
        1e-5,
        "hanging",
    );
    assert_within(engine.read("line.TensionA")?[0], 50.0 * weight, 1e-6, "hanging");

    // It is towed along the bed at 1 m/s.
    let sunk = 30.0 + weight / (3e6 * 0.09);
    let objects = format!(
        "{}\nSrc/Table path Rows='0,0,0,{sunk}; 100,100,0,{sunk}'",
        objects("Depth='30' BedFriction='0.7'")
    );
    let wires = format!("{tip} line.PosA='path.Out' line.VelA='1,0,0'");
    let mut engine = build(&objects, &wires, &format!("tip.Pos='-50,0,{sunk}'"), "AbsTol='1e-4'")?;
    engine.advance_to(5.0)?;
    assert_close(&engine.read("tip.Pos")?[2..], &[sunk], 1e-5, "the end feels the bed");
    assert_within(
        -engine.read("line.ForceA")?[0],
        50.0 * (0.7 * weight + 0.5 * DENSITY * 0.1 * PI * 0.09),
        1e-3,
        "towed",
    );
    let error = build("Cable/Connector tip Mass='1'", "", "", "");
    assert_error(error, ErrorKind::InitialConditions, &["`tip`", "`Pos`", "no initial value"]);
    Ok(())
}

/// A line with the water's density moves as the water does, whatever its added mass.
#[test]
fn a_neutral_line_has_the_waves_acceleration() -> Result<()> {
    let mass = DENSITY * PI * 0.01;
    for (added, part) in [
        ("", 0.0),
        ("NormalAddedMass='0'", 1.0),
        ("NormalAddedMass='1' TangentialAddedMass='0.3'", 1.0),
    ] {
        let objects = format!(
            "Env/Sea sea Depth='40' WaveHeight='3' WavePeriod='7' WavePhaseRad='1'
             Env/WaveProbe probe
             Cable/Lumped line Length='10' Segments='2' MassPerLength='{mass}' AxialStiffness='1e6' Diameter='0.2' NormalDrag='0' TangentialDrag='0' {added}"
        );
        let engine = build(
            &objects,
            "line.PosA='0,0,9' line.PosB='5,1,12' probe.Pos='line.NodePos'",
            "line.NodePos='2,2,10'",
            "",
        )?;
        let expected = part * vector(&engine, "probe.Acceleration");
        assert!(part == 0.0 || expected.norm() > 0.3);
        assert_close(engine.probe().derivative("line.NodeVel")?, expected.as_slice(), 1e-12, added);
    }
    Ok(())
}

#[test]
fn a_heavy_buoy_and_a_clump_weight_rest_on_the_bed() -> Result<()> {
    let volume = 4.0 / 3.0 * PI;
    let objects = format!(
        "Env/Sea sea Depth='20'\nBody/Buoy ball Mass='9000' Radius='1'\nCable/Connector clump Mass='9000' Volume='{volume}'"
    );
    let engine = build(&objects, "", "ball.Pos='0,0,15' clump.Pos='5,0,15'", "Start='steady'")?;
    let sinkage = (9000.0 - DENSITY * volume) * G / (3e6 * PI);
    assert_close(engine.read("ball.Pos")?, &[0.0, 0.0, 19.0 + sinkage], 1e-6, "the buoy");
    assert_close(engine.read("clump.Pos")?, &[5.0, 0.0, 20.0 + sinkage], 1e-6, "the clump");
    Ok(())
}
