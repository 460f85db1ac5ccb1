//! A sampler.

use serde::Deserialize;

use super::{check, one, setters};
use crate::prelude::*;

/// The parameters of a [`SampleHold`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct SampleHoldParams {
    /// The time between samples.
    pub period: f64,
    /// The time of the first sample.
    #[serde(default)]
    pub offset: f64,
    /// It takes the input from before the tick, which breaks a cycle of sampled objects.
    #[serde(default)]
    pub delayed: bool,
    /// The width of the ports.
    #[serde(default = "one")]
    pub port_width: usize,
}

impl SampleHoldParams {
    /// A scalar sampler.
    pub fn new(period: f64) -> Self {
        Self { period, offset: 0.0, delayed: false, port_width: 1 }
    }

    setters!(offset: f64, delayed: bool, port_width: usize);
}

/// `Signal/SampleHold`: the input at the last tick, and 0 before the first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SampleHold {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Discrete<[f64]>,
}

impl SimObject for SampleHold {
    type Params = SampleHoldParams;

    fn construct(params: SampleHoldParams, creator: &mut Creator) -> Result<Self> {
        let input = creator.input_slice("In", check::count("PortWidth", params.port_width)?)?;
        let output = creator.discrete_slice("Out", &vec![0.0; params.port_width])?;
        creator.expose(output)?;
        creator.periodic_timer(
            "Tick",
            check::positive("Period", params.period)?,
            check::finite("Offset", params.offset)?,
        )?;
        if params.delayed {
            creator.set_delayed(input)?;
        }
        Ok(Self { input, output })
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        at.set(self.output, at.get(self.input));
        Ok(())
    }
}
