//! The lines of the HUD, which it shares with their handles.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Colour;

/// Digits that change faster than this cannot be read.
const REFORMAT_PERIOD: Duration = Duration::from_millis(100);

/// Where a line goes. Top corners stack downward, and bottom corners upward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Corner {
    /// Below the simulation time.
    TopLeft,
    /// Top right.
    TopRight,
    /// Bottom left.
    BottomLeft,
    /// Bottom right.
    BottomRight,
}

/// What a line means, which decides its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// White.
    #[default]
    Normal,
    /// Cyan.
    Highlight,
    /// Yellow.
    Warning,
    /// Red.
    Error,
}

/// How a value line writes its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// With this many decimals: `Fixed(2)` gives `1234.50`.
    Fixed(u8),
    /// With this many decimals and an exponent: `Scientific(2)` gives `1.23e3`.
    Scientific(u8),
}

impl Format {
    pub(super) fn apply(self, value: f64) -> String {
        match self {
            Self::Fixed(decimals) => {
                let text = format!("{value:.*}", decimals.into());
                // A value that hovers about zero would flash its sign.
                let is_zero = text.chars().all(|symbol| matches!(symbol, '-' | '0' | '.'));
                if is_zero { text.replace('-', "") } else { text }
            }
            Self::Scientific(decimals) => format!("{value:.*e}", decimals.into()),
        }
    }
}

/// A line as it is to be drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HudRow {
    /// Its corner.
    pub corner: Corner,
    /// Its style.
    pub style: Style,
    /// Its whole text.
    pub text: String,
    /// Whether it is a value line.
    pub is_value: bool,
}

#[derive(Debug)]
pub(super) struct Reading {
    pub format: Format,
    pub unit: String,
    pub value: Option<f64>,
    /// The value on show, and since when.
    pub shown: Option<(f64, Instant)>,
}

impl Reading {
    pub fn throttled(&mut self, now: Instant) -> Option<f64> {
        let value = self.value?;
        let is_due = |(shown, since): (f64, Instant)| {
            shown.to_bits() != value.to_bits() && now.duration_since(since) >= REFORMAT_PERIOD
        };
        if self.shown.is_none_or(is_due) {
            self.shown = Some((value, now));
        }
        self.shown.map(|(shown, _)| shown)
    }
}

#[derive(Debug)]
pub(super) struct Entry {
    pub id: u64,
    pub corner: Corner,
    pub priority: i32,
    pub style: Style,
    /// The text, or a value line's label.
    pub text: String,
    pub reading: Option<Reading>,
}

impl Entry {
    pub fn row(&mut self, value_of: impl Fn(&mut Reading) -> Option<f64>) -> HudRow {
        let text = match &mut self.reading {
            None => self.text.clone(),
            Some(reading) => {
                let number = value_of(reading).map_or("–".into(), |it| reading.format.apply(it));
                format!("{} {number} {}", self.text, reading.unit).trim().to_owned()
            }
        };
        HudRow { corner: self.corner, style: self.style, text, is_value: self.reading.is_some() }
    }
}

#[derive(Debug)]
pub(super) struct Board {
    /// In the order of their ids.
    pub entries: Vec<Entry>,
    pub next_id: u64,
    pub background: Colour,
}

pub(super) fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    // No change to a board can be left half made.
    board.lock().unwrap_or_else(PoisonError::into_inner)
}
