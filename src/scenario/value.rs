//! Reads one attribute's text through serde, as whatever type asks for it.

use std::fmt::Display;

use serde::de::value::SeqDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, SeqAccess, Visitor};

use super::error::{ScenarioError, Unknown};
use crate::error::Error;
use crate::text::number::{self, note_decimal_comma};

/// Wraps an `Error` for serde, so that the public type need not implement serde's error trait.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct DeError(#[from] pub Error);

impl From<ScenarioError> for DeError {
    fn from(error: ScenarioError) -> Self {
        Self(error.into())
    }
}

impl de::Error for DeError {
    fn custom<T: Display>(message: T) -> Self {
        ScenarioError::Rejected(message.to_string()).into()
    }

    fn missing_field(field: &'static str) -> Self {
        ScenarioError::MissingParameter(field).into()
    }

    fn duplicate_field(field: &'static str) -> Self {
        ScenarioError::ParameterTwice(field).into()
    }

    fn unknown_variant(variant: &str, choices: &'static [&'static str]) -> Self {
        ScenarioError::UnknownChoice(Unknown::new(variant, choices)).into()
    }
}

pub(super) type DeResult<T> = Result<T, DeError>;

#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub &'a str);

impl<'de> IntoDeserializer<'de, DeError> for Text<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
            visitor.$visit(number::integer(self.0)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Text<'_> {
    type Error = DeError;

    /// Types that do not say what they want, such as flattened structs, get a guess.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        let text = self.0.trim();
        if let Ok(whole) = text.parse() {
            return visitor.visit_i64(whole);
        }
        match number::numbers(text).as_deref() {
            Ok([value]) => visitor.visit_f64(*value),
            Ok([_, _, ..]) if text.contains(';') => {
                visitor.visit_seq(SeqDeserializer::new(number::rows(text).map(Text)))
            }
            Ok([_, _, ..]) => visitor.visit_seq(SeqDeserializer::new(text.split(',').map(Text))),
            _ => match number::boolean(text) {
                Ok(value) => visitor.visit_bool(value),
                Err(_) => visitor.visit_str(text),
            },
        }
    }

    integers!(deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32, deserialize_i64 visit_i64);
    integers!(deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        visitor.visit_bool(number::boolean(self.0)?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        visitor.visit_f64(number::number(self.0)?)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        visitor.visit_str(self.0.trim())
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

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &[&str],
        visitor: V,
    ) -> DeResult<V::Value> {
        let text = self.0.trim();
        let exact = choices.iter().find(|&&choice| choice == text);
        let choice =
            exact.or_else(|| choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)));
        visitor.visit_enum(choice.map_or(text, |choice| choice).into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> DeResult<V::Value> {
        visitor.visit_seq(&mut Items::new(self.0, None))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> DeResult<V::Value> {
        let mut items = Items::new(self.0, Some(len));
        let value = visitor.visit_seq(&mut items)?;
        items.check_count().map(|()| value)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> DeResult<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct map struct identifier ignored_any);
}

/// The items of a list. They are its rows if the first item asks for a list itself, and else its
/// scalars.
struct Items<'a> {
    text: &'a str,
    expected: Option<usize>,
    parts: Option<Vec<&'a str>>,
    next: usize,
}

impl<'a> Items<'a> {
    fn new(text: &'a str, expected: Option<usize>) -> Self {
        let text = text.trim();
        Self { text, expected, parts: text.is_empty().then(Vec::new), next: 0 }
    }

    fn take(&mut self, wants_row: bool) -> DeResult<Text<'a>> {
        if self.parts.is_none() {
            let is_matrix = self.text.contains(',') && number::rows(self.text).nth(1).is_some();
            if is_matrix && !wants_row && self.expected.is_none() {
                let error = ScenarioError::MatrixForList(self.text.to_owned()).into();
                return Err(note_decimal_comma(error, self.text).into());
            }
            self.parts = Some(if wants_row {
                number::rows(self.text).collect()
            } else {
                number::items_by_column(self.text)?
            });
            self.check_count()?;
        }
        self.next += 1;
        Ok(Text(self.parts.as_ref().and_then(|parts| parts.get(self.next - 1)).unwrap_or(&"")))
    }

    fn check_count(&self) -> DeResult<()> {
        let count = self.parts.as_ref().map_or(0, Vec::len);
        let Some(expected) = self.expected.filter(|&expected| expected != count) else {
            return Ok(());
        };
        let error = ScenarioError::ValueCount { expected, found: count }.into();
        Err(if count > expected { note_decimal_comma(error, self.text) } else { error }.into())
    }
}

impl<'de> SeqAccess<'de> for &mut Items<'_> {
    type Error = DeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> DeResult<Option<S::Value>> {
        if self.parts.as_ref().is_some_and(|parts| self.next >= parts.len()) {
            return Ok(None);
        }
        seed.deserialize(&mut **self).map(Some)
    }
}

/// Deserializer methods that pass the call on to the deserializer that `$to` gives.
macro_rules! delegate {
    ($self:ident => $to:expr; $($method:ident $(($($argument:ident: $type:ty),*))?),* $(,)?) => {$(
        fn $method<V: Visitor<'de>>($self, $($($argument: $type,)*)? visitor: V) -> DeResult<V::Value> {
            $to.$method($($($argument,)*)? visitor)
        }
    )*};
}

/// `delegate` for every method that reads one scalar or word.
macro_rules! delegate_scalars {
    ($self:ident => $to:expr) => {
        delegate! { $self => $to;
            deserialize_bool, deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64,
            deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64, deserialize_f32,
            deserialize_f64, deserialize_char, deserialize_str, deserialize_string,
            deserialize_enum(name: &'static str, choices: &'static [&'static str]),
        }
    };
}

/// `delegate` for every method that reads a list.
macro_rules! delegate_lists {
    ($self:ident => $to:expr) => {
        delegate! { $self => $to;
            deserialize_seq, deserialize_tuple(len: usize),
            deserialize_tuple_struct(name: &'static str, len: usize),
        }
    };
}

pub(super) use {delegate, delegate_lists, delegate_scalars};

/// Reads the next item of a list.
impl<'de> Deserializer<'de> for &mut Items<'_> {
    type Error = DeError;

    delegate_scalars!(self => self.take(false)?);
    delegate_lists!(self => self.take(true)?);
    delegate!(self => self.take(false)?; deserialize_any);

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

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct map struct identifier ignored_any);
}
