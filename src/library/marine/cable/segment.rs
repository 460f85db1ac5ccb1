//! The forces that one segment of a cable puts on its two nodes, and their derivatives.
//!
//! Each node has half of the segment, with its weight and with the forces of Morison's equation.

use nalgebra::Matrix3;

use crate::library::axes::Vec3;
use crate::library::marine::water::{WaterMotion, quadratic};

/// Damping may add at most this many times the elastic tension, so that the tension has no jump
/// when a slack segment is pulled taut.
pub(super) const MOST_DAMPING: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Material {
    pub axial_stiffness: f64,
    pub damping: f64,
    pub mass_per_length: f64,
    pub gravity: Vec3,
    pub diameter: f64,
    pub area: f64,
    /// Half the drag coefficient times the width that it is for, across and along the cable.
    pub drag_widths: [f64; 2],
    /// The coefficients across and along the cable, if the water's inertia counts.
    pub added_masses: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub pos: Vec3,
    pub vel: Vec3,
    pub water: WaterMotion,
}

/// What all segments have in common at one point.
#[derive(Clone, Copy)]
pub(super) struct Segments<'a> {
    pub material: &'a Material,
    pub rest_length: f64,
    /// The reciprocal of that length.
    pub per_rest: f64,
    /// A level segment goes from dry to wet over this depth around the mean surface.
    pub thickness: f64,
    pub rest_length_rate: f64,
    /// The water's density, or 0 without a sea.
    pub density: f64,
}

/// The derivatives of the force on one of a segment's nodes.
pub(super) struct Partials {
    /// The derivatives by each node's position and velocity, in water whose motion stays the same.
    pub by_pos: [Matrix3<f64>; 2],
    pub by_vel: [Matrix3<f64>; 2],
    /// The derivatives by the water's velocity and acceleration at the node itself.
    pub by_flow: Matrix3<f64>,
    pub by_water_acceleration: Matrix3<f64>,
    pub by_rest_length: Vec3,
    pub by_rest_length_rate: Vec3,
}

/// The derivatives of a segment's tension.
pub(super) struct TensionPartials {
    /// These two are by the second node's position and velocity. The first's have the other sign.
    pub by_span: Vec3,
    pub by_parting: Vec3,
    pub by_rest_length: f64,
    pub by_rest_length_rate: f64,
}

/// A segment's geometry and tension.
pub(super) struct Stretch {
    length: f64,
    /// How much deeper the second node is than the first.
    pub drop: f64,
    /// The direction from the first node to the second.
    pub along: Vec3,
    parting: Vec3,
    pub tension: f64,
    /// What the tension would be if the segment could push.
    pub pull: f64,
    /// The derivatives of the tension by the strain and by its rate.
    by_strain: f64,
    by_strain_rate: f64,
}

impl Stretch {
    /// The derivative of the direction by the second node's position.
    pub fn turning(&self) -> Matrix3<f64> {
        let across = Matrix3::identity() - self.along * self.along.transpose();
        if self.length > 0.0 { across * self.length.recip() } else { Matrix3::zeros() }
    }

    /// The direction from the node at one end into the segment.
    #[inline(always)]
    pub fn inwards(&self, end: usize) -> Vec3 {
        if end == 0 { self.along } else { -self.along }
    }
}

impl Segments<'_> {
    /// The force on the node at one end.
    #[inline(always)]
    pub fn force(&self, node: &Node, stretch: &Stretch, end: usize) -> Vec3 {
        self.load(node, stretch) + stretch.tension * stretch.inwards(end)
    }

    /// The weight of the half segment at a node, and the water's force on it without an acceleration.
    #[inline(always)]
    pub fn load(&self, node: &Node, stretch: &Stretch) -> Vec3 {
        let weight = self.material.mass_per_length * self.material.gravity;
        let wet = if self.density > 0.0 {
            self.wetness(node, stretch).0 * self.water_load(node, &stretch.along)
        } else {
            Vec3::zeros()
        };
        0.5 * self.rest_length * (weight + wet)
    }

    /// Whether a node's mass depends on the direction.
    #[inline(always)]
    pub fn has_added_mass(&self) -> bool {
        self.density > 0.0 && self.material.added_masses.is_some_and(|both| both != [0.0; 2])
    }

    /// The mass of the half segment at a node, with its added mass.
    #[inline(always)]
    pub fn mass(&self, node: &Node, stretch: &Stretch) -> Matrix3<f64> {
        let own = Matrix3::from_diagonal_element(self.material.mass_per_length);
        0.5 * self.rest_length
            * (own + self.wetness(node, stretch).0 * self.added_mass(&stretch.along))
    }

    /// The derivatives of `mass` times `vector`, by the span and by the depth.
    pub fn mass_partials(
        &self,
        node: &Node,
        stretch: &Stretch,
        vector: &Vec3,
    ) -> (Matrix3<f64>, Vec3) {
        let ((wetness, [by_depth, by_drop]), half) =
            (self.wetness(node, stretch), 0.5 * self.rest_length);
        let (along, turning) = (&stretch.along, stretch.turning());
        let by_along = self.added_mass_partial(along, vector);
        let when_wet = half * (self.added_mass(along) * vector);
        let by_span =
            half * wetness * by_along * turning + by_drop * when_wet * Vec3::z().transpose();
        (by_span, by_depth * when_wet)
    }

    /// Gives the derivatives of `force` less `mass` times this `acceleration`.
    pub fn partials(
        &self,
        node: &Node,
        stretch: &Stretch,
        end: usize,
        acceleration: &Vec3,
    ) -> Partials {
        let (along, turning, tension) =
            (stretch.along, stretch.turning(), self.tension_partials(stretch));
        let by_span = along * tension.by_span.transpose() + stretch.tension * turning;
        let by_parting = along * tension.by_parting.transpose();

        let sign = [1.0, -1.0][end];
        let (wetness, [wetness_by_depth, wetness_by_drop]) = self.wetness(node, stretch);
        let (by_flow, mut by_along) = self.drag_partials(node, &along, wetness);
        let mut when_wet = self.water_load(node, &along);
        let mut by_water_acceleration = Matrix3::zeros();
        if self.material.added_masses.is_some() {
            let displaced = Matrix3::from_diagonal_element(self.density * self.material.area);
            let (wet_length, added_mass) =
                (0.5 * self.rest_length * wetness, self.added_mass(&along));
            by_water_acceleration = wet_length * (displaced + added_mass);
            by_along += wet_length
                * self.added_mass_partial(&along, &(node.water.acceleration - acceleration));
            when_wet -= added_mass * acceleration;
        }
        let by_wetness = 0.5 * self.rest_length * when_wet * Vec3::z().transpose();
        let by_span = sign * by_span + by_along * turning + wetness_by_drop * by_wetness;
        let (mut by_pos, mut by_vel) =
            ([-by_span, by_span], [-sign * by_parting, sign * by_parting]);
        by_pos[end] += wetness_by_depth * by_wetness;
        by_vel[end] -= by_flow;
        let per_length =
            (self.load(node, stretch) - self.mass(node, stretch) * acceleration) * self.per_rest;
        Partials {
            by_rest_length: sign * tension.by_rest_length * along + per_length,
            by_rest_length_rate: sign * tension.by_rest_length_rate * along,
            by_pos,
            by_vel,
            by_flow,
            by_water_acceleration,
        }
    }

    pub fn tension_partials(&self, stretch: &Stretch) -> TensionPartials {
        let Stretch { length, along, parting, by_strain, by_strain_rate, .. } = *stretch;
        let (per_rest, growth) = (self.per_rest, self.rest_length_rate * self.per_rest);
        TensionPartials {
            by_span: per_rest
                * (by_strain * along
                    + by_strain_rate * (stretch.turning() * parting - growth * along)),
            by_parting: per_rest * by_strain_rate * along,
            by_rest_length: per_rest
                * per_rest
                * (by_strain_rate * (2.0 * length * growth - along.dot(&parting))
                    - by_strain * length),
            by_rest_length_rate: -by_strain_rate * length * per_rest * per_rest,
        }
    }

    /// `is_taut` says whether the segment is held taut or slack.
    #[inline(always)]
    pub fn stretch(&self, [first, second]: [&Node; 2], is_taut: Option<bool>) -> Stretch {
        let Material { axial_stiffness, damping, .. } = *self.material;
        let (span, parting, per_rest) =
            (second.pos - first.pos, second.vel - first.vel, self.per_rest);
        let length = span.norm();
        let along = if length > 0.0 { span * length.recip() } else { span };
        let elastic = axial_stiffness * (length - self.rest_length) * per_rest;
        let viscous =
            damping * per_rest * (along.dot(&parting) - length * per_rest * self.rest_length_rate);
        let law = if damping > 0.0 && viscous > MOST_DAMPING * elastic {
            ((1.0 + MOST_DAMPING) * elastic, (1.0 + MOST_DAMPING) * axial_stiffness, 0.0)
        } else {
            (elastic + viscous, axial_stiffness, damping)
        };
        let is_slack = is_taut.map_or(law.0 <= 0.0, |is_taut| !is_taut);
        let (tension, by_strain, by_strain_rate) = if is_slack { (0.0, 0.0, 0.0) } else { law };
        Stretch {
            length,
            drop: span.z,
            along,
            parting,
            tension,
            pull: law.0,
            by_strain,
            by_strain_rate,
        }
    }

    /// Gives the wetted fraction, from 0 in the air to 1 in the water, and its derivatives by the node's
    /// depth and by the segment's drop. It changes over the depth that the segment takes up.
    #[inline(always)]
    fn wetness(&self, node: &Node, stretch: &Stretch) -> (f64, [f64; 2]) {
        let (depth, height_squared) = (node.pos.z, stretch.drop.powi(2) + self.thickness.powi(2));
        if 4.0 * depth * depth >= height_squared {
            return (f64::from(depth > 0.0), [0.0; 2]);
        }
        let per_height = height_squared.sqrt().recip();
        let part = 0.5 + depth * per_height;
        let by_depth = 6.0 * part * (1.0 - part) * per_height;
        (
            part * part * (3.0 - 2.0 * part),
            [by_depth, -by_depth * depth * stretch.drop / height_squared],
        )
    }

    /// The added mass of a metre of wet cable.
    #[inline(always)]
    fn added_mass(&self, along: &Vec3) -> Matrix3<f64> {
        let [normal, tangential] = self.material.added_masses.unwrap_or_default();
        let coefficients = Matrix3::from_diagonal_element(normal)
            + (tangential - normal) * along * along.transpose();
        self.density * self.material.area * coefficients
    }

    /// The derivative of `added_mass` times `vector` by the direction.
    fn added_mass_partial(&self, along: &Vec3, vector: &Vec3) -> Matrix3<f64> {
        let [normal, tangential] = self.material.added_masses.unwrap_or_default();
        self.density
            * self.material.area
            * (tangential - normal)
            * (along * vector.transpose() + Matrix3::from_diagonal_element(along.dot(vector)))
    }

    /// Buoyancy, drag and the waves' inertia force on a metre of wet cable.
    #[inline(always)]
    fn water_load(&self, node: &Node, along: &Vec3) -> Vec3 {
        let Material { drag_widths: [normal, tangential], area, gravity, added_masses, .. } =
            *self.material;
        let (relative, acceleration) = (node.water.velocity - node.vel, node.water.acceleration);
        let speed_along = relative.dot(along);
        let cross = relative - speed_along * along;
        let inertia = added_masses.map_or_else(Vec3::zeros, |[normal, tangential]| {
            (1.0 + normal) * acceleration + (tangential - normal) * acceleration.dot(along) * along
        });
        self.density
            * (normal * cross.norm() * cross + tangential * speed_along.abs() * speed_along * along
                - area * (gravity - inertia))
    }

    /// The derivatives of the drag by the water's velocity and by the direction.
    fn drag_partials(
        &self,
        node: &Node,
        along: &Vec3,
        wetness: f64,
    ) -> (Matrix3<f64>, Matrix3<f64>) {
        let half = 0.5 * self.rest_length;
        let [normal, tangential] =
            self.material.drag_widths.map(|width| half * wetness * self.density * width);
        let across = Matrix3::identity() - along * along.transpose();
        let relative = node.water.velocity - node.vel;
        let speed_along = relative.dot(along);
        let (_, by_cross) = quadratic(&(across * relative));
        let (outer, identity) =
            (along * relative.transpose(), Matrix3::from_diagonal_element(speed_along));
        (
            normal * by_cross * across
                + 2.0 * tangential * speed_along.abs() * along * along.transpose(),
            tangential * speed_along.abs() * (2.0 * outer + identity)
                - normal * by_cross * (outer + identity),
        )
    }
}
