//! Spans of whole, consecutive records in one buffer.

use std::ops::Range;

use super::{Buffer, StateRegistry};
use crate::error::{Error, ErrorKind, Result};

/// Consecutive whole records in one buffer of one registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    registry: u32,
    buffer: Buffer,
    offset: usize,
    count: usize,
}

impl Segment {
    /// The buffer that the segment lies in.
    pub fn buffer(self) -> Buffer {
        self.buffer
    }

    /// Its scalars in that buffer.
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset + self.count
    }
}

impl StateRegistry {
    /// The `count` scalars from the start of the state registered as number `first`.
    ///
    /// They must end where a record ends. A state without noise has no scalars in the diffusion
    /// buffer. The registry must be finalized.
    pub fn segment(&self, buffer: Buffer, first: usize, count: usize) -> Result<Segment> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidValue, message);
        if !self.finalized {
            return Err(invalid("a segment needs a finalized registry".to_owned())
                .with_help("call `finalize` first"));
        }
        let Some(layout) = self.layouts.get(first) else {
            let states = self.len();
            return Err(invalid(format!("there is no slot {first} among {states} states")));
        };
        let offset = layout.range(buffer).start;
        let end = offset.saturating_add(count);
        let rest = &self.layouts[first..];
        let last = rest.partition_point(|layout| layout.range(buffer).end < end);
        let span = || format!("{count} scalars from `{}`", self.names[first]);
        match rest.get(last) {
            None => Err(invalid(format!("{} pass the end of the {buffer:?} buffer", span()))),
            Some(layout) if count > 0 && layout.range(buffer).end != end => {
                let whole = layout.range(buffer).end - offset;
                Err(invalid(format!("{} end inside `{}`", span(), self.names[first + last]))
                    .with_help(format!("a segment covers whole records: that one ends at {whole}")))
            }
            Some(_) => Ok(Segment { registry: self.id, buffer, offset, count }),
        }
    }

    /// Borrows a segment's scalars.
    pub fn view(&self, segment: Segment) -> Result<&[f64]> {
        self.check_owner(segment.registry, "segment")?;
        Ok(&self.buffer(segment.buffer)[segment.range()])
    }

    /// Borrows a segment's scalars, to write.
    pub fn view_mut(&mut self, segment: Segment) -> Result<&mut [f64]> {
        self.check_owner(segment.registry, "segment")?;
        Ok(&mut self.buffer_mut(segment.buffer)[segment.range()])
    }
}
