//! Warns of a run that goes on, but so slowly that it looks like a hang.

use super::Engine;
use crate::error::Number;

/// How many steps a pace is judged by.
const WINDOW: u64 = 2048;
/// More steps than this take hours, even of a small model.
const TOO_MANY_STEPS: f64 = 1e10;
/// A fixed step that is cut into more parts than this is no longer the one that was asked for.
const TOO_MANY_PARTS: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Headway {
    steps: u64,
    covered: f64,
    cut_steps: u64,
    has_warned: bool,
}

impl Engine {
    /// Counts the step just accepted on the way to `target`, which may be infinite.
    pub(super) fn watch_headway(&mut self, target: f64) {
        let (headway, fixed) = (&mut self.headway, self.sizer.limits.fixed);
        headway.steps += 1;
        headway.covered += self.integration.size;
        headway.cut_steps +=
            u64::from(self.sizer.next.is_some_and(|next| TOO_MANY_PARTS * next < fixed));
        if headway.steps == WINDOW {
            let has_warned = headway.has_warned || self.warn_of_pace(target);
            self.headway = Headway { has_warned, ..Headway::default() };
        }
    }

    #[cold]
    fn warn_of_pace(&self, target: f64) -> bool {
        let (time, fixed) = (Number(self.time()), self.sizer.limits.fixed);
        let mean = self.headway.covered / WINDOW as f64;
        let steps_left = (target - self.time()) / mean;
        if self.headway.cut_steps > WINDOW / 2 {
            log::warn!(
                "at t = {time} `{}` has had to cut the fixed step of {} to about {mean:.0e}: the motion may be blocked or blowing up, so check the results from here",
                self.method(),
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
