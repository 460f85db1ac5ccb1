//! Sampled white noise.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::object::Random;
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Gaussian`].
    #[serde(rename_all = "PascalCase")]
    pub struct GaussianParams {
        /// The time between draws, in s.
        pub period: f64,
        /// The standard deviation of each draw. Give one value, or one for each scalar.
        pub standard_deviation: Vec<f64>,
        /// The mean. Give one value, or one for each scalar.
        pub mean: Vec<f64> = vec![0.0],
        /// The time of the first draw, in s.
        pub offset: f64 = 0.0,
        /// The width of the output.
        pub port_width: usize = 1,
    }
}

impl GaussianParams {
    /// Scalar noise about 0.
    pub fn new(period: f64, standard_deviation: f64) -> Self {
        Self::with_defaults(period, vec![standard_deviation])
    }

    setters!(mean: f64 => vec![mean], offset: f64, port_width: usize);
}

/// `Noise/Gaussian`: an independent normal draw for each scalar at each tick, held until the next.
///
/// It runs under every method. Before the first tick, and with the noise turned off, it is the mean.
///
/// ```
/// use simobject::library::{Gaussian, GaussianParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Gaussian>("noise", GaussianParams::new(0.01, 0.5).port_width(1000))?;
/// let mut engine = Engine::builder(model).seed(7).build()?;
/// engine.advance_to(0.01)?;
/// // The variance of 1000 draws has a standard error of 0.011.
/// let variance = engine.read("noise.Out")?.iter().map(|draw| draw * draw).sum::<f64>() / 1000.0;
/// assert!((variance - 0.25).abs() < 0.04);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "white noise")]
#[derive(Clone, Debug, PartialEq)]
pub struct Gaussian {
    /// `Out`
    pub output: Discrete<[f64]>,
    draws: Random,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl SimObject for Gaussian {
    type Params = GaussianParams;

    fn construct(params: GaussianParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let output = creator.zero_discrete("Out", width)?;
        creator.expose(output)?;
        creator.leave_unset(output)?;
        check::ticks(creator, params.period, params.offset)?;
        let deviations = &params.standard_deviation;
        Ok(Self {
            output,
            draws: creator.random("Draws")?,
            means: check::per_scalar("Mean", &params.mean, width, check::finite)?,
            deviations: check::per_scalar(
                "StandardDeviation",
                deviations,
                width,
                check::not_negative,
            )?,
        })
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        initial.set(self.output, &self.means)
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        for (index, (mean, deviation)) in self.means.iter().zip(&self.deviations).enumerate() {
            let draw = at.normal(self.draws);
            at.slice(self.output)[index] = mean + deviation * draw;
        }
        Ok(())
    }
}
