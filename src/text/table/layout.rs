//! Finds a table's separator, its header and its first row of data.

use super::clock::Stamp;
use super::error::TableError;
use super::names::{
    is_failed_formula, is_spoilt_number, is_time_name, is_time_unit, looks_like_a_unit,
};
use super::notation::{is_number, is_plain_number, plain_number};
use super::options::{Separator, TableOptions};
use super::rows::{Grid, Row};
use crate::error::Result;
use crate::text::source::Source;

/// They are tried in this order. The comma is late because it may be a decimal mark.
const SEPARATORS: [Separator; 5] =
    [Separator::Semicolon, Separator::Tab, Separator::Bar, Separator::Comma, Separator::Space];
/// The search for the first row of data gives up after this many rows, not counting comments.
const MAX_LEADING_ROWS: usize = 200;
/// This many rows of units and remarks may stand between the header and the data.
const MAX_UNIT_ROWS: usize = 3;

/// Where the parts of a table are.
pub(super) struct Layout<'a> {
    grid: Grid<'a>,
    /// The header's cells. There are none if the table has no header.
    pub header: Vec<String>,
    /// A header behind `#` may be only a remark that has as many words as there are columns.
    pub header_is_comment: bool,
    pub first: Row,
}

impl<'a> Layout<'a> {
    pub fn find(source: &'a Source, options: &TableOptions) -> Result<Self> {
        let header_line = options.header_row.filter(|&line| line > 0);
        let start = header_line.map_or(0, |line| source.line_start(line));
        let separators = options.separator.map_or(SEPARATORS.to_vec(), |given| vec![given]);
        let candidates = separators.into_iter().filter_map(|separator| {
            let search = Search::new(&source.text, start, separator, options);
            let found = if header_line.is_some() { search.below_header() } else { search.data() };
            let (is_doubtful, index) = found?;
            let line = source.location(search.rows[index].offset).line;
            Some(((is_doubtful, line), search, index))
        });
        match (candidates.min_by_key(|(rank, ..)| *rank), header_line) {
            (Some((_, search, index)), _) => Ok(search.layout(index)),
            (None, Some(line)) => Err(source.at(start, TableError::NoHeader(line))),
            (None, None) => Err(source.at(0, TableError::NoData)),
        }
    }

    pub fn separator(&self) -> Separator {
        self.grid.separator
    }

    /// Gives the rows of data.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.grid.rows(self.first.offset).filter(|row| !is_comment(row))
    }

    /// Whether a column counts the rows from 0 or from 1.
    pub fn counts_rows(&self, column: usize) -> bool {
        let Some(first @ (0 | 1)) = self.first.cell(column).parse::<usize>().ok() else {
            return false;
        };
        self.rows().zip(first..).all(|(row, count)| row.cell(column) == count.to_string())
    }

    /// Whether a number in a column is ever less than the one above it.
    pub fn falls(&self, column: usize) -> bool {
        !self.rows().filter_map(|row| plain_number(row.cell(column))).is_sorted()
    }
}

fn is_comment(row: &Row) -> bool {
    row.lead().starts_with('#') && !(is_failed_formula(row.lead()) && has_number(row))
}

fn has_number(row: &Row) -> bool {
    row.cells().any(is_number)
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || Stamp::read(cell).is_some()
}

/// The top of a file, as one separator splits it.
struct Search<'a, 'o> {
    text: &'a str,
    start: usize,
    grid: Grid<'a>,
    options: &'o TableOptions,
    /// The first rows that are no comments.
    rows: Vec<Row>,
}

impl<'a, 'o> Search<'a, 'o> {
    fn new(text: &'a str, start: usize, separator: Separator, options: &'o TableOptions) -> Self {
        let grid = Grid::new(text, start, separator);
        let rows = grid.rows(start).filter(|row| !is_comment(row)).take(MAX_LEADING_ROWS).collect();
        Self { text, start, grid, options, rows }
    }

    fn is_spaced(&self) -> bool {
        self.grid.separator == Separator::Space
    }

    /// Finds the first row of data, and says whether it starts with anything but plain numbers.
    /// Such a row is doubtful, because a title with a date looks the same.
    fn data(&self) -> Option<(bool, usize)> {
        let indices = || 0..self.rows.len();
        let plain = indices().find(|&index| self.starts_with_numbers(index));
        let other = || indices().find(|&index| self.has_time_and_number(index));
        plain.map(|index| (false, index)).or_else(|| Some((true, other()?)))
    }

    fn starts_with_numbers(&self, index: usize) -> bool {
        let separator = self.grid.separator;
        let mut numbers =
            self.rows[index].filled().map(|(_, cell)| is_plain_number(cell, separator));
        // Below a header one number is enough, so that a bad first row is an error and no title.
        let is_headed = !self.is_spaced()
            && self.rows[..index].last().is_some_and(|row| row.filled().count() > 1);
        numbers.next() == Some(true) && (numbers.next() == Some(true) || is_headed)
    }

    fn has_time_and_number(&self, index: usize) -> bool {
        let row = &self.rows[index];
        // Spaces also split a title or a date such as `1 Mar 2024`.
        let is_prose = self.is_spaced() && is_number(row.cell(0)) && !is_number(row.cell(1));
        let numbered =
            self.options.time_column.as_ref().and_then(|name| name.parse::<usize>().ok());
        let mut above = self.rows[..index].iter().rev().take(MAX_UNIT_ROWS + 1).cloned();
        let time = above
            .find_map(|header| self.time_in(&header))
            .or_else(|| self.comments_above(row).iter().find_map(|header| self.time_in(header)))
            .or(numbered.and_then(|number| number.checked_sub(1)))
            .or(row.filled().next().map(|(column, _)| column).filter(|_| !is_prose));
        let is_other_number = |(column, cell)| Some(column) != time && is_number(cell);
        time.is_some_and(|time| is_value(row.cell(time))) && row.filled().any(is_other_number)
    }

    /// Finds the first row of data below a header that stands at the start.
    fn below_header(&self) -> Option<(bool, usize)> {
        let is_data = |row: &Row| {
            row.offset > self.start && row.filled().count() > 1 && row.cells().any(is_value)
        };
        let header = self.given_header(self.rows.iter().find(|row| is_data(row))?)?;
        let index =
            self.rows.iter().position(|row| is_data(row) && !self.is_units(row, &header))?;
        Some((header.width() != self.rows[index].width(), index))
    }

    fn given_header(&self, first: &Row) -> Option<Row> {
        let row = self.grid.rows(self.start).next().filter(|row| row.offset == self.start)?;
        let header = match is_comment(&row) {
            true => self.uncomment(&row, first)?,
            false => self.join_units(&row, first),
        };
        (header.width() > 1).then_some(header)
    }

    /// Finds the time's column in a row that may be the header.
    fn time_in(&self, header: &Row) -> Option<usize> {
        let is_time = |name: &str| match &self.options.time_column {
            Some(given) => name == given,
            None => is_time_name(name),
        };
        header.cells().position(is_time).filter(|_| header.width() > 1)
    }

    /// Whether a row has a unit of time below the header's time.
    fn is_units(&self, row: &Row, header: &Row) -> bool {
        is_time_unit(self.time_in(header).map_or(row.lead(), |column| row.cell(column)))
    }

    fn layout(self, found: usize) -> Layout<'a> {
        let (header, index) = match self.options.header_row {
            None => self.header_above(self.first_spoilt_row(found).unwrap_or(found)),
            Some(0) => (None, self.first_spoilt_row(found).unwrap_or(found)),
            Some(_) => (self.given_header(&self.rows[found]), found),
        };
        let first = self.rows[index].clone();
        let comment = match (&header, self.options.header_row) {
            (None, None) => self.comment_header(&first),
            _ => None,
        };
        let header_is_comment = comment.is_some();
        let names = |row: Row| row.cells().map(str::to_owned).collect();
        let header = header.or(comment).map(names).unwrap_or_default();
        let mut layout = Layout { grid: self.grid, header, header_is_comment, first };
        if has_row_names(&layout, self.text) {
            layout.header.insert(0, String::new());
        }
        layout
    }

    /// Finds data with a bad first cell just above the first good row, so that it does not pass for
    /// a header. Reading then starts there, and ends with the error in that row if its cell is used.
    fn first_spoilt_row(&self, good: usize) -> Option<usize> {
        let is_as_wide = |row: &Row| row.filled().count() == self.rows[good].filled().count();
        let above = &self.rows[..good];
        let is_data = |row: &&Row| is_as_wide(row) && has_number(row);
        let mut index = good - above.iter().rev().take_while(is_data).count();
        let header = above[..index].last().filter(|row| is_as_wide(row));
        if let Some(header) = header {
            // The unit of a ratio is written 1.
            index += usize::from(self.is_units(above.get(index)?, header));
        }
        // Columns may be named by numbers, but not below another header.
        (header.is_some() || is_spoilt_number(above.get(index)?.lead())).then_some(index)
    }

    /// Chooses the header among the rows above the data, and gives the first row of data with it.
    fn header_above(&self, data: usize) -> (Option<Row>, usize) {
        let first = &self.rows[data];
        let above: Vec<Row> =
            self.rows[..data].iter().map(|row| self.join_units(row, first)).collect();
        let is_full = |index: &usize| match self.is_spaced() {
            true => {
                above[*index].width() == first.width()
                    || self.lacks_row_names(&above[*index], first)
            }
            false => above[*index].filled().count() > 1,
        };
        let nearest = (0..data).rev().take(MAX_UNIT_ROWS + 1).filter(is_full);
        let by_time = || nearest.clone().find(|&index| self.heads_time(&above, index));
        let by_shape = || {
            let mut full = (0..data).rev().take_while(is_full);
            let lower = full.next()?;
            let upper = full.next().filter(|&upper| is_units_of(&above[lower], &above[upper]));
            Some(upper.unwrap_or(lower))
        };
        let guess = by_time().or_else(by_shape);
        // The names that the user asks for are the best sign of the header.
        let has_columns = |index: &usize| {
            self.options.columns.iter().all(|name| above[*index].cells().any(|cell| cell == name))
        };
        let by_names =
            || nearest.clone().find(has_columns).filter(|_| !self.options.columns.is_empty());
        let Some(index) = guess.filter(has_columns).or_else(by_names).or(guess) else {
            return (None, data);
        };
        let header = &above[index];
        // A row of data with gaps must not pass for a row of units.
        let is_data = |&row: &usize| has_number(&above[row]) && !self.is_units(&above[row], header);
        (Some(header.clone()), (index + 1..data).find(is_data).unwrap_or(data))
    }

    /// Whether a row names the time, and is neither a row of units nor a title above the header.
    fn heads_time(&self, above: &[Row], index: usize) -> bool {
        let row = &above[index];
        let Some(time) = self.time_in(row) else { return false };
        // A `t` among units is the tonne.
        let is_units = index > 0 && is_time_unit(row.lead());
        let is_above_units_or_data = above.get(index + 1).is_none_or(|below| {
            let cell = below.cell(time);
            let is_unit = is_time_unit(cell) || cell.is_empty() || cell.starts_with(['[', '(']);
            has_number(below) || (is_unit && !row.cells().any(is_value))
        });
        let spans_rows_below = above[index..].iter().all(|below| below.width() <= row.width());
        !is_units && is_above_units_or_data && spans_rows_below
    }

    /// Whether a header may be one cell short, as R writes it above row names.
    fn lacks_row_names(&self, header: &Row, first: &Row) -> bool {
        header.width() + 1 == first.width()
            && (self.text[first.offset..].starts_with('"') || self.time_in(header).is_some())
            && first.cell(0) == "1"
    }

    /// Joins `Time (s)` into one name where spaces have split a header into too many.
    fn join_units(&self, row: &Row, first: &Row) -> Row {
        if !self.is_spaced() || row.width() <= first.width() {
            return row.clone();
        }
        let mut names: Vec<String> = Vec::new();
        for cell in row.cells() {
            match names.last_mut().filter(|_| cell.starts_with(['(', '['])) {
                Some(name) => *name += &format!(" {cell}"),
                None => names.push(cell.to_owned()),
            }
        }
        row.with_cells(names)
    }

    /// Finds a header behind `#`, as numpy and gnuplot have it.
    fn comment_header(&self, first: &Row) -> Option<Row> {
        let candidates = self.comments_above(first);
        let has_columns = |row: &&Row| {
            let columns = &self.options.columns;
            !columns.is_empty() && columns.iter().all(|name| row.cells().any(|cell| cell == name))
        };
        let has_time = |row: &&Row| self.time_in(row).is_some();
        let mut names = candidates.iter().filter(|row| !is_time_unit(row.lead()));
        let by_names = candidates.iter().find(has_columns);
        by_names.or_else(|| names.clone().find(has_time)).or_else(|| names.next()).cloned()
    }

    /// Gives the comments just above a row that could be its header, the nearest first.
    fn comments_above(&self, first: &Row) -> Vec<Row> {
        let mut nearest = std::collections::VecDeque::new();
        let previous = self.rows.iter().rev().find(|row| row.offset < first.offset);
        let rows = self.grid.rows(previous.map_or(self.start, |row| row.offset));
        for row in rows.take_while(|row| row.offset < first.offset).filter(is_comment) {
            nearest.truncate(MAX_UNIT_ROWS);
            nearest.push_front(row);
        }
        let headers = nearest.iter().filter_map(|row| self.uncomment(row, first));
        // A comment with a value in it is a setting, or a row of data that was switched off.
        headers.filter(|header| !header.cells().any(is_value)).collect()
    }

    /// Splits a comment into as many names as `first` has cells. Its author may have used another
    /// separator than the data has.
    fn uncomment(&self, comment: &Row, first: &Row) -> Option<Row> {
        let line = self.text[comment.offset..].split(['\n', '\r']).next()?;
        let line = line.trim_start().trim_start_matches('#');
        let split = |separator| {
            let row = Grid::new(line, 0, separator).rows(0).next()?;
            let row = self.join_units(&comment.with_cells(row.cells()), first);
            (row.width() == first.width()).then_some(row)
        };
        let others = SEPARATORS.into_iter().filter(|&other| other != self.grid.separator);
        // Spaces would also split `Time, Speed`, and leave the comma in a name.
        let own = Some(self.grid.separator).filter(|_| !self.is_spaced());
        own.into_iter().chain(others).chain([Separator::Space]).find_map(split)
    }
}

/// Whether `lower` is a row of units below `upper`.
fn is_units_of(lower: &Row, upper: &Row) -> bool {
    let filled = |row: &Row| row.filled().count();
    let starts_with_unit = is_time_unit(lower.lead()) && looks_like_a_unit(lower.lead());
    (filled(lower) == filled(upper) && lower.cells().all(looks_like_a_unit))
        || (starts_with_unit && lower.width() == upper.width())
}

/// Whether each row starts with a name that the header has no cell for, as R's `write.table` does.
fn has_row_names(layout: &Layout, text: &str) -> bool {
    let first = &layout.first;
    // Without quotes, the extra cell in a file of commas is more likely a decimal comma.
    let is_plausible =
        text[first.offset..].starts_with('"') || layout.separator() != Separator::Comma;
    layout.header.len() + 1 == first.width()
        && !first.cell(layout.header.len()).is_empty()
        && is_plausible
        && first.cell(0) == "1"
        && layout.counts_rows(0)
}
