//! A limiter.

use super::limit_guards::LimitGuards;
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
    limits: Vec<(f64, f64)>,
    guards: LimitGuards,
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
        Ok(Self { input, output, guards: LimitGuards::new(&limits, creator)?, limits })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        for ((output, input), &(min, max)) in
            out.slice(self.output).iter_mut().zip(at.get(self.input)).zip(&self.limits)
        {
            *output = input.clamp(min, max);
        }
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        self.guards.write(at.get(self.input), &self.limits, guards);
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        for (index, (input, &(min, max))) in at.get(self.input).iter().zip(&self.limits).enumerate()
        {
            jac.add_entry(
                self.output,
                self.input,
                (index, index),
                f64::from((min..=max).contains(input) && min < max),
            );
        }
    }
}
