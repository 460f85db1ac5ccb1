//! Saved values, and the files that hold them.

mod error;
pub(crate) mod file;
mod fingerprint;
pub(crate) mod path;
mod value;

pub(crate) use error::StoredError;
pub use value::Archive;
