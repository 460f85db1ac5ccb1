//! One driver for the diagonally implicit Runge-Kutta methods.

use serde::{Deserialize, Serialize};

use super::dirk_tableau::{self, DirkTableau, Estimate};
use super::newton::{MOST_ITERATIONS, Newton, NewtonSettings};
use super::stage_equation::{RateFormula, StageEquation};
use crate::archive::Archive;
use crate::error::Result;
use crate::linalg::Sum;
use crate::stepper::control::StepControl;
use crate::stepper::settings::serde_by_settings;
use crate::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

/// The part of the tolerance that Newton may leave in a stage.
const NEWTON_TOLERANCE: f64 = 0.01;

/// The part of a stage's displacement that the earlier stages give.
struct EarlierStages<'a>(&'a [f64]);

impl RateFormula for EarlierStages<'_> {
    #[inline(always)]
    fn subtract(&self, shift: f64, displacement: &[f64], rate: &mut [f64]) {
        for ((rate, z), known) in rate.iter_mut().zip(displacement).zip(self.0) {
            *rate -= shift * (z - known);
        }
    }
}

/// A Runge-Kutta method that solves for one stage at a time, each with the same matrix.
#[derive(Clone, Debug)]
pub struct DiagonallyImplicit {
    tableau: DirkTableau,
    newton: Newton,
    control: StepControl,
    rates: Vec<Vec<f64>>,
    /// The displacements of the implicit stages.
    displacements: Vec<Vec<f64>>,
    /// The rate that the last step ended with, as its equations imply it. Evaluating it instead
    /// would multiply Newton's error by the stiffness.
    carried_rate: Vec<f64>,
    has_carried_rate: bool,
    known: Vec<f64>,
    work: Vec<f64>,
}

impl DiagonallyImplicit {
    /// The implicit Euler method: order 1, L-stable.
    pub fn euler() -> Self {
        Self::new(dirk_tableau::euler())
    }

    /// The trapezoidal rule: order 2, A-stable, without numerical damping.
    pub fn trapezoidal() -> Self {
        Self::new(dirk_tableau::trapezoidal())
    }

    /// Kennedy and Carpenter's ESDIRK with six stages: order 4, L-stable.
    pub fn esdirk() -> Self {
        Self::new(dirk_tableau::esdirk())
    }

    /// Changes the settings of Newton's method.
    #[must_use]
    pub fn with_newton(mut self, settings: NewtonSettings) -> Self {
        self.newton.settings = settings;
        self
    }

    /// The displacement of the last attempt.
    pub(super) fn displacement(&self) -> &[f64] {
        &self.displacements[self.tableau.stages.len() - 1]
    }

    fn new(tableau: DirkTableau) -> Self {
        Self {
            newton: Newton::default(),
            control: StepControl::default(),
            rates: vec![Vec::new(); tableau.stages.len() + 1],
            displacements: vec![Vec::new(); tableau.stages.len()],
            carried_rate: Vec::new(),
            has_carried_rate: false,
            known: Vec::new(),
            work: Vec::new(),
            tableau,
        }
    }

    /// Solves z = known + h γ f(z) for one stage, and says whether Newton converged.
    fn solve_stage(&mut self, problem: &mut Problem, index: usize, is_smooth: bool) -> Trial<bool> {
        let (stage, size) = (&self.tableau.stages[index], problem.step_size());
        let shift = 1.0 / (size * self.tableau.diagonal);
        Sum { scale: size, terms: &stage.terms, vectors: &self.rates }.write(&mut self.known);

        let (earlier, rest) = self.displacements.split_at_mut(index);
        let displacement = &mut rest[0];
        let ratio = match index {
            0 => 0.0,
            _ => stage.fraction / self.tableau.stages[index - 1].fraction,
        };
        if is_smooth {
            let terms = [(0, 1.0 - ratio), (index, ratio)];
            let guess = Sum { scale: 1.0 / shift, terms: &terms, vectors: &self.rates };
            guess.add_to(&self.known, displacement);
        } else {
            let terms = index.checked_sub(1).map(|last| (last, ratio));
            Sum { scale: 1.0, terms: terms.as_slice(), vectors: earlier }.write(displacement);
        }

        let equation = StageEquation {
            fraction: stage.fraction,
            shift,
            formula: EarlierStages(&self.known),
            displacement,
            work: &mut self.work,
        };
        if !self.newton.solve(problem, equation, MOST_ITERATIONS, NEWTON_TOLERANCE)? {
            return Ok(false);
        }
        for ((rate, z), known) in
            self.rates[index + 1].iter_mut().zip(&*displacement).zip(&self.known)
        {
            *rate = shift * (z - known);
        }
        Ok(true)
    }

    fn solve_stages(&mut self, problem: &mut Problem, is_smooth: bool) -> Trial<bool> {
        for index in 0..self.tableau.stages.len() {
            if !self.solve_stage(problem, index, is_smooth)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn write_dense(&self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        out.fill(0.0);
        if matches!(self.tableau.estimate, Estimate::Simpson) {
            // The trapezoidal rule's parabola bends off the chord. Solving keeps that bounded in
            // a stiff component.
            let (size, bend) = (problem.step_size(), 2.0 * fraction * (1.0 - fraction));
            for ((out, rate), z) in out.iter_mut().zip(&self.rates[0]).zip(&self.displacements[0]) {
                *out = bend * (rate - z / size);
            }
            problem.solve(out)?;
        }
        for (coefficients, displacement) in self.tableau.dense.iter().zip(&self.displacements) {
            let weight = coefficients.iter().rfold(0.0, |sum, c| (sum + c) * fraction);
            out.iter_mut().zip(displacement).for_each(|(out, z)| *out += weight * z);
        }
        Ok(())
    }

    fn dense_error(&mut self, problem: &mut Problem) -> Trial<f64> {
        let fraction = self.tableau.check_fraction;
        let mut displacement = std::mem::take(&mut self.known);
        let written = self.write_dense(problem, fraction, &mut displacement);
        self.known = displacement;
        written?;
        // The trapezoidal rule's bend has no slope in the middle, where it is checked.
        self.work.fill(0.0);
        for (coefficients, displacement) in self.tableau.dense.iter().zip(&self.displacements) {
            let terms = coefficients.iter().enumerate();
            let slope = terms.rfold(0.0, |sum, (power, c)| sum * fraction + (power + 1) as f64 * c);
            let weight = slope / problem.step_size();
            self.work.iter_mut().zip(displacement).for_each(|(out, z)| *out += weight * z);
        }
        problem.dense_error(fraction, &self.known, &mut self.work)
    }

    /// The error's norm and its power of h. Solving with the matrix takes out the factor by which
    /// stiffness inflates the raw estimate.
    fn estimate(&mut self, problem: &mut Problem) -> Trial<(f64, f64)> {
        let (scale, vectors) = (problem.step_size(), &self.rates);
        let (power, solves) = match &self.tableau.estimate {
            Estimate::Embedded(terms, power) => {
                Sum { scale, terms, vectors }.write(&mut self.work);
                (*power, 1)
            }
            Estimate::Simpson => {
                Sum { scale, terms: &[(0, 0.375), (1, 0.125)], vectors }.write(&mut self.known);
                problem.rate(0.5, &self.known, &mut self.work)?;
                for ((middle, start), end) in self.work.iter_mut().zip(&vectors[0]).zip(&vectors[1])
                {
                    *middle = scale / 3.0 * (start + end - 2.0 * *middle);
                }
                (3.0, 2)
            }
        };
        for _ in 0..solves {
            self.work.iter_mut().for_each(|error| *error /= scale * self.tableau.diagonal);
            problem.solve(&mut self.work)?;
        }
        Ok((problem.error_norm(&self.work), power))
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
    DiagonallyImplicit,
    Settings,
    |method| Settings { method: method.name().to_owned(), newton: method.newton.settings },
    |settings| {
        let stock = [Self::euler(), Self::trapezoidal(), Self::esdirk()];
        Ok(crate::stepper::settings::pick(stock, &settings.method)?.with_newton(settings.newton))
    },
);

impl Stepper for DiagonallyImplicit {
    fn name(&self) -> &str {
        self.tableau.name
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(self.tableau.order).adaptive().implicit()
    }

    fn restart(&mut self, problem: &Problem) {
        let single = [&mut self.carried_rate, &mut self.known, &mut self.work];
        problem.size_buffers(self.rates.iter_mut().chain(&mut self.displacements).chain(single));
        self.has_carried_rate = false;
        self.control = StepControl::default();
        self.newton.restart();
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let size = problem.step_size();
        let is_smooth = self.has_carried_rate && problem.rate_carries_over();
        if is_smooth {
            self.rates[0].copy_from_slice(&self.carried_rate);
        } else {
            problem.start_rate(&mut self.rates[0])?;
        }
        loop {
            let shift = 1.0 / (size * self.tableau.diagonal);
            self.newton.prepare(problem, size, |problem| problem.factor(shift))?;
            if self.solve_stages(problem, is_smooth)? {
                break;
            }
            if let Some(rejection) = self.newton.after_failure() {
                return Ok(rejection);
            }
        }
        problem.propose(self.displacement())?;
        if !problem.is_adaptive() {
            return Ok(Verdict::accept());
        }
        let (mut error, power) = self.estimate(problem)?;
        if error <= 1.0 {
            error = error.max(self.dense_error(problem)?);
        }
        Ok(self.newton.hold_step(self.control.gustafsson_control(
            error,
            power,
            size,
            problem.is_retry(),
        )))
    }

    fn accepted(&mut self, _: &mut Problem) {
        std::mem::swap(&mut self.carried_rate, &mut self.rates[self.tableau.stages.len()]);
        self.has_carried_rate = true;
        self.control.accepted();
        self.newton.accepted();
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        self.write_dense(problem, fraction, out)
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&(
            self.newton.history,
            self.control,
            self.has_carried_rate,
            &self.carried_rate,
        ))
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        (self.newton.history, self.control, self.has_carried_rate, self.carried_rate) =
            history.read()?;
        problem.check_loaded(true, [&self.carried_rate])
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
