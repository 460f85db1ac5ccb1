//! A file's text, in whatever encoding it was saved, and places in it.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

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
    Err(Error::new(ErrorKind::Limit, format!("`{name}` is larger than the limit of 256 MiB")))
}

impl Source {
    /// `legacy` is the encoding of a file that declares none and is not UTF-8.
    pub fn load(path: &Path, legacy: &'static Encoding) -> Result<Self> {
        let name = path.display().to_string();
        let cannot_read =
            |error: std::io::Error| Error::from(error).within(format!("cannot read `{name}`"));
        let file = std::fs::File::open(path).map_err(cannot_read)?;
        check_size(&name, file.metadata().map_err(cannot_read)?.len())?;
        // A pipe or a device has no size to go by.
        let mut bytes = Vec::new();
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(cannot_read)?;
        Self::decode(&name, &bytes, legacy)
    }

    pub fn decode(name: &str, bytes: &[u8], legacy: &'static Encoding) -> Result<Self> {
        check_size(name, bytes.len() as u64)?;
        let (encoding, bom) = match (Encoding::for_bom(bytes), bytes) {
            (Some(found), _) => found,
            (None, [first, 0, ..]) if *first != 0 => (UTF_16LE, 0),
            (None, [0, second, ..]) if *second != 0 => (UTF_16BE, 0),
            // Editors convert a file to UTF-8 and leave its declaration. Text in a legacy encoding
            // is all but never valid UTF-8, so what is valid is taken as such.
            (None, _) if str::from_utf8(bytes).is_ok() => (UTF_8, 0),
            (None, _) => (declared_encoding(bytes).unwrap_or(legacy), 0),
        };
        let (text, had_errors) = encoding.decode_without_bom_handling(&bytes[bom..]);
        let source = Self { name: name.to_owned(), text: text.into_owned() };
        if had_errors {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(source
                .syntax(at, format!("the file is not valid {}", encoding.name()))
                .with_help("save it as UTF-8, or declare its encoding: <?xml version=\"1.0\" encoding=\"windows-1252\"?>"));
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
    pub fn at(&self, offset: usize, error: Error) -> Error {
        error.with_location(self.location(offset))
    }

    pub fn syntax(&self, offset: usize, message: impl Into<String>) -> Error {
        self.at(offset, Error::new(ErrorKind::Syntax, message))
    }
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
    let declaration = head.trim_start().strip_prefix("<?xml")?.split("?>").next()?;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    let label = if label.eq_ignore_ascii_case("latin-1") { "latin1" } else { label };
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}
