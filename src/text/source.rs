//! A file's text, in whatever encoding it was saved, and places in it.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::error::TextError;
use crate::error::{Error, ErrorKind, Location, Result};

const LARGEST_FILE: u64 = 256 << 20;

pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

fn check_size(name: &str, size: u64) -> Result<()> {
    if size <= LARGEST_FILE {
        return Ok(());
    }
    Err(TextError::TooLarge { file: name.to_owned() }.into())
}

impl Source {
    /// Reads a file. `legacy` is the encoding of one that declares none and is not UTF-8.
    pub fn load(path: &Path, legacy: &'static Encoding) -> Result<Self> {
        Self::decode(&path.display().to_string(), &read(path)?, legacy)
    }

    pub fn decode(name: &str, bytes: &[u8], legacy: &'static Encoding) -> Result<Self> {
        check_size(name, bytes.len() as u64)?;
        let (text, encoding, had_errors) = encoding_of(bytes, legacy).decode(bytes);
        let source = Self { name: name.to_owned(), text: text.into_owned() };
        if had_errors {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(source.at(at, TextError::InvalidEncoding(encoding)));
        }
        Ok(source)
    }

    pub fn location(&self, offset: usize) -> Location {
        let offset = (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at));
        let before = &self.text[..offset.unwrap_or(0)];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        Location { file: self.name.clone(), line: breaks + 1, column: line.chars().count() + 1 }
    }

    /// Gives an error this place, unless it has one.
    pub fn at(&self, offset: usize, error: impl Into<Error>) -> Error {
        error.into().with_location(self.location(offset))
    }

    pub fn syntax(&self, offset: usize, message: impl Into<String>) -> Error {
        self.at(offset, Error::new(ErrorKind::Syntax, message))
    }
}

/// Reads the line that an error points at from its file again, to show it.
#[cfg(feature = "cli")]
pub(crate) fn line_of(error: &Error) -> Option<String> {
    let location = error.location()?;
    // A pipe is empty by now, and opening it again could block.
    let path = Some(Path::new(&location.file)).filter(|path| path.is_file())?;
    // Only tables get as far as another error with a legacy encoding that they do not declare.
    let legacy = match error.diagnostic() {
        Some(TextError::InvalidEncoding(encoding)) => encoding,
        _ => encoding_rs::WINDOWS_1252,
    };
    let bytes = read(path).ok()?;
    let (text, ..) = encoding_of(&bytes, legacy).decode(&bytes);
    let mut lines = text.split("\r\n").flat_map(|part| part.split(['\n', '\r']));
    lines.nth(location.line.checked_sub(1)?).map(str::to_owned)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display().to_string();
    let cannot_read =
        |error: std::io::Error| Error::from(error).within(format!("cannot read `{name}`"));
    let file = std::fs::File::open(path).map_err(cannot_read)?;
    check_size(&name, file.metadata().map_err(cannot_read)?.len())?;
    // A pipe or a device has no size to go by.
    let mut bytes = Vec::new();
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(cannot_read)?;
    Ok(bytes)
}

/// Chooses the encoding of bytes that have no byte order mark. The decoder itself heeds a mark.
fn encoding_of(bytes: &[u8], legacy: &'static Encoding) -> &'static Encoding {
    match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        // Editors convert a file to UTF-8 and leave its declaration. Text in a legacy encoding
        // is almost never valid UTF-8, so what is valid is taken as such.
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => declared_encoding(bytes).unwrap_or(legacy),
    }
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
    let declaration = head.trim_start().strip_prefix("<?xml")?.split("?>").next()?;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    let label = if label.eq_ignore_ascii_case("latin-1") { "latin1" } else { label };
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}
