//! What is to be fitted, and to what.

use super::experiment::Experiment;
use super::residuals::Residuals;
use super::result::{FitProgress, FitResult};
use super::search::Search;
use crate::analysis::Parameter;
use crate::engine::Flow;
use crate::error::Result;

/// Finds the parameters that minimise a weighted sum of squared errors, by the Levenberg-Marquardt
/// method of MINPACK, with bounds.
///
/// The derivatives are forward sensitivities. Where those are refused they are differences of whole
/// runs, with a warning. A trial run that fails shortens the step.
///
/// ```
/// use simobject::analysis::{Experiment, Fit, FitEnding, Measurements, Parameter};
/// use simobject::library::{Mass, MassParams};
/// use simobject::prelude::*;
///
/// let push = Experiment::new(|values| {
///     let mut model = Model::new();
///     model.add::<Mass>("cart", MassParams::new(values[0]))?;
///     model.set_input("cart.Force", &[8.0, 0.0, 0.0])?;
///     Engine::builder(model).build()
/// });
/// let distances = Measurements::new("cart.Pos[0]", &[1.0, 2.0, 3.0], &[1.01, 3.98, 9.01]);
/// let fit = Fit::new(vec![Parameter::new("mass", 1.0)]).experiment(push.measurements(distances)).run()?;
/// assert_eq!(fit.ending, FitEnding::Converged);
/// assert!((fit.values[0] - 4.0).abs() < fit.standard_errors[0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[must_use]
#[doc(alias("calibration", "parameter estimation", "least squares"))]
pub struct Fit<'a> {
    parameters: Vec<Parameter>,
    experiments: Vec<Experiment<'a>>,
    most_iterations: usize,
}

impl<'a> Fit<'a> {
    /// A fit of these parameters, which starts from their values.
    pub fn new(parameters: Vec<Parameter>) -> Self {
        Self { parameters, experiments: Vec::new(), most_iterations: 100 }
    }

    /// Adds an experiment. All share the parameters.
    pub fn experiment(mut self, experiment: Experiment<'a>) -> Self {
        self.experiments.push(experiment);
        self
    }

    /// Sets how many steps it may take. The default is 100.
    pub fn max_iterations(self, most_iterations: usize) -> Self {
        Self { most_iterations, ..self }
    }

    /// Refuses what a fit would refuse before any run: a name, a bound or a measurement that cannot
    /// be, too few values, or a model that cannot be built.
    pub fn check(&self) -> Result<()> {
        Residuals::new(&self.parameters, &self.experiments).map(drop)
    }

    /// Runs the fit. One that does not converge is no error, and says so in its result.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if a run with the first values fails.
    pub fn run(&self) -> Result<FitResult> {
        self.run_with(|_| Flow::Continue)
    }

    /// Does the same, and shows the progress to a function that may stop it.
    pub fn run_with(&self, mut progress: impl FnMut(&FitProgress) -> Flow) -> Result<FitResult> {
        let residuals = Residuals::new(&self.parameters, &self.experiments)?;
        Ok(Search::new(residuals, &mut progress)?.run(self.most_iterations))
    }
}
