//! Saved values, and the files that hold them.

mod error;
pub(crate) mod file;
mod value;

pub(crate) use error::StoredError;
pub use value::Archive;
