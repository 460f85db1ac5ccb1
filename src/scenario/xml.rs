//! Checks that text is well-formed XML, and lists its elements with their places.

use std::ops::Range;

use quick_xml::errors::IllFormedError;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use crate::error::{Error, ErrorKind, Result};
use crate::text::source::Source;

const DEEPEST_NESTING: usize = 64;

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
    /// As written, with its escapes.
    pub value: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub name: Span,
    /// 0 for the root.
    pub depth: usize,
    pub attributes: Range<usize>,
}

/// Calls `visit` for each element, in order, and gives all attributes.
pub(super) fn read(
    source: &Source,
    mut visit: impl FnMut(Element, &[Attribute]),
) -> Result<Vec<Attribute>> {
    let mut reader = quick_xml::Reader::from_str(&source.text);
    let (mut attributes, mut open, mut has_root) = (Vec::new(), Vec::<Span>::new(), false);
    loop {
        let position = reader.buffer_position() as usize;
        let event = reader
            .read_event()
            .map_err(|error| malformed(source, &error, reader.error_position() as usize, &open))?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                let name = Span::of(tag.name().0, source);
                if open.len() >= DEEPEST_NESTING {
                    let message =
                        format!("elements are nested deeper than the limit of {DEEPEST_NESTING}");
                    return Err(source.at(position, Error::new(ErrorKind::Limit, message)));
                }
                if open.is_empty() && std::mem::replace(&mut has_root, true) {
                    return Err(
                        source.syntax(position, "malformed XML: there is a second root element")
                    );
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
                let message = "a DTD that declares entities is past the limits of a scenario file";
                return Err(source.at(
                    position,
                    Error::new(ErrorKind::Limit, message).with_help("use `VARIABLES` instead"),
                ));
            }
            // Old editors end a file with Ctrl-Z.
            Event::Text(text) if text.chars().all(|c| c.is_whitespace() || c == '\x1a') => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                let rest = source.text.get(position..).unwrap_or_default().trim_start();
                return Err(source
                    .syntax(source.text.len() - rest.len(), "text stands outside any tag")
                    .with_help(
                        "a scenario is XML with its values in attributes; put remarks in <!-- -->",
                    ));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    match open.last() {
        Some(name) => Err(source.syntax(
            name.start(),
            format!("malformed XML: `<{}>` is never closed", name.text(source)),
        )),
        None if has_root => Ok(attributes),
        None => Err(source
            .syntax(0, "the file holds no element")
            .with_help("a scenario starts with `<Contents>`")),
    }
}

/// `open` are the names of the elements around `position`.
fn malformed(source: &Source, error: &quick_xml::Error, position: usize, open: &[Span]) -> Error {
    if let quick_xml::Error::IllFormed(IllFormedError::MismatchedEndTag { expected, found }) = error
        && let [outer @ .., innermost] = open
        && outer.iter().any(|name| name.text(source) == found)
    {
        let message = format!("malformed XML: `<{expected}>` is not closed before `</{found}>`");
        return source
            .syntax(innermost.start(), message)
            .with_help(format!("end it with `/>`, or add `</{expected}>`"));
    }
    // The error's own text gives only its kind.
    let cause = std::error::Error::source(error).unwrap_or(error);
    source.syntax(position, format!("malformed XML: {cause}"))
}

fn read_attributes(
    source: &Source,
    tag: &BytesStart,
    attributes: &mut Vec<Attribute>,
) -> Result<()> {
    let (first, tag_start) = (attributes.len(), Span::of(tag.name().0, source).start());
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
            source.syntax(tag_start + offset, format!("malformed XML: {problem}"))
        })?;
        let (name, value) = (Span::of(attribute.key.0, source), Span::of(&attribute.value, source));
        if attribute.value.contains('<') {
            return Err(source
                .syntax(value.start(), "malformed XML: a value holds `<`")
                .with_help("is its closing quote missing?"));
        }
        quick_xml::escape::unescape(&attribute.value).map_err(|error| {
            source
                .syntax(value.start(), format!("malformed XML: {error}"))
                .with_help("write `&` as `&amp;`")
        })?;
        attributes.push(Attribute { name, value });
    }
    let mut names: Vec<Span> = attributes[first..].iter().map(|attribute| attribute.name).collect();
    names.sort_by_key(|name| name.text(source));
    match names.windows(2).find(|pair| pair[0].text(source) == pair[1].text(source)) {
        Some(pair) => Err(source
            .syntax(
                pair[1].start(),
                format!("malformed XML: `{}` is given twice in one element", pair[1].text(source)),
            )
            .with_help("the wires of a summed input go in separate `Connection` elements")),
        None => Ok(()),
    }
}
