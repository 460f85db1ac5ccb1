//! What an observer is, and what it is shown.

use std::any::Any;

use super::{Extremes, LateSignals};
use crate::engine::{Event, Outcome, Signal, SignalName, Signals};
use crate::error::{Error, Result};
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
    /// It is there if `values` ends before the solve for accelerations.
    pub(super) late: Option<&'a dyn LateSignals>,
    pub(super) scene: Option<&'a Scene>,
}

impl<'a> Sample<'a> {
    pub(in crate::engine) fn new(time: f64, values: &'a [f64], signals: Signals<'a>) -> Self {
        Self { time, values, signals, late: None, scene: None }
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
        let range = self.signals.find(signal)?.range();
        match self.late {
            Some(late) if range.end > self.values.len() => Ok(&late.all()?[range]),
            _ => Ok(&self.values[range]),
        }
    }
}

/// How an advance has ended.
#[derive(Clone, Copy, Debug)]
pub struct Advance<'a> {
    pub(in crate::engine) time: f64,
    pub(in crate::engine) result: &'a Result<Outcome>,
    pub(in crate::engine) stop_reason: Option<&'a str>,
}

impl<'a> Advance<'a> {
    /// The time that the engine is at.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// What the advance is about to return.
    pub fn result(&self) -> Result<Outcome, &'a Error> {
        self.result.as_ref().copied()
    }

    /// Who has stopped the run and why, if an object has.
    pub fn stop_reason(&self) -> Option<&'a str> {
        self.stop_reason
    }
}

/// Watches a run. Any `FnMut(&Sample) -> Result<Flow>` is one.
///
/// An error from an observer ends the advance at that sample, as [`Flow::Stop`] does.
#[doc(alias("logger", "monitor"))]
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

    /// The signals whose [`extremes`](Self::extremes) it needs. It is asked once, after `start`.
    ///
    /// Every step is then searched on its dense output, which costs a few evaluations of the
    /// model's outputs and changes no result.
    fn tracked(&self) -> Vec<Signal> {
        Vec::new()
    }

    /// Gives the extremes of each [`tracked`](Self::tracked) scalar since its last sample.
    ///
    /// It is called before each sample and before each advance returns, so two calls may overlap.
    fn extremes(&mut self, extremes: &[Extremes]) {
        let _ = extremes;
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

    /// Called after every observer's `flush`, with how the advance has ended.
    fn advanced(&mut self, advance: &Advance) {
        let _ = advance;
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
