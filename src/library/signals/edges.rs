//! Sources that jump.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::object::Time;
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Pulse`].
    #[serde(rename_all = "PascalCase")]
    pub struct PulseParams {
        /// The time at which the pulse rises, in s.
        pub start_time: f64 = 0.0,
        /// The duration, in s.
        pub width: f64,
        /// The height. Give one value, or one for each scalar.
        pub amplitude: Vec<f64> = vec![1.0],
        /// The width of the output.
        pub port_width: usize = 1,
    }
}

impl PulseParams {
    /// A scalar pulse.
    pub fn new(start_time: f64, width: f64, amplitude: f64) -> Self {
        Self { start_time, amplitude: vec![amplitude], ..Self::with_defaults(width) }
    }

    setters!(port_width: usize);
}

/// `Src/Pulse`: `Amplitude` from `StartTime` for `Width`, and else 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Pulse {
    /// `Out`
    pub output: Output<[f64]>,
    edges: Timer,
    amplitudes: Vec<f64>,
}

impl SimObject for Pulse {
    type Params = PulseParams;

    fn construct(params: PulseParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let start = check::finite("StartTime", params.start_time)?;
        let end = start + check::not_negative("Width", params.width)?;
        if params.width > 0.0 && end - start < 16.0 * f64::EPSILON * end.abs() {
            return Err(Error::parameter(
                "Width",
                "is below the resolution of the time at `StartTime`",
            ));
        }
        Ok(Self {
            output: creator.output_slice("Out", width)?,
            edges: creator.timer("Edge", &[start, end])?,
            amplitudes: check::per_scalar("Amplitude", &params.amplitude, width, check::finite)?,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if at.passed(self.edges) == 1 {
            out.set(self.output, &self.amplitudes);
        }
    }

    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.output, Time, 0.0);
    }
}

parameters! {
    /// The parameters of a [`Step`].
    #[serde(rename_all = "PascalCase")]
    pub struct StepParams {
        /// The time of the jump, in s.
        pub start_time: f64 = 0.0,
        /// The size of the jump. Give one value, or one for each scalar.
        pub amplitude: Vec<f64> = vec![1.0],
        /// The output before the jump. Give one value, or one for each scalar.
        pub bias: Vec<f64> = vec![0.0],
        /// The width of the output.
        pub port_width: usize = 1,
    }
}

impl Default for StepParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl StepParams {
    /// A scalar step from 0.
    pub fn new(start_time: f64, amplitude: f64) -> Self {
        Self { start_time, amplitude: vec![amplitude], ..Self::with_defaults() }
    }

    setters!(bias: f64 => vec![bias], port_width: usize);
}

/// `Src/Step`: `Bias`, and from `StartTime` on `Bias + Amplitude`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// `Out`
    pub output: Output<[f64]>,
    edge: Timer,
    levels: [Vec<f64>; 2],
}

impl SimObject for Step {
    type Params = StepParams;

    fn construct(params: StepParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let output = creator.output_slice("Out", width)?;
        let before = check::per_scalar("Bias", &params.bias, width, check::finite)?;
        let mut after = check::per_scalar("Amplitude", &params.amplitude, width, check::finite)?;
        after.iter_mut().zip(&before).for_each(|(after, before)| *after += before);
        let edge = creator.timer("Edge", &[check::finite("StartTime", params.start_time)?])?;
        Ok(Self { output, edge, levels: [before, after] })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.output, &self.levels[usize::from(at.passed(self.edge) > 0)]);
    }

    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.output, Time, 0.0);
    }
}
