//! A sampler.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`SampleHold`].
    #[serde(rename_all = "PascalCase")]
    pub struct SampleHoldParams {
        /// The time between samples, in s.
        pub period: f64,
        /// The time of the first sample, in s.
        pub offset: f64 = 0.0,
        /// Whether a sample takes the input from before the tick, which breaks a cycle of sampled
        /// objects.
        pub delayed: bool = false,
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl SampleHoldParams {
    /// A scalar sampler.
    pub fn new(period: f64) -> Self {
        Self::with_defaults(period)
    }

    setters!(offset: f64, delayed: bool, port_width: usize);
}

/// `Signal/SampleHold`: the input at the last tick, and 0 before the first.
///
/// ```
/// use simobject::library::{Clock, SampleHold, SampleHoldParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Clock>("clock", ())?;
/// model.add::<SampleHold>("sample", SampleHoldParams::new(0.5))?;
/// model.connect("clock.SimTime", "sample.In")?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.7)?;
/// assert_eq!(engine.read("sample.Out")?, [1.5]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("zero-order hold", "ZOH"))]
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
        check::ticks(creator, params.period, params.offset)?;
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
