//! The mass of a position and velocity pair.

use nalgebra::{DMatrix, SMatrix};

use crate::error::{Error, ErrorKind, Number, Result};

/// How a mass matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MassForm {
    Scalar,
    Diagonal,
    Full,
}

impl MassForm {
    /// Multiplies `vector` by a matrix of this form. A full one needs `scratch` of that length.
    #[inline(always)]
    pub fn multiply(self, matrix: &[f64], vector: &mut [f64], scratch: &mut [f64]) {
        match self {
            Self::Scalar => {
                let factor = matrix[0];
                vector.iter_mut().for_each(|value| *value *= factor);
            }
            Self::Diagonal => {
                vector.iter_mut().zip(matrix).for_each(|(value, factor)| *value *= factor);
            }
            Self::Full => {
                scratch.copy_from_slice(vector);
                for (value, row) in vector.iter_mut().zip(matrix.chunks_exact(scratch.len())) {
                    *value = row.iter().zip(&*scratch).map(|(entry, old)| entry * old).sum();
                }
            }
        }
    }
}

/// A constant mass or inertia: symmetric and positive definite.
///
/// An `f64` or a square nalgebra matrix converts into one.
#[derive(Clone, Debug, PartialEq)]
pub struct MassMatrix {
    pub(super) form: MassForm,
    pub(super) values: Vec<f64>,
    pub(super) is_none: bool,
}

impl MassMatrix {
    /// A mass with these values on its diagonal.
    pub fn diagonal(values: &[f64]) -> Self {
        Self { form: MassForm::Diagonal, values: values.to_vec(), is_none: false }
    }

    /// No constant mass, for a pair whose whole mass comes from
    /// [`mass_block`](crate::object::Creator::mass_block)s.
    pub fn none() -> Self {
        Self { form: MassForm::Scalar, values: vec![0.0], is_none: true }
    }

    /// A mass with all of its n × n entries given.
    pub fn full(entries: &[f64]) -> Self {
        Self { form: MassForm::Full, values: entries.to_vec(), is_none: false }
    }

    /// The inverse, in the same form, for a velocity of `size` scalars.
    pub(super) fn inverse(&self, size: usize) -> Result<Vec<f64>> {
        if self.is_none {
            return Ok(vec![0.0]);
        }
        let invalid = |message: String| Error::new(ErrorKind::InvalidParameter, message);
        let expected = match self.form {
            MassForm::Scalar => 1,
            MassForm::Diagonal => size,
            MassForm::Full => size.saturating_mul(size),
        };
        if self.values.len() != expected {
            let message = format!("needs {expected} values, not {}", self.values.len());
            return Err(Error::new(ErrorKind::WidthMismatch, message));
        }
        if self.form != MassForm::Full {
            return match self.values.iter().find(|mass| !(mass.is_normal() && **mass > 0.0)) {
                Some(&mass) => Err(invalid(format!("must be positive, not {}", Number(mass)))),
                None => Ok(self.values.iter().map(|mass| mass.recip()).collect()),
            };
        }
        let matrix = DMatrix::from_column_slice(size, size, &self.values);
        if !self.values.iter().all(|entry| entry.is_finite()) {
            return Err(invalid("must be finite".to_owned()));
        }
        if (&matrix - matrix.transpose()).amax() > 1e-12 * matrix.amax() {
            return Err(invalid("must be symmetric".to_owned()));
        }
        let factors =
            matrix.cholesky().ok_or_else(|| invalid("must be positive definite".into()))?;
        Ok(factors.inverse().as_slice().to_vec())
    }
}

impl From<f64> for MassMatrix {
    fn from(mass: f64) -> Self {
        Self { form: MassForm::Scalar, values: vec![mass], is_none: false }
    }
}

impl<const N: usize> From<SMatrix<f64, N, N>> for MassMatrix {
    fn from(matrix: SMatrix<f64, N, N>) -> Self {
        Self::full(matrix.as_slice())
    }
}
