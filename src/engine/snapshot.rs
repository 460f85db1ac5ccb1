//! Resets, checkpoints, restores and forks, which all start from a copy of a context.

use super::checkpoint::Contents;
use super::driver::clone_stepper;
use super::facade::Initial;
use super::history::{History, Mismatch};
use super::observers::ObserverSet;
use super::{Checkpoint, Engine};
use crate::archive::Archive;
use crate::error::{Number, Result};
use crate::stepper::Stats;

impl Engine {
    /// Brings back the engine as it was built, so that a run repeats bit for bit: the time, states,
    /// memory and counters, and whatever the host has changed. Observers stay attached. No storage
    /// moves, and no set-up hook runs again.
    ///
    /// [`reset_keeping_parameters`](Self::reset_keeping_parameters) leaves reconfigured objects as they are.
    ///
    /// # Errors
    ///
    /// If the initial states cannot be moved onto the constraints. A start that an object rejects
    /// is reported by the next advance instead.
    pub fn reset(&mut self) -> Result<()> {
        self.initial.replacements.clear();
        self.reset_keeping_parameters()
    }

    /// As [`reset`](Self::reset), but each [`reconfigure`](Self::reconfigure)d object keeps its
    /// latest parameters, with the masses, timers, defaults and resources that follow from them.
    ///
    /// States and memory go back to the values that the engine was built with, also where other
    /// parameters would have given others. Build a new engine if they must follow.
    ///
    /// ```
    /// use simobject::library::{Mass, MassParams};
    /// use simobject::prelude::*;
    ///
    /// let mut model = Model::new();
    /// model.add::<Mass>("cart", MassParams::new(1.0))?;
    /// model.set_input("cart.Force", &[8.0, 0.0, 0.0])?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    ///
    /// engine.reconfigure::<Mass>("cart", MassParams::new(4.0))?;
    /// engine.reset_keeping_parameters()?;
    /// engine.advance_to(1.0)?;
    /// assert!((engine.read("cart.Vel")?[0] - 2.0).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`reset`](Self::reset), where the constraints are those of the new parameters.
    pub fn reset_keeping_parameters(&mut self) -> Result<()> {
        let mut start = self.initial.context.clone();
        for replacement in self.initial.replacements.values() {
            replacement.clone().install_at_start(self.model(), &mut start);
        }
        let driver = &mut self.simulation.trajectory.driver;
        if let Some(stepper) = self.initial.stepper.take() {
            driver.replace_stepper(stepper);
        }
        driver.restart_sizing(self.initial.limits, self.initial.context.time);
        driver.step.stats = Stats::default();
        self.simulation.load(start);
        self.simulation.forget_hook_users();
        self.observers.reset(self.time());
        self.simulation.trajectory.begin()
    }

    /// An independent engine at the same point, without observers.
    ///
    /// It goes on to the same bits as this one would, noise included unless it is
    /// [`reseed`](Self::reseed)ed, and resets to the same start. The two share the compiled model
    /// and the objects, so a [`Signal`](super::Signal) works with both.
    ///
    /// ```
    /// use simobject::library::{Mass, MassParams};
    /// use simobject::prelude::*;
    ///
    /// let mut model = Model::new();
    /// model.add::<Mass>("cart", MassParams::new(1.0))?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    ///
    /// let mut pushed = engine.fork()?;
    /// pushed.set_input("cart.Force", &[2.0, 0.0, 0.0])?;
    /// pushed.advance_to(2.0)?;
    /// assert!((pushed.read("cart.Pos")?[0] - 1.0).abs() < 1e-9);
    /// assert_eq!((engine.time(), engine.read("cart.Pos")?[0]), (1.0, 0.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stepper, or the one that a reset would bring back, is a user's that does not implement
    /// [`try_clone`](crate::stepper::Stepper::try_clone).
    #[doc(alias = "clone")]
    pub fn fork(&self) -> Result<Engine> {
        let mut observers = ObserverSet::new();
        observers.sampled_at = self.observers.sampled_at;
        Ok(Self {
            simulation: self.simulation.try_clone()?,
            observers,
            initial: Initial {
                context: self.initial.context.clone(),
                limits: self.initial.limits,
                stepper: self.initial.stepper.as_deref().map(clone_stepper).transpose()?,
                replacements: self.initial.replacements.clone(),
            },
            scratch: self.scratch.clone(),
        })
    }

    /// Saves the run as it stands, without changing it. To stop a run without changing it either,
    /// give its advance a [`Budget`](super::Budget).
    ///
    /// # Errors
    ///
    /// If an object's memory cannot be saved, or would not come back exactly.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let (model, context) = (self.model(), self.context());
        let is_random =
            model.has_noise() || model.has_draws || context.held.stores.has_random_resources();
        Ok(Checkpoint(Contents {
            time: context.time,
            stats: self.stats(),
            stop: self.simulation.stop.clone(),
            is_sampled: self.observers.sampled_at == Some(context.time),
            has_pending_events: self.simulation.has_pending_events,
            layout: model.inventory().layout.clone(),
            values: model.pack(context, &self.initial.context)?,
            noise: is_random.then(|| context.noise.progress().clone()),
            method: self.method().to_owned(),
            setup: self.setup()?,
            history: Archive::new(&History::of(&self.simulation)?)?,
        }))
    }

    /// Goes back or forward to a checkpoint of the same model. After an error nothing has changed.
    ///
    /// The engine keeps its own parameters, stepper and settings. If they are not those of the saved
    /// run, the stepper starts afresh, with a warning. A constant input that this model was built
    /// with another value of stays as it is. The noise goes on with the checkpoint's seed, unless you
    /// [`reseed`](Self::reseed) it.
    ///
    /// # Errors
    ///
    /// [`Stored`](crate::ErrorKind::Stored) if the checkpoint has other objects, states or wires.
    /// [`restore_matching`](Self::restore_matching) accepts such a one.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let has_same_setup = self.setup()? == checkpoint.0.setup;
        self.load_checkpoint(checkpoint, (!has_same_setup).then_some(Mismatch::Setup))
    }

    /// Restores a checkpoint, and with it the stepper's history unless there is a `mismatch`.
    pub(super) fn load_checkpoint(
        &mut self,
        checkpoint: &Checkpoint,
        mismatch: Option<Mismatch>,
    ) -> Result<()> {
        let saved = &checkpoint.0;
        let mut snapshot = self.context().clone();
        snapshot.set_time(saved.time);
        self.model().unpack(&saved.layout, &saved.values, &self.initial.context, &mut snapshot)?;
        if let Some(progress) = &saved.noise {
            snapshot.noise.resume(progress);
            snapshot.held.stores.redraw_resources((progress.seed, progress.run));
        }

        self.simulation.load(snapshot);
        let history = match mismatch {
            Some(mismatch) => Err(mismatch),
            None => saved.history.read().map_err(|_| Mismatch::Build),
        };
        match history.and_then(|history: History| history.resume(&mut self.simulation)) {
            Ok(()) => self.simulation.has_pending_events = saved.has_pending_events,
            Err(mismatch) => {
                let (time, method) = (Number(saved.time), self.method());
                log::warn!(
                    "at t = {time} the run goes on from a checkpoint, but {mismatch}; `{method}` starts afresh"
                );
                self.simulation.start_afresh();
            }
        }
        if saved.layout.coordinates != self.model().inventory().layout.coordinates {
            // If the model cannot be assembled, the first advance says so.
            let _ = self.simulation.trajectory.measure_coordinates();
        }
        self.simulation.stop.clone_from(&saved.stop);
        self.simulation.trajectory.driver.step.stats = saved.stats;
        self.observers.resume(saved.time, saved.is_sampled, checkpoint.sampled_through());
        Ok(())
    }

    /// What must be the same for two engines to be of one study.
    pub(crate) fn identity(&self) -> Result<u32> {
        let layout = &self.model().inventory().layout;
        let checksum = Archive::new(&(layout, self.setup()?, self.noise_sources()))?.checksum();
        // Stored studies are known by this number, so a model without draws must add nothing to it.
        Ok(checksum ^ u32::from(self.model().has_draws))
    }

    /// The build and the settings.
    fn setup(&self) -> Result<Archive> {
        let tolerances = self.registry().tolerances();
        Archive::new(&(
            env!("CARGO_PKG_VERSION"),
            self.method(),
            self.driver().stepper().settings(),
            self.driver().limits(),
            [tolerances.relative(), tolerances.absolute()],
        ))
    }
}
