//! What the set-up hooks receive.

use super::{Input, Memory, Reader, Resource, StateHandle, Stores, Value};
use crate::error::Result;

/// The object's name, the start time and the shared resources.
pub struct Setup<'a> {
    pub(crate) name: &'a str,
    pub(crate) start_time: f64,
    pub(crate) stores: &'a mut Stores,
}

impl<'a> Setup<'a> {
    /// The object's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The time at which the run starts.
    pub fn start_time(&self) -> f64 {
        self.start_time
    }

    /// Fetches a resource. It is an error if none has this name, or if it has another type.
    pub fn fetch<T: ?Sized + 'static>(&self, name: &str) -> Result<Resource<T>> {
        self.fetch_optional(name)?.ok_or_else(|| self.stores.missing(name))
    }

    /// Fetches a resource that the object can do without. Another type is still an error.
    pub fn fetch_optional<T: ?Sized + 'static>(&self, name: &str) -> Result<Option<Resource<T>>> {
        self.stores.find(name)
    }

    /// A shared resource.
    pub fn resource<T: ?Sized + 'static>(&self, resource: Resource<T>) -> &T {
        self.stores.resource(resource)
    }

    /// What the object remembers.
    pub fn memory<T: 'static>(&self, memory: Memory<T>) -> &T {
        self.stores.memory(memory)
    }
}

/// A [`Setup`] that also has the object's complete initial state.
pub struct FinalSetup<'a> {
    pub(crate) setup: Setup<'a>,
    pub(crate) reader: Reader<'a>,
    /// For an input's index, whether it has a wire and whether it has only its default.
    pub(crate) sources: &'a dyn Fn(usize) -> Option<(bool, bool)>,
    pub(crate) warnings: &'a mut Vec<String>,
}

impl<'a> FinalSetup<'a> {
    /// The initial value of one of the object's states.
    pub fn get<H: StateHandle>(&self, state: H) -> <H::Value as Value>::Ref<'a> {
        self.reader.get(state)
    }

    /// Whether an output is wired to an input.
    pub fn is_wired<T: Value + ?Sized>(&self, input: Input<T>) -> bool {
        self.source(input).0
    }

    /// Whether the model gives an input neither a wire nor a constant.
    pub fn uses_default<T: Value + ?Sized>(&self, input: Input<T>) -> bool {
        self.source(input).1
    }

    /// Logs a warning about how the object is used, after its name. Many objects of one type that
    /// say the same give one warning.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    fn source<T: Value + ?Sized>(&self, input: Input<T>) -> (bool, bool) {
        self.reader.reporter.check_owner(input.owner);
        (self.sources)(input.key.index as usize).unwrap_or_else(|| {
            self.reader.reporter.foreign_handle();
            (false, false)
        })
    }

    /// What the object remembers, to write. A reset brings back what is written here.
    pub fn memory_mut<T: 'static>(&mut self, memory: Memory<T>) -> &mut T {
        self.reader.reporter.check_owner(memory.owner);
        self.setup.stores.memory_mut(memory)
    }
}

impl<'a> std::ops::Deref for FinalSetup<'a> {
    type Target = Setup<'a>;

    fn deref(&self) -> &Setup<'a> {
        &self.setup
    }
}
