//! Gives inputs their sources.

use super::{Found, Model, PortRef};
use crate::error::{ErrorKind, Result};
use crate::object::interface::{InputKind, Space};

#[derive(Clone, Copy)]
pub(super) struct InputDraft {
    /// Where its constant or default starts among the model's constants.
    pub constant: Option<usize>,
    /// The constant was set by the model, and is no default.
    pub is_explicit: bool,
    pub is_wired: bool,
}

impl InputDraft {
    pub fn new(default: Option<usize>) -> Self {
        Self { constant: default, is_explicit: false, is_wired: false }
    }
}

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
                let message = format!(
                    "`{}` has a width of {from}, but `{}` has a width of {to}",
                    directory.path(output),
                    directory.path(input)
                );
                return Err(directory
                    .port_error(input, ErrorKind::WidthMismatch, message)
                    .with_help("a wire joins ports of the same width"));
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

    pub(super) fn input_index(&self, input: PortRef) -> usize {
        self.drafts[input.object].first_input + input.index
    }

    fn is_summed(&self, input: PortRef) -> bool {
        self.directory.interface(input.object).inputs[input.index].kind == InputKind::Summed
    }

    fn check_free(&self, input: PortRef, has_source: bool) -> Result<()> {
        if !has_source || self.is_summed(input) {
            return Ok(());
        }
        let wire = self.wires.iter().find(|(index, _)| *index == self.input_index(input));
        let source = match wire {
            Some(&(_, output)) => format!("wired to `{}`", self.directory.path(output)),
            None => "set to a constant".to_owned(),
        };
        let message = format!("`{}` is already {source}", self.directory.path(input));
        Err(self
            .directory
            .port_error(input, ErrorKind::AlreadyWired, message)
            .with_help("only a summed input takes more than one source"))
    }
}
