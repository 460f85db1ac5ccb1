//! The 3×3 kernels of the blocked factorisation.

use crate::linalg::pack::{Isa, Pack};
use crate::linalg::scalar::Scalar;

/// By columns, of which each has a lane to spare.
pub(super) type Tile<T> = [<T as Scalar>::Pack; 3];
/// The same as scalars, for a diagonal tile's factors.
pub(super) type Factors<T> = [[T; 3]; 3];

#[inline(always)]
pub(super) fn scalars<T: Scalar>(column: &T::Pack) -> [T; 3] {
    [column.lane(0), column.lane(1), column.lane(2)]
}

#[inline(always)]
pub(super) fn pack<T: Scalar>([x, y, z]: [T; 3]) -> T::Pack {
    T::Pack::new([x, y, z, T::default()])
}

#[inline(always)]
pub(super) fn unpacked<T: Scalar>(tile: &Tile<T>) -> Factors<T> {
    [scalars(&tile[0]), scalars(&tile[1]), scalars(&tile[2])]
}

/// vector − tile · by
#[inline(always)]
pub(super) fn less_times<T: Scalar>(
    isa: impl Isa,
    vector: T::Pack,
    tile: &Tile<T>,
    [x, y, z]: [T; 3],
) -> T::Pack {
    let vector = vector.less(tile[0], T::Pack::splat(x), isa);
    vector.less(tile[1], T::Pack::splat(y), isa).less(tile[2], T::Pack::splat(z), isa)
}

/// target −= left · right
#[inline(always)]
pub(super) fn subtract_product<T: Scalar>(
    isa: impl Isa,
    target: &mut Tile<T>,
    left: &Tile<T>,
    right: &Tile<T>,
) {
    for (column, by) in target.iter_mut().zip(right) {
        *column = less_times::<T>(isa, *column, left, scalars(by));
    }
}

/// L, which has a unit diagonal, and U, whose diagonal is stored inverted. An explicit inverse would
/// lose the digits that redundant rows leave. Rows are multiplied by the pivots, as in Bareiss's
/// elimination, so that no division waits for another.
#[inline(always)]
pub(super) fn factored<T: Scalar>(tile: &Factors<T>) -> Factors<T> {
    let [[first, a10, a20], [a01, a11, a21], [a02, a12, a22]] = *tile;
    let (second, b12) = (first * a11 - a10 * a01, first * a12 - a10 * a02);
    let (b21, b22) = (first * a21 - a20 * a01, first * a22 - a20 * a02);
    let third = second * b22 - b21 * b12;
    let [per_first, per_second, per_third] = [first.inverse(), second.inverse(), third.inverse()];
    [
        [per_first, a10 * per_first, a20 * per_first],
        [a01, first * per_second, b21 * per_second],
        [a02, b12 * per_first, first * second * per_third],
    ]
}

/// L⁻¹ vector
#[inline(always)]
pub(super) fn forward<T: Scalar>(factors: &Factors<T>, [x, y, z]: [T; 3]) -> [T; 3] {
    let y = y - factors[0][1] * x;
    [x, y, z - factors[0][2] * x - factors[1][2] * y]
}

/// U⁻¹ vector
#[inline(always)]
pub(super) fn backward<T: Scalar>(factors: &Factors<T>, [x, y, z]: [T; 3]) -> [T; 3] {
    let z = z * factors[2][2];
    let y = (y - factors[2][1] * z) * factors[1][1];
    [(x - factors[2][0] * z - factors[1][0] * y) * factors[0][0], y, z]
}

/// Replaces the tiles beside a diagonal one by lower · U⁻¹ and L⁻¹ · upper.
#[inline(always)]
pub(super) fn divide_sides<T: Scalar>(
    isa: impl Isa,
    sides: &mut [[Tile<T>; 2]],
    factors: &Factors<T>,
) {
    let (zero, by) =
        (T::default(), |column: usize, row: usize| T::Pack::splat(factors[column][row]));
    let (first, second) =
        (pack([zero, factors[0][1], factors[0][2]]), pack([zero, zero, factors[1][2]]));
    for [lower, upper] in sides {
        let x = lower[0].times(by(0, 0), isa);
        let y = lower[1].less(x, by(1, 0), isa).times(by(1, 1), isa);
        *lower =
            [x, y, lower[2].less(x, by(2, 0), isa).less(y, by(2, 1), isa).times(by(2, 2), isa)];
        for column in upper {
            let partly = column.less(first, T::Pack::splat(column.lane(0)), isa);
            *column = partly.less(second, T::Pack::splat(partly.lane(1)), isa);
        }
    }
}

#[inline(always)]
pub(super) fn diagonal_sizes<T: Scalar>(tile: &Factors<T>) -> [f64; 3] {
    [tile[0][0].magnitude(), tile[1][1].magnitude(), tile[2][2].magnitude()]
}
