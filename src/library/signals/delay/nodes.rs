//! A signal's past, at the ends of fixed steps.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The number of nodes in one interpolant.
const NODES: usize = 5;

/// Points of a stretch without a jump.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Nodes {
    pub times: VecDeque<f64>,
    /// The values, stored node by node.
    values: VecDeque<f64>,
    /// The times of the nodes at which a derivative may jump.
    pub kinks: VecDeque<f64>,
}

impl Nodes {
    fn width(&self) -> usize {
        self.values.len() / self.times.len().max(1)
    }

    pub fn push(&mut self, time: f64, values: &[f64]) {
        // Nodes at almost the same time would turn the divided differences into rounding noise.
        let mut latest = self.times.iter().rev();
        if let (Some(last), Some(before)) = (latest.next(), latest.next())
            && time - last < 1e-6 * (last - before)
        {
            self.times.pop_back();
            self.values.truncate(self.times.len() * values.len());
        }
        self.times.push_back(time);
        self.values.extend(values);
    }

    /// Moves the last node on, or adds a second one.
    pub fn move_end(&mut self, time: f64, values: impl Iterator<Item = f64>) {
        self.values.truncate(self.width());
        self.times.truncate(1);
        self.times.push_back(time);
        self.values.extend(values);
    }

    pub fn latest(&self) -> impl Iterator<Item = f64> {
        self.values.iter().skip(self.values.len() - self.width()).copied()
    }

    /// Drops the nodes that no interpolant from `time` on needs.
    pub fn forget_before(&mut self, time: f64) {
        let (count, width) = (
            self.times.partition_point(|&node| node <= time).saturating_sub(NODES + 1),
            self.width(),
        );
        self.times.drain(..count);
        self.values.drain(..count * width);
        self.kinks.drain(..self.kinks.partition_point(|kink| Some(kink) < self.times.front()));
    }

    /// The divided difference of one scalar over the nodes `first..=last`.
    fn difference(&self, scalar: usize, first: usize, last: usize) -> f64 {
        let (mut table, width) = ([0.0; NODES + 1], self.width());
        (first..=last).for_each(|node| table[node - first] = self.values[node * width + scalar]);
        for order in 1..=last - first {
            for node in first..=last - order {
                table[node - first] = (table[node - first + 1] - table[node - first])
                    / (self.times[node + order] - self.times[node]);
            }
        }
        table[0]
    }

    /// One scalar and its slope. The nodes stop at known kinks, and are added on the smoother side
    /// (essentially non-oscillatory interpolation, after Harten, Engquist, Osher and Chakravarthy).
    pub fn at(&self, scalar: usize, time: f64) -> (f64, f64) {
        let count = self.times.len();
        if count < 2 {
            return (self.values.get(scalar).copied().unwrap_or(f64::NAN), 0.0);
        }
        let mut first = self.times.partition_point(|&node| node <= time).clamp(1, count - 1) - 1;
        let (mut last, mut value, mut slope) = (first, self.difference(scalar, first, first), 0.0);
        let (mut basis, mut basis_slope) = (time - self.times[first], 1.0);
        for nodes in 1..NODES.min(count) {
            let is_kink = |node: usize| {
                self.kinks.binary_search_by(|kink| kink.total_cmp(&self.times[node])).is_ok()
            };
            let sides = [first > 0 && nodes > 1, last + 1 < count];
            let open = [sides[0] && !is_kink(first), sides[1] && (nodes == 1 || !is_kink(last))];
            let [to_left, to_right] = if open == [false; 2] { sides } else { open };
            let left = to_left.then(|| self.difference(scalar, first - 1, last));
            let right = to_right.then(|| self.difference(scalar, first, last + 1));
            let (weight, node) = match (left, right) {
                (Some(left), right) if right.is_none_or(|right| left.abs() < right.abs()) => {
                    (left, first - 1)
                }
                (_, right) => (right.unwrap_or(0.0), last + 1),
            };
            (first, last) = (first.min(node), last.max(node));
            (value, slope) = (value + weight * basis, slope + weight * basis_slope);
            (basis, basis_slope) = (
                basis * (time - self.times[node]),
                basis + basis_slope * (time - self.times[node]),
            );
        }
        (value, slope)
    }
}
