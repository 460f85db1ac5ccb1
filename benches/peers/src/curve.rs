//! A contender's runs at falling tolerances, and the time that they give at a goal.

use serde::{Deserialize, Serialize};

use crate::contender::Contender;
use crate::statistics::{least, median};
use crate::workload::Goal;

/// At a fixed step, a run counts if its error is at most this many times the floor.
const FIXED_STEP_SLACK: f64 = 1.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub tolerance: f64,
    pub error: f64,
    pub steps: u64,
    pub sweep_seconds: f64,
    #[serde(skip)]
    pub round_seconds: Vec<f64>,
}

impl Run {
    pub fn seconds(&self) -> f64 {
        if self.round_seconds.is_empty() { self.sweep_seconds } else { median(&self.round_seconds) }
    }
}

pub struct Curve {
    pub contender: Contender,
    pub runs: Vec<Run>,
    /// The least error that every solver reaches with one of its methods.
    pub error_floor: f64,
}

/// A point of a curve, `weight` of the way from one run to another on logarithmic axes.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub curve: &'a Curve,
    pub between: [usize; 2],
    weight: f64,
}

impl Curve {
    pub fn least_error(&self) -> Option<f64> {
        least(self.runs.iter().map(|run| run.error))
    }

    /// `None` if the goal was not reached. Nothing is extrapolated.
    pub fn at(&self, goal: Goal) -> Option<Reading<'_>> {
        let runs = &self.runs;
        let one_run = |index| Reading { curve: self, between: [index; 2], weight: 0.0 };
        let Goal::Error(error) = goal else {
            let is_sound =
                |&index: &usize| runs[index].error <= FIXED_STEP_SLACK * self.error_floor;
            return (0..runs.len()).find(is_sound).map(one_run);
        };
        // Errors do not fall steadily, and a lucky run at a loose tolerance must not count: the
        // goal is reached where the curve last comes down through it.
        let last_within = runs.iter().rposition(|run| run.error <= error)?;
        let Some(above) = runs[..last_within].iter().rposition(|run| run.error > error) else {
            return Some(one_run(0));
        };
        let (high, low) = (runs[above].error, runs[above + 1].error);
        let weight = (high / error).ln() / (high / low).ln();
        Some(Reading { curve: self, between: [above, above + 1], weight })
    }
}

impl Reading<'_> {
    fn blend(&self, quantity: impl Fn(&Run) -> f64) -> f64 {
        let [first, second] = self.between.map(|index| quantity(&self.curve.runs[index]));
        first * (second / first).powf(self.weight)
    }

    pub fn seconds(&self) -> f64 {
        self.blend(Run::seconds)
    }

    pub fn steps(&self) -> f64 {
        self.blend(|run| run.steps as f64)
    }

    pub fn tolerance(&self) -> f64 {
        self.blend(|run| run.tolerance)
    }

    pub fn error(&self) -> f64 {
        self.blend(|run| run.error)
    }

    pub fn was_timed_in_rounds(&self) -> bool {
        self.between.iter().all(|&index| !self.curve.runs[index].round_seconds.is_empty())
    }
}

/// A time from the interleaved rounds always goes before one from a sweep.
pub fn fastest<'a>(curves: impl Iterator<Item = &'a Curve>, goal: Goal) -> Option<Reading<'a>> {
    curves.filter_map(|curve| curve.at(goal)).min_by(|a, b| {
        let by_source = b.was_timed_in_rounds().cmp(&a.was_timed_in_rounds());
        by_source.then(a.seconds().total_cmp(&b.seconds()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::Solver;

    /// Each run takes four times as long as the one before.
    fn seconds_at(goal: Goal, errors: &[f64]) -> Option<f64> {
        let runs = errors.iter().zip(0..).map(|(&error, index)| Run {
            tolerance: 1.0,
            error,
            steps: 1,
            sweep_seconds: 4f64.powi(index),
            round_seconds: Vec::new(),
        });
        let contender = Contender { solver: Solver::Ours, method: "" };
        let curve = Curve { contender, runs: runs.collect(), error_floor: 1e-5 };
        curve.at(goal).map(|reading| (reading.seconds() * 1e6).round() / 1e6)
    }

    #[test]
    fn interpolates_on_logarithmic_axes() {
        assert_eq!(seconds_at(Goal::Error(1e-4), &[1e-3, 1e-5]), Some(2.0));
    }

    #[test]
    fn a_lucky_run_does_not_count() {
        assert_eq!(seconds_at(Goal::Error(1e-4), &[1e-5, 1e-3, 1e-5]), Some(8.0));
    }

    #[test]
    fn nothing_is_extrapolated() {
        assert_eq!(seconds_at(Goal::Error(1e-4), &[1e-2, 1e-3]), None);
        assert_eq!(seconds_at(Goal::Error(1e-4), &[1e-5, 1e-6]), Some(1.0));
    }

    #[test]
    fn a_fixed_step_takes_the_loosest_sound_run() {
        assert_eq!(seconds_at(Goal::FixedStep, &[1e-3, 1.2e-5, 1e-5]), Some(4.0));
    }
}
