//! Which runs an ensemble makes, and the values of each.

use super::values::Values;
use crate::engine::{Engine, OutputTimes};
use crate::error::{Error, ErrorKind, Result};
use crate::random::Stream;

/// The axis that [`Ensemble::seeds`] adds.
const SEED: &str = "Seed";

/// A study: which runs to make, and what to keep of them.
///
/// The runs are every point of the grid of varied values, each [`repeats`](Self::repeats) times. Each
/// has random values and noise of its own, which depend on the seed and its number alone, so the
/// results are the same for any threads and shards. Memory does not grow with the runs.
///
/// ```
/// use simobject::analysis::{Ensemble, Values};
/// use simobject::library::{Body3d, Body3dParams};
/// use simobject::prelude::*;
///
/// let ensemble = Ensemble::new(1.0).vary("speed", Values::list([1.0, 2.0, 6.0])).signals(["stone.Pos"]);
/// let summary = ensemble.run(
///     |case| {
///         let mut model = Model::new();
///         model.add::<Body3d>("stone", Body3dParams::new(1.0))?;
///         model.set_initial("stone.Vel", &[case.value("speed")?, 0.0, 0.0])?;
///         Engine::builder(model).build()
///     },
///     |run| Ok(println!("run {} ends at {:?}", run.run, run.last)),
/// )?;
/// assert!((summary.mean("stone.Pos[0]")?[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("Monte Carlo", "sweep"))]
#[derive(Clone, Debug)]
#[must_use]
pub struct Ensemble {
    pub(super) end_time: f64,
    pub(super) times: OutputTimes,
    pub(super) signals: Option<Vec<String>>,
    pub(super) names: Vec<String>,
    pub(super) axes: Vec<Values>,
    repeats: u64,
    pub(super) seed: u64,
    pub(super) threads: usize,
    pub(super) label: String,
    /// A checksum of the files that a scenario reads besides its own.
    pub(crate) files: Option<u32>,
    pub(super) tracks_extremes: bool,
}

/// The values of one run.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    run: u64,
    names: &'a [String],
    pub(super) values: Vec<f64>,
    /// The seed and the run number that select its noise.
    pub(crate) noise_key: (u64, u64),
}

impl Case<'_> {
    /// The run's number, from 0.
    pub fn run(&self) -> u64 {
        self.run
    }

    /// One varied value.
    pub fn value(&self, name: &str) -> Result<f64> {
        let unknown = || {
            Error::unknown(
                format!("`{name}` is not varied"),
                name,
                "the ensemble varies",
                self.values().map(|(name, _)| name),
            )
        };
        self.values().find(|(known, _)| *known == name).map(|(_, value)| value).ok_or_else(unknown)
    }

    /// Every varied name and value.
    pub fn values(&self) -> impl Iterator<Item = (&str, f64)> {
        self.names.iter().map(String::as_str).zip(self.values.iter().copied())
    }
}

impl Ensemble {
    /// One run to `end_time`, of which every output and state is kept at the end.
    pub fn new(end_time: f64) -> Self {
        Self {
            end_time,
            times: OutputTimes::at([end_time]),
            signals: None,
            names: Vec::new(),
            axes: Vec::new(),
            repeats: 1,
            seed: 0,
            threads: 0,
            label: String::new(),
            files: None,
            tracks_extremes: false,
        }
    }

    /// Adds an axis to the grid, or a value that each run draws. Later axes change faster.
    pub fn vary(mut self, name: &str, values: Values) -> Self {
        self.names.push(name.to_owned());
        self.axes.push(values);
        self
    }

    /// Adds the axis `Seed`, of whole numbers. Runs that differ only in other axes then have the
    /// same noise.
    pub fn seeds(self, seeds: Values) -> Self {
        self.vary(SEED, seeds)
    }

    /// Sets how often each point of the grid is run. The default is once.
    pub fn repeats(self, repeats: u64) -> Self {
        Self { repeats, ..self }
    }

    /// Sets the seed of the random values and the noise. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the times of the statistics.
    pub fn times(self, times: OutputTimes) -> Self {
        Self { times, ..self }
    }

    /// Takes each run's least and greatest values from the whole of every step, and not only from
    /// the [`times`](Self::times). See [`Observer::tracked`](crate::engine::Observer::tracked).
    pub fn with_extremes(self) -> Self {
        Self { tracks_extremes: true, ..self }
    }

    /// Keeps only these signals.
    pub fn signals(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { signals: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the number of threads, with the feature `parallel`. The default, 0, is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets text that stands for whatever else defines the study, such as its fixed parameters. Stored
    /// shards with another label are not continued or merged.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self }
    }

    /// The number of runs, after checking what is varied.
    pub fn run_count(&self) -> Result<u64> {
        if self.repeats == 0 {
            return Err(Error::setting("repeats", "must be at least 1"));
        }
        self.names.iter().zip(&self.axes).enumerate().try_fold(
            self.repeats,
            |count, (position, (name, values))| {
                if self.names[..position].contains(name) {
                    return Err(Error::new(
                        ErrorKind::DuplicateName,
                        format!("`{name}` is varied twice"),
                    ));
                }
                count.checked_mul(values.points(name)?).ok_or_else(|| {
                    Error::new(ErrorKind::Limit, "the grid has too many points to count")
                })
            },
        )
    }

    /// The values of one run.
    pub fn case(&self, run: u64) -> Result<Case<'_>> {
        let count = self.run_count()?;
        if run >= count {
            return Err(Error::setting(
                "run",
                format!("is {run}, but the runs are 0 to {}", count - 1),
            ));
        }
        let (mut rest, mut values) = (run / self.repeats, vec![0.0; self.axes.len()]);
        for ((value, name), axis) in values.iter_mut().zip(&self.names).zip(&self.axes).rev() {
            let points = axis.points(name)?;
            // A space keeps these streams apart from those of noise sources.
            *value =
                axis.value(rest % points, || Stream::new(self.seed, run, &format!("vary {name}")));
            rest /= points;
        }
        let mut case = Case { run, names: &self.names, values, noise_key: (self.seed, run) };
        if let Some(place) = self.names.iter().position(|name| name == SEED) {
            let seed = Some(case.values[place]).filter(|seed| *seed == *seed as u64 as f64);
            case.noise_key = (
                seed.ok_or_else(|| Error::setting(SEED, "must be whole numbers from 0 up"))? as u64,
                run % self.repeats,
            );
        }
        Ok(case)
    }

    /// The engine of one run, at its start, to replay it alone.
    pub fn engine(&self, run: u64, build: impl FnOnce(&Case) -> Result<Engine>) -> Result<Engine> {
        let case = self.case(run)?;
        let mut engine = build(&case)?;
        engine.reseed(case.noise_key.0, case.noise_key.1);
        Ok(engine)
    }
}
