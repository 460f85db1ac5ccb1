//! A free hub with two hinged panels, by Kane's method. It is never timed: it gives a reference
//! that shares nothing with the multibody engines.

use nalgebra::{Matrix3, Quaternion, Rotation3, SMatrix, SVector, UnitQuaternion, Vector3};

use super::Equations;

type Vec3 = Vector3<f64>;
/// How a velocity depends on the hub's velocity, its angular velocity and the hinges' rates.
type Partials = SMatrix<f64, 3, 8>;

/// The states are the hub's quaternion (w first) and angular velocity, the hinges' angles, and
/// their rates. At an angle of 0 a panel's axes are the hub's. `drivers/basilisk_panels.py` has the
/// same figures.
pub struct Panels;

/// In the hub's axes.
pub struct Hinge {
    /// From the hub's centre of mass.
    pub point: Vec3,
    pub axis: Vec3,
    /// From the hinge to the panel's centre of mass, at an angle of 0.
    pub arm: Vec3,
    pub first_angle: f64,
}

impl Panels {
    pub const END_TIME: f64 = 100.0;
    pub const HUB_MASS: f64 = 750.0;
    pub const HUB_INERTIA: [f64; 3] = [900.0, 800.0, 600.0];
    pub const FIRST_RATE: [f64; 3] = [0.1, -0.1, 0.1];
    pub const PANEL_MASS: f64 = 100.0;
    pub const PANEL_INERTIA: [f64; 3] = [100.0, 50.0, 50.0];
    pub const STIFFNESS: f64 = 1000.0;
    pub const DAMPING: f64 = 2.0;

    pub fn hinges() -> [Hinge; 2] {
        [(1.0, 0.1), (-1.0, 0.0)].map(|(side, first_angle)| Hinge {
            point: Vec3::new(0.5 * side, 0.0, 1.0),
            axis: -side * Vec3::y(),
            arm: 1.5 * side * Vec3::x(),
            first_angle,
        })
    }

    /// The state with the attitude as a matrix, by columns, since a quaternion's sign is arbitrary.
    pub fn observed(y: &[f64]) -> Vec<f64> {
        let turn = UnitQuaternion::new_normalize(attitude(y)).to_rotation_matrix();
        [turn.matrix().as_slice(), &y[4..]].concat()
    }
}

fn attitude(y: &[f64]) -> Quaternion<f64> {
    Quaternion::new(y[0], y[1], y[2], y[3])
}

impl Equations for Panels {
    fn start(&self) -> Vec<f64> {
        let angles = Self::hinges().map(|hinge| hinge.first_angle);
        [&[1.0, 0.0, 0.0, 0.0][..], &Self::FIRST_RATE, &angles, &[0.0; 2]].concat()
    }

    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let (spin, diagonal) = (Vec3::from_column_slice(&y[4..7]), Matrix3::from_partial_diagonal);
        let (mut mass, mut load) = (SMatrix::<f64, 8, 8>::zeros(), SVector::<f64, 8>::zeros());
        let hub = diagonal(&Self::HUB_INERTIA);
        mass.fixed_view_mut::<3, 3>(0, 0).fill_diagonal(Self::HUB_MASS);
        mass.fixed_view_mut::<3, 3>(3, 3).copy_from(&hub);
        load.fixed_rows_mut::<3>(3).copy_from(&(hub * spin).cross(&spin));
        for (index, Hinge { point, axis, arm, .. }) in Self::hinges().into_iter().enumerate() {
            let (angle, rate) = (y[7 + index], y[9 + index]);
            let turn = Rotation3::new(angle * axis).into_inner();
            let (arm, own_spin) = (turn * arm, spin + rate * axis);
            let inertia = turn * diagonal(&Self::PANEL_INERTIA) * turn.transpose();
            let (mut moving, mut turning) = (Partials::zeros(), Partials::zeros());
            moving.fixed_columns_mut::<3>(0).fill_diagonal(1.0);
            moving.fixed_columns_mut::<3>(3).copy_from(&-(point + arm).cross_matrix());
            moving.set_column(6 + index, &axis.cross(&arm));
            turning.fixed_columns_mut::<3>(3).fill_diagonal(1.0);
            turning.set_column(6 + index, &axis);
            // These are the panel's accelerations when all eight unknown ones are zero.
            let angular = rate * spin.cross(&axis);
            let linear = spin.cross(&spin.cross(&point))
                + angular.cross(&arm)
                + own_spin.cross(&own_spin.cross(&arm));
            mass +=
                Self::PANEL_MASS * moving.tr_mul(&moving) + turning.tr_mul(&(inertia * turning));
            load -= Self::PANEL_MASS * moving.tr_mul(&linear)
                + turning.tr_mul(&(inertia * angular + own_spin.cross(&(inertia * own_spin))));
            load[6 + index] -= Self::STIFFNESS * angle + Self::DAMPING * rate;
        }
        let solved = mass.cholesky().expect("a mass is positive definite").solve(&load);
        let turning = attitude(y) * Quaternion::from_imag(0.5 * spin);
        dy[..4].copy_from_slice(&[turning.w, turning.i, turning.j, turning.k]);
        dy[4..7].copy_from_slice(&solved.as_slice()[3..6]);
        dy[7..].copy_from_slice(&[y[9], y[10], solved[6], solved[7]]);
    }
}
