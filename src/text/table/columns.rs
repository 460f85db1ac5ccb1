//! Names a table's columns, and chooses the time and those to read.

use super::clock::{Stamp, is_date};
use super::error::TableError;
use super::layout::Layout;
use super::names::{is_spoilt_number, is_time_name, unit_other_than_seconds};
use super::notation::Evidence;
use super::options::TableOptions;
use super::rows::Row;
use crate::error::Result;

/// One column of a file.
pub(super) struct Column {
    /// Its index among a row's cells.
    pub cell: usize,
    /// Its name in the header, or else its number from 1.
    pub name: String,
    pub evidence: Evidence,
    is_named: bool,
    has_number: bool,
    has_other_cell: bool,
    /// A cell holds a word or a stamp, and not a number that is missing or misspelt.
    has_text: bool,
}

/// Lists the columns, with what all of their cells show.
pub(super) fn survey(layout: &Layout) -> Vec<Column> {
    let width = if layout.header.is_empty() { layout.first.width() } else { layout.header.len() };
    let name = |cell: usize| layout.header.get(cell).filter(|name| !name.is_empty());
    // Spreadsheets write empty columns beside and within a table.
    let cells =
        (0..width).filter(|&cell| name(cell).is_some() || !layout.first.cell(cell).is_empty());
    let mut columns: Vec<Column> = cells
        .zip(1_usize..)
        .map(|(cell, number)| Column {
            cell,
            name: name(cell).cloned().unwrap_or_else(|| number.to_string()),
            evidence: Evidence::default(),
            is_named: name(cell).is_some(),
            has_number: false,
            has_other_cell: false,
            has_text: false,
        })
        .collect();
    for row in layout.rows() {
        for column in columns.iter_mut().take_while(|column| column.cell < row.width()) {
            column.add(row.cell(column.cell));
        }
    }
    columns
}

impl Column {
    fn add(&mut self, cell: &str) {
        if self.evidence.add(cell) {
            self.has_number = true;
        } else {
            self.has_other_cell = true;
            self.has_text = self.has_text
                || (cell.starts_with(char::is_alphabetic) && !is_spoilt_number(cell))
                || Stamp::read(cell).is_some();
        }
    }

    fn is_text(&self) -> bool {
        self.has_text && !self.has_number
    }
}

/// Finds a name. With `has_numbers`, a column also answers to its number from 1.
pub(super) fn find(names: &[String], name: &str, has_numbers: bool) -> Result<usize> {
    // Letter case counts only where it tells names apart, and in a single letter such as `T`.
    let ignores_case = name.len() > 1 && !names.iter().any(|known| known == name);
    let is_match =
        |known: &str| known == name || (ignores_case && known.eq_ignore_ascii_case(name));
    let mut matches = (0..names.len()).filter(|&index| is_match(&names[index]));
    let numbered =
        name.parse().ok().filter(|number| has_numbers && (1..=names.len()).contains(number));
    match (matches.next(), matches.next(), numbered) {
        (Some(index), None, _) => Ok(index),
        (Some(_), Some(_), _) => Err(TableError::DuplicateColumn(name.to_owned()).into()),
        (None, _, Some(number)) => Ok(number - 1),
        (None, _, None) => {
            Err(TableError::UnknownColumn { name: name.to_owned(), known: names.to_vec() }.into())
        }
    }
}

/// The columns to read, as indices into the survey.
pub(super) struct Selection {
    pub time: usize,
    /// The time is a date, and the next column has the time of day.
    pub has_clock: bool,
    /// The columns that were asked for, or else all that hold data.
    pub values: Vec<usize>,
    /// The time, the values and an index of numbers, in the order of the file.
    pub read: Vec<usize>,
}

impl Selection {
    /// `file` is the name that warnings give.
    pub fn new(
        file: &str,
        layout: &Layout,
        columns: &[Column],
        options: &TableOptions,
    ) -> Result<Self> {
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let wanted =
            options.columns.iter().map(|name| find(&names, name, layout.header_is_comment));
        let mut values = wanted.collect::<Result<Vec<usize>>>()?;
        let time = match &options.time_column {
            Some(name) => find(&names, name, true)?,
            None => find_time(file, layout, columns, &values)?,
        };
        if let Some(unit) = unit_other_than_seconds(&names[time]) {
            log::warn!(
                "{file}: the times in `{}` are taken as seconds, and not as {unit}",
                names[time]
            );
        }
        let (first, cell) = (&layout.first, columns[time].cell);
        let has_clock = is_date(first.cell(cell))
            && first.cell(cell + 1).contains(':')
            && Stamp::read(&date_and_clock(first, cell)).is_some();
        let mut read = vec![time];
        if values.is_empty() {
            for (index, column) in columns.iter().enumerate().filter(|(index, _)| *index != time) {
                // pandas and R write their row labels first, without a name.
                let is_index = index == 0 && !column.is_named && columns[time].is_named;
                if is_index {
                    read.extend((!column.has_other_cell).then_some(index));
                } else if index == time + 1 && has_clock {
                    continue;
                } else if column.is_text() {
                    log::warn!(
                        "{file}: the column `{}` holds no numbers, and is left out",
                        column.name
                    );
                } else {
                    values.push(index);
                }
            }
        }
        if values.is_empty() {
            // Reading a column of text gives an error that shows its first cell.
            values.push(
                (0..columns.len()).rfind(|&index| index != time).ok_or(TableError::NoValues)?,
            );
        }
        read.extend(&values);
        read.sort_unstable();
        read.dedup();
        Ok(Self { time, has_clock, values, read })
    }
}

/// Joins a date and the time of day in the next cell to one stamp.
pub(super) fn date_and_clock(row: &Row, date: usize) -> String {
    format!("{} {}", row.cell(date), row.cell(date + 1))
}

/// Finds the column that is named as the time, or else gives the first.
fn find_time(file: &str, layout: &Layout, columns: &[Column], wanted: &[usize]) -> Result<usize> {
    let first = columns.first().ok_or(TableError::NoValues)?;
    // `T` and `t` also stand for a temperature or a thickness, and a comment may only mention the time.
    let is_doubtful = |&index: &usize| match columns[index].name.as_str() {
        _ if layout.header_is_comment => true,
        "t" => index > 0 && columns[0].name != "T" && !layout.counts_rows(first.cell),
        name => name == "T",
    };
    let named = (0..columns.len()).filter(|&index| is_time_name(&columns[index].name));
    let (doubtful, sure): (Vec<usize>, Vec<usize>) = named.partition(is_doubtful);
    let could_be_time = |&index: &usize| {
        index == 0 || !(wanted.contains(&index) || layout.falls(columns[index].cell))
    };
    let candidates: Vec<usize> = match sure.is_empty() {
        true => doubtful.iter().copied().filter(could_be_time).collect(),
        false => sure,
    };
    let time = match candidates[..] {
        [] | [0, ..] => 0,
        [only] => only,
        [one, other, ..] => {
            let [one, other] = [one, other].map(|index| columns[index].name.clone());
            return Err(TableError::TwoTimes(one, other).into());
        }
    };
    let is_open_to_doubt = if candidates.is_empty() {
        // The first column is taken, although it looks like an index.
        (!doubtful.is_empty() || (!first.is_named && !layout.header.is_empty()))
            && layout.counts_rows(first.cell)
    } else {
        // The first column would have made a time too.
        time > 0
            && is_doubtful(&time)
            && first.is_named
            && !first.is_text()
            && !layout.counts_rows(first.cell)
            && !layout.falls(first.cell)
    };
    if is_open_to_doubt {
        let name = &columns[time].name;
        log::warn!(
            "{file}: the column `{name}` is taken as the time; `TimeColumn` chooses another"
        );
    }
    Ok(time)
}
