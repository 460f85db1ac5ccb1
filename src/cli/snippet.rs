//! Shows an error under the line of the file that caused it.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::error::Error;
use crate::text::source::line_of;

/// A long line is cut to this many characters on each side of the error.
const CONTEXT: usize = 60;

/// Gives the whole report, or `None` if the error has no place or its line cannot be read.
pub(super) fn render(error: &Error) -> Option<String> {
    let location = error.location()?;
    let line = line_of(error)?;
    let column = location.column.checked_sub(1)?;
    let (offset, _) = line.char_indices().chain([(line.len(), ' ')]).nth(column)?;
    let (before, after) = line.split_at(offset);
    let (before, after) = (tail(before), head(after));
    let span = before.len()..before.len() + token_length(&after);

    // The origin is given apart, because the column in a cut line is not that in the file.
    let origin = Origin::path(&location.file).line(location.line).char_column(location.column);
    let snippet = Snippet::source(before + &after)
        .line_start(location.line)
        .fold(false)
        .annotation(AnnotationKind::Primary.span(span));
    let help = error.help().map(|help| Level::HELP.message(help));
    let group =
        Level::ERROR.primary_title(error.message()).element(origin).element(snippet).elements(help);
    // The line is short already, and the renderer need not cut it again.
    let report = Renderer::plain().term_width(usize::from(u16::MAX)).render(&[group]);
    // The renderer heads the snippet with a second origin, which is empty.
    Some(report.lines().filter(|line| line.trim() != ":::").collect::<Vec<_>>().join("\n"))
}

fn tail(text: &str) -> String {
    match text.char_indices().nth_back(CONTEXT) {
        Some((offset, _)) if offset > 0 => format!("...{}", printable(&text[offset..])),
        _ => printable(text),
    }
}

fn head(text: &str) -> String {
    match text.char_indices().nth(CONTEXT) {
        Some((offset, _)) => format!("{}...", printable(&text[..offset])),
        None => printable(text),
    }
}

/// Replaces control characters before the caret is placed, so that it counts their width.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

/// Gives the length in bytes of the name or number that `text` starts with, or of its first
/// character.
fn token_length(text: &str) -> usize {
    let is_in_token = |c: char| c.is_alphanumeric() || "_./+-$#".contains(c);
    match text.find(|c| !is_in_token(c)) {
        Some(0) => text.chars().next().map_or(0, char::len_utf8),
        Some(length) => length,
        None => text.len(),
    }
}
