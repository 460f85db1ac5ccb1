//! One run without its observers, and the stages of its step.

use super::driver::StepLimits;
use super::events::EventDetector;
use super::trajectory::{DenseEvaluator, Trajectory};
use crate::base::time_tolerance;
use crate::error::Result;
use crate::object::store::StepHook;
use crate::object::{Effects, Shadow};
use crate::system::{Context, HookUsers};

/// A trajectory, and what happens between its steps: hooks and events.
pub(super) struct Simulation {
    pub trajectory: Trajectory,
    pub detector: EventDetector,
    /// The start, a jump or the end of a step has not yet been looked at for events.
    pub has_pending_events: bool,
    /// Who has stopped the run, and why.
    pub stop: Option<String>,
    pub start_time: f64,
    /// What hooks have asked for, and what they may know of the run.
    pub effects: Effects,
    /// The signals before any handler ran at this time. It is empty unless some input is delayed.
    pub before_events: Vec<f64>,
    /// Where the observers' points are evaluated. It is made when first needed.
    pub sample_point: Option<DenseEvaluator>,
    /// Where the guards' points are evaluated. It is there if the model has any.
    pub guard_point: Option<DenseEvaluator>,
    pre_ode_users: HookUsers,
    accepted_step_users: HookUsers,
    /// The memory as it was during the last step.
    shadow: Shadow,
}

/// Where a step ends, once its guards have been looked at.
#[derive(Clone, Copy)]
pub(super) struct StepEnd {
    pub time: f64,
    pub has_events: bool,
}

impl Simulation {
    pub fn new(trajectory: Trajectory) -> Self {
        let model = &*trajectory.model;
        let detector = EventDetector::new(model.handlers.crossings.clone());
        let before_len =
            if model.handlers.has_delayed_inputs { model.schedule.workspace_len } else { 0 };
        let mut simulation = Self {
            has_pending_events: true,
            stop: None,
            start_time: trajectory.context.time,
            effects: Effects::default(),
            before_events: vec![0.0; before_len],
            sample_point: None,
            guard_point: (!detector.is_empty()).then(|| DenseEvaluator::new(model)),
            pre_ode_users: HookUsers::new(StepHook::PreOde, model),
            accepted_step_users: HookUsers::new(StepHook::AcceptedStep, model),
            shadow: Shadow::new(&trajectory.context.held.stores),
            detector,
            trajectory,
        };
        simulation.start_afresh();
        simulation
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            trajectory: self.trajectory.try_clone()?,
            detector: self.detector.clone(),
            stop: self.stop.clone(),
            effects: self.effects.clone(),
            before_events: self.before_events.clone(),
            sample_point: self.sample_point.clone(),
            guard_point: self.guard_point.clone(),
            pre_ode_users: self.pre_ode_users.clone(),
            accepted_step_users: self.accepted_step_users.clone(),
            shadow: self.shadow.clone(),
            ..*self
        })
    }

    pub fn time(&self) -> f64 {
        self.trajectory.context.time
    }

    /// Says that the context has been changed other than by a step. Nothing carries over it: not
    /// the derivatives, the stepper's history, dense output or the guards' shapes.
    pub fn jump(&mut self) {
        self.trajectory.invalidate();
        self.detector.interrupt();
        self.has_pending_events = true;
        self.effects.follows_jump = true;
    }

    /// Makes a jump after which the step size starts anew, within these limits.
    pub fn restart_sizing(&mut self, limits: StepLimits) {
        self.trajectory.driver.restart_sizing(limits, self.trajectory.context.time);
        self.jump();
    }

    /// Goes to a snapshot. Both a reset and a restore begin with this.
    pub fn load(&mut self, snapshot: Context) {
        let Trajectory { context, driver, .. } = &mut self.trajectory;
        context.assign(snapshot);
        driver.step.adopt_tolerances(&context.registry);
        self.stop = None;
        self.start_afresh();
    }

    /// Forgets all that earlier steps have left outside the context.
    pub fn start_afresh(&mut self) {
        let trajectory = &mut self.trajectory;
        trajectory.driver.start_afresh(trajectory.context.time);
        trajectory.matrices.forget_pivots();
        trajectory.evaluator.forget_pivots();
        for dense in self.sample_point.iter_mut().chain(&mut self.guard_point) {
            dense.evaluator.forget_pivots();
        }
        self.detector.forget_sides();
        self.detector.forget_firings();
        self.jump();
    }

    /// Calls the step hooks of every object again, as a new engine does in its first step.
    pub fn forget_hook_users(&mut self) {
        self.pre_ode_users = HookUsers::new(StepHook::PreOde, &self.trajectory.model);
        self.accepted_step_users = HookUsers::new(StepHook::AcceptedStep, &self.trajectory.model);
    }

    /// Whether some timer's time has come at `time`.
    pub fn is_timer_due(&self, time: f64) -> bool {
        self.trajectory.context.held.next_timer() <= time + time_tolerance(time)
    }

    /// Moves the time to a target that is within rounding of it.
    pub fn slip_to(&mut self, target: f64) {
        self.trajectory.context.time = target;
        self.trajectory.driver.slip_to(target);
        self.has_pending_events |= self.is_timer_due(target);
    }

    /// Runs the `pre_ode` hooks.
    pub fn pre_step(&mut self) -> Result<()> {
        debug_assert!(!self.has_pending_events);
        self.trajectory.driver.start_counting();
        self.trajectory.driver.forget_dense_output();
        self.shadow.clear();
        if let Some(dense) = &mut self.sample_point {
            dense.time = None;
        }
        if !self.pre_ode_users.is_empty() {
            self.run_hook(StepHook::PreOde, false)?;
        }
        Ok(())
    }

    /// Takes the step.
    pub fn integrate(&mut self, target: f64) -> Result<()> {
        self.take_step(target)?;
        self.trajectory.driver.monitor_progress(self.trajectory.context.time, target);
        Ok(())
    }

    /// Finds where the step just taken must end.
    pub fn locate_events(&mut self, target: f64) -> Result<StepEnd> {
        let mut crossing = self.locate_crossing()?;
        if let Some(time) = crossing
            && self.has_leapt_a_pulse(time)
        {
            // The error estimate may have missed what the stages of the dense output met beyond
            // the guard, so the step is taken again to just past the crossing.
            let size = 1.001 * (time - self.trajectory.driver.step.start.time);
            self.detector.undo_scan();
            self.trajectory.drive(|driver, at| driver.reject_step(at, size));
            self.take_step(target)?;
            crossing = self.locate_crossing()?;
        }
        let time = crossing.unwrap_or(self.time());
        let has_events =
            crossing.is_some() || self.is_timer_due(time) || self.detector.any_condition_holds();
        Ok(StepEnd { time, has_events })
    }

    /// Cuts the step back to its end, unless an observer has stopped it earlier.
    pub fn end_step(&mut self, end: StepEnd) {
        if end.time < self.time()
            && let Some(dense) = &self.guard_point
        {
            self.trajectory.cut_back(end.time, dense);
            self.jump();
        }
        if self.trajectory.model.has_noise() {
            // Only a step that has been cut back has lost its dense output.
            let is_cut = self.trajectory.driver.dense_output_start().is_none();
            self.trajectory.context.noise.consume(self.trajectory.context.time, is_cut);
        }
        self.has_pending_events |= end.has_events;
    }

    /// Runs the `accepted_step` hooks. `goes_on` says that only `target` can end the advance here.
    pub fn post_step(&mut self, target: f64, goes_on: bool) -> Result<()> {
        // Only the step that an advance returns with can be looked into afterwards.
        if goes_on && target - self.time() > time_tolerance(self.time()) {
            self.trajectory.driver.forget_dense_output();
        }
        if self.accepted_step_users.is_empty() {
            return Ok(());
        }
        let keeps_old_memory = self.trajectory.driver.dense_output_start().is_some();
        let wrote_memory = self.run_hook(StepHook::AcceptedStep, keeps_old_memory);
        self.has_pending_events |=
            wrote_memory.inspect_err(|_| self.trajectory.driver.forget_dense_output())?;
        Ok(())
    }

    /// Acts on what hooks have asked for, and says whether they wrote memory.
    pub fn apply_effects(&mut self) -> bool {
        let Trajectory { context, driver, .. } = &mut self.trajectory;
        if std::mem::take(&mut self.effects.has_rescheduled) {
            context.held.find_next_timer();
        }
        if let Some(size) = self.effects.step_limit.take() {
            driver.limit_next_step(size);
        }
        if self.effects.wrote_memory {
            driver.step.forget_end();
            driver.step.model_changed = true;
        }
        std::mem::take(&mut self.effects.wrote_memory)
    }

    /// Writes the triggers' values at the accepted point to one of the detector's buffers.
    pub fn guards_at_present(
        &mut self,
        buffer: fn(&mut EventDetector) -> &mut [f64],
    ) -> Result<()> {
        self.trajectory.evaluate()?;
        let time = self.trajectory.evaluation_time();
        let Trajectory { model, context, evaluator, driver, .. } = &mut self.trajectory;
        let model = crate::system::Equations::new(model, &context.held);
        let is_fixed = driver.limits().is_fixed();
        let computed = model.compute_guards(
            time,
            &mut evaluator.workspace,
            buffer(&mut self.detector),
            is_fixed,
        );
        computed.map_err(|setback| self.trajectory.explain(setback))
    }

    /// The observers' evaluator, which is made if it is not there yet.
    pub fn sample_point(&mut self) -> &mut DenseEvaluator {
        self.sample_point.get_or_insert_with(|| DenseEvaluator::new(&self.trajectory.model))
    }

    /// Makes the observers' evaluator hold the signals at the present time or one in the last step.
    pub fn evaluate_sample(&mut self, time: f64) -> Result<()> {
        let dense =
            self.sample_point.get_or_insert_with(|| DenseEvaluator::new(&self.trajectory.model));
        self.trajectory.evaluate_inside(time, dense)
    }

    /// Runs `look` with the memory that the objects had at `time`, in the last step.
    pub fn with_memory_at<T>(&mut self, time: f64, look: impl FnOnce(&mut Self) -> T) -> T {
        let exchange = |simulation: &mut Self| {
            let Trajectory { context, driver, .. } = &mut simulation.trajectory;
            if time < context.time && simulation.shadow.swap(&mut context.held.stores) {
                driver.step.forget_end();
            }
        };
        exchange(self);
        let seen = look(self);
        exchange(self);
        seen
    }

    fn take_step(&mut self, target: f64) -> Result<()> {
        self.limit_step_after_rebound();
        let next_timer = self.trajectory.context.held.next_timer();
        self.trajectory.drive(|driver, at| driver.take_step(at, target, next_timer))?;
        self.effects.follows_jump = false;
        Ok(())
    }

    /// A step of first order misplaces a bounce that it does not resolve, so that the body passes
    /// its floor. Such steps therefore grow from a small part of the last flight.
    fn limit_step_after_rebound(&mut self) {
        let Some((limit, is_first_order)) = self.detector.rebound_limit(self.time()) else {
            return;
        };
        let capabilities = self.trajectory.driver.stepper().capabilities();
        let is_linear = capabilities.is_second_order && is_first_order;
        if capabilities.order < 2
            || is_linear
            || capabilities.is_multistep
            || self.trajectory.model.has_noise()
        {
            self.trajectory.driver.limit_next_step(limit);
        }
    }

    /// The time of the first crossing in the step just taken, whose point the guards' evaluator
    /// then holds. If the guards cannot be evaluated, the step is taken back.
    fn locate_crossing(&mut self) -> Result<Option<f64>> {
        if self.detector.is_empty() {
            return Ok(None);
        }
        let located =
            self.guards_at_present(EventDetector::end_values).and_then(|()| self.scan_step());
        if located.is_err() {
            self.trajectory.drive(|driver, at| driver.undo_step(at));
            self.detector.forget_sides();
            self.jump();
        }
        located
    }

    fn scan_step(&mut self) -> Result<Option<f64>> {
        let trajectory = &mut self.trajectory;
        let Some(dense) = &mut self.guard_point else { return Ok(None) };
        let step = trajectory.driver.step.start.time..trajectory.context.time;
        let is_fixed = trajectory.driver.limits().is_fixed();
        self.detector.locate(step, &mut |time, values| {
            trajectory.driver.step.stats.evaluations += 1;
            trajectory.evaluate_inside(time, dense)?;
            let model = trajectory.equations();
            let computed =
                model.compute_guards(time, &mut dense.evaluator.workspace, values, is_fixed);
            computed.map_err(|setback| model.explain(setback).at_time(time))
        })
    }

    /// Whether a step with stages of its own has leapt the whole stretch beyond the guard that
    /// fires at `time`.
    fn has_leapt_a_pulse(&self, time: f64) -> bool {
        let driver = &self.trajectory.driver;
        driver.step.is_adaptive
            && !driver.stepper().capabilities().is_multistep
            && time - driver.step.start.time > 1e-6 * driver.step.size
            && self.detector.is_back_at_end()
    }

    /// Runs a step hook, and says whether it wrote memory.
    fn run_hook(&mut self, hook: StepHook, keeps_old_memory: bool) -> Result<bool> {
        self.trajectory.evaluate()?;
        let users = match hook {
            StepHook::PreOde => &mut self.pre_ode_users,
            StepHook::AcceptedStep => &mut self.accepted_step_users,
        };
        let Trajectory { model, context, evaluator, driver, .. } = &mut self.trajectory;
        self.effects.step_is_fixed = driver.limits().is_fixed();
        let at = (context.time, &evaluator.workspace);
        let shadow = keeps_old_memory.then_some(&mut self.shadow);
        let result = model.run_step_hook(users, &mut context.held, at, shadow, &mut self.effects);
        let wrote_memory = self.apply_effects();
        result.map(|()| wrote_memory)
    }
}
