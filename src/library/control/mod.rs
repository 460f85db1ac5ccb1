//! Controllers, samplers and limits.

mod limiter;
mod pid;
mod relay;
mod sample_hold;
mod saturation;

pub use pid::{Pid, PidParams};
pub use relay::{Relay, RelayParams};
pub use sample_hold::{SampleHold, SampleHoldParams};
pub use saturation::{Saturation, SaturationParams};
