//! The simplified Newton iteration of the implicit methods, and when to renew its matrix.
//!
//! With θ the ratio of one update's norm to the one before, the error that is left is about
//! θ / (1 − θ) times the last update (Hairer and Wanner, Solving Ordinary Differential Equations
//! II, section IV.8). The thresholds for a new matrix were tuned on the peers' workloads.

use serde::{Deserialize, Serialize};

use crate::error::Number;
use crate::stepper::{Cause, MatrixCost, Problem, Trial, Verdict};

/// What most methods allow for one system of equations, as in Hairer's RADAU5.
pub(super) const MOST_ITERATIONS: u32 = 7;

/// After a failure, so many Jacobians come from central differences.
const PRECISE_AFTER_FAILURE: u32 = 4;

/// When an implicit method evaluates the Jacobian anew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum JacobianUpdate {
    /// At every Newton iteration.
    EveryIteration,
    /// At the start of every step.
    EveryStep,
    /// Only for the first step and when the step size changes.
    Never,
    /// After Newton has failed or converged slowly. A new step size only factors again.
    #[default]
    Automatic,
}

/// The settings of Newton's method, which every implicit stepper has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewtonSettings {
    max_iterations: Option<u32>,
    jacobian_update: JacobianUpdate,
    step_control: bool,
    accept_terminated: bool,
}

impl Default for NewtonSettings {
    fn default() -> Self {
        Self {
            max_iterations: None,
            jacobian_update: JacobianUpdate::default(),
            step_control: true,
            accept_terminated: true,
        }
    }
}

impl NewtonSettings {
    /// The most iterations for one system of equations: at least 1, and by default 7, or 12 for
    /// `radau9`.
    #[must_use]
    pub fn with_max_iterations(self, max_iterations: u32) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// When the Jacobian is evaluated anew.
    #[must_use]
    pub fn with_jacobian_update(self, jacobian_update: JacobianUpdate) -> Self {
        Self { jacobian_update, ..self }
    }

    /// Whether a failure to converge leads to a retry, with a fresh matrix or a shorter step. On
    /// by default. Off, with a fixed step, the work of a step is bounded, as real time needs.
    #[must_use]
    pub fn with_step_control(self, step_control: bool) -> Self {
        Self { step_control, ..self }
    }

    /// Without step control, whether a finite result that has not converged is used, counted and
    /// warned of (the default), or ends the run.
    #[must_use]
    pub fn with_accept_terminated(self, accept_terminated: bool) -> Self {
        Self { accept_terminated, ..self }
    }
}

/// What is known of the matrix and of how fast Newton converges with it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::stepper) struct History {
    has_jacobian: bool,
    /// It was evaluated in the step being tried.
    jacobian_is_fresh: bool,
    wants_jacobian: bool,
    /// The step size, or what stands for it, that the factors are for.
    factored_for: Option<f64>,
    /// The last ratio of one update's size to the one before.
    contraction: Option<f64>,
    #[serde(default)]
    cost: MatrixCost,
    /// So many of the next Jacobians must not be rough, as Newton has failed with a fresh one.
    #[serde(default)]
    precise_jacobians: u32,
}

/// One system of equations of an implicit method, with its present iterate.
pub(super) trait NewtonSystem {
    /// Factors the iteration matrix.
    fn factor(&self, problem: &mut Problem) -> Trial<()>;

    /// The fraction of the step and the displacement at which to renew the Jacobian.
    fn iterate(&self) -> (f64, &[f64]);

    /// Evaluates the residual, solves for the update and applies it. Gives the update's norm.
    fn improve(&mut self, problem: &mut Problem) -> Trial<f64>;

    /// The last update, to blame a state for a failure.
    fn update(&self) -> &[f64];
}

/// Whether factors for a step of `old` serve one of `size`. Landing on a target changes a fixed
/// step in its last digits.
pub(in crate::stepper) fn is_factored_for(old: Option<f64>, size: f64) -> bool {
    old.is_some_and(|old| (old - size).abs() <= 1e-9 * size)
}

/// The result of one iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Converged,
    Continuing,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Newton {
    pub settings: NewtonSettings,
    pub history: History,
    iteration: u32,
    usual_limit: u32,
    last_ratio: f64,
    last_norm: f64,
}

impl Newton {
    pub fn restart(&mut self) {
        self.history = History::default();
    }

    pub fn accepted(&mut self) {
        self.history.jacobian_is_fresh = false;
    }

    /// Renews the Jacobian if the strategy says so, and calls `factor` if the factors are not for
    /// this Jacobian and `size`.
    pub fn prepare(
        &mut self,
        problem: &mut Problem,
        size: f64,
        factor: impl FnOnce(&mut Problem) -> Trial<()>,
    ) -> Trial<()> {
        let history = &mut self.history;
        let is_factored = is_factored_for(history.factored_for, size);
        let is_due = match self.settings.jacobian_update {
            JacobianUpdate::EveryIteration | JacobianUpdate::EveryStep => true,
            JacobianUpdate::Never => !is_factored,
            JacobianUpdate::Automatic => history.wants_jacobian,
        };
        if !history.has_jacobian || (is_due && !history.jacobian_is_fresh) {
            let may_be_rough = history.precise_jacobians == 0
                && problem.is_adaptive()
                && self.settings.step_control
                && self.settings.jacobian_update == JacobianUpdate::Automatic;
            let precise_jacobians = history.precise_jacobians.saturating_sub(1);
            *history = History { precise_jacobians, ..History::default() };
            if may_be_rough { problem.update_rough_jacobian() } else { problem.update_jacobian() }?;
            (history.has_jacobian, history.jacobian_is_fresh) = (true, true);
            history.cost = problem.model.matrix_cost();
        } else if is_factored {
            return Ok(());
        }
        // An old Jacobian's error counts for more in a longer step.
        if let (Some(old), Some(contraction)) =
            (history.factored_for.take(), &mut history.contraction)
        {
            *contraction = (*contraction * (size / old).max(1.0)).min(0.9);
        }
        factor(problem)?;
        history.factored_for = Some(size);
        Ok(())
    }

    /// Iterates until the error that is left is below `tolerance`, and says whether that worked.
    /// `usual_limit` bounds the iterations, unless the user has set another limit.
    #[inline(always)]
    pub fn solve(
        &mut self,
        problem: &mut Problem,
        mut system: impl NewtonSystem,
        usual_limit: u32,
        tolerance: f64,
    ) -> Trial<bool> {
        self.iteration = 0;
        self.usual_limit = usual_limit;
        loop {
            if self.settings.jacobian_update == JacobianUpdate::EveryIteration && self.iteration > 0
            {
                // A retry must not start from the matrix of an iterate that went astray.
                self.history.has_jacobian = false;
                let (fraction, displacement) = system.iterate();
                problem.update_jacobian_at(fraction, displacement)?;
                system.factor(problem)?;
            }
            let norm = system.improve(problem)?;
            match self.test_convergence(problem, system.update(), norm, tolerance)? {
                Progress::Continuing => {}
                progress => return Ok(progress == Progress::Converged),
            }
        }
    }

    /// Judges an iteration by the `norm` of its update. It has converged when the error that is
    /// left, estimated from the contraction, is below `tolerance`.
    fn test_convergence(
        &mut self,
        problem: &mut Problem,
        update: &[f64],
        norm: f64,
        tolerance: f64,
    ) -> Trial<Progress> {
        problem.step.stats.newton_iterations += 1;
        self.iteration += 1;
        let previous = std::mem::replace(&mut self.last_norm, norm);
        let contraction = match (self.iteration, self.history.contraction) {
            // What an earlier solve measured is trusted less each time, until it is measured again.
            (1, old) => old.map_or(0.9, |old| old.max(1e-8).powf(0.8)),
            (2, _) => norm / previous,
            // The updates of a swinging error shrink by turns much and little.
            _ => (self.last_ratio * norm / previous).sqrt(),
        };
        self.last_ratio = norm / previous;
        self.history.contraction = Some(contraction.min(0.9));
        let left = norm * contraction / (1.0 - contraction);
        let has_converged = norm == 0.0 || (contraction < 1.0 && left <= tolerance);
        if has_converged {
            self.history.wants_jacobian |= match self.history.cost {
                // The cheaper a new matrix is, the sooner it pays for itself.
                MatrixCost::Slight => {
                    self.iteration > 1 && contraction > (0.2 * tolerance).max(1e-3)
                }
                MatrixCost::Moderate => self.iteration > 2 && contraction > 0.1,
                MatrixCost::High => self.iteration > self.usual_limit / 2 && contraction > 0.2,
            };
            return Ok(Progress::Converged);
        }
        let remaining =
            self.settings.max_iterations.unwrap_or(self.usual_limit).saturating_sub(self.iteration);
        let is_hopeless = self.iteration > 1 + u32::from(self.has_costly_factors())
            && self.settings.step_control
            && self.settings.jacobian_update != JacobianUpdate::EveryIteration
            && (contraction >= 1.0
                || left * contraction.powi(remaining.min(1000) as i32) > tolerance);
        if remaining > 0 && norm.is_finite() && !is_hopeless {
            return Ok(Progress::Continuing);
        }
        if norm <= 8.0 * f64::EPSILON * problem.size_of_states() {
            return Ok(Progress::Converged);
        }
        self.give_up(problem, update, tolerance)
    }

    /// Gives the rejection for a failed solve, or `None` if a fresh Jacobian should be tried first.
    pub fn after_failure(&mut self) -> Option<Verdict> {
        let can_renew = self.settings.jacobian_update == JacobianUpdate::Automatic
            && !self.history.jacobian_is_fresh;
        self.history.contraction = None;
        if !can_renew {
            self.history.precise_jacobians = PRECISE_AFTER_FAILURE;
        }
        (!can_renew).then_some(Verdict::reject(0.4))
    }

    pub fn has_costly_factors(&self) -> bool {
        self.history.cost == MatrixCost::High
    }

    /// Keeps the step when a small change would not pay for new factors.
    pub fn hold_step(&self, verdict: Verdict) -> Verdict {
        let keeps_matrix = !self.history.wants_jacobian
            && matches!(
                self.settings.jacobian_update,
                JacobianUpdate::Automatic | JacobianUpdate::Never
            );
        let is_costly = self.has_costly_factors();
        let small = if is_costly { 0.92..2.2 } else { 0.95..1.2 };
        match verdict.factor.filter(|_| verdict.is_accepted) {
            Some(factor) if keeps_matrix && small.contains(&factor) => {
                Verdict::accept_and_scale(1.0)
            }
            // A step that has begun to shrink will go on, so it gets room for several steps.
            Some(factor) if is_costly && factor < small.start => {
                Verdict::accept_and_scale(0.72 * factor)
            }
            _ => verdict,
        }
    }

    fn give_up(
        &mut self,
        problem: &mut Problem,
        update: &[f64],
        tolerance: f64,
    ) -> Trial<Progress> {
        problem.step.stats.newton_failures += 1;
        problem.blame(update);
        self.history.wants_jacobian = true;
        if self.settings.step_control {
            return Ok(Progress::Failed);
        }
        let (iterations, norm, size) =
            (self.iteration, self.last_norm, Number(problem.step_size()));
        let report = format_args!(
            "Newton did not converge in {iterations} iterations: the last update has the norm \
             {norm:.2e}, against {tolerance:.2e}, in a step of {size}"
        );
        if !(self.settings.accept_terminated && self.last_norm.is_finite()) {
            let (report, rate) = (report.to_string(), problem.step.culprit.unwrap_or(0));
            return Err(Cause::NoConvergence { report, rate }.into());
        }
        problem.step.stats.terminated_solves += 1;
        if problem.step.stats.terminated_solves == 1 {
            log::warn!(
                "at t = {} {report}; such steps are used and counted",
                Number(problem.time())
            );
        }
        Ok(Progress::Converged)
    }
}
