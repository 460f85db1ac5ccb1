//! What the `curvature` hook reads and writes.

use super::writer::Outputs;
use super::{Readable, Site, Value, Writable};

/// The rates at which a batch's states and inputs move along a straight line.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// These are laid out like the workspace.
    pub signals: &'a [f64],
    /// Each member has `rate_len` of these.
    pub tangents: &'a [f64],
    pub rate_len: usize,
}

/// A straight line through an object's states and inputs, and the second derivatives of one
/// group's outputs along it. What the hook does not write is zero.
///
/// See [`SimObject::curvature`](super::SimObject::curvature).
#[doc(alias = "constraint bias")]
pub struct Curvature<'a> {
    pub(super) outputs: Outputs<'a>,
    pub(super) line: Line<'a>,
    pub(super) at: &'a super::Point<'a>,
}

impl<'a> Curvature<'a> {
    /// How fast each scalar of a state or an input moves along the line. A state with an update
    /// policy has the scalars of its tangent, as in the Jacobian.
    #[inline]
    pub fn rate(&self, handle: impl Readable) -> &'a [f64] {
        let (reader, Line { signals, tangents, rate_len }) = (&self.at.reader, self.line);
        reader.reporter.check_owner(handle.owner());
        let (scalars, start, len) = match handle.site() {
            Site::State(key) => {
                let first = reader.reporter.member * rate_len + key.rate_offset as usize;
                (tangents, first, handle.lens().1)
            }
            Site::Input(key) => {
                (signals, reader.input_offset(key.index).unwrap_or(usize::MAX), handle.lens().0)
            }
        };
        scalars.get(start..start.saturating_add(len)).unwrap_or_else(|| {
            // Reading its value reports what is wrong with the handle.
            reader.get(handle);
            <[f64]>::missing(reader.reporter.frame.nans, len)
        })
    }

    /// Whether an output is in the group that this call is for.
    #[inline]
    pub fn wants(&self, output: impl Writable) -> bool {
        self.outputs.wants(output)
    }

    /// Gives an output's second derivative. It does nothing for an output of another group.
    #[inline]
    pub fn set<H: Writable>(&mut self, output: H, value: <H::Value as Value>::Ref<'_>) {
        self.outputs.set(output, value);
    }

    /// An output's second derivative, to be written in place.
    #[inline]
    pub fn slice(&mut self, output: impl Writable) -> &mut [f64] {
        self.outputs.slice(output)
    }

    /// Leaves this call's whole group to finite differences, as the default hook does.
    #[inline]
    pub fn leave_to_differences(&mut self) {
        self.outputs.writer.scalars.fill(f64::NAN);
    }
}
