//! Calls the set-up hooks, and those that run before and after a step.

use std::sync::atomic::AtomicBool;

use super::{CompiledModel, Held, PortRef, Workspace};
use crate::error::Result;
use crate::object::interface::Space;
use crate::object::store::{AnyObject, StepHook};
use crate::object::{Boundary, Effects, Faults, FinalSetup, Frame, Reader, Setup, Shadow, Stores};

/// The batches that may implement one step hook. The first call finds those that do not.
#[derive(Clone)]
pub(crate) struct HookUsers {
    hook: StepHook,
    batches: Vec<usize>,
}

impl HookUsers {
    pub fn new(hook: StepHook, model: &CompiledModel) -> Self {
        Self { hook, batches: (0..model.batches.len()).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }
}

impl CompiledModel {
    /// Runs `shared_resource_setup` on `instance`, which is or will be the model's `object`.
    pub fn shared_resource_setup(
        &self,
        (object, instance): (usize, &mut dyn AnyObject),
        stores: &mut Stores,
        start_time: f64,
    ) -> Result<()> {
        let setup = Setup { name: &self.directory.objects[object].name, start_time, stores };
        self.conclude(object, instance.shared_resource_setup(&setup), &Faults::default())
    }

    /// Runs `final_setup` on `instance`, with the initial `states` of the whole model. Gives its warnings.
    pub fn final_setup(
        &self,
        (object, instance): (usize, &mut dyn AnyObject),
        stores: &mut Stores,
        start_time: f64,
        states: &[f64],
    ) -> Result<Vec<String>> {
        let (batch, member) = self.locate(object);
        let row = [member as u32, batch.first_state(member) as u32];
        let faults = &Faults::default();
        let frame = Frame {
            faults,
            nans: &self.nans,
            owners: &batch.owners,
            reads_time: &AtomicBool::default(),
        };
        let setup = Setup { name: &self.directory.objects[object].name, start_time, stores };
        let sources = &|index: usize| {
            let input = PortRef { object, space: Space::Input, index };
            (index < batch.interface.inputs.len()).then(|| {
                let constant = self.constant(input);
                let is_wired = constant.is_none() || self.sources_of(input).next().is_some();
                (is_wired, constant.is_some_and(|constant| constant.is_default))
            })
        };
        let mut warnings = Vec::new();
        let reader = Reader::new(states, &row, &frame);
        let result = instance.final_setup(&mut FinalSetup {
            setup,
            reader,
            sources,
            warnings: &mut warnings,
        });
        self.conclude(object, result, faults).map(|()| warnings)
    }

    /// Runs a step hook at the point that `workspace` holds. `effects` are noted also when a later
    /// object fails.
    pub fn run_step_hook(
        &self,
        users: &mut HookUsers,
        held: &mut Held,
        (time, workspace): (f64, &Workspace),
        mut shadow: Option<&mut Shadow>,
        effects: &mut Effects,
    ) -> Result<()> {
        let mut result = Ok(());
        users.batches.retain(|&index| {
            let batch = &self.batches[index];
            let faults = &workspace.faults;
            let frame = Frame {
                faults,
                nans: &self.nans,
                owners: &batch.owners,
                reads_time: &held.reads_time[index].0,
            };
            for (member, &object) in batch.objects.iter().enumerate() {
                if result.is_err() {
                    break;
                }
                let mut at = Boundary {
                    time,
                    object,
                    name: &self.directory.objects[object].name,
                    reader: Reader::new(&workspace.values, batch.row(member), &frame),
                    stores: &mut held.stores,
                    shadow: shadow.as_deref_mut(),
                    effects,
                    unused_by: None,
                };
                let instance = held.parameters[index].objects.object(member);
                let outcome = instance.step_hook(users.hook, &mut at);
                if at.unused_by == Some(instance.object_type()) {
                    return false;
                }
                result = self.conclude(object, outcome, faults);
            }
            true
        });
        result.map_err(|error| error.at_time(time))
    }
}
