//! Calls the hooks that run outside an evaluation.

use super::{Plan, Workspace};
use crate::error::Result;
use crate::object::store::StepHook;
use crate::object::{Boundary, Effects, Faults, FinalSetup, Reader, Setup, Shadow};

/// The batches that may implement one step hook. The first call finds those that do not.
pub(crate) struct HookUsers {
    hook: StepHook,
    batches: Vec<usize>,
}

impl HookUsers {
    pub fn new(hook: StepHook, plan: &Plan) -> Self {
        Self { hook, batches: (0..plan.batches.len()).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }
}

impl Plan {
    pub(super) fn shared_resource_setup(&mut self, object: usize, start_time: f64) -> Result<()> {
        let entry = &self.directory.objects[object];
        let setup = Setup { name: &entry.name, start_time, stores: &mut self.stores };
        let result = self.batches[entry.batch].store.shared_resource_setup(entry.member, &setup);
        self.conclude(object, result, &Faults::default())
    }

    pub(super) fn final_setup(
        &mut self,
        object: usize,
        start_time: f64,
        states: &[f64],
    ) -> Result<()> {
        let entry = &self.directory.objects[object];
        let (batch, faults) = (&mut self.batches[entry.batch], Faults::default());
        let row = [entry.member as u32, batch.first_state(entry.member) as u32];
        let frame = crate::object::Frame {
            faults: &faults,
            nans: &self.nans,
            owners: &batch.owners,
            reads_time: &batch.reads_time,
        };
        let setup = Setup { name: &entry.name, start_time, stores: &mut self.stores };
        let mut setup = FinalSetup { setup, reader: Reader::new(states, &row, &frame) };
        let result = batch.store.final_setup(entry.member, &mut setup);
        self.conclude(object, result, &faults)
    }

    /// Runs a step hook at the point that `workspace` holds. `effects` are noted also when a later
    /// object fails.
    pub fn run_step_hook(
        &mut self,
        users: &mut HookUsers,
        (time, workspace): (f64, &Workspace),
        mut shadow: Option<&mut Shadow>,
        effects: &mut Effects,
    ) -> Result<()> {
        let mut result = Ok(());
        users.batches.retain(|&batch| {
            let batch = &self.batches[batch];
            let frame = batch.frame(&workspace.faults, &self.nans);
            for (member, &object) in batch.objects.iter().enumerate() {
                if result.is_err() {
                    break;
                }
                let mut at = Boundary {
                    time,
                    name: &self.directory.objects[object].name,
                    reader: Reader::new(&workspace.values, batch.row(member), &frame),
                    stores: &mut self.stores,
                    shadow: shadow.as_deref_mut(),
                    effects,
                    unused_by: None,
                };
                let outcome = batch.store.step_hook(users.hook, member, &mut at);
                if at.unused_by == Some(batch.store.object_type()) {
                    return false;
                }
                result = self.conclude(object, outcome, &workspace.faults);
            }
            true
        });
        result.map_err(|error| error.at_time(time))
    }

    /// A hook's result, or else the fault that it ran into, with the object's name.
    pub(super) fn conclude(
        &self,
        object: usize,
        result: Result<()>,
        faults: &Faults,
    ) -> Result<()> {
        let result = match faults.take() {
            Some(fault) => Err(fault.kind.explain(self.directory.interface(object))),
            None => result,
        };
        result.map_err(|error| self.directory.blame(object, error))
    }
}
