//! LU factors with scaled partial pivoting, four rows at a time.

use crate::base::Lists;
use crate::linalg::pack::{Isa, Lanes, Pack};
use crate::linalg::scalar::Scalar;
use crate::linalg::vectorized;

#[derive(Clone, Debug)]
pub(crate) struct PackedLu<T: Scalar> {
    /// By columns, each padded to whole packs. Both triangles' columns are divided by their pivots.
    entries: Vec<T::Pack>,
    /// For each column, the pack that holds its diagonal: only L's lanes of it, and only U's.
    diagonals: Vec<[T::Pack; 2]>,
    inverse_pivots: Vec<T>,
    /// The row that each step takes as its pivot.
    rows: Vec<usize>,
    /// The reciprocal of each row's largest entry, or zero once the row has been a pivot.
    scales: Vec<Lanes>,
    work: Vec<T::Pack>,
}

/// The lanes after one, and those before it, each with zeros for the rest.
#[inline(always)]
fn split<T: Scalar>(pack: T::Pack, lane: usize) -> [T::Pack; 2] {
    let (zero, [a, b, c, d]) = (T::default(), [0, 1, 2, 3].map(|lane| pack.lane(lane)));
    let (after, before) = match lane {
        0 => ([zero, b, c, d], [zero; 4]),
        1 => ([zero, zero, c, d], [a, zero, zero, zero]),
        2 => ([zero, zero, zero, d], [a, b, zero, zero]),
        _ => ([zero; 4], [a, b, c, zero]),
    };
    [T::Pack::new(after), T::Pack::new(before)]
}

/// target −= source · by
#[inline(always)]
fn subtract<P: Pack<T>, T: Copy>(isa: impl Isa, target: &mut [P], source: &[P], by: P) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target = target.less(source, by, isa);
    }
}

impl<T: Scalar> PackedLu<T> {
    pub fn new(size: usize) -> Self {
        let packs = size.div_ceil(4);
        Self {
            entries: vec![T::Pack::default(); size * packs],
            diagonals: vec![[T::Pack::default(); 2]; size],
            inverse_pivots: vec![T::default(); size],
            rows: vec![0; size],
            scales: vec![[0.0; 4]; packs],
            work: vec![T::Pack::default(); packs],
        }
    }

    /// Gives the column that has no pivot, if the matrix is singular.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        vectorized!(isa => {
            self.load(columns, values);
            for step in 0..self.rows.len() {
                self.choose_pivot(step);
                self.eliminate(isa, step)?;
            }
            // Rows are exchanged until the last step, so only now are the columns final.
            for (step, own) in self.diagonals.iter_mut().enumerate() {
                *own = split::<T>(self.entries[step * self.work.len() + step / 4], step % 4);
            }
            Ok(())
        })
    }

    pub fn solve(&mut self, x: &mut [T]) {
        let Self { entries, diagonals, inverse_pivots, rows, work, .. } = self;
        let (work, packs) = (&mut work[..], rows.len().div_ceil(4).max(1));
        vectorized!(isa => {
            for (pack, rows) in work.iter_mut().zip(rows.chunks(4)) {
                let lane = |lane: usize| rows.get(lane).map_or(T::default(), |&row| x[row]);
                *pack = T::Pack::new([lane(0), lane(1), lane(2), lane(3)]);
            }
            for (step, (column, [lower, _])) in entries.chunks_exact(packs).zip(&*diagonals).enumerate() {
                let own = step / 4;
                let value = T::Pack::splat(work[own].lane(step % 4));
                work[own] = work[own].less(*lower, value, isa);
                subtract(isa, &mut work[own + 1..], &column[own + 1..], value);
            }
            for step in (0..rows.len()).rev() {
                let (own, value) = (step / 4, work[step / 4].lane(step % 4));
                x[step] = value * inverse_pivots[step];
                work[own] = work[own].less(diagonals[step][1], T::Pack::splat(value), isa);
                subtract(isa, &mut work[..own], &entries[step * packs..], T::Pack::splat(value));
            }
        });
    }

    #[inline(always)]
    fn load(&mut self, columns: &Lists<u32>, values: &[T]) {
        let size = self.rows.len();
        self.scales.fill([f64::MIN_POSITIVE; 4]);
        for (index, column) in self.entries.chunks_exact_mut(self.work.len().max(1)).enumerate() {
            self.rows[index] = index;
            let values = &values[columns.range(index)];
            let whole = if values.len() == size { values.as_chunks().0 } else { &[] };
            for (pack, &lanes) in column.iter_mut().zip(whole) {
                *pack = T::Pack::new(lanes);
            }
            column[whole.len()..].fill(T::Pack::default());
            for (&row, &value) in columns[index].iter().zip(values).skip(4 * whole.len()) {
                column[row as usize / 4].set_lane(row as usize % 4, value);
            }
            for (scales, pack) in self.scales.iter_mut().zip(&*column) {
                for (lane, scale) in scales.iter_mut().enumerate() {
                    let size = pack.lane(lane).magnitude();
                    *scale = if size > *scale { size } else { *scale };
                }
            }
        }
        self.scales.as_flattened_mut().iter_mut().for_each(|scale| *scale = scale.recip());
    }

    /// Keeps the diagonal unless another entry of the column is more than four times as large.
    #[inline(always)]
    fn choose_pivot(&mut self, step: usize) {
        let packs = self.work.len();
        let column = &self.entries[step * packs..][..packs];
        let size_at =
            |row: usize| column[row / 4].lane(row % 4).magnitude() * self.scales[row / 4][row % 4];
        let (enough, mut is_outdone) = (4.0 * size_at(step), false);
        for (pack, scales) in column[step / 4..].iter().zip(&self.scales[step / 4..]) {
            for (lane, scale) in scales.iter().enumerate() {
                is_outdone |= pack.lane(lane).magnitude() * scale > enough;
            }
        }
        if is_outdone {
            let rows = step..self.rows.len();
            let pivot = rows.max_by(|&a, &b| size_at(a).total_cmp(&size_at(b))).unwrap_or(step);
            for column in self.entries.chunks_exact_mut(packs) {
                let [own, other] = [step, pivot].map(|row| column[row / 4].lane(row % 4));
                column[step / 4].set_lane(step % 4, other);
                column[pivot / 4].set_lane(pivot % 4, own);
            }
            self.scales.as_flattened_mut().swap(step, pivot);
            self.rows.swap(step, pivot);
        }
        self.scales[step / 4][step % 4] = 0.0;
    }

    #[inline(always)]
    fn eliminate(&mut self, isa: impl Isa, step: usize) -> Result<(), usize> {
        let (packs, own, lane) = (self.work.len(), step / 4, step % 4);
        let (column, rest) = self.entries[step * packs..].split_at_mut(packs);
        let pivot = column[own].lane(lane);
        if !pivot.magnitude().is_normal() {
            return Err(step);
        }
        self.inverse_pivots[step] = pivot.inverse();
        let inverse = T::Pack::splat(self.inverse_pivots[step]);
        for pack in column.iter_mut() {
            *pack = pack.times(inverse, isa);
        }
        let [lower, _] = split::<T>(column[own], lane);
        for later in rest.chunks_exact_mut(packs) {
            let by = later[own].lane(lane);
            if by.magnitude() != 0.0 {
                later[own] = later[own].less(lower, T::Pack::splat(by), isa);
                subtract(isa, &mut later[own + 1..], &column[own + 1..], T::Pack::splat(by));
            }
        }
        Ok(())
    }
}
