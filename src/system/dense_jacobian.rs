//! The Jacobian of a model whose accelerations come from a solve, by differencing all of it.
//!
//! It is dense, because every force then moves every body that is joined to it.

use super::jacobian::LinearizationPoint;
use super::{CompiledModel, Equations, Evaluator};
use crate::base::difference::{central, forward_of_order_two};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::IterationMatrix;
use crate::stepper::Trial;

/// More would take minutes for each Jacobian, and gigabytes.
const MOST_STATES: usize = 3000;

#[derive(Clone)]
pub(super) struct DenseJacobian {
    /// The entries go by columns.
    entries: Vec<f64>,
    ones: Vec<f64>,
    base: Vec<f64>,
    displacement: Vec<f64>,
    sizes: Vec<f64>,
    other_side: Vec<f64>,
    is_discrete: Vec<bool>,
}

impl DenseJacobian {
    pub fn new(model: &CompiledModel) -> Result<(Self, IterationMatrix)> {
        let size = model.rate_len();
        if size > MOST_STATES {
            let message = format!(
                "with constraints or mass blocks, a first-order implicit method takes at most {MOST_STATES} states, not {size}"
            );
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("use `hht`, whose solves are sparse"));
        }
        let all: Vec<_> = (0..size as u32)
            .flat_map(|column| (0..size as u32).map(move |row| (row, column)))
            .collect();
        let diagonal: Vec<_> = (0..size as u32).map(|row| (row, row)).collect();
        let zeros = || vec![0.0; size];
        let (entries, base) = (vec![0.0; all.len()], vec![0.0; model.state_len()]);
        let dense = Self {
            entries,
            ones: vec![1.0; size],
            base,
            displacement: zeros(),
            sizes: zeros(),
            other_side: zeros(),
            is_discrete: model.discrete_rates(),
        };
        Ok((dense, IterationMatrix::new(&all, &diagonal, &vec![None; size])))
    }

    /// It leaves the model evaluated at the point itself.
    pub fn update(
        &mut self,
        model: &Equations,
        evaluator: &mut Evaluator,
        point: LinearizationPoint,
        time_partial: Option<&mut [f64]>,
        matrix: &mut IterationMatrix,
    ) -> Trial<()> {
        self.base.copy_from_slice(evaluator.workspace.states_mut(model));
        let result = self.difference(model, evaluator, point);
        evaluator.workspace.states_mut(model).copy_from_slice(&self.base);
        let result = result.and_then(|()| match (time_partial, point.time_room) {
            (Some(partial), Some(room)) => {
                let step = (point.time + room / 1024.0) - point.time;
                evaluator.evaluate(model, point.time + step, partial)?;
                evaluator.evaluate(model, point.time + 2.0 * step, &mut self.other_side)?;
                for ((near, far), centre) in
                    partial.iter_mut().zip(&self.other_side).zip(point.rates)
                {
                    *near = if step > 0.0 {
                        forward_of_order_two([*centre, *near, *far], step)
                    } else {
                        0.0
                    };
                }
                Ok(())
            }
            _ => Ok(()),
        });
        evaluator.evaluate(model, point.time, &mut self.other_side)?;
        result.map(|()| matrix.update(&self.entries, &self.ones))
    }

    fn difference(
        &mut self,
        model: &Equations,
        evaluator: &mut Evaluator,
        point: LinearizationPoint,
    ) -> Trial<()> {
        model.geometry.sizes(&self.base, &mut self.sizes);
        for (index, column) in self.entries.chunks_exact_mut(self.sizes.len().max(1)).enumerate() {
            if self.is_discrete[index] {
                continue;
            }
            // The rates are themselves differenced in part, so the step is a long one.
            let step = 1e-5 * self.sizes[index].max(1.0).sqrt();
            for (sign, rates) in [(1.0, &mut *column), (-1.0, &mut self.other_side[..])] {
                self.displacement.fill(0.0);
                self.displacement[index] = sign * step;
                let states = evaluator.workspace.states_mut(model);
                model.geometry.retract(&self.base, &self.displacement, states);
                evaluator.evaluate(model, point.time, rates)?;
                model.geometry.tangent_rate(&self.base, &self.displacement, rates);
            }
            column
                .iter_mut()
                .zip(&self.other_side)
                .for_each(|(plus, minus)| *plus = central(*minus, *plus, step));
        }
        Ok(())
    }
}
