//! Reads signals, at the accepted state or inside the last step.

use super::simulation::Simulation;
use super::{Engine, Signal, SignalName, Signals};
use crate::error::{Error, Number, Result};
use crate::object::SimObject;
use crate::system::Equations;

impl Engine {
    /// What can be read.
    pub fn signals(&self) -> Signals<'_> {
        Signals { model: self.model() }
    }

    /// Resolves a name once, for reads and writes that need no look-up. See [`SignalName`].
    ///
    /// # Errors
    ///
    /// [`UnknownName`](crate::ErrorKind::UnknownName) if there is no such signal.
    pub fn signal(&self, name: &str) -> Result<Signal> {
        self.signals().find(name)
    }

    /// A signal's scalars at the accepted state.
    ///
    /// # Errors
    ///
    /// If there is no such signal, or a [`Signal`] is of another model.
    pub fn read(&self, signal: impl SignalName) -> Result<&[f64]> {
        self.simulation.trajectory.read(self.signals().find(signal)?.range())
    }

    /// The scalar at an offset of the workspace, at the accepted state.
    pub(crate) fn scalar(&self, offset: usize) -> Result<f64> {
        Ok(self.simulation.trajectory.read(offset..offset + 1)?[0])
    }

    /// The times between which [`read_at`](Self::read_at) works: those of the last step, or only
    /// the present one after a jump, a failure or a stop inside a step.
    pub fn last_step(&self) -> std::ops::RangeInclusive<f64> {
        self.driver().dense_output_start().unwrap_or(self.time())..=self.time()
    }

    /// A signal's scalars at any time inside the last step, from dense output.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), and if the time is outside the [`last_step`](Self::last_step).
    #[doc(alias("dense output", "interpolate"))]
    pub fn read_at(&mut self, time: f64, signal: impl SignalName) -> Result<&[f64]> {
        let signal = self.signals().find(signal)?;
        if time == self.time() {
            return self.read(signal);
        }
        self.check_in_last_step(time)?;
        self.simulation.sample_point().include(signal.range().end);
        if self.simulation.sample_point().time != Some(time) {
            self.simulation.with_memory_at(time, |simulation| simulation.evaluate_sample(time))?;
        }
        Ok(&self.simulation.sample_point().evaluator.signals()[signal.range()])
    }

    /// Borrows an object.
    pub fn object<T: SimObject>(&self, name: &str) -> Result<&T> {
        self.simulation
            .trajectory
            .equations()
            .typed_object(self.model().directory.find_object(name)?)
    }

    pub(super) fn check_in_last_step(&self, time: f64) -> Result<()> {
        let step = self.last_step();
        if !step.contains(&time) {
            let [time, start, end] = [time, *step.start(), *step.end()].map(Number);
            let problem = format!("is {time}, outside the last step, from {start} to {end}");
            return Err(
                Error::setting("time", problem).with_help("attach a `Recording` to keep more")
            );
        }
        Ok(())
    }
}

/// Lends the model and its signals at a time of the last step, with the memory that it had then.
pub(super) fn look_inside(
    simulation: &mut Simulation,
    time: f64,
    look: impl FnOnce(&Equations, &[f64]) -> Result<()>,
) -> Result<()> {
    simulation.sample_point().include(usize::MAX);
    simulation.with_memory_at(time, |simulation| {
        simulation.evaluate_sample(time)?;
        let signals = simulation.sample_point.as_ref().map(|dense| dense.evaluator.signals());
        look(&simulation.trajectory.equations(), signals.unwrap_or_default())
    })
}
