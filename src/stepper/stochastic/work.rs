//! What the stochastic schemes share.

use crate::stepper::{Problem, Trial};

/// What a scheme works in. It gets the rate and the tangents at the start, and leaves the step in
/// `displacement`.
#[derive(Clone, Debug, Default)]
pub(super) struct Work {
    pub increments: Vec<[f64; 2]>,
    pub rates: [Vec<f64>; 2],
    pub tangents: [Vec<f64>; 4],
    pub stage: Vec<f64>,
    pub displacement: Vec<f64>,
}

/// `out` = Σ weight · rate
pub(super) fn drift(rates: &[Vec<f64>; 2], [first, second]: [f64; 2], out: &mut [f64]) {
    for ((out, start), other) in out.iter_mut().zip(&rates[0]).zip(&rates[1]) {
        *out = first * start + if second == 0.0 { 0.0 } else { second * other };
    }
}

pub(super) fn euler_maruyama(problem: &mut Problem, work: &mut Work) -> Trial<()> {
    drift(&work.rates, [problem.step_size(), 0.0], &mut work.displacement);
    problem.stochastic().add_all(
        &work.tangents[0],
        |source| work.increments[source][0],
        &mut work.displacement,
    );
    Ok(())
}
