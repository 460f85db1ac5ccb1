//! Vector kernels and linear solvers.

mod dense;
mod frontal;
mod iteration_matrix;
mod lu;
pub(crate) mod pack;
mod saddle;
mod scalar;
mod sparse;
mod vector;

pub(crate) use iteration_matrix::{IterationMatrix, SavedMatrix};
pub(crate) use lu::Lu;
pub(crate) use pack::Complex;
pub(crate) use pack::vectorized;
pub(crate) use saddle::{Group, SaddleLu};
pub(crate) use vector::{Sum, add, all_finite, clear, same_bits, weighted_squares};
