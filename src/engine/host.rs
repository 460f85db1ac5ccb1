//! What a host can change between advances, and how a reset undoes it.

use std::any::Any;
use std::collections::HashMap;

use super::sizer::{Sizer, StepLimits};
use super::{Engine, SignalName};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::linalg::same_bits;
use crate::model::{Found, HookUsers, JacobianPolicy, Origin, PortRef, Replacement, System};
use crate::object::interface::Space;
use crate::object::store::StepHook;
use crate::object::{MemoryCell, SimObject};
use crate::registry::{Buffer, Tolerances};
use crate::stepper::{COMPLEX_SLOTS, Capabilities, Dynamics, Stats, Stepper};

pub(super) fn check_time(name: &str, time: f64) -> Result<()> {
    if time.is_finite() {
        Ok(())
    } else {
        Err(Error::setting(name, format!("cannot be {}", Number(time))))
    }
}

/// The engine as it was built.
pub(super) struct Original {
    pub time: f64,
    /// The states and the constant inputs.
    pub values: Vec<f64>,
    cells: Vec<Box<dyn MemoryCell>>,
    pub seed: (u64, u64),
    limits: StepLimits,
    tolerances: Tolerances,
    /// The rest is kept when the host first replaces it.
    stepper: Option<Box<dyn Stepper>>,
    objects: HashMap<usize, Replacement>,
    defaulted_inputs: Vec<PortRef>,
}

impl Original {
    pub fn new(system: &System, time: f64, limits: StepLimits, tolerances: Tolerances) -> Self {
        Self {
            time,
            values: system.workspace.values[..system.plan.constants.end].to_vec(),
            cells: system.plan.stores.cells.iter().map(|cell| cell.duplicate()).collect(),
            seed: (0, 0),
            limits,
            tolerances,
            stepper: None,
            objects: HashMap::new(),
            defaulted_inputs: Vec::new(),
        }
    }
}

/// Each change is a *jump*: the stepper drops its history, and the last step can no longer be
/// read. A change to the value that is already there is no jump. After an error nothing has
/// changed.
impl Engine {
    /// Changes a constant input: one that is set to a constant, that uses its default, or that is
    /// summed and has no wire.
    pub fn set_input(&mut self, input: impl SignalName, values: &[f64]) -> Result<()> {
        let found = self.signals().expect(Space::Input, input)?.found;
        self.system.plan.directory.check_values(found.port, values)?;
        self.check_constant(found)?;
        for position in 0..self.system.plan.directory.ports(&found).len() {
            let port = self.system.plan.directory.ports(&found)[position];
            self.write_constant(port, values);
        }
        Ok(())
    }

    pub(super) fn write_constant(&mut self, port: PortRef, values: &[f64]) {
        let Some((offset, origin)) = self.system.plan.constant(port) else { return };
        if *origin == Origin::Default {
            *origin = Origin::Host;
            self.original.defaulted_inputs.push(port);
        }
        let constant = &mut self.system.workspace.values[*offset as usize..][..values.len()];
        if !same_bits(constant, values) {
            constant.copy_from_slice(values);
            self.jump();
        }
    }

    /// Writes a state. A quaternion is normalised.
    pub fn set_state(&mut self, state: impl SignalName, values: &[f64]) -> Result<()> {
        let signal = self.signals().expect(Space::State, state)?;
        let directory = &self.system.plan.directory;
        directory.check_values(signal.found.port, values)?;
        // The registry's copy serves as scratch, so that a refused value leaves no trace.
        let old = &mut self.integration.end.states[signal.range()];
        let new = &mut self.registry.buffer_mut(Buffer::State)[signal.range()];
        new.copy_from_slice(values);
        if let Err(error) = directory.check_state(signal.found.port, new) {
            new.copy_from_slice(old);
            return Err(error);
        }
        if !same_bits(old, new) {
            old.copy_from_slice(new);
            self.jump();
        }
        Ok(())
    }

    /// Sets the time, forwards or backwards, and leaves the states as they are. Timers skip what
    /// lies between.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        check_time("time", time)?;
        if time != self.time() {
            self.move_to(time, self.sizer.limits);
        }
        Ok(())
    }

    /// Replaces an object with one made from other parameters, which must declare the same states
    /// and ports. States and memory go on as they are. It is always a jump.
    ///
    /// Other objects see a resource that it publishes anew, but keep what they copied at set-up.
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
        self.replace_object::<T>(object, params, |system, new| system.plan.is_same::<T>(new))
    }

    /// Replaces the stepper. [`stepper::named`](crate::stepper::named) gives one by name.
    pub fn set_stepper(&mut self, stepper: impl Into<Box<dyn Stepper>>) -> Result<()> {
        let stepper: Box<dyn Stepper> = stepper.into();
        let identity =
            |stepper: &dyn Stepper| Some(((stepper as &dyn Any).type_id(), stepper.settings()?));
        if identity(&*stepper).is_some_and(|new| Some(new) == identity(&*self.stepper)) {
            return Ok(());
        }
        self.sizer.limits.check(&*stepper)?;
        self.system.check_noise(stepper.name(), stepper.capabilities())?;
        self.prepare_for(stepper.capabilities())?;
        let old = std::mem::replace(&mut self.stepper, stepper);
        self.original.stepper.get_or_insert(old);
        self.restart_sizer(self.sizer.limits);
        Ok(())
    }

    /// Fixes the step, or with 0 lets it adapt.
    pub fn set_step(&mut self, size: f64) -> Result<()> {
        let limits = StepLimits { fixed: size, ..self.sizer.limits };
        limits.check(&*self.stepper)?;
        if limits != self.sizer.limits {
            self.restart_sizer(limits);
        }
        Ok(())
    }

    /// Changes the relative and the absolute tolerance of the states that have none of their own.
    pub fn set_tolerances(&mut self, relative: f64, absolute: f64) -> Result<()> {
        self.adopt_tolerances(Tolerances::new(relative, absolute)?);
        Ok(())
    }

    /// Brings back the engine as it was built, so that a run repeats bit for bit: the time, states,
    /// memory and counters, and whatever the host has changed. Observers stay attached. No storage
    /// moves, and no set-up hook runs again.
    pub fn reset(&mut self) -> Result<()> {
        let (original, System { plan, workspace, .. }) = (&mut self.original, &mut self.system);
        plan.coupling.constraints.iter_mut().for_each(|constraint| constraint.is_active = true);
        original.objects.drain().for_each(|(_, mut object)| plan.exchange(&mut object));
        for input in original.defaulted_inputs.drain(..) {
            plan.constant(input).into_iter().for_each(|(_, origin)| *origin = Origin::Default);
        }
        plan.stores
            .cells
            .iter_mut()
            .zip(&original.cells)
            .for_each(|(cell, first)| cell.assign(&**first));
        workspace.values[..original.values.len()].copy_from_slice(&original.values);
        let states = &original.values[..plan.constants.start];
        self.integration.end.states.copy_from_slice(states);
        self.registry.buffer_mut(Buffer::State).copy_from_slice(states);
        self.registry.buffer_mut(Buffer::Derivative).fill(0.0);
        if let Some(stepper) = original.stepper.take() {
            self.stepper = stepper;
        }
        self.pre_ode_users = HookUsers::new(StepHook::PreOde, plan);
        self.accepted_step_users = HookUsers::new(StepHook::AcceptedStep, plan);
        self.checks_ends = false;
        self.system.forget_pivots();
        self.system.plan.stores.timers.iter_mut().for_each(|timer| timer.alarm = None);
        let probes = self.probe.iter_mut().chain(&mut self.events.probe);
        probes.for_each(|probe| probe.workspace.forget_pivots());
        self.events.stop = None;
        self.reseed(self.original.seed.0, self.original.seed.1);
        self.integration.size = 0.0;
        self.integration.watch = Default::default();
        (self.integration.stats, self.last_step_stats) = (Stats::default(), Stats::default());
        self.adopt_tolerances(self.original.tolerances);
        self.observers.iter_mut().flatten().for_each(|attached| attached.observer.reset());
        self.move_to(self.original.time, self.original.limits);
        self.begin()
    }

    /// Readies a built or reset engine. A point that cannot be evaluated is left for the first
    /// advance to report, as the host may yet change it; a fault in an object's code is not.
    pub(super) fn begin(&mut self) -> Result<()> {
        self.events.forget_sides();
        self.interrupt_scan();
        self.find_next_timer();
        self.restart_if_needed();
        let mut evaluated = self
            .assemble_if_needed()
            .and_then(|()| self.settle().map_err(|setback| self.explain(setback)));
        if self.stepper.capabilities().is_implicit
            || self.system.plan.jacobian_policy == JacobianPolicy::Analytic
        {
            // This finds missing blocks and wrong patterns before the run.
            evaluated = evaluated.and_then(|()| {
                self.at_present(|system, present| {
                    system.differentiate(present.place(None)).map(drop)
                })
            });
        }
        match evaluated {
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::NotFinite | ErrorKind::Rejected | ErrorKind::ObjectFailed
                ) =>
            {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// Where the constants that an input stands for are in the workspace.
    pub(crate) fn constant_ranges(&mut self, input: &str) -> Result<Vec<std::ops::Range<usize>>> {
        let signal = self.signals().expect(Space::Input, input)?;
        self.check_constant(signal.found)?;
        let ports = self.system.plan.directory.ports(&signal.found).to_vec();
        let starts =
            ports.into_iter().filter_map(|port| Some(self.system.plan.constant(port)?.0 as usize));
        Ok(starts.map(|start| start..start + signal.width()).collect())
    }

    fn check_constant(&mut self, found: Found) -> Result<()> {
        let plan = &mut self.system.plan;
        for position in 0..plan.directory.ports(&found).len() {
            let port = plan.directory.ports(&found)[position];
            if plan.constant(port).is_none() {
                let message = format!("`{}` is wired to an output", plan.directory.path(port));
                return Err(plan.directory.port_error(port, ErrorKind::AlreadyWired, message).with_help(
                    "only a constant can be changed; a summed input can have one beside its wires, \
                     from `Model::set_input`",
                ));
            }
        }
        Ok(())
    }

    /// Makes the storage that a stepper needs.
    pub(super) fn prepare_for(&mut self, capabilities: Capabilities) -> Result<()> {
        match (capabilities.is_second_order, capabilities.is_implicit) {
            (true, true) => self.system.second_order().map(drop),
            (true, false) => self.system.prepare_pairs(),
            (false, true) => self
                .system
                .prepare_matrix()
                .map(|matrix| matrix.make_slots(capabilities.complex_slots.min(COMPLEX_SLOTS))),
            (false, false) => Ok(()),
        }
    }

    pub(super) fn jump(&mut self) {
        self.forget_reread();
        self.integration.end.forget();
        self.has_last_step = false;
        self.interrupt_scan();
        (self.needs_restart, self.needs_assembly) = (true, true);
        if self.stepper.capabilities().is_multistep {
            self.sizer.next = None;
        }
    }

    pub(super) fn restart_sizer(&mut self, limits: StepLimits) {
        self.sizer = Sizer::new(limits, self.time());
        self.headway = Default::default();
        self.jump();
    }

    pub(super) fn move_to(&mut self, time: f64, limits: StepLimits) {
        (self.integration.end.time, self.integration.latest) = (time, f64::INFINITY);
        (self.sampled_at, self.restored_at) = (None, None);
        self.system.plan.stores.timers.iter_mut().for_each(|timer| timer.seek(time));
        self.find_next_timer();
        self.events.forget_firings();
        for attached in self.observers.iter_mut().flatten() {
            (attached.next, attached.last) = (attached.times.first_from(time), None);
        }
        self.restart_sizer(limits);
    }

    fn adopt_tolerances(&mut self, tolerances: Tolerances) {
        if tolerances != self.registry.tolerances() {
            self.registry.set_tolerances(tolerances);
            self.integration.adopt_tolerances(&self.registry);
            self.jump();
        }
    }

    fn replace_object<T: SimObject>(
        &mut self,
        name: &str,
        params: T::Params,
        is_same: impl FnOnce(&System, &Replacement) -> bool,
    ) -> Result<()> {
        let object = self.system.plan.directory.find_object(name)?;
        let start = (self.original.time, self.original.values.as_slice());
        let mut replacement = self.system.plan.reconstruct::<T>(object, params, start)?;
        let has_new_defaults =
            self.system.plan.adopt_defaults(&replacement, &mut self.system.workspace.values);
        if has_new_defaults || !is_same(&self.system, &replacement) {
            self.system.plan.exchange(&mut replacement);
            self.original.objects.entry(object).or_insert(replacement);
            // A tick of the present time has fired already, unless it is still due.
            let (batch, member) = self.system.plan.locate(object);
            let (first, count) =
                (batch.first_timers[member] as usize, batch.interface.timers.len());
            for timer in &mut self.system.plan.stores.timers[first..first + count] {
                let is_due = timer.is_due;
                timer.seek(self.integration.end.time);
                timer.is_due &= is_due;
            }
            self.integration.latest = f64::INFINITY;
            self.find_next_timer();
            self.jump();
        }
        Ok(())
    }
}
