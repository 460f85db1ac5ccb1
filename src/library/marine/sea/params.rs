//! The parameters of the sea.

use std::f64::consts::TAU;

use super::spectrum::SeaState;
use super::waves::Wave;
use crate::library::axes::Vec3;
use crate::library::check;
use crate::library::marine::seabed::Seabed;
use crate::library::parameters::{AttributeText, parameters, setters};
use crate::{Error, Result};

/// More waves would make every evaluation take seconds.
const MOST_WAVES: usize = 100_000;
/// A narrower spread than this one, of a degree, is a long-crested sea.
const MOST_SPREADING: f64 = 1e4;

/// How the energy of an irregular sea is spread over the frequencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[non_exhaustive]
pub enum WaveSpectrum {
    /// The JONSWAP spectrum. With a peakedness of 1 it is Pierson and Moskowitz's.
    #[serde(rename = "JONSWAP")]
    Jonswap,
}

impl AttributeText for WaveSpectrum {
    fn text(&self) -> String {
        "JONSWAP".to_owned()
    }
}

parameters! {
    /// The parameters of a [`Sea`](super::Sea). The lists have a value for each wave.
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
        /// A current that adds to `Current`, as rows of depth, north and east, in m and m/s. It is
        /// linear between the rows, and constant beyond them.
        pub current_profile: Vec<Vec<f64>> = Vec::new(),
        /// The z of the bed, in m. Without it, the water is deep and has no bed.
        pub depth: Option<f64> = None,
        /// The bed's pressure per sinkage, in Pa/m. A line's area is its diameter times its length.
        pub bed_stiffness: f64 = Seabed::STIFFNESS,
        /// The bed's pressure per speed of sinking, in Pa·s/m.
        pub bed_damping: f64 = Seabed::DAMPING,
        /// Coulomb's coefficient of friction on the bed.
        pub bed_friction: f64 = 0.0,
        /// The sliding speed below which that friction fades out, in m/s.
        pub bed_slip_speed: f64 = Seabed::SLIP_SPEED,
        /// The spectrum of irregular waves, which add to the listed ones and follow the run's seed.
        pub spectrum: Option<WaveSpectrum> = None,
        /// The spectrum's significant wave height, in m.
        pub significant_wave_height: Option<f64> = None,
        /// The period at the spectrum's peak, in s.
        pub peak_period: Option<f64> = None,
        /// The spectrum's peak enhancement factor γ, which is at least 1.
        pub peakedness: f64 = 3.3,
        /// The mean direction that the spectrum's waves travel to, from north towards east.
        pub mean_direction_rad: f64 = 0.0,
        /// The s of their spread cos²ˢ(θ/2) about that direction. Without it, they are long-crested.
        pub spreading: Option<f64> = None,
        /// The number of waves that are drawn from the spectrum.
        pub num_waves: usize = 200,
        /// The time by which all waves have grown from nothing at t = 0, in s.
        pub ramp_time: f64 = 0.0,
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

    setters! {
        density: f64,
        current: Vec3,
        current_profile: &[[f64; 3]] => current_profile.iter().map(|row| row.to_vec()).collect(),
        depth: f64 => Some(depth),
        bed_stiffness: f64,
        bed_damping: f64,
        bed_friction: f64,
        bed_slip_speed: f64,
        peakedness: f64,
        mean_direction_rad: f64,
        spreading: f64 => Some(spreading),
        num_waves: usize,
        ramp_time: f64,
    }

    /// Adds a wave.
    #[must_use]
    pub fn wave(mut self, height: f64, period: f64, direction_rad: f64, phase_rad: f64) -> Self {
        self.wave_height.push(height);
        self.wave_period.push(period);
        self.wave_direction_rad.push(direction_rad);
        self.wave_phase_rad.push(phase_rad);
        self
    }

    /// Adds irregular waves from the JONSWAP spectrum.
    #[must_use]
    pub fn jonswap(mut self, significant_wave_height: f64, peak_period: f64) -> Self {
        self.spectrum = Some(WaveSpectrum::Jonswap);
        self.significant_wave_height = Some(significant_wave_height);
        self.peak_period = Some(peak_period);
        self
    }

    pub(super) fn listed_waves(&self) -> Result<Vec<Wave>> {
        let count = self.wave_height.len();
        let lists = [
            ("WavePeriod", &self.wave_period),
            ("WaveDirectionRad", &self.wave_direction_rad),
            ("WavePhaseRad", &self.wave_phase_rad),
        ];
        for (index, (name, list)) in lists.into_iter().enumerate() {
            if list.len() != count && (index == 0 || !list.is_empty()) {
                let error = Error::parameter(
                    name,
                    format!("has {} values, but `WaveHeight` has {count}", list.len()),
                );
                return Err(match self.spectrum {
                    Some(_) => error.with_help("the lists are for single waves; a spectrum takes `PeakPeriod` and `MeanDirectionRad`"),
                    None => error,
                });
            }
        }
        let wave = |index: usize| {
            let optional =
                |name, list: &[f64]| check::finite(name, list.get(index).copied().unwrap_or(0.0));
            Ok(Wave {
                frequency: TAU / check::positive("WavePeriod", self.wave_period[index])?,
                direction: optional("WaveDirectionRad", &self.wave_direction_rad)?,
                amplitude: 0.5 * check::not_negative("WaveHeight", self.wave_height[index])?,
                phase: optional("WavePhaseRad", &self.wave_phase_rad)?,
            })
        };
        (0..count).map(wave).collect()
    }

    pub(super) fn seabed(&self) -> Result<Option<Seabed>> {
        let plain = Self::new();
        let Some(depth) = self.depth else {
            let given = [
                ("BedStiffness", self.bed_stiffness != plain.bed_stiffness),
                ("BedDamping", self.bed_damping != plain.bed_damping),
                ("BedFriction", self.bed_friction != plain.bed_friction),
                ("BedSlipSpeed", self.bed_slip_speed != plain.bed_slip_speed),
            ];
            return refuse_without("Depth", "give the depth of the bed", &given).map(|()| None);
        };
        Ok(Some(Seabed {
            depth: check::positive("Depth", depth)?,
            stiffness: check::positive("BedStiffness", self.bed_stiffness)?,
            damping: check::not_negative("BedDamping", self.bed_damping)?,
            friction: check::not_negative("BedFriction", self.bed_friction)?,
            slip_speed: check::positive("BedSlipSpeed", self.bed_slip_speed)?,
        }))
    }

    pub(super) fn sea_state(&self) -> Result<Option<SeaState>> {
        let plain = Self::new();
        let Some(WaveSpectrum::Jonswap) = self.spectrum else {
            let given = [
                ("SignificantWaveHeight", self.significant_wave_height.is_some()),
                ("PeakPeriod", self.peak_period.is_some()),
                ("Peakedness", self.peakedness != plain.peakedness),
                ("MeanDirectionRad", self.mean_direction_rad != plain.mean_direction_rad),
                ("Spreading", self.spreading.is_some()),
                ("NumWaves", self.num_waves != plain.num_waves),
            ];
            return refuse_without("Spectrum", "add Spectrum=\"JONSWAP\"", &given).map(|()| None);
        };
        let required = |name: &str, value: Option<f64>| {
            value.ok_or_else(|| Error::parameter(name, "must be given with a `Spectrum`"))
        };
        if check::finite("Peakedness", self.peakedness)? < 1.0 {
            return Err(Error::parameter(
                "Peakedness",
                format!("must be at least 1, not {:?}", self.peakedness),
            ));
        }
        if check::count("NumWaves", self.num_waves)? > MOST_WAVES {
            return Err(Error::parameter("NumWaves", format!("must be at most {MOST_WAVES}")));
        }
        let spreading = self.spreading.map(|power| check::positive("Spreading", power));
        let spreading = spreading
            .transpose()
            .map_err(|error| error.with_help("leave it out for long-crested waves"))?;
        Ok(Some(SeaState {
            significant_height: check::not_negative(
                "SignificantWaveHeight",
                required("SignificantWaveHeight", self.significant_wave_height)?,
            )?,
            peak_period: check::positive("PeakPeriod", required("PeakPeriod", self.peak_period)?)?,
            peakedness: self.peakedness,
            mean_direction: check::finite("MeanDirectionRad", self.mean_direction_rad)?,
            spreading: spreading.filter(|&power| power <= MOST_SPREADING),
            wave_count: self.num_waves,
        }))
    }
}

/// Refuses the first parameter that is given, as it means nothing without the `missing` one.
fn refuse_without(missing: &str, help: &str, given: &[(&str, bool)]) -> Result<()> {
    match given.iter().find(|(_, is_given)| *is_given) {
        Some((name, _)) => {
            Err(Error::parameter(name, format!("has no effect without `{missing}`"))
                .with_help(help))
        }
        None => Ok(()),
    }
}
