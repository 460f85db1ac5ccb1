//! The Jacobian J and solves with (shift · I − J).

use super::{Cause, Integration, Problem, Trial};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::DenseLu;

pub(super) struct LinearSystem {
    /// By columns.
    jacobian: Vec<f64>,
    factors: DenseLu,
    point: Vec<f64>,
    rate: Vec<f64>,
}

impl Integration {
    /// Makes the storage that an implicit method needs.
    pub fn prepare_linear_system(&mut self) -> Result<()> {
        const LARGEST: usize = 10_000;
        let size = self.scratch.len();
        if size > LARGEST {
            let message = format!("{size} states pass the limit of {LARGEST} for a dense Jacobian");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.linear.get_or_insert_with(|| LinearSystem {
            jacobian: vec![0.0; size * size],
            factors: DenseLu::new(size),
            point: vec![0.0; size],
            rate: vec![0.0; size],
        });
        Ok(())
    }
}

impl Problem<'_> {
    /// Evaluates the Jacobian J at the start of the step.
    pub fn update_jacobian(&mut self) -> Trial<()> {
        self.difference(0.0, None)
    }

    /// Evaluates J at a displacement, at `fraction` of the step.
    pub fn update_jacobian_at(&mut self, fraction: f64, displacement: &[f64]) -> Trial<()> {
        self.difference(fraction, Some(displacement))
    }

    /// Factors (shift · I − J).
    pub fn factor(&mut self, shift: f64) -> Trial<()> {
        self.step.stats.factorizations += 1;
        let size = self.dimension();
        let linear = self.step.linear.as_mut().ok_or_else(not_implicit)?;
        let entries = linear.factors.entries_mut();
        entries.iter_mut().zip(&linear.jacobian).for_each(|(entry, j)| *entry = -j);
        entries.iter_mut().step_by(size + 1).for_each(|entry| *entry += shift);
        linear.factors.factor().map_err(|rate| Cause::Singular { rate }.into())
    }

    /// Replaces `vector` by the solution x of (shift · I − J) x = `vector`.
    pub fn solve(&mut self, vector: &mut [f64]) -> Trial<()> {
        self.step.stats.solves += 1;
        self.step.linear.as_ref().ok_or_else(not_implicit)?.factors.solve(vector);
        Ok(())
    }

    fn difference(&mut self, fraction: f64, at: Option<&[f64]>) -> Trial<()> {
        self.step.stats.jacobians += 1;
        let mut linear = self.step.linear.take().ok_or_else(not_implicit)?;
        let LinearSystem { jacobian, point, rate, .. } = &mut linear;
        match at {
            Some(at) => point.copy_from_slice(at),
            None => point.fill(0.0),
        }
        self.step.geometry.sizes(&self.step.start.states, &mut self.step.scratch);
        let result = self.rate(fraction, point, rate).and_then(|()| {
            for (index, column) in jacobian.chunks_exact_mut(point.len().max(1)).enumerate() {
                let (old, nudge) = (point[index], 1.5e-8 * self.step.scratch[index].max(1e-3));
                point[index] += nudge;
                self.rate(fraction, point, column)?;
                point[index] = old;
                column.iter_mut().zip(&*rate).for_each(|(new, old)| *new = (*new - old) / nudge);
            }
            Ok(())
        });
        self.step.linear = Some(linear);
        result
    }
}

fn not_implicit() -> Error {
    Error::new(ErrorKind::Unsupported, "the stepper uses the Jacobian without having said so")
        .with_help("give `Capabilities::implicit` in its `capabilities`")
}
