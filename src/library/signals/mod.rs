//! Sources of signals, and blocks that act on them.

mod delay;
mod derivative;
mod edges;
mod linear_system;
mod math;
mod mux;
mod ornstein_uhlenbeck;
mod sources;
mod sum;
mod table;

pub use delay::{Delay, DelayParams};
pub use derivative::Derivative;
pub use edges::{Pulse, PulseParams, Step, StepParams};
pub use linear_system::{LinearSystem, LinearSystemParams};
pub use math::{Gain, GainParams, Integrator, LowPass, LowPassParams, WidthParams};
pub use mux::{Mux, MuxParams};
pub use ornstein_uhlenbeck::{OrnsteinUhlenbeck, OrnsteinUhlenbeckParams};
pub use sources::{Clock, Sine, SineParams};
pub use sum::{Sum, SumParams};
pub use table::{Table, TableParams};
