//! Puts a checkpoint back into an engine.

use std::sync::Arc;

use super::checkpoint::{Contents, History};
use super::{Checkpoint, Engine};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::linalg::same_bits;
use crate::model::PortRef;
use crate::object::MemoryCell;
use crate::registry::Buffer;
use crate::stepper::{Problem, StochasticDynamics};

/// A checkpoint's values, checked and in the plan's own places.
struct Unpacked<'a> {
    states: Vec<f64>,
    inputs: Vec<(PortRef, &'a [f64])>,
    cells: Vec<(usize, Box<dyn MemoryCell>)>,
}

impl Engine {
    /// Goes back or forward to a checkpoint of the same model. After an error nothing has changed.
    ///
    /// The engine keeps its own parameters, stepper and settings. If they are not those of the saved
    /// run, the stepper starts afresh, with a warning. A constant input that this model was built
    /// with another value of stays as it is. The noise goes on with the checkpoint's seed, unless you
    /// [`reseed`](Self::reseed) it.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let saved = &checkpoint.0;
        let (unpacked, has_same_setup) = (self.unpack(saved)?, self.setup()? == saved.setup);
        self.adopt(saved, unpacked);
        let problem = match has_same_setup {
            true => self.adopt_history(saved).err(),
            false => Some("with another method, settings or version".to_owned()),
        };
        if let Some(problem) = problem {
            let (time, method) = (Number(saved.time), self.method());
            log::warn!(
                "at t = {time} the run goes on from a checkpoint, but {problem}; `{method}` starts afresh"
            );
            self.system.forget_pivots();
            self.restart_sizer(self.sizer.limits);
            self.events.forget_sides();
        }
        self.integration.stats = saved.stats;
        (self.restored_at, self.sampled_at) =
            (Some(saved.time), saved.is_sampled.then_some(saved.time));
        let mut observers = std::mem::take(&mut self.observers);
        for attached in observers.iter_mut().flatten() {
            attached.next = self.first_sample(&attached.times, true);
            attached.observer.rewind(checkpoint.sampled_through());
        }
        self.observers = observers;
        Ok(())
    }

    fn unpack<'a>(&self, saved: &'a Contents) -> Result<Unpacked<'a>> {
        let (inventory, plan, values) = (self.inventory(), &self.system.plan, &saved.values);
        let layout = &inventory.layout;
        if !Arc::ptr_eq(layout, &saved.layout) {
            layout.check_saved(&saved.layout)?;
        }
        let unfit = |error: Error| {
            Error::new(
                ErrorKind::Stored,
                format!("the checkpoint does not fit: {}", error.message()),
            )
        };

        let (mut states, mut rest) = (self.integration.end.states.clone(), &values.states[..]);
        for &port in &inventory.states {
            let state = &mut states[plan.offset(port)..][..plan.directory.width(port)];
            state.copy_from_slice(rest.split_off(..state.len()).unwrap_or_default());
            // A state that has drifted by rounding must come back as it was, not normalised.
            plan.directory.check_values(port, state).map_err(unfit)?;
        }

        let (mut inputs, mut start) = (Vec::new(), 0);
        for entry @ (_, width) in &saved.layout.inputs {
            let Ok(at) = layout.inputs.binary_search(entry) else { continue };
            let ((port, offset), own) = (inventory.inputs[at], start..start + width);
            start = own.end;
            plan.directory.check_values(port, &values.inputs[own.clone()]).map_err(unfit)?;
            let constant = |values: &'_ [f64], saved: &[f64]| {
                same_bits(&values[offset..][..*width], &saved[own.clone()])
            };
            if constant(&self.original.values, &values.first_inputs)
                && !constant(&self.system.workspace.values, &values.inputs)
            {
                inputs.push((port, &values.inputs[own]));
            }
        }

        let cells = inventory.cells.iter().zip(&values.memories).zip(&layout.memories).map(
            |((&cell, saved), (name, _))| {
                let loaded = plan.stores.cells[cell].loaded(saved);
                Ok((
                    cell,
                    loaded.map_err(|error| unfit(error.within(format!("the memory `{name}`"))))?,
                ))
            },
        );
        Ok(Unpacked { states, inputs, cells: cells.collect::<Result<_>>()? })
    }

    fn adopt(&mut self, saved: &Contents, unpacked: Unpacked) {
        self.set_states(&unpacked.states);
        unpacked.inputs.into_iter().for_each(|(port, values)| self.write_constant(port, values));
        unpacked
            .cells
            .into_iter()
            .for_each(|(index, cell)| self.system.plan.stores.cells[index] = cell);
        self.move_to(saved.time, self.sizer.limits);
        let (Some(inventory), plan) = (self.inventory.get(), &mut self.system.plan) else { return };
        for (&index, &(alarm, is_due)) in inventory.timers.iter().zip(&saved.values.timers) {
            (plan.stores.timers[index].alarm, plan.stores.timers[index].is_due) = (alarm, is_due);
        }
        for (&index, &is_active) in inventory.constraints.iter().zip(&saved.values.constraints) {
            plan.coupling.constraints[index].is_active = is_active;
        }
        self.find_next_timer();
        saved.noise.iter().for_each(|progress| self.system.wiener().resume(progress));
        self.events.stop.clone_from(&saved.stop);
    }

    /// Gives the reason if it cannot.
    fn adopt_history(&mut self, saved: &Contents) -> Result<(), String> {
        const UNFIT: &str = "in another build";
        let history: History = saved.history.read().map_err(|_| UNFIT)?;
        if history.probes[0].is_some() {
            self.prepare_probe();
        }
        let fits = history.events.fits(&self.events.course)
            && history.sizer.limits == self.sizer.limits
            && self.system.restore_matrices(&history.matrices)
            && [&mut self.probe, &mut self.events.probe].into_iter().zip(&history.probes).all(
                |(probe, saved)| {
                    probe.as_mut().is_none_or(|probe| {
                        probe.workspace.restore_matrix(&self.system.plan, saved.as_ref())
                    })
                },
            );
        if !fits {
            return Err(UNFIT.into());
        }
        if let Some(rates) = &history.rates {
            const CHANGED: &str = "the model's parameters differ from those of the saved run";
            self.integration.load_end(&mut self.system).map_err(|_| CHANGED)?;
            let own = &self.integration.end.rates;
            if own.len() != rates.len() {
                return Err(UNFIT.into());
            }
            if let Some(rate) = (0..own.len()).find(|&at| own[at].to_bits() != rates[at].to_bits())
            {
                let state = self.system.plan.rate_scalar(rate).path;
                return Err(format!("{CHANGED}: `{state}` has another derivative"));
            }
            self.registry.buffer_mut(Buffer::Derivative).copy_from_slice(rates);
        }
        self.restart_if_needed();
        let loaded = self
            .stepper
            .load(&Problem::new(&mut self.integration, &mut self.system), &history.stepper);
        // One that was waiting for a restart may never have been sized.
        if loaded.is_err() && !history.needs_restart {
            return Err(UNFIT.into());
        }
        (self.needs_restart, self.effects.follows_jump) =
            (history.needs_restart, history.follows_jump);
        (self.sizer, self.last_step_stats, self.events.course) =
            (history.sizer, history.last_step_stats, history.events);
        (self.integration.size, self.integration.watch) = (history.last_size, history.watch);
        (self.checks_ends, self.needs_assembly) = (history.checks_ends, history.needs_assembly);
        (self.integration.model_changed, self.events.is_pending) =
            (history.model_changed, saved.has_pending_events);
        Ok(())
    }
}
