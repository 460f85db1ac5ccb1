//! Keeps a command's outputs from replacing its inputs, or one another.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::archive::path::resolve;
use crate::error::{Error, ErrorKind, Result};

/// A file, and what the command does with it.
#[derive(Clone)]
struct Usage {
    role: &'static str,
    path: PathBuf,
    /// The parameter that names it, if a scenario does.
    parameter: Option<String>,
}

/// The files that a command uses. Each output is checked against those that were added before it.
#[derive(Clone, Default)]
pub(super) struct Files(Vec<Usage>);

impl Files {
    pub fn input(&mut self, role: &'static str, path: &Path) {
        self.0.push(Usage { role, path: path.to_owned(), parameter: None });
    }

    /// Adds those of a scenario's named files that exist.
    pub fn named_inputs(&mut self, named: Vec<(String, PathBuf)>) {
        for (parameter, path) in named {
            if path.is_file() && self.0.iter().all(|known| known.path != path) {
                self.0.push(Usage { role: "input", path, parameter: Some(parameter) });
            }
        }
    }

    /// Adds an output, unless it is a file that is in use already.
    pub fn output(&mut self, role: &'static str, path: &Path) -> Result<()> {
        let resolved = resolve(path);
        let handle = handle_of(path);
        // Only handles show that two hard links lead to one file.
        let is_same = |other: &&Usage| match &handle {
            Some(handle) => handle_of(&other.path).is_some_and(|other| other == *handle),
            None => resolve(&other.path) == resolved,
        };
        if let Some(other) = self.0.iter().find(is_same) {
            return Err(clash(&format!("the {role}, `{}`,", path.display()), other));
        }
        self.input(role, path);
        Ok(())
    }

    /// Refuses a standard output that the shell has redirected to one of the files.
    pub fn check_standard_output(&self) -> Result<()> {
        let Ok(stdout) = Handle::stdout() else { return Ok(()) };
        let is_same = |other: &&Usage| handle_of(&other.path).is_some_and(|other| other == stdout);
        match self.0.iter().find(is_same) {
            Some(other) => Err(clash("standard output", other)),
            None => Ok(()),
        }
    }
}

/// Opens only regular files, because opening a pipe would block or end it.
fn handle_of(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn clash(output: &str, other: &Usage) -> Error {
    let message = format!("{output} is the {} file itself", other.role);
    let help = match &other.parameter {
        Some(parameter) => format!("`{parameter}` reads it, so name another file"),
        None => "name another file".to_owned(),
    };
    Error::new(ErrorKind::InvalidSetting, message).with_help(help)
}
