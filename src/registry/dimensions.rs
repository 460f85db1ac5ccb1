//! The shape of a state.

use std::fmt;

/// The rows and columns of a matrix, which is stored column by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dimensions {
    rows: usize,
    columns: usize,
}

impl Dimensions {
    /// A matrix.
    pub const fn matrix(rows: usize, columns: usize) -> Self {
        Self { rows, columns }
    }

    /// A single column.
    pub const fn vector(rows: usize) -> Self {
        Self::matrix(rows, 1)
    }

    /// The number of rows.
    pub const fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub const fn columns(self) -> usize {
        self.columns
    }

    /// Rows times columns, or `usize::MAX` if that overflows.
    pub const fn scalars(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }
}

impl fmt::Display for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.rows, self.columns)
    }
}
