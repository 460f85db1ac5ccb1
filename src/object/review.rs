//! What the `review_step` hook receives.

use super::Boundary;

/// The end of an adaptive step that the stepper has accepted, and that an object may still refuse.
///
/// It reads as a [`Boundary`], but nothing can be written: the step may yet be taken again.
pub struct Review<'r, 'a> {
    pub(crate) boundary: &'r mut Boundary<'a>,
}

impl Review<'_, '_> {
    /// The length of the step.
    pub fn step_size(&self) -> f64 {
        self.boundary.time - self.boundary.effects.step_start
    }

    /// Gives an estimate of the object's own error in this step, as a multiple of what it allows.
    /// The error must grow like the step to the power `order`.
    ///
    /// Above 1 the step is taken again. Either way the next try is sized to meet it.
    pub fn report_error(&mut self, error: f64, order: u32) {
        /// These are the safety factor and the least factor of the steppers' own controllers.
        const SAFETY: f64 = 0.9;
        const LEAST_FACTOR: f64 = 0.2;
        let factor = (SAFETY * error.powf(-f64::from(order.max(1)).recip())).max(LEAST_FACTOR);
        self.request(factor * self.step_size(), error > 1.0 || error.is_nan());
    }

    /// Has the step taken again, no longer than `size` and in any case shorter than it was.
    ///
    /// If shorter steps do not satisfy the object either, the engine warns, names it, and goes on
    /// without its reviews.
    pub fn retake(&mut self, size: f64) {
        self.request(size.min(0.9 * self.step_size()).max(f64::MIN_POSITIVE), true);
    }

    fn request(&mut self, size: f64, is_retake: bool) {
        if !self.boundary.effects.overruled.contains(&self.boundary.object) {
            self.boundary.request_step(size);
            self.boundary.effects.wants_retake |= is_retake;
        }
    }
}

impl<'a> std::ops::Deref for Review<'_, 'a> {
    type Target = Boundary<'a>;

    fn deref(&self) -> &Boundary<'a> {
        self.boundary
    }
}
