//! What a method can do and what it needs.

use crate::registry::NoiseKind;

/// What a [`Stepper`](super::Stepper) can do and what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The order of accuracy, or the highest one if it varies.
    pub order: u32,
    /// It estimates its error, so it needs no fixed step.
    pub is_adaptive: bool,
    /// It builds on earlier steps, so it starts at order 1 after a jump.
    pub is_multistep: bool,
    /// It solves with the Jacobian, whose storage the engine prepares at set-up.
    pub is_implicit: bool,
    /// How many slots of complex factors the engine prepares with that.
    pub complex_slots: usize,
    /// It tells positions from velocities, through [`Problem::pairs`](super::Problem::pairs) or [`SecondOrder`](super::SecondOrder).
    pub is_second_order: bool,
    /// It keeps constraints by itself, so the engine does not project its steps onto them.
    pub keeps_constraints: bool,
    /// The noise that it integrates through [`Problem::stochastic`](super::Problem::stochastic). Either calculus includes
    /// additive noise.
    pub noise: Option<NoiseKind>,
    /// No source may move another's tangent.
    pub needs_diagonal_noise: bool,
}

impl Capabilities {
    /// An explicit one-step method that needs a fixed step.
    pub const fn of_order(order: u32) -> Self {
        Self {
            order,
            is_adaptive: false,
            is_multistep: false,
            is_implicit: false,
            complex_slots: 0,
            is_second_order: false,
            keeps_constraints: false,
            noise: None,
            needs_diagonal_noise: false,
        }
    }

    /// It estimates its error.
    #[must_use]
    pub const fn adaptive(self) -> Self {
        Self { is_adaptive: true, ..self }
    }

    /// It builds on earlier steps.
    #[must_use]
    pub const fn multistep(self) -> Self {
        Self { is_multistep: true, ..self }
    }

    /// It tells positions from velocities.
    #[must_use]
    pub const fn second_order(self) -> Self {
        Self { is_second_order: true, ..self }
    }

    /// It keeps constraints by itself.
    #[must_use]
    pub const fn keeping_constraints(self) -> Self {
        Self { keeps_constraints: true, ..self }
    }

    /// It integrates this kind of noise, on a fixed step.
    #[must_use]
    pub const fn stochastic(self, noise: NoiseKind) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// It needs the noise to be diagonal.
    #[must_use]
    pub const fn diagonal(self) -> Self {
        Self { needs_diagonal_noise: true, ..self }
    }

    /// It solves with the Jacobian.
    #[must_use]
    pub const fn implicit(self) -> Self {
        Self { is_implicit: true, ..self }
    }

    /// It solves with this many complex shifts too.
    #[must_use]
    pub const fn with_complex_slots(self, complex_slots: usize) -> Self {
        Self { complex_slots, ..self.implicit() }
    }
}
