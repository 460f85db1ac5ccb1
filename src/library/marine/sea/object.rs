//! The object that publishes the sea.

use std::sync::Arc;

use super::current::Current;
use super::params::SeaParams;
use super::spectrum::Bands;
use super::waves::{Wave, Waves};
use crate::library::axes::Vec3;
use crate::library::marine::seabed::Seabed;
use crate::library::marine::water::{SEA, Water, WaterFlow, WaterMotion, WaterSurface, gradient};
use crate::library::{check, drawing};
use crate::prelude::*;

struct WavesOnCurrent {
    density: f64,
    current: Current,
    waves: Waves,
    ramp_time: f64,
    seabed: Option<Seabed>,
}

impl WavesOnCurrent {
    /// Gives the factor on the waves and its rate. It has two continuous derivatives.
    #[inline]
    fn ramp(&self, time: f64) -> (f64, f64) {
        if self.ramp_time == 0.0 || time >= self.ramp_time {
            return (1.0, 0.0);
        }
        let x = (time / self.ramp_time).max(0.0);
        (x * x * x * (10.0 + x * (6.0 * x - 15.0)), 30.0 * (x * (1.0 - x)).powi(2) / self.ramp_time)
    }
}

impl Water for WavesOnCurrent {
    fn density(&self) -> f64 {
        self.density
    }

    fn flow(&self, position: &Vec3, time: f64) -> WaterFlow {
        let partials = self.motion_partials(position, time);
        WaterFlow {
            velocity: self.motion(position, time).velocity,
            gradient: gradient(&partials, |by| by.velocity),
            rate: partials[3].velocity,
        }
    }

    fn surface(&self, position: &Vec3, time: f64) -> WaterSurface {
        let (WaterSurface { depth, gradient, rate }, (part, growth)) =
            (self.waves.surface(position, time), self.ramp(time));
        WaterSurface {
            depth: part * depth,
            gradient: part * gradient,
            rate: part * rate + growth * depth,
        }
    }

    fn seabed(&self) -> Option<Seabed> {
        self.seabed
    }

    fn uniform_velocity(&self) -> Option<Vec3> {
        self.current.uniform().filter(|_| self.waves.is_calm())
    }

    fn motion(&self, position: &Vec3, time: f64) -> WaterMotion {
        let (waves, (part, _)) = (self.waves.motion(position, time), self.ramp(time));
        WaterMotion {
            velocity: self.current.at(position.z).0 + part * waves.velocity,
            acceleration: part * waves.acceleration,
        }
    }

    fn motion_partials(&self, position: &Vec3, time: f64) -> [WaterMotion; 4] {
        let (part, growth) = self.ramp(time);
        let scaled = |by: WaterMotion| WaterMotion {
            velocity: part * by.velocity,
            acceleration: part * by.acceleration,
        };
        let mut partials = self.waves.partials(position, time).map(scaled);
        partials[2].velocity += self.current.at(position.z).1;
        if growth > 0.0 {
            let waves = self.waves.motion(position, time);
            partials[3].velocity += growth * waves.velocity;
            partials[3].acceleration += growth * waves.acceleration;
        }
        partials
    }
}

/// `Env/Sea`: publishes a current, linear waves and a bed as the resource [`SEA`].
///
/// ```
/// use simobject::library::{Sea, SeaParams, WaveProbe};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// // The wave is 2 m high, and has a period of 8 s.
/// model.add::<Sea>("sea", SeaParams::new().wave(2.0, 8.0, 0.0, 0.0))?;
/// model.add::<WaveProbe>("probe", ())?;
/// let mut engine = Engine::builder(model).build()?;
/// let mut elevation_at = |time| engine.advance_to(time).and_then(|_| Ok(engine.read("probe.Elevation")?[0]));
/// // Two readings a quarter of a period apart give the amplitude.
/// assert!((elevation_at(1.0)?.hypot(elevation_at(3.0)?) - 1.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("waves", "JONSWAP", "ocean"))]
#[derive(Clone, Debug, PartialEq)]
pub struct Sea {
    water: Option<Resource<dyn Water>>,
}

impl SimObject for Sea {
    type Params = SeaParams;

    fn construct(params: SeaParams, creator: &mut Creator) -> Result<Self> {
        let density = check::positive("Density", params.density)?;
        let current = Current::new(params.current, &params.current_profile)?;
        let ramp_time = check::not_negative("RampTime", params.ramp_time)?;
        let (listed, seabed) = (params.listed_waves()?, params.seabed()?);
        let water = move |drawn: &[Wave]| -> Arc<dyn Water> {
            let depth = seabed.map_or(f64::INFINITY, |bed| bed.depth);
            let waves = Waves::new([&listed, drawn].concat(), depth, &current.at(0.0).0);
            Arc::new(WavesOnCurrent { density, current: current.clone(), waves, ramp_time, seabed })
        };
        match params.sea_state()?.as_ref().map(Bands::new) {
            Some(bands) => creator.publish_random(SEA, move |random| water(&bands.draw(random))),
            None => creator.publish(SEA, water(&[])),
        }
        Ok(Self { water: None })
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        self.water = setup.fetch_optional(SEA)?;
        Ok(())
    }

    fn render_init(&self, at: &Point, canvas: &mut Canvas) -> Result<()> {
        drawing::Waves::add(
            canvas,
            self.water.is_some_and(|water| at.resource(water).seabed().is_some()),
        );
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let Some(water) = self.water else { return };
        let (water, time) = (at.resource(water), at.time());
        drawing::Waves::place(canvas, water.seabed().map(|bed| bed.depth), |place| {
            water.surface(place, time).depth
        });
    }
}
