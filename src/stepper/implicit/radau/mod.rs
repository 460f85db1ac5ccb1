//! Radau IIA, solved as in Hairer and Wanner's RADAU5 (Solving Ordinary Differential Equations II,
//! section IV.8).

mod tableau;

use serde::{Deserialize, Serialize};

use super::newton::{MOST_ITERATIONS, Newton, NewtonSettings, NewtonSystem};
use crate::archive::Archive;
use crate::base::threads::copy;
use crate::error::Result;
use crate::linalg::Sum;
use crate::stepper::control::StepControl;
use crate::stepper::dense_control::DENSE_ALLOWANCE;
use crate::stepper::settings::serde_by_settings;
use crate::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};
use tableau::{ORDER_5, ORDER_9, Tableau};

const MOST_STAGES: usize = 5;
/// Its long steps and tight tolerance take more iterations. Tuned on the stiff test set.
const MOST_ITERATIONS_AT_ORDER_9: u32 = 12;
/// Near a singular position the states have about this relative rounding. Newton would fail to do
/// better, and the steps would shrink until they land on that position.
const CONSTRAINED_ROUNDING: f64 = 1e-11;

/// Radau IIA: L-stable, and the most robust of the stiff methods.
///
/// Its dense output is the collocation polynomial, whose error has the order of the error estimate:
/// 4 for the method of order 5, and 6 for that of order 9.
#[derive(Clone, Debug)]
pub struct Radau {
    stage_count: usize,
    newton: Newton,
    control: StepControl,
    /// The stages' displacements in this try, and in the last step.
    stages: [Vec<f64>; MOST_STAGES],
    last_stages: [Vec<f64>; MOST_STAGES],
    last_size: Option<f64>,
    work: [Vec<f64>; MOST_STAGES],
    /// The end of this try as the last step's polynomial foretold it.
    predicted: Vec<f64>,
}

/// Evaluates `body` with the method's tableau, so that its loops have constant lengths.
macro_rules! with_tableau {
    ($method:expr, $tableau:ident => $body:expr) => {
        match $method.stage_count {
            3 => {
                let $tableau = &ORDER_5;
                $body
            }
            _ => {
                let $tableau = &ORDER_9;
                $body
            }
        }
    };
}

fn factor<const S: usize>(tableau: &Tableau<S>, problem: &mut Problem) -> Trial<()> {
    let size = problem.step_size();
    problem.factor(tableau.real / size)?;
    let mut pairs = tableau.complex.iter().enumerate();
    pairs.try_for_each(|(slot, (re, im))| problem.factor_complex(slot, re / size, im / size))
}

/// The collocation equations of all stages, solved in the basis that decouples them.
struct Collocation<'a, const S: usize> {
    tableau: &'a Tableau<S>,
    per_size: f64,
    stages: &'a mut [Vec<f64>; MOST_STAGES],
    work: &'a mut [Vec<f64>; MOST_STAGES],
}

impl<const S: usize> NewtonSystem for Collocation<'_, S> {
    fn factor(&self, problem: &mut Problem) -> Trial<()> {
        factor(self.tableau, problem)
    }

    fn iterate(&self) -> (f64, &[f64]) {
        (1.0, &self.stages[S - 1])
    }

    #[inline(always)]
    fn improve(&mut self, problem: &mut Problem) -> Trial<f64> {
        for stage in 0..S {
            // The end of the step is evaluated in full, so that every object can refuse it.
            let rate = if stage + 1 < S { Problem::rate_alone } else { Problem::rate };
            rate(problem, self.tableau.nodes[stage], &self.stages[stage], &mut self.work[stage])?;
        }
        self.tableau.residuals(self.per_size, self.stages, self.work);
        problem.solve(&mut self.work[0])?;
        for (slot, [re, im]) in self.work[1..S].as_chunks_mut().0.iter_mut().enumerate() {
            problem.solve_complex(slot, re, im)?;
        }
        self.tableau.update(self.work, self.stages);
        problem.weigh_by(&self.stages[S - 1]);
        let squares = self.work[..S].iter().map(|update| problem.squared_norm(update));
        Ok((squares.sum::<f64>() * (S as f64).recip()).sqrt())
    }

    fn update(&self) -> &[f64] {
        &self.work[0]
    }
}

impl Radau {
    /// The method of three stages and order 5.
    pub fn radau5() -> Self {
        Self::with_stages(3)
    }

    /// The method of five stages and order 9, for smooth problems at tight tolerances.
    pub fn radau9() -> Self {
        Self::with_stages(5)
    }

    /// Changes the settings of Newton's method.
    #[must_use]
    pub fn with_newton(mut self, settings: NewtonSettings) -> Self {
        self.newton.settings = settings;
        self
    }

    /// Turns into the method of order 9 or 5, and keeps the buffers. It must be restarted.
    pub(in crate::stepper) fn set_high_order(&mut self, is_high: bool) {
        self.stage_count = if is_high { 5 } else { 3 };
    }

    fn with_stages(stage_count: usize) -> Self {
        Self {
            stage_count,
            newton: Newton::default(),
            control: StepControl::default(),
            stages: Default::default(),
            last_stages: Default::default(),
            last_size: None,
            work: Default::default(),
            predicted: Vec::new(),
        }
    }

    pub(in crate::stepper) fn newton_settings(&self) -> NewtonSettings {
        self.newton.settings
    }

    #[inline(always)]
    fn attempt_with<const S: usize>(
        &mut self,
        tableau: &Tableau<S>,
        problem: &mut Problem,
    ) -> Trial<Verdict> {
        let size = problem.step_size();
        loop {
            self.newton.prepare(problem, size, |problem| factor(tableau, problem))?;
            self.predict(tableau, size);
            copy(&self.stages[S - 1], &mut self.predicted);
            if self.solve_stages(tableau, problem)? {
                break;
            }
            if let Some(rejection) = self.newton.after_failure() {
                return Ok(rejection);
            }
        }
        problem.propose(&self.stages[S - 1])?;
        if !problem.is_adaptive() {
            return Ok(Verdict::accept());
        }
        let mut error = self.estimate(tableau, problem)?;
        if error <= 1.0 && !self.is_well_predicted(tableau, problem) {
            error = error.max(self.dense_error(tableau, problem)?);
        }
        let power = (S + 1) as f64;
        Ok(self.newton.hold_step(self.control.gustafsson_control(
            error,
            power,
            size,
            problem.is_retry(),
        )))
    }

    /// Extends the last step's polynomial, unless this step reaches far beyond it.
    #[inline(always)]
    fn predict<const S: usize>(&mut self, tableau: &Tableau<S>, size: f64) {
        let ratio = self.ratio(size);
        for (stage, node) in self.stages.iter_mut().zip(tableau.nodes) {
            let Some(ratio) = ratio else {
                stage.fill(0.0);
                continue;
            };
            let fraction = 1.0 + node * ratio;
            let mut terms = tableau.slopes(fraction);
            terms.iter_mut().for_each(|(_, slope)| *slope *= fraction);
            terms[S - 1].1 -= 1.0;
            Sum { scale: 1.0, terms: &terms, vectors: &self.last_stages }.write(stage);
        }
    }

    /// Solves for the stages, and says whether Newton converged.
    #[inline(always)]
    fn solve_stages<const S: usize>(
        &mut self,
        tableau: &Tableau<S>,
        problem: &mut Problem,
    ) -> Trial<bool> {
        // The true error is far below its estimate, so Newton must be too.
        let relative = problem.step.tolerances.relative().max(1e-13);
        let share = match (S, problem.model.constraint_rows()) {
            (3, _) => relative.sqrt(),
            (_, 0) => relative.powf(2.0 / 3.0),
            _ => relative.powf(2.0 / 3.0).max(CONSTRAINED_ROUNDING / relative),
        };
        let tolerance = share.min(0.03).max(10.0 * f64::EPSILON / relative);
        let system = Collocation {
            tableau,
            per_size: problem.step_size().recip(),
            stages: &mut self.stages,
            work: &mut self.work,
        };
        let limit = if S == 3 { MOST_ITERATIONS } else { MOST_ITERATIONS_AT_ORDER_9 };
        self.newton.solve(problem, system, limit, tolerance)
    }

    /// Whether the prediction was so good that the polynomial must be good inside the step too.
    /// Both errors have the same derivative in them, so this costs no evaluation.
    #[inline(always)]
    fn is_well_predicted<const S: usize>(
        &mut self,
        tableau: &Tableau<S>,
        problem: &mut Problem,
    ) -> bool {
        let Some(ratio) = self.ratio(problem.step_size()) else { return false };
        self.predicted.iter_mut().zip(&self.stages[S - 1]).for_each(|(miss, end)| *miss -= end);
        let growth =
            tableau.nodes.iter().fold(1.0 + ratio, |product, node| product * (1.0 + ratio - node));
        let inside = tableau.largest_node_product * ratio.powi(S as i32 + 1) / growth;
        // The margin allows for a derivative that grows from one step to the next.
        problem.squared_norm(&self.predicted) * inside * inside <= (0.1 * DENSE_ALLOWANCE).powi(2)
    }

    fn dense_error<const S: usize>(
        &mut self,
        tableau: &Tableau<S>,
        problem: &mut Problem,
    ) -> Trial<f64> {
        /// These lie between the nodes at both orders. The error may pass zero at one of them.
        const FRACTIONS: [f64; 2] = [0.42, 0.75];
        let [displacement, slope, ..] = &mut self.work;
        let vectors = &self.stages;
        FRACTIONS.into_iter().try_fold(0.0, |worst: f64, fraction| {
            Sum { scale: fraction, terms: &tableau.slopes(fraction), vectors }.write(displacement);
            Sum {
                scale: problem.step_size().recip(),
                terms: &tableau.derivatives(fraction),
                vectors,
            }
            .write(slope);
            Ok(worst.max(problem.dense_error(fraction, displacement, slope)?))
        })
    }

    /// This step's length over the last one's, unless it reaches too far beyond that to be predicted.
    fn ratio(&self, size: f64) -> Option<f64> {
        self.last_size.map(|last| size / last).filter(|&ratio| ratio <= 10.0)
    }

    /// Estimates the error from how far the polynomial's slope at the start is off the rate there.
    #[inline(always)]
    fn estimate<const S: usize>(
        &mut self,
        tableau: &Tableau<S>,
        problem: &mut Problem,
    ) -> Trial<f64> {
        let ([rate, error, ..], slopes) = (&mut self.work, tableau.slopes(0.0));
        let sum =
            Sum { scale: -problem.step_size().recip(), terms: &slopes, vectors: &self.stages };
        problem.start_rate(rate)?;
        sum.add_to(rate, error);
        problem.solve(error)?;
        let norm = problem.error_norm(error);
        // A stiff component that starts off its slow solution looks wrong at any step size, until
        // the estimate is filtered once more.
        if norm <= 1.0 || (self.last_size.is_some() && !problem.is_retry()) {
            return Ok(norm);
        }
        problem.rate(0.0, error, rate)?;
        sum.add_to(rate, error);
        problem.solve(error)?;
        Ok(problem.error_norm(error))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    method: String,
    #[serde(default)]
    newton: NewtonSettings,
}

serde_by_settings!(
    Radau,
    Settings,
    |method| Settings { method: method.name().to_owned(), newton: method.newton.settings },
    |settings| {
        let method =
            crate::stepper::settings::pick([Self::radau5(), Self::radau9()], &settings.method)?;
        Ok(method.with_newton(settings.newton))
    }
);

impl Stepper for Radau {
    fn name(&self) -> &str {
        if self.stage_count == 3 { "radau5" } else { "radau9" }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(2 * self.stage_count as u32 - 1)
            .adaptive()
            .with_complex_slots(self.stage_count / 2)
    }

    fn restart(&mut self, problem: &Problem) {
        for vectors in [&mut self.stages, &mut self.last_stages, &mut self.work] {
            problem.size_buffers(&mut vectors[..self.stage_count]);
        }
        problem.size_buffers([&mut self.predicted]);
        (self.control, self.last_size) = (StepControl::default(), None);
        self.newton.restart();
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        with_tableau!(self, tableau => self.attempt_with(tableau, problem))
    }

    fn accepted(&mut self, problem: &mut Problem) {
        self.stages[..self.stage_count].swap_with_slice(&mut self.last_stages[..self.stage_count]);
        self.last_size = Some(problem.step_size());
        self.control.accepted();
        self.newton.accepted();
    }

    fn interpolate(&mut self, _: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        let vectors = &self.last_stages;
        with_tableau!(self, tableau => {
            Sum { scale: fraction, terms: &tableau.slopes(fraction), vectors }.write(out);
        });
        Ok(())
    }

    fn save(&self) -> Result<Archive> {
        let stages = &self.last_stages[..self.stage_count];
        Archive::new(&(self.newton.history, self.control, self.last_size, stages))
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        let mut stages: Vec<Vec<f64>>;
        (self.newton.history, self.control, self.last_size, stages) = history.read()?;
        problem.check_loaded(stages.len() == self.stage_count, &stages)?;
        self.last_stages[..self.stage_count].swap_with_slice(&mut stages);
        Ok(())
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
