//! Which entries of a Jacobian block can be nonzero.

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Form {
    Banded { below: usize, above: usize },
    Entries(Vec<(usize, usize)>),
    Rows { starts: Vec<usize>, columns: Vec<usize> },
}

/// The entries of one Jacobian block that can be nonzero, for
/// [`Creator::set_pattern`](crate::object::Creator::set_pattern).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(Form);

impl Pattern {
    /// None.
    pub fn zero() -> Self {
        Self::entries([])
    }

    /// Those whose row is their column.
    pub fn diagonal() -> Self {
        Self::banded(0, 0)
    }

    /// The diagonal, and this many diagonals below and above it.
    pub fn banded(below: usize, above: usize) -> Self {
        Self(Form::Banded { below, above })
    }

    /// These (row, column) pairs, in any order. Repeats count once.
    pub fn entries(entries: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable();
        entries.dedup();
        Self(Form::Entries(entries))
    }

    /// Compressed sparse rows: row i has `columns[row_starts[i]..row_starts[i + 1]]`, each once.
    pub fn compressed_rows(row_starts: &[usize], columns: &[usize]) -> Self {
        Self(Form::Rows { starts: row_starts.to_vec(), columns: columns.to_vec() })
    }

    /// The pattern, if it fits a block of this size.
    pub(crate) fn checked(self, height: usize, width: usize) -> Result<Self> {
        let invalid = |problem: String| Err(Error::new(ErrorKind::InvalidDeclaration, problem));
        match &self.0 {
            Form::Banded { .. } => Ok(self),
            Form::Entries(entries) => {
                match entries.iter().find(|(row, column)| *row >= height || *column >= width) {
                    Some(entry) => invalid(format!(
                        "the entry {entry:?} lies outside the block of {height}×{width}"
                    )),
                    None => Ok(self),
                }
            }
            Form::Rows { starts, columns } => {
                let is_whole = starts.first() == Some(&0) && starts.last() == Some(&columns.len());
                if starts.len() != height + 1 || !is_whole || !starts.is_sorted() {
                    let (count, end) = (height + 1, columns.len());
                    return invalid(format!(
                        "it needs {count} row starts that rise from 0 to {end}"
                    ));
                }
                let mut entries = Vec::with_capacity(columns.len());
                for (row, ends) in starts.windows(2).enumerate() {
                    entries.extend(columns[ends[0]..ends[1]].iter().map(|&column| (row, column)));
                }
                entries.sort_unstable();
                match entries.windows(2).find(|pair| pair[0] == pair[1]) {
                    Some(pair) => {
                        invalid(format!("row {} has column {} twice", pair[0].0, pair[0].1))
                    }
                    None => Self(Form::Entries(entries)).checked(height, width),
                }
            }
        }
    }

    /// At least as many as it has entries.
    pub(super) fn count(&self, height: usize, width: usize) -> usize {
        match &self.0 {
            Form::Banded { below, above } => {
                height.saturating_mul(below.saturating_add(*above).saturating_add(1).min(width))
            }
            Form::Entries(entries) => entries.len(),
            Form::Rows { columns, .. } => columns.len(),
        }
    }

    /// The entries of a checked pattern, sorted.
    pub(super) fn list(&self, height: usize, width: usize) -> Vec<(u32, u32)> {
        let narrow = |(row, column): (usize, usize)| (row as u32, column as u32);
        match &self.0 {
            Form::Banded { below, above } => {
                let band = |row: usize| {
                    row.saturating_sub(*below)
                        ..row.saturating_add(*above).saturating_add(1).min(width)
                };
                (0..height)
                    .flat_map(|row| band(row).map(move |column| narrow((row, column))))
                    .collect()
            }
            Form::Entries(entries) => entries.iter().copied().map(narrow).collect(),
            Form::Rows { .. } => Vec::new(),
        }
    }
}
