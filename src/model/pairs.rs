//! Completes the derivatives of position and velocity pairs: x' = v and v' = M⁻¹ f.

use super::plan::Batch;
use crate::object::MassForm;
use crate::object::interface::PairEntry;

impl Batch {
    /// `rates` holds each pair's force in the place of its acceleration, for the members from
    /// `first` on.
    pub(super) fn complete_pairs(
        &self,
        first: usize,
        values: &[f64],
        rates: &mut [f64],
        spill: &mut Vec<f64>,
    ) {
        let inverses = &self.inverse_masses[first * self.interface.mass_len()..];
        let members = (&values[self.first_state(first)..], inverses);
        for pair in &self.interface.pairs {
            // Constant arguments let the compiler unroll the usual cases.
            match (self.interface.states[pair.velocity].rates.len(), pair.form) {
                (3, MassForm::Scalar) => {
                    self.complete(pair, (3, MassForm::Scalar), members, rates, &mut [])
                }
                (3, MassForm::Full) => {
                    self.complete(pair, (3, MassForm::Full), members, rates, &mut [0.0; 3])
                }
                (width, form) => {
                    spill.resize(if form == MassForm::Full { width } else { 0 }, 0.0);
                    self.complete(pair, (width, form), members, rates, spill);
                }
            }
        }
    }

    #[inline(always)]
    fn complete(
        &self,
        pair: &PairEntry,
        (width, form): (usize, MassForm),
        (states, inverses): (&[f64], &[f64]),
        rates: &mut [f64],
        force: &mut [f64],
    ) {
        let interface = &*self.interface;
        let (position, velocity) =
            (&interface.states[pair.position], &interface.states[pair.velocity]);
        let (speed_at, first_mass) = (velocity.scalars.start, pair.mass.start);
        let (position_rate_at, force_at) = (position.rates.start, velocity.rates.start);
        let members = states
            .chunks_exact(interface.state_len())
            .zip(rates.chunks_exact_mut(interface.rate_len()))
            .zip(inverses.chunks_exact(interface.mass_len()));
        for ((states, rates), inverses) in members {
            rates[position_rate_at..][..width].copy_from_slice(&states[speed_at..][..width]);
            let (rates, inverse) = (&mut rates[force_at..][..width], &inverses[first_mass..]);
            match form {
                MassForm::Scalar => {
                    let by = inverse[0];
                    rates.iter_mut().for_each(|rate| *rate *= by);
                }
                MassForm::Diagonal => {
                    rates.iter_mut().zip(inverse).for_each(|(rate, by)| *rate *= by)
                }
                MassForm::Full => {
                    force.copy_from_slice(rates);
                    for (rate, row) in rates.iter_mut().zip(inverse.chunks_exact(width)) {
                        *rate = row.iter().zip(&*force).map(|(by, force)| by * force).sum();
                    }
                }
            }
        }
    }
}
