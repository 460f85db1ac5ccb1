//! Reads an element's attributes through serde, as an object's `Params`.

use std::cell::Cell;

use serde::de::value::{BytesDeserializer, MapDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor,
};

use super::error::{ScenarioError, Unknown};
use super::value::{DeError, DeResult, Text, delegate, delegate_lists, delegate_scalars};
use crate::error::Result;

/// A parameter's name and text.
pub(super) type Parameter<'a> = (&'a str, &'a str);

/// These are accepted on any object, and passed on only to one that has such a parameter.
const DRAWING_HINTS: [&str; 3] = ["Material", "Mesh", "Scale"];

/// The name of the only parameter of a type whose `Params` is no struct.
pub(super) const SOLE_PARAMETER: &str = "Value";

/// Reads the parameters. An error's item names the one at fault.
pub(super) fn read<P: DeserializeOwned>(given: &[Parameter]) -> Result<P> {
    let mut params = None;
    read_with(given, &mut |parameters| {
        params.get_or_insert(P::deserialize(parameters)?);
        Ok(())
    })?;
    Ok(params.expect("`read_with` has read them"))
}

/// It takes no type, so that it is compiled once. The first call of `deserialize` is the true one.
fn read_with(
    given: &[Parameter],
    deserialize: &mut dyn FnMut(Parameters) -> DeResult<()>,
) -> Result<()> {
    let is_flattened = Cell::new(false);
    let parameters = Parameters { given, poisoned: None, is_flattened: &is_flattened };
    deserialize(parameters).map_err(|error| error.0)?;
    // A struct with a flattened field does not list its names, and ignores unknown ones. A
    // name is unknown if the struct still reads when that name's value is replaced by garbage.
    for &(name, _) in
        given.iter().filter(|(name, _)| is_flattened.get() && !is_hint(name)).take(256)
    {
        if deserialize(Parameters { poisoned: Some(name), ..parameters }).is_ok() {
            return Err(ScenarioError::IgnoredParameter(name.to_owned()).into());
        }
    }
    Ok(())
}

fn is_hint(name: &str) -> bool {
    DRAWING_HINTS.iter().any(|hint| hint.eq_ignore_ascii_case(name))
}

fn name_parameter(name: &str, DeError(error): DeError) -> DeError {
    if error.item().is_some() {
        DeError(error)
    } else {
        DeError(error.within(format!("`{name}`")).with_item(name))
    }
}

enum Entry<'a> {
    One(&'a str),
    /// The members of a numbered family, as (number, text).
    Family(Vec<Parameter<'a>>),
    Poisoned,
}

#[derive(Clone, Copy)]
struct Parameters<'a> {
    given: &'a [Parameter<'a>],
    poisoned: Option<&'a str>,
    is_flattened: &'a Cell<bool>,
}

impl<'a> Parameters<'a> {
    /// Sorts what is given under `fields`. A field `In#` takes `In1`, `In2`, ….
    fn entries(self, fields: &'static [&'static str]) -> DeResult<Vec<(&'a str, Entry<'a>)>> {
        let mut entries: Vec<(&str, Entry)> = Vec::new();
        for &(name, text) in self.given {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_family = |field: &&&str| {
                field.strip_suffix('#').is_some_and(|field| field.eq_ignore_ascii_case(stem))
            };
            let exact = fields.iter().find(|&&field| field == name);
            if let Some(field) =
                exact.or_else(|| fields.iter().find(|field| field.eq_ignore_ascii_case(name)))
            {
                entries.push((field, Entry::One(text)));
            } else if let Some(field) = fields.iter().find(is_family).filter(|_| stem != name) {
                let member = (&name[stem.len()..], text);
                match entries.iter_mut().find(|(other, _)| other == field) {
                    Some((_, Entry::Family(members))) => members.push(member),
                    _ => entries.push((field, Entry::Family(vec![member]))),
                }
            } else if !is_hint(name) {
                return Err(ScenarioError::UnknownParameter(Unknown::new(name, fields)).into());
            }
        }
        Ok(entries)
    }

    fn sole(self) -> DeResult<Text<'a>> {
        match self.entries(&[SOLE_PARAMETER])?[..] {
            [(_, Entry::One(text))] => Ok(Text(text)),
            [] => Err(serde::de::Error::missing_field(SOLE_PARAMETER)),
            _ => Err(serde::de::Error::duplicate_field(SOLE_PARAMETER)),
        }
    }
}

impl<'de> Deserializer<'de> for Parameters<'_> {
    type Error = DeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        self.is_flattened.set(true);
        let entry = |(name, text)| {
            (name, if self.poisoned == Some(name) { Entry::Poisoned } else { Entry::One(text) })
        };
        let entries: Vec<_> =
            self.given.iter().copied().filter(|(name, _)| !is_hint(name)).map(entry).collect();
        visitor.visit_map(Entries { entries: entries.iter(), current: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> DeResult<V::Value> {
        visitor.visit_map(Entries { entries: self.entries(fields)?.iter(), current: None })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        self.entries(&[])?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> DeResult<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> DeResult<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        if self.given.iter().all(|(name, _)| is_hint(name)) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    delegate_scalars!(self => self.sole()?);
    delegate_lists!(self => self.sole()?);
    serde::forward_to_deserialize_any!(bytes byte_buf map identifier ignored_any);
}

struct Entries<'a> {
    entries: std::slice::Iter<'a, (&'a str, Entry<'a>)>,
    current: Option<&'a (&'a str, Entry<'a>)>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = DeError;

    #[inline(never)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> DeResult<Option<S::Value>> {
        self.current = self.entries.next();
        self.current.map(|(name, _)| seed.deserialize(name.into_deserializer())).transpose()
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> DeResult<S::Value> {
        let value = match self.current {
            Some((_, Entry::One(text))) => seed.deserialize(Text(text)),
            Some((_, Entry::Family(members))) => seed.deserialize(MapDeserializer::new(
                members.iter().map(|&(number, text)| (Text(number), Text(text))),
            )),
            _ => seed.deserialize(BytesDeserializer::new(&[0xff])),
        };
        value.map_err(|error| name_parameter(self.current.map_or("", |(name, _)| name), error))
    }
}
