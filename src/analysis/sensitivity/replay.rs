//! Repeats a taped event iteration from other states, with the same handlers in the same order.

use ciborium::Value;

use super::error::Refusal;
use super::variant::{Direction, RunPoint, Variant, memory_culprit};
use crate::engine::Jump;
use crate::error::Result;
use crate::object::store::StepHook;
use crate::object::{Effects, HookWrite};
use crate::system::{HandlerCall, HookUsers};

/// What an event iteration has done, besides what it has left in the context.
#[derive(Default)]
pub(super) struct Replay {
    /// The states and the alarms that it started from.
    pub states: Vec<f64>,
    pub alarms: Vec<Option<f64>>,
    /// Each memory that it has written: its object, its place, and all the numbers in it.
    pub memories: Vec<(usize, usize, Vec<f64>)>,
}

impl Variant {
    /// Repeats a jump, from `length` times `direction` away from a point.
    pub fn replay(
        &mut self,
        (jump, from): (&Jump, &RunPoint),
        direction: Direction,
        length: f64,
    ) -> Result<Replay> {
        let model = self.model.clone();
        self.adopt(&jump.before);
        self.adopted = None;
        self.displace(&from.states, direction.tangent, length);
        let states = self.signals()[..model.state_len()].to_vec();
        self.context.states_mut().copy_from_slice(&states);
        self.context.time = from.time + length * direction.time;
        let timers = &mut self.context.held.stores.timers;
        for (timer, delay) in timers.iter_mut().zip(direction.tangent.iter().skip(model.rate_len()))
        {
            timer.alarm = timer.alarm.map(|alarm| alarm + length * delay);
        }
        let alarms = timers.iter().map(|timer| timer.alarm).collect();

        let mut before = Vec::new();
        if model.handlers.has_delayed_inputs {
            self.assemble()?;
            self.evaluate_context()?;
            before = self.signals().to_vec();
        }
        let timers = self.context.held.stores.timers.iter_mut();
        for (timer, fired) in timers.zip(jump.timers.iter().flatten()) {
            timer.passed = fired.passed;
            timer.is_due = fired.is_due;
            timer.alarm = fired.alarm.and(timer.alarm);
        }
        let mut effects = Effects {
            step_is_fixed: jump.settings.step_is_fixed,
            tolerances: jump.settings.tolerances,
            follows_jump: true,
            writes: Some(Vec::new()),
            ..Effects::default()
        };
        let mut needs_assembly = true;
        for rank in &jump.ranks {
            self.context.held.stores.sides.clone_from(&rank.sides);
            if std::mem::take(&mut needs_assembly) {
                self.assemble()?;
            }
            self.evaluate_context()?;
            for entry in rank.handlers.iter().map(|&handler| &model.handlers.entries[handler]) {
                let workspace = &self.evaluator.workspace;
                let call = HandlerCall {
                    workspace,
                    before: &before,
                    fired: &rank.fired,
                    effects: &mut effects,
                };
                needs_assembly |= model.run_handler(entry, &mut self.context, call)?.is_jump;
                self.context.held.stores.clear_due(entry.timers.clone());
            }
            needs_assembly |= std::mem::take(&mut effects.wrote_memory);
        }
        self.context.held.stores.sides.clone_from(&jump.after.held.stores.sides);
        if needs_assembly {
            self.assemble()?;
        }
        if jump.has_pre_ode {
            self.evaluate_context()?;
            let (users, at) = (
                &mut HookUsers::new(StepHook::PreOde, &model),
                (self.context.time, &self.evaluator.workspace),
            );
            model.run_step_hook(users, &mut self.context.held, at, None, &mut effects)?;
        }
        Ok(Replay {
            states,
            alarms,
            memories: self.numbers_in(effects.writes.unwrap_or_default())?,
        })
    }

    fn assemble(&mut self) -> Result<()> {
        if !self.model.has_constraints() {
            return Ok(());
        }
        let Self { model, context, evaluator, .. } = self;
        evaluator.workspace.states_mut(model).copy_from_slice(context.states());
        let assembled = evaluator.assemble(model, &mut context.held, context.time);
        assembled.map_err(|setback| model.explain(setback))?;
        context.states_mut().copy_from_slice(evaluator.workspace.states_mut(model));
        Ok(())
    }

    fn numbers_in(&self, mut writes: Vec<HookWrite>) -> Result<Vec<(usize, usize, Vec<f64>)>> {
        writes.retain(|write| self.model.has_handler(write.object));
        writes.sort_unstable();
        writes.dedup();
        let memories = writes.into_iter().filter_map(|write| Some((write.object, write.cell?)));
        let read = |(object, cell): (usize, usize)| {
            let value = self.context.held.stores.cells[cell].save().and_then(|saved| saved.read());
            let opaque = |_| Refusal::EventMemory(memory_culprit(&self.model, object, cell));
            let mut numbers = Vec::new();
            flatten(&value.map_err(opaque)?, &mut numbers);
            Ok((object, cell, numbers))
        };
        memories.map(read).collect()
    }
}

/// Lists all of a saved value as numbers, so that any change in it shows.
fn flatten(value: &Value, numbers: &mut Vec<f64>) {
    match value {
        Value::Float(number) => numbers.push(*number),
        Value::Integer(number) => numbers.push(i128::from(*number) as f64),
        Value::Bool(flag) => numbers.push(f64::from(*flag)),
        Value::Text(text) => numbers.push(crc32fast::hash(text.as_bytes()).into()),
        Value::Bytes(bytes) => numbers.push(crc32fast::hash(bytes).into()),
        Value::Tag(_, inner) => flatten(inner, numbers),
        Value::Array(items) => items.iter().for_each(|item| flatten(item, numbers)),
        Value::Map(pairs) => pairs.iter().for_each(|(key, item)| {
            flatten(key, numbers);
            flatten(item, numbers);
        }),
        _ => {}
    }
}
