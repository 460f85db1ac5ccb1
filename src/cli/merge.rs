//! The `merge` command, and the report that ends a sweep.

use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::Failure;
use super::files::Files;
use super::messages;
use super::pipe::unless_closed;
use crate::analysis::StoredEnsemble;
use crate::archive::file;
use crate::error::Result;

const RUNS: &str = "runs.csv";
const SUMMARY: &str = "summary.csv";
const DEFAULT_QUANTILES: [f64; 3] = [0.05, 0.5, 0.95];

#[derive(Args)]
pub(super) struct MergeArguments {
    /// The folder that the shards are in
    folder: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
}

#[derive(Args)]
pub(super) struct ReportArguments {
    /// The quantiles in summary.csv [default: 0.05,0.5,0.95]
    #[arg(long, value_name = "P,Q", value_delimiter = ',', value_parser = probability)]
    quantiles: Vec<f64>,
    /// Plot each signal's median and its band from 5% to 95%
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("write a number from 0 to 1")
}

pub(super) fn merge(arguments: &MergeArguments) -> Result<(), Failure> {
    let MergeArguments { folder, report } = arguments;
    report.check_files(folder, Files::default()).map_err(Failure::Input)?;
    report.write(folder)
}

impl ReportArguments {
    /// Gives one of these flags that the user gave.
    pub fn given_flag(&self) -> Option<&'static str> {
        let quantiles = (!self.quantiles.is_empty()).then_some("--quantiles");
        self.plot.as_ref().map(|_| "--plot").or(quantiles)
    }

    /// Refuses a report that would replace one of `files`, a shard or a part of itself.
    pub fn check_files(&self, folder: &Path, mut files: Files) -> Result<()> {
        // Merging reports a folder that cannot be read.
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            let is_stored = path.extension().is_some_and(|end| end == "runs" || end == "state");
            if is_stored && entry.file_name().to_string_lossy().starts_with("shard-") {
                files.input("shard", &path);
            }
        }
        files.output("table of runs", &folder.join(RUNS))?;
        files.output("summary", &folder.join(SUMMARY))?;
        match &self.plot {
            Some(plot) => files.output("plot", plot),
            None => Ok(()),
        }
    }

    /// Merges the shards in a folder, and writes the report.
    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        let stored = StoredEnsemble::open(folder).map_err(Failure::Input)?;
        self.write_files(&stored, folder).map_err(Failure::Run)?;
        let failures = stored.summary().failures();
        if failures > 0 {
            let runs = folder.join(RUNS);
            let warning = format!("{failures} runs failed: `{}` has their errors", runs.display());
            messages::say("warning", &warning);
        }
        Ok(())
    }

    fn write_files(&self, stored: &StoredEnsemble, folder: &Path) -> Result<()> {
        let summary = stored.summary();
        let quantiles =
            if self.quantiles.is_empty() { &DEFAULT_QUANTILES[..] } else { &self.quantiles };
        file::replace(&folder.join(RUNS), |file| stored.write_runs_csv(file))?;
        file::replace(&folder.join(SUMMARY), |file| summary.write_csv(file, quantiles))?;
        match &self.plot {
            Some(path) => unless_closed(summary.plot()?.save(path)),
            None => Ok(()),
        }
    }
}
