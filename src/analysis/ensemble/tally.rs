//! Statistics of one scalar over many runs, which no order or grouping of the runs changes.

use serde::{Deserialize, Serialize};

/// Up to this many distinct values, quantiles are exact.
const MAX_BINS: usize = 256;
/// Squares of larger values could overflow a sum.
const LARGEST: f64 = 1e140;

/// A sum without rounding, as terms that do not overlap, smallest first (Shewchuk, Discrete Comput.
/// Geom. 18, 1997).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct ExactSum(Vec<f64>);

impl ExactSum {
    fn add(&mut self, mut value: f64) {
        self.0.retain_mut(|term| {
            let sum = value + *term;
            let part = sum - value;
            (*term, value) = ((value - (sum - part)) + (*term - part), sum);
            *term != 0.0
        });
        self.0.extend((value != 0.0).then_some(value));
    }

    fn add_product(&mut self, a: f64, b: f64) {
        self.add(a * b);
        self.add(a.mul_add(b, -(a * b)));
    }

    /// The nearest number, which does not depend on how the sum is split into terms.
    fn rounded(&self) -> f64 {
        let (mut terms, mut sum, mut lost) = (self.0.iter().rev(), 0.0, 0.0);
        while lost == 0.0
            && let Some(term) = terms.next()
        {
            let next = sum + term;
            (lost, sum) = (term - (next - sum), next);
        }
        // The remaining terms break a tie in rounding.
        let tipped = sum + 2.0 * lost;
        let tips = terms.next().is_some_and(|term| (*term > 0.0) == (lost > 0.0))
            && tipped - sum == 2.0 * lost;
        if tips { tipped } else { sum }
    }

    /// Gives terms that depend only on the value of the sum, and not on how it was formed.
    fn canonical(&self) -> impl Iterator<Item = f64> + use<> {
        let mut rest = self.clone();
        let next = move || {
            Some(rest.rounded()).filter(|term| term.is_normal()).inspect(|term| rest.add(-term))
        };
        // No more than 40 such terms fit in the range of exponents.
        std::iter::from_fn(next).take(40)
    }
}

/// The least and greatest of its values, and their number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Bin(f64, f64, u64);

/// The exact sums and the histogram of one scalar. Its fields are part of the stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    sum: ExactSum,
    squares: ExactSum,
    /// The number of values too large to add. With any, the sums mean nothing.
    #[serde(rename = "wild")]
    overflows: u64,
    /// Values share a bin when their bits differ in only this many last places: the fewest that
    /// keep the bins within their limit.
    shift: u32,
    bins: Vec<Bin>,
}

/// Gives bits that sort as the numbers do.
fn key(value: f64, shift: u32) -> u64 {
    let bits = value.to_bits();
    (if value.is_sign_negative() { !bits } else { bits | 1 << 63 }) >> shift.min(63)
}

impl Bin {
    fn absorb(&mut self, other: Self) {
        *self = Self(self.0.min(other.0), self.1.max(other.1), self.2.saturating_add(other.2));
    }
}

impl Tally {
    pub fn add(&mut self, value: f64) {
        if value.abs() <= LARGEST {
            self.sum.add(value);
            self.squares.add_product(value, value);
        } else {
            self.overflows += 1;
        }
        // Adding zero turns -0 into 0, so that both share a bin.
        if !value.is_nan() {
            self.insert(Bin(value + 0.0, value + 0.0, 1));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.sum.0.iter().for_each(|&term| self.sum.add(term));
        other.squares.0.iter().for_each(|&term| self.squares.add(term));
        self.overflows = self.overflows.saturating_add(other.overflows);
        self.coarsen(self.shift.max(other.shift));
        other.bins.iter().for_each(|&bin| self.insert(bin));
    }

    pub fn mean(&self, count: u64) -> f64 {
        if self.overflows > 0 { f64::NAN } else { self.sum.rounded() / count as f64 }
    }

    /// Gives the sample standard deviation, from Σ(x − mean)² without cancellation.
    pub fn deviation(&self, count: u64) -> f64 {
        let (mean, count) = (self.mean(count), count as f64);
        if mean.is_nan() || count < 2.0 {
            return f64::NAN;
        }
        let (mut spread, mut excess) = (self.squares.clone(), self.sum.clone());
        excess.add_product(-count, mean);
        self.sum
            .canonical()
            .chain(excess.canonical())
            .for_each(|term| spread.add_product(-mean, term));
        ((spread.rounded() - excess.rounded().powi(2) / count).max(0.0) / (count - 1.0)).sqrt()
    }

    /// Interpolates between the two nearest ranks. Ranks lie evenly within a bin.
    pub fn quantile(&self, probability: f64) -> f64 {
        let count: f64 = self.bins.iter().map(|bin| bin.2 as f64).sum();
        let between = |low: f64, high: f64, part: f64| {
            if part > 0.0 && low < high { low + part * (high - low) } else { low }
        };
        let at_rank = |mut rank: f64| {
            for &Bin(low, high, count) in &self.bins {
                match count as f64 - 1.0 {
                    last if rank == last => return high,
                    last if rank < last => return between(low, high, rank / last),
                    last => rank -= last + 1.0,
                }
            }
            f64::NAN
        };
        let rank = probability * (count - 1.0).max(0.0);
        between(at_rank(rank.floor()), at_rank(rank.ceil()), rank.fract())
    }

    fn insert(&mut self, bin: Bin) {
        match self
            .bins
            .binary_search_by_key(&key(bin.0, self.shift), |other| key(other.0, self.shift))
        {
            Ok(place) => self.bins[place].absorb(bin),
            Err(place) => {
                // Doubling past the limit would waste half the memory of a large study.
                self.bins.reserve_exact(usize::from(self.bins.len() == MAX_BINS));
                self.bins.insert(place, bin);
            }
        }
        while self.bins.len() > MAX_BINS && self.shift < 63 {
            self.coarsen(self.shift + 1);
        }
    }

    fn coarsen(&mut self, shift: u32) {
        self.shift = shift;
        self.bins.dedup_by(|next, bin| {
            let is_same = key(next.0, shift) == key(bin.0, shift);
            if is_same {
                bin.absorb(*next);
            }
            is_same
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    fn tally(values: &[f64]) -> Tally {
        let mut tally = Tally::default();
        values.iter().for_each(|&value| tally.add(value));
        tally
    }

    fn figures(tally: &Tally, count: u64) -> [f64; 7] {
        let [least, low, median, high, most] =
            [0.0, 0.05, 0.5, 0.95, 1.0].map(|probability| tally.quantile(probability));
        [tally.mean(count), tally.deviation(count), least, low, median, high, most]
    }

    #[test]
    fn a_large_offset_costs_no_digit() {
        let values = [1.0, 3.0, 0.0, 4.0, 2.0].map(|value| 1e15 + value);
        assert_eq!(
            figures(&tally(&values), 5),
            [1e15 + 2.0, 2.5_f64.sqrt(), 1e15, 1e15 + 0.2, 1e15 + 2.0, 1e15 + 3.8, 1e15 + 4.0]
        );
    }

    #[test]
    fn quantiles_are_close_and_no_grouping_changes_a_bit() {
        let mut stream = Stream::new(1, 0, "tally");
        let normals: Vec<f64> = (0..50_000).flat_map(|index| stream.normals(0, index)).collect();
        for shape in [|x| x, |x| 1e6 + x, |x: f64| x.max(0.0), f64::exp] {
            let mut values: Vec<f64> = normals.iter().copied().map(shape).collect();
            let whole = figures(&tally(&values), 100_000);
            values.sort_by(f64::total_cmp);
            let mut merged = Tally::default();
            values.chunks(777).rev().for_each(|chunk| merged.merge(&tally(chunk)));
            assert_eq!(figures(&merged, 100_000), whole);
            for (found, rank) in whole[2..].iter().zip([0, 5000, 50_000, 95_000, 99_999]) {
                assert!((found - values[rank]).abs() < 0.01 * whole[1], "{found} at {rank}");
            }
        }
    }
}
