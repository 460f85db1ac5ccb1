//! The time loop, and what your program can do between its steps.
//!
//! [`Engine::builder`] takes a [`Model`](crate::Model) and the settings of a run. The [`Engine`] that
//! it builds can then be advanced, read and changed. The [guide](crate::guide::engine) has examples.
//!
//! | To | Use |
//! |---|---|
//! | Advance | [`Engine::advance_to`], or [`Engine::advance_within`] a [`Budget`] |
//! | Read a value | [`Engine::read`], by name or by a resolved [`Signal`] |
//! | Sample a run | [`Engine::observe`], with [`OutputTimes`] and an [`Observer`] |
//! | Change the model | [`Engine::set_input`], [`Engine::set_state`], [`Engine::reconfigure`] |
//! | Go back, or try another future | [`Engine::reset`], a [`Checkpoint`], [`Engine::fork`] |
//! | Evaluate without stepping | [`Probe`] |
//! | Keep pace with the clock | [`Pacer`] |

mod advance;
mod budget;
mod builder;
mod changes;
mod checkpoint;
mod drawing;
mod driver;
mod events;
mod facade;
mod graph;
mod health;
mod history;
mod host;
mod matching;
mod observe;
mod observers;
mod present;
mod probe;
mod read;
mod sampling;
mod signal;
mod simulation;
mod snapshot;
mod stepping;
mod stops;
mod tape;
mod taping;
mod tracer;
mod tracking;
mod trajectory;
mod written_states;

pub use crate::system::{RestoreReport, Unmatched, UnmatchedKind};
pub use budget::{Budget, Outcome};
pub use builder::EngineBuilder;
pub use checkpoint::Checkpoint;
pub(crate) use driver::{Heading, Interpolant, Present, StepDriver, StepLimits};
pub use events::{Event, EventKind};
pub use facade::Engine;
pub(crate) use observers::TimeCursor;
pub use observers::{Advance, Extremes, Flow, Observer, ObserverId, OutputTimes, Pacer, Sample};
pub use probe::Probe;
pub use signal::{Signal, SignalName, Signals};
pub(crate) use stops::Attempt;
pub(crate) use tape::{Entry, Jump, Piece};
