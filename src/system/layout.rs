//! Lists a model's changing parts by name, and moves a context's values to and from that list.

use std::sync::Arc;

use super::{CompiledModel, Context, Inventory, Layout, PortRef, Portable};
use crate::base::sort;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::same_bits;
use crate::object::interface::Space;

fn sorted<T>(mut entries: Vec<((String, usize), T)>) -> (Vec<(String, usize)>, Vec<T>) {
    sort::sort_by(&mut entries, |a, b| a.0.cmp(&b.0));
    entries.into_iter().unzip()
}

impl CompiledModel {
    /// The names that checkpoints go by.
    pub fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| self.list_inventory())
    }

    /// A context's values in the order of their names. `initial` is the one that the run was built with.
    pub fn pack(&self, context: &Context, initial: &Context) -> Result<Portable> {
        let inventory = self.inventory();
        let held = &context.held;
        let state =
            |&port: &PortRef| &context.states()[self.offset(port)..][..self.directory.width(port)];
        let inputs = |of: &Context| {
            let range = |&(port, offset): &(PortRef, u32)| {
                self.input_range(offset, self.directory.width(port))
            };
            inventory
                .inputs
                .iter()
                .flat_map(|input| &of.held.inputs[range(input)])
                .copied()
                .collect()
        };
        let memories =
            inventory.cells.iter().zip(&inventory.layout.memories).map(|(&cell, (name, _))| {
                held.stores.cells[cell]
                    .save()
                    .map_err(|error| error.within(format!("the memory `{name}`")))
            });
        let timers = inventory.timers.iter().map(|&timer| &held.stores.timers[timer]);
        Ok(Portable {
            states: inventory.states.iter().flat_map(state).copied().collect(),
            inputs: inputs(context),
            first_inputs: inputs(initial),
            memories: memories.collect::<Result<_>>()?,
            timers: timers.map(|timer| (timer.alarm, timer.is_due)).collect(),
            constraints: inventory
                .constraints
                .iter()
                .map(|&index| held.active_constraints[index])
                .collect(),
            coordinates: self.pack_coordinates(context),
            guesses: inventory
                .unknowns
                .iter()
                .flat_map(|at| &held.guesses[at.clone()])
                .copied()
                .collect(),
        })
    }

    /// Writes saved values into `context`, unless they are of another model. A constant input that
    /// `initial` has another value of than the saved run was built with stays as it is.
    pub fn unpack(
        &self,
        layout: &Arc<Layout>,
        values: &Portable,
        initial: &Context,
        context: &mut Context,
    ) -> Result<()> {
        let inventory = self.inventory();
        if !Arc::ptr_eq(&inventory.layout, layout) {
            inventory.layout.check_saved(layout)?;
        }
        let unfit = |error: Error| {
            let message = format!("the checkpoint does not fit: {}", error.message());
            Error::new(ErrorKind::Stored, message).with_source(error)
        };

        let mut rest = &values.states[..];
        for &port in &inventory.states {
            let state = rest.split_off(..self.directory.width(port)).unwrap_or_default();
            // A state that has drifted by rounding must come back as it was, not normalised.
            self.directory.check_values(port, state).map_err(unfit)?;
            context.states_mut()[self.offset(port)..][..state.len()].copy_from_slice(state);
        }

        let held = &mut context.held;
        let mut start = 0;
        for entry @ (_, width) in &layout.inputs {
            let saved = start..start + width;
            start = saved.end;
            let Ok(position) = inventory.layout.inputs.binary_search(entry) else { continue };
            let (port, offset) = inventory.inputs[position];
            let own = self.input_range(offset, *width);
            let value = &values.inputs[saved.clone()];
            self.directory.check_values(port, value).map_err(unfit)?;
            if same_bits(&initial.held.inputs[own.clone()], &values.first_inputs[saved])
                && !same_bits(&held.inputs[own.clone()], value)
            {
                held.set_input(own, value);
            }
        }

        for ((&cell, saved), (name, _)) in
            inventory.cells.iter().zip(&values.memories).zip(&layout.memories)
        {
            let loaded = held.stores.cells[cell].loaded(saved);
            held.stores.cells[cell] =
                loaded.map_err(|error| unfit(error.within(format!("the memory `{name}`"))))?;
        }
        for (&index, &(alarm, is_due)) in inventory.timers.iter().zip(&values.timers) {
            held.stores.timers[index].alarm = alarm;
            held.stores.timers[index].is_due = is_due;
        }
        held.index_timers();
        for (&index, &is_active) in inventory.constraints.iter().zip(&values.constraints) {
            held.active_constraints[index] = is_active;
        }
        // A loop may be torn elsewhere than it was, and then keeps the guesses that it has.
        let mut rest = &values.guesses[..];
        for entry in &layout.unknowns {
            let saved = rest.split_off(..entry.1).unwrap_or_default();
            if let Ok(position) = inventory.layout.unknowns.binary_search(entry) {
                held.guesses[inventory.unknowns[position].clone()].copy_from_slice(saved);
            }
        }
        self.unpack_coordinates(layout, values, context)
    }

    fn list_inventory(&self) -> Inventory {
        let directory = &self.directory;
        let (mut objects, mut states, mut inputs, mut wires) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut cells, mut timers) = (Vec::new(), Vec::new());
        let named = |port| (directory.path(port), directory.width(port));
        for (object, entry) in directory.objects.iter().enumerate() {
            let ((batch, member), own) =
                (self.locate(object), |name: &str| (format!("{}.{name}", entry.name), 1));
            let interface = &batch.interface;
            let ports =
                |space| interface.public(space).map(move |index| PortRef { object, space, index });
            objects.push(((entry.name.to_string(), 1), ()));
            let is_coordinate = |port: &PortRef| {
                interface
                    .coordinates
                    .iter()
                    .any(|own| [own.position, own.position + 1].contains(&port.index))
            };
            states.extend(
                ports(Space::State)
                    .filter(|port| !is_coordinate(port))
                    .map(|port| (named(port), port)),
            );
            for port in ports(Space::Input) {
                inputs.extend(
                    self.constant(port).map(|constant| (named(port), (port, constant.offset))),
                );
                let (name, width) = named(port);
                wires.extend(self.sources_of(port).map(|source| {
                    ((format!("{} → {name}", directory.tap_culprit(source)), width), ())
                }));
            }
            cells.extend(
                interface
                    .memories
                    .iter()
                    .map(|(name, _)| own(name))
                    .zip(batch.first_cells[member] as usize..),
            );
            timers.extend(
                interface
                    .timers
                    .iter()
                    .map(|timer| own(&timer.name))
                    .zip(batch.first_timers[member] as usize..),
            );
        }
        let is_tie = |index: usize| {
            self.coupling.coordinates.binary_search_by_key(&index, |own| own.tie).is_ok()
        };
        let coordinates = sorted(self.coordinate_names());
        let constraints = self
            .coupling
            .constraints
            .iter()
            .filter(|constraint| !is_tie(constraint.index))
            .map(|constraint| (named(constraint.residual), constraint.index))
            .collect();
        let (states, inputs, cells, timers, constraints) =
            (sorted(states), sorted(inputs), sorted(cells), sorted(timers), sorted(constraints));
        let unknowns =
            self.loops.entries.iter().map(|entry| (named(entry.input), entry.scalars.clone()));
        let unknowns = sorted(unknowns.collect());
        let layout = Layout {
            objects: sorted(objects).0,
            states: states.0,
            inputs: inputs.0,
            wires: sorted(wires).0,
            memories: cells.0,
            timers: timers.0,
            constraints: constraints.0,
            unknowns: unknowns.0,
            coordinates: coordinates.0,
        };
        Inventory {
            layout: Arc::new(layout),
            states: states.1,
            inputs: inputs.1,
            cells: cells.1,
            timers: timers.1,
            constraints: constraints.1,
            unknowns: unknowns.1,
            coordinates: coordinates.1,
        }
    }
}
