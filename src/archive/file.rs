//! Files that are versioned, checksummed and replaced in one move.
//!
//! One holds a 16-byte mark, the version (u32), the body's length (u64), the body in CBOR, and the
//! CRC-32 of all that (u32). Numbers are little-endian.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Archive;
use crate::error::{Error, ErrorKind, Result};

const HEAD: usize = 28;

pub(crate) struct Format {
    pub mark: &'static [u8; 16],
    pub version: u32,
    /// What messages call such a file.
    pub noun: &'static str,
}

impl Format {
    pub fn seal(&self, contents: &impl Serialize) -> Result<Vec<u8>> {
        let body = Archive::new(contents)?.0;
        let mut bytes = [
            &self.mark[..],
            &self.version.to_le_bytes(),
            &(body.len() as u64).to_le_bytes(),
            &body,
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Reads one sealed value, and no further.
    pub fn unseal<T: DeserializeOwned>(&self, reader: &mut impl Read) -> Result<T> {
        let mut bytes = Vec::new();
        reader.take(HEAD as u64).read_to_end(&mut bytes)?;
        if bytes.iter().zip(self.mark).any(|(found, wanted)| found != wanted) {
            return Err(Error::new(ErrorKind::Stored, format!("it is not a {}", self.noun)));
        }
        let (Some(version), Some(length)) = (
            bytes.get(16..).and_then(<[u8]>::first_chunk),
            bytes.get(20..).and_then(<[u8]>::first_chunk),
        ) else {
            return Err(self.damaged("is truncated"));
        };
        let (version, length) = (u32::from_le_bytes(*version), u64::from_le_bytes(*length));
        if version > self.version {
            let message = format!(
                "the {} has format version {version}, and this build reads up to {}",
                self.noun, self.version
            );
            return Err(
                Error::new(ErrorKind::Stored, message).with_help("open it with a newer simobject")
            );
        }
        let rest = length.saturating_add(4);
        if (reader.take(rest).read_to_end(&mut bytes)? as u64) < rest {
            return Err(self.damaged("is truncated"));
        }
        let (sealed, checksum) = bytes.split_at(bytes.len() - 4);
        if crc32fast::hash(sealed).to_le_bytes() != checksum {
            return Err(self.damaged("is corrupt: its checksum does not match"));
        }
        ciborium::from_reader(&sealed[HEAD..])
            .map_err(|error| self.damaged(&format!("is corrupt: {error}")))
    }

    pub fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        let read =
            File::open(path).map_err(Error::from).and_then(|mut file| self.unseal(&mut file));
        read.map_err(|error| error.within(format!("cannot read `{}`", path.display())))
    }

    pub fn damaged(&self, problem: &str) -> Error {
        Error::new(ErrorKind::Stored, format!("the {} {problem}", self.noun))
            .with_help("use an earlier copy of it")
    }
}

/// Writes a file so that at every moment, also after a crash, it has its old or its new contents.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    with_draft(path, |mut draft, draft_path, target| {
        write(&mut draft)?;
        draft.sync_all()?;
        drop(draft);
        fs::rename(draft_path, target)?;
        // Not every system can open a folder, and the file is whole either way.
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    })
}

/// Finds out early whether `replace` will be allowed to write there.
#[cfg(feature = "cli")]
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    with_draft(path, |_, _, _| Ok(()))
}

/// Lends a new file beside `path`, and removes it afterwards if it is still there.
fn with_draft(path: &Path, work: impl FnOnce(File, &Path, &Path) -> Result<()>) -> Result<()> {
    static DRAFTS: AtomicU32 = AtomicU32::new(0);
    // A link keeps pointing at the file, and a device is never replaced.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft = target.clone().into_os_string();
    draft.push(format!(
        ".{}-{}.partial",
        std::process::id(),
        DRAFTS.fetch_add(1, Ordering::Relaxed)
    ));
    let draft = PathBuf::from(draft);
    let result = match fs::metadata(&target) {
        Ok(found) if !found.is_file() => {
            Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file").into())
        }
        _ => File::create(&draft).map_err(Error::from).and_then(|file| work(file, &draft, &target)),
    };
    let _ = fs::remove_file(&draft);
    result.map_err(|error| error.within(format!("cannot write `{}`", path.display())))
}
