//! A weighted sum.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Sum`].
    #[serde(rename_all = "PascalCase")]
    pub struct SumParams {
        /// A factor for each input.
        pub weights: Vec<f64> = vec![1.0, 1.0],
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl Default for SumParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl SumParams {
    /// A sum of scalars: `[1.0, -1.0]` makes a difference.
    pub fn new(weights: impl Into<Vec<f64>>) -> Self {
        Self { weights: weights.into(), ..Self::with_defaults() }
    }

    setters!(port_width: usize);
}

/// `Math/Sum`: its inputs, each times its weight, added up.
#[derive(Clone, Debug, PartialEq)]
pub struct Sum {
    /// `In1`, `In2`, …
    pub inputs: Vec<Input<[f64]>>,
    /// `Out`
    pub output: Output<[f64]>,
    weights: Vec<f64>,
}

impl SimObject for Sum {
    type Params = SumParams;

    fn construct(
        SumParams { weights, port_width }: SumParams,
        creator: &mut Creator,
    ) -> Result<Self> {
        if weights.is_empty() || !weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::parameter("Weights", "must be one or more finite numbers"));
        }
        let output = creator.output_slice("Out", check::count("PortWidth", port_width)?)?;
        let inputs = creator.indexed("In", weights.len(), |creator, name, _| {
            let input = creator.input_slice(name, port_width)?;
            creator.set_pattern(output, input, Pattern::diagonal()).map(|()| input)
        })?;
        Ok(Self { inputs, output, weights })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let sums = out.slice(self.output);
        for (&input, weight) in self.inputs.iter().zip(&self.weights) {
            sums.iter_mut().zip(at.get(input)).for_each(|(sum, term)| *sum += weight * term);
        }
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        self.inputs
            .iter()
            .zip(&self.weights)
            .for_each(|(&input, &weight)| jac.add_diagonal(self.output, input, weight));
    }
}
