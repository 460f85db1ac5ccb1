//! Finds the first zero crossing in a step, on its dense output.

use super::super::Engine;
use super::super::sampling::Probe;
use crate::error::Result;
use crate::linalg::slack;

/// No interval is divided below this part of the step.
pub(super) const FINEST: f64 = 1.0 / 256.0;

impl Engine {
    /// The time of the first crossing in the step just accepted. The guards that fire there are
    /// noted, and the guards' probe holds that point.
    pub(in crate::engine) fn locate_crossing(&mut self) -> Result<Option<f64>> {
        if self.events.tracks().is_empty() {
            return Ok(None);
        }
        self.guards_at_present()?;
        std::mem::swap(&mut self.events.trial, &mut self.events.at_end);
        let Some(mut probe) = self.events.probe.take() else { return Ok(None) };
        self.events.tracks_at_start.copy_from_slice(&self.events.course.tracks);
        let root = self.scan(&mut probe);
        self.events.probe = Some(probe);
        root
    }

    /// Whether a guard that has just been located is back on its old side at the end of the step.
    pub(in crate::engine) fn has_leapt_a_pulse(&self) -> bool {
        let mut guards = self.events.course.fired.iter().zip(&self.events.at_end);
        guards.any(|(&side, value)| f64::from(side) * value < 0.0)
    }

    /// Takes the guards back to the start of the step that was last scanned.
    pub(in crate::engine) fn undo_scan(&mut self) {
        let course = &mut self.events.course;
        course.tracks.copy_from_slice(&self.events.tracks_at_start);
        course.fired.fill(0);
        (course.last_length, course.is_near_zero) = (0.0, true);
        self.events.probe.iter_mut().for_each(|probe| probe.time = None);
    }

    /// Writes the triggers' values at the accepted state to `trial`.
    pub(super) fn guards_at_present(&mut self) -> Result<()> {
        let time = self.time().min(self.integration.latest);
        let computed = self.integration.load_end(&mut self.system).and_then(|()| {
            self.system.plan.compute_guards(
                time,
                &mut self.system.workspace,
                &mut self.events.trial,
                self.sizer.limits.is_fixed(),
            )
        });
        computed.map_err(|setback| self.explain(setback))
    }

    fn guards_at(&mut self, time: f64, probe: &mut Probe) -> Result<()> {
        self.integration.stats.evaluations += 1;
        let computed = self.evaluate_inside(time, probe).and_then(|()| {
            self.system.plan.compute_guards(
                time,
                &mut probe.workspace,
                &mut self.events.trial,
                self.sizer.limits.is_fixed(),
            )
        });
        computed.map_err(|setback| self.system.plan.explain(setback).at_time(time))
    }

    /// Walks through the step in intervals over which each guard is monotone or far from zero.
    /// They carry on from step to step, so a quiet guard costs no evaluation.
    fn scan(&mut self, probe: &mut Probe) -> Result<Option<f64>> {
        let (mut from, end) = (self.integration.start.time, self.time());
        let (span, course) = (end - from, &mut self.events.course);
        let shortest = (4.0 * slack(from, from)).max(1e-18 * span).max(f64::MIN_POSITIVE);
        if course.last_length == 0.0 {
            // A guard that starts at zero may come back to it at once.
            course.reach =
                if std::mem::take(&mut course.is_near_zero) { shortest } else { span / 16.0 };
        }
        while from < end {
            let reach = self.events.course.reach.max(shortest);
            let to = if from + 1.25 * reach < end { from + reach } else { end };
            match to < end {
                true => self.guards_at(to, probe)?,
                false => self.events.trial.copy_from_slice(&self.events.at_end),
            }
            let (length, crossings) = (to - from, &self.system.plan.handlers.crossings);
            let (course, trial) = (&mut self.events.course, &self.events.trial);
            let last_length = course.last_length;
            let mut guards = course
                .tracks
                .iter()
                .zip(trial)
                .zip(crossings)
                .filter(|(_, crossing)| crossing.is_some());
            if length > (FINEST * span).max(2.0 * shortest)
                && guards.any(|((track, &value), _)| {
                    track.may_hide_crossings(value, length, last_length)
                })
            {
                course.reach = 0.5 * length;
                continue;
            }
            course
                .tracks
                .iter_mut()
                .zip(trial)
                .for_each(|(track, &value)| track.note_shape(value, length, last_length));
            course.last_length = length;
            course.reach =
                reach.max(length * if 16.0 * length < FINEST * span { 16.0 } else { 3.0 });
            if self.any_fires() {
                return self.narrow(from, to, probe).map(Some);
            }
            self.pass_trial();
            from = to;
        }
        Ok(None)
    }

    /// Closes in on the first crossing by the Illinois rule, with a bisection whenever that is slow.
    /// Only signs decide, so a guard's scale does not matter.
    fn narrow(&mut self, mut before: f64, mut after: f64, probe: &mut Probe) -> Result<f64> {
        let (end, floor) = (self.time(), 1e-18 * (self.time() - self.integration.start.time));
        self.events.crossed.copy_from_slice(&self.events.trial);
        let (mut weights, mut last_moved, mut old_width) = ([1.0; 2], None, f64::INFINITY);
        for round in 0.. {
            let (width, tolerance) = (after - before, (0.5 * slack(before, after)).max(floor));
            if width <= tolerance {
                break;
            }
            let is_slow = round % 3 == 0 && width > 0.25 * std::mem::replace(&mut old_width, width);
            let fraction = self.first_chord_root(weights).filter(|_| !is_slow).unwrap_or(0.5);
            let middle = (before + fraction * width)
                .max(before + 0.5 * tolerance)
                .min(after - 0.5 * tolerance);
            if middle <= before || middle >= after {
                break;
            }
            self.guards_at(middle, probe)?;
            let has_crossed = self.any_fires();
            if has_crossed {
                after = middle;
                self.events.crossed.copy_from_slice(&self.events.trial);
            } else {
                before = middle;
                self.pass_trial();
            }
            let kept = usize::from(!has_crossed);
            weights[1 - kept] = 1.0;
            weights[kept] *=
                if last_moved.replace(has_crossed) == Some(has_crossed) { 0.5 } else { 1.0 };
        }
        if after < end {
            self.guards_at(after, probe)?;
        }
        self.events.trial.copy_from_slice(&self.events.crossed);
        self.pass_trial();
        Ok(after)
    }

    /// Where in the bracket the first of the crossing guards' chords is zero.
    fn first_chord_root(&self, [near, far]: [f64; 2]) -> Option<f64> {
        let guards = self
            .events
            .tracks()
            .iter()
            .zip(&self.events.crossed)
            .zip(&self.system.plan.handlers.crossings);
        guards
            .filter(|&((track, &value), &crossing)| track.fires(crossing, value))
            .map(|((track, value), _)| {
                near * track.value.abs() / (near * track.value.abs() + far * value.abs())
            })
            .filter(|fraction| fraction.is_finite())
            .reduce(f64::min)
    }

    fn any_fires(&self) -> bool {
        let mut guards = self
            .events
            .tracks()
            .iter()
            .zip(&self.events.trial)
            .zip(&self.system.plan.handlers.crossings);
        guards.any(|((track, &value), &crossing)| track.fires(crossing, value))
    }

    fn pass_trial(&mut self) {
        let (course, crossings) = (&mut self.events.course, &self.system.plan.handlers.crossings);
        for (((track, fired), &value), crossing) in
            course.tracks.iter_mut().zip(&mut course.fired).zip(&self.events.trial).zip(crossings)
        {
            *fired = crossing.map_or(0, |crossing| track.pass(crossing, value));
        }
    }
}
