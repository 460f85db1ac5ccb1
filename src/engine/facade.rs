//! The engine's parts, and the questions that need only one of them.

use std::any::Any;
use std::collections::BTreeMap;

use super::driver::{StepDriver, StepLimits};
use super::observers::ObserverSet;
use super::simulation::Simulation;
use crate::error::Result;
use crate::registry::StateRegistry;
use crate::stepper::{Stats, Stepper};
use crate::system::{CompiledModel, Context, Replacement};

/// Advances a [`Model`](crate::Model) in time.
///
/// A step runs `pre_ode`, tries until one try is accepted, cuts back to the first guard that
/// fires, samples the observers, and runs `accepted_step` and the event handlers.
///
/// The engine lands exactly on each target and never evaluates the model beyond
/// it. After a failure it holds the last accepted state, which the host may change and go on from.
#[doc(alias("simulator", "simulation"))]
pub struct Engine {
    pub(super) simulation: Simulation,
    pub(super) observers: ObserverSet,
    pub(super) initial: Initial,
    /// Room to normalise a state that the host writes.
    pub(super) scratch: Vec<f64>,
}

/// The engine as it was built, which a reset brings back.
pub(super) struct Initial {
    pub context: Context,
    pub limits: StepLimits,
    /// It is kept here once the host has replaced it.
    pub stepper: Option<Box<dyn Stepper>>,
    /// The latest replacement of each object that the host has reconfigured, which a reset may keep.
    pub replacements: BTreeMap<usize, Replacement>,
}

impl Engine {
    /// The time of the accepted state.
    pub fn time(&self) -> f64 {
        self.context().time
    }

    /// The work done since the engine was built or reset.
    pub fn stats(&self) -> Stats {
        self.driver().stats()
    }

    /// The work of the last accepted step, its failed tries included.
    pub fn last_step_stats(&self) -> Stats {
        self.driver().last_step_stats()
    }

    /// The accepted states, named `object.State`, in an order that is not promised. The
    /// derivatives are those at the end of the last advance.
    pub fn registry(&self) -> &StateRegistry {
        &self.context().registry
    }

    /// The name of the method in use.
    pub fn method(&self) -> &str {
        self.driver().stepper().name()
    }

    /// The stepper, if it has this type.
    pub fn stepper<S: Stepper>(&self) -> Option<&S> {
        (self.driver().stepper() as &dyn Any).downcast_ref()
    }

    /// Who stopped the last advance and why, if an object did.
    pub fn stop_reason(&self) -> Option<&str> {
        self.simulation.stop.as_deref()
    }

    /// The names of the Wiener processes, sorted.
    pub fn noise_sources(&self) -> &[String] {
        &self.model().noise.sources.names
    }

    pub(crate) fn check_reach(&self, end: f64) -> Result<()> {
        self.driver().limits().check_reach(end)
    }

    pub(crate) fn model(&self) -> &CompiledModel {
        &self.simulation.trajectory.model
    }

    pub(super) fn context(&self) -> &Context {
        &self.simulation.trajectory.context
    }

    pub(super) fn driver(&self) -> &StepDriver {
        &self.simulation.trajectory.driver
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Engine");
        fields.field("time", &self.time()).field("method", &self.method());
        fields.field("stats", &self.stats()).finish_non_exhaustive()
    }
}
