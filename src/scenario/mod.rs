//! Scenario files: XML to a model and its settings.
//!
//! ```
//! use simobject::scenario::{Catalog, Scenario};
//!
//! let scenario = Scenario::parse("fall.xml", r#"
//!     <Contents>
//!       <OBJECTS><Lib SimObject="Body/3DBody" Name="stone" Mass="2"/></OBJECTS>
//!       <INTEGRATION><Engine TOutput="0, 2"/></INTEGRATION>
//!     </Contents>"#)?;
//! let mut run = scenario.prepare(&Catalog::stock())?;
//! run.engine.advance_to(run.end_time)?;
//! assert!((run.engine.read("stone.Pos")?[2] - 19.62).abs() < 1e-9);
//! # Ok::<(), simobject::Error>(())
//! ```

mod build;
mod catalog;
mod columns;
mod describe;
mod document;
mod initial;
mod params;
mod settings;
mod stock;
mod times;
mod value;
mod variables;
mod xml;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub use catalog::{Catalog, Entry};
use encoding_rs::UTF_8;

use crate::engine::{Engine, EngineBuilder, OutputTimes};
use crate::error::{Error, Result};
use crate::text::source::Source;
use document::{Document, Item};

/// A scenario file that has been read. Objects are made from it by [`prepare`](Self::prepare),
/// as often as needed.
#[derive(Clone)]
pub struct Scenario {
    source: Arc<Source>,
    document: Arc<Document>,
    variable_overrides: HashMap<String, String>,
    /// For an object's name, its parameters' names and values.
    parameter_overrides: HashMap<String, Vec<(String, String)>>,
    initial_overrides: Vec<initial::Override>,
    scalar_limit: Option<usize>,
    end_time: Option<f64>,
}

/// An engine at the start of a scenario, and what the file says of the run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// The engine, without observers.
    pub engine: Engine,
    /// The last item of `TOutput`.
    pub end_time: f64,
    /// The times of `TOutput`, and that at which an object stops the run.
    pub output_times: OutputTimes,
    /// The signals that `FileOutput` and `LogStates` select.
    pub columns: Vec<String>,
}

impl Scenario {
    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::load(path.as_ref(), UTF_8)?)
    }

    /// Reads text or bytes. Errors give `name` as the file.
    pub fn parse(name: &str, contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::new(Source::decode(name, contents.as_ref(), UTF_8)?)
    }

    fn new(source: Source) -> Result<Self> {
        let document = Document::read(&source)?;
        Ok(Self {
            source: Arc::new(source),
            document: Arc::new(document),
            initial_overrides: Vec::new(),
            scalar_limit: None,
            end_time: None,
            variable_overrides: HashMap::new(),
            parameter_overrides: HashMap::new(),
        })
    }

    /// Overrides a variable (`k`), a parameter (`bob.Mass`), an initial state (`bob.Pos:state`), a constant
    /// input (`bob.Force:input`) or one scalar of either (`bob.Pos[2]`), with text as the file would have it.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let (name, value) = (name.trim(), value.trim().to_owned());
        let (owner, item, noun) = match name.split_once('.') {
            Some((object, _)) => (object, Item::Object, "object"),
            None => (name, Item::Variable, "variable"),
        };
        let known = self.names(item)?;
        if !known.iter().any(|known| known == owner) {
            let message = format!("cannot set `{name}`: there is no {noun} `{owner}`");
            return Err(Error::unknown(
                message,
                owner,
                &format!("the {noun}s are"),
                known.iter().map(|name| &**name),
            ));
        }
        if let Some(initial) = initial::Override::read(name, &value)? {
            self.initial_overrides.push(initial);
            return Ok(());
        }
        match name.split_once('.') {
            Some((object, parameter)) => {
                let overrides = self.parameter_overrides.entry(object.to_owned()).or_default();
                overrides.retain(|(other, _)| other != parameter);
                overrides.push((parameter.to_owned(), value));
            }
            None => drop(self.variable_overrides.insert(name.to_owned(), value)),
        }
        Ok(())
    }

    /// Moves the end of the run. Ranges in `TOutput` that go to `Inf`, or stand last, follow it.
    pub fn set_end_time(&mut self, time: f64) {
        self.end_time = Some(time);
    }

    /// Changes the limit on the model's size. See [`Model::set_scalar_limit`](crate::Model::set_scalar_limit).
    pub fn set_scalar_limit(&mut self, limit: usize) {
        self.scalar_limit = Some(limit);
    }

    /// What an ensemble needs to know before it builds a run: the end time, the output times and
    /// the seed, and a checksum of the file.
    #[cfg(feature = "cli")]
    pub(crate) fn outline(&self) -> Result<(f64, OutputTimes, u64, u32)> {
        let reading = self.reading()?;
        let settings = reading.settings()?;
        Ok((
            settings.times.end,
            settings.times.output.clone(),
            settings.seed()?,
            crc32fast::hash(self.source.text.as_bytes()),
        ))
    }

    /// Makes the objects, wires them and builds the engine.
    pub fn prepare(&self, catalog: &Catalog) -> Result<Run> {
        self.prepare_with(catalog, |builder| builder)
    }

    /// As [`prepare`](Self::prepare), where `adjust` can override the file's settings.
    pub fn prepare_with(
        &self,
        catalog: &Catalog,
        adjust: impl FnOnce(EngineBuilder) -> EngineBuilder,
    ) -> Result<Run> {
        let reading = self.reading()?;
        let mut model = reading.model(catalog)?;
        initial::apply(&self.initial_overrides, &mut model)?;
        let settings = reading.settings()?;
        let mut builder = adjust(settings.apply(Engine::builder(model))?);
        builder.own_methods.clone_from(&catalog.methods);
        let engine = builder.build().map_err(|error| reading.locate(settings.locate(error)))?;
        engine.check_reach(settings.times.end).map_err(|error| settings.locate(error))?;
        Ok(Run {
            columns: settings.columns(&engine.signals())?,
            end_time: settings.times.end,
            output_times: settings.times.output.and_stop(),
            engine,
        })
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scenario").field(&self.source.name).finish()
    }
}
