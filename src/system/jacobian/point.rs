//! Where a Jacobian is taken, and how much of it.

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
    /// Only the blocks on the way to the constraints. They enter the forces, so they must be more precise.
    Constraints,
}
