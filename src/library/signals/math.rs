//! Blocks that treat each scalar of a signal alike.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a block that has only a width.
    #[serde(rename_all = "PascalCase")]
    pub struct WidthParams {
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl Default for WidthParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl WidthParams {
    /// Ports of this width.
    pub fn new(port_width: usize) -> Self {
        Self { port_width }
    }
}

parameters! {
    /// The parameters of a [`Gain`].
    #[serde(rename_all = "PascalCase")]
    pub struct GainParams {
        /// The factor. Give one value, or one for each scalar.
        pub gain: Vec<f64>,
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl GainParams {
    /// A scalar gain.
    pub fn new(gain: f64) -> Self {
        Self::with_defaults(vec![gain])
    }

    setters!(port_width: usize);
}

/// `Math/Gain`: the input times a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Gain {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Output<[f64]>,
    gains: Vec<f64>,
}

impl SimObject for Gain {
    type Params = GainParams;

    fn construct(params: GainParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let (input, output) =
            (creator.input_slice("In", width)?, creator.output_slice("Out", width)?);
        creator.set_pattern(output, input, Pattern::diagonal())?;
        Ok(Self {
            input,
            output,
            gains: check::per_scalar("Gain", &params.gain, width, check::finite)?,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        for ((output, input), gain) in
            out.slice(self.output).iter_mut().zip(at.get(self.input)).zip(&self.gains)
        {
            *output = gain * input;
        }
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        for (index, &gain) in self.gains.iter().enumerate() {
            jac.add_entry(self.output, self.input, (index, index), gain);
        }
    }
}

type InputAndState = (Input<[f64]>, State<[f64]>);

/// Declares an input `In`, and a state `Out` of the same width that is also an output.
fn input_and_state(creator: &mut Creator, width: usize) -> Result<InputAndState> {
    let input = creator.input_slice("In", check::count("PortWidth", width)?)?;
    let state = creator.state_slice("Out", &vec![0.0; width])?;
    creator.expose(state)?;
    creator.set_pattern(state, input, Pattern::diagonal())?;
    Ok((input, state))
}

/// `Math/Integrator`: the integral of the input, from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Integrator {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: State<[f64]>,
}

impl SimObject for Integrator {
    type Params = WidthParams;

    fn construct(params: WidthParams, creator: &mut Creator) -> Result<Self> {
        let (input, output) = input_and_state(creator, params.port_width)?;
        creator.set_pattern(output, output, Pattern::zero())?;
        Ok(Self { input, output })
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.output, at.get(self.input));
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.output, self.input, 1.0);
    }
}

parameters! {
    /// The parameters of a [`LowPass`].
    #[serde(rename_all = "PascalCase")]
    pub struct LowPassParams {
        /// The rate r in y' = r (u − y), in 1/s.
        pub convergence_ratio: f64,
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl LowPassParams {
    /// A scalar filter.
    pub fn new(convergence_ratio: f64) -> Self {
        Self::with_defaults(convergence_ratio)
    }

    setters!(port_width: usize);
}

/// `Math/LowPass`: y' = r (u − y), where y starts at u unless the model says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct LowPass {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: State<[f64]>,
    ratio: f64,
}

impl SimObject for LowPass {
    type Params = LowPassParams;

    fn construct(params: LowPassParams, creator: &mut Creator) -> Result<Self> {
        let ratio = check::not_negative("ConvergenceRatio", params.convergence_ratio)?;
        let (input, output) = input_and_state(creator, params.port_width)?;
        creator.leave_unset(output)?;
        creator.set_pattern(output, output, Pattern::diagonal())?;
        Ok(Self { input, output, ratio })
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        initial.get(self.input).map_or(Ok(()), |input| initial.set(self.output, input))
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        for ((rate, input), output) in
            dx.slice(self.output).iter_mut().zip(at.get(self.input)).zip(at.get(self.output))
        {
            *rate = self.ratio * (input - output);
        }
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.output, self.input, self.ratio);
        jac.add_diagonal(self.output, self.output, -self.ratio);
    }
}
