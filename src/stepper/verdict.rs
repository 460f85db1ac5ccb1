//! Whether a try is accepted, and how long the next should be.

/// A stepper's judgement of the step that it tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub(crate) is_accepted: bool,
    pub(crate) factor: Option<f64>,
}

impl Verdict {
    /// The step is good, and the stepper has no advice on the next.
    pub const fn accept() -> Self {
        Self { is_accepted: true, factor: None }
    }

    /// The step is good, and the next should be `factor` times as long. It never gets longer than
    /// a fixed step.
    pub const fn accept_and_scale(factor: f64) -> Self {
        Self { is_accepted: true, factor: Some(factor) }
    }

    /// The step must be tried again, `factor` times as long. A factor above 0.9 counts as 0.9.
    pub const fn reject(factor: f64) -> Self {
        Self { is_accepted: false, factor: Some(factor) }
    }

    /// Whether the step is good.
    pub const fn is_accepted(self) -> bool {
        self.is_accepted
    }
}
