//! The range of an axis and its ticks, for any numbers whatever.

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    /// Covers the finite values, with this part of their range to spare at each end.
    pub fn around<'a>(values: impl Iterator<Item = &'a f64>, spare: f64) -> Self {
        let finite = values.filter(|value| value.is_finite()).map(|&value| (value, value));
        let (low, high) = finite.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let (size, half_range) = (low.abs().max(high.abs()), high / 2.0 - low / 2.0);
        let margin = if size < 1e-280 {
            1.0
        } else if half_range <= 1e-12 * size {
            0.1 * size
        } else {
            2.0 * spare * half_range
        };
        Self { low: (low - margin).max(f64::MIN), high: (high + margin).min(f64::MAX) }
    }

    /// Gives how far along the axis a value is, from 0 to 1.
    pub fn part(self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / self.half_range()
    }

    /// Round values at most `most` steps apart from end to end, with their labels.
    pub fn ticks(self, most: u32) -> Vec<(f64, String)> {
        let rough = self.half_range() / (0.5 * f64::from(most));
        let exponent = rough.log10().floor() as i32;
        let steps = [(1.0, exponent), (2.0, exponent), (5.0, exponent)];
        let size = |(factor, exponent): (f64, i32)| factor * 10_f64.powi(exponent);
        let chosen = steps.into_iter().find(|&it| size(it) >= rough).unwrap_or((1.0, exponent + 1));
        let (step, exponent) = (size(chosen), chosen.1);
        let magnitude = self.low.abs().max(self.high.abs()).log10().floor() as i32;
        let label = |value: f64| {
            if (-3..6).contains(&magnitude) {
                format!("{value:.*}", (-exponent).max(0) as usize)
            } else if value == 0.0 {
                "0".to_owned()
            } else {
                format!("{value:.*e}", (magnitude - exponent).max(0) as usize)
            }
        };
        let counts = (self.low / step).ceil() as i64..=(self.high / step + 1e-9).floor() as i64;
        counts.map(|count| count as f64 * step).map(|value| (value, label(value))).collect()
    }

    /// Gives half of the range, because the whole range can overflow.
    fn half_range(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }
}
