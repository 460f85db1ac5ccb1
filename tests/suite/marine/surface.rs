//! Lines and nets that lie level near the surface.

use std::f64::consts::PI;

use simobject::analysis::check_jacobians;

use super::*;

/// A taut line of 100 m and 0.1 m across, in five segments, with this part of the water's density.
fn level_line(density: f64, more: &str, depths: [f64; 2], start: &str) -> Result<Engine> {
    let mass = density * DENSITY * PI * 0.0025;
    let objects = format!(
        "Env/Sea sea Current='0.5,0,0'
         Cable/Lumped line Length='100' Segments='5' Diameter='0.1' MassPerLength='{mass}' AxialStiffness='1e6' Damping='1e4' {more}"
    );
    let wires = format!("line.PosA='0,0,{}' line.PosB='101,0,{}'", depths[0], depths[1]);
    build(&objects, &wires, "", start)
}

fn depths(positions: &[f64]) -> impl Iterator<Item = f64> {
    positions.iter().skip(2).step_by(3).copied()
}

#[test]
fn a_neutral_line_keeps_its_depth_however_long_its_segments_are() -> Result<()> {
    let mut engine = level_line(1.0, "", [1.0; 2], "")?;
    for (time, positions) in record(&mut engine, "line.NodePos", 0.5, 20.0)? {
        assert!(
            depths(&positions).all(|depth| (depth - 1.0).abs() < 1e-6),
            "{time}: {positions:?}"
        );
    }
    Ok(())
}

#[test]
fn a_light_line_floats_at_the_draught_of_a_cylinder() -> Result<()> {
    // A segment of a circle with half of its radius as height has 1/3 − √3/4π of its area.
    let density = 1.0 / 3.0 - 3.0_f64.sqrt() / (4.0 * PI);
    for (density, depth) in [(density, -0.025), (0.5, 0.0), (1.0 - density, 0.025)] {
        // The smooth law is within a twentieth of the diameter of the circle's. Without a steady
        // start, the line only starts near that draught.
        for (start, bound) in [("Start='steady'", 0.005), ("", 0.1)] {
            let mut engine = level_line(density, "", [0.0; 2], start)?;
            for (time, positions) in record(&mut engine, "line.NodePos", 0.5, 5.0)? {
                let floats = depths(&positions).all(|found| (found - depth).abs() < bound);
                assert!(floats, "{density}, {start}, {time}: {positions:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_line_that_crosses_the_surface_has_exact_jacobians() -> Result<()> {
    for more in ["", "NormalAddedMass='1' TangentialAddedMass='0.2'"] {
        let mut engine = level_line(1.2, more, [-0.2, 3.0], "")?;
        check_jacobians(&mut engine)?.into_result()?;
        let mut engine = level_line(0.9, more, [0.1, 9.0], "")?;
        engine.advance_to(0.3)?;
        check_jacobians(&mut engine)?.into_result()?;
    }
    Ok(())
}

#[test]
fn a_level_net_under_the_surface_has_all_its_buoyancy() -> Result<()> {
    let objects = "Env/Sea sea
        Net/Panel net Width='20' Height='20' Rows='3' Columns='3' Solidity='0.2' MassPerArea='2' AxialStiffness='1e6' Support='edges'";
    let panel = |far: f64| {
        let wires = format!(
            "net.PosA='0,0,1' net.PosB='0,20.2,1' net.PosC='20.2,20.2,{far}' net.PosD='20.2,0,{far}'"
        );
        build(objects, &wires, "", "Start='steady'")
    };
    let engine = panel(1.0)?;
    let weight: f64 =
        "ABCD".chars().map(|corner| vector(&engine, &format!("net.Force{corner}")).z).sum();
    assert_within(weight, G * 400.0 * 2.0 * (1.0 - DENSITY / 1140.0), 1e-6, "the wet weight");
    check_jacobians(&mut panel(-4.0)?)?.into_result()
}
