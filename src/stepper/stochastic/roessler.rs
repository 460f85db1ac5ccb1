//! Rößler's methods of strong order 3/2 (SIAM J. Numer. Anal. 48, 2010). The figures are as
//! tabulated in StochasticDiffEq.jl.

use super::work::{Work, drift};
use crate::stepper::{Problem, Trial};

/// For each later stage of SRIW1's diffusion: its time, which is also the weight of the first rate,
/// and the weights of the earlier tangents.
const STAGES: [(f64, &[f64]); 3] = [(0.25, &[0.5]), (1.0, &[-1.0, 0.0]), (0.25, &[-5.0, 3.0, 0.5])];

/// For each stage, the weights of I₁, I₁₁ / √h, I₁₀ / h and I₁₁₁ / h.
const WEIGHTS: [[f64; 4]; 4] = [
    [-1.0, -1.0, 2.0, -2.0],
    [4.0 / 3.0, 4.0 / 3.0, -4.0 / 3.0, 5.0 / 3.0],
    [2.0 / 3.0, -1.0 / 3.0, -2.0 / 3.0, -2.0 / 3.0],
    [0.0, 0.0, 0.0, 1.0],
];

/// The drift of both methods: a second stage at 3/4, pushed by `work.tangents[pushing]`.
fn drift_part(problem: &mut Problem, work: &mut Work, pushing: usize) -> Trial<()> {
    let size = problem.step_size();
    drift(&work.rates, [0.75 * size, 0.0], &mut work.stage);
    problem.stochastic().add_all(
        &work.tangents[pushing],
        |source| 1.5 * work.increments[source][1],
        &mut work.stage,
    );
    problem.rate(0.75, &work.stage, &mut work.rates[1])?;
    drift(&work.rates, [size / 3.0, 2.0 * size / 3.0], &mut work.displacement);
    Ok(())
}

pub(super) fn sra1(problem: &mut Problem, work: &mut Work) -> Trial<()> {
    work.stage.fill(0.0);
    problem.stochastic().tangents(1.0, &work.stage, &mut work.tangents[1])?;
    drift_part(problem, work, 1)?;
    let (noise, increments) = (problem.stochastic(), &work.increments);
    noise.add_all(
        &work.tangents[1],
        |source| increments[source][0] - increments[source][1],
        &mut work.displacement,
    );
    noise.add_all(&work.tangents[0], |source| increments[source][1], &mut work.displacement);
    Ok(())
}

pub(super) fn sriw1(problem: &mut Problem, work: &mut Work) -> Trial<()> {
    drift_part(problem, work, 0)?;
    let (size, mut noise) = (problem.step_size(), problem.stochastic());
    for (fraction, earlier) in STAGES {
        drift(&work.rates, [fraction * size, 0.0], &mut work.stage);
        for (tangents, weight) in work.tangents.iter().zip(earlier) {
            noise.add_all(tangents, |_| weight * size.sqrt(), &mut work.stage);
        }
        noise.tangents(fraction, &work.stage, &mut work.tangents[earlier.len()])?;
    }
    for (tangents, [first, second, mixed, third]) in work.tangents.iter().zip(WEIGHTS) {
        let weight = |source: usize| {
            let [w, mean] = work.increments[source];
            first * w
                + second * (w * w - size) / (2.0 * size.sqrt())
                + mixed * mean
                + third * w * (w * w - 3.0 * size) / (6.0 * size)
        };
        noise.add_all(tangents, weight, &mut work.displacement);
    }
    Ok(())
}
