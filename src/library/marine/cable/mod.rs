//! A cable as point masses joined by segments that only pull.

mod breaking;
mod hanging;
mod hooks;
mod jacobian;
mod lumped;
mod lying;
mod packed;
mod params;
mod patterns;
mod segment;
mod start;

pub use lumped::LumpedCable;
pub use params::LumpedCableParams;
