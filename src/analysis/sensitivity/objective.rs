//! One number that a run gives, and its gradient.

use crate::base::sort;
use crate::base::time_tolerance;
use crate::engine::Engine;
use crate::error::{Error, Number, Result};

/// One number that a run gives. Each signal is one scalar, such as `bob.Pos[2]`.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Objective {
    /// Each has its signal and its weight.
    terms: Vec<(String, f64, Term)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Final,
    Integral,
    /// Each is a time, and the value that was measured then if the error is to be squared.
    Samples(Vec<(f64, Option<f64>)>),
}

impl Objective {
    /// A signal's value at the end time.
    pub fn final_value(signal: &str) -> Self {
        Self::of(signal, Term::Final)
    }

    /// A signal's integral from the start to the end time.
    pub fn integral(signal: &str) -> Self {
        Self::of(signal, Term::Integral)
    }

    /// The sum of a signal's values at these times.
    pub fn sum(signal: &str, times: impl IntoIterator<Item = f64>) -> Self {
        Self::of(signal, Term::Samples(times.into_iter().map(|time| (time, None)).collect()))
    }

    /// The sum of the squares of a signal's differences from these pairs of a time and a value.
    pub fn squared_error(signal: &str, measured: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let samples = measured.into_iter().map(|(time, value)| (time, Some(value)));
        Self::of(signal, Term::Samples(samples.collect()))
    }

    /// This objective plus `weight` times another.
    pub fn plus(mut self, weight: f64, other: Self) -> Self {
        self.terms
            .extend(other.terms.into_iter().map(|(name, own, term)| (name, weight * own, term)));
        self
    }

    fn of(signal: &str, term: Term) -> Self {
        Self { terms: vec![(signal.to_owned(), 1.0, term)] }
    }

    pub(super) fn resolve(&self, engine: &Engine, end_time: f64) -> Result<Terms> {
        let mut terms = Terms::default();
        for (index, (name, weight, term)) in self.terms.iter().enumerate() {
            let signal = engine.signal(name)?;
            signal.check_scalar(name)?;
            terms.offsets.push(signal.range().start);
            terms.integrand.push(if *term == Term::Integral { *weight } else { 0.0 });
            let samples = match term {
                Term::Final => &[(end_time, None)][..],
                Term::Integral => &[],
                Term::Samples(samples) => samples,
            };
            if !(weight.is_finite() && samples.iter().all(|it| it.1.is_none_or(f64::is_finite))) {
                return Err(Error::setting(
                    name,
                    "has a weight or a measured value that is not finite",
                ));
            }
            for &(time, measured) in samples {
                if !(engine.time()..=end_time + time_tolerance(end_time)).contains(&time) {
                    let [time, start, end] = [time, engine.time(), end_time].map(Number);
                    let problem =
                        format!("is sampled at {time}, outside the run from {start} to {end}");
                    return Err(Error::setting(name, problem));
                }
                terms.samples.push(Sample {
                    time: time.min(end_time),
                    signal: index,
                    weight: *weight,
                    measured,
                });
            }
        }
        sort::sort_by(&mut terms.samples, |a, b| a.time.total_cmp(&b.time));
        Ok(terms)
    }
}

/// One term of a sum over times.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub time: f64,
    /// Its place among the objective's signals.
    pub signal: usize,
    weight: f64,
    measured: Option<f64>,
}

impl Sample {
    /// The term and its derivative by the signal, which has this value.
    pub fn term(&self, value: f64) -> (f64, f64) {
        match self.measured.map(|measured| value - measured) {
            Some(error) => (self.weight * error * error, 2.0 * self.weight * error),
            None => (self.weight * value, self.weight),
        }
    }
}

/// An objective whose names have been looked up.
#[derive(Default)]
pub(super) struct Terms {
    /// For each signal, its offset in the workspace and its weight in the integrand.
    pub offsets: Vec<usize>,
    pub integrand: Vec<f64>,
    /// They are in the order of their times.
    pub samples: Vec<Sample>,
}

impl Terms {
    /// The offset and the weight of each signal in the integrand.
    pub fn integrand_terms(&self) -> Vec<(usize, f64)> {
        let terms = self.offsets.iter().copied().zip(self.integrand.iter().copied());
        terms.filter(|term| term.1 != 0.0).collect()
    }
}

/// An [`Objective`]'s value and its derivatives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// The objective's value.
    pub value: f64,
    /// Its derivative by each parameter, in their order.
    pub derivatives: Vec<f64>,
    /// The number of segments in which the adjoint has gone back through the run. It is 0 if forward
    /// sensitivities were used in its place.
    pub segments: usize,
}
