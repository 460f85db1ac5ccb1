//! Turns a [`Model`] into a [`CompiledModel`] and the [`Context`] that its runs start from.

mod arrange;
mod coupling;
mod graph;
mod handlers;
mod initial_conditions;
mod noise;
mod schedule;

use std::sync::Arc;

use arrange::Arrangement;
use graph::Graph;

use crate::error::Result;
use crate::model::Model;
use crate::object::Stores;
use crate::object::interface::Space;
use crate::object::store::AnyObject;
use crate::registry::{Buffer, Geometry, StateRegistry, unique_id};
use crate::stepper::Wiener;
use crate::system::{CompiledModel, Context, Held, JacobianPolicy, PortRef, Workspace};

/// Checks the wiring, schedules the model and runs its set-up hooks.
pub(crate) fn compile(
    mut model: Model,
    start_time: f64,
    has_noise: bool,
) -> Result<(CompiledModel, Context)> {
    let Arrangement { mut batches, parameters, states } = arrange::arrange(&mut model);
    let state_len = states.len();
    let mut values = states;
    let graph = Graph::new(&model, &mut batches, &mut values)?;
    let (schedule, offsets) =
        schedule::schedule(&graph, &model.directory, &mut batches, values.len())?;

    let widths = batches.iter().flat_map(|batch| &batch.interface.inputs).map(|input| input.width);
    let stores = std::mem::take(&mut model.stores);
    let mut compiled = CompiledModel {
        id: unique_id(),
        nans: vec![f64::NAN; widths.max().unwrap_or(0)],
        constants: state_len..values.len(),
        handlers: handlers::handler_table(&graph, &model.directory, &batches)?,
        looks: std::mem::take(&mut model.looks),
        folder: std::mem::take(&mut model.folder),
        directory: std::mem::take(&mut model.directory),
        scalar_limit: model.scalar_limit,
        jacobian_policy: JacobianPolicy::default(),
        threads: 1,
        // These three are found below, by asking the rest where things are.
        geometry: Geometry::default(),
        coupling: Default::default(),
        noise: Default::default(),
        inventory: Default::default(),
        batches,
        schedule,
    };
    // The builder's lists are freed early, to lower the peak of a large model's memory.
    drop(model);
    compiled.coupling = coupling::coupling(&compiled)?;

    let mut workspace = Workspace::new(&compiled);
    workspace.values[..values.len()].copy_from_slice(&values);
    let inputs = values.split_off(state_len);
    drop(values);
    let mut held = Held::new(parameters, inputs, stores, compiled.coupling.constraints.len());
    held.seek_timers(start_time);
    for_each_object(&compiled, &mut held, |object, stores| {
        compiled.shared_resource_setup(object, stores, start_time)
    })?;
    initial_conditions::solve(&compiled, &mut held, &graph, &offsets, start_time, &mut workspace)?;
    drop(graph);
    let states = &workspace.values[..state_len];
    for_each_object(&compiled, &mut held, |object, stores| {
        compiled.final_setup(object, stores, start_time, states)
    })?;

    let registry = registry(&compiled, states)?;
    compiled.geometry = Geometry::new(&registry);
    if has_noise {
        compiled.noise = noise::noise_layout(&compiled)?;
    }
    let noise = Wiener::new(compiled.noise.sources.names.clone());
    Ok((compiled, Context { time: start_time, registry, held, noise }))
}

/// Runs a set-up hook on every object, batch by batch.
fn for_each_object(
    model: &CompiledModel,
    held: &mut Held,
    mut hook: impl FnMut((usize, &mut dyn AnyObject), &mut Stores) -> Result<()>,
) -> Result<()> {
    const UNSHARED: &str = "nothing shares the objects before they are set up";
    for (batch, parameters) in model.batches.iter().zip(&mut held.parameters) {
        let objects = Arc::get_mut(&mut parameters.objects).expect(UNSHARED);
        for (member, &object) in batch.objects.iter().enumerate() {
            hook((object, objects.object_mut(member).expect(UNSHARED)), &mut held.stores)?;
        }
    }
    Ok(())
}

fn registry(model: &CompiledModel, states: &[f64]) -> Result<StateRegistry> {
    let mut registry = StateRegistry::new();
    for batch in &model.batches {
        let entries = &batch.interface.states;
        let shared: Vec<_> =
            entries.iter().map(|state| Arc::new(state.declaration.clone())).collect();
        for &object in &batch.objects {
            for (index, declaration) in shared.iter().enumerate() {
                let name = model.directory.path(PortRef { object, space: Space::State, index });
                registry.declare_new(&name, declaration.clone())?;
            }
        }
    }
    noise::declare_noise(model, &mut registry)?;
    registry.finalize();
    registry.buffer_mut(Buffer::State).copy_from_slice(states);
    Ok(registry)
}
