//! What is kept between runs, under the package's target directory.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn work_folder() -> Result<PathBuf> {
    let folder = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/target/cache"));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// A file that is missing or unreadable only means that the work is done again.
pub fn load<T: DeserializeOwned>(name: &str) -> Option<T> {
    let bytes = fs::read(work_folder().ok()?.join(format!("{name}.json"))).ok()?;
    serde_json::from_slice(&bytes).ok()
}

pub fn save(name: &str, value: &impl Serialize) -> Result<()> {
    let path = work_folder()?.join(format!("{name}.json"));
    fs::write(&path, serde_json::to_vec(value)?)
        .with_context(|| format!("cannot write {}", path.display()))
}
