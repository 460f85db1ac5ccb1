//! The stock objects for control and contact, against closed forms.

use simobject::library::*;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::inline::{Inline, rows};
use crate::support::*;

/// An engine from `Lib` attributes, connections and initial conditions.
pub fn scenario(objects: &[&str], wires: &str, initial: &str) -> Result<Engine> {
    let objects: String =
        objects.iter().map(|object| format!("<Lib SimObject={object}/>")).collect();
    let text = format!(
        "<Contents><OBJECTS>{objects}</OBJECTS><INTERCONNECTIONS><Connection {wires}/></INTERCONNECTIONS>\
         <INITIALIZATION><InitialCondition {initial}/></INITIALIZATION>\
         <INTEGRATION><Engine TOutput='0,1' RelTol='1e-10' AbsTol='1e-11'/></INTEGRATION></Contents>"
    );
    Ok(Scenario::parse("in.xml", text)?.prepare(&Catalog::stock())?.engine)
}

fn series(engine: &mut Engine, name: &str, times: &[f64]) -> Vec<f64> {
    let recording =
        engine.observe(OutputTimes::at(times.iter().copied()), Recording::new()).unwrap();
    engine.advance_to(times[times.len() - 1]).unwrap();
    engine.observer(recording).unwrap().series(name, 0).unwrap()
}

#[test]
fn a_step_less_a_table_is_limited_and_integrated() -> Result<()> {
    let objects = [
        "'Src/Step' Name='step' StartTime='1' Amplitude='4' Bias='1'",
        "'Src/Table' Name='table' Rows='0,0; 2,2; 2,-1; 3,0'",
        "'Math/Sum' Name='sum' Weights='1,-1'",
        "'Math/Saturation' Name='limit' Max='5.5'",
        "'Math/Integrator' Name='area'",
    ];
    let build = || {
        scenario(
            &objects,
            "sum.In1='step.Out' sum.In2='table.Out' limit.In='sum.Out' area.In='sum.Out'",
            "",
        )
    };
    assert_eq!(
        series(&mut build()?, "limit.Out", &[0.5, 1.0, 1.5, 2.0, 2.75, 9.0]),
        [0.5, 4.0, 3.5, 5.5, 5.25, 5.0]
    );
    assert_close(
        &series(&mut build()?, "area.Out", &[4.0]),
        &[0.5 + 3.5 + 5.5 + 5.0],
        1e-12,
        "area",
    );
    let mut held = scenario(&["'Src/Table' Name='t' Rows='1,5; 2,7' Hold='true'"], "", "")?;
    assert_eq!(series(&mut held, "t.Out", &[0.0, 1.9, 2.0, 3.0]), [5.0, 5.0, 7.0, 7.0]);
    Ok(())
}

#[test]
fn a_delay_keeps_its_tolerance_and_its_edges() -> Result<()> {
    let objects =
        ["'Src/Sine' Name='sine' FHz='3'", "'Signal/Delay' Name='late' Delay='2' Initial='7'"];
    let times: Vec<f64> = (0..300).map(|index| 0.0173 * f64::from(index)).collect();
    let wave = |time: &f64| {
        if *time < 2.0 { 7.0 } else { (6.0 * std::f64::consts::PI * (time - 2.0)).sin() }
    };
    let found = series(&mut scenario(&objects, "late.In='sine.Out'", "")?, "late.Out", &times);
    assert_close(&found, &times.iter().map(wave).collect::<Vec<_>>(), 1e-7, "sine");

    let objects = [
        "'Src/Pulse' Name='pulse' StartTime='1' Width='1e-3' Amplitude='1e3'",
        "'Signal/Delay' Name='late' Delay='0.3'",
        "'Math/Integrator' Name='area'",
    ];
    let mut engine = scenario(&objects, "late.In='pulse.Out' area.In='late.Out'", "")?;
    assert_close(
        &series(&mut engine, "area.Out", &[1.3, 1.3005, 2.0]),
        &[0.0, 0.5, 1.0],
        1e-9,
        "pulse",
    );
    Ok(())
}

#[test]
fn a_delay_equation_follows_the_method_of_steps() -> Result<()> {
    // x' = −x(t − 1) from a past of 1 gives Σ (−1)ᵏ (t − k + 1)ᵏ / k! over the terms that have begun.
    let objects = [
        "'Signal/Delay' Name='late' Delay='1' Initial='1'",
        "'Math/Gain' Name='minus' Gain='-1'",
        "'Math/Integrator' Name='x'",
    ];
    for (method, step) in
        [("auto", 0.0), ("dop853", 0.0), ("bdf", 0.0), ("rodas", 0.0), ("rk4", 0.02)]
    {
        let mut engine = scenario(
            &objects,
            "late.In='x.Out' minus.In='late.Out' x.In='minus.Out'",
            "x.Out='1'",
        )?;
        engine.set_stepper(stepper(method))?;
        engine.set_step(step)?;
        assert_close(
            &series(&mut engine, "x.Out", &[1.0, 2.0, 3.0, 4.0, 5.0]),
            &[0.0, -0.5, -1.0 / 6.0, 5.0 / 24.0, 19.0 / 120.0],
            1e-7,
            method,
        );
    }
    Ok(())
}

#[test]
fn a_pid_gives_its_three_terms() -> Result<()> {
    // For e = t, with a filter of 0.1 s.
    let objects =
        ["'Src/Clock' Name='c'", "'Control/Pid' Name='pid' Kp='2' Ki='3' Kd='5' FilterTime='0.1'"];
    let found = series(&mut scenario(&objects, "pid.Setpoint='c.SimTime'", "")?, "pid.Out", &[0.2]);
    assert_close(&found, &[0.4 + 0.06 + 5.0 * (1.0 - (-2.0_f64).exp())], 1e-8, "continuous");
    let objects =
        ["'Src/Clock' Name='c'", "'Control/Pid' Name='pid' Kp='2' Ki='3' Kd='5' Period='0.5'"];
    let found = series(
        &mut scenario(&objects, "pid.Setpoint='c.SimTime' pid.Measurement='-1'", "")?,
        "pid.Out",
        &[0.0, 0.7, 1.0],
    );
    assert_close(&found, &[2.0, 3.0 + 1.5 + 5.0, 4.0 + 3.75 + 5.0], 1e-12, "sampled");
    assert_error(
        scenario(&["'Control/Pid' Name='pid' Kd='1'"], "", ""),
        ErrorKind::InvalidParameter,
        &["FilterTime"],
    );
    Ok(())
}

#[test]
fn a_pid_leaves_its_limit_as_soon_as_the_error_turns() -> Result<()> {
    for period in ["0", "0.01"] {
        // Held at the limit, the integral settles at the limit itself, and not at 500.
        let pid = format!("'Control/Pid' Name='pid' Kp='1' Ki='1' Max='2' Period='{period}'");
        let mut engine = scenario(
            &["'Src/Step' Name='e' StartTime='100' Bias='5' Amplitude='-6'", &pid],
            "pid.Setpoint='e.Out'",
            "",
        )?;
        assert_close(&series(&mut engine, "pid.Out", &[99.0, 100.0]), &[2.0, 1.0], 1e-8, period);
    }
    Ok(())
}

#[test]
fn a_thermostat_cycles_between_its_thresholds() -> Result<()> {
    let objects = [
        "'Control/Relay' Name='relay' Low='1' High='2' OffValue='3' OnValue='0'",
        "'Math/LowPass' Name='room' ConvergenceRatio='1'",
    ];
    let mut engine = scenario(&objects, "relay.In='room.Out' room.In='relay.Out'", "room.Out='4'")?;
    // From 4 it cools to 1 in 2 ln 2, and each half cycle takes ln 2.
    let times = [2.0, 3.0, 4.0, 9.0].map(|count| count * std::f64::consts::LN_2);
    assert_close(&series(&mut engine, "room.Out", &times), &[1.0, 2.0, 1.0, 2.0], 1e-8, "room");
    Ok(())
}

#[test]
fn ground_returns_a_drop_and_brakes_a_slide() -> Result<()> {
    let wires = "ground.Pos='box.Pos' ground.Vel='box.Vel' box.Force='ground.Force'";
    let mut engine = scenario(
        &["'Body/Mass' Name='box' Mass='1'", "'Contact/Ground' Name='ground' Stiffness='1e6'"],
        wires,
        "box.Pos='0,0,-5' box.Vel='0,0,1'",
    )?;
    engine.advance_to(10.0)?;
    assert_close(
        engine.read("box.Pos")?,
        &[0.0, 0.0, -5.0 + std::f64::consts::PI * 1e-3],
        1e-7,
        "half a period in the ground",
    );

    let objects = [
        "'Body/3DBody' Name='box' Mass='1'",
        "'Contact/Ground' Name='ground' Stiffness='9810' Damping='100' Friction='0.5' SlipSpeed='1e-5'",
    ];
    let mut engine = scenario(&objects, wires, "box.Pos='0,0,0.001' box.Vel='3,4,0'")?;
    engine.advance_to(2.0)?;
    assert_close(engine.read("box.Pos")?, &[15.0 / 9.81, 20.0 / 9.81, 0.001], 1e-7, "v² / 2μg");
    Ok(())
}

#[test]
fn a_cable_comes_to_lie_on_the_ground() -> Result<()> {
    let mut model = Model::new();
    model.add::<LumpedCable>("rope", LumpedCableParams::new(12.0, 12, 2.0, 1e5).damping(2e3))?;
    model.add::<Ground>(
        "bed",
        GroundParams::new(2e3).damping(200.0).friction(0.3).depth(2.0).num_points(11),
    )?;
    model.set_input("rope.PosA", &[0.0; 3])?;
    model.set_input("rope.PosB", &[10.0, 0.0, 0.0])?;
    for (from, to) in
        [("rope.NodePos", "bed.Pos"), ("rope.NodeVel", "bed.Vel"), ("bed.Force", "rope.NodeForce")]
    {
        model.connect(from, to)?;
    }
    let mut engine = Engine::builder(model).build()?;
    engine.advance_to(10.0)?;
    simobject::analysis::find_steady_state(&mut engine)?;
    let on_bed: f64 = engine.read("bed.Force")?.iter().skip(2).step_by(3).sum();
    let on_ends = engine.read("rope.ForceA")?[2] + engine.read("rope.ForceB")?[2];
    assert!(on_bed < -50.0);
    assert_close(&[on_ends - on_bed], &[24.0 * 9.81], 0.01, "weight");
    Ok(())
}

#[test]
fn a_formulas_jump_stays_a_jump_under_a_fixed_step() -> Result<()> {
    // Each formula rises by 1, inside a step, on a step's end, or at the start.
    for (formula, edge) in [("t > 0.33", 0.33), ("t > 0.3", 0.3), ("sign(t)", 0.0)] {
        let objects = format!(
            "Math/Expression edge Expression='{formula}'
             Signal/Delay late Delay='0.255'
             Math/Derivative slope
             Math/Integrator area
             Math/Integrator rise"
        );
        let wires = "late.In='edge.Out' slope.In='edge.Out' area.In='late.Out' rise.In='slope.Out'";
        for method in ["rk4", "radau5", "hht"] {
            let engine = format!("IntegratorMethod='{method}' stepsize='0.1'");
            let mut engine =
                Inline { objects: &objects, wires, initial: "", engine: &engine }.build()?;
            let context = format!("{formula} under {method}");
            for (time, late) in rows(&mut engine, ("late.Out", 0), 1.0)? {
                assert_close(&[late], &[f64::from(time > edge + 0.255)], 1e-12, &context);
            }
            assert_close(engine.read("area.Out")?, &[1.0 - edge - 0.255], 1e-9, &context);
            assert_close(engine.read("rise.Out")?, &[0.0], 1e-9, &context);
        }
    }
    Ok(())
}
