//! The continuous motion of a run: a context, and what moves it from step to step.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::sync::Arc;

use super::driver::{Interpolant, Present, StepDriver};
use super::written_states::WrittenStates;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::registry::Buffer;
use crate::stepper::{COMPLEX_SLOTS, Capabilities, Setback, Trial};
use crate::system::jacobian::LinearizationPoint;
use crate::system::{
    CompiledModel, Context, Equations, Evaluator, JacobianPolicy, Matrices, System,
};

/// A context and all that is derived from it. Whoever changes the context between steps must call
/// [`invalidate`](Self::invalidate).
pub(super) struct Trajectory {
    pub model: Arc<CompiledModel>,
    pub context: Context,
    pub driver: StepDriver,
    /// The evaluator that steps use. The driver knows which point it holds.
    pub evaluator: Evaluator,
    pub matrices: Matrices,
    /// The states may be off the constraints.
    pub needs_assembly: bool,
    pub written: WrittenStates,
    /// The signals at the accepted point, when a read has had to compute them.
    read: OnceCell<(Evaluator, Result<()>)>,
    /// The storage for that between reads.
    spare: Cell<Option<Evaluator>>,
}

/// Evaluates the model inside the last step, in storage of its own.
#[derive(Clone)]
pub(super) struct DenseEvaluator {
    pub evaluator: Evaluator,
    /// The time whose signals the evaluator holds.
    pub time: Option<f64>,
    /// Where its signals end, while it leaves out the solve for accelerations and all that follows.
    early_end: Option<usize>,
    displacement: Vec<f64>,
    has_warned: bool,
}

impl DenseEvaluator {
    pub fn new(model: &CompiledModel) -> Self {
        Self {
            evaluator: Evaluator::new(model),
            time: None,
            early_end: None,
            displacement: vec![0.0; model.rate_len()],
            has_warned: false,
        }
    }

    /// One that solves for accelerations only once it is told to [`include`](Self::include) them.
    pub fn early(model: &CompiledModel) -> Self {
        let may_skip = model.is_coupled() && model.coupling.is_read && !model.has_loops();
        Self { early_end: may_skip.then_some(model.schedule.solved.start), ..Self::new(model) }
    }

    pub fn is_early(&self) -> bool {
        self.early_end.is_some()
    }

    /// From now on it computes the signals up to this offset of the workspace.
    pub fn include(&mut self, end: usize) {
        if self.early_end.take_if(|early_end| *early_end < end).is_some() {
            self.time = None;
        }
    }

    /// The signals that it has computed.
    pub fn signals(&self) -> &[f64] {
        let all = self.evaluator.signals();
        &all[..self.early_end.unwrap_or(all.len())]
    }
}

impl Trajectory {
    pub fn new(model: Arc<CompiledModel>, context: Context, driver: StepDriver) -> Self {
        Self {
            evaluator: Evaluator::new(&model),
            matrices: Matrices::default(),
            needs_assembly: true,
            written: WrittenStates::new(&model),
            read: OnceCell::new(),
            spare: Cell::new(None),
            model,
            context,
            driver,
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            driver: self.driver.try_clone()?,
            model: self.model.clone(),
            context: self.context.clone(),
            evaluator: self.evaluator.clone(),
            matrices: self.matrices.clone(),
            needs_assembly: self.needs_assembly,
            written: self.written.clone(),
            read: OnceCell::new(),
            spare: Cell::new(None),
        })
    }

    pub fn equations(&self) -> Equations<'_> {
        Equations::new(&self.model, &self.context.held)
    }

    /// Lends the driver the model and the accepted point.
    #[inline]
    pub fn drive<T>(&mut self, work: impl FnOnce(&mut StepDriver, Present) -> T) -> T {
        let (mut system, time, states) =
            System::bind(&self.model, &mut self.context, &mut self.evaluator, &mut self.matrices);
        work(&mut self.driver, Present { model: &mut system, time, states })
    }

    /// Drops all that was derived from the context.
    pub fn invalidate(&mut self) {
        self.driver.invalidate();
        self.evaluator.forget_inputs();
        self.forget_reads();
        self.needs_assembly = true;
    }

    pub fn forget_reads(&mut self) {
        if let Some((evaluator, _)) = self.read.take() {
            self.spare.set(Some(evaluator));
        }
    }

    /// Makes the storage that a stepper needs.
    pub fn prepare_for(&mut self, capabilities: Capabilities) -> Result<()> {
        self.drive(|_, at| match (capabilities.is_second_order, capabilities.is_implicit) {
            (true, true) => at.model.second_order().map(drop),
            (true, false) => at.model.prepare_pairs(),
            (false, true) => {
                let slots = capabilities.complex_slots.min(COMPLEX_SLOTS);
                at.model.prepare_matrix().map(|matrix| matrix.make_slots(slots))
            }
            (false, false) => Ok(()),
        })
    }

    /// Readies a new or reset run. A point that cannot be evaluated is left for the first advance
    /// to report, as the host may yet change it; a fault in an object's code is not.
    pub fn begin(&mut self) -> Result<()> {
        self.drive(|driver, mut at| driver.restart_if_needed(&mut at));
        let mut evaluated = self.assemble_if_needed().and_then(|()| self.publish_derivatives());
        let is_implicit = self.driver.stepper().capabilities().is_implicit;
        if evaluated.is_ok()
            && (is_implicit || self.model.jacobian_policy == JacobianPolicy::Analytic)
        {
            // This finds missing blocks and wrong patterns before the run.
            evaluated = self.analyse(|model, evaluator, point| evaluator.try_blocks(model, point));
        }
        evaluated.or_else(|error| match error.kind() {
            ErrorKind::NotFinite | ErrorKind::Rejected | ErrorKind::ObjectFailed => Ok(()),
            _ => Err(error),
        })
    }

    /// The time at which the accepted point is evaluated: just before a timer that has not fired.
    pub fn evaluation_time(&self) -> f64 {
        self.context.time.min(self.driver.step.t_stop)
    }

    /// The error for a setback at the accepted point.
    pub fn explain(&self, setback: Setback) -> Error {
        self.model.explain(setback).at_time(self.context.time)
    }

    /// Makes the evaluator hold the signals at the accepted point.
    #[inline]
    pub fn evaluate(&mut self) -> Result<()> {
        if self.driver.step.is_evaluated_at_end() {
            return Ok(());
        }
        let evaluated =
            self.drive(|driver, at| driver.step.evaluate_end(*at.time, at.states, at.model));
        evaluated.map_err(|setback| self.explain(setback))
    }

    /// Makes the algebraic unknowns at the accepted point the start of all solves in the next step.
    #[inline]
    pub fn accept_unknowns(&mut self) -> Result<()> {
        if self.model.has_loops() {
            self.evaluate()?;
            for (guess, scalar) in
                self.context.held.guesses.iter_mut().zip(&self.model.loops.scalars)
            {
                *guess = self.evaluator.signals()[scalar.offset];
            }
        }
        Ok(())
    }

    /// Evaluates the accepted point, and fills the registry's derivatives and noise tangents.
    pub fn publish_derivatives(&mut self) -> Result<()> {
        self.evaluate()?;
        let Context { time, registry, held, .. } = &mut self.context;
        if let Some(rates) = self.driver.step.end_rates() {
            registry.buffer_mut(Buffer::Derivative).copy_from_slice(rates);
        }
        if !self.model.has_noise() {
            return Ok(());
        }
        let buffer = registry.buffer_mut(Buffer::Diffusion);
        let published =
            self.evaluator.publish_noise(&Equations::new(&self.model, held), *time, buffer);
        published.map_err(|setback| self.explain(setback))
    }

    /// Lends the model and its evaluator, which holds the accepted point, to an analysis. One that
    /// evaluates elsewhere must then tell the driver's step.
    pub fn analyse<T>(
        &mut self,
        analysis: impl FnOnce(&Equations, &mut Evaluator, LinearizationPoint) -> Trial<T>,
    ) -> Result<T> {
        self.assemble_if_needed()?;
        self.evaluate()?;
        let step = &self.driver.step;
        let rates = step.end_rates().unwrap_or_default();
        let point = LinearizationPoint {
            time: self.context.time,
            rates,
            time_room: None,
            typical: step.typical_size(),
        };
        let model = Equations::new(&self.model, &self.context.held);
        analysis(&model, &mut self.evaluator, point).map_err(|setback| self.explain(setback))
    }

    /// Puts the states on the constraints. It waits until it is needed, so that a host can write
    /// several states that belong together.
    pub fn assemble_if_needed(&mut self) -> Result<()> {
        if self.needs_assembly && self.model.has_constraints() {
            // After the start, a jump in a motor's speed is an impact and no mistake.
            let stats = self.driver.stats();
            let is_start = stats.steps == 0 && stats.events == 0;
            let time = self.evaluation_time();
            self.driver.step.forget_evaluation();
            self.driver.step.forget_end();
            self.evaluator.workspace.states_mut(&self.model).copy_from_slice(self.context.states());
            let assembled = self.evaluator.assemble(&self.model, &mut self.context.held, time);
            let violations = assembled.map_err(|setback| self.explain(setback))?;
            if is_start {
                violations[0].warn_if_large(&self.model, time, "positions");
                violations[1].warn_if_large(&self.model, time, "velocities");
            } else {
                let states = [self.context.states(), self.evaluator.signals()];
                self.written.check(&self.model, time, states, violations);
            }
            self.written.forget();
            self.context
                .states_mut()
                .copy_from_slice(self.evaluator.workspace.states_mut(&self.model));
            self.forget_reads();
        }
        self.needs_assembly = false;
        Ok(())
    }

    /// Gives the joints' coordinates the values that the bodies have, and changes no other state.
    pub fn measure_coordinates(&mut self) -> Result<()> {
        let before = self.context.states().to_vec();
        self.assemble_if_needed()?;
        let after = self.context.states().to_vec();
        self.context.states_mut().copy_from_slice(&before);
        for own in &self.model.coupling.coordinates {
            self.context.states_mut()[own.state..][..2].copy_from_slice(&after[own.state..][..2]);
        }
        self.invalidate();
        Ok(())
    }

    /// Some scalars of the workspace at the accepted point.
    pub fn read(&self, range: Range<usize>) -> Result<&[f64]> {
        let constants = &self.model.constants;
        if range.start < constants.start {
            return Ok(&self.context.states()[range]);
        }
        if range.start < constants.end {
            return Ok(&self.context.held.inputs[range.start - constants.start..][..range.len()]);
        }
        if self.driver.step.is_evaluated_at_end() {
            return Ok(&self.evaluator.signals()[range]);
        }
        // Computing only now lets a host change many inputs for the price of one evaluation.
        let (evaluator, computed) = self.read.get_or_init(|| {
            let mut evaluator = self.spare.take().unwrap_or_else(|| Evaluator::new(&self.model));
            evaluator.workspace.states_mut(&self.model).copy_from_slice(self.context.states());
            let computed = self.compute_signals(self.context.time, &mut evaluator);
            (evaluator, computed.map_err(|setback| self.explain(setback)))
        });
        computed.clone().map(|()| &evaluator.signals()[range])
    }

    /// Makes `dense` hold the signals at `time`: the present one, or one in the last step.
    ///
    /// Dense output can stray where the model is not defined, although both ends of the step are
    /// good. Cruder interpolation then stays closer to them.
    pub fn evaluate_inside(&mut self, time: f64, dense: &mut DenseEvaluator) -> Result<()> {
        let mut result = self.evaluate_with(Interpolant::Own, time, dense);
        for cruder in [Interpolant::Cubic, Interpolant::Chord] {
            if time < self.context.time && result.as_ref().is_err_and(|setback| !setback.is_fatal())
            {
                result = self.evaluate_with(cruder, time, dense);
                if result.is_ok() && !std::mem::replace(&mut dense.has_warned, true) {
                    log::warn!(
                        "at t = {} the model refuses the dense output, so cruder interpolation is used there",
                        Number(time)
                    );
                }
            }
        }
        dense.time = result.is_ok().then_some(time);
        result.map_err(|setback| self.model.explain(setback).at_time(time))
    }

    /// Ends the last step early, at the point that `dense` holds. `invalidate` must follow.
    pub fn cut_back(&mut self, time: f64, dense: &DenseEvaluator) {
        debug_assert!(dense.time.is_none_or(|own| own == time));
        self.context
            .states_mut()
            .copy_from_slice(&dense.evaluator.signals()[..self.model.state_len()]);
        self.context.time = time;
        self.driver.cut_back(time);
    }

    /// As `evaluate_inside`, but by one interpolant alone.
    pub fn evaluate_with(
        &mut self,
        interpolant: Interpolant,
        time: f64,
        dense: &mut DenseEvaluator,
    ) -> Trial<()> {
        let states = dense.evaluator.workspace.states_mut(&self.model);
        self.drive(|driver, at| {
            driver.interpolate(at, (interpolant, time), &mut dense.displacement, states)
        })?;
        if dense.is_early() {
            dense.evaluator.forget_inputs();
            return dense.evaluator.compute_early_outputs(&self.equations(), time);
        }
        self.compute_signals(time, &mut dense.evaluator)
    }

    /// Completes another evaluator, which has its states.
    fn compute_signals(&self, time: f64, evaluator: &mut Evaluator) -> Trial<()> {
        evaluator.forget_inputs();
        evaluator.ensure_inputs(&self.equations());
        evaluator.compute_outputs(&self.equations(), time)
    }
}
