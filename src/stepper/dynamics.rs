//! What a stepper's problem needs of the model, and how an evaluation can go wrong.

use std::borrow::Cow;
use std::sync::Arc;

use super::Wiener;
use crate::base::Lists;
use crate::error::{Culprit, Error, Result};
use crate::linalg::IterationMatrix;

/// The model, as equations in flat vectors.
pub(crate) trait Dynamics: StochasticDynamics + Send {
    /// Where the states to evaluate are written.
    fn trial_states(&mut self) -> &mut [f64];

    /// Evaluates at the trial states. On success every rate is finite.
    fn evaluate(&mut self, time: f64, rates: &mut [f64]) -> Trial<()>;

    /// The same, where nothing but the rates will be read.
    fn evaluate_rates(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        self.evaluate(time, rates)
    }

    /// Moves the trial states onto the constraints. The last evaluation may have been at them.
    fn project(&mut self, time: f64, is_evaluated: bool) -> Trial<()>;

    /// The error for a setback that ends the run, with names in the place of indices.
    fn explain(&self, setback: Setback) -> Error;

    /// The state whose derivative has this index.
    fn rate_owner(&self, rate: usize) -> Culprit;

    /// The list is empty until `prepare_pairs`.
    fn pairs(&self) -> &[PairScalar];
    fn prepare_pairs(&mut self) -> Result<()>;
    fn constraint_rows(&self) -> usize;
    fn second_order(&mut self) -> Result<&mut dyn SecondOrderDynamics>;

    /// The matrix that implicit methods solve with, made if it is not there yet.
    fn prepare_matrix(&mut self) -> Result<&mut IterationMatrix>;

    /// Solves with that matrix's real factors.
    #[inline]
    fn solve_real(&mut self, vector: &mut [f64]) -> Result<()> {
        self.prepare_matrix().map(|matrix| matrix.solve(vector))
    }

    /// Solves with the complex factors in a slot.
    #[inline]
    fn solve_complex(
        &mut self,
        slot: usize,
        real: &mut [f64],
        imaginary: &mut [f64],
    ) -> Result<()> {
        self.prepare_matrix().map(|matrix| matrix.solve_complex(slot, real, imaginary))
    }

    /// Gives that matrix the Jacobian at the point last evaluated. After a setback it keeps the old.
    fn update_jacobian(&mut self, request: JacobianRequest) -> Trial<()>;

    /// The cost as the last `update_jacobian` found it.
    fn matrix_cost(&self) -> MatrixCost;
}

/// What a new matrix costs, against one of Newton's iterations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum MatrixCost {
    /// About as much: the model is tiny, and its hooks give every block.
    Slight,
    #[default]
    Moderate,
    /// Ten times as much or more, since the factors are large and dense in places.
    High,
}

/// One scalar of a position and velocity pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairScalar {
    /// The position's index in a displacement or a rate.
    pub position: usize,
    /// The velocity's index there.
    pub velocity: usize,
    /// The velocity's index among the states.
    pub(crate) speed: usize,
}

/// The model as M a = f + Cqᵀ λ. See [`SecondOrder`](super::SecondOrder), which documents these.
pub(crate) trait SecondOrderDynamics {
    /// The multipliers of the last `evaluate`.
    fn multipliers(&self) -> &[f64];
    /// With a `typical` size, it also finds the blocks for an `update_matrix` that follows.
    fn residual(
        &mut self,
        time: f64,
        typical: Option<f64>,
        unknowns: &[f64],
        residual: &mut [f64],
    ) -> Trial<()>;
    fn update_matrix(
        &mut self,
        time: f64,
        typical: f64,
        unknowns: &[f64],
        is_geometric: bool,
    ) -> Trial<()>;
    fn factor(&mut self, mass_weight: f64, position_weight: f64) -> Trial<()>;
    fn solve(&mut self, vector: &mut [f64]);
    fn violation(&self, rows: &[f64], speed_weight: f64) -> f64;
    fn mass_times(&mut self, vector: &[f64], product: &mut [f64]);
    /// Adds the constraints' rows of the matrix that `factor` made, times `vector`.
    fn add_constraint_rows(&mut self, position_weight: f64, vector: &[f64], rows: &mut [f64]);
    fn velocity_correction(&mut self, time: f64, correction: &mut [f64]) -> Trial<()>;
}

/// The noise of a model, source by source.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub names: Arc<[String]>,
    /// The rates that each source touches. A vector of tangents has a scalar for each entry.
    pub rates: Lists<u32>,
    /// For each entry, whether it is declared additive.
    pub is_additive: Vec<bool>,
}

/// The model as dx = f dt + Σ gₖ dWₖ.
pub(crate) trait StochasticDynamics {
    fn sources(&self) -> &Sources;

    fn wiener(&mut self) -> &mut Wiener;

    /// Computes what `diffusion` needs of an evaluation at the trial states.
    fn evaluate_outputs(&mut self, time: f64) -> Trial<()>;

    /// Writes the tangents at the point last evaluated. With a base and the displacement from it,
    /// they are changes of that displacement.
    fn diffusion(
        &mut self,
        time: f64,
        chart: Option<(&[f64], &[f64])>,
        tangents: &mut [f64],
    ) -> Trial<()>;
}

/// Where a Jacobian is wanted. The model has just been evaluated there.
pub(crate) struct JacobianRequest<'a> {
    pub time: f64,
    pub rates: &'a [f64],
    /// The size below which a value counts as small.
    pub typical: f64,
    /// It only steers Newton's method, so differences of a lower order will do.
    pub is_rough: bool,
    /// How far past `time` the model may be evaluated, and where the rates' partial in time goes.
    pub time_partial: Option<(f64, &'a mut [f64])>,
}

/// The result of something done at a trial point.
pub type Trial<T> = Result<T, Setback>;

/// Why a trial point could not be used. Unless it is fatal, a shorter step may get past it.
#[derive(Clone, Debug)]
pub struct Setback {
    pub(crate) cause: Cause,
    /// It happened at the accepted state, which no step size changes.
    pub(crate) is_unavoidable: bool,
}

/// Indices stand for names here, so that a setback that is overcome allocates nothing.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Rejected {
        object: usize,
        reason: Cow<'static, str>,
    },
    /// `signal` is the first value in the model's workspace that is not finite either.
    RateNotFinite {
        rate: usize,
        value: f64,
        signal: Option<usize>,
    },
    StateNotFinite {
        state: usize,
    },
    JacobianNotFinite {
        object: usize,
    },
    Singular {
        rate: usize,
    },
    /// Without step control this is fatal. `rate` is the worst.
    NoConvergence {
        report: String,
        rate: usize,
    },
    /// `unknown` is the worst scalar among the algebraic unknowns.
    Loop {
        unknown: usize,
        failure: LoopFailure,
    },
    /// The constraints cannot be met from here.
    Unmet(Error),
    Fatal(Error),
}

/// Why an algebraic loop has not been solved. It prints as the end of a sentence about the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LoopFailure {
    #[error("is singular")]
    Singular,
    #[error("has no solution that Newton's method can find")]
    NoSolution,
    #[error("has a residual that is not finite")]
    NotFinite,
}

impl Setback {
    /// Whether no shorter step can help.
    pub fn is_fatal(&self) -> bool {
        self.is_unavoidable || matches!(self.cause, Cause::Fatal(_) | Cause::NoConvergence { .. })
    }

    pub(crate) fn unavoidable(self) -> Self {
        Self { is_unavoidable: true, ..self }
    }
}

impl From<Cause> for Setback {
    fn from(cause: Cause) -> Self {
        Self { cause, is_unavoidable: false }
    }
}

/// An error ends the run.
impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Cause::Fatal(error).into()
    }
}
