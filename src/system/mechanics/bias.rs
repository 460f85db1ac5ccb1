//! The constraint bias: derivatives of the residuals along a path through the present point.
//!
//! They are finite differences of order 6, whose step shrinks for as long as that helps.

use crate::base::difference::{BACKWARD, CENTRAL, power_of_two_below};
use crate::stepper::Trial;
use crate::system::{CompiledModel, Equations, Workspace};

#[derive(Clone, Copy, Default)]
struct Row {
    sums: [f64; 4],
    /// The first and the second derivative, each as (value, error).
    best: [(f64, f64); 2],
}

#[derive(Clone)]
pub(crate) struct ConstraintBias {
    /// The rate of each tangent along the bias, on which the time also runs.
    pub direction: Vec<f64>,
    displacement: Vec<f64>,
    pub workspace: Workspace,
    rows: Vec<Row>,
}

impl ConstraintBias {
    pub fn new(model: &CompiledModel) -> Self {
        let (zeros, rows) =
            (vec![0.0; model.rate_len()], vec![Row::default(); model.coupling.row_count()]);
        Self {
            direction: zeros.clone(),
            displacement: zeros,
            workspace: Workspace::new(model),
            rows,
        }
    }

    /// A row's first or second derivative, after `differentiate`.
    pub fn derivative(&self, row: usize, order: usize) -> f64 {
        self.rows[row].best[order - 1].0
    }

    /// Computes what the constraints read, at `length` along the direction.
    pub fn visit(
        &mut self,
        model: &Equations,
        (time, centre): (f64, &Workspace),
        length: f64,
    ) -> Trial<()> {
        let states = model.state_len();
        self.displacement
            .iter_mut()
            .zip(&self.direction)
            .for_each(|(displacement, rate)| *displacement = length * rate);
        model.geometry.retract(
            &centre.values[..states],
            &self.displacement,
            &mut self.workspace.values[..states],
        );
        let mut runs = model.schedule.runs.iter().filter(|run| run.feeds_constraints);
        runs.try_for_each(|run| model.execute(run, time, &mut self.workspace))
    }

    /// `speed` is the largest rate that the residuals may feel. The step starts at a small move,
    /// and shrinks for as long as that makes some row's error smaller.
    pub fn differentiate(
        &mut self,
        model: &Equations,
        (time, centre): (f64, &Workspace),
        speed: f64,
    ) -> Trial<()> {
        let reads_time = model
            .batches
            .iter()
            .any(|batch| model.reads_time(batch) && batch.feeds_constraints.contains(&true));
        self.rows.fill(Row { best: [(0.0, f64::INFINITY); 2], ..Row::default() });
        if speed == 0.0 && !reads_time {
            return Ok(());
        }
        self.workspace.values.copy_from_slice(&centre.values);
        // A residual that reads the time may not be looked at ahead of it.
        let (stencil, reach) =
            if reads_time { (&BACKWARD, 0.008 / speed.max(1.0)) } else { (&CENTRAL, 0.02 / speed) };
        let size = centre.values[..model.state_len()]
            .iter()
            .fold(0.0, |size, state| state.abs().max(size));
        // A power of two is added to the time exactly.
        let mut step = power_of_two_below(reach.min(1e6));
        for _ in 0..8 {
            self.rows.iter_mut().for_each(|row| row.sums = [0.0; 4]);
            let visited = stencil.iter().try_for_each(|&(multiple, weights)| {
                self.visit(
                    model,
                    (if reads_time { time + multiple * step } else { time }, centre),
                    multiple * step,
                )?;
                for (row, (_, offset)) in self.rows.iter_mut().zip(model.coupling.rows()) {
                    let change = self.workspace.values[offset] - centre.values[offset];
                    row.sums
                        .iter_mut()
                        .zip(weights)
                        .for_each(|(sum, weight)| *sum += weight * change);
                }
                Trial::Ok(())
            });
            if visited.is_ok() && self.keep_best(step, 64.0 * f64::EPSILON * size) {
                break;
            }
            step /= 8.0;
        }
        Ok(())
    }

    /// Keeps each row's best estimate so far, and says whether no shorter step is needed.
    fn keep_best(&mut self, step: f64, rounding: f64) -> bool {
        let mut is_done = true;
        for row in &mut self.rows {
            for (order, scale) in [(0, step), (1, step * step)] {
                let (fine, coarse) = (row.sums[2 * order], row.sums[2 * order + 1]);
                let error = (fine - coarse).abs();
                if error / scale < row.best[order].1 {
                    row.best[order] = (fine / scale, error / scale);
                    is_done &= error
                        <= 1e-6 * (row.sums[0].abs() + row.sums[2].abs()) + rounding.max(1e-12);
                }
                is_done &= row.best[order].1.is_finite();
            }
        }
        is_done
    }
}
