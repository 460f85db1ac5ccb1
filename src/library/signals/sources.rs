//! Signals that depend on the time alone.

use std::f64::consts::TAU;

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::object::Time;
use crate::prelude::*;

/// `Src/Clock`: the simulation time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clock {
    /// `SimTime`
    pub sim_time: Output<f64>,
}

impl SimObject for Clock {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let sim_time = creator.output("SimTime")?;
        creator.set_unit(sim_time, "s").map(|()| Self { sim_time })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.sim_time, at.time());
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.sim_time, Time, 1.0);
    }
}

parameters! {
    /// The parameters of a [`Sine`]. Each list has one value, or one for each scalar of the port.
    #[serde(rename_all = "PascalCase")]
    pub struct SineParams {
        /// The frequency, in Hz. Give this or `PeriodS`.
        pub f_hz: Option<Vec<f64>> = None,
        /// The period, in s.
        pub period_s: Option<Vec<f64>> = None,
        /// The phase at the start time.
        pub phase_rad: Vec<f64> = vec![0.0],
        /// The amplitude.
        pub amplitude: Vec<f64> = vec![1.0],
        /// The mean, which is also the output before the start and after the stop.
        pub bias: Vec<f64> = vec![0.0],
        /// The time at which the wave starts. Without it, the wave has always run and has its phase
        /// at t = 0.
        pub start_time: Option<f64> = None,
        /// The time at which the wave stops. Without it, or at -1, it never does.
        pub stop_time: Option<f64> = None,
        /// The width of the output.
        pub port_width: usize = 1,
    }
}

impl Default for SineParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl SineParams {
    /// A wave of this frequency in Hz, with an amplitude of 1.
    pub fn new(f_hz: f64) -> Self {
        Self { f_hz: Some(vec![f_hz]), ..Self::default() }
    }

    setters! {
        phase_rad: f64 => vec![phase_rad],
        amplitude: f64 => vec![amplitude],
        bias: f64 => vec![bias],
        start_time: f64 => Some(start_time),
        stop_time: f64 => Some(stop_time),
        port_width: usize,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Wave {
    angular_frequency: f64,
    phase: f64,
    amplitude: f64,
    bias: f64,
}

/// `Src/Sine`: `Bias + Amplitude · sin(2π · FHz · (t − StartTime) + PhaseRad)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sine {
    /// `Out`
    pub output: Output<[f64]>,
    waves: Vec<Wave>,
    origin: f64,
    /// The start and the stop, if it has either.
    edges: Option<Timer>,
}

impl Sine {
    fn is_running(&self, at: &Point) -> bool {
        self.edges.is_none_or(|edges| at.passed(edges) == 1)
    }
}

impl SimObject for Sine {
    type Params = SineParams;

    fn construct(params: SineParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let output = creator.output_slice("Out", width)?;
        let frequencies = match (&params.f_hz, &params.period_s) {
            (Some(frequencies), None) => {
                check::per_scalar("FHz", frequencies, width, check::finite)?
            }
            (None, Some(periods)) => {
                check::per_scalar("PeriodS", periods, width, |name, period| {
                    check::positive(name, period).map(f64::recip)
                })?
            }
            (None, None) => return Err(Error::parameter("FHz", "or `PeriodS` must be given")),
            (Some(_), Some(_)) => {
                return Err(Error::parameter("FHz", "and `PeriodS` cannot both be given"));
            }
        };
        let phases = check::per_scalar("PhaseRad", &params.phase_rad, width, check::finite)?;
        let amplitudes = check::per_scalar("Amplitude", &params.amplitude, width, check::finite)?;
        let biases = check::per_scalar("Bias", &params.bias, width, check::finite)?;
        let wave = |index: usize| Wave {
            angular_frequency: TAU * frequencies[index],
            phase: phases[index],
            amplitude: amplitudes[index],
            bias: biases[index],
        };
        let origin = check::finite("StartTime", params.start_time.unwrap_or(0.0))?;
        let start = params.start_time.unwrap_or(f64::NEG_INFINITY);
        let stop = params.stop_time.filter(|&stop| stop != -1.0).unwrap_or(f64::INFINITY);
        if stop < start || stop.is_nan() {
            return Err(Error::parameter(
                "StopTime",
                "must be -1 (never) or not before `StartTime`",
            ));
        }
        let has_edges = start.is_finite() || stop.is_finite();
        let edges = has_edges.then(|| creator.timer("Edge", &[start, stop])).transpose()?;
        Ok(Self { output, waves: (0..width).map(wave).collect(), origin, edges })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let is_running = self.is_running(at);
        for (value, wave) in out.slice(self.output).iter_mut().zip(&self.waves) {
            let angle = wave.angular_frequency * (at.time() - self.origin) + wave.phase;
            let swings = is_running && wave.amplitude != 0.0;
            *value = if swings { wave.bias + wave.amplitude * angle.sin() } else { wave.bias };
        }
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let running = f64::from(self.is_running(at));
        for (index, wave) in self.waves.iter().enumerate() {
            let angle = wave.angular_frequency * (at.time() - self.origin) + wave.phase;
            jac.add_entry(
                self.output,
                Time,
                (index, 0),
                running * wave.amplitude * wave.angular_frequency * angle.cos(),
            );
        }
    }

    /// The steps may have grown long while the wave was waiting, so the first one is kept short.
    fn event(&self, at: &mut Handler) -> Result<()> {
        if self.edges.is_none_or(|edges| at.passed(edges) != 1 || at.step_is_fixed()) {
            return Ok(());
        }
        let fastest =
            self.waves.iter().map(|wave| wave.angular_frequency.abs()).fold(0.0, f64::max);
        at.limit_step(TAU / 8.0 / fastest)
    }
}
