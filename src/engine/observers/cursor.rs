//! Walks through output times, at a cost that does not grow with the number of their ranges.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::OutputTimes;
use crate::base::time_tolerance;
use crate::error::{Error, Result};

/// The next time of one range. The earliest is the greatest, as a heap wants it.
#[derive(PartialEq)]
struct Upcoming {
    time: f64,
    range: usize,
}

impl Eq for Upcoming {}

impl PartialOrd for Upcoming {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Upcoming {
    fn cmp(&self, other: &Self) -> Ordering {
        other.time.total_cmp(&self.time).then(self.range.cmp(&other.range))
    }
}

/// Output times, and how far they have been asked for.
pub(crate) struct TimeCursor {
    pub(super) times: OutputTimes,
    /// The heap has each range's first time from here on.
    position: f64,
    upcoming: BinaryHeap<Upcoming>,
}

impl TimeCursor {
    pub fn new(times: OutputTimes) -> Self {
        let upcoming = BinaryHeap::with_capacity(times.ranges.len());
        Self { times, position: f64::INFINITY, upcoming }
    }

    /// The first time that is not before `time`, rounding aside.
    pub(super) fn first_from(&mut self, time: f64) -> Option<f64> {
        match self.times.has_each_step() {
            true => Some(time),
            false => self.earliest(time - time_tolerance(time)),
        }
    }

    /// The first time that is after `time`, rounding aside.
    pub fn first_after(&mut self, time: f64) -> Option<f64> {
        self.earliest((time + time_tolerance(time)).next_up())
    }

    fn earliest(&mut self, earliest: f64) -> Option<f64> {
        let ranges = &self.times.ranges;
        let next_of =
            |range: usize| ranges[range].first_from(earliest).map(|time| Upcoming { time, range });
        if earliest < std::mem::replace(&mut self.position, earliest) {
            self.upcoming.clear();
            self.upcoming.extend((0..ranges.len()).filter_map(next_of));
        }
        // A range's last time may have been rounded down to before `earliest`, and still counts.
        while let Some(first) = self.upcoming.peek().filter(|first| first.time < earliest) {
            let next = next_of(first.range);
            if next.as_ref() == Some(first) {
                break;
            }
            self.upcoming.pop();
            self.upcoming.extend(next);
        }
        self.times.or_point(earliest, self.upcoming.peek().map(|first| first.time))
    }
}

impl OutputTimes {
    /// All of them from `start` to `end`, unless they are more than `most`.
    pub(crate) fn between(&self, start: f64, end: f64, most: usize) -> Result<Option<Vec<f64>>> {
        if self.has_each_step() {
            return Err(Error::setting(
                "output times",
                "must be the same in every run, and cannot be each step",
            ));
        }
        let mut times = TimeCursor::new(self.clone().anchored(start)?);
        let all = std::iter::successors(times.first_from(start), |&time| times.first_after(time));
        let all: Vec<f64> =
            all.take_while(|&time| time <= end + time_tolerance(end)).take(most + 1).collect();
        Ok(Some(all).filter(|all| all.len() <= most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_ranges_give_each_time_in_order_also_after_going_back() {
        let add = |times: OutputTimes, offset: i32| times.and_range(offset.into(), 50.0, 499.0);
        let mut cursor = TimeCursor::new((0..50).rev().fold(OutputTimes::default(), add));
        for start in [0, 333, 7] {
            let first = cursor.first_from(start.into());
            let all: Vec<_> =
                std::iter::successors(first, |&time| cursor.first_after(time)).collect();
            assert_eq!(all, (start..500).map(f64::from).collect::<Vec<_>>());
        }
    }
}
