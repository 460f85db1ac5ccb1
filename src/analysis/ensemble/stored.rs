//! The shards in a folder, merged.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use super::shard::{RUN, State};
use super::{RunResult, Shard, Summary};
use crate::error::{Error, ErrorKind, Result, list_of};

/// An ensemble that [`Ensemble::run_shard`](super::Ensemble::run_shard) has completed in a folder.
#[derive(Debug)]
pub struct StoredEnsemble {
    names: Vec<String>,
    summary: Summary,
    /// Each shard's records, and how many there are.
    records: Vec<(PathBuf, u64)>,
}

pub(super) fn state_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
    });
    let mut paths = entries.map_err(|error| {
        Error::from(error).within(format!("cannot read the folder `{}`", folder.display()))
    })?;
    paths.retain(|path| {
        path.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.starts_with("shard-") && name.ends_with(".state"))
    });
    paths.sort();
    Ok(paths)
}

impl StoredEnsemble {
    /// Merges the shards. It is an error if any is missing, unfinished, or of another study.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let (folder, mut merged, mut shards) = (folder.as_ref(), None::<State>, BTreeMap::new());
        for path in state_files(folder)? {
            let state = State::load(&path)?;
            merged.iter().try_for_each(|merged| merged.check_same(&state, &path))?;
            if shards.insert(state.shard.number, (state.done, state.total())).is_some() {
                let message = format!(
                    "`{}` is a second copy of shard {}",
                    path.display(),
                    state.shard.number
                );
                return Err(Error::new(ErrorKind::Stored, message).with_help("remove one"));
            }
            match &mut merged {
                Some(merged) => merged.summary.merge(&state.summary),
                None => merged = Some(state),
            }
        }
        let Some(State { study, shard: Shard { count, .. }, summary, .. }) = merged else {
            return Err(Error::new(
                ErrorKind::Stored,
                format!("`{}` holds no shard of an ensemble", folder.display()),
            ));
        };
        let problem = |number| match shards.get(&number) {
            None => Some(format!("{number}/{count} is missing")),
            Some((done, total)) => {
                (done < total).then(|| format!("{number}/{count} has {done} of its {total} runs"))
            }
        };
        let problems: Vec<String> = (1..=count).filter_map(problem).collect();
        if !problems.is_empty() {
            let message = format!(
                "the shards in `{}` are not complete: {}",
                folder.display(),
                list_of(problems.iter())
            );
            return Err(Error::new(ErrorKind::Stored, message)
                .with_help("run those shards again: each goes on where it stopped"));
        }
        let records = shards
            .iter()
            .map(|(&number, &(done, _))| (Shard { number, count }.path(folder, "runs"), done));
        Ok(Self { names: study.names, summary, records: records.collect() })
    }

    /// The statistics over all runs.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The names of the varied values.
    pub fn varied(&self) -> &[String] {
        &self.names
    }

    /// Reads each run's result, in order. It ends after the first error.
    pub fn runs(&self) -> impl Iterator<Item = Result<RunResult>> {
        let all = self.records.iter().flat_map(|(path, count)| {
            let mut reader = File::open(path).map(BufReader::new).map_err(Error::from);
            (0..*count).map(move |_| {
                let result = reader
                    .as_mut()
                    .map_err(|error| error.clone())
                    .and_then(|reader| RUN.unseal(reader));
                result.map_err(|error| error.within(format!("cannot read `{}`", path.display())))
            })
        });
        all.scan(true, |is_sound, result| {
            std::mem::replace(is_sound, result.is_ok()).then_some(result)
        })
    }

    /// Writes a row for each run: `Run`, `Status`, the varied values, `Time`, each column's `:last`,
    /// `:min` and `:max`, and `Message`.
    pub fn write_runs_csv(&self, writer: impl Write) -> Result<()> {
        super::results::write_runs_csv(writer, &self.names, &self.summary.columns, self.runs())
    }
}
