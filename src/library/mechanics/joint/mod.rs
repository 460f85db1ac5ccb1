//! Joints: objects that constrain the bodies wired to them. The engine applies their forces.

mod axis;
mod axis_params;
mod distance;
mod drawing;
mod gear;
mod general;
mod kinds;
mod params;
mod posing;
mod residuals;
mod shape;
mod stops;

pub use distance::{DistanceJoint, DistanceJointParams};
pub use gear::{GearJoint, GearJointParams};
pub use general::Joint;
pub use kinds::{
    AngleMotor, FixedJoint, Motor, PrismaticJoint, RevoluteJoint, SphericalJoint, UniversalJoint,
};
pub use params::JointParams;
pub(crate) use shape::Shape as JointShape;
