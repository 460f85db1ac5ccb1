//! Text in the corners of the view.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::board::{Board, Entry, Reading, lock};
use super::{Colour, Corner, Format, HudLine, HudRow, Style};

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
