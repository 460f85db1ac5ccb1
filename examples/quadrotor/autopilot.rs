//! A position loop around an attitude loop. It does not see the load: giving way to the rope's
//! pull is what damps the swing.

use serde::Deserialize;
use simobject::library::GRAVITY;
use simobject::nalgebra::UnitQuaternion;
use simobject::prelude::*;
use simobject::scene::{Colour, Corner, Format, HudLine, ShapeId};

use super::Vec3;

/// Proportional, integral and derivative, for poles at −1, −1 and −1.5 rad/s.
const POSITION_GAINS: (f64, f64, f64) = (4.0, 1.5, 3.5);
/// In N m for each rad and each rad/s. Yaw is soft, as only the rotors' drag can turn it.
const ATTITUDE_GAINS: (Vec3, Vec3) = (Vec3::new(4.5, 4.5, 0.3), Vec3::new(0.5, 0.5, 0.2));
/// A waypoint counts as no farther than this, in m, which limits the tilt and the speed.
const REACH: f64 = 1.0;

/// The parameters of an [`Autopilot`].
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AutopilotParams {
    /// Between samples, in s.
    pub period: f64,
    /// What it expects to lift, in kg.
    pub mass: f64,
}

/// Flies to `Waypoint`, facing north. Its outputs hold between samples.
pub struct Autopilot {
    params: AutopilotParams,
    waypoint: Input<Vec3>,
    pos: Input<Vec3>,
    vel: Input<Vec3>,
    quater: Input<UnitQuaternion<f64>>,
    ang_vel: Input<Vec3>,
    integral: Discrete<Vec3>,
    thrust: Discrete<f64>,
    /// In body axes.
    moment: Discrete<Vec3>,
}

impl SimObject for Autopilot {
    type Params = AutopilotParams;

    fn construct(params: AutopilotParams, creator: &mut Creator) -> Result<Self> {
        if params.mass <= 0.0 {
            return Err(Error::parameter("Mass", "must be positive"));
        }
        creator.periodic_timer("Tick", params.period, 0.0)?;
        let thrust = creator.discrete("Thrust", 0.0)?;
        let moment = creator.discrete("Moment", Vec3::zeros())?;
        creator.expose(thrust)?;
        creator.expose(moment)?;
        Ok(Self {
            params,
            waypoint: creator.input("Waypoint")?,
            pos: creator.input("Pos")?,
            vel: creator.input("Vel")?,
            quater: creator.input("Quater")?,
            ang_vel: creator.input("AngVel")?,
            integral: creator.discrete("Integral", Vec3::zeros())?,
            thrust,
            moment,
        })
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let (error, integral) = (at.get(self.waypoint) - at.get(self.pos), at.get(self.integral));
        // On the way there it would only wind up.
        if error.norm() < REACH {
            at.set(self.integral, integral + self.params.period * error);
        }
        let (kp, ki, kd) = POSITION_GAINS;
        let acceleration = kp * error.cap_magnitude(REACH) + ki * integral - kd * at.get(self.vel);
        let force = self.params.mass * (acceleration - GRAVITY);

        let (attitude, up) = (at.get(self.quater), -Vec3::z());
        let wanted = UnitQuaternion::rotation_between(&up, &force).unwrap_or_default();
        let turn = (attitude.inverse() * wanted).scaled_axis();
        let (stiffness, damping) = ATTITUDE_GAINS;
        let moment = stiffness.component_mul(&turn) - damping.component_mul(&at.get(self.ang_vel));
        at.set(self.thrust, force.dot(&(attitude * up)));
        at.set(self.moment, moment);
        Ok(())
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let (parts, scene) = canvas.parts();
        *parts = (
            scene.add_sphere(0.15).colour(Colour::GREEN.with_opacity(0.4)).id(),
            scene.hud().value_line(Corner::TopRight, "To go:", Format::Fixed(2), "m"),
        );
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let ((marker, to_go), scene) = canvas.parts::<(ShapeId, HudLine)>();
        scene.edit(*marker).position(at.get(self.waypoint));
        to_go.set_value((at.get(self.waypoint) - at.get(self.pos)).norm());
    }
}
