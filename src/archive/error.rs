//! Why a value could not be saved, or a stored one not be used.

use std::io;
use std::path::PathBuf;

use super::fingerprint::FingerprintError;
use crate::error::{Diagnostic, Error, ErrorKind, Number, list_of};

type DecodeError = ciborium::de::Error<io::Error>;

/// In each variant, `noun` is what messages call that sort of file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoredError {
    #[error("cannot save a value: {0}")]
    Encode(#[source] ciborium::ser::Error<io::Error>),
    #[error("cannot save a value: {0}")]
    Unsavable(#[source] FingerprintError),
    #[error("cannot save a value that could not be read back: {0}")]
    Unreadable(#[source] DecodeError),
    #[error("cannot save a value that would be read back as another")]
    Inexact,
    #[error("the saved value is not a `{expected}`: {source}")]
    WrongType { expected: &'static str, source: DecodeError },

    #[error("it is not a {noun}")]
    WrongMagic { noun: &'static str },
    #[error("the {noun} has format version {found}, and this build reads up to {supported}")]
    TooNew { noun: &'static str, found: u32, supported: u32 },
    #[error("the {noun} is truncated")]
    Truncated { noun: &'static str },
    #[error("the {noun} is corrupt: its checksum does not match")]
    Checksum { noun: &'static str },
    #[error("the {noun} is corrupt: {source}")]
    Decode { noun: &'static str, source: DecodeError },
    #[error("the {noun} {problem}")]
    Inconsistent { noun: &'static str, problem: String },

    #[error("`{}` is of another study: it has {difference}", path.display())]
    OtherStudy { path: PathBuf, difference: &'static str },
    #[error("`{}` is truncated", path.display())]
    RecordsTruncated { path: PathBuf },
    #[error("`{}` is a second copy of shard {number}", path.display())]
    DuplicateShard { path: PathBuf, number: u64 },
    #[error("`{}` holds no shard of an ensemble", folder.display())]
    NoShards { folder: PathBuf },
    #[error("the shards in `{}` are not complete: {}", folder.display(), list_of(problems.iter()))]
    IncompleteShards { folder: PathBuf, problems: Vec<String> },

    #[error("it has other columns")]
    CsvColumns,
    #[error("a row of it does not start with a time")]
    CsvRow,
    #[error("it ends before the checkpoint, without the row for t = {}", Number(*missing))]
    CsvTooShort { missing: f64 },
    #[cfg(feature = "cli")]
    #[error("the checkpoint is at t = {}, past the scenario's end at {}", Number(*time), Number(*end))]
    PastTheEnd { time: f64, end: f64 },
}

impl Diagnostic for StoredError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Encode(_) | Self::Unsavable(_) | Self::Unreadable(_) | Self::Inexact => {
                ErrorKind::InvalidValue
            }
            Self::WrongType { .. } => ErrorKind::Syntax,
            _ => ErrorKind::Stored,
        }
    }

    fn help(&self) -> Option<String> {
        let help = match self {
            Self::Unsavable(FingerprintError::TooDeep) => "keep a chain of values in a `Vec`",
            Self::Unreadable(_) => {
                "its `Deserialize` must take what its `Serialize` gives, in at most 256 levels"
            }
            Self::Inexact => {
                "`Some(None)` and `Some(())` come back as `None`, and an untagged enum as its first \
                 variant that fits; use an enum with tags"
            }
            Self::TooNew { .. } => "open it with a newer simobject",
            Self::Truncated { .. }
            | Self::Checksum { .. }
            | Self::Decode { .. }
            | Self::Inconsistent { .. } => "use an earlier copy of it",
            Self::OtherStudy { .. } => "give each study a folder of its own",
            Self::RecordsTruncated { .. } => "remove this shard's two files, and run it again",
            Self::DuplicateShard { .. } => "remove one",
            Self::IncompleteShards { .. } => {
                "run those shards again: each goes on where it stopped"
            }
            Self::CsvColumns | Self::CsvRow | Self::CsvTooShort { .. } => {
                "name another output file"
            }
            #[cfg(feature = "cli")]
            Self::PastTheEnd { .. } => "raise the last item of `TOutput`, or give `--end-time`",
            _ => return None,
        };
        Some(help.to_owned())
    }
}

impl From<StoredError> for Error {
    fn from(error: StoredError) -> Self {
        Self::diagnosed(error)
    }
}
