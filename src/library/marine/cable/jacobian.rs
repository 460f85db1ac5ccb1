//! Sorts the segments' derivatives into the cable's blocks.

use super::lumped::{Configuration, LumpedCable, vector};
use super::segment::{Node, Partials};
use crate::object::{JacobianRow, Time};
use crate::prelude::*;

/// The pattern of 3×3 blocks at these (row, column) of nodes.
fn blocks(nodes: impl IntoIterator<Item = (usize, usize)>) -> Pattern {
    let entries = |(row, column): (usize, usize)| {
        (0..9).map(move |entry| (3 * row + entry / 3, 3 * column + entry % 3))
    };
    Pattern::entries(nodes.into_iter().flat_map(entries))
}

impl LumpedCable {
    pub(super) fn declare_patterns(&self, creator: &mut Creator) -> Result<()> {
        let (last, forces) = (self.segments - 2, self.node_vel);
        let neighbours = blocks((0..=last).flat_map(|row| {
            (row.saturating_sub(1)..=last.min(row + 1)).map(move |column| (row, column))
        }));
        creator.set_pattern(forces, self.node_pos, neighbours.clone())?;
        creator.set_pattern(forces, self.node_vel, neighbours)?;
        creator.set_pattern(forces, self.node_force, Pattern::diagonal())?;
        creator.set_pattern(forces, self.current, blocks((0..=last).map(|node| (node, node))))?;
        let ends = [
            (self.force_a, self.force_b, [self.pos_a, self.vel_a], 0),
            (self.force_b, self.force_a, [self.pos_b, self.vel_b], last),
        ];
        for (force, far_force, motion, node) in ends {
            creator.set_pattern(force, self.node_pos, blocks([(0, node)]))?;
            creator.set_pattern(force, self.node_vel, blocks([(0, node)]))?;
            creator.set_pattern(force, self.current, blocks([(0, node)]))?;
            creator.set_pattern(force, self.node_force, Pattern::zero())?;
            for input in motion {
                creator.set_pattern(forces, input, blocks([(node, 0)]))?;
                creator.set_pattern(far_force, input, Pattern::zero())?;
                creator.set_pattern(self.length, input, Pattern::zero())?;
            }
        }
        creator.set_pattern(self.length, self.node_pos, Pattern::zero())?;
        creator.set_pattern(self.length, self.node_vel, Pattern::zero())?;
        creator.set_pattern(self.length, self.node_force, Pattern::zero())?;
        creator.set_pattern(self.length, self.current, Pattern::zero())
    }

    pub(super) fn differentiate(&self, at: &Point, jac: &mut Jacobian) {
        let (cable, length) = (self.configuration(at), at.get(self.length));
        let scale = self.declared_length / length;
        cable.for_each_segment(|segment, nodes| {
            let forces = cable.segments.forces(nodes);
            for (end, partials) in cable.segments.partials(nodes).iter().enumerate() {
                let share =
                    Share { cable: &cable, segment, own: (segment + end, nodes[end]), partials };
                match segment + end {
                    0 => self.add_share(jac, (self.force_a, 0), 1.0, share),
                    node if node == self.segments => {
                        self.add_share(jac, (self.force_b, 0), 1.0, share)
                    }
                    node => {
                        self.add_share(jac, (self.node_vel, 3 * (node - 1)), scale, share);
                        let force = forces[end] + 0.5 * vector(at.get(self.node_force), node - 1);
                        jac.add_at(
                            self.node_vel,
                            self.length,
                            (3 * (node - 1), 0),
                            &(-scale / length * force),
                        );
                    }
                }
            }
        });
        jac.add_diagonal(self.node_vel, self.node_force, scale);
        jac.add_diagonal(self.length, self.payout_rate, 1.0);
        jac.add_diagonal(self.length, Time, 0.0);
        jac.rest_is_zero();
    }

    fn add_share(
        &self,
        jac: &mut Jacobian,
        (row, first): (impl JacobianRow, usize),
        scale: f64,
        share: Share,
    ) {
        let Share { cable, segment, own, partials } = share;
        for (node, (by_pos, by_vel)) in
            (segment..).zip(partials.by_pos.iter().zip(&partials.by_vel))
        {
            let (by_pos, by_vel) = (&(scale * by_pos), &(scale * by_vel));
            if (1..self.segments).contains(&node) {
                jac.add_at(row, self.node_pos, (first, 3 * (node - 1)), by_pos);
                jac.add_at(row, self.node_vel, (first, 3 * (node - 1)), by_vel);
            } else {
                let (pos, vel) =
                    if node == 0 { (self.pos_a, self.vel_a) } else { (self.pos_b, self.vel_b) };
                jac.add_at(row, pos, (first, 0), by_pos);
                jac.add_at(row, vel, (first, 0), by_vel);
            }
        }
        let per_segment = scale / self.segments as f64;
        jac.add_at(row, self.current, (first, 3 * cable.inner(own.0)), &(scale * partials.by_flow));
        jac.add_at(row, Time, (first, 0), &(scale * partials.by_flow * own.1.flow.rate));
        jac.add_at(row, self.length, (first, 0), &(per_segment * partials.by_rest_length));
        jac.add_at(
            row,
            self.payout_rate,
            (first, 0),
            &(per_segment * partials.by_rest_length_rate),
        );
    }
}

/// One segment's part in the force on one node.
struct Share<'a> {
    cable: &'a Configuration<'a>,
    segment: usize,
    /// The node that the force acts on, with its number.
    own: (usize, &'a Node),
    partials: &'a Partials,
}
