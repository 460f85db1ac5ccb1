//! The level bed of the sea, as a spring and a damper under each area that sinks into it.
//!
//! The coefficients are those of MoorDyn's `kBot` and `cBot`.

use nalgebra::Matrix3;

use crate::library::axes::Vec3;
use crate::library::dual::{Dual, Dual3};

/// Damping sets in over this sinkage, in m, so that the force has no jump at a touch.
pub(super) const DAMPING_ONSET: f64 = 1e-3;

/// The bed of a body of [`Water`](super::Water). It never pulls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Seabed {
    /// Its z, in m.
    pub depth: f64,
    /// The pressure per sinkage, in Pa/m.
    pub stiffness: f64,
    /// The pressure per speed of sinking, in Pa·s/m.
    pub damping: f64,
    /// Coulomb's coefficient of friction.
    pub friction: f64,
    /// The sliding speed below which friction fades out, in m/s.
    pub slip_speed: f64,
}

impl Seabed {
    pub(super) const STIFFNESS: f64 = 3e6;
    pub(super) const DAMPING: f64 = 3e5;
    pub(super) const SLIP_SPEED: f64 = 0.01;

    /// A bed at this depth, with the defaults of `Env/Sea`.
    pub fn new(depth: f64) -> Self {
        Self {
            depth,
            stiffness: Self::STIFFNESS,
            damping: Self::DAMPING,
            friction: 0.0,
            slip_speed: Self::SLIP_SPEED,
        }
    }

    /// The force per area on something at `z`, if that is in the bed.
    #[inline(always)]
    pub(super) fn traction<const N: usize>(&self, z: Dual<N>, vel: Dual3<N>) -> Option<Dual3<N>> {
        let sinkage = z + -self.depth;
        if sinkage.value <= 0.0 {
            return None;
        }
        let onset = (sinkage * DAMPING_ONSET.recip()).smoothstep();
        let pressure = sinkage * self.stiffness + onset * vel.z * self.damping;
        if self.friction == 0.0 {
            let zero = Dual::constant(0.0);
            return (pressure.value > 0.0).then(|| Dual3 { x: zero, y: zero, z: -pressure });
        }
        let speed = (vel.x * vel.x + vel.y * vel.y + self.slip_speed * self.slip_speed).sqrt();
        let drag = -pressure * self.friction / speed;
        (pressure.value > 0.0).then(|| Dual3 { x: vel.x * drag, y: vel.y * drag, z: -pressure })
    }

    /// The force on an area at `z`.
    #[inline(always)]
    pub(super) fn force(&self, area: f64, z: f64, vel: Vec3) -> Vec3 {
        let traction = self.traction::<0>(Dual::constant(z), Dual3::constant(vel));
        traction.map_or_else(Vec3::zeros, |traction| area * traction.value())
    }

    /// The derivatives of `force` by the position and by the velocity.
    pub(super) fn partials(&self, area: f64, z: f64, vel: Vec3) -> [Matrix3<f64>; 2] {
        let traction = self.traction::<6>(Dual::variable(z, 2), Dual3::variables(vel, 3));
        [0, 3].map(|first| {
            traction.map_or_else(Matrix3::zeros, |traction| area * traction.slopes::<3>(first))
        })
    }
}
