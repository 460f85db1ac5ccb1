//! What the `event` hook receives.

use super::fault::FaultKind;
use super::interface::{Interface, Space};
use super::{
    Boundary, Condition, Constraint, Crossing, Guard, Readable, Reader, Site, StateHandle, Timer,
    Value,
};

mod sealed {
    pub trait Sealed: Copy {
        fn has_fired(self, handler: &super::Handler) -> bool;
    }
}

/// A [`Guard`], a [`Condition`] or a [`Timer`]. It is sealed.
pub trait Trigger: sealed::Sealed {}
impl<T: sealed::Sealed> Trigger for T {}

impl<T: Value + ?Sized> sealed::Sealed for Guard<T> {
    fn has_fired(self, handler: &Handler) -> bool {
        handler.crossings(self).next().is_some()
    }
}

impl sealed::Sealed for Condition {
    fn has_fired(self, handler: &Handler) -> bool {
        handler.reader.reporter.check_owner(self.owner);
        handler.fired.get(self.offset as usize).is_some_and(|&fired| fired != 0)
    }
}

impl sealed::Sealed for Timer {
    fn has_fired(self, handler: &Handler) -> bool {
        handler.reader.reporter.check_owner(self.owner);
        handler.stores.timer(self).is_due
    }
}

/// A [`Boundary`] at which some of an object's guards, conditions or timers have fired.
///
/// Inputs show what the handlers upstream have done. [`get`](Self::get) gives a state as it was
/// before this call, also after [`set`](Self::set). [`updated`](Self::updated) gives the new value.
#[doc(alias = "reset map")]
pub struct Handler<'a> {
    pub(crate) boundary: Boundary<'a>,
    pub(crate) interface: &'a Interface,
    /// The signals before any handler ran at this time.
    pub(crate) before: Reader<'a>,
    /// The object's own.
    pub(crate) states: &'a mut [f64],
    /// For each scalar of its triggers: 1 for rising or holding, −1 for falling, or 0.
    pub(crate) fired: &'a [i8],
    /// The seed and the run number, unless the noise is turned off.
    pub(crate) seed: Option<(u64, u64)>,
}

impl<'a> Handler<'a> {
    /// Whether this is one of the reasons for the call.
    pub fn fired(&self, trigger: impl Trigger) -> bool {
        trigger.has_fired(self)
    }

    /// Which of a guard's scalars have fired, each with [`Crossing::Rising`] or [`Crossing::Falling`].
    pub fn crossings<T: Value + ?Sized>(
        &self,
        guard: Guard<T>,
    ) -> impl Iterator<Item = (usize, Crossing)> + use<'a, T> {
        self.reader.reporter.check_owner(guard.owner);
        let scalars = self.fired.iter().skip(guard.key.offset as usize).take(guard.width());
        scalars.enumerate().filter(|(_, fired)| **fired != 0).map(|(index, &fired)| {
            (index, if fired > 0 { Crossing::Rising } else { Crossing::Falling })
        })
    }

    /// The value of one of the object's states, inputs or commons, without this call's own writes.
    /// A delayed input has the value from before any handler ran at this time.
    pub fn get<H: Readable>(&self, handle: H) -> <H::Value as Value>::Ref<'a> {
        let is_delayed = matches!(handle.site(), Site::Input(key)
            if self.interface.inputs.get(key.index as usize).is_some_and(|input| input.is_delayed));
        if is_delayed { self.before.get(handle) } else { self.reader.get(handle) }
    }

    /// One of the object's states, with what this call has written so far.
    pub fn updated<H: StateHandle>(&self, state: H) -> <H::Value as Value>::Ref<'_> {
        let reporter = self.reader.reporter;
        reporter.check_owner(state.owner());
        let (start, len) = (state.state_key().offset as usize, state.lens().0);
        match self.states.get(start..start + len) {
            Some(scalars) => H::Value::load(scalars),
            None => {
                reporter.foreign_handle();
                H::Value::missing(reporter.frame.nans, len)
            }
        }
    }

    /// Writes one of the object's states.
    pub fn set<H: StateHandle>(&mut self, state: H, value: <H::Value as Value>::Ref<'_>) {
        let (expected, index) = (state.lens().0, state.state_key().index as usize);
        let scalars = self.slice(state);
        if scalars.len() == expected
            && let Err(given) = H::Value::store(value, scalars)
        {
            self.reader.reporter.report(FaultKind::WrongLength {
                space: Space::State,
                index,
                expected,
                given,
            });
        }
    }

    /// A state's scalars, to change in place.
    pub fn slice(&mut self, state: impl StateHandle) -> &mut [f64] {
        let (reporter, start) = (self.reader.reporter, state.state_key().offset as usize);
        reporter.check_owner(state.owner());
        self.states.get_mut(start..start + state.lens().0).unwrap_or_else(|| {
            reporter.foreign_handle();
            &mut []
        })
    }

    /// Switches one of the object's constraints off or on.
    pub fn set_constraint_active<T: Value + ?Sized>(
        &mut self,
        constraint: Constraint<T>,
        is_active: bool,
    ) {
        self.reader.reporter.check_owner(constraint.owner);
        self.boundary.effects.switches.push((constraint.key.0.index as usize, is_active));
    }

    /// Makes the advance return, once every event of this time has been handled.
    pub fn stop(&mut self, reason: impl std::fmt::Display) {
        let name = self.name;
        self.boundary.effects.stop.get_or_insert_with(|| format!("`{name}`: {reason}"));
    }
}

impl<'a> std::ops::Deref for Handler<'a> {
    type Target = Boundary<'a>;

    fn deref(&self) -> &Boundary<'a> {
        self.boundary.effects.handler_was_used.set(true);
        &self.boundary
    }
}

impl std::ops::DerefMut for Handler<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.boundary.effects.handler_was_used.set(true);
        &mut self.boundary
    }
}
