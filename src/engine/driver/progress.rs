//! Warns of a run that goes on, but so slowly that it looks like a hang.

use super::sizer::Sizer;
use crate::error::Number;

/// How many steps a pace is judged by.
const WINDOW: u64 = 2048;
/// More steps than this take hours, even of a small model.
const TOO_MANY_STEPS: f64 = 1e10;
/// A fixed step that is cut into more parts than this is no longer the one that was asked for.
const TOO_MANY_PARTS: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ProgressMonitor {
    steps: u64,
    covered: f64,
    cut_steps: u64,
    has_warned: bool,
}

impl ProgressMonitor {
    /// Counts a step of `size` that has reached `time` on the way to `target`, which may be infinite.
    pub fn count(&mut self, sizer: &Sizer, method: &str, size: f64, time: f64, target: f64) {
        let fixed = sizer.limits.fixed;
        self.steps += 1;
        self.covered += size;
        self.cut_steps += u64::from(sizer.next.is_some_and(|next| TOO_MANY_PARTS * next < fixed));
        if self.steps == WINDOW {
            let has_warned = self.has_warned || self.warn(method, fixed, time, target);
            *self = Self { has_warned, ..Self::default() };
        }
    }

    /// Warns if the pace is too slow, and says whether it did.
    #[cold]
    fn warn(&self, method: &str, fixed: f64, time: f64, target: f64) -> bool {
        let mean = self.covered / WINDOW as f64;
        let steps_left = (target - time) / mean;
        let time = Number(time);
        if self.cut_steps > WINDOW / 2 {
            log::warn!(
                "at t = {time} `{method}` has had to cut the fixed step of {} to about {mean:.0e}: the motion may be blocked or blowing up, so check the results from here",
                Number(fixed)
            );
        } else if target.is_finite() && steps_left > TOO_MANY_STEPS {
            log::warn!(
                "at t = {time} the steps are about {mean:.0e}, and at that pace t = {} is {steps_left:.0e} steps away: look for a mistyped step, period, mass or stiffness",
                Number(target)
            );
        } else {
            return false;
        }
        true
    }
}
