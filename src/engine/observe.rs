//! Attaches and detaches observers.

use super::{Engine, Observer, ObserverId, OutputTimes, Signals};
use crate::error::Result;

impl Engine {
    /// Attaches an observer. If the present time is one of `times`, the next advance starts by
    /// sampling it. In a restored engine, it goes on as if it had watched from the start.
    ///
    /// ```
    /// use simobject::library::Clock;
    /// use simobject::prelude::*;
    ///
    /// let mut model = Model::new();
    /// model.add::<Clock>("clock", ())?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.observe(OutputTimes::every(0.5), |sample: &Sample| {
    ///     Ok(if sample.read("clock.SimTime")?[0] > 1.2 { Flow::Stop } else { Flow::Continue })
    /// })?;
    /// assert_eq!(engine.advance_to(10.0)?, Outcome::Stopped);
    /// assert_eq!(engine.time(), 1.5);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the times are not valid, or the observer's [`start`](Observer::start) fails, as it does for
    /// a column that does not exist.
    pub fn observe<O: Observer>(
        &mut self,
        times: OutputTimes,
        observer: O,
    ) -> Result<ObserverId<O>> {
        let simulation = &mut self.simulation;
        let signals = Signals { model: &simulation.trajectory.model };
        let id = self.observers.attach(
            times,
            observer,
            &signals,
            (simulation.start_time, simulation.time()),
        )?;
        // Its storage is made now, so that no step allocates.
        simulation.sample_point();
        Ok(id)
    }

    /// Borrows an attached observer.
    pub fn observer<O: Observer>(&self, id: ObserverId<O>) -> Result<&O> {
        self.observers.get(id)
    }

    /// Detaches an observer and gives it back.
    pub fn remove_observer<O: Observer>(&mut self, id: ObserverId<O>) -> Result<O> {
        self.observers.remove(id)
    }
}
