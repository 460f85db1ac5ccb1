//! The kinds of constraints and guards.

/// What a constraint's residual is a function of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Positions of pairs, and the time.
    Position,
    /// Velocities of pairs, in which it is linear, and any other states and the time.
    Velocity,
}

/// The direction in which a guard passes through zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Crossing {
    /// From negative to zero or positive.
    Rising,
    /// From positive to zero or negative.
    Falling,
    /// Both. When the handler turns the motion round, the way back through zero is an event too.
    Either,
    /// None, for a guard that only serves as a [`Switch`](super::Switch).
    Neither,
}
