//! The step loop.

use std::time::{Duration, Instant};

use super::host::check_time;
use super::{Engine, Flow};
use crate::error::{Error, Number, Result};
use crate::linalg::slack;
use crate::linalg::threads::copy;
use crate::object::store::StepHook;
use crate::registry::Buffer;
use crate::stepper::{Problem, Setback, Stats, StochasticDynamics, Trial};

/// Why an advance returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The engine is at the target, or has taken the step that it was asked for.
    Reached,
    /// The budget ran out first. Advancing again goes on as if nothing had happened.
    BudgetSpent,
    /// An observer or an object stopped the run, and the engine is at that sample or event.
    /// Advancing again goes on from there.
    Stopped,
}

/// How much work an advance may do. It is checked between steps, and the default is unlimited.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    steps: Option<u64>,
    evaluations: Option<u64>,
    wall_time: Option<Duration>,
    until: Option<f64>,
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

    /// Returns after the first step that reaches this simulation time, which it does not shorten.
    #[must_use]
    pub fn until(self, time: f64) -> Self {
        Self { until: Some(time), ..self }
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
    fn is_spent(&self, engine: &Engine) -> bool {
        let (budget, start, stats) =
            (&self.budget, &self.stats_at_start, &engine.integration.stats);
        budget.until.is_some_and(|until| engine.time() >= until - slack(until, until))
            || budget.steps.is_some_and(|limit| stats.steps - start.steps >= limit)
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
        self.effects.step_is_fixed = self.sizer.limits.is_fixed();
        let deadline = budget.wall_time.and_then(|limit| Instant::now().checked_add(limit));
        let outcome =
            self.run(target, Allowance { budget, stats_at_start: self.stats(), deadline });
        let settled = self.settle().map_err(|setback| self.explain(setback));
        let flushed = self.flush_observers();
        outcome.and_then(|outcome| settled.and(flushed).map(|()| outcome))
    }

    fn run(&mut self, target: f64, allowance: Allowance) -> Result<Outcome> {
        self.assemble_if_needed()?;
        let (now, rounding) = (self.time(), slack(self.time(), self.time()));
        // An advance of zero changes nothing, unless a sample must show the outcome of events.
        if target > now || self.next_sample(now + rounding).is_some() {
            (self.events.stop, self.restored_at) = (None, None);
            if self.conclude_moment(self.events.is_pending)? == Flow::Stop {
                return Ok(Outcome::Stopped);
            }
        }
        let mut is_spent = allowance.is_spent(self);
        while self.time() != target {
            let rounding = slack(self.time(), self.time()).min(1e-6 * self.integration.size);
            let flow = if target - self.time() <= rounding {
                self.integration.end.time = target;
                self.integration.end.forget();
                self.sizer.landed(target);
                self.conclude_moment(self.events.is_due(target))?
            } else if is_spent {
                return Ok(Outcome::BudgetSpent);
            } else {
                self.take_step(target)?;
                self.watch_headway(target);
                self.finish_step(target, &allowance, &mut is_spent)?
            };
            if flow == Flow::Stop {
                return Ok(Outcome::Stopped);
            }
        }
        Ok(Outcome::Reached)
    }

    /// Handles the events of the present time, and then samples it.
    fn conclude_moment(&mut self, has_events: bool) -> Result<Flow> {
        let handled = if has_events { self.handle_events()? } else { Flow::Continue };
        self.sample_present().map(|sampled| if sampled == Flow::Stop { sampled } else { handled })
    }

    /// Evaluates the accepted state, so that reads and the registry's derivatives are there.
    pub(super) fn settle(&mut self) -> Trial<()> {
        self.integration.load_end(&mut self.system)?;
        self.registry.buffer_mut(Buffer::Derivative).copy_from_slice(&self.integration.end.rates);
        if self.has_noise() {
            self.system.publish_noise(self.time(), &mut self.registry)
        } else {
            Ok(())
        }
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
        self.step_towards(target)
    }

    fn step_towards(&mut self, target: f64) -> Result<()> {
        self.restart_if_needed();
        let goal = self.aim(target);
        match self.pool.clone() {
            Some(pool) => pool.run(|| self.integrate(goal)),
            None => self.integrate(goal),
        }
    }

    fn integrate(&mut self, goal: f64) -> Result<()> {
        self.integration.turn_over();
        let begun = if self.has_noise() { self.begin_noisy_step() } else { Ok(()) };
        if let Err(error) = begun.and_then(|()| self.try_until_accepted(goal)) {
            self.integration.turn_over();
            self.sizer.next = None;
            self.needs_restart = true;
            return Err(error.at_time(self.time()));
        }
        self.stepper.accepted(&mut Problem::new(&mut self.integration, &mut self.system));
        self.integration.stats.steps += 1;
        (self.integration.model_changed, self.effects.follows_jump) = (false, false);
        self.has_last_step = true;
        copy(&self.integration.end.states, self.registry.buffer_mut(Buffer::State));
        Ok(())
    }

    /// Where the next step ends at the latest: at the target, or at a timer before it.
    fn aim(&mut self, target: f64) -> f64 {
        if let Some(limit) = self.events.rebound_limit(self.time()) {
            let capabilities = self.stepper.capabilities();
            let is_linear = capabilities.is_second_order && self.events.rebound_is_first_order();
            if capabilities.order < 2 || is_linear || capabilities.is_multistep || self.has_noise()
            {
                self.sizer.cap = self.sizer.cap.min(limit);
            }
        }
        let edge = self.events.next_time;
        self.integration.latest = edge.next_down();
        if edge < target - slack(edge, edge) { edge } else { target }
    }

    fn finish_step(
        &mut self,
        target: f64,
        allowance: &Allowance,
        is_spent: &mut bool,
    ) -> Result<Flow> {
        let crossing = self.first_crossing(target)?;
        let end = crossing.unwrap_or(self.time());
        let has_events =
            crossing.is_some() || self.events.is_due(end) || self.any_condition_holds();
        let (whole, sampled) = (self.time(), self.sample_step(end, has_events));
        if end < self.time() {
            self.cut_back(end, |engine| &mut engine.events.probe);
        }
        if self.has_noise() {
            let time = self.time();
            self.system.wiener().consume(time, time < whole);
        }
        let goes_on = matches!(sampled, Ok(Flow::Continue));
        *is_spent = allowance.is_spent(self);
        // Only the step that an advance returns with can be looked into afterwards.
        let is_last =
            *is_spent || !goes_on || target - self.time() <= slack(self.time(), self.time());
        let finished = match self.accepted_step_users.is_empty() {
            true => Ok(false),
            false => self.run_hook(StepHook::AcceptedStep, is_last && self.has_last_step),
        };
        self.has_last_step &= is_last && finished.is_ok();
        self.events.is_pending |= has_events || matches!(finished, Ok(true));
        let mut flow = sampled.and_then(|flow| finished.map(|_| flow));
        if self.events.is_pending && matches!(flow, Ok(Flow::Continue)) {
            flow = self.conclude_moment(true);
        }
        self.last_step_stats = self.stats() - self.stats_before_step;
        flow
    }

    /// Locates it in the step just taken. If that leapt the whole stretch beyond a guard, the error
    /// estimate may have missed what the dense output's own stages met there, and the step is taken
    /// again to just past the crossing.
    fn first_crossing(&mut self, target: f64) -> Result<Option<f64>> {
        let crossing = self.locate_crossing().inspect_err(|_| self.undo_step())?;
        let Some(length) = crossing.map(|time| time - self.integration.start.time) else {
            return Ok(None);
        };
        let has_stages = self.integration.is_adaptive && !self.stepper.capabilities().is_multistep;
        if !(has_stages && length > 1e-6 * self.integration.size && self.has_leapt_a_pulse()) {
            return Ok(crossing);
        }
        self.undo_scan();
        self.turn_back();
        self.integration.end.forget();
        let stats = &mut self.integration.stats;
        (stats.steps, stats.rejected_steps) = (stats.steps - 1, stats.rejected_steps + 1);
        (self.sizer.cap, self.needs_restart, self.has_last_step) = (1.001 * length, true, false);
        self.step_towards(target)?;
        self.locate_crossing().inspect_err(|_| self.undo_step())
    }

    /// Goes back to the start of a step whose guards could not be watched.
    fn undo_step(&mut self) {
        self.turn_back();
        self.events.forget_sides();
        self.jump();
    }

    fn turn_back(&mut self) {
        self.integration.turn_over();
        self.registry.buffer_mut(Buffer::State).copy_from_slice(&self.integration.end.states);
        self.sizer.cut_back(self.time(), self.integration.size);
    }

    /// Acts on what hooks have asked for. True if they wrote memory.
    pub(super) fn heed_effects(&mut self) -> bool {
        if std::mem::take(&mut self.effects.has_rescheduled) {
            self.find_next_timer();
        }
        self.sizer.cap =
            self.sizer.cap.min(self.effects.step_limit.take().unwrap_or(f64::INFINITY));
        if self.effects.wrote_memory {
            self.integration.end.forget();
            self.integration.model_changed = true;
        }
        std::mem::take(&mut self.effects.wrote_memory)
    }

    /// True if it wrote memory.
    fn run_hook(&mut self, hook: StepHook, keeps_old_memory: bool) -> Result<bool> {
        self.integration.load_end(&mut self.system).map_err(|setback| self.explain(setback))?;
        let users = match hook {
            StepHook::PreOde => &mut self.pre_ode_users,
            StepHook::AcceptedStep => &mut self.accepted_step_users,
        };
        let at = (self.integration.end.time, &self.system.workspace);
        let shadow = keeps_old_memory.then_some(&mut self.shadow);
        let result = self.system.plan.run_step_hook(users, at, shadow, &mut self.effects);
        let wrote = self.heed_effects();
        result.map(|()| wrote)
    }

    pub(super) fn restart_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_restart) {
            self.integration.is_adaptive = !self.sizer.limits.is_fixed();
            self.stepper.restart(&Problem::new(&mut self.integration, &mut self.system));
        }
    }
}
