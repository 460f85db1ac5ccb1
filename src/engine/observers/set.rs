//! An engine's observers, and their output times.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

use super::search::ExtremeSearch;
use super::{Advance, Extremes, Flow, LateSignals, Observer, OutputTimes, Sample, TimeCursor};
use crate::base::{pair_tolerance, time_tolerance};
use crate::engine::trajectory::DenseEvaluator;
use crate::engine::{Event, Signal, Signals};
use crate::error::{Error, ErrorKind, Result};
use crate::registry::unique_id;
use crate::system::{Drawing, Equations};

/// An observer of type `O` that an engine holds.
pub struct ObserverId<O> {
    set: u32,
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

struct Attached {
    observer: Box<dyn Observer>,
    cursor: TimeCursor,
    /// Its next output time, and the last one that it has had.
    next: Option<f64>,
    last: Option<f64>,
    /// The places of its tracked scalars in the search.
    tracked: Range<usize>,
}

impl Attached {
    fn show_extremes(&mut self, search: &ExtremeSearch) {
        if !self.tracked.is_empty() {
            self.observer.extremes(&search.found[self.tracked.clone()]);
        }
    }

    /// Its output time, if that is `time` but for rounding. It then moves on to the next, in a step
    /// that ends at `end`.
    fn take_due(&mut self, time: f64, end: f64) -> Option<f64> {
        let due = self.next.filter(|&next| next <= time + time_tolerance(time))?;
        let step_end = Some(end)
            .filter(|&end| self.cursor.times.has_each_step() && due < end - time_tolerance(end));
        self.last = Some(due);
        self.next = self.cursor.first_after(due).into_iter().chain(step_end).reduce(f64::min);
        debug_assert!(self.next.is_none_or(|next| next > due));
        Some(due)
    }
}

fn not_attached() -> Error {
    Error::new(ErrorKind::ForeignHandle, "this observer is not attached to this engine")
}

/// The observers, what each has been shown, and the scene that they share.
pub(crate) struct ObserverSet {
    id: u32,
    /// A removed observer leaves a gap, so that the others' ids stay valid.
    attached: Vec<Option<Attached>>,
    /// The observers have had their turn at this time.
    pub sampled_at: Option<f64>,
    /// The run has been restored, and has not moved on since.
    pub is_resuming: bool,
    /// It is made when something first draws.
    pub drawing: Option<Box<Drawing>>,
    pub search: ExtremeSearch,
    /// Where the search's points are evaluated, while something is tracked. An evaluator keeps its
    /// pivots, so sharing one would move the last bits of the samples.
    pub search_point: Option<Box<DenseEvaluator>>,
}

impl ObserverSet {
    pub fn new() -> Self {
        Self {
            id: unique_id(),
            attached: Vec::new(),
            sampled_at: None,
            is_resuming: false,
            drawing: None,
            search: ExtremeSearch::default(),
            search_point: None,
        }
    }

    /// Attaches an observer at the time `now`, in a run that began at `start_time`.
    pub fn attach<O: Observer>(
        &mut self,
        times: OutputTimes,
        mut observer: O,
        signals: &Signals,
        (start_time, now): (f64, f64),
    ) -> Result<ObserverId<O>> {
        let mut cursor =
            TimeCursor::new(times.anchored(if self.is_resuming { start_time } else { now })?);
        observer.start(signals)?;
        let tracked = observer.tracked().into_iter().map(|signal| signals.find(signal));
        let tracked: Vec<Signal> = tracked.collect::<Result<_>>()?;
        let reach = tracked.iter().map(|signal| signal.range().end).max().unwrap_or(0);
        let tracked = self.search.add(tracked.into_iter().flat_map(Signal::range));
        if !tracked.is_empty() {
            let make = || Box::new(DenseEvaluator::early(signals.model));
            self.search_point.get_or_insert_with(make).include(reach);
        }
        let has_had_turn = self.is_resuming && self.sampled_at == Some(now);
        let next = if has_had_turn { cursor.first_after(now) } else { cursor.first_from(now) };
        self.attached.push(Some(Attached {
            observer: Box::new(observer),
            cursor,
            next,
            last: None,
            tracked,
        }));
        Ok(ObserverId { set: self.id, index: self.attached.len() - 1, observer: PhantomData })
    }

    pub fn get<O: Observer>(&self, id: ObserverId<O>) -> Result<&O> {
        let attached = self.attached.get(id.index).filter(|_| id.set == self.id);
        let observer =
            attached.and_then(|attached| Some(&*attached.as_ref()?.observer as &dyn Any));
        observer.and_then(|observer| observer.downcast_ref()).ok_or_else(not_attached)
    }

    pub fn remove<O: Observer>(&mut self, id: ObserverId<O>) -> Result<O> {
        self.get(id)?;
        let Attached { observer, tracked, .. } =
            self.attached[id.index].take().ok_or_else(not_attached)?;
        for later in self.attached[id.index..].iter_mut().flatten() {
            later.tracked = later.tracked.start - tracked.len()..later.tracked.end - tracked.len();
        }
        self.search.remove(tracked);
        self.search_point.take_if(|_| self.search.is_empty());
        let observer: Box<dyn Any> = observer;
        observer.downcast().map(|observer| *observer).map_err(|_| not_attached())
    }

    /// The earliest output time that is still to come, unless it is after `latest`.
    pub fn next_due(&self, latest: f64) -> Option<f64> {
        let times = self.attached.iter().flatten().filter_map(|attached| attached.next);
        times.reduce(f64::min).filter(|&next| next <= latest)
    }

    /// Makes the end of a step an output time of those that sample each step.
    pub fn request_step_samples(&mut self, end: f64) {
        for attached in self.each().filter(|attached| attached.cursor.times.has_each_step()) {
            attached.next = Some(attached.next.map_or(end, |next| next.min(end)));
        }
    }

    /// Says that the step has been cut back to `time`, which is thus its new end.
    pub fn move_step_samples(&mut self, time: f64) {
        for attached in self.each().filter(|attached| attached.cursor.times.has_each_step()) {
            attached.next = if attached.last == Some(time) {
                attached.cursor.first_after(time)
            } else {
                Some(time)
            };
        }
    }

    /// Makes the time at which an object stops the run an output time of those that ask for it.
    pub fn request_stop_samples(&mut self, time: f64) {
        for attached in self.each().filter(|attached| attached.cursor.times.has_stop()) {
            // A located time carries more rounding than a computed one.
            if attached.last.is_none_or(|last| time - last > 16.0 * pair_tolerance(time, last)) {
                attached.next = Some(attached.next.map_or(time, |next| next.min(time)));
            }
        }
    }

    /// Shows `signals` to all that are due at `time`, in a step that ends at `end`. An error wins
    /// over a stop, and neither keeps the sample from the others. `late` has what `signals` lacks.
    pub fn deliver(
        &mut self,
        model: &Equations,
        (signals, late): (&[f64], Option<&dyn LateSignals>),
        time: f64,
        end: f64,
    ) -> Result<Flow> {
        let mut result = Ok(Flow::Continue);
        let mut is_drawn = false;
        for attached in self.attached.iter_mut().flatten() {
            let Some(due) = attached.take_due(time, end) else { continue };
            attached.show_extremes(&self.search);
            self.search.found[attached.tracked.clone()].fill(Extremes::NONE);
            let mut sample = Sample::new(due, signals, Signals { model });
            sample.late = late;
            let mut drawn = Ok(());
            if attached.observer.draws() {
                let drawing = self.drawing.get_or_insert_default();
                if !std::mem::replace(&mut is_drawn, true) {
                    let all = late.map_or(Ok(signals), LateSignals::all);
                    drawn = all.and_then(|signals| model.draw(due, signals, drawing));
                }
                sample.scene = Some(&drawing.scene);
            }
            let flow = drawn.and_then(|()| attached.observer.observe(&sample));
            if matches!(result, Ok(Flow::Continue)) || (result.is_ok() && flow.is_err()) {
                result = flow;
            }
        }
        result
    }

    /// Leaves out the sample at `time`, which cannot be evaluated.
    pub fn skip(&mut self, time: f64, end: f64) {
        for attached in self.each() {
            attached.take_due(time, end);
        }
    }

    /// Shows an event to every observer.
    pub fn announce(&mut self, event: &Event, before: &Sample) -> Result<Flow> {
        let mut flow = Flow::Continue;
        for attached in self.each() {
            if attached.observer.event(event, before)? == Flow::Stop {
                flow = Flow::Stop;
            }
        }
        Ok(flow)
    }

    pub fn flush(&mut self) -> Result<()> {
        // Every one is flushed, whatever became of those before it.
        self.each().map(|attached| attached.observer.flush()).reduce(Result::and).unwrap_or(Ok(()))
    }

    /// Says how an advance has ended, and shows the extremes up to there.
    pub fn conclude(&mut self, advance: &Advance) {
        for attached in self.attached.iter_mut().flatten() {
            attached.show_extremes(&self.search);
            attached.observer.advanced(advance);
        }
    }

    /// Follows the run to another time, forwards or backwards.
    pub fn move_to(&mut self, time: f64) {
        self.sampled_at = None;
        self.is_resuming = false;
        self.search.restart();
        for attached in self.each() {
            attached.next = attached.cursor.first_from(time);
            attached.last = None;
        }
    }

    /// Follows the run back to its start.
    pub fn reset(&mut self, start_time: f64) {
        self.each().for_each(|attached| attached.observer.reset());
        self.move_to(start_time);
    }

    /// Follows the run to a checkpoint of `time`, whose observers had had all samples `through` then.
    pub fn resume(&mut self, time: f64, is_sampled: bool, through: f64) {
        self.move_to(time);
        self.is_resuming = true;
        self.sampled_at = is_sampled.then_some(time);
        for attached in self.each() {
            if is_sampled {
                attached.next = attached.cursor.first_after(time);
            }
            attached.observer.rewind(through);
        }
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Attached> {
        self.attached.iter_mut().flatten()
    }
}
