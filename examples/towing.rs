//! A vessel tows a heavy sphere on a steel wire through waves, and pays out wire for a minute.
//!
//! A stress wave crosses one of the wire's segments in two milliseconds. The default stepper
//! notices that, turns implicit, and takes steps that suit the motion instead.

use simobject::library::{Buoy, BuoyParams, LumpedCable, LumpedCableParams, Sea, SeaParams};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

type Vec3 = Vector3<f64>;

/// The stern of a vessel that gathers speed northwards.
struct Stern {
    top_speed: f64,
    pos: Output<Vec3>,
    vel: Output<Vec3>,
}

impl SimObject for Stern {
    type Params = f64;

    fn construct(top_speed: f64, creator: &mut Creator) -> Result<Self> {
        Ok(Self { top_speed, pos: creator.output("Pos")?, vel: creator.output("Vel")? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (lag, height) = (20.0, 3.0);
        let part = -(-at.time() / lag).exp_m1();
        out.set(self.pos, Vec3::new(self.top_speed * (at.time() - lag * part), 0.0, -height));
        out.set(self.vel, Vec3::new(self.top_speed * part, 0.0, 0.0));
    }
}

fn main() -> Result<()> {
    let mut model = Model::new();
    let sea = SeaParams::new().current(Vec3::new(0.0, 0.3, 0.0)).wave(2.0, 8.0, 2.5, 0.0);
    model.add::<Sea>("sea", sea)?;
    model.add::<Stern>("stern", 2.5)?;
    model.add::<LumpedCable>("wire", LumpedCableParams::new(200.0, 20, 1.5, 4e7).damping(4e4))?;
    model.add::<Buoy>("body", BuoyParams::new(900.0, 0.4))?;
    for (output, input) in [
        ("stern.Pos", "wire.PosA"),
        ("stern.Vel", "wire.VelA"),
        ("body.Pos", "wire.PosB"),
        ("body.Vel", "wire.VelB"),
        ("wire.ForceB", "body.Force"),
    ] {
        model.connect(output, input)?;
    }
    model.set_initial("body.Pos", &[0.0, 0.0, 197.03])?;
    let mut engine = Engine::builder(model).tolerances(1e-5, 1e-5).build()?;

    println!("time s   wire m  depth m  astern m  tension kN");
    for half_minute in 1..=10 {
        engine.set_input(
            "wire.PayoutRate",
            &[if (5..7).contains(&half_minute) { 1.0 } else { 0.0 }],
        )?;
        engine.advance_to(30.0 * f64::from(half_minute))?;
        let (body, stern) = (engine.read("body.Pos")?, engine.read("stern.Pos")?);
        let tension = Vec3::from_column_slice(engine.read("wire.ForceA")?).norm();
        let (time, length) = (engine.time(), engine.read("wire.Length")?[0]);
        println!(
            "{time:6} {length:8.1} {:8.1} {:9.1} {:11.2}",
            body[2],
            stern[0] - body[0],
            tension / 1e3
        );
    }
    let stats = engine.stats();
    println!(
        "{} steps, {} evaluations, {} Jacobians",
        stats.steps, stats.evaluations, stats.jacobians
    );
    Ok(())
}
