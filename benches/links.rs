//! What HHT costs a link, by the size and the shape of a mechanism on spherical joints.
//!
//! Arguments choose the shapes and the numbers of links: `cargo bench --bench links -- chain 500000`.

use std::time::Instant;

use simobject::library::{JointParams, Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

const STEP: f64 = 1e-3;
const SHAPES: [&str; 4] = ["chain", "tree", "star", "loops"];

/// Unit links that lie along x and start to fall. Each hangs from an earlier one's tip.
fn mechanism(shape: &str, count: usize) -> Result<Model> {
    let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
    let mut centres: Vec<Vector3<f64>> = Vec::with_capacity(count);
    for index in 0..count {
        let parent = index.checked_sub(1).map(|last| match shape {
            "tree" => last / 2,
            "star" => 0,
            "loops" => index.saturating_sub(2),
            _ => last,
        });
        let aside = if shape == "loops" && index == 1 { Vector3::y() } else { Vector3::zeros() };
        let anchor = parent.map_or(Vector3::zeros(), |_| half + aside);
        centres.push(parent.map_or(Vector3::zeros(), |parent| centres[parent]) + anchor + half);
        let link = format!("link{index}");
        model.add::<Rigid>(&link, RigidParams::new(1.0, [0.01, 1.0 / 12.0, 1.0 / 12.0]))?;
        model.set_initial(&format!("{link}.Pos"), centres[index].as_slice())?;
        let mut join = |joint: String, other: Option<usize>, params| {
            model.add::<SphericalJoint>(&joint, params)?;
            model.connect(&format!("{link}.Frame"), &format!("{joint}.FrameB"))?;
            other.map_or(Ok(()), |other| {
                model.connect(&format!("link{other}.Frame"), &format!("{joint}.FrameA"))
            })
        };
        join(format!("joint{index}"), parent, JointParams::new(anchor, -half))?;
        // Two chains side by side, with a rung at every fourth pair.
        if shape == "loops" && index % 8 == 7 {
            let middle = 0.5 * (centres[index] - centres[index - 1]) + Vector3::new(0.0, 0.0, 0.3);
            let from_this = middle + centres[index - 1] - centres[index];
            join(format!("rung{index}"), Some(index - 1), JointParams::new(middle, from_this))?;
        }
    }
    Ok(model)
}

/// Prints the best of a few runs, in microseconds a link.
fn measure(shape: &str, count: usize) -> Result<()> {
    let steps = if count > 10_000 { 10 } else { 100 };
    let (mut best, mut iterations) = ([f64::INFINITY; 3], 0.0);
    for _ in 0..(3000 / count).clamp(1, 20) {
        let clock = Instant::now();
        let model = mechanism(shape, count)?;
        let loaded = clock.elapsed();
        let mut engine = Engine::builder(model).method("hht").step(STEP).build()?;
        let built = clock.elapsed();
        engine.advance_to(f64::from(steps) * STEP)?;
        let (stepping, stats) = (clock.elapsed() - built, engine.stats());
        let times = [loaded, built - loaded, stepping / stats.steps as u32];
        for (best, time) in best.iter_mut().zip(times) {
            *best = best.min(1e6 * time.as_secs_f64() / count as f64);
        }
        iterations = stats.newton_iterations as f64 / stats.steps as f64;
    }
    let [loading, set_up, step] = best;
    println!("| {shape} | {count} | {loading:.2} | {set_up:.2} | {step:.2} | {iterations:.2} |");
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let mut counts: Vec<usize> =
        arguments.iter().filter_map(|word| word.parse().ok()).filter(|&count| count > 0).collect();
    if counts.is_empty() {
        counts = vec![10, 100, 1000, 10_000];
    }
    let is_named = |shape: &&str| arguments.iter().any(|word| word == shape);
    let takes_all = !SHAPES.iter().any(is_named);
    println!("| Shape | Links | Loading, µs a link | Set-up | A step | Iterations a step |");
    println!("|---|--:|--:|--:|--:|--:|");
    for shape in SHAPES.into_iter().filter(|shape| takes_all || is_named(shape)) {
        counts.iter().try_for_each(|&count| measure(shape, count))?;
    }
    Ok(())
}
