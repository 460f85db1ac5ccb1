//! Follows signals through a step with piecewise polynomials, for the objects that ask.
//!
//! A segment interpolates at 5 or 9 Chebyshev points, and is halved until its last coefficients are
//! small (Trefethen, Approximation Theory and Approximation Practice, chapters 3 and 7).

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use crate::base::pair_tolerance;
use crate::error::Result;
use crate::object::{TraceRequest, TraceSegment, Traces};

/// cos(kπ/8) for k from 0 to 8.
const COSINES: [f64; 9] = {
    let [a, b, c] = [0.923_879_532_511_286_7, FRAC_1_SQRT_2, 0.382_683_432_365_089_8];
    [1.0, a, b, c, 0.0, -c, -b, -a, -1.0]
};
/// The widest gap between five of the points, as a part of the segment.
const WIDEST_GAP: f64 = 0.36;
/// No segment is shorter than this part of the step.
const FINEST: f64 = 1e-9;
/// A scalar that needs shorter segments this often in one step is noise.
const MOST_MISSES: u32 = 64;

/// So is one that needs more segments than this.
const MOST_SEGMENTS: usize = 1 << 19;
/// A scalar that has been found to be noise gets no more than this.
const MOST_SEGMENTS_OF_NOISE: usize = 1 << 10;

/// A model that can be evaluated inside its last step.
pub(super) trait Traceable {
    /// All signals at a time.
    fn signals_at(&mut self, time: f64) -> Result<&[f64]>;
}

/// One scalar's values at the points of a segment.
#[derive(Clone, Copy)]
struct Samples {
    request: usize,
    values: [f64; 9],
}

/// The storage for tracing.
#[derive(Clone, Default)]
pub(super) struct Tracer {
    /// The scalars that are open in each segment on the way down to the present one.
    stack: Vec<Samples>,
    /// For each request, how many of its segments have missed the tolerance.
    misses: Vec<u32>,
    shortest: f64,
    /// The offsets of the scalars that have been found to be noise.
    noisy: Vec<usize>,
}

impl Tracer {
    /// Makes room for a few traced scalars, so that their steps allocate nothing.
    pub fn reserve(&mut self, traces: &mut Traces) {
        const SCALARS: usize = 8;
        const SEGMENTS: usize = 64;
        self.stack.reserve(SCALARS * 32);
        self.misses.reserve(SCALARS);
        traces.asked.reserve(SCALARS);
        traces.requests.reserve(SCALARS);
        traces.segments.resize_with(SCALARS, || Vec::with_capacity(SEGMENTS));
    }

    pub fn forget_noise(&mut self) {
        self.noisy.clear();
    }

    /// Fills the segments of all requests. Gives the offset of a scalar that cannot be followed.
    pub fn trace(
        &mut self,
        step: Range<f64>,
        traces: &mut Traces,
        model: &mut impl Traceable,
    ) -> Result<Option<usize>> {
        let count = traces.requests.len();
        traces.segments.iter_mut().for_each(Vec::clear);
        self.shortest =
            (FINEST * (step.end - step.start)).max(16.0 * pair_tolerance(step.start, step.end));
        self.misses.clear();
        self.misses.resize(count, 0);
        self.stack.clear();
        self.stack.extend((0..count).map(|request| Samples { request, values: [0.0; 9] }));
        self.sample(0, &step, &[0, 8], traces, model)?;
        self.refine(0, step, traces, model)?;
        let noisy = self.misses.iter().position(|&misses| misses > MOST_MISSES);
        let noisy = noisy.map(|request| traces.requests[request].offset);
        self.noisy.extend(noisy.filter(|offset| !self.noisy.contains(offset)));
        Ok(noisy)
    }

    /// Finishes a segment for the scalars from `first` on the stack, whose ends are known, and
    /// takes them off it.
    fn refine(
        &mut self,
        first: usize,
        span: Range<f64>,
        traces: &mut Traces,
        model: &mut impl Traceable,
    ) -> Result<()> {
        let length = span.end - span.start;
        let is_dense = |samples: &Samples, traces: &Traces| {
            WIDEST_GAP * length <= traces.requests[samples.request].spacing
        };
        if length <= self.shortest {
            // A chord does not overshoot at a jump.
            for Samples { request, values } in self.stack.drain(first..) {
                let mut coefficients = [0.0; 9];
                coefficients[1] = 0.5 * (values[8] - values[0]);
                coefficients[0] = values[0] + coefficients[1];
                self.misses[request] += 1;
                append(&mut traces.segments[request], &span, coefficients);
            }
            return Ok(());
        }
        self.sample(first, &span, &[4], traces, model)?;
        for (degree, points) in [(4, &[2, 6][..]), (8, &[1, 3, 5, 7])] {
            if !self.stack[first..].iter().any(|samples| is_dense(samples, traces)) {
                break;
            }
            self.sample(first, &span, points, traces, model)?;
            let mut open = first;
            for index in first..self.stack.len() {
                let samples = self.stack[index];
                let is_noise = self.noisy.contains(&traces.requests[samples.request].offset);
                if traces.segments[samples.request].len()
                    >= if is_noise { MOST_SEGMENTS_OF_NOISE } else { MOST_SEGMENTS }
                {
                    self.misses[samples.request] = MOST_MISSES + 1;
                }
                let series = chebyshev_series(&samples.values, degree);
                let is_done =
                    is_resolved(&series, degree, &span, &traces.requests[samples.request])
                        || (degree == 8 && self.misses[samples.request] > MOST_MISSES);
                if is_done && is_dense(&samples, traces) {
                    append(&mut traces.segments[samples.request], &span, series);
                } else {
                    self.stack[open] = samples;
                    open += 1;
                }
            }
            self.stack.truncate(open);
        }
        let (middle, top) = (point(&span, 4), self.stack.len());
        for (half, from) in [(span.start..middle, 0), (middle..span.end, 4)] {
            if top > first {
                self.stack.extend_from_within(first..top);
                for Samples { values, .. } in &mut self.stack[top..] {
                    (values[0], values[8]) = (values[from], values[from + 4]);
                }
                self.refine(top, half, traces, model)?;
            }
        }
        self.stack.truncate(first);
        Ok(())
    }

    fn sample(
        &mut self,
        first: usize,
        span: &Range<f64>,
        points: &[usize],
        traces: &Traces,
        model: &mut impl Traceable,
    ) -> Result<()> {
        for &index in points {
            let signals = model.signals_at(point(span, index))?;
            for samples in &mut self.stack[first..] {
                samples.values[index] = signals[traces.requests[samples.request].offset];
            }
        }
        Ok(())
    }
}

fn point(span: &Range<f64>, index: usize) -> f64 {
    match index {
        8 => span.end,
        _ => span.start + 0.5 * (1.0 - COSINES[index]) * (span.end - span.start),
    }
}

/// The coefficients of the interpolant through all points, or for degree 4 through every other.
fn chebyshev_series(values: &[f64; 9], degree: usize) -> [f64; 9] {
    let mut series = [0.0; 9];
    for (order, coefficient) in series[..=degree].iter_mut().enumerate() {
        // Differences from the first value keep a constant exact.
        let term = |index: usize| {
            let angle = order * (8 - index) % 16;
            let weight = if index == 8 { 0.5 } else { 1.0 };
            weight * (values[index] - values[0]) * COSINES[angle.min(16 - angle)]
        };
        let sum: f64 = (0..=8).step_by(8 / degree).skip(1).map(term).sum();
        *coefficient = sum * if order % degree == 0 { 1.0 } else { 2.0 } / degree as f64;
    }
    series[0] += values[0];
    series
}

fn is_resolved(
    series: &[f64; 9],
    degree: usize,
    span: &Range<f64>,
    request: &TraceRequest,
) -> bool {
    /// Wherever a kink lies in the segment, the error is under 8 times the tail.
    const SAFETY: f64 = 0.125;
    let variation: f64 = series[1..].iter().map(|coefficient| coefficient.abs()).sum();
    let size = series[0].abs();
    let rounding = 8.0 * f64::EPSILON * (size + variation)
        + 2.0 * variation * pair_tolerance(span.start, span.end) / (span.end - span.start);
    let tail = series[3 * degree / 4..].iter().map(|coefficient| coefficient.abs()).sum::<f64>();
    tail <= SAFETY * request.tolerance * size.max(1.0) + rounding || !tail.is_finite()
}

fn append(segments: &mut Vec<TraceSegment>, span: &Range<f64>, coefficients: [f64; 9]) {
    let segment = TraceSegment { start: span.start, end: span.end, coefficients };
    if !segments.last_mut().is_some_and(|last| last.try_merge(&segment)) {
        segments.push(segment);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Functions<const N: usize>([fn(f64) -> f64; N], [f64; N]);

    impl<const N: usize> Traceable for Functions<N> {
        fn signals_at(&mut self, time: f64) -> Result<&[f64]> {
            self.1 = self.0.map(|function| function(time));
            Ok(&self.1)
        }
    }

    fn trace<const N: usize>(functions: [fn(f64) -> f64; N]) -> (Traces, Option<usize>) {
        let request = |offset| TraceRequest { offset, tolerance: 1e-8, spacing: f64::INFINITY };
        let mut traces = Traces { asked: (0..N).map(request).collect(), ..Traces::default() };
        traces.prepare();
        let mut model = Functions(functions, [0.0; N]);
        let noisy = Tracer::default().trace(1.0..4.0, &mut traces, &mut model).unwrap();
        (traces, noisy)
    }

    #[test]
    fn each_scalar_is_followed_with_the_segments_that_it_needs() {
        let functions: [fn(f64) -> f64; 4] =
            [|_| 0.1, |t| t * t, |t| (50.0 * t).sin(), |t| (t - 2.2).abs()];
        let (traces, noisy) = trace(functions);
        assert_eq!(noisy, None);
        assert!(traces.of(0)[0].is_constant());
        assert_eq!([traces.of(0).len(), traces.of(1).len()], [1, 1]);
        for (offset, function) in functions.iter().enumerate() {
            for time in (0..3000).map(|row| 1.0 + f64::from(row) * 1e-3) {
                let segment = traces.of(offset).iter().find(|it| time <= it.end()).unwrap();
                assert!((segment.value(time) - function(time)).abs() < 1e-8, "{offset} {time}");
            }
        }
    }

    #[test]
    fn noise_is_reported_and_a_jump_is_not() {
        let (traces, noisy) = trace([|t| f64::from(t > 2.2), |t| (1e15 * t).sin()]);
        assert_eq!(noisy, Some(1));
        assert!(traces.of(0).len() <= 3 && traces.of(1).len() < 200);
    }
}
