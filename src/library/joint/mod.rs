//! Joints: objects that constrain the bodies wired to them. The engine applies their forces.

mod distance;
mod drawing;
mod general;

pub use distance::{DistanceJoint, DistanceJointParams};
use general::Driver;
pub use general::Joint;
use serde::Deserialize;

use super::{Vec3, setters};
use crate::prelude::*;

/// The parameters of a joint between rigid bodies.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
#[non_exhaustive]
pub struct JointParams {
    /// The joint's point in A's axes, from A's centre of mass.
    pub point_a: Vec3,
    /// The same in B.
    pub point_b: Vec3,
    /// The joint's axis in A's axes: z by default.
    pub axis_a: Vec3,
    /// The same in B. The default is `axis_a`.
    pub axis_b: Option<Vec3>,
    /// How far B is turned about the axis where the joint's angle is 0. With equal axes and no
    /// twist, the bodies' axes are then parallel.
    pub twist_rad: f64,
}

impl Default for JointParams {
    fn default() -> Self {
        Self {
            point_a: Vec3::zeros(),
            point_b: Vec3::zeros(),
            axis_a: Vec3::z(),
            axis_b: None,
            twist_rad: 0.0,
        }
    }
}

impl JointParams {
    /// A joint at these points, each in its own body's axes.
    pub fn new(point_a: Vec3, point_b: Vec3) -> Self {
        Self { point_a, point_b, ..Self::default() }
    }

    setters!(axis_a: Vec3, axis_b: Vec3 => Some(axis_b), twist_rad: f64);
}

macro_rules! joints {
    ($($(#[$doc:meta])* $name:ident locks $locks:expr, $driver:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name(Joint);

        impl std::ops::Deref for $name {
            type Target = Joint;

            fn deref(&self) -> &Joint {
                &self.0
            }
        }

        impl SimObject for $name {
            type Params = JointParams;

            fn construct(params: JointParams, creator: &mut Creator) -> Result<Self> {
                Joint::new(creator, &params, $locks, $driver).map(Self)
            }

            #[inline]
            fn outputs(&self, at: &Point, out: &mut Outputs) {
                self.0.outputs(at, out);
            }

            #[inline]
            fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
                self.0.jacobian(at, jac);
            }

            fn render_init(&self, at: &Point, canvas: &mut Canvas) -> Result<()> {
                self.0.add_shapes($locks, at, canvas);
                Ok(())
            }

            fn render_update(&self, at: &Point, canvas: &mut Canvas) {
                self.0.move_shapes(at, canvas);
            }
        }
    )*};
}

// The locks are (translations, rotations).
joints! {
    /// `Joint/Spherical`: keeps the two points together.
    SphericalJoint locks (3, 0), |_| Ok(Driver::None);
    /// `Joint/Revolute`: a hinge about the axis.
    RevoluteJoint locks (3, 2), |_| Ok(Driver::None);
    /// `Joint/Prismatic`: B slides along the axis, and does not turn.
    PrismaticJoint locks (2, 3), |_| Ok(Driver::None);
    /// `Joint/Fixed`: the two move as one.
    FixedJoint locks (3, 3), |_| Ok(Driver::None);
    /// `Joint/Motor`: a hinge that turns at its input `Speed`, in rad/s.
    Motor locks (3, 2), |creator| Ok(Driver::Speed(creator.input("Speed")?, creator.constraint("Drive", Level::Velocity)?));
    /// `Joint/AngleMotor`: a hinge held at its input `Angle`, which may depend on the time and on
    /// positions, but on no other state.
    AngleMotor locks (3, 3), |creator| Ok(Driver::Angle(creator.input("Angle")?));
}

impl Joint {
    /// A motor's `Speed` or `Angle`.
    pub fn drive(&self) -> Option<Input<f64>> {
        match self.driver {
            Driver::None => None,
            Driver::Angle(input) | Driver::Speed(input, _) => Some(input),
        }
    }
}
