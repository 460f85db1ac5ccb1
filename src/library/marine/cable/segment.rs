//! The forces that one segment of a cable puts on its two nodes, and their derivatives.

use nalgebra::Matrix3;

use crate::library::axes::Vec3;
use crate::library::marine::sea::{WaterFlow, quadratic};

/// Damping may add at most this many times the elastic tension, so that the tension has no jump
/// when a slack segment is pulled taut.
const MOST_DAMPING: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Material {
    pub axial_stiffness: f64,
    pub damping: f64,
    pub mass_per_length: f64,
    pub gravity: Vec3,
    pub area: f64,
    /// Half the drag coefficient times the width that it is for, across and along the cable.
    pub drag_widths: [f64; 2],
    /// A node goes from dry to wet over this depth around the mean surface.
    pub wetting_depth: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub pos: Vec3,
    pub vel: Vec3,
    pub flow: WaterFlow,
    /// At an end of the cable, whether its segment is held taut or slack.
    pub is_taut: Option<bool>,
}

/// What all segments have in common at one point.
#[derive(Clone, Copy)]
pub(super) struct Segments<'a> {
    pub material: &'a Material,
    pub rest_length: f64,
    pub rest_length_rate: f64,
    /// The water's density, or 0 without a sea.
    pub density: f64,
}

/// The derivatives of the force on one of a segment's nodes.
pub(super) struct Partials {
    /// The derivatives by each node's position and velocity.
    pub by_pos: [Matrix3<f64>; 2],
    pub by_vel: [Matrix3<f64>; 2],
    /// The derivative by the water's velocity at the node itself.
    pub by_flow: Matrix3<f64>,
    pub by_rest_length: Vec3,
    pub by_rest_length_rate: Vec3,
}

/// A segment's geometry and tension.
struct Stretch {
    length: f64,
    along: Vec3,
    parting: Vec3,
    tension: f64,
    /// What the tension would be if the segment could push.
    pull: f64,
    /// The derivatives of the tension by the strain and by its rate.
    by_strain: f64,
    by_strain_rate: f64,
}

impl Segments<'_> {
    #[inline]
    pub fn forces(&self, nodes: [&Node; 2]) -> [Vec3; 2] {
        let stretch = self.stretch(nodes);
        let pull = stretch.tension * stretch.along;
        [self.load(nodes[0], &stretch.along) + pull, self.load(nodes[1], &stretch.along) - pull]
    }

    /// A strain that is positive where the segment pulls.
    pub fn tautness(&self, nodes: [&Node; 2]) -> f64 {
        self.stretch(nodes).pull / self.material.axial_stiffness
    }

    /// The weight, buoyancy and drag of the half segment at a node.
    #[inline]
    pub fn load(&self, node: &Node, along: &Vec3) -> Vec3 {
        let weight = self.material.mass_per_length * self.material.gravity;
        let wet = if self.density > 0.0 {
            self.wetness(node).0 * self.water_load(node, along)
        } else {
            Vec3::zeros()
        };
        0.5 * self.rest_length * (weight + wet)
    }

    pub fn partials(&self, nodes: [&Node; 2]) -> [Partials; 2] {
        let Stretch { length, along, parting, tension, by_strain, by_strain_rate, .. } =
            self.stretch(nodes);
        let (per_rest, growth) =
            (self.rest_length.recip(), self.rest_length_rate / self.rest_length);
        let across = Matrix3::identity() - along * along.transpose();
        let turning = if length > 0.0 { across / length } else { Matrix3::zeros() };
        let gradient =
            per_rest * (by_strain * along + by_strain_rate * (turning * parting - growth * along));
        let by_span = along * gradient.transpose() + tension * turning;
        let by_parting = per_rest * by_strain_rate * along * along.transpose();
        let by_rest_length = per_rest
            * per_rest
            * (by_strain_rate * (2.0 * length * growth - along.dot(&parting)) - by_strain * length);

        [(0, 1.0), (1, -1.0)].map(|(end, sign): (usize, f64)| {
            let node = nodes[end];
            let (by_flow, by_along, by_depth) = self.load_partials(node, &along, &across);
            let by_span = sign * by_span + by_along * turning;
            let (mut by_pos, mut by_vel) =
                ([-by_span, by_span], [-sign * by_parting, sign * by_parting]);
            by_pos[end] += by_flow * node.flow.gradient + by_depth * Vec3::z().transpose();
            by_vel[end] -= by_flow;
            Partials {
                by_rest_length: sign * by_rest_length * along + per_rest * self.load(node, &along),
                by_rest_length_rate: -sign * by_strain_rate * length * per_rest * per_rest * along,
                by_pos,
                by_vel,
                by_flow,
            }
        })
    }

    #[inline]
    fn stretch(&self, [first, second]: [&Node; 2]) -> Stretch {
        let Material { axial_stiffness, damping, .. } = *self.material;
        let (span, parting, per_rest) =
            (second.pos - first.pos, second.vel - first.vel, self.rest_length.recip());
        let length = span.norm();
        let along = if length > 0.0 { span / length } else { span };
        let elastic = axial_stiffness * (length - self.rest_length) * per_rest;
        let viscous =
            damping * per_rest * (along.dot(&parting) - length * per_rest * self.rest_length_rate);
        let law = if damping > 0.0 && viscous > MOST_DAMPING * elastic {
            ((1.0 + MOST_DAMPING) * elastic, (1.0 + MOST_DAMPING) * axial_stiffness, 0.0)
        } else {
            (elastic + viscous, axial_stiffness, damping)
        };
        let is_slack = first.is_taut.or(second.is_taut).map_or(law.0 <= 0.0, |is_taut| !is_taut);
        let (tension, by_strain, by_strain_rate) = if is_slack { (0.0, 0.0, 0.0) } else { law };
        Stretch { length, along, parting, tension, pull: law.0, by_strain, by_strain_rate }
    }

    /// Gives the wetted fraction, from 0 in the air to 1 in the water, and its derivative by the depth.
    #[inline]
    fn wetness(&self, node: &Node) -> (f64, f64) {
        let part = (0.5 + node.pos.z / self.material.wetting_depth).clamp(0.0, 1.0);
        (part * part * (3.0 - 2.0 * part), 6.0 * part * (1.0 - part) / self.material.wetting_depth)
    }

    /// Buoyancy and Morison's drag on a metre of wet cable.
    #[inline]
    fn water_load(&self, node: &Node, along: &Vec3) -> Vec3 {
        let Material { drag_widths: [normal, tangential], area, gravity, .. } = *self.material;
        let relative = node.flow.velocity - node.vel;
        let speed_along = relative.dot(along);
        let cross = relative - speed_along * along;
        self.density
            * (normal * cross.norm() * cross + tangential * speed_along.abs() * speed_along * along
                - area * gravity)
    }

    /// The derivatives of `load` by the water's velocity, the direction and the depth.
    fn load_partials(
        &self,
        node: &Node,
        along: &Vec3,
        across: &Matrix3<f64>,
    ) -> (Matrix3<f64>, Matrix3<f64>, Vec3) {
        let ((wetness, by_depth), half) = (self.wetness(node), 0.5 * self.rest_length);
        let [normal, tangential] =
            self.material.drag_widths.map(|width| half * wetness * self.density * width);
        let relative = node.flow.velocity - node.vel;
        let speed_along = relative.dot(along);
        let (_, by_cross) = quadratic(&(across * relative));
        let (outer, identity) =
            (along * relative.transpose(), Matrix3::from_diagonal_element(speed_along));
        (
            normal * by_cross * across
                + 2.0 * tangential * speed_along.abs() * along * along.transpose(),
            tangential * speed_along.abs() * (2.0 * outer + identity)
                - normal * by_cross * (outer + identity),
            half * by_depth * self.water_load(node, along),
        )
    }
}
