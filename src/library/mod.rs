//! Stock objects, written against the public API alone.
//!
//! Axes are north, east, down, so gravity defaults to `(0, 0, 9.81)`. Quaternions are w, x, y, z.
//! An object's ports are its public fields, for [`Model::port`](crate::Model::port).

mod buoy;
mod cable;
mod check;
mod delay;
mod derivative;
mod drawing;
mod edges;
mod frame;
mod ground;
mod joint;
mod limit_guards;
mod linear_system;
mod math;
mod mux;
mod ornstein_uhlenbeck;
mod pid;
mod point_mass;
mod relay;
mod rigid;
mod sample_hold;
mod saturation;
mod sea;
mod sources;
mod spring;
mod sum;
mod table;

pub use buoy::{Buoy, BuoyParams};
pub use cable::{LumpedCable, LumpedCableParams};
pub use delay::{Delay, DelayParams};
pub use derivative::Derivative;
pub use edges::{Pulse, PulseParams, Step, StepParams};
pub use frame::{BodyPoint, BodyPointParams, Frame, Motion};
pub use ground::{Ground, GroundParams};
pub use joint::{
    AngleMotor, DistanceJoint, DistanceJointParams, FixedJoint, Joint, JointParams, Motor,
    PrismaticJoint, RevoluteJoint, SphericalJoint,
};
pub use linear_system::{LinearSystem, LinearSystemParams};
pub use math::{Gain, GainParams, Integrator, LowPass, LowPassParams, WidthParams};
pub use mux::{Mux, MuxParams};
pub use ornstein_uhlenbeck::{OrnsteinUhlenbeck, OrnsteinUhlenbeckParams};
pub use pid::{Pid, PidParams};
pub use point_mass::{Body3d, Body3dParams, Mass, MassParams};
pub use relay::{Relay, RelayParams};
pub use rigid::{Rigid, RigidParams};
pub use sample_hold::{SampleHold, SampleHoldParams};
pub use saturation::{Saturation, SaturationParams};
pub use sea::{SEA, Sea, SeaParams, Water, WaterFlow, WaterSurface};
pub use sources::{Clock, Sine, SineParams};
pub use spring::{LinearSpring, LinearSpringParams};
pub use sum::{Sum, SumParams};
pub use table::{Table, TableParams};

type Vec3 = nalgebra::Vector3<f64>;

/// The acceleration that stock bodies fall with, unless they are given another, in m/s².
pub const GRAVITY: nalgebra::Vector3<f64> = Vec3::new(0.0, 0.0, 9.81);

fn one() -> usize {
    1
}

fn zero() -> Vec<f64> {
    vec![0.0]
}

fn unit() -> Vec<f64> {
    vec![1.0]
}

fn gravity() -> Vec3 {
    GRAVITY
}

/// Methods that each set one field of a parameter struct.
macro_rules! setters {
    ($($name:ident: $type:ty $(=> $convert:expr)?),* $(,)?) => {$(
        #[doc = concat!("Sets `", stringify!($name), "`.")]
        #[must_use]
        pub fn $name(mut self, $name: $type) -> Self {
            $(let $name = $convert;)?
            self.$name = $name;
            self
        }
    )*};
}
use setters;
