//! Drives the Levenberg-Marquardt iteration, and judges where it ends.

use nalgebra::DMatrix;
use rmpfit::{MPConfig, MPError, MPFitter, MPPar, MPResult, MPSide};

use super::residuals::Residuals;
use super::result::{FitEnding, FitProgress, FitResult};
use super::uncertainty::Directions;
use crate::engine::Flow;
use crate::error::{Error, Number, Result, list_of};

/// The optimiser sees each parameter over its first scale, as its limits have absolute thresholds.
pub(super) struct Search<'a, 'r> {
    residuals: Residuals<'r>,
    progress: &'a mut dyn FnMut(&FitProgress) -> Flow,
    limits: Vec<MPPar>,
    config: MPConfig,
    /// The best values so far, and their errors.
    best: Vec<f64>,
    errors: Vec<f64>,
    /// The values at which the derivatives were last found, and those.
    derivatives: Option<(Vec<f64>, DMatrix<f64>)>,
    iterations: usize,
    is_stopped: bool,
    failure: Option<Error>,
}

fn squared_length(errors: &[f64]) -> f64 {
    errors.iter().map(|error| error * error).sum()
}

impl<'a, 'r> Search<'a, 'r> {
    pub fn new(
        residuals: Residuals<'r>,
        progress: &'a mut dyn FnMut(&FitProgress) -> Flow,
    ) -> Result<Self> {
        let best: Vec<f64> = residuals.parameters.iter().map(|parameter| parameter.value).collect();
        let errors = residuals.at(&best).map_err(|error| error.within("with the first values"))?;
        let limits = residuals.parameters.iter().map(|parameter| {
            let [low, high] = parameter.bounds.map(|bound| bound / parameter.size());
            let (limited_low, limited_up) = (low.is_finite(), high.is_finite());
            MPPar {
                limited_low,
                limited_up,
                limit_low: low,
                limit_up: high,
                side: MPSide::User,
                ..MPPar::new()
            }
        });
        Ok(Self {
            limits: limits.collect(),
            config: MPConfig { xtol: 1e-8, ..MPConfig::new() },
            derivatives: None,
            iterations: 0,
            is_stopped: false,
            failure: None,
            residuals,
            progress,
            best,
            errors,
        })
    }

    pub fn run(mut self, most_iterations: usize) -> FitResult {
        let mut ending = self.descend(most_iterations);
        // Sensitivities are those of the exact solution, which a crude step may be far from.
        if ending == FitEnding::Stalled && self.residuals.refusal.is_none() {
            log::info!("the fit has stalled, and goes on with differences of whole runs");
            self.residuals.uses_differences = true;
            self.derivatives = None;
            ending = self.descend(most_iterations);
        }
        let count = self.best.len();
        let (mut standard_errors, mut indistinguishable) = (vec![f64::NAN; count], Vec::new());
        if let Some(jacobian) = self.best_jacobian() {
            let (seen, unseen): (Vec<usize>, _) =
                (0..count).partition(|&at| self.has_effect(&jacobian, at));
            let directions = Directions::new(&jacobian, seen);
            standard_errors.fill(f64::INFINITY);
            directions.write_standard_errors(self.variance(), &mut standard_errors);
            indistinguishable
                .extend(unseen.into_iter().map(|at| vec![at]).chain(directions.weak_sets()));
        }
        self.warn(&indistinguishable);
        FitResult {
            objective: squared_length(&self.errors),
            values: self.best,
            iterations: self.iterations,
            sensitivity_error: self.residuals.refusal,
            last_trial_error: self.failure,
            ending,
            standard_errors,
            indistinguishable,
        }
    }

    fn descend(&mut self, most_iterations: usize) -> FitEnding {
        let left = most_iterations.saturating_sub(self.iterations);
        if left > 0 {
            self.config.max_iter = left.saturating_add(1);
            let scaled = self
                .best
                .iter()
                .zip(self.residuals.parameters)
                .map(|(value, it)| value / it.size());
            let mut scaled: Vec<f64> = scaled.collect();
            // Its own verdict is not used: it takes any step that has shrunk to nothing for success.
            let _ = self.mpfit(&mut scaled);
        }
        if self.is_stopped {
            FitEnding::Stopped
        } else if self.has_converged() {
            FitEnding::Converged
        } else if self.iterations >= most_iterations {
            FitEnding::IterationLimit
        } else {
            FitEnding::Stalled
        }
    }

    /// The errors' variance, as the fit estimates it.
    fn variance(&self) -> f64 {
        match self.errors.len() - self.best.len() {
            0 => f64::NAN,
            spare => squared_length(&self.errors) / spare as f64,
        }
    }

    fn has_converged(&mut self) -> bool {
        let Some(jacobian) = self.best_jacobian() else { return false };
        let is_free = |&at: &usize| {
            let slope: f64 = jacobian.column(at).iter().zip(&self.errors).map(|(a, b)| a * b).sum();
            let bound = self.residuals.parameters[at].bounds[usize::from(slope < 0.0)];
            self.best[at] != bound && self.has_effect(&jacobian, at)
        };
        let free = (0..self.best.len()).filter(is_free).collect();
        let noise = 10.0 * self.residuals.sizes().1;
        let unresolved = noise * (noise + 0.2 * squared_length(&self.errors).sqrt());
        Directions::new(&jacobian, free).predicted_gain(&self.errors)
            <= unresolved.max(0.01 * self.variance())
    }

    /// Whether a parameter's column is more than the rounding of the differences that gave it.
    fn has_effect(&self, jacobian: &DMatrix<f64>, at: usize) -> bool {
        jacobian.column(at).norm() * self.residuals.scale(at, self.best[at])
            > 1e-10 * self.residuals.sizes().0
    }

    fn best_jacobian(&mut self) -> Option<DMatrix<f64>> {
        let best = self.best.clone();
        (!self.is_stopped).then(|| self.jacobian_at(best).cloned())?
    }

    fn jacobian_at(&mut self, values: Vec<f64>) -> Option<&DMatrix<f64>> {
        if self.derivatives.as_ref().is_none_or(|(known, _)| *known != values) {
            let found =
                self.residuals.jacobian(&values).map_err(|error| self.failure = Some(error));
            let found =
                found.ok().filter(|jacobian| jacobian.iter().all(|entry| entry.is_finite()));
            self.derivatives = found.map(|jacobian| (values, jacobian));
        }
        self.derivatives.as_ref().map(|(_, jacobian)| jacobian)
    }

    /// The values that the optimiser's stand for. One on a limit is exactly on its bound.
    fn values(&self, scaled: &[f64]) -> Vec<f64> {
        let value = |(at, &scaled): (usize, &f64)| {
            let (parameter, limits) = (&self.residuals.parameters[at], &self.limits[at]);
            match scaled {
                _ if scaled <= limits.limit_low => parameter.bounds[0],
                _ if scaled >= limits.limit_up => parameter.bounds[1],
                _ if scaled == self.best[at] / parameter.size() => self.best[at],
                _ => (scaled * parameter.size()).clamp(parameter.bounds[0], parameter.bounds[1]),
            }
        };
        scaled.iter().enumerate().map(value).collect()
    }

    fn warn(&self, indistinguishable: &[Vec<usize>]) {
        let parameters = self.residuals.parameters;
        for set in indistinguishable {
            let names = list_of(set.iter().map(|&at| format!("`{}`", parameters[at].name())));
            match set.len() {
                1 => log::warn!(
                    "the data do not determine {names}: it has no effect on what is measured"
                ),
                _ => log::warn!(
                    "the data cannot tell these apart: {names}; fix one of them, or measure more"
                ),
            }
        }
        for (parameter, value) in
            parameters.iter().zip(&self.best).filter(|(it, value)| it.bounds.contains(value))
        {
            log::warn!(
                "`{}` ends on its bound of {}, which its standard error ignores",
                parameter.name(),
                Number(*value)
            );
        }
    }
}

impl MPFitter for Search<'_, '_> {
    fn eval(&mut self, scaled: &[f64], errors: &mut [f64]) -> MPResult<()> {
        let values = self.values(scaled);
        let found =
            if values == self.best { Ok(self.errors.clone()) } else { self.residuals.at(&values) };
        match found {
            Ok(found) => {
                errors.copy_from_slice(&found);
                if squared_length(&found) < squared_length(&self.errors) {
                    (self.best, self.errors) = (values, found);
                }
            }
            // Errors of over ten times the present ones make the next step a tenth as long.
            Err(error) => {
                errors.fill(100.0 * squared_length(&self.errors).sqrt().max(f64::MIN_POSITIVE));
                self.failure = Some(error);
            }
        }
        let (values, objective) = (&self.best[..], squared_length(&self.errors));
        self.is_stopped =
            (self.progress)(&FitProgress { iterations: self.iterations, values, objective })
                == Flow::Stop;
        if self.is_stopped { Err(MPError::Eval) } else { Ok(()) }
    }

    fn jacobian(
        &mut self,
        scaled: &[f64],
        _: &mut [f64],
        columns: &mut [Option<Vec<f64>>],
    ) -> MPResult<()> {
        self.iterations += 1;
        let (values, parameters) = (self.values(scaled), self.residuals.parameters);
        let jacobian = self.jacobian_at(values).ok_or(MPError::Eval)?;
        for ((column, own), parameter) in
            columns.iter_mut().zip(jacobian.column_iter()).zip(parameters)
        {
            *column = Some(own.iter().map(|entry| entry * parameter.size()).collect());
        }
        Ok(())
    }

    fn number_of_points(&self) -> usize {
        self.errors.len()
    }

    fn config(&self) -> &MPConfig {
        &self.config
    }

    fn parameters(&self) -> &[MPPar] {
        &self.limits
    }
}
