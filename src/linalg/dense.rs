//! LU factorisation of a dense matrix, in place, with partial pivoting.

/// A square matrix, stored by columns, that can be replaced by its factors.
#[derive(Clone, Debug)]
pub(crate) struct DenseLu {
    size: usize,
    entries: Vec<f64>,
    pivots: Vec<usize>,
}

impl DenseLu {
    pub fn new(size: usize) -> Self {
        Self { size, entries: vec![0.0; size * size], pivots: vec![0; size] }
    }

    pub fn entries_mut(&mut self) -> &mut [f64] {
        &mut self.entries
    }

    /// Factors the entries, or gives the column that has no pivot.
    pub fn factor(&mut self) -> Result<(), usize> {
        let n = self.size;
        for k in 0..n {
            let column = &self.entries[k * n..][..n];
            let pivot =
                (k..n).fold(k, |a, b| if column[b].abs() > column[a].abs() { b } else { a });
            if !column[pivot].is_normal() {
                return Err(k);
            }
            self.pivots[k] = pivot;
            self.entries.chunks_exact_mut(n).for_each(|column| column.swap(k, pivot));
            let (done, rest) = self.entries.split_at_mut((k + 1) * n);
            let (diagonal, below) = done[k * n + k..].split_at_mut(1);
            below.iter_mut().for_each(|entry| *entry /= diagonal[0]);
            for column in rest.chunks_exact_mut(n) {
                let factor = column[k];
                column[k + 1..].iter_mut().zip(&*below).for_each(|(a, l)| *a -= factor * l);
            }
        }
        Ok(())
    }

    pub fn solve(&self, x: &mut [f64]) {
        let n = self.size;
        self.pivots.iter().enumerate().for_each(|(k, &pivot)| x.swap(k, pivot));
        for k in 0..n {
            let (value, column) = (x[k], &self.entries[k * n..][..n]);
            x[k + 1..].iter_mut().zip(&column[k + 1..]).for_each(|(x, l)| *x -= value * l);
        }
        for k in (0..n).rev() {
            let column = &self.entries[k * n..][..n];
            x[k] /= column[k];
            let value = x[k];
            x[..k].iter_mut().zip(column).for_each(|(x, u)| *x -= value * u);
        }
    }
}
