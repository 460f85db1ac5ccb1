//! Matches the values of a checkpoint to a model that has changed, by their names.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;

use super::{CompiledModel, Context, Layout, Portable};
use crate::error::{Error, ErrorKind, Result, list_of};
use crate::linalg::same_bits;

/// What sort of thing is [`Unmatched`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnmatchedKind {
    /// An object, with all that it has and the wires to it.
    Object,
    /// A state.
    State,
    /// A wire, named `output → input`.
    Wire,
    /// A value that the host has given a constant input.
    Input,
    /// A memory, or a sequence of random draws.
    Memory,
    /// A timer.
    Timer,
    /// A constraint.
    Constraint,
}

/// Something that only one of a model and a checkpoint has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unmatched {
    /// What it is.
    pub kind: UnmatchedKind,
    /// Its full name.
    pub name: String,
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.kind {
            UnmatchedKind::Object => "object",
            UnmatchedKind::State => "state",
            UnmatchedKind::Wire => "wire",
            UnmatchedKind::Input => "value of",
            UnmatchedKind::Memory => "memory",
            UnmatchedKind::Timer => "timer",
            UnmatchedKind::Constraint => "constraint",
        };
        write!(f, "the {noun} `{}`", self.name)
    }
}

/// What [`Engine::restore_matching`](crate::Engine::restore_matching) has found no match for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestoreReport {
    /// What the checkpoint has, and the model has no place for.
    pub dropped: Vec<Unmatched>,
    /// What the model has, and the checkpoint lacks.
    pub fresh: Vec<Unmatched>,
}

impl RestoreReport {
    /// Whether everything has matched.
    pub fn is_empty(&self) -> bool {
        self.dropped.is_empty() && self.fresh.is_empty()
    }
}

impl fmt::Display for RestoreReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [dropped, fresh] = [&self.dropped, &self.fresh].map(|parts| list_of(parts.iter()));
        write!(f, "dropped from the checkpoint: {dropped}; new in the model: {fresh}")
    }
}

/// Names and widths, sorted by name.
type List = [(String, usize)];

/// The input at the end of a wire, or else the name itself.
fn port_of(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}

fn owner_of(name: &str) -> &str {
    port_of(name).split('.').next().unwrap_or(name)
}

/// Each entry's name, and where its scalars are.
fn places(list: &List) -> impl Iterator<Item = (&str, Range<usize>)> {
    list.iter().scan(0, |end, (name, width)| {
        *end += width;
        Some((&**name, *end - width..*end))
    })
}

fn position(list: &List, name: &str) -> Option<usize> {
    list.binary_search_by_key(&name, |(name, _)| name).ok()
}

/// The two layouts, and the objects whose saved values do not fit.
struct Matcher<'a> {
    own: &'a Layout,
    saved: &'a Layout,
    misfits: BTreeSet<&'a str>,
}

impl Matcher<'_> {
    fn is_kept(&self, name: &str) -> bool {
        let owner = owner_of(name);
        !self.misfits.contains(owner)
            && [self.own, self.saved]
                .iter()
                .all(|layout| position(&layout.objects, owner).is_some())
    }

    /// Copies the values of the entries that match, which have one each.
    fn copy_entries<T: Clone>(&self, list: fn(&Layout) -> &List, from: &[T], to: &mut [T]) {
        for ((name, _), value) in list(self.own).iter().zip(to) {
            if let Some(index) = position(list(self.saved), name).filter(|_| self.is_kept(name)) {
                value.clone_from(&from[index]);
            }
        }
    }

    /// Copies the values of the entries that match, which have as many as their widths.
    fn copy_scalars(&self, list: fn(&Layout) -> &List, from: &[f64], to: &mut [f64]) {
        let saved: HashMap<_, _> = places(list(self.saved)).collect();
        for (name, own) in places(list(self.own)).filter(|(name, _)| self.is_kept(name)) {
            if let Some(saved) = saved.get(name).filter(|saved| saved.len() == own.len()) {
                to[own].copy_from_slice(&from[saved.clone()]);
            }
        }
    }

    /// What `one` has and `other` lacks. An object stands for all of its parts.
    fn unmatched(&self, one: &Layout, other: &Layout) -> Vec<Unmatched> {
        let objects = one.objects.iter().filter(|(name, _)| !self.is_kept(name));
        let mut parts: Vec<Unmatched> = objects
            .map(|(name, _)| Unmatched { kind: UnmatchedKind::Object, name: name.clone() })
            .collect();
        for (kind, one, other) in [
            (UnmatchedKind::State, &one.states, &other.states),
            (UnmatchedKind::Wire, &one.wires, &other.wires),
            (UnmatchedKind::Memory, &one.memories, &other.memories),
            (UnmatchedKind::Timer, &one.timers, &other.timers),
            (UnmatchedKind::Constraint, &one.constraints, &other.constraints),
        ] {
            // A wire to a summed input may be there several times.
            for twins in one.chunk_by(|a, b| a == b).filter(|twins| self.is_kept(&twins[0].0)) {
                let rest = &other[other.partition_point(|entry| *entry < twins[0])..];
                let matched = rest.partition_point(|entry| *entry == twins[0]);
                let extra = twins.iter().skip(matched);
                parts.extend(extra.map(|(name, _)| Unmatched { kind, name: name.clone() }));
            }
        }
        parts
    }
}

impl CompiledModel {
    /// This model's values at `time`: the saved ones that match, and otherwise those of `initial`.
    pub fn match_saved(
        &self,
        (layout, saved): (&Layout, &Portable),
        time: f64,
        initial: &Context,
    ) -> Result<(Portable, RestoreReport)> {
        let own = &*self.inventory().layout;
        let matcher = Matcher { own, saved: layout, misfits: self.misfits(layout, saved, initial) };
        if own.objects != layout.objects
            && !own.objects.iter().any(|(name, _)| matcher.is_kept(name))
        {
            let message = "the checkpoint is of another model: none of its objects is in this one";
            return Err(Error::new(ErrorKind::Stored, message)
                .with_help("objects are matched by their names"));
        }
        let mut start = initial.clone();
        start.set_time(time);
        let mut values = self.pack(&start, initial)?;
        matcher.copy_scalars(|layout| &layout.states, &saved.states, &mut values.states);
        matcher.copy_scalars(|layout| &layout.inputs, &saved.inputs, &mut values.inputs);
        matcher.copy_scalars(
            |layout| &layout.inputs,
            &saved.first_inputs,
            &mut values.first_inputs,
        );
        matcher.copy_scalars(|layout| &layout.unknowns, &saved.guesses, &mut values.guesses);
        matcher.copy_entries(|layout| &layout.memories, &saved.memories, &mut values.memories);
        matcher.copy_entries(|layout| &layout.timers, &saved.timers, &mut values.timers);
        matcher.copy_entries(
            |layout| &layout.constraints,
            &saved.constraints,
            &mut values.constraints,
        );

        for ((name, _), coordinate) in own.coordinates.iter().zip(&mut values.coordinates) {
            match position(&layout.coordinates, name).filter(|_| matcher.is_kept(name)) {
                Some(index) => *coordinate = saved.coordinates[index],
                // A new joint's coordinate follows its bodies, even against its friction.
                None => (coordinate.is_written, coordinate.follows_impact) = ([false; 2], true),
            }
        }

        let mut dropped = matcher.unmatched(layout, own);
        let is_lost = |(name, scalars): &(&str, Range<usize>)| {
            matcher.is_kept(name)
                && position(&own.inputs, name).is_none()
                && !same_bits(&saved.inputs[scalars.clone()], &saved.first_inputs[scalars.clone()])
        };
        let inputs = places(&layout.inputs).filter(is_lost);
        dropped.extend(
            inputs.map(|(name, _)| Unmatched { kind: UnmatchedKind::Input, name: name.to_owned() }),
        );
        Ok((values, RestoreReport { dropped, fresh: matcher.unmatched(own, layout) }))
    }

    /// The objects that have a saved part which they cannot take. Their other parts were made to go
    /// with it, so none is kept.
    fn misfits(&self, layout: &Layout, saved: &Portable, initial: &Context) -> BTreeSet<&str> {
        let inventory = self.inventory();
        let own = &*inventory.layout;
        let mut misfits = BTreeSet::new();

        let inputs = layout.inputs.iter().chain(&layout.wires);
        let widths: HashMap<&str, usize> =
            inputs.map(|(name, width)| (port_of(name), *width)).collect();
        for (name, width) in own.inputs.iter().chain(&own.wires) {
            if widths.get(port_of(name)).is_some_and(|saved| saved != width) {
                misfits.insert(owner_of(name));
            }
        }

        let states: HashMap<_, _> = places(&layout.states).collect();
        for ((name, _), &port) in own.states.iter().zip(&inventory.states) {
            let Some(values) = states.get(&**name).map(|at| &saved.states[at.clone()]) else {
                continue;
            };
            // A state that its policy would move by more than its drift is not of that kind.
            let mut checked = values.to_vec();
            let is_valid = self.directory.check_state(port, &mut checked).is_ok();
            if !is_valid || values.iter().zip(&checked).any(|(a, b)| (a - b).abs() > 1e-6) {
                misfits.insert(owner_of(name));
            }
        }

        for ((name, _), &cell) in own.memories.iter().zip(&inventory.cells) {
            let memory = position(&layout.memories, name).map(|index| &saved.memories[index]);
            if memory.is_some_and(|memory| initial.held.stores.cells[cell].loaded(memory).is_err())
            {
                misfits.insert(owner_of(name));
            }
        }
        misfits
    }
}
