//! Joins signals into one.

use std::collections::BTreeMap;

use crate::library::check;
use crate::library::parameters::parameters;
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Mux`].
    #[serde(rename_all = "PascalCase")]
    pub struct MuxParams {
        /// The number of inputs.
        pub num_input: usize,
        /// The width of each input by its number: `InPortWidth1`, `InPortWidth2`, …. Those left out
        /// have a width of 1.
        #[serde(rename = "InPortWidth#")]
        pub in_port_widths: BTreeMap<usize, usize> = BTreeMap::new(),
        /// The width of the output. If given, it must be the sum of the inputs' widths.
        pub port_width: Option<usize> = None,
    }
}

impl MuxParams {
    /// One input for each of these widths.
    pub fn new(widths: &[usize]) -> Self {
        let in_port_widths = (1..).zip(widths.iter().copied()).collect();
        Self { in_port_widths, ..Self::with_defaults(widths.len()) }
    }
}

/// `Signal/Mux`: its inputs, one after another.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mux {
    /// `In1`, `In2`, …
    pub inputs: Vec<Input<[f64]>>,
    /// `Out`
    pub output: Output<[f64]>,
}

impl SimObject for Mux {
    type Params = MuxParams;

    fn construct(params: MuxParams, creator: &mut Creator) -> Result<Self> {
        let count = check::count("NumInput", params.num_input)?;
        for (number, &width) in &params.in_port_widths {
            let name = format!("InPortWidth{number}");
            if !(1..=count).contains(number) {
                return Err(Error::parameter(
                    &name,
                    format!("is for no input: they are numbered 1 to {count}"),
                ));
            }
            check::count(&name, width)?;
        }
        let inputs = creator.indexed("In", count, |creator, name, index| {
            creator.input_slice(name, params.in_port_widths.get(&(index + 1)).copied().unwrap_or(1))
        })?;
        let width: usize = inputs.iter().map(|input| input.width()).sum();
        if let Some(given) = params.port_width.filter(|&given| given != width) {
            let problem = format!("is {given}, but the inputs' widths add up to {width}");
            return Err(Error::parameter("PortWidth", problem));
        }
        let (output, mut first) = (creator.output_slice("Out", width)?, 0);
        for &input in &inputs {
            creator.set_pattern(
                output,
                input,
                Pattern::entries((0..input.width()).map(|index| (first + index, index))),
            )?;
            first += input.width();
        }
        Ok(Self { inputs, output })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let scalars = self.inputs.iter().flat_map(|&input| at.get(input));
        out.slice(self.output).iter_mut().zip(scalars).for_each(|(output, input)| *output = *input);
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        let mut first = 0;
        for &input in &self.inputs {
            (0..input.width())
                .for_each(|index| jac.add_entry(self.output, input, (first + index, index), 1.0));
            first += input.width();
        }
    }
}
