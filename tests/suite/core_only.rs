//! The tests of the core alone, for a release build, where handles are not checked:
//!
//!     cargo test --release --test core_only

#![allow(dead_code, reason = "the rest of the suite uses the other helpers")]

mod algebraic;
mod checkpoints;
mod conformance;
mod guards;
mod hht;
mod host;
mod inline;
mod lifecycle;
mod multibody;
mod observers;
mod registry;
mod support;
mod timers;
mod wiring;
