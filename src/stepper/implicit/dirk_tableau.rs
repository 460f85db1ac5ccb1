//! Diagonally implicit tableaus with an explicit first stage, whose last stage ends the step.

use nalgebra::{DMatrix, DVector};

#[derive(Clone, Debug)]
pub(super) enum Estimate {
    /// Weights of the stages' rates, and the power of h in their sum.
    Embedded(Vec<(usize, f64)>, f64),
    /// The distance from Simpson's rule, which takes one more evaluation.
    Simpson,
}

#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub fraction: f64,
    /// The weights of the earlier stages' rates.
    pub terms: Vec<(usize, f64)>,
}

#[derive(Clone, Debug)]
pub(super) struct DirkTableau {
    pub name: &'static str,
    pub order: u32,
    pub diagonal: f64,
    /// The implicit ones.
    pub stages: Vec<Stage>,
    pub estimate: Estimate,
    /// For each implicit stage, the coefficients of θ, θ², … in the weight of its displacement.
    /// Rates would not do: in a stiff component they can be huge.
    pub dense: Vec<Vec<f64>>,
    /// Where dense output is checked, which is in the widest gap between the stages.
    pub check_fraction: f64,
}

fn stages(rows: &[&[f64]], diagonal: f64) -> Vec<Stage> {
    let stage = |(index, row): (usize, &&[f64])| Stage {
        fraction: if index + 1 == rows.len() { 1.0 } else { row.iter().sum::<f64>() + diagonal },
        terms: row.iter().copied().enumerate().filter(|term| term.1 != 0.0).collect(),
    };
    rows.iter().enumerate().map(stage).collect()
}

pub(super) fn euler() -> DirkTableau {
    DirkTableau {
        name: "implicit-euler",
        order: 1,
        diagonal: 1.0,
        stages: stages(&[&[0.0]], 1.0),
        estimate: Estimate::Embedded(vec![(0, -0.5), (1, 0.5)], 2.0),
        dense: vec![vec![1.0]],
        check_fraction: 0.5,
    }
}

pub(super) fn trapezoidal() -> DirkTableau {
    DirkTableau {
        name: "trapezoidal",
        order: 2,
        diagonal: 0.5,
        stages: stages(&[&[0.5]], 0.5),
        estimate: Estimate::Simpson,
        dense: vec![vec![1.0]],
        check_fraction: 0.5,
    }
}

/// The implicit half of Kennedy and Carpenter's ARK4(3)6L\[2\]SA (Appl. Numer. Math. 44, 2003).
#[rustfmt::skip]
const ESDIRK_ROWS: [&[f64]; 5] = [
    &[1. / 4.],
    &[8611. / 62500., -1743. / 31250.],
    &[5012029. / 34652500., -654441. / 2922500., 174375. / 388108.],
    &[15267082809. / 155376265600., -71443401. / 120774400., 730878875. / 902184768., 2285395. / 8070912.],
    &[82889. / 524892., 0., 15625. / 83664., 69875. / 102672., -2260. / 8211.],
];
#[rustfmt::skip]
const ESDIRK_EMBEDDED: [f64; 6] = [
    4586570599. / 29645900160., 0., 178811875. / 945068544., 814220225. / 1159782912.,
    -3700637. / 11593932., 61727. / 225920.,
];
const ESDIRK_DIAGONAL: f64 = 0.25;

fn esdirk_matrix() -> DMatrix<f64> {
    DMatrix::from_fn(6, 6, |row, column| match row {
        0 => 0.0,
        _ if row == column => ESDIRK_DIAGONAL,
        _ => ESDIRK_ROWS[row - 1].get(column).copied().unwrap_or(0.0),
    })
}

pub(super) fn esdirk() -> DirkTableau {
    let matrix = esdirk_matrix();
    let error = (0..6).map(|stage| (stage, matrix[(5, stage)] - ESDIRK_EMBEDDED[stage]));

    // Dense output is exact for quartics in the stiff limit, and has order 3 otherwise.
    let times: DVector<f64> = matrix.column_sum();
    let power = |exponent| times.map(|time| time.powi(exponent));
    let conditions = [power(1), power(2), power(3), power(4), &matrix * power(2) * 3.0];
    let system = DMatrix::from_fn(5, 5, |row, stage| conditions[row][stage + 1]);
    let mut dense = DMatrix::from_fn(5, 4, |row, degree| f64::from([0, 1, 2, 3, 2][row] == degree));
    let is_regular = system.lu().solve_mut(&mut dense);
    debug_assert!(is_regular);

    DirkTableau {
        name: "esdirk",
        order: 4,
        diagonal: ESDIRK_DIAGONAL,
        stages: stages(&ESDIRK_ROWS, ESDIRK_DIAGONAL),
        estimate: Estimate::Embedded(error.filter(|term| term.1 != 0.0).collect(), 4.0),
        check_fraction: 0.15,
        dense: dense.row_iter().map(|row| row.iter().copied().collect()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stepper::order::order_of;

    #[test]
    fn esdirk_has_orders_four_and_three() {
        let rows: Vec<Vec<f64>> =
            esdirk_matrix().row_iter().map(|row| row.iter().copied().collect()).collect();
        assert_eq!(order_of(&rows, &rows[5], 6), 4);
        assert_eq!(order_of(&rows, &ESDIRK_EMBEDDED, 6), 3);
    }
}
