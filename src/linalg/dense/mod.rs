//! LU factorisation of a matrix whose pattern is full, or nearly so.

mod expand;
mod packed;
mod pruned;
mod small;

use packed::PackedLu;
use pruned::PrunedLu;
use small::SmallLu;

use super::scalar::Scalar;
use crate::base::Lists;

/// The factors depend on the present values alone, and making them allocates nothing.
#[derive(Clone, Debug)]
pub(crate) enum DenseLu<T: Scalar> {
    Small(SmallLu<T>),
    /// The first is tried first.
    Large(Box<(PrunedLu<T>, PackedLu<T>)>),
}

impl<T: Scalar> DenseLu<T> {
    pub fn new(size: usize) -> Self {
        match size {
            1..=small::LARGEST => Self::Small(SmallLu::new(size)),
            _ => Self::Large(Box::new((PrunedLu::new(size), PackedLu::new(size)))),
        }
    }

    /// Factors the matrix whose `columns` list their rows in order, or gives the column that has no pivot.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        match self {
            Self::Small(small) => small.factor(columns, values),
            Self::Large(both) => match both.0.factor(columns, values) {
                true => Ok(()),
                false => both.1.factor(columns, values),
            },
        }
    }

    #[inline]
    pub fn solve(&mut self, x: &mut [T]) {
        match self {
            Self::Small(small) => small.solve(x),
            Self::Large(both) if both.0.is_factored => both.0.solve(x),
            Self::Large(both) => both.1.solve(x),
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    /// Solves with a matrix whose pattern is full, and says whether its zeros were left out.
    fn solves_pruned(lu: &mut DenseLu<f64>, matrix: &DMatrix<f64>) -> bool {
        let mut columns = Lists::default();
        (0..matrix.ncols()).for_each(|_| columns.push(0..matrix.nrows() as u32));
        let expected = DVector::from_fn(matrix.nrows(), |row, _| 1.0 + row as f64);
        let mut found = matrix * &expected;
        lu.factor(&columns, matrix.as_slice()).unwrap();
        lu.solve(found.as_mut_slice());
        assert!((found - expected).amax() < 1e-10);
        matches!(lu, DenseLu::Large(both) if both.0.is_factored)
    }

    #[test]
    fn zeros_are_left_out_while_that_pays_and_the_diagonal_will_do() {
        // An arrow that points the wrong way fills in completely unless it is reordered.
        let arrow = |diagonal: f64, head: usize| {
            DMatrix::from_fn(30, 30, |row, column| match row == column {
                true if row == head => 40.0,
                true => diagonal,
                false => f64::from(row == head || column == head || row == column + 1),
            })
        };
        let mut lu = DenseLu::new(30);
        assert!(solves_pruned(&mut lu, &arrow(4.0, 0)));
        assert!(solves_pruned(&mut lu, &arrow(4.0, 7)));
        assert!(!solves_pruned(&mut lu, &arrow(4.0, 7).add_scalar(0.01)));
        let mut swapped = DMatrix::identity(30, 30) * 1e-13;
        (0..30).for_each(|row| swapped[(row, row ^ 1)] = 1.0);
        assert!(!solves_pruned(&mut lu, &swapped));
        assert!(solves_pruned(&mut lu, &arrow(-3.0, 29)));
    }
}
