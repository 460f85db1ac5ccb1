//! A cable as point masses joined by segments that only pull.

mod hanging;
mod hooks;
mod jacobian;
mod lumped;
mod params;
mod segment;

pub use lumped::LumpedCable;
pub use params::LumpedCableParams;
