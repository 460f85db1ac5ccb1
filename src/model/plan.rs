//! A model in its final arrangement: batches of objects over one workspace.
//!
//! The workspace holds the trial states, then the constant inputs, then every computed signal in
//! the order of the schedule.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{self, AtomicBool};

use super::graph::Graph;
use super::mechanics::Coupling;
use super::schedule::Schedule;
use super::{Directory, Handlers, JacobianPolicy, Model, PortRef, System, Workspace};
use crate::error::Result;
use crate::object::interface::{Interface, OutputSource, Space};
use crate::object::store::Store;
use crate::object::{Faults, Frame, Stores};
use crate::registry::{Buffer, Geometry, StateRegistry};

/// Where an input's constant came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Default,
    Model,
    /// A default that the host has since replaced.
    Host,
}

/// Objects of one type and interface. Each list has the same share for each member.
pub(crate) struct Batch {
    pub store: Box<dyn Store>,
    pub interface: Arc<Interface>,
    pub objects: Vec<usize>,
    pub owners: Vec<u32>,
    pub first_cells: Vec<u32>,
    pub first_timers: Vec<u32>,
    /// What an evaluation needs of the interface, without following pointers.
    pub outline: Outline,
    pub states: Range<usize>,
    pub rates: Range<usize>,
    pub masses: Vec<f64>,
    pub inverse_masses: Vec<f64>,
    /// What a `Reader` takes, with every input readable.
    pub rows: Vec<u32>,
    /// The workspace offset of each group.
    pub groups: Vec<u32>,
    /// The workspace offset of each input's constant.
    pub constants: Vec<Option<(u32, Origin)>>,
    pub reads_time: AtomicBool,
    /// For each group, whether a constraint depends on it in some member.
    pub feeds_constraints: Vec<bool>,
    /// Its `ode` reads what comes from the solve for accelerations.
    pub is_late: bool,
    /// What `ode` reads, if that is less than `rows`.
    pub force_rows: Option<Vec<u32>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub row_len: usize,
    pub rate_len: usize,
    pub has_pairs: bool,
    pub is_point_mass: bool,
}

impl Outline {
    fn of(interface: &Interface) -> Self {
        Self {
            row_len: 2 + interface.inputs.len(),
            rate_len: interface.rate_len(),
            has_pairs: !interface.pairs.is_empty(),
            is_point_mass: interface.is_point_mass(),
        }
    }
}

impl Batch {
    pub fn row_len(&self) -> usize {
        self.outline.row_len
    }

    pub fn row(&self, member: usize) -> &[u32] {
        &self.rows[member * self.row_len()..][..self.row_len()]
    }

    pub fn first_state(&self, member: usize) -> usize {
        self.states.start + member * self.interface.state_len()
    }

    pub fn first_rate(&self, member: usize) -> usize {
        self.rates.start + member * self.interface.rate_len()
    }

    /// Whether any member has read the time so far.
    pub fn reads_time(&self) -> bool {
        self.reads_time.load(atomic::Ordering::Relaxed)
    }

    pub fn frame<'a>(&'a self, faults: &'a Faults, nans: &'a [f64]) -> Frame<'a> {
        Frame { faults, nans, owners: &self.owners, reads_time: &self.reads_time }
    }
}

pub(crate) struct Plan {
    pub directory: Directory,
    /// One for each kind of the directory.
    pub batches: Vec<Batch>,
    pub schedule: Schedule,
    pub stores: Stores,
    pub nans: Vec<f64>,
    /// Their place in the workspace.
    pub constants: Range<usize>,
    pub scalar_limit: usize,
    pub jacobian_policy: JacobianPolicy,
    /// How many threads take its steps.
    pub threads: usize,
    pub geometry: Geometry,
    pub coupling: Coupling,
    pub handlers: Handlers,
    pub(super) looks: super::drawing::Looks,
    pub folder: std::path::PathBuf,
}

impl Plan {
    /// Whether the accelerations come from a solve.
    pub fn is_coupled(&self) -> bool {
        !self.schedule.solved.is_empty()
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

    /// Where an input's constant is in the workspace, if it has one.
    pub fn constant(&mut self, input: PortRef) -> Option<&mut (u32, Origin)> {
        let entry = &self.directory.objects[input.object];
        let batch = &mut self.batches[entry.batch];
        batch.constants[entry.member * batch.interface.inputs.len() + input.index].as_mut()
    }

    fn registry(&self, states: &[f64]) -> Result<StateRegistry> {
        let mut registry = StateRegistry::new();
        for batch in &self.batches {
            let entries = &batch.interface.states;
            let shared: Vec<_> =
                entries.iter().map(|state| Arc::new(state.declaration.clone())).collect();
            for &object in &batch.objects {
                for (index, declaration) in shared.iter().enumerate() {
                    let name = self.directory.path(PortRef { object, space: Space::State, index });
                    registry.declare_new(&name, declaration.clone())?;
                }
            }
        }
        self.declare_noise(&mut registry)?;
        registry.finalize();
        registry.buffer_mut(Buffer::State).copy_from_slice(states);
        Ok(registry)
    }
}

impl Model {
    /// Schedules the model and runs its set-up hooks.
    pub(crate) fn into_system(mut self, start_time: f64) -> Result<(System, StateRegistry)> {
        let (mut batches, mut values) = self.arrange();
        let state_len = values.len();
        let graph = Graph::new(&self, &mut batches, &mut values)?;
        let (schedule, offsets) =
            Schedule::new(&graph, &self.directory, &mut batches, values.len())?;

        let widest =
            batches.iter().flat_map(|batch| &batch.interface.inputs).map(|input| input.width);
        let mut plan = Plan {
            nans: vec![f64::NAN; widest.max().unwrap_or(0)],
            constants: state_len..values.len(),
            handlers: Handlers::new(&graph, &self.directory, &batches)?,
            looks: std::mem::take(&mut self.looks),
            folder: std::mem::take(&mut self.folder),
            directory: std::mem::take(&mut self.directory),
            stores: std::mem::take(&mut self.stores),
            scalar_limit: self.scalar_limit,
            jacobian_policy: JacobianPolicy::default(),
            threads: 1,
            geometry: Geometry::default(),
            coupling: Coupling::default(),
            batches,
            schedule,
        };
        drop(self);
        plan.coupling = Coupling::new(&plan)?;
        plan.stores.timers.iter_mut().for_each(|timer| timer.seek(start_time));
        let mut workspace = Workspace::new(&plan);
        workspace.values[..values.len()].copy_from_slice(&values);

        let order: Vec<usize> =
            plan.batches.iter().flat_map(|batch| batch.objects.clone()).collect();
        order.iter().try_for_each(|&object| plan.shared_resource_setup(object, start_time))?;
        super::fixpoint::solve(&mut plan, &graph, &offsets, start_time, &mut workspace)?;
        drop(graph);
        let states = &workspace.values[..state_len];
        order.iter().try_for_each(|&object| plan.final_setup(object, start_time, states))?;
        let registry = plan.registry(states)?;
        plan.geometry = Geometry::new(&registry);
        Ok((
            System {
                plan,
                workspace,
                differential: None,
                implicit: None,
                second_order: None,
                noise: Default::default(),
            },
            registry,
        ))
    }

    /// Puts batches and their members in the order of the objects' names, so that no sum depends
    /// on the order of adding. Gives the batches and the initial states.
    fn arrange(&mut self) -> (Vec<Batch>, Vec<f64>) {
        let directory = &mut self.directory;
        let mut members = vec![Vec::new(); self.batches.len()];
        for (object, entry) in directory.objects.iter().enumerate() {
            members[entry.batch].push(object);
        }
        let by_name = |a: &usize, b: &usize| {
            natural_order(&directory.objects[*a].name, &directory.objects[*b].name)
        };
        members.iter_mut().for_each(|members| members.sort_by(by_name));
        let kinds = std::mem::take(&mut directory.kinds);
        let mut parts: Vec<_> =
            members.into_iter().zip(self.batches.drain(..)).zip(kinds).collect();
        parts.sort_by(|((a, _), _), ((b, _), _)| by_name(&a[0], &b[0]));

        let (mut batches, mut states, mut rate_len) = (Vec::new(), Vec::new(), 0);
        for ((objects, mut store), kind) in parts {
            let interface = kind.interface.clone();
            directory.kinds.push(kind);
            let old_places: Vec<usize> =
                objects.iter().map(|&object| directory.objects[object].member).collect();
            store.permute(&old_places);
            for (member, &object) in objects.iter().enumerate() {
                (directory.objects[object].batch, directory.objects[object].member) =
                    (batches.len(), member);
            }
            let drafts = || objects.iter().map(|&object| self.drafts[object]);
            let masses = |pool: &[f64]| {
                drafts()
                    .flat_map(|draft| &pool[draft.first_mass..][..interface.mass_len()])
                    .copied()
                    .collect()
            };
            let (first_state, first_rate) = (states.len(), rate_len);
            for draft in drafts() {
                states
                    .extend_from_slice(&self.initial[draft.first_state..][..interface.state_len()]);
            }
            rate_len += objects.len() * interface.rate_len();
            batches.push(Batch {
                store,
                outline: Outline::of(&interface),
                owners: drafts().map(|draft| draft.id).collect(),
                first_cells: drafts().map(|draft| draft.first_cell as u32).collect(),
                first_timers: drafts().map(|draft| draft.first_timer as u32).collect(),
                states: first_state..states.len(),
                rates: first_rate..rate_len,
                masses: masses(&self.masses),
                inverse_masses: masses(&self.inverse_masses),
                rows: Vec::new(),
                groups: Vec::new(),
                constants: Vec::new(),
                reads_time: AtomicBool::new(false),
                feeds_constraints: vec![false; interface.groups.len()],
                is_late: false,
                force_rows: None,
                interface,
                objects,
            });
        }
        (batches, states)
    }
}

/// Orders names with their numbers by value (`m2` before `m10`), which keeps a chain's neighbours
/// next to each other in memory.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    fn parts(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        parts.map(|part| (if part[0].is_ascii_digit() { part.len() } else { 0 }, part))
    }
    parts(a).cmp(parts(b))
}
