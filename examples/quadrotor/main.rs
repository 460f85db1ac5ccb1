//! A quadrotor carries a load on a rope to a waypoint, through gusts, under a 200 Hz controller.
//! It writes the page `quadrotor.html`.
//!
//! With arguments it is the whole command line, and knows the types of `quadrotor.xml`:
//!
//!     cargo run --features cli --example quadrotor -- run examples/quadrotor/quadrotor.xml

mod autopilot;
mod drag;
mod rotors;

use std::process::ExitCode;

use autopilot::{Autopilot, AutopilotParams};
use drag::{Drag, DragParams};
use rotors::{Rotors, RotorsParams};
use simobject::library::{
    Body3d, Body3dParams, BodyPoint, BodyPointParams, DistanceJoint, DistanceJointParams,
    OrnsteinUhlenbeck, OrnsteinUhlenbeckParams, Rigid, RigidParams,
};
use simobject::output::View;
use simobject::prelude::*;
use simobject::scenario::Catalog;
use simobject::scene::Colour;

type Vec3 = simobject::nalgebra::Vector3<f64>;

/// North, east and down from the start, in m.
pub const WAYPOINT: [f64; 3] = [3.0, 2.0, -1.5];
/// The controller's period, in s. The methods for noise need a fixed step, and this one serves.
pub const PERIOD: f64 = 0.005;

/// The quadrotor `body` at the origin, with its `load` hanging at rest.
pub fn model() -> Result<Model> {
    let (arm, torque_ratio) = (0.25, 0.02);
    let mut model = Model::new();
    model.add::<Rigid>("body", RigidParams::new(1.5, [0.02, 0.02, 0.035]))?;
    model.add::<BodyPoint>("hook", BodyPointParams::new(0.05 * Vec3::z()))?;
    model.add::<DistanceJoint>("rope", DistanceJointParams::new(1.0))?;
    model.add::<Body3d>("load", Body3dParams::new(0.5))?;
    model.add::<Rotors>("rotors", RotorsParams { arm, torque_ratio, max_thrust: 10.0 })?;
    model.add::<Autopilot>("pilot", AutopilotParams { period: PERIOD, mass: 2.0 })?;
    let gusts = OrnsteinUhlenbeckParams::new(0.5, 1.5).mean(&[0.0, -3.0, 0.0]);
    model.add::<OrnsteinUhlenbeck>("wind", gusts)?;
    model.add::<Drag>("body_drag", DragParams { coefficient: 0.04 })?;
    model.add::<Drag>("load_drag", DragParams { coefficient: 0.02 })?;
    for (output, input) in [
        // A joint's reaction needs no wire back: it reaches the bodies through these.
        ("body.Frame", "hook.Frame"),
        ("hook.Pos", "rope.PosA"),
        ("load.Pos", "rope.PosB"),
        ("body.Pos", "pilot.Pos"),
        ("body.Vel", "pilot.Vel"),
        ("body.Quater", "pilot.Quater"),
        ("body.AngVel", "pilot.AngVel"),
        ("pilot.Thrust", "rotors.WantedThrust"),
        ("pilot.Moment", "rotors.WantedMoment"),
        ("body.Pos", "rotors.Pos"),
        ("body.Quater", "rotors.Quater"),
        ("rotors.Force", "body.Force"),
        ("rotors.Moment", "body.Moment"),
        ("wind.Out", "body_drag.Wind"),
        ("body.Vel", "body_drag.Vel"),
        ("body_drag.Force", "body.Force"),
        ("wind.Out", "load_drag.Wind"),
        ("load.Vel", "load_drag.Vel"),
        ("load_drag.Force", "load.Force"),
    ] {
        model.connect(output, input)?;
    }
    model.set_input("pilot.Waypoint", &WAYPOINT)?;
    model.set_initial("load.Pos", &[0.0, 0.0, 1.05])?;
    model.set_initial("rotors.Thrusts", &[4.9; 4])?;
    model.set_scale("body", 0.5)?;
    model.set_scale("load", 2.0)?;
    model.set_colour("load", Colour::ORANGE)?;
    Ok(model)
}

/// The stock types and this example's.
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the command line needs it"))]
pub fn catalog() -> Result<Catalog> {
    let mut catalog = Catalog::stock();
    catalog
        .register::<Rotors>("Quadrotor/Rotors")?
        .about("Four rotors that share a wanted thrust and moment.")
        .parameter("Arm", "from the centre of mass to a rotor, in m")
        .parameter("TorqueRatio", "a rotor's drag torque over its thrust, in m")
        .parameter("MaxThrust", "of one rotor, in N");
    catalog
        .register::<Autopilot>("Quadrotor/Autopilot")?
        .about("Sampled control of position and attitude.")
        .parameter("Period", "between samples, in s")
        .parameter("Mass", "what it expects to lift, in kg");
    catalog
        .register::<Drag>("Fluid/Drag")?
        .about("Quadratic drag in a wind.")
        .parameter("Coefficient", "in kg/m");
    Ok(catalog)
}

fn main() -> Result<ExitCode> {
    if std::env::args_os().len() > 1 {
        #[cfg(feature = "cli")]
        return Ok(simobject::cli::main(&catalog()?));
        #[cfg(not(feature = "cli"))]
        {
            eprintln!("Arguments need `--features cli`.");
            return Ok(ExitCode::from(2));
        }
    }
    let mut engine = Engine::builder(model()?).method("sra1").step(PERIOD).seed(1).build()?;
    let plots = ["body.Pos", "rotors.Thrusts", "rope.Reaction", "wind.Out"];
    let view = View::create("quadrotor.html")?.title("A quadrotor with a slung load");
    let view = engine.observe(OutputTimes::every(1.0 / 30.0), view.columns(plots))?;

    println!("time s  to go m  wind m/s  thrust N  tension N");
    for second in 0..=12 {
        engine.advance_to(f64::from(second))?;
        let vector = |name| engine.read(name).map(Vec3::from_column_slice);
        let to_go = (Vec3::from(WAYPOINT) - vector("body.Pos")?).norm();
        let (wind, thrust) = (vector("wind.Out")?.norm(), vector("rotors.Force")?.norm());
        let tension = engine.read("rope.Reaction")?[0];
        println!("{second:6} {to_go:8.3} {wind:9.2} {thrust:9.2} {tension:10.2}");
    }
    engine.remove_observer(view)?.finish()?;
    println!("Wrote quadrotor.html: open that in a browser.");
    Ok(ExitCode::SUCCESS)
}
