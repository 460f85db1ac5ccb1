//! A vessel tows a heavy sphere on a steel wire through waves. Ten times a second a controller
//! tells the winch how fast to pay out, to hold the sphere at the depth that is asked for.
//!
//! A stress wave crosses one of the wire's segments in under a millisecond. The default stepper
//! notices that, turns implicit, and takes steps that suit the motion instead.

mod ship;
mod vessel;
mod winch;

use simobject::library::{
    Buoy, BuoyParams, LumpedCable, LumpedCableParams, Pid, PidParams, Sea, SeaParams, Step,
    StepParams,
};
use simobject::output::View;
use simobject::prelude::*;
use vessel::{SHEAVE, Vessel};
use winch::Winch;

type Vec3 = simobject::nalgebra::Vector3<f64>;

const SIGNALS: [&str; 4] = ["winch.Tension", "winch.Depth", "wire.Length", "winch.Speed"];

/// The vessel at rest, with the body hanging under its stern.
pub fn model() -> Result<Model> {
    let mut model = Model::new();
    let waves = SeaParams::new().wave(1.8, 8.0, 2.9, 1.5).wave(0.7, 4.6, 1.2, 0.0);
    model.add::<Sea>("sea", waves.wave(0.3, 3.1, 5.0, 4.0))?;
    model.add::<Vessel>("vessel", 4.0)?;
    model.add::<Winch>("winch", ())?;
    model.add::<LumpedCable>("wire", LumpedCableParams::new(22.0, 16, 1.5, 4e7).damping(4e5))?;
    model.add::<Buoy>("body", BuoyParams::new(5200.0, 0.9))?;
    model.add::<Step>("order", StepParams::new(40.0, 10.0).bias(15.0))?;
    model.add::<Pid>("pid", PidParams::new(0.25, 0.01, 0.0).min(-1.0).max(1.0).period(0.1))?;
    for (output, input) in [
        ("vessel.SheavePos", "wire.PosA"),
        ("vessel.SheaveVel", "wire.VelA"),
        ("wire.ForceA", "vessel.Pull"),
        ("body.Pos", "wire.PosB"),
        ("body.Vel", "wire.VelB"),
        ("wire.ForceB", "body.Force"),
        ("wire.ForceA", "winch.Pull"),
        ("body.Pos", "winch.BodyPos"),
        ("order.Out", "pid.Setpoint"),
        ("winch.Depth", "pid.Measurement"),
        ("pid.Out", "winch.Command"),
        ("winch.Speed", "wire.PayoutRate"),
    ] {
        model.connect(output, input)?;
    }
    model.set_initial("body.Pos", (SHEAVE + 22.011 * Vec3::z()).as_slice())?;
    model.set_scale("wire", 4.0)?;
    Ok(model)
}

fn main() -> Result<()> {
    let mut engine = Engine::builder(model()?).tolerances(1e-4, 1e-4).build()?;
    let csv = Csv::create("towing.csv")?.columns(SIGNALS.into_iter().chain(["body.Pos"]));
    engine.observe(OutputTimes::every(0.1), csv)?;
    let view = View::create("towing.html")?.title("Towing through waves").columns(SIGNALS);
    let view = engine.observe(OutputTimes::every(1.0 / 30.0), view)?;

    println!("time s  ordered m  depth m  wire m  tension kN");
    for time in (15..=90).step_by(15) {
        engine.advance_to(f64::from(time))?;
        let read = |name| engine.read(name).map(|values| values[0]);
        let (ordered, depth) = (read("order.Out")?, read("winch.Depth")?);
        let (length, tension) = (read("wire.Length")?, read("winch.Tension")?);
        println!("{time:6} {ordered:10.1} {depth:8.1} {length:7.1} {tension:11.1}");
    }
    engine.remove_observer(view)?.finish()?;
    let stats = engine.stats();
    println!("{} steps, {} Jacobians", stats.steps, stats.jacobians);
    println!("Wrote towing.csv and towing.html: open that in a browser.");
    Ok(())
}
