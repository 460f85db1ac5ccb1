//! LU factorisation of a dense matrix, in place, with scaled partial pivoting.

use super::scalar::Scalar;
use super::vectorized;
use crate::base::Lists;

#[derive(Clone, Debug)]
pub(crate) struct DenseLu<T> {
    size: usize,
    /// By columns. The diagonal holds the pivots' inverses, and U's columns are divided by them.
    entries: Vec<T>,
    /// The row that each step takes as its pivot.
    rows: Vec<usize>,
    row_scales: Vec<f64>,
    work: Vec<T>,
}

/// With a constant size the loops unroll, and the unknowns stay in registers.
macro_rules! by_size {
    ($size:expr, $small:ident => $constant:expr, _ => $general:expr) => {
        by_size!(@ $size, $small, $constant, $general, 1 2 3 4 5 6 7 8 9 10)
    };
    (@ $size:expr, $small:ident, $constant:expr, $general:expr, $($count:literal)*) => {
        match $size {
            $($count => {
                const $small: usize = $count;
                $constant
            })*
            _ => vectorized!(_ => $general),
        }
    };
}

/// A loop of up to ten rounds, written out.
macro_rules! unrolled {
    ($step:ident < $end:ident => $body:block) => {
        unrolled!(@ $step, $end, $body, 0 1 2 3 4 5 6 7 8 9)
    };
    (@ $step:ident, $end:ident, $body:block, $($value:literal)*) => {$(
        if const { $value < $end } {
            let $step = usize::min($value, $end - 1);
            $body
        }
    )*};
}

impl<T: Scalar> DenseLu<T> {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            entries: vec![T::default(); size * size],
            rows: vec![0; size],
            row_scales: vec![0.0; size],
            work: vec![T::default(); size],
        }
    }

    /// Factors the matrix whose `columns` list their rows in order, or gives the column that has no pivot.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        let Self { size, entries, rows, row_scales: scales, .. } = self;
        if values.len() == entries.len() {
            entries.copy_from_slice(values);
        } else {
            entries.fill(T::default());
            for (index, column) in entries.chunks_exact_mut(*size).enumerate() {
                for (&row, &value) in columns[index].iter().zip(&values[columns.range(index)]) {
                    column[row as usize] = value;
                }
            }
        }
        by_size!(*size,
            N => factor_small::<T, N>(entries, rows),
            _ => factor(entries, rows, scales))
    }

    #[inline]
    pub fn solve(&mut self, x: &mut [T]) {
        let Self { size, entries, rows, work, .. } = self;
        by_size!(*size,
            N => solve_small::<T, N>(entries, rows, x),
            _ => solve(entries, rows, work, x))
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
fn factor<T: Scalar>(
    entries: &mut [T],
    rows: &mut [usize],
    scales: &mut [f64],
) -> Result<(), usize> {
    prepare(entries, rows, scales);
    for step in 0..rows.len() {
        eliminate(entries, rows, scales, step)?;
    }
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
        let pivot = (k..n).max_by(|&a, &b| size_at(a).total_cmp(&size_at(b))).unwrap_or(k);
        entries.chunks_exact_mut(n).for_each(|column| column.swap(k, pivot));
        scales.swap(k, pivot);
        rows.swap(k, pivot);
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

#[inline(always)]
fn solve<T: Scalar>(entries: &[T], rows: &[usize], work: &mut [T], x: &mut [T]) {
    let columns = entries.chunks_exact(rows.len().max(1)).enumerate();
    work.iter_mut().zip(rows).for_each(|(work, &row)| *work = x[row]);
    for (k, column) in columns.clone() {
        let value = work[k];
        work[k + 1..].iter_mut().zip(&column[k + 1..]).for_each(|(x, &lower)| *x -= value * lower);
    }
    for (k, column) in columns.rev() {
        let value = work[k];
        x[k] = value * column[k];
        work[..k].iter_mut().zip(column).for_each(|(x, &upper)| *x -= value * upper);
    }
}

/// The reciprocal of each row's largest entry, so that a row's units do not decide the pivots.
pub(super) fn row_scales<T: Scalar>(columns: &Lists<u32>, values: &[T], scales: &mut [f64]) {
    scales.fill(f64::MIN_POSITIVE);
    for (&row, value) in columns.items().iter().zip(values) {
        if value.magnitude() > scales[row as usize] {
            scales[row as usize] = value.magnitude();
        }
    }
    scales.iter_mut().for_each(|scale| *scale = scale.recip());
}
