//! How much faster two threads are than one, on a chain of masses and springs.

mod common;

use std::time::{Duration, Instant};

use common::stopwatch::{Operation, Stopwatch};
use common::{SPRING, chain, median_ratio};
use simobject::engine::EngineBuilder;
use simobject::model::JacobianPolicy;
use simobject::prelude::*;

const ROUNDS: usize = 11;

fn builder(objects: usize, threads: usize) -> Result<EngineBuilder> {
    Ok(Engine::builder(chain(objects / 2, SPRING)?).threads(threads))
}

fn repeats(objects: usize) -> u64 {
    (400_000 / objects as u64).min(400)
}

fn of_operation(objects: usize, operation: Operation, policy: JacobianPolicy) -> Result<f64> {
    let stopwatch = |threads| Stopwatch::new(builder(objects, threads)?.jacobian_policy(policy));
    let (mut one, mut two) = (stopwatch(1)?, stopwatch(2)?);
    let count = repeats(objects).div_ceil(if let Operation::Jacobian = operation { 10 } else { 1 });
    Ok(median_ratio(ROUNDS, || one.time(operation, count), || two.time(operation, count)))
}

fn of_steps(objects: usize, method: &str, step: f64) -> Result<f64> {
    let engine = |threads| builder(objects, threads)?.method(method).step(step).build();
    let (mut one, mut two) = (engine(1)?, engine(2)?);
    let time = |engine: &mut Engine| -> Duration {
        let start = Instant::now();
        engine.advance_within(1e6, Budget::new().steps(repeats(objects) / 2)).unwrap();
        start.elapsed()
    };
    Ok(median_ratio(ROUNDS, || time(&mut one), || time(&mut two)))
}

fn main() -> Result<()> {
    println!("| Objects | Evaluation | Jacobian | Without hooks | rk4 | dopri5 | bdf |");
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    for objects in [100_000, 30_000, 10_000, 100] {
        let ratios = [
            of_operation(objects, Operation::Evaluation, JacobianPolicy::Hybrid)?,
            of_operation(objects, Operation::Jacobian, JacobianPolicy::Hybrid)?,
            of_operation(objects, Operation::Jacobian, JacobianPolicy::Numeric)?,
            of_steps(objects, "rk4", 1e-3)?,
            of_steps(objects, "dopri5", 0.0)?,
            of_steps(objects, "bdf", 0.0)?,
        ];
        println!("| {objects} | {} |", ratios.map(|ratio| format!("{ratio:.2}")).join(" | "));
    }
    Ok(())
}
