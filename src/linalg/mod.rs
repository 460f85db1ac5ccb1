//! Vector kernels and linear solvers.

mod colouring;
mod dense;
mod lists;
mod lu;
mod progression;
mod saddle;
mod scalar;
mod shifted;
mod sparse;
mod vector;

pub(crate) use colouring::colour_columns;
pub(crate) use lists::Lists;
pub(crate) use lu::Lu;
pub(crate) use progression::{Progression, slack};
pub(crate) use saddle::{Group, SaddleLu};
pub(crate) use scalar::Complex;
pub(crate) use shifted::{SavedMatrix, Shifted};
pub(crate) use vector::{Sum, all_finite, same_bits};
