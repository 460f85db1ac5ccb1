//! The world's axes, which are north, east and down.

pub(super) type Vec3 = nalgebra::Vector3<f64>;

/// The acceleration that stock bodies fall with, unless they are given another, in m/s².
pub const GRAVITY: nalgebra::Vector3<f64> = Vec3::new(0.0, 0.0, 9.81);
