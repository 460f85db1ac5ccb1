//! What the `diffusion` hook writes to.

use super::interface::Space;
use super::writer::Writer;
use super::{Noise, State, StateHandle, Value, Velocity};

/// A state that can have noise: a [`State`] or a [`Velocity`]. It is sealed.
pub trait NoisyState: StateHandle {}
impl<T: Value + ?Sized> NoisyState for State<T> {}
impl<T: Value + ?Sized> NoisyState for Velocity<T> {}

/// Receives an object's noise tangents: each is the g in dx = f dt + g dW.
pub struct Diffusion<'a> {
    pub(super) writer: Writer<'a>,
}

impl Diffusion<'_> {
    /// Writes a tangent. That of a velocity is a force, which the engine divides by the mass.
    #[inline]
    pub fn set<T: Value + ?Sized>(&mut self, noise: Noise<T>, tangent: T::Ref<'_>) {
        self.writer.reporter.check_owner(noise.owner);
        self.writer.set::<T>(
            (Space::State, noise.key.state),
            noise.key.offset,
            noise.width(),
            tangent,
        );
    }

    /// A tangent's scalars, to write in place. They start at zero.
    #[inline]
    pub fn slice<T: Value + ?Sized>(&mut self, noise: Noise<T>) -> &mut [f64] {
        self.writer.reporter.check_owner(noise.owner);
        self.writer.slice(noise.key.offset, noise.width())
    }

    super::writer::reject_and_fail!();
}
