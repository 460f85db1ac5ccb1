//! The stock sea: a current, linear waves and a bed.

mod current;
mod object;
mod params;
mod spectrum;
mod waves;

pub use object::Sea;
pub use params::{SeaParams, WaveSpectrum};
