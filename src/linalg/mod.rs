//! Vector kernels and linear solvers.

mod colouring;
mod dense;
mod frontal;
mod lists;
mod lu;
pub(crate) mod pack;
mod progression;
mod saddle;
mod scalar;
mod shifted;
mod sparse;
pub(crate) mod threads;
mod vector;

pub(crate) use colouring::colour_columns;
pub(crate) use lists::Lists;
pub(crate) use lu::Lu;
pub(crate) use pack::vectorized;
pub(crate) use progression::{Progression, slack};
pub(crate) use saddle::{Group, SaddleLu};
pub(crate) use scalar::Complex;
pub(crate) use shifted::{SavedMatrix, Shifted};
pub(crate) use vector::{Sum, add, all_finite, clear, same_bits, weighted_squares};
