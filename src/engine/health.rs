//! Warns of a run that goes on, but crawls, blows up or puts out NaN.

use crate::base::time_tolerance;
use crate::error::Number;
use crate::system::CompiledModel;

use super::trajectory::Trajectory;

/// How many steps a pace is judged by.
const WINDOW: u64 = 2048;
/// More steps than this take hours, even of a small model.
const TOO_MANY_STEPS: f64 = 1e10;
/// This many steps are too many if they are not the model's usual ones.
const MANY_STEPS: f64 = 1e7;
/// A fixed step that is cut in half of this many steps is no longer the one that was asked for.
const FIXED_WINDOW: u64 = 128;
/// After the first few, the states' size is looked at once in this many fixed steps.
const STRIDE: u64 = 16;

/// What has ended a step, if it was not the error in the states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EndCause {
    /// This scalar of a trigger.
    Guard(usize),
    Object(usize),
    Timer,
}

/// Watches a run. It changes nothing, and gives each kind of warning once.
#[derive(Clone, Debug, Default)]
pub(super) struct HealthMonitor {
    /// What has ended the step under way.
    pub end_cause: Option<EndCause>,
    steps: u64,
    pace: Pace,
    cut_steps: u64,
    growth: Growth,
    has_warned_of_pace: bool,
    has_warned_of_growth: bool,
    has_warned_of_nan: bool,
    has_warned_of_trace: bool,
    has_warned_of_tick: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Pace {
    /// The time that the window's steps have covered, and the run's rejected steps before them.
    covered: f64,
    rejected_before: u64,
    /// How many of them were ended by something else than their error, and the last of those.
    limited_steps: u64,
    end_cause: Option<EndCause>,
    longest_step: f64,
}

/// Tells exponential growth, which gains its powers of ten at a steady rate, from polynomial growth.
#[derive(Clone, Copy, Debug, Default)]
struct Growth {
    /// The size after the first step, or 1 if that is greater.
    first: f64,
    /// The size when it last had grown tenfold, the step of that, and the steps that it took.
    level: f64,
    step: u64,
    interval: u64,
    /// How often in a row it has done so without slowing down, and from which size.
    streak: u32,
    streak_start: f64,
}

impl Growth {
    /// Notes the states' size after a step, and says whether they grow without bound.
    fn is_unbounded(&mut self, step: u64, size: f64, stride: u64) -> bool {
        if self.first == 0.0 {
            self.first = size.max(1.0);
        }
        if size > 10.0 * self.level {
            let interval = step - self.step;
            if self.level == 0.0 || interval > self.interval + self.interval / 4 + stride {
                (self.streak, self.streak_start) = (0, size);
            }
            (self.level, self.step, self.interval) = (size, step, interval);
            self.streak += 1;
        }
        let is_exponential = self.streak > 3 && size > 1e8 * self.streak_start;
        size > self.first * if is_exponential { 1e6 } else { 1e30 }
    }
}

impl HealthMonitor {
    /// Counts the step that has just ended, on the way to `target`, which may be infinite.
    #[inline]
    pub fn count_step(&mut self, trajectory: &Trajectory, target: f64) {
        let (driver, time) = (&trajectory.driver, trajectory.context.time);
        let size = time - driver.step.start.time;
        self.steps += 1;
        self.pace.covered += size;
        self.pace.longest_step = self.pace.longest_step.max(size);
        if let Some(end_cause) = self.end_cause.take() {
            self.pace.limited_steps += 1;
            self.pace.end_cause = Some(end_cause);
        }
        if driver.limits().is_fixed() {
            self.count_fixed_step(trajectory, time == target);
        }
        if self.steps.is_multiple_of(WINDOW) {
            self.has_warned_of_pace =
                self.has_warned_of_pace || self.warn_of_pace(trajectory, target);
            let rejected_before = driver.stats().rejected_steps;
            self.pace =
                Pace { rejected_before, longest_step: self.pace.longest_step, ..Pace::default() };
        }
    }

    /// Warns if one of the outputs among these `signals` is NaN.
    pub fn check_outputs(&mut self, model: &CompiledModel, time: f64, signals: &[f64]) {
        let first = model.constants.end;
        let outputs = signals.get(first..).unwrap_or_default();
        // A fold has no early exit, so it is vectorised.
        if self.has_warned_of_nan || !outputs.iter().fold(false, |any, value| any | value.is_nan())
        {
            return;
        }
        let mut offsets = (first..signals.len()).filter(|&offset| signals[offset].is_nan());
        if let Some(output) = offsets.find_map(|offset| model.signal_culprit(offset)) {
            log::warn!("at t = {} `{output}` is NaN", Number(time));
            self.has_warned_of_nan = true;
        }
    }

    /// Warns of a sampled object whose tick an advance of zero has left for the next advance.
    pub fn check_ticks(&mut self, Trajectory { model, context, .. }: &Trajectory) {
        if self.has_warned_of_tick {
            return;
        }
        let now = context.time + time_tolerance(context.time);
        let waiting = model.handlers.entries.iter().find(|entry| {
            let states = context.held.stores.timers[entry.timers.clone()].iter();
            let mut timers = states.zip(&model.directory.interface(entry.object).timers);
            timers.any(|(state, timer)| {
                timer.is_periodic && (state.is_due || state.next_declared() <= now)
            })
        });
        if let Some(entry) = waiting {
            log::warn!(
                "at t = {} an advance of zero has left the tick of {} to the next advance, so its outputs are still those from before the tick: attach an observer that is due now to have it handled",
                Number(context.time),
                model.directory.describe(entry.object)
            );
            self.has_warned_of_tick = true;
        }
    }

    /// Warns that the scalar at `offset` could not be traced in the step that ends at `time`.
    pub fn warn_of_trace(&mut self, model: &CompiledModel, time: f64, offset: usize) {
        if !std::mem::replace(&mut self.has_warned_of_trace, true) {
            let signal =
                model.signal_culprit(offset).map_or("an input".to_owned(), |it| format!("`{it}`"));
            log::warn!(
                "at t = {} {signal} is too rough to be followed between steps, so a delay or a derivative of it misses its tolerance: sample or filter it first",
                Number(time)
            );
        }
    }

    fn count_fixed_step(&mut self, trajectory: &Trajectory, is_last: bool) {
        let (driver, time) = (&trajectory.driver, Number(trajectory.context.time));
        let fixed = Number(driver.limits().fixed);
        self.cut_steps += u64::from(driver.is_cutting_fixed_step());
        if self.cut_steps == FIXED_WINDOW / 2
            && !std::mem::replace(&mut self.has_warned_of_pace, true)
        {
            log::warn!(
                "at t = {time} `{}` has had to cut the fixed step of {fixed} to about {:.0e}: the motion may be blocked or blowing up, so check the results from here{}",
                driver.stepper().name(),
                driver.step.size,
                fastest_state(trajectory)
            );
        }
        if self.steps.is_multiple_of(FIXED_WINDOW) {
            self.cut_steps = 0;
        }
        let stride = if self.steps < 4 * STRIDE { 1 } else { STRIDE };
        if self.has_warned_of_growth || !(is_last || self.steps.is_multiple_of(stride)) {
            return;
        }
        let states = trajectory.context.states();
        let size = states
            .iter()
            .fold(0.0, |size: f64, state| if state.abs() > size { state.abs() } else { size });
        if self.growth.is_unbounded(self.steps, size, stride) {
            self.has_warned_of_growth = true;
            let largest = states.iter().position(|state| state.abs() == size);
            let state = largest.and_then(|offset| trajectory.model.signal_culprit(offset));
            log::warn!(
                "at t = {time} {} has grown to {size:.0e} and keeps growing: if the model is stable, `{}` is not with a fixed step of {fixed}, so shorten the step or let it adapt",
                state.map_or("a state".to_owned(), |state| format!("`{state}`")),
                driver.stepper().name(),
            );
        }
    }

    /// Warns if the pace is too slow, and says whether it did.
    #[cold]
    fn warn_of_pace(&self, trajectory: &Trajectory, target: f64) -> bool {
        let Pace { covered, rejected_before, limited_steps, end_cause, longest_step } = self.pace;
        let (driver, time) = (&trajectory.driver, trajectory.context.time);
        let mean = covered / WINDOW as f64;
        let steps_left = if target.is_finite() { (target - time) / mean } else { 0.0 };
        let rejected = driver.stats().rejected_steps.saturating_sub(rejected_before);
        let end_cause = end_cause.filter(|_| 4 * limited_steps > WINDOW);
        let struggles = 10 * rejected > WINDOW;
        let has_stalled = !driver.limits().is_fixed()
            && end_cause != Some(EndCause::Timer)
            && if steps_left > MANY_STEPS {
                struggles || 1e4 * mean < longest_step
            } else {
                struggles && 1e5 * mean < longest_step
            };
        let model = &trajectory.model;
        let culprit = || match end_cause {
            Some(EndCause::Guard(scalar)) => model
                .scalar_trigger_culprit(scalar)
                .map_or_else(String::new, |guard| format!("; `{guard}` keeps ending them")),
            Some(EndCause::Object(object)) => {
                format!("; {} limits them", model.directory.describe(object))
            }
            Some(EndCause::Timer) => "; a timer keeps ending them".to_owned(),
            None if driver.limits().is_fixed() => String::new(),
            None => fastest_state(trajectory),
        };
        let (time, end) = (Number(time), Number(target));
        if has_stalled {
            let outlook = if steps_left > 0.0 {
                format!(", and at that pace t = {end} is {steps_left:.0e} steps away")
            } else {
                String::new()
            };
            log::warn!(
                "at t = {time} the run has stalled: the steps are about {mean:.0e}{outlook}{}. Look for a discontinuity that the motion slides along, such as `signum` friction, and smooth it or give it a guard",
                culprit()
            );
        } else if steps_left > TOO_MANY_STEPS {
            log::warn!(
                "at t = {time} the steps are about {mean:.0e}, and at that pace t = {end} is {steps_left:.0e} steps away: look for a mistyped step, period, mass or stiffness{}",
                culprit()
            );
        } else {
            return false;
        }
        true
    }
}

/// The end of a warning, which names the state that has most to do with the step's size.
fn fastest_state(trajectory: &Trajectory) -> String {
    let step = &trajectory.driver.step;
    let rate = step.last_culprit.or_else(|| step.fastest());
    rate.map_or_else(String::new, |rate| {
        format!("; the hardest state is `{}`", trajectory.model.rate_culprit(rate))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_ever_unbounded(size: impl Fn(f64) -> f64) -> bool {
        let mut growth = Growth::default();
        let mut steps = (1..100_000_u64).filter(|step| *step < 64 || step % STRIDE == 0);
        steps.any(|step| {
            growth.is_unbounded(step, size(step as f64), if step < 64 { 1 } else { STRIDE })
        })
    }

    #[test]
    fn exponential_growth_is_unbounded_and_a_power_of_the_time_is_not() {
        assert!(is_ever_unbounded(|step| (3e-4 * step).exp()));
        assert!(is_ever_unbounded(|step| 1e-3 * 1.5_f64.powf(step.min(70.0))));
        assert!(!is_ever_unbounded(|step| step.powi(4)));
        assert!(!is_ever_unbounded(|step| 1e6 * (step - 500.0).max(0.0).powi(3)));
        assert!(!is_ever_unbounded(|step| if step > 700.0 { 1e20 } else { 1e-3 }));
    }
}
