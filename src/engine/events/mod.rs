//! Guards, conditions and timers: finding what has fired, and running the handlers.

mod detector;
mod iteration;
mod record;
mod switches;
#[cfg(test)]
mod tests;
mod zeno;
mod zero_crossing;

pub(super) use detector::{EventDetector, EventState};
pub use record::{Event, EventKind};
