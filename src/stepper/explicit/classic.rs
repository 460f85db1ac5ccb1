//! The methods of Euler, Heun and Kutta.

use super::Tableau;

pub(super) fn euler() -> Tableau {
    Tableau::trusted("euler", 1, &[], &[1.0])
}

pub(super) fn heun() -> Tableau {
    Tableau::trusted("heun", 2, &[&[1.0]], &[0.5, 0.5]).with_trusted_embedded(1, &[1.0, 0.0])
}

pub(super) fn rk4() -> Tableau {
    let weights = [1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0];
    Tableau::trusted("rk4", 4, &[&[0.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]], &weights)
}
