//! The shape that a cable starts in, and the warnings about a start that is not sound.

use super::hanging::Chain;
use super::lumped::{Configuration, LumpedCable, vector};
use super::lying::OnBed;
use crate::library::axes::Vec3;
use crate::library::marine::water::WaterNow;
use crate::prelude::*;

/// An end that starts deeper in the bed than this, in m, has been given the wrong depth.
const BURIED: f64 = 0.25;

/// The nodes' positions under loads that do not depend on the shape.
fn shape_under(cable: &Configuration, loads: &[Vec3]) -> Vec<f64> {
    let [(start, _), (end, _)] = cable.ends;
    let (rest_length, axial_stiffness) =
        (cable.segments.rest_length, cable.segments.material.axial_stiffness);
    let chain = Chain { span: end - start, loads, rest_length, axial_stiffness };
    let mut nodes = chain.hang();
    nodes.pop();
    let mut position = start;
    for node in &mut nodes {
        position += *node;
        *node = position;
    }
    if let Some(bed) = cable.seabed
        && cable.footprint() > 0.0
        && nodes.iter().any(|node| node.z > bed.depth)
    {
        let on_bed = OnBed {
            chain: &chain,
            depth: bed.depth - start.z,
            stiffness: bed.stiffness * cable.footprint(),
        };
        nodes = on_bed.lay().iter().map(|node| start + node).collect();
    }
    nodes.into_iter().flat_map(<[f64; 3]>::from).collect()
}

/// The nodes' positions at rest, and whether they are an equilibrium. Drag and buoyancy depend on
/// the shape, so the cable is hung under the loads of the last shape until that no longer changes.
fn resting_shape(at_rest: Configuration, node_forces: &[f64]) -> (Vec<f64>, bool) {
    let ([(start, _), (end, _)], nodes) = (at_rest.ends, at_rest.count - 1);
    let straight = (1..=nodes).map(|node| start.lerp(&end, node as f64 / at_rest.count as f64));
    let mut positions: Vec<f64> = straight.flat_map(<[f64; 3]>::from).collect();
    let (mut loads, mut blend, mut last_change) = (vec![Vec3::zeros(); nodes], 1.0, f64::INFINITY);
    // A shape on the bed comes from a solve that leaves more rounding.
    let tolerance = if at_rest.seabed.is_some() { 1e-8 } else { 1e-10 };
    for _ in 0..500 {
        let mut wanted: Vec<Vec3> = (0..nodes).map(|node| vector(node_forces, node)).collect();
        Configuration { positions: &positions, ..at_rest }.for_each_joint(|node, joint| {
            joint
                .stretches
                .iter()
                .for_each(|own| wanted[node] += at_rest.segments.load(joint.node, own));
        });
        let change: f64 =
            wanted.iter().zip(&loads).map(|(wanted, load)| (wanted - load).norm()).sum();
        if change <= tolerance * wanted.iter().map(|load| load.norm()).sum::<f64>() {
            return (positions, true);
        }
        blend =
            if change < last_change { (1.1_f64 * blend).min(1.0) } else { (0.5 * blend).max(0.02) };
        last_change = change;
        loads.iter_mut().zip(&wanted).for_each(|(load, wanted)| *load = load.lerp(wanted, blend));
        positions = shape_under(&at_rest, &loads);
    }
    (positions, false)
}

/// Like `resting_shape`. That iteration fails on a line that floats, as its buoyancy changes sharply
/// with its depth, so the change is spread over more and more depth until a shape is found.
fn nearest_shape(mut at_rest: Configuration, node_forces: &[f64]) -> (Vec<f64>, bool) {
    let (shape, is_exact) = resting_shape(at_rest, node_forces);
    let reach = at_rest.segments.rest_length;
    let floats = at_rest.segments.density * at_rest.segments.material.area
        > at_rest.segments.material.mass_per_length;
    while !is_exact && floats && at_rest.segments.thickness < reach {
        at_rest.segments.thickness *= 4.0;
        if let (nearest, true) = resting_shape(at_rest, node_forces) {
            return (nearest, false);
        }
    }
    (shape, is_exact)
}

impl LumpedCable {
    pub(super) fn set_resting_shape(&self, initial: &mut InitialConditions) -> Result<()> {
        let (Some(start), Some(end), Some(length)) =
            (initial.get(self.pos_a), initial.get(self.pos_b), initial.get(self.length))
        else {
            return Ok(());
        };
        if length <= 0.0 {
            return Err(Error::new(
                ErrorKind::InitialConditions,
                "its `Length` must start positive",
            ));
        }
        // The per-node inputs may be computed from the shape, and then cannot be waited for.
        let zeros = vec![0.0; self.current.width()];
        let (currents, water) = (
            initial.get(self.current).unwrap_or(&zeros),
            self.sea.map(|sea| initial.resource(sea)),
        );
        if water.is_none() && currents != zeros {
            log::warn!(
                "`{}` has a `Current` but there is no sea, so it has no drag",
                initial.name()
            );
        }
        let at_rest = Configuration {
            uniform_flow: Vec3::zeros(),
            segments: self.segments(length, 0.0, water),
            count: self.segments,
            ends: [(start, Vec3::zeros()), (end, Vec3::zeros())],
            held_ends: [None; 2],
            broken: &[],
            positions: &zeros,
            velocities: &zeros,
            water: water.map(|water| WaterNow { water, time: initial.start_time() }),
            seabed: water.and_then(|water| water.seabed()),
            currents,
        };
        let (shape, is_exact) =
            nearest_shape(at_rest, initial.get(self.node_force).unwrap_or(&zeros));
        if !is_exact {
            log::warn!(
                "`{}` found no exact equilibrium in the water, and starts from the nearest shape; use Start=\"steady\" to start at rest",
                initial.name()
            );
        }
        initial.set(self.node_pos, &shape)
    }

    /// Warns of an end that is buried in the bed, and of a wired `NodeForce` that throws nodes up. The
    /// shape has been found without that force, so a ground that is wired to it may be far above.
    pub(super) fn warn_of_start(&self, at: &Point, name: &str) {
        let cable = self.configuration(at);
        for (end, (pos, _)) in ["A", "B"].into_iter().zip(cable.ends) {
            if let Some(sinkage) =
                cable.seabed.map(|bed| pos.z - bed.depth).filter(|&sinkage| sinkage > BURIED)
            {
                log::warn!(
                    "`{name}`: its end {end} starts {sinkage:.2} m inside the sea's bed, whose push is then part of `Force{end}`; check that end's depth and the sea's `Depth`"
                );
            }
        }
        let Some(up) =
            (-self.material.gravity).try_normalize(0.0).filter(|_| self.has_wired_node_force)
        else {
            return;
        };
        let weight = self.material.mass_per_length
            * cable.segments.rest_length
            * self.material.gravity.norm();
        let mut worst: f64 = 0.0;
        cable.for_each_joint(|node, joint| {
            let push = vector(at.get(self.node_force), node).dot(&up);
            worst = worst.max(push.min(push + joint.force(&cable).dot(&up)) / weight);
        });
        if worst > 1.0 {
            log::warn!(
                "`{name}` starts far from rest: `NodeForce` throws a node up with {worst:.0} times its weight, as when the line starts inside a wired Contact/Ground, and the tension will spike; use Start=\"steady\", or give the sea a `Depth` instead of that ground"
            );
        }
    }
}
