//! The sea, and the cables and buoys in it.

mod buoy;
mod cable;
mod onset;
mod sea;

pub use buoy::{Buoy, BuoyParams};
pub use cable::{LumpedCable, LumpedCableParams};
pub use sea::{SEA, Sea, SeaParams, Water, WaterFlow, WaterSurface};
