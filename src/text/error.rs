//! Why text could not be decoded, or read as a value.

use std::num::ParseFloatError;

use encoding_rs::Encoding;

use crate::error::{Diagnostic, Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(crate) enum TextError {
    #[error("`{file}` is larger than the limit of 256 MiB")]
    TooLarge { file: String },
    #[error("the file is not valid {}", encoding.name())]
    InvalidEncoding { encoding: &'static Encoding, can_declare: bool },
    #[error("the file's encoding, {}, is not supported", excerpt(.0))]
    UnsupportedEncoding(String),
    #[error("{}", not_a(expected, text))]
    BadValue { text: String, expected: &'static str },
    #[error("{}", not_a(if text.contains(',') { "one number" } else { "a number" }, text))]
    BadNumber {
        text: String,
        #[source]
        cause: Option<ParseFloatError>,
    },
}

impl Diagnostic for TextError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TooLarge { .. } => ErrorKind::Limit,
            _ => ErrorKind::Syntax,
        }
    }

    fn help(&self) -> Option<String> {
        let help = match self {
            Self::InvalidEncoding { can_declare: true, .. } => {
                "save it as UTF-8, or declare its encoding: <?xml version=\"1.0\" encoding=\"windows-1252\"?>"
            }
            Self::InvalidEncoding { .. } | Self::UnsupportedEncoding(_) => "save it as UTF-8",
            Self::BadNumber { text, .. }
                if text.contains(char::is_whitespace) && !text.contains(',') =>
            {
                "put commas between values, and leave units out"
            }
            _ => return None,
        };
        Some(help.to_owned())
    }
}

impl From<TextError> for Error {
    fn from(error: TextError) -> Self {
        Self::diagnosed(error)
    }
}

fn not_a(expected: &str, text: &str) -> String {
    match text {
        "" => format!("{expected} is missing"),
        _ => format!("{} is not {expected}", excerpt(text)),
    }
}

/// Quotes text, cut to a length that suits a message.
pub(crate) fn excerpt(text: &str) -> String {
    let shown: String =
        text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(60).is_some() { format!("`{shown}…`") } else { format!("`{shown}`") }
}
