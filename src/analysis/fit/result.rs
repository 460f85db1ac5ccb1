//! What a fit gives, on its way and at its end.

use crate::error::Error;

/// How far a fit has come. It is shown after each trial.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FitProgress<'a> {
    /// The number of times that the derivatives have been found.
    pub iterations: usize,
    /// The best values so far.
    pub values: &'a [f64],
    /// Their weighted sum of squared errors.
    pub objective: f64,
}

/// Why a fit has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FitEnding {
    /// No step within the bounds is predicted to gain more than a hundredth of the errors' variance,
    /// or more than the runs' tolerances can resolve.
    Converged,
    /// It has taken as many iterations as it may.
    IterationLimit,
    /// Better values are predicted but cannot be reached, as when all runs in that direction fail.
    Stalled,
    /// The function that is shown the progress has stopped it.
    Stopped,
}

/// The best values that a fit has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FitResult {
    /// Why it has ended.
    pub ending: FitEnding,
    /// A value for each parameter, in their order.
    pub values: Vec<f64>,
    /// The roots of the diagonal of s² (JᵀJ)⁻¹. J has the weighted errors' derivatives, and s² is the
    /// objective over the number of values less that of the parameters. An entry is infinite if the
    /// data do not determine its parameter, and NaN if it is not known.
    pub standard_errors: Vec<f64>,
    /// The weighted sum of squared errors.
    pub objective: f64,
    /// The number of times that the derivatives were found.
    pub iterations: usize,
    /// Each lists parameters that can change together with next to no effect on the errors. A list
    /// of one is a parameter that has none.
    pub indistinguishable: Vec<Vec<usize>>,
    /// Why differences of whole runs were used in the place of sensitivities, if they were.
    pub sensitivity_error: Option<Error>,
    /// The last error that a trial run has had, if any has failed.
    pub last_trial_error: Option<Error>,
}
