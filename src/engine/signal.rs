//! Names of states and ports, resolved once.

use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::{OutputSource, Space};
use crate::system::{CompiledModel, Found, PortRef};

/// An output, a state or an input of one engine, and of its forks and probes. Reading by it needs no look-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signal {
    model: u32,
    pub(crate) found: Found,
    offset: usize,
    width: usize,
}

impl Signal {
    /// The number of scalars in it.
    pub fn width(self) -> usize {
        self.width
    }

    /// Refuses it unless it is one scalar. `name` is what the user has called it.
    pub(crate) fn check_scalar(self, name: &str) -> Result<()> {
        if self.width == 1 {
            return Ok(());
        }
        let message = format!("`{name}` has {} scalars, where one is needed", self.width);
        let help = format!("choose one, as in `{name}[0]`");
        Err(Error::new(ErrorKind::WidthMismatch, message).with_help(help))
    }

    /// Its scalars in a workspace.
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.width
    }
}

mod sealed {
    pub enum Name<'a> {
        Text(&'a str),
        Resolved(super::Signal),
    }

    pub trait Sealed {
        fn as_name(&self) -> Name<'_>;
    }
}

/// A [`Signal`], or text that names one. It is sealed.
///
/// `object.Name` is the output of that name, else the state, else the input. `object.Name:output`,
/// `object.Name:state` and `object.Name:input` say which. For reading, `[2]` after any of these picks
/// one scalar.
pub trait SignalName: sealed::Sealed {}

impl<T: sealed::Sealed + ?Sized> SignalName for T {}

impl sealed::Sealed for Signal {
    fn as_name(&self) -> sealed::Name<'_> {
        sealed::Name::Resolved(*self)
    }
}

impl sealed::Sealed for str {
    fn as_name(&self) -> sealed::Name<'_> {
        sealed::Name::Text(self)
    }
}

impl sealed::Sealed for String {
    fn as_name(&self) -> sealed::Name<'_> {
        sealed::Name::Text(self)
    }
}

impl<T: sealed::Sealed + ?Sized> sealed::Sealed for &T {
    fn as_name(&self) -> sealed::Name<'_> {
        (**self).as_name()
    }
}

/// What can be read from an engine.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub(super) model: &'a CompiledModel,
}

impl<'a> Signals<'a> {
    /// Resolves a name.
    pub fn find(&self, name: impl SignalName) -> Result<Signal> {
        self.find_in(&Space::ALL, name)
    }

    /// The objects' names, in the order that they were added.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.model.directory.objects.iter().map(|object| &*object.name)
    }

    /// An object's output ports.
    pub fn outputs(&self, object: &str) -> Result<Vec<Signal>> {
        self.list(object, Space::Output)
    }

    /// An object's states.
    pub fn states(&self, object: &str) -> Result<Vec<Signal>> {
        self.list(object, Space::State)
    }

    /// An object's input ports.
    pub fn inputs(&self, object: &str) -> Result<Vec<Signal>> {
        self.list(object, Space::Input)
    }

    /// Every output and state, object by object. A state that is also an output comes once, and
    /// what is [unlisted](crate::object::Creator::set_unlisted) does not come.
    pub fn all(&self) -> Vec<Signal> {
        let mut signals = Vec::new();
        for object in 0..self.model.directory.objects.len() {
            signals.extend(self.ports(object, Space::Output));
            let states = self.ports(object, Space::State);
            signals.extend(states.filter(|&state| !self.is_exposed(state)));
        }
        signals.retain(|&signal| self.is_listed(signal));
        signals
    }

    /// The shortest name that [`find`](Self::find) takes for a signal's values.
    pub fn name(&self, signal: Signal) -> Result<String> {
        let port = self.find(signal)?.found.port;
        let (kind, path) =
            (self.model.directory.kind(port.object), self.model.directory.path(port));
        let name = kind.interface.entry(port.space, port.index).0;
        let is_hidden =
            Space::ALL.iter().any(|&space| space < port.space && kind.find(space, name).is_some());
        let index = self.scalar_of(signal).map(|scalar| format!("[{scalar}]")).unwrap_or_default();
        Ok(match is_hidden && self.exposure(port).is_none() {
            true => format!("{path}:{}{index}", port.space.noun()),
            false => path + &index,
        })
    }

    /// The unit that its object [declared](crate::object::Creator::set_unit) for a signal. If its
    /// scalars' units differ there is none, and a name such as `body.Frame[0]` gives one scalar's.
    pub fn unit(&self, signal: impl SignalName) -> Result<Option<&'a str>> {
        let signal = self.find(signal)?;
        let (port, first) = (signal.found.port, self.scalar_of(signal).unwrap_or(0));
        let interface = self.model.directory.interface(port.object);
        Ok(interface.unit(port.space, port.index, first..first + signal.width))
    }

    /// The unit of each scalar of one of this engine's signals, or empty text.
    pub(crate) fn scalar_units(&self, signal: Signal) -> impl Iterator<Item = &'a str> + use<'a> {
        let (port, first) = (signal.found.port, self.scalar_of(signal).unwrap_or(0));
        let interface = self.model.directory.interface(port.object);
        (first..first + signal.width)
            .map(move |at| interface.unit(port.space, port.index, at..at + 1).unwrap_or_default())
    }

    /// Resolves a name in the first of `spaces` that has it, unless the name says which.
    pub(crate) fn find_in(&self, spaces: &[Space], name: impl SignalName) -> Result<Signal> {
        let text = match name.as_name() {
            sealed::Name::Text(text) => text,
            sealed::Name::Resolved(signal) if signal.model == self.model.id => return Ok(signal),
            sealed::Name::Resolved(_) => {
                return Err(Error::new(
                    ErrorKind::ForeignHandle,
                    "this signal is another engine's",
                ));
            }
        };
        let (text, index) = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
            Some((text, index)) => (text, Some(index)),
            None => (text, None),
        };
        let explicit = Space::split_off(text);
        let (spaces, text) = explicit
            .as_ref()
            .map_or((spaces, text), |(space, text)| (std::slice::from_ref(space), text));
        let whole = self.signal(self.model.directory.find(spaces, text)?);
        let Some(index) = index else { return Ok(whole) };
        let scalar = index
            .parse::<usize>()
            .ok()
            .filter(|&scalar| scalar < whole.width)
            .ok_or_else(|| {
                let message = format!(
                    "`{text}` has the scalars 0 to {}, and no `{}`",
                    whole.width - 1,
                    index.escape_debug()
                );
                self.model.directory.port_error(whole.found.port, ErrorKind::UnknownName, message)
            })?;
        Ok(Signal { offset: whole.offset + scalar, width: 1, ..whole })
    }

    /// Which scalar of its port a signal is, unless it is all of them.
    fn scalar_of(&self, signal: Signal) -> Option<usize> {
        let port = signal.found.port;
        (signal.width < self.model.directory.width(port))
            .then(|| signal.offset - self.model.offset(port))
    }

    /// Resolves a name in one space to its whole signal, and to which scalars of that it picks.
    pub(crate) fn part_of(
        &self,
        space: Space,
        name: &str,
    ) -> Result<(Signal, std::ops::Range<usize>)> {
        let part = self.find_in(&[space], name)?;
        let first = self.scalar_of(part).unwrap_or(0);
        let whole =
            if part.found.port.space == Space::Input { part.found } else { part.found.port.into() };
        Ok((self.expect(space, self.signal(whole))?, first..first + part.width))
    }

    /// Resolves a whole signal in one space, which a resolved signal must be in too. An exposed state counts
    /// as a state.
    pub(crate) fn expect(&self, space: Space, name: impl SignalName) -> Result<Signal> {
        let signal = self.find_in(&[space], name)?;
        let (port, directory) = (signal.found.port, &self.model.directory);
        if self.scalar_of(signal).is_some() {
            let message = format!(
                "`{}` is needed whole here, and not one scalar of it",
                directory.path(port)
            );
            return Err(directory.port_error(port, ErrorKind::WidthMismatch, message));
        }
        if port.space == space {
            return Ok(signal);
        }
        if (port.space, space) == (Space::Output, Space::State)
            && let OutputSource::State(index) =
                directory.interface(port.object).outputs[port.index].source
        {
            return Ok(self.signal(PortRef { space, index, ..port }.into()));
        }
        let message = format!(
            "`{}` is {}, not {}",
            directory.path(port),
            port.space.with_article(),
            space.with_article()
        );
        Err(directory.port_error(port, ErrorKind::InvalidValue, message))
    }

    /// The names of the summed inputs that have neither a wire nor a constant.
    #[cfg(feature = "cli")]
    pub(crate) fn loose_inputs(&self) -> Vec<String> {
        let directory = &self.model.directory;
        let inputs = (0..directory.objects.len())
            .flat_map(|object| self.ports(object, Space::Input))
            .filter(|&input| self.is_listed(input))
            .map(|input| input.found.port);
        let is_loose = |input: &PortRef| {
            let kind = directory.interface(input.object).inputs[input.index].kind;
            kind == crate::object::interface::InputKind::Summed
                && self.model.constant(*input).is_some_and(|constant| constant.is_default)
        };
        inputs.filter(is_loose).map(|input| directory.path(input)).collect()
    }

    /// Whether an object or an assembly has this name, in any case.
    pub(crate) fn has_owner_called(&self, name: &str) -> bool {
        let assemblies = self.model.directory.assemblies.keys().map(String::as_str);
        self.objects().chain(assemblies).any(|own| own.eq_ignore_ascii_case(name))
    }

    pub(crate) fn is_listed(&self, signal: Signal) -> bool {
        let PortRef { object, space, index } = signal.found.port;
        self.model.directory.interface(object).is_listed(space, index)
    }

    pub(crate) fn is_exposed(&self, state: Signal) -> bool {
        self.exposure(state.found.port).is_some()
    }

    fn list(&self, object: &str, space: Space) -> Result<Vec<Signal>> {
        Ok(self.ports(self.model.directory.find_object(object)?, space).collect())
    }

    fn ports(&self, object: usize, space: Space) -> impl Iterator<Item = Signal> {
        let indices = self.model.directory.interface(object).public(space);
        indices.map(move |index| self.signal(PortRef { object, space, index }.into()))
    }

    fn exposure(&self, port: PortRef) -> Option<usize> {
        let kind = self.model.directory.kind(port.object);
        let name = kind.interface.entry(port.space, port.index).0;
        let output = kind.find(Space::Output, name).filter(|_| port.space == Space::State)?;
        (kind.interface.outputs[output].source == OutputSource::State(port.index)).then_some(output)
    }

    fn signal(&self, found: Found) -> Signal {
        let tap = self.model.directory.tap(found);
        let offset = self.model.offset(tap.port) + tap.scalar.unwrap_or(0) as usize;
        let width = self.model.directory.tap_width(tap);
        Signal { model: self.model.id, found, offset, width }
    }
}
