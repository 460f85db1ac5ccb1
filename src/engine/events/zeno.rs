//! Notices Zeno behaviour: a guard that fires ever faster, so that the time cannot pass some point.

use serde::{Deserialize, Serialize};

use crate::base::time_tolerance;

/// Firings in a row, with next to no time between them, that end the run.
const MOST_INSTANT: u32 = 100;

/// A guard's values between two firings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    /// The largest magnitude that was seen.
    pub peak: f64,
    /// The least change that the search found across zero, which is the guard's rounding.
    pub grain: f64,
}

/// When one guard has fired.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Firings {
    last: Option<f64>,
    /// The time between the last two, and its ratio to the one before.
    pub gap: f64,
    ratio: f64,
    instant_in_a_row: u32,
    highest_peak: f64,
}

impl Firings {
    /// Notes a firing in a run that began at `start`, and says whether the firings pile up. A guard with a
    /// direction gives its `flight`. `last_reset` is when any guard last reset a state.
    pub fn is_zeno(
        &mut self,
        (time, start): (f64, f64),
        flight: Option<Flight>,
        last_reset: Option<f64>,
    ) -> bool {
        let (elapsed, rounding) = ((time - start).abs(), 64.0 * time_tolerance(time));
        let gap = self.last.map_or(elapsed, |last| (time - last).abs());
        let ratio = if self.last.is_some() { gap / self.gap } else { 0.0 };
        let is_instant = self.last.is_some() && gap <= 1e-10 * elapsed + rounding;
        // Once the next gap is lost in rounding, a bouncing body would pass through its floor.
        let is_geometric = ratio < 1.0 && ratio > 0.25 * self.ratio && self.ratio > 0.25 * ratio;
        let highest_peak = self.highest_peak.max(flight.map_or(0.0, |flight| flight.peak));
        // Above a floor that is not at zero, the height is lost in rounding long before the gap.
        let is_too_low = |Flight { peak, grain }| {
            last_reset >= self.last
                && peak < 1e-3 * highest_peak
                && peak * ratio * ratio < 32.0 * grain
        };
        let vanishes = is_geometric
            && flight.is_some_and(|flight| gap * ratio < rounding || is_too_low(flight));
        let instant_in_a_row = if is_instant { self.instant_in_a_row + 1 } else { 0 };
        *self = Self { last: Some(time), gap, ratio, instant_in_a_row, highest_peak };
        vanishes || instant_in_a_row >= MOST_INSTANT
    }
}
