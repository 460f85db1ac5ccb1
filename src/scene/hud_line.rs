//! The handle that owns a line of the HUD.

use std::sync::{Mutex, Weak};

use super::Style;
use super::board::{Board, Entry, lock};

/// A line of the [`Hud`](super::Hud), which lasts until this is dropped.
///
/// Once the line is removed or its scene is gone, the handle is inactive and does nothing. So is
/// the default, which fills a field until there is a scene.
#[derive(Debug, Default)]
#[must_use = "dropping the handle removes the line"]
pub struct HudLine {
    board: Weak<Mutex<Board>>,
    id: u64,
}

impl HudLine {
    pub(super) fn new(board: Weak<Mutex<Board>>, id: u64) -> Self {
        Self { board, id }
    }

    /// A lower priority sits nearer the corner's edge; equals keep the order they were added in.
    pub fn with_priority(self, priority: i32) -> Self {
        self.change(|entry| entry.priority = priority);
        self
    }

    /// Gives it a style from the start.
    pub fn with_style(self, style: Style) -> Self {
        self.set_style(style);
        self
    }

    /// Changes its style.
    pub fn set_style(&self, style: Style) {
        self.change(|entry| entry.style = style);
    }

    /// Changes a text line's text, or a value line's label.
    pub fn set_text(&self, text: &str) {
        self.change(|entry| text.clone_into(&mut entry.text));
    }

    /// Changes a value line's value, and nothing on a text line. It formats nothing, so it is
    /// cheap to call for every frame.
    pub fn set_value(&self, value: f64) {
        self.change(|entry| {
            if let Some(reading) = &mut entry.reading {
                reading.value = Some(value);
            }
        });
    }

    /// Removes the line now.
    pub fn remove(&self) {
        self.locate(|board, index| drop(board.entries.remove(index)));
    }

    /// Whether the line is still on a HUD.
    pub fn is_active(&self) -> bool {
        self.locate(|_, _| ()).is_some()
    }

    fn change(&self, change: impl FnOnce(&mut Entry)) {
        self.locate(|board, index| change(&mut board.entries[index]));
    }

    fn locate(&self, act: impl FnOnce(&mut Board, usize)) -> Option<()> {
        let board = self.board.upgrade()?;
        let mut board = lock(&board);
        let index = board.entries.binary_search_by_key(&self.id, |entry| entry.id).ok()?;
        act(&mut board, index);
        Some(())
    }
}

impl Drop for HudLine {
    fn drop(&mut self) {
        self.remove();
    }
}
