//! Dormand and Prince's 5(4) pair (J. Comput. Appl. Math. 6, 1980), with Shampine's dense output
//! of order 4 (Math. Comp. 46, 1986). Its seventh stage is the rate at the step's end.

use super::Tableau;

#[rustfmt::skip]
pub(super) fn tableau() -> Tableau {
    let rows: [&[f64]; 5] = [
        &[1. / 5.],
        &[3. / 40., 9. / 40.],
        &[44. / 45., -56. / 15., 32. / 9.],
        &[19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729.],
        &[9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656.],
    ];
    let fifth = [35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.];
    let fourth =
        [5179. / 57600., 0., 7571. / 16695., 393. / 640., -92097. / 339200., 187. / 2100., 1. / 40.];
    let dense = vec![
        -12715105075. / 11282082432., 0., 87487479700. / 32700410799., -10690763975. / 1880347072.,
        701980252875. / 199316789632., -1453857185. / 822651844., 69997945. / 29380423.,
    ];
    let tableau = Tableau::trusted("dopri5", 5, &rows, &fifth).with_trusted_embedded(4, &fourth);
    Tableau { dense_weights: vec![dense], ..tableau }
}
