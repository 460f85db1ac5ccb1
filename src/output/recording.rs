//! Keeps samples in memory.

use crate::base::sort;
use crate::engine::{Event, Extremes, Flow, Observer, Sample, Signal, Signals};
use crate::error::{Error, Result};
use crate::output::columns::Columns;
use crate::output::envelope::{Envelope, Peak, before_restore};

/// Keeps every sample in memory. A reset of the engine empties it.
///
/// ```
/// use simobject::library::Clock;
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Clock>("clock", ())?;
/// let mut engine = Engine::builder(model).build()?;
/// let recording = engine.observe(OutputTimes::every(0.1), Recording::new())?;
/// engine.advance_to(0.3)?;
/// assert_eq!(engine.observer(recording)?.series("clock.SimTime", 0)?, [0.0, 0.1, 0.2, 0.3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Recording {
    columns: Columns,
    /// How many of the columns, at their end, are unlisted outputs that nobody has named.
    unlisted: usize,
    times: Vec<f64>,
    events: Vec<Event>,
    /// For each column, its samples one after another.
    values: Vec<Vec<f64>>,
    /// For each column, the unit of each scalar.
    pub(super) units: Vec<Vec<String>>,
    /// The extremes since the last sample, if they are tracked.
    envelope: Option<Envelope>,
    /// For each scalar of all columns, its peaks between the samples.
    peaks: Vec<Vec<Peak>>,
    /// The scalars of all columns at the last sample.
    row: Vec<f64>,
}

impl Recording {
    /// Records every output and state. An [unlisted](crate::object::Creator::set_unlisted) output,
    /// such as a hinge's `Angle`, can be read by its name, but is not among the [`names`](Self::names).
    pub fn new() -> Self {
        Self::default()
    }

    /// Records only these signals.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Columns::named(names), ..self }
    }

    /// Also keeps each scalar's least and greatest value between samples, for
    /// [`extremes_of`](Self::extremes_of) and for plots. See [`Observer::tracked`] for the cost.
    ///
    /// ```
    /// use simobject::library::{Body3d, Body3dParams};
    /// use simobject::prelude::*;
    ///
    /// let mut model = Model::new();
    /// model.add::<Body3d>("stone", Body3dParams::new(1.0))?;
    /// model.set_initial("stone.Vel", &[0.0, 0.0, -9.81])?;
    /// let mut engine = Engine::builder(model).build()?;
    /// let recording = engine.observe(OutputTimes::every(2.0), Recording::new().with_extremes())?;
    /// engine.advance_to(2.0)?;
    /// let top = engine.observer(recording)?.extremes_of("stone.Pos", 2)?;
    /// assert!((top.least + 4.905).abs() < 0.01 && (top.least_time - 1.0).abs() < 0.01);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_extremes(self) -> Self {
        Self { envelope: Some(Envelope::default()), ..self }
    }

    /// The times of the samples.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Every event, in the order in which they were handled.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The names of the recorded signals.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        let listed = self.columns.resolved.len() - self.unlisted;
        self.columns.resolved[..listed].iter().map(|(name, _)| name.as_str())
    }

    /// A signal's scalars at each time.
    pub fn samples(&self, name: &str) -> Result<impl ExactSizeIterator<Item = &[f64]> + use<'_>> {
        let column = self.column(name)?;
        Ok(self.values[column].chunks_exact(self.columns.resolved[column].1.width()))
    }

    /// One scalar of a signal at each time.
    pub fn series(&self, name: &str, index: usize) -> Result<Vec<f64>> {
        let width = self.columns.resolved[self.column(name)?].1.width();
        let scalar = |sample: &[f64]| {
            sample.get(index).copied().ok_or_else(|| no_such_scalar(name, index, width))
        };
        self.samples(name)?.map(scalar).collect()
    }

    /// The extremes of one scalar of a signal: at the samples, and also between them if the
    /// recording was made [`with_extremes`](Self::with_extremes).
    pub fn extremes_of(&self, name: &str, index: usize) -> Result<Extremes> {
        let mut extremes = Extremes::NONE;
        self.curve(name, index)?
            .into_iter()
            .for_each(|(time, value)| extremes.include(time, value));
        Ok(extremes)
    }

    /// The times and values of one scalar's samples and of the peaks between them, in order.
    pub(super) fn curve(&self, name: &str, index: usize) -> Result<Vec<(f64, f64)>> {
        let column = self.column(name)?;
        let width = self.columns.resolved[column].1.width();
        if index >= width {
            return Err(no_such_scalar(name, index, width));
        }
        let scalar = self.columns.signals().take(column).map(Signal::width).sum::<usize>() + index;
        let open = self.envelope.iter().flat_map(|envelope| envelope.peaks(&[], f64::INFINITY));
        let peaks = self.peaks.get(scalar).into_iter().flatten().copied();
        let peaks = peaks.chain(open.filter(|peak| peak.scalar == scalar));
        let mut curve: Vec<(f64, f64)> =
            self.times.iter().copied().zip(self.series(name, index)?).collect();
        // Samples that go back in time stay as they are, for a plot to refuse.
        let is_ordered = self.times.is_sorted();
        curve.extend(peaks.map(|peak| (peak.time, peak.value)));
        if is_ordered {
            sort::sort_by(&mut curve, |a, b| a.0.total_cmp(&b.0));
        }
        Ok(curve)
    }

    fn column(&self, name: &str) -> Result<usize> {
        self.columns.resolved.iter().position(|(known, _)| known == name).ok_or_else(|| {
            let problem = format!("`{name}` is not recorded");
            Error::unknown(problem, name, "the recording has", self.names())
        })
    }
}

fn no_such_scalar(name: &str, index: usize, width: usize) -> Error {
    Error::setting("index", format!("is {index}, but `{name}` has a width of {width}"))
}

impl Observer for Recording {
    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.columns.resolve(signals)?;
        self.unlisted = self.columns.add_unlisted_outputs(signals)?;
        self.reset();
        self.values = vec![Vec::new(); self.columns.resolved.len()];
        self.units = self.columns.units(signals);
        self.peaks = vec![Vec::new(); self.tracked().into_iter().map(Signal::width).sum()];
        Ok(())
    }

    fn tracked(&self) -> Vec<Signal> {
        self.columns.signals().filter(|_| self.envelope.is_some()).collect()
    }

    fn extremes(&mut self, extremes: &[Extremes]) {
        self.envelope.iter_mut().for_each(|envelope| envelope.merge(extremes));
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        // Reading a reaction can fail, and that must leave no part of a row.
        self.row.clear();
        for signal in self.columns.signals() {
            self.row.extend_from_slice(sample.read(signal)?);
        }
        self.times.push(sample.time());
        let mut rest = &self.row[..];
        for (signal, values) in self.columns.signals().zip(&mut self.values) {
            values.extend_from_slice(rest.split_off(..signal.width()).unwrap_or_default());
        }
        if let Some(envelope) = &mut self.envelope {
            for peak in envelope.peaks(&self.row, f64::INFINITY) {
                self.peaks[peak.scalar].push(peak);
            }
            envelope.restart(&self.row);
        }
        Ok(Flow::Continue)
    }

    fn event(&mut self, event: &Event, _: &Sample) -> Result<Flow> {
        self.events.push(event.clone());
        Ok(Flow::Continue)
    }

    fn reset(&mut self) {
        self.times.clear();
        self.events.clear();
        self.values.iter_mut().for_each(Vec::clear);
        self.peaks.iter_mut().for_each(Vec::clear);
        self.envelope.iter_mut().for_each(|envelope| envelope.restart(&[]));
    }

    fn rewind(&mut self, time: f64) {
        self.times.truncate(self.times.partition_point(|&other| other <= time));
        self.events.retain(|event| event.time() <= time);
        for ((_, signal), values) in self.columns.resolved.iter().zip(&mut self.values) {
            values.truncate(self.times.len() * signal.width());
        }
        let before = before_restore(time);
        self.peaks.iter_mut().for_each(|peaks| peaks.retain(|peak| peak.time <= before));
        if let Some(envelope) = &mut self.envelope {
            envelope.peaks(&[], before).for_each(|peak| self.peaks[peak.scalar].push(peak));
            envelope.restart(&[]);
        }
    }
}
