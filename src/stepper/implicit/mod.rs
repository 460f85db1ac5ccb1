//! Methods that solve with the Jacobian.

mod dirk;
mod dirk_tableau;
mod newton;

pub use dirk::DiagonallyImplicit;
pub use newton::{JacobianUpdate, NewtonSettings};
