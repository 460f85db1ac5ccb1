//! Reads an element's attributes through serde, as an object's `Params`.

use std::cell::Cell;

use serde::de::value::{BytesDeserializer, MapDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor,
};

use super::value::{Refusal, Reply, Text, delegate, delegate_lists, delegate_scalars};
use crate::error::{Error, Result};

/// A parameter's name and text.
pub(super) type Parameter<'a> = (&'a str, &'a str);

/// Accepted on any object, and passed on only to one that has a parameter of that name.
const DRAWING_HINTS: [&str; 3] = ["Material", "Mesh", "Scale"];

/// The name of the only parameter of a type whose `Params` is no struct.
pub(super) const SOLE_PARAMETER: &str = "Value";

/// An error's item is the parameter at fault.
pub(super) fn read<P: DeserializeOwned>(given: &[Parameter]) -> Result<P> {
    let is_open = Cell::new(false);
    let parameters = Parameters { given, spoiled: None, is_open: &is_open };
    let params = P::deserialize(parameters).map_err(|refusal| refusal.0)?;
    // A struct with a flattened field does not list its names, and ignores those it lacks. They
    // are the ones whose value can be spoiled unnoticed.
    for &(name, _) in given.iter().filter(|(name, _)| is_open.get() && !is_hint(name)).take(256) {
        if P::deserialize(Parameters { spoiled: Some(name), ..parameters }).is_ok() {
            return Err(Error::parameter(name, "is not one of its parameters"));
        }
    }
    Ok(params)
}

fn is_hint(name: &str) -> bool {
    DRAWING_HINTS.iter().any(|hint| hint.eq_ignore_ascii_case(name))
}

fn about(name: &str, Refusal(error): Refusal) -> Refusal {
    if error.item().is_some() {
        Refusal(error)
    } else {
        Refusal(error.within(format!("`{name}`")).with_item(name))
    }
}

enum Entry<'a> {
    One(&'a str),
    /// The members of a numbered family, as (number, text).
    Family(Vec<Parameter<'a>>),
    Spoiled,
}

#[derive(Clone, Copy)]
struct Parameters<'a> {
    given: &'a [Parameter<'a>],
    spoiled: Option<&'a str>,
    is_open: &'a Cell<bool>,
}

impl<'a> Parameters<'a> {
    /// Sorts what is given under `fields`. A field `In#` takes `In1`, `In2`, ….
    fn entries(self, fields: &'static [&'static str]) -> Reply<Vec<(&'a str, Entry<'a>)>> {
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
                let message = format!("`{name}` is not one of its parameters");
                return Err(Error::unknown(
                    message,
                    name,
                    "its parameters are",
                    fields.iter().copied(),
                )
                .with_item(name)
                .into());
            }
        }
        Ok(entries)
    }

    fn sole(self) -> Reply<Text<'a>> {
        match self.entries(&[SOLE_PARAMETER])?[..] {
            [(_, Entry::One(text))] => Ok(Text(text)),
            [] => Err(serde::de::Error::missing_field(SOLE_PARAMETER)),
            _ => Err(serde::de::Error::duplicate_field(SOLE_PARAMETER)),
        }
    }
}

impl<'de> Deserializer<'de> for Parameters<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Reply<V::Value> {
        self.is_open.set(true);
        let entry = |(name, text)| {
            (name, if self.spoiled == Some(name) { Entry::Spoiled } else { Entry::One(text) })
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
    ) -> Reply<V::Value> {
        visitor.visit_map(Entries { entries: self.entries(fields)?.iter(), current: None })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Reply<V::Value> {
        self.entries(&[])?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Reply<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Reply<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Reply<V::Value> {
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
    type Error = Refusal;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Reply<Option<S::Value>> {
        self.current = self.entries.next();
        self.current.map(|(name, _)| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Reply<S::Value> {
        let value = match self.current {
            Some((_, Entry::One(text))) => seed.deserialize(Text(text)),
            Some((_, Entry::Family(members))) => seed.deserialize(MapDeserializer::new(
                members.iter().map(|&(number, text)| (Text(number), Text(text))),
            )),
            _ => seed.deserialize(BytesDeserializer::new(&[0xff])),
        };
        value.map_err(|refusal| about(self.current.map_or("", |(name, _)| name), refusal))
    }
}
