//! The Jacobian J, and solves with (shift · I − J).

use super::{Cause, JacobianRequest, Problem, Trial};
use crate::linalg::Complex;

pub(crate) const COMPLEX_SLOTS: usize = 8;

impl Problem<'_> {
    /// Evaluates the Jacobian J at the start of the step. After a setback the old one stays.
    pub fn update_jacobian(&mut self) -> Trial<()> {
        self.update_at_start(false, None)
    }

    /// The same, perhaps from one-sided differences, which cost a quarter as much.
    pub(super) fn update_rough_jacobian(&mut self) -> Trial<()> {
        self.update_at_start(true, None)
    }

    /// Evaluates J at the start of the step, and writes the rate's partial derivative in time.
    pub fn update_jacobian_and_time_partial(&mut self, partial: &mut [f64]) -> Trial<()> {
        self.update_at_start(false, Some((self.end_time - self.step.start.time, partial)))
    }

    /// Evaluates J at a displacement, at `fraction` of the step.
    pub fn update_jacobian_at(&mut self, fraction: f64, displacement: &[f64]) -> Trial<()> {
        let mut rates = std::mem::take(&mut self.step.scratch);
        let result = self.rate(fraction, displacement, &mut rates).and_then(|()| {
            self.step.stats.jacobians += 1;
            let (time, typical) = (self.time_at(fraction), self.step.typical_size());
            self.model.update_jacobian(JacobianRequest {
                time,
                rates: &rates,
                typical,
                is_rough: false,
                time_partial: None,
            })
        });
        self.step.scratch = rates;
        result
    }

    /// Factors (shift · I − J). The shift must not be zero.
    pub fn factor(&mut self, shift: f64) -> Trial<()> {
        self.step.stats.factorizations += 1;
        self.model.prepare_matrix()?.factor(shift).map_err(|rate| Cause::Singular { rate }.into())
    }

    /// Replaces `vector` by the solution x of (shift · I − J) x = `vector`, for the shift last
    /// given to [`factor`](Self::factor).
    #[inline]
    pub fn solve(&mut self, vector: &mut [f64]) -> Trial<()> {
        self.step.stats.solves += 1;
        Ok(self.model.solve_real(vector)?)
    }

    /// Factors for a complex shift. The real factors stay as they are, and so do those in other
    /// slots, which a method with several such shifts numbers from 0 to at most 7.
    pub fn factor_complex(&mut self, slot: usize, real: f64, imaginary: f64) -> Trial<()> {
        assert!(slot < COMPLEX_SLOTS, "there is no slot {slot} for complex factors");
        self.step.stats.complex_factorizations += 1;
        let factored =
            self.model.prepare_matrix()?.factor_complex(slot, Complex::new(real, imaginary));
        factored.map_err(|rate| Cause::Singular { rate }.into())
    }

    /// As [`solve`](Self::solve), with the complex factors in a slot.
    pub fn solve_complex(
        &mut self,
        slot: usize,
        real: &mut [f64],
        imaginary: &mut [f64],
    ) -> Trial<()> {
        assert!(slot < COMPLEX_SLOTS, "there is no slot {slot} for complex factors");
        self.step.stats.complex_solves += 1;
        Ok(self.model.solve_complex(slot, real, imaginary)?)
    }

    fn update_at_start(
        &mut self,
        is_rough: bool,
        time_partial: Option<(f64, &mut [f64])>,
    ) -> Trial<()> {
        self.step.evaluate_start(self.model)?;
        self.step.stats.jacobians += 1;
        let (start, typical) = (&self.step.start, self.step.typical_size());
        let request = JacobianRequest {
            time: start.time,
            rates: &start.rates,
            typical,
            is_rough,
            time_partial,
        };
        self.model.update_jacobian(request).map_err(|setback| setback.unavoidable())
    }
}
