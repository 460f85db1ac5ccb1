//! Why a table was refused.

use crate::error::{Diagnostic, Error, ErrorKind, suggest};
use crate::text::error::excerpt;

#[derive(Debug, thiserror::Error)]
pub(super) enum TableError {
    #[error("it must be {0}")]
    Choice(&'static str),
    #[error("no row starts with a number and has a second cell")]
    NoData,
    #[error("`HeaderRow` is {0}, but that line is no header with a row of numbers below it")]
    NoHeader(usize),
    #[error("there is no column `{name}`")]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("two columns are named `{0}`")]
    DuplicateColumn(String),
    #[error("both {} and {} are named as the time", excerpt(.0), excerpt(.1))]
    TwoTimes(String, String),
    #[error("the table has no column of numbers besides the time")]
    NoValues,
    #[error("this row has more cells than the table has columns, which is {0}")]
    LongRow(usize),
    #[error("a cell of this row is missing, and spaces do not show which")]
    ShortRow,
    #[error("a quote in this row is not closed before the next row")]
    OpenQuote,
    #[error("the date {} comes twice, and has no time of day", excerpt(.0))]
    RepeatedDate(String),
    #[error("{} is not finite", excerpt(.0))]
    NotFinite(String),
    #[error("the mark in {} may be a decimal mark or a thousands separator", excerpt(.0))]
    AmbiguousMark(String),
    #[error("{} seems to have a thousands separator, but no other cell shows the decimal mark", excerpt(.0))]
    LoneGrouping(String),
    #[error(
        "{} is no number with a decimal {mark}, and with or without thousands separators",
        excerpt(cell)
    )]
    WrongMark { cell: String, mark: String },
    #[error("{} is not {expected}, as the first row's time is", excerpt(cell))]
    TimeForm {
        cell: String,
        expected: &'static str,
        #[source]
        cause: Option<jiff::Error>,
    },
}

/// The help for a cell of the time column that cannot be read.
pub(super) const TIME_HELP: &str = "a time is a number of seconds, hh:mm:ss, or an ISO 8601 stamp \
    such as 2024-03-01 12:00:00; `TimeColumn` names another column, and `HeaderRow` another header";
/// The help for any other cell that cannot be read.
pub(super) const VALUE_HELP: &str = "a column that is used needs a plain number in every row; \
    `Columns` names those to use, and `Separator` and `HeaderRow` say how the file is laid out";

impl Diagnostic for TableError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Choice(_) | Self::NoHeader(_) => ErrorKind::InvalidParameter,
            Self::UnknownColumn { .. } => ErrorKind::UnknownName,
            Self::DuplicateColumn(_) | Self::TwoTimes(..) => ErrorKind::DuplicateName,
            _ => ErrorKind::Syntax,
        }
    }

    fn help(&self) -> Option<String> {
        let help = match self {
            Self::Choice(_) | Self::DuplicateColumn(_) | Self::NotFinite(_) => return None,
            Self::NoData => {
                "a table has at least two columns, parted by commas, semicolons, tabs, bars or \
                 spaces, and its time is a number, hh:mm:ss or an ISO 8601 stamp; `TimeColumn`, \
                 `Separator` and `HeaderRow` say how the file is laid out"
            }
            Self::NoHeader(_) => "count every line of the file from 1, or give 0 for no header",
            Self::UnknownColumn { name, known } => {
                let columns = suggest(name, "the columns are", known.iter().map(String::as_str));
                return Some(format!("{columns}; `HeaderRow` takes the names from another line"));
            }
            Self::TwoTimes(..) => "choose one with `TimeColumn`",
            Self::NoValues => "check `Separator` and `HeaderRow`",
            Self::LongRow(_) => {
                "a decimal comma needs semicolons between the cells, and a thousands separator \
                 needs quotes; `Separator` and `HeaderRow` say how the file is laid out"
            }
            Self::ShortRow => "fill the gap, with NaN if its column is not used",
            Self::RepeatedDate(_) => {
                "put the time of day after the date, or name the time in `TimeColumn`"
            }
            Self::OpenQuote => "close the quote, or remove it",
            Self::AmbiguousMark(_) | Self::LoneGrouping(_) | Self::WrongMark { .. } => {
                "give the decimal mark as Decimal=\".\" or Decimal=\",\", or save the file without \
                 thousands separators"
            }
            Self::TimeForm { .. } => "write every time in the same form",
        };
        Some(help.to_owned())
    }
}

impl From<TableError> for Error {
    fn from(error: TableError) -> Self {
        Self::diagnosed(error)
    }
}
