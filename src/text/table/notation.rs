//! Numbers with a decimal point or comma, and with or without thousands separators.
//!
//! Only a cell such as `1,200` or `1.200` can be read in two ways. The other cells decide it.

use super::error::TableError;
use super::options::{DecimalMark, Separator};
use crate::error::Result;
use crate::text::number::number;

/// These separate thousands with either decimal mark.
const NEUTRAL_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What one cell shows of the file's notation.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// It is a number without either mark.
    Unmarked,
    /// It has this decimal mark, and no other.
    Decimal(DecimalMark),
    /// It separates thousands, in a way that implies this decimal mark.
    Grouped(DecimalMark),
    /// It has this mark once, where a thousands separator could stand.
    Ambiguous(DecimalMark),
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_group(text: &str) -> bool {
    text.len() == 3 && is_digits(text)
}

fn is_first_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0')
}

/// Reads a cell with this decimal mark. Thousands separators must stand where they belong.
fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    let is_separator = |c: char| c == mark.other().character() || NEUTRAL_SEPARATORS.contains(&c);
    if let (DecimalMark::Point, Ok(value)) = (mark, cell.parse()) {
        return Some(value);
    }
    if !cell.contains(is_separator) {
        return match mark {
            DecimalMark::Point => number(cell).ok(),
            DecimalMark::Comma => number(&cell.replacen(',', ".", 1)).ok(),
        };
    }
    let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
    let (whole, decimals) = unsigned.split_once(mark.character()).unwrap_or((unsigned, ""));
    let mut groups = whole.split(whole.chars().find(|&c| is_separator(c))?);
    let is_grouped = is_first_group(groups.next()?) && groups.all(is_group) && is_digits(decimals);
    is_grouped.then(|| parse(&cell.replace(is_separator, ""), mark))?
}

fn shape(cell: &str) -> Option<Shape> {
    use DecimalMark::{Comma, Point};
    // Most cells are plain numbers, which need only one parse.
    if cell.parse().is_ok_and(f64::is_finite) {
        let Some((whole, decimals)) = cell.trim_start_matches(['-', '+']).split_once('.') else {
            return Some(Shape::Unmarked);
        };
        let is_ambiguous = is_first_group(whole) && is_group(decimals);
        return Some(if is_ambiguous { Shape::Ambiguous(Point) } else { Shape::Decimal(Point) });
    }
    let reads_with = |mark| parse(cell, mark).is_some_and(f64::is_finite);
    if !cell.contains(['.', ',']) {
        return reads_with(Point).then_some(Shape::Unmarked);
    }
    let mark = match (reads_with(Point), reads_with(Comma)) {
        (true, true) => {
            return Some(Shape::Ambiguous(if cell.contains('.') { Point } else { Comma }));
        }
        (true, false) => Point,
        (false, true) => Comma,
        (false, false) => return None,
    };
    let is_grouped = cell.contains(mark.other().character());
    Some(if is_grouped { Shape::Grouped(mark) } else { Shape::Decimal(mark) })
}

/// Whether a cell is a finite number in any notation.
pub(super) fn is_number(cell: &str) -> bool {
    shape(cell).is_some()
}

/// Whether a cell is a finite number without thousands separators.
pub(super) fn is_plain_number(cell: &str, separator: Separator) -> bool {
    plain_number(cell).is_some() && !(separator == Separator::Space && cell.contains(','))
}

/// Reads a cell whose only mark, if it has one, is taken as decimal.
pub(super) fn plain_number(cell: &str) -> Option<f64> {
    number(&cell.replacen(',', ".", 1)).ok().filter(|value| value.is_finite())
}

/// What the cells of one column show of the notation.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    /// The numbers of cells that can be read only with a decimal point, or only with a comma.
    points: usize,
    commas: usize,
    /// A whole number of four digits or more, without a separator, shows that there are none.
    has_long_integer: bool,
    has_short_integer: bool,
    /// An ambiguous cell ends in 0, as `1.200` does.
    has_trailing_zero: bool,
}

impl Evidence {
    /// Adds a cell, and says whether it is a number.
    pub fn add(&mut self, cell: &str) -> bool {
        match shape(cell) {
            Some(Shape::Decimal(mark) | Shape::Grouped(mark)) => match mark {
                DecimalMark::Point => self.points += 1,
                DecimalMark::Comma => self.commas += 1,
            },
            Some(Shape::Ambiguous(_)) => self.has_trailing_zero |= cell.ends_with('0'),
            Some(Shape::Unmarked) => {
                let digits = cell.trim_start_matches(['-', '+', '−']);
                if digits != "0" && is_digits(digits) {
                    self.has_long_integer |= digits.len() > 3;
                    self.has_short_integer |= digits.len() <= 3;
                }
            }
            None => return false,
        }
        true
    }

    /// Adds up the marks that several columns show.
    pub fn total<'a>(columns: impl Iterator<Item = &'a Self>) -> Self {
        columns.fold(Self::default(), |sum, column| Self {
            points: sum.points + column.points,
            commas: sum.commas + column.commas,
            ..sum
        })
    }

    fn count(&self, mark: DecimalMark) -> usize {
        match mark {
            DecimalMark::Point => self.points,
            DecimalMark::Comma => self.commas,
        }
    }

    /// Gives the decimal mark, if the cells show one and only one.
    fn mark(&self) -> Option<DecimalMark> {
        match (self.points, self.commas) {
            (1.., 0) => Some(DecimalMark::Point),
            (0, 1..) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

/// How a file writes its numbers.
pub(super) struct Notation {
    pub given: Option<DecimalMark>,
    pub separator: Separator,
    /// What the columns that are read show, and what all columns show.
    pub used: Evidence,
    pub all: Evidence,
}

impl Notation {
    /// Reads a cell of the column that `column` describes.
    pub fn read(&self, cell: &str, column: &Evidence) -> Result<f64> {
        let text = || cell.to_owned();
        let mark = match (shape(cell), self.given) {
            (None, _) => {
                number(cell)?;
                return Err(TableError::NotFinite(text()).into());
            }
            (_, Some(mark)) => mark,
            (Some(Shape::Unmarked), _) => DecimalMark::Point,
            (Some(Shape::Decimal(mark)), _) => mark,
            // One such cell alone could be two numbers that ran together.
            (Some(Shape::Grouped(mark)), _) if self.all.count(mark) > 1 => mark,
            (Some(Shape::Grouped(_)), _) => return Err(TableError::LoneGrouping(text()).into()),
            (Some(Shape::Ambiguous(written)), _) => {
                self.settle(written, column).ok_or_else(|| TableError::AmbiguousMark(text()))?
            }
        };
        let wrong_mark = || TableError::WrongMark { cell: text(), mark: mark.to_string() };
        Ok(parse(cell, mark).ok_or_else(wrong_mark)?)
    }

    /// Gives the decimal mark for a cell such as `1,200`, which has the mark `written`.
    fn settle(&self, written: DecimalMark, column: &Evidence) -> Option<DecimalMark> {
        if column.has_long_integer {
            // The column separates no thousands, so the mark is decimal unless its cells deny that.
            return (column.count(written.other()) == 0 || column.count(written) > 0)
                .then_some(written);
        }
        if self.used.points + self.used.commas > 0 {
            // A file that was joined from two sources may have both marks, in different columns.
            return self.used.mark().or(column.mark());
        }
        // Semicolons are what spreadsheets write where the comma is the decimal mark.
        let is_customary =
            (written == DecimalMark::Comma) == (self.separator == Separator::Semicolon);
        match self.all.mark() {
            // A column that is not read may hold lists or versions, so it cannot overrule custom.
            Some(mark) => (mark == written || !is_customary).then_some(mark),
            None => {
                // No format of decimals writes both `950` and `1.200`, but a spreadsheet's format
                // for thousands does.
                let looks_grouped = column.has_short_integer
                    && column.has_trailing_zero
                    && !matches!(self.separator, Separator::Comma | Separator::Space);
                (is_customary && !looks_grouped).then_some(written)
            }
        }
    }
}
