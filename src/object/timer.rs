//! Timers: when they fire, and how far they have come.

use super::handle::Owner;
use crate::base::{Progression, time_tolerance};

/// A handle to times at which a step ends and the object's `event` hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer {
    /// Among all of the model's.
    pub(super) index: u32,
    pub(super) owner: Owner,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Timetable {
    Every(Progression),
    /// The times are sorted.
    At(std::sync::Arc<[f64]>),
}

impl Timetable {
    fn time(&self, count: i64) -> f64 {
        match self {
            // An offset of less than a period is only a phase.
            Self::Every(ticks) if count >= 0 || ticks.from < ticks.step => ticks.time(count as f64),
            Self::Every(_) => f64::NEG_INFINITY,
            Self::At(times) => usize::try_from(count).map_or(f64::NEG_INFINITY, |count| {
                times.get(count).copied().unwrap_or(f64::INFINITY)
            }),
        }
    }

    /// The count of the first time after `time`, rounding aside.
    fn first_after(&self, time: f64) -> i64 {
        let after = (time + time_tolerance(time)).next_up();
        match self {
            Self::Every(ticks) if after <= ticks.from && ticks.from >= ticks.step => 0,
            Self::Every(ticks) => {
                ticks.first_from(after).unwrap_or((after - ticks.from) / ticks.step) as i64
            }
            Self::At(times) => times.partition_point(|&other| other < after) as i64,
        }
    }
}

/// How far one timer has come.
#[derive(Clone, Debug)]
pub(crate) struct TimerState {
    pub timetable: Timetable,
    /// The count of the next time in the timetable.
    pub passed: i64,
    /// A time that a hook has asked for.
    pub alarm: Option<f64>,
    /// It has fired, and its object has not yet been told.
    pub is_due: bool,
}

impl TimerState {
    pub fn new(timetable: Timetable) -> Self {
        Self { timetable, passed: 0, alarm: None, is_due: false }
    }

    /// The next time in the timetable.
    pub fn next_declared(&self) -> f64 {
        self.timetable.time(self.passed)
    }

    /// Goes to `time` without firing on the way. It is due if that is one of its times.
    pub fn seek(&mut self, time: f64) {
        self.passed = self.timetable.first_after(time);
        self.is_due =
            self.timetable.time(self.passed.saturating_sub(1)) >= time - time_tolerance(time);
    }

    /// Fires, if its next time has come or its alarm is within `reach` of `time`.
    pub fn pass(&mut self, time: f64, reach: f64) {
        let rings = self.alarm.take_if(|alarm| *alarm <= time + reach).is_some();
        if rings || self.next_declared() <= time + time_tolerance(time) {
            self.passed = self.timetable.first_after(time);
            self.is_due = true;
        }
    }

    /// Whether its ticks are so close at this time that rounding would merge them.
    pub fn is_too_fast(&self, time: f64) -> bool {
        matches!(self.timetable, Timetable::Every(ticks) if ticks.step < 4.0 * time_tolerance(time).max(1e-200))
    }
}
