//! Mechanics that needs a solve: M(x) a = f + Cqᵀ λ, with C = 0.

mod acceleration;
mod bias;
mod constraint_jacobian;
mod geometric;
mod kkt;
mod projection;
mod stages;

pub(super) use acceleration::Mechanics;
pub(super) use geometric::GeometricStiffness;
pub(super) use kkt::{KktMatrix, SavedKkt};
