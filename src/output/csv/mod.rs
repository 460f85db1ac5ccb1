//! Writes samples as CSV.

mod resume;
mod writer;

pub use writer::Csv;
