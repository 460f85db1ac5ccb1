//! What the `guards` hook writes to.

use super::handle::Owner;
use super::writer::Writer;
use super::{Guard, Value};

/// What a guard holds until it is written: a NaN that no arithmetic gives.
pub(crate) const UNWATCHED: f64 = f64::from_bits(0x7ff8_0000_00ff_00ff);

/// A handle to something that is checked at the start and after each step, without root finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(super) offset: u32,
    pub(super) owner: Owner,
}

/// Receives the values of an object's guards and conditions.
///
/// A guard that is not written is not watched, and starts afresh when it is written again.
pub struct Guards<'a> {
    pub(super) writer: Writer<'a>,
    pub(super) step_is_fixed: bool,
}

impl Guards<'_> {
    /// Writes a guard's value.
    #[inline]
    pub fn set(&mut self, guard: Guard<f64>, value: f64) {
        self.slice(guard)[0] = value;
    }

    /// A guard's scalars, to write in place. Each is watched by itself.
    #[inline]
    pub fn slice<T: Value + ?Sized>(&mut self, guard: Guard<T>) -> &mut [f64] {
        self.writer.reporter.check_owner(guard.owner);
        self.writer.slice(guard.key.offset, guard.width())
    }

    /// Whether the user has fixed the step. A guard that only serves step control can then rest.
    #[inline]
    pub fn step_is_fixed(&self) -> bool {
        self.step_is_fixed
    }

    /// Says whether a condition holds. One that is not written does not.
    #[inline]
    pub fn check(&mut self, condition: Condition, holds: bool) {
        self.writer.reporter.check_owner(condition.owner);
        self.writer.slice(condition.offset, 1)[0] = f64::from(holds);
    }
}
