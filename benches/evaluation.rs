//! One evaluation of a 3-D chain of masses and springs, against a hand-fused loop.

mod common;

use std::hint::black_box;
use std::time::{Duration, Instant};

use common::stopwatch::{Operation, Stopwatch};
use common::{chain, median_ratio};
use criterion::Criterion;
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

const MASSES: usize = 1000;

/// The same equations, with each mass's position and velocity side by side.
struct Fused {
    states: Vec<[Vector3<f64>; 2]>,
    rates: Vec<[Vector3<f64>; 2]>,
    /// Stiffness, relaxed length and damping.
    springs: Vec<[f64; 3]>,
    inverse_masses: Vec<f64>,
}

impl Fused {
    fn new(count: usize) -> Self {
        Self {
            states: (0..count).map(|index| [common::position(index), Vector3::zeros()]).collect(),
            rates: vec![[Vector3::zeros(); 2]; count],
            springs: vec![common::SPRING; count],
            inverse_masses: vec![1.0; count],
        }
    }

    #[inline(never)]
    fn evaluate(&mut self) {
        let (mut pull, anchor) = (Vector3::zeros(), [Vector3::zeros(); 2]);
        for index in (0..self.states.len()).rev() {
            let [pos, vel] = self.states[index];
            let [last_pos, last_vel] = if index == 0 { anchor } else { self.states[index - 1] };
            let [stiffness, relaxed_length, damping] = self.springs[index];
            let span = pos - last_pos;
            let length = span.norm();
            let per_length = length.recip();
            let stretching = span.dot(&(vel - last_vel)) * per_length;
            let tension = stiffness * (length - relaxed_length) + damping * stretching;
            let force = span * (tension * per_length);
            self.rates[index] = [vel, (pull - force) * self.inverse_masses[index]];
            pull = force;
        }
    }

    fn time(&mut self, count: u64) -> Duration {
        let start = Instant::now();
        (0..count).for_each(|_| black_box(&mut *self).evaluate());
        start.elapsed()
    }
}

fn main() -> Result<()> {
    let mut stopwatch = Stopwatch::new(Engine::builder(chain(MASSES, common::SPRING)?))?;
    let engine = &stopwatch.engine;
    let mut fused = Fused::new(MASSES);
    fused.evaluate();
    for (index, [_, expected]) in fused.rates.iter().enumerate() {
        let slot = engine.registry().slot(&format!("mass{index}.Vel"))?;
        let found = engine.registry().values(slot, simobject::registry::Buffer::Derivative)?;
        assert!((Vector3::from_column_slice(found) - expected).norm() < 1e-9);
    }
    let mut composed = |count: u64| stopwatch.time(Operation::Evaluation, count);

    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("chain/objects", |bencher| bencher.iter_custom(&mut composed));
    criterion
        .bench_function("chain/fused", |bencher| bencher.iter_custom(|count| fused.time(count)));
    let ratio = median_ratio(101, || composed(200), || fused.time(200));
    println!("{MASSES} masses and springs as objects: {ratio:.2} times the hand-fused loop");
    Ok(())
}
