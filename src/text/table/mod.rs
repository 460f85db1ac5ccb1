//! Tables of numbers from CSV files, as spreadsheets, loggers and scripts save them.
//!
//! `rows` splits the text, `layout` finds the separator, the header and the first row of data,
//! `columns` chooses the time and the columns to read, `notation` settles the decimal mark, and
//! `data` reads the values.

mod clock;
mod columns;
mod data;
mod error;
mod layout;
mod names;
mod notation;
mod options;
mod rows;

pub use data::DataTable;
pub use options::{DecimalMark, Separator, TableOptions};
