//! What a host can change between advances.

use std::any::Any;

use super::changes::{check_time, write_input, write_state};
use super::driver::StepLimits;
use super::trajectory::Trajectory;
use super::{Engine, SignalName};
use crate::error::{Error, Result};
use crate::object::SimObject;
use crate::registry::Tolerances;
use crate::stepper::Stepper;
use crate::system::{Equations, Replacement};

/// Each change is a *jump*: the stepper drops its history, and the last step can no longer be
/// read. A change to the value that is already there is no jump. After an error nothing has
/// changed.
impl Engine {
    /// Changes a constant input: one that is set to a constant, that uses its default, or that is
    /// summed and has no wire.
    ///
    /// # Errors
    ///
    /// If there is no such input, it is not a constant one, or the values do not fit it.
    pub fn set_input(&mut self, input: impl SignalName, values: &[f64]) -> Result<()> {
        let Trajectory { model, context, .. } = &mut self.simulation.trajectory;
        if write_input(model, context, input, values)? {
            self.simulation.jump();
        }
        Ok(())
    }

    /// Writes a state. A quaternion is normalised. The next advance moves the states onto the
    /// constraints, and warns if that alters what was written. If it is a joint's coordinate, the
    /// bodies move to meet it, and the other joints keep theirs where they can.
    ///
    /// # Errors
    ///
    /// If there is no such state, or the values have the wrong width, are not finite or are out of
    /// bounds.
    pub fn set_state(&mut self, state: impl SignalName, values: &[f64]) -> Result<()> {
        let Trajectory { model, context, written, .. } = &mut self.simulation.trajectory;
        if let Some((scalars, change)) =
            write_state(model, context, state, values, &mut self.scratch)?
        {
            written.note(scalars, change);
            self.simulation.jump();
        }
        Ok(())
    }

    /// Sets the time, forwards or backwards, and leaves the states as they are. Timers skip what
    /// lies between.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        check_time("time", time)?;
        if time != self.time() {
            let Trajectory { context, driver, .. } = &mut self.simulation.trajectory;
            context.set_time(time);
            driver.step.t_stop = f64::INFINITY;
            self.simulation.detector.forget_firings();
            self.simulation.restart_sizing(self.driver().limits());
            self.observers.move_to(time);
        }
        Ok(())
    }

    /// Switches constraints off or on, as a jump: all of an object's (`shackle`), or one of them
    /// (`shackle.Pin`). The next advance moves the bodies onto one that is switched on.
    pub fn set_constraint_active(&mut self, name: &str, is_active: bool) -> Result<()> {
        let Trajectory { model, context, .. } = &mut self.simulation.trajectory;
        let (owner, own) =
            name.split_once('.').map_or((name, None), |(owner, own)| (owner, Some(own)));
        let object = model.directory.find_object(owner)?;
        let outputs = &model.directory.interface(object).outputs;
        let constraints =
            model.coupling.constraints.iter().filter(|it| it.residual.object == object);
        let names = constraints.clone().map(|constraint| &*outputs[constraint.residual.index].name);
        let is_named = |name: &str| own.is_none_or(|own| own == name);
        if !names.clone().any(is_named) {
            let message = format!("`{name}` names no constraint");
            let error = Error::unknown(message, own.unwrap_or(""), "its constraints are", names);
            return Err(error.with_object(owner));
        }
        let mut has_changed = false;
        for (constraint, _) in constraints.zip(names).filter(|(_, name)| is_named(name)) {
            has_changed |= context.held.switch_constraint(constraint.index, is_active);
        }
        if has_changed {
            context.held.writes.is_impact |= is_active;
            self.simulation.jump();
        }
        Ok(())
    }

    /// Replaces an object with one made from other parameters, which must declare the same states
    /// and ports. States and memory go on as they are. It is always a jump.
    ///
    /// Other objects see a resource that it publishes anew, but keep what they copied at set-up.
    ///
    /// # Errors
    ///
    /// If there is no such object of type `T`, it refuses the parameters, or it would declare other
    /// states or ports. The old object then stays.
    pub fn reconfigure<T: SimObject>(&mut self, object: &str, params: T::Params) -> Result<()> {
        self.replace_object::<T>(object, params, |_, _| false)
    }

    /// As [`reconfigure`](Self::reconfigure), but no jump if the new object equals the old and
    /// publishes no constant resource, which cannot be compared.
    pub fn reconfigure_if_changed<T: SimObject + PartialEq>(
        &mut self,
        object: &str,
        params: T::Params,
    ) -> Result<()> {
        self.replace_object::<T>(object, params, Replacement::is_same::<T>)
    }

    /// Replaces the stepper. [`stepper::named`](crate::stepper::named) gives one by name.
    ///
    /// # Errors
    ///
    /// If the stepper cannot integrate this model with the present step.
    pub fn set_stepper(&mut self, stepper: impl Into<Box<dyn Stepper>>) -> Result<()> {
        let stepper: Box<dyn Stepper> = stepper.into();
        let identity =
            |stepper: &dyn Stepper| Some(((stepper as &dyn Any).type_id(), stepper.settings()?));
        if identity(&*stepper).is_some_and(|new| Some(new) == identity(self.driver().stepper())) {
            return Ok(());
        }
        let limits = self.driver().limits();
        limits.check(&*stepper)?;
        self.model().check_noise(stepper.name(), stepper.capabilities())?;
        self.simulation.trajectory.prepare_for(stepper.capabilities())?;
        let old = self.simulation.trajectory.driver.replace_stepper(stepper);
        self.initial.stepper.get_or_insert(old);
        self.simulation.restart_sizing(limits);
        Ok(())
    }

    /// Fixes the step, or with 0 lets it adapt.
    pub fn set_step(&mut self, size: f64) -> Result<()> {
        let limits = StepLimits { fixed: size, ..self.driver().limits() };
        limits.check(self.driver().stepper())?;
        if limits != self.driver().limits() {
            self.simulation.restart_sizing(limits);
        }
        Ok(())
    }

    /// Changes the relative and the absolute tolerance of the states that have none of their own.
    pub fn set_tolerances(&mut self, relative: f64, absolute: f64) -> Result<()> {
        let tolerances = Tolerances::new(relative, absolute)?;
        let Trajectory { context, driver, .. } = &mut self.simulation.trajectory;
        if tolerances != context.registry.tolerances() {
            context.registry.set_tolerances(tolerances);
            driver.step.adopt_tolerances(&context.registry);
            self.simulation.jump();
        }
        Ok(())
    }

    fn replace_object<T: SimObject>(
        &mut self,
        name: &str,
        params: T::Params,
        is_same: impl FnOnce(&Replacement, &Equations) -> bool,
    ) -> Result<()> {
        let Trajectory { model, context, driver, .. } = &mut self.simulation.trajectory;
        let object = model.directory.find_object(name)?;
        let replacement =
            Replacement::new::<T>(model, &mut context.held, &self.initial.context, object, params)?;
        self.initial.replacements.insert(object, replacement.clone());
        let has_new_defaults = replacement.adopt_defaults(model, &mut context.held);
        if has_new_defaults || !is_same(&replacement, &Equations::new(model, &context.held)) {
            replacement.install(model, context);
            driver.step.t_stop = f64::INFINITY;
            self.simulation.jump();
        }
        Ok(())
    }
}

impl Engine {
    /// Goes on with the noise of another seed and run number, from the start of its path. After
    /// [`restore`](Self::restore), this gives a checkpoint another future.
    ///
    /// A [random resource](crate::object::Creator::publish_random), such as a sea from a spectrum,
    /// changes at once.
    pub fn reseed(&mut self, seed: u64, run: u64) {
        let context = &mut self.simulation.trajectory.context;
        context.noise.reseed(seed, run);
        context.held.stores.restart_draws();
        if context.held.stores.redraw_resources((seed, run)) {
            self.simulation.jump();
        }
    }
}
