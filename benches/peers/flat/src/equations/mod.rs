//! The workloads as one vector of states each. `drivers/equations.h` has the same in C.

mod brusselator;
mod chain;
mod clusters;
mod links;
mod net;
mod panels;
mod test_set;

pub use brusselator::Brusselator;
pub use chain::Chain;
pub use clusters::Clusters;
pub use links::Links;
pub use net::Net;
pub use panels::Panels;
pub use test_set::{Hires, Plei, Pollu, Ringmod, Rober, Vdpol};

pub const GRAVITY: f64 = 9.81;

/// y' = f(t, y).
pub trait Equations {
    fn start(&self) -> Vec<f64>;

    /// Writes every entry of `dy`.
    fn rate(&self, t: f64, y: &[f64], dy: &mut [f64]);

    /// Gives (row, column, value), at the same places in the same order every time. Repeats add
    /// up. Equations that no solver asks for one give nothing.
    fn jacobian(&self, _y: &[f64], _add: impl FnMut(usize, usize, f64))
    where
        Self: Sized,
    {
    }
}

/// The Jacobian behind one dynamic call, with no call for each entry.
pub trait FlatEquations: Equations {
    /// The (row, column) of each term.
    fn places(&self) -> Vec<(usize, usize)>;

    /// Overwrites `values`, in which the term at `places()[k]` belongs to `slots[k]`.
    fn fill_jacobian(&self, y: &[f64], slots: &[u32], values: &mut [f64]);
}

impl<E: Equations> FlatEquations for E {
    fn places(&self) -> Vec<(usize, usize)> {
        let mut places = Vec::new();
        self.jacobian(&self.start(), |row, column, _| places.push((row, column)));
        places
    }

    fn fill_jacobian(&self, y: &[f64], slots: &[u32], values: &mut [f64]) {
        values.fill(0.0);
        let mut term = 0;
        self.jacobian(y, |_, _, value| {
            values[slots[term] as usize] += value;
            term += 1;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A wrong Jacobian would still converge, but slow a peer down unseen.
    fn assert_jacobian_matches_differences(equations: impl Equations) {
        let mut y = equations.start();
        y.iter_mut().enumerate().for_each(|(index, y)| *y += 0.1 * (index as f64 + 1.0).sin());
        let size = y.len();
        let mut given = vec![vec![0.0; size]; size];
        equations.jacobian(&y, |row, column, value| given[row][column] += value);
        for column in 0..size {
            let [above, below] = [1e-6, -1e-6].map(|offset| {
                let (mut moved, mut rate) = (y.clone(), vec![0.0; size]);
                moved[column] += offset;
                equations.rate(0.0, &moved, &mut rate);
                rate
            });
            for (row, given) in given.iter().enumerate() {
                let scale = given.iter().fold(1.0, |most, value| value.abs().max(most));
                let differenced = (above[row] - below[row]) / 2e-6;
                assert!((differenced - given[column]).abs() < 1e-7 * scale, "({row}, {column})");
            }
        }
    }

    #[test]
    fn jacobians_match_differences() {
        assert_jacobian_matches_differences(Rober);
        assert_jacobian_matches_differences(Hires);
        assert_jacobian_matches_differences(Vdpol);
        assert_jacobian_matches_differences(Brusselator { side: 4 });
        assert_jacobian_matches_differences(Chain { masses: 4, ..Chain::STIFF });
        assert_jacobian_matches_differences(Net::new(3));
        assert_jacobian_matches_differences(Clusters::default());
    }
}
