//! The forces on one knot of a panel, and their derivatives.
//!
//! The water's force is that of Løland's screen model. With Sn the solidity and θ the angle between
//! the relative flow and the panel's normal, the coefficients on the panel's area are
//!
//! ```text
//! C_d = 0.04 + (−0.04 + 0.33 Sn + 6.54 Sn² − 4.88 Sn³) cos θ
//! C_l = (−0.05 Sn + 2.3 Sn² − 1.76 Sn³) sin 2θ
//! ```

use nalgebra::Matrix3;

use super::grid::{Grid, Knot};
use super::params::NetPanelParams;
use crate::library::axes::Vec3;
use crate::library::dual::{Dual, Dual3};
use crate::library::marine::water::WaterNow;

const EDGE_ON_DRAG: f64 = 0.04;
const STEEL_DENSITY: f64 = 7850.0;
/// The normal fades out where the meshes are crushed to this part of their area.
const CRUSHED: f64 = 0.01;
/// A level panel takes up this part of a mesh in depth.
const THICKNESS: f64 = 0.05;

/// A knot's position and velocity.
pub(super) type KnotMotion = [Vec3; 2];

/// What is the same for all knots.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Netting {
    pub grid: Grid,
    pub params: NetPanelParams,
    /// The relaxed lengths of the twines that run down and across.
    spacings: [f64; 2],
    /// The factors on cos θ in the drag, and on sin 2θ in the lift.
    drag: f64,
    lift: f64,
}

/// A knot with its neighbours, in the order of [`Grid::neighbours`].
pub(super) struct Stencil {
    pub knot: Knot,
    pub own: KnotMotion,
    pub others: [[KnotMotion; 2]; 2],
}

/// The derivatives of the force on a knot.
pub(super) struct Partials {
    /// Each is by a position and by a velocity.
    pub by_own: [Matrix3<f64>; 2],
    pub by_others: [[[Matrix3<f64>; 2]; 2]; 2],
    pub by_time: Vec3,
}

impl Netting {
    pub fn new(params: NetPanelParams) -> Self {
        let solidity = params.solidity;
        Self {
            grid: Grid::new(&params),
            spacings: [
                params.height / (params.rows - 1) as f64,
                params.width / (params.columns - 1) as f64,
            ],
            drag: -EDGE_ON_DRAG + solidity * (0.33 + solidity * (6.54 - 4.88 * solidity)),
            lift: solidity * (-0.05 + solidity * (2.3 - 1.76 * solidity)),
            params,
        }
    }

    /// Gives the relaxed area, the mass and the volume that a knot stands for.
    #[inline]
    pub fn share_of(&self, knot: Knot) -> (f64, f64, f64) {
        let [down, across] = self.grid.shares(knot);
        let width = across * self.spacings[1];
        let area = down * self.spacings[0] * width;
        let is_bottom = knot[0] + 1 == self.grid.counts[0];
        let (twine, sinker) = (
            self.params.mass_per_area * area,
            f64::from(is_bottom) * self.params.sinker_mass_per_length * width,
        );
        (area, twine + sinker, twine / self.params.twine_density + sinker / STEEL_DENSITY)
    }

    #[inline]
    pub fn force(&self, stencil: &Stencil, water: Option<WaterNow>) -> Vec3 {
        let mut force = self.share_of(stencil.knot).1 * self.params.gravity;
        for (others, spacing) in stencil.others.iter().zip(self.spacings) {
            for other in others {
                force += self.pull::<0>(&stencil.own, other, spacing).value();
            }
        }
        water.map_or(force, |now| force + self.load::<0>(stencil, now).value())
    }

    pub fn partials(&self, stencil: &Stencil, water: Option<WaterNow>) -> Partials {
        let by_others = [0, 1].map(|axis| {
            stencil.others[axis].map(|other| {
                let pull = self.pull::<6>(&stencil.own, &other, self.spacings[axis]);
                [pull.slopes::<3>(0), pull.slopes::<3>(3)]
            })
        });
        let by_own = [0, 1]
            .map(|part| -by_others.as_flattened().iter().map(|by| by[part]).sum::<Matrix3<f64>>());
        let mut partials = Partials { by_own, by_others, by_time: Vec3::zeros() };
        if let Some(now) = water {
            let load = self.load::<13>(stencil, now);
            partials.by_own[0] += load.slopes::<3>(0);
            partials.by_own[1] += load.slopes::<3>(3);
            for (axis, [before, after]) in partials.by_others.iter_mut().enumerate() {
                before[0] -= load.slopes::<3>(6 + 3 * axis);
                after[0] += load.slopes::<3>(6 + 3 * axis);
            }
            partials.by_time = load.slopes::<1>(12);
        }
        partials
    }

    /// The force of the twine to `other`. The variables are that knot's position and velocity.
    #[inline]
    fn pull<const N: usize>(
        &self,
        own: &KnotMotion,
        other: &KnotMotion,
        rest_length: f64,
    ) -> Dual3<N> {
        let NetPanelParams { axial_stiffness, damping_time, toe_strain, twines_push, .. } =
            self.params;
        let (span, parting) =
            (Dual3::variables(other[0] - own[0], 0), Dual3::variables(other[1] - own[1], 3));
        let length = span.norm();
        if length.value == 0.0 {
            return Dual3::constant(Vec3::zeros());
        }
        let along = span / length;
        let strain = (length + along.dot(parting) * damping_time) * rest_length.recip() + -1.0;
        let effective = match strain.value {
            _ if twines_push => strain,
            value if value <= 0.0 => return Dual3::constant(Vec3::zeros()),
            value if value < toe_strain => strain * strain * (0.5 / toe_strain),
            _ => strain + -0.5 * toe_strain,
        };
        along * (effective * axial_stiffness)
    }

    /// The force of the water and the bed. The variables are the knot's position and velocity, the
    /// vectors between its neighbours down and across, and the time.
    #[inline]
    fn load<const N: usize>(&self, stencil: &Stencil, now: WaterNow) -> Dual3<N> {
        let (pos, vel) = (Dual3::variables(stencil.own[0], 0), Dual3::variables(stencil.own[1], 3));
        let (area, _, volume) = self.share_of(stencil.knot);
        let [[above, below], [left, right]] = &stencil.others;
        let (down, across) =
            (Dual3::variables(below[0] - above[0], 6), Dual3::variables(right[0] - left[0], 9));
        let normal = down.cross(across);
        let normal = normal / (normal.dot(normal) + (CRUSHED * 4.0 * area).powi(2)).sqrt();
        let relative = now.motion(pos)[0] - vel;
        let (speed, through) = (relative.norm(), relative.dot(normal));
        let mut screen = relative * (speed * EDGE_ON_DRAG + through.abs() * self.drag);
        if speed.value > 0.0 {
            screen = screen
                + (normal * speed - relative * (through / speed)) * (through * (2.0 * self.lift));
        }
        let wet_density =
            self.wetness(stencil.knot, pos.z, [down.z, across.z]) * now.water.density();
        let wet =
            (screen * (0.5 * area) - Dual3::constant(volume * self.params.gravity)) * wet_density;
        let traction = now.water.seabed().and_then(|bed| bed.traction(pos.z, vel));
        traction.map_or(wet, |traction| wet + traction * (self.params.solidity * area))
    }

    /// A knot goes from dry to wet over the depth that a mesh takes up, around the mean surface.
    /// `drops` are the differences in depth between its neighbours, down and across.
    #[inline]
    fn wetness<const N: usize>(&self, knot: Knot, depth: Dual<N>, drops: [Dual<N>; 2]) -> Dual<N> {
        let thickness = THICKNESS * self.spacings[0].min(self.spacings[1]);
        if depth.value > drops[0].value.abs() + drops[1].value.abs() + thickness {
            return Dual::constant(1.0);
        }
        // The neighbours are two meshes apart, or one on an edge.
        let shares = self.grid.shares(knot);
        let [down, across] = [0, 1].map(|axis| drops[axis] * (0.5 / shares[axis]));
        (depth / (down * down + across * across + thickness * thickness).sqrt() + 0.5).smoothstep()
    }
}
