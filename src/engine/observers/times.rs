//! When an observer is sampled.

use crate::base::sort;
use crate::base::{Progression, pair_tolerance, time_tolerance};
use crate::error::{Error, Number, Result, positive_setting};

/// The times at which an observer is sampled. They come from dense output, and do not change the
/// steps that are taken. A time is sampled once, however often it is named.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OutputTimes {
    each_step: bool,
    at_stop: bool,
    period: Option<f64>,
    points: Vec<f64>,
    pub(super) ranges: Vec<Range>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    times: Progression,
    first: f64,
    last: f64,
}

impl Range {
    fn new(from: f64, step: f64, (first, last): (f64, f64)) -> Self {
        Self { times: Progression::new(from, step), first, last }
    }

    pub fn first_from(&self, earliest: f64) -> Option<f64> {
        let earliest = earliest.max(self.first);
        let time = self.times.first_from(earliest).map_or(earliest, |count| self.times.time(count));
        (time <= self.last + time_tolerance(time)).then_some(time.min(self.last))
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
        sort::sort_by(&mut points, f64::total_cmp);
        Self { points, ..Self::default() }
    }

    /// Adds `from`, `from + step`, … up to `to`, which may be infinite.
    #[must_use]
    pub fn and_range(mut self, from: f64, step: f64, to: f64) -> Self {
        self.ranges.push(Range::new(from, step, (from, to)));
        self
    }

    /// Adds the time at which an object stops the run.
    #[must_use]
    pub fn and_stop(self) -> Self {
        Self { at_stop: true, ..self }
    }

    /// The shortest period among those of [`every`](Self::every) and of the ranges, if there is one.
    pub fn period(&self) -> Option<f64> {
        self.ranges.iter().map(|range| range.times.step).chain(self.period).reduce(f64::min)
    }

    /// Checks the times, and starts a period at `now`.
    pub(super) fn anchored(mut self, now: f64) -> Result<Self> {
        if let Some(period) = self.period.take() {
            self.ranges.push(Range::new(now, period, (f64::NEG_INFINITY, f64::INFINITY)));
        }
        for range in &self.ranges {
            positive_setting("output period", range.times.step)?;
        }
        let starts = self
            .ranges
            .iter()
            .map(|range| if range.last.is_nan() { f64::NAN } else { range.times.from });
        let bad = self.points.iter().copied().chain(starts).find(|time| !time.is_finite());
        bad.map_or(Ok(self), |time| {
            Err(Error::setting("output time", format!("cannot be {}", Number(time))))
        })
    }

    pub(super) fn has_each_step(&self) -> bool {
        self.each_step
    }

    pub(super) fn has_stop(&self) -> bool {
        self.at_stop
    }

    /// The earlier of the ranges' next time, and the first listed one from `earliest` on.
    pub(super) fn or_point(&self, earliest: f64, ranged: Option<f64>) -> Option<f64> {
        let point =
            self.points.get(self.points.partition_point(|&point| point < earliest)).copied();
        match (point, ranged) {
            // A time that was written out is better than one that was computed.
            (Some(point), Some(ranged)) if ranged < point - pair_tolerance(point, ranged) => {
                Some(ranged)
            }
            _ => point.or(ranged),
        }
    }
}
