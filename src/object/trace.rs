//! An input's course through a step, as polynomials.

use serde::{Deserialize, Serialize};

/// One scalar over part of a step, as a Chebyshev series of degree 8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceSegment {
    pub(crate) start: f64,
    pub(crate) end: f64,
    pub(crate) coefficients: [f64; 9],
}

impl TraceSegment {
    /// The time at which it starts.
    pub fn start(&self) -> f64 {
        self.start
    }

    /// The time at which it ends.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// The value at a time, which should be between those two.
    pub fn value(&self, time: f64) -> f64 {
        self.value_and_slope(time).0
    }

    /// The derivative in time.
    pub fn slope(&self, time: f64) -> f64 {
        self.value_and_slope(time).1
    }

    /// Whether every point of it has the very same value.
    pub fn is_constant(&self) -> bool {
        self.coefficients[1..].iter().all(|&coefficient| coefficient == 0.0)
    }

    /// A bound on how far it strays from a straight line.
    pub fn deviation_from_line(&self) -> f64 {
        self.coefficients[2..].iter().map(|coefficient| coefficient.abs()).sum()
    }

    /// Takes in the segment that follows it, if both have one constant value, and says whether it did.
    pub fn try_merge(&mut self, next: &Self) -> bool {
        let is_same = self.is_constant() && self.coefficients == next.coefficients;
        if is_same {
            self.end = next.end;
        }
        is_same
    }

    /// Clenshaw's recurrence, and its derivative.
    #[inline]
    fn value_and_slope(&self, time: f64) -> (f64, f64) {
        let per_time = 2.0 / (self.end - self.start);
        let x = (time - self.start) * per_time - 1.0;
        let mut sums = [0.0; 2];
        let mut slopes = [0.0; 2];
        for coefficient in self.coefficients[1..].iter().rev() {
            slopes = [2.0 * (sums[0] + x * slopes[0]) - slopes[1], slopes[0]];
            sums = [coefficient + 2.0 * x * sums[0] - sums[1], sums[0]];
        }
        (
            self.coefficients[0] + (x * sums[0] - sums[1]),
            (sums[0] + x * slopes[0] - slopes[1]) * per_time,
        )
    }
}

/// One scalar that some object wants traced.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TraceRequest {
    /// Its place in the workspace.
    pub offset: usize,
    pub tolerance: f64,
    /// No two points that are looked at may be further apart than this.
    pub spacing: f64,
}

/// The scalars that are traced in the present step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traces {
    /// What has been asked for since `prepare`.
    pub asked: Vec<TraceRequest>,
    pub requests: Vec<TraceRequest>,
    /// There is a list for each request, and perhaps spare ones after those.
    pub segments: Vec<Vec<TraceSegment>>,
}

impl Traces {
    /// Makes one request for each scalar that has been asked for, and empties their lists.
    pub fn prepare(&mut self) {
        self.requests.clear();
        self.requests.append(&mut self.asked);
        self.requests.sort_unstable_by_key(|request| request.offset);
        self.requests.dedup_by(|other, kept| {
            let is_same = other.offset == kept.offset;
            if is_same {
                kept.tolerance = kept.tolerance.min(other.tolerance);
                kept.spacing = kept.spacing.min(other.spacing);
            }
            is_same
        });
        self.segments.resize_with(self.segments.len().max(self.requests.len()), Vec::new);
        self.segments.iter_mut().for_each(Vec::clear);
    }

    pub fn of(&self, offset: usize) -> &[TraceSegment] {
        let found = self.requests.binary_search_by_key(&offset, |request| request.offset);
        found.ok().and_then(|index| self.segments.get(index)).map_or(&[], Vec::as_slice)
    }
}
