//! Coloured noise.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of an [`OrnsteinUhlenbeck`].
    #[serde(rename_all = "PascalCase")]
    pub struct OrnsteinUhlenbeckParams {
        /// The rate of return to the mean, in 1/s. Give one value, or one for each scalar.
        pub rate: Vec<f64>,
        /// The strength of the noise. Give one value, or one for each scalar.
        pub sigma: Vec<f64>,
        /// The value that the process returns to. Give one value, or one for each scalar.
        pub mean: Vec<f64> = vec![0.0],
        /// The width of the output.
        pub port_width: usize = 1,
    }
}

impl OrnsteinUhlenbeckParams {
    /// A scalar process about 0.
    pub fn new(rate: f64, sigma: f64) -> Self {
        Self::with_defaults(vec![rate], vec![sigma])
    }

    /// Sets `mean`, and widens the output to go with it.
    #[must_use]
    pub fn mean(self, mean: &[f64]) -> Self {
        Self { port_width: self.port_width.max(mean.len()), mean: mean.to_vec(), ..self }
    }

    setters!(port_width: usize);
}

/// `Noise/OrnsteinUhlenbeck`: dx = Rate (Mean − x) dt + Sigma dW, from 0, with a source of its own
/// for each scalar. Its variance tends to Sigma² / (2 Rate).
#[derive(Clone, Debug, PartialEq)]
pub struct OrnsteinUhlenbeck {
    /// `Out`
    pub output: State<[f64]>,
    noise: Noise<[f64]>,
    rates: Vec<f64>,
    sigmas: Vec<f64>,
    means: Vec<f64>,
}

impl SimObject for OrnsteinUhlenbeck {
    type Params = OrnsteinUhlenbeckParams;

    fn construct(params: Self::Params, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let output = creator.zero_state("Out", width)?;
        creator.expose(output)?;
        creator.set_pattern(output, output, Pattern::diagonal())?;
        Ok(Self {
            output,
            noise: creator.diagonal_noise("W", output, NoiseKind::Additive)?,
            rates: check::per_scalar("Rate", &params.rate, width, check::not_negative)?,
            sigmas: check::per_scalar("Sigma", &params.sigma, width, check::not_negative)?,
            means: check::per_scalar("Mean", &params.mean, width, check::finite)?,
        })
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let pulls = self.rates.iter().zip(&self.means).zip(at.get(self.output));
        dx.slice(self.output)
            .iter_mut()
            .zip(pulls)
            .for_each(|(slope, ((rate, mean), value))| *slope = rate * (mean - value));
    }

    #[inline]
    fn diffusion(&self, _: &Point, out: &mut Diffusion) {
        out.set(self.noise, &self.sigmas);
    }

    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        self.rates.iter().enumerate().for_each(|(index, rate)| {
            jac.add_entry(self.output, self.output, (index, index), -rate)
        });
    }
}
