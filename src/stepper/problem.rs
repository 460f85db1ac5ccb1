//! The equations as a stepper sees them.

use super::{Cause, Dynamics, StepState, Trial, Verdict};
use crate::base::threads::copy;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::{Sum, all_finite};

/// One step of one model, in flat coordinates.
///
/// A stepper never sees the states. It works with *displacements* from the start of the step,
/// vectors of [`dimension`](Self::dimension) scalars that can be added and scaled whatever the
/// states' update policies, and with their rates of change. Times are fractions of the step, so
/// the model is never evaluated outside it.
///
/// # Panics
///
/// If a vector passed in has another length than `dimension`, or a slot does not exist.
pub struct Problem<'a> {
    pub(crate) step: &'a mut StepState,
    pub(crate) model: &'a mut dyn Dynamics,
    pub(super) end_time: f64,
    /// The run's own states. A try writes its proposal here.
    end_states: &'a mut [f64],
}

impl<'a> Problem<'a> {
    pub(crate) fn new(
        step: &'a mut StepState,
        model: &'a mut dyn Dynamics,
        end_time: f64,
        end_states: &'a mut [f64],
    ) -> Self {
        Self { step, model, end_time, end_states }
    }

    /// Readies a try of `size`, which ends at `end_time`.
    pub(crate) fn begin_try(&mut self, size: f64, end_time: f64) {
        self.end_time = end_time;
        self.step.size = size;
        self.step.forget_end();
        self.step.is_proposed = false;
        self.step.scale_is_current = false;
    }

    /// Clamps the proposed end to the bounds, and says whether that has put a state on one. If it
    /// is too far beyond, the error is the part of the step at which it gets there.
    pub(crate) fn enforce_bounds(&mut self) -> Result<bool, f64> {
        let step = &mut *self.step;
        let can_shrink = step.is_adaptive && !step.is_shortest;
        let mut has_arrived = false;
        let mut has_moved = false;
        let mut part = 1.0_f64;
        for bound in step.bounds.iter() {
            let (start, end) = (step.start.states[bound.state], self.end_states[bound.state]);
            // What Newton's method leaves of its error must not lift a state off its bound.
            let stays = step.start.rates_are_known
                && bound.holds(&step.start.states, &step.start.rates)
                && (end - start).abs() <= 0.01 * step.tolerances.allowed(start);
            if stays {
                self.end_states[bound.state] = start;
                has_moved |= end != start;
                continue;
            }
            let clamped = end.clamp(bound.min, bound.max);
            if can_shrink
                && (end - clamped).abs() > step.tolerances.allowed(start.abs().max(clamped.abs()))
            {
                part = part.min(((clamped - start) / (end - start)).max(0.1));
                step.culprit = Some(bound.rate);
            }
            has_moved |= clamped != end;
            has_arrived |= clamped != start && (clamped == bound.min || clamped == bound.max);
        }
        if part < 1.0 {
            return Err(part);
        }
        if has_moved {
            step.bounds.clamp(self.end_states);
            step.forget_end();
        }
        Ok(has_arrived)
    }

    /// A step's last rate follows the same equations as its others, which the next step's may not.
    #[cold]
    fn end_rate_within_bounds(&mut self, rate: &mut [f64]) -> Trial<()> {
        copy(self.end_states, self.model.trial_states());
        self.evaluate_trial(1.0, rate)?;
        let step = &mut *self.step;
        step.adopt_end_rates(self.end_states, rate);
        step.geometry.tangent_rate(&step.start.states, &step.displacement, rate);
        Ok(())
    }

    /// Moves the proposed end onto the constraints.
    pub(crate) fn project_end(&mut self) -> Trial<()> {
        let is_evaluated = self.step.is_evaluated_at_end();
        self.step.forget_evaluation();
        self.step.forget_end();
        self.model.trial_states().copy_from_slice(self.end_states);
        self.model.project(self.end_time.min(self.step.t_stop), is_evaluated)?;
        self.end_states.copy_from_slice(self.model.trial_states());
        Ok(())
    }

    /// The number of scalars in a displacement or a rate.
    pub fn dimension(&self) -> usize {
        self.step.scratch.len()
    }

    /// The time at the start of the step.
    pub fn time(&self) -> f64 {
        self.step.start.time
    }

    /// The length of the step.
    pub fn step_size(&self) -> f64 {
        self.step.size
    }

    /// Whether the stepper must control its error, because the user has fixed no step.
    pub fn is_adaptive(&self) -> bool {
        self.step.is_adaptive
    }

    /// Whether a longer step from the same start has failed.
    pub fn is_retry(&self) -> bool {
        self.step.is_retry
    }

    /// Writes the rate at the start. It is free when the last step evaluated its end.
    pub fn start_rate(&mut self, rate: &mut [f64]) -> Trial<()> {
        if !self.step.start.rates_are_known {
            self.step.evaluate_start(self.model)?;
        }
        copy(&self.step.start.rates, rate);
        Ok(())
    }

    /// Writes the rate of `displacement` at `fraction` of the step, from 0 to 1.
    #[inline]
    pub fn rate(&mut self, fraction: f64, displacement: &[f64], rate: &mut [f64]) -> Trial<()> {
        self.step.retract(displacement, self.model.trial_states());
        self.evaluate_trial(fraction, rate)?;
        self.step.geometry.tangent_rate(&self.step.start.states, displacement, rate);
        Ok(())
    }

    /// Says where the step ends.
    pub fn propose(&mut self, displacement: &[f64]) -> Trial<()> {
        let step = &mut *self.step;
        step.geometry.retract(&step.start.states, displacement, self.end_states);
        if !step.geometry.is_flat() {
            step.displacement.copy_from_slice(displacement);
        }
        self.check_proposal()
    }

    /// Writes the rate at the proposed end. The next step gets it as its start rate for free.
    pub fn end_rate(&mut self, rate: &mut [f64]) -> Trial<()> {
        if !self.step.bounds.is_empty() {
            return self.end_rate_within_bounds(rate);
        }
        self.ensure_end_rate()?;
        let step = &*self.step;
        copy(&step.end_rates, rate);
        step.geometry.tangent_rate(&step.start.states, &step.displacement, rate);
        Ok(())
    }

    /// The size of a displacement against the tolerances, at the start and at the proposed end if
    /// there is one. Up to 1 is within them.
    pub fn norm(&mut self, displacement: &[f64]) -> f64 {
        self.squared_norm(displacement).sqrt()
    }

    #[inline]
    pub(super) fn squared_norm(&mut self, displacement: &[f64]) -> f64 {
        let step = &mut *self.step;
        if !std::mem::replace(&mut step.scale_is_current, true) {
            let end = if step.is_proposed { &*self.end_states } else { &step.start.states };
            step.scale.update(&step.start.states, end);
        }
        step.scale.squared_norm(displacement)
    }

    /// The [`norm`](Self::norm) of an error estimate. If it is too large and the run ends for
    /// that, the message names the worst state.
    pub fn error_norm(&mut self, error: &[f64]) -> f64 {
        let norm = self.norm(error);
        if norm > 1.0 || norm.is_nan() {
            self.blame(error);
        }
        norm
    }

    /// The size of a Newton `update` against the tolerances, at the start and at the first
    /// `iterate` of this try. A state that starts at zero thus gets a relative tolerance too.
    pub fn update_norm(&mut self, update: &[f64], iterate: &[f64]) -> f64 {
        self.weigh_by(iterate);
        self.norm(update)
    }

    /// Sets the weights of the norm for Newton's method, unless this try has done so.
    #[inline]
    pub(super) fn weigh_by(&mut self, iterate: &[f64]) {
        let step = &mut *self.step;
        if !step.is_proposed && !std::mem::replace(&mut step.scale_is_current, true) {
            step.geometry.retract(&step.start.states, iterate, self.end_states);
            step.scale.update(&step.start.states, self.end_states);
        }
    }

    /// Whether any state has an update policy. If none has, displacements from different bases
    /// differ by a constant.
    pub fn has_policies(&self) -> bool {
        !self.step.geometry.is_flat()
    }

    /// Turns a displacement from the start into that of the same point from the proposed end. A
    /// multistep method moves its history with this.
    pub fn shift_to_end(&mut self, displacement: &mut [f64]) {
        let StepState { geometry, start, point, .. } = &mut *self.step;
        geometry.rebase(&start.states, self.end_states, displacement, point);
    }

    /// The inverse of [`shift_to_end`](Self::shift_to_end).
    pub fn shift_to_start(&mut self, displacement: &mut [f64]) {
        let StepState { geometry, start, point, .. } = &mut *self.step;
        geometry.rebase(self.end_states, &start.states, displacement, point);
    }

    /// Keeps `steps` steps like `displacement` within what one displacement can express. A steady
    /// spin has no error that would, and dense output would then lose whole turns.
    pub(super) fn keep_unwrapped(
        &mut self,
        verdict: Verdict,
        displacement: &[f64],
        steps: usize,
    ) -> Verdict {
        if !(verdict.is_accepted && self.is_adaptive() && self.has_policies()) {
            return verdict;
        }
        let StepState { geometry, start, scratch, point, .. } = &mut *self.step;
        match geometry.room(&start.states, displacement, scratch, point) / steps as f64 {
            ..0.55 => Verdict::reject(0.5),
            // A new step size costs a factorisation, so it stays while it is near the limit.
            room @ (..0.7 | 1.5..) => {
                Verdict::accept_and_scale(room.min(verdict.factor.unwrap_or(1.0)))
            }
            _ => Verdict::accept_and_scale(verdict.factor.unwrap_or(1.0).min(1.0)),
        }
    }

    /// Gives each vector the problem's dimension, as a stepper's `restart` must.
    pub fn size_buffers<'v>(&self, vectors: impl IntoIterator<Item = &'v mut Vec<f64>>) {
        vectors.into_iter().for_each(|vector| vector.resize(self.dimension(), 0.0));
    }

    /// Refuses a loaded history that is not sound, or whose vectors have another dimension.
    pub(super) fn check_loaded<'v>(
        &self,
        is_sound: bool,
        vectors: impl IntoIterator<Item = &'v Vec<f64>>,
    ) -> Result<()> {
        match is_sound && vectors.into_iter().all(|vector| vector.len() == self.dimension()) {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorKind::Stored, "the stepper's history does not fit the model"))
            }
        }
    }

    /// Writes the displacement at `fraction` on the cubic that has the right rate at both ends.
    pub fn hermite(&mut self, fraction: f64, displacement: &mut [f64]) -> Trial<()> {
        let (rest, size) = (1.0 - fraction, self.step.size);
        self.start_rate(displacement)?;
        self.ensure_end_rate()?;
        let step = &mut *self.step;
        step.scratch.copy_from_slice(&step.end_rates);
        step.geometry.tangent_rate(&step.start.states, &step.displacement, &mut step.scratch);
        let whole = |index: usize| match step.displacement.get(index) {
            Some(&stored) => stored,
            None => self.end_states[index] - step.start.states[index],
        };
        for (index, (out, end_rate)) in displacement.iter_mut().zip(&step.scratch).enumerate() {
            let bend = size * fraction * rest * (rest * *out - fraction * end_rate);
            *out = bend + fraction * fraction * (3.0 - 2.0 * fraction) * whole(index);
        }
        Ok(())
    }

    /// Writes the displacement at `fraction` on the straight line between the ends.
    pub(crate) fn chord(&self, fraction: f64, displacement: &mut [f64]) {
        self.step.geometry.local(&self.step.start.states, self.end_states, displacement);
        displacement.iter_mut().for_each(|scalar| *scalar *= fraction);
    }

    /// A first step for a method of this order, from the rate at the start and at one point that
    /// is within `longest` and `target` (Hairer, Nørsett and Wanner's starting step).
    pub(crate) fn first_step(&mut self, order: u32, longest: f64, target: f64) -> Trial<f64> {
        self.begin_try(0.0, self.time());
        let size = self.size_of_states();
        // Before the first try, the end's buffers are free.
        let StepState { end_rates, scratch, .. } = &mut *self.step;
        let mut buffers = [end_rates, scratch].map(std::mem::take);
        let step = self.probe_first_step(order, (longest, target), size, &mut buffers);
        [self.step.end_rates, self.step.scratch] = buffers;
        step
    }

    fn probe_first_step(
        &mut self,
        order: u32,
        (longest, target): (f64, f64),
        size: f64,
        [rate, work]: &mut [Vec<f64>; 2],
    ) -> Trial<f64> {
        self.start_rate(rate)?;
        let speed = self.norm(rate);
        let probe = if size < 1e-5 || speed < 1e-5 { 1e-6 } else { 0.01 * size / speed };
        let probe = probe.min(longest).min(target - self.time());
        self.begin_try(probe, (self.time() + probe).min(target));
        work.iter_mut().zip(&*rate).for_each(|(work, rate)| *work = probe * rate);
        match self.rate(1.0, work, rate) {
            Err(setback) if setback.is_fatal() => return Err(setback),
            Err(_) => return Ok(probe),
            Ok(()) => {
                rate.iter_mut().zip(&self.step.start.rates).for_each(|(new, old)| *new -= old)
            }
        }
        let largest = speed.max(self.norm(rate) / probe);
        let step = match largest > 1e-15 {
            true => (0.01 / largest).powf(1.0 / f64::from(order + 1)),
            false => (1e-3 * probe).max(1e-6),
        };
        Ok(step.min(100.0 * probe))
    }

    /// `rate` at a sum of vectors, without storing the sum where every state is Euclidean. No
    /// Jacobian may follow, as some signals may have been left out.
    #[inline(always)]
    pub(super) fn rate_at_sum(&mut self, fraction: f64, sum: Sum, rate: &mut [f64]) -> Trial<()> {
        if self.step.geometry.is_flat() {
            sum.add_to_inlined(&self.step.start.states, self.model.trial_states());
            return self.evaluate_trial_by(Dynamics::evaluate_rates, fraction, rate);
        }
        self.with_sum(sum, |problem, displacement| problem.rate_alone(fraction, displacement, rate))
    }

    /// As `rate`, where no Jacobian follows.
    #[inline]
    pub(super) fn rate_alone(
        &mut self,
        fraction: f64,
        displacement: &[f64],
        rate: &mut [f64],
    ) -> Trial<()> {
        self.step.retract(displacement, self.model.trial_states());
        self.evaluate_trial_by(Dynamics::evaluate_rates, fraction, rate)?;
        self.step.geometry.tangent_rate(&self.step.start.states, displacement, rate);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn propose_sum(&mut self, sum: Sum) -> Trial<()> {
        if self.step.geometry.is_flat() {
            sum.add_to_inlined(&self.step.start.states, self.end_states);
            return self.check_proposal();
        }
        self.with_sum(sum, Self::propose)
    }

    pub(super) fn with_sum<T>(&mut self, sum: Sum, then: impl FnOnce(&mut Self, &[f64]) -> T) -> T {
        let mut scratch = std::mem::take(&mut self.step.scratch);
        sum.write(&mut scratch);
        let result = then(self, &scratch);
        self.step.scratch = scratch;
        result
    }

    pub(super) fn blame(&mut self, error: &[f64]) {
        self.step.culprit = self.step.scale.worst(error);
    }

    /// The norm of the states themselves. Rounding errors are this times the machine epsilon.
    pub(super) fn size_of_states(&mut self) -> f64 {
        let mut sizes = std::mem::take(&mut self.step.scratch);
        self.step.geometry.sizes(&self.step.start.states, &mut sizes);
        let size = self.norm(&sizes);
        self.step.scratch = sizes;
        size
    }

    /// Whether the rate that the last step ended with is also this step's start rate.
    pub(super) fn rate_carries_over(&self) -> bool {
        self.step.geometry.is_flat() && !self.step.model_changed
    }

    #[inline]
    pub(super) fn time_at(&self, fraction: f64) -> f64 {
        let (start, end, t_stop) = (self.step.start.time, self.end_time, self.step.t_stop);
        let end = if t_stop < end { t_stop } else { end };
        let time = if fraction > 0.0 { start + fraction * self.step.size } else { start };
        if fraction >= 1.0 || time > end { end } else { time }
    }

    #[inline(always)]
    fn evaluate_trial(&mut self, fraction: f64, rate: &mut [f64]) -> Trial<()> {
        self.evaluate_trial_by(Dynamics::evaluate, fraction, rate)
    }

    #[inline(always)]
    fn evaluate_trial_by(
        &mut self,
        evaluate: impl FnOnce(&mut (dyn Dynamics + 'a), f64, &mut [f64]) -> Trial<()>,
        fraction: f64,
        rate: &mut [f64],
    ) -> Trial<()> {
        self.step.forget_evaluation();
        self.step.stats.evaluations += 1;
        let time = self.time_at(fraction);
        evaluate(self.model, time, rate)?;
        if !self.step.bounds.is_empty() {
            self.block_at_bounds(rate);
        }
        Ok(())
    }

    #[cold]
    fn block_at_bounds(&mut self, rate: &mut [f64]) {
        self.step.bounds.block_in_step(&self.step.start.states, self.model.trial_states(), rate);
    }

    pub(crate) fn ensure_end_rate(&mut self) -> Trial<()> {
        if self.step.end_rates_are_known {
            return Ok(());
        }
        self.step.evaluate_end(self.end_time, self.end_states, self.model)
    }

    fn check_proposal(&mut self) -> Trial<()> {
        self.step.forget_end();
        self.step.scale_is_current = false;
        self.step.is_proposed = all_finite(self.end_states);
        if self.step.is_proposed {
            return Ok(());
        }
        let state = self.end_states.iter().position(|state| !state.is_finite()).unwrap_or(0);
        Err(Cause::StateNotFinite { state }.into())
    }
}
