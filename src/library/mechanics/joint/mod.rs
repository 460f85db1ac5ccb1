//! Joints: objects that constrain the bodies wired to them. The engine applies their forces.

mod distance;
mod drawing;
mod general;
mod kinds;
mod params;

pub use distance::{DistanceJoint, DistanceJointParams};
pub use general::Joint;
pub use kinds::{AngleMotor, FixedJoint, Motor, PrismaticJoint, RevoluteJoint, SphericalJoint};
pub use params::JointParams;
