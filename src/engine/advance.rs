//! The step loop.

use std::time::{Duration, Instant};

use super::host::check_time;
use super::sizer::slack;
use super::{Engine, Flow};
use crate::error::{Error, Number, Result};
use crate::object::store::StepHook;
use crate::registry::Buffer;
use crate::stepper::{Problem, Setback, Stats, Trial};

/// Why an advance returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The engine is at the target, or has taken the step that it was asked for.
    Reached,
    /// The budget ran out first. Advancing again goes on as if nothing had happened.
    BudgetSpent,
    /// An observer stopped the run, and the engine is at the time of that sample.
    Stopped,
}

/// How much work an advance may do. It is checked between steps, and the default is unlimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    steps: Option<u64>,
    evaluations: Option<u64>,
    wall_time: Option<Duration>,
}

impl Budget {
    /// No limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns after this many accepted steps.
    #[must_use]
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Returns after the step that brings the evaluations to this many.
    #[must_use]
    pub fn evaluations(self, evaluations: u64) -> Self {
        Self { evaluations: Some(evaluations), ..self }
    }

    /// Returns after the step during which this much real time has passed.
    #[must_use]
    pub fn wall_time(self, wall_time: Duration) -> Self {
        Self { wall_time: Some(wall_time), ..self }
    }
}

/// A budget that is being spent.
#[derive(Clone, Copy)]
struct Allowance {
    budget: Budget,
    stats_at_start: Stats,
    deadline: Option<Instant>,
}

impl Allowance {
    fn is_spent(&self, stats: &Stats) -> bool {
        let (budget, start) = (&self.budget, &self.stats_at_start);
        budget.steps.is_some_and(|limit| stats.steps - start.steps >= limit)
            || budget
                .evaluations
                .is_some_and(|limit| stats.evaluations - start.evaluations >= limit)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Engine {
    /// Advances to exactly `time`, which may be the present time but not an earlier one.
    pub fn advance_to(&mut self, time: f64) -> Result<Outcome> {
        self.advance_within(time, Budget::new())
    }

    /// Advances towards `time`, and returns early when the budget is spent.
    pub fn advance_within(&mut self, time: f64, budget: Budget) -> Result<Outcome> {
        check_time("target time", time)?;
        if time < self.time() - slack(time, self.time()) {
            let problem =
                format!("is {}, but the engine is at {}", Number(time), Number(self.time()));
            return Err(Error::setting("target time", problem)
                .with_help("time runs forwards only: `reset` or `set_time` goes back"));
        }
        self.advance(time, budget)
    }

    /// Takes one step, of the fixed size or of the one that the tolerances allow.
    pub fn step(&mut self) -> Result<Outcome> {
        Ok(match self.advance(f64::INFINITY, Budget::new().steps(1))? {
            Outcome::BudgetSpent => Outcome::Reached,
            other => other,
        })
    }

    fn advance(&mut self, target: f64, budget: Budget) -> Result<Outcome> {
        self.forget_reread();
        let deadline = budget.wall_time.and_then(|limit| Instant::now().checked_add(limit));
        let outcome =
            self.run(target, Allowance { budget, stats_at_start: self.stats(), deadline });
        let settled = self.settle().map_err(|setback| self.explain(setback));
        let flushed = self.flush_observers();
        outcome.and_then(|outcome| settled.and(flushed).map(|()| outcome))
    }

    fn run(&mut self, target: f64, allowance: Allowance) -> Result<Outcome> {
        self.assemble_if_needed()?;
        if self.sample_present()? == Flow::Stop {
            return Ok(Outcome::Stopped);
        }
        let mut is_spent = allowance.is_spent(&self.integration.stats);
        while self.time() != target {
            let rounding = slack(self.time(), self.time()).min(1e-6 * self.integration.size);
            if target - self.time() <= rounding {
                self.integration.end.time = target;
                self.integration.end.forget();
                self.sizer.landed(target);
                break;
            }
            if is_spent {
                return Ok(Outcome::BudgetSpent);
            }
            self.take_step(target)?;
            let sampled = self.sample_step();
            is_spent = allowance.is_spent(&self.integration.stats);
            let is_last = is_spent
                || !matches!(sampled, Ok(Flow::Continue))
                || target - self.time() <= slack(self.time(), self.time());
            let finished = self.finish_step(is_last);
            if sampled.and_then(|flow| finished.map(|()| flow))? == Flow::Stop {
                return Ok(Outcome::Stopped);
            }
        }
        Ok(Outcome::Reached)
    }

    /// Evaluates the accepted state, so that reads and the registry's derivatives are there.
    pub(super) fn settle(&mut self) -> Trial<()> {
        self.integration.load_end(&mut self.system)?;
        self.registry.buffer_mut(Buffer::Derivative).copy_from_slice(&self.integration.end.rates);
        Ok(())
    }

    pub(super) fn explain(&self, setback: Setback) -> Error {
        self.system.plan.explain(setback).at_time(self.time())
    }

    fn take_step(&mut self, target: f64) -> Result<()> {
        self.stats_before_step = self.stats();
        self.has_last_step = false;
        self.shadow.clear();
        self.probe.iter_mut().for_each(|probe| probe.time = None);
        if !self.pre_ode_users.is_empty() {
            self.run_hook(StepHook::PreOde, false)?;
        }
        self.restart_if_needed();
        self.integration.turn_over();
        if let Err(error) = self.try_until_accepted(target) {
            self.integration.turn_over();
            self.sizer.next = None;
            self.needs_restart = true;
            return Err(error.at_time(self.time()));
        }
        self.stepper.accepted(&mut Problem::new(&mut self.integration, &mut self.system));
        self.integration.stats.steps += 1;
        self.integration.model_changed = false;
        self.has_last_step = true;
        self.registry.buffer_mut(Buffer::State).copy_from_slice(&self.integration.end.states);
        Ok(())
    }

    fn finish_step(&mut self, is_last: bool) -> Result<()> {
        let result = match self.accepted_step_users.is_empty() {
            true => Ok(()),
            // Only the step that an advance returns with can be looked into afterwards.
            false => self.run_hook(StepHook::AcceptedStep, is_last && self.has_last_step),
        };
        self.last_step_stats = self.stats() - self.stats_before_step;
        self.has_last_step &= is_last && result.is_ok();
        result
    }

    fn run_hook(&mut self, hook: StepHook, keeps_old_memory: bool) -> Result<()> {
        self.integration.load_end(&mut self.system).map_err(|setback| self.explain(setback))?;
        let users = match hook {
            StepHook::PreOde => &mut self.pre_ode_users,
            StepHook::AcceptedStep => &mut self.accepted_step_users,
        };
        let at = (self.integration.end.time, &self.system.workspace);
        let (shadow, mut wrote) = (keeps_old_memory.then_some(&mut self.shadow), false);
        let result = self.system.plan.run_step_hook(users, at, shadow, &mut wrote);
        if wrote {
            self.integration.end.forget();
            self.integration.model_changed = true;
        }
        result
    }

    pub(super) fn restart_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_restart) {
            self.integration.is_adaptive = !self.sizer.limits.is_fixed();
            self.stepper.restart(&Problem::new(&mut self.integration, &mut self.system));
        }
    }
}
