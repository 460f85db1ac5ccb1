//! The one joint that all joints between rigid bodies are made of.
//!
//! Each body has a joint frame, at its point and with z along its axis. The joint locks the first
//! few of the three translations and of the three rotations of B's frame in A's. A universal joint
//! keeps the two z axes at right angles instead.

use std::f64::consts::PI;

use nalgebra::UnitQuaternion;

use super::axis::Axis;
use super::axis_params::AxisParams;
use super::params::JointParams;
use super::shape::Shape;
use crate::library::axes::Vec3;
use crate::library::check;
use crate::library::mechanics::frame::{ATTITUDE, FRAME_UNITS, Frame, VELOCITY, WORLD};
use crate::library::ports::input_in;
use crate::object::Coordinate;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Driver {
    None,
    Angle(Input<f64>),
    Speed(Input<f64>, Constraint<f64>),
}

/// What every joint between rigid bodies has.
///
/// ```
/// use simobject::library::{JointParams, RevoluteJoint, Rigid, RigidParams};
/// use simobject::nalgebra::Vector3;
/// use simobject::prelude::*;
///
/// // A door of 12 kg turns about a vertical hinge, which is 0.5 m from its centre.
/// let mut model = Model::new();
/// model.add::<Rigid>("door", RigidParams::new(12.0, [4.0, 5.0, 1.0]))?;
/// let hinge = JointParams::new(Vector3::zeros(), Vector3::new(-0.5, 0.0, 0.0));
/// model.add::<RevoluteJoint>("hinge", hinge.initial_angle_rad(0.0))?;
/// model.connect("door.Frame", "hinge.FrameB")?;
/// model.set_input("hinge.Torque", &[8.0])?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.0)?;
/// // Its inertia about the hinge is 1 + 12 × 0.5² = 4 kg·m².
/// assert!((engine.read("hinge.Angle")?[0] - 1.0).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    /// `FrameA`: unwired, the world.
    pub frame_a: Input<Frame>,
    /// `FrameB`: unwired, the world.
    pub frame_b: Input<Frame>,
    /// `Reaction`: the force on B, in world axes.
    pub reaction: Output<Vec3>,
    /// `ReactionMoment`: the moment on B about its joint point, in world axes. A spherical joint
    /// has none.
    pub reaction_moment: Option<Output<Vec3>>,
    pub(super) lock: Constraint<[f64]>,
    pub(super) driver: Driver,
    pub(super) axis: Option<Axis>,
    pub(super) shape: Shape,
    pub(super) translations: usize,
    pub(super) points: [Vec3; 2],
    /// The rotation from each joint frame to its body's axes.
    pub(super) turns: [UnitQuaternion<f64>; 2],
}

fn turn_to(name: &str, axis: Vec3) -> Result<UnitQuaternion<f64>> {
    let axis = check::direction(name, axis)?;
    // atan2 keeps its precision for an axis close to z, where an arc cosine does not.
    let normal = Vec3::z().cross(&axis);
    let angle =
        if normal == Vec3::zeros() && axis.z < 0.0 { PI } else { normal.norm().atan2(axis.z) };
    Ok(UnitQuaternion::from_scaled_axis(angle * normal.try_normalize(0.0).unwrap_or(Vec3::x())))
}

impl Joint {
    /// A motor's `Speed` or `Angle`.
    pub fn drive(&self) -> Option<Input<f64>> {
        match self.driver {
            Driver::None => None,
            Driver::Angle(input) | Driver::Speed(input, _) => Some(input),
        }
    }

    /// The `Angle` of a hinge or a motor, or the `Position` of a slider, with its `Rate`.
    pub fn coordinate(&self) -> Option<Coordinate> {
        self.axis.as_ref().map(|axis| axis.coordinate)
    }

    /// A hinge's `Torque` or a slider's `Force`. It is summed, and acts on B and the opposite way on A.
    pub fn load(&self) -> Option<Input<f64>> {
        self.axis.as_ref()?.load
    }

    pub(super) fn new(creator: &mut Creator, params: &JointParams, shape: Shape) -> Result<Self> {
        shape.check(params)?;
        let ((translations, rotations), axis_params) =
            (shape.locks(), AxisParams::new(params, shape)?);
        let (frame_a, frame_b) = (creator.input("FrameA")?, creator.input("FrameB")?);
        let drive = match shape {
            Shape::Motor => Some(input_in(creator, "Speed", "rad/s")?),
            Shape::AngleMotor => Some(input_in(creator, "Angle", "rad")?),
            _ => None,
        };

        // The residuals leave the load out, so that a controller is not on the way to the constraints.
        let mut residuals = drive
            .into_iter()
            .fold(creator.group().reads(frame_a).reads(frame_b), |group, drive| group.reads(drive));
        let lock = residuals.constraint_slice("Lock", translations + rotations, Level::Position)?;
        let driver = match (shape, drive) {
            (Shape::Motor, Some(speed)) => {
                Driver::Speed(speed, residuals.constraint("Drive", Level::Velocity)?)
            }
            (_, angle) => angle.map_or(Driver::None, Driver::Angle),
        };
        let coordinate = match shape {
            Shape::Spherical | Shape::Universal | Shape::Fixed => None,
            Shape::Prismatic => Some(residuals.coordinate("Position", "Rate")?),
            _ => Some(residuals.coordinate("Angle", "Rate")?),
        };
        let braked = coordinate.filter(|_| axis_params.needs_brake());
        let brake = braked.map(|coordinate| residuals.brake("Brake", coordinate)).transpose()?;

        let reactions = creator.group().reads(lock).reads(frame_a).reads(frame_b);
        let reactions = coordinate
            .into_iter()
            .fold(reactions, |group, coordinate| group.reads(coordinate.constraint));
        let mut reactions = match driver {
            Driver::None => reactions,
            Driver::Angle(angle) => reactions.reads(angle),
            Driver::Speed(_, drive) => reactions.reads(drive),
        };
        let reaction = reactions.output("Reaction")?;
        let reaction_moment =
            (rotations > 0).then(|| reactions.output("ReactionMoment")).transpose()?;
        creator.set_unit(reaction, "N")?;
        reaction_moment.into_iter().try_for_each(|moment| creator.set_unit(moment, "N·m"))?;

        let twist = UnitQuaternion::from_scaled_axis(
            check::finite("TwistRad", params.twist_rad)? * Vec3::z(),
        );
        let turn_a = turn_to("AxisA", params.axis_a)? * twist;
        let axis_b = if shape == Shape::Universal { turn_a * Vec3::x() } else { params.axis_a };
        let made = Self {
            points: [
                check::finite_vector("PointA", params.point_a)?,
                check::finite_vector("PointB", params.point_b)?,
            ],
            turns: [turn_a, turn_to("AxisB", params.axis_b.unwrap_or(axis_b))?],
            axis: coordinate
                .map(|coordinate| Axis::new(creator, shape, axis_params, (coordinate, brake)))
                .transpose()?,
            reaction,
            reaction_moment,
            frame_a,
            frame_b,
            lock,
            driver,
            shape,
            translations,
        };
        creator.set_posing(frame_a, frame_b)?;
        made.declare_patterns(creator).map(|()| made)
    }

    fn declare_patterns(&self, creator: &mut Creator) -> Result<()> {
        let (lock, translations) = (self.lock, self.translations);
        let columns = |row: usize| match (row < translations, translations) {
            (true, 3) => [row..row + 1, ATTITUDE..VELOCITY],
            (true, _) => [0..ATTITUDE, ATTITUDE..VELOCITY],
            (false, _) => [0..0, ATTITUDE..VELOCITY],
        };
        for frame in [self.frame_a, self.frame_b] {
            creator.set_default(frame, WORLD)?;
            creator.set_units(frame, FRAME_UNITS)?;
            let entries = (0..lock.width()).flat_map(|row| {
                columns(row).into_iter().flatten().map(move |column| (row, column))
            });
            creator.set_pattern(lock, frame, Pattern::entries(entries))?;
        }
        let Some(axis) = &self.axis else { return Ok(()) };
        let Coordinate { position, velocity, constraint: tie, .. } = axis.coordinate;
        creator.set_pattern(lock, position, Pattern::zero())?;
        for frame in [self.frame_a, self.frame_b] {
            let first = if self.shape == Shape::Prismatic { 0 } else { ATTITUDE };
            creator.set_pattern(
                tie,
                frame,
                Pattern::entries((first..VELOCITY).map(|column| (0, column))),
            )?;
            creator.set_pattern(velocity, frame, Pattern::zero())?;
            if let Some(stops) = &axis.stops {
                creator.set_pattern(stops.brake.constraint, frame, Pattern::zero())?;
            }
        }
        if let Some(drive) = self.drive() {
            creator.set_pattern(tie, drive, Pattern::zero())?;
            creator.set_pattern(velocity, drive, Pattern::zero())?;
        }
        if let Driver::Speed(speed, drive) = self.driver {
            creator.set_pattern(lock, speed, Pattern::zero())?;
            creator.set_pattern(drive, position, Pattern::zero())?;
        }
        Ok(())
    }
}
