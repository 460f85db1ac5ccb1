//! Things that watch a run, and when each is due.

mod cursor;
mod extremes;
mod late;
mod observer;
mod pacing;
mod search;
mod set;
#[cfg(test)]
mod tests;
mod times;

pub(crate) use cursor::TimeCursor;
pub use extremes::Extremes;
pub(super) use late::{LateSignals, LateSolve};
pub use observer::{Advance, Flow, Observer, Sample};
pub use pacing::Pacer;
pub(super) use search::{Searchable, Stretch};
pub use set::ObserverId;
pub(super) use set::ObserverSet;
pub use times::OutputTimes;
