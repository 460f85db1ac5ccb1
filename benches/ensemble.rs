//! An ensemble's runs a second on two threads against one, and its memory against the number of runs.

mod common;

use std::time::{Duration, Instant};

use simobject::analysis::{Case, Ensemble, Shard, StoredEnsemble, Values};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

/// Sweeps the scenario into a folder and merges it, as the command line does.
fn sweep(runs: u64, threads: usize) -> Result<Duration> {
    let (scenario, catalog) = (
        Scenario::parse("gusts.xml", include_str!("../examples/scenarios/gusts.xml"))?,
        Catalog::stock(),
    );
    let build = |case: &Case| {
        let mut scenario = scenario.clone();
        scenario.set("k", &case.value("k")?.to_string())?;
        Ok(scenario.prepare(&catalog)?.engine)
    };
    let ensemble =
        Ensemble::new(5.0).vary("k", Values::uniform(30.0, 50.0)).repeats(runs).threads(threads);
    let (folder, start) = (tempfile::tempdir()?, Instant::now());
    ensemble.signals(["weight.Pos"]).times(OutputTimes::every(0.1)).run_shard(
        &folder,
        Shard::WHOLE,
        build,
        |_| Flow::Continue,
    )?;
    StoredEnsemble::open(&folder)?.write_runs_csv(std::io::sink())?;
    Ok(start.elapsed())
}

/// The most memory that the process has held, in kB. Only Linux tells.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

fn main() -> Result<()> {
    let [few, many] = [1000, 100_000].map(|runs| sweep(runs, 2).map(|_| peak_memory()));
    if let (Some(few), Some(many)) = (few?, many?) {
        println!("100,000 runs take {:.2} times the memory of 1,000 ({few} kB)", many / few);
    }
    let ratio = common::median_ratio(7, || sweep(3000, 1).unwrap(), || sweep(3000, 2).unwrap());
    println!("two threads make {ratio:.2} times the runs a second of one");
    Ok(())
}
