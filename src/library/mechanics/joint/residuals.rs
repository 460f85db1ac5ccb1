//! A joint's residuals, their first and second derivatives, and its reactions.

use nalgebra::{Matrix3, Quaternion, RowVector3, UnitQuaternion};

use super::general::{Driver, Joint};
use super::shape::Shape;
use crate::library::axes::Vec3;
use crate::library::mechanics::frame::{ATTITUDE, Motion, SPIN, quaternion_rate_matrix};
use crate::prelude::*;

/// The two bodies at one point.
struct Pose {
    bodies: [Motion; 2],
    /// The vector from each body's centre to its point, in world axes.
    arms: [Vec3; 2],
    /// The vector from A's point to B's.
    gap: Vec3,
    /// The rotation from A's joint frame, with a motor's angle, to A's axes.
    turn_a: UnitQuaternion<f64>,
}

impl Joint {
    pub(super) fn outputs(&self, at: &Point, out: &mut Outputs) {
        let pose = self.pose(at);
        let [a, b] = &pose.bodies;
        if !out.wants(self.lock) {
            return self.reactions(&pose, at, out);
        }
        // With all three translations locked, world axes serve and simplify the derivatives.
        let gap = if self.translations == 3 {
            pose.gap
        } else {
            (a.quater * pose.turn_a).inverse_transform_vector(&pose.gap)
        };
        let (translations, rotations) = out.slice(self.lock).split_at_mut(self.translations);
        match translations {
            [x, y, z] => (*x, *y, *z) = (gap.x, gap.y, gap.z),
            fewer => fewer.copy_from_slice(&gap.as_slice()[..self.translations]),
        }
        if self.shape == Shape::Universal {
            let [a, b] = self.axes(&pose);
            rotations[0] = a.dot(&b);
        } else if !rotations.is_empty() {
            rotations
                .iter_mut()
                .zip(&self.relative(&pose).imag())
                .for_each(|(residual, part)| *residual = 2.0 * part);
        }
        if let Some(axis) = &self.axis {
            let position = at.get(axis.coordinate.position);
            let excess = match self.driver {
                _ if self.shape == Shape::Prismatic => gap.z - position,
                Driver::Angle(angle) => {
                    (at.get(angle) - position) + twist_beyond(&self.relative(&pose), 0.0)
                }
                _ => twist_beyond(&self.relative(&pose), position),
            };
            out.set(axis.coordinate.constraint, excess);
            if let Some(stops) = &axis.stops {
                out.set(stops.brake.constraint, position - at.get(stops.brake.position));
            }
        }
        if let Driver::Speed(speed, drive) = self.driver {
            let spin = a.quater.inverse_transform_vector(&(b.quater * b.ang_vel)) - a.ang_vel;
            out.set(drive, (pose.turn_a * Vec3::z()).dot(&spin) - at.get(speed));
        }
    }

    pub(super) fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let pose = self.pose(at);
        let ([a, b], frames) = (&pose.bodies, [self.frame_a, self.frame_b]);
        if self.translations == 3 {
            for (frame, sign) in [(self.frame_a, -1.0), (self.frame_b, 1.0)] {
                match self.shape {
                    Shape::Spherical => jac.add_diagonal(self.lock, frame, sign),
                    _ => jac.add_at(self.lock, frame, (0, 0), &(sign * Matrix3::identity())),
                }
            }
            jac.add_at(self.lock, self.frame_a, (0, ATTITUDE), &a.arm_by_quaternion(-pose.arms[0]));
            jac.add_at(self.lock, self.frame_b, (0, ATTITUDE), &b.arm_by_quaternion(pose.arms[1]));
        } else {
            // The gap is measured in A's axes, as if A's point were at B's.
            let (measure, arms) = (self.measure(&pose), [pose.arms[0] + pose.gap, pose.arms[1]]);
            for (side, by_pos) in [-measure, measure].into_iter().enumerate() {
                let by_attitude = by_pos * pose.bodies[side].arm_by_quaternion(arms[side]);
                jac.add_at(self.lock, frames[side], (0, 0), &by_pos.rows(0, self.translations));
                jac.add_at(
                    self.lock,
                    frames[side],
                    (0, ATTITUDE),
                    &by_attitude.rows(0, self.translations),
                );
                if let Some(axis) = &self.axis {
                    jac.add_at(axis.coordinate.constraint, frames[side], (0, 0), &by_pos.row(2));
                    jac.add_at(
                        axis.coordinate.constraint,
                        frames[side],
                        (0, ATTITUDE),
                        &by_attitude.row(2),
                    );
                }
            }
        }
        if let Some(axis) = &self.axis {
            axis.jacobian(jac);
        }
        let rotations = self.lock.width() - self.translations;
        if rotations > 0 {
            let by_turns = self.rotation_by_turns(&pose);
            for side in 0..2 {
                let block = pose.bodies[side].by_quaternion(by_turns[side]);
                jac.add_at(
                    self.lock,
                    frames[side],
                    (self.translations, ATTITUDE),
                    &block.rows(0, rotations),
                );
            }
            if let Some(axis) = self.axis.as_ref().filter(|_| self.shape != Shape::Prismatic) {
                for (side, by_turn) in self.twist_by_turns(&pose).into_iter().enumerate() {
                    let block = 4.0
                        * by_turn
                        * quaternion_rate_matrix(&pose.bodies[side].quater).transpose();
                    jac.add_at(axis.coordinate.constraint, frames[side], (0, ATTITUDE), &block);
                }
            }
            if let Driver::Angle(angle) = self.driver {
                jac.add_at(
                    self.lock,
                    angle,
                    (self.translations, 0),
                    &(by_turns[0] * (pose.turn_a * Vec3::z())),
                );
            }
        }
        if let Driver::Speed(speed, drive) = self.driver {
            let (axis, b_to_a) =
                ((pose.turn_a * Vec3::z()).transpose(), a.rotation().transpose() * b.rotation());
            jac.add_at(
                drive,
                self.frame_a,
                (0, ATTITUDE),
                &(axis * a.by_quaternion((b_to_a * b.ang_vel).cross_matrix())),
            );
            jac.add_at(
                drive,
                self.frame_b,
                (0, ATTITUDE),
                &(axis * b.by_quaternion(-b_to_a * b.ang_vel.cross_matrix())),
            );
            jac.add_at(drive, self.frame_a, (0, SPIN), &-axis);
            jac.add_at(drive, self.frame_b, (0, SPIN), &(axis * b_to_a));
            jac.add_diagonal(drive, speed, -1.0);
        }
    }

    /// The residuals' second derivatives while both bodies and a motor's angle keep their speeds.
    pub(super) fn curvature(&self, at: &Point, along: &mut Curvature) {
        let pose = self.pose(at);
        let rates = [along.rate(self.frame_a), along.rate(self.frame_b)];
        let [a, b] = &pose.bodies;
        let turning = [a.turning(rates[0]), b.turning(rates[1])];
        let spins = [a.quater * turning[0], b.quater * turning[1]];
        let swings = [spins[0].cross(&pose.arms[0]), spins[1].cross(&pose.arms[1])];
        let mut gap = spins[1].cross(&swings[1]) - spins[0].cross(&swings[0]);
        if self.translations < 3 {
            // The gap is measured in A's axes, which add a Coriolis and a centrifugal term.
            let [a, b] = rates.map(|rates| Vec3::from_column_slice(&rates[..ATTITUDE]));
            let opening = (b - a) + (swings[1] - swings[0]);
            gap += spins[0].cross(&(spins[0].cross(&pose.gap) - 2.0 * opening));
            gap = self.measure(&pose) * gap;
        }
        let drive = match self.driver {
            Driver::Angle(angle) => along.rate(angle)[0] * Vec3::z(),
            _ => Vec3::zeros(),
        };
        let (translations, rotations) = along.slice(self.lock).split_at_mut(self.translations);
        translations.iter_mut().zip(&gap).for_each(|(bend, part)| *bend = *part);
        let mut along_axis = gap.z;
        if self.shape == Shape::Universal {
            let axes = self.axes(&pose);
            let rates = [0, 1].map(|side| spins[side].cross(&axes[side]));
            rotations[0] = spins[0].cross(&rates[0]).dot(&axes[1])
                + 2.0 * rates[0].dot(&rates[1])
                + spins[1].cross(&rates[1]).dot(&axes[0]);
        } else if !rotations.is_empty() {
            // With each joint frame's spin in its own axes, r′ = (r b − a r) / 2 for the relative turn r.
            let carried = pose.turn_a.inverse_transform_vector(&turning[0]);
            let [a, b, quickening] = [
                carried + drive,
                self.turns[1].inverse_transform_vector(&turning[1]),
                carried.cross(&drive),
            ]
            .map(Quaternion::from_imag);
            let relative = self.relative(&pose).into_inner();
            let rate = 0.5 * (relative * b - a * relative);
            let twice = rate * b - a * rate - quickening * relative;
            rotations.iter_mut().zip(&twice.imag()).for_each(|(bend, part)| *bend = *part);
            if self.axis.is_some() && self.shape != Shape::Prismatic {
                let (w, k) = (relative.w, relative.k);
                let squared = w * w + k * k;
                let growth = (w * rate.w + k * rate.k) / squared;
                along_axis = ((w * twice.k - k * twice.w)
                    - 4.0 * (w * rate.k - k * rate.w) * growth)
                    / squared;
            }
        }
        if let Some(axis) = &self.axis {
            along.set(axis.coordinate.constraint, along_axis);
        }
    }

    #[inline(always)]
    fn pose(&self, at: &Point) -> Pose {
        let [a, b] = [Motion::new(at.get(self.frame_a)), Motion::new(at.get(self.frame_b))];
        let turn_a = match self.driver {
            Driver::Angle(angle) => {
                self.turns[0] * UnitQuaternion::from_axis_angle(&Vec3::z_axis(), at.get(angle))
            }
            _ => self.turns[0],
        };
        let arms = [a.quater * self.points[0], b.quater * self.points[1]];
        Pose { gap: (b.pos - a.pos) + (arms[1] - arms[0]), arms, bodies: [a, b], turn_a }
    }

    /// Gives the rotation from world axes to those that the gap is measured in.
    fn measure(&self, pose: &Pose) -> Matrix3<f64> {
        match self.translations {
            3 => Matrix3::identity(),
            _ => (pose.bodies[0].quater * pose.turn_a).inverse().to_rotation_matrix().into_inner(),
        }
    }

    /// B's joint frame in A's. Its vector part vanishes only where the frames agree, which products
    /// of axes would also do for a body turned upside down.
    #[inline(always)]
    fn relative(&self, pose: &Pose) -> UnitQuaternion<f64> {
        (pose.bodies[0].quater * pose.turn_a).inverse() * pose.bodies[1].quater * self.turns[1]
    }

    /// Each body's axis, in world axes.
    fn axes(&self, pose: &Pose) -> [Vec3; 2] {
        [0, 1].map(|side| pose.bodies[side].quater * (self.turns[side] * Vec3::z()))
    }

    /// The derivatives of the hinge's angle by a small rotation of each body about its axes.
    fn twist_by_turns(&self, pose: &Pose) -> [RowVector3<f64>; 2] {
        let relative = self.relative(pose);
        let (w, i, j, k) = (relative.w, relative.i, relative.j, relative.k);
        let squared = w * w + k * k;
        let by_a = -Vec3::new(w * j + k * i, k * j - w * i, squared) / squared;
        let by_b = Vec3::new(k * i - w * j, w * i + k * j, squared) / squared;
        [(pose.turn_a * by_a).transpose(), (self.turns[1] * by_b).transpose()]
    }

    /// The derivatives of the rotation residuals by a small rotation of each body about its axes.
    fn rotation_by_turns(&self, pose: &Pose) -> [Matrix3<f64>; 2] {
        if self.shape == Shape::Universal {
            let [a, b] = self.axes(pose);
            let by_turn = |side: usize, normal: Vec3| {
                Vec3::x() * pose.bodies[side].quater.inverse_transform_vector(&normal).transpose()
            };
            return [by_turn(0, a.cross(&b)), by_turn(1, b.cross(&a))];
        }
        let relative = self.relative(pose);
        let (scalar, cross) =
            (Matrix3::from_diagonal_element(relative.w), relative.imag().cross_matrix());
        let to_joint = |turn: UnitQuaternion<f64>| turn.inverse().to_rotation_matrix().into_inner();
        [(cross - scalar) * to_joint(pose.turn_a), (cross + scalar) * to_joint(self.turns[1])]
    }

    fn reactions(&self, pose: &Pose, at: &Point, out: &mut Outputs) {
        let padded = |multipliers: &[f64]| {
            Vec3::from_fn(|index, _| multipliers.get(index).copied().unwrap_or(0.0))
        };
        let (of_translations, of_rotations) = at.get(self.lock).split_at(self.translations);
        let along_axis = self.axis.as_ref().map_or(0.0, |axis| at.get(axis.coordinate.constraint));
        let [force, torque] =
            if self.shape == Shape::Prismatic { [along_axis, 0.0] } else { [0.0, along_axis] };
        out.set(
            self.reaction,
            self.measure(pose).transpose() * (padded(of_translations) + force * Vec3::z()),
        );
        if let Some(output) = self.reaction_moment {
            let mut moment = pose.bodies[1].quater
                * (self.rotation_by_turns(pose)[1].transpose() * padded(of_rotations));
            let driving =
                if let Driver::Speed(_, drive) = self.driver { at.get(drive) } else { 0.0 };
            moment += (driving + torque) * self.axes(pose)[0];
            out.set(output, moment);
        }
    }
}

/// How far a rotation turns about z beyond `angle`, from −π to π.
#[inline]
fn twist_beyond(rotation: &UnitQuaternion<f64>, angle: f64) -> f64 {
    let (sin, cos) = (0.5 * angle).sin_cos();
    2.0 * ((cos * rotation.k - sin * rotation.w) / (cos * rotation.w + sin * rotation.k)).atan()
}
