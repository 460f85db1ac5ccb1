//! Stock objects: sources, signal blocks, controllers, bodies, joints and marine equipment.
//!
//! Each type `X` is added to a model with `model.add::<X>(name, params)`. Most have an `XParams`,
//! whose `new` takes what is required and whose methods set the rest. An object's ports go by name,
//! as in `"bob.Pos"`, and are also its public fields, for [`Model::port`](crate::Model::port).
//! [Stock objects](crate::guide::stock_objects) lists every port and parameter.
//!
//! Axes are north, east, down, so gravity defaults to `(0, 0, 9.81)`. Quaternions are w, x, y, z,
//! and units are SI. These objects use the public API alone, so your own can do all that they do.
//!
//! | Subject | Types | Examples |
//! |---|---|---|
//! | Sources | [`Clock`], [`Step`], [`Pulse`], [`Sine`], [`Table`] | [`Table`] |
//! | Noise | [`Gaussian`], [`OrnsteinUhlenbeck`] | [`Gaussian`] |
//! | [Signal blocks](crate::guide::signals) | [`Gain`], [`Sum`], [`Mux`], [`Expression`], [`Integrator`], [`Derivative`], [`LowPass`], [`LinearSystem`], [`Delay`] | [`LinearSystem`], [`Expression`], [`Delay`] |
//! | Sampled blocks | [`SampleHold`], [`TickDelay`], [`DiscreteLinearSystem`], [`DiscreteRateLimiter`] | [`SampleHold`] |
//! | Control | [`Pid`], [`Relay`], [`Saturation`], [`RateLimiter`], [`Quantizer`] | [`Pid`] |
//! | Bodies and forces | [`Mass`], [`Body3d`], [`Rigid`], [`BodyPoint`], [`ReactionWheel`], [`LinearSpring`], [`Ground`], [`CentralGravity`] | [`Rigid`] |
//! | [Joints](crate::guide::multibody) | [`RevoluteJoint`], [`PrismaticJoint`], [`SphericalJoint`], [`UniversalJoint`], [`FixedJoint`], [`DistanceJoint`], [`GearJoint`], [`Motor`], [`AngleMotor`] | [`Joint`] |
//! | [Marine](crate::guide::marine) | [`Sea`], [`WaveProbe`], [`LumpedCable`], [`Connector`], [`Buoy`], [`FloatingBody`], [`MorisonMember`], [`NetPanel`] | [`Sea`], [`LumpedCable`] |

mod axes;
mod check;
mod control;
mod drawing;
mod dual;
pub(crate) mod formula;
mod marine;
mod mechanics;
pub(crate) mod parameters;
mod ports;
mod signals;

pub use axes::GRAVITY;
pub use control::*;
pub use marine::*;
pub use mechanics::*;
pub use signals::*;
