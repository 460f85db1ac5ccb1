//! Radau IIA of order 5, solved as in Hairer and Wanner's RADAU5 (Solving Ordinary Differential
//! Equations II, section IV.8). The figures are as tabulated in SciPy.

use super::newton::{Newton, NewtonSettings, Progress};
use crate::archive::Archive;
use crate::error::Result;
use crate::linalg::{Sum, vectorized};
use crate::stepper::control::StepControl;
use crate::stepper::settings::{OnlyNewton, serde_by_settings};
use crate::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

const NODES: [f64; 3] = [0.15505102572168222, 0.6449489742783178, 1.0];
/// The eigenvalues of the inverse of the tableau's matrix: a real one, and one of a complex pair.
const REAL: f64 = 3.637834252744496;
const COMPLEX: (f64, f64) = (2.6810828736277523, -3.050430199247411);
/// From the basis of its eigenvectors to the stages, and back.
const TO_STAGES: [[f64; 3]; 3] = [
    [0.09443876248897524, -0.1412552950209542, 0.03002919410514742],
    [0.2502131229653333, 0.20412935229379994, -0.3829421127572619],
    [1.0, 1.0, 0.0],
];
const TO_MODES: [[f64; 3]; 3] = [
    [4.178718591551904, 0.32768282076106237, 0.5233764454994495],
    [-4.178718591551904, -0.32768282076106237, 0.47662355450055044],
    [0.5028726349457868, -2.571926949855605, 0.5960392048282249],
];
const ERROR: [(usize, f64); 3] =
    [(0, -10.048809399827414), (1, 1.382142733160748), (2, -1.0 / 3.0)];

/// Radau IIA with three stages: order 5, L-stable, and the most robust of the stiff methods.
///
/// Its dense output is the collocation polynomial, whose error is of order 4, as is its error
/// estimate.
#[derive(Clone, Debug, Default)]
pub struct Radau5 {
    newton: Newton,
    control: StepControl,
    /// The stages' displacements in this try, and in the last step.
    stages: [Vec<f64>; 3],
    last_stages: [Vec<f64>; 3],
    last_size: Option<f64>,
    work: [Vec<f64>; 3],
}

#[inline(always)]
fn transform(matrix: &[[f64; 3]; 3], [a, b, c]: [f64; 3]) -> [f64; 3] {
    let row = |index: usize| matrix[index][0] * a + matrix[index][1] * b + matrix[index][2] * c;
    [row(0), row(1), row(2)]
}

/// The weight of each stage in the collocation polynomial at `fraction`.
fn collocation(fraction: f64) -> [(usize, f64); 3] {
    std::array::from_fn(|stage| {
        let product = |at: f64| at * (at - NODES[(stage + 1) % 3]) * (at - NODES[(stage + 2) % 3]);
        (stage, product(fraction) / product(NODES[stage]))
    })
}

fn factor(problem: &mut Problem) -> Trial<()> {
    let size = problem.step_size();
    problem.factor(REAL / size)?;
    problem.factor_complex(COMPLEX.0 / size, COMPLEX.1 / size)
}

/// Gives `update` the scalars of the three `a` and the three `b`, side by side.
#[inline(always)]
fn side_by_side(
    [a0, a1, a2]: &mut [Vec<f64>; 3],
    [b0, b1, b2]: &[Vec<f64>; 3],
    update: impl Fn([f64; 3], [f64; 3]) -> [f64; 3],
) {
    // As arguments of their own, the vectors are known not to overlap.
    #[inline(always)]
    fn kernel(
        a0: &mut [f64],
        a1: &mut [f64],
        a2: &mut [f64],
        b: [&[f64]; 3],
        update: impl Fn([f64; 3], [f64; 3]) -> [f64; 3],
    ) {
        for ((((a0, a1), a2), b0), (b1, b2)) in
            a0.iter_mut().zip(a1).zip(a2).zip(b[0]).zip(b[1].iter().zip(b[2]))
        {
            [*a0, *a1, *a2] = update([*a0, *a1, *a2], [*b0, *b1, *b2]);
        }
    }
    vectorized!(_ => kernel(a0, a1, a2, [b0, b1, b2], update));
}

impl Radau5 {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Changes the settings of Newton's method.
    #[must_use]
    pub fn with_newton(mut self, settings: NewtonSettings) -> Self {
        self.newton.settings = settings;
        self
    }

    /// The same settings, without the buffers.
    pub(in crate::stepper) fn unused(&self) -> Self {
        Self::new().with_newton(self.newton.settings)
    }

    /// Extends the last step's polynomial, unless this step reaches far beyond it.
    fn predict(&mut self, size: f64) {
        let ratio = self.last_size.map(|last| size / last).filter(|&ratio| ratio <= 10.0);
        for (stage, node) in self.stages.iter_mut().zip(NODES) {
            let Some(ratio) = ratio else {
                stage.fill(0.0);
                continue;
            };
            let mut terms = collocation(1.0 + node * ratio);
            terms[2].1 -= 1.0;
            Sum { scale: 1.0, terms: &terms, vectors: &self.last_stages }.write(stage);
        }
    }

    /// False if Newton fails.
    fn solve_stages(&mut self, problem: &mut Problem) -> Trial<bool> {
        // The true error is far below its estimate, so Newton must be too.
        let relative = problem.step.tolerances.relative().max(1e-13);
        let tolerance = relative.sqrt().min(0.03).max(10.0 * f64::EPSILON / relative);
        let [real, re, im] = [REAL, COMPLEX.0, COMPLEX.1].map(|part| part / problem.step_size());
        self.newton.begin_solve();
        loop {
            self.newton.before_iteration(problem, (1.0, &self.stages[2]), factor)?;
            for ((node, stage), rate) in NODES.into_iter().zip(&self.stages).zip(&mut self.work) {
                problem.rate(node, stage, rate)?;
            }
            side_by_side(&mut self.work, &self.stages, |rates, stages| {
                let (f, w) = (transform(&TO_MODES, rates), transform(&TO_MODES, stages));
                [f[0] - real * w[0], f[1] - (re * w[1] - im * w[2]), f[2] - (im * w[1] + re * w[2])]
            });
            let [first, second, third] = &mut self.work;
            problem.solve(first)?;
            problem.solve_complex(second, third)?;
            side_by_side(&mut self.stages, &self.work, |[z0, z1, z2], modes| {
                let update = transform(&TO_STAGES, modes);
                [z0 + update[0], z1 + update[1], z2 + update[2]]
            });
            problem.weigh_by(&self.stages[2]);
            let squares = self.work.iter().map(|update| problem.squared_norm(update));
            let norm = (squares.sum::<f64>() * (1.0 / 3.0)).sqrt();
            match self.newton.judge(problem, &self.work[0], norm, tolerance)? {
                Progress::Continuing => {}
                progress => return Ok(progress == Progress::Converged),
            }
        }
    }

    fn estimate(&mut self, problem: &mut Problem) -> Trial<f64> {
        let [rate, error, _] = &mut self.work;
        let sum = Sum { scale: problem.step_size().recip(), terms: &ERROR, vectors: &self.stages };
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

serde_by_settings!(
    Radau5,
    OnlyNewton,
    |method| OnlyNewton { newton: method.newton.settings },
    |settings| { Ok(Self::new().with_newton(settings.newton)) }
);

impl Stepper for Radau5 {
    fn name(&self) -> &str {
        "radau5"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(5).adaptive().implicit()
    }

    fn restart(&mut self, problem: &Problem) {
        problem.size_buffers(
            [&mut self.stages, &mut self.last_stages, &mut self.work].into_iter().flatten(),
        );
        (self.control, self.last_size) = (StepControl::default(), None);
        self.newton.restart();
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let size = problem.step_size();
        loop {
            self.newton.prepare(problem, size, factor)?;
            self.predict(size);
            if self.solve_stages(problem)? {
                break;
            }
            if let Some(rejection) = self.newton.after_failure() {
                return Ok(rejection);
            }
        }
        problem.propose(&self.stages[2])?;
        if !problem.is_adaptive() {
            return Ok(Verdict::accept());
        }
        let error = self.estimate(problem)?;
        Ok(self.newton.hold(self.control.judge_implicit(error, 4.0, size, problem.is_retry())))
    }

    fn accepted(&mut self, problem: &mut Problem) {
        std::mem::swap(&mut self.stages, &mut self.last_stages);
        self.last_size = Some(problem.step_size());
        self.control.accepted();
        self.newton.accepted();
    }

    fn interpolate(&mut self, _: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        Sum { scale: 1.0, terms: &collocation(fraction), vectors: &self.last_stages }.write(out);
        Ok(())
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&(self.newton.history, self.control, self.last_size, &self.last_stages))
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        (self.newton.history, self.control, self.last_size, self.last_stages) = history.read()?;
        problem.check_loaded(true, &self.last_stages)
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }
}
