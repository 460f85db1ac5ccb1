//! Makes runs side by side, and hands them on in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use super::results::{Ending, RunResult, Summary};
use super::study::{Case, Ensemble};
use crate::engine::{
    Budget, Engine, Extremes, Flow, Observer, Outcome, OutputTimes, Sample, Signal,
};
use crate::error::{Error, ErrorKind, Result};

/// The limit on statistics, each of which takes up to 6 KB.
const MAX_STATISTICS: usize = 1_000_000;
/// If none of this many first runs can be built, the study itself is at fault.
const MAX_PROBES: u64 = 100;
/// How many runs a thread may get ahead of the slowest.
const MAX_LEAD: u64 = 16;

pub(super) type Build<'a> = dyn Fn(&Case) -> Result<Engine> + Sync + 'a;

/// What every run records.
pub(super) struct Plan {
    signals: Vec<(String, usize)>,
    times: OutputTimes,
    start_time: f64,
    /// A checksum of the model's names and the engine's settings.
    pub identity: u32,
    pub tracks_extremes: bool,
}

pub(super) struct Finished {
    pub result: RunResult,
    pub samples: Vec<f64>,
    pub rows: usize,
}

struct Collector {
    signals: Vec<Signal>,
    samples: Vec<f64>,
    rows: usize,
}

impl Observer for Collector {
    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        self.rows += 1;
        self.signals.iter().try_for_each(|&signal| {
            sample.read(signal).map(|values| self.samples.extend(values))
        })?;
        Ok(Flow::Continue)
    }
}

/// Keeps the extremes of a whole run. It takes no sample, so the engine never starts them anew.
struct Tracker {
    signals: Vec<Signal>,
    found: Vec<Extremes>,
}

impl Observer for Tracker {
    fn tracked(&self) -> Vec<Signal> {
        self.signals.clone()
    }

    fn extremes(&mut self, extremes: &[Extremes]) {
        extremes.clone_into(&mut self.found);
    }

    fn observe(&mut self, _: &Sample) -> Result<Flow> {
        Ok(Flow::Continue)
    }
}

struct Queue<'a> {
    unstarted: Range<u64>,
    next: u64,
    waiting: BTreeMap<u64, Finished>,
    consume: &'a mut (dyn FnMut(Finished) -> Result<()> + Send),
    result: Result<()>,
    is_over: bool,
}

fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(
            ErrorKind::ObjectFailed,
            format!("it panicked: {}", text.unwrap_or("without a message")),
        ))
    })
}

impl Ensemble {
    /// Makes every run, with an engine from `build`, and gives each result to `each`, in order. A run
    /// that fails is recorded and does not stop the rest; an error from `each` does.
    ///
    /// # Errors
    ///
    /// If the study is not valid, or if `each` fails.
    pub fn run(
        &self,
        build: impl Fn(&Case) -> Result<Engine> + Sync,
        mut each: impl FnMut(&RunResult) -> Result<()> + Send,
    ) -> Result<Summary> {
        let (plan, mut summary) = self.plan(&build)?;
        self.execute(&plan, 0..self.run_count()?, &build, &|| Flow::Continue, &mut |finished| {
            summary.add(&finished.result, &finished.samples, finished.rows);
            each(&finished.result)
        })?;
        Ok(summary)
    }

    /// Takes the columns and the start time from the first run that can be built.
    pub(super) fn plan(&self, build: &Build) -> Result<(Plan, Summary)> {
        let attempt = |run| catch_panic(|| self.engine(run, build));
        let others = 1..self.run_count()?.min(MAX_PROBES);
        let engine = attempt(0)
            .or_else(|error| others.into_iter().find_map(|run| attempt(run).ok()).ok_or(error))?;
        if !(self.end_time >= engine.time() && self.end_time.is_finite()) {
            return Err(Error::setting("end time", "must be finite and not before the start"));
        }
        let all = || {
            engine.signals().all().into_iter().map(|signal| engine.signals().name(signal)).collect()
        };
        let names: Vec<String> = self.signals.clone().map_or_else(all, Ok)?;
        let signals: Vec<_> = names
            .into_iter()
            .map(|name| engine.signal(&name).map(|signal| (name, signal.width())))
            .collect::<Result<_>>()?;
        let scalars = signals.iter().flat_map(|(name, width)| {
            (0..*width).map(
                move |index| if *width == 1 { name.clone() } else { format!("{name}[{index}]") },
            )
        });
        let columns: Vec<String> = scalars.collect();
        let times = self
            .times
            .between(engine.time(), self.end_time, MAX_STATISTICS / columns.len().max(1))?
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Limit,
                    format!(
                        "{} scalars at each output time pass the limit of a million statistics",
                        columns.len()
                    ),
                )
                .with_help("keep fewer signals, or fewer times")
            })?;
        let plan = Plan {
            signals,
            times: OutputTimes::at(times.iter().copied()),
            start_time: engine.time(),
            identity: engine.identity()?,
            tracks_extremes: self.tracks_extremes,
        };
        Ok((plan, Summary::new(times, columns)))
    }

    /// Gives `consume` the runs in order, until `poll` says to stop.
    pub(super) fn execute(
        &self,
        plan: &Plan,
        runs: Range<u64>,
        build: &Build,
        poll: &(dyn Fn() -> Flow + Sync),
        consume: &mut (dyn FnMut(Finished) -> Result<()> + Send),
    ) -> Result<()> {
        let queue = Mutex::new(Queue {
            next: runs.start,
            unstarted: runs,
            waiting: BTreeMap::new(),
            consume,
            result: Ok(()),
            is_over: false,
        });
        let has_moved = Condvar::new();
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |threads: u64| loop {
            let is_far_ahead = |queue: &mut Queue| {
                !queue.is_over && queue.unstarted.start - queue.next >= MAX_LEAD * threads
            };
            let mut guard =
                has_moved.wait_while(lock(), is_far_ahead).unwrap_or_else(PoisonError::into_inner);
            let Some(run) = guard.unstarted.next().filter(|_| !guard.is_over) else { return };
            drop(guard);
            let finished = self.run_one(plan, run, build, poll);
            let queue = &mut *lock();
            queue.is_over |= finished.is_none();
            queue.waiting.extend(finished.map(|finished| (run, finished)));
            while queue.result.is_ok()
                && let Some(finished) = queue.waiting.remove(&queue.next)
            {
                // A panic here must not leave the other threads waiting.
                queue.result = catch_panic(|| (queue.consume)(finished));
                queue.next += 1;
            }
            queue.is_over |= queue.result.is_err();
            has_moved.notify_all();
        };
        on_threads(self.threads, work)?;
        lock().result.clone()
    }

    /// Makes one run. It gives `None` if `poll` stopped the run.
    fn run_one(
        &self,
        plan: &Plan,
        run: u64,
        build: &Build,
        poll: &dyn Fn() -> Flow,
    ) -> Option<Finished> {
        let values =
            self.case(run).map_or_else(|_| vec![f64::NAN; self.axes.len()], |case| case.values);
        let result = RunResult {
            run,
            values,
            ending: Ending::Finished,
            time: None,
            last: Vec::new(),
            least: Vec::new(),
            greatest: Vec::new(),
        };
        let mut finished = Finished { result, samples: Vec::new(), rows: 0 };
        let outcome = catch_panic(|| {
            let mut engine = self.engine(run, build)?;
            let outcome = self.advance(plan, &mut engine, poll, &mut finished);
            finished.result.time = Some(engine.time());
            outcome
        });
        match outcome {
            Ok(Outcome::BudgetSpent) => return None,
            Ok(_) => {}
            Err(error) => finished.result.ending = Ending::Failed(error.message().to_owned()),
        }
        Some(finished)
    }

    fn advance(
        &self,
        plan: &Plan,
        engine: &mut Engine,
        poll: &dyn Fn() -> Flow,
        finished: &mut Finished,
    ) -> Result<Outcome> {
        let resolve = |(name, width): &(String, usize)| match engine.signal(name)? {
            signal if signal.width() == *width => Ok(signal),
            signal => Err(Error::new(
                ErrorKind::WidthMismatch,
                format!(
                    "`{name}` has a width of {}, and of {width} in the first run",
                    signal.width()
                ),
            )),
        };
        let signals: Vec<Signal> = plan.signals.iter().map(resolve).collect::<Result<_>>()?;
        if engine.time() > plan.start_time {
            return Err(Error::setting("start time", "is later than in the first run"));
        }
        let tracked = if plan.tracks_extremes { signals.clone() } else { Vec::new() };
        let tracker = engine
            .observe(OutputTimes::default(), Tracker { signals: tracked, found: Vec::new() })?;
        let collector = engine
            .observe(plan.times.clone(), Collector { signals, samples: Vec::new(), rows: 0 })?;
        let mut outcome = Outcome::BudgetSpent;
        while outcome == Outcome::BudgetSpent {
            if poll() == Flow::Stop {
                return Ok(outcome);
            }
            outcome = engine.advance_within(self.end_time, Budget::new().steps(200))?;
        }
        let Collector { signals, samples, rows } = engine.remove_observer(collector)?;
        let last =
            signals.iter().map(|&signal| engine.read(signal)).collect::<Result<Vec<_>>>()?.concat();
        let found = &engine.observer(tracker)?.found;
        let extremes = |pick: fn(f64, f64) -> f64, side: fn(&Extremes) -> f64| {
            let of_column = |(column, &last_value): (usize, &f64)| {
                let sampled = samples.iter().skip(column).step_by(last.len()).copied();
                sampled.chain(found.get(column).map(side)).fold(last_value, pick)
            };
            last.iter().enumerate().map(of_column).collect()
        };
        finished.result.least = extremes(f64::min, |found| found.least);
        finished.result.greatest = extremes(f64::max, |found| found.greatest);
        if outcome == Outcome::Stopped {
            finished.result.ending =
                Ending::Stopped(engine.stop_reason().unwrap_or("an observer").to_owned());
        }
        finished.result.last = last;
        finished.samples = samples;
        finished.rows = rows;
        Ok(outcome)
    }
}

/// Runs `work` once on each thread, and tells it how many there are.
#[cfg(feature = "parallel")]
fn on_threads(threads: usize, work: impl Fn(u64) + Sync) -> Result<()> {
    // A run has at least the 8 MiB of a main thread. Pages that are never used cost nothing.
    const STACK_SIZE: usize = 64 << 20;
    let wanted = std::env::var("RUST_MIN_STACK").ok().and_then(|size| size.parse().ok());
    let builder = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.min(4096))
        .stack_size(STACK_SIZE.max(wanted.unwrap_or(0)));
    let pool = builder.build().map_err(|error| {
        Error::new(ErrorKind::Io, format!("cannot start the threads: {error}")).with_source(error)
    })?;
    pool.broadcast(|context| work(context.num_threads() as u64));
    Ok(())
}

#[cfg(not(feature = "parallel"))]
fn on_threads(_: usize, work: impl Fn(u64) + Sync) -> Result<()> {
    work(1);
    Ok(())
}
