//! A table of numbers from a CSV file, as a spreadsheet or a logger saves it.

use std::path::Path;

use csv_core::{ReadFieldResult, ReaderBuilder};
use encoding_rs::WINDOWS_1252;

use super::error::excerpt;
use super::number::number;
use super::source::Source;
use crate::error::{Error, ErrorKind, Result};

/// In the order in which they are tried. A comma is late because it may be a decimal one.
const SEPARATORS: [u8; 5] = [b';', b'\t', b'|', b',', b' '];
/// How many rows may stand above the numbers.
const MOST_LEADING_ROWS: usize = 200;

/// Columns of numbers, read from CSV.
///
/// Cells are parted by commas, semicolons, tabs, bars or spaces. With semicolons, tabs or bars, a
/// comma is a decimal one. Titles above the header, empty rows, empty columns and rows that start
/// with `#` are skipped. There are at least two columns, and the header is optional.
///
/// ```
/// let table = simobject::DataTable::parse("wind.csv", "Gusts\n\nTime;Speed\n0;1,5\n2;3\n")?;
/// assert_eq!(table.row(0), Some(&[0.0, 1.5][..]));
/// assert_eq!(table.column_index("Speed")?, 1);
/// # Ok::<(), simobject::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct DataTable {
    names: Vec<String>,
    /// Row by row.
    values: Vec<f64>,
}

impl DataTable {
    /// Reads a file in UTF-8, UTF-16 or Windows-1252.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&Source::load(path.as_ref(), WINDOWS_1252)?)
    }

    /// Reads text or bytes. Errors give `name` as the file.
    pub fn parse(name: &str, contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::read(&Source::decode(name, contents.as_ref(), WINDOWS_1252)?)
    }

    /// The columns' names. Without a header they are their numbers, from 1.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of the column with this name.
    pub fn column_index(&self, name: &str) -> Result<usize> {
        let mut matches = (0..self.names.len()).filter(|&index| self.names[index] == name);
        match (matches.next(), matches.next()) {
            (Some(index), None) => Ok(index),
            (Some(_), Some(_)) => {
                Err(Error::new(ErrorKind::DuplicateName, format!("two columns are named `{name}`")))
            }
            (None, _) => {
                let known = self.names.iter().map(String::as_str);
                Err(Error::unknown(
                    format!("there is no column `{name}`"),
                    name,
                    "the columns are",
                    known,
                ))
            }
        }
    }

    /// One row, counted from 0.
    pub fn row(&self, index: usize) -> Option<&[f64]> {
        self.rows().nth(index)
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.names.len())
    }

    fn read(source: &Source) -> Result<Self> {
        let found = SEPARATORS.iter().filter_map(|&separator| Start::find(source, separator));
        let Some(start) = found.min_by_key(|start| start.line) else {
            return Err(source
                .syntax(0, "no row starts with a number and has a second cell")
                .with_help("a table has at least two columns, parted by commas, semicolons, tabs, bars or spaces"));
        };
        // A column without a name counts only if the header leaves room for it.
        let width =
            if start.header.is_empty() { start.first.cells.len() } else { start.header.len() };
        let is_named =
            |column: usize| start.header.get(column).is_some_and(|name| !name.is_empty());
        let used: Vec<usize> = (0..width)
            .filter(|&column| is_named(column) || !start.first.cell(column).is_empty())
            .collect();
        let name = |(position, &column): (usize, &usize)| match start.header.get(column) {
            Some(name) if !name.is_empty() => name.clone(),
            _ => (position + 1).to_string(),
        };
        let mut table =
            Self { names: used.iter().enumerate().map(name).collect(), values: Vec::new() };
        let separator = start.rows.separator;
        for row in [start.first].into_iter().chain(start.rows) {
            if row.filled().any(|(column, _)| used.binary_search(&column).is_err()) {
                return Err(source
                    .syntax(
                        row.offset,
                        format!(
                            "this row has more cells than the table has columns, which is {}",
                            used.len()
                        ),
                    )
                    .with_help("a decimal comma needs semicolons between the cells"));
            }
            for (&column, name) in used.iter().zip(&table.names) {
                let value = cell_value(row.cell(column), separator);
                table.values.push(value.map_err(|error| {
                    source.at(row.offset, error.within(format!("column {}", excerpt(name))))
                })?);
            }
        }
        Ok(table)
    }
}

fn cell_value(cell: &str, separator: u8) -> Result<f64> {
    let has_decimal_comma = separator != b' ' && cell.contains(',') && !cell.contains('.');
    let value = if has_decimal_comma { number(&cell.replacen(',', ".", 1)) } else { number(cell) }?;
    if value.is_finite() {
        Ok(value)
    } else {
        Err(Error::new(ErrorKind::Syntax, format!("{} is not finite", excerpt(cell))))
    }
}

fn looks_like_a_unit(cell: &str) -> bool {
    cell.chars().count() <= 3 || cell.contains(['/', '^']) || cell.starts_with(['[', '('])
}

/// What a spreadsheet writes for a failed formula, such as `#N/A`, `#DIV/0!` or `#WERT!`.
fn is_failed_formula(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|rest| {
        rest.starts_with(char::is_uppercase) && !rest.contains(char::is_lowercase)
    })
}

/// A number that is missing or misspelt, which no column would be named after.
fn is_spoilt_number(cell: &str) -> bool {
    let marks = ["nan", "na", "n/a", "null", "none", "inf", "infinity", "", "?"];
    let unsigned = cell.trim_start_matches(['-', '+', '−']);
    marks.iter().any(|mark| unsigned.eq_ignore_ascii_case(mark))
        || unsigned.starts_with(char::is_numeric)
        || is_failed_formula(cell)
}

struct Row {
    offset: usize,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    fn has_number(&self, separator: u8) -> bool {
        self.filled().any(|(_, cell)| cell_value(cell, separator).is_ok())
    }

    fn is_comment(&self, separator: u8) -> bool {
        let (_, lead) = self.filled().next().unwrap_or_default();
        lead.starts_with('#') && !(is_failed_formula(lead) && self.has_number(separator))
    }
}

/// The first row of numbers, as one separator reads it.
struct Start<'a> {
    line: usize,
    header: Vec<String>,
    first: Row,
    rows: Rows<'a>,
}

impl<'a> Start<'a> {
    fn find(source: &'a Source, separator: u8) -> Option<Self> {
        let (mut rows, mut above) = (Rows::new(&source.text, separator), Vec::<Row>::new());
        while let Some(mut first) = rows.next().filter(|_| above.len() < MOST_LEADING_ROWS) {
            let is_number = |(_, cell): (usize, &str)| cell_value(cell, separator).is_ok();
            let mut numbers = first.filled().map(is_number);
            let (leads, second) = (numbers.next() == Some(true), numbers.next());
            drop(numbers);
            // Below a header one number is enough, so that a bad first row is an error and no title.
            let is_headed =
                separator != b' ' && above.last().is_some_and(|row| row.filled().count() > 1);
            if leads && (second == Some(true) || is_headed) {
                let line = source.location(first.offset).line;
                if let Some(spoilt) = first_spoilt_row(&above, &first, separator) {
                    // Reading starts there, and so ends with the error in that row.
                    above.truncate(spoilt + 1);
                    first = above.pop()?;
                }
                // The header is the upper of the two full rows just above: units may lie between.
                let width = first.filled().count();
                let is_full = |row: &Row| {
                    if separator == b' ' {
                        row.cells.len() == width
                    } else {
                        row.filled().count() > 1
                    }
                };
                let mut full = above.into_iter().rev().take_while(is_full);
                let header = full.next().map(|lower| {
                    let upper = full
                        .next()
                        .filter(|upper| upper.filled().count() == lower.filled().count());
                    upper
                        .filter(|_| lower.filled().all(|(_, cell)| looks_like_a_unit(cell)))
                        .unwrap_or(lower)
                        .cells
                });
                return Some(Self { line, header: header.unwrap_or_default(), first, rows });
            }
            above.push(first);
        }
        None
    }
}

/// Finds data with a bad first cell just above the first good row, lest it pass for a header.
fn first_spoilt_row(above: &[Row], good: &Row, separator: u8) -> Option<usize> {
    let is_as_wide = |row: &Row| row.filled().count() == good.filled().count();
    let is_data = |row: &&Row| is_as_wide(row) && row.has_number(separator);
    let index = above.len() - above.iter().rev().take_while(is_data).count();
    let (_, lead) = above.get(index)?.filled().next()?;
    // Columns may be named by numbers, but not below another header.
    let is_headed = above[..index].last().is_some_and(is_as_wide);
    (is_headed || is_spoilt_number(lead)).then_some(index)
}

/// The rows that hold anything, with their cells trimmed.
struct Rows<'a> {
    text: &'a [u8],
    position: usize,
    separator: u8,
    reader: csv_core::Reader,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { text: text.as_bytes(), position: 0, separator, reader }
    }

    fn read(&mut self) -> Option<Row> {
        let blank =
            self.text[self.position..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let mut row = Row { offset: self.position + blank, cells: Vec::new() };
        let (mut cell, mut buffer) = (Vec::new(), [0; 64]);
        loop {
            let (result, taken, given) =
                self.reader.read_field(&self.text[self.position..], &mut buffer);
            self.position += taken;
            cell.extend_from_slice(&buffer[..given]);
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::End => return None,
                ReadFieldResult::Field { record_end } => {
                    let text = String::from_utf8_lossy(&cell).trim().to_owned();
                    cell.clear();
                    // Cells past this many cannot be told from a run of separators.
                    if !text.is_empty() || (self.separator != b' ' && row.cells.len() < 1 << 20) {
                        row.cells.push(text);
                    }
                    if record_end {
                        return Some(row);
                    }
                }
            }
        }
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let separator = self.separator;
        std::iter::from_fn(|| self.read())
            .find(|row| row.filled().next().is_some() && !row.is_comment(separator))
    }
}
