//! Fehlberg's pairs (NASA TR R-315, 1969, and TR R-287, 1968). Both advance at the higher order.

use super::Tableau;

#[rustfmt::skip]
pub(super) fn rkf45() -> Tableau {
    let rows: [&[f64]; 5] = [
        &[1. / 4.],
        &[3. / 32., 9. / 32.],
        &[1932. / 2197., -7200. / 2197., 7296. / 2197.],
        &[439. / 216., -8., 3680. / 513., -845. / 4104.],
        &[-8. / 27., 2., -3544. / 2565., 1859. / 4104., -11. / 40.],
    ];
    let fifth = [16. / 135., 0., 6656. / 12825., 28561. / 56430., -9. / 50., 2. / 55.];
    let fourth = [25. / 216., 0., 1408. / 2565., 2197. / 4104., -1. / 5., 0.];
    Tableau::trusted("rkf45", 5, &rows, &fifth).with_trusted_embedded(4, &fourth)
}

#[rustfmt::skip]
pub(super) fn rkf78() -> Tableau {
    let rows: [&[f64]; 12] = [
        &[2. / 27.],
        &[1. / 36., 1. / 12.],
        &[1. / 24., 0., 1. / 8.],
        &[5. / 12., 0., -25. / 16., 25. / 16.],
        &[1. / 20., 0., 0., 1. / 4., 1. / 5.],
        &[-25. / 108., 0., 0., 125. / 108., -65. / 27., 125. / 54.],
        &[31. / 300., 0., 0., 0., 61. / 225., -2. / 9., 13. / 900.],
        &[2., 0., 0., -53. / 6., 704. / 45., -107. / 9., 67. / 90., 3.],
        &[-91. / 108., 0., 0., 23. / 108., -976. / 135., 311. / 54., -19. / 60., 17. / 6., -1. / 12.],
        &[2383. / 4100., 0., 0., -341. / 164., 4496. / 1025., -301. / 82., 2133. / 4100., 45. / 82.,
          45. / 164., 18. / 41.],
        &[3. / 205., 0., 0., 0., 0., -6. / 41., -3. / 205., -3. / 41., 3. / 41., 6. / 41., 0.],
        &[-1777. / 4100., 0., 0., -341. / 164., 4496. / 1025., -289. / 82., 2193. / 4100., 51. / 82.,
          33. / 164., 12. / 41., 0., 1.],
    ];
    let (end, sixth, third, half) = (41. / 840., 9. / 35., 9. / 280., 34. / 105.);
    let eighth = [0., 0., 0., 0., 0., half, sixth, sixth, third, third, 0., end, end];
    let seventh = [end, 0., 0., 0., 0., half, sixth, sixth, third, third, end, 0., 0.];
    let tableau = Tableau::trusted("rkf78", 8, &rows, &eighth).with_trusted_embedded(7, &seventh);

    // Fehlberg's estimate compares stages at equal times, so it is zero for y' = f(t), however
    // long the step. A second one sees that case: the sixth difference of the stages at
    // 0, 1/6, …, 1, blended with the distance from Simpson's rule. The divisor makes that about
    // the method's true error on y' = cos t.
    let difference = [0., 0., 0., 0., 0., -20., -6., -6., 15., 15., 0., 1., 1.].map(|entry| entry / 120.);
    let simpson = [1. / 6., 0., 0., 0., 0., 2. / 3., 0., 0., 0., 0., 0., 0., 1. / 6.];
    Tableau { blend: Some([difference.to_vec(), tableau.difference_from(&simpson)]), ..tableau }
}
