//! One run of a model, and what was measured in it.

use crate::base::sort;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Number, Result};

/// Values of one scalar signal. Their times may repeat, and come in any order. A value that is NaN
/// is missing.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Measurements {
    signal: String,
    times: Vec<f64>,
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl Measurements {
    /// A value for each time, of a signal such as `bob.Pos[2]`.
    pub fn new(signal: &str, times: &[f64], values: &[f64]) -> Self {
        let weights = vec![1.0; values.len()];
        Self { signal: signal.to_owned(), times: times.to_vec(), values: values.to_vec(), weights }
    }

    /// Multiplies each squared error by this, which is best 1 / σ² for a standard deviation σ.
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weights: vec![weight; self.values.len()], ..self }
    }

    /// Gives each value a weight of its own. A value with the weight 0 is left out.
    pub fn with_weights(self, weights: &[f64]) -> Self {
        Self { weights: weights.to_vec(), ..self }
    }

    /// Appends those that count. `index` is this series' place in its experiment.
    fn list(&self, index: usize, points: &mut Vec<DataPoint>) -> Result<()> {
        let Self { signal, times, values, weights } = self;
        if times.len() != values.len() || weights.len() != values.len() {
            let [times, values, weights] = [times, values, weights].map(Vec::len);
            let message =
                format!("`{signal}` has {times} times, {values} values and {weights} weights");
            return Err(Error::new(ErrorKind::WidthMismatch, message));
        }
        for ((&time, &value), &weight) in times.iter().zip(values).zip(weights) {
            if value.is_nan() || weight == 0.0 {
                continue;
            }
            if !(time.is_finite() && value.is_finite() && weight.is_finite() && weight > 0.0) {
                let [time, value, weight] = [time, value, weight].map(Number);
                let message = format!(
                    "`{signal}` is measured as {value} at t = {time}, with the weight {weight}"
                );
                let help = "all three must be finite, and a weight cannot be negative";
                return Err(Error::new(ErrorKind::InvalidValue, message).with_help(help));
            }
            points.push(DataPoint { time, signal: index, value, factor: weight.sqrt() });
        }
        Ok(())
    }
}

/// One value that counts.
#[derive(Clone, Copy)]
pub(super) struct DataPoint {
    pub time: f64,
    /// Its place among the experiment's signals.
    pub signal: usize,
    pub value: f64,
    /// The root of its weight.
    pub factor: f64,
}

/// One run of a model, and what was measured in it.
#[must_use]
pub struct Experiment<'a> {
    pub(super) build: Box<Build<'a>>,
    measurements: Vec<Measurements>,
}

type Build<'a> = dyn Fn(&[f64]) -> Result<Engine> + 'a;

impl<'a> Experiment<'a> {
    /// `build` takes a value for each of the fit's parameters, as that of a
    /// [`ParametricModel`](crate::analysis::ParametricModel) does. The run ends at the last measurement.
    pub fn new(build: impl Fn(&[f64]) -> Result<Engine> + 'a) -> Self {
        Self { build: Box::new(build), measurements: Vec::new() }
    }

    /// Adds what was measured of one signal.
    pub fn measurements(mut self, measurements: Measurements) -> Self {
        self.measurements.push(measurements);
        self
    }

    pub(super) fn signals(&self) -> impl Iterator<Item = &str> {
        self.measurements.iter().map(|series| &*series.signal)
    }

    /// The values that count, in the order of their times.
    pub(super) fn points(&self) -> Result<Vec<DataPoint>> {
        let mut points = Vec::new();
        for (index, series) in self.measurements.iter().enumerate() {
            series.list(index, &mut points)?;
        }
        sort::sort_by(&mut points, |a, b| a.time.total_cmp(&b.time));
        Ok(points)
    }
}

impl std::fmt::Debug for Experiment<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Experiment")
            .field("measurements", &self.measurements)
            .finish_non_exhaustive()
    }
}
