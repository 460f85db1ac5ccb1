//! A stretch of a signal's past that has no jump.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::nodes::Nodes;
use crate::object::TraceSegment;

/// Under adaptive steps it is traced, and its nodes are only its two ends. Under fixed steps it has
/// a node for each step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Piece {
    #[serde(flatten)]
    pub nodes: Nodes,
    /// There is a list for each scalar, or none at all if it is not traced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<VecDeque<TraceSegment>>,
}

impl Piece {
    pub fn new(time: f64, values: &[f64], is_traced: bool) -> Self {
        let mut piece = Self::default();
        piece.nodes.push(time, values);
        piece.segments.resize(if is_traced { values.len() } else { 0 }, VecDeque::new());
        piece
    }

    pub fn is_traced(&self) -> bool {
        !self.segments.is_empty()
    }

    /// Whether every scalar has been traced, and is constant where the piece ends.
    pub fn ends_at_rest(&self) -> bool {
        self.is_traced()
            && self.segments.iter().all(|list| list.back().is_some_and(TraceSegment::is_constant))
    }

    /// One scalar and its slope.
    pub fn at(&self, scalar: usize, time: f64) -> (f64, f64) {
        let Some(list) = self.segments.get(scalar).filter(|list| !list.is_empty()) else {
            return self.nodes.at(scalar, time);
        };
        let segment =
            &list[list.partition_point(|segment| segment.end() < time).min(list.len() - 1)];
        // `clamp` would panic on a segment from a damaged checkpoint.
        let time = time.max(segment.start()).min(segment.end());
        (segment.value(time), segment.slope(time))
    }

    pub fn append(&mut self, scalar: usize, segments: &[TraceSegment]) {
        let list = &mut self.segments[scalar];
        for segment in segments {
            if !list.back_mut().is_some_and(|last| last.try_merge(segment)) {
                list.push_back(*segment);
            }
        }
    }

    /// Drops what no reading from `time` on needs.
    pub fn forget_before(&mut self, time: f64) {
        self.nodes.forget_before(time);
        for list in &mut self.segments {
            list.drain(
                ..list
                    .partition_point(|segment| segment.end() < time)
                    .min(list.len().saturating_sub(1)),
            );
        }
    }

    /// The longest step that reads the piece from `time` on, and cannot leap what has happened in it.
    /// A segment that bends less than `tolerance` of its value is no such happening.
    pub fn longest_step(&self, time: f64, tolerance: impl Fn(f64) -> f64) -> f64 {
        /// A step may cover this many lengths of any segment, and this many segments.
        const LENGTHS: f64 = 8.0;
        const SEGMENTS: usize = 64;
        // A step over the whole piece could find the same value at both ends, and nothing between.
        let ends = self.nodes.times.front().zip(self.nodes.times.back());
        let (start, length) = ends.map_or((time, 0.0), |(start, end)| (*start, end - start));
        let first_part = if time - start < 1e-3 * length { 0.3 * length } else { f64::INFINITY };
        let mut longest = f64::INFINITY;
        for list in &self.segments {
            let first = list.partition_point(|segment| segment.end() <= time);
            for (count, segment) in list.range(first..).enumerate() {
                let distance = segment.start() - time;
                if distance >= longest || count == SEGMENTS {
                    longest = longest.min(distance);
                    break;
                }
                if segment.deviation_from_line() > tolerance(segment.value(segment.start())) {
                    longest = longest.min(
                        distance.max(first_part.min(LENGTHS * (segment.end() - segment.start()))),
                    );
                }
            }
        }
        longest
    }
}
