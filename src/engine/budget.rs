//! How much work an advance may do, and why it returned.

use std::time::{Duration, Instant};

use crate::base::time_tolerance;
use crate::stepper::Stats;

/// Why an advance returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The engine is at the target, or has taken the step that it was asked for.
    Reached,
    /// The budget ran out first. Advancing again goes on as if nothing had happened.
    BudgetSpent,
    /// An observer or an object stopped the run, and the engine is at that sample or event.
    /// Advancing again goes on from there.
    Stopped,
}

/// How much work an advance may do. It is checked between steps, and the default is unlimited.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    steps: Option<u64>,
    evaluations: Option<u64>,
    wall_time: Option<Duration>,
    until: Option<f64>,
}

impl Budget {
    /// No limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns after this many accepted steps.
    #[must_use]
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Returns after the step that brings the evaluations to this many.
    #[must_use]
    pub fn evaluations(self, evaluations: u64) -> Self {
        Self { evaluations: Some(evaluations), ..self }
    }

    /// Returns after the first step that reaches this simulation time, which it does not shorten.
    #[must_use]
    pub fn until(self, time: f64) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Returns after the step during which this much real time has passed.
    #[must_use]
    pub fn wall_time(self, wall_time: Duration) -> Self {
        Self { wall_time: Some(wall_time), ..self }
    }
}

/// A budget that is being spent.
pub(super) struct Allowance {
    budget: Budget,
    stats_at_start: Stats,
    deadline: Option<Instant>,
    /// What the last `update` found.
    pub is_spent: bool,
}

impl Allowance {
    pub fn new(budget: Budget, stats_at_start: Stats) -> Self {
        let deadline = budget.wall_time.and_then(|limit| Instant::now().checked_add(limit));
        Self { budget, stats_at_start, deadline, is_spent: false }
    }

    pub fn update(&mut self, time: f64, stats: &Stats) {
        let (budget, start) = (&self.budget, &self.stats_at_start);
        self.is_spent = budget.until.is_some_and(|until| time >= until - time_tolerance(until))
            || budget.steps.is_some_and(|limit| stats.steps - start.steps >= limit)
            || budget
                .evaluations
                .is_some_and(|limit| stats.evaluations - start.evaluations >= limit)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
    }
}
