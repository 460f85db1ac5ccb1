//! Finite differences: the formulas, the choice of a step, and estimates of their error.
//!
//! Each caller evaluates its own function. The weights are the usual ones from Taylor's series.

/// (f(x + h) − f(x)) / h, of order 1.
#[inline]
pub(crate) fn forward(centre: f64, plus: f64, step: f64) -> f64 {
    (plus - centre) / step
}

/// (f(x + h) − f(x − h)) / 2h, of order 2.
#[inline]
pub(crate) fn central(minus: f64, plus: f64, step: f64) -> f64 {
    (plus - minus) / (2.0 * step)
}

/// The slope at x from f(x), f(x + h) and f(x + 2h), of order 2.
#[inline]
pub(crate) fn forward_of_order_two([centre, near, far]: [f64; 3], step: f64) -> f64 {
    (2.0 * (near - centre) - 0.5 * (far - centre)) / step
}

/// The largest power of two that is not above `step`. Adding it to a value is exact.
#[inline]
pub(crate) fn power_of_two_below(step: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(step.to_bits() & EXPONENT)
}

/// The step of a central difference at a value of this size. It grows more slowly than a large
/// value, which is often an offset from a distant origin.
pub(crate) fn step_for(size: f64) -> f64 {
    /// About the cube root of the machine epsilon, which balances truncation against rounding.
    const RELATIVE: f64 = 4e-6;
    /// A shorter step would leave fewer than seven digits of the difference.
    const LEAST_RELATIVE: f64 = 1e-9;
    /// Its square does not underflow.
    const LEAST: f64 = 1e-150;
    power_of_two_below((RELATIVE * size.min(size.sqrt())).max(LEAST_RELATIVE * size).max(LEAST))
}

/// A slope from a central difference, and how far it can be trusted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub value: f64,
    /// The gap between the slopes on the two sides. It is infinite if only one side is finite.
    pub bend: f64,
    /// What rounding of the function's values alone can explain.
    pub noise: f64,
}

impl Estimate {
    /// Falls back on one side where the other is not finite.
    #[inline]
    pub fn new([minus, centre, plus]: [f64; 3], step: f64) -> Self {
        let per_step = step.recip();
        let (left, right) = ((centre - minus) * per_step, (plus - centre) * per_step);
        let noise = 8.0 * f64::EPSILON * centre.abs().max(minus.abs()).max(plus.abs()) * per_step;
        match (left.is_finite(), right.is_finite()) {
            (true, true) => {
                Self { value: 0.5 * (plus - minus) * per_step, bend: (right - left).abs(), noise }
            }
            (true, false) => Self { value: left, bend: f64::INFINITY, noise },
            (false, _) => Self { value: right, bend: f64::INFINITY, noise },
        }
    }

    /// Whether the two sides agree to four digits, so that the central slope has about eight.
    #[inline]
    pub fn is_trusted(self) -> bool {
        self.bend.is_finite() && self.bend <= 1e-4 * self.value.abs() + self.noise
    }

    /// The better of this estimate and one with a shorter step.
    pub fn refined(self, fine: Self) -> Self {
        let agrees = self.bend.is_finite() && (self.value - fine.value).abs() <= fine.noise;
        match self.is_trusted() || !fine.value.is_finite() {
            true => self,
            false if agrees => Self { value: self.value, ..fine },
            false => fine,
        }
    }
}

/// Each point has its multiple of the step and four weights of f(point) − f(x). The first two give
/// the first derivative, at a high order and at a lower one that shows the error. The last two do
/// the same for the second derivative.
pub(crate) type Stencil = [(f64, [f64; 4]); 6];

#[rustfmt::skip]
pub(crate) const CENTRAL: Stencil = [
    (-3., [-1. / 60., 0., 1. / 90., 0.]),
    (-2., [3. / 20., 1. / 12., -3. / 20., -1. / 12.]),
    (-1., [-3. / 4., -2. / 3., 3. / 2., 4. / 3.]),
    (1., [3. / 4., 2. / 3., 3. / 2., 4. / 3.]),
    (2., [-3. / 20., -1. / 12., -3. / 20., -1. / 12.]),
    (3., [1. / 60., 0., 1. / 90., 0.]),
];

/// The stencil for a function that may be evaluated only behind the point.
#[rustfmt::skip]
pub(crate) const BACKWARD: Stencil = [
    (-1., [-6., -5., -87. / 5., -77. / 6.]),
    (-2., [15. / 2., 5., 117. / 4., 107. / 6.]),
    (-3., [-20. / 3., -10. / 3., -254. / 9., -13.]),
    (-4., [15. / 4., 5. / 4., 33. / 2., 61. / 12.]),
    (-5., [-6. / 5., -1. / 5., -27. / 5., -5. / 6.]),
    (-6., [1. / 6., 0., 137. / 180., 0.]),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_formula_is_exact_for_polynomials_of_its_order() {
        let parabola = |x: f64| 3.0 * x * x + 2.0 * x;
        assert_eq!(central(parabola(-0.5), parabola(0.5), 0.5), 2.0);
        assert_eq!(forward_of_order_two([0.0, 0.5, 1.0].map(parabola), 0.5), 2.0);
        let quartic = |x: f64| x.powi(4) - x.powi(3) + parabola(x);
        for stencil in [CENTRAL, BACKWARD] {
            for (column, expected) in [2.0, 2.0, 6.0, 6.0].into_iter().enumerate() {
                let found: f64 =
                    stencil.iter().map(|(x, weights)| weights[column] * quartic(*x)).sum();
                assert!((found - expected).abs() < 1e-10, "{column}: {found}");
            }
        }
    }
}
