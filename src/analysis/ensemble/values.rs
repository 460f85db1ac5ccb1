//! What a varied quantity takes.

use serde::{Deserialize, Serialize};

use crate::base::Progression;
use crate::error::{Error, Result};
use crate::random::Stream;

/// An axis with more points than this is taken for a typing error.
const MAX_POINTS: f64 = 1e7;

/// The values of one varied quantity: points of a grid, or a distribution that each run draws from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Values(Kind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    List(Vec<f64>),
    Range { from: f64, step: f64, to: f64 },
    Uniform(f64, f64),
    LogUniform(f64, f64),
    Normal(f64, f64),
    LogNormal(f64, f64),
}

impl Values {
    /// These points.
    pub fn list(values: impl IntoIterator<Item = f64>) -> Self {
        Self(Kind::List(values.into_iter().collect()))
    }

    /// The points `from`, `from + step`, … up to `to`.
    pub fn range(from: f64, step: f64, to: f64) -> Self {
        Self(Kind::Range { from, step, to })
    }

    /// Evenly likely from `low` to `high`.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self(Kind::Uniform(low, high))
    }

    /// From `low` to `high`, both positive, with a uniform logarithm.
    pub fn log_uniform(low: f64, high: f64) -> Self {
        Self(Kind::LogUniform(low, high))
    }

    /// A normal distribution.
    pub fn normal(mean: f64, deviation: f64) -> Self {
        Self(Kind::Normal(mean, deviation))
    }

    /// Positive, with a normal logarithm that has this standard deviation.
    pub fn log_normal(median: f64, deviation: f64) -> Self {
        Self(Kind::LogNormal(median, deviation))
    }

    /// The number of grid points, which for a distribution is 1.
    pub(super) fn points(&self, name: &str) -> Result<u64> {
        let valid =
            |a: f64, b: f64, holds: bool| (a.is_finite() && b.is_finite() && holds).then_some(1.0);
        let (points, need) = match self.0 {
            Kind::List(ref values) => (
                values.iter().all(|value| value.is_finite()).then_some(values.len() as f64),
                "one or more finite values",
            ),
            Kind::Range { from, step, to } => (
                Some(((to - from) / step + 1e-9).floor() + 1.0),
                "a step that leads from its start to its end",
            ),
            Kind::Uniform(low, high) => {
                (valid(low, high - low, low <= high), "finite limits, the lower first")
            }
            Kind::LogUniform(low, high) => {
                (valid(low, high, 0.0 < low && low <= high), "positive limits, the lower first")
            }
            Kind::Normal(mean, deviation) => (
                valid(mean, deviation, deviation >= 0.0),
                "a finite mean and a deviation from 0 up",
            ),
            Kind::LogNormal(median, deviation) => (
                valid(median, deviation, median > 0.0 && deviation >= 0.0),
                "a positive median and a deviation from 0 up",
            ),
        };
        match points {
            Some(points @ 1.0..=MAX_POINTS) => Ok(points as u64),
            Some(points) if points > MAX_POINTS && points.is_finite() => {
                Err(Error::setting(name, "passes the limit of 10 million points"))
            }
            _ => Err(Error::setting(name, format!("needs {need}"))),
        }
    }

    pub(super) fn value(&self, point: u64, stream: impl FnOnce() -> Stream) -> f64 {
        match self.0 {
            Kind::List(ref values) => values[point as usize],
            Kind::Range { from, step, .. } => Progression::new(from, step).time(point as f64),
            Kind::Uniform(low, high) => low + (high - low) * stream().uniform(),
            Kind::LogUniform(low, high) => {
                libm::exp(libm::log(low) + (libm::log(high) - libm::log(low)) * stream().uniform())
            }
            Kind::Normal(mean, deviation) => mean + deviation * stream().normals(0, 0)[0],
            Kind::LogNormal(median, deviation) => {
                median * libm::exp(deviation * stream().normals(0, 0)[0])
            }
        }
    }
}
