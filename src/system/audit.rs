//! Warns of mistakes in objects that would otherwise pass in silence.
//!
//! Each check calls a hook of one member of a batch once or twice, in scratch storage.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;

use super::{Batch, Equations};
use crate::object::store::Call;
use crate::object::{Boundary, Effects, Faults, Frame, Handler, KEEP_PAIR_HANDLES, Reader, Stores};

/// The first member of a batch, with a copy of its states and then its inputs.
struct Subject<'a> {
    model: &'a Equations<'a>,
    batch: &'a Batch,
    time: f64,
    values: Vec<f64>,
    row: Vec<u32>,
}

impl Equations<'_> {
    /// Checks each batch at the point that has these `signals`.
    pub fn warn_of_mistakes(&self, time: f64, signals: &[f64]) {
        let mut stores = None;
        for batch in &self.batches {
            let mut subject = Subject::new(self, batch, time, signals);
            subject.check_guards();
            subject.check_pairs();
            if !batch.interface.has_events() {
                subject.check_event(stores.get_or_insert_with(|| self.held.stores.clone()));
            }
            subject.check_groups();
            subject.check_copies();
        }
    }
}

impl<'a> Subject<'a> {
    fn new(model: &'a Equations, batch: &'a Batch, time: f64, signals: &[f64]) -> Self {
        let mut values = signals[batch.first_state(0)..][..batch.interface.state_len()].to_vec();
        let mut row = vec![0, 0];
        for (&offset, input) in batch.row(0)[2..].iter().zip(&batch.interface.inputs) {
            row.push(values.len() as u32);
            values.extend_from_slice(&signals[offset as usize..][..input.width]);
        }
        Self { model, batch, time, values, row }
    }

    fn warn(&self, message: std::fmt::Arguments) {
        log::warn!("{}: {message}", self.model.directory.describe(self.batch.objects[0]));
    }

    /// Lends a frame whose faults and reads of the time count for nothing, and says whether it had none.
    fn with_frame<T>(&self, work: impl FnOnce(&Frame) -> T) -> (T, bool) {
        let faults = &Faults::default();
        let frame =
            Frame { reads_time: &AtomicBool::new(true), ..self.model.frame(self.batch, faults) };
        (work(&frame), faults.take().is_none())
    }

    /// Calls an evaluation hook that writes `out_len` scalars. They come back unless it had a fault.
    fn call<T>(&self, out_len: usize, hook: impl FnOnce(Call) -> T) -> (T, Option<Vec<f64>>) {
        let mut out = vec![0.0; out_len];
        let (result, is_sound) = self.with_frame(|frame| {
            hook(Call {
                time: self.time,
                values: &self.values,
                rows: &self.row,
                row_len: self.row.len(),
                out: &mut out,
                out_len,
                spill: &mut Vec::new(),
                frame,
                stores: &self.model.held.stores,
            })
        });
        (result, is_sound.then_some(out))
    }

    fn check_guards(&self) {
        let interface = &self.batch.interface;
        let object = self.model.object(self.batch.objects[0]);
        if let Some(trigger) = interface.triggers.first()
            && !self.call(interface.trigger_len(), |call| object.implements_guards(call)).0
        {
            self.warn(format_args!(
                "it declares `{}` but has no `guards` hook, so that never fires",
                trigger.name
            ));
        }
    }

    fn check_pairs(&self) {
        let interface = &self.batch.interface;
        if interface.pairs.is_empty() {
            return;
        }
        let object = self.model.object(self.batch.objects[0]);
        let mut written = vec![false; interface.states.len()];
        self.call(interface.rate_len(), |call| object.mark_written_states(call, &mut written));
        for pair in &interface.pairs {
            for (state, outcome) in
                [(pair.position, "is ignored"), (pair.velocity, "is taken as a force")]
            {
                if written[state] {
                    self.warn(format_args!(
                        "it writes `{}` through a handle from before `pair`, and that {outcome}; {KEEP_PAIR_HANDLES}",
                        interface.states[state].name
                    ));
                }
            }
        }
    }

    /// A hook that returns without a look at its argument is the default one, or knows that this
    /// object has nothing to handle.
    fn check_event(&self, stores: &mut Stores) {
        // The hook may count on a trigger, and panic without one.
        if !cfg!(panic = "unwind") {
            return;
        }
        let object = self.batch.objects[0];
        let mut effects = Effects::default();
        let mut states = self.values[..self.batch.interface.state_len()].to_vec();
        self.with_frame(|frame| {
            let reader = Reader::new(&self.values, &self.row, frame);
            let name = &self.model.directory.objects[object].name;
            let boundary = Boundary {
                time: self.time,
                object,
                name,
                reader,
                stores,
                shadow: None,
                effects: &mut effects,
                unused_by: None,
            };
            let mut handler = Handler {
                boundary,
                interface: &self.batch.interface,
                before: reader,
                states: &mut states,
                fired: &[],
                seed: None,
            };
            let _ =
                catch_unwind(AssertUnwindSafe(|| self.model.object(object).event(&mut handler)));
        });
        if effects.handler_was_used.get() {
            self.warn(format_args!("it has an `event` hook but declares no guard, condition or timer, so that never runs"));
        }
    }

    /// Moves each state that a group has not declared, and sees whether the group's outputs follow.
    fn check_groups(&mut self) {
        let (model, batch) = (self.model, self.batch);
        let interface = &batch.interface;
        if interface.groups.len() < 2 {
            return;
        }
        // A point at rest hides many terms.
        for state in interface.states.iter().filter(|state| !state.declaration.is_discrete()) {
            self.nudge(state.scalars.clone());
        }
        self.nudge(interface.state_len()..self.values.len());
        for (index, group) in
            interface.groups.iter().enumerate().skip(1).filter(|(_, group)| group.width > 0)
        {
            let outputs = |subject: &Self| {
                subject
                    .call(group.width, |call| model.parameters(batch).objects.outputs(index, call))
                    .1
            };
            let states = interface.states.iter().enumerate();
            let undeclared = states.filter(|(at, state)| {
                !state.declaration.is_discrete() && !group.states.contains(at)
            });
            for (_, state) in undeclared {
                let before = outputs(self);
                self.nudge(state.scalars.clone());
                let Some((before, after)) = before.zip(outputs(self)) else { continue };
                let moved = before
                    .iter()
                    .zip(&after)
                    .position(|(before, after)| (before - after).abs() > 0.0);
                let Some((output, _)) = moved.and_then(|scalar| interface.output_at(index, scalar))
                else {
                    continue;
                };
                self.warn(format_args!(
                    "`{}` depends on the state `{}`, which its group does not declare, so the Jacobian is wrong; add it to the group's `reads`",
                    interface.outputs[output].name, state.name
                ));
            }
        }
    }

    /// The engine takes the derivatives of a copy to be those of its states.
    fn check_copies(&mut self) {
        let (model, batch) = (self.model, self.batch);
        for (index, group) in batch.interface.groups.iter().enumerate() {
            let Some(scalars) = batch.interface.copied_scalars(index) else { continue };
            self.nudge(0..batch.interface.state_len());
            let objects = &model.parameters(batch).objects;
            let outputs = self.call(group.width, |call| objects.outputs(index, call)).1;
            // A nudged quaternion may have been normalised on its way.
            let is_off = |(output, &scalar): (f64, &u32)| {
                let state = self.values[scalar as usize];
                (output - state).abs() > 0.01 * state.abs()
            };
            let wrong = outputs.into_iter().flatten().zip(&scalars).position(is_off);
            if let Some((output, scalar)) =
                wrong.and_then(|at| batch.interface.output_at(index, at))
            {
                self.warn(format_args!(
                    "scalar {scalar} of `{}` is no copy of the state that `set_copied_states` names, so the forces of its joints are wrong",
                    batch.interface.outputs[output].name
                ));
            }
        }
    }

    /// Moves some values by about a thousandth, each by another amount, and none to another sign.
    fn nudge(&mut self, range: std::ops::Range<usize>) {
        for (at, value) in range.clone().zip(&mut self.values[range]) {
            let part = 1e-3 * (1.5 + ((at + 1) as f64).powi(2).sin());
            *value = if *value == 0.0 { part } else { *value * (1.0 - part) };
        }
    }
}
