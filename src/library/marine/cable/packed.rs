//! The tensions and the nodes' forces, four at a time.
//!
//! These are the laws of `segment.rs` and of the bed without their branches, as an evaluation spends
//! most of its time in them. No operation is fused, so every processor gives the same bits.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x4};

use super::lumped::Configuration;
use super::segment::{MOST_DAMPING, Material, Stretch};
use crate::library::axes::Vec3;
use crate::library::marine::seabed::{DAMPING_ONSET, Seabed};

/// Four vectors, by their components.
#[derive(Clone, Copy)]
struct Vectors<S: Simd>([f64x4<S>; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    fn new(simd: S, [a, b, c, d]: [[f64; 3]; 4]) -> Self {
        Self([
            f64x4::simd_from(simd, [a[0], b[0], c[0], d[0]]),
            f64x4::simd_from(simd, [a[1], b[1], c[1], d[1]]),
            f64x4::simd_from(simd, [a[2], b[2], c[2], d[2]]),
        ])
    }

    #[inline(always)]
    fn splat(simd: S, vector: Vec3) -> Self {
        Self::new(simd, [[vector.x, vector.y, vector.z]; 4])
    }

    /// The vectors of a list from `first` on, and `beyond` for those past its end.
    #[inline(always)]
    fn load(simd: S, scalars: &[f64], first: usize, beyond: Vec3) -> Self {
        let rest = &scalars.as_chunks::<3>().0[first..];
        if let Some(&four) = rest.first_chunk() {
            return Self::new(simd, four);
        }
        let beyond = [beyond.x, beyond.y, beyond.z];
        let [a, b, c] = [rest.first(), rest.get(1), rest.get(2)];
        Self::new(
            simd,
            [*a.unwrap_or(&beyond), *b.unwrap_or(&beyond), *c.unwrap_or(&beyond), beyond],
        )
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f64x4<S> {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }
}

macro_rules! by_component {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Vectors<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self([x, y, z]): Self) -> Self {
                Self([self.0[0].$method(x), self.0[1].$method(y), self.0[2].$method(z)])
            }
        }
    )*};
}

by_component!(Add add, Sub sub);

impl<S: Simd> Mul<f64x4<S>> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64x4<S>) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

/// Four nodes between the ends, and the segment after each.
#[derive(Clone, Copy)]
struct Nodes<S: Simd> {
    pos: Vectors<S>,
    vel: Vectors<S>,
    along: Vectors<S>,
    drop: f64x4<S>,
    tension: f64x4<S>,
}

/// The last lane of `earlier`, and then the first three of `own`.
#[inline(always)]
fn shifted<S: Simd>(earlier: f64x4<S>, own: f64x4<S>) -> f64x4<S> {
    f64x4::simd_from(own.simd, [earlier[3], own[0], own[1], own[2]])
}

/// It goes from 0 at `x` = 0 to 1 at `x` = 1, with no slope at either end.
#[inline(always)]
fn smoothstep<S: Simd>(x: f64x4<S>) -> f64x4<S> {
    let part = x.max(0.0).min(1.0);
    part * part * (part * -2.0 + 3.0)
}

/// The wetted fractions of the half segments with these drops, at nodes of this depth.
#[inline(always)]
fn wetness<S: Simd>(
    depth: f64x4<S>,
    [behind, ahead]: [f64x4<S>; 2],
    thickness: f64,
) -> [f64x4<S>; 2] {
    // Most nodes are far down, and need no root or division.
    if depth.simd_gt(behind.abs().max(ahead.abs()) + thickness).all_true() {
        return [f64x4::splat(depth.simd, 1.0); 2];
    }
    [
        smoothstep(depth / (behind * behind + thickness * thickness).sqrt() + 0.5),
        smoothstep(depth / (ahead * ahead + thickness * thickness).sqrt() + 0.5),
    ]
}

#[inline(always)]
fn bed_force<S: Simd>(bed: &Seabed, area: f64, nodes: &Nodes<S>) -> Vectors<S> {
    let ([u, v, w], sinkage) = (nodes.vel.0, nodes.pos.0[2] - bed.depth);
    let onset = smoothstep(sinkage * DAMPING_ONSET.recip());
    let pressure = sinkage * bed.stiffness + onset * w * bed.damping;
    let zero = f64x4::splat(u.simd, 0.0);
    let push = (sinkage.simd_gt(0.0) & pressure.simd_gt(0.0)).select(pressure * -area, zero);
    if bed.friction == 0.0 {
        return Vectors([zero, zero, push]);
    }
    let drag = push * bed.friction / (u * u + v * v + bed.slip_speed * bed.slip_speed).sqrt();
    Vectors([u * drag, v * drag, push])
}

/// Drag and the added mass's share of the waves' force, for a metre of cable and a unit density.
#[inline(always)]
fn load_along<S: Simd>(
    material: &Material,
    [relative, acceleration]: [Vectors<S>; 2],
    along: Vectors<S>,
) -> Vectors<S> {
    let ([normal, tangential], speed) = (material.drag_widths, relative.dot(along));
    let cross = relative - along * speed;
    let mut axial = speed.abs() * speed * tangential;
    if let Some([normal, tangential]) = material.added_masses {
        axial += acceleration.dot(along) * (material.area * (tangential - normal));
    }
    cross * (cross.dot(cross).sqrt() * normal) + along * axial
}

impl Configuration<'_> {
    /// Writes each segment's tension.
    pub(super) fn write_tensions(&self, tensions: &mut [f64]) {
        let Some((first, rest)) = tensions.split_first_mut() else { return };
        *first = self.first_stretch().tension;
        dispatch!(Level::new(), simd => self.write_later_tensions(simd, rest));
    }

    /// Writes the acceleration of each node between the ends, times `mass`.
    pub(super) fn write_accelerations(&self, applied: &[f64], mass: f64, out: &mut [f64]) {
        let first = self.first_stretch();
        dispatch!(Level::new(), simd => self.accelerate(simd, &first, applied, mass, out));
    }

    #[inline(always)]
    fn first_stretch(&self) -> Stretch {
        let cable = self.in_still_water();
        self.stretch(0, [&cable.node(0), &cable.node(1)])
    }

    #[inline(always)]
    fn write_later_tensions<S: Simd>(&self, simd: S, tensions: &mut [f64]) {
        for (index, out) in tensions.chunks_mut(4).enumerate() {
            let found: [f64; 4] = self.nodes(simd, 4 * index).tension.into();
            for (lane, tension) in found.into_iter().enumerate() {
                if let Some(out) = out.get_mut(lane) {
                    *out = tension;
                }
            }
        }
    }

    /// The nodes between the ends from `first` on. Lanes past the last hold end B.
    #[inline(always)]
    fn nodes<S: Simd>(&self, simd: S, first: usize) -> Nodes<S> {
        let (segments, (last_pos, last_vel)) = (&self.segments, self.ends[1]);
        let Material { axial_stiffness, damping, .. } = *segments.material;
        let pos = Vectors::load(simd, self.positions, first, last_pos);
        let vel = Vectors::load(simd, self.velocities, first, last_vel);
        let span = Vectors::load(simd, self.positions, first + 1, last_pos) - pos;
        let parting = Vectors::load(simd, self.velocities, first + 1, last_vel) - vel;
        let (length, one) = (span.dot(span).sqrt(), f64x4::splat(simd, 1.0));
        let along = span * length.simd_gt(0.0).select(one / length, one);
        let elastic = (length - segments.rest_length) * axial_stiffness * segments.per_rest;
        let mut pull = elastic;
        if damping > 0.0 {
            let growth = length * segments.per_rest * segments.rest_length_rate;
            let viscous = (along.dot(parting) - growth) * (damping * segments.per_rest);
            let is_limited = viscous.simd_gt(elastic * MOST_DAMPING);
            pull = is_limited.select(elastic * (1.0 + MOST_DAMPING), elastic + viscous);
        }
        // A segment is slack where this is not positive.
        let mut side = pull;
        if !self.broken.is_empty() || first + 5 >= self.count {
            let mut sides: [f64; 4] = pull.into();
            for (side, segment) in sides.iter_mut().zip(first + 1..) {
                *side = self.held_side(segment).map_or(*side, f64::from);
            }
            side = f64x4::simd_from(simd, sides);
        }
        Nodes {
            pos,
            vel,
            along,
            drop: span.0[2],
            tension: side.simd_le(0.0).select(f64x4::splat(simd, 0.0), pull),
        }
    }

    /// The water's velocity and acceleration at the nodes between the ends from `first` on.
    #[inline(always)]
    fn water_at<S: Simd>(&self, simd: S, first: usize) -> [Vectors<S>; 2] {
        let current = Vectors::load(simd, self.currents, first, Vec3::zeros());
        let Some(now) = self.water else {
            return [
                current + Vectors::splat(simd, self.uniform_flow),
                Vectors::splat(simd, Vec3::zeros()),
            ];
        };
        let [mut velocities, mut accelerations] = [[[0.0; 3]; 4]; 2];
        for (lane, &pos) in self.positions.as_chunks::<3>().0[first..].iter().take(4).enumerate() {
            let motion = now.water.motion(&pos.into(), now.time);
            (velocities[lane], accelerations[lane]) =
                (motion.velocity.into(), motion.acceleration.into());
        }
        [current + Vectors::new(simd, velocities), Vectors::new(simd, accelerations)]
    }

    #[inline(always)]
    fn accelerate<S: Simd>(
        &self,
        simd: S,
        first: &Stretch,
        applied: &[f64],
        mass: f64,
        out: &mut [f64],
    ) {
        let (segments, material) = (&self.segments, self.segments.material);
        let own_mass = segments.rest_length * material.mass_per_length;
        let weight = Vectors::splat(simd, own_mass * material.gravity);
        let mut earlier = (Vectors::splat(simd, first.along), f64x4::splat(simd, first.tension));
        let mut earlier_drop = f64x4::splat(simd, first.drop);
        for (index, out) in out.as_chunks_mut::<3>().0.chunks_mut(4).enumerate() {
            let nodes = self.nodes(simd, 4 * index);
            let ([x, y, z], ahead) = (earlier.0.0, nodes.along);
            let behind =
                Vectors([shifted(x, ahead.0[0]), shifted(y, ahead.0[1]), shifted(z, ahead.0[2])]);
            let mut force = ahead * nodes.tension - behind * shifted(earlier.1, nodes.tension)
                + (weight + Vectors::load(simd, applied, 4 * index, Vec3::zeros()));
            let drops = [shifted(earlier_drop, nodes.drop), nodes.drop];
            (earlier, earlier_drop) = ((ahead, nodes.tension), nodes.drop);
            // They are the water's density times the wet length of each of the node's half segments.
            let mut wet = [f64x4::splat(simd, 0.0); 2];
            if segments.density > 0.0 {
                let ([a, b], full) = (
                    wetness(nodes.pos.0[2], drops, segments.thickness),
                    0.5 * segments.rest_length * segments.density,
                );
                wet = [a * full, b * full];
                let [flow, acceleration] = self.water_at(simd, 4 * index);
                let inertia = material.added_masses.map_or(0.0, |[normal, _]| 1.0 + normal);
                let displaced = acceleration * f64x4::splat(simd, material.area * inertia)
                    - Vectors::splat(simd, material.area * material.gravity);
                let water = [flow - nodes.vel, acceleration];
                force = force
                    + ((load_along(material, water, behind) + displaced) * wet[0]
                        + (load_along(material, water, ahead) + displaced) * wet[1]);
            }
            if let Some(bed) = &self.seabed {
                force = force + bed_force(bed, self.footprint(), &nodes);
            }
            let Vectors([x, y, z]) =
                match material.added_masses.filter(|_| segments.has_added_mass()) {
                    Some([normal, tangential]) => {
                        let across = (wet[0] + wet[1]) * (material.area * normal) + own_mass;
                        let excess = material.area * (tangential - normal);
                        solve(
                            across,
                            [wet[0] * excess, wet[1] * excess],
                            [behind, ahead],
                            force * f64x4::splat(simd, mass),
                        )
                    }
                    None => force * f64x4::splat(simd, mass / own_mass),
                };
            for lane in 0..4 {
                if let Some(out) = out.get_mut(lane) {
                    *out = [x[lane], y[lane], z[lane]];
                }
            }
        }
    }
}

/// Solves (`across` I + α a aᵀ + β b bᵀ) x = `force`, by way of a · x and b · x.
#[inline(always)]
fn solve<S: Simd>(
    across: f64x4<S>,
    [alpha, beta]: [f64x4<S>; 2],
    [a, b]: [Vectors<S>; 2],
    force: Vectors<S>,
) -> Vectors<S> {
    let (aa, ab, bb) = (across + alpha * a.dot(a), a.dot(b), across + beta * b.dot(b));
    let (on_a, on_b, one) = (a.dot(force), b.dot(force), f64x4::splat(across.simd, 1.0));
    let scale = one / (aa * bb - alpha * beta * ab * ab);
    let of_a = alpha * (bb * on_a - beta * ab * on_b);
    let of_b = beta * (aa * on_b - alpha * ab * on_a);
    (force - (a * of_a + b * of_b) * scale) * (one / across)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::marine::cable::lumped::vector;
    use crate::library::marine::cable::segment::Segments;
    use crate::library::marine::water::{Water, WaterFlow, WaterNow};

    struct Swirl;

    impl Water for Swirl {
        fn density(&self) -> f64 {
            1000.0
        }

        fn flow(&self, position: &Vec3, _: f64) -> WaterFlow {
            WaterFlow {
                velocity: position.yzx(),
                rate: position.map(f64::cos),
                ..WaterFlow::default()
            }
        }
    }

    #[test]
    fn four_at_a_time_agree_with_one_at_a_time() {
        let wave = |at: usize, seed: f64| (seed * (at + 1) as f64).powi(2).sin();
        for (count, case) in (2..12).flat_map(|count| (0..32).map(move |case| (count, case))) {
            let has = |feature: u32| case >> feature & 1 == 1;
            let list = |seed: f64| (0..3 * count - 3).map(|at| wave(at, seed)).collect::<Vec<_>>();
            let (positions, velocities, currents, applied) =
                (list(1.0), list(2.0), list(3.0), list(4.0));
            let broken: Vec<f64> = (0..count).map(|at| f64::from(at % 3 == 1)).collect();
            let material = Material {
                axial_stiffness: 900.0,
                damping: if has(0) { 400.0 } else { 0.0 },
                mass_per_length: 3.0,
                gravity: Vec3::new(0.0, 1.0, 9.0),
                diameter: 0.1,
                area: 0.008,
                drag_widths: [0.06, 0.01],
                added_masses: has(1).then_some([1.0, 0.2]),
            };
            let cable = Configuration {
                segments: Segments {
                    material: &material,
                    rest_length: 1.25,
                    per_rest: 0.8,
                    thickness: 0.1,
                    rest_length_rate: 0.1,
                    density: if has(2) { 1000.0 } else { 0.0 },
                },
                count,
                ends: [(Vec3::x(), Vec3::y()), (Vec3::z(), -Vec3::x())],
                held_ends: [has(3).then_some(false), has(3).then_some(true)],
                broken: if has(4) { &broken } else { &[] },
                positions: &positions,
                velocities: &velocities,
                currents: &currents,
                water: has(3).then_some(WaterNow { water: &Swirl, time: 0.0 }),
                uniform_flow: Vec3::new(0.3, 0.0, 0.0),
                seabed: has(2)
                    .then_some(Seabed { friction: 0.4 * f64::from(has(0)), ..Seabed::new(0.6) }),
            };
            let (mut tensions, mut accelerations) = (vec![0.0; count], list(5.0));
            cable.write_tensions(&mut tensions);
            cable.write_accelerations(&applied, 1.0, &mut accelerations);
            cable.for_each_stretch(|segment, stretch| {
                assert_eq!(tensions[segment], stretch.tension)
            });
            cable.for_each_joint(|node, joint| {
                let force = joint.force(&cable) + vector(&applied, node);
                let expected = joint.inverse_mass(&cable.segments) * force;
                let error = (vector(&accelerations, node) - expected).norm();
                assert!(
                    error < 1e-13 * (1e3 + expected.norm()),
                    "{count}, {case}, {node}: {error}"
                );
            });
        }
    }
}
