//! Guards where a limited value comes free.

use crate::prelude::*;

/// A value at its limit hides its input from step control, so the step grows until it leaps whole
/// stretches between the limits. These guards end it where one begins.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LimitGuards([Option<Guard<[f64]>>; 2]);

impl LimitGuards {
    /// `limits` has the least and the greatest of each scalar.
    pub fn new(limits: &[(f64, f64)], creator: &mut Creator) -> Result<Self> {
        let mut declare = |name, is_needed: bool| {
            is_needed.then(|| creator.guard_slice(name, limits.len(), Crossing::Rising)).transpose()
        };
        Ok(Self([
            declare("LeavesMin", limits.iter().any(|(min, _)| min.is_finite()))?,
            declare("LeavesMax", limits.iter().any(|(_, max)| max.is_finite()))?,
        ]))
    }

    /// Writes the guards. `values` are the scalars before they are limited.
    pub fn write(&self, values: &[f64], limits: &[(f64, f64)], guards: &mut Guards) {
        if guards.step_is_fixed() {
            return;
        }
        for (guard, inwards) in self.0.into_iter().zip([1.0, -1.0]) {
            let scalars = guard.map(|guard| guards.slice(guard)).unwrap_or_default();
            for ((scalar, value), &(min, max)) in scalars.iter_mut().zip(values).zip(limits) {
                let limit = if inwards > 0.0 { min } else { max };
                // The margin keeps a value that rests on its limit from firing by its rounding.
                let clearance = inwards * (value - limit) - 1e-9 * limit.abs().max(1.0);
                if clearance.is_finite() {
                    *scalar = clearance;
                }
            }
        }
    }
}
