//! When the kinks of a delayed signal come out of the delay again.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// Each pass round a feedback loop smooths a kink. After this many it no longer matters.
const MOST_PASSES: u32 = 4;

/// Steps that end on these times need no rejections to find them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Echoes {
    /// When the input last may have had a kink, and how long it was smooth before that.
    kink: Option<(f64, f64)>,
    /// When earlier kinks come round again, and how often they have.
    echoes: VecDeque<(f64, u32)>,
}

impl Echoes {
    /// The first echo after `time`.
    pub fn next(&self, time: f64, delay: f64) -> Option<f64> {
        self.echoes.iter().map(|&(echo, _)| echo).find(|&echo| echo >= time + 1e-6 * delay)
    }

    /// Notes a step that began at `time`. If the input is `worth_following` there, a jump or an echo
    /// at that time comes round again.
    pub fn pass(&mut self, time: f64, follows_jump: bool, worth_following: bool, delay: f64) {
        let mut passes = follows_jump.then_some(0);
        while let Some(&(_, count)) =
            self.echoes.front().filter(|(echo, _)| *echo < time + 1e-6 * delay)
        {
            passes = Some(passes.map_or(count, |other| other.min(count)));
            self.echoes.pop_front();
        }
        let Some(passes) = passes else { return };
        let (smooth, before) =
            self.kink.map_or((delay, delay), |(last, before)| (time - last, before));
        self.kink = Some((time, smooth));
        // Where events are frequent, they keep the steps short by themselves.
        if worth_following && passes < MOST_PASSES && smooth.max(before) > delay / 16.0 {
            self.echoes.push_back((time + delay, passes + 1));
        }
    }
}
