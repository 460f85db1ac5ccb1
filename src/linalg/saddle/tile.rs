//! The 3×3 kernels of the blocked factorisation.

/// By columns.
pub(super) type Tile = [[f64; 3]; 3];

/// vector −= tile · by
#[inline(always)]
pub(super) fn subtract_times(vector: &mut [f64; 3], tile: &Tile, by: [f64; 3]) {
    for (row, value) in vector.iter_mut().enumerate() {
        *value -= tile[0][row] * by[0] + tile[1][row] * by[1] + tile[2][row] * by[2];
    }
}

/// target −= left · right
#[inline(always)]
pub(super) fn subtract_product(target: &mut Tile, left: &Tile, right: &Tile) {
    target.iter_mut().zip(right).for_each(|(column, &by)| subtract_times(column, left, by));
}

/// Replaces a tile by L, which has a unit diagonal, and U, whose diagonal is stored inverted. Gives
/// the pivots. An explicit inverse would lose the digits that redundant rows leave.
#[inline(always)]
pub(super) fn factor(tile: &mut Tile) -> [f64; 3] {
    let [[first, l10, l20], [u01, second, l21], [u02, u12, third]] = *tile;
    let per_first = first.recip();
    let (l10, l20) = (l10 * per_first, l20 * per_first);
    let (second, u12) = (second - l10 * u01, u12 - l10 * u02);
    let per_second = second.recip();
    let l21 = (l21 - l20 * u01) * per_second;
    let third = third - l20 * u02 - l21 * u12;
    *tile = [[per_first, l10, l20], [u01, per_second, l21], [u02, u12, third.recip()]];
    [first, second, third]
}

/// L⁻¹ vector
#[inline(always)]
pub(super) fn forward(factors: &Tile, [x, y, z]: [f64; 3]) -> [f64; 3] {
    let y = y - factors[0][1] * x;
    [x, y, z - factors[0][2] * x - factors[1][2] * y]
}

/// U⁻¹ vector
#[inline(always)]
pub(super) fn backward(factors: &Tile, [x, y, z]: [f64; 3]) -> [f64; 3] {
    let z = z * factors[2][2];
    let y = (y - factors[2][1] * z) * factors[1][1];
    [(x - factors[2][0] * z - factors[1][0] * y) * factors[0][0], y, z]
}

/// tile · U⁻¹
#[inline(always)]
pub(super) fn divided(tile: &Tile, factors: &Tile) -> Tile {
    let mut out = *tile;
    for row in 0..3 {
        let x = tile[0][row] * factors[0][0];
        let y = (tile[1][row] - x * factors[1][0]) * factors[1][1];
        let z = (tile[2][row] - x * factors[2][0] - y * factors[2][1]) * factors[2][2];
        (out[0][row], out[1][row], out[2][row]) = (x, y, z);
    }
    out
}

#[inline(always)]
pub(super) fn diagonal_sizes(tile: &Tile) -> [f64; 3] {
    [tile[0][0].abs(), tile[1][1].abs(), tile[2][2].abs()]
}
