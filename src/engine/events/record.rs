//! An event, as observers see it.

use std::sync::Arc;

/// What has fired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A guard, upwards.
    Rising,
    /// A guard, downwards.
    Falling,
    /// A condition.
    Condition,
    /// A timer.
    Timer,
}

/// One firing of a guard, a condition or a timer.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(super) time: f64,
    pub(super) object: Arc<str>,
    pub(super) name: Arc<str>,
    pub(super) index: usize,
    pub(super) kind: EventKind,
}

impl Event {
    /// When it fired.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The name of its object.
    pub fn object(&self) -> &str {
        &self.object
    }

    /// The name of the guard, condition or timer.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Which of a guard's scalars it was, and else 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What has fired.
    pub fn kind(&self) -> EventKind {
        self.kind
    }
}
