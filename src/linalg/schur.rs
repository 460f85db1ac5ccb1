//! The real Schur form, by Francis's double-shift QR iteration.
//!
//! See Golub and Van Loan, Matrix Computations, section 7.5. The iteration of nalgebra has no
//! exceptional shifts, and stalls on the equal eigenvalues of a structure with like parts.

use std::ops::Range;

use nalgebra::{DMatrix, Hessenberg};

/// Every so many steps without a deflation, the shifts are exceptional ones.
const PATIENCE: usize = 10;
const MOST_STEPS: usize = 50 * PATIENCE;

/// Q and T with `matrix` = Q T Qᵀ, where T is triangular but for diagonal blocks of two rows. There
/// is nothing if the iteration does not converge.
pub(super) fn schur(matrix: DMatrix<f64>) -> Option<(DMatrix<f64>, DMatrix<f64>)> {
    let (mut q, mut h) = Hessenberg::new(matrix).unpack();
    let (largest, mut end, mut steps) = (h.amax(), h.nrows(), 0);
    while end > 2 {
        // Judging by the neighbours keeps small eigenvalues accurate, but a cluster may never pass.
        let floor = if steps > 2 * PATIENCE { largest } else { f64::EPSILON * largest };
        let is_negligible = |&row: &usize| {
            let neighbours = h[(row - 1, row - 1)].abs() + h[(row, row)].abs();
            h[(row, row - 1)].abs() <= f64::EPSILON * neighbours.max(floor)
        };
        let start = (1..end).rev().find(is_negligible).unwrap_or(0);
        if start > 0 {
            h[(start, start - 1)] = 0.0;
        }
        if end - start <= 2 {
            (end, steps) = (start, 0);
        } else if steps == MOST_STEPS {
            return None;
        } else {
            steps += 1;
            chase_bulge(&mut q, &mut h, start..end, steps % PATIENCE == 0);
        }
    }
    Some((q, h))
}

/// One step on an unreduced block of at least three rows.
fn chase_bulge(
    q: &mut DMatrix<f64>,
    h: &mut DMatrix<f64>,
    block: Range<usize>,
    is_exceptional: bool,
) {
    let (first, last) = (block.start, block.end - 1);
    // The shifts are the eigenvalues of [a, b; c, d].
    let (a, d, bc) = if is_exceptional {
        let size = h[(last, last - 1)].abs() + h[(last - 1, last - 2)].abs();
        let centre = h[(last, last)] + 0.75 * size;
        (centre, centre, -0.4375 * size * size)
    } else {
        (h[(last - 1, last - 1)], h[(last, last)], h[(last - 1, last)] * h[(last, last - 1)])
    };
    let (corner, below) = (h[(first, first)], h[(first + 1, first)]);
    let mut column = [
        ((corner - a) * (corner - d) - bc) / below + h[(first, first + 1)],
        (corner - a) + (h[(first + 1, first + 1)] - d),
        h[(first + 2, first + 1)],
    ];
    for row in first..last {
        let len = (block.end - row).min(3);
        if row > first {
            column = [h[(row, row - 1)], h[(row + 1, row - 1)], 0.0];
            column[2] = if len == 3 { h[(row + 2, row - 1)] } else { 0.0 };
        }
        let length = column[0].hypot(column[1]).hypot(column[2]).copysign(column[0]);
        if length == 0.0 {
            continue;
        }
        // The reflection is I − weight · v vᵀ, and takes the column to (−length, 0, 0).
        let head = column[0] + length;
        let (v, weight) = ([1.0, column[1] / head, column[2] / head], head / length);
        let size = h.nrows();
        for entries in h.as_mut_slice().chunks_exact_mut(size).skip(row) {
            let entries = &mut entries[row..row + len];
            let sum = weight * entries.iter().zip(v).map(|(entry, v)| entry * v).sum::<f64>();
            entries.iter_mut().zip(v).for_each(|(entry, v)| *entry -= sum * v);
        }
        if row > first {
            h.view_mut((row, row - 1), (len, 1)).fill(0.0);
            h[(row, row - 1)] = -length;
        }
        reflect_columns(h, row..row + len, block.end.min(row + 4), (v, weight));
        reflect_columns(q, row..row + len, size, (v, weight));
    }
}

/// Multiplies the first `height` rows of two or three `columns` by a reflection.
fn reflect_columns(
    matrix: &mut DMatrix<f64>,
    columns: Range<usize>,
    height: usize,
    ([_, v1, v2], weight): ([f64; 3], f64),
) {
    let size = matrix.nrows();
    let (first, rest) =
        matrix.as_mut_slice()[columns.start * size..columns.end * size].split_at_mut(size);
    let (second, third) = rest.split_at_mut(size);
    for (row, (x, y)) in first.iter_mut().zip(second).take(height).enumerate() {
        let z = third.get_mut(row);
        let sum = weight * (*x + v1 * *y + z.as_deref().map_or(0.0, |z| v2 * z));
        (*x, *y) = (*x - sum, *y - sum * v1);
        z.into_iter().for_each(|z| *z -= sum * v2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(matrix: DMatrix<f64>) {
        let (size, (q, t)) = (matrix.nrows(), schur(matrix.clone()).unwrap());
        assert!((&q * &t * q.transpose() - &matrix).amax() <= 1e-13 * matrix.amax());
        assert!((q.transpose() * &q - DMatrix::identity(size, size)).amax() < 1e-13);
        for column in 0..size.saturating_sub(2) {
            assert!(t.view_range(column + 2.., column).iter().all(|&entry| entry == 0.0));
            assert!(t[(column + 1, column)] == 0.0 || t[(column + 2, column + 1)] == 0.0);
        }
    }

    #[test]
    fn it_converges_where_ordinary_shifts_stall_and_on_equal_eigenvalues() {
        for size in 2..30 {
            check(DMatrix::from_fn(size, size, |row, column| {
                f64::from(row == (column + 1) % size)
            }));
            check(DMatrix::from_fn(size, size, |row, column| {
                ((row * size + column + 1) as f64).powi(2).sin()
            }));
            // Equal oscillators on one hub have one frequency many times over.
            let stiffness = |row: usize, column: usize| match (row, column) {
                (0, 0) => size as f64,
                _ if row == column => 1.0,
                _ => -f64::from(row == 0 || column == 0),
            };
            check(DMatrix::from_fn(2 * size, 2 * size, |row, column| {
                match row.checked_sub(size) {
                    None => f64::from(column == row + size),
                    Some(row) if column < size => -stiffness(row, column),
                    Some(_) => 0.0,
                }
            }));
        }
    }
}
