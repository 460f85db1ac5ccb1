//! Bodies, springs, joints and contact.

mod frame;
mod ground;
mod joint;
pub(super) mod point_mass;
mod rigid;
pub(super) mod spring;

pub use frame::{BodyPoint, BodyPointParams, Frame, Motion};
pub use ground::{Ground, GroundParams};
pub use joint::{
    AngleMotor, DistanceJoint, DistanceJointParams, FixedJoint, Joint, JointParams, Motor,
    PrismaticJoint, RevoluteJoint, SphericalJoint,
};
pub use point_mass::{Body3d, Body3dParams, Mass, MassParams};
pub use rigid::{Rigid, RigidParams};
pub use spring::{LinearSpring, LinearSpringParams};
