//! The handles of a joint's coordinate.

use super::{Constraint, Discrete, Position, Velocity};

/// An angle or a distance of a joint, as a pair without mass that is tied to the joint's bodies.
/// See [`Creator::coordinate`](super::Creator::coordinate).
#[doc(alias("generalised coordinate", "generalized coordinate"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coordinate {
    /// The coordinate. It is also an output.
    pub position: Position<f64>,
    /// Its rate, which is also an output. The force on it is the generalised force along the coordinate.
    pub velocity: Velocity<f64>,
    /// `outputs` writes here what it measures on the bodies, less `position`. The multiplier is the
    /// whole generalised force that acts on them.
    pub constraint: Constraint<f64>,
}

/// A constraint that holds a [`Coordinate`] still, as dry friction or an end stop does. See
/// [`Creator::brake`](super::Creator::brake).
#[doc(alias("lock", "stiction"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Brake {
    /// `outputs` writes here the coordinate less `position`. The multiplier is the generalised force
    /// with which the brake holds.
    pub constraint: Constraint<f64>,
    /// Where the brake holds the coordinate.
    pub position: Discrete<f64>,
    /// The brake holds while this is not zero. It starts at zero, and the engine writes zero here when
    /// an impact or the host has set the coordinate moving.
    pub is_on: Discrete<f64>,
}
