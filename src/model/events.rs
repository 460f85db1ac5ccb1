//! The objects that have events, and the calls of their hooks.

use std::ops::Range;
use std::sync::Arc;

use super::graph::Graph;
use super::plan::Batch;
use super::{Directory, Plan, PortRef, Workspace};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::same_bits;
use crate::object::interface::Space;
use crate::object::{Boundary, Crossing, Effects, Handler, Reader, UNWATCHED};
use crate::stepper::Trial;

/// One object with guards, conditions or timers.
#[derive(Clone)]
pub(crate) struct HandlerEntry {
    pub object: usize,
    pub rank: [u32; 3],
    /// Among the scalars of all triggers.
    pub scalars: Range<usize>,
    pub timers: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Handlers {
    /// In the order in which they run.
    pub entries: Vec<HandlerEntry>,
    /// For each scalar of a trigger. A condition has none.
    pub crossings: Vec<Option<Crossing>>,
    pub has_delayed_inputs: bool,
}

impl Handlers {
    pub(super) fn new(graph: &Graph, directory: &Directory, batches: &[Batch]) -> Result<Self> {
        let mut made = Self::default();
        for batch in batches.iter().filter(|batch| batch.interface.has_events()) {
            let interface = &batch.interface;
            made.has_delayed_inputs |= interface.inputs.iter().any(|input| input.is_delayed);
            for (&object, &timer) in batch.objects.iter().zip(&batch.first_timers) {
                let (first, timer) = (made.crossings.len(), timer as usize);
                made.crossings.extend(
                    interface
                        .triggers
                        .iter()
                        .flat_map(|trigger| trigger.scalars.clone().map(|_| trigger.crossing)),
                );
                let (scalars, timers) =
                    (first..made.crossings.len(), timer..timer + interface.timers.len());
                made.entries.push(HandlerEntry { object, rank: [0; 3], scalars, timers });
            }
        }
        let objects: Vec<usize> = made.entries.iter().map(|entry| entry.object).collect();
        let ranks = super::order::ranks(graph, directory, &objects)?;
        made.entries.iter_mut().zip(ranks).for_each(|(entry, rank)| entry.rank = rank);
        made.entries.sort_by_key(|entry| entry.rank);
        Ok(made)
    }
}

/// What a handler reads and writes.
pub(crate) struct Moment<'a> {
    pub time: f64,
    pub workspace: &'a Workspace,
    /// The workspace's values before any handler ran, if some input is delayed.
    pub before: &'a [f64],
    pub states: &'a mut [f64],
    pub fired: &'a [i8],
    pub effects: &'a mut Effects,
}

impl Plan {
    /// Writes the scalars of all triggers, at the point that `workspace` holds.
    pub fn compute_guards(
        &self,
        time: f64,
        workspace: &mut Workspace,
        mut out: &mut [f64],
        step_is_fixed: bool,
    ) -> Trial<()> {
        for batch in self.batches.iter().filter(|batch| !batch.interface.triggers.is_empty()) {
            let out_len = batch.interface.trigger_len();
            let out = out.split_off_mut(..out_len * batch.objects.len()).unwrap_or_default();
            self.run_hook(
                batch,
                |store, call| store.guards(call, step_is_fixed),
                (time, workspace),
                out,
            )?;
            if let Some(bad) = out
                .iter()
                .position(|value| value.is_nan() && value.to_bits() != UNWATCHED.to_bits())
            {
                return Err(self
                    .guard_error(
                        batch.objects[bad / out_len],
                        bad % out_len,
                        ErrorKind::NotFinite,
                        "is NaN",
                    )
                    .into());
            }
        }
        Ok(())
    }

    /// The name of the trigger that one of an object's scalars belongs to, and its index there.
    pub fn trigger_name(&self, object: usize, scalar: usize) -> (&Arc<str>, usize) {
        let triggers = &self.directory.interface(object).triggers;
        let trigger = &triggers[triggers.partition_point(|trigger| trigger.scalars.end <= scalar)];
        (&trigger.name, scalar - trigger.scalars.start)
    }

    /// "the guard `ball.Floor` " and then `problem`.
    pub fn guard_error(
        &self,
        object: usize,
        scalar: usize,
        kind: ErrorKind,
        problem: &str,
    ) -> Error {
        let (owner, (name, index)) =
            (&self.directory.objects[object].name, self.trigger_name(object, scalar));
        let is_wide = index > 0
            || self
                .directory
                .interface(object)
                .triggers
                .iter()
                .any(|trigger| trigger.name == *name && trigger.scalars.len() > 1);
        let index = if is_wide { format!("[{index}]") } else { String::new() };
        Error::new(kind, format!("the guard `{owner}.{name}{index}` {problem}"))
            .with_object(owner)
            .with_item(name)
    }

    /// Runs one object's `event` hook. It says whether that changed the object's states or
    /// constraints, which after an error stay as they were.
    pub fn run_handler(&mut self, entry: &HandlerEntry, moment: Moment) -> Result<Changes> {
        let Moment { time, workspace, before, states, fired, effects } = moment;
        let (object, place) = (entry.object, &self.directory.objects[entry.object]);
        let (batch, member) = (&self.batches[place.batch], place.member);
        let own =
            batch.first_state(member)..batch.first_state(member) + batch.interface.state_len();
        let (old, new) = (&workspace.values[own.clone()], &mut states[own]);
        let frame = batch.frame(&workspace.faults, &self.nans);
        let reader = Reader::new(&workspace.values, batch.row(member), &frame);
        let boundary = Boundary {
            time,
            name: &place.name,
            reader,
            stores: &mut self.stores,
            shadow: None,
            effects,
            unused_by: None,
        };
        let (before, fired) =
            (Reader::new(before, batch.row(member), &frame), &fired[entry.scalars.clone()]);
        let result = batch.store.event(
            member,
            &mut Handler { boundary, interface: &batch.interface, before, states: new, fired },
        );

        let mut changes = Changes::default();
        let result = self.conclude(object, result, &workspace.faults).and_then(|()| {
            for (index, state) in batch.interface.states.iter().enumerate() {
                let new = &mut new[state.scalars.clone()];
                if !same_bits(&old[state.scalars.clone()], new) {
                    self.directory
                        .check_state(PortRef { object, space: Space::State, index }, new)?;
                    changes.is_jump = true;
                    if !state.declaration.is_discrete() {
                        let mut pairs = batch.interface.pairs.iter();
                        changes.moves_continuous_state = true;
                        changes.moves_first_order_state |=
                            pairs.all(|pair| ![pair.position, pair.velocity].contains(&index));
                    }
                }
            }
            Ok(())
        });
        if let Err(error) = result {
            new.copy_from_slice(old);
            effects.switches.clear();
            return Err(error.at_time(time));
        }
        for (index, is_active) in effects.switches.drain(..) {
            let residual = PortRef { object, space: Space::Output, index };
            for constraint in self
                .coupling
                .constraints
                .iter_mut()
                .filter(|constraint| constraint.residual == residual)
            {
                changes.is_jump |=
                    std::mem::replace(&mut constraint.is_active, is_active) != is_active;
            }
        }
        Ok(changes)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Changes {
    pub is_jump: bool,
    pub moves_continuous_state: bool,
    /// One that is neither a position nor a velocity.
    pub moves_first_order_state: bool,
}
