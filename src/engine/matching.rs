//! Restores a checkpoint into a model that has changed since.

use super::checkpoint::Contents;
use super::history::Mismatch;
use super::{Checkpoint, Engine};
use crate::error::Result;
use crate::system::{RestoreReport, UnmatchedKind};

impl Engine {
    /// As [`restore`](Self::restore), into a model that may have gained or lost objects and wires.
    /// What matches by name is kept, and the rest is reported.
    ///
    /// What the checkpoint lacks starts from the value that it was built with. An object whose saved
    /// values do not fit it, as with another width, counts as one that is lost and one that is new.
    /// The next advance moves the bodies onto any new constraint.
    ///
    /// ```
    /// use simobject::library::{Body3d, Body3dParams};
    /// use simobject::prelude::*;
    ///
    /// let engine_with = |names: &[&str]| {
    ///     let mut model = Model::new();
    ///     for name in names {
    ///         model.add::<Body3d>(name, Body3dParams::new(1.0))?;
    ///     }
    ///     Engine::builder(model).build()
    /// };
    /// let mut before = engine_with(&["stone", "feather"])?;
    /// before.advance_to(1.0)?;
    ///
    /// let mut after = engine_with(&["stone", "apple"])?;
    /// let report = after.restore_matching(&before.checkpoint()?)?;
    /// assert_eq!((&*report.dropped[0].name, &*report.fresh[0].name), ("feather", "apple"));
    /// assert_eq!(after.read("stone.Vel")?, before.read("stone.Vel")?);
    /// assert_eq!(after.read("apple.Vel")?, [0.0; 3]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no object matches. After an error nothing has changed.
    pub fn restore_matching(&mut self, checkpoint: &Checkpoint) -> Result<RestoreReport> {
        let (saved, model) = (&checkpoint.0, self.model());
        let (values, report) =
            model.match_saved((&saved.layout, &saved.values), saved.time, &self.initial.context)?;
        let is_by_lost_object = |reason: &&String| {
            let mut objects =
                report.dropped.iter().filter(|part| part.kind == UnmatchedKind::Object);
            objects.any(|object| reason.starts_with(&format!("`{}`", object.name)))
        };
        let matched = Checkpoint(Contents {
            layout: model.inventory().layout.clone(),
            values,
            stop: saved.stop.as_ref().filter(|reason| !is_by_lost_object(reason)).cloned(),
            ..saved.clone()
        });
        if report.is_empty() && model.inventory().layout.check_saved(&saved.layout).is_ok() {
            self.restore(checkpoint)?;
            return Ok(report);
        }
        self.load_checkpoint(&matched, Some(Mismatch::Model))?;
        if !matched.0.layout.coordinates.is_empty() {
            // If the model cannot be assembled, the first advance says so.
            let _ = self.simulation.trajectory.measure_coordinates();
        }
        Ok(report)
    }
}
