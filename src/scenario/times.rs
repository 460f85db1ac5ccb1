//! Reads `TOutput`: the start, then times and `from:step:to` ranges, then the end.

use super::error::{MAX_RANGES, MAX_TIMES, ScenarioError};
use crate::engine::OutputTimes;
use crate::error::Result;
use crate::text::error::excerpt;
use crate::text::number::{note_decimal_comma, number};

pub(super) struct Times {
    pub start: f64,
    pub end: f64,
    pub output: OutputTimes,
}

struct Item<'a> {
    text: &'a str,
    from: f64,
    step: Option<f64>,
    to: f64,
}

fn item(text: &str) -> Result<Item<'_>> {
    let parts: Vec<f64> = text.split(':').map(number).collect::<Result<_>>()?;
    match parts[..] {
        [time] if time.is_finite() => Ok(Item { text, from: time, step: None, to: time }),
        [from, step, to] if from.is_finite() && step > 0.0 && step.is_finite() && to >= from => {
            Ok(Item { text, from, step: Some(step), to })
        }
        [_] => Err(ScenarioError::InfiniteTime(text.to_owned()).into()),
        _ => Err(ScenarioError::Range(text.to_owned()).into()),
    }
}

/// Reads the times. `end` replaces the end that the text gives, and `warn` is told of items that are
/// legal but look like a mistake.
pub(super) fn read(text: &str, end: Option<f64>, mut warn: impl FnMut(String)) -> Result<Times> {
    let mut items: Vec<Item> = text
        .split(',')
        .map(|part| item(part.trim()))
        .collect::<Result<_>>()
        .map_err(|error| note_decimal_comma(error, text))?;
    match (end, &mut items[..]) {
        (Some(end), [_, .., last @ Item { step: None, .. }]) => (last.from, last.to) = (end, end),
        (Some(end), [.., last @ Item { step: Some(_), .. }]) => last.to = end,
        _ => {}
    }
    let (start, end) = (items[0].from, items[items.len() - 1].to);
    if matches!(items[..], [Item { step: None, .. }]) || !end.is_finite() {
        return Err(ScenarioError::NoEnd.into());
    }
    if end < start {
        return Err(note_decimal_comma(ScenarioError::EndBeforeStart { start, end }.into(), text));
    }
    let mut points = vec![start, end];
    let mut ranges = Vec::new();
    let mut count = 0.0;
    for item in &items {
        let (first, last) = (item.from.max(start), item.to.min(end));
        match item.step {
            _ if first > last => {
                warn(format!("{} lies outside the run, and is left out", excerpt(item.text)))
            }
            None => points.push(item.from),
            Some(step) => {
                if item.from + step * (1.0 - 1e-9) > last {
                    warn(format!("the range {} yields only one time", excerpt(item.text)));
                }
                count += (last - first) / step;
                ranges.push((item.from, step, last));
            }
        }
    }
    if count > MAX_TIMES || ranges.len() > MAX_RANGES {
        return Err(ScenarioError::TooManyTimes.into());
    }
    let add = |times: OutputTimes, (from, step, to)| times.and_range(from, step, to);
    Ok(Times { start, end, output: ranges.into_iter().fold(OutputTimes::at(points), add) })
}
