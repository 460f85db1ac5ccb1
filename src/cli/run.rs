//! The `run` command.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Failure;
use super::arguments::RunArguments;
use crate::engine::{Budget, Flow, Outcome, Sample};
use crate::error::{Error, ErrorKind, Result};
use crate::output::Csv;
use crate::scenario::{Catalog, Run};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

const BAR_LENGTH: u64 = 10_000;

pub(super) fn run(
    arguments: &RunArguments,
    catalog: &Catalog,
    progress: &ProgressBar,
) -> Result<(), Failure> {
    let mut run = arguments.scenario.prepare(catalog).map_err(Failure::Input)?;
    // Only now is an existing output file touched.
    match &arguments.output {
        Some(path) => {
            check_distinct(arguments.scenario.path(), path).map_err(Failure::Input)?;
            attach(&mut run, Csv::create(path).map_err(Failure::Input)?)
        }
        None => attach(&mut run, Csv::new(std::io::stdout())),
    }
    .map_err(Failure::Run)?;

    // A second Ctrl-C ends a run that is stuck in an object's code. A program that has a handler
    // of its own keeps it.
    let _ = ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    });
    let rows_share_the_terminal = arguments.output.is_none() && std::io::stdout().is_terminal();
    if !rows_share_the_terminal {
        show(progress);
    }
    let result = advance(&mut run, progress);
    progress.finish_and_clear();
    result.map_err(Failure::Run)
}

fn check_distinct(scenario: &Path, output: &Path) -> Result<()> {
    if !output
        .canonicalize()
        .is_ok_and(|output| scenario.canonicalize().is_ok_and(|scenario| scenario == output))
    {
        return Ok(());
    }
    let message = format!("the output, `{}`, is the scenario file itself", output.display());
    Err(Error::new(ErrorKind::InvalidSetting, message).with_help("name another file"))
}

fn attach<W: Write + Send + 'static>(run: &mut Run, csv: Csv<W>) -> Result<()> {
    run.engine.observe(run.output_times.clone(), csv.columns(std::mem::take(&mut run.columns)))?;
    // One step can hold very many rows.
    let heed = |_: &Sample| {
        Ok(if IS_INTERRUPTED.load(Ordering::Relaxed) { Flow::Stop } else { Flow::Continue })
    };
    run.engine.observe(run.output_times.clone(), heed).map(drop)
}

/// Nothing is drawn unless standard error is a terminal.
fn show(progress: &ProgressBar) {
    if let Ok(style) = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left") {
        progress.set_style(style);
    }
    progress.set_length(BAR_LENGTH);
    progress.set_draw_target(ProgressDrawTarget::stderr());
}

fn advance(run: &mut Run, progress: &ProgressBar) -> Result<()> {
    let (start, slice) = (run.engine.time(), Budget::new().wall_time(Duration::from_millis(100)));
    while run.engine.advance_within(run.end_time, slice)? != Outcome::Reached {
        let time = run.engine.time();
        if IS_INTERRUPTED.load(Ordering::Relaxed) {
            return Err(Error::from(std::io::Error::new(
                std::io::ErrorKind::Interrupted,
                "the run was interrupted",
            ))
            .at_time(time));
        }
        progress.set_message(format!("t = {time:.4}"));
        progress.set_position(((time - start) / (run.end_time - start) * BAR_LENGTH as f64) as u64);
    }
    Ok(())
}
