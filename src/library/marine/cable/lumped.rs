//! The cable's handles, and its nodes at one point.

use super::segment::{Material, Node, Segments};
use crate::library::axes::Vec3;
use crate::library::marine::onset::Onset;
use crate::library::marine::sea::{Water, WaterFlow};
use crate::prelude::*;

/// `Cable/Lumped`: a cable of equal segments, with its mass in the nodes between them.
///
/// It starts at rest, in its own equilibrium between its ends. If there is a sea, its part under
/// the mean surface has drag and buoyancy. Paying out lengthens all segments alike.
#[derive(Clone, Debug, PartialEq)]
pub struct LumpedCable {
    /// `PosA`
    pub pos_a: Input<Vec3>,
    /// `PosB`
    pub pos_b: Input<Vec3>,
    /// `VelA`, by default 0.
    pub vel_a: Input<Vec3>,
    /// `VelB`, by default 0.
    pub vel_b: Input<Vec3>,
    /// `PayoutRate`: how fast the relaxed length grows, by default 0.
    pub payout_rate: Input<f64>,
    /// `NodeForce`: summed, with three scalars for each node.
    pub node_force: Input<[f64]>,
    /// `Current`: added to the sea's flow at each node, by default 0.
    pub current: Input<[f64]>,
    /// `ForceA`: the force on end A, with the weight and drag of the half segment there.
    pub force_a: Output<Vec3>,
    /// `ForceB`: the same for end B.
    pub force_b: Output<Vec3>,
    /// `NodePos`: the nodes between the ends, from A to B.
    pub node_pos: Position<[f64]>,
    /// `NodeVel`
    pub node_vel: Velocity<[f64]>,
    /// `Length`: the relaxed length.
    pub length: State<f64>,
    pub(super) material: Material,
    pub(super) segments: usize,
    /// The nodes' mass is declared for this length. At another, the forces are scaled instead.
    pub(super) declared_length: f64,
    pub(super) sea: Option<Resource<dyn Water>>,
    /// Only the end segments are watched. The others join states, which step control sees.
    pub(super) tautens: Onset,
    /// The parameters give a diameter or a drag coefficient.
    pub(super) expects_sea: bool,
}

/// The cable at one point. Nodes are numbered from 0 at end A to `count` at end B.
pub(super) struct Configuration<'a> {
    pub(super) segments: Segments<'a>,
    pub(super) count: usize,
    pub(super) ends: [(Vec3, Vec3); 2],
    /// Whether each end segment is held taut or slack.
    pub(super) held_ends: [Option<bool>; 2],
    pub(super) positions: &'a [f64],
    pub(super) velocities: &'a [f64],
    pub(super) currents: &'a [f64],
    /// The water, if there is a sea, and the time at which to ask it.
    pub(super) water: Option<(&'a dyn Water, f64)>,
}

#[inline]
pub(super) fn vector(scalars: &[f64], index: usize) -> Vec3 {
    Vec3::from_column_slice(&scalars[3 * index..][..3])
}

impl Configuration<'_> {
    /// Gives the index of the per-node inputs that a node takes. The ends take their neighbours'.
    #[inline]
    pub(super) fn inner(&self, node: usize) -> usize {
        node.clamp(1, self.count - 1) - 1
    }

    #[inline]
    pub(super) fn node(&self, node: usize) -> Node {
        let ((pos, vel), is_taut) = match node {
            0 => (self.ends[0], self.held_ends[0]),
            _ if node == self.count => (self.ends[1], self.held_ends[1]),
            _ => ((vector(self.positions, node - 1), vector(self.velocities, node - 1)), None),
        };
        let mut flow =
            self.water.map_or_else(WaterFlow::default, |(water, time)| water.flow(&pos, time));
        flow.velocity += vector(self.currents, self.inner(node));
        Node { pos, vel, flow, is_taut }
    }

    /// Visits each segment with its two nodes.
    #[inline]
    pub(super) fn for_each_segment(&self, mut visit: impl FnMut(usize, [&Node; 2])) {
        let mut first = self.node(0);
        for segment in 0..self.count {
            let second = self.node(segment + 1);
            visit(segment, [&first, &second]);
            first = second;
        }
    }
}

impl LumpedCable {
    pub(super) fn segments(
        &self,
        length: f64,
        payout_rate: f64,
        water: Option<&dyn Water>,
    ) -> Segments<'_> {
        let (material, count) = (&self.material, self.segments as f64);
        let density = water.map_or(0.0, Water::density);
        Segments {
            material,
            rest_length: length / count,
            rest_length_rate: payout_rate / count,
            density,
        }
    }

    #[inline]
    pub(super) fn configuration<'a>(&'a self, at: &Point<'a>) -> Configuration<'a> {
        let water = self.sea.map(|sea| at.resource(sea));
        Configuration {
            segments: self.segments(at.get(self.length), at.get(self.payout_rate), water),
            count: self.segments,
            ends: [
                (at.get(self.pos_a), at.get(self.vel_a)),
                (at.get(self.pos_b), at.get(self.vel_b)),
            ],
            held_ends: [0, 1].map(|end| self.tautens.side(at, end)),
            positions: at.get(self.node_pos),
            velocities: at.get(self.node_vel),
            currents: at.get(self.current),
            water: water.map(|water| (water, at.time())),
        }
    }
}
