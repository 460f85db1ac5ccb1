//! Makes a scenario's objects, wires and initial conditions into a model.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use super::catalog::{Catalog, Entry};
use super::document::Item;
use super::error::ScenarioError;
use super::resolver::{Field, Resolver};
use super::xml::Element;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::object::interface::Space;
use crate::scene::Colour;
use crate::text::number::{note_decimal_comma, numbers};

impl<'a> Resolver<'a> {
    pub fn model(&self, catalog: &Catalog) -> Result<Model> {
        let mut model = Model::new();
        model.set_folder(Path::new(&self.scenario.source.name).parent().unwrap_or(Path::new("")));
        if let Some(limit) = self.scenario.scalar_limit {
            model.set_scalar_limit(limit);
        }
        let mut ignored_hints = HashSet::new();
        for element in self.elements(Item::Object) {
            self.add_object(&mut model, catalog, element, &mut ignored_hints)?;
        }
        for element in self.elements(Item::Connection) {
            self.fields(element)?.iter().try_for_each(|field| self.connect(&mut model, field))?;
        }
        let mut initialised = HashSet::new();
        for element in self.elements(Item::InitialCondition) {
            for field in self.fields(element)? {
                model
                    .find(Space::State, field.name)
                    .map_err(|error| self.at(field.name_at, error))?;
                if !initialised.insert(field.name) {
                    let error = ScenarioError::InitialValueTwice(field.name.to_owned());
                    return Err(self.at(field.name_at, error));
                }
                self.with_numbers(&field, |values| model.set_initial(field.name, &values))?;
            }
        }
        Ok(model)
    }

    /// Points an error from building the engine at the wire or the object that it names.
    pub fn locate(&self, error: Error) -> Error {
        let Some(object) = error.object() else { return error };
        let source = &self.scenario.source;
        let input = format!("{object}.{}", error.item().unwrap_or_default());
        let mut wires = self
            .elements(Item::Connection)
            .flat_map(|element| self.scenario.document.attributes(element));
        let wire = wires.find(|wire| {
            error.kind() == ErrorKind::AlgebraicLoop && wire.name.text(source) == input
        });
        let lib = || {
            self.elements(Item::Object)
                .find(|element| self.name_of(element).is_ok_and(|name| name == object))
        };
        match wire.map(|wire| wire.name).or_else(|| Some(lib()?.name)) {
            Some(place) => self.at(place.start(), error),
            None => error,
        }
    }

    fn add_object(
        &self,
        model: &mut Model,
        catalog: &Catalog,
        element: &Element,
        ignored_hints: &mut HashSet<String>,
    ) -> Result<()> {
        let mut fields = self.fields(element)?;
        let type_name = self.require(element, &mut fields, "SimObject")?;
        let name = self.require(element, &mut fields, "Name")?;
        let entry = catalog.entry(&type_name.text).map_err(|error| {
            self.at(
                type_name.text_at,
                error.within(format!("`{}`", name.text)).with_object(&name.text),
            )
        })?;
        let is_stock = |library: &Field| {
            ["", "base", "fhsim_base"].iter().any(|stock| stock.eq_ignore_ascii_case(&library.text))
        };
        if let Some(library) = self
            .take(&mut fields, "LibName")?
            .filter(|library| entry.is_stock && !is_stock(library))
        {
            let error = ScenarioError::UnknownLibrary {
                object: name.text.into(),
                library: library.text.into(),
                type_name: type_name.text.into(),
            };
            return Err(self.at(library.text_at, error));
        }
        self.apply_overrides(element, &name.text, &mut fields)?;

        let parameters: Vec<(&str, &str)> =
            fields.iter().map(|field| (field.name, &*field.text)).collect();
        entry.add(model, &name.text, &parameters).map_err(|error| {
            let culprit = fields.iter().find(|field| {
                error.item().is_some_and(|item| item.eq_ignore_ascii_case(field.name))
            });
            match (culprit, error.kind()) {
                // Only an override has the place of the element itself.
                (Some(field), ErrorKind::UnknownName) if field.name_at == element.name.start() => {
                    let help =
                        format!("{}; {}", error.help().unwrap_or_default(), super::initial::FORMS);
                    self.at(field.name_at, error.with_help(help))
                }
                (Some(field), ErrorKind::InvalidParameter) => {
                    self.at(field.name_at, note_decimal_comma(error, &field.text))
                }
                (Some(field), _) => self.at(field.name_at, error),
                (None, ErrorKind::DuplicateName | ErrorKind::InvalidName) => {
                    self.at(name.text_at, error)
                }
                (None, _) => self.at(element.name.start(), error),
            }
        })?;
        for field in &fields {
            // Files name their own renderer's materials, often the same one for many objects.
            if let Err(error) = apply_hint(model, entry, &name.text, field)
                && ignored_hints.insert(field.text.to_string())
            {
                let error = error.within(format!("`{}.{}` is ignored", name.text, field.name));
                log::warn!("{}", self.at(field.text_at, error));
            }
        }
        Ok(())
    }

    /// Replaces an object's attributes by the parameters that were set from outside.
    pub fn apply_overrides(
        &self,
        element: &Element,
        object: &str,
        fields: &mut Vec<Field<'a>>,
    ) -> Result<()> {
        for (parameter, text) in self.scenario.parameter_overrides.get(object).into_iter().flatten()
        {
            let has_exact = fields.iter().any(|field| field.name == parameter);
            fields.retain(|field| {
                if has_exact {
                    field.name != parameter
                } else {
                    !field.name.eq_ignore_ascii_case(parameter)
                }
            });
            let text = self.substitute(Cow::Borrowed(text))?;
            let at = element.name.start();
            fields.push(Field { name: parameter, text, name_at: at, text_at: at });
        }
        Ok(())
    }

    fn connect(&self, model: &mut Model, field: &Field) -> Result<()> {
        let (constant, is_summed) =
            model.constant_of(field.name).map_err(|error| self.at(field.name_at, error))?;
        if field.text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return model
                .connect(&field.text, field.name)
                .map_err(|error| self.at(field.text_at, error));
        }
        let earlier = constant.map(<[f64]>::to_vec);
        if earlier.is_some() && !is_summed {
            return Err(self.at(field.name_at, ScenarioError::ConstantTwice(field.name.to_owned())));
        }
        self.with_numbers(field, |mut values| {
            values
                .iter_mut()
                .zip(earlier.into_iter().flatten())
                .for_each(|(value, earlier)| *value += earlier);
            model.set_input(field.name, &values)
        })
    }

    fn with_numbers(&self, field: &Field, set: impl FnOnce(Vec<f64>) -> Result<()>) -> Result<()> {
        let values =
            numbers(&field.text).map_err(|error| error.within(format!("`{}`", field.name)));
        values.and_then(set).map_err(|error| match error.kind() {
            ErrorKind::WidthMismatch => {
                self.at(field.text_at, note_decimal_comma(error, &field.text))
            }
            _ => self.at(field.text_at, error),
        })
    }
}

/// Passes `Material` or `Scale` on to the drawing, unless the type has a parameter of that name.
fn apply_hint(model: &mut Model, entry: &Entry, object: &str, field: &Field) -> Result<()> {
    let is_hint = |hint: &str| {
        field.name.eq_ignore_ascii_case(hint)
            && !field.text.is_empty()
            && !(entry.specs)().iter().any(|spec| spec.name.eq_ignore_ascii_case(hint))
    };
    if is_hint("Material") {
        model.set_colour(object, Colour::named(&field.text)?)
    } else if is_hint("Scale") {
        match numbers(&field.text)?[..] {
            [factor] => model.set_scale(object, factor),
            // A shape's proportions mean something here, so only the volume follows a vector.
            [x, y, z] => model.set_scale(object, (x * y * z).abs().cbrt()),
            _ => Err(ScenarioError::Scale.into()),
        }
    } else {
        Ok(())
    }
}
