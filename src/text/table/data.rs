//! Reads a table's values.

use std::path::Path;

use super::clock::{Stamp, is_date};
use super::columns::{self, Column, Selection};
use super::error::{TIME_HELP, TableError, VALUE_HELP};
use super::layout::Layout;
use super::names::is_gap;
use super::notation::{Evidence, Notation, is_number};
use super::options::{Separator, TableOptions};
use super::rows::{Grid, Row};
use crate::error::{Error, Result};
use crate::text::error::excerpt;
use crate::text::source::{Dialect, Source};

/// Columns of numbers, read from CSV. One of them is the time.
///
/// Cells are parted by commas, semicolons, tabs, bars or spaces. Titles above the header, units
/// below it, empty rows and columns, columns of text and rows that start with `#` are skipped. There
/// are at least two columns, and the header is optional.
///
/// The time is the column named `Time` or `t`, and otherwise the first. If it is written as
/// `hh:mm:ss` or as ISO 8601 stamps, it becomes the seconds since the first row.
///
/// The decimal mark is settled from all cells, and a file in which `1,200` could mean two numbers is
/// refused. [`TableOptions`] says what the file leaves open.
///
/// ```
/// let table = simobject::DataTable::parse("wind.csv", "Gusts\n\nTime;Speed\n0;1,5\n2;3\n")?;
/// assert_eq!(table.row(0), Some(&[0.0, 1.5][..]));
/// assert_eq!(table.column_index("Speed")?, 1);
/// # Ok::<(), simobject::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DataTable {
    names: Vec<String>,
    /// The values, row by row.
    values: Vec<f64>,
    time_index: usize,
    value_indices: Vec<usize>,
    /// Names from a comment may be none, so the columns answer to their numbers too.
    has_numbers: bool,
}

impl PartialEq for DataTable {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
            && self.values == other.values
            && self.time_index == other.time_index
            && self.value_indices == other.value_indices
    }
}

impl DataTable {
    /// Reads a file in UTF-8, UTF-16 or Windows-1252.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a table of numbers against time. The error names the
    /// line at fault.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &TableOptions::new())
    }

    /// Reads a file, as `options` say.
    pub fn load_with(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self> {
        Self::read(&Source::load(path.as_ref(), Dialect::Table)?, options)
    }

    /// Reads text or bytes. Errors give `name` as the file.
    pub fn parse(name: &str, contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_with(name, contents, &TableOptions::new())
    }

    /// Reads text or bytes, as `options` say. Errors give `name` as the file.
    pub fn parse_with(
        name: &str,
        contents: impl AsRef<[u8]>,
        options: &TableOptions,
    ) -> Result<Self> {
        Self::read(&Source::decode(name, contents.as_ref(), Dialect::Table)?, options)
    }

    /// The names of the columns that were read, in the order of the file. Without a header they are
    /// their numbers, from 1.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of the column with this name. If none has it, letter case is ignored in a word.
    pub fn column_index(&self, name: &str) -> Result<usize> {
        columns::find(&self.names, name, self.has_numbers)
    }

    /// The index of the time.
    pub fn time_index(&self) -> usize {
        self.time_index
    }

    /// The indices of the [columns that were asked for](TableOptions::columns), in that order. Without
    /// any, they are those of all columns but the time and an unnamed index before it.
    pub fn value_indices(&self) -> &[usize] {
        &self.value_indices
    }

    /// One row, counted from 0.
    pub fn row(&self, index: usize) -> Option<&[f64]> {
        self.rows().nth(index)
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.names.len())
    }

    fn read(source: &Source, options: &TableOptions) -> Result<Self> {
        let layout = Layout::find(source, options)?;
        let columns = columns::survey(&layout);
        let selection = Selection::new(&source.name, &layout, &columns, options)?;
        let read = || selection.read.iter().map(|&index| &columns[index]);
        let notation = Notation {
            given: options.decimal,
            separator: layout.separator(),
            used: Evidence::total(read().map(|column| &column.evidence)),
            all: Evidence::total(columns.iter().map(|column| &column.evidence)),
        };
        let time = &columns[selection.time];
        let stamp = |row: &Row| match selection.has_clock {
            true => columns::date_and_clock(row, time.cell),
            false => row.cell(time.cell).to_owned(),
        };
        let first_stamp = stamp(&layout.first);
        let origin = Stamp::read(&first_stamp);
        if is_date(&first_stamp) {
            check_dates(source, &layout, time)?;
        }

        let mut values = Vec::new();
        for row in layout.rows() {
            check_shape(&row, &columns, time, layout.separator(), options)
                .map_err(|error| source.at(row.offset, error))?;
            for column in read() {
                let cell = row.cell(column.cell);
                let is_time = column.cell == time.cell;
                let value = match origin.filter(|_| is_time) {
                    Some(origin) => origin.seconds_until(&stamp(&row)).map_err(Error::from),
                    None if options.allows_gaps && !is_time && is_gap(cell) => Ok(f64::NAN),
                    None => notation.read(cell, &column.evidence),
                };
                values.push(value.map_err(|mut error| {
                    if error.diagnostic::<TableError>().is_none() {
                        error = error.with_help(if is_time { TIME_HELP } else { VALUE_HELP });
                    }
                    let error = error.within(format!("column {}", excerpt(&column.name)));
                    source.at(row.offset_of(column.cell, &source.text), error)
                })?);
            }
        }
        let position = |index: usize| selection.read.partition_point(|&other| other < index);
        Ok(Self {
            names: read().map(|column| column.name.clone()).collect(),
            values,
            time_index: position(selection.time),
            value_indices: selection.values.iter().map(|&index| position(index)).collect(),
            has_numbers: layout.header_is_comment && selection.read.len() == columns.len(),
        })
    }
}

/// Refuses a date that comes twice. The time of day then stands in some other column.
fn check_dates(source: &Source, layout: &Layout, time: &Column) -> Result<()> {
    let mut pairs = layout.rows().zip(layout.rows().skip(1));
    match pairs.find(|(above, row)| above.cell(time.cell) == row.cell(time.cell)) {
        Some((_, row)) => {
            let error = TableError::RepeatedDate(row.cell(time.cell).to_owned());
            Err(source.at(row.offset_of(time.cell, &source.text), error))
        }
        None => Ok(()),
    }
}

/// Refuses a row whose cells may have slipped into other columns, or that hides other rows.
fn check_shape(
    row: &Row,
    columns: &[Column],
    time: &Column,
    separator: Separator,
    options: &TableOptions,
) -> Result<(), TableError> {
    let is_spaced = separator == Separator::Space;
    for (index, cell) in row.filled() {
        // A remark beside the table does no harm if the columns to read are named.
        let is_remark = || !options.columns.is_empty() && !is_spaced && !is_number(cell);
        if columns.binary_search_by_key(&index, |column| column.cell).is_err() && !is_remark() {
            return Err(TableError::LongRow(columns.len()));
        }
    }
    // Two lone quotes, such as ditto marks, make one cell of all that lies between them.
    for cell in row.multiline_cells() {
        let is_data = |inner: Row| {
            let time = inner.cell(time.cell);
            inner.width() > 1 && (is_number(time) || Stamp::read(time).is_some())
        };
        let line_end = cell.find(['\n', '\r']).unwrap_or(0);
        if Grid::new(cell, line_end, separator).rows(line_end).any(is_data) {
            return Err(TableError::OpenQuote);
        }
    }
    if is_spaced && row.width() < columns.len() {
        return Err(TableError::ShortRow);
    }
    Ok(())
}
