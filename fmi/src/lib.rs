//! The Functional Mock-up Interface for [`simobject`], in versions 2.0 and 3.0.
//!
//! [`Export`] packs a scenario as a co-simulation FMU. [`Fmu`] is an object that runs an FMU, by
//! model exchange or co-simulation.
//!
//! ```no_run
//! use simobject::prelude::*;
//! use simobject_fmi::{Export, FmuLibrary, Fmu, FmuParams, Version};
//!
//! Export::new(&FmuLibrary::STOCK, Version::Fmi3).write("bungee.xml", "bungee.fmu")?;
//!
//! let mut model = Model::new();
//! model.add::<Fmu>("jump", FmuParams::new("bungee.fmu").step(0.01).parameter("k", 250.0))?;
//! let mut engine = Engine::builder(model).build()?;
//! engine.advance_to(5.0)?;
//! println!("{:?}", engine.read("jump.load_Pos")?);
//! # Ok::<(), Error>(())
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
