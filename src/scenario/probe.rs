//! Finds a type's parameters by watching what its `Params` asks of serde.

use std::cell::Cell;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::params::{self, Parameter, SOLE_PARAMETER};
use super::value::{DeError, DeResult};
use crate::error::Result;

pub(super) struct ParameterSpec {
    pub name: &'static str,
    pub form: Form,
    pub is_required: bool,
}

/// The form of value that a type asks serde for.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Nothing,
    Word(&'static str),
    Numbers(usize),
    Choice(&'static [&'static str]),
    Struct(&'static [&'static str]),
}

impl Form {
    pub fn label(self) -> String {
        match self {
            Self::Word(word) => word.to_owned(),
            Self::Numbers(count) => format!("{count} numbers"),
            Self::Choice(choices) => choices.join(" | "),
            Self::Nothing | Self::Struct(_) => String::new(),
        }
    }

    fn sample(self) -> String {
        match self {
            Self::Numbers(count) => vec!["1"; count].join(","),
            Self::Choice([first, ..]) => (*first).to_owned(),
            _ => "1".to_owned(),
        }
    }
}

/// A deserializer that records the form asked of it, or of the struct's `field`, and then fails.
#[derive(Clone, Copy)]
struct Probe<'a> {
    form: &'a Cell<Form>,
    field: Option<&'static str>,
}

impl Probe<'_> {
    fn note<T>(self, form: Form) -> DeResult<T> {
        self.form.set(form);
        Err(DeError::custom("probed"))
    }
}

impl<'de> IntoDeserializer<'de, DeError> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! words {
    ($($word:literal: $($method:ident)*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> DeResult<V::Value> {
            self.note(Form::Word($word))
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = DeError;

    words! {
        "number": deserialize_f32 deserialize_f64;
        "integer": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64;
        "integer": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        "boolean": deserialize_bool;
        "text": deserialize_char deserialize_str deserialize_string;
        "list": deserialize_seq;
        "numbered": deserialize_map;
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> DeResult<V::Value> {
        self.note(Form::Nothing)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> DeResult<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, _: V) -> DeResult<V::Value> {
        self.note(Form::Numbers(len))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        _: V,
    ) -> DeResult<V::Value> {
        self.note(Form::Choice(choices))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> DeResult<V::Value> {
        match self.field {
            Some(field) => visitor.visit_map(MapDeserializer::new(
                [(field, Self { field: None, ..self })].into_iter(),
            )),
            None => self.note(Form::Struct(fields)),
        }
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple_struct identifier ignored_any);
}

pub(super) fn specs<P: DeserializeOwned>() -> Vec<ParameterSpec> {
    find_specs(|probe| drop(P::deserialize(probe)), |given| params::read::<P>(given).map(drop))
}

/// It takes no type, so that it is compiled once.
fn find_specs(deserialize: fn(Probe), read: fn(&[Parameter]) -> Result<()>) -> Vec<ParameterSpec> {
    let probe = |field| {
        let form = Cell::new(Form::Nothing);
        deserialize(Probe { form: &form, field });
        form.get()
    };
    let spec = |name, form| ParameterSpec { name, form, is_required: false };
    let mut specs: Vec<ParameterSpec> = match probe(None) {
        Form::Nothing | Form::Word("numbered") => Vec::new(),
        Form::Struct(fields) => {
            fields.iter().map(|&field| spec(field, probe(Some(field)))).collect()
        }
        form => vec![spec(SOLE_PARAMETER, form)],
    };
    // serde names one missing field at a time.
    while let Err(error) = read(&borrowed(&samples(&specs))) {
        match specs.iter_mut().find(|spec| Some(spec.name) == error.item() && !spec.is_required) {
            Some(spec) => spec.is_required = true,
            None => break,
        }
    }
    specs
}

pub(super) fn samples(specs: &[ParameterSpec]) -> Vec<(String, String)> {
    specs
        .iter()
        .filter(|spec| spec.is_required)
        .map(|spec| (spec.name.to_owned(), spec.form.sample()))
        .collect()
}

pub(super) fn borrowed(parameters: &[(String, String)]) -> Vec<Parameter<'_>> {
    parameters.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect()
}
