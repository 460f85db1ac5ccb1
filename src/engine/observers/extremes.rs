//! The least and greatest value of a scalar over some time.

/// The least and greatest value that a scalar has had, and when it first had each.
///
/// Values that are NaN are passed over. While there has been no other, all four fields are NaN.
#[doc(alias("peak", "minimum", "maximum"))]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extremes {
    /// The least value.
    pub least: f64,
    /// The time of the least value.
    pub least_time: f64,
    /// The greatest value.
    pub greatest: f64,
    /// The time of the greatest value.
    pub greatest_time: f64,
}

impl Extremes {
    pub(crate) const NONE: Self =
        Self { least: f64::NAN, least_time: f64::NAN, greatest: f64::NAN, greatest_time: f64::NAN };

    /// Widens them to hold a value.
    #[inline]
    pub(crate) fn include(&mut self, time: f64, value: f64) {
        if value < self.least || (self.least.is_nan() && !value.is_nan()) {
            (self.least_time, self.least) = (time, value);
        }
        if value > self.greatest || (self.greatest.is_nan() && !value.is_nan()) {
            (self.greatest_time, self.greatest) = (time, value);
        }
    }

    /// Widens them to hold others.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.include(other.least_time, other.least);
        self.include(other.greatest_time, other.greatest);
    }
}
