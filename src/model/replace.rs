//! Replaces an object of a running model with one made from other parameters.

use super::{Origin, Plan, PortRef};
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::Space;
use crate::object::store::Store;
use crate::object::{Creator, Placement, Publication, SimObject, Timetable};

/// An object outside the plan, with what goes in and out along with it.
pub(crate) struct Replacement {
    pub object: usize,
    store: Box<dyn Store>,
    masses: Vec<f64>,
    inverse_masses: Vec<f64>,
    /// With their indices among the plan's resources.
    publications: Vec<(usize, Publication)>,
    defaults: Vec<f64>,
    timetables: Vec<Timetable>,
}

impl Plan {
    /// An object, if it has this type.
    pub fn object<T: SimObject>(&self, object: usize) -> Result<&T> {
        let (batch, member) = self.locate(object);
        batch.store.objects::<T>().map(|objects| &objects[member]).ok_or_else(|| {
            let wanted = super::short_type_name::<T>();
            let error = Error::new(ErrorKind::InvalidValue, format!("it is not a `{wanted}`"));
            self.directory.blame(object, error)
        })
    }

    /// Constructs an object anew and runs its set-up hooks on the initial states. The plan is left
    /// as it was.
    pub fn reconstruct<T: SimObject>(
        &mut self,
        object: usize,
        params: T::Params,
        (start_time, initial_states): (f64, &[f64]),
    ) -> Result<Replacement> {
        self.object::<T>(object)?;
        let (batch, member) = self.locate(object);
        let (name, first_cell) =
            (&*self.directory.objects[object].name, batch.first_cells[member] as usize);
        let mut creator = Creator::new(Placement {
            name,
            id: batch.owners[member],
            first_cell,
            first_timer: batch.first_timers[member] as usize,
            scalars_used: 0,
            scalar_limit: self.scalar_limit,
            folder: &self.folder,
        });
        let new = T::construct(params, &mut creator)
            .map_err(|error| self.directory.blame(object, error))?;
        let mut made = creator.finish();

        let place = |new: Publication| {
            let mut resources = self.stores.resources.iter();
            Some((resources.position(|old| old.publisher == name && new.can_replace(old))?, new))
        };
        let publications: Option<Vec<_>> = made.publications.into_iter().map(place).collect();
        let Some(publications) = publications.filter(|_| made.interface == *batch.interface) else {
            let message = "with these parameters it declares other states, ports or resources";
            let error = Error::new(ErrorKind::Unsupported, message).with_help("build a new engine");
            return Err(self.directory.blame(object, error));
        };
        let mut replacement = Replacement {
            object,
            store: Box::new(vec![new]),
            masses: made.masses,
            inverse_masses: made.inverse_masses,
            publications,
            defaults: made.defaults,
            timetables: made.timers.into_iter().map(|timer| timer.timetable).collect(),
        };

        // The set-up hooks get fresh memory, so that they cannot disturb that of the run.
        let mut swap_in = |plan: &mut Self| {
            plan.exchange(&mut replacement);
            plan.stores.cells[first_cell..][..made.cells.len()].swap_with_slice(&mut made.cells);
        };
        swap_in(self);
        let result = self.shared_resource_setup(object, start_time);
        let result = result.and_then(|()| self.final_setup(object, start_time, initial_states));
        swap_in(self);
        result.map(|()| replacement)
    }

    /// Whether an exchange would change nothing. A constant resource cannot be compared.
    pub fn is_same<T: SimObject + PartialEq>(&self, replacement: &Replacement) -> bool {
        let (batch, member) = self.locate(replacement.object);
        let masses = &batch.masses[member * replacement.masses.len()..][..replacement.masses.len()];
        let timers = self.stores.timers[batch.first_timers[member] as usize..].iter();
        self.object::<T>(replacement.object).ok()
            == replacement.store.objects::<T>().map(|new| &new[0])
            && masses == replacement.masses
            && timers.zip(&replacement.timetables).all(|(old, new)| old.timetable == *new)
            && !replacement.publications.iter().any(|(_, publication)| publication.is_constant)
    }

    /// Puts the replacement in, and leaves the old object in its place.
    pub fn exchange(&mut self, replacement: &mut Replacement) {
        let entry = &self.directory.objects[replacement.object];
        let (batch, len) = (&mut self.batches[entry.batch], replacement.masses.len());
        batch.store.exchange(entry.member, &mut *replacement.store);
        batch.masses[entry.member * len..][..len].swap_with_slice(&mut replacement.masses);
        batch.inverse_masses[entry.member * len..][..len]
            .swap_with_slice(&mut replacement.inverse_masses);
        let timers = self.stores.timers[batch.first_timers[entry.member] as usize..].iter_mut();
        timers
            .zip(&mut replacement.timetables)
            .for_each(|(timer, other)| std::mem::swap(&mut timer.timetable, other));
        for (index, publication) in &mut replacement.publications {
            std::mem::swap(&mut self.stores.resources[*index], publication);
        }
    }

    /// Writes the replacement's defaults to the inputs that still use theirs. True if one changed.
    pub fn adopt_defaults(&mut self, replacement: &Replacement, values: &mut [f64]) -> bool {
        let (object, mut has_changed) = (replacement.object, false);
        let interface = self.locate(object).0.interface.clone();
        for (index, input) in interface.inputs.iter().enumerate() {
            let constant = self.constant(PortRef { object, space: Space::Input, index });
            if let (Some(default), Some(&mut (offset, Origin::Default))) = (input.default, constant)
            {
                let (old, new) = (
                    &mut values[offset as usize..][..input.width],
                    &replacement.defaults[default..][..input.width],
                );
                has_changed |= old != new;
                old.copy_from_slice(new);
            }
        }
        has_changed
    }
}
