//! Bounds on states.
//!
//! The model sees states that are clamped to them. A step that ends beyond one is rejected unless
//! that is within the tolerance, and a state that starts a step on one keeps no rate that points
//! outwards. See Shampine, Thompson, Kierzenka and Byrne, Non-negative solutions of ODEs, Appl.
//! Math. Comput. 170, 2005.

use std::sync::Arc;

/// The bounds of one scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    /// Its index among the states, and among the rates.
    pub state: usize,
    pub rate: usize,
    pub min: f64,
    pub max: f64,
}

impl Bound {
    /// Whether the scalar rests on a bound at a point with these states and rates.
    pub fn holds(&self, states: &[f64], rates: &[f64]) -> bool {
        rates[self.rate] == 0.0 && [self.min, self.max].contains(&states[self.state])
    }

    /// Whether `value` is on a bound, and `rate` would take it beyond.
    pub fn blocks(&self, value: f64, rate: f64) -> bool {
        (value <= self.min && rate < 0.0) || (value >= self.max && rate > 0.0)
    }
}

/// All of a model's scalars that have bounds.
#[derive(Clone, Debug, Default)]
pub(crate) struct StateBounds(Arc<[Bound]>);

impl StateBounds {
    pub fn new(bounds: Vec<Bound>) -> Self {
        Self(bounds.into())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Bound> {
        self.0.iter()
    }

    #[inline]
    pub fn clamp(&self, states: &mut [f64]) {
        for bound in self.iter() {
            states[bound.state] = states[bound.state].clamp(bound.min, bound.max);
        }
    }

    /// Zeroes each rate that would take one of these `states` past the bound that it is on.
    #[inline]
    pub fn block(&self, states: &[f64], rates: &mut [f64]) {
        for bound in self.iter() {
            if bound.blocks(states[bound.state], rates[bound.rate]) {
                rates[bound.rate] = 0.0;
            }
        }
    }

    /// Zeroes those rates at a `trial` point, but only of states that were on their bound at the
    /// step's `start` too. The others keep smooth equations until the step ends on the bound.
    #[inline]
    pub fn block_in_step(&self, start: &[f64], trial: &[f64], rates: &mut [f64]) {
        for bound in self.iter() {
            let rate = rates[bound.rate];
            if bound.blocks(start[bound.state], rate) && bound.blocks(trial[bound.state], rate) {
                rates[bound.rate] = 0.0;
            }
        }
    }
}
