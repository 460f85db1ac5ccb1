//! Unit masses on a line, each tied to the one before it and the first to a wall. A force of sin t
//! acts on the last.

use super::Equations;

/// The states are all displacements, then all velocities, which lets the loops vectorise.
#[derive(Clone, Copy)]
pub struct Chain {
    pub masses: usize,
    pub stiffness: f64,
    pub damping: f64,
}

impl Chain {
    pub const END_TIME: f64 = 10.0;
    pub const SOFT: Self = Self { masses: 1000, stiffness: 1e4, damping: 1.0 };
    pub const STIFF: Self = Self { masses: 1000, stiffness: 1e8, damping: 1e4 };
}

impl Equations for Chain {
    fn start(&self) -> Vec<f64> {
        vec![0.0; 2 * self.masses]
    }

    fn rate(&self, t: f64, y: &[f64], dy: &mut [f64]) {
        let Self { masses, stiffness, damping } = *self;
        let ((x, v), (dx, dv)) = (y.split_at(masses), dy.split_at_mut(masses));
        let tension = |x: &[f64], v: &[f64]| stiffness * (x[1] - x[0]) + damping * (v[1] - v[0]);
        dx.copy_from_slice(v);
        dv[0] = tension(x, v) - (stiffness * x[0] + damping * v[0]);
        for ((dv, x), v) in dv[1..].iter_mut().zip(x.windows(3)).zip(v.windows(3)) {
            *dv = tension(&x[1..], &v[1..]) - tension(x, v);
        }
        dv[masses - 1] = t.sin() - tension(&x[masses - 2..], &v[masses - 2..]);
    }

    fn jacobian(&self, _: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        let masses = self.masses;
        for mass in 0..masses {
            add(mass, masses + mass, 1.0);
            let is_last = mass + 1 == masses;
            for (first, slope) in [(0, self.stiffness), (masses, self.damping)] {
                let (row, own) = (masses + mass, first + mass);
                add(row, own, if is_last { -slope } else { -2.0 * slope });
                if mass > 0 {
                    add(row, own - 1, slope);
                }
                if !is_last {
                    add(row, own + 1, slope);
                }
            }
        }
    }
}
