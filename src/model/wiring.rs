//! Gives inputs their sources.

use super::Model;
use crate::error::Result;
use crate::object::interface::{InputKind, Space};
use crate::system::{Found, PortRef, Tap, WiringError};

impl Model {
    /// Wires an output to an input, each named `object.Port`. With `object.Port[2]` as the output,
    /// the wire takes that one scalar, counted from 0.
    ///
    /// # Errors
    ///
    /// - [`UnknownName`](crate::ErrorKind::UnknownName) if either port does not exist.
    /// - [`WidthMismatch`](crate::ErrorKind::WidthMismatch) if their widths differ.
    /// - [`AlreadyWired`](crate::ErrorKind::AlreadyWired) if the input has a source, and is not summed.
    pub fn connect(&mut self, output: &str, input: &str) -> Result<()> {
        let input = self.find_input(input).map_err(|error| {
            let is_swapped = self.find_tap(input).is_ok() && self.find_input(output).is_ok();
            if is_swapped {
                error.with_help("name the output first, and then the input")
            } else {
                error
            }
        })?;
        let tap = self.find_tap(output).map_err(|error| {
            let is_output = |part: &str| self.find_tap(part.trim()).is_ok();
            if output.split([',', '+', ';']).all(is_output) {
                error.with_help("connect each output by itself: a summed input adds up its wires")
            } else {
                error
            }
        })?;
        self.join(tap, input)
    }

    fn find_input(&self, name: &str) -> Result<Found> {
        self.find(Space::Input, name).map_err(|error| match split_index(name) {
            Some((whole, _)) if self.find(Space::Input, whole).is_ok() => {
                error.with_help("an input is fed as a whole; join scalars with `Signal/Mux`")
            }
            _ => error,
        })
    }

    /// Looks an output or one of its scalars up.
    pub(super) fn find_tap(&self, name: &str) -> Result<Tap> {
        let find = |name| self.find(Space::Output, name).map(|found| self.directory.tap(found));
        match split_index(name) {
            Some((whole, index)) => self.directory.narrow(find(whole)?, index),
            None => find(name),
        }
    }

    /// Gives an input a constant value, which the host can change later. A summed input adds it
    /// to its wires. A second call replaces the value.
    ///
    /// # Errors
    ///
    /// If there is no such input, the values do not fit it, or it has a wire and is not summed.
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

    /// Whether `set_input` has given a constant to an input that can take no second source.
    pub(crate) fn is_taken_by_constant(&self, input: &str) -> Result<bool> {
        let is_taken = |&port: &PortRef| {
            self.inputs[self.input_index(port)].is_explicit && !self.is_summed(port)
        };
        Ok(self.directory.ports(&self.find_input(input)?).iter().any(is_taken))
    }

    /// As `set_input`, but adds the values to any constant that an earlier call has given.
    pub(crate) fn add_to_input(&mut self, input: &str, values: &[f64]) -> Result<()> {
        let found = self.find(Space::Input, input)?;
        let indices =
            self.directory.ports(&found).iter().map(|&port| (port, self.input_index(port)));
        let earlier: Vec<_> =
            indices.map(|(port, index)| (port, index, self.inputs[index])).collect();
        self.set_input(input, values)?;
        for (port, index, draft) in earlier.into_iter().filter(|(.., draft)| draft.is_explicit) {
            let (Some(old), Some(new)) = (draft.constant, self.inputs[index].constant) else {
                continue;
            };
            (0..values.len()).for_each(|at| self.constants[new + at] += self.constants[old + at]);
            self.directory.check_values(port, &self.constants[new..][..values.len()])?;
        }
        Ok(())
    }

    pub(super) fn join(&mut self, output: Tap, inputs: Found) -> Result<()> {
        let directory = &self.directory;
        for &input in directory.ports(&inputs) {
            let (from, to) = (directory.tap_width(output), directory.width(input));
            if from != to {
                let (output, input) = (directory.tap_culprit(output), directory.culprit(input));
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
                WiringError::AlreadyWired { input, output: self.directory.tap_culprit(output) }
            }
            None => WiringError::AlreadyConstant { input },
        };
        Err(error.into())
    }
}

/// Splits `object.Port[2]` into the port's name and the index.
fn split_index(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix(']')?.rsplit_once('[')
}
