//! What the solvers need of real and complex numbers.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

use super::pack::{Complex, Complexes, Pack, Reals};

pub(crate) trait Scalar:
    Copy
    + Default
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<f64, Output = Self>
    + AddAssign
    + SubAssign
{
    type Pack: Pack<Self>;

    /// A cheap norm, for choosing pivots.
    fn magnitude(self) -> f64;
    fn inverse(self) -> Self;
}

impl Scalar for f64 {
    type Pack = Reals;

    #[inline]
    fn magnitude(self) -> f64 {
        self.abs()
    }

    #[inline]
    fn inverse(self) -> Self {
        self.recip()
    }
}

impl Scalar for Complex {
    type Pack = Complexes;

    #[inline]
    fn magnitude(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    #[inline]
    fn inverse(self) -> Self {
        let square = self.norm_sqr();
        if (1e-280..1e280).contains(&square) {
            return self.conj() * square.recip();
        }
        // Scaled first, so that the squares neither overflow nor vanish.
        let scale = self.magnitude().recip();
        let scaled = self * scale;
        scaled.conj() * (scale / scaled.norm_sqr())
    }
}
