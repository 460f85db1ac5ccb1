//! LU factorisation of a dense matrix, in place, with scaled partial pivoting.

use super::Lists;
use super::scalar::Scalar;

#[derive(Clone, Debug)]
pub(crate) struct DenseLu<T> {
    size: usize,
    /// By columns. The diagonal holds the pivots' inverses.
    entries: Vec<T>,
    pivots: Vec<usize>,
    row_scales: Vec<f64>,
}

impl<T: Scalar> DenseLu<T> {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            entries: vec![T::default(); size * size],
            pivots: vec![0; size],
            row_scales: vec![0.0; size],
        }
    }

    /// Factors the matrix whose `columns` list their rows, or gives the column that has no pivot.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        let n = self.size;
        self.entries.fill(T::default());
        row_scales(columns, values, &mut self.row_scales);
        for (index, column) in self.entries.chunks_exact_mut(n.max(1)).enumerate() {
            for (&row, &value) in columns[index].iter().zip(&values[columns.range(index)]) {
                column[row as usize] = value;
            }
        }
        (0..n).try_for_each(|k| self.eliminate(k))
    }

    fn eliminate(&mut self, k: usize) -> Result<(), usize> {
        let n = self.size;
        let (mut pivot, mut largest) = (k, 0.0);
        for (row, (entry, scale)) in
            self.entries[k * n..][..n].iter().zip(&self.row_scales).enumerate().skip(k)
        {
            if entry.magnitude() * scale > largest {
                (pivot, largest) = (row, entry.magnitude() * scale);
            }
        }
        if !self.entries[k * n + pivot].magnitude().is_normal() {
            return Err(k);
        }
        self.pivots[k] = pivot;
        if pivot != k {
            self.entries.chunks_exact_mut(n).for_each(|column| column.swap(k, pivot));
            self.row_scales.swap(k, pivot);
        }
        let (done, rest) = self.entries.split_at_mut((k + 1) * n);
        let (diagonal, below) = done[k * n + k..].split_at_mut(1);
        let inverse = diagonal[0].inverse();
        diagonal[0] = inverse;
        below.iter_mut().for_each(|entry| *entry = *entry * inverse);
        for column in rest.chunks_exact_mut(n) {
            let factor = column[k];
            if factor.magnitude() != 0.0 {
                column[k + 1..]
                    .iter_mut()
                    .zip(&*below)
                    .for_each(|(entry, &lower)| *entry -= factor * lower);
            }
        }
        Ok(())
    }

    pub fn solve(&self, x: &mut [T]) {
        let columns = self.entries.chunks_exact(self.size.max(1)).enumerate();
        self.pivots.iter().enumerate().for_each(|(k, &pivot)| x.swap(k, pivot));
        for (k, column) in columns.clone() {
            let value = x[k];
            x[k + 1..].iter_mut().zip(&column[k + 1..]).for_each(|(x, &lower)| *x -= value * lower);
        }
        for (k, column) in columns.rev() {
            let value = x[k] * column[k];
            x[k] = value;
            x[..k].iter_mut().zip(column).for_each(|(x, &upper)| *x -= value * upper);
        }
    }
}

/// The reciprocal of each row's largest entry, so that a row's units do not decide the pivots.
pub(super) fn row_scales<T: Scalar>(columns: &Lists<u32>, values: &[T], scales: &mut [f64]) {
    scales.fill(f64::MIN_POSITIVE);
    for (&row, value) in columns.items().iter().zip(values) {
        scales[row as usize] = scales[row as usize].max(value.magnitude());
    }
    scales.iter_mut().for_each(|scale| *scale = scale.recip());
}
