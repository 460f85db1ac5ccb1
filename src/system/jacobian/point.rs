//! Where a Jacobian is taken, and how much of it.

use crate::object::Target;
use crate::system::{Batch, PortRef};

/// The most values, or products of them, that a Jacobian may take: a few gigabytes.
pub(super) const MOST_ENTRIES: usize = 400_000_000;

/// Where a Jacobian is taken. The workspace holds the evaluation there.
#[derive(Clone, Copy)]
pub(crate) struct LinearizationPoint<'a> {
    pub time: f64,
    pub rates: &'a [f64],
    /// How far past `time` the model may be evaluated, if partials in time are wanted.
    pub time_room: Option<f64>,
    /// The size below which a value counts as small.
    pub typical: f64,
}

/// Which blocks are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// All of them, for sensitivities, in which the rows' rounding errors add up over a whole run.
    Sensitivities,
    /// All that the rates depend on.
    Rates,
    /// The same, for a matrix that only steers Newton's method.
    Newton,
    /// Only the blocks on the way to the constraints. They enter the forces, so they must be more precise.
    Constraints,
    /// Only the blocks inside the algebraic loops that need no accelerations.
    Loops,
}

impl Scope {
    /// For each of a batch's groups, whether a hook may leave it out. It is empty if none is.
    pub(super) fn idle_groups(self, batch: &Batch) -> &[bool] {
        if matches!(self, Self::Rates | Self::Newton) { &batch.is_idle } else { &[] }
    }

    pub(super) fn covers(self, batch: &Batch, target: Target) -> bool {
        match (self, target) {
            (Self::All | Self::Sensitivities, _) | (Self::Rates | Self::Newton, Target::Ode) => {
                true
            }
            (Self::Rates | Self::Newton, Target::Group(group)) => !batch.is_idle[group],
            (Self::Constraints, Target::Group(group)) => batch.feeds_constraints[group],
            (Self::Loops, Target::Group(group)) => batch.is_in_loops[group],
            (_, Target::Ode) => false,
        }
    }
}

/// How far the blocks go past the solve for accelerations.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Accelerations, multipliers and masses count as constant.
    #[default]
    BeforeSolve,
    /// The blocks cover all that some rate or residual depends on.
    Rates,
    /// They cover every signal.
    Signals,
}

/// Variables that an analysis adds to the Jacobian's columns, numbered from 0.
#[derive(Clone, Default)]
pub(crate) struct ExtraColumns {
    pub count: usize,
    /// Each is a scalar of the workspace, and a column that takes the place of what computes it.
    pub signals: Vec<(usize, usize)>,
    /// Each is one scalar of an input that is cut from its wires, and its column.
    pub opened: Vec<((PortRef, usize), usize)>,
}

impl ExtraColumns {
    /// Adds one column, for the scalars at these offsets.
    pub fn add_signal(&mut self, offsets: &[usize]) {
        for &offset in offsets {
            let place = self.signals.partition_point(|signal| signal.0 <= offset);
            self.signals.insert(place, (offset, self.count));
        }
        self.count += 1;
    }

    /// Adds one column, for this scalar of each of the inputs.
    pub fn add_opened(&mut self, inputs: &[PortRef], scalar: usize) {
        self.opened.extend(inputs.iter().map(|&input| ((input, scalar), self.count)));
        self.count += 1;
    }
}
