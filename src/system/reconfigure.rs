//! Replaces an object of a running model with one made from other parameters.

use std::sync::Arc;

use super::{CompiledModel, Context, Equations, Held, PortRef, short_type_name};
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::Space;
use crate::object::store::{Objects, Store};
use crate::object::{
    Creator, Placement, Publication, SimObject, Stores, Timetable, replace_member,
};

/// An object that is set up but not yet in the run, with what comes along with it.
#[derive(Clone)]
pub(crate) struct Replacement {
    object: usize,
    /// It holds the new object alone.
    store: Arc<dyn Store>,
    masses: Vec<f64>,
    inverse_masses: Vec<f64>,
    /// Each has its index among the run's resources.
    publications: Vec<(usize, Publication)>,
    defaults: Vec<f64>,
    timetables: Vec<Timetable>,
    time_scale: Option<f64>,
}

impl<'a> Equations<'a> {
    /// An object, if it has this type.
    pub fn typed_object<T: SimObject>(&self, object: usize) -> Result<&'a T> {
        self.object(object).downcast().ok_or_else(|| {
            let wanted = short_type_name::<T>();
            let error = Error::new(ErrorKind::InvalidValue, format!("it is not a `{wanted}`"));
            self.directory.blame(object, error)
        })
    }
}

impl Replacement {
    /// Constructs an object anew, and runs its set-up hooks on the `initial` states. `held` is left
    /// as it was.
    pub fn new<T: SimObject>(
        model: &CompiledModel,
        held: &mut Held,
        initial: &Context,
        object: usize,
        params: T::Params,
    ) -> Result<Self> {
        Equations::new(model, held).typed_object::<T>(object)?;
        let (batch, member) = model.locate(object);
        let name = &*model.directory.objects[object].name;
        let first_cell = batch.first_cells[member] as usize;
        let mut creator = Creator::new(Placement {
            name,
            id: batch.owners[member],
            first_cell,
            first_timer: batch.first_timers[member] as usize,
            first_switch: batch.first_switches[member] as usize,
            scalars_used: 0,
            scalar_limit: model.scalar_limit,
            folder: &model.folder,
        });
        let mut instance = T::construct(params, &mut creator)
            .map_err(|error| model.directory.blame(object, error))?;
        let mut made = creator.finish();

        let stores = &mut held.stores;
        let place = |mut new: Publication| {
            new.redraw(stores.resource_seed);
            let mut resources = stores.resources.iter();
            Some((resources.position(|old| old.publisher == name && new.can_replace(old))?, new))
        };
        let publications: Option<Vec<_>> = made.publications.into_iter().map(place).collect();
        let Some(mut publications) = publications.filter(|_| made.interface == *batch.interface)
        else {
            let message = "with these parameters it declares other states, ports or resources";
            let error = Error::new(ErrorKind::Unsupported, message).with_help("build a new engine");
            return Err(model.directory.blame(object, error));
        };

        // The set-up hooks get fresh memory, so that they cannot disturb that of the run.
        let mut exchange = |stores: &mut Stores| {
            exchange_resources(stores, &mut publications);
            stores.cells[first_cell..][..made.cells.len()].swap_with_slice(&mut made.cells);
        };
        exchange(stores);
        let result = model
            .shared_resource_setup((object, &mut instance), stores, initial.time)
            .and_then(|()| {
                model.final_setup((object, &mut instance), stores, initial.time, initial.states())
            });
        exchange(stores);
        result?;
        Ok(Self {
            object,
            store: Arc::new(Objects { first: member, items: vec![instance] }),
            masses: made.masses,
            inverse_masses: made.inverse_masses,
            publications,
            defaults: made.defaults,
            time_scale: made.time_scale,
            timetables: made.timers.into_iter().map(|timer| timer.timetable).collect(),
        })
    }

    /// Whether installing it would change nothing but defaults. A constant resource cannot be compared.
    pub fn is_same<T: SimObject + PartialEq>(&self, model: &Equations) -> bool {
        let (batch, member) = model.locate(self.object);
        let masses = &model.parameters(batch).masses[member * self.masses.len()..];
        let timers = model.held.stores.timers[batch.first_timers[member] as usize..].iter();
        model.object(self.object).downcast::<T>() == self.store.object(member).downcast()
            && model.held.time_scale_of(self.object) == self.time_scale
            && masses.starts_with(&self.masses)
            && timers.zip(&self.timetables).all(|(old, new)| old.timetable == *new)
            && !self.publications.iter().any(|(_, publication)| publication.is_constant)
    }

    /// Writes its defaults to the inputs that still use theirs, and says whether one changed.
    pub fn adopt_defaults(&self, model: &CompiledModel, held: &mut Held) -> bool {
        let mut has_changed = false;
        for (index, input) in model.directory.interface(self.object).inputs.iter().enumerate() {
            let constant =
                model.constant(PortRef { object: self.object, space: Space::Input, index });
            let (Some(default), Some(constant)) = (input.default, constant) else { continue };
            let range = model.input_range(constant.offset, input.width);
            if constant.is_default && !held.is_set_by_host[range.start] {
                let new = &self.defaults[default..][..input.width];
                has_changed |= held.inputs[range.clone()] != *new;
                held.inputs[range].copy_from_slice(new);
            }
        }
        has_changed
    }

    /// Puts it into the run. Snapshots and forks keep the old object.
    pub fn install(mut self, model: &CompiledModel, context: &mut Context) {
        let (batch, member) = model.locate(self.object);
        let held = &mut context.held;
        let parameters = &mut held.parameters[batch.index];
        replace_member(&mut parameters.objects, (member, batch.objects.len()), self.store);
        for (pool, new) in [
            (&mut parameters.masses, &self.masses),
            (&mut parameters.inverse_masses, &self.inverse_masses),
        ] {
            Arc::make_mut(pool)[member * new.len()..][..new.len()].copy_from_slice(new);
        }
        exchange_resources(&mut held.stores, &mut self.publications);
        let timers = &mut held.stores.timers[batch.first_timers[member] as usize..];
        let has_timers = !self.timetables.is_empty();
        for (timer, timetable) in timers.iter_mut().zip(self.timetables) {
            // A tick of the present time has fired already, unless it is still due.
            let was_due = timer.is_due;
            timer.timetable = timetable;
            timer.seek(context.time);
            timer.is_due &= was_due;
        }
        if has_timers {
            held.index_timers();
        }
        held.set_time_scale(self.object, self.time_scale);
    }

    /// Puts it into a context from which no step has been taken, and in which no timer has fired.
    pub fn install_at_start(mut self, model: &CompiledModel, start: &mut Context) {
        for (_, publication) in &mut self.publications {
            publication.redraw(start.held.stores.resource_seed);
        }
        self.adopt_defaults(model, &mut start.held);
        let first_timer = {
            let (batch, member) = model.locate(self.object);
            batch.first_timers[member] as usize
        };
        // `install` leaves a tick of the present time due only if the old timer's was.
        for timer in &mut start.held.stores.timers[first_timer..][..self.timetables.len()] {
            timer.is_due = true;
        }
        self.install(model, start);
    }
}

fn exchange_resources(stores: &mut Stores, publications: &mut [(usize, Publication)]) {
    for (index, publication) in publications {
        std::mem::swap(&mut Arc::make_mut(&mut stores.resources)[*index], publication);
    }
}
