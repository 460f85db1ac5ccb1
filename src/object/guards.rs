//! What the `guards` hook writes to.

use std::any::TypeId;

use super::handle::Owner;
use super::writer::Writer;
use super::{Guard, Value};
use crate::registry::Tolerances;

/// What a guard holds until it is written: a NaN that no arithmetic gives.
pub(crate) const UNWATCHED: f64 = f64::from_bits(0x7ff8_0000_00ff_00ff);

/// A handle to something that is checked at the start and after each step, without root finding.
#[doc(alias = "step event")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(super) offset: u32,
    pub(super) owner: Owner,
}

/// What the `guards` hook may know of the run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GuardSettings {
    pub step_is_fixed: bool,
    pub tolerances: Tolerances,
}

/// Receives the values of an object's guards and conditions.
///
/// A guard that is not written is not watched, and starts afresh when it is written again.
#[doc(alias("event indicator", "witness function"))]
pub struct Guards<'a> {
    pub(super) writer: Writer<'a>,
    pub(super) settings: GuardSettings,
    pub(super) unused_by: Option<TypeId>,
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

    /// Writes one scalar of a switch's guard with hysteresis, so that a `value` which rests at zero
    /// does not chatter. `side` is the switch's: it turns off where the value falls to zero, and on
    /// again where it passes `margin`. A value that is not finite is not watched.
    #[inline]
    pub fn set_with_hysteresis<T: Value + ?Sized>(
        &mut self,
        guard: Guard<T>,
        index: usize,
        side: Option<bool>,
        value: f64,
        margin: f64,
    ) {
        // The least margin puts a value of exactly zero on a side.
        let clearance = value - if side == Some(false) { margin } else { f64::MIN_POSITIVE };
        if clearance.is_finite() {
            self.slice(guard)[index] = clearance;
        }
    }

    /// Whether the user has fixed the step. A guard that only serves step control can then rest.
    #[inline]
    pub fn step_is_fixed(&self) -> bool {
        self.settings.step_is_fixed
    }

    /// The error that the run's tolerances allow in a value of this size. A switch that is held
    /// by a margin of a few times this does not chatter on a value that rests at its zero.
    #[inline]
    pub fn tolerance(&self, size: f64) -> f64 {
        self.settings.tolerances.allowed(size)
    }

    /// Tells the engine that `T` does not implement the hook.
    #[inline]
    pub(super) fn mark_unused<T: 'static>(&mut self) {
        self.unused_by = Some(TypeId::of::<T>());
    }

    /// Says whether a condition holds. One that is not written does not.
    #[inline]
    pub fn check(&mut self, condition: Condition, holds: bool) {
        self.writer.reporter.check_owner(condition.owner);
        self.writer.slice(condition.offset, 1)[0] = f64::from(holds);
    }
}
