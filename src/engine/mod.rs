//! The time loop, and what a host program can do between its steps.

mod advance;
mod builder;
mod checkpoint;
mod constraints;
mod drawing;
mod events;
mod graph;
mod headway;
mod host;
mod noise;
mod observer;
mod pacing;
mod present;
mod read;
mod restore;
mod sampling;
mod signal;
mod sizer;
mod times;
mod tries;

use std::any::Any;
use std::cell::{Cell, OnceCell};

pub use advance::{Budget, Outcome};
pub use builder::EngineBuilder;
pub use checkpoint::Checkpoint;
pub use events::{Event, EventKind};
pub use observer::{Flow, Observer, ObserverId, Sample};
pub use pacing::Pacer;
pub use signal::{Signal, SignalName, Signals};
pub use times::OutputTimes;

use crate::error::Result;
use crate::model::{Drawing, HookUsers, Inventory, Model, System, Workspace};
use crate::object::{Effects, Shadow};
use crate::registry::StateRegistry;
use crate::stepper::{Integration, Stats, Stepper};

/// Advances a [`Model`] in time.
///
/// A step runs `pre_ode`, tries until one try is accepted, cuts back to the first guard that
/// fires, samples the observers, and runs `accepted_step` and the event handlers.
///
/// The engine lands exactly on each target and never evaluates the model beyond
/// it. After a failure it holds the last accepted state, which the host may change and go on from.
pub struct Engine {
    id: u32,
    system: System,
    registry: StateRegistry,
    integration: Integration,
    stepper: Box<dyn Stepper>,
    /// Where the steps of a large model are taken.
    pool: Option<crate::linalg::threads::Pool>,
    sizer: sizer::Sizer,
    headway: headway::Headway,
    pre_ode_users: HookUsers,
    accepted_step_users: HookUsers,
    /// Some point has been rejected, so the end of each step is evaluated before it is accepted.
    checks_ends: bool,
    needs_restart: bool,
    /// The states may be off the constraints.
    needs_assembly: bool,
    /// Dense output is there for the step that led to the present state.
    has_last_step: bool,
    /// The counters when the last step began.
    stats_before_step: Stats,
    last_step_stats: Stats,
    observers: Vec<Option<observer::Attached>>,
    /// The observers have had their turn at this time.
    sampled_at: Option<f64>,
    /// The time of the checkpoint that the engine holds, until it moves on.
    restored_at: Option<f64>,
    events: events::Events,
    effects: Effects,
    prober: crate::stepper::Prober,
    /// It is made when something first draws.
    drawing: Option<Box<Drawing>>,
    /// The names that checkpoints go by. It is made when first needed.
    inventory: OnceCell<Inventory>,
    shadow: Shadow,
    /// Where points inside a step are evaluated. It is made when first needed.
    probe: Option<sampling::Probe>,
    /// The signals at the accepted state, when a read has had to compute them,
    reread: OnceCell<(Workspace, Result<()>)>,
    /// and the storage for that between reads.
    spare: Cell<Option<Workspace>>,
    original: host::Original,
}

impl Engine {
    /// Starts to configure an engine for a model.
    pub fn builder(model: Model) -> EngineBuilder {
        EngineBuilder::new(model)
    }

    /// The time of the accepted state.
    pub fn time(&self) -> f64 {
        self.integration.end.time
    }

    /// The work done since the engine was built or reset.
    pub fn stats(&self) -> Stats {
        self.integration.stats
    }

    /// The work of the last accepted step, its failed tries included.
    pub fn last_step_stats(&self) -> Stats {
        self.last_step_stats
    }

    /// The accepted states, named `object.State`, in an order that is not promised. The
    /// derivatives are those at the end of the last advance.
    pub fn registry(&self) -> &StateRegistry {
        &self.registry
    }

    pub(crate) fn check_reach(&self, end: f64) -> Result<()> {
        self.sizer.limits.check_reach(end)
    }

    /// The name of the method in use.
    pub fn method(&self) -> &str {
        self.stepper.name()
    }

    /// The stepper, if it has this type.
    pub fn stepper<S: Stepper>(&self) -> Option<&S> {
        (&*self.stepper as &dyn Any).downcast_ref()
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Engine");
        fields.field("time", &self.time()).field("method", &self.method());
        fields.field("stats", &self.stats()).finish_non_exhaustive()
    }
}
