//! The natural modes of a linearised model.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::Linearization;
use crate::base::sort;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::Eigen;

/// The work grows with the cube of the number of states, and at this many takes minutes.
const MOST_STATES: usize = 3000;

/// A real eigenvalue λ of a [`Linearization`], or a conjugate pair.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// The real part of λ, in 1/s. The mode grows if it is positive.
    pub real: f64,
    /// The imaginary part of λ, in rad/s. It is not negative.
    pub imag: f64,
    /// The scalar that moves most, each in its own unit, such as `load.Pos[2]`. Velocities of pairs
    /// do not count.
    pub largest: String,
}

impl Mode {
    /// The natural frequency |λ| / 2π, in Hz.
    pub fn frequency_hz(&self) -> f64 {
        self.real.hypot(self.imag) / TAU
    }

    /// −Re λ / |λ|: 0 without damping, 1 for a decay that does not oscillate, and negative for a mode
    /// that grows. It is 0 where λ is.
    pub fn damping_ratio(&self) -> f64 {
        if self.real == 0.0 { 0.0 } else { -self.real / self.real.hypot(self.imag) }
    }
}

impl Linearization<'_> {
    /// The eigenvalues of A, from the lowest frequency up. Constraints and discrete states add none.
    ///
    /// They describe small motions only about a steady state, which
    /// [`find_steady_state`](super::find_steady_state) finds.
    ///
    /// # Errors
    ///
    /// If δx has more than 3000 scalars, or A is not finite.
    #[doc(alias("eigenvalues", "poles"))]
    pub fn modes(&mut self) -> Result<Vec<Mode>> {
        let is_discrete = self.engine().model().discrete_rates();
        let moving = self.rates().enumerate().filter(|&(_, rate)| !is_discrete[rate]);
        let moving: Vec<usize> = moving.map(|(index, _)| index).collect();
        let eigen = Eigen::new(&self.matrix_of(&moving)?).ok_or_else(|| {
            Error::new(
                ErrorKind::NoConvergence,
                "the QR iteration for the eigenvalues does not converge",
            )
        })?;
        let model = self.engine().model();
        let mut weights = vec![1.0; model.rate_len()];
        model.pair_scalars().iter().for_each(|pair| weights[pair.velocity] = 1e-30);
        let mut modes = Vec::new();
        for index in (0..moving.len()).filter(|&index| eigen.value(index).im >= 0.0) {
            let mut parts = [(); 2].map(|()| vec![0.0; self.dimension()]);
            for (&place, scalar) in moving.iter().zip(eigen.vector(index)) {
                (parts[0][place], parts[1][place]) = (scalar.re, scalar.im);
            }
            let [real, imag] = parts.map(|part| self.expand(&part));
            let size = |rate: usize| weights[rate] * real[rate].hypot(imag[rate]);
            // Of those that are equal but for rounding, the first is named.
            let least = (1.0 - 1e-6) * (0..weights.len()).map(size).fold(0.0, f64::max);
            let largest = (0..weights.len()).find(|&rate| size(rate) >= least).unwrap_or(0);
            let value = eigen.value(index);
            // Adding zero takes the sign off a negative zero.
            modes.push(Mode {
                real: value.re + 0.0,
                imag: value.im + 0.0,
                largest: model.rate_culprit(largest).to_string(),
            });
        }
        sort::sort_by(&mut modes, |a, b| {
            a.frequency_hz().total_cmp(&b.frequency_hz()).then(a.real.total_cmp(&b.real))
        });
        Ok(modes)
    }

    /// The rows and columns of A for these scalars of δx.
    fn matrix_of(&mut self, scalars: &[usize]) -> Result<DMatrix<f64>> {
        if scalars.len() > MOST_STATES {
            let message =
                format!("the modes of {} states pass the limit of {MOST_STATES}", scalars.len());
            return Err(Error::new(ErrorKind::Limit, message).with_help(
                "use a coarser model, or give `jacobian_entries` to a sparse eigensolver",
            ));
        }
        let mut matrix = DMatrix::zeros(scalars.len(), scalars.len());
        for (row, column, value) in self.jacobian_entries()? {
            if !value.is_finite() {
                let names = self.coordinates();
                let message = format!(
                    "the derivative of `{}` has no finite slope by `{}`",
                    names[row], names[column]
                );
                return Err(Error::new(ErrorKind::NotFinite, message));
            }
            if let (Ok(row), Ok(column)) =
                (scalars.binary_search(&row), scalars.binary_search(&column))
            {
                matrix[(row, column)] = value;
            }
        }
        Ok(matrix)
    }
}
