//! A body's motion as it travels on a wire, and a point fixed in a body.

use nalgebra::{
    Matrix3, Matrix3x4, Matrix3x6, Matrix4x3, Matrix6, Quaternion, UnitQuaternion, Vector3,
};

use crate::library::axes::Vec3;
use crate::library::check;
use crate::library::drawing::{add_rod, move_rod};
use crate::library::parameters::parameters;
use crate::prelude::*;
use crate::scene::Colour;

/// A body's motion on one wire: position (3), attitude (4), velocity in world axes (3) and angular
/// velocity in body axes (3). [`Motion`] unpacks it.
pub type Frame = [f64; 13];

pub(in crate::library) const WORLD: Frame =
    [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];

/// Where the parts start in a frame. The position is first.
pub(super) const ATTITUDE: usize = 3;
pub(super) const VELOCITY: usize = 7;
pub(super) const SPIN: usize = 10;
/// The units of a frame's scalars. The quaternion has none.
pub(in crate::library) const FRAME_UNITS: [&str; 13] =
    ["m", "m", "m", "", "", "", "", "m/s", "m/s", "m/s", "rad/s", "rad/s", "rad/s"];

/// A [`Frame`], unpacked.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// The position of the centre of mass.
    pub pos: Vector3<f64>,
    /// The attitude, which turns body axes into world axes.
    pub quater: UnitQuaternion<f64>,
    /// The velocity, in world axes.
    pub vel: Vector3<f64>,
    /// The angular velocity, in body axes.
    pub ang_vel: Vector3<f64>,
}

impl Motion {
    /// Unpacks a frame, and normalises its quaternion.
    #[inline(always)]
    pub fn new(frame: Frame) -> Self {
        let [x, y, z, w, i, j, k, u, v, t, p, q, r] = frame;
        let (given, squared) = (Quaternion::new(w, i, j, k), (w * w + i * i) + (j * j + k * k));
        // Close to a length of 1, one Newton step gives the inverse root to rounding.
        let scale =
            if (squared - 1.0).abs() < 1e-8 { 1.5 - 0.5 * squared } else { squared.sqrt().recip() };
        let attitude = UnitQuaternion::new_unchecked(given * scale);
        Self {
            pos: Vec3::new(x, y, z),
            quater: attitude,
            vel: Vec3::new(u, v, t),
            ang_vel: Vec3::new(p, q, r),
        }
    }

    /// The angular velocity, in body axes, at which a frame that moves at `rates` turns.
    #[inline(always)]
    pub(super) fn turning(&self, rates: &[f64]) -> Vec3 {
        let rate = &rates[ATTITUDE..VELOCITY];
        let rate = Quaternion::new(rate[0], rate[1], rate[2], rate[3]);
        2.0 * (self.quater.quaternion().conjugate() * rate).imag()
    }

    #[inline]
    pub(super) fn rotation(&self) -> Matrix3<f64> {
        self.quater.to_rotation_matrix().into_inner()
    }

    /// The derivative by the quaternion of a vector, in world axes, that turns with the body.
    #[inline(always)]
    pub(super) fn arm_by_quaternion(&self, arm: Vec3) -> Matrix3x4<f64> {
        let (q, arm) = (&self.quater, 2.0 * arm);
        Matrix3x4::from_columns(&[
            Vec3::new(-q.i, -q.j, -q.k).cross(&arm),
            Vec3::new(q.w, q.k, -q.j).cross(&arm),
            Vec3::new(-q.k, q.w, q.i).cross(&arm),
            Vec3::new(q.j, -q.i, q.w).cross(&arm),
        ])
    }

    /// Turns a derivative by a small rotation about the body's axes into one by the quaternion.
    #[inline]
    pub(super) fn by_quaternion(&self, by_rotation: Matrix3<f64>) -> Matrix3x4<f64> {
        by_rotation * (4.0 * quaternion_rate_matrix(&self.quater).transpose())
    }
}

/// The derivative of a quaternion's (w, x, y, z) by a small rotation about the body's axes.
#[inline(always)]
pub(super) fn quaternion_rate_matrix(q: &UnitQuaternion<f64>) -> Matrix4x3<f64> {
    0.5 * Matrix4x3::new(-q.i, -q.j, -q.k, q.w, -q.k, q.j, q.k, q.w, -q.i, -q.j, q.i, q.w)
}

parameters! {
    /// The parameters of a [`BodyPoint`].
    #[serde(rename_all = "PascalCase")]
    pub struct BodyPointParams {
        /// The point in the body's axes, from its centre of mass, in m.
        pub point: Vec3,
    }
}

impl BodyPointParams {
    /// A point in the body's axes.
    pub fn new(point: Vec3) -> Self {
        Self::with_defaults(point)
    }
}

/// `Body/Point`: a point fixed in a rigid body, for attaching springs and cables. It passes the
/// mass of a cable's end on to the body.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyPoint {
    /// `Frame`: the body's.
    pub frame: Input<Frame>,
    /// `Force`: summed, in world axes, at the point.
    pub force: Input<Vec3>,
    /// `Pos`
    pub pos: Output<Vec3>,
    /// `Vel`
    pub vel: Output<Vec3>,
    /// `ForceOnBody`: for the body's `Force`.
    pub force_on_body: Output<Vec3>,
    /// `MomentOnBody`: for the body's `Moment`.
    pub moment_on_body: Output<Vec3>,
    carried: Input<Matrix3<f64>>,
    mass: Output<Matrix6<f64>>,
    point: Vec3,
}

impl BodyPoint {
    /// The point's acceleration towards the axis that the body turns about, in body axes.
    fn centripetal(&self, body: &Motion) -> Vec3 {
        body.ang_vel.cross(&body.ang_vel.cross(&self.point))
    }

    /// Adds the derivatives of the carried mass's centrifugal force.
    fn differentiate_carried(&self, at: &Point, body: &Motion, jac: &mut Jacobian) {
        let (carried, rotation, spin) = (at.get(self.carried), body.rotation(), body.ang_vel);
        let (inwards, lever) = (self.centripetal(body), (rotation * self.point).cross_matrix());
        for (axis, &part) in (rotation * inwards).iter().enumerate() {
            jac.add_at(
                self.force_on_body,
                self.carried,
                (0, 3 * axis),
                &(-part * Matrix3::identity()),
            );
            jac.add_at(self.moment_on_body, self.carried, (0, 3 * axis), &(-part * lever));
        }
        let by_attitude = body.by_quaternion(carried * rotation * inwards.cross_matrix());
        let by_spin = carried
            * rotation
            * (spin.cross(&self.point).cross_matrix()
                + spin.cross_matrix() * self.point.cross_matrix());
        jac.add_at(self.force_on_body, self.frame, (0, ATTITUDE), &by_attitude);
        jac.add_at(self.force_on_body, self.frame, (0, SPIN), &by_spin);
        jac.add_at(self.moment_on_body, self.frame, (0, ATTITUDE), &(lever * by_attitude));
        jac.add_at(self.moment_on_body, self.frame, (0, SPIN), &(lever * by_spin));
    }
}

impl SimObject for BodyPoint {
    type Params = BodyPointParams;

    fn construct(params: BodyPointParams, creator: &mut Creator) -> Result<Self> {
        let (frame, force) = (creator.input("Frame")?, creator.summed_input("Force")?);
        let mut motion = creator.group().reads(frame);
        let (pos, vel) = (motion.output("Pos")?, motion.output("Vel")?);
        let (force_on_body, moment_on_body) =
            (creator.output("ForceOnBody")?, creator.output("MomentOnBody")?);
        creator.set_units(frame, FRAME_UNITS)?;
        creator.set_unit(force, "N")?;
        creator.set_unit(pos, "m")?;
        creator.set_unit(vel, "m/s")?;
        creator.set_unit(force_on_body, "N")?;
        creator.set_unit(moment_on_body, "N·m")?;
        let columns = |range: std::ops::Range<usize>| {
            Pattern::entries((0..3).flat_map(|row| range.clone().map(move |column| (row, column))))
        };
        creator.set_pattern(pos, frame, columns(0..VELOCITY))?;
        let turning = (ATTITUDE..VELOCITY).chain(SPIN..WORLD.len());
        let turning =
            Pattern::entries(turning.flat_map(|column| (0..3).map(move |row| (row, column))));
        creator.set_pattern(force_on_body, frame, turning.clone())?;
        creator.set_pattern(force_on_body, force, Pattern::diagonal())?;
        creator.set_pattern(moment_on_body, frame, turning)?;
        let mass = creator.body_mass("Mass", frame)?;
        creator.set_pattern(mass, force, Pattern::zero())?;
        Ok(Self {
            carried: creator.carried_mass("Carried", pos)?,
            mass,
            frame,
            force,
            pos,
            vel,
            force_on_body,
            moment_on_body,
            point: check::finite_vector("Point", params.point)?,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let body = Motion::new(at.get(self.frame));
        let arm = body.quater * self.point;
        if out.wants(self.pos) {
            out.set(self.pos, body.pos + arm);
            out.set(self.vel, body.vel + body.quater * body.ang_vel.cross(&self.point));
        } else {
            let (mut force, carried) = (at.get(self.force), at.get(self.carried));
            if carried != Matrix3::zeros() {
                force -= carried * (body.quater * self.centripetal(&body));
                let mut speeds = Matrix3x6::identity();
                speeds
                    .fixed_columns_mut::<3>(3)
                    .copy_from(&(-body.rotation() * self.point.cross_matrix()));
                out.set(self.mass, speeds.transpose() * carried * speeds);
            }
            out.set(self.force_on_body, force);
            out.set(self.moment_on_body, arm.cross(&force));
        }
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let body = Motion::new(at.get(self.frame));
        let rotation = body.rotation();
        let turning = -rotation * self.point.cross_matrix();
        jac.add_at(self.pos, self.frame, (0, 0), &Matrix3::identity());
        jac.add_at(self.pos, self.frame, (0, ATTITUDE), &body.by_quaternion(turning));
        jac.add_at(
            self.vel,
            self.frame,
            (0, ATTITUDE),
            &body.by_quaternion(-rotation * body.ang_vel.cross(&self.point).cross_matrix()),
        );
        jac.add_at(self.vel, self.frame, (0, VELOCITY), &Matrix3::identity());
        jac.add_at(self.vel, self.frame, (0, SPIN), &turning);
        jac.add_diagonal(self.force_on_body, self.force, 1.0);
        jac.add(self.moment_on_body, self.force, &(rotation * self.point).cross_matrix());
        let force =
            at.get(self.force) - at.get(self.carried) * (rotation * self.centripetal(&body));
        jac.add_at(
            self.moment_on_body,
            self.frame,
            (0, ATTITUDE),
            &body.by_quaternion(-force.cross_matrix() * turning),
        );
        self.differentiate_carried(at, &body, jac);
    }

    #[inline]
    fn curvature(&self, at: &Point, along: &mut Curvature) {
        if !along.wants(self.pos) {
            return along.leave_to_differences();
        }
        let (body, rates) = (Motion::new(at.get(self.frame)), along.rate(self.frame));
        let turning = body.turning(rates);
        let inwards = |vector: Vec3| turning.cross(&turning.cross(&vector));
        let quickening = Vec3::from_column_slice(&rates[SPIN..]).cross(&self.point);
        along.set(self.pos, body.quater * inwards(self.point));
        let of_velocity =
            inwards(body.ang_vel.cross(&self.point)) + 2.0 * turning.cross(&quickening);
        along.set(self.vel, body.quater * of_velocity);
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        add_rod(canvas, self.point.norm(), Colour::SILVER);
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let body = Motion::new(at.get(self.frame));
        move_rod(canvas, body.pos, body.pos + body.quater * self.point);
    }
}
