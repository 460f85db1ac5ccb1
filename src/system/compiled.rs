//! A model in its final arrangement: batches of objects over one workspace.
//!
//! The workspace holds the trial states, then the constant inputs, then every computed signal in
//! the order of the schedule.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::{
    Batch, Constant, Coupling, Directory, Inventory, LoopTable, PortRef, Run, Schedule, Work,
};
use crate::object::interface::{NoiseEntry, OutputSource, Space};
use crate::object::{Crossing, Look};
use crate::registry::Geometry;
use crate::stepper::{PairScalar, Sources, StateBounds};

/// Where the blocks of the objects' Jacobians come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JacobianPolicy {
    /// From the hooks. A missing block is an error that names it.
    Analytic,
    /// From the hooks, and those that are missing by differences.
    #[default]
    Hybrid,
    /// All by differences.
    Numeric,
}

/// All of a model that no run changes. An engine shares it with its forks and probes.
pub(crate) struct CompiledModel {
    /// Signals that were resolved on this model carry it.
    pub id: u32,
    pub directory: Directory,
    /// There is one for each kind of the directory.
    pub batches: Vec<Batch>,
    pub schedule: Schedule,
    /// The constant inputs' place in the workspace. The states lie before it.
    pub constants: Range<usize>,
    pub geometry: Geometry,
    pub bounds: StateBounds,
    pub coupling: Coupling,
    pub loops: LoopTable,
    pub handlers: HandlerTable,
    /// It is empty if the noise is turned off.
    pub noise: NoiseLayout,
    /// Some handler draws random numbers, and the noise is not turned off.
    pub has_draws: bool,
    /// As many NaNs as the widest input has scalars, for a hook that reads what it may not.
    pub nans: Vec<f64>,
    pub scalar_limit: usize,
    pub jacobian_policy: JacobianPolicy,
    /// How many threads take its steps.
    pub threads: usize,
    /// The colour and scale of the objects that have been given them.
    pub looks: HashMap<usize, Look>,
    /// The folder that the paths in parameters are relative to.
    pub folder: PathBuf,
    /// The names that checkpoints go by. They are listed when first needed.
    pub inventory: OnceLock<Inventory>,
}

/// One object with guards, conditions or timers.
pub(crate) struct HandlerEntry {
    pub object: usize,
    /// Handlers run in the order of their ranks, and those of one rank read the same signals.
    pub rank: [u32; 3],
    /// Its place among the scalars of all triggers.
    pub scalars: Range<usize>,
    pub timers: Range<usize>,
}

/// One scalar of a guard or a condition.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TriggerScalar {
    /// The direction in which it is an event. A condition has none.
    pub crossing: Option<Crossing>,
    /// Its place among the model's sides, if it is a switch.
    pub switch: Option<u32>,
    /// The [`Batch::bit`] of its own batch, and of each that feeds it with no state between.
    pub upstream: u64,
}

/// The objects that have events.
#[derive(Default)]
pub(crate) struct HandlerTable {
    /// They are in the order in which they run.
    pub entries: Vec<HandlerEntry>,
    /// The scalars of all guards and conditions.
    pub triggers: Vec<TriggerScalar>,
    /// For each of those scalars, and for each timer, its object's place among `entries`.
    pub of_scalars: Vec<u32>,
    pub of_timers: Vec<u32>,
    pub has_delayed_inputs: bool,
}

/// One declared noise of one object.
pub(crate) struct NoiseTerm {
    pub state: PortRef,
    /// Its place among the object's noises.
    pub index: usize,
    /// Its place among the scalars that the hooks write.
    pub scalars: Range<usize>,
    /// Its place among the finished tangents. Diagonal noise takes a square of them if a policy or
    /// a mass matrix mixes its scalars.
    pub finished: Range<usize>,
}

impl NoiseTerm {
    pub fn is_mixed(&self) -> bool {
        self.finished.len() > self.scalars.len()
    }
}

/// Which Wiener process drives which rates.
#[derive(Default)]
pub(crate) struct NoiseLayout {
    pub sources: Sources,
    pub terms: Vec<NoiseTerm>,
    /// For each entry of `sources`, its place among the finished tangents.
    pub places: Vec<u32>,
}

impl CompiledModel {
    /// The number of scalars in all states.
    pub fn state_len(&self) -> usize {
        self.constants.start
    }

    pub fn has_constraints(&self) -> bool {
        self.coupling.row_count() > 0
    }

    pub fn has_noise(&self) -> bool {
        !self.noise.terms.is_empty()
    }

    /// Whether the accelerations come from a solve.
    pub fn is_coupled(&self) -> bool {
        !self.schedule.solved.is_empty()
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.scalars.is_empty()
    }

    /// Whether some rate depends on unknowns other than the states, so that the Jacobian has a border.
    pub fn is_implicit(&self) -> bool {
        self.coupling.needs_kkt || self.has_loops() || self.has_late_rates()
    }

    /// Whether some rate reads what comes from the solve for accelerations.
    pub fn has_late_rates(&self) -> bool {
        self.batches.iter().any(|batch| batch.is_late)
    }

    /// The unknowns of the implicit equations are the tangents, the multipliers, and from this
    /// index on the algebraic unknowns.
    pub fn first_loop_unknown(&self) -> usize {
        self.rate_len() + self.coupling.row_count()
    }

    /// The number of all those unknowns.
    pub fn unknown_len(&self) -> usize {
        self.first_loop_unknown() + self.loops.scalars.len()
    }

    /// The number of scalars in all derivatives.
    pub fn rate_len(&self) -> usize {
        self.batches.last().map_or(0, |batch| batch.rates.end)
    }

    /// For each rate, whether it is a discrete state's.
    pub fn discrete_rates(&self) -> Vec<bool> {
        let of_batch = |batch: &Batch| {
            let own = (0..batch.interface.rate_len())
                .map(|rate| batch.interface.is_discrete_column(rate));
            own.collect::<Vec<_>>().repeat(batch.objects.len())
        };
        self.batches.iter().flat_map(of_batch).collect()
    }

    /// Whether an object has a guard, a condition or a timer.
    pub fn has_handler(&self, object: usize) -> bool {
        let interface = self.directory.interface(object);
        !(interface.triggers.is_empty() && interface.timers.is_empty())
    }

    /// An object's batch and its place there.
    pub fn locate(&self, object: usize) -> (&Batch, usize) {
        let entry = &self.directory.objects[object];
        (&self.batches[entry.batch], entry.member)
    }

    /// Where a port's value starts in the workspace.
    pub fn offset(&self, port: PortRef) -> usize {
        let (batch, member) = self.locate(port.object);
        let state =
            |index: usize| batch.first_state(member) + batch.interface.states[index].scalars.start;
        match port.space {
            Space::State => state(port.index),
            Space::Input => batch.row(member)[2 + port.index] as usize,
            Space::Output => match batch.interface.outputs[port.index].source {
                OutputSource::State(index) => state(index),
                OutputSource::Group { group, offset } => {
                    batch.groups[member * batch.interface.groups.len() + group] as usize + offset
                }
            },
        }
    }

    /// If a run only copies states, the place of each of an object's scalars among its states.
    pub fn copied_scalars(&self, run: &Run) -> Option<Vec<u32>> {
        let Work::Outputs { batch, group } = run.work else { return None };
        self.batches[batch as usize].interface.copied_scalars(group as usize)
    }

    /// An input's constant, if it has one.
    pub fn constant(&self, input: PortRef) -> Option<Constant> {
        let (batch, member) = self.locate(input.object);
        batch.constants[member * batch.interface.inputs.len() + input.index]
    }

    /// Where the constant at this offset of the workspace is among a context's inputs.
    pub fn input_range(&self, offset: u32, width: usize) -> Range<usize> {
        let start = offset as usize - self.constants.start;
        start..start + width
    }

    /// The index of a state's first rate.
    pub fn first_rate_of(&self, state: PortRef) -> usize {
        let (batch, member) = self.locate(state.object);
        batch.first_rate(member) + batch.interface.states[state.index].rates.start
    }

    pub fn noise_entry(&self, term: &NoiseTerm) -> &NoiseEntry {
        &self.directory.interface(term.state.object).noises[term.index]
    }

    /// Every scalar of every position and velocity pair.
    pub fn pair_scalars(&self) -> Vec<PairScalar> {
        let mut scalars = Vec::new();
        for batch in &self.batches {
            let states = &batch.interface.states;
            for member in 0..batch.objects.len() {
                for pair in &batch.interface.pairs {
                    let (position, velocity, first) =
                        (&states[pair.position], &states[pair.velocity], batch.first_rate(member));
                    scalars.extend((0..velocity.rates.len()).map(|index| PairScalar {
                        position: first + position.rates.start + index,
                        velocity: first + velocity.rates.start + index,
                        speed: batch.first_state(member) + velocity.scalars.start + index,
                    }));
                }
            }
        }
        scalars
    }
}
