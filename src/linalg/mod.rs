//! Vector kernels and linear solvers.

mod dense;
mod eigen;
mod frontal;
mod iteration_matrix;
mod lu;
pub(crate) mod pack;
mod saddle;
mod scalar;
mod schur;
mod sparse;
mod system;
mod vector;

pub(crate) use eigen::Eigen;
pub(crate) use iteration_matrix::{ColumnScratch, IterationMatrix, SavedMatrix};
pub(crate) use lu::Lu;
pub(crate) use pack::Complex;
pub(crate) use pack::vectorized;
pub(crate) use saddle::{Group, SaddleLu};
pub(crate) use sparse::Pivots;
pub(crate) use system::SparseSystem;
pub(crate) use vector::{Sum, add, all_finite, clear, same_bits, weighted_squares};
