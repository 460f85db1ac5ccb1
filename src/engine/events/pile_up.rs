//! Notices a guard that fires ever faster.

use serde::{Deserialize, Serialize};

use crate::linalg::slack;

/// Firings in a row, with next to no time between them, that end the run.
const MOST_INSTANT: u32 = 100;

/// When one guard has fired.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Firings {
    last: Option<f64>,
    /// The time between the last two, and its ratio to the one before.
    pub gap: f64,
    ratio: f64,
    instant_in_a_row: u32,
}

impl Firings {
    /// Notes a firing in a run that began at `start`, and says whether they pile up.
    pub fn piles_up(&mut self, time: f64, start: f64, has_direction: bool) -> bool {
        let (elapsed, rounding) = ((time - start).abs(), 64.0 * slack(time, time));
        let gap = self.last.map_or(elapsed, |last| (time - last).abs());
        let ratio = if self.last.is_some() { gap / self.gap } else { 0.0 };
        let is_instant = self.last.is_some() && gap <= 1e-10 * elapsed + rounding;
        // Once the next gap is lost in rounding, a bouncing body would pass through its floor.
        let is_geometric = ratio < 1.0 && ratio > 0.25 * self.ratio && self.ratio > 0.25 * ratio;
        let vanishes = has_direction && is_geometric && gap * ratio < rounding;
        let instant_in_a_row = if is_instant { self.instant_in_a_row + 1 } else { 0 };
        *self = Self { last: Some(time), gap, ratio, instant_in_a_row };
        vanishes || instant_in_a_row >= MOST_INSTANT
    }
}
