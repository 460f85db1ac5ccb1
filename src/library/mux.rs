//! Joins signals into one.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::check;
use crate::prelude::*;

/// The parameters of a [`Mux`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct MuxParams {
    /// The number of inputs.
    pub num_input: usize,
    /// The width of each input, by its number from 1. Those left out have a width of 1.
    #[serde(rename = "InPortWidth#", default)]
    pub in_port_widths: BTreeMap<usize, usize>,
    /// The width of the output. If given, it must be the sum of the inputs' widths.
    pub port_width: Option<usize>,
}

impl MuxParams {
    /// One input for each of these widths.
    pub fn new(widths: &[usize]) -> Self {
        Self {
            num_input: widths.len(),
            in_port_widths: (1..).zip(widths.iter().copied()).collect(),
            port_width: None,
        }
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
