//! Calls the `guards` and `event` hooks.

use std::sync::Arc;

use super::{CompiledModel, Context, Equations, HandlerEntry, PortRef, Workspace};
use crate::error::{Culprit, Error, Result};
use crate::linalg::same_bits;
use crate::object::interface::Space;
use crate::object::{Boundary, Effects, Frame, GuardSettings, Handler, Reader, UNWATCHED};
use crate::registry::Buffer;
use crate::stepper::{StepError, Trial};

/// What a handler reads, and where its requests go.
pub(crate) struct HandlerCall<'a> {
    /// The signals at the event, after the handlers of earlier ranks.
    pub workspace: &'a Workspace,
    /// The signals before any handler ran. They are there only if some input is delayed.
    pub before: &'a [f64],
    /// For each scalar of all triggers, the side that it has fired to, or 0.
    pub fired: &'a [i8],
    pub effects: &'a mut Effects,
}

/// What a handler has changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Changes {
    pub is_jump: bool,
    pub moves_continuous_state: bool,
    /// It has moved a state that is neither a position nor a velocity.
    pub moves_first_order_state: bool,
}

impl Equations<'_> {
    /// Writes the scalars of all triggers, at the point that `workspace` holds.
    pub fn compute_guards(
        &self,
        time: f64,
        workspace: &mut Workspace,
        mut out: &mut [f64],
        settings: GuardSettings,
    ) -> Trial<()> {
        for batch in self.batches.iter().filter(|batch| !batch.interface.triggers.is_empty()) {
            let out_len = batch.interface.trigger_len();
            let out = out.split_off_mut(..out_len * batch.objects.len()).unwrap_or_default();
            self.run_hook(
                batch,
                |store, call| store.guards(call, settings),
                (time, workspace),
                out,
            )?;
            let is_nan = |value: &f64| value.is_nan() && value.to_bits() != UNWATCHED.to_bits();
            if let Some(bad) = out.iter().position(is_nan) {
                let guard = self.trigger_culprit(batch.objects[bad / out_len], bad % out_len);
                return Err(Error::from(StepError::GuardIsNan { guard }).into());
            }
        }
        Ok(())
    }
}

impl CompiledModel {
    /// The name of the trigger that one of an object's scalars belongs to, and its index there.
    pub fn trigger_name(&self, object: usize, scalar: usize) -> (&Arc<str>, usize) {
        let trigger = self.directory.interface(object).trigger_at(scalar);
        (&trigger.name, scalar - trigger.scalars.start)
    }

    /// One of the scalars of an object's triggers, for an error to name.
    pub fn trigger_culprit(&self, object: usize, scalar: usize) -> Culprit {
        let trigger = self.directory.interface(object).trigger_at(scalar);
        Culprit {
            object: self.directory.objects[object].name.to_string(),
            item: trigger.name.to_string(),
            index: (trigger.scalars.len() > 1).then_some(scalar - trigger.scalars.start),
        }
    }

    /// The same for one of the scalars of all triggers.
    pub fn scalar_trigger_culprit(&self, scalar: usize) -> Option<Culprit> {
        let entry = &self.handlers.entries[*self.handlers.of_scalars.get(scalar)? as usize];
        Some(self.trigger_culprit(entry.object, scalar - entry.scalars.start))
    }

    /// Runs one object's `event` hook. After an error its states and constraints are as they were.
    pub fn run_handler(
        &self,
        entry: &HandlerEntry,
        context: &mut Context,
        call: HandlerCall,
    ) -> Result<Changes> {
        let HandlerCall { workspace, before, fired, effects } = call;
        let Context { time, registry, held, noise } = context;
        let object = entry.object;
        let (batch, member) = self.locate(object);
        let own =
            batch.first_state(member)..batch.first_state(member) + batch.interface.state_len();
        let old = &workspace.values[own.clone()];
        let new = &mut registry.buffer_mut(Buffer::State)[own];
        let faults = &workspace.faults;
        let frame = Frame {
            faults,
            nans: &self.nans,
            owners: &batch.owners,
            reads_time: &held.reads_time[batch.index].0,
        };
        let mut handler = Handler {
            boundary: Boundary {
                time: *time,
                object,
                name: &self.directory.objects[object].name,
                reader: Reader::new(&workspace.values, batch.row(member), &frame),
                stores: &mut held.stores,
                shadow: None,
                effects,
                unused_by: None,
            },
            interface: &batch.interface,
            before: Reader::new(before, batch.row(member), &frame),
            states: new,
            fired: &fired[entry.scalars.clone()],
            seed: self.has_draws.then(|| noise.key()),
        };
        let result = held.parameters[batch.index].objects.object(member).event(&mut handler);
        let checked = self
            .conclude(object, result, faults)
            .and_then(|()| self.check_new_states(object, old, new));
        let mut changes = checked.map_err(|error| {
            new.copy_from_slice(old);
            effects.switches.clear();
            error.at_time(*time)
        })?;
        let paired = batch.interface.pairs.iter().flat_map(|pair| [pair.position, pair.velocity]);
        for scalars in paired.map(|state| batch.interface.states[state].scalars.clone()) {
            if !same_bits(&old[scalars.clone()], &new[scalars.clone()]) {
                held.writes.note(&self.coupling, batch.first_state(member) + scalars.start, false);
            }
        }
        for (index, is_active) in effects.switches.drain(..) {
            let residual = PortRef { object, space: Space::Output, index };
            let mut constraints = self.coupling.constraints.iter();
            if let Some(constraint) = constraints.find(|constraint| constraint.residual == residual)
            {
                let has_changed = held.switch_constraint(constraint.index, is_active);
                changes.is_jump |= has_changed;
                held.writes.is_impact |= has_changed && is_active;
            }
        }
        Ok(changes)
    }

    /// Checks and normalises the states that a handler has written.
    fn check_new_states(&self, object: usize, old: &[f64], new: &mut [f64]) -> Result<Changes> {
        let interface = self.directory.interface(object);
        let mut changes = Changes::default();
        for (index, state) in interface.states.iter().enumerate() {
            let new = &mut new[state.scalars.clone()];
            if same_bits(&old[state.scalars.clone()], new) {
                continue;
            }
            self.directory.check_state(PortRef { object, space: Space::State, index }, new)?;
            changes.is_jump = true;
            if !state.declaration.is_discrete() {
                let mut pairs = interface.pairs.iter();
                changes.moves_continuous_state = true;
                changes.moves_first_order_state |=
                    pairs.all(|pair| ![pair.position, pair.velocity].contains(&index));
            }
        }
        Ok(changes)
    }
}
