//! u' = B + u²v − (A + 1)u + αΔu and v' = Au − u²v + αΔv, on a periodic unit square.

use super::Equations;

const A: f64 = 3.4;
const B: f64 = 1.0;
const ALPHA: f64 = 10.0;

/// The states are (u, v) of each point, row by row.
pub struct Brusselator {
    pub side: usize,
}

impl Brusselator {
    pub const END_TIME: f64 = 11.5;

    fn diffusion(&self) -> f64 {
        ALPHA * (self.side * self.side) as f64
    }

    /// Gives the index of each point's u, and those of its neighbours.
    #[inline(always)]
    fn for_each_point(&self, mut visit: impl FnMut(usize, [usize; 4])) {
        let side = self.side;
        let before = |index| if index == 0 { side - 1 } else { index - 1 };
        let after = |index| if index + 1 == side { 0 } else { index + 1 };
        let at = |row, column| 2 * (row * side + column);
        for row in 0..side {
            for column in 0..side {
                let neighbours = [
                    at(before(row), column),
                    at(after(row), column),
                    at(row, before(column)),
                    at(row, after(column)),
                ];
                visit(at(row, column), neighbours);
            }
        }
    }
}

impl Equations for Brusselator {
    fn start(&self) -> Vec<f64> {
        let bump = |index: usize| {
            let place = index as f64 / self.side as f64;
            (place * (1.0 - place)).powf(1.5)
        };
        (0..self.side * self.side)
            .flat_map(|point| [22.0 * bump(point / self.side), 27.0 * bump(point % self.side)])
            .collect()
    }

    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let diffusion = self.diffusion();
        self.for_each_point(|own, [a, b, c, d]| {
            let spread = |k: usize| y[a + k] + y[b + k] + y[c + k] + y[d + k] - 4.0 * y[own + k];
            let (u, v) = (y[own], y[own + 1]);
            let reaction = u * u * v - A * u;
            dy[own] = B + reaction - u + diffusion * spread(0);
            dy[own + 1] = diffusion * spread(1) - reaction;
        });
    }

    #[inline]
    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        let diffusion = self.diffusion();
        self.for_each_point(|own, neighbours| {
            let (by_u, by_v) = (2.0 * y[own] * y[own + 1] - A, y[own] * y[own]);
            add(own, own, by_u - 1.0 - 4.0 * diffusion);
            add(own, own + 1, by_v);
            add(own + 1, own, -by_u);
            add(own + 1, own + 1, -by_v - 4.0 * diffusion);
            for neighbour in neighbours {
                add(own, neighbour, diffusion);
                add(own + 1, neighbour + 1, diffusion);
            }
        });
    }
}
