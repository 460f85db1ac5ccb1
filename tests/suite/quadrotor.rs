//! The quadrotor example: a joint, a sampled controller and noise in one model.

#[path = "../../examples/quadrotor/main.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use example::{PERIOD, WAYPOINT, catalog, model};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::scenario::Scenario;

#[test]
fn in_a_steady_wind_it_hovers_with_weight_and_drag_in_balance() -> Result<()> {
    let mut engine = Engine::builder(model()?).without_noise().step(PERIOD).build()?;
    engine.advance_to(40.0)?;
    let vector = |name| engine.read(name).map(Vector3::from_column_slice);

    // The weight, and the drag of 3 m/s towards the west.
    let pull = |mass: f64, coefficient: f64| Vector3::new(0.0, -9.0 * coefficient, 9.81 * mass);
    let (on_body, on_load) = (pull(1.5, 0.04), pull(0.5, 0.02));
    for (what, error) in [
        ("position", (vector("body.Pos")? - Vector3::from(WAYPOINT)).norm()),
        ("thrust", (vector("rotors.Force")? + on_body + on_load).norm()),
        ("tension", engine.read("rope.Reaction")?[0] - on_load.norm()),
        ("rope", (vector("load.Pos")? - vector("hook.Pos")? - on_load.normalize()).norm()),
        (
            "moment",
            (vector("rotors.Moment")?
                + (vector("hook.Pos")? - vector("body.Pos")?).cross(&on_load))
            .norm(),
        ),
    ] {
        assert!(error.abs() < 1e-4, "the {what} is off by {error}");
    }
    Ok(())
}

#[test]
fn the_scenario_and_the_code_fly_alike_through_gusts() -> Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/quadrotor/quadrotor.xml");
    let mut from_file = Scenario::load(path)?.prepare(&catalog()?)?.engine;
    let mut from_code = Engine::builder(model()?).method("sra1").step(PERIOD).seed(1).build()?;
    from_file.advance_to(3.0)?;
    from_code.advance_to(3.0)?;
    for name in ["body.Frame", "load.Pos", "rope.Reaction", "rotors.Thrusts", "wind.Out"] {
        assert_eq!(from_file.read(name)?, from_code.read(name)?, "{name}");
    }
    assert_ne!(from_code.read("wind.Out")?[0], 0.0, "only gusts blow north or south");
    Ok(())
}
