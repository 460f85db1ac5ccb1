//! The shape in which a chain of elastic segments hangs under given loads.
//!
//! The tension in the first segment decides all others, and minimises the complementary energy,
//! which is convex. That has a corner wherever a segment is slack, so tensions are rounded off as
//! √(T² + ε²), and ε is lowered until it no longer matters.

use nalgebra::Matrix3;

use crate::library::axes::Vec3;

pub(super) struct Chain<'a> {
    /// The vector from the first end to the last.
    pub span: Vec3,
    /// The load on each node between the ends.
    pub loads: &'a [Vec3],
    pub rest_length: f64,
    pub axial_stiffness: f64,
}

impl Chain<'_> {
    /// The segments, each as a vector from one node to the next.
    pub fn hang(&self) -> Vec<Vec3> {
        let count = self.loads.len() + 1;
        let total: f64 = self.loads.iter().map(|load| load.norm()).sum();
        if total == 0.0 {
            return vec![self.span / count as f64; count];
        }
        let (mut first, mut rounding) = (0.5 * self.loads.iter().sum::<Vec3>(), 10.0 * total);
        while rounding > 1e-9 * total / count as f64 {
            rounding *= 0.1;
            first = self.minimise(first, rounding);
        }
        let mut segments: Vec<Vec3> =
            self.tensions(first).map(|tension| self.segment(&tension, rounding)).collect();
        // Rounding leaves a small gap, which is closed where that changes the forces least.
        let sizes = self.tensions(first).map(|tension| tension.norm()).enumerate();
        let slackest = sizes.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        segments[slackest] -= self.gap(first, rounding);
        segments
    }

    fn tensions(&self, first: Vec3) -> impl Iterator<Item = Vec3> {
        let carried = self.loads.iter().scan(Vec3::zeros(), |sum, load| {
            *sum += load;
            Some(*sum)
        });
        std::iter::once(first).chain(carried.map(move |carried| first - carried))
    }

    fn segment(&self, tension: &Vec3, rounding: f64) -> Vec3 {
        self.rest_length
            * (tension.norm().hypot(rounding).recip() + self.axial_stiffness.recip())
            * tension
    }

    /// How far the chain ends from where it should: the gradient of the energy.
    fn gap(&self, first: Vec3, rounding: f64) -> Vec3 {
        self.tensions(first).map(|tension| self.segment(&tension, rounding)).sum::<Vec3>()
            - self.span
    }

    fn minimise(&self, mut first: Vec3, rounding: f64) -> Vec3 {
        for _ in 0..100 {
            let compliance = |tension: Vec3| {
                let size = tension.norm().hypot(rounding);
                let across = Matrix3::identity() - (tension / size) * (tension / size).transpose();
                self.rest_length * (across / size + Matrix3::identity() / self.axial_stiffness)
            };
            let (gap, hessian) = (
                self.gap(first, rounding),
                self.tensions(first).map(compliance).sum::<Matrix3<f64>>(),
            );
            let Some(step) = hessian.lu().solve(&-gap) else { break };
            // The energy is convex along the step, so a negative slope proves that it has fallen.
            let is_better = |step: &Vec3| {
                let new = self.gap(first + step, rounding);
                new.dot(step) <= 0.0 || new.norm() < 0.5 * gap.norm()
            };
            let Some(step) = (0..60).map(|halvings| step * 0.5_f64.powi(halvings)).find(is_better)
            else {
                break;
            };
            first += step;
            if step.norm() <= 1e-15 * first.norm() || gap.norm() <= 1e-15 * self.rest_length {
                break;
            }
        }
        first
    }
}
