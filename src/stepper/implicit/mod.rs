//! Methods that solve with the Jacobian.

mod bdf;
mod differences;
mod dirk;
mod dirk_tableau;
mod newton;
mod radau;
mod rodas;
mod stage_equation;

pub use bdf::Bdf;
pub use dirk::DiagonallyImplicit;
pub(super) use newton::is_factored_for;
pub use newton::{JacobianUpdate, NewtonSettings};
pub use radau::Radau;
pub use rodas::Rodas;
