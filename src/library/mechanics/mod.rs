//! Bodies, springs, joints and contact.

pub(super) mod frame;
mod gravity;
mod ground;
mod joint;
pub(super) mod point_mass;
mod rigid;
pub(super) mod spring;
mod wheel;

pub use frame::{BodyPoint, BodyPointParams, Frame, Motion};
pub use gravity::{CentralGravity, CentralGravityParams};
pub use ground::{Ground, GroundParams};
pub(crate) use joint::JointShape;
pub use joint::{
    AngleMotor, DistanceJoint, DistanceJointParams, FixedJoint, GearJoint, GearJointParams, Joint,
    JointParams, Motor, PrismaticJoint, RevoluteJoint, SphericalJoint, UniversalJoint,
};
pub use point_mass::{Body3d, Body3dParams, Mass, MassParams};
pub use rigid::{Rigid, RigidParams};
pub use spring::{LinearSpring, LinearSpringParams};
pub use wheel::{ReactionWheel, ReactionWheelParams};
