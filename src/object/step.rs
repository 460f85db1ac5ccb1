//! What the hooks between steps receive.

use std::any::TypeId;

use super::{Memory, MemoryCell, Readable, Reader, Resource, Stores, Value};

/// The memory as it was during the last step, kept so that signals can still be read inside that
/// step after `accepted_step` has written.
#[derive(Default)]
pub(crate) struct Shadow {
    cells: Vec<Box<dyn MemoryCell>>,
    is_saved: Vec<bool>,
    saved: Vec<usize>,
}

impl Shadow {
    pub fn new(stores: &Stores) -> Self {
        Self {
            cells: stores.cells.iter().map(|cell| cell.duplicate()).collect(),
            is_saved: vec![false; stores.cells.len()],
            saved: Vec::with_capacity(stores.cells.len()),
        }
    }

    pub fn clear(&mut self) {
        self.saved.drain(..).for_each(|cell| self.is_saved[cell] = false);
    }

    /// Exchanges the saved cells with the live ones, and says whether there were any. A second
    /// call undoes the first.
    pub fn swap(&mut self, stores: &mut Stores) -> bool {
        for &cell in &self.saved {
            std::mem::swap(&mut self.cells[cell], &mut stores.cells[cell]);
        }
        !self.saved.is_empty()
    }

    fn save(&mut self, cell: usize, stores: &Stores) {
        if !std::mem::replace(&mut self.is_saved[cell], true) {
            self.cells[cell].assign(&*stores.cells[cell]);
            self.saved.push(cell);
        }
    }
}

/// An accepted point between two steps, as one object sees it.
///
/// Inputs and commons have the values from before any object's hook ran at this boundary.
pub struct Boundary<'a> {
    pub(crate) time: f64,
    pub(crate) name: &'a str,
    pub(crate) reader: Reader<'a>,
    pub(crate) stores: &'a mut Stores,
    pub(crate) shadow: Option<&'a mut Shadow>,
    pub(crate) wrote: bool,
    pub(crate) unused_by: Option<TypeId>,
}

impl<'a> Boundary<'a> {
    /// The simulation time.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The object's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The value of one of the object's states, inputs or commons.
    #[inline]
    pub fn get<H: Readable>(&self, handle: H) -> <H::Value as Value>::Ref<'a> {
        self.reader.get(handle)
    }

    /// What the object remembers.
    #[inline]
    pub fn memory<T: 'static>(&self, memory: Memory<T>) -> &T {
        self.reader.reporter.check_owner(memory.owner);
        self.stores.memory(memory)
    }

    /// What the object remembers, to write. This makes the engine evaluate the model anew, so
    /// ask only when something changes.
    pub fn memory_mut<T: 'static>(&mut self, memory: Memory<T>) -> &mut T {
        self.reader.reporter.check_owner(memory.owner);
        self.wrote = true;
        if let Some(shadow) = &mut self.shadow {
            shadow.save(memory.cell as usize, self.stores);
        }
        self.stores.memory_mut(memory)
    }

    /// A shared resource.
    #[inline]
    pub fn resource<T: ?Sized + 'static>(&self, resource: Resource<T>) -> &T {
        self.stores.resource(resource)
    }

    /// Tells the engine that `T` does not implement the hook being called. The type matters: a
    /// wrapper's own hook may call the default hook of what it wraps.
    pub(super) fn mark_unused<T: 'static>(&mut self) {
        self.unused_by = Some(TypeId::of::<T>());
    }
}
