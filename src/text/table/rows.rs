//! Splits a table's text into rows of trimmed cells.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use super::options::Separator;

/// A table's text, with its quotes made fit for a CSV parser. Every byte keeps its offset.
pub(super) struct Grid<'a> {
    bytes: Cow<'a, [u8]>,
    /// The offset in the file of the first byte.
    start: usize,
    pub separator: Separator,
}

impl<'a> Grid<'a> {
    /// Takes the text from the offset `start` on.
    pub fn new(text: &'a str, start: usize, separator: Separator) -> Self {
        Self { bytes: repair_quotes(&text.as_bytes()[start..], separator.byte()), start, separator }
    }

    /// Gives the rows that hold anything, comments included, from the offset `from` on.
    pub fn rows(&self, from: usize) -> impl Iterator<Item = Row> {
        let bytes = &self.bytes[from - self.start..];
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator.byte()).has_headers(false).flexible(true);
        // No record can fail, because the bytes are UTF-8 in memory and rows may have any length.
        let records = builder.from_reader(bytes).into_records().map_while(Result::ok);
        let rows = records.map(move |mut cells| {
            // The parser counts the line breaks before a record as its start.
            let position = cells.position().map_or(0, |position| position.byte() as usize);
            let breaks = bytes[position..].iter().take_while(|byte| is_break(**byte)).count();
            if self.separator == Separator::Space {
                cells = cells.iter().filter(|cell| !trim(cell).is_empty()).collect();
            }
            Row { offset: from + position + breaks, cells }
        });
        rows.filter(|row| row.filled().next().is_some())
    }
}

/// Old editors and loggers end a file with Ctrl-Z.
fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\x1a')
}

fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Moves an opening quote in front of the spaces before it, and blanks one that is never closed.
///
/// A CSV parser would keep the first as text, and let the second swallow the rows below it.
fn repair_quotes(text: &[u8], separator: u8) -> Cow<'_, [u8]> {
    let mut repaired = Cow::Borrowed(text);
    if !text.contains(&b'"') {
        return repaired;
    }
    let ends_cell = |byte: u8| byte == separator || is_break(byte);
    let skip_spaces = |from: usize| {
        from + text[from..].iter().take_while(|&&byte| byte == b' ' && !ends_cell(byte)).count()
    };
    let mut cell = 0;
    // This is `None` until a row's first filled cell is seen.
    let mut is_comment = None;
    while cell < text.len() {
        let mut at = skip_spaces(cell);
        if let Some(&first) = text.get(at).filter(|&&byte| !ends_cell(byte)) {
            is_comment.get_or_insert(first == b'#');
        }
        if text.get(at) == Some(&b'"') {
            // A cell may span lines only outside a comment, and if its closing quote ends it.
            let close = closing_quote(text, at).filter(|&close| {
                let ends_well =
                    text.get(skip_spaces(close + 1)).is_none_or(|&byte| ends_cell(byte));
                !text[at..close].iter().any(|&byte| is_break(byte))
                    || (ends_well && is_comment != Some(true))
            });
            match close {
                Some(close) => {
                    if at > cell {
                        repaired.to_mut().swap(cell, at);
                    }
                    at = close;
                }
                None => repaired.to_mut()[at] = b' ',
            }
        }
        let end = at + text[at..].iter().take_while(|&&byte| !ends_cell(byte)).count();
        if text.get(end).copied().is_some_and(is_break) {
            is_comment = None;
        }
        cell = end + 1;
    }
    repaired
}

/// Finds the quote that closes the one at `open`. Two in a row stand for one in the text.
fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut from = open + 1;
    loop {
        let quote = from + text[from..].iter().position(|&byte| byte == b'"')?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

#[derive(Clone)]
pub(super) struct Row {
    /// The offset in the file at which the row starts.
    pub offset: usize,
    cells: StringRecord,
}

impl Row {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Gives a cell's text, which is empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(trim)
    }

    /// Gives the cells that are not empty, with their columns.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells().enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Gives the cells that span lines, untrimmed.
    pub fn multiline_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(|cell| cell.bytes().any(is_break))
    }

    /// Gives the first cell that is not empty.
    pub fn lead(&self) -> &str {
        self.filled().next().unwrap_or_default().1
    }

    /// Gives the row with other cells, at the same place.
    pub fn with_cells(&self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { offset: self.offset, cells: cells.into_iter().collect() }
    }

    /// Finds a cell in the file's text, for an error to point at. An empty cell is placed after the
    /// last filled one before it.
    pub fn offset_of(&self, column: usize, text: &str) -> usize {
        let mut offset = self.offset;
        for (index, cell) in self.filled().take_while(|(index, _)| *index <= column) {
            // A cell with a quote in it is not found as it is, since the file doubles the quote.
            let start = cell.split('"').next().unwrap_or_default();
            offset += text[offset..].find(start).unwrap_or(0);
            if index < column && text[offset..].starts_with(start) {
                offset += start.len();
            }
        }
        offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<Vec<String>> {
        let grid = Grid::new(text, 0, Separator::Comma);
        grid.rows(0).map(|row| row.cells().map(str::to_owned).collect()).collect()
    }

    #[test]
    fn a_quote_spans_lines_only_where_it_is_closed_well() {
        assert_eq!(split("\"a\nb\", \"c,\"\"d\"\"\"\n"), [["a\nb", "c,\"d\""]]);
        assert_eq!(split("1,\"a\n2,\"b\n3,c"), [["1", "a"], ["2", "b"], ["3", "c"]]);
        assert_eq!(split("# a,\"b\n# c,d\"\n"), [["# a", "b"], ["# c", "d\""]]);
    }
}
