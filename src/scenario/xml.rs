//! Checks that text is well-formed XML, and lists its elements with their places.

use std::ops::Range;

use quick_xml::errors::IllFormedError;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use super::error::{MAX_DEPTH, ScenarioError};
use crate::base::sort;
use crate::error::{Error, Result};
use crate::text::source::Source;

/// A piece of the source's text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// `part` must be a slice of the source's text.
    fn of(part: &str, source: &Source) -> Self {
        let start = part.as_ptr() as usize - source.text.as_ptr() as usize;
        Self { start: start as u32, end: (start + part.len()) as u32 }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn text(self, source: &Source) -> &str {
        &source.text[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attribute {
    pub name: Span,
    /// The value as it is written, with its escapes.
    pub value: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub name: Span,
    /// The depth is 0 for the root.
    pub depth: usize,
    pub attributes: Range<usize>,
}

/// Calls `visit` for each element, in order, and gives all attributes.
pub(super) fn read(
    source: &Source,
    mut visit: impl FnMut(Element, &[Attribute]),
) -> Result<Vec<Attribute>> {
    let mut reader = quick_xml::Reader::from_str(&source.text);
    let mut attributes = Vec::new();
    let mut open: Vec<Span> = Vec::new();
    let mut has_root = false;
    loop {
        let position = reader.buffer_position() as usize;
        let event = reader
            .read_event()
            .map_err(|error| malformed(source, error, reader.error_position() as usize, &open))?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                let name = Span::of(tag.name().0, source);
                if open.len() >= MAX_DEPTH {
                    return Err(source.at(position, ScenarioError::TooDeep));
                }
                if open.is_empty() && std::mem::replace(&mut has_root, true) {
                    return Err(source.at(position, ScenarioError::SecondRoot));
                }
                let first = attributes.len();
                read_attributes(source, tag, &mut attributes)?;
                visit(
                    Element { name, depth: open.len(), attributes: first..attributes.len() },
                    &attributes[first..],
                );
                if matches!(event, Event::Start(_)) {
                    open.push(name);
                }
            }
            Event::End(_) => drop(open.pop()),
            Event::DocType(declaration) if declaration.contains("<!ENTITY") => {
                return Err(source.at(position, ScenarioError::Entities));
            }
            Event::DocType(declaration) if has_attribute_default(declaration) => {
                return Err(source.at(position, ScenarioError::AttributeDefaults));
            }
            // Old editors end a file with Ctrl-Z.
            Event::Text(text) if text.chars().all(|c| c.is_whitespace() || c == '\x1a') => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                let rest = source.text.get(position..).unwrap_or_default().trim_start();
                return Err(source.at(source.text.len() - rest.len(), ScenarioError::StrayText));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    match open.last() {
        Some(name) => {
            Err(source.at(name.start(), ScenarioError::NeverClosed(name.text(source).to_owned())))
        }
        None if has_root => Ok(attributes),
        None => Err(source.at(0, ScenarioError::Empty)),
    }
}

/// Whether a DTD gives an attribute a default, which is the only quoted text in an `ATTLIST`.
fn has_attribute_default(mut dtd: &str) -> bool {
    let mut is_in_list = false;
    while let Some(at) = dtd.find(['<', '>', '"', '\'']) {
        let rest = &dtd[at..];
        let end = match &rest[..1] {
            "\"" | "'" if is_in_list => return true,
            quote @ ("\"" | "'") => quote,
            _ if rest.starts_with("<!--") => "-->",
            _ if rest.starts_with("<?") => "?>",
            _ => {
                is_in_list = rest.starts_with("<!ATTLIST");
                ""
            }
        };
        dtd = rest[1..].split_once(end).map_or("", |(_, after)| after);
    }
    false
}

/// Locates the parser's error. `open` holds the names of the elements around `position`.
fn malformed(source: &Source, error: quick_xml::Error, position: usize, open: &[Span]) -> Error {
    if let quick_xml::Error::IllFormed(IllFormedError::MismatchedEndTag { expected, found }) =
        &error
        && let [outer @ .., innermost] = open
        && outer.iter().any(|name| name.text(source) == found)
    {
        let error = ScenarioError::ClosedTooLate {
            inner: expected.clone(),
            outer: found.clone(),
            source: error,
        };
        return source.at(innermost.start(), error);
    }
    source.at(position, ScenarioError::Xml(error))
}

fn read_attributes(
    source: &Source,
    tag: &BytesStart,
    attributes: &mut Vec<Attribute>,
) -> Result<()> {
    let first = attributes.len();
    let tag_start = Span::of(tag.name().0, source).start();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| {
            let (offset, problem) = match error {
                AttrError::ExpectedName(at) => (at, "an attribute's name is missing"),
                AttrError::ExpectedEq(at) => (at, "`=` must follow an attribute's name"),
                AttrError::ExpectedValue(at) => (at, "a value must follow `=`"),
                AttrError::UnquotedValue(at) => (at, "a value must be in straight quotes"),
                AttrError::ExpectedQuote(at, _) => (at, "a closing quote is missing"),
                AttrError::Duplicated(at, _) => (at, "an attribute is repeated"),
            };
            source.at(tag_start + offset, ScenarioError::Attribute { problem, source: error })
        })?;
        let (name, value) = (Span::of(attribute.key.0, source), Span::of(&attribute.value, source));
        if attribute.value.contains('<') {
            return Err(source.at(value.start(), ScenarioError::BracketInValue));
        }
        quick_xml::escape::unescape(&attribute.value)
            .map_err(|error| source.at(value.start(), ScenarioError::Escape(error)))?;
        attributes.push(Attribute { name, value });
    }
    let mut names: Vec<Span> = attributes[first..].iter().map(|attribute| attribute.name).collect();
    sort::sort_by_key(&mut names, |name| name.text(source));
    match names.windows(2).find(|pair| pair[0].text(source) == pair[1].text(source)) {
        Some(pair) => {
            let name = pair[1].text(source).to_owned();
            Err(source.at(pair[1].start(), ScenarioError::RepeatedAttribute(name)))
        }
        None => Ok(()),
    }
}
