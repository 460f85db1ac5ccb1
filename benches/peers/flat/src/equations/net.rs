//! A level square net of unit masses under gravity, with its rim tied to fixed points.

use nalgebra::{Matrix3, Vector3};

use super::{Equations, GRAVITY};

/// The states are the position and the velocity of each body, row by row.
pub struct Net {
    side: usize,
    /// The two bodies of each inner spring.
    pub springs: Vec<[usize; 2]>,
    /// The fixed point and the body of each spring at the rim.
    pub ties: Vec<(Vector3<f64>, usize)>,
}

#[inline(always)]
fn vector(y: &[f64], first: usize) -> Vector3<f64> {
    Vector3::from_column_slice(&y[first..first + 3])
}

impl Net {
    pub const END_TIME: f64 = 5.0;
    pub const STIFFNESS: f64 = 1e8;
    pub const DAMPING: f64 = 1e5;
    pub const RELAXED_LENGTH: f64 = 0.9999;

    pub fn new(side: usize) -> Self {
        let mut net = Self { side, springs: Vec::new(), ties: Vec::new() };
        for body in 0..side * side {
            let directions = [(body % side, 1, Vector3::x()), (body / side, side, Vector3::y())];
            for (place, stride, axis) in directions {
                match place {
                    0 => net.ties.push((net.position(body) - axis, body)),
                    _ => net.springs.push([body - stride, body]),
                }
                if place + 1 == side {
                    net.ties.push((net.position(body) + axis, body));
                }
            }
        }
        net
    }

    pub fn bodies(&self) -> usize {
        self.side * self.side
    }

    /// At the start. The net is centred on the origin, since errors are relative to the largest state.
    pub fn position(&self, body: usize) -> Vector3<f64> {
        let centred = |place: usize| place as f64 - 0.5 * (self.side - 1) as f64;
        Vector3::new(centred(body % self.side), centred(body / self.side), 0.0)
    }

    /// The force on the end from which `span` points.
    #[inline(always)]
    fn force(span: Vector3<f64>, parting: Vector3<f64>) -> Vector3<f64> {
        let square = span.norm_squared();
        let (length, reach) = (square.sqrt(), span * square.recip());
        let stretch = length - Self::RELAXED_LENGTH;
        reach * (Self::STIFFNESS * length * stretch + Self::DAMPING * span.dot(&parting))
    }

    /// The derivatives of `force` by its two arguments.
    #[inline(always)]
    fn slopes(span: Vector3<f64>, parting: Vector3<f64>) -> [Matrix3<f64>; 2] {
        let length = span.norm();
        let along = span / length;
        let (axial, stretching) = (along * along.transpose(), along.dot(&parting));
        let tension =
            Self::STIFFNESS * (length - Self::RELAXED_LENGTH) + Self::DAMPING * stretching;
        let turning = (parting - along * stretching) * (Self::DAMPING / length);
        let by_span = axial * Self::STIFFNESS
            + along * turning.transpose()
            + (Matrix3::identity() - axial) * (tension / length);
        [by_span, axial * Self::DAMPING]
    }
}

impl Equations for Net {
    fn start(&self) -> Vec<f64> {
        let positions = (0..self.bodies()).map(|body| self.position(body));
        positions.flat_map(|at| [at.x, at.y, at.z, 0.0, 0.0, 0.0]).collect()
    }

    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        for (y, dy) in y.chunks_exact(6).zip(dy.chunks_exact_mut(6)) {
            dy.copy_from_slice(&[y[3], y[4], y[5], 0.0, 0.0, GRAVITY]);
        }
        let mut push = |body: usize, force: Vector3<f64>| {
            dy[6 * body + 3..][..3].iter_mut().zip(&force).for_each(|(sum, force)| *sum += force);
        };
        for &[a, b] in &self.springs {
            let between = |offset| vector(y, 6 * b + offset) - vector(y, 6 * a + offset);
            let force = Self::force(between(0), between(3));
            push(a, force);
            push(b, -force);
        }
        for &(point, body) in &self.ties {
            push(body, Self::force(point - vector(y, 6 * body), -vector(y, 6 * body + 3)));
        }
    }

    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        for first in (0..self.bodies()).map(|body| 6 * body) {
            (first..first + 3).for_each(|position| add(position, position + 3, 1.0));
        }
        let mut couple = |on: usize, by: usize, sign: f64, slopes: &[Matrix3<f64>; 2]| {
            for column in 0..6 {
                for row in 0..3 {
                    let slope = slopes[column / 3][(row, column % 3)];
                    add(6 * on + 3 + row, 6 * by + column, sign * slope);
                }
            }
        };
        for &[a, b] in &self.springs {
            let between = |offset| vector(y, 6 * b + offset) - vector(y, 6 * a + offset);
            let slopes = Self::slopes(between(0), between(3));
            for (on, by, sign) in [(a, a, -1.0), (a, b, 1.0), (b, a, 1.0), (b, b, -1.0)] {
                couple(on, by, sign, &slopes);
            }
        }
        for &(point, body) in &self.ties {
            let slopes = Self::slopes(point - vector(y, 6 * body), -vector(y, 6 * body + 3));
            couple(body, body, -1.0, &slopes);
        }
    }
}
