//! Chooses between the dense and the sparse factorisation.

use super::Lists;
use super::dense::DenseLu;
use super::scalar::Scalar;
use super::sparse::{Pivots, SparseLu, column_order};

/// The factors of a matrix of a fixed pattern, given as the rows of each column.
#[derive(Clone, Debug)]
pub(crate) enum Lu<T> {
    Dense(DenseLu<T>),
    Sparse(Box<SparseLu<T>>),
}

impl<T: Scalar> Lu<T> {
    pub fn new(columns: &Lists<u32>) -> Self {
        let size = columns.len();
        if size <= 12 || 4 * columns.items().len() >= size * size {
            Self::Dense(DenseLu::new(size))
        } else {
            Self::Sparse(Box::new(SparseLu::new(column_order(columns))))
        }
    }

    /// Factors of another number type for the same pattern.
    pub fn twin<U: Scalar>(&self, columns: &Lists<u32>) -> Lu<U> {
        match self {
            Self::Dense(_) => Lu::Dense(DenseLu::new(columns.len())),
            Self::Sparse(sparse) => {
                Lu::Sparse(Box::new(SparseLu::new(sparse.column_order().to_vec())))
            }
        }
    }

    /// Gives the column that has no pivot, if the matrix is singular.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        match self {
            Self::Dense(dense) => dense.factor(columns, values),
            Self::Sparse(sparse) => sparse.factor(columns, values),
        }
    }

    pub fn solve(&mut self, x: &mut [T]) {
        match self {
            Self::Dense(dense) => dense.solve(x),
            Self::Sparse(sparse) => sparse.solve(x),
        }
    }

    /// What later factorisations depend on.
    pub fn pivots(&self) -> Option<Pivots> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(sparse) => sparse.pivots(),
        }
    }

    /// Brings back the factors of `values`. False if the pivots are not theirs.
    pub fn restore(&mut self, columns: &Lists<u32>, values: &[T], pivots: Option<&Pivots>) -> bool {
        self.forget_pivots();
        match (self, pivots) {
            // Factors that could not be made were never used.
            (Self::Dense(dense), _) => _ = dense.factor(columns, values),
            (Self::Sparse(sparse), Some(pivots)) => {
                return sparse.factor_with(columns, values, pivots);
            }
            (Self::Sparse(_), None) => {}
        }
        true
    }

    /// Makes the next factorisation independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        if let Self::Sparse(sparse) = self {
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

    fn both<T: Scalar>(columns: &Lists<u32>) -> [Lu<T>; 2] {
        [
            Lu::Dense(DenseLu::new(columns.len())),
            Lu::Sparse(Box::new(SparseLu::new(column_order(columns)))),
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
        fn both_agree_with_nalgebra_also_when_refactored(pattern in matrices()) {
            let size = pattern.nrows();
            let right = DVector::from_fn(size, |row, _| Complex::new(1.0 + row as f64, -1.0));
            for mut lu in both(&compressed(&pattern, |_, _| 0.0).0) {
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
    }

    #[test]
    fn pivots_are_kept_until_they_go_bad() {
        let pattern = DMatrix::from_fn(30, 30, |row, column| f64::from(row.abs_diff(column) <= 1));
        let mut lu = SparseLu::new(column_order(&compressed(&pattern, |_, _| 0.0).0));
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
            both(&columns)
                .iter_mut()
                .for_each(|lu| assert_eq!(lu.factor(&columns, &values), Err(3)));
        }
    }
}
