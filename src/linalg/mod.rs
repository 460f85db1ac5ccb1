//! Vector kernels and linear solvers.

mod dense;
mod lists;
mod vector;

pub(crate) use dense::DenseLu;
pub(crate) use lists::Lists;
pub(crate) use vector::{Sum, all_finite, same_bits};
