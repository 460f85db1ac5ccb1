//! A rigid body.

use nalgebra::{Matrix3, UnitQuaternion};

use super::frame::{FRAME_UNITS, Frame};
use super::point_mass::free_translation;
use crate::library::axes::{GRAVITY, Vec3};
use crate::library::check;
use crate::library::drawing::Block;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Rigid`].
    #[serde(rename_all = "PascalCase")]
    pub struct RigidParams {
        /// The mass, in kg.
        pub mass: f64,
        /// The inertia about the centre of mass, in body axes: 3 diagonal values, or 3 rows of 3.
        pub inertia: Vec<Vec<f64>>,
        /// The acceleration of gravity (north, east, down), in m/s².
        pub gravity: Vec3 = GRAVITY,
        /// Whether to add the outputs `Acc` (world axes) and `AngAcc` (body axes), for which the
        /// model must solve.
        pub accelerations: bool = false,
        /// Whether to add the summed inputs `BodyForce` and `BodyMoment`, which are in body axes.
        pub body_inputs: bool = false,
    }
}

impl RigidParams {
    /// A body with these principal moments of inertia, under the default gravity.
    pub fn new(mass: f64, moments: [f64; 3]) -> Self {
        Self::with_defaults(mass, vec![moments.to_vec()])
    }

    setters! {
        inertia: Matrix3<f64> => inertia.row_iter().map(|row| row.iter().copied().collect()).collect(),
        gravity: Vec3,
        accelerations: bool,
        body_inputs: bool,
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
///
/// ```
/// use simobject::library::{Rigid, RigidParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Rigid>("top", RigidParams::new(1.0, [1.0, 1.0, 2.0]))?;
/// model.set_initial("top.AngVel", &[0.1, 0.0, 3.0])?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.0)?;
/// // By Euler's equations, the wobble turns about the axis of symmetry at 3 rad/s.
/// assert!((engine.read("top.AngVel")?[0] - 0.1 * f64::cos(3.0)).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("rigid body", "6DOF"))]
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
    /// `Acc` in world axes and `AngAcc` in body axes, if they were asked for.
    pub accelerations: Option<[Output<Vec3>; 2]>,
    /// `BodyForce` and `BodyMoment`, if they were asked for: summed, and in body axes.
    pub body_inputs: Option<[Input<Vec3>; 2]>,
    solved: Option<[Input<Vec3>; 2]>,
    weight: Vec3,
    inertia: Matrix3<f64>,
}

impl SimObject for Rigid {
    type Params = RigidParams;

    fn construct(params: RigidParams, creator: &mut Creator) -> Result<Self> {
        let inertia = params.inertia_matrix()?;
        let (pos, vel, force) = free_translation(creator, params.mass)?;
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
        creator.set_unit(ang_vel, "rad/s")?;
        creator.set_unit(moment, "N·m")?;
        creator.set_units(frame, FRAME_UNITS)?;
        creator.set_pattern(vel, force, Pattern::diagonal())?;
        creator.set_copied_states(frame, &["Pos", "Quater", "Vel", "AngVel"])?;
        let mut body_inputs = None;
        if params.body_inputs {
            let [force, moment] =
                [creator.summed_input("BodyForce")?, creator.summed_input("BodyMoment")?];
            creator.set_unit(force, "N")?;
            creator.set_unit(moment, "N·m")?;
            body_inputs = Some([force, moment]);
        } else {
            creator.set_pattern(vel, quater, Pattern::zero())?;
        }
        creator.set_pattern(vel, ang_vel, Pattern::zero())?;
        creator.set_pattern(vel, moment, Pattern::zero())?;
        creator.set_pattern(ang_vel, pos, Pattern::zero())?;
        creator.set_pattern(ang_vel, vel, Pattern::zero())?;
        creator.set_pattern(ang_vel, force, Pattern::zero())?;
        let (mut solved, mut accelerations) = (None, None);
        if params.accelerations {
            let [linear, angular] = [creator.acceleration(vel)?, creator.acceleration(ang_vel)?];
            let mut group = creator.group().reads(linear).reads(angular);
            let outputs = [group.output("Acc")?, group.output("AngAcc")?];
            creator.set_unit(outputs[0], "m/s²")?;
            creator.set_unit(outputs[1], "rad/s²")?;
            (solved, accelerations) = (Some([linear, angular]), Some(outputs));
        }
        let weight = params.mass * check::finite_vector("Gravity", params.gravity)?;
        Ok(Self {
            pos,
            quater,
            vel,
            ang_vel,
            frame,
            force,
            moment,
            accelerations,
            body_inputs,
            solved,
            weight,
            inertia,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if let (Some(outputs), Some(solved), false) =
            (self.accelerations, self.solved, out.wants(self.frame))
        {
            return outputs
                .into_iter()
                .zip(solved)
                .for_each(|(output, solved)| out.set(output, at.get(solved)));
        }
        let (x, q, v, w) =
            (at.get(self.pos), at.get(self.quater), at.get(self.vel), at.get(self.ang_vel));
        out.set(self.frame, [x.x, x.y, x.z, q.w, q.i, q.j, q.k, v.x, v.y, v.z, w.x, w.y, w.z]);
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let spin = at.get(self.ang_vel);
        let mut moment = at.get(self.quater).inverse_transform_vector(&at.get(self.moment));
        let mut force = at.get(self.force) + self.weight;
        if let Some([body_force, body_moment]) = self.body_inputs {
            force += at.get(self.quater) * at.get(body_force);
            moment += at.get(body_moment);
        }
        dx.set_force(self.vel, force);
        dx.set_force(self.ang_vel, moment - spin.cross(&(self.inertia * spin)));
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let (attitude, spin) = (at.get(self.quater), at.get(self.ang_vel));
        let to_body = attitude.inverse().to_rotation_matrix().into_inner();
        jac.add_diagonal(self.vel, self.force, 1.0);
        jac.add(self.ang_vel, self.moment, &to_body);
        if let Some([force, moment]) = self.body_inputs {
            jac.add(self.vel, force, &to_body.transpose());
            jac.add(self.vel, self.quater, &(-to_body.transpose() * at.get(force).cross_matrix()));
            jac.add_diagonal(self.ang_vel, moment, 1.0);
        }
        jac.add(self.ang_vel, self.quater, &(to_body * at.get(self.moment)).cross_matrix());
        jac.add(
            self.ang_vel,
            self.ang_vel,
            &((self.inertia * spin).cross_matrix() - spin.cross_matrix() * self.inertia),
        );
        jac.rest_is_zero();
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        Block::add(canvas, canvas.mass(self.vel), &self.inertia);
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        Block::place(canvas, at.get(self.pos), at.get(self.quater));
    }
}
