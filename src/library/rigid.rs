//! A rigid body.

use nalgebra::{Matrix3, UnitQuaternion};
use serde::Deserialize;

use super::point_mass::translation;
use super::{Vec3, check, gravity, setters};
use crate::prelude::*;

/// A body's motion on one wire: position (3), attitude (4), velocity in world axes (3) and angular
/// velocity in body axes (3).
pub type Frame = [f64; 13];

/// The parameters of a [`Rigid`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct RigidParams {
    /// The mass in kg.
    pub mass: f64,
    /// The inertia about the centre of mass, in body axes: 3 diagonal values, or 3 rows of 3.
    pub inertia: Vec<Vec<f64>>,
    /// The acceleration of gravity.
    #[serde(default = "gravity")]
    pub gravity: Vec3,
}

impl RigidParams {
    /// A body with these principal moments of inertia, under the default gravity.
    pub fn new(mass: f64, moments: [f64; 3]) -> Self {
        Self { mass, inertia: vec![moments.to_vec()], gravity: gravity() }
    }

    setters! {
        inertia: Matrix3<f64> => inertia.row_iter().map(|row| row.iter().copied().collect()).collect(),
        gravity: Vec3,
    }

    fn inertia_matrix(&self) -> Result<Matrix3<f64>> {
        let entries = self.inertia.concat();
        match entries.len() {
            3 => Ok(Matrix3::from_diagonal(&Vec3::from_vec(entries))),
            9 => Ok(Matrix3::from_row_slice(&entries)),
            count => Err(Error::parameter("Inertia", format!("has {count} values, not 3 or 3×3"))),
        }
    }
}

/// `Body/Rigid`: a rigid body under gravity, with its gyroscopic moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Rigid {
    /// `Pos`: of the centre of mass.
    pub pos: Position<Vec3>,
    /// `Quater`: turns body axes into world axes.
    pub quater: Position<UnitQuaternion<f64>>,
    /// `Vel`, in world axes.
    pub vel: Velocity<Vec3>,
    /// `AngVel`, in body axes.
    pub ang_vel: Velocity<Vec3>,
    /// `Frame`: those four together.
    pub frame: Output<Frame>,
    /// `Force`: summed, in world axes, through the centre of mass.
    pub force: Input<Vec3>,
    /// `Moment`: summed, in world axes.
    pub moment: Input<Vec3>,
    weight: Vec3,
    inertia: Matrix3<f64>,
}

impl SimObject for Rigid {
    type Params = RigidParams;

    fn construct(params: RigidParams, creator: &mut Creator) -> Result<Self> {
        let inertia = params.inertia_matrix()?;
        let (pos, vel, force) = translation(creator, params.mass)?;
        let quater = creator.state("Quater", UnitQuaternion::identity())?;
        let ang_vel = creator.state("AngVel", Vec3::zeros())?;
        let (quater, ang_vel) = creator
            .pair(quater, ang_vel, inertia)
            .map_err(|_| Error::parameter("Inertia", "must be symmetric and positive definite"))?;
        creator.expose(quater)?;
        creator.expose(ang_vel)?;
        let frame =
            creator.group().reads(pos).reads(quater).reads(vel).reads(ang_vel).output("Frame")?;
        let moment = creator.summed_input("Moment")?;
        let weight = params.mass * check::finite_vector("Gravity", params.gravity)?;
        Ok(Self { pos, quater, vel, ang_vel, frame, force, moment, weight, inertia })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (x, q, v, w) =
            (at.get(self.pos), at.get(self.quater), at.get(self.vel), at.get(self.ang_vel));
        out.set(self.frame, [x.x, x.y, x.z, q.w, q.i, q.j, q.k, v.x, v.y, v.z, w.x, w.y, w.z]);
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let spin = at.get(self.ang_vel);
        let moment = at.get(self.quater).inverse_transform_vector(&at.get(self.moment));
        dx.set_force(self.vel, at.get(self.force) + self.weight);
        dx.set_force(self.ang_vel, moment - spin.cross(&(self.inertia * spin)));
    }
}
