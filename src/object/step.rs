//! What the hooks between steps receive.

use std::any::TypeId;
use std::cell::Cell;

use super::{
    Input, Memory, MemoryCell, Point, Readable, Reader, Resource, Stores, Timer, TraceRequest,
    TraceSegment, Traces, Value,
};
use crate::base::{add_times, time_tolerance};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::registry::Tolerances;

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
    pub tolerances: Tolerances,
    pub follows_jump: bool,
    /// When the step that is being reviewed began.
    pub step_start: f64,
    pub wrote_memory: bool,
    pub has_rescheduled: bool,
    /// The shortest limit on the next try, and the object that has set it.
    pub step_limit: Option<(f64, usize)>,
    /// The earliest time that the next step may not pass.
    pub breakpoint: Option<f64>,
    pub wants_retake: bool,
    /// The objects whose reviews no step could satisfy, and that no longer count.
    pub overruled: Vec<usize>,
    pub traces: Traces,
    /// An `event` hook has made some use of its argument.
    pub handler_was_used: Cell<bool>,
    pub stop: Option<String>,
    /// Each is a residual among the object's outputs, and whether its constraint is to be active.
    pub switches: Vec<(usize, bool)>,
    /// What has been written, if anyone needs to know.
    pub writes: Option<Vec<HookWrite>>,
}

/// One write by a hook between steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HookWrite {
    pub object: usize,
    /// The memory's place among all of the model's. A write to a timer has none.
    pub cell: Option<usize>,
}

/// An accepted point between two steps, as one object sees it.
///
/// Inputs and commons have the values from before any object's hook ran at this boundary.
pub struct Boundary<'a> {
    pub(crate) time: f64,
    pub(crate) object: usize,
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

    /// This point as the evaluation hooks see it, for code that is shared with them.
    pub fn point(&self) -> Point<'_> {
        Point { time: self.time, reader: self.reader, stores: self.stores }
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
        self.note_write(Some(memory.cell as usize));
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

    /// Makes a timer fire `delay` after the time `since`, or as soon as it can if that has come.
    ///
    /// The sum is formed as on paper, so that it meets the ticks and output times that it should
    /// however many such sums led to it.
    pub fn schedule_after(&mut self, timer: Timer, since: f64, delay: f64) -> Result<()> {
        let earliest = (self.time + 4.0 * time_tolerance(self.time)).next_up();
        let time = add_times(since, delay);
        self.schedule(timer, if time < earliest { earliest } else { time })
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
        self.request_step(size);
        Ok(())
    }

    /// Keeps the next adaptive step from passing `time`, as at a kink that is known to come. Unlike
    /// a timer, that is no event and no jump. A time that is not in the future is ignored.
    pub fn end_step_at(&mut self, time: f64) {
        if time > self.time + time_tolerance(self.time) {
            self.effects.breakpoint =
                Some(self.effects.breakpoint.map_or(time, |other| other.min(time)));
        }
    }

    /// In `pre_ode`, asks for an input's course through the coming step, which `review_step` and
    /// `accepted_step` then get from [`segments`](Self::segments).
    ///
    /// The engine evaluates the model inside the step until polynomials follow each scalar within
    /// `tolerance` of its size, or of 1 if that is greater. Its points are at most `spacing` apart.
    /// Where that cannot be had, it warns and names the signal.
    pub fn trace<T: Value + ?Sized>(
        &mut self,
        input: Input<T>,
        tolerance: f64,
        spacing: f64,
    ) -> Result<()> {
        if !(tolerance > 0.0 && spacing > 0.0) {
            let [tolerance, spacing] = [tolerance, spacing].map(Number);
            let message = format!(
                "a trace needs a positive tolerance and spacing, not {tolerance} and {spacing}"
            );
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        let offsets = self.scalars_of(input);
        self.effects.traces.asked.extend(offsets.map(|offset| TraceRequest {
            offset,
            tolerance,
            spacing,
        }));
        Ok(())
    }

    /// One scalar of a [`trace`](Self::trace)d input, from the start of the step to its end. It is
    /// empty for one that is not traced.
    pub fn segments<T: Value + ?Sized>(&self, input: Input<T>, index: usize) -> &[TraceSegment] {
        self.scalars_of(input).nth(index).map_or(&[], |offset| self.effects.traces.of(offset))
    }

    /// Gives [`memory_mut`](Self::memory_mut) and the [`segments`](Self::segments) of each scalar at
    /// once, so that an object can store them.
    pub fn memory_with_segments<'s, M: 'static, T: Value + ?Sized>(
        &'s mut self,
        memory: Memory<M>,
        input: Input<T>,
    ) -> (&'s mut M, impl Fn(usize) -> &'s [TraceSegment] + use<'s, M, T>) {
        let offsets = self.scalars_of(input);
        self.memory_mut(memory);
        let traces = &self.effects.traces;
        (self.stores.memory_mut(memory), move |index| {
            offsets.clone().nth(index).map_or(&[][..], |offset| traces.of(offset))
        })
    }

    /// The error that the run's tolerances allow in a value of this size.
    pub fn tolerance(&self, size: f64) -> f64 {
        self.effects.tolerances.allowed(size)
    }

    /// Whether the user has fixed the step.
    pub fn step_is_fixed(&self) -> bool {
        self.effects.step_is_fixed
    }

    /// Whether the run starts here, or an event or the host has interrupted it since the last step.
    pub fn follows_jump(&self) -> bool {
        self.effects.follows_jump
    }

    pub(super) fn request_step(&mut self, size: f64) {
        if self.effects.step_limit.is_none_or(|(other, _)| size < other) {
            self.effects.step_limit = Some((size, self.object));
        }
    }

    /// Where an input's scalars are in the workspace.
    fn scalars_of<T: Value + ?Sized>(&self, input: Input<T>) -> std::ops::Range<usize> {
        self.reader.reporter.check_owner(input.owner);
        match self.reader.input_offset(input.key.index) {
            Some(first) => first..first + input.width(),
            None => {
                self.reader.reporter.foreign_handle();
                0..0
            }
        }
    }

    fn set_alarm(&mut self, timer: Timer, alarm: Option<f64>) {
        self.reader.reporter.check_owner(timer.owner);
        self.stores.set_alarm(timer, alarm);
        self.effects.has_rescheduled = true;
        self.note_write(None);
    }

    #[inline]
    fn note_write(&mut self, cell: Option<usize>) {
        if let Some(writes) = &mut self.effects.writes {
            writes.push(HookWrite { object: self.object, cell });
        }
    }

    /// Tells the engine that `T` does not implement the hook being called. The type matters: a
    /// wrapper's own hook may call the default hook of what it wraps.
    pub(super) fn mark_unused<T: 'static>(&mut self) {
        self.unused_by = Some(TypeId::of::<T>());
    }
}
