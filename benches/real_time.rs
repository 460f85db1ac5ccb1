//! The time that each step of a 1 kHz fixed-step loop takes on the towing example.

#[path = "../examples/towing/main.rs"]
#[allow(dead_code)]
mod towing;

use std::time::{Duration, Instant};

use simobject::prelude::*;

const STEP: f64 = 1e-3;
/// A minute, which takes in the change of the ordered depth.
const STEPS: u32 = 60_000;

/// The time of each pass through a host's loop.
fn step_times(method: &str) -> Result<Vec<Duration>> {
    let mut engine = Engine::builder(towing::model()?).method(method).step(STEP).build()?;
    let tension = engine.signal("winch.Tension")?;
    let pass = |count| {
        let start = Instant::now();
        engine.advance_to(f64::from(count) * STEP)?;
        std::hint::black_box(engine.read(tension)?);
        Ok(start.elapsed())
    };
    (1..=STEPS).map(pass).collect()
}

fn main() -> Result<()> {
    println!("{:26} median µs  99.9% µs  worst µs  over 1 ms", "method");
    // The wire is too stiff for an explicit method at this step.
    for method in ["linearized-implicit-euler", "hht"] {
        let mut times = step_times(method)?;
        times.sort();
        let [median, rare, worst] = [0.5, 0.999, 1.0]
            .map(|part| 1e6 * times[(part * f64::from(STEPS - 1)) as usize].as_secs_f64());
        let late = times.iter().filter(|time| time.as_secs_f64() > STEP).count();
        println!("{method:26} {median:9.1} {rare:9.1} {worst:9.1} {late:10}");
    }
    Ok(())
}
