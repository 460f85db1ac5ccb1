//! Gives attributes their final text: unescaped, trimmed, and with `$name` replaced.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;

use super::Scenario;
use super::document::Item;
use super::xml::{Attribute, Element};
use crate::error::{Error, ErrorKind, Result};

/// Variables that use one another can make a small file expand without bound.
const MOST_EXPANSION: usize = 256 << 20;
const DEEPEST_USE: usize = 64;

/// An attribute with its final text.
#[derive(Clone, Debug)]
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub text: Cow<'a, str>,
    pub name_at: usize,
    pub text_at: usize,
}

/// A scenario whose variables are known.
pub(super) struct Reading<'a> {
    pub scenario: &'a Scenario,
    variables: HashMap<Cow<'a, str>, Cow<'a, str>>,
    expansion: Cell<usize>,
}

impl Scenario {
    pub(super) fn reading(&self) -> Result<Reading<'_>> {
        let mut reading =
            Reading { scenario: self, variables: HashMap::new(), expansion: Cell::new(0) };
        for element in self.document.elements(Item::Variable) {
            let mut fields: Vec<Field> =
                self.document.attributes(element).iter().map(|raw| self.literal(raw)).collect();
            let [name, value] =
                ["Name", "Value"].map(|key| reading.require(element, &mut fields, key));
            let (name, value) = (name?, value?);
            reading.refuse_rest(element, &fields, &["Name", "Value"])?;
            if name.text.is_empty() || !name.text.chars().all(is_name_character) {
                let error = Error::new(
                    ErrorKind::InvalidName,
                    format!("`{}` cannot name a variable", name.text),
                );
                return Err(
                    reading.at(name.text_at, error.with_help("use letters, digits and `_`"))
                );
            }
            let value = self
                .variable_overrides
                .get(&*name.text)
                .map_or(value.text, |text| Cow::Borrowed(text));
            if reading.variables.insert(name.text.clone(), value).is_some() {
                let message = format!("the variable `{}` is defined twice", name.text);
                return Err(reading.at(name.text_at, Error::new(ErrorKind::DuplicateName, message)));
            }
        }
        Ok(reading)
    }

    /// The `Name` of every object or variable.
    pub(super) fn names(&self, item: Item) -> Result<Vec<String>> {
        let reading = self.reading()?;
        let name = |element| Ok(reading.name_of(element)?.into_owned());
        self.document.elements(item).map(name).collect()
    }

    fn literal(&self, attribute: &Attribute) -> Field<'_> {
        let raw = attribute.value.text(&self.source).trim();
        Field {
            name: attribute.name.text(&self.source),
            // The escapes were checked when the file was read.
            text: quick_xml::escape::unescape(raw).unwrap_or(Cow::Borrowed(raw)),
            name_at: attribute.name.start(),
            text_at: attribute.value.start(),
        }
    }
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Reading<'a> {
    pub fn at(&self, offset: usize, error: Error) -> Error {
        self.scenario.source.at(offset, error)
    }

    pub fn elements(&self, item: Item) -> impl Iterator<Item = &'a Element> + use<'a> {
        self.scenario.document.elements(item)
    }

    pub fn fields(&self, element: &Element) -> Result<Vec<Field<'a>>> {
        self.scenario
            .document
            .attributes(element)
            .iter()
            .map(|attribute| self.field(attribute))
            .collect()
    }

    pub fn name_of(&self, element: &Element) -> Result<Cow<'a, str>> {
        let attributes = self.scenario.document.attributes(element).iter();
        let named = attributes
            .filter(|raw| raw.name.text(&self.scenario.source).eq_ignore_ascii_case("Name"));
        let mut fields = named.map(|attribute| self.field(attribute)).collect::<Result<_>>()?;
        Ok(self.require(element, &mut fields, "Name")?.text)
    }

    /// Removes one of the format's own attributes, in any letter case.
    pub fn take(&self, fields: &mut Vec<Field<'a>>, name: &str) -> Result<Option<Field<'a>>> {
        let mut found = fields.extract_if(.., |field| field.name.eq_ignore_ascii_case(name));
        match (found.next(), found.next()) {
            (_, Some(twin)) => {
                Err(self.scenario.source.syntax(twin.name_at, format!("`{name}` is given twice")))
            }
            (first, None) => Ok(first),
        }
    }

    pub fn require(
        &self,
        element: &Element,
        fields: &mut Vec<Field<'a>>,
        name: &str,
    ) -> Result<Field<'a>> {
        let source = &self.scenario.source;
        let missing = || {
            source.syntax(
                element.name.start(),
                format!("`<{}>` needs `{name}`", element.name.text(source)),
            )
        };
        self.take(fields, name)?.ok_or_else(missing)
    }

    /// Refuses any field that is not among `known`.
    pub fn refuse_rest(&self, element: &Element, fields: &[Field], known: &[&str]) -> Result<()> {
        let is_known =
            |field: &&Field| known.iter().any(|known| known.eq_ignore_ascii_case(field.name));
        let Some(field) = fields.iter().find(|field| !is_known(field)) else { return Ok(()) };
        let message = format!(
            "`{}` is not an attribute of `<{}>`",
            field.name,
            element.name.text(&self.scenario.source)
        );
        Err(self.at(
            field.name_at,
            Error::unknown(message, field.name, "its attributes are", known.iter().copied()),
        ))
    }

    pub fn substitute(&self, text: Cow<'a, str>) -> Result<Cow<'a, str>> {
        if !text.contains('$') {
            return Ok(text);
        }
        let mut expanded = String::new();
        self.expand(&text, &mut Vec::new(), &mut expanded)?;
        Ok(Cow::Owned(expanded.trim().to_owned()))
    }

    fn field(&self, attribute: &Attribute) -> Result<Field<'a>> {
        let field = self.scenario.literal(attribute);
        let text = self.substitute(field.text).map_err(|error| self.at(field.text_at, error))?;
        Ok(Field { text, ..field })
    }

    /// `using` are the variables being expanded.
    fn expand<'s>(
        &'s self,
        text: &'s str,
        using: &mut Vec<&'s str>,
        out: &mut String,
    ) -> Result<()> {
        // Charging for each use also bounds the work where the values are empty.
        self.expansion.set(self.expansion.get() + text.len() + 8);
        if self.expansion.get() > MOST_EXPANSION || using.len() > DEEPEST_USE {
            let message =
                format!("variables expand past the limit of 256 MiB or {DEEPEST_USE} levels");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            if let Some(after) = after.strip_prefix('$') {
                out.push('$');
                rest = after;
                continue;
            }
            let plain =
                || after.split_at(after.find(|c| !is_name_character(c)).unwrap_or(after.len()));
            let name;
            (name, rest) = after
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'))
                .unwrap_or_else(plain);
            if using.contains(&name) {
                let message =
                    format!("the variable `{name}` uses itself: {} → {name}", using.join(" → "));
                return Err(Error::new(ErrorKind::Syntax, message));
            }
            using.push(name);
            self.expand(self.variable(name)?, using, out)?;
            using.pop();
        }
        out.push_str(rest);
        Ok(())
    }

    fn variable(&self, name: &str) -> Result<&str> {
        self.variables.get(name).map(|value| &**value).ok_or_else(|| {
            let mut known: Vec<&str> = self.variables.keys().map(|name| &**name).collect();
            known.sort_unstable();
            let error = Error::unknown(
                format!("there is no variable `{name}`"),
                name,
                "the variables are",
                known,
            );
            if name.is_empty() { error.with_help("write `$$` for a dollar sign") } else { error }
        })
    }
}
