//! Turns a scenario, with its overrides, into an engine.

use super::catalog::Catalog;
use super::definition::Scenario;
use super::document::Item;
use super::error::{ScenarioError, Unknown};
use super::initial;
use super::resolver::Resolver;
use super::start::Start;
use crate::analysis::find_steady_state;
use crate::engine::{Engine, EngineBuilder, OutputTimes};
use crate::error::Result;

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
    /// The files that it needs besides its own, such as included ones and tables, sorted. An object's
    /// file counts if the object finds it through [`Creator::path`](crate::object::Creator::path).
    pub files: Vec<std::path::PathBuf>,
}

impl Scenario {
    /// Overrides a variable (`k`), a parameter (`bob.Mass`), an initial state (`bob.Pos:state`), a constant
    /// input (`bob.Force:input`) or one scalar of either (`bob.Pos[2]`), with text as the file would have it.
    ///
    /// For an included file, `left.k` is one of its variables and `left/bob.Mass` a parameter in it.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let (name, value) = (name.trim(), value.trim().to_owned());
        let (owner, noun, known) = match name.split_once('.') {
            Some((object, _)) => (object, "object", self.object_names(object)?),
            None => {
                let resolver = self.resolver()?;
                (
                    name,
                    "variable",
                    resolver.variable_names().into_iter().map(str::to_owned).collect(),
                )
            }
        };
        if !known.iter().any(|known| known == owner) {
            let owner = Unknown::new(owner, known);
            return Err(
                ScenarioError::UnknownOverride { target: name.to_owned(), noun, owner }.into()
            );
        }
        self.set_known(name, value)
    }

    /// Does the same for a name whose variable or object is known to exist.
    pub(super) fn set_known(&mut self, name: &str, value: String) -> Result<()> {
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

    /// The names of the objects and includes. Included files are opened only if `wanted` may be in
    /// one, since a later override may still change which they are.
    fn object_names(&self, wanted: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut list = |file: &Resolver| {
            let mut elements = file.elements(Item::Object).chain(file.elements(Item::Include));
            elements.try_for_each(|element| file.name_of(element).map(|name| names.push(name)))
        };
        if wanted.contains('/') {
            self.for_each_file(list)?
        } else {
            list(&self.resolver()?)?
        }
        Ok(names)
    }

    /// What an ensemble needs to know before it builds a run: the end time, the output times and
    /// the seed, and a checksum of the file.
    #[cfg(feature = "cli")]
    pub(crate) fn outline(&self) -> Result<(f64, OutputTimes, u64, u32)> {
        let resolver = self.resolver()?;
        let settings = resolver.settings()?;
        Ok((
            settings.times.end,
            settings.times.output.clone(),
            settings.seed()?,
            crc32fast::hash(self.source.text.as_bytes()),
        ))
    }

    /// Makes the objects, wires them and builds the engine.
    ///
    /// # Errors
    ///
    /// If a type, parameter, port or variable is unknown, a value is malformed, or the engine cannot
    /// be [built](EngineBuilder::build). The error has the place in the file, where one is at fault.
    pub fn prepare(&self, catalog: &Catalog) -> Result<Run> {
        self.prepare_with(catalog, |builder| builder)
    }

    /// As [`prepare`](Self::prepare), where `adjust` can override the file's settings.
    pub fn prepare_with(
        &self,
        catalog: &Catalog,
        adjust: impl FnOnce(EngineBuilder) -> EngineBuilder,
    ) -> Result<Run> {
        let resolver = self.resolver()?;
        let mut model = resolver.model(catalog)?;
        initial::apply(&self.initial_overrides, &mut model)?;
        let files = model.files.iter().cloned().collect();
        let settings = resolver.settings()?;
        let mut builder = adjust(settings.apply(Engine::builder(model))?);
        builder.own_methods.clone_from(&catalog.methods);
        let start = settings.start()?;
        let mut engine = builder.build().map_err(|error| self.locate(settings.locate(error)))?;
        engine.check_reach(settings.times.end).map_err(|error| settings.locate(error))?;
        let columns = settings.columns(&engine.signals())?;
        if start == Start::Steady {
            find_steady_state(&mut engine).map_err(|error| self.locate(error))?;
            engine.start_here()?;
        }
        Ok(Run {
            columns,
            end_time: settings.times.end,
            output_times: settings.times.output.and_stop(),
            engine,
            files,
        })
    }
}
