//! A limiter.

use super::limiter::Limiter;
use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Saturation`].
    #[serde(rename_all = "PascalCase")]
    pub struct SaturationParams {
        /// The least output. Give one value, or one for each scalar.
        pub min: Vec<f64> = vec![f64::NEG_INFINITY],
        /// The greatest output. Give one value, or one for each scalar.
        pub max: Vec<f64> = vec![f64::INFINITY],
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl Default for SaturationParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl SaturationParams {
    /// Limits on a scalar, which may be infinite.
    pub fn new(min: f64, max: f64) -> Self {
        Self { min: vec![min], max: vec![max], ..Self::with_defaults() }
    }

    setters!(port_width: usize);
}

/// `Math/Saturation`: the input, kept from `Min` to `Max`.
#[derive(Clone, Debug, PartialEq)]
pub struct Saturation {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Output<[f64]>,
    limiter: Limiter,
}

impl SimObject for Saturation {
    type Params = SaturationParams;

    fn construct(params: SaturationParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let (input, output) =
            (creator.input_slice("In", width)?, creator.output_slice("Out", width)?);
        creator.set_pattern(output, input, Pattern::diagonal())?;
        let least = check::per_scalar("Min", &params.min, width, |_, limit| Ok(limit))?;
        let greatest = check::per_scalar("Max", &params.max, width, |_, limit| Ok(limit))?;
        let limits = least.into_iter().zip(greatest).map(|(min, max)| check::limits(min, max));
        let limits: Vec<_> = limits.collect::<Result<_>>()?;
        Ok(Self { input, output, limiter: Limiter::new(limits, creator)? })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        for (index, (output, &input)) in
            out.slice(self.output).iter_mut().zip(at.get(self.input)).enumerate()
        {
            *output = self.limiter.limit(at, index, input);
        }
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        self.limiter.write_guards(at, at.get(self.input), guards);
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        for (index, &input) in at.get(self.input).iter().enumerate() {
            jac.add_entry(
                self.output,
                self.input,
                (index, index),
                self.limiter.gain(at, index, input),
            );
        }
    }
}
