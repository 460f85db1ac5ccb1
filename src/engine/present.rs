//! Lends the model, evaluated at the accepted state, to an analysis.

use std::ops::Range;

use super::Engine;
use super::changes::constant_of;
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::Space;
use crate::stepper::Trial;
use crate::system::jacobian::{BlockJacobian, LinearizationPoint};
use crate::system::{Equations, Evaluator};

impl Engine {
    /// Runs an analysis that leaves the evaluator at the accepted point.
    pub(crate) fn at_present<T>(
        &mut self,
        analysis: impl FnOnce(&Equations, &mut Evaluator, LinearizationPoint) -> Trial<T>,
    ) -> Result<T> {
        self.simulation.trajectory.analyse(analysis)
    }

    /// Runs an analysis that starts at the accepted point, and may evaluate others.
    pub(crate) fn around_present<T>(
        &mut self,
        analysis: impl FnOnce(&Equations, &mut Evaluator, LinearizationPoint) -> Trial<T>,
    ) -> Result<T> {
        let sides = self.context().held.stores.sides.clone();
        self.simulation.release_switches();
        let result = self.at_present(analysis);
        self.simulation.set_sides(&sides);
        self.simulation.trajectory.driver.step.forget_evaluation();
        result
    }

    /// Refuses an analysis of a model whose accelerations come from a solve.
    pub(crate) fn require_uncoupled(&self, analysis: &str) -> Result<()> {
        if !self.model().is_coupled() {
            return Ok(());
        }
        let message = format!(
            "{analysis} is not available for a model with constraints, mass blocks or acceleration outputs"
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Warns that an analysis of the derivatives is blind to what changes between steps.
    pub(crate) fn warn_of_held_objects(&self, analysis: &str) {
        let directory = &self.model().directory;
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
    pub(crate) fn block_jacobian(&mut self) -> Result<&mut BlockJacobian> {
        let trajectory = &mut self.simulation.trajectory;
        Ok(trajectory.evaluator.jacobian(&trajectory.model)?.0)
    }

    /// Where the constants that an input stands for are in the workspace.
    pub(crate) fn constant_ranges(&self, input: &str) -> Result<Vec<Range<usize>>> {
        let signal = self.signals().expect(Space::Input, input)?;
        let range = |&port| {
            let start = constant_of(self.model(), port)?.offset as usize;
            Ok(start..start + signal.width())
        };
        self.model().directory.ports(&signal.found).iter().map(range).collect()
    }

    /// Writes all states, as a jump.
    pub(crate) fn set_states(&mut self, states: &[f64]) {
        self.simulation.trajectory.context.states_mut().copy_from_slice(states);
        self.simulation.jump();
    }
}
