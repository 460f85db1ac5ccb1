//! Text in the corners of the view.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Colour, HudLine};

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
    fn apply(self, value: f64) -> String {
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
    format: Format,
    unit: String,
    pub value: Option<f64>,
    /// The value on show, and since when.
    shown: Option<(f64, Instant)>,
}

impl Reading {
    fn throttled(&mut self, now: Instant) -> Option<f64> {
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
    corner: Corner,
    pub priority: i32,
    pub style: Style,
    /// The text, or a value line's label.
    pub text: String,
    pub reading: Option<Reading>,
}

impl Entry {
    fn row(&mut self, value_of: impl Fn(&mut Reading) -> Option<f64>) -> HudRow {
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
    next_id: u64,
    background: Colour,
}

pub(super) fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    // No change to a board can be left half made.
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lines of text in the four corners of the view. The renderer owns their font, size and place, so
/// lines from different objects never overlap.
#[derive(Debug)]
pub struct Hud {
    board: Arc<Mutex<Board>>,
    pub(super) time: f64,
}

impl Hud {
    /// The priority of a new line.
    pub const DEFAULT_PRIORITY: i32 = 1000;
    /// The colour behind the lines of a new scene.
    pub const DEFAULT_BACKGROUND: Colour = Colour::rgb(10, 14, 20).with_opacity(0.5);

    pub(super) fn new() -> Self {
        let board = Board { entries: Vec::new(), next_id: 0, background: Self::DEFAULT_BACKGROUND };
        Self { board: Arc::new(Mutex::new(board)), time: 0.0 }
    }

    /// Adds a line of text. It takes no room while it is empty.
    pub fn text_line(&self, corner: Corner, text: &str) -> HudLine {
        self.add(corner, text, None)
    }

    /// Adds a line that reads "label value unit", with a dash until it is given a value.
    pub fn value_line(&self, corner: Corner, label: &str, format: Format, unit: &str) -> HudLine {
        self.add(
            corner,
            label,
            Some(Reading { format, unit: unit.into(), value: None, shown: None }),
        )
    }

    /// Sets the colour of the box behind each corner's lines. The last call wins.
    pub fn set_background(&self, colour: Colour) {
        lock(&self.board).background = colour;
    }

    /// The colour of the box behind each corner's lines.
    pub fn background(&self) -> Colour {
        lock(&self.board).background
    }

    /// The lines to draw now: corner by corner, each from its edge inward, and the time first.
    ///
    /// A value line changes at most ten times a second by the wall clock, so a call 0.1 s after
    /// its last value shows that value.
    pub fn rows(&self) -> Vec<HudRow> {
        self.rows_at(Instant::now())
    }

    /// As [`rows`](Self::rows), but always with the latest values: for recordings and stills.
    pub fn latest_rows(&self) -> Vec<HudRow> {
        self.collect(|reading| reading.value)
    }

    pub(super) fn rows_at(&self, now: Instant) -> Vec<HudRow> {
        self.collect(|reading| reading.throttled(now))
    }

    fn collect(&self, value_of: impl Fn(&mut Reading) -> Option<f64>) -> Vec<HudRow> {
        let is_tiny = self.time != 0.0 && self.time.abs() < 0.01;
        let format = if is_tiny { Format::Scientific(2) } else { Format::Fixed(2) };
        let text = format!("Time: {} s", format.apply(self.time));
        let time = HudRow { corner: Corner::TopLeft, style: Style::Normal, text, is_value: false };

        let mut board = lock(&self.board);
        let mut entries: Vec<&mut Entry> = board.entries.iter_mut().collect();
        entries.sort_by_key(|entry| (entry.corner, entry.priority));
        let rows = entries.into_iter().map(|entry| entry.row(&value_of));
        std::iter::once(time).chain(rows.filter(|row| !row.text.is_empty())).collect()
    }

    fn add(&self, corner: Corner, text: &str, reading: Option<Reading>) -> HudLine {
        let mut board = lock(&self.board);
        let (id, priority, style) = (board.next_id, Self::DEFAULT_PRIORITY, Style::Normal);
        board.next_id += 1;
        board.entries.push(Entry { id, corner, priority, style, text: text.into(), reading });
        HudLine::new(Arc::downgrade(&self.board), id)
    }
}
