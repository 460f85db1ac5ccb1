//! One run without its observers, and what happens before and after its steps.

use super::driver::StepLimits;
use super::events::EventDetector;
use super::health::HealthMonitor;
use super::tape::Tape;
use super::tracer::Tracer;
use super::trajectory::{DenseEvaluator, Trajectory};
use crate::base::time_tolerance;
use crate::error::Result;
use crate::object::store::StepHook;
use crate::object::{Effects, GuardSettings, Shadow};
use crate::system::{Context, Equations, HookUsers};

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
    /// The handlers that have something to handle, in the order in which they run.
    pub pending_handlers: Vec<u32>,
    /// Where the observers' points are evaluated. It is made when first needed.
    pub sample_point: Option<DenseEvaluator>,
    /// Where the points of guards and traces are evaluated. It is made when first needed.
    pub guard_point: Option<DenseEvaluator>,
    pub tracer: Tracer,
    pub health: HealthMonitor,
    /// It is there while the run is being differentiated.
    pub tape: Option<Box<Tape>>,
    pub review_users: HookUsers,
    check_start_users: HookUsers,
    pub pre_ode_users: HookUsers,
    accepted_step_users: HookUsers,
    /// The memory as it was during the last step.
    shadow: Shadow,
    /// The step has been cut back, but its switches are held until the `accepted_step` hooks have run.
    owes_release: bool,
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
        let detector = EventDetector::new(model.handlers.triggers.clone());
        let before_len =
            if model.handlers.has_delayed_inputs { model.schedule.workspace_len } else { 0 };
        let timer_count = model.handlers.of_timers.len();
        // A trace is of use only to an object with memory.
        let may_trace = !trajectory.context.held.stores.cells.is_empty();
        let mut simulation = Self {
            has_pending_events: true,
            stop: None,
            start_time: trajectory.context.time,
            effects: Effects::default(),
            before_events: vec![0.0; before_len],
            pending_handlers: Vec::with_capacity(detector.fired().len() + timer_count),
            sample_point: None,
            guard_point: (!detector.is_empty() || may_trace).then(|| DenseEvaluator::new(model)),
            tracer: Tracer::default(),
            health: HealthMonitor::default(),
            tape: None,
            review_users: HookUsers::new(StepHook::Review, model),
            check_start_users: HookUsers::new(StepHook::CheckStart, model),
            pre_ode_users: HookUsers::new(StepHook::PreOde, model),
            accepted_step_users: HookUsers::new(StepHook::AcceptedStep, model),
            shadow: Shadow::new(&trajectory.context.held.stores),
            owes_release: false,
            detector,
            trajectory,
        };
        if may_trace {
            simulation.tracer.reserve(&mut simulation.effects.traces);
        }
        simulation.start_afresh();
        simulation
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            trajectory: self.trajectory.try_clone()?,
            detector: self.detector.clone(),
            stop: self.stop.clone(),
            effects: Effects { writes: None, ..self.effects.clone() },
            tape: None,
            before_events: self.before_events.clone(),
            pending_handlers: Vec::with_capacity(self.pending_handlers.capacity()),
            sample_point: self.sample_point.clone(),
            guard_point: self.guard_point.clone(),
            tracer: self.tracer.clone(),
            health: self.health.clone(),
            review_users: self.review_users.clone(),
            check_start_users: self.check_start_users.clone(),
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
    /// the derivatives, the stepper's history, dense output, the guards' shapes or the held sides.
    pub fn jump(&mut self) {
        self.jump_with_held_sides();
        self.trajectory.context.held.stores.sides.fill(None);
    }

    fn jump_with_held_sides(&mut self) {
        self.trajectory.invalidate();
        self.detector.interrupt();
        self.has_pending_events = true;
        self.effects.follows_jump = true;
    }

    /// Makes a jump after which the step size starts anew, within these limits.
    pub fn restart_sizing(&mut self, limits: StepLimits) {
        self.trajectory.driver.restart_sizing(limits, self.trajectory.context.time);
        self.health = HealthMonitor::default();
        self.effects.breakpoint = None;
        self.effects.step_limit = None;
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
        trajectory.written.forget();
        trajectory.matrices.forget_pivots();
        trajectory.evaluator.forget_pivots();
        for dense in self.sample_point.iter_mut().chain(&mut self.guard_point) {
            dense.evaluator.forget_pivots();
        }
        self.detector.forget_sides();
        self.detector.forget_firings();
        self.health = HealthMonitor::default();
        self.effects.breakpoint = None;
        self.effects.step_limit = None;
        self.effects.overruled.clear();
        self.tracer.forget_noise();
        self.jump();
    }

    /// Calls the step hooks of every object again, as a new engine does in its first step.
    pub fn forget_hook_users(&mut self) {
        self.review_users = HookUsers::new(StepHook::Review, &self.trajectory.model);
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
    #[inline]
    pub fn pre_step(&mut self) -> Result<()> {
        debug_assert!(!self.has_pending_events);
        self.trajectory.driver.start_counting();
        self.trajectory.driver.forget_dense_output();
        self.trajectory.context.held.writes.is_fresh.fill(false);
        self.shadow.clear();
        if let Some(dense) = &mut self.sample_point {
            dense.time = None;
        }
        if self.hold_switches() {
            self.trajectory.driver.step.forget_end();
        }
        if self.trajectory.driver.step.stats.steps == 0 {
            self.run_hook(StepHook::CheckStart, false)?;
        }
        if !self.pre_ode_users.is_empty() {
            self.effects.traces.asked.clear();
            self.run_hook(StepHook::PreOde, false)?;
            self.effects.traces.prepare();
        }
        self.trajectory.accept_unknowns()
    }

    /// Cuts the step back to its end, unless an observer has stopped it earlier.
    #[inline]
    pub fn end_step(&mut self, end: StepEnd, target: f64) {
        if end.time < self.time()
            && let Some(dense) = &self.guard_point
        {
            self.trajectory.cut_back(end.time, dense);
            // A fixed step has no traces, so only the held sides can show the `accepted_step` hooks
            // how a signal has ended before its jump.
            self.owes_release =
                self.trajectory.driver.limits().is_fixed() && !self.accepted_step_users.is_empty();
            if self.owes_release { self.jump_with_held_sides() } else { self.jump() }
        }
        if self.trajectory.model.has_noise() {
            // Only a step that has been cut back has lost its dense output.
            let is_cut = self.trajectory.driver.dense_output_start().is_none();
            self.trajectory.context.noise.consume(self.trajectory.context.time, is_cut);
        }
        self.has_pending_events |= end.has_events;
        self.health.count_step(&self.trajectory, target);
    }

    /// Runs the `accepted_step` hooks. `goes_on` says that only `target` can end the advance here.
    #[inline]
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
        if std::mem::take(&mut self.owes_release) {
            self.release_switches();
        }
        self.has_pending_events |=
            wrote_memory.inspect_err(|_| self.trajectory.driver.forget_dense_output())?;
        Ok(())
    }

    /// Runs the `settle` hooks, which see these values in the place of the outputs at their offsets.
    pub fn settle(&mut self, forced: Vec<(usize, f64)>) -> Result<()> {
        self.jump();
        self.trajectory.evaluator.workspace.forced = forced;
        let settled = self.run_hook(StepHook::Settle, false);
        self.trajectory.evaluator.workspace.forced.clear();
        settled.map(drop)
    }

    /// Acts on what hooks have asked for, and says whether they wrote memory.
    #[inline]
    pub fn apply_effects(&mut self) -> bool {
        let Trajectory { context, driver, .. } = &mut self.trajectory;
        if std::mem::take(&mut self.effects.has_rescheduled) {
            context.held.find_next_timer();
        }
        if let Some((size, _)) = self.effects.step_limit {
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
        let settings = self.guard_settings();
        let Trajectory { model, context, evaluator, .. } = &mut self.trajectory;
        let values = buffer(&mut self.detector);
        let model = Equations::new(model, &context.held);
        let computed = model.compute_guards(time, &mut evaluator.workspace, values, settings);
        computed.map_err(|setback| self.trajectory.explain(setback))
    }

    pub fn guard_settings(&self) -> GuardSettings {
        let Trajectory { context, driver, .. } = &self.trajectory;
        GuardSettings {
            step_is_fixed: driver.limits().is_fixed(),
            tolerances: context.registry.tolerances(),
        }
    }

    /// Brings up to date what hooks may know of the run.
    pub fn inform_hooks(&mut self) {
        GuardSettings {
            step_is_fixed: self.effects.step_is_fixed,
            tolerances: self.effects.tolerances,
        } = self.guard_settings();
    }

    /// The observers' evaluator, which is made if it is not there yet.
    pub fn sample_point(&mut self) -> &mut DenseEvaluator {
        self.sample_point.get_or_insert_with(|| DenseEvaluator::early(&self.trajectory.model))
    }

    /// Makes the observers' evaluator hold the signals at the present time or one in the last step.
    pub fn evaluate_sample(&mut self, time: f64) -> Result<()> {
        let dense =
            self.sample_point.get_or_insert_with(|| DenseEvaluator::early(&self.trajectory.model));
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

    /// Runs a step hook, and says whether it wrote memory.
    fn run_hook(&mut self, hook: StepHook, keeps_old_memory: bool) -> Result<bool> {
        self.trajectory.evaluate()?;
        self.inform_hooks();
        let mut settle_users;
        let users = match hook {
            StepHook::Settle => {
                settle_users = HookUsers::new(hook, &self.trajectory.model);
                &mut settle_users
            }
            StepHook::CheckStart => &mut self.check_start_users,
            StepHook::PreOde => &mut self.pre_ode_users,
            StepHook::Review => &mut self.review_users,
            StepHook::AcceptedStep => &mut self.accepted_step_users,
        };
        let Trajectory { model, context, evaluator, .. } = &mut self.trajectory;
        let at = (context.time, &evaluator.workspace);
        let shadow = keeps_old_memory.then_some(&mut self.shadow);
        let result = model.run_step_hook(users, &mut context.held, at, shadow, &mut self.effects);
        if let (Some(tape), Some(writes)) = (&mut self.tape, &mut self.effects.writes) {
            tape.hook_writes.extend(writes.drain(..).map(|write| (write, tape.follows_jump)));
        }
        let wrote_memory = self.apply_effects();
        result.map(|()| wrote_memory)
    }
}
