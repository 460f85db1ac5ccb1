//! Dense kernels for a panel: `K` pivots, at most four, with their columns of L and rows of U.

#![allow(clippy::needless_range_loop, reason = "loops of a constant length, which unroll")]

use crate::linalg::pack::{Isa, Pack};
use crate::linalg::scalar::Scalar;

/// The factors of a panel's own block, by columns. The diagonal holds the pivots' inverses.
pub(super) type Corner<T> = [[T; 4]; 4];

/// `from` − Σ packs\[k\] · factors\[k\]
#[inline(always)]
fn reduced<T: Scalar, const K: usize>(
    isa: impl Isa,
    mut from: T::Pack,
    packs: &[T::Pack; K],
    factors: &[T::Pack; K],
) -> T::Pack {
    for k in 0..K {
        from = from.less(packs[k], factors[k], isa);
    }
    from
}

#[inline(always)]
fn spread<T: Scalar, const K: usize>(value: impl Fn(usize) -> T) -> [T::Pack; K] {
    let mut packs = [T::Pack::default(); K];
    for (k, pack) in packs.iter_mut().enumerate() {
        *pack = T::Pack::splat(value(k));
    }
    packs
}

/// Factors the corner in place. Gives the largest multiplier, or infinity for a pivot that cannot
/// be used.
#[inline(always)]
fn factor_corner<T: Scalar, const K: usize>(block: &mut Corner<T>) -> f64 {
    let mut largest = 0.0_f64;
    for k in 0..K {
        if !block[k][k].magnitude().is_normal() {
            return f64::INFINITY;
        }
        block[k][k] = block[k][k].inverse();
        for row in k + 1..K {
            let multiplier = block[k][row] * block[k][k];
            block[k][row] = multiplier;
            largest = largest.max(multiplier.magnitude());
            for column in &mut block[k + 1..K] {
                column[row] -= multiplier * column[k];
            }
        }
    }
    largest
}

/// Eliminates the pivots that start at pack `at` of a front whose columns have `height` packs.
/// Gives the sum of the squares of the larger multipliers.
#[inline(always)]
pub(super) fn eliminate<T: Scalar, const K: usize>(
    isa: impl Isa,
    (front, height, at): (&mut [T::Pack], usize, usize),
    corner: &mut Corner<T>,
    [lower, upper]: [&mut [T::Pack]; 2],
) -> f64 {
    let (lower, upper) = (lower.as_chunks_mut::<K>().0, upper.as_chunks_mut::<K>().0);
    let (own, mut later) = front[4 * at * height..].split_at_mut(4 * height);
    for k in 0..K {
        for (row, entry) in corner[k][..K].iter_mut().enumerate() {
            *entry = own[k * height + at].lane(row);
        }
    }
    let largest = factor_corner::<T, K>(corner);
    let mut squares = [largest * largest, 0.0, 0.0, 0.0];
    for (index, (lower, upper)) in lower.iter_mut().zip(&mut *upper).enumerate() {
        let columns = &later[4 * index * height + at..];
        let [a, b, c, d] = [0, height, 2 * height, 3 * height].map(|start| &columns[start]);
        for k in 0..K {
            let mut column = own[k * height + at + 1 + index];
            let mut row = T::Pack::new([a.lane(k), b.lane(k), c.lane(k), d.lane(k)]);
            for j in 0..k {
                column = column.less(lower[j], T::Pack::splat(corner[k][j]), isa);
                row = row.less(upper[j], T::Pack::splat(corner[j][k]), isa);
            }
            (lower[k], upper[k]) = (column.times(T::Pack::splat(corner[k][k]), isa), row);
            squares = isa.add(squares, lower[k].squares(isa));
        }
    }
    for rows in &*upper {
        // Two columns at a time share the loads of L, and their factors still fit in registers.
        for lane in [0, 2] {
            let Some(pair) = later.split_off_mut(..2 * height) else { break };
            let (left, right) = pair.split_at_mut(height);
            let of_left = spread::<T, K>(|k| rows[k].lane(lane));
            let of_right = spread::<T, K>(|k| rows[k].lane(lane + 1));
            let targets = left[at + 1..].iter_mut().zip(&mut right[at + 1..]);
            for ((left, right), &packs) in targets.zip(&*lower) {
                *left = reduced::<T, K>(isa, *left, &packs, &of_left);
                *right = reduced::<T, K>(isa, *right, &packs, &of_right);
            }
        }
    }
    (squares[0] + squares[1]) + (squares[2] + squares[3])
}

/// A panel's part of the solve with L. Its pivots start at `x[first]`, and it updates `steps`.
#[inline(always)]
pub(super) fn forward<T: Scalar, const K: usize>(
    isa: impl Isa,
    (corner, lower): (&Corner<T>, &[T::Pack]),
    (first, steps): (usize, &[[u32; 4]]),
    x: &mut [T],
) {
    let own = &mut x[first..first + K];
    for k in 0..K {
        for row in k + 1..K {
            own[row] -= corner[k][row] * own[k];
        }
    }
    let factors = spread::<T, K>(|k| own[k]);
    for (packs, &[a, b, c, d]) in lower.as_chunks::<K>().0.iter().zip(steps) {
        let change = reduced::<T, K>(isa, T::Pack::default(), packs, &factors);
        for (lane, step) in [a, b, c, d].into_iter().enumerate() {
            x[step as usize] += change.lane(lane);
        }
    }
}

/// A panel's part of the solve with U.
#[inline(always)]
pub(super) fn backward<T: Scalar, const K: usize>(
    isa: impl Isa,
    (corner, upper): (&Corner<T>, &[T::Pack]),
    (first, steps): (usize, &[[u32; 4]]),
    x: &mut [T],
) {
    let mut sums = [T::Pack::default(); K];
    // The nearest unknowns were found last, so they are wanted last.
    for (packs, &[a, b, c, d]) in upper.as_chunks::<K>().0.iter().zip(steps).rev() {
        let known = T::Pack::new([x[a as usize], x[b as usize], x[c as usize], x[d as usize]]);
        for k in 0..K {
            sums[k] = sums[k].less(packs[k], known, isa);
        }
    }
    let own = &mut x[first..first + K];
    for k in (0..K).rev() {
        let sum = &sums[k];
        let mut value = own[k] + ((sum.lane(0) + sum.lane(2)) + (sum.lane(1) + sum.lane(3)));
        for later in (k + 1..K).rev() {
            value -= corner[later][k] * own[later];
        }
        own[k] = value * corner[k][k];
    }
}
