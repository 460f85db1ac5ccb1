//! The tiled factors of a mechanical system's matrix that is given by compressed columns.

use std::sync::Arc;

use super::group::{Group, neighbours};
use super::tiled::TiledLu;
use crate::base::Lists;
use crate::linalg::scalar::Scalar;

/// A pivot that cancels to less than this part of its size calls for pivoting. It lets through the
/// ε that redundant rows leave.
const LEAST_PIVOT: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(crate) struct OrderedLu<T: Scalar> {
    lu: TiledLu<T>,
    /// Where each entry of the matrix is among the tiles' values.
    slots: Arc<[u32]>,
    pub is_factored: bool,
}

impl<T: Scalar> OrderedLu<T> {
    /// Each unknown is in one of `groups`. It gives `None` if the factors are too large to index.
    pub fn new(columns: &Lists<u32>, groups: &[Group]) -> Option<Self> {
        let places = columns.places();
        let neighbours = neighbours(groups, places.iter().copied(), columns.len());
        let (lu, lanes) = TiledLu::<T>::new(groups, &neighbours, columns.len());
        lu.is_indexable().then_some(())?;
        let slot = |&(column, row): &(u32, u32)| {
            lu.slot(lanes[row as usize], lanes[column as usize]) as u32
        };
        Some(Self { slots: places.iter().map(slot).collect(), lu, is_factored: false })
    }

    pub fn twin<U: Scalar>(&self) -> OrderedLu<U> {
        OrderedLu { lu: self.lu.twin(), slots: self.slots.clone(), is_factored: false }
    }

    /// Says whether the fixed order has sound pivots.
    pub fn factor(&mut self, values: &[T]) -> bool {
        self.lu.clear();
        self.lu.add(self.slots.iter().copied().zip(values.iter().copied()));
        self.is_factored = self.lu.factor(LEAST_PIVOT);
        self.is_factored
    }

    pub fn solve(&mut self, vector: &mut [T]) {
        self.lu.solve(vector);
    }
}
