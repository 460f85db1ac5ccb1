//! Factors the saddle-point matrix of a mechanism without pivoting, at a cost that is linear in the
//! size of a tree. The factors depend on the present values alone.

mod group;
mod order;
mod ordered;
#[cfg(test)]
mod tests;
mod tile;
mod tiled;

pub(crate) use group::Group;
use group::{NONE, neighbours};
pub(super) use ordered::OrderedLu;
use tiled::TiledLu;

/// The factors of w_M · M − J_v − w_p · J_p, where a position's column counts as its velocity's.
#[derive(Clone)]
pub(crate) struct SaddleLu {
    lu: TiledLu<f64>,
    /// (slot, index among the given values) for the entries of M, J_v and J_p.
    terms: [Vec<(u32, u32)>; 3],
}

impl SaddleLu {
    /// `jacobian` and `mass` are the (row, column) of their entries; repeats add up. `velocity_of`
    /// has the velocity of each position, whose row is left out. All others are in `groups`.
    /// None if the factors would have too many entries to index.
    pub fn new(
        jacobian: &[(u32, u32)],
        mass: &[(u32, u32)],
        velocity_of: &[Option<u32>],
        groups: &[Group],
    ) -> Option<Self> {
        let reduced = |column: u32| velocity_of[column as usize].unwrap_or(column);
        let places = jacobian.iter().chain(mass).map(|&(row, column)| (row, reduced(column)));
        let (lu, lanes) =
            TiledLu::new(groups, &neighbours(groups, places, velocity_of.len()), velocity_of.len());

        lu.is_indexable().then_some(())?;
        let mut terms = [const { Vec::new() }; 3];
        for (places, is_mass) in [(mass, true), (jacobian, false)] {
            for (index, &(row, column)) in (0..).zip(places) {
                let is_position = velocity_of[column as usize].is_some();
                if lanes[row as usize] != NONE {
                    terms[if is_mass { 0 } else { 1 + usize::from(is_position) }].push((
                        lu.slot(lanes[row as usize], lanes[reduced(column) as usize]) as u32,
                        index,
                    ));
                }
            }
        }
        terms.iter_mut().for_each(Vec::shrink_to_fit);
        Some(Self { lu, terms })
    }

    /// Each part comes with its weight, which for J is that of J_p. False if a pivot has cancelled to
    /// less than `least_pivot` of its size, so that the matrix is singular or needs pivoting.
    pub fn factor(
        &mut self,
        (jacobian, position_weight): (&[f64], f64),
        (mass, mass_weight): (&[f64], f64),
        least_pivot: f64,
    ) -> bool {
        self.lu.clear();
        let parts = [(mass, mass_weight), (jacobian, -1.0), (jacobian, -position_weight)];
        for (terms, (given, weight)) in self.terms.iter().zip(parts) {
            self.lu.add(terms.iter().map(|&(slot, index)| (slot, weight * given[index as usize])));
        }
        self.lu.factor(least_pivot)
    }

    /// The positions' scalars are left as they are.
    pub fn solve(&mut self, vector: &mut [f64]) {
        self.lu.solve(vector);
    }

    /// The most that a pivot has cancelled, as a ratio. A solve loses about as many digits.
    pub fn cancellation(&self) -> f64 {
        self.lu.cancellation
    }

    pub fn factors(&self) -> Vec<f64> {
        self.lu.save()
    }

    /// False if they are of another pattern.
    pub fn restore(&mut self, factors: &[f64]) -> bool {
        self.lu.restore(factors)
    }
}
