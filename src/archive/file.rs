//! Files that are versioned, checksummed and replaced in one move.
//!
//! A file holds a 16-byte magic mark, the version (u32), the body's length (u64), the body in CBOR, and the
//! CRC-32 of all that (u32). Numbers are little-endian.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::StoredError;
use super::path::resolve;
use super::value::Archive;
use crate::error::{Error, Result};

const HEADER_LENGTH: usize = 28;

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
        let noun = self.noun;
        let mut bytes = Vec::new();
        reader.take(HEADER_LENGTH as u64).read_to_end(&mut bytes)?;
        if bytes.iter().zip(self.mark).any(|(found, wanted)| found != wanted) {
            return Err(StoredError::WrongMagic { noun }.into());
        }
        let (Some(version), Some(length)) = (
            bytes.get(16..).and_then(<[u8]>::first_chunk),
            bytes.get(20..).and_then(<[u8]>::first_chunk),
        ) else {
            return Err(StoredError::Truncated { noun }.into());
        };
        let (version, length) = (u32::from_le_bytes(*version), u64::from_le_bytes(*length));
        if version > self.version {
            return Err(
                StoredError::TooNew { noun, found: version, supported: self.version }.into()
            );
        }
        let rest = length.saturating_add(4);
        if (reader.take(rest).read_to_end(&mut bytes)? as u64) < rest {
            return Err(StoredError::Truncated { noun }.into());
        }
        let (sealed, checksum) = bytes.split_at(bytes.len() - 4);
        if crc32fast::hash(sealed).to_le_bytes() != checksum {
            return Err(StoredError::Checksum { noun }.into());
        }
        ciborium::from_reader(&sealed[HEADER_LENGTH..])
            .map_err(|source| StoredError::Decode { noun, source }.into())
    }

    pub fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        let read =
            File::open(path).map_err(Error::from).and_then(|mut file| self.unseal(&mut file));
        read.map_err(|error| error.within(format!("cannot read `{}`", path.display())))
    }

    /// Reports contents that passed the checksum but contradict one another.
    pub fn damaged(&self, problem: &str) -> Error {
        StoredError::Inconsistent { noun: self.noun, problem: problem.to_owned() }.into()
    }
}

/// Writes a file so that at every moment, also after a crash, it has its old or its new contents.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    with_temporary(path, |mut temporary, temporary_path, target| {
        write(&mut temporary)?;
        temporary.sync_all()?;
        drop(temporary);
        fs::rename(temporary_path, target)?;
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
    with_temporary(path, |_, _, _| Ok(()))
}

/// Lends a new file beside `path`, and removes it afterwards if it is still there.
fn with_temporary(path: &Path, work: impl FnOnce(File, &Path, &Path) -> Result<()>) -> Result<()> {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    // A link keeps pointing at the file, and a device is never replaced.
    let target = if path.is_symlink() { resolve(path) } else { path.to_owned() };
    let mut temporary = target.clone().into_os_string();
    temporary.push(format!(
        ".{}-{}.partial",
        std::process::id(),
        COUNTER.fetch_add(1, Ordering::Relaxed)
    ));
    let temporary = PathBuf::from(temporary);
    let result = match fs::metadata(&target) {
        Ok(old) if !old.is_file() => {
            Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file").into())
        }
        old => create_like(&temporary, old.ok())
            .map_err(Error::from)
            .and_then(|file| work(file, &temporary, &target)),
    };
    let _ = fs::remove_file(&temporary);
    result.map_err(|error| error.within(format!("cannot write `{}`", path.display())))
}

/// Creates a file with the owner and the permissions of the one that it is to replace.
fn create_like(path: &Path, old: Option<fs::Metadata>) -> io::Result<File> {
    // A process that was killed may have left a file of this name.
    let _ = fs::remove_file(path);
    let file = File::create_new(path)?;
    let Some(old) = old else { return Ok(file) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, but any member of its group may keep the group.
        let _ = fchown(&file, None, Some(old.gid()));
        let _ = fchown(&file, Some(old.uid()), None);
    }
    // Some file systems have no permissions to set, and that is no reason to lose the contents.
    let _ = file.set_permissions(old.permissions());
    Ok(file)
}
