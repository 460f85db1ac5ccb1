//! Reads `TOutput`: the start, then times and `from:step:to` ranges, then the end.

use crate::engine::OutputTimes;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::text::number::{excerpt, note_decimal_comma, number};

/// More rows than this would fill any disk.
const MOST_TIMES: f64 = 1e10;
/// Every range is looked at for every row.
const MOST_RANGES: usize = 10_000;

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

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Syntax, message)
}

fn item(text: &str) -> Result<Item<'_>> {
    let parts: Vec<f64> = text.split(':').map(number).collect::<Result<_>>()?;
    match parts[..] {
        [time] if time.is_finite() => Ok(Item { text, from: time, step: None, to: time }),
        [from, step, to] if from.is_finite() && step > 0.0 && step.is_finite() && to >= from => {
            Ok(Item { text, from, step: Some(step), to })
        }
        [_] => Err(invalid(format!("{} is not a finite time", excerpt(text)))),
        _ => Err(invalid(format!("{} is not a range", excerpt(text)))
            .with_help("write `from:step:to`, with a positive step and `to` not before `from`")),
    }
}

/// `end` takes the place of the text's own. `warn` is told of items that are legal but look like a
/// mistake.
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
        return Err(invalid("it has no end".to_owned())
            .with_help("give the start first and the end last: `0, 0:0.1:Inf, 10`"));
    }
    if end < start {
        let error =
            invalid(format!("its end, {}, is before its start, {}", Number(end), Number(start)));
        return Err(note_decimal_comma(error, text));
    }
    let (mut points, mut ranges, mut count) = (vec![start, end], Vec::new(), 0.0);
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
    if count > MOST_TIMES || ranges.len() > MOST_RANGES {
        let message =
            format!("it passes the limit of {MOST_TIMES:e} times or {MOST_RANGES} ranges");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let add = |times: OutputTimes, (from, step, to)| times.and_range(from, step, to);
    Ok(Times { start, end, output: ranges.into_iter().fold(OutputTimes::at(points), add) })
}
