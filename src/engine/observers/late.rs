//! Solves for a sample's accelerations and reactions only if an observer reads one.

use std::sync::OnceLock;

use crate::error::Result;
use crate::system::{Equations, Evaluator};

/// The signals of a point at which only those before the solve have been computed.
pub(in crate::engine) trait LateSignals: Sync {
    /// All of the point's signals.
    fn all(&self) -> Result<&[f64]>;
}

/// Computes them when they are first asked for.
pub(in crate::engine) struct LateSolve<'a> {
    model: Equations<'a>,
    time: f64,
    states: &'a [f64],
    solved: OnceLock<Result<Vec<f64>>>,
}

impl<'a> LateSolve<'a> {
    pub fn new(model: Equations<'a>, time: f64, signals: &'a [f64]) -> Self {
        Self { model, time, states: &signals[..model.state_len()], solved: OnceLock::new() }
    }

    pub fn was_needed(&self) -> bool {
        self.solved.get().is_some()
    }
}

impl LateSignals for LateSolve<'_> {
    fn all(&self) -> Result<&[f64]> {
        let Self { model, time, states, solved } = self;
        let solve = || {
            let mut evaluator = Evaluator::new(model);
            evaluator.ensure_inputs(model);
            evaluator.workspace.states_mut(model).copy_from_slice(states);
            let computed = evaluator.compute_outputs(model, *time);
            computed.map_err(|setback| model.explain(setback).at_time(*time))?;
            Ok(evaluator.workspace.values)
        };
        solved.get_or_init(solve).as_deref().map_err(Clone::clone)
    }
}
