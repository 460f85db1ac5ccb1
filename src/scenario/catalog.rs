//! The object types that scenario files can name.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::error::{ScenarioError, Unknown};
use super::params::{self, Parameter};
use super::probe::{self, ParameterSpec};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::object::SimObject;
use crate::stepper::{OwnMethod, Stepper, method_names};

/// The object types that scenario files can name.
///
/// ```
/// use simobject::prelude::*;
/// use simobject::scenario::Catalog;
///
/// #[derive(serde::Deserialize)]
/// #[serde(rename_all = "PascalCase")]
/// struct WinchParams {
///     drum_radius: f64,
/// }
/// # struct Winch;
/// # impl SimObject for Winch {
/// #     type Params = WinchParams;
/// #     fn construct(_: WinchParams, _: &mut Creator) -> Result<Self> { Ok(Self) }
/// # }
///
/// let mut catalog = Catalog::stock();
/// catalog.register::<Winch>("Deck/Winch")?.about("Hauls a cable in.").parameter("DrumRadius", "in m");
/// assert!(catalog.describe("Deck/Winch")?.contains("DrumRadius"));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "type registry")]
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    entries: BTreeMap<String, Entry>,
    pub(super) methods: Vec<OwnMethod>,
}

/// One type in a [`Catalog`], with the text that `list` and `describe` show.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) type_name: String,
    pub(super) is_stock: bool,
    pub(super) about: String,
    pub(super) notes: Vec<(String, String)>,
    /// The defaults of a stock type's parameters, as a file would have them.
    pub(super) defaults: Vec<(&'static str, String)>,
    pub(super) example: Vec<(String, String)>,
    /// Fields of a shared parameter type that this type refuses, and that descriptions leave out.
    pub(super) foreign: Vec<&'static str>,
    pub(super) specs: fn() -> Vec<ParameterSpec>,
    add: Add,
}

/// Adds an object to a model, given the names of its type and of itself.
type Add = fn(&mut Model, &str, &str, &[Parameter]) -> Result<()>;

impl Entry {
    /// Says what the type is. `list` shows the first sentence.
    pub fn about(&mut self, text: &str) -> &mut Self {
        self.about = text.to_owned();
        self
    }

    /// Says what a parameter means.
    pub fn parameter(&mut self, name: &str, text: &str) -> &mut Self {
        self.notes.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Gives a parameter's value for the object whose ports `describe` shows. Required parameters
    /// without one get 1.
    pub fn example(&mut self, name: &str, value: &str) -> &mut Self {
        self.example.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(super) fn add(
        &self,
        model: &mut Model,
        name: &str,
        parameters: &[Parameter],
    ) -> Result<()> {
        (self.add)(model, &self.type_name, name, parameters)
    }
}

fn add<T: SimObject<Params: DeserializeOwned>>(
    model: &mut Model,
    type_name: &str,
    name: &str,
    parameters: &[Parameter],
) -> Result<()> {
    let params = params::read(parameters).map_err(|error| blame(model, type_name, name, error))?;
    model.add_as::<T>(Some(type_name), name, params).map(drop)
}

fn blame(model: &Model, type_name: &str, name: &str, error: Error) -> Error {
    let name = model.full_name(name);
    error.within(format!("`{name}` ({type_name})")).with_object(&name)
}

impl Catalog {
    /// A catalog without any type. [`stock`](Self::stock) has the library's.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `T` available as `SimObject="type_name"`.
    ///
    /// An element's other attributes are read into `T::Params` through serde: one for each field
    /// of a struct, none for `()`, and one called `Value` for any other type. A field renamed to
    /// end in `#`, such as `Width#`, is a map that takes `Width1`, `Width2`, … by number.
    ///
    /// # Errors
    ///
    /// If the catalog already has a type of that name.
    pub fn register<T: SimObject<Params: DeserializeOwned>>(
        &mut self,
        type_name: &str,
    ) -> Result<&mut Entry> {
        if self.entries.contains_key(type_name) {
            return Err(ScenarioError::TypeTwice(type_name.to_owned()).into());
        }
        Ok(self.insert::<T>(type_name, false))
    }

    /// Makes a stepper of your own available as `IntegratorMethod` and `--method`, under its name.
    pub fn register_method(&mut self, make: fn() -> Box<dyn Stepper>) -> Result<()> {
        let name = make().name().to_owned();
        let is_same = |known: &str| known.eq_ignore_ascii_case(&name);
        if method_names().any(is_same) || self.methods.iter().any(|(known, _)| is_same(known)) {
            return Err(ScenarioError::MethodTwice(name).into());
        }
        self.methods.push((name, make));
        Ok(())
    }

    /// Each type's name and the first sentence about it, in the order of the names.
    pub fn list(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.values().map(|entry| {
            (
                &*entry.type_name,
                entry.about.split_inclusive(". ").next().unwrap_or_default().trim_end(),
            )
        })
    }

    pub(super) fn insert<T: SimObject<Params: DeserializeOwned>>(
        &mut self,
        type_name: &str,
        is_stock: bool,
    ) -> &mut Entry {
        self.insert_entry(type_name, is_stock, probe::specs::<T::Params>, add::<T>)
    }

    fn insert_entry(
        &mut self,
        type_name: &str,
        is_stock: bool,
        specs: fn() -> Vec<ParameterSpec>,
        add: Add,
    ) -> &mut Entry {
        self.entries.entry(type_name.to_owned()).or_insert(Entry {
            type_name: type_name.to_owned(),
            is_stock,
            about: String::new(),
            notes: Vec::new(),
            defaults: Vec::new(),
            example: Vec::new(),
            foreign: Vec::new(),
            specs,
            add,
        })
    }

    pub(super) fn entry(&self, type_name: &str) -> Result<&Entry> {
        self.entries.get(type_name).ok_or_else(|| {
            ScenarioError::UnknownType(Unknown::new(type_name, self.entries.keys())).into()
        })
    }
}
