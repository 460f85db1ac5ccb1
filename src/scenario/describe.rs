//! Describes a type from what its `Params` asks of serde and what its `construct` declares.

use std::cell::Cell;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::Entry;
use super::params::{self, Parameter, SOLE_PARAMETER};
use super::value::{Refusal, Reply};
use crate::model::Model;
use crate::object::interface::{InputKind, Interface, Space};

pub(super) struct ParameterSpec {
    pub name: &'static str,
    form: Form,
    is_required: bool,
}

/// What a type asks for.
#[derive(Clone, Copy)]
enum Form {
    Nothing,
    Word(&'static str),
    Numbers(usize),
    Choice(&'static [&'static str]),
    Struct(&'static [&'static str]),
}

impl Form {
    fn label(self) -> String {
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

/// Notes what it is asked for, or what the struct's `field` asks for, and then refuses.
#[derive(Clone, Copy)]
struct Probe<'a> {
    form: &'a Cell<Form>,
    field: Option<&'static str>,
}

impl Probe<'_> {
    fn note<T>(self, form: Form) -> Reply<T> {
        self.form.set(form);
        Err(Refusal::custom("probed"))
    }
}

impl<'de> IntoDeserializer<'de, Refusal> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! words {
    ($($word:literal: $($method:ident)*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Reply<V::Value> {
            self.note(Form::Word($word))
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Refusal;

    words! {
        "number": deserialize_f32 deserialize_f64;
        "integer": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64;
        "integer": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        "boolean": deserialize_bool;
        "text": deserialize_char deserialize_str deserialize_string;
        "list": deserialize_seq;
        "numbered": deserialize_map;
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Reply<V::Value> {
        self.note(Form::Nothing)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Reply<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Reply<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, _: V) -> Reply<V::Value> {
        self.note(Form::Numbers(len))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        _: V,
    ) -> Reply<V::Value> {
        self.note(Form::Choice(choices))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Reply<V::Value> {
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
    let probe = |field| {
        let form = Cell::new(Form::Nothing);
        drop(P::deserialize(Probe { form: &form, field }));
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
    while let Err(error) = params::read::<P>(&borrowed(&samples(&specs))) {
        match specs.iter_mut().find(|spec| Some(spec.name) == error.item() && !spec.is_required) {
            Some(spec) => spec.is_required = true,
            None => break,
        }
    }
    specs
}

fn samples(specs: &[ParameterSpec]) -> Vec<(String, String)> {
    specs
        .iter()
        .filter(|spec| spec.is_required)
        .map(|spec| (spec.name.to_owned(), spec.form.sample()))
        .collect()
}

fn borrowed(parameters: &[(String, String)]) -> Vec<Parameter<'_>> {
    parameters.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect()
}

pub(super) fn describe(entry: &Entry) -> String {
    let specs = (entry.specs)();
    let mut text = format!("{}\n", entry.type_name);
    if !entry.about.is_empty() {
        text += &format!("  {}\n", entry.about);
    }
    let parameter = |spec: &ParameterSpec| {
        let note =
            entry.notes.iter().find(|(name, _)| name == spec.name).map(|(_, note)| note.clone());
        let need = if spec.is_required { "required" } else { "optional" };
        vec![spec.name.to_owned(), spec.form.label(), need.to_owned(), note.unwrap_or_default()]
    };
    text += &table("Parameters", specs.iter().map(parameter).collect());

    let mut example = samples(&specs);
    example.retain(|(name, _)| entry.example.iter().all(|(given, _)| given != name));
    example.extend(entry.example.iter().cloned());
    let attributes: String =
        example.iter().map(|(name, text)| format!(" {name}=\"{text}\"")).collect();
    text += &format!(
        "\nExample\n  <Lib SimObject=\"{}\" Name=\"example\"{attributes}/>\n",
        entry.type_name
    );
    let mut model = Model::new();
    match entry.add(&mut model, "example", &borrowed(&example)) {
        Ok(()) => text + &ports(model.directory().interface(0)),
        Err(error) => {
            text + &format!(
                "\nIts ports are not known, as the example fails: {}\n",
                error.message()
            )
        }
    }
}

fn ports(interface: &Interface) -> String {
    let remark = |space, index: usize| match space {
        Space::Input if interface.inputs[index].kind == InputKind::Summed => "summed",
        Space::Input if interface.inputs[index].default.is_some() => "has a default",
        Space::State if interface.states[index].declaration.is_discrete() => "discrete",
        _ => "",
    };
    let rows = |space| {
        let row = |index| {
            let (name, width) = interface.entry(space, index);
            vec![name.to_owned(), format!("width {width}"), remark(space, index).to_owned()]
        };
        interface.public(space).map(row).collect()
    };
    let triggers = interface.triggers.iter().map(|trigger| {
        let kind = if trigger.crossing.is_some() { "guard" } else { "condition" };
        vec![trigger.name.to_string(), kind.to_owned()]
    });
    let timers = interface.timers.iter().map(|timer| {
        let kind = if timer.is_periodic { "periodic timer" } else { "timer" };
        vec![timer.name.to_string(), kind.to_owned()]
    });
    table("Inputs", rows(Space::Input))
        + &table("Outputs", rows(Space::Output))
        + &table("States", rows(Space::State))
        + &table("Events", triggers.chain(timers).collect())
}

fn table(title: &str, rows: Vec<Vec<String>>) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("  {cell:<0$}", width(column)));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    if rows.is_empty() {
        String::new()
    } else {
        format!("\n{title}\n{}", rows.iter().map(line).collect::<String>())
    }
}
