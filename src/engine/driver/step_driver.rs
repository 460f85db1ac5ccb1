//! Takes steps, takes them back and interpolates them.

use serde::{Deserialize, Serialize};

use super::sizer::{Sizer, StepLimits};
use super::tries::Tries;
use crate::archive::Archive;
use crate::base::threads::Pool;
use crate::base::time_tolerance;
use crate::error::Result;
use crate::registry::StateRegistry;
use crate::stepper::{
    Dynamics, NoiseCheck, Problem, StateBounds, Stats, StepError, StepState, Stepper,
    StiffnessWatch, Trial,
};

/// A model and its accepted point, which a step moves on.
pub(crate) struct Present<'a> {
    pub model: &'a mut dyn Dynamics,
    pub time: &'a mut f64,
    pub states: &'a mut [f64],
}

/// Where a step is headed.
#[derive(Clone, Copy)]
pub(crate) struct Heading {
    /// The step lands on this time if it can. It may be infinite.
    pub target: f64,
    /// It ends no later than this, where the model's equations change.
    pub next_timer: f64,
    /// It fails at the first point that the model refuses, as the caller has another way to try.
    pub gives_up_early: bool,
}

/// The stepper, and all that it takes to make steps of its tries. It knows nothing of objects.
pub(crate) struct StepDriver {
    stepper: Box<dyn Stepper>,
    pub step: StepState,
    sizer: Sizer,
    /// It is there if the model has noise.
    noise_check: Option<NoiseCheck>,
    /// Where the steps of a large model are taken.
    pool: Option<Pool>,
    /// Some point has been rejected, so the end of each step is evaluated before it is accepted.
    checks_ends: bool,
    /// The stepper's history does not lead to the accepted point.
    needs_restart: bool,
    /// The stepper can interpolate the step that led to the accepted point.
    has_dense_output: bool,
    stats_before_step: Stats,
    last_step_stats: Stats,
}

/// What the last bits of later steps depend on, as a checkpoint has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedDriver {
    stepper: Archive,
    needs_restart: bool,
    sizer: Sizer,
    last_size: f64,
    last_step_stats: Stats,
    watch: StiffnessWatch,
    model_changed: bool,
    checks_ends: bool,
}

impl StepDriver {
    /// `noise_len` is the number of scalars in the noise's tangents.
    pub fn new(
        stepper: Box<dyn Stepper>,
        limits: StepLimits,
        (time, registry, bounds): (f64, &StateRegistry, StateBounds),
        noise_len: usize,
        pool: Option<Pool>,
    ) -> Self {
        let step = StepState::new(time, registry, bounds);
        Self {
            stepper,
            noise_check: (noise_len > 0)
                .then(|| NoiseCheck::new(step.start.rates.len(), noise_len)),
            step,
            sizer: Sizer::new(limits, time),
            pool,
            checks_ends: false,
            needs_restart: true,
            has_dense_output: false,
            stats_before_step: Stats::default(),
            last_step_stats: Stats::default(),
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            stepper: clone_stepper(&*self.stepper)?,
            step: self.step.clone(),
            noise_check: self.noise_check.clone(),
            pool: self.pool.clone(),
            ..*self
        })
    }

    pub fn stepper(&self) -> &dyn Stepper {
        &*self.stepper
    }

    pub fn limits(&self) -> StepLimits {
        self.sizer.limits
    }

    pub fn stats(&self) -> Stats {
        self.step.stats
    }

    pub fn last_step_stats(&self) -> Stats {
        self.last_step_stats
    }

    /// When the last step began, if it can still be interpolated.
    pub fn dense_output_start(&self) -> Option<f64> {
        self.has_dense_output.then_some(self.step.start.time)
    }

    /// Whether `target` is too close to be worth a step.
    pub fn is_within_rounding(&self, time: f64, target: f64) -> bool {
        target - time <= time_tolerance(time).min(1e-6 * self.step.size)
    }

    /// Gives the old stepper back. `restart_sizing` must follow.
    pub fn replace_stepper(&mut self, stepper: Box<dyn Stepper>) -> Box<dyn Stepper> {
        std::mem::replace(&mut self.stepper, stepper)
    }

    /// Keeps the next step from being longer than `size`.
    pub fn limit_next_step(&mut self, size: f64) {
        self.sizer.limit_next(size);
    }

    /// Says that the accepted point or the model has jumped, so that no history leads to it.
    pub fn invalidate(&mut self) {
        self.step.forget_end();
        self.has_dense_output = false;
        self.needs_restart = true;
        if self.stepper.capabilities().is_multistep {
            self.sizer.next = None;
        }
    }

    pub fn forget_dense_output(&mut self) {
        self.has_dense_output = false;
    }

    /// Forgets the step sizes so far, and starts a new grid at `time`.
    pub fn restart_sizing(&mut self, limits: StepLimits, time: f64) {
        self.sizer = Sizer::new(limits, time);
    }

    /// Forgets all that it has learnt of the run, but for the counters.
    pub fn start_afresh(&mut self, time: f64) {
        self.restart_sizing(self.sizer.limits, time);
        self.invalidate();
        self.checks_ends = false;
        self.last_step_stats = Stats::default();
        self.step.size = 0.0;
        self.step.t_stop = f64::INFINITY;
        self.step.watch = StiffnessWatch::default();
        self.step.model_changed = false;
    }

    pub fn restart_if_needed(&mut self, at: &mut Present) {
        if std::mem::take(&mut self.needs_restart) {
            self.step.is_adaptive = !self.sizer.limits.is_fixed();
            self.stepper.restart(&Problem::new(&mut self.step, at.model, *at.time, at.states));
        }
    }

    /// Starts to count the work of one step, its hooks and events included.
    pub fn start_counting(&mut self) {
        self.stats_before_step = self.step.stats;
    }

    pub fn finish_counting(&mut self) {
        self.last_step_stats = self.step.stats - self.stats_before_step;
    }

    /// Takes one step. After an error the accepted point is as it was.
    pub fn take_step(&mut self, mut at: Present, heading: Heading) -> Result<()> {
        let Heading { target, next_timer, gives_up_early } = heading;
        self.restart_if_needed(&mut at);
        // The model's equations change at the timer, so the last stage stays just before it.
        self.step.t_stop = next_timer.next_down();
        let goal =
            if next_timer < target - time_tolerance(next_timer) { next_timer } else { target };
        match self.pool.clone() {
            Some(pool) => pool.run(|| self.step_to(at, goal, gives_up_early)),
            None => self.step_to(at, goal, gives_up_early),
        }
    }

    /// Whether the stepper has cut the fixed step to less than a tenth.
    pub fn is_cutting_fixed_step(&self) -> bool {
        self.sizer.next.is_some_and(|next| 10.0 * next < self.sizer.limits.fixed)
    }

    /// Whether a step from `time` can be shorter than `size`.
    pub fn can_shrink_below(&self, time: f64, size: f64) -> bool {
        size > 4.0 * self.sizer.smallest(time)
    }

    /// Goes back to the start of the step just taken.
    pub fn undo_step(&mut self, at: Present) {
        *at.time = self.step.undo(at.states);
        self.sizer.cut_back(*at.time, self.step.size);
        self.has_dense_output = false;
        self.needs_restart = true;
        self.step.forget_end();
    }

    /// Counts the step just taken as rejected, and goes back to take one of at most `size`.
    pub fn reject_step(&mut self, at: Present, size: f64) {
        self.undo_step(at);
        self.step.stats.steps -= 1;
        self.step.stats.rejected_steps += 1;
        self.limit_next_step(size);
    }

    /// Says that the step just taken has been ended early, at `time`.
    pub fn cut_back(&mut self, time: f64) {
        debug_assert!(time >= self.step.start.time);
        self.sizer.cut_back(time, self.step.size);
    }

    /// Says that the time has been moved to a target that was within rounding.
    pub fn slip_to(&mut self, time: f64) {
        self.step.forget_end();
        self.sizer.landed(time);
    }

    /// Writes the states at `time` in the last step. `displacement` is scratch.
    pub fn interpolate(
        &mut self,
        at: Present,
        (interpolant, time): (Interpolant, f64),
        displacement: &mut [f64],
        states: &mut [f64],
    ) -> Trial<()> {
        if time >= *at.time {
            states.copy_from_slice(at.states);
            return Ok(());
        }
        debug_assert!(self.has_dense_output);
        let start = self.step.start.time;
        let fraction = (time - start) / (*at.time - start);
        let mut problem = Problem::new(&mut self.step, at.model, *at.time, at.states);
        match interpolant {
            Interpolant::Own => self.stepper.interpolate(&mut problem, fraction, displacement)?,
            Interpolant::Cubic => problem.hermite(fraction, displacement)?,
            Interpolant::Chord => problem.chord(fraction, displacement),
        }
        self.step.retract(displacement, states);
        Ok(())
    }

    pub fn save(&self) -> Result<SavedDriver> {
        Ok(SavedDriver {
            stepper: self.stepper.save()?,
            needs_restart: self.needs_restart,
            sizer: self.sizer,
            last_size: self.step.size,
            last_step_stats: self.last_step_stats,
            watch: self.step.watch,
            model_changed: self.step.model_changed,
            checks_ends: self.checks_ends,
        })
    }

    /// Takes back what `save` gave, and says whether it fits.
    pub fn restore(&mut self, mut at: Present, saved: &SavedDriver) -> bool {
        if saved.sizer.limits != self.sizer.limits {
            return false;
        }
        self.restart_if_needed(&mut at);
        let problem = Problem::new(&mut self.step, at.model, *at.time, at.states);
        // A stepper that was waiting for a restart may never have been sized.
        if self.stepper.load(&problem, &saved.stepper).is_err() && !saved.needs_restart {
            return false;
        }
        self.needs_restart = saved.needs_restart;
        self.sizer = saved.sizer;
        self.step.size = saved.last_size;
        self.last_step_stats = saved.last_step_stats;
        self.step.watch = saved.watch;
        self.step.model_changed = saved.model_changed;
        self.checks_ends = saved.checks_ends;
        true
    }

    fn step_to(&mut self, at: Present, goal: f64, gives_up_early: bool) -> Result<()> {
        let start = *at.time;
        debug_assert!(goal > start && !self.needs_restart);
        self.has_dense_output = false;
        self.step.begin(start, at.states);
        let mut tries = Tries {
            stepper: &mut *self.stepper,
            sizer: &mut self.sizer,
            checks_ends: &mut self.checks_ends,
            needs_restart: &mut self.needs_restart,
            gives_up_early,
            problem: Problem::new(&mut self.step, at.model, start, at.states),
        };
        let begun = self.noise_check.as_mut().map_or(Ok(()), |check| tries.begin_noise(check));
        match begun.and_then(|()| tries.run(goal)) {
            Ok(end) => {
                debug_assert!(start < end && end <= goal);
                *at.time = end;
                self.step.stats.steps += 1;
                self.step.model_changed = false;
                self.has_dense_output = true;
                if self.needs_restart && self.stepper.capabilities().is_multistep {
                    self.sizer.next = None;
                }
                Ok(())
            }
            Err(error) => {
                self.step.undo(at.states);
                if !gives_up_early || self.stepper.capabilities().is_multistep {
                    self.sizer.next = None;
                }
                self.needs_restart = true;
                Err(error.at_time(start))
            }
        }
    }
}

/// How to fill in a step. The cruder ways stay closer to its ends.
#[derive(Clone, Copy)]
pub(crate) enum Interpolant {
    Own,
    Cubic,
    Chord,
}

pub(crate) fn clone_stepper(stepper: &dyn Stepper) -> Result<Box<dyn Stepper>> {
    let refusal = || StepError::StepperNotCloneable { method: stepper.name().to_owned() }.into();
    stepper.try_clone().ok_or_else(refusal)
}
