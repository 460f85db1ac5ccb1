//! How a state that is not a plain vector moves.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Dimensions;
use crate::error::Result;

/// The geometry of a state that cannot simply be added to, such as a rotation.
///
/// A stepper never touches such a state. It works with *tangents*: small displacements from the
/// state at the start of the step, with as many scalars as the state's derivative has.
#[doc(alias("retraction", "exponential map", "manifold"))]
pub trait UpdatePolicy: Any + fmt::Debug + Send + Sync {
    /// Refuses dimensions that this policy cannot serve.
    fn check(&self, state: Dimensions, derivative: Dimensions, noise: Dimensions) -> Result<()>;

    /// Writes the state reached from `base` along `tangent`.
    fn retract(&self, base: &[f64], tangent: &[f64], state: &mut [f64]);

    /// Writes the tangent that leads from `base` to `state`: the inverse of `retract`.
    fn local(&self, base: &[f64], state: &[f64], tangent: &mut [f64]);

    /// Turns `rate`, the derivative of the state `retract(base, tangent)`, into the rate of change
    /// of `tangent` itself (the inverse of dexp). A zero tangent must leave it unchanged.
    fn tangent_rate(&self, base: &[f64], tangent: &[f64], rate: &mut [f64]);

    /// Writes the derivatives of `retract` and of `tangent_rate` by one scalar of the tangent, at a
    /// zero tangent, and gives true. The default gives false, and they are differenced.
    fn derivatives(
        &self,
        base: &[f64],
        rate: &[f64],
        index: usize,
        of_state: &mut [f64],
        of_rate: &mut [f64],
    ) -> bool {
        let _ = (base, rate, index, of_state, of_rate);
        false
    }

    /// Adds to `tangent` the effect of a Wiener `increment` along one noise tangent.
    fn noise_increment(&self, base: &[f64], noise: &[f64], increment: f64, tangent: &mut [f64]) {
        let _ = base;
        for (tangent, noise) in tangent.iter_mut().zip(noise) {
            *tangent += increment * noise;
        }
    }

    /// Writes the value that a new state starts with. The default is zero.
    fn identity(&self, state: &mut [f64]) {
        state.fill(0.0);
    }

    /// Makes a value given by a user into a valid state, or refuses it. A valid state must stay
    /// as it is, bit for bit.
    fn normalize(&self, state: &mut [f64]) -> Result<()> {
        let _ = state;
        Ok(())
    }
}

/// An [`UpdatePolicy`] that can be shared and compared.
#[derive(Clone)]
pub struct Policy {
    policy: Arc<dyn UpdatePolicy>,
    equals: fn(&dyn Any, &dyn Any) -> bool,
}

impl Policy {
    /// Wraps a policy. Two are equal when they have the same type and compare equal.
    pub fn new<P: UpdatePolicy + PartialEq>(policy: P) -> Self {
        Self {
            policy: Arc::new(policy),
            equals: |a, b| a.downcast_ref::<P>() == b.downcast_ref::<P>(),
        }
    }
}

impl std::ops::Deref for Policy {
    type Target = dyn UpdatePolicy;

    fn deref(&self) -> &Self::Target {
        &*self.policy
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        (self.equals)(&*self.policy, &*other.policy)
    }
}

impl Eq for Policy {}

impl std::hash::Hash for Policy {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&*self.policy as &dyn Any).type_id().hash(hasher);
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.policy.fmt(f)
    }
}
