//! A parsed scenario file, and the overrides that go with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::document::{Document, Included};
use super::initial;
use super::start::Start;
use crate::error::Result;
use crate::text::source::{Dialect, Source};

/// A scenario file that has been read. Objects are made from it by [`prepare`](Self::prepare),
/// as often as needed.
#[derive(Clone)]
pub struct Scenario {
    pub(super) source: Arc<Source>,
    pub(super) document: Arc<Document>,
    /// Each included file is read when it is first needed, and then kept, so that all runs of a
    /// study see the same text.
    pub(super) included: Arc<Mutex<HashMap<PathBuf, Arc<Included>>>>,
    pub(super) variable_overrides: HashMap<String, String>,
    /// For an object's name, its parameters' names and values.
    pub(super) parameter_overrides: HashMap<String, Vec<(String, String)>>,
    pub(super) initial_overrides: Vec<initial::Override>,
    pub(super) scalar_limit: Option<usize>,
    pub(super) end_time: Option<f64>,
    pub(super) start: Option<Start>,
}

impl Scenario {
    /// Reads a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, and as for [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::load(path.as_ref(), Dialect::Xml)?)
    }

    /// Reads text or bytes. Errors give `name` as the file, and paths in it are relative to that.
    ///
    /// # Errors
    ///
    /// If the text is not well-formed XML, is not laid out as a scenario, or is past a size limit.
    /// The error has its [`location`](crate::Error::location).
    pub fn parse(name: &str, contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::new(Source::decode(name, contents.as_ref(), Dialect::Xml)?)
    }

    fn new(source: Source) -> Result<Self> {
        let document = Document::read(&source)?;
        Ok(Self {
            source: Arc::new(source),
            document: Arc::new(document),
            included: Arc::default(),
            initial_overrides: Vec::new(),
            scalar_limit: None,
            end_time: None,
            start: None,
            variable_overrides: HashMap::new(),
            parameter_overrides: HashMap::new(),
        })
    }

    /// Moves the end of the run. Ranges in `TOutput` that go to `Inf`, or stand last, follow it.
    pub fn set_end_time(&mut self, time: f64) {
        self.end_time = Some(time);
    }

    /// Overrides the file's `Start`.
    pub fn set_start(&mut self, start: Start) {
        self.start = Some(start);
    }

    /// Changes the limit on the model's size. See [`Model::set_scalar_limit`](crate::Model::set_scalar_limit).
    pub fn set_scalar_limit(&mut self, limit: usize) {
        self.scalar_limit = Some(limit);
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scenario").field(&self.source.name).finish()
    }
}
