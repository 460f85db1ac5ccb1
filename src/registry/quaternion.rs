//! The update policy of a unit quaternion.

use std::any::Any;

use nalgebra::{Quaternion, Vector3};

use super::{Dimensions, Policy, UpdatePolicy};
use crate::error::{Error, ErrorKind, Result};

/// A rotation stored as (w, x, y, z), whose derivative is the angular velocity in body axes.
///
/// Tangents are rotation vectors: `retract(q, δ) = q ⊗ exp(δ/2)`. Their rate is the inverse of
/// the right Jacobian of SO(3) times the angular velocity, which makes every Runge-Kutta method a
/// Munthe-Kaas method of its full order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitQuaternionPolicy;

/// Whether a policy is that of a unit quaternion, which is common enough to be called directly.
pub(crate) fn is_rotation(policy: &Policy) -> bool {
    (&**policy as &dyn Any).is::<UnitQuaternionPolicy>()
}

#[inline]
fn quaternion(state: &[f64]) -> Quaternion<f64> {
    Quaternion::new(state[0], state[1], state[2], state[3])
}

#[inline]
fn vector(tangent: &[f64]) -> Vector3<f64> {
    Vector3::new(tangent[0], tangent[1], tangent[2])
}

/// Below this squared angle, the series here are exact to rounding. They cost a fraction of a sine.
const SMALL: f64 = 0.01;

/// A polynomial from its constant term up, in parts that do not wait for each other.
#[inline(always)]
fn series(x: f64, [a, b, c, d, e, f]: [f64; 6]) -> f64 {
    let square = x * x;
    a + (b * x + square * (c + d * x) + (square * square) * (e + f * x))
}

/// The rotation by a vector.
#[inline(always)]
fn exp(tangent: Vector3<f64>) -> Quaternion<f64> {
    const COS: [f64; 6] =
        [1.0, -1.0 / 8.0, 1.0 / 384.0, -1.0 / 46080.0, 1.0 / 10321920.0, -1.0 / 3715891200.0];
    const SIN: [f64; 6] =
        [0.5, -1.0 / 48.0, 1.0 / 3840.0, -1.0 / 645120.0, 1.0 / 185794560.0, -1.0 / 81749606400.0];
    let squared = tangent.norm_squared();
    let (cos, scale) = if squared < SMALL {
        (series(squared, COS), series(squared, SIN))
    } else {
        let angle = squared.sqrt();
        let (sin, cos) = (0.5 * angle).sin_cos();
        (cos, sin / angle)
    };
    Quaternion::from_parts(cos, tangent * scale)
}

/// The inverse of `exp`.
#[inline]
fn log(turn: Quaternion<f64>) -> Vector3<f64> {
    const ARC_SINE: [f64; 6] =
        [2.0, 1.0 / 3.0, 3.0 / 20.0, 5.0 / 56.0, 35.0 / 576.0, 63.0 / 1408.0];
    let squared = turn.imag().norm_squared();
    if squared < 0.25 * SMALL && turn.w > 0.0 {
        return turn.imag() * series(squared, ARC_SINE);
    }
    let sin = squared.sqrt();
    // −q is the same rotation as q, so no axis is needed there either.
    turn.imag() * if sin == 0.0 { 0.0 } else { 2.0 * sin.atan2(turn.w) / sin }
}

impl UnitQuaternionPolicy {
    /// The first and the second derivative of a state that turns at a constant rate.
    #[inline]
    pub(crate) fn along(base: &[f64], rate: &[f64]) -> [[f64; 4]; 2] {
        let (base, half) = (quaternion(base), 0.5 * vector(rate));
        let (slope, bend) = (base * Quaternion::from_imag(half), base * -half.norm_squared());
        [[slope.w, slope.i, slope.j, slope.k], [bend.w, bend.i, bend.j, bend.k]]
    }

    /// Makes `tangent` lead to where it and then `further` do, which is the same from any base.
    #[inline]
    pub(super) fn compose(tangent: &mut [f64], further: &[f64]) {
        let both = log(exp(vector(tangent)) * exp(vector(further)));
        tangent[..3].copy_from_slice(both.as_slice());
    }
}

impl UpdatePolicy for UnitQuaternionPolicy {
    fn check(&self, state: Dimensions, derivative: Dimensions, noise: Dimensions) -> Result<()> {
        let tangent = Dimensions::vector(3);
        if state == Dimensions::vector(4) && derivative == tangent && noise == tangent {
            return Ok(());
        }
        let message = format!(
            "a unit quaternion is 4×1, with a derivative and noise tangents of 3×1, \
             not {state}, {derivative} and {noise}"
        );
        Err(Error::new(ErrorKind::InvalidDeclaration, message))
    }

    #[inline]
    fn retract(&self, base: &[f64], tangent: &[f64], state: &mut [f64]) {
        let tangent = vector(tangent);
        if tangent == Vector3::zeros() {
            return state.copy_from_slice(base);
        }
        let turned = quaternion(base) * exp(tangent);
        // Rounding would otherwise add up over millions of steps.
        let turned = turned * (1.5 - 0.5 * turned.norm_squared());
        state.copy_from_slice(&[turned.w, turned.i, turned.j, turned.k]);
    }

    fn local(&self, base: &[f64], state: &[f64], tangent: &mut [f64]) {
        let turn = quaternion(base).conjugate() * quaternion(state);
        tangent.copy_from_slice(log(turn).as_slice());
    }

    #[inline]
    fn tangent_rate(&self, _base: &[f64], tangent: &[f64], rate: &mut [f64]) {
        let (tangent, spin) = (vector(tangent), vector(rate));
        let squared = tangent.norm_squared();
        // (1 − (θ/2) cot(θ/2)) / θ², by its series where the closed form cancels.
        let weight = if squared < 1e-2 {
            1.0 / 12.0 + squared * (1.0 / 720.0 + squared * (1.0 / 30240.0 + squared / 1209600.0))
        } else {
            let half = 0.5 * squared.sqrt();
            (1.0 - half / half.tan()) / squared
        };
        let cross = tangent.cross(&spin);
        rate.copy_from_slice((spin + 0.5 * cross + weight * tangent.cross(&cross)).as_slice());
    }

    #[inline(always)]
    fn derivatives(
        &self,
        base: &[f64],
        rate: &[f64],
        index: usize,
        of_state: &mut [f64],
        of_rate: &mut [f64],
    ) -> bool {
        let [w, i, j, k] = [0.5 * base[0], 0.5 * base[1], 0.5 * base[2], 0.5 * base[3]];
        let spin = 0.5 * vector(rate);
        let (turning, cross) = match index {
            0 => ([-i, w, k, -j], [0.0, -spin.z, spin.y]),
            1 => ([-j, -k, w, i], [spin.z, 0.0, -spin.x]),
            _ => ([-k, j, -i, w], [-spin.y, spin.x, 0.0]),
        };
        of_state.copy_from_slice(&turning);
        of_rate.copy_from_slice(&cross);
        true
    }

    fn identity(&self, state: &mut [f64]) {
        state.copy_from_slice(&[1.0, 0.0, 0.0, 0.0]);
    }

    fn normalize(&self, state: &mut [f64]) -> Result<()> {
        let length = quaternion(state).norm();
        if !length.is_normal() {
            let message = format!("a quaternion of length {length} is not a rotation");
            return Err(Error::new(ErrorKind::InvalidValue, message)
                .with_help("quaternions are w, x, y, z; no rotation is 1, 0, 0, 0"));
        }
        if (length - 1.0).abs() > 8.0 * f64::EPSILON {
            state.iter_mut().for_each(|part| *part /= length);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_the_closed_forms() {
        for angle in [1e-9_f64, 1e-3, 0.0999, 0.1001, 2.0] {
            let (axis, (sin, cos)) = (Vector3::new(0.6, 0.0, -0.8), (0.5 * angle).sin_cos());
            let turn = exp(angle * axis);
            assert!((turn.w - cos).abs() <= f64::EPSILON, "{angle}");
            assert!((turn.imag() - sin * axis).norm() <= 4.0 * f64::EPSILON * sin, "{angle}");
            assert!((log(turn) - angle * axis).norm() <= 4.0 * f64::EPSILON * angle, "{angle}");
        }
    }
}
