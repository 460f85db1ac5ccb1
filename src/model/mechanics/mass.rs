//! The mass matrix over the velocities and the first-order states.

use crate::model::plan::Batch;
use crate::model::{Plan, Workspace};
use crate::object::MassForm;

/// An entry of each member of a batch.
struct OwnEntry {
    row: usize,
    column: usize,
    /// Among the member's masses. A first-order state has none, and counts as 1.
    source: Option<usize>,
}

/// The pairs' own masses, the identity, and the mass blocks. Positions have no entries.
pub(super) struct Mass {
    pub places: Vec<(u32, u32)>,
    pub values: Vec<f64>,
    /// For each batch.
    own: Vec<Vec<OwnEntry>>,
}

fn own_entries(batch: &Batch) -> Vec<OwnEntry> {
    let (interface, mut entries) = (&batch.interface, Vec::new());
    for (index, state) in interface.states.iter().enumerate() {
        if interface.pairs.iter().any(|pair| pair.position == index) {
            continue;
        }
        let pair = interface.pairs.iter().find(|pair| pair.velocity == index);
        let (first, width) = (state.rates.start, state.rates.len());
        let entry = |row: usize, column: usize, within: usize| OwnEntry {
            row: first + row,
            column: first + column,
            source: pair.map(|pair| pair.mass.start + within),
        };
        for row in 0..width {
            match pair.map(|pair| pair.form) {
                None | Some(MassForm::Scalar) => entries.push(entry(row, row, 0)),
                Some(MassForm::Diagonal) => entries.push(entry(row, row, row)),
                // By columns, so that a product's terms do not wait for each other.
                Some(MassForm::Full) => {
                    entries.extend((0..width).map(|other| entry(other, row, other * width + row)))
                }
            }
        }
    }
    entries
}

impl Mass {
    pub fn new(plan: &Plan) -> Self {
        let (own, mut places): (Vec<_>, _) =
            (plan.batches.iter().map(own_entries).collect(), Vec::new());
        for (batch, entries) in plan.batches.iter().zip(&own) {
            for first in (0..batch.objects.len()).map(|member| batch.first_rate(member)) {
                let place =
                    |own: &OwnEntry| ((first + own.row) as u32, (first + own.column) as u32);
                places.extend(entries.iter().map(place));
            }
        }
        places.extend(plan.coupling.mass_entries.iter().map(|&(row, column, _)| (row, column)));
        places.shrink_to_fit();
        Self { values: vec![1.0; places.len()], places, own }
    }

    /// The pairs' own masses are read too, because the host may have replaced an object.
    pub fn update(&mut self, plan: &Plan, workspace: &Workspace) {
        let mut rest = &mut self.values[..];
        for (batch, entries) in plan.batches.iter().zip(&self.own) {
            let values;
            (values, rest) = rest.split_at_mut(entries.len() * batch.objects.len());
            let masses = batch.masses.chunks_exact(batch.interface.mass_len().max(1));
            for (values, masses) in values.chunks_exact_mut(entries.len().max(1)).zip(masses) {
                for (value, entry) in values.iter_mut().zip(entries) {
                    *value = entry.source.map_or(1.0, |source| masses[source]);
                }
            }
        }
        for (value, entry) in rest.iter_mut().zip(&plan.coupling.mass_entries) {
            *value = workspace.values[entry.2 as usize];
        }
    }

    /// sum += scale · M vector
    pub fn add_product(&self, scale: f64, vector: &[f64], sum: &mut [f64]) {
        for (&(row, column), value) in self.places.iter().zip(&self.values) {
            sum[row as usize] += scale * value * vector[column as usize];
        }
    }

    pub fn write_diagonal(&self, diagonal: &mut [f64]) {
        diagonal.fill(0.0);
        let entries = self.places.iter().zip(&self.values);
        for (&(row, _), value) in entries.filter(|((row, column), _)| row == column) {
            diagonal[row as usize] += value;
        }
    }
}
