//! When an observer is sampled.

use super::sizer::slack;
use crate::error::{Error, Number, Result, positive_setting};

/// The times at which an observer is sampled. They come from dense output, and do not change the
/// steps that are taken. A time is sampled once, however often it is named.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OutputTimes {
    each_step: bool,
    period: Option<f64>,
    points: Vec<f64>,
    ranges: Vec<Range>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Range {
    from: f64,
    step: f64,
    first: f64,
    last: f64,
    /// A power of ten that makes whole numbers of `from` and `step`.
    scale: Option<f64>,
}

impl Range {
    fn new(from: f64, step: f64, (first, last): (f64, f64)) -> Self {
        let is_whole = |scale: &f64| [from, step].iter().all(|x| (x * scale).round() / scale == *x);
        let scale = (0..=15).map(|digits| 10_u64.pow(digits) as f64).find(is_whole);
        Self { from, step, first, last, scale }
    }

    /// Counted in decimal where possible, so that three steps of 0.1 make 0.3.
    fn time(&self, count: f64) -> f64 {
        let scaled = self.scale.map(|scale| {
            ((self.from * scale).round() + count * (self.step * scale).round(), scale)
        });
        match scaled {
            Some((whole, scale)) if whole.abs() < 9e15 => whole / scale,
            _ => self.from + count * self.step,
        }
    }

    fn first_from(&self, earliest: f64) -> Option<f64> {
        let earliest = earliest.max(self.first);
        let near = ((earliest - self.from) / self.step).floor();
        let candidates = [-1.0, 0.0, 1.0, 2.0].map(|shift| self.time(near + shift));
        // None of them is late enough only if the step is below the resolution of the time.
        let time = candidates.into_iter().find(|&time| time >= earliest).unwrap_or(earliest);
        (time <= self.last + slack(time, time)).then_some(time.min(self.last))
    }
}

impl OutputTimes {
    /// The time at which the observer is attached, and the end of every step.
    pub fn each_step() -> Self {
        Self { each_step: true, ..Self::default() }
    }

    /// The time at which the observer is attached, and every `period` from then on.
    pub fn every(period: f64) -> Self {
        Self { period: Some(period), ..Self::default() }
    }

    /// These times, in any order.
    pub fn at(times: impl IntoIterator<Item = f64>) -> Self {
        let mut points: Vec<f64> = times.into_iter().collect();
        points.sort_by(f64::total_cmp);
        Self { points, ..Self::default() }
    }

    /// Adds `from`, `from + step`, … up to `to`, which may be infinite.
    #[must_use]
    pub fn and_range(mut self, from: f64, step: f64, to: f64) -> Self {
        self.ranges.push(Range::new(from, step, (from, to)));
        self
    }

    /// Checks the times, and starts a period at `now`.
    pub(super) fn anchored(mut self, now: f64) -> Result<Self> {
        if let Some(period) = self.period.take() {
            self.ranges.push(Range::new(now, period, (f64::NEG_INFINITY, f64::INFINITY)));
        }
        for range in &self.ranges {
            positive_setting("output period", range.step)?;
        }
        let starts =
            self.ranges.iter().map(|range| if range.last.is_nan() { f64::NAN } else { range.from });
        let bad = self.points.iter().copied().chain(starts).find(|time| !time.is_finite());
        bad.map_or(Ok(self), |time| {
            Err(Error::setting("output time", format!("cannot be {}", Number(time))))
        })
    }

    pub(super) fn has_each_step(&self) -> bool {
        self.each_step
    }

    /// The first time that is not before `time`, rounding aside.
    pub(super) fn first_from(&self, time: f64) -> Option<f64> {
        if self.each_step { Some(time) } else { self.earliest(time - slack(time, time)) }
    }

    /// The first time that is after `time`, rounding aside.
    pub(super) fn first_after(&self, time: f64) -> Option<f64> {
        self.earliest((time + slack(time, time)).next_up())
    }

    fn earliest(&self, earliest: f64) -> Option<f64> {
        let point =
            self.points.get(self.points.partition_point(|&point| point < earliest)).copied();
        let ranged =
            self.ranges.iter().filter_map(|range| range.first_from(earliest)).reduce(f64::min);
        match (point, ranged) {
            // A time that was written out is better than one that was computed.
            (Some(point), Some(ranged)) if ranged < point - slack(point, ranged) => Some(ranged),
            _ => point.or(ranged),
        }
    }
}
