//! A difference quotient over the step.

use serde::{Deserialize, Serialize};

use super::math::WidthParams;
use crate::library::check;
use crate::object::Time;
use crate::prelude::*;

/// The last accepted point, and the quotient that led there.
#[derive(Debug, Serialize, Deserialize)]
struct Last {
    time: Option<f64>,
    inputs: Vec<f64>,
    quotients: Vec<f64>,
}

// The derived `clone_from` would allocate.
impl Clone for Last {
    fn clone(&self) -> Self {
        Self { time: self.time, inputs: self.inputs.clone(), quotients: self.quotients.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.time = other.time;
        self.inputs.clone_from(&other.inputs);
        self.quotients.clone_from(&other.quotients);
    }
}

impl Last {
    /// Gives the time since the last accepted point, unless that is only rounding error.
    fn elapsed(&self, time: f64) -> Option<f64> {
        self.time
            .map(|last| time - last)
            .filter(|elapsed| *elapsed > 8.0 * f64::EPSILON * time.abs())
    }
}

/// `Math/Derivative`: the difference quotient of the input since the last accepted step.
///
/// At that step's own time it holds the last quotient, which at first is 0. Its accuracy follows
/// the step and not the tolerances, so limit the step or fix it. Two in a row give a second
/// derivative only at the ends of equal steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Derivative {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Output<[f64]>,
    last: Memory<Last>,
}

impl SimObject for Derivative {
    type Params = WidthParams;

    fn construct(params: WidthParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        let (input, output) =
            (creator.input_slice("In", width)?, creator.output_slice("Out", width)?);
        creator.set_pattern(output, input, Pattern::diagonal())?;
        let last = Last { time: None, inputs: vec![0.0; width], quotients: vec![0.0; width] };
        Ok(Self { input, output, last: creator.memory("Last", last)? })
    }

    /// Takes a new base point at the start and after a jump, so that a jump gives no slope.
    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        let (time, inputs, last) = (Some(at.time()), at.get(self.input), at.memory(self.last));
        if last.time != time || last.inputs != inputs {
            let last = at.memory_mut(self.last);
            last.time = time;
            last.inputs.copy_from_slice(inputs);
        }
        Ok(())
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let last = at.memory(self.last);
        let Some(elapsed) = last.elapsed(at.time()) else {
            return out.set(self.output, &last.quotients);
        };
        for ((quotient, new), old) in
            out.slice(self.output).iter_mut().zip(at.get(self.input)).zip(&last.inputs)
        {
            *quotient = (new - old) / elapsed;
        }
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        let (time, inputs) = (at.time(), at.get(self.input));
        let last = at.memory_mut(self.last);
        if let Some(elapsed) = last.elapsed(time) {
            for ((quotient, new), old) in last.quotients.iter_mut().zip(inputs).zip(&last.inputs) {
                *quotient = (new - old) / elapsed;
            }
        }
        last.time = Some(time);
        last.inputs.copy_from_slice(inputs);
        Ok(())
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let last = at.memory(self.last);
        // At the last step's own time the quotient is held.
        let per_time = last.elapsed(at.time()).map_or(0.0, f64::recip);
        jac.add_diagonal(self.output, self.input, per_time);
        for (index, (new, old)) in at.get(self.input).iter().zip(&last.inputs).enumerate() {
            jac.add_entry(self.output, Time, (index, 0), (old - new) * per_time * per_time);
        }
    }
}
