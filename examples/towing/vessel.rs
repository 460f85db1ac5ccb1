//! A rigid vessel that floats on four points of its hull and steers north.

use simobject::library::{SEA, Water};
use simobject::nalgebra::{Matrix3, UnitQuaternion};
use simobject::prelude::*;
use simobject::scene::{Corner, Format, HudLine};

use super::Vec3;
use super::ship::Ship;

/// Where the wire leaves the vessel, in its own axes: forward, to starboard and down.
pub const SHEAVE: Vec3 = Vec3::new(-15.5, 0.0, -7.0);
const FLOATS: [[f64; 3]; 4] = [[8., 2., 0.], [8., -2., 0.], [-8., 3., 0.], [-8., -3., 0.]];
const MASS: f64 = 3e5;
const INERTIA: Vec3 = Vec3::new(3e6, 1.6e7, 1.6e7);
/// At each float: the buoyancy in N/m, and the drag along the world's axes in N s/m.
const STIFFNESS: f64 = 3e5;
const DRAG: Vec3 = Vec3::new(1e4, 6e4, 1.2e5);
/// The autopilot's moment for each radian off course.
const STEERING: f64 = 1e7;

pub struct Vessel {
    pos: Position<Vec3>,
    vel: Velocity<Vec3>,
    attitude: Position<UnitQuaternion<f64>>,
    spin: Velocity<Vec3>,
    pull: Input<Vec3>,
    sheave_pos: Output<Vec3>,
    sheave_vel: Output<Vec3>,
    thrust: Vec3,
    sea: Option<Resource<dyn Water>>,
}

impl Vessel {
    /// The position and velocity of a point of the vessel.
    fn motion_of(&self, point: Vec3, at: &Point) -> (Vec3, Vec3) {
        let (attitude, spin) = (at.get(self.attitude), at.get(self.spin));
        (at.get(self.pos) + attitude * point, at.get(self.vel) + attitude * spin.cross(&point))
    }
}

impl SimObject for Vessel {
    /// The speed that it would reach without a tow.
    type Params = f64;

    fn construct(top_speed: f64, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) =
            (creator.state("Pos", Vec3::zeros())?, creator.state("Vel", Vec3::zeros())?);
        let (pos, vel) = creator.pair(pos, vel, MASS)?;
        let attitude = creator.state("Attitude", UnitQuaternion::identity())?;
        let spin = creator.state("Spin", Vec3::zeros())?;
        let (attitude, spin) = creator.pair(attitude, spin, Matrix3::from_diagonal(&INERTIA))?;
        let pull = creator.input("Pull")?;
        // The sheave's motion does not depend on the pull, so the wire closes no algebraic loop.
        let mut sheave = creator.group().reads(pos).reads(vel).reads(attitude).reads(spin);
        let (sheave_pos, sheave_vel) = (sheave.output("SheavePos")?, sheave.output("SheaveVel")?);
        let thrust = 4.0 * DRAG.x * top_speed * Vec3::x();
        Ok(Self { pos, vel, attitude, spin, pull, sheave_pos, sheave_vel, thrust, sea: None })
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        self.sea = Some(setup.fetch(SEA)?);
        Ok(())
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (pos, vel) = self.motion_of(SHEAVE, at);
        out.set(self.sheave_pos, pos);
        out.set(self.sheave_vel, vel);
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let Some(water) = self.sea.map(|sea| at.resource(sea)) else { return };
        let (attitude, spin) = (at.get(self.attitude), at.get(self.spin));
        let loads = FLOATS.map(Vec3::from).map(|float| {
            let (pos, vel) = self.motion_of(float, at);
            let draught = pos.z - water.surface(&pos, at.time()).depth;
            let drag = DRAG.component_mul(&(water.flow(&pos, at.time()).velocity - vel));
            (float, drag - STIFFNESS * draught * Vec3::z())
        });
        let mut force = attitude * self.thrust;
        let mut moment = -STEERING * attitude.euler_angles().2 * Vec3::z()
            - spin.cross(&INERTIA.component_mul(&spin));
        for (point, load) in loads.into_iter().chain([(SHEAVE, at.get(self.pull))]) {
            force += load;
            moment += point.cross(&attitude.inverse_transform_vector(&load));
        }
        dx.set_force(self.vel, force);
        dx.set_force(self.spin, moment);
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let ((ship, speed), scene) = canvas.parts::<(Ship, HudLine)>();
        *ship = Ship::build(scene);
        *speed = scene.hud().value_line(Corner::TopLeft, "Speed:", Format::Fixed(1), "m/s");
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let ((ship, speed), scene) = canvas.parts::<(Ship, HudLine)>();
        ship.place(scene, at.get(self.pos), at.get(self.attitude));
        speed.set_value(at.get(self.vel).x);
    }
}
