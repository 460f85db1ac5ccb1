//! Named states in three contiguous buffers: values, derivatives and noise tangents.
//!
//! The registry holds an engine's accepted state, and is also usable by itself:
//!
//! ```
//! use simobject::registry::{Buffer, Declaration, Dimensions, StateRegistry};
//!
//! let mut registry = StateRegistry::new();
//! let depth = registry.declare("depth", Declaration::new(Dimensions::vector(1)))?;
//! let speed = registry.declare("speed", Declaration::new(Dimensions::vector(3)))?;
//! registry.values_mut(speed, Buffer::State)?[2] = 4.0;
//! registry.finalize();
//!
//! let both = registry.segment(Buffer::State, depth.index(), 4)?;
//! assert_eq!(registry.view(both)?, [0.0, 0.0, 0.0, 4.0]);
//! # Ok::<(), simobject::Error>(())
//! ```

mod declaration;
mod dimensions;
mod error_control;
mod geometry;
mod noise;
mod policy;
mod quaternion;
mod segment;
mod slot;
mod tolerances;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

pub use declaration::{Buffer, Declaration, Layout};
pub use dimensions::Dimensions;
pub(crate) use error_control::ErrorScale;
pub(crate) use geometry::Geometry;
pub use noise::{NoiseKind, NoiseSource};
pub use policy::{Policy, UpdatePolicy};
pub use quaternion::UnitQuaternionPolicy;
pub(crate) use quaternion::is_rotation;
pub use segment::Segment;
pub use slot::{NoiseEndpoint, Slot};
pub use tolerances::{ErrorControl, Norm, Tolerances};

use crate::error::{Error, ErrorKind, Result};

/// A number that tells one owner of handles from every other in the process.
pub(crate) fn unique_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Named states and their storage. Once finalized, no layout or buffer address changes.
#[derive(Debug)]
pub struct StateRegistry {
    id: u32,
    finalized: bool,
    /// Copies of a registry share what finalizing has fixed.
    names: Arc<Vec<Arc<str>>>,
    /// It is made when first needed, which for a large model is often never.
    index_of: OnceLock<HashMap<Arc<str>, usize>>,
    layouts: Arc<Vec<Layout>>,
    buffers: [Vec<f64>; 3],
    noise: Arc<slot::Topology>,
    tolerances: tolerances::ToleranceTable,
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidDeclaration, message)
}

fn cannot_declare(name: &str, error: Error) -> Error {
    error.within(format!("cannot declare `{name}`")).with_item(name)
}

impl Default for StateRegistry {
    fn default() -> Self {
        Self::new()
    }
}

impl StateRegistry {
    /// An empty registry, open for declarations.
    pub fn new() -> Self {
        Self {
            id: unique_id(),
            finalized: false,
            names: Arc::default(),
            index_of: OnceLock::new(),
            layouts: Arc::default(),
            buffers: Default::default(),
            noise: Default::default(),
            tolerances: Default::default(),
        }
    }

    /// Registers a state, which starts at zero or at its policy's identity.
    ///
    /// A known name gives its slot back, values untouched, if the declaration is the same. That
    /// also works after [`finalize`](Self::finalize), when a new name does not.
    pub fn declare(&mut self, name: &str, declaration: Declaration) -> Result<Slot> {
        if name.is_empty() {
            return Err(Error::new(ErrorKind::InvalidName, "a state's name may not be empty"));
        }
        let Some(&index) = self.index_of().get(name) else {
            return self.declare_new(name, Arc::new(declaration));
        };
        match self.layouts[index].declaration.difference(&declaration) {
            None => Ok(self.slot_at(index)),
            Some(difference) => {
                Err(cannot_declare(name, invalid(format!("it already exists with {difference}"))))
            }
        }
    }

    /// As `declare`, for a name that is known to be new. Many states may share the declaration.
    pub(crate) fn declare_new(
        &mut self,
        name: &str,
        declaration: Arc<Declaration>,
    ) -> Result<Slot> {
        self.append(name, declaration).map_err(|error| cannot_declare(name, error))
    }

    fn index_of(&self) -> &HashMap<Arc<str>, usize> {
        self.index_of.get_or_init(|| self.names.iter().cloned().zip(0..).collect())
    }

    fn append(&mut self, name: &str, declaration: Arc<Declaration>) -> Result<Slot> {
        if self.finalized {
            return Err(invalid("the registry is finalized".to_owned())
                .with_help("declare every state before `finalize`"));
        }
        declaration.check()?;
        let counts = [
            declaration.state().scalars(),
            declaration.derivative().scalars(),
            declaration.diffusion_scalars(),
        ];
        for (buffer, count) in self.buffers.iter_mut().zip(counts) {
            buffer
                .try_reserve(count)
                .map_err(|_| invalid(format!("its size, {count} scalars, overflows memory")))?;
        }
        let offsets = self.buffers.each_ref().map(Vec::len);
        for (buffer, count) in self.buffers.iter_mut().zip(counts) {
            buffer.resize(buffer.len() + count, 0.0);
        }
        if let Some(policy) = declaration.policy() {
            policy.identity(&mut self.buffers[0][offsets[0]..]);
        }
        let (name, index): (Arc<str>, _) = (name.into(), self.len());
        Arc::make_mut(&mut self.names).push(name.clone());
        if let Some(index_of) = self.index_of.get_mut() {
            index_of.insert(name, index);
        }
        Arc::make_mut(&mut self.layouts).push(Layout { declaration, offsets });
        Ok(self.slot_at(index))
    }

    /// Fixes the layouts and the buffers for good. A second call does nothing.
    pub fn finalize(&mut self) {
        if !std::mem::replace(&mut self.finalized, true) {
            self.buffers.iter_mut().for_each(Vec::shrink_to_fit);
            Arc::make_mut(&mut self.names).shrink_to_fit();
            Arc::make_mut(&mut self.layouts).shrink_to_fit();
        }
    }

    /// Whether [`finalize`](Self::finalize) has been called.
    pub fn is_finalized(&self) -> bool {
        self.finalized
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        self.layouts.len()
    }

    /// Whether there is no state.
    pub fn is_empty(&self) -> bool {
        self.layouts.is_empty()
    }

    /// Every slot, in the order of registration.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = Slot> + '_ {
        (0..self.len()).map(|index| self.slot_at(index))
    }

    /// Every layout, in the order of registration.
    pub fn layouts(&self) -> &[Layout] {
        &self.layouts
    }

    /// Finds a state by name. An engine names its states `object.State`.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        self.index_of().get(name).map(|&index| self.slot_at(index)).ok_or_else(|| {
            let known = self.names.iter().map(|name| &**name);
            Error::unknown(format!("there is no state `{name}`"), name, "the states are", known)
        })
    }

    /// A state's name.
    pub fn name(&self, slot: Slot) -> Result<&str> {
        Ok(&self.names[self.own(slot)?])
    }

    /// A state's declaration and offsets.
    pub fn layout(&self, slot: Slot) -> Result<&Layout> {
        Ok(&self.layouts[self.own(slot)?])
    }

    /// A state's scalars in one of the buffers.
    pub fn values(&self, slot: Slot, buffer: Buffer) -> Result<&[f64]> {
        Ok(&self.buffer(buffer)[self.layout(slot)?.range(buffer)])
    }

    /// A state's scalars in one of the buffers, to write.
    pub fn values_mut(&mut self, slot: Slot, buffer: Buffer) -> Result<&mut [f64]> {
        let range = self.layout(slot)?.range(buffer);
        Ok(&mut self.buffer_mut(buffer)[range])
    }

    /// A whole buffer.
    pub fn buffer(&self, buffer: Buffer) -> &[f64] {
        &self.buffers[buffer as usize]
    }

    /// A whole buffer, to write.
    pub fn buffer_mut(&mut self, buffer: Buffer) -> &mut [f64] {
        &mut self.buffers[buffer as usize]
    }

    /// A registry with the same values, for which the same slots work.
    pub(crate) fn duplicate(&self) -> Self {
        Self {
            id: self.id,
            finalized: self.finalized,
            names: self.names.clone(),
            index_of: OnceLock::new(),
            layouts: self.layouts.clone(),
            buffers: self.buffers.clone(),
            noise: self.noise.clone(),
            tolerances: self.tolerances.clone(),
        }
    }

    /// Takes the values and tolerances of a duplicate. No buffer moves.
    pub(crate) fn assign(&mut self, other: &Self) {
        debug_assert_eq!(self.id, other.id);
        for (own, other) in self.buffers.iter_mut().zip(&other.buffers) {
            own.copy_from_slice(other);
        }
        self.tolerances.clone_from(&other.tolerances);
    }

    fn slot_at(&self, index: usize) -> Slot {
        Slot { registry: self.id, index }
    }

    fn own(&self, slot: Slot) -> Result<usize> {
        self.check_owner(slot.registry, "slot").map(|()| slot.index)
    }

    fn check_owner(&self, registry: u32, what: &str) -> Result<()> {
        if registry == self.id {
            return Ok(());
        }
        Err(Error::new(ErrorKind::ForeignHandle, format!("this {what} is another registry's")))
    }
}
