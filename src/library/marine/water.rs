//! The water as the objects in it see it.

use nalgebra::Matrix3;

use super::seabed::Seabed;
use crate::library::axes::Vec3;
use crate::library::dual::{Dual, Dual3};
use crate::prelude::*;

/// The name under which the marine objects look for a `dyn Water`.
pub const SEA: &str = "sea";

/// The water's velocity at a point, and its derivatives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WaterFlow {
    /// The velocity.
    pub velocity: Vec3,
    /// Its derivative by the position.
    pub gradient: Matrix3<f64>,
    /// Its partial derivative in time.
    pub rate: Vec3,
}

/// What Morison's equation needs of the water at a point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WaterMotion {
    /// The velocity.
    pub velocity: Vec3,
    /// The acceleration of the water that is there.
    pub acceleration: Vec3,
}

/// The water's surface over or under a point, and its derivatives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WaterSurface {
    /// Its coordinate along the down axis, so negative at a crest.
    pub depth: f64,
    /// The derivative of that coordinate by the position.
    pub gradient: Vec3,
    /// Its partial derivative in time.
    pub rate: f64,
}

/// A body of water whose mean surface is at z = 0. Publish one of your own as [`SEA`], and the
/// stock objects use it.
pub trait Water: Send + Sync {
    /// The density in kg/m³.
    fn density(&self) -> f64;

    /// The flow at a point.
    fn flow(&self, position: &Vec3, time: f64) -> WaterFlow;

    /// The surface. The default is flat.
    fn surface(&self, position: &Vec3, time: f64) -> WaterSurface {
        let _ = (position, time);
        WaterSurface::default()
    }

    /// The bed. By default there is none.
    fn seabed(&self) -> Option<Seabed> {
        None
    }

    /// The velocity, if it is the same at every point and time. A cable then asks only once. By
    /// default it is not.
    fn uniform_velocity(&self) -> Option<Vec3> {
        None
    }

    /// The motion at a point, which is all that an evaluation asks for. By default it is the flow's
    /// velocity and rate.
    fn motion(&self, position: &Vec3, time: f64) -> WaterMotion {
        let flow = self.flow(position, time);
        WaterMotion { velocity: flow.velocity, acceleration: flow.rate }
    }

    /// The derivatives of the motion by x, y, z and the time. By default the velocity's are the
    /// flow's, and the acceleration's are found by differences.
    fn motion_partials(&self, position: &Vec3, time: f64) -> [WaterMotion; 4] {
        /// In metres and seconds. It is a power of two, so that adding it is exact.
        const STEP: f64 = 1.0 / 16384.0;
        let flow = self.flow(position, time);
        [0, 1, 2, 3].map(|variable| {
            let [before, after] = [-STEP, STEP].map(|step| {
                let shift = nalgebra::Vector4::ith(variable, step);
                self.motion(&(position + shift.xyz()), time + shift.w).acceleration
            });
            WaterMotion {
                velocity: if variable < 3 {
                    flow.gradient.column(variable).into()
                } else {
                    flow.rate
                },
                acceleration: (after - before) / (2.0 * STEP),
            }
        })
    }
}

/// Fetches the water for an object that cannot do without it.
pub(super) fn required_sea(setup: &Setup) -> Result<Resource<dyn Water>> {
    setup.fetch_optional(SEA)?.ok_or_else(|| {
        Error::new(ErrorKind::Resource, "there is no sea")
            .with_help("add an object of the type Env/Sea")
    })
}

/// The water at one time, for formulas in dual numbers whose last variable is the time.
#[derive(Clone, Copy)]
pub(super) struct WaterNow<'a> {
    pub water: &'a dyn Water,
    pub time: f64,
}

impl<'a> WaterNow<'a> {
    #[inline]
    pub fn new(at: &Point<'a>, sea: Option<Resource<dyn Water>>) -> Option<Self> {
        sea.map(|sea| Self { water: at.resource(sea), time: at.time() })
    }

    /// Gives the velocity and the acceleration.
    #[inline]
    pub fn motion<const N: usize>(self, position: Dual3<N>) -> [Dual3<N>; 2] {
        let motion = self.water.motion(&position.value(), self.time);
        if N == 0 {
            return [Dual3::constant(motion.velocity), Dual3::constant(motion.acceleration)];
        }
        let partials = self.water.motion_partials(&position.value(), self.time);
        let chain = |part: fn(&WaterMotion) -> Vec3| {
            Dual3::from_fn(|axis| {
                field(part(&motion)[axis], partials.map(|by| part(&by)[axis]), position)
            })
        };
        [chain(|motion| motion.velocity), chain(|motion| motion.acceleration)]
    }

    /// How far a point is under the wavy surface.
    #[inline]
    pub fn submergence<const N: usize>(self, position: Dual3<N>) -> Dual<N> {
        let WaterSurface { depth, gradient, rate } =
            self.water.surface(&position.value(), self.time);
        position.z - field(depth, [gradient.x, gradient.y, gradient.z, rate], position)
    }
}

/// A field at a position, from its value and its derivatives by x, y, z and the time.
#[inline]
fn field<const N: usize>(value: f64, [x, y, z, time]: [f64; 4], position: Dual3<N>) -> Dual<N> {
    let mut slopes = (position.x * x + position.y * y + position.z * z).slopes;
    slopes.last_mut().into_iter().for_each(|slope| *slope += time);
    Dual { value, slopes }
}

/// The derivative by the position of one part of the motion.
pub(super) fn gradient(
    partials: &[WaterMotion; 4],
    part: fn(&WaterMotion) -> Vec3,
) -> Matrix3<f64> {
    Matrix3::from_columns(&[0, 1, 2].map(|axis| part(&partials[axis])))
}

/// Gives |u| u, and its derivative by u.
pub(super) fn quadratic(u: &Vec3) -> (Vec3, Matrix3<f64>) {
    let speed = u.norm();
    let outer = if speed > 0.0 { u * u.transpose() / speed } else { Matrix3::zeros() };
    (speed * u, Matrix3::from_diagonal_element(speed) + outer)
}
