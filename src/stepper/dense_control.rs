//! Error control for dense output.
//!
//! An implicit method's error estimate is filtered, and so blind to a stiff state that follows a
//! slow one: that is right at the end of a step of any length, and may be far off inside it. There
//! the defect d = f(u) − u′ of the interpolant u is about J times its error. Solving with the
//! step's own factors of (shift · I − J) thus gives the error in the stiff states, and a local
//! error of the usual size in the others.

use super::{Problem, Trial};
use crate::base::time_tolerance;
use crate::error::Number;

/// Dense output may be off by this many tolerances. Its error is made once and does not add up.
pub(super) const DENSE_ALLOWANCE: f64 = 10.0;

impl Problem<'_> {
    /// The error of an interpolant at `fraction` of the step, as a multiple of what is allowed.
    /// `slope` is its rate there, and is used up.
    pub(super) fn dense_error(
        &mut self,
        fraction: f64,
        displacement: &[f64],
        slope: &mut [f64],
    ) -> Trial<f64> {
        let mut rate = std::mem::take(&mut self.step.scratch);
        let evaluated = self.rate(fraction, displacement, &mut rate);
        slope.iter_mut().zip(&rate).for_each(|(slope, rate)| *slope -= rate);
        self.step.scratch = rate;
        match evaluated {
            // The engine interpolates more crudely where the model refuses a point, and warns.
            Err(setback) if !setback.is_fatal() => return Ok(0.0),
            other => other?,
        }
        self.solve(slope)?;
        Ok(self.weigh_dense_error(slope))
    }

    /// The size of an interpolant's `error`, as a multiple of what is allowed. It is 0 where no
    /// shorter step can help.
    pub(super) fn weigh_dense_error(&mut self, error: &[f64]) -> f64 {
        let size = self.norm(error) / DENSE_ALLOWANCE;
        if size <= 1.0 {
            return size;
        }
        // Hardly any time can be told from the ends of so short a step.
        if self.step_size() <= 1e3 * time_tolerance(self.time()) {
            return 0.0;
        }
        self.blame(error);
        if !self.step.is_shortest {
            return size;
        }
        if !std::mem::replace(&mut self.step.has_warned_of_dense_output, true) {
            log::warn!(
                "at t = {} the smallest step is too long to follow `{}` between the ends of steps, so its output rows may be wrong; allow a smaller step",
                Number(self.time()),
                self.model.rate_owner(self.step.culprit.unwrap_or(0))
            );
        }
        0.0
    }
}
