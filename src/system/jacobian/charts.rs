//! What an update policy adds to the Jacobian.

use std::ops::Range;

use crate::base::difference::central;
use crate::registry::{Policy, UnitQuaternionPolicy, UpdatePolicy, is_rotation};
use crate::system::CompiledModel;

/// One state with a policy.
#[derive(Clone)]
pub(super) struct Chart {
    pub scalars: Range<usize>,
    pub rates: Range<usize>,
    policy: Policy,
    is_rotation: bool,
    /// Where its values start. For each tangent there is a column of the state's derivative by it,
    /// and then one of the rate's. Without that second term a Rosenbrock method loses order.
    first: usize,
}

impl Chart {
    fn column_len(&self) -> usize {
        self.scalars.len() + self.rates.len()
    }

    /// Each tangent and its value's index, for one of the state's scalars, or past those for one of its rates.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        self.rates
            .clone()
            .enumerate()
            .map(move |(column, tangent)| (tangent, self.first + column * self.column_len() + row))
    }
}

#[derive(Clone)]
pub(super) struct Charts {
    /// They are in the order of the states.
    pub charts: Vec<Chart>,
    end: usize,
    tangent: Vec<f64>,
    side: Vec<f64>,
    zeros: Vec<f64>,
}

impl Charts {
    pub fn new(model: &CompiledModel, mut end: usize) -> Self {
        let mut charts = Vec::new();
        for batch in &model.batches {
            for member in 0..batch.objects.len() {
                for state in &batch.interface.states {
                    let Some(policy) = state.declaration.policy().cloned() else { continue };
                    let shift = |range: &Range<usize>, by: usize| range.start + by..range.end + by;
                    let (scalars, rates) = (
                        shift(&state.scalars, batch.first_state(member)),
                        shift(&state.rates, batch.first_rate(member)),
                    );
                    let is_rotation = is_rotation(&policy);
                    let chart = Chart { scalars, rates, policy, is_rotation, first: end };
                    end += chart.rates.len() * chart.column_len();
                    charts.push(chart);
                }
            }
        }
        let longest = charts.iter().map(Chart::column_len).max().unwrap_or(0);
        Self {
            charts,
            end,
            tangent: vec![0.0; longest],
            side: vec![0.0; longest],
            zeros: vec![0.0; longest],
        }
    }

    pub fn end(&self) -> usize {
        self.end
    }

    /// Writes the policies' derivatives to `values`. If `rates` is empty, they count as zero.
    pub fn fill(&mut self, states: &[f64], rates: &[f64], values: &mut [f64]) {
        /// A power of two near the cube root of the machine epsilon, for tangents of size 1.
        const STEP: f64 = 1.0 / 65536.0;
        for chart in &self.charts {
            // Rotations are common enough to be worth a direct call with constant sizes.
            if chart.is_rotation {
                let base = &states[chart.scalars.start..][..4];
                let rate = &rates.get(chart.rates.clone()).unwrap_or(&[0.0; 3])[..3];
                let columns = &mut values[chart.first..];
                for (index, column) in columns[..21].as_chunks_mut::<7>().0.iter_mut().enumerate() {
                    let (of_state, of_rate) = column.split_at_mut(4);
                    UnitQuaternionPolicy.derivatives(base, rate, index, of_state, of_rate);
                }
                continue;
            }
            let (base, tangent) =
                (&states[chart.scalars.clone()], &mut self.tangent[..chart.rates.len()]);
            let columns =
                values[chart.first..].chunks_exact_mut(chart.column_len()).take(tangent.len());
            for (index, column) in columns.enumerate() {
                let own_rate =
                    rates.get(chart.rates.clone()).unwrap_or(&self.zeros[..tangent.len()]);
                let (of_state, of_rate) = column.split_at_mut(base.len());
                if chart.policy.derivatives(base, own_rate, index, of_state, of_rate) {
                    continue;
                }
                let other = &mut self.side[..column.len()];
                for (step, side) in [(STEP, &mut *column), (-STEP, &mut *other)] {
                    let (state, rate) = side.split_at_mut(base.len());
                    tangent[index] = step;
                    rate.copy_from_slice(own_rate);
                    chart.policy.retract(base, tangent, state);
                    chart.policy.tangent_rate(base, tangent, rate);
                }
                tangent[index] = 0.0;
                column
                    .iter_mut()
                    .zip(&*other)
                    .for_each(|(plus, minus)| *plus = central(*minus, *plus, STEP));
            }
        }
    }
}
