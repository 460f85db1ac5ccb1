//! Things that watch a run, and when each is due.

mod observer;
mod pacing;
mod set;
#[cfg(test)]
mod tests;
mod times;

pub use observer::{Flow, Observer, Sample};
pub use pacing::Pacer;
pub use set::ObserverId;
pub(super) use set::ObserverSet;
pub use times::OutputTimes;
