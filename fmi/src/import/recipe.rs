//! Unpacks and loads an FMU, and makes initialised instances of it.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};
use simobject::{Error, Result};
use tempfile::TempDir;

use super::archive::Archive;
use super::description::{Capabilities, Causality, Description, Kind, Variable, number};
use super::error::{FileError, RunError, choices};
use super::params::FmuParams;
use super::ports::Port;
use crate::ffi::binary::Binary;
use crate::ffi::instance::{Instance, Request};
use crate::standard::{DESCRIPTION_FILE, Interface, Numeric, RESOURCES, TOOL, Version};

/// An event that takes more rounds than this would take any number.
const MOST_ROUNDS: usize = 1000;

/// The binaries of our own FMUs, by their archives' tokens and checksums. They keep no global state
/// and stay in memory anyway, so a sweep loads each once.
static OWN_BINARIES: Mutex<BTreeMap<(String, u32), Arc<Binary>>> = Mutex::new(BTreeMap::new());

/// Where an instance starts. Each list has an entry for each port, with `None` for the FMU's own value.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub time: f64,
    pub inputs: Vec<Option<Vec<f64>>>,
    pub states: Vec<Option<Vec<f64>>>,
}

/// A value from `Parameters`.
enum Setting {
    Numbers(Numeric, Vec<f64>),
    Text(String),
}

/// All that it takes to make an instance. Each object has a copy of the files, so that not even an
/// FMU with global variables shares anything.
pub(super) struct Recipe {
    pub capabilities: Capabilities,
    pub inputs: Vec<Port>,
    /// What the object holds as states: the FMU's own, or in a co-simulation its outputs.
    pub states: Vec<Port>,
    /// Two recipes with one identity can take each other's saved states.
    pub identity: String,
    /// The instance's name, the token, and the location of the resources.
    arguments: [String; 3],
    settings: Vec<(u32, Setting)>,
    tolerance: Option<f64>,
    log_categories: Vec<String>,
    /// It is unloaded before its folder is removed.
    binary: Arc<Binary>,
    _folder: TempDir,
}

/// An FMU's file, and what has been read from it.
pub(super) struct Source<'a> {
    pub path: &'a Path,
    pub archive: Archive,
    pub description: &'a Description,
    pub capabilities: &'a Capabilities,
}

impl Recipe {
    pub fn new(
        name: &str,
        mut source: Source,
        params: &FmuParams,
        [inputs, states]: [Vec<Port>; 2],
    ) -> Result<Self> {
        let Source { path, description, capabilities, .. } = source;
        let settings = settings(description, &params.parameters)?;
        let (binary, folder) = load(&mut source).map_err(|error| error.of(path))?;
        let resources = location(description.version, &std::path::absolute(folder.path())?);
        let choices = (capabilities.interface, &params.parameters, params.step, params.tolerance);
        Ok(Self {
            capabilities: capabilities.clone(),
            inputs,
            states,
            identity: format!("{} {choices:?}", description.token),
            arguments: [name.to_owned(), description.token.clone(), resources],
            settings,
            tolerance: params.tolerance,
            log_categories: description.problem_categories.clone(),
            binary,
            _folder: folder,
        })
    }

    /// A new instance that is ready to step, and what its start asks for.
    pub fn start(&self, origin: &Origin) -> Result<(Instance, Request)> {
        let (interface, arguments) = (self.capabilities.interface, self.arguments.each_ref());
        let mut instance =
            Instance::new(self.binary.clone(), interface, arguments.map(String::as_str))?;
        // An FMU that cannot be asked for messages can still run.
        if let Err(failure) = instance.log(&self.log_categories) {
            if instance.has_failed() {
                return Err(failure.into());
            }
            log::debug!("{failure}");
        }
        for (reference, setting) in &self.settings {
            match setting {
                Setting::Numbers(numeric, values) => {
                    instance.set(*numeric, &[*reference], &mut values.clone())?
                }
                Setting::Text(text) => instance.set_string(*reference, text)?,
            }
        }
        for (port, values) in given(&self.states, &origin.states) {
            if port.is_exact {
                port.write(&mut instance, values)?;
            } else if interface == Interface::CoSimulation {
                return Err(RunError::Calculated(port.name.clone()).into());
            }
        }
        instance.enter_initialization(origin.time, self.tolerance)?;
        self.write_inputs(&mut instance, &origin.inputs)?;
        instance.exit_initialization()?;
        let request = match interface {
            Interface::ModelExchange => finish_event(&mut instance)?,
            Interface::CoSimulation => Request::default(),
        };
        Ok((instance, request))
    }

    pub fn write_inputs(&self, instance: &mut Instance, inputs: &[Option<Vec<f64>>]) -> Result<()> {
        given(&self.inputs, inputs).try_for_each(|(port, values)| port.write(instance, values))
    }

    /// The values of [`states`](Self::states), port by port.
    pub fn read_states(&self, instance: &mut Instance) -> Result<Vec<Vec<f64>>> {
        self.states.iter().map(|port| port.values(instance)).collect()
    }
}

fn given<'a>(
    ports: &'a [Port],
    values: &'a [Option<Vec<f64>>],
) -> impl Iterator<Item = (&'a Port, &'a [f64])> {
    ports.iter().zip(values).filter_map(|(port, values)| Some((port, values.as_deref()?)))
}

/// Iterates an instance that is in event mode, and lets its time go on.
pub(super) fn finish_event(instance: &mut Instance) -> Result<Request> {
    for _ in 0..MOST_ROUNDS {
        let request = instance.update()?;
        if request.terminates || !request.needs_event {
            // The last row of a run that ends here is evaluated like any other.
            instance.enter_continuous_mode()?;
            return Ok(request);
        }
    }
    Err(RunError::EndlessEvent(MOST_ROUNDS).into())
}

fn load(source: &mut Source) -> Result<(Arc<Binary>, TempDir), FileError> {
    let Source { archive, description, capabilities, .. } = source;
    let path = archive.binary(description.version, &capabilities.identifier)?;
    let own_binaries = || OWN_BINARIES.lock().unwrap_or_else(PoisonError::into_inner);
    // Windows cannot remove the file of a loaded library.
    let is_shared = cfg!(unix) && description.tool.split(' ').next() == Some(TOOL);
    let key = is_shared.then(|| (description.token.clone(), archive.checksum));
    let loaded = key.as_ref().and_then(|key| own_binaries().get(key).cloned());
    let binaries = path.trim_end_matches(|c| c != '/');
    let folder = archive.unpack(|name| {
        let is_resource = name.split('/').next() == Some(RESOURCES) && name != RESOURCES;
        is_resource || name == DESCRIPTION_FILE || (loaded.is_none() && name.starts_with(binaries))
    })?;
    if let Some(binary) = loaded {
        return Ok((binary, folder));
    }
    let binary =
        Binary::load(&folder.path().join(&path), description.version).map_err(|error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string);
            FileError::Unloadable(cause.unwrap_or_else(|| error.to_string()))
        })?;
    let binary = Arc::new(binary);
    own_binaries().extend(key.map(|key| (key, binary.clone())));
    Ok((binary, folder))
}

/// How a version is told where the resources of the FMU in `folder` are.
fn location(version: Version, folder: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'_').remove(b'.');
    let path = folder.join(RESOURCES).display().to_string();
    match version {
        Version::Fmi2 => {
            let path = path.replace(MAIN_SEPARATOR, "/");
            format!("file:///{}", percent_encode(path.trim_start_matches('/').as_bytes(), ESCAPED))
        }
        Version::Fmi3 => format!("{path}{MAIN_SEPARATOR}"),
    }
}

fn settings(description: &Description, given: &[(String, String)]) -> Result<Vec<(u32, Setting)>> {
    let variables = &description.variables;
    let mut settings = Vec::new();
    for (position, (name, text)) in given.iter().enumerate() {
        let refuse =
            |problem: &str| Error::parameter("Parameters", format!("sets `{name}`{problem}"));
        if given[..position].iter().any(|(other, _)| other == name) {
            return Err(refuse(" twice"));
        }
        let Some(variable) = variables.iter().find(|variable| variable.name == *name) else {
            let known = variables.iter().filter(|it| it.is_settable).map(|it| &*it.name);
            return Err(
                refuse(", which is no parameter of the FMU").with_help(choices(name, known))
            );
        };
        let setting = setting(variable, text).map_err(|problem| refuse(&problem))?;
        settings.push((variable.reference, setting));
    }
    Ok(settings)
}

/// The error goes on from "sets `name`".
fn setting(variable: &Variable, text: &str) -> Result<Setting, String> {
    let numeric = match (variable.causality, variable.kind) {
        (Causality::Input, _) => return Err(", which is an input: connect it instead".into()),
        (Causality::Structural, _) => {
            return Err(", but structural parameters keep their start values".into());
        }
        _ if !variable.is_settable => {
            return Err(", which the FMU calculates or holds constant".into());
        }
        (_, Kind::Number(numeric)) if variable.width > 0 => numeric,
        (_, Kind::Text) if variable.width == 1 => return Ok(Setting::Text(text.to_owned())),
        _ => return Err(", whose type is not supported".into()),
    };
    let fits = |value: &f64| {
        numeric
            .whole_range()
            .is_none_or(|[least, most]| value.fract() == 0.0 && (least..=most).contains(value))
    };
    let values: Option<Vec<f64>> = text.split(',').map(|item| number(item).filter(fits)).collect();
    match values.filter(|values| values.len() == variable.width) {
        Some(values) => Ok(Setting::Numbers(numeric, values)),
        None => Err(format!(
            " to `{text}`, but it takes {} of type {numeric:?}",
            match variable.width {
                1 => "one value".to_owned(),
                width => format!("{width} values"),
            }
        )),
    }
}
