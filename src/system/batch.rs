//! Where the objects of one type and interface have their states and signals.

use std::ops::Range;
use std::sync::Arc;

use crate::object::interface::Interface;

/// The constant of one input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constant {
    /// Its place in the workspace.
    pub offset: u32,
    /// The model has not set it, so it is the object's default or the zero of an empty sum.
    pub is_default: bool,
}

/// Objects of one type and interface. Each list has the same share for each member.
pub(crate) struct Batch {
    /// Its place among the model's batches.
    pub index: usize,
    pub interface: Arc<Interface>,
    pub objects: Vec<usize>,
    /// The ids that the members' handles carry.
    pub owners: Vec<u32>,
    pub first_cells: Vec<u32>,
    pub first_timers: Vec<u32>,
    pub first_switches: Vec<u32>,
    pub outline: Outline,
    pub states: Range<usize>,
    pub rates: Range<usize>,
    /// What a `Reader` takes, with every input readable.
    pub rows: Vec<u32>,
    /// The workspace offset of each group.
    pub groups: Vec<u32>,
    /// Each input's constant, if it has one.
    pub constants: Vec<Option<Constant>>,
    /// For each group, whether a constraint depends on it in some member.
    pub feeds_constraints: Vec<bool>,
    /// For each group, whether some member's lies in an early algebraic loop.
    pub is_in_loops: Vec<bool>,
    /// For each group of a model with a solve, whether a rate or a residual depends on it.
    pub feeds_rates: Vec<bool>,
    /// For each group, whether an evaluation of the rates alone may leave out every member's.
    pub is_idle: Vec<bool>,
    /// Some member adds a mass to a rigid body.
    pub has_body_masses: bool,
    /// Its `ode` reads what comes from the solve for accelerations.
    pub is_late: bool,
    /// What `ode` reads, if that is less than `rows`.
    pub force_rows: Option<Vec<u32>>,
}

/// What an evaluation needs of the interface, without following pointers.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub row_len: usize,
    pub rate_len: usize,
    pub has_pairs: bool,
    pub is_point_mass: bool,
}

impl Outline {
    pub fn of(interface: &Interface) -> Self {
        Self {
            row_len: 2 + interface.inputs.len(),
            rate_len: interface.rate_len(),
            has_pairs: !interface.pairs.is_empty(),
            is_point_mass: interface.is_point_mass(),
        }
    }
}

impl Batch {
    /// What stands for it in a set of batches. Several may share a bit, so such a set errs on the
    /// side of too many.
    pub fn bit(&self) -> u64 {
        1 << (self.index % 64)
    }

    pub fn row_len(&self) -> usize {
        self.outline.row_len
    }

    pub fn row(&self, member: usize) -> &[u32] {
        &self.rows[member * self.row_len()..][..self.row_len()]
    }

    pub fn first_state(&self, member: usize) -> usize {
        self.states.start + member * self.interface.state_len()
    }

    pub fn first_rate(&self, member: usize) -> usize {
        self.rates.start + member * self.interface.rate_len()
    }
}
