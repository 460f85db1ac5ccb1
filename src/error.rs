//! The one error type: where it happened, what went wrong and what to do next.
//!
//! Each layer lists its failures in a private enum that implements [`Diagnostic`]. The public
//! [`Error`] wraps one of them, and gains context on its way up.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong, for programs to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No object, port, type, parameter, method or variable has this name.
    UnknownName,
    /// Two things were given one name.
    DuplicateName,
    /// A name holds a character that it may not.
    InvalidName,
    /// An object's parameter is missing or out of range.
    InvalidParameter,
    /// A state, port or mass was declared in a way that cannot work.
    InvalidDeclaration,
    /// A value for a state or an input cannot be used.
    InvalidValue,
    /// A setting of the engine, a stepper or an observer is out of range.
    InvalidSetting,
    /// A handle was used with an object, model, engine or registry that did not issue it.
    ForeignHandle,
    /// Two widths that must agree do not.
    WidthMismatch,
    /// An input already has a source.
    AlreadyWired,
    /// An input has no source and no default.
    UnwiredInput,
    /// An output depends on itself with no state between.
    AlgebraicLoop,
    /// A shared resource is missing or has another type.
    Resource,
    /// The initial conditions could not be completed.
    InitialConditions,
    /// A hook read something that it had not declared.
    UndeclaredDependency,
    /// Constraints cannot be met, or depend on what they may not.
    Constraint,
    /// A block of a Jacobian is missing or wrong.
    Jacobian,
    /// A derivative or a state is NaN or infinite.
    NotFinite,
    /// An object rejected a point that the run cannot avoid.
    Rejected,
    /// An object failed the run.
    ObjectFailed,
    /// No allowed step is small enough.
    StepTooSmall,
    /// Events come ever faster, so that the time cannot advance.
    #[doc(alias("Zeno", "chattering"))]
    EventsPileUp,
    /// A checkpoint or another stored result is damaged, too new, or of another model.
    Stored,
    /// A matrix that must be solved is singular.
    Singular,
    /// An iteration did not converge.
    NoConvergence,
    /// The stepper or the model cannot do what was asked.
    Unsupported,
    /// A file or a value in it is malformed.
    Syntax,
    /// The input is past a size limit.
    Limit,
    /// Reading or writing failed.
    Io,
    /// A run has no derivative by a parameter, or none that can be found.
    NotDifferentiable,
}

/// A place in a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name, as the user gave it.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A failure, with its culprit and a remedy where they are known.
///
/// `Debug` prints the same text as `Display`, so an error returned from `main` reads well.
/// [`source`](std::error::Error::source) gives the error of the operating system, of a parser or of
/// your own hook that caused it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    object: Option<String>,
    item: Option<String>,
    time: Option<f64>,
    location: Option<Location>,
    io: Option<std::io::ErrorKind>,
    /// The layer's own description of the failure, for code that must tell failures apart.
    diagnostic: Option<Shared>,
    /// A cause that was attached from outside. It wins over the diagnostic's own.
    source: Option<Shared>,
}

/// Nothing changes a stored error, so a panic cannot leave it broken.
struct Shared(AssertUnwindSafe<Arc<dyn std::error::Error + Send + Sync>>);

impl Shared {
    fn new(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(AssertUnwindSafe(error.into().into()))
    }

    fn get(&self) -> &(dyn std::error::Error + 'static) {
        &*self.0.0
    }
}

impl Clone for Shared {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

/// The port, state, guard or timer that a failure is about. It prints as `object.Item[index]`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Culprit {
    pub object: String,
    pub item: String,
    /// Which scalar of it, if it has several.
    pub index: Option<usize>,
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.object, self.item)?;
        self.index.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

/// One layer's failures. `Display` gives the message, and `source` the cause.
pub(crate) trait Diagnostic: std::error::Error + Send + Sync + 'static {
    fn kind(&self) -> ErrorKind;

    /// What the user can do about it.
    fn help(&self) -> Option<String> {
        None
    }

    /// The name of the object at fault.
    fn object(&self) -> Option<&str> {
        None
    }

    /// The name of the port, state, parameter or setting at fault.
    fn item(&self) -> Option<&str> {
        None
    }
}

impl Error {
    /// An error of this kind. The engine adds the object's name to those that hooks return.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            help: None,
            object: None,
            item: None,
            time: None,
            location: None,
            io: None,
            diagnostic: None,
            source: None,
        }))
    }

    /// Wraps an error of your own, so that a hook can return it. The kind is
    /// [`ObjectFailed`](ErrorKind::ObjectFailed), the message is the wrapped error's, and
    /// [`source`](std::error::Error::source) gives it back.
    ///
    /// ```
    /// use std::error::Error as _;
    /// use std::num::ParseFloatError;
    ///
    /// let error = "1.2.3".parse::<f64>().map_err(simobject::Error::other).unwrap_err();
    /// assert!(error.source().is_some_and(|cause| cause.is::<ParseFloatError>()));
    /// ```
    pub fn other(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = source.into();
        Self::new(ErrorKind::ObjectFailed, source.to_string()).with_source(source)
    }

    /// Attaches the error that caused this one, for [`source`](std::error::Error::source) to give.
    /// The text stays as it is.
    #[must_use]
    pub fn with_source(
        mut self,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.0.source = Some(Shared::new(source));
        self
    }

    /// A parameter that cannot be used: `Error::parameter("Mass", "must be positive")`.
    ///
    /// In a scenario file the error points at the attribute of that name.
    pub fn parameter(name: &str, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidParameter, format!("`{name}` {problem}")).with_item(name)
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the location and the help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The name of the object at fault.
    pub fn object(&self) -> Option<&str> {
        self.0.object.as_deref()
    }

    /// The name of the port, state, parameter or setting at fault.
    pub fn item(&self) -> Option<&str> {
        self.0.item.as_deref()
    }

    /// The simulation time at which a run failed.
    pub fn time(&self) -> Option<f64> {
        self.0.time
    }

    /// The place in a file that caused the error.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The operating system's reason, for an error of kind [`ErrorKind::Io`].
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.0.io
    }

    /// Wraps one layer's failure. Each layer's `From` calls this.
    #[cold]
    pub(crate) fn diagnosed(diagnostic: impl Diagnostic) -> Self {
        let mut error = Self::new(diagnostic.kind(), diagnostic.to_string());
        error.0.help = diagnostic.help();
        error.0.object = diagnostic.object().map(str::to_owned);
        error.0.item = diagnostic.item().map(str::to_owned);
        error.0.diagnostic = Some(Shared::new(diagnostic));
        error
    }

    /// The failure behind this error, if it comes from the layer that `D` describes.
    pub(crate) fn diagnostic<D: Diagnostic>(&self) -> Option<&D> {
        self.0.diagnostic.as_ref()?.get().downcast_ref()
    }

    /// A setting that is out of range, as in "`rtol` must be positive".
    pub(crate) fn setting(name: &str, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidSetting, format!("`{name}` {problem}")).with_item(name)
    }

    /// A name that is not among `known`. The help gives the nearest one and the list.
    pub(crate) fn unknown<'a>(
        message: impl Into<String>,
        name: &str,
        list_title: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(ErrorKind::UnknownName, message).with_help(suggest(name, list_title, known))
    }

    pub(crate) fn with_object(mut self, object: &str) -> Self {
        self.0.object = Some(object.to_owned());
        self
    }

    pub(crate) fn with_item(mut self, item: &str) -> Self {
        self.0.item = Some(item.to_owned());
        self
    }

    pub(crate) fn with_culprit(self, culprit: &Culprit) -> Self {
        self.with_object(&culprit.object).with_item(&culprit.item)
    }

    pub(crate) fn with_location(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Puts `context` and a colon in front of the message.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Records the time and leads the message with it, unless that has been done.
    pub(crate) fn at_time(mut self, time: f64) -> Self {
        if self.0.time.is_none() {
            self.0.time = Some(time);
            self.0.message = format!("at t = {} {}", Number(time), self.0.message);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(location) = &self.0.location {
            write!(f, "\n  --> {location}")?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\n   = help: {help}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // The diagnostic's text is this error's own, so the chain goes on with its cause.
        let attached = self.0.source.as_ref().map(Shared::get);
        attached.or_else(|| self.0.diagnostic.as_ref()?.get().source())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let mut converted = Self::new(ErrorKind::Io, error.to_string());
        converted.0.io = Some(error.kind());
        converted.with_source(error)
    }
}

/// Prints the shortest text that reads back exactly, with an exponent only for extreme sizes.
pub(crate) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}

/// Refuses a setting that is not a positive, finite number.
pub(crate) fn positive_setting(name: &str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        Ok(value)
    } else {
        let problem = format!("must be positive and finite, not {}", Number(value));
        Err(Error::setting(name, problem))
    }
}

/// "did you mean `x`? its inputs are: x, y"
pub(crate) fn suggest<'a>(
    name: &str,
    list_title: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let list = format!("{list_title}: {}", list_of(known.iter()));
    match nearest(name, &known) {
        Some(nearest) => format!("did you mean `{nearest}`? {list}"),
        None => list,
    }
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    // The distance takes quadratic time, and nobody mistypes a name this long.
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        return None;
    }
    let name = name.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_part = name.len() >= 3 && candidate.len() >= 3 && {
            candidate.contains(&name) || name.contains(&candidate)
        };
        let longer = name.chars().count().max(candidate.chars().count()).max(1);
        let alike = 1.0 - strsim::osa_distance(&name, &candidate) as f64 / longer as f64;
        if is_part { 0.6 + 0.4 * alike } else { alike }
    };
    known
        .iter()
        .filter(|candidate| candidate.len() <= LONGEST)
        .map(|candidate| (likeness(candidate), *candidate))
        .filter(|(likeness, _)| *likeness >= 0.6)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, candidate)| candidate)
}

/// Joins items with commas, and cuts a long list short.
pub(crate) fn list_of(items: impl ExactSizeIterator<Item = impl fmt::Display>) -> String {
    const SHOWN: usize = 40;
    let count = items.len();
    let shown: Vec<String> = items.take(SHOWN).map(|item| item.to_string()).collect();
    match count {
        0 => "(none)".to_owned(),
        1..=SHOWN => shown.join(", "),
        _ => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}
