//! What the hooks between steps receive.

use std::any::TypeId;

use super::{Memory, MemoryCell, Readable, Reader, Resource, Stores, Timer, Value};
use crate::base::time_tolerance;
use crate::error::{Error, ErrorKind, Number, Result};

/// The memory as it was during the last step, kept so that signals can still be read inside that
/// step after `accepted_step` has written.
#[derive(Clone, Default)]
pub(crate) struct Shadow {
    cells: Vec<Box<dyn MemoryCell>>,
    is_saved: Vec<bool>,
    saved: Vec<usize>,
}

impl Shadow {
    pub fn new(stores: &Stores) -> Self {
        Self {
            cells: stores.cells.clone(),
            is_saved: vec![false; stores.cells.len()],
            saved: Vec::with_capacity(stores.cells.len()),
        }
    }

    pub fn clear(&mut self) {
        self.saved.drain(..).for_each(|cell| self.is_saved[cell] = false);
    }

    /// Exchanges the saved cells with the live ones, and says whether there were any. A second
    /// call undoes the first.
    pub fn swap(&mut self, stores: &mut Stores) -> bool {
        for &cell in &self.saved {
            std::mem::swap(&mut self.cells[cell], &mut stores.cells[cell]);
        }
        !self.saved.is_empty()
    }

    fn save(&mut self, cell: usize, stores: &Stores) {
        if !std::mem::replace(&mut self.is_saved[cell], true) {
            self.cells[cell].assign(&*stores.cells[cell]);
            self.saved.push(cell);
        }
    }
}

/// What hooks between steps have asked of the engine, and what they may know of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    pub step_is_fixed: bool,
    pub follows_jump: bool,
    pub wrote_memory: bool,
    pub has_rescheduled: bool,
    pub step_limit: Option<f64>,
    pub stop: Option<String>,
    /// (the residual among the object's outputs, whether its constraint is to be active)
    pub switches: Vec<(usize, bool)>,
}

/// An accepted point between two steps, as one object sees it.
///
/// Inputs and commons have the values from before any object's hook ran at this boundary.
pub struct Boundary<'a> {
    pub(crate) time: f64,
    pub(crate) name: &'a str,
    pub(crate) reader: Reader<'a>,
    pub(crate) stores: &'a mut Stores,
    pub(crate) shadow: Option<&'a mut Shadow>,
    pub(crate) effects: &'a mut Effects,
    pub(crate) unused_by: Option<TypeId>,
}

impl<'a> Boundary<'a> {
    /// The simulation time.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The object's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The value of one of the object's states, inputs or commons.
    #[inline]
    pub fn get<H: Readable>(&self, handle: H) -> <H::Value as Value>::Ref<'a> {
        self.reader.get(handle)
    }

    /// What the object remembers.
    #[inline]
    pub fn memory<T: 'static>(&self, memory: Memory<T>) -> &T {
        self.reader.reporter.check_owner(memory.owner);
        self.stores.memory(memory)
    }

    /// What the object remembers, to write. This makes the engine evaluate the model anew, so
    /// ask only when something changes.
    pub fn memory_mut<T: 'static>(&mut self, memory: Memory<T>) -> &mut T {
        self.reader.reporter.check_owner(memory.owner);
        self.effects.wrote_memory = true;
        if let Some(shadow) = &mut self.shadow {
            shadow.save(memory.cell as usize, self.stores);
        }
        self.stores.memory_mut(memory)
    }

    /// A shared resource.
    #[inline]
    pub fn resource<T: ?Sized + 'static>(&self, resource: Resource<T>) -> &T {
        self.stores.resource(resource)
    }

    /// See [`Point::passed`](super::Point::passed).
    pub fn passed(&self, timer: Timer) -> i64 {
        self.reader.reporter.check_owner(timer.owner);
        self.stores.timer(timer).passed
    }

    /// Makes a timer fire at a later time, besides those that it was declared with. It replaces
    /// the time that was scheduled before.
    pub fn schedule(&mut self, timer: Timer, time: f64) -> Result<()> {
        if time.is_nan() || time <= self.time + time_tolerance(self.time) {
            let message =
                format!("it schedules a timer for {}, which is not in the future", Number(time));
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        self.set_alarm(timer, Some(time));
        Ok(())
    }

    /// Takes back the time that [`schedule`](Self::schedule) gave.
    pub fn cancel(&mut self, timer: Timer) {
        self.set_alarm(timer, None);
    }

    /// Keeps the next step from being longer than `size`. A fixed step is divided to obey.
    pub fn limit_step(&mut self, size: f64) -> Result<()> {
        if size.is_nan() || size <= 0.0 {
            let message = format!("it limits the step to {}, which is not positive", Number(size));
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        self.effects.step_limit =
            Some(self.effects.step_limit.map_or(size, |other| other.min(size)));
        Ok(())
    }

    /// Whether the user has fixed the step.
    pub fn step_is_fixed(&self) -> bool {
        self.effects.step_is_fixed
    }

    /// Whether the run starts here, or an event or the host has interrupted it since the last step.
    pub fn follows_jump(&self) -> bool {
        self.effects.follows_jump
    }

    fn set_alarm(&mut self, timer: Timer, alarm: Option<f64>) {
        self.reader.reporter.check_owner(timer.owner);
        self.stores.timer_mut(timer).alarm = alarm;
        self.effects.has_rescheduled = true;
    }

    /// Tells the engine that `T` does not implement the hook being called. The type matters: a
    /// wrapper's own hook may call the default hook of what it wraps.
    pub(super) fn mark_unused<T: 'static>(&mut self) {
        self.unused_by = Some(TypeId::of::<T>());
    }
}
