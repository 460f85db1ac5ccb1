//! Reads signals, at the accepted state or inside the last step.

use super::{Engine, Signal, SignalName, Signals};
use crate::error::{Error, Number, Result};
use crate::model::{Plan, Workspace};
use crate::object::SimObject;

impl Engine {
    /// What can be read.
    pub fn signals(&self) -> Signals<'_> {
        Signals { engine: self.id, plan: &self.system.plan }
    }

    /// Resolves a name once, for reads and writes that need no look-up. See [`SignalName`].
    pub fn signal(&self, name: &str) -> Result<Signal> {
        self.signals().find(name)
    }

    /// A signal's scalars at the accepted state.
    pub fn read(&self, signal: impl SignalName) -> Result<&[f64]> {
        let range = self.signals().find(signal)?.range();
        let (end, constants) = (&self.integration.end, &self.system.plan.constants);
        if range.start < constants.start {
            return Ok(&end.states[range]);
        }
        if end.is_loaded || range.start < constants.end {
            return Ok(&self.system.workspace.values[range]);
        }
        // Computing only now lets a host change many inputs for the price of one evaluation.
        let (workspace, computed) = self.reread.get_or_init(|| {
            let mut workspace =
                self.spare.take().unwrap_or_else(|| Workspace::new(&self.system.plan));
            workspace.values[..constants.start].copy_from_slice(&end.states);
            let computed = self.compute_signals(end.time, &mut workspace);
            (workspace, computed.map_err(|setback| self.explain(setback)))
        });
        computed.clone().map(|()| &workspace.values[range])
    }

    /// The times between which [`read_at`](Self::read_at) works: those of the last step, or only
    /// the present one after a jump, a failure or a stop inside a step.
    pub fn last_step(&self) -> std::ops::RangeInclusive<f64> {
        let start = if self.has_last_step { self.integration.start.time } else { self.time() };
        start..=self.time()
    }

    /// A signal's scalars at any time inside the last step, from dense output.
    pub fn read_at(&mut self, time: f64, signal: impl SignalName) -> Result<&[f64]> {
        let signal = self.signals().find(signal)?;
        if time == self.time() {
            return self.read(signal);
        }
        if self.prepare_probe().time != Some(time) || !self.last_step().contains(&time) {
            self.look_inside(time, |_, _| Ok(()))?;
        }
        Ok(&self.prepare_probe().workspace.values[signal.range()])
    }

    /// Lends the model, evaluated at a time of the last step with the memory that it had then.
    pub(super) fn look_inside(
        &mut self,
        time: f64,
        look: impl FnOnce(&Plan, &Workspace) -> Result<()>,
    ) -> Result<()> {
        let step = self.last_step();
        if !step.contains(&time) {
            let [time, start, end] = [time, *step.start(), *step.end()].map(Number);
            let problem = format!("is {time}, outside the last step, from {start} to {end}");
            return Err(
                Error::setting("time", problem).with_help("attach a `Recording` to keep more")
            );
        }
        let swap = |engine: &mut Self| {
            if time < engine.time() && engine.shadow.swap(&mut engine.system.plan.stores) {
                engine.integration.end.forget();
            }
        };
        swap(self);
        let loaded = self.load_probe(time);
        let result = loaded.and_then(|()| {
            self.probe.as_ref().map_or(Ok(()), |probe| look(&self.system.plan, &probe.workspace))
        });
        swap(self);
        result
    }

    /// Borrows an object.
    pub fn object<T: SimObject>(&self, name: &str) -> Result<&T> {
        self.system.plan.object(self.system.plan.directory.find_object(name)?)
    }

    pub(super) fn forget_reread(&mut self) {
        if let Some((workspace, _)) = self.reread.take() {
            self.spare.set(Some(workspace));
        }
    }
}
