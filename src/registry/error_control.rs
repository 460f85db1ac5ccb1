//! Tolerances, and the norm in which a step's error is compared with them.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Buffer, Slot, StateRegistry};
use crate::base::threads::for_parts;
use crate::error::{Error, Number, Result};
use crate::linalg::{vectorized, weighted_squares};

/// How the error of one state is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorControl {
    /// |err| / (atol + rtol |x|) for each scalar, so that a large one cannot hide a small one.
    /// Under an update policy, |x| is the length of the whole state.
    #[default]
    PerComponent,
    /// ‖err‖ / (atol + rtol ‖x‖), once for the whole state, which does not depend on its axes.
    WholeState,
}

/// How the scaled errors of all states are made into one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Norm {
    /// Their root mean square.
    #[default]
    RootMeanSquare,
    /// The largest.
    Maximum,
}

/// A relative and an absolute tolerance. The defaults are 1e-6 and 1e-9.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerances {
    relative: f64,
    absolute: f64,
}

impl Default for Tolerances {
    fn default() -> Self {
        Self { relative: 1e-6, absolute: 1e-9 }
    }
}

impl Tolerances {
    /// Both must be finite and not negative, one must be positive, and `relative` at most 1.
    pub fn new(relative: f64, absolute: f64) -> Result<Self> {
        for (name, value) in [("rtol", relative), ("atol", absolute)] {
            if !(value >= 0.0 && value.is_finite()) {
                let problem = format!("must be finite and not negative, not {}", Number(value));
                return Err(Error::setting(name, problem));
            }
        }
        if relative > 1.0 {
            let problem = format!("is {}, which allows any result", Number(relative));
            return Err(Error::setting("rtol", problem)
                .with_help("it is a part of the value, such as 1e-6, and at most 1"));
        }
        if relative == 0.0 && absolute == 0.0 {
            return Err(Error::setting("rtol", "and `atol` are both 0, which no step can meet"));
        }
        Ok(Self { relative, absolute })
    }

    /// The relative tolerance.
    pub fn relative(self) -> f64 {
        self.relative
    }

    /// The absolute tolerance.
    pub fn absolute(self) -> f64 {
        self.absolute
    }

    /// The reciprocal of the error allowed in a value of this size.
    #[inline]
    fn weight(self, size: f64) -> f64 {
        // The floor keeps the weight, and its square, finite when atol and the value are both 0.
        1.0 / (self.absolute + self.relative * size + 1e-140)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct ToleranceTable {
    global: Tolerances,
    by_name: HashMap<String, Tolerances>,
    by_slot: HashMap<usize, Tolerances>,
    norm: Norm,
}

/// The part of a name after its last dot.
fn last_part(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}

impl StateRegistry {
    /// Sets the tolerances of every state that has none of its own.
    pub fn set_tolerances(&mut self, tolerances: Tolerances) {
        self.tolerances.global = tolerances;
    }

    /// Sets the tolerances of one state (`ball.Pos`), or of every state whose name ends in a dot
    /// and `name` (`Pos`). The first kind wins over the second, and both over the global ones.
    pub fn set_state_tolerances(&mut self, name: &str, tolerances: Tolerances) -> Result<()> {
        let is_last_part = |full: &str| full != name && last_part(full) == name;
        if !name.contains('.') && self.names.iter().any(|full| is_last_part(full)) {
            self.tolerances.by_name.insert(name.to_owned(), tolerances);
        } else {
            self.tolerances.by_slot.insert(self.slot(name)?.index, tolerances);
        }
        Ok(())
    }

    /// The tolerances of the states that have none of their own.
    pub fn tolerances(&self) -> Tolerances {
        self.tolerances.global
    }

    /// The tolerances that apply to one state.
    pub fn state_tolerances(&self, slot: Slot) -> Result<Tolerances> {
        Ok(self.tolerances_at(self.own(slot)?))
    }

    /// Chooses the norm.
    pub fn set_norm(&mut self, norm: Norm) {
        self.tolerances.norm = norm;
    }

    /// The size of `error`, which is laid out like the derivative buffer, against the tolerances
    /// at the present states. Up to 1 is within them, and NaN anywhere gives NaN.
    pub fn error_norm(&self, error: &[f64]) -> Result<f64> {
        self.check_length(Buffer::Derivative, error)?;
        let mut scale = ErrorScale::new(self);
        scale.update(self.buffer(Buffer::State), self.buffer(Buffer::State));
        Ok(scale.norm(error))
    }

    fn tolerances_at(&self, index: usize) -> Tolerances {
        let table = &self.tolerances;
        let own = table.by_slot.get(&index);
        *own.or_else(|| table.by_name.get(last_part(&self.names[index]))).unwrap_or(&table.global)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scaling {
    /// Each scalar by its own size.
    Component,
    /// Each scalar by the record's length.
    Length,
    /// The record's error as one entry.
    Whole,
}

#[derive(Clone, Debug)]
struct Run {
    states: Range<usize>,
    tangents: Range<usize>,
    tolerances: Tolerances,
    scaling: Scaling,
}

/// The weights of the error norm, for use inside a step.
#[derive(Clone, Debug)]
pub(crate) struct ErrorScale {
    runs: Vec<Run>,
    weights: Vec<f64>,
    /// 1 / the number of errors that the mean is over.
    share: f64,
    norm: Norm,
}

impl ErrorScale {
    pub fn new(registry: &StateRegistry) -> Self {
        let (mut runs, mut entries) = (Vec::<Run>::new(), 0_usize);
        for (index, layout) in registry.layouts.iter().enumerate() {
            let scaling = match (layout.declaration.error_control(), layout.declaration.policy()) {
                (ErrorControl::WholeState, _) => Scaling::Whole,
                (ErrorControl::PerComponent, Some(_)) => Scaling::Length,
                (ErrorControl::PerComponent, None) => Scaling::Component,
            };
            let (states, tangents) =
                (layout.range(Buffer::State), layout.range(Buffer::Derivative));
            let tolerances = registry.tolerances_at(index);
            if !layout.declaration.is_discrete() {
                entries += if scaling == Scaling::Whole { 1 } else { tangents.len() };
            }
            match runs.last_mut() {
                Some(last)
                    if (last.scaling, scaling) == (Scaling::Component, Scaling::Component)
                        && last.tolerances == tolerances =>
                {
                    (last.states.end, last.tangents.end) = (states.end, tangents.end);
                }
                _ => runs.push(Run { states, tangents, tolerances, scaling }),
            }
        }
        let weights = vec![0.0; registry.buffer(Buffer::Derivative).len()];
        Self {
            runs,
            weights,
            share: (entries.max(1) as f64).recip(),
            norm: registry.tolerances.norm,
        }
    }

    /// Sets the weights from the larger of two states.
    pub fn update(&mut self, start: &[f64], end: &[f64]) {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let length = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
        for run in &self.runs {
            let (start, end) = (&start[run.states.clone()], &end[run.states.clone()]);
            let weights = &mut self.weights[run.tangents.clone()];
            if run.scaling == Scaling::Component {
                for_parts(weights, |first, weights| {
                    vectorized!(_ => for ((weight, start), end) in
                        weights.iter_mut().zip(&start[first..]).zip(&end[first..])
                    {
                        *weight = run.tolerances.weight(larger(start.abs(), end.abs()));
                    });
                });
            } else {
                weights.fill(run.tolerances.weight(larger(length(start), length(end))));
            }
        }
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub fn norm(&self, error: &[f64]) -> f64 {
        self.squared_norm(error).sqrt()
    }

    #[inline]
    pub fn squared_norm(&self, error: &[f64]) -> f64 {
        let sum = weighted_squares(error, &self.weights);
        match self.norm == Norm::RootMeanSquare || sum.is_nan() {
            true => sum * self.share,
            false => self.largest(error).powi(2),
        }
    }

    fn largest(&self, error: &[f64]) -> f64 {
        let largest_in = |run: &Run| {
            let (error, weights) =
                (&error[run.tangents.clone()], &self.weights[run.tangents.clone()]);
            match run.scaling {
                Scaling::Whole => weighted_squares(error, weights).sqrt(),
                _ => error.iter().zip(weights).map(|(e, w)| (e * w).abs()).fold(0.0, f64::max),
            }
        };
        self.runs.iter().map(largest_in).fold(0.0, f64::max)
    }

    /// The scalar that adds most to the norm of `error`.
    pub fn worst(&self, error: &[f64]) -> Option<usize> {
        let scaled = error.iter().zip(&self.weights).map(|(error, weight)| (error * weight).abs());
        scaled.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}
