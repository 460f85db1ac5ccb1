//! LU factors of a few unknowns, with scaled partial pivoting.

use super::expand::expand;
use crate::base::Lists;
use crate::linalg::scalar::Scalar;

/// Each size has code of its own, which grows with its cube.
pub(super) const LARGEST: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct SmallLu<T> {
    /// By columns. The diagonal holds the pivots' inverses, and U's columns are divided by them.
    entries: Vec<T>,
    /// The row that each step takes as its pivot.
    rows: Vec<usize>,
}

/// With a constant size the loops unroll, and the unknowns stay in registers.
macro_rules! by_size {
    ($size:expr, $constant:ident => $body:expr) => {
        by_size!(@ $size, $constant, $body, 1 2 3 4 5 6 7)
    };
    (@ $size:expr, $constant:ident, $body:expr, $($count:literal)*) => {
        match $size {
            $($count => {
                const $constant: usize = $count;
                $body
            })*
            _ => {
                const $constant: usize = LARGEST;
                $body
            }
        }
    };
}

/// A loop of up to eight rounds, written out.
macro_rules! unrolled {
    ($step:ident < $end:ident => $body:block) => {
        unrolled!(@ $step, $end, $body, 0 1 2 3 4 5 6 7)
    };
    (@ $step:ident, $end:ident, $body:block, $($value:literal)*) => {$(
        if const { $value < $end } {
            let $step = usize::min($value, $end - 1);
            $body
        }
    )*};
}

impl<T: Scalar> SmallLu<T> {
    pub fn new(size: usize) -> Self {
        Self { entries: vec![T::default(); size * size], rows: vec![0; size] }
    }

    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        expand(columns, values, &mut self.entries);
        by_size!(self.rows.len(), N => factor_small::<T, N>(&mut self.entries, &mut self.rows))
    }

    #[inline]
    pub fn solve(&self, x: &mut [T]) {
        by_size!(self.rows.len(), N => solve_small::<T, N>(&self.entries, &self.rows, x))
    }
}

#[inline(never)]
fn factor_small<T: Scalar, const N: usize>(
    entries: &mut [T],
    rows: &mut [usize],
) -> Result<(), usize> {
    let (entries, rows, mut scales) = (&mut entries[..N * N], &mut rows[..N], [0.0; N]);
    prepare(entries, rows, &mut scales);
    unrolled!(step < N => { eliminate(entries, rows, &mut scales, step)? });
    Ok(())
}

#[inline(always)]
fn prepare<T: Scalar>(entries: &[T], rows: &mut [usize], scales: &mut [f64]) {
    let n = rows.len();
    scales.fill(f64::MIN_POSITIVE);
    for k in 0..n {
        rows[k] = k;
        for (scale, entry) in scales.iter_mut().zip(&entries[k * n..][..n]) {
            *scale = if entry.magnitude() > *scale { entry.magnitude() } else { *scale };
        }
    }
    scales.iter_mut().for_each(|scale| *scale = scale.recip());
}

#[inline(always)]
fn eliminate<T: Scalar>(
    entries: &mut [T],
    rows: &mut [usize],
    scales: &mut [f64],
    k: usize,
) -> Result<(), usize> {
    let n = rows.len();
    let size_at = |row: usize| entries[k * n + row].magnitude() * scales[row];
    // Most matrices of a step need no exchange, and a predicted branch does not wait for the search.
    let enough = 4.0 * size_at(k);
    if (k + 1..n).any(|row| size_at(row) > enough) {
        exchange(entries, rows, scales, k);
    }
    let (done, rest) = entries.split_at_mut((k + 1) * n);
    let column = &mut done[k * n..];
    if !column[k].magnitude().is_normal() {
        return Err(k);
    }
    let inverse = column[k].inverse();
    column.iter_mut().for_each(|entry| *entry = *entry * inverse);
    column[k] = inverse;
    for later in 0..n - k - 1 {
        let later = &mut rest[later * n..][..n];
        let factor = later[k];
        if factor.magnitude() != 0.0 {
            for (entry, &lower) in later[k + 1..].iter_mut().zip(&column[k + 1..]) {
                *entry -= factor * lower;
            }
        }
    }
    Ok(())
}

/// Brings the row with the largest scaled entry of column `k` to the diagonal.
#[inline(never)]
fn exchange<T: Scalar>(entries: &mut [T], rows: &mut [usize], scales: &mut [f64], k: usize) {
    let n = rows.len();
    let size_at = |row: usize| entries[k * n + row].magnitude() * scales[row];
    let pivot = (k..n).max_by(|&a, &b| size_at(a).total_cmp(&size_at(b))).unwrap_or(k);
    entries.chunks_exact_mut(n).for_each(|column| column.swap(k, pivot));
    scales.swap(k, pivot);
    rows.swap(k, pivot);
}

#[inline(never)]
fn solve_small<T: Scalar, const N: usize>(entries: &[T], rows: &[usize], x: &mut [T]) {
    let (columns, x) = (&entries.as_chunks::<N>().0[..N], &mut x[..N]);
    let mut work: [T; N] = std::array::from_fn(|k| x[rows[k]]);
    unrolled!(step < N => {
        for row in step + 1..N {
            work[row] -= work[step] * columns[step][row];
        }
    });
    unrolled!(step < N => {
        let k = N - 1 - step;
        for row in 0..k {
            work[row] -= work[k] * columns[k][row];
        }
        x[k] = work[k] * columns[k][k];
    });
}
