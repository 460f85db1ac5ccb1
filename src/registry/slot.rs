//! Handles to a registry's states and to their noise.

use std::collections::BTreeSet;

/// The handle of one state in one registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub(super) registry: u32,
    pub(super) index: usize,
}

impl Slot {
    /// The state's place in the order of registration.
    pub fn index(self) -> usize {
        self.index
    }
}

/// A state and one of its own noise sources.
pub type NoiseEndpoint = (Slot, usize);

/// Which tangents share a noise source, and which have one for each scalar.
#[derive(Clone, Debug, Default)]
pub(super) struct Topology {
    pub groups: BTreeSet<Vec<NoiseEndpoint>>,
    pub grouped: BTreeSet<NoiseEndpoint>,
    pub spread: BTreeSet<NoiseEndpoint>,
}
