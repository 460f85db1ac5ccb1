//! Derivatives of the residuals along a path through the present point, by differences.

use crate::model::{Plan, Workspace};
use crate::stepper::Trial;

/// (multiple of the step, weights) for the first and the second derivative, each of a high order
/// and of a lower one that shows its error.
type Stencil = [(f64, [f64; 4]); 6];

#[rustfmt::skip]
const CENTRAL: Stencil = [
    (-3., [-1. / 60., 0., 1. / 90., 0.]),
    (-2., [3. / 20., 1. / 12., -3. / 20., -1. / 12.]),
    (-1., [-3. / 4., -2. / 3., 3. / 2., 4. / 3.]),
    (1., [3. / 4., 2. / 3., 3. / 2., 4. / 3.]),
    (2., [-3. / 20., -1. / 12., -3. / 20., -1. / 12.]),
    (3., [1. / 60., 0., 1. / 90., 0.]),
];
/// For residuals that read the time, which may not be looked at ahead.
#[rustfmt::skip]
const BACKWARD: Stencil = [
    (-1., [-6., -5., -87. / 5., -77. / 6.]),
    (-2., [15. / 2., 5., 117. / 4., 107. / 6.]),
    (-3., [-20. / 3., -10. / 3., -254. / 9., -13.]),
    (-4., [15. / 4., 5. / 4., 33. / 2., 61. / 12.]),
    (-5., [-6. / 5., -1. / 5., -27. / 5., -5. / 6.]),
    (-6., [1. / 6., 0., 137. / 180., 0.]),
];

#[derive(Clone, Copy, Default)]
struct Row {
    sums: [f64; 4],
    /// The first and the second derivative, each as (value, error).
    best: [(f64, f64); 2],
}

pub(super) struct Path {
    /// The rate of each tangent along the path, on which the time also runs.
    pub direction: Vec<f64>,
    displacement: Vec<f64>,
    pub workspace: Workspace,
    rows: Vec<Row>,
}

impl Path {
    pub fn new(plan: &Plan) -> Self {
        let (zeros, rows) =
            (vec![0.0; plan.rate_len()], vec![Row::default(); plan.coupling.row_count()]);
        Self {
            direction: zeros.clone(),
            displacement: zeros,
            workspace: Workspace::new(plan),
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
        plan: &Plan,
        (time, centre): (f64, &Workspace),
        length: f64,
    ) -> Trial<()> {
        let states = plan.constants.start;
        self.displacement
            .iter_mut()
            .zip(&self.direction)
            .for_each(|(displacement, rate)| *displacement = length * rate);
        plan.geometry.retract(
            &centre.values[..states],
            &self.displacement,
            &mut self.workspace.values[..states],
        );
        let mut runs = plan.schedule.runs.iter().filter(|run| run.feeds_constraints);
        runs.try_for_each(|run| plan.execute(run, time, &mut self.workspace))
    }

    /// `speed` is the largest rate that the residuals may feel. The step starts at a small move,
    /// and shrinks for as long as that makes some row's error smaller.
    pub fn differentiate(
        &mut self,
        plan: &Plan,
        (time, centre): (f64, &Workspace),
        speed: f64,
    ) -> Trial<()> {
        let reads_time = plan
            .batches
            .iter()
            .any(|batch| batch.reads_time() && batch.feeds_constraints.contains(&true));
        self.rows.fill(Row { best: [(0.0, f64::INFINITY); 2], ..Row::default() });
        if speed == 0.0 && !reads_time {
            return Ok(());
        }
        self.workspace.values.copy_from_slice(&centre.values);
        let (stencil, reach) =
            if reads_time { (&BACKWARD, 0.008 / speed.max(1.0)) } else { (&CENTRAL, 0.02 / speed) };
        let size = centre.values[..plan.constants.start]
            .iter()
            .fold(0.0, |size, state| state.abs().max(size));
        // A power of two is added to the time exactly.
        let mut step = f64::from_bits(reach.min(1e6).to_bits() & (0x7ff << 52));
        for _ in 0..8 {
            self.rows.iter_mut().for_each(|row| row.sums = [0.0; 4]);
            let visited = stencil.iter().try_for_each(|&(multiple, weights)| {
                self.visit(
                    plan,
                    (if reads_time { time + multiple * step } else { time }, centre),
                    multiple * step,
                )?;
                for (row, (_, offset)) in self.rows.iter_mut().zip(plan.coupling.rows()) {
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

    /// True if no shorter step is needed.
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
