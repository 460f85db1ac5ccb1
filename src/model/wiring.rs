//! Gives inputs their sources.

use super::Model;
use crate::error::Result;
use crate::object::interface::{InputKind, Space};
use crate::system::{Found, PortRef, WiringError};

impl Model {
    /// Wires an output to an input, each named `object.Port`.
    pub fn connect(&mut self, output: &str, input: &str) -> Result<()> {
        let input = self.find(Space::Input, input).map_err(|error| {
            let is_swapped =
                self.find(Space::Output, input).is_ok() && self.find(Space::Input, output).is_ok();
            if is_swapped {
                error.with_help("name the output first, and then the input")
            } else {
                error
            }
        })?;
        let found = self.find(Space::Output, output).map_err(|error| {
            let is_output = |part: &str| self.find(Space::Output, part.trim()).is_ok();
            if output.split([',', '+', ';']).all(is_output) {
                error.with_help("connect each output by itself: a summed input adds up its wires")
            } else {
                error
            }
        })?;
        self.join(found.port, input)
    }

    /// Gives an input a constant value, which the host can change later. A summed input adds it
    /// to its wires. A second call replaces the value.
    pub fn set_input(&mut self, input: &str, values: &[f64]) -> Result<()> {
        let found = self.find(Space::Input, input)?;
        for &port in self.directory.ports(&found) {
            self.directory.check_values(port, values)?;
            self.check_free(port, self.inputs[self.input_index(port)].is_wired)?;
        }
        for &port in self.directory.ports(&found) {
            let index = self.input_index(port);
            self.inputs[index].constant = Some(self.constants.len());
            self.inputs[index].is_explicit = true;
            self.constants.extend_from_slice(values);
        }
        Ok(())
    }

    /// The constant that `set_input` has given an input, and whether the input is summed.
    pub(crate) fn constant_of(&self, input: &str) -> Result<(Option<&[f64]>, bool)> {
        let port = self.find(Space::Input, input)?.port;
        let draft = self.inputs[self.input_index(port)];
        let constant = draft.constant.filter(|_| draft.is_explicit);
        let values = constant.map(|at| &self.constants[at..][..self.directory.width(port)]);
        Ok((values, self.is_summed(port)))
    }

    pub(super) fn join(&mut self, output: PortRef, inputs: Found) -> Result<()> {
        let directory = &self.directory;
        for &input in directory.ports(&inputs) {
            let (from, to) = (directory.width(output), directory.width(input));
            if from != to {
                let [output, input] = [output, input].map(|port| directory.culprit(port));
                return Err(WiringError::WidthMismatch { output, from, input, to }.into());
            }
            let draft = self.inputs[self.input_index(input)];
            self.check_free(input, draft.is_wired || draft.is_explicit)?;
        }
        for &input in directory.ports(&inputs) {
            let index = self.input_index(input);
            self.inputs[index].is_wired = true;
            self.wires.push((index, output));
        }
        Ok(())
    }

    fn is_summed(&self, input: PortRef) -> bool {
        self.directory.interface(input.object).inputs[input.index].kind == InputKind::Summed
    }

    fn check_free(&self, input: PortRef, has_source: bool) -> Result<()> {
        if !has_source || self.is_summed(input) {
            return Ok(());
        }
        let wire = self.wires.iter().find(|(index, _)| *index == self.input_index(input));
        let input = self.directory.culprit(input);
        let error = match wire {
            Some(&(_, output)) => {
                WiringError::AlreadyWired { input, output: self.directory.culprit(output) }
            }
            None => WiringError::AlreadyConstant { input },
        };
        Err(error.into())
    }
}
