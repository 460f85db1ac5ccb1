//! What an `Fmu` is made from.

use std::fmt::Display;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::standard::Interface;

/// The parameters of an [`Fmu`](crate::Fmu). In a scenario they have these names in PascalCase.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[must_use]
pub struct FmuParams {
    pub(super) file: PathBuf,
    pub(super) interface: Option<Interface>,
    pub(super) step: Option<f64>,
    #[serde(default, deserialize_with = "assignments")]
    pub(super) parameters: Vec<(String, String)>,
    #[serde(default)]
    pub(super) outputs: Vec<String>,
    pub(super) tolerance: Option<f64>,
    pub(super) size_limit: Option<u64>,
}

impl FmuParams {
    /// The FMU in this file, with its own start values.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            interface: None,
            step: None,
            parameters: Vec::new(),
            outputs: Vec::new(),
            tolerance: None,
            size_limit: None,
        }
    }

    /// Chooses how it runs. If the FMU has both, the default is co-simulation with a
    /// [`step`](Self::step), and model exchange without.
    pub fn interface(self, interface: Interface) -> Self {
        Self { interface: Some(interface), ..self }
    }

    /// Sets the time between the ticks of a co-simulation. The default is the FMU's `stepSize`.
    pub fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Sets a parameter or a start value, by its name in the FMU. The value is a number, a Boolean,
    /// a string, or an array's numbers with commas between them.
    pub fn parameter(mut self, name: &str, value: impl Display) -> Self {
        self.parameters.retain(|(other, _)| other != name);
        self.parameters.push((name.to_owned(), value.to_string()));
        self
    }

    /// Makes a local variable an output too. It is named as in the FMU, or as its port will be.
    pub fn output(mut self, name: &str) -> Self {
        self.outputs.push(name.to_owned());
        self
    }

    /// Sets the relative tolerance of the FMU's own solvers.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Sets how many MiB the FMU may unpack to. The default is 1024.
    pub fn size_limit(self, mebibytes: u64) -> Self {
        Self { size_limit: Some(mebibytes), ..self }
    }
}

/// Reads `name=value; name=value`.
fn assignments<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, String)>, D::Error> {
    let read = |item: &str| match item.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
        None => Err(serde::de::Error::custom(format!(
            "`{}` has no `=`; write name=value, with `;` between several",
            item.trim()
        ))),
    };
    String::deserialize(deserializer)?
        .split(';')
        .filter(|item| !item.trim().is_empty())
        .map(read)
        .collect()
}
