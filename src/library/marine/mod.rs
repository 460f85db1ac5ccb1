//! The sea, and the lines, nets and bodies in it.

mod buoy;
mod cable;
mod connector;
mod hydro;
mod net;
mod onset;
mod patterns;
mod sea;
mod seabed;
mod water;
mod wave_probe;

pub use buoy::{Buoy, BuoyParams};
pub use cable::{LumpedCable, LumpedCableParams};
pub use connector::{Connector, ConnectorParams};
pub use hydro::{FloatingBody, FloatingBodyParams, MorisonMember, MorisonMemberParams};
pub use net::{NetPanel, NetPanelParams, NetSupport};
pub use sea::{Sea, SeaParams, WaveSpectrum};
pub use seabed::Seabed;
pub use water::{SEA, Water, WaterFlow, WaterMotion, WaterSurface};
pub use wave_probe::WaveProbe;
