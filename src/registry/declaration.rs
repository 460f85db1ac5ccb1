//! What is said about a state when it is registered, and where it ends up.

use std::ops::Range;

use super::{Dimensions, ErrorControl, Policy};
use crate::error::{Error, ErrorKind, Result};

/// Everything about a state but its name and value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Declaration {
    state: Dimensions,
    derivative: Dimensions,
    noise: Option<Dimensions>,
    noise_count: usize,
    error_control: ErrorControl,
    policy: Option<Policy>,
    is_discrete: bool,
}

impl Declaration {
    /// A Euclidean state without noise, whose error is controlled per component.
    pub fn new(state: Dimensions) -> Self {
        Self {
            state,
            derivative: state,
            noise: None,
            noise_count: 0,
            error_control: ErrorControl::default(),
            policy: None,
            is_discrete: false,
        }
    }

    /// Gives the derivative dimensions of its own, which only a policy allows.
    #[must_use]
    pub fn with_derivative(self, derivative: Dimensions) -> Self {
        Self { derivative, ..self }
    }

    /// Gives noise tangents other dimensions than the derivative's, which only a policy allows.
    #[must_use]
    pub fn with_noise_tangent(self, noise: Dimensions) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// Sets the number of the state's own noise sources.
    #[must_use]
    pub fn with_noise_count(self, noise_count: usize) -> Self {
        Self { noise_count, ..self }
    }

    /// Chooses how the state's error is measured.
    #[must_use]
    pub fn with_error_control(self, error_control: ErrorControl) -> Self {
        Self { error_control, ..self }
    }

    /// Moves the state by a policy instead of by addition.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Says that the state changes only at events, so that it does not count in the error norm.
    #[must_use]
    pub fn discrete(self) -> Self {
        Self { is_discrete: true, ..self }
    }

    /// Whether the state changes only at events.
    pub fn is_discrete(&self) -> bool {
        self.is_discrete
    }

    /// The dimensions of the state.
    pub fn state(&self) -> Dimensions {
        self.state
    }

    /// The dimensions of its derivative.
    pub fn derivative(&self) -> Dimensions {
        self.derivative
    }

    /// The dimensions of each noise tangent.
    pub fn noise_tangent(&self) -> Dimensions {
        self.noise.unwrap_or(self.derivative)
    }

    /// The number of the state's own noise sources.
    pub fn noise_count(&self) -> usize {
        self.noise_count
    }

    /// How the state's error is measured.
    pub fn error_control(&self) -> ErrorControl {
        self.error_control
    }

    /// The update policy, or `None` for a Euclidean state.
    pub fn policy(&self) -> Option<&Policy> {
        self.policy.as_ref()
    }

    pub(super) fn diffusion_scalars(&self) -> usize {
        self.noise_tangent().scalars().saturating_mul(self.noise_count)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let invalid = |message: String| Err(Error::new(ErrorKind::InvalidDeclaration, message));
        let noise = self.noise_tangent();
        for (part, dimensions) in
            [("state", self.state), ("derivative", self.derivative), ("noise tangent", noise)]
        {
            if dimensions.scalars() == 0 {
                return invalid(format!("its {part} is {dimensions}, and no dimension may be 0"));
            }
            if dimensions.scalars() == usize::MAX {
                return invalid(format!("the size of its {part}, {dimensions}, overflows"));
            }
        }
        if self.diffusion_scalars() == usize::MAX {
            return invalid(format!(
                "the size of its {} noise tangents overflows",
                self.noise_count
            ));
        }
        match &self.policy {
            Some(policy) => policy.check(self.state, self.derivative, noise),
            None if self.state == self.derivative && self.state == noise => Ok(()),
            None => invalid(format!(
                "without an update policy the state ({}), its derivative ({}) and its noise \
                 tangents ({noise}) must have the same dimensions",
                self.state, self.derivative
            )),
        }
    }

    /// The first field in which `other` differs, with both values.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let fields = |of: &Self| {
            [
                ("state dimensions", of.state.to_string()),
                ("derivative dimensions", of.derivative.to_string()),
                ("noise tangent dimensions", of.noise_tangent().to_string()),
                ("noise count", of.noise_count.to_string()),
                ("discreteness", of.is_discrete.to_string()),
                ("error control", format!("{:?}", of.error_control)),
            ]
        };
        let mut pairs = fields(self).into_iter().zip(fields(other));
        if let Some(((field, was), (_, now))) = pairs.find(|(was, now)| was != now) {
            return Some(format!("{field} {was}, not {now}"));
        }
        (self.policy != other.policy)
            .then(|| format!("update policy {:?}, not {:?}", self.policy, other.policy))
    }
}

/// Where one state's scalars lie in the three buffers.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(super) declaration: std::sync::Arc<Declaration>,
    pub(super) offsets: [usize; 3],
}

impl Layout {
    /// What was declared.
    pub fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    /// The state's scalars in one buffer. In the diffusion buffer, these are all of its tangents.
    pub fn range(&self, buffer: Buffer) -> Range<usize> {
        let count = match buffer {
            Buffer::State => self.declaration.state.scalars(),
            Buffer::Derivative => self.declaration.derivative.scalars(),
            Buffer::Diffusion => self.declaration.diffusion_scalars(),
        };
        let offset = self.offsets[buffer as usize];
        offset..offset + count
    }

    /// One noise tangent's scalars in the diffusion buffer, if the state has that source.
    pub fn noise_range(&self, source: usize) -> Option<Range<usize>> {
        let count = self.declaration.noise_tangent().scalars();
        (source < self.declaration.noise_count).then(|| {
            let offset = self.offsets[Buffer::Diffusion as usize] + source * count;
            offset..offset + count
        })
    }
}

/// One of the registry's three buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Buffer {
    /// The values of the states.
    State,
    /// Their derivatives in time.
    Derivative,
    /// Their noise tangents, by state and then by the state's own source.
    Diffusion,
}
