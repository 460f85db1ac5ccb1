//! The cost of an HHT step for a chain of rigid links on spherical joints, by its length.

use std::time::{Duration, Instant};

use criterion::Criterion;
use simobject::library::{JointParams, Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

/// Unit links that lie along x and start to fall.
fn links(count: usize) -> Result<Engine> {
    let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
    for index in 0..count {
        let (link, joint) = (format!("link{index}"), format!("joint{index}"));
        model.add::<Rigid>(&link, RigidParams::new(1.0, [0.01, 1.0 / 12.0, 1.0 / 12.0]))?;
        model.set_initial(&format!("{link}.Pos"), &[index as f64 + 0.5, 0.0, 0.0])?;
        model.add::<SphericalJoint>(
            &joint,
            JointParams::new(if index == 0 { Vector3::zeros() } else { half }, -half),
        )?;
        model.connect(&format!("{link}.Frame"), &format!("{joint}.FrameB"))?;
        if index > 0 {
            model.connect(&format!("link{}.Frame", index - 1), &format!("{joint}.FrameA"))?;
        }
    }
    Engine::builder(model).method("hht").step(1e-3).build()
}

/// The time of each of the first hundred steps.
fn step_time(engine: &mut Engine) -> Duration {
    engine.reset().unwrap();
    let start = Instant::now();
    engine.advance_to(0.1).unwrap();
    start.elapsed() / 100
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut shortest = links(10)?;
    criterion.bench_function("links/10", |bencher| {
        bencher.iter_custom(|count| (0..count).map(|_| step_time(&mut shortest)).sum())
    });
    for count in [100, 1000, 10_000] {
        let mut engine = links(count)?;
        let mut ratios = [(); 3].map(|()| {
            step_time(&mut engine).div_duration_f64(step_time(&mut shortest)) * 10.0 / count as f64
        });
        ratios.sort_by(f64::total_cmp);
        let stats = engine.stats();
        println!(
            "{count} links: {:.2} times the cost a link of 10 links ({} steps, {} iterations)",
            ratios[1], stats.steps, stats.newton_iterations
        );
    }
    Ok(())
}
