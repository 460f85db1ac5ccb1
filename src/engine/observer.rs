//! Things that watch a run.

use std::any::Any;
use std::marker::PhantomData;

use super::{Engine, Event, OutputTimes, SignalName, Signals};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::slack;
use crate::scene::Scene;

/// Whether a run goes on after a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// It goes on.
    Continue,
    /// The advance returns, with the engine at this sample's time.
    Stop,
}

/// Every signal at one output time.
pub struct Sample<'a> {
    time: f64,
    values: &'a [f64],
    signals: Signals<'a>,
    pub(super) scene: Option<&'a Scene>,
}

impl<'a> Sample<'a> {
    pub(super) fn new(time: f64, values: &'a [f64], signals: Signals<'a>) -> Self {
        Self { time, values, signals, scene: None }
    }

    /// The output time.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The shapes and the HUD, for an observer that [`draws`](Observer::draws).
    pub fn scene(&self) -> Option<&'a Scene> {
        self.scene
    }

    /// A signal's scalars.
    pub fn read(&self, signal: impl SignalName) -> Result<&'a [f64]> {
        Ok(&self.values[self.signals.find(signal)?.range()])
    }
}

/// Watches a run. Any `FnMut(&Sample) -> Result<Flow>` is one.
///
/// An error from an observer ends the advance at that sample, as [`Flow::Stop`] does.
pub trait Observer: Any + Send {
    /// Called once, when it is attached: the place to resolve names.
    fn start(&mut self, signals: &Signals) -> Result<()> {
        let _ = signals;
        Ok(())
    }

    /// Whether its samples need a [`scene`](Sample::scene). No render hook runs for one that does not.
    fn draws(&self) -> bool {
        false
    }

    /// Called at each of its output times. A sample at the time of an event shows what follows it.
    fn observe(&mut self, sample: &Sample) -> Result<Flow>;

    /// Called for every event, with the signals just before its handler runs.
    fn event(&mut self, event: &Event, before: &Sample) -> Result<Flow> {
        let _ = (event, before);
        Ok(Flow::Continue)
    }

    /// Called before each advance returns, also a failed one.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called when the engine is reset.
    fn reset(&mut self) {}

    /// Called when the engine is restored to a checkpoint of this time. Samples go on after it.
    fn rewind(&mut self, time: f64) {
        let _ = time;
    }
}

impl<F: FnMut(&Sample) -> Result<Flow> + Send + 'static> Observer for F {
    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        self(sample)
    }
}

/// An observer of type `O` that an engine holds.
pub struct ObserverId<O> {
    engine: u32,
    index: usize,
    observer: PhantomData<fn() -> O>,
}

impl<O> Clone for ObserverId<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for ObserverId<O> {}

impl<O> std::fmt::Debug for ObserverId<O> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ObserverId").field(&self.index).finish()
    }
}

pub(super) struct Attached {
    pub observer: Box<dyn Observer>,
    pub times: OutputTimes,
    pub next: Option<f64>,
    pub last: Option<f64>,
}

impl Attached {
    /// Its output time, if that is `time` but for rounding. It then moves on to the next, in a step
    /// that ends at `end`.
    pub fn take_due(&mut self, time: f64, end: f64) -> Option<f64> {
        let due = self.next.filter(|&next| next <= time + slack(time, time))?;
        let step_end =
            Some(end).filter(|&end| self.times.has_each_step() && due < end - slack(end, end));
        (self.last, self.next) =
            (Some(due), self.times.first_after(due).into_iter().chain(step_end).reduce(f64::min));
        Some(due)
    }
}

fn not_attached() -> Error {
    Error::new(ErrorKind::ForeignHandle, "this observer is not attached to this engine")
}

impl Engine {
    /// Attaches an observer. If the present time is one of `times`, the next advance starts by
    /// sampling it. In a restored engine, it goes on as if it had watched from the start.
    ///
    /// ```
    /// use simobject::library::Clock;
    /// use simobject::prelude::*;
    ///
    /// let mut model = Model::new();
    /// model.add::<Clock>("clock", ())?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.observe(OutputTimes::every(0.5), |sample: &Sample| {
    ///     Ok(if sample.read("clock.SimTime")?[0] > 1.2 { Flow::Stop } else { Flow::Continue })
    /// })?;
    /// assert_eq!(engine.advance_to(10.0)?, Outcome::Stopped);
    /// assert_eq!(engine.time(), 1.5);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn observe<O: Observer>(
        &mut self,
        times: OutputTimes,
        mut observer: O,
    ) -> Result<ObserverId<O>> {
        let is_resumed = self.restored_at == Some(self.time());
        let times = times.anchored(if is_resumed { self.original.time } else { self.time() })?;
        observer.start(&self.signals())?;
        self.prepare_probe();
        let next = self.first_sample(&times, is_resumed);
        self.observers.push(Some(Attached {
            observer: Box::new(observer),
            times,
            next,
            last: None,
        }));
        Ok(ObserverId { engine: self.id, index: self.observers.len() - 1, observer: PhantomData })
    }

    /// Borrows an attached observer.
    pub fn observer<O: Observer>(&self, id: ObserverId<O>) -> Result<&O> {
        let attached = self.observers.get(id.index).filter(|_| id.engine == self.id);
        let observer =
            attached.and_then(|attached| Some(&*attached.as_ref()?.observer as &dyn Any));
        observer.and_then(|observer| observer.downcast_ref()).ok_or_else(not_attached)
    }

    /// Detaches an observer and gives it back.
    pub fn remove_observer<O: Observer>(&mut self, id: ObserverId<O>) -> Result<O> {
        self.observer(id)?;
        let observer: Box<dyn Any> =
            self.observers[id.index].take().ok_or_else(not_attached)?.observer;
        observer.downcast().map(|observer| *observer).map_err(|_| not_attached())
    }

    pub(super) fn first_sample(&self, times: &OutputTimes, is_resumed: bool) -> Option<f64> {
        match is_resumed && self.sampled_at == Some(self.time()) {
            true => times.first_after(self.time()),
            false => times.first_from(self.time()),
        }
    }

    pub(super) fn flush_observers(&mut self) -> Result<()> {
        let flushed = self.observers.iter_mut().flatten().map(|attached| attached.observer.flush());
        // Every one is flushed, whatever became of those before it.
        flushed.reduce(Result::and).unwrap_or(Ok(()))
    }
}
