//! Runs an FMU as an object.

mod archive;
mod co_simulation;
mod description;
mod error;
mod exchange;
mod host;
mod params;
mod ports;
mod recipe;
mod shell;
mod summary;
mod unit;
mod xml;

pub use params::FmuParams;
pub use summary::describe;
pub use unit::{Fmu, catalog, register};
