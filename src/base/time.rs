//! Evenly spaced times that do not drift, and what counts as the same time.

/// A time that is this close to `time` is the same but for rounding.
#[inline]
pub(crate) fn time_tolerance(time: f64) -> f64 {
    // Four units of rounding cover a time that was parsed, scaled and added to another.
    4.0 * f64::EPSILON * time.abs()
}

/// The [`time_tolerance`] of whichever of two times is further from zero.
#[inline]
pub(crate) fn pair_tolerance(a: f64, b: f64) -> f64 {
    time_tolerance(a.abs().max(b.abs()))
}

/// The sum of two times as it is on paper, where that has at most 13 digits: 0.1 + 0.2 is 0.3.
/// Rounding then does not add up along a chain of sums.
pub(crate) fn add_times(a: f64, b: f64) -> f64 {
    const DIGITS: f64 = 13.0;
    /// No higher power of ten is exact.
    const MOST_DECIMALS: f64 = 22.0;
    let sum = a + b;
    let size = sum.abs().max(a.abs()).max(b.abs());
    let decimals = DIGITS - size.log10().ceil();
    if !(0.0..=MOST_DECIMALS).contains(&decimals) {
        return sum;
    }
    let scale = (0..decimals as u32).fold(1.0, |scale, _| 10.0 * scale);
    let decimal = (sum * scale).round() / scale;
    if (decimal - sum).abs() <= 0.5 * time_tolerance(size) { decimal } else { sum }
}

/// The times `from + count · step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Progression {
    pub from: f64,
    pub step: f64,
    /// A power of ten that makes whole numbers of `from` and `step`.
    scale: Option<f64>,
}

impl Progression {
    pub fn new(from: f64, step: f64) -> Self {
        let is_whole = |scale: &f64| [from, step].iter().all(|x| (x * scale).round() / scale == *x);
        let scale = (0..=15).map(|digits| 10_u64.pow(digits) as f64).find(is_whole);
        Self { from, step, scale }
    }

    /// Counted in decimal where possible, so that three steps of 0.1 make 0.3.
    pub fn time(&self, count: f64) -> f64 {
        let scaled = self.scale.map(|scale| {
            ((self.from * scale).round() + count * (self.step * scale).round(), scale)
        });
        match scaled {
            Some((whole, scale)) if whole.abs() < 9e15 => whole / scale,
            _ => self.from + count * self.step,
        }
    }

    /// The first count whose time is not before `earliest`. There is none if the step is below the
    /// resolution of the time.
    pub fn first_from(&self, earliest: f64) -> Option<f64> {
        let near = ((earliest - self.from) / self.step).floor();
        [-1.0, 0.0, 1.0, 2.0]
            .map(|shift| near + shift)
            .into_iter()
            .find(|&count| self.time(count) >= earliest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_sums_do_not_drift_and_others_are_left_alone() {
        assert_eq!((0..100_000).fold(0.0, |time, _| add_times(time, 0.07)), 7000.0);
        assert_eq!(add_times(-0.3, 0.1), -0.2);
        assert_eq!(add_times(1.0 / 3.0, 1.0), 1.0 / 3.0 + 1.0);
    }
}
