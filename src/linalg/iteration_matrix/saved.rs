//! A matrix and its factors in a checkpoint. Only values and pivots are kept, and factored anew.

use serde::{Deserialize, Serialize};

use super::{Factors, IterationMatrix, Matrices};
use crate::linalg::Complex;
use crate::linalg::scalar::Scalar;
use crate::linalg::sparse::Pivots;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedFactors<T> {
    shift: T,
    values: Vec<T>,
    pivots: Option<Pivots>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedMatrix {
    parts: Vec<[f64; 3]>,
    products: Vec<f64>,
    real: SavedFactors<f64>,
    complex: Vec<SavedFactors<Complex>>,
}

impl<T: Scalar> Factors<T> {
    fn save(&self) -> SavedFactors<T> {
        SavedFactors { shift: self.shift, values: self.values.clone(), pivots: self.lu.pivots() }
    }

    fn restore(&mut self, matrices: &Matrices, saved: &SavedFactors<T>) -> bool {
        saved.values.len() == self.values.len() && {
            self.set_shift(matrices, saved.shift);
            self.values.copy_from_slice(&saved.values);
            self.lu.restore(&matrices.columns, &self.values, saved.pivots.as_ref())
        }
    }
}

impl IterationMatrix {
    pub fn save(&self) -> SavedMatrix {
        let Matrices { parts, mass, coupling, .. } = &self.matrices;
        SavedMatrix {
            parts: parts.clone(),
            products: [mass.save(), coupling.save()].concat(),
            real: self.real.save(),
            complex: self.complex.iter().map(Factors::save).collect(),
        }
    }

    /// False if it was saved from another pattern.
    pub fn restore(&mut self, saved: &SavedMatrix) -> bool {
        self.forget_pivots();
        let Matrices { parts, mass, coupling, .. } = &mut self.matrices;
        if (saved.parts.len(), saved.products.len()) != (parts.len(), mass.len() + coupling.len()) {
            return false;
        }
        parts.copy_from_slice(&saved.parts);
        let (of_mass, of_coupling) = saved.products.split_at(mass.len());
        mass.restore(of_mass);
        coupling.restore(of_coupling);
        self.real.restore(&self.matrices, &saved.real)
            && saved.complex.iter().enumerate().all(|(slot, saved)| {
                let (matrices, factors) = self.complex_factors(slot);
                factors.restore(matrices, saved)
            })
    }
}
