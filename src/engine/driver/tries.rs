//! Tries one step, shorter each time, until it is accepted or cannot be.

use super::sizer::{Sizer, Span};
use crate::error::{Error, Number, Result};
use crate::stepper::{
    Cause, Impasse, NoiseCheck, Problem, Setback, StepError, Stepper, Trial, Verdict,
};

/// A state beyond this has blown up: no quantity that a model integrates in SI units comes near it.
const HUGE: f64 = 1e30;
/// How much shorter an adaptive step is tried after a setback, as in CVODE.
const AFTER_SETBACK: f64 = 0.25;
/// How much shorter a step is tried otherwise. Halves keep a fixed step on its grid.
const HALF: f64 = 0.5;

/// The tries of one step. Its errors have no time yet.
pub(super) struct Tries<'a> {
    pub stepper: &'a mut dyn Stepper,
    pub sizer: &'a mut Sizer,
    pub checks_ends: &'a mut bool,
    /// It is set if the accepted try ends at a kink.
    pub needs_restart: &'a mut bool,
    pub gives_up_early: bool,
    pub problem: Problem<'a>,
}

impl Tries<'_> {
    /// Draws the noise of the grid's cell, if this step is the cell's first.
    pub fn begin_noise(&mut self, check: &mut NoiseCheck) -> Result<()> {
        let time = self.problem.time();
        let size = self.sizer.limits.fixed;
        let steps = self.problem.step.stats.steps;
        // The check is frequent at first, when states that start at zero take on values.
        if steps == 0 || steps.is_power_of_two() || steps.is_multiple_of(1024) {
            let method = (self.stepper.name(), self.stepper.capabilities().needs_diagonal_noise);
            let checked = check.check(&mut self.problem, size, method);
            checked.map_err(|setback| self.problem.model.explain(setback))?;
        }
        self.problem.model.wiener().enter(time, self.sizer.keep_grid(time), size)
    }

    /// Gives the time at which the accepted try ends.
    pub fn run(&mut self, target: f64) -> Result<f64> {
        let time = self.problem.time();
        if self.problem.is_adaptive() && self.sizer.next.is_none() {
            let first = self.first_step(target);
            self.sizer.next = Some(first.map_err(|setback| self.problem.model.explain(setback))?);
        }
        self.problem.step.is_retry = false;
        loop {
            let span = self.sizer.span(time, target)?;
            self.problem.begin_try(span.size, span.end);
            self.problem.step.culprit = None;
            self.problem.step.is_shortest =
                self.sizer.next.is_some_and(|next| next <= self.sizer.smallest(time));
            let (factor, setback) = match self.attempt() {
                Ok(verdict) if verdict.is_accepted => {
                    self.sizer.accepted(span, verdict.factor);
                    self.stepper.accepted(&mut self.problem);
                    return Ok(span.end);
                }
                Ok(verdict) => (verdict.factor.unwrap_or(HALF), None),
                Err(setback) if self.problem.is_adaptive() => (AFTER_SETBACK, Some(setback)),
                Err(setback) => (HALF, Some(setback)),
            };
            self.problem.step.stats.rejected_steps += 1;
            self.problem.step.is_retry = true;
            self.problem.step.last_culprit = self.problem.step.culprit;
            let mut progress = self.sizer.shrink(time, span, factor);
            if let Some(setback) = &setback {
                self.check_recoverable(setback, span)?;
                *self.checks_ends = true;
                progress = progress.and(self.sizer.note_setback(time, span));
            }
            progress.map_err(|impasse| self.impasse_error(impasse, span, setback))?;
        }
    }

    fn first_step(&mut self, target: f64) -> Trial<f64> {
        let capabilities = self.stepper.capabilities();
        let order = if capabilities.is_multistep { 1 } else { capabilities.order };
        self.problem.first_step(order, self.sizer.limits.max, target)
    }

    fn attempt(&mut self) -> Trial<Verdict> {
        let verdict = self.stepper.attempt(&mut self.problem)?;
        if !verdict.is_accepted {
            return Ok(verdict);
        }
        if !self.problem.step.is_proposed {
            return Err(Error::from(StepError::NoProposal {
                method: self.stepper.name().to_owned(),
            })
            .into());
        }
        let mut reaches_bound = false;
        if !self.problem.step.bounds.is_empty() {
            match self.problem.enforce_bounds() {
                Ok(has_arrived) => reaches_bound = has_arrived,
                Err(part) => return Ok(Verdict { is_accepted: false, factor: Some(part) }),
            }
        }
        if self.problem.constraint_count() > 0 && !self.stepper.capabilities().keeps_constraints {
            self.problem.project_end()?;
        }
        if *self.checks_ends {
            self.problem.ensure_end_rate()?;
        }
        *self.needs_restart = reaches_bound;
        Ok(verdict)
    }

    fn check_recoverable(&self, setback: &Setback, span: Span) -> Result<()> {
        // An explicit fixed step that blows up has ruined the states before: shorter steps from
        // there would only hide it.
        let has_blown_up = !self.problem.is_adaptive()
            && !self.stepper.capabilities().is_implicit
            && matches!(setback.cause, Cause::RateNotFinite { .. } | Cause::StateNotFinite { .. });
        let is_refused = matches!(
            setback.cause,
            Cause::Rejected { .. } | Cause::RateNotFinite { .. } | Cause::JacobianNotFinite { .. }
        );
        if !(setback.is_fatal() || has_blown_up || (self.gives_up_early && is_refused)) {
            return Ok(());
        }
        let error = self.problem.model.explain(setback.clone());
        if has_blown_up && self.problem.step.start.states.iter().any(|state| state.abs() > HUGE) {
            let size = Number(span.size);
            return Err(error.with_help(format!(
                "the run looks unstable with a fixed step of {size}: shorten it, let it adapt, or \
                 use an implicit method"
            )));
        }
        Err(error)
    }

    fn impasse_error(&self, impasse: Impasse, span: Span, setback: Option<Setback>) -> Error {
        let model = &*self.problem.model;
        if let Some(setback) = setback {
            return model.explain(setback).within(impasse);
        }
        let limits = self.sizer.limits;
        let is_at_min_step = !limits.is_fixed() && span.size <= 2.0 * limits.min;
        Error::from(match self.problem.step.culprit {
            Some(rate) => {
                StepError::ErrorTooLarge { impasse, state: model.rate_owner(rate), is_at_min_step }
            }
            None => StepError::RejectedByStepper {
                impasse,
                method: self.stepper.name().to_owned(),
                is_at_min_step,
            },
        })
    }
}
