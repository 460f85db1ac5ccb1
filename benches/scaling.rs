//! How time grows with the size of a model. Ten times the objects should take ten times as long.

mod common;

use std::time::{Duration, Instant};

use common::{chain, median_ratio};
use criterion::Criterion;
use simobject::library::{Gain, GainParams, LowPass, LowPassParams};
use simobject::prelude::*;

/// Each object needs the one before it for its initial value, and they are added last first.
fn filters(count: usize) -> Result<Engine> {
    dependent(count, |model, name| model.add::<LowPass>(name, LowPassParams::new(1.0)).map(drop))
}

/// Each object needs the one before it in every evaluation.
fn gains(count: usize) -> Result<Engine> {
    dependent(count, |model, name| model.add::<Gain>(name, GainParams::new(1.0)).map(drop))
}

fn springs(count: usize) -> Result<Engine> {
    Engine::builder(chain(count / 2, common::SPRING)?).build()
}

fn dependent(count: usize, add: impl Fn(&mut Model, &str) -> Result<()>) -> Result<Engine> {
    let mut model = Model::new();
    (0..count).try_for_each(|index| add(&mut model, &format!("link{index}")))?;
    for index in 1..count {
        model.connect(&format!("link{index}.Out"), &format!("link{}.In", index - 1))?;
    }
    model.set_input(&format!("link{}.In", count - 1), &[3.0])?;
    let engine = Engine::builder(model).build()?;
    assert_eq!(engine.read("link0.Out")?, [3.0]);
    Ok(engine)
}

/// Set-up and twenty steps of a chain of steel springs.
fn stiff_run(count: usize) -> Result<Engine> {
    let mut engine = Engine::builder(chain(count / 2, [1e8, 0.99, 1e4])?).method("bdf").build()?;
    engine.advance_within(1.0, Budget::new().steps(20))?;
    Ok(engine)
}

type Workload = fn(usize) -> Result<Engine>;

fn time(workload: Workload, count: usize) -> Duration {
    let start = Instant::now();
    let _engine = workload(count).unwrap();
    start.elapsed()
}

fn main() {
    let workloads: [(&str, Workload); 4] = [
        ("set-up/filters", filters),
        ("set-up/gains", gains),
        ("set-up/springs", springs),
        ("run/stiff", stiff_run),
    ];
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, workload) in workloads {
        criterion.bench_function(name, |bencher| bencher.iter_with_large_drop(|| workload(10_000)));
        let ratio = median_ratio(7, || time(workload, 100_000), || time(workload, 10_000));
        println!("{name}: 100,000 objects take {ratio:.1} times as long as 10,000");
        let peak =
            |count| allocation_counter::measure(|| drop(workload(count))).bytes_max / count as u64;
        println!("{name}: at most {} and {} bytes an object", peak(100_000), peak(10_000));
    }
}
