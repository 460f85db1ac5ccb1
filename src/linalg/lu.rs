//! Chooses between the dense, the frontal, the tiled and the general sparse factorisation.

use std::sync::Arc;

use super::dense::DenseLu;
use super::frontal::{FrontalLu, Tree};
use super::saddle::{Group, OrderedLu};
use super::scalar::Scalar;
use super::sparse::{Pivots, SparseLu, column_order};
use crate::base::Lists;

/// The factors of a matrix of a fixed pattern, given as the rows of each column.
#[derive(Clone, Debug)]
pub(crate) enum Lu<T: Scalar> {
    Dense(DenseLu<T>),
    /// The fronts are tried first. The general factors have pivots only while they are in use.
    Sparse(Box<SparseLu<T>>, Option<Box<FrontalLu<T>>>),
    /// The same, with a mechanism's tiles tried first.
    Saddle(Box<SparseLu<T>>, Box<OrderedLu<T>>),
}

impl<T: Scalar> Lu<T> {
    pub fn new(columns: &Lists<u32>) -> Self {
        let size = columns.len();
        if size <= 12 || 4 * columns.items().len() >= size * size {
            return Self::Dense(DenseLu::new(size));
        }
        let (order, fills_in) = column_order(columns);
        let tree = fills_in.then(|| Arc::new(Tree::new(columns, &order)));
        Self::sparse(order, tree)
    }

    /// The same for a matrix over velocities, which needs no pivoting and often has 3×3 blocks.
    pub fn mechanical(columns: &Lists<u32>) -> Self {
        let tiled = || OrderedLu::new(columns, &Group::of_like_columns(columns)?);
        match Self::new(columns) {
            Self::Sparse(sparse, None) => match tiled() {
                Some(ordered) => Self::Saddle(sparse, Box::new(ordered)),
                None => Self::Sparse(sparse, None),
            },
            other => other,
        }
    }

    /// The factors of a saddle-point matrix, whose unknowns are all in `groups`.
    pub fn saddle(columns: &Lists<u32>, groups: &[Group]) -> Self {
        match OrderedLu::new(columns, groups) {
            Some(ordered) => {
                Self::Saddle(Box::new(SparseLu::new(column_order(columns).0)), Box::new(ordered))
            }
            None => Self::new(columns),
        }
    }

    fn sparse(order: Vec<u32>, tree: Option<Arc<Tree>>) -> Self {
        Self::Sparse(Box::new(SparseLu::new(order)), tree.map(FrontalLu::new).map(Box::new))
    }

    /// Factors of another number type for the same pattern.
    pub fn twin<U: Scalar>(&self, columns: &Lists<u32>) -> Lu<U> {
        match self {
            Self::Dense(_) => Lu::Dense(DenseLu::new(columns.len())),
            Self::Sparse(sparse, frontal) => Lu::sparse(
                sparse.column_order().to_vec(),
                frontal.as_ref().map(|frontal| frontal.tree.clone()),
            ),
            Self::Saddle(sparse, ordered) => Lu::Saddle(
                Box::new(SparseLu::new(sparse.column_order().to_vec())),
                Box::new(ordered.twin()),
            ),
        }
    }

    /// Gives the column that has no pivot, if the matrix is singular.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        match self {
            Self::Dense(dense) => dense.factor(columns, values),
            Self::Sparse(sparse, frontal) => {
                if frontal.as_mut().is_some_and(|frontal| frontal.factor(columns, values)) {
                    sparse.forget_pivots();
                    return Ok(());
                }
                sparse.factor(columns, values)
            }
            Self::Saddle(sparse, ordered) => {
                if ordered.factor(values) {
                    sparse.forget_pivots();
                    return Ok(());
                }
                sparse.factor(columns, values)
            }
        }
    }

    #[inline]
    pub fn solve(&mut self, x: &mut [T]) {
        match self {
            Self::Dense(dense) => dense.solve(x),
            Self::Sparse(_, Some(frontal)) if frontal.is_factored => frontal.solve(x),
            Self::Saddle(_, ordered) if ordered.is_factored => ordered.solve(x),
            Self::Sparse(sparse, _) | Self::Saddle(sparse, _) => sparse.solve(x),
        }
    }

    /// The general sparse factors, if they are the ones in use.
    pub(super) fn general(&self) -> Option<&SparseLu<T>> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(_, Some(frontal)) if frontal.is_factored => None,
            Self::Saddle(_, ordered) if ordered.is_factored => None,
            Self::Sparse(sparse, _) | Self::Saddle(sparse, _) => Some(sparse),
        }
    }

    /// What later factorisations depend on.
    pub fn pivots(&self) -> Option<Pivots> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(sparse, _) | Self::Saddle(sparse, _) => sparse.pivots(),
        }
    }

    /// Brings back the factors of `values`. False if the pivots are not theirs.
    pub fn restore(&mut self, columns: &Lists<u32>, values: &[T], pivots: Option<&Pivots>) -> bool {
        self.forget_pivots();
        match (self, pivots) {
            (Self::Sparse(sparse, frontal), Some(pivots)) => {
                frontal.iter_mut().for_each(|frontal| frontal.is_factored = false);
                return sparse.factor_with(columns, values, pivots);
            }
            (Self::Saddle(sparse, ordered), Some(pivots)) => {
                ordered.is_factored = false;
                return sparse.factor_with(columns, values, pivots);
            }
            (Self::Saddle(_, ordered), None) => _ = ordered.factor(values),
            // Factors that could not be made were never used.
            (Self::Dense(dense), _) => _ = dense.factor(columns, values),
            (Self::Sparse(_, Some(frontal)), None) => _ = frontal.factor(columns, values),
            (Self::Sparse(_, None), None) => {}
        }
        true
    }

    /// Makes the next factorisation independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        if let Self::Sparse(sparse, _) | Self::Saddle(sparse, _) = self {
            sparse.forget_pivots();
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::linalg::Complex;

    fn compressed<T: Scalar>(
        pattern: &DMatrix<f64>,
        value: impl Fn(usize, usize) -> T,
    ) -> (Lists<u32>, Vec<T>) {
        let (mut columns, mut values) = (Lists::default(), Vec::new());
        for column in 0..pattern.ncols() {
            let rows = (0..pattern.nrows()).filter(|&row| pattern[(row, column)] != 0.0);
            values.extend(rows.clone().map(|row| value(row, column)));
            columns.push(rows.map(|row| row as u32));
        }
        (columns, values)
    }

    fn all<T: Scalar>(columns: &Lists<u32>) -> [Lu<T>; 3] {
        let order = column_order(columns).0;
        let tree = Arc::new(Tree::new(columns, &order));
        [
            Lu::Dense(DenseLu::new(columns.len())),
            Lu::sparse(order.clone(), None),
            Lu::sparse(order, Some(tree)),
        ]
    }

    /// Random entries around a strong permutation, so that the diagonal is mostly zero.
    fn matrices() -> impl Strategy<Value = DMatrix<f64>> {
        (1..40_usize).prop_flat_map(|size| {
            let entries = prop::collection::vec((0..size, 0..size, -1.0..1.0), 0..4 * size);
            (Just((0..size).collect::<Vec<_>>()).prop_shuffle(), entries).prop_map(
                move |(order, entries)| {
                    let mut matrix = DMatrix::zeros(size, size);
                    entries
                        .into_iter()
                        .for_each(|(row, column, value)| matrix[(row, column)] = value);
                    order
                        .into_iter()
                        .enumerate()
                        .for_each(|(row, column)| matrix[(row, column)] = 3.0);
                    matrix
                },
            )
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(31), failure_persistence: None, ..Config::default() })]

        #[test]
        fn all_agree_with_nalgebra_also_when_refactored(pattern in matrices()) {
            let size = pattern.nrows();
            let right = DVector::from_fn(size, |row, _| Complex::new(1.0 + row as f64, -1.0));
            for mut lu in all(&compressed(&pattern, |_, _| 0.0).0) {
                for turn in [0.0, 0.1, 2.0] {
                    let value = |row: usize, column: usize| Complex::from_polar(pattern[(row, column)], turn * (row * column) as f64);
                    let (columns, values) = compressed(&pattern, value);
                    let expected = DMatrix::from_fn(size, size, value).lu().solve(&right).unwrap();
                    let mut found = right.clone();
                    lu.factor(&columns, &values).unwrap();
                    lu.solve(found.as_mut_slice());
                    prop_assert!((found - &expected).norm() <= 1e-9 * expected.norm());
                }
            }
        }

        #[test]
        fn fronts_factor_a_matrix_with_a_strong_diagonal(pattern in matrices()) {
            let size = pattern.nrows();
            let matrix = pattern + DMatrix::identity(size, size) * 20.0;
            let (columns, values) = compressed(&matrix, |row, column| matrix[(row, column)]);
            let mut lu = FrontalLu::new(Arc::new(Tree::new(&columns, &column_order(&columns).0)));
            let expected = DVector::from_fn(size, |row, _| 1.0 + row as f64);
            let mut found = matrix * &expected;
            prop_assert!(lu.factor(&columns, &values));
            lu.solve(found.as_mut_slice());
            prop_assert!((found - expected).amax() < 1e-12);
        }
    }

    #[test]
    fn a_grid_has_fronts_while_its_diagonal_will_do_and_is_restored_either_way() {
        let is_near =
            |a: usize, b: usize| (a / 16).abs_diff(b / 16) + (a % 16).abs_diff(b % 16) <= 1;
        let pattern = DMatrix::from_fn(256, 256, |row, column| f64::from(is_near(row, column)));
        let mut lu = Lu::new(&compressed(&pattern, |_, _| 0.0).0);
        for (diagonal, has_fronts) in [(5.0, true), (1e-6, false), (2e-6, false), (-6.0, true)] {
            let value = |row: usize, column: usize| match row == column {
                true => Complex::new(diagonal, diagonal),
                false => Complex::from_polar(1.0, (row * row + 3 * column) as f64),
            };
            let (columns, values) = compressed(&pattern, value);
            let matrix = DMatrix::from_fn(256, 256, |i, j| value(i, j) * pattern[(i, j)]);
            let expected = DVector::from_fn(256, |row, _| Complex::new(1.0, row as f64));
            let [mut found, mut again] = [(); 2].map(|()| &matrix * &expected);
            lu.factor(&columns, &values).unwrap();
            lu.solve(found.as_mut_slice());
            let residual = &matrix * (&found - &expected);
            assert!(residual.norm() < 1e-9 * expected.norm(), "{diagonal}: {}", residual.norm());
            assert_eq!(lu.pivots().is_none(), has_fronts, "{diagonal}");
            let mut restored = lu.twin(&columns);
            assert!(restored.restore(&columns, &values, lu.pivots().as_ref()));
            restored.solve(again.as_mut_slice());
            assert_eq!(again, found);
        }
    }

    #[test]
    fn pivots_are_kept_until_they_go_bad() {
        let pattern = DMatrix::from_fn(30, 30, |row, column| f64::from(row.abs_diff(column) <= 1));
        let mut lu = SparseLu::new(column_order(&compressed(&pattern, |_, _| 0.0).0).0);
        for (diagonal, pivotings) in [(4.0, 1), (3.0, 1), (1e-14, 2), (0.0, 2), (1e9, 3)] {
            let value = |row: usize, column: usize| if row == column { diagonal } else { 1.0 };
            let (columns, values) = compressed(&pattern, value);
            let matrix =
                DMatrix::from_fn(30, 30, |row, column| pattern[(row, column)] * value(row, column));
            let expected = DVector::from_fn(30, |row, _| 1.0 + row as f64);
            let mut found = matrix * &expected;
            lu.factor(&columns, &values).unwrap();
            lu.solve(found.as_mut_slice());
            assert!((found - expected).amax() < 1e-9, "{diagonal}");
            assert_eq!(lu.pivotings, pivotings, "{diagonal}");
        }
    }

    #[test]
    fn a_singular_matrix_gives_its_column() {
        let pattern = DMatrix::from_fn(5, 5, |row, column| f64::from(row == column));
        for bad in [0.0, f64::NAN] {
            let (columns, values) = compressed(&pattern, |row, _| if row == 3 { bad } else { 1.0 });
            all(&columns)
                .iter_mut()
                .for_each(|lu| assert_eq!(lu.factor(&columns, &values), Err(3)));
        }
    }
}
