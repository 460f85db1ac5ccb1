//! The Functional Mock-up Interface for [`simobject`], in versions 2.0 and 3.0.
//!
//! [`Export`] packs a scenario as a co-simulation FMU. [`Fmu`] is an object that runs an FMU, by
//! model exchange or co-simulation. The page on FMI in the `guide` of `simobject` has
//! the rules and limits of both.
//!
//! ```
#![doc = include_str!("../tests/fmi/snippet.rs")]
//! ```
//!
//! **An FMU is native code.** It runs in your process with your rights, so use only those that you
//! would trust as a program.
//!
//! The feature `cli`, which is on by default, adds the command line.

#[cfg(feature = "cli")]
pub mod cli;
mod export;
mod ffi;
mod import;
mod library;
mod standard;

pub use export::Export;
pub use import::{Fmu, FmuParams, catalog, describe, register};
#[doc(hidden)]
pub use inventory as __inventory;
pub use library::FmuLibrary;
pub use standard::{Interface, Version};
