//! Numbers, lists and booleans as people write them.

use super::error::TextError;
use crate::error::{Error, Result};

fn not_a(expected: &'static str, text: &str) -> Error {
    TextError::BadValue { text: text.to_owned(), expected }.into()
}

/// Adds a hint if a comma between two digits may have been meant as a decimal point.
pub(crate) fn note_decimal_comma(error: Error, text: &str) -> Error {
    let has_one = text
        .as_bytes()
        .windows(3)
        .any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit());
    if !has_one || text.contains('.') {
        return error;
    }
    let note = "if that is a decimal comma, write a point (1.5): commas separate values";
    let help = error.help().map_or(note.to_owned(), |help| format!("{help}; {note}"));
    error.with_help(help)
}

/// Reads a number, which is infinite only if it says `Inf`.
pub(crate) fn number(text: &str) -> Result<f64> {
    let text = text.trim();
    // Fortran writes its exponent with a D, and typeset text has a minus sign of its own.
    let parsed =
        text.parse().or_else(|_| text.replace(['D', 'd'], "e").replace('−', "-").parse::<f64>());
    match parsed {
        Ok(value) if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) => {
            Err(not_a("a number that fits in 64 bits", text))
        }
        Ok(value) if !value.is_nan() => Ok(value),
        _ => {
            let error = TextError::BadNumber { text: text.to_owned(), cause: parsed.err() };
            Err(note_decimal_comma(error.into(), text))
        }
    }
}

/// Reads a whole number, which may also be written `3.0` or `1e3`.
pub(crate) fn integer<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let text = text.trim();
    let whole = match text.parse::<i128>() {
        Ok(whole) => whole,
        Err(_) => match number(text)? {
            value if value.fract() == 0.0 => value as i128,
            _ => return Err(not_a("a whole number", text)),
        },
    };
    let range = if whole < 0 { "a number from 0 up" } else { "a small enough number" };
    T::try_from(whole).map_err(|_| not_a(range, text))
}

pub(crate) fn boolean(text: &str) -> Result<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(not_a("`true`, `false`, `1` or `0`", text)),
    }
}

/// The items of a vector or a matrix, column by column, as the engine and nalgebra store them.
pub(crate) fn items_by_column(text: &str) -> Result<Vec<&str>> {
    let rows: Vec<Vec<&str>> = rows(text).map(|row| row.split(',').collect()).collect();
    let width = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != width) {
        return Err(note_decimal_comma(not_a("a matrix with rows of one length", text), text));
    }
    Ok((0..width).flat_map(|column| rows.iter().map(move |row| row[column])).collect())
}

pub(crate) fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.trim().split_terminator(';')
}

pub(crate) fn numbers(text: &str) -> Result<Vec<f64>> {
    items_by_column(text)?.into_iter().map(number).collect()
}
