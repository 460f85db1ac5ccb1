//! Moves a whole state vector along a tangent, a run of records at a time.

use std::ops::Range;

use super::{Buffer, Policy, StateRegistry, UnitQuaternionPolicy, UpdatePolicy, is_rotation};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::add;

/// Neighbouring Euclidean records, or one record with a policy.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub states: Range<usize>,
    pub tangents: Range<usize>,
    pub policy: Option<Policy>,
    /// The policy is that of a unit quaternion, which is common enough to be called directly.
    pub is_rotation: bool,
}

/// The update rules of all of a registry's states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Geometry {
    runs: Vec<Run>,
    is_flat: bool,
}

impl Geometry {
    pub fn new(registry: &StateRegistry) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for layout in registry.layouts() {
            let (states, tangents) =
                (layout.range(Buffer::State), layout.range(Buffer::Derivative));
            match (runs.last_mut(), layout.declaration.policy()) {
                (Some(last @ Run { policy: None, .. }), None) => {
                    (last.states.end, last.tangents.end) = (states.end, tangents.end);
                }
                (_, policy) => runs.push(Run {
                    states,
                    tangents,
                    policy: policy.cloned(),
                    is_rotation: policy.is_some_and(is_rotation),
                }),
            }
        }
        Self { is_flat: runs.iter().all(|run| run.policy.is_none()), runs }
    }

    /// Whether every state is Euclidean, so that states and tangents line up.
    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The records that have a policy.
    pub fn curved(&self) -> impl Iterator<Item = (&Run, &Policy)> {
        self.runs.iter().filter_map(|run| Some((run, run.policy.as_ref()?)))
    }

    #[inline]
    pub fn retract(&self, base: &[f64], tangent: &[f64], state: &mut [f64]) {
        if self.is_flat {
            add(base, tangent, state)
        } else {
            self.retract_runs(base, tangent, state)
        }
    }

    fn retract_runs(&self, base: &[f64], tangent: &[f64], state: &mut [f64]) {
        for run in &self.runs {
            let (base, tangent) = (&base[run.states.clone()], &tangent[run.tangents.clone()]);
            let state = &mut state[run.states.clone()];
            match &run.policy {
                _ if run.is_rotation => {
                    UnitQuaternionPolicy.retract(&base[..4], &tangent[..3], &mut state[..4]);
                }
                Some(policy) => policy.retract(base, tangent, state),
                None => add_short(base, tangent, state),
            }
        }
    }

    pub fn local(&self, base: &[f64], state: &[f64], tangent: &mut [f64]) {
        for run in &self.runs {
            let (base, state) = (&base[run.states.clone()], &state[run.states.clone()]);
            let tangent = &mut tangent[run.tangents.clone()];
            match &run.policy {
                Some(policy) => policy.local(base, state, tangent),
                None => {
                    for ((tangent, base), state) in tangent.iter_mut().zip(base).zip(state) {
                        *tangent = state - base;
                    }
                }
            }
        }
    }

    /// Turns a tangent at `old` into the one that leads from `new` to the same point. `point` has
    /// room for any state with a policy.
    pub fn rebase(&self, old: &[f64], new: &[f64], tangent: &mut [f64], point: &mut [f64]) {
        for run in &self.runs {
            let (old, new) = (&old[run.states.clone()], &new[run.states.clone()]);
            let tangent = &mut tangent[run.tangents.clone()];
            match &run.policy {
                Some(policy) => {
                    policy.retract(old, tangent, &mut point[..old.len()]);
                    policy.local(new, &point[..old.len()], tangent);
                }
                None => tangent
                    .iter_mut()
                    .zip(old)
                    .zip(new)
                    .for_each(|((tangent, old), new)| *tangent += old - new),
            }
        }
    }

    /// Makes `tangent` lead to where it and then `further` do, each from where it starts. `point`
    /// has room for two states with a policy.
    pub fn compose(&self, base: &[f64], tangent: &mut [f64], further: &[f64], point: &mut [f64]) {
        for run in &self.runs {
            let (tangent, further) =
                (&mut tangent[run.tangents.clone()], &further[run.tangents.clone()]);
            let Some(policy) = &run.policy else {
                tangent.iter_mut().zip(further).for_each(|(tangent, further)| *tangent += further);
                continue;
            };
            if run.is_rotation {
                UnitQuaternionPolicy::compose(tangent, further);
                continue;
            }
            let base = &base[run.states.clone()];
            let (middle, end) = point[..2 * base.len()].split_at_mut(base.len());
            policy.retract(base, tangent, middle);
            policy.retract(middle, further, end);
            policy.local(base, end, tangent);
        }
    }

    /// How many times `tangent` can be followed with half the way left to where a policy's `local`
    /// wraps round. `work` is as long as `tangent`, and `point` has room for any state with a policy.
    pub fn room(&self, base: &[f64], tangent: &[f64], work: &mut [f64], point: &mut [f64]) -> f64 {
        let rooms = self.curved().map(|(run, policy)| {
            let (base, tangent) = (&base[run.states.clone()], &tangent[run.tangents.clone()]);
            let length = tangent.iter().map(|part| part * part).sum::<f64>().sqrt();
            if run.is_rotation {
                return std::f64::consts::PI / length;
            }
            let (work, point) = (&mut work[..tangent.len()], &mut point[..base.len()]);
            // Doubling cannot leap the stretch just past the wrap, where `local` points backwards.
            let wraps = |&times: &f64| {
                work.iter_mut().zip(tangent).for_each(|(work, part)| *work = times * part);
                policy.retract(base, work, point);
                policy.local(base, point, work);
                work.iter().zip(tangent).map(|(back, part)| back * part).sum::<f64>() < 0.0
            };
            let multiples = (0..8).map(|power| f64::from(1 << power));
            let beyond = multiples.filter(|times| times * length > 1e-8).find(wraps);
            beyond.map_or(f64::INFINITY, |times| 0.375 * times)
        });
        rooms.fold(f64::INFINITY, f64::min)
    }

    /// The index of the state scalar that goes with a tangent, or the first of its record's.
    pub fn state_near(&self, tangent: usize) -> usize {
        let run = &self.runs[self.runs.partition_point(|run| run.tangents.end <= tangent)];
        run.states.start + if run.policy.is_some() { 0 } else { tangent - run.tangents.start }
    }

    /// The magnitude that goes with each tangent scalar: its state's, or its record's largest.
    pub fn sizes(&self, states: &[f64], sizes: &mut [f64]) {
        for run in &self.runs {
            let magnitudes = states[run.states.clone()].iter().map(|state| state.abs());
            let sizes = &mut sizes[run.tangents.clone()];
            match run.policy {
                Some(_) => sizes.fill(magnitudes.fold(0.0, f64::max)),
                None => sizes.iter_mut().zip(magnitudes).for_each(|(size, state)| *size = state),
            }
        }
    }

    #[inline]
    pub fn tangent_rate(&self, base: &[f64], tangent: &[f64], rate: &mut [f64]) {
        if self.is_flat {
            return;
        }
        for (run, policy) in self.curved() {
            let (base, tangent) = (&base[run.states.clone()], &tangent[run.tangents.clone()]);
            let rate = &mut rate[run.tangents.clone()];
            match run.is_rotation {
                true => UnitQuaternionPolicy.tangent_rate(base, &tangent[..3], &mut rate[..3]),
                false => policy.tangent_rate(base, tangent, rate),
            }
        }
    }
}

/// `out = a + b`. Between two rigid bodies' attitudes lie nine scalars, too few for a call to pay.
#[inline(always)]
fn add_short(a: &[f64], b: &[f64], out: &mut [f64]) {
    match (<&[f64; 9]>::try_from(a), <&[f64; 9]>::try_from(b)) {
        (Ok(a), Ok(b)) => (0..9).zip(&mut out[..9]).for_each(|(at, out)| *out = a[at] + b[at]),
        _ => add(a, b, out),
    }
}

impl StateRegistry {
    /// Moves every state along `tangent`, which is laid out like the derivative buffer.
    pub fn retract(&mut self, tangent: &[f64]) -> Result<()> {
        self.check_length(Buffer::Derivative, tangent)?;
        let base = self.buffer(Buffer::State).to_vec();
        Geometry::new(self).retract(&base, tangent, self.buffer_mut(Buffer::State));
        Ok(())
    }

    /// The tangent that leads from the present states to `states`.
    pub fn local(&self, states: &[f64]) -> Result<Vec<f64>> {
        self.check_length(Buffer::State, states)?;
        let mut tangent = vec![0.0; self.buffer(Buffer::Derivative).len()];
        Geometry::new(self).local(self.buffer(Buffer::State), states, &mut tangent);
        Ok(tangent)
    }

    pub(super) fn check_length(&self, buffer: Buffer, values: &[f64]) -> Result<()> {
        let (expected, given) = (self.buffer(buffer).len(), values.len());
        if expected == given {
            return Ok(());
        }
        let message = format!("the {buffer:?} buffer has {expected} scalars, not {given}");
        Err(Error::new(ErrorKind::WidthMismatch, message))
    }
}
