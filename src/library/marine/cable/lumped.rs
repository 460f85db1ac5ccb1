//! The cable's handles, and its nodes at one point.

use nalgebra::Matrix3;

use super::segment::{Material, Node, Segments, Stretch};
use crate::library::axes::Vec3;
use crate::library::marine::onset::Onset;
use crate::library::marine::seabed::Seabed;
use crate::library::marine::water::{Water, WaterMotion, WaterNow};
use crate::prelude::*;

/// `Cable/Lumped`: a cable of equal segments, with its mass in the nodes between them.
///
/// It starts at rest, in its own equilibrium between its ends. If there is a sea, its part under
/// the mean surface has drag and buoyancy, and it lies on the bed. Paying out lengthens all segments
/// alike. The half segment at each end is an [attached mass](Creator::attached_mass).
///
/// ```
/// use simobject::library::{LumpedCable, LumpedCableParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// // The chain is 12 m long, has 20 segments and weighs 2 kg/m. Its ends are 10 m apart.
/// model.add::<LumpedCable>("chain", LumpedCableParams::new(12.0, 20, 2.0, 1e6))?;
/// model.set_input("chain.PosA", &[0.0, 0.0, 0.0])?;
/// model.set_input("chain.PosB", &[10.0, 0.0, 0.0])?;
/// let engine = Engine::builder(model).build()?;
/// // It starts in equilibrium, so each end carries half of its weight.
/// assert!((engine.read("chain.ForceA")?[2] - 12.0 * 9.81).abs() < 1e-3);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("mooring line", "catenary", "rope", "chain"))]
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
    /// `ForceA`: the force on end A, with the loads of the half segment there but not its inertia.
    pub force_a: Output<Vec3>,
    /// `ForceB`: the same for end B.
    pub force_b: Output<Vec3>,
    /// `TensionA`: the part of `ForceA` along the cable, without the bed's force.
    pub tension_a: Output<f64>,
    /// `TensionB`: the same for end B.
    pub tension_b: Output<f64>,
    /// `Tension`: in each segment, from A to B.
    pub tension: Output<[f64]>,
    /// `NodePos`: the nodes between the ends, from A to B.
    pub node_pos: Position<[f64]>,
    /// `NodeVel`
    pub node_vel: Velocity<[f64]>,
    /// `Length`: the relaxed length.
    pub length: State<f64>,
    /// `Broken`, if there is a breaking load: 1 for each segment that has broken, and else 0.
    pub broken: Option<Discrete<[f64]>>,
    pub(super) breaking: Option<Breaking>,
    pub(super) end_masses: [Output<Matrix3<f64>>; 2],
    pub(super) material: Material,
    pub(super) segments: usize,
    /// The nodes' mass is declared for this length, in air. The forces are scaled to make up for that.
    pub(super) declared_length: f64,
    pub(super) sea: Option<Resource<dyn Water>>,
    /// Only the end segments are watched. The others join states, which step control sees.
    pub(super) tautens: Onset,
    /// The parameters give a diameter or a coefficient of the water's forces.
    pub(super) expects_sea: bool,
    pub(super) has_wired_node_force: bool,
}

/// The tension that breaks a segment, and what watches for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Breaking {
    pub load: f64,
    pub guard: Guard<[f64]>,
    /// It catches a cable that starts overloaded, which is no crossing.
    pub is_overloaded: Condition,
}

/// The handles of one end.
#[derive(Clone, Copy)]
pub(super) struct End {
    /// It is 0 for A and 1 for B, and also says which node of its segment the end is.
    pub side: usize,
    pub segment: usize,
    pub pos: Input<Vec3>,
    pub vel: Input<Vec3>,
    pub force: Output<Vec3>,
    pub tension: Output<f64>,
    pub mass: Output<Matrix3<f64>>,
}

/// The cable at one point. Nodes are numbered from 0 at end A to `count` at end B.
#[derive(Clone, Copy)]
pub(super) struct Configuration<'a> {
    pub(super) segments: Segments<'a>,
    pub(super) count: usize,
    pub(super) ends: [(Vec3, Vec3); 2],
    /// Whether each end segment is held taut or slack.
    pub(super) held_ends: [Option<bool>; 2],
    /// It is empty for a cable that cannot break.
    pub(super) broken: &'a [f64],
    pub(super) positions: &'a [f64],
    pub(super) velocities: &'a [f64],
    pub(super) currents: &'a [f64],
    /// It is there if the water's motion must be asked at each node.
    pub(super) water: Option<WaterNow<'a>>,
    /// Otherwise this is its velocity.
    pub(super) uniform_flow: Vec3,
    pub(super) seabed: Option<Seabed>,
}

#[inline(always)]
pub(super) fn vector(scalars: &[f64], index: usize) -> Vec3 {
    let [x, y, z] = scalars.as_chunks().0[index];
    Vec3::new(x, y, z)
}

impl Configuration<'_> {
    /// The same cable, for what does not depend on the water's motion, which is slow to ask.
    #[inline(always)]
    pub(super) fn in_still_water(self) -> Self {
        Self { water: None, ..self }
    }

    /// Gives the index of the per-node inputs that a node takes. The ends take their neighbours'.
    #[inline(always)]
    pub(super) fn inner(&self, node: usize) -> usize {
        node.min(self.count - 1).saturating_sub(1)
    }

    #[inline(always)]
    pub(super) fn node(&self, node: usize) -> Node {
        let (pos, vel) = match node {
            0 => self.ends[0],
            _ if node == self.count => self.ends[1],
            _ => (vector(self.positions, node - 1), vector(self.velocities, node - 1)),
        };
        let (flow, acceleration) = match self.water {
            Some(now) => {
                let motion = now.water.motion(&Vec3::new(pos.x, pos.y, pos.z), now.time);
                (motion.velocity, motion.acceleration)
            }
            None => (self.uniform_flow, Vec3::zeros()),
        };
        let velocity = flow + vector(self.currents, self.inner(node));
        Node { pos, vel, water: WaterMotion { velocity, acceleration } }
    }

    #[inline(always)]
    pub(super) fn is_broken(&self, segment: usize) -> bool {
        self.broken.get(segment).is_some_and(|&flag| flag != 0.0)
    }

    #[inline(always)]
    pub(super) fn stretch(&self, index: usize, nodes: [&Node; 2]) -> Stretch {
        self.segments.stretch(nodes, self.held_side(index))
    }

    /// Whether a segment is taut, if that does not go by its strain.
    #[inline(always)]
    pub(super) fn held_side(&self, index: usize) -> Option<bool> {
        match index {
            _ if self.is_broken(index) => Some(false),
            0 => self.held_ends[0],
            _ if index + 1 == self.count => self.held_ends[1],
            _ => None,
        }
    }

    /// Gives an end's node, and its segment.
    #[inline(always)]
    pub(super) fn end(&self, end: &End) -> (Node, Stretch) {
        let (own, inner) = (
            self.node(end.segment + end.side),
            self.in_still_water().node(end.segment + 1 - end.side),
        );
        (
            own,
            self.stretch(end.segment, if end.side == 0 { [&own, &inner] } else { [&inner, &own] }),
        )
    }

    /// The tension at an end, which is its segment's and the part of its loads along that.
    #[inline(always)]
    pub(super) fn end_tension(&self, end: &End, node: &Node, stretch: &Stretch) -> f64 {
        let load = self.segments.load(node, stretch);
        (stretch.tension + load.dot(&stretch.inwards(end.side))).max(0.0)
    }

    /// The area with which one segment meets the bed.
    #[inline(always)]
    pub(super) fn footprint(&self) -> f64 {
        self.segments.material.diameter * self.segments.rest_length
    }

    /// The bed's force on a node that has a whole segment's length.
    #[inline(always)]
    pub(super) fn bed_force(&self, node: &Node) -> Vec3 {
        self.seabed
            .map_or_else(Vec3::zeros, |bed| bed.force(self.footprint(), node.pos.z, node.vel))
    }

    /// Visits each segment.
    #[inline(always)]
    pub(super) fn for_each_stretch(&self, mut visit: impl FnMut(usize, &Stretch)) {
        let cable = self.in_still_water();
        let mut first = cable.node(0);
        for index in 0..self.count {
            let second = cable.node(index + 1);
            visit(index, &self.stretch(index, [&first, &second]));
            first = second;
        }
    }

    /// Visits each node between the ends, counted from 0, with the segments before and after it.
    #[inline(always)]
    pub(super) fn for_each_joint(&self, mut visit: impl FnMut(usize, Joint)) {
        let mut own = self.node(1);
        let mut behind = self.stretch(0, [&self.in_still_water().node(0), &own]);
        for node in 1..self.count {
            let after = if node + 1 < self.count {
                self.node(node + 1)
            } else {
                self.in_still_water().node(node + 1)
            };
            let ahead = self.stretch(node, [&own, &after]);
            visit(node - 1, Joint { node: &own, stretches: [&behind, &ahead] });
            (own, behind) = (after, ahead);
        }
    }
}

/// A node between two segments.
#[derive(Clone, Copy)]
pub(super) struct Joint<'a> {
    pub node: &'a Node,
    pub stretches: [&'a Stretch; 2],
}

impl Joint<'_> {
    /// The force of the segments, the water and the bed.
    #[inline(always)]
    pub fn force(self, cable: &Configuration) -> Vec3 {
        let ([behind, ahead], segments) = (self.stretches, &cable.segments);
        segments.force(self.node, behind, 1)
            + segments.force(self.node, ahead, 0)
            + cable.bed_force(self.node)
    }

    /// The inverse of the mass with its added mass.
    #[inline(always)]
    pub fn inverse_mass(self, segments: &Segments) -> Matrix3<f64> {
        let [behind, ahead] = self.stretches;
        let mass = segments.mass(self.node, behind) + segments.mass(self.node, ahead);
        mass.try_inverse().unwrap_or_else(|| Matrix3::repeat(f64::NAN))
    }
}

impl LumpedCable {
    pub(super) fn ends(&self) -> [End; 2] {
        let [mass_a, mass_b] = self.end_masses;
        [
            End {
                side: 0,
                segment: 0,
                pos: self.pos_a,
                vel: self.vel_a,
                force: self.force_a,
                tension: self.tension_a,
                mass: mass_a,
            },
            End {
                side: 1,
                segment: self.segments - 1,
                pos: self.pos_b,
                vel: self.vel_b,
                force: self.force_b,
                tension: self.tension_b,
                mass: mass_b,
            },
        ]
    }

    /// The mass that each node is declared with.
    pub(super) fn declared_mass(&self) -> f64 {
        self.material.mass_per_length * self.declared_length / self.segments as f64
    }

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
            per_rest: count / length,
            // A line without a diameter has no load from the water, but must not divide by zero.
            thickness: material.diameter.max(1e-6),
            rest_length_rate: payout_rate / count,
            density,
        }
    }

    #[inline(always)]
    pub(super) fn configuration<'a>(&'a self, at: &Point<'a>) -> Configuration<'a> {
        let water = self.sea.map(|sea| at.resource(sea));
        let uniform_flow = water.and_then(Water::uniform_velocity);
        Configuration {
            segments: self.segments(at.get(self.length), at.get(self.payout_rate), water),
            count: self.segments,
            ends: [
                (at.get(self.pos_a), at.get(self.vel_a)),
                (at.get(self.pos_b), at.get(self.vel_b)),
            ],
            held_ends: [0, 1].map(|end| self.tautens.side(at, end)),
            broken: self.broken.map_or(&[], |broken| at.get(broken)),
            positions: at.get(self.node_pos),
            velocities: at.get(self.node_vel),
            currents: at.get(self.current),
            water: WaterNow::new(at, self.sea.filter(|_| uniform_flow.is_none())),
            uniform_flow: uniform_flow.unwrap_or_default(),
            seabed: water.and_then(Water::seabed),
        }
    }
}
