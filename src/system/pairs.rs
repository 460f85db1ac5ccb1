//! Completes the derivatives of position and velocity pairs: x' = v and v' = M⁻¹ f.

use super::Batch;
use crate::object::MassForm;
use crate::object::interface::{Interface, PairEntry};

/// `rates` holds each pair's force in the place of its acceleration, for the members from `first`
/// on. `inverse_masses` are those of the whole batch.
pub(super) fn complete_pairs(
    batch: &Batch,
    inverse_masses: &[f64],
    first: usize,
    values: &[f64],
    rates: &mut [f64],
    spill: &mut Vec<f64>,
) {
    let interface = &*batch.interface;
    let members =
        (&values[batch.first_state(first)..], &inverse_masses[first * interface.mass_len()..]);
    for pair in &interface.pairs {
        // Constant arguments let the compiler unroll the usual cases.
        match (interface.states[pair.velocity].rates.len(), pair.form) {
            (3, MassForm::Scalar) => {
                complete(interface, pair, (3, MassForm::Scalar), members, rates, &mut []);
            }
            (3, MassForm::Full) => {
                complete(interface, pair, (3, MassForm::Full), members, rates, &mut [0.0; 3]);
            }
            (width, form) => {
                spill.resize(if form == MassForm::Full { width } else { 0 }, 0.0);
                complete(interface, pair, (width, form), members, rates, spill);
            }
        }
    }
}

#[inline(always)]
fn complete(
    interface: &Interface,
    pair: &PairEntry,
    (width, form): (usize, MassForm),
    (states, inverses): (&[f64], &[f64]),
    rates: &mut [f64],
    scratch: &mut [f64],
) {
    let position = &interface.states[pair.position];
    let velocity = &interface.states[pair.velocity];
    let speed_at = velocity.scalars.start;
    let position_rate_at = position.rates.start;
    let force_at = velocity.rates.start;
    let first_mass = pair.mass.start;
    let members = states
        .chunks_exact(interface.state_len())
        .zip(rates.chunks_exact_mut(interface.rate_len()))
        .zip(inverses.chunks_exact(interface.mass_len()));
    for ((states, rates), inverses) in members {
        rates[position_rate_at..][..width].copy_from_slice(&states[speed_at..][..width]);
        form.multiply(&inverses[first_mass..], &mut rates[force_at..][..width], scratch);
    }
}
