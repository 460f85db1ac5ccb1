//! Text as people save it: encodings, numbers and tables.

pub(crate) mod error;
pub(crate) mod number;
pub(crate) mod source;
mod table;

pub use table::{DataTable, DecimalMark, Separator, TableOptions};
