//! A multistep method's history, as backward differences of the solution at equal spacing.

use serde::{Deserialize, Serialize};

use crate::linalg::Sum;
use crate::stepper::Problem;

pub(super) const HIGHEST_ORDER: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Differences {
    /// ∇y, ∇²y, …: `order` of them make the polynomial, and the next is the last correction.
    pub vectors: [Vec<f64>; HIGHEST_ORDER + 1],
    pub order: usize,
    pub spacing: f64,
}

/// The weight of each difference in the polynomial, `steps` after its newest point.
fn weights(steps: f64) -> [(usize, f64); HIGHEST_ORDER + 1] {
    let mut product = 1.0;
    std::array::from_fn(|index| {
        product *= (steps + index as f64) / (index + 1) as f64;
        (index, product)
    })
}

impl Differences {
    /// The polynomial of degree `order`, `steps` after its newest point and relative to that.
    pub fn evaluate(&self, order: usize, steps: f64, out: &mut [f64]) {
        Sum { scale: 1.0, terms: &weights(steps)[..order], vectors: &self.vectors }.write(out);
    }

    /// The polynomial one step after its newest point, where every weight is 1.
    pub fn predict(&self, out: &mut [f64]) {
        const ONES: [(usize, f64); HIGHEST_ORDER] =
            [(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0), (4, 1.0)];
        Sum { scale: 1.0, terms: &ONES[..self.order], vectors: &self.vectors }.write(out);
    }

    /// Keeps the polynomial and changes the spacing.
    pub fn respace(&mut self, spacing: f64) {
        let ratio = spacing / std::mem::replace(&mut self.spacing, spacing);
        if ratio == 1.0 || self.order == 0 {
            return;
        }
        // The weights at the new points, differenced in turn, are those of the new differences.
        let mut table: [_; HIGHEST_ORDER + 1] =
            std::array::from_fn(|back| weights(-(back as f64) * ratio));
        for index in 0..self.order {
            for back in 0..HIGHEST_ORDER - index {
                table[back] = std::array::from_fn(|term| {
                    (term, table[back][term].1 - table[back + 1][term].1)
                });
            }
            // Only higher differences enter a new one, so it can replace the old.
            let (vector, higher) = self.vectors[index..self.order].split_at_mut(1);
            let own = ratio.powi(index as i32 + 1);
            vector[0].iter_mut().for_each(|value| *value *= own);
            for (other, (_, weight)) in higher.iter().zip(&table[0][index + 1..]) {
                vector[0].iter_mut().zip(other).for_each(|(value, other)| *value += weight * other);
            }
        }
        let scale = ratio.powi(self.order as i32 + 1);
        self.vectors[self.order].iter_mut().for_each(|value| *value *= scale);
    }

    /// Adds the point that is `correction` away from the polynomial's prediction, and moves the
    /// history to it. `correction` is used up.
    pub fn push(&mut self, correction: &mut Vec<f64>, problem: &mut Problem) {
        std::mem::swap(&mut self.vectors[self.order], correction);
        for index in (0..self.order).rev() {
            self.combine(index, index + 1, |own, higher| own + higher);
        }
        if problem.has_policies() {
            self.move_to_end(correction, problem);
        }
    }

    /// Differences do not depend on the base, but for states with a policy.
    fn move_to_end(&mut self, newest: &mut Vec<f64>, problem: &mut Problem) {
        newest.clone_from(&self.vectors[0]);
        self.exchange_points_and_differences();
        for point in &mut self.vectors[..=self.order] {
            point.iter_mut().zip(&*newest).for_each(|(point, newest)| *point += newest);
            problem.shift_to_end(point);
        }
        self.exchange_points_and_differences();
    }

    /// The binomial transform, which is its own inverse: it turns differences into the earlier
    /// points, relative to the newest, and back.
    fn exchange_points_and_differences(&mut self) {
        for pass in 0..=self.order {
            for index in (pass.max(1)..=self.order).rev() {
                self.combine(index, index - 1, |own, lower| lower - own);
            }
            if pass == 0 {
                self.vectors[0].iter_mut().for_each(|value| *value = -*value);
            }
        }
    }

    fn combine(&mut self, target: usize, source: usize, with: impl Fn(f64, f64) -> f64) {
        if let Ok([target, source]) = self.vectors.get_disjoint_mut([target, source]) {
            target
                .iter_mut()
                .zip(source)
                .for_each(|(target, source)| *target = with(*target, *source));
        }
    }
}
