//! Keeps samples in memory.

use crate::engine::{Event, Flow, Observer, Sample, Signals};
use crate::error::{Error, Result};
use crate::output::columns::Columns;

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
    times: Vec<f64>,
    events: Vec<Event>,
    /// For each column, its samples one after another.
    values: Vec<Vec<f64>>,
}

impl Recording {
    /// Records every output and state.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records only these signals.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Columns::named(names), ..self }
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
        self.columns.resolved.iter().map(|(name, _)| name.as_str())
    }

    /// A signal's scalars at each time.
    pub fn samples(&self, name: &str) -> Result<impl ExactSizeIterator<Item = &[f64]> + use<'_>> {
        let Some(column) = self.names().position(|known| known == name) else {
            return Err(Error::unknown(
                format!("`{name}` is not recorded"),
                name,
                "the recording has",
                self.names(),
            ));
        };
        Ok(self.values[column].chunks_exact(self.columns.resolved[column].1.width()))
    }

    /// One scalar of a signal at each time.
    pub fn series(&self, name: &str, index: usize) -> Result<Vec<f64>> {
        let scalar = |sample: &[f64]| {
            let problem = || format!("is {index}, but `{name}` has a width of {}", sample.len());
            sample.get(index).copied().ok_or_else(|| Error::setting("index", problem()))
        };
        self.samples(name)?.map(scalar).collect()
    }
}

impl Observer for Recording {
    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.columns.resolve(signals)?;
        self.reset();
        self.values = vec![Vec::new(); self.columns.resolved.len()];
        Ok(())
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        self.times.push(sample.time());
        for ((_, signal), values) in self.columns.resolved.iter().zip(&mut self.values) {
            values.extend_from_slice(sample.read(*signal)?);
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
    }

    fn rewind(&mut self, time: f64) {
        self.times.truncate(self.times.partition_point(|&other| other <= time));
        self.events.retain(|event| event.time() <= time);
        for ((_, signal), values) in self.columns.resolved.iter().zip(&mut self.values) {
            values.truncate(self.times.len() * signal.width());
        }
    }
}
