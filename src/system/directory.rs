//! Finds objects and ports by name, and names them in messages.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::WiringError;
use crate::base::sort;
use crate::error::{Culprit, Error, ErrorKind, Result, suggest};
use crate::object::interface::{Interface, Space};

/// Objects of one type that declared the same.
pub(crate) struct Kind {
    pub type_name: String,
    pub interface: Arc<Interface>,
    /// For each name space, its public indices in the order of their names.
    sorted: [Vec<usize>; 3],
}

impl Kind {
    pub fn new(type_name: String, interface: Arc<Interface>) -> Self {
        let sorted = Space::ALL.map(|space| {
            let mut indices: Vec<usize> = interface.public(space).collect();
            sort::sort_by_key(&mut indices, |&index| interface.entry(space, index).0);
            indices
        });
        Self { type_name, interface, sorted }
    }

    pub fn find(&self, space: Space, name: &str) -> Option<usize> {
        let sorted = &self.sorted[space as usize];
        let found =
            sorted.binary_search_by_key(&name, |&index| self.interface.entry(space, index).0);
        found.ok().map(|position| sorted[position])
    }
}

pub(crate) struct ObjectEntry {
    pub name: Arc<str>,
    pub batch: usize,
    pub member: usize,
}

/// A state or a port of one object. Objects are numbered in the order that they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PortRef {
    pub object: usize,
    pub space: Space,
    pub index: usize,
}

/// What a name stands for. An exported input may stand for more ports than `port`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Found {
    pub port: PortRef,
    pub export: Option<usize>,
}

impl From<PortRef> for Found {
    fn from(port: PortRef) -> Self {
        Self { port, export: None }
    }
}

/// Where a wire starts: at a whole port, or at one of its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tap {
    pub port: PortRef,
    pub scalar: Option<u32>,
}

impl From<PortRef> for Tap {
    fn from(port: PortRef) -> Self {
        Self { port, scalar: None }
    }
}

#[derive(Default)]
pub(crate) struct Directory {
    pub objects: Vec<ObjectEntry>,
    pub kinds: Vec<Kind>,
    index_of: HashMap<Arc<str>, usize>,
    /// For each assembly, its ports as indices into `exports`.
    pub assemblies: HashMap<String, BTreeMap<(Space, String), usize>>,
    pub exports: Vec<Vec<PortRef>>,
    /// For each export that is one scalar of its output, which that is.
    pub exported_scalars: HashMap<usize, u32>,
}

impl Directory {
    pub fn add_object(&mut self, name: &str, batch: usize, member: usize) -> usize {
        let (name, index): (Arc<str>, _) = (name.into(), self.objects.len());
        self.index_of.insert(name.clone(), index);
        self.objects.push(ObjectEntry { name, batch, member });
        index
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.index_of.contains_key(name) || self.assemblies.contains_key(name)
    }

    pub fn kind(&self, object: usize) -> &Kind {
        &self.kinds[self.objects[object].batch]
    }

    pub fn interface(&self, object: usize) -> &Interface {
        &self.kind(object).interface
    }

    pub fn find_object(&self, name: &str) -> Result<usize> {
        self.index_of.get(name).copied().ok_or_else(|| {
            let known = self.objects.iter().map(|object| &*object.name);
            let help = suggest(name, "the objects are", known);
            WiringError::UnknownObject { name: name.to_owned(), help }.into()
        })
    }

    /// Finds `object.Port` in the first of `spaces` that has it.
    pub fn find(&self, spaces: &[Space], name: &str) -> Result<Found> {
        let Some((owner, port)) = name.split_once('.') else {
            return Err(WiringError::NotAPath { name: name.to_owned() }.into());
        };
        if let Some(exported) = self.assemblies.get(owner) {
            let find =
                |space: &Space| exported.iter().find(|(key, _)| key.0 == *space && key.1 == port);
            let Some((_, &export)) = spaces.iter().find_map(find) else {
                let known =
                    exported.keys().filter(|key| spaces.contains(&key.0)).map(|key| &*key.1);
                return Err(unknown_port(spaces, name, &format!("the assembly `{owner}`"), known));
            };
            return Ok(Found { port: self.exports[export][0], export: Some(export) });
        }
        let object = self.find_object(owner)?;
        let kind = self.kind(object);
        let find = |&space: &Space| Some(PortRef { object, space, index: kind.find(space, port)? });
        if let Some(port) = spaces.iter().find_map(find) {
            return Ok(port.into());
        }
        let mut known: Vec<&str> = Vec::new();
        for (position, &space) in spaces.iter().enumerate() {
            let is_new =
                |name: &&str| spaces[..position].iter().all(|&s| kind.find(s, name).is_none());
            known.extend(kind.interface.names(space).filter(is_new));
        }
        let error = unknown_port(spaces, name, &self.describe(object), known).with_object(owner);
        let Some(elsewhere) = Space::ALL.iter().find_map(find) else { return Err(error) };
        let remedy = match (spaces, elsewhere.space) {
            ([Space::Output], Space::State) => " that the object does not `expose`",
            _ => "",
        };
        let list = error.help().unwrap_or_default();
        let help = format!("`{port}` is {}{remedy}; {list}", elsewhere.space.with_article());
        Err(error.with_help(help))
    }

    /// The part of its port that a name stands for.
    pub fn tap(&self, found: Found) -> Tap {
        let scalar = found.export.and_then(|export| self.exported_scalars.get(&export).copied());
        Tap { port: found.port, scalar }
    }

    /// One scalar of a tap, whose index is as the user wrote it.
    pub fn narrow(&self, tap: Tap, index: &str) -> Result<Tap> {
        let width = self.tap_width(tap);
        match index.trim().parse::<u32>() {
            // A scalar port has one name, with or without `[0]`.
            Ok(0) if width == 1 => Ok(tap),
            Ok(scalar) if (scalar as usize) < width => Ok(Tap { scalar: Some(scalar), ..tap }),
            _ => {
                let (output, index) = (self.tap_culprit(tap), index.escape_debug().to_string());
                Err(WiringError::UnknownScalar { output, width, index }.into())
            }
        }
    }

    pub fn tap_width(&self, tap: Tap) -> usize {
        if tap.scalar.is_some() { 1 } else { self.width(tap.port) }
    }

    /// A tap, which prints as `object.Port` or `object.Port[2]`.
    pub fn tap_culprit(&self, tap: Tap) -> Culprit {
        Culprit { index: tap.scalar.map(|scalar| scalar as usize), ..self.culprit(tap.port) }
    }

    /// Every port that a name stands for.
    pub fn ports<'a>(&'a self, found: &'a Found) -> &'a [PortRef] {
        found.export.map_or(std::slice::from_ref(&found.port), |export| &self.exports[export])
    }

    pub fn width(&self, port: PortRef) -> usize {
        self.interface(port.object).entry(port.space, port.index).1
    }

    /// The port's name, as `object.Port`.
    pub fn path(&self, port: PortRef) -> String {
        let name = self.interface(port.object).entry(port.space, port.index).0;
        format!("{}.{name}", self.objects[port.object].name)
    }

    /// A port, for an error to name.
    pub fn culprit(&self, port: PortRef) -> Culprit {
        self.scalar_culprit(port, 0, 1)
    }

    /// One of a port's `width` scalars, for an error to name.
    pub fn scalar_culprit(&self, port: PortRef, scalar: usize, width: usize) -> Culprit {
        Culprit {
            object: self.objects[port.object].name.to_string(),
            item: self.interface(port.object).entry(port.space, port.index).0.to_owned(),
            index: (width > 1).then_some(scalar),
        }
    }

    /// An object's name and type, as in "`winch` (Math/LowPass)".
    pub fn describe(&self, object: usize) -> String {
        format!("`{}` ({})", self.objects[object].name, self.kind(object).type_name)
    }

    /// Leads an error from an object's hook with the object's name.
    pub fn blame(&self, object: usize, error: Error) -> Error {
        error.within(self.describe(object)).with_object(&self.objects[object].name)
    }

    /// An error whose culprit is a port. The message is left as it is.
    pub fn port_error(&self, port: PortRef, kind: ErrorKind, message: String) -> Error {
        Error::new(kind, message).with_culprit(&self.culprit(port))
    }

    /// Refuses values that are not finite or not as many as the port has scalars.
    pub fn check_values(&self, port: PortRef, values: &[f64]) -> Result<()> {
        let width = self.width(port);
        if values.len() != width {
            let given = values.len();
            return Err(
                WiringError::WrongValueCount { port: self.culprit(port), width, given }.into()
            );
        }
        match values.iter().find(|value| !value.is_finite()) {
            Some(&value) => {
                Err(WiringError::ValueNotFinite { port: self.culprit(port), value }.into())
            }
            None => Ok(()),
        }
    }

    /// Refuses values outside a state's bounds.
    pub fn check_bounds(&self, port: PortRef, values: &[f64]) -> Result<()> {
        let Some(bounds) = self.interface(port.object).states[port.index].bounds else {
            return Ok(());
        };
        let [min, max] = bounds.get();
        match values.iter().find(|value| !(min..=max).contains(value)) {
            Some(&value) => {
                Err(WiringError::OutOfBounds { state: self.culprit(port), value, min, max }.into())
            }
            None => Ok(()),
        }
    }

    /// Checks the values, and makes them a valid state of the state's policy.
    pub fn check_state(&self, port: PortRef, values: &mut [f64]) -> Result<()> {
        self.check_values(port, values)?;
        self.check_bounds(port, values)?;
        let state = &self.interface(port.object).states[port.index];
        let normalized =
            state.declaration.policy().map_or(Ok(()), |policy| policy.normalize(values));
        normalized.map_err(|error| {
            let error = error.within(format!("`{}`", self.path(port)));
            error.with_object(&self.objects[port.object].name).with_item(&state.name)
        })
    }
}

fn unknown_port<'a>(
    spaces: &[Space],
    name: &str,
    owner: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let port = name.split_once('.').map_or(name, |(_, port)| port);
    let (what, title) = match spaces {
        [space] => (space.with_article(), format!("its {}s are", space.noun())),
        _ => ("a port or a state", "it has".to_owned()),
    };
    Error::from(WiringError::UnknownPort {
        name: name.to_owned(),
        wanted: what,
        owner: owner.to_owned(),
        port: port.to_owned(),
        help: suggest(port, &title, known),
    })
}

/// A type's name without the modules that it and its parameters are in.
pub(crate) fn short_type_name<T>() -> String {
    without_modules(std::any::type_name::<T>())
}

fn without_modules(name: &str) -> String {
    let parts = name.split_inclusive(['<', '>', ',', '(', ')', '[', '&', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
