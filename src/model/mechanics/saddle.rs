//! The saddle-point matrix over the velocities, the first-order states and the multipliers.

use super::gradient::Gradient;
use crate::linalg::Shifted;
use crate::model::{Plan, Workspace};
use crate::stepper::{Cause, PairScalar, Setback};

/// The mass matrix over the rates: the pairs' own masses, the identity, and the mass blocks.
pub(super) struct Mass {
    pub places: Vec<(u32, u32)>,
    pub values: Vec<f64>,
    diagonal: Vec<f64>,
}

impl Mass {
    pub fn new(plan: &Plan) -> Self {
        let mut places = Vec::new();
        plan.for_each_mass_entry(false, |row, column, _| places.push((row as u32, column as u32)));
        places.extend(plan.coupling.mass_entries.iter().map(|&(row, column, _)| (row, column)));
        Self { values: vec![0.0; places.len()], diagonal: vec![0.0; plan.rate_len()], places }
    }

    pub fn update(&mut self, plan: &Plan, workspace: &Workspace) {
        self.values.clear();
        plan.for_each_mass_entry(false, |_, _, value| self.values.push(value));
        self.values.extend(
            plan.coupling.mass_entries.iter().map(|entry| workspace.values[entry.2 as usize]),
        );
    }

    /// sum += scale · M vector
    pub fn add_product(&self, scale: f64, vector: &[f64], sum: &mut [f64]) {
        for (&(row, column), value) in self.places.iter().zip(&self.values) {
            sum[row as usize] += scale * value * vector[column as usize];
        }
    }
}

/// shift · M − \[J, Cqᵀ; Cq, ε\], where J is whatever else the owner adds.
pub(in crate::model) struct Saddle {
    pub matrix: Shifted,
    values: Vec<f64>,
    /// The diagonal ε of each constraint row.
    pub compliance: Vec<f64>,
}

impl Saddle {
    pub(super) fn new(
        plan: &Plan,
        pairs: &[PairScalar],
        mass: &Mass,
        gradient: Option<&Gradient>,
        mut places: Vec<(u32, u32)>,
    ) -> Self {
        let (rates, rows) = (plan.rate_len() as u32, plan.coupling.row_count());
        for entry in gradient.iter().flat_map(|gradient| &gradient.entries) {
            places.extend([(entry.velocity, rates + entry.row), (rates + entry.row, entry.column)]);
        }
        places.extend((rates..).take(rows).map(|row| (row, row)));
        let mut velocity_of = vec![None; rates as usize + rows];
        pairs.iter().for_each(|pair| velocity_of[pair.position] = Some(pair.velocity as u32));
        Self {
            matrix: Shifted::new(&places, &mass.places, &velocity_of),
            values: Vec::with_capacity(places.len()),
            compliance: vec![0.0; rows],
        }
    }

    /// `others` are the values of the owner's places. `softness` is ε relative to how easily each
    /// row moves by itself.
    pub(super) fn update(
        &mut self,
        plan: &Plan,
        mass: &mut Mass,
        gradient: Option<&Gradient>,
        others: &[&[f64]],
        softness: f64,
    ) {
        self.values.clear();
        others.iter().for_each(|values| self.values.extend_from_slice(values));
        self.compliance.fill(0.0);
        if let Some(gradient) = gradient {
            self.values.extend(gradient.values.iter().flat_map(|&value| [value, value]));
            if softness > 0.0 {
                self.soften(mass, gradient, softness);
            }
        }
        for off in plan.coupling.constraints.iter().filter(|constraint| !constraint.is_active) {
            self.compliance[off.rows.clone()].fill(1.0);
        }
        self.values.extend_from_slice(&self.compliance);
        self.matrix.update(&self.values, &mass.values);
    }

    fn soften(&mut self, mass: &mut Mass, gradient: &Gradient, softness: f64) {
        mass.diagonal.fill(0.0);
        for (&(row, _), value) in
            mass.places.iter().zip(&mass.values).filter(|((row, column), _)| row == column)
        {
            mass.diagonal[row as usize] += value;
        }
        for (entry, value) in gradient.entries.iter().zip(&gradient.values) {
            let mass = mass.diagonal[entry.velocity as usize];
            self.compliance[entry.row as usize] +=
                if mass > 0.0 { value * value / mass } else { 0.0 };
        }
        // A row that moves nothing at all still needs a pivot.
        let least =
            1e-12 * self.compliance.iter().fold(1e-100, |largest: f64, value| largest.max(*value));
        self.compliance
            .iter_mut()
            .for_each(|compliance| *compliance = softness * compliance.max(least));
    }
}

pub(super) fn singular(unknown: usize) -> Setback {
    Cause::Singular { rate: unknown }.into()
}
