//! Keeps the states on the constraints.

use super::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::registry::Buffer;
use crate::stepper::{Dynamics, Trial};

impl Engine {
    /// Switches constraints off or on, as a jump: all of an object's (`shackle`), or one of them
    /// (`shackle.Pin`). The next advance moves the bodies onto one that is switched on.
    pub fn set_constraint_active(&mut self, name: &str, is_active: bool) -> Result<()> {
        let plan = &mut self.system.plan;
        let (owner, own) =
            name.split_once('.').map_or((name, None), |(owner, own)| (owner, Some(own)));
        let (object, directory) = (plan.directory.find_object(owner)?, &plan.directory);
        let (mut is_found, mut has_changed) = (false, false);
        for constraint in plan
            .coupling
            .constraints
            .iter_mut()
            .filter(|constraint| constraint.residual.object == object)
        {
            if own.is_none_or(|own| {
                own == directory.interface(object).outputs[constraint.residual.index].name
            }) {
                is_found = true;
                has_changed |= std::mem::replace(&mut constraint.is_active, is_active) != is_active;
            }
        }
        if !is_found {
            let interface = directory.interface(object);
            let known = interface
                .constraints
                .iter()
                .map(|constraint| &*interface.outputs[constraint.output].name);
            let error = Error::new(ErrorKind::UnknownName, format!("`{name}` names no constraint"));
            return Err(error.with_object(owner).with_help(crate::error::suggest(
                own.unwrap_or(""),
                "its constraints are",
                known,
            )));
        }
        if has_changed {
            self.jump();
        }
        Ok(())
    }

    /// It waits until it is needed, so that a host can write several states that belong together.
    pub(super) fn assemble_if_needed(&mut self) -> Result<()> {
        if self.needs_assembly && self.system.plan.coupling.row_count() > 0 {
            // After the start, a jump in a motor's speed is an impact and no mistake.
            let (time, is_start) = (
                self.time().min(self.integration.latest),
                self.stats().steps == 0 && self.stats().events == 0,
            );
            self.move_end(|system| system.assemble(time, is_start))
                .map_err(|setback| self.explain(setback))?;
            self.registry.buffer_mut(Buffer::State).copy_from_slice(&self.integration.end.states);
            self.forget_reread();
        }
        self.needs_assembly = false;
        Ok(())
    }

    /// Takes the drift out of the end of a step.
    pub(super) fn project_end(&mut self) -> Trial<()> {
        let time = self.time().min(self.integration.latest);
        self.move_end(|system| system.project(time))
    }

    fn move_end(
        &mut self,
        adjust: impl FnOnce(&mut crate::model::System) -> Trial<()>,
    ) -> Trial<()> {
        self.integration.start.is_loaded = false;
        self.integration.end.forget();
        self.system.trial_states().copy_from_slice(&self.integration.end.states);
        adjust(&mut self.system)?;
        self.integration.end.states.copy_from_slice(self.system.trial_states());
        Ok(())
    }
}
