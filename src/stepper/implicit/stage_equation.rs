//! The equation of one implicit stage, which BDF and the diagonally implicit methods share.

use super::newton::NewtonSystem;
use crate::stepper::{Problem, Trial};

/// f(z) = `implied`(z), where the method's formula implies a rate that grows by `shift` for each
/// unit of the displacement z.
pub(super) struct StageEquation<'a, Formula> {
    pub fraction: f64,
    pub shift: f64,
    pub formula: Formula,
    pub displacement: &'a mut [f64],
    pub work: &'a mut [f64],
}

/// How a method gets a stage's rate from its displacement.
pub(super) trait RateFormula {
    /// Subtracts the implied rate from `rate`.
    fn subtract(&self, shift: f64, displacement: &[f64], rate: &mut [f64]);

    /// Follows an update of the displacement.
    fn follow(&mut self, _update: &[f64]) {}
}

impl<Formula: RateFormula> NewtonSystem for StageEquation<'_, Formula> {
    fn factor(&self, problem: &mut Problem) -> Trial<()> {
        problem.factor(self.shift)
    }

    fn iterate(&self) -> (f64, &[f64]) {
        (self.fraction, self.displacement)
    }

    #[inline(always)]
    fn improve(&mut self, problem: &mut Problem) -> Trial<f64> {
        problem.rate(self.fraction, self.displacement, self.work)?;
        self.formula.subtract(self.shift, self.displacement, self.work);
        problem.solve(self.work)?;
        self.displacement.iter_mut().zip(&*self.work).for_each(|(z, update)| *z += update);
        self.formula.follow(self.work);
        Ok(problem.update_norm(self.work, self.displacement))
    }

    fn update(&self) -> &[f64] {
        self.work
    }
}
