//! Times that are written as a clock's reading or as an ISO 8601 stamp.

use jiff::civil::DateTime;
use jiff::fmt::friendly::SpanParser;
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, SpanRelativeTo};

use super::error::TableError;

/// Two times can be subtracted only if they have the same form.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Clock,
    Local,
    Zoned,
}

/// A time, as a duration since an origin that its form decides.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    form: Form,
    since_origin: SignedDuration,
}

impl Stamp {
    /// Reads a cell, if it is `hh:mm:ss` or an ISO 8601 stamp.
    pub fn read(cell: &str) -> Option<Self> {
        Self::parse(cell).ok().flatten()
    }

    /// Gives the seconds from this time to the one in `cell`.
    pub fn seconds_until(self, cell: &str) -> Result<f64, TableError> {
        let cause = match Self::parse(cell) {
            Ok(Some(later)) if later.form == self.form => {
                return Ok((later.since_origin - self.since_origin).as_nanos() as f64 / 1e9);
            }
            other => other.err(),
        };
        let expected = match self.form {
            Form::Clock => "a time of the form hh:mm:ss",
            Form::Local => "an ISO 8601 stamp without a time zone",
            Form::Zoned => "an ISO 8601 stamp with a time zone",
        };
        Err(TableError::TimeForm { cell: cell.to_owned(), expected, cause })
    }

    /// Gives `None` for a cell that has neither form. The parsers alone would take more, such as
    /// the number 20240301 for a date.
    fn parse(cell: &str) -> Result<Option<Self>, jiff::Error> {
        let (year, rest) = cell.split_at_checked(4).unwrap_or_default();
        let has_date = year.bytes().all(|byte| byte.is_ascii_digit())
            && (rest.starts_with('-') || rest.as_bytes().get(4) == Some(&b'T'));
        if has_date {
            let pieces = Pieces::parse(cell)?;
            let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            let since_origin = local.duration_since(DateTime::default());
            return Ok(Some(match pieces.to_numeric_offset() {
                Some(offset) => {
                    let offset = SignedDuration::from_secs(offset.seconds().into());
                    Self { form: Form::Zoned, since_origin: since_origin - offset }
                }
                None => Self { form: Form::Local, since_origin },
            }));
        }
        if cell.matches(':').count() != 2 {
            return Ok(None);
        }
        // An elapsed time may pass 24 hours, and pandas writes days before it.
        let span = SpanParser::new().parse_span(cell)?;
        let since_origin = span.to_duration(SpanRelativeTo::days_are_24_hours())?;
        Ok(Some(Self { form: Form::Clock, since_origin }))
    }
}

/// Whether a cell is an ISO 8601 date without a time of day.
pub(super) fn is_date(cell: &str) -> bool {
    Stamp::read(cell).is_some() && Pieces::parse(cell).is_ok_and(|pieces| pieces.time().is_none())
}
