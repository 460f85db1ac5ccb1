//! A 50 Hz PI controller drives a continuous first-order plant, beside the exact discretisation.
//! Nothing here has a shape, so the page `sampled_control.html` is all plots.

use simobject::library::{LowPass, LowPassParams, Pid, PidParams};
use simobject::output::View;
use simobject::prelude::*;

/// The controller's period.
pub const PERIOD: f64 = 0.02;
const RATE: f64 = 3.0;
const GAINS: (f64, f64) = (2.0, 9.0);

/// The plant y' = 3 (u − y), which is to go from 0 to 1.
pub fn model() -> Result<Model> {
    let mut model = Model::new();
    model.add::<LowPass>("plant", LowPassParams::new(RATE))?;
    model.add::<Pid>("pid", PidParams::new(GAINS.0, GAINS.1, 0.0).period(PERIOD))?;
    model.set_initial("plant.Out", &[0.0])?;
    model.set_input("pid.Setpoint", &[1.0])?;
    model.connect("plant.Out", "pid.Measurement")?;
    model.connect("pid.Out", "plant.In")?;
    Ok(model)
}

/// The plant's output at each tick. While u is held, y moves towards it by 1 − exp(−3 T).
pub fn exact() -> impl Iterator<Item = f64> {
    let next = |&(y, integral): &(f64, f64)| {
        let drive = GAINS.0 * (1.0 - y) + integral;
        Some((
            drive + (y - drive) * (-RATE * PERIOD).exp(),
            integral + GAINS.1 * PERIOD * (1.0 - y),
        ))
    };
    std::iter::successors(Some((0.0, 0.0)), next).map(|(y, _)| y)
}

fn main() -> Result<()> {
    let mut engine = Engine::builder(model()?).tolerances(1e-10, 1e-12).build()?;
    let view = View::create("sampled_control.html")?.columns(["plant.Out", "pid.Out"]);
    engine.observe(OutputTimes::every(PERIOD / 20.0), view)?;
    println!("time s       plant  off the exact by");
    for (tick, exact) in (0..=100).zip(exact()).step_by(10) {
        engine.advance_to(f64::from(tick) * PERIOD)?;
        let found = engine.read("plant.Out")?[0];
        println!("{:6.1} {found:11.8} {:17.1e}", engine.time(), found - exact);
    }
    Ok(())
}
