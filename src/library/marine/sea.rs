//! The water that cables and buoys move in.

use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::Matrix3;

use crate::library::axes::{GRAVITY, Vec3};
use crate::library::check;
use crate::library::drawing::Waves;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

/// The name under which cables and buoys look for a `dyn Water`.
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
}

parameters! {
    /// The parameters of a [`Sea`]. The lists have a value for each wave.
    #[serde(rename_all = "PascalCase")]
    pub struct SeaParams {
        /// The density, in kg/m³.
        pub density: f64 = 1025.0,
        /// The current, which is the same everywhere, in m/s.
        pub current: Vec3 = Vec3::zeros(),
        /// Each wave's height from trough to crest, in m.
        pub wave_height: Vec<f64> = Vec::new(),
        /// Each wave's period as seen when drifting with the current, in s.
        pub wave_period: Vec<f64> = Vec::new(),
        /// The direction that each wave travels to, from north towards east. Without any, it is
        /// north.
        pub wave_direction_rad: Vec<f64> = Vec::new(),
        /// Each wave's phase. With 0, or without any, a crest is at the origin at t = 0.
        pub wave_phase_rad: Vec<f64> = Vec::new(),
    }
}

impl Default for SeaParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl SeaParams {
    /// Still sea water.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(density: f64, current: Vec3);

    /// Adds a wave.
    #[must_use]
    pub fn wave(mut self, height: f64, period: f64, direction_rad: f64, phase_rad: f64) -> Self {
        self.wave_height.push(height);
        self.wave_period.push(period);
        self.wave_direction_rad.push(direction_rad);
        self.wave_phase_rad.push(phase_rad);
        self
    }

    fn waves(&self) -> Result<Vec<Wave>> {
        let count = self.wave_height.len();
        let lists = [
            ("WavePeriod", &self.wave_period),
            ("WaveDirectionRad", &self.wave_direction_rad),
            ("WavePhaseRad", &self.wave_phase_rad),
        ];
        for (index, (name, list)) in lists.into_iter().enumerate() {
            if list.len() != count && (index == 0 || !list.is_empty()) {
                return Err(Error::parameter(
                    name,
                    format!("has {} values, but `WaveHeight` has {count}", list.len()),
                ));
            }
        }
        let wave = |index: usize| {
            let optional =
                |name, list: &[f64]| check::finite(name, list.get(index).copied().unwrap_or(0.0));
            let frequency = TAU / check::positive("WavePeriod", self.wave_period[index])?;
            let (east, north) = optional("WaveDirectionRad", &self.wave_direction_rad)?.sin_cos();
            let (heading, number) =
                (Vec3::new(north, east, 0.0), frequency * frequency / GRAVITY.z);
            Ok(Wave {
                amplitude: 0.5 * check::not_negative("WaveHeight", self.wave_height[index])?,
                met_frequency: frequency + number * heading.dot(&self.current),
                phase: optional("WavePhaseRad", &self.wave_phase_rad)?,
                frequency,
                heading,
                number,
            })
        };
        (0..count).map(wave).collect()
    }
}

/// A linear wave on deep water.
struct Wave {
    amplitude: f64,
    frequency: f64,
    /// The frequency at a fixed point, with the current's Doppler shift.
    met_frequency: f64,
    number: f64,
    heading: Vec3,
    phase: f64,
}

impl Wave {
    fn sin_cos(&self, position: &Vec3, time: f64) -> (f64, f64) {
        (self.number * self.heading.dot(position) - self.met_frequency * time + self.phase)
            .sin_cos()
    }
}

struct WavesOnCurrent {
    density: f64,
    current: Vec3,
    waves: Vec<Wave>,
}

impl Water for WavesOnCurrent {
    fn density(&self) -> f64 {
        self.density
    }

    fn flow(&self, position: &Vec3, time: f64) -> WaterFlow {
        let mut flow = WaterFlow { velocity: self.current, ..WaterFlow::default() };
        for wave in &self.waves {
            // Above the mean surface the flow is taken to be that at the surface.
            let (sin, cos) = wave.sin_cos(position, time);
            let speed =
                wave.amplitude * wave.frequency * (-wave.number * position.z.max(0.0)).exp();
            let (velocity, by_phase) = (
                speed * (cos * wave.heading - sin * Vec3::z()),
                -speed * (sin * wave.heading + cos * Vec3::z()),
            );
            let by_depth = f64::from(position.z > 0.0) * velocity * Vec3::z().transpose();
            flow.velocity += velocity;
            flow.gradient += wave.number * (by_phase * wave.heading.transpose() - by_depth);
            flow.rate -= wave.met_frequency * by_phase;
        }
        flow
    }

    fn surface(&self, position: &Vec3, time: f64) -> WaterSurface {
        let mut surface = WaterSurface::default();
        for wave in &self.waves {
            let (sin, cos) = wave.sin_cos(position, time);
            surface.depth -= wave.amplitude * cos;
            surface.gradient += wave.amplitude * sin * wave.number * wave.heading;
            surface.rate -= wave.amplitude * sin * wave.met_frequency;
        }
        surface
    }
}

/// `Env/Sea`: publishes a uniform current and linear deep-water waves as the resource [`SEA`].
#[derive(Clone, Debug, PartialEq)]
pub struct Sea {
    water: Option<Resource<dyn Water>>,
}

impl SimObject for Sea {
    type Params = SeaParams;

    fn construct(params: SeaParams, creator: &mut Creator) -> Result<Self> {
        let (density, current) = (
            check::positive("Density", params.density)?,
            check::finite_vector("Current", params.current)?,
        );
        creator.publish::<dyn Water>(
            SEA,
            Arc::new(WavesOnCurrent { density, current, waves: params.waves()? }),
        );
        Ok(Self { water: None })
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        self.water = setup.fetch_optional(SEA)?;
        Ok(())
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        Waves::add(canvas);
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let Some(water) = self.water else { return };
        let (water, time) = (at.resource(water), at.time());
        Waves::place(canvas, |place| water.surface(place, time).depth);
    }
}

/// Gives |u| u, and its derivative by u.
pub(super) fn quadratic(u: &Vec3) -> (Vec3, Matrix3<f64>) {
    let speed = u.norm();
    let outer = if speed > 0.0 { u * u.transpose() / speed } else { Matrix3::zeros() };
    (speed * u, Matrix3::from_diagonal_element(speed) + outer)
}
