//! The shards in a folder, merged.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use super::results::{RunResult, Summary};
use super::shard::{RUN, Shard, State, state_files};
use crate::archive::StoredError;
use crate::error::{Error, Result};

/// An ensemble that [`Ensemble::run_shard`](super::Ensemble::run_shard) has completed in a folder.
#[derive(Debug)]
pub struct StoredEnsemble {
    names: Vec<String>,
    summary: Summary,
    /// Each shard's records, and how many there are.
    records: Vec<(PathBuf, u64)>,
}

impl StoredEnsemble {
    /// Merges the shards. It is an error if any is missing, unfinished, or of another study.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let mut merged: Option<State> = None;
        let mut shards = BTreeMap::new();
        for path in state_files(folder)? {
            let state = State::load(&path)?;
            merged.iter().try_for_each(|merged| merged.check_same(&state, &path))?;
            if shards.insert(state.shard.number, (state.done, state.total())).is_some() {
                return Err(StoredError::DuplicateShard { path, number: state.shard.number }.into());
            }
            match &mut merged {
                Some(merged) => merged.summary.merge(&state.summary),
                None => merged = Some(state),
            }
        }
        let Some(State { study, shard: Shard { count, .. }, summary, .. }) = merged else {
            return Err(StoredError::NoShards { folder: folder.to_owned() }.into());
        };
        let problem = |number| match shards.get(&number) {
            None => Some(format!("{number}/{count} is missing")),
            Some((done, total)) => {
                (done < total).then(|| format!("{number}/{count} has {done} of its {total} runs"))
            }
        };
        let problems: Vec<String> = (1..=count).filter_map(problem).collect();
        if !problems.is_empty() {
            return Err(
                StoredError::IncompleteShards { folder: folder.to_owned(), problems }.into()
            );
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
        all.scan(true, |is_ok, result| std::mem::replace(is_ok, result.is_ok()).then_some(result))
    }

    /// Writes a row for each run: `Run`, `Status`, the varied values, `Time`, each column's `:last`,
    /// `:min` and `:max`, and `Message`.
    pub fn write_runs_csv(&self, writer: impl Write) -> Result<()> {
        super::results::write_runs_csv(writer, &self.names, &self.summary.columns, self.runs())
    }
}
