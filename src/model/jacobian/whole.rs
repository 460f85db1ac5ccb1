//! The Jacobian of a model whose accelerations come from a solve, by differencing all of it.
//!
//! It is dense, because every force then moves every body that is joined to it.

use super::Place;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::Shifted;
use crate::model::System;
use crate::stepper::{Dynamics, Trial};

const MOST_STATES: usize = 3000;

pub(super) struct WholeModel {
    /// By columns.
    entries: Vec<f64>,
    ones: Vec<f64>,
    base: Vec<f64>,
    displacement: Vec<f64>,
    sizes: Vec<f64>,
    other_side: Vec<f64>,
    is_discrete: Vec<bool>,
}

impl WholeModel {
    pub fn new(system: &System) -> Result<(Self, Shifted)> {
        let size = system.plan.rate_len();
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
        let (entries, base) = (vec![0.0; all.len()], vec![0.0; system.plan.constants.start]);
        let whole = Self {
            entries,
            ones: vec![1.0; size],
            base,
            displacement: zeros(),
            sizes: zeros(),
            other_side: zeros(),
            is_discrete: system.plan.discrete_rates(),
        };
        Ok((whole, Shifted::new(&all, &diagonal, &vec![None; size])))
    }

    /// It leaves the model evaluated at the point itself.
    pub fn update(
        &mut self,
        system: &mut System,
        place: Place,
        time_partial: Option<&mut [f64]>,
        matrix: &mut Shifted,
    ) -> Trial<()> {
        self.base.copy_from_slice(system.trial_states());
        let result = self.difference(system, place);
        system.trial_states().copy_from_slice(&self.base);
        let result = result.and_then(|()| match (time_partial, place.time_room) {
            (Some(partial), Some(room)) => {
                let step = (place.time + room / 1024.0) - place.time;
                system.evaluate(place.time + step, partial)?;
                system.evaluate(place.time + 2.0 * step, &mut self.other_side)?;
                for ((near, far), centre) in
                    partial.iter_mut().zip(&self.other_side).zip(place.rates)
                {
                    *near = if step > 0.0 {
                        (2.0 * (*near - centre) - 0.5 * (far - centre)) / step
                    } else {
                        0.0
                    };
                }
                Ok(())
            }
            _ => Ok(()),
        });
        system.evaluate(place.time, &mut self.other_side)?;
        result.map(|()| matrix.update(&self.entries, &self.ones))
    }

    fn difference(&mut self, system: &mut System, place: Place) -> Trial<()> {
        system.plan.geometry.sizes(&self.base, &mut self.sizes);
        for (index, column) in self.entries.chunks_exact_mut(self.sizes.len().max(1)).enumerate() {
            if self.is_discrete[index] {
                continue;
            }
            // The rates are themselves differenced in part, so the step is a long one.
            let step = 1e-5 * self.sizes[index].max(1.0).sqrt();
            for (sign, rates) in [(1.0, &mut *column), (-1.0, &mut self.other_side[..])] {
                self.displacement.fill(0.0);
                self.displacement[index] = sign * step;
                let states = &mut system.workspace.values[..self.base.len()];
                system.plan.geometry.retract(&self.base, &self.displacement, states);
                system.evaluate(place.time, rates)?;
                system.plan.geometry.tangent_rate(&self.base, &self.displacement, rates);
            }
            column
                .iter_mut()
                .zip(&self.other_side)
                .for_each(|(plus, minus)| *plus = (*plus - minus) / (2.0 * step));
        }
        Ok(())
    }
}
