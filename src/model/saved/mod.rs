//! A model's changing parts under their names, as a checkpoint holds them.

mod matrices;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use matrices::Matrices;

use super::schedule::Work;
use super::{Plan, PortRef};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::Space;

/// Names and widths, each list sorted by name. It is part of the checkpoint format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub objects: Vec<(String, usize)>,
    pub states: Vec<(String, usize)>,
    /// Those that have a constant.
    pub inputs: Vec<(String, usize)>,
    /// `output → input`
    pub wires: Vec<(String, usize)>,
    pub memories: Vec<(String, usize)>,
    pub timers: Vec<(String, usize)>,
    pub constraints: Vec<(String, usize)>,
}

/// The values that go with a [`Layout`], in its order. It is part of the checkpoint format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Portable {
    pub states: Vec<f64>,
    pub inputs: Vec<f64>,
    /// What the model was built with.
    pub first_inputs: Vec<f64>,
    pub memories: Vec<Archive>,
    /// The time that a hook has scheduled, and whether the timer's handler is still to run.
    pub timers: Vec<(Option<f64>, bool)>,
    pub constraints: Vec<bool>,
}

/// A layout, and where in its plan each entry is.
pub(crate) struct Inventory {
    pub layout: Arc<Layout>,
    pub states: Vec<PortRef>,
    /// With the offsets of their constants.
    pub inputs: Vec<(PortRef, usize)>,
    pub cells: Vec<usize>,
    pub timers: Vec<usize>,
    pub constraints: Vec<usize>,
}

fn sorted<T>(mut entries: Vec<((String, usize), T)>) -> (Vec<(String, usize)>, Vec<T>) {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.into_iter().unzip()
}

impl Inventory {
    pub fn new(plan: &Plan) -> Self {
        let directory = &plan.directory;
        let (mut objects, mut states, mut inputs, mut wires) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut cells, mut timers) = (Vec::new(), Vec::new());
        let named = |port| (directory.path(port), directory.width(port));
        for (object, entry) in directory.objects.iter().enumerate() {
            let ((batch, member), own) =
                (plan.locate(object), |name: &str| (format!("{}.{name}", entry.name), 1));
            let interface = &batch.interface;
            let ports =
                |space| interface.public(space).map(move |index| PortRef { object, space, index });
            objects.push(((entry.name.to_string(), 1), ()));
            states.extend(ports(Space::State).map(|port| (named(port), port)));
            for port in ports(Space::Input) {
                let constant = batch.constants[member * interface.inputs.len() + port.index];
                inputs.extend(constant.map(|(offset, _)| (named(port), (port, offset as usize))));
                let (name, width) = named(port);
                wires.extend(
                    plan.sources_of(port).map(|source| {
                        ((format!("{} → {name}", directory.path(source)), width), ())
                    }),
                );
            }
            cells.extend(
                interface
                    .memories
                    .iter()
                    .map(|(name, _)| own(name))
                    .zip(batch.first_cells[member] as usize..),
            );
            timers.extend(
                interface
                    .timers
                    .iter()
                    .map(|timer| own(&timer.name))
                    .zip(batch.first_timers[member] as usize..),
            );
        }
        let constraints = plan
            .coupling
            .constraints
            .iter()
            .map(|constraint| named(constraint.residual))
            .zip(0..)
            .collect();
        let (states, inputs, cells, timers, constraints) =
            (sorted(states), sorted(inputs), sorted(cells), sorted(timers), sorted(constraints));
        let layout = Layout {
            objects: sorted(objects).0,
            states: states.0,
            inputs: inputs.0,
            wires: sorted(wires).0,
            memories: cells.0,
            timers: timers.0,
            constraints: constraints.0,
        };
        Self {
            layout: Arc::new(layout),
            states: states.1,
            inputs: inputs.1,
            cells: cells.1,
            timers: timers.1,
            constraints: constraints.1,
        }
    }
}

impl Layout {
    /// Refuses a saved layout that is not this one. The model may have gained inputs with defaults.
    pub fn check_saved(&self, saved: &Self) -> Result<()> {
        let lists = [
            ("object", &self.objects, &saved.objects),
            ("state", &self.states, &saved.states),
            ("wire", &self.wires, &saved.wires),
            ("constant input", &self.inputs, &saved.inputs),
            ("memory", &self.memories, &saved.memories),
            ("timer", &self.timers, &saved.timers),
            ("constraint", &self.constraints, &saved.constraints),
        ];
        let Some(problem) = lists
            .into_iter()
            .filter(|(_, own, saved)| own != saved)
            .find_map(|(noun, own, saved)| difference(noun, own, saved))
        else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Stored, format!("the checkpoint is of another model: {problem}"))
            .with_help("restore it into the model that saved it; only parameters may differ"))
    }

    /// Whether `values` has as much of everything as is named.
    pub fn fits(&self, values: &Portable) -> bool {
        let scalars = |list: &[(String, usize)]| {
            list.iter().try_fold(0_usize, |sum, (_, width)| sum.checked_add(*width))
        };
        let lists = [
            &self.objects,
            &self.states,
            &self.inputs,
            &self.wires,
            &self.memories,
            &self.timers,
            &self.constraints,
        ];
        lists.iter().all(|list| list.is_sorted())
            && scalars(&self.states) == Some(values.states.len())
            && [scalars(&self.inputs); 2]
                == [values.inputs.len(), values.first_inputs.len()].map(Some)
            && [self.memories.len(), self.timers.len(), self.constraints.len()]
                == [values.memories.len(), values.timers.len(), values.constraints.len()]
    }
}

fn difference(noun: &str, own: &[(String, usize)], saved: &[(String, usize)]) -> Option<String> {
    let width_in = |list: &[(String, usize)], name: &String| {
        list.binary_search_by_key(&name, |(name, _)| name).ok().map(|at| list[at].1)
    };
    let extra = saved.iter().find_map(|(name, width)| match width_in(own, name) {
        None => Some(format!("it has the {noun} `{name}`, which this one lacks")),
        Some(own) => (own != *width)
            .then(|| format!("its {noun} `{name}` has a width of {width}, not {own}")),
    });
    extra.or_else(|| match own.iter().find(|(name, _)| width_in(saved, name).is_none()) {
        _ if noun == "constant input" => None,
        Some((name, _)) => Some(format!("it lacks the {noun} `{name}`")),
        None => Some(format!("it has a {noun} more or fewer times")),
    })
}

impl Plan {
    /// The outputs and states that are wired to an input.
    pub fn sources_of(&self, input: PortRef) -> impl Iterator<Item = PortRef> {
        let offset = self.offset(input);
        let run =
            (offset >= self.constants.end).then(|| self.schedule.run_at(offset).part_at(offset));
        let terms =
            run.filter(|run| run.work == Work::Sum).map(|run| &self.schedule.table[run.rows]);
        let offsets = terms
            .into_iter()
            .flatten()
            .map(|&term| term as usize)
            .chain(terms.is_none().then_some(offset));
        offsets.filter_map(|offset| Some(self.signal_scalar(offset)?.port))
    }
}
