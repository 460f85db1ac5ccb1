//! The `run` command.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::arguments::RunArguments;
use super::failure::Failure;
use super::pace::Pace;
use super::viewing::{SMOOTH_RATE, Viewing};
use super::{interrupt, messages};
use crate::archive::StoredError;
use crate::engine::{Budget, Checkpoint, Flow, ObserverId, Outcome, OutputTimes, Pacer, Sample};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::output::{Csv, LiveControl};
use crate::scenario::{Catalog, Run};

const BAR_LENGTH: u64 = 10_000;

pub(super) fn run(
    arguments: &RunArguments,
    catalog: &Catalog,
    progress: &ProgressBar,
) -> Result<(), Failure> {
    let Prepared { mut run, resumed, pace, mut viewing } =
        prepare(arguments, catalog).map_err(Failure::Input)?;
    // Only now is an existing output file touched.
    match (&arguments.output, &resumed) {
        (Some(path), Some(checkpoint)) => {
            let csv = Csv::resume(path, checkpoint, &run.output_times).map_err(Failure::Input)?;
            attach(&mut run, csv, pace.is_some()).map_err(Failure::Input)?;
        }
        (Some(path), None) => {
            attach(&mut run, Csv::create(path).map_err(Failure::Input)?, pace.is_some())
                .map_err(Failure::Run)?
        }
        (None, _) => {
            attach(&mut run, Csv::new(std::io::stdout()), pace.is_some()).map_err(Failure::Run)?
        }
    }
    viewing.record(&mut run).map_err(Failure::Run)?;

    interrupt::install();
    let rows_share_the_terminal = arguments.output.is_none() && std::io::stdout().is_terminal();
    if !rows_share_the_terminal {
        messages::show(progress, BAR_LENGTH);
    }
    let result = advance(&mut run, arguments, progress);
    progress.finish_and_clear();
    if let Some(Ok(Pace { pacer, control })) = pace.map(|pace| run.engine.observer(pace)) {
        if control.as_ref().is_some_and(LiveControl::is_stopped) {
            log::info!("at t = {} the run was stopped from its page", Number(run.engine.time()));
        }
        log::info!("{} overruns of real time", pacer.overruns());
    }
    let written = viewing.finish(&mut run.engine);
    if let (Err(_), Err(error)) = (&result, &written) {
        messages::report(error);
    }
    result.and(written).map_err(Failure::Run)
}

struct Prepared<'a> {
    run: Run,
    resumed: Option<Checkpoint>,
    pace: Option<ObserverId<Pace>>,
    viewing: Viewing<'a>,
}

/// Does all that can refuse the input.
fn prepare<'a>(arguments: &'a RunArguments, catalog: &Catalog) -> Result<Prepared<'a>> {
    let scenario = Some(arguments.scenario.path().to_owned());
    let output = ("output", &arguments.output);
    let (page, plot) = (("page", &arguments.viewing.view), ("plot", &arguments.viewing.plot));
    let checkpoint = ("checkpoint", &arguments.checkpoint);
    check_distinct(&[("scenario", &scenario), output, checkpoint, page, plot])?;
    // A run may save to the checkpoint that it resumes.
    check_distinct(&[output, ("checkpoint to resume", &arguments.resume), page, plot])?;
    let mut run = arguments.scenario.prepare(catalog)?;
    let resumed = arguments.resume.as_ref().map(Checkpoint::load).transpose()?;
    if let Some(checkpoint) = &resumed {
        if checkpoint.time() > run.end_time {
            return Err(
                StoredError::PastTheEnd { time: checkpoint.time(), end: run.end_time }.into()
            );
        }
        run.engine.restore(checkpoint)?;
        if let Some(seed) =
            arguments.scenario.seed.filter(|&seed| checkpoint.seed().is_some_and(|old| old != seed))
        {
            log::info!(
                "from t = {} the noise follows the seed {seed}, and not the checkpoint's",
                Number(checkpoint.time())
            );
            run.engine.reseed(seed, 0);
        }
    }
    arguments.checkpoint.iter().try_for_each(|path| crate::archive::file::check_writable(path))?;
    let until = arguments.stop_at.unwrap_or(f64::MAX);
    let mut viewing =
        Viewing::check(&arguments.viewing, arguments.scenario.path(), &mut run, until)?;
    let mut pace = None;
    let is_paced = arguments.real_time || arguments.viewing.live;
    if let Some(speed) = arguments.speed.or(is_paced.then_some(1.0)) {
        let (pacer, control) = (Pacer::new(speed)?, viewing.serve(&mut run, speed)?);
        // A page's buttons must work however far apart the rows are.
        let times = match control {
            Some(_) => OutputTimes::every(speed / SMOOTH_RATE),
            None => run.output_times.clone(),
        };
        pace = Some(run.engine.observe(times, Pace { pacer, control })?);
    }
    if arguments.checkpoint.is_none() {
        // One step can hold very many rows. With a checkpoint it must be finished all the same.
        let heed = |_: &Sample| Ok(if interrupt::has_come() { Flow::Stop } else { Flow::Continue });
        run.engine.observe(OutputTimes::clone(&run.output_times), heed)?;
    }
    Ok(Prepared { run, resumed, pace, viewing })
}

/// Refuses to use one file for two things.
pub(super) fn check_distinct(files: &[(&str, &Option<PathBuf>)]) -> Result<()> {
    // A file that is yet to be made can still be reached by two ways to its folder.
    let resolve = |path: &Path| {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        Some(folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name)))
    };
    let files: Vec<_> =
        files.iter().filter_map(|(role, path)| Some((role, path.as_ref()?))).collect();
    for (position, (role, path)) in files.iter().enumerate() {
        if let Some((other, _)) =
            files[..position].iter().find(|(_, other)| resolve(other) == resolve(path))
        {
            let message = format!("the {role}, `{}`, is the {other} file itself", path.display());
            return Err(
                Error::new(ErrorKind::InvalidSetting, message).with_help("name another file")
            );
        }
    }
    Ok(())
}

fn attach<W: Write + Send + 'static>(run: &mut Run, csv: Csv<W>, is_paced: bool) -> Result<()> {
    let csv = if is_paced { csv.unbuffered() } else { csv };
    run.engine.observe(run.output_times.clone(), csv.columns(run.columns.clone())).map(drop)
}

fn advance(run: &mut Run, arguments: &RunArguments, progress: &ProgressBar) -> Result<()> {
    let (start, until) = (run.engine.time(), arguments.stop_at.unwrap_or(f64::MAX));
    let interval = Duration::try_from_secs_f64(arguments.checkpoint_every).unwrap_or(Duration::MAX);
    let slice = Budget::new().until(until).wall_time(interval.min(Duration::from_millis(100)));
    let (mut saved_at, mut is_over) = (Instant::now(), run.engine.stop_reason().is_some());
    while !is_over {
        let mut outcome = run.engine.advance_within(run.end_time, slice)?;
        if outcome == Outcome::BudgetSpent && run.engine.time() < until {
            // However short the slice, the run gets somewhere.
            outcome =
                run.engine.advance_within(run.end_time, Budget::new().until(until).steps(1))?;
        }
        let time = run.engine.time();
        is_over =
            outcome != Outcome::BudgetSpent || time >= until - crate::base::time_tolerance(until);
        // Asked once, so that an interrupt cannot slip in after the save.
        let is_interrupted = interrupt::has_come();
        if is_over || is_interrupted || saved_at.elapsed() >= interval {
            save(run, arguments)?;
            saved_at = Instant::now();
        }
        if is_interrupted && outcome != Outcome::Reached {
            let error = interrupt::error("run").at_time(time);
            let resume = |path: &PathBuf| format!("go on with `--resume {}`", path.display());
            return Err(arguments.checkpoint.iter().map(resume).fold(error, Error::with_help));
        }
        progress.set_message(format!("t = {time:.4}"));
        progress.set_position(((time - start) / (run.end_time - start) * BAR_LENGTH as f64) as u64);
    }
    if let Some(reason) = run.engine.stop_reason() {
        log::info!("at t = {} the run was stopped by {reason}", Number(run.engine.time()));
    }
    Ok(())
}

fn save(run: &Run, arguments: &RunArguments) -> Result<()> {
    let Some(path) = &arguments.checkpoint else { return Ok(()) };
    // The rows must outlast a power cut if the checkpoint does. A pipe or a device cannot be synced.
    if let Some(output) = arguments.output.as_ref().filter(|output| output.is_file()) {
        File::options().write(true).open(output)?.sync_data()?;
    }
    run.engine.checkpoint()?.save(path)
}
