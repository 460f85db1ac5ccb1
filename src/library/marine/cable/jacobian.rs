//! Sorts the segments' derivatives into the cable's blocks.
//!
//! A node between the ends has the acceleration a = M⁻¹ f, whose derivative is M⁻¹ times that of
//! f − M a at a fixed a.

use nalgebra::{Matrix3, SMatrix, Vector1};

use super::lumped::{Configuration, End, LumpedCable, vector};
use super::segment::{Node, Partials, Stretch};
use crate::library::axes::Vec3;
use crate::library::marine::water::{WaterMotion, gradient};
use crate::object::{JacobianRow, Time};
use crate::prelude::*;

/// Rows of the Jacobian that are `weights` times the force on one node.
struct Rows<'a, Row, const R: usize> {
    cable: &'a Configuration<'a>,
    row: Row,
    first: usize,
    weights: SMatrix<f64, R, 3>,
    /// The number of that node, and the derivatives of the water's motion there.
    node: usize,
    water: &'a [WaterMotion; 4],
}

fn water_partials(cable: &Configuration, node: &Node) -> [WaterMotion; 4] {
    cable.water.map_or_else(Default::default, |now| now.water.motion_partials(&node.pos, now.time))
}

impl LumpedCable {
    pub(super) fn differentiate(&self, at: &Point, jac: &mut Jacobian) {
        let cable = &self.configuration(at);
        let segments = &cable.segments;
        cable.for_each_joint(|node, joint| {
            let inverse = joint.inverse_mass(segments);
            let acceleration =
                inverse * (joint.force(cable) + vector(at.get(self.node_force), node));
            let (weights, water) =
                (self.declared_mass() * inverse, &water_partials(cable, joint.node));
            let rows =
                Rows { cable, row: self.node_vel, first: 3 * node, weights, node: node + 1, water };
            for (side, stretch) in [1, 0].into_iter().zip(joint.stretches) {
                self.add_segment(
                    jac,
                    &rows,
                    side,
                    &segments.partials(joint.node, stretch, side, &acceleration),
                );
            }
            self.add_bed(jac, &rows, joint.node, 1.0);
            jac.add_at(self.node_vel, self.node_force, (3 * node, 3 * node), &weights);
        });
        if jac.wants(self.force_a) {
            self.ends().iter().for_each(|end| self.differentiate_end(cable, end, jac));
        }
        if jac.wants(self.tension) {
            self.differentiate_tensions(cable, jac);
        }
        jac.add_diagonal(self.length, self.payout_rate, 1.0);
        jac.add_diagonal(self.length, Time, 0.0);
        jac.rest_is_zero();
    }

    fn differentiate_tensions(&self, cable: &Configuration, jac: &mut Jacobian) {
        let segments = &cable.segments;
        cable.for_each_stretch(|segment, stretch| {
            let partials = segments.tension_partials(stretch);
            for (node, sign) in [(segment, -1.0), (segment + 1, 1.0)] {
                self.add_by_pos(
                    jac,
                    (self.tension, segment),
                    node,
                    &(sign * partials.by_span.transpose()),
                );
                self.add_by_vel(
                    jac,
                    (self.tension, segment),
                    node,
                    &(sign * partials.by_parting.transpose()),
                );
            }
            let by_lengths =
                [partials.by_rest_length, partials.by_rest_length_rate].map(Vector1::new);
            self.add_by_lengths(jac, (self.tension, segment), by_lengths);
        });
        jac.add_diagonal(self.tension, Time, 0.0);
    }

    fn differentiate_end(&self, cable: &Configuration, end: &End, jac: &mut Jacobian) {
        let ((node, stretch), number) = (cable.end(end), end.segment + end.side);
        let partials = cable.segments.partials(&node, &stretch, end.side, &Vec3::zeros());
        let water = &water_partials(cable, &node);
        let force = Rows {
            cable,
            row: end.force,
            first: 0,
            weights: Matrix3::identity(),
            node: number,
            water,
        };
        self.add_segment(jac, &force, end.side, &partials);
        self.add_bed(jac, &force, &node, 0.5);

        let pulls = f64::from(cable.end_tension(end, &node, &stretch) > 0.0);
        let weights = pulls * stretch.inwards(end.side).transpose();
        let tension = Rows { cable, row: end.tension, first: 0, weights, node: number, water };
        self.add_segment(jac, &tension, end.side, &partials);
        let by_inner = pulls * cable.segments.load(&node, &stretch).transpose() * stretch.turning();
        self.add_by_pos(jac, (end.tension, 0), end.segment + 1 - end.side, &by_inner);
        self.add_by_pos(jac, (end.tension, 0), number, &-by_inner);
        self.differentiate_mass(cable, end, (&node, &stretch), jac);
    }

    fn differentiate_mass(
        &self,
        cable: &Configuration,
        end: &End,
        (node, stretch): (&Node, &Stretch),
        jac: &mut Jacobian,
    ) {
        let segments = &cable.segments;
        let per_length = segments.mass(node, stretch) / segments.rest_length;
        for column in 0..3 {
            let row = (end.mass, 3 * column);
            self.add_by_lengths(jac, row, [per_length.column(column).into(), Vec3::zeros()]);
            let (by_span, by_depth) =
                segments.mass_partials(node, stretch, &Vec3::ith(column, 1.0));
            self.add_by_pos(jac, row, end.segment, &-by_span);
            self.add_by_pos(jac, row, end.segment + 1, &by_span);
            self.add_by_pos(jac, row, end.segment + end.side, &(by_depth * Vec3::z().transpose()));
        }
        jac.add_diagonal(end.mass, Time, 0.0);
    }

    /// Adds the part of the segment that has the rows' node at this `side`.
    fn add_segment<Row: JacobianRow, const R: usize>(
        &self,
        jac: &mut Jacobian,
        rows: &Rows<Row, R>,
        side: usize,
        partials: &Partials,
    ) {
        let Rows { cable, row, first, weights, node, water } = *rows;
        let (by_flow, by_acceleration) =
            (weights * partials.by_flow, weights * partials.by_water_acceleration);
        let mut by_pos = partials.by_pos.map(|by_pos| weights * by_pos);
        if cable.water.is_some() {
            by_pos[side] += by_flow * gradient(water, |by| by.velocity)
                + by_acceleration * gradient(water, |by| by.acceleration);
        }
        for (end, by_pos) in by_pos.iter().enumerate() {
            self.add_by_pos(jac, (row, first), node + end - side, by_pos);
            self.add_by_vel(
                jac,
                (row, first),
                node + end - side,
                &(weights * partials.by_vel[end]),
            );
        }
        jac.add_at(row, self.current, (first, 3 * cable.inner(node)), &by_flow);
        jac.add_at(
            row,
            Time,
            (first, 0),
            &(by_flow * water[3].velocity + by_acceleration * water[3].acceleration),
        );
        self.add_by_lengths(
            jac,
            (row, first),
            [weights * partials.by_rest_length, weights * partials.by_rest_length_rate],
        );
    }

    /// Adds the bed's force on this `share` of a segment.
    fn add_bed<Row: JacobianRow>(
        &self,
        jac: &mut Jacobian,
        rows: &Rows<Row, 3>,
        node: &Node,
        share: f64,
    ) {
        let (cable, row, weights) = (rows.cable, (rows.row, rows.first), share * rows.weights);
        let Some(bed) = cable.seabed.filter(|bed| node.pos.z > bed.depth) else { return };
        let [by_pos, by_vel] = bed.partials(cable.footprint(), node.pos.z, node.vel);
        self.add_by_pos(jac, row, rows.node, &(weights * by_pos));
        self.add_by_vel(jac, row, rows.node, &(weights * by_vel));
        self.add_by_lengths(
            jac,
            row,
            [weights * cable.bed_force(node) / cable.segments.rest_length, Vec3::zeros()],
        );
    }

    fn add_by_pos<const R: usize>(
        &self,
        jac: &mut Jacobian,
        (row, first): (impl JacobianRow, usize),
        node: usize,
        matrix: &SMatrix<f64, R, 3>,
    ) {
        match node {
            0 => jac.add_at(row, self.pos_a, (first, 0), matrix),
            _ if node == self.segments => jac.add_at(row, self.pos_b, (first, 0), matrix),
            _ => jac.add_at(row, self.node_pos, (first, 3 * (node - 1)), matrix),
        }
    }

    fn add_by_vel<const R: usize>(
        &self,
        jac: &mut Jacobian,
        (row, first): (impl JacobianRow, usize),
        node: usize,
        matrix: &SMatrix<f64, R, 3>,
    ) {
        match node {
            0 => jac.add_at(row, self.vel_a, (first, 0), matrix),
            _ if node == self.segments => jac.add_at(row, self.vel_b, (first, 0), matrix),
            _ => jac.add_at(row, self.node_vel, (first, 3 * (node - 1)), matrix),
        }
    }

    /// Adds the derivatives by a segment's relaxed length and by its rate.
    fn add_by_lengths<const R: usize>(
        &self,
        jac: &mut Jacobian,
        (row, first): (impl JacobianRow, usize),
        [by_length, by_rate]: [SMatrix<f64, R, 1>; 2],
    ) {
        let per_segment = (self.segments as f64).recip();
        jac.add_at(row, self.length, (first, 0), &(per_segment * by_length));
        jac.add_at(row, self.payout_rate, (first, 0), &(per_segment * by_rate));
    }
}
