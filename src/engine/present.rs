//! Lends the model, evaluated at the accepted state, to an analysis.

use super::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Differential, Place, Plan, System};
use crate::registry::Buffer;
use crate::stepper::{Dynamics, Integration, Trial};

/// The accepted point.
pub(crate) struct Present<'a>(&'a mut Integration);

impl Present<'_> {
    pub fn time(&self) -> f64 {
        self.0.end.time
    }

    pub fn rates(&self) -> &[f64] {
        &self.0.end.rates
    }

    pub fn place(&self, time_room: Option<f64>) -> Place<'_> {
        Place { time: self.time(), rates: self.rates(), time_room, typical: self.0.typical_size() }
    }

    /// Says that the model is about to be evaluated elsewhere.
    pub fn disturb(&mut self) {
        self.0.end.is_loaded = false;
    }

    /// Makes the trial states the present ones, moved by `displacement`.
    pub fn displace(&mut self, displacement: &[f64], system: &mut System) {
        self.disturb();
        self.0.geometry.retract(&self.0.end.states, displacement, system.trial_states());
    }
}

impl Engine {
    pub(crate) fn at_present<T>(
        &mut self,
        analyse: impl FnOnce(&mut System, Present) -> Trial<T>,
    ) -> Result<T> {
        self.assemble_if_needed()?;
        let loaded = self.integration.load_end(&mut self.system);
        let result =
            loaded.and_then(|()| analyse(&mut self.system, Present(&mut self.integration)));
        result.map_err(|setback| self.explain(setback))
    }

    /// Refuses an analysis of a model whose accelerations come from a solve.
    pub(crate) fn require_uncoupled(&self, analysis: &str) -> Result<()> {
        if !self.system.plan.is_coupled() {
            return Ok(());
        }
        let message = format!(
            "{analysis} is not available for a model with constraints, mass blocks or acceleration outputs"
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Warns that an analysis of the derivatives is blind to what changes between steps.
    pub(crate) fn warn_of_held_objects(&self, analysis: &str) {
        let directory = &self.system.plan.directory;
        let mut held = (0..directory.objects.len()).filter(|&object| {
            let interface = directory.interface(object);
            !interface.memories.is_empty()
                || interface.states.iter().any(|state| state.declaration.is_discrete())
        });
        let Some(first) = held.next() else { return };
        let others = match held.count() {
            0 => String::new(),
            count => format!(" and of {count} more"),
        };
        log::warn!(
            "{analysis} holds the memory and the discrete states of `{}`{others} as they are: no signal passes a delay or a sampled object",
            directory.objects[first].name
        );
    }

    /// The blocks that were last found.
    pub(crate) fn derivatives(&mut self) -> Result<(&Plan, &mut Differential)> {
        self.system.plan_and_differential()
    }

    /// Writes all states, as a jump.
    pub(crate) fn set_states(&mut self, states: &[f64]) {
        self.integration.end.states.copy_from_slice(states);
        self.registry.buffer_mut(Buffer::State).copy_from_slice(states);
        self.jump();
    }
}
