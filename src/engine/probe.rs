//! Evaluates a model at a chosen point, without stepping.

use std::sync::Arc;

use super::changes::{check_time, write_input, write_state};
use super::{Engine, SignalName, Signals};
use crate::compile::compile;
use crate::error::Result;
use crate::model::Model;
use crate::object::SimObject;
use crate::object::interface::Space;
use crate::system::{CompiledModel, Context, Equations, Evaluator};

/// Gives a model's derivatives and outputs at a time, states and inputs of your choice.
///
/// It takes no step and runs no event handler, so memory stays as it is and states are not moved
/// onto constraints. That makes a unit test of one object a few lines:
///
/// ```
/// use simobject::engine::Probe;
/// use simobject::library::{LowPass, LowPassParams};
///
/// let mut probe = Probe::of::<LowPass>("filter", LowPassParams::new(4.0))?;
/// probe.set_input("filter.In", &[3.0])?;
/// probe.set_state("filter.Out", &[1.0])?;
/// assert_eq!(probe.derivative("filter.Out")?, [8.0]);
/// assert_eq!(probe.read("filter.Out")?, [1.0]);
/// # Ok::<(), simobject::Error>(())
/// ```
#[doc(alias("test harness", "right-hand side"))]
#[derive(Clone)]
pub struct Probe {
    model: Arc<CompiledModel>,
    context: Context,
    evaluator: Evaluator,
    rates: Vec<f64>,
    /// The evaluator and the rates are those of the context.
    is_evaluated: bool,
}

impl Engine {
    /// A probe that starts at the engine's present time, states, inputs and memory. Nothing that is
    /// done with it changes the run.
    pub fn probe(&self) -> Probe {
        Probe::at(self.simulation.trajectory.model.clone(), self.context().clone())
    }
}

impl Probe {
    /// A probe of a whole model, which starts at time 0 and its initial states.
    ///
    /// # Errors
    ///
    /// If the model is not wired completely, or an object's set-up fails. For a model whose algebraic
    /// loops are to be solved, build an engine and use [`Engine::probe`].
    pub fn new(model: Model) -> Result<Self> {
        let (model, context) = compile(model, 0.0, false)?;
        Ok(Self::at(Arc::new(model), context))
    }

    /// A probe of one object under this name. An input without a default starts at zero.
    ///
    /// # Errors
    ///
    /// If the object refuses its parameters, or needs another object's resource. Use
    /// [`new`](Self::new) for one that does.
    pub fn of<T: SimObject>(name: &str, params: T::Params) -> Result<Self> {
        let mut model = Model::new();
        model.add::<T>(name, params)?;
        let interface = model.directory.kinds[0].interface.clone();
        for input in interface.public(Space::Input).map(|index| &interface.inputs[index]) {
            if input.default.is_none() {
                model.set_input(&format!("{name}.{}", input.name), &vec![0.0; input.width])?;
            }
        }
        Self::new(model)
    }

    fn at(model: Arc<CompiledModel>, mut context: Context) -> Self {
        context.held.stores.sides.fill(None);
        Self {
            evaluator: Evaluator::new(&model),
            rates: vec![0.0; model.rate_len()],
            is_evaluated: false,
            model,
            context,
        }
    }

    /// What can be read.
    pub fn signals(&self) -> Signals<'_> {
        Signals { model: &self.model }
    }

    /// Sets the time. Timers count as having passed up to it.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        check_time("time", time)?;
        self.context.set_time(time);
        self.is_evaluated = false;
        Ok(())
    }

    /// Sets a state, as [`Engine::set_state`] does.
    pub fn set_state(&mut self, state: impl SignalName, values: &[f64]) -> Result<()> {
        self.is_evaluated &=
            write_state(&self.model, &mut self.context, state, values, &mut Vec::new())?.is_none();
        Ok(())
    }

    /// Sets a constant input, as [`Engine::set_input`] does.
    pub fn set_input(&mut self, input: impl SignalName, values: &[f64]) -> Result<()> {
        self.is_evaluated &= !write_input(&self.model, &mut self.context, input, values)?;
        Ok(())
    }

    /// An output, a state or an input at the chosen point.
    ///
    /// # Errors
    ///
    /// If there is no such signal, an object rejects the point, or a derivative is not finite.
    pub fn read(&mut self, signal: impl SignalName) -> Result<&[f64]> {
        let range = self.signals().find(signal)?.range();
        self.evaluate()?;
        Ok(&self.evaluator.signals()[range])
    }

    /// A whole state's derivative at the chosen point. For a velocity that is the acceleration, and
    /// for a quaternion the three scalars of its angular velocity.
    ///
    /// # Errors
    ///
    /// If there is no such state, an object rejects the point, or a derivative is not finite.
    pub fn derivative(&mut self, state: impl SignalName) -> Result<&[f64]> {
        let port = self.signals().expect(Space::State, state)?.found.port;
        self.evaluate()?;
        let width = self.model.directory.interface(port.object).states[port.index].rates.len();
        Ok(&self.rates[self.model.first_rate_of(port)..][..width])
    }

    fn evaluate(&mut self) -> Result<()> {
        if !self.is_evaluated {
            let model = Equations::new(&self.model, &self.context.held);
            let time = self.context.time;
            self.evaluator.forget_inputs();
            self.evaluator.ensure_inputs(&model);
            self.evaluator.workspace.states_mut(&model).copy_from_slice(self.context.states());
            let evaluated = self.evaluator.evaluate(&model, time, &mut self.rates);
            evaluated.map_err(|setback| model.explain(setback).at_time(time))?;
            model.bounds.block(self.context.states(), &mut self.rates);
            self.is_evaluated = true;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Probe").field("time", &self.context.time).finish_non_exhaustive()
    }
}
