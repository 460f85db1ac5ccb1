//! Tries a step, shorter each time, until one is accepted or none can be.

use super::Engine;
use super::sizer::{Impasse, Span};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::stepper::{Cause, Problem, Setback, Trial, Verdict};

impl Engine {
    /// The error has no time yet.
    pub(super) fn try_until_accepted(&mut self, target: f64) -> Result<()> {
        let time = self.integration.start.time;
        if self.integration.is_adaptive && self.sizer.next.is_none() {
            let first =
                self.first_step(target).map_err(|setback| self.system.plan.explain(setback))?;
            self.sizer.next = Some(first);
        }
        self.integration.is_retry = false;
        loop {
            let span = self.sizer.span(time, target)?;
            self.integration.begin_try(span.size, span.end);
            self.integration.culprit = None;
            self.integration.is_shortest =
                self.sizer.next.is_some_and(|next| next <= self.sizer.smallest(time));
            let (factor, setback) = match self.attempt() {
                Ok(verdict) if verdict.is_accepted => {
                    self.sizer.accepted(span, verdict.factor);
                    return Ok(());
                }
                Ok(verdict) => (verdict.factor.unwrap_or(0.5), None),
                Err(setback) => {
                    (if self.integration.is_adaptive { 0.25 } else { 0.5 }, Some(setback))
                }
            };
            self.integration.stats.rejected_steps += 1;
            self.integration.is_retry = true;
            let mut progress = self.sizer.shrink(time, span, factor);
            if let Some(setback) = &setback {
                self.check_recoverable(setback, span)?;
                self.checks_ends = true;
                progress = progress.and(self.sizer.note_setback(time, span));
            }
            progress.map_err(|impasse| self.impasse_error(impasse, span, setback))?;
        }
    }

    fn first_step(&mut self, target: f64) -> Trial<f64> {
        let capabilities = self.stepper.capabilities();
        let order = if capabilities.is_multistep { 1 } else { capabilities.order };
        let mut problem = Problem::new(&mut self.integration, &mut self.system);
        problem.first_step(order, self.sizer.limits.max, target)
    }

    fn attempt(&mut self) -> Trial<Verdict> {
        let verdict =
            self.stepper.attempt(&mut Problem::new(&mut self.integration, &mut self.system))?;
        if verdict.is_accepted && !self.integration.is_proposed {
            let message =
                format!("the stepper `{}` accepts a step without `propose`", self.method());
            return Err(Error::new(ErrorKind::Unsupported, message).into());
        }
        if verdict.is_accepted
            && self.system.plan.coupling.row_count() > 0
            && !self.stepper.capabilities().keeps_constraints
        {
            self.project_end()?;
        }
        if verdict.is_accepted && self.checks_ends && !self.integration.end.rates_are_known {
            self.integration.load_end(&mut self.system)?;
        }
        Ok(verdict)
    }

    fn check_recoverable(&self, setback: &Setback, span: Span) -> Result<()> {
        // An explicit fixed step that blows up has ruined the states before: shorter steps from
        // there would only hide it.
        let has_blown_up = !self.integration.is_adaptive
            && !self.stepper.capabilities().is_implicit
            && matches!(setback.cause, Cause::RateNotFinite { .. } | Cause::StateNotFinite { .. });
        if !(setback.is_fatal() || has_blown_up) {
            return Ok(());
        }
        let error = self.system.plan.explain(setback.clone());
        let is_huge = self.integration.start.states.iter().any(|state| state.abs() > 1e30);
        if has_blown_up && is_huge {
            let size = Number(span.size);
            return Err(error.with_help(format!(
                "the run looks unstable with a fixed step of {size}: shorten it, let it adapt, or \
                 use an implicit method"
            )));
        }
        Err(error)
    }

    fn impasse_error(&self, impasse: Impasse, span: Span, setback: Option<Setback>) -> Error {
        let size = format!("{:.1e}", span.size);
        let lead = match impasse {
            Impasse::Smallest => format!("the step fell to {size}"),
            Impasse::Crawling => format!("the run has stalled, with steps of {size}"),
        };
        let plan = &self.system.plan;
        if let Some(setback) = setback {
            return plan.explain(setback).within(lead);
        }
        let error = match self.integration.culprit.map(|rate| plan.rate_scalar(rate)) {
            Some(worst) => {
                let message = format!("{lead}: the error is largest in `{}`", worst.path);
                plan.directory.port_error(worst.port, ErrorKind::StepTooSmall, message)
            }
            None => Error::new(
                ErrorKind::StepTooSmall,
                format!("{lead}: `{}` rejects it", self.method()),
            ),
        };
        let limits = self.sizer.limits;
        error.with_help(if !limits.is_fixed() && span.size <= 2.0 * limits.min {
            "allow a smaller step (`min_step`, or `HMin` in a scenario), or loosen the tolerances"
        } else {
            "the solution may blow up or jump here, or the tolerances are too tight"
        })
    }
}
