//! Measures one workload: a sweep of each contender finds the tolerances that matter, and rounds
//! then time those again, with the sides in turn.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use flat::Ending;
use serde::{Deserialize, Serialize};

use crate::arguments::Compare;
use crate::contender::{Contender, Solver};
use crate::curve::{Curve, Run, fastest};
use crate::reference::reference;
use crate::runner::Runner;
use crate::statistics::least;
use crate::store;
use crate::workload::{Goal, Workload};

/// A run is given up at this many times what its solver's best method needs for the tightest goal.
const HOPELESS: f64 = 4.0;
/// Below this many seconds, a run is never given up: one interruption could take as long.
const SHORTEST_CAP: f64 = 0.1;
/// A method stays for the rounds if it is within this factor of its rivals' best, which is more
/// than a machine's speed drifts.
const SHORTLIST: f64 = 1.7;

pub struct Measurement {
    pub workload: Workload,
    pub goals: Vec<Goal>,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Attempt {
    Reached(Run),
    OverCap(f64),
    Failed(String),
}

struct Trials<'a> {
    workload: Workload,
    reference: Vec<f64>,
    options: &'a Compare,
    runner: &'a Runner,
}

impl Measurement {
    pub fn take(workload: Workload, options: &Compare, runner: &Runner) -> Result<Option<Self>> {
        let goals: Vec<Goal> =
            workload.goals().iter().copied().filter(|&goal| options.wants_goal(goal)).collect();
        let solvers = Solver::value_variants().iter().filter(|&&solver| runner.has(solver));
        let all = solvers.flat_map(|solver| solver.contenders(workload));
        let contenders: Vec<Contender> = all.filter(|&who| options.wants(who)).collect();
        let (Some(&tightest), false) = (goals.last(), contenders.is_empty()) else {
            return Ok(None);
        };
        let trials = Trials { workload, reference: reference(workload, runner)?, options, runner };
        let mut measurement = Self { workload, goals, curves: Vec::new() };
        for contender in contenders {
            let cap = measurement.cap(contender, tightest, options.cap);
            measurement.add(contender, trials.sweep(contender, tightest, cap)?);
        }
        let shortlist = measurement.shortlist();
        for round in 1..=options.rounds(workload) {
            eprintln!("{workload}: round {round}, of {} runs", shortlist.len());
            for &(curve, run) in &shortlist {
                let Curve { contender, runs, .. } = &mut measurement.curves[curve];
                let again = trials.attempt(*contender, runs[run].tolerance, 10.0 * options.cap)?;
                if let Attempt::Reached(again) = again {
                    runs[run].round_seconds.push(again.sweep_seconds);
                }
            }
        }
        Ok(Some(measurement))
    }

    pub fn of(&self, solver: Solver) -> impl Iterator<Item = &Curve> {
        self.curves.iter().filter(move |curve| curve.contender.solver == solver)
    }

    fn add(&mut self, contender: Contender, runs: Vec<Run>) {
        self.curves.push(Curve { contender, runs, error_floor: 0.0 });
        let floors = Solver::value_variants()
            .iter()
            .filter_map(|&solver| least(self.of(solver).filter_map(Curve::least_error)));
        let floor = floors.fold(0.0, f64::max);
        self.curves.iter_mut().for_each(|curve| curve.error_floor = floor);
    }

    /// A solver's first method gets the whole `limit`, and so does `auto`, which has its own target.
    fn cap(&self, contender: Contender, tightest: Goal, limit: f64) -> f64 {
        let best =
            fastest(self.of(contender.solver), tightest).filter(|_| contender.method != "auto");
        best.map_or(limit, |best| (HOPELESS * best.seconds()).max(SHORTEST_CAP).min(limit))
    }

    /// The (curve, run) of each run that the table can depend on, with those of one goal together.
    fn shortlist(&self) -> Vec<(usize, usize)> {
        let (mut seen, mut shortlist) = (BTreeSet::new(), Vec::new());
        for &goal in &self.goals {
            for (index, curve) in self.curves.iter().enumerate() {
                let Contender { solver, method } = curve.contender;
                let (Some(own), Some(best)) = (curve.at(goal), fastest(self.of(solver), goal))
                else {
                    continue;
                };
                if method == "auto" || own.seconds() <= SHORTLIST * best.seconds() {
                    let new = own.between.into_iter().filter(|&run| seen.insert((index, run)));
                    shortlist.extend(new.map(|run| (index, run)));
                }
            }
        }
        shortlist
    }
}

impl Trials<'_> {
    fn tolerances(&self) -> Vec<f64> {
        if self.workload.links().is_some() {
            return vec![10.0, 1.0, 1e-1, 1e-2, 1e-4, 1e-6];
        }
        let per_decade = self.options.tolerances_per_decade(self.workload);
        let exponents =
            (per_decade..=14 * per_decade).map(|k| f64::from(k) / f64::from(per_decade));
        exponents.map(|exponent| 10f64.powf(-exponent)).collect()
    }

    fn sweep(&self, contender: Contender, tightest: Goal, cap: f64) -> Result<Vec<Run>> {
        let (mut runs, mut overruns) = (Vec::<Run>::new(), 0);
        for tolerance in self.tolerances() {
            let attempt = self.remembered_attempt(contender, tolerance, cap)?;
            if self.options.verbose {
                eprintln!("  {contender:24} {tolerance:8.1e}  {}", attempt.describe());
            }
            match attempt {
                Attempt::Reached(run) => runs.push(run),
                Attempt::Failed(_) => {}
                // A loose tolerance can be slow because it goes astray, so that gets more chances.
                Attempt::OverCap(_) => {
                    overruns += 1;
                    let has_grown = runs.last().is_some_and(|run| run.sweep_seconds > cap / 3.0);
                    if has_grown || overruns == 3 {
                        break;
                    }
                }
            }
            if has_passed(&runs, tightest) {
                break;
            }
        }
        let end = runs.last().map_or("no run ended".into(), |run| {
            format!("error {:.1e} in {:.3e} s", run.error, run.sweep_seconds)
        });
        eprintln!("{}: {contender:24} {end}", self.workload);
        Ok(runs)
    }

    fn remembered_attempt(
        &self,
        contender: Contender,
        tolerance: f64,
        cap: f64,
    ) -> Result<Attempt> {
        let Contender { solver, method } = contender;
        if !solver.is_peer() {
            return self.attempt(contender, tolerance, cap);
        }
        let name = format!("sweep-{}-{solver}-{method}-{tolerance:.2e}", self.workload);
        match store::load(&name).filter(|_| self.options.cached) {
            Some(Attempt::OverCap(earlier)) if earlier < 0.9 * cap => {}
            Some(attempt) => return Ok(attempt),
            None => {}
        }
        let attempt = self.attempt(contender, tolerance, cap)?;
        store::save(&name, &attempt)?;
        Ok(attempt)
    }

    fn attempt(&self, contender: Contender, tolerance: f64, cap: f64) -> Result<Attempt> {
        let request = self.workload.request(tolerance, Duration::from_secs_f64(cap));
        let solution = match self.runner.run(self.workload, contender, request)? {
            Ending::Reached(solution) => solution,
            Ending::OverCap => return Ok(Attempt::OverCap(cap)),
            Ending::Failed(reason) => return Ok(Attempt::Failed(reason)),
        };
        let error = self.workload.error(&solution.state, &self.reference).max(f64::EPSILON);
        if !error.is_finite() {
            return Ok(Attempt::Failed("the end state is not finite".into()));
        }
        let (steps, sweep_seconds) = (solution.steps, solution.seconds);
        Ok(Attempt::Reached(Run { tolerance, error, steps, sweep_seconds, round_seconds: vec![] }))
    }
}

/// One run within the goal may be luck, so it takes two in a row.
fn has_passed(runs: &[Run], goal: Goal) -> bool {
    matches!((runs, goal), ([.., a, b], Goal::Error(error)) if a.error.max(b.error) <= error)
}

impl Attempt {
    fn describe(&self) -> String {
        match self {
            Self::Reached(Run { error, steps, sweep_seconds, .. }) => {
                format!("error {error:8.1e}  {sweep_seconds:9.3e} s  {steps} steps")
            }
            Self::OverCap(cap) => format!("given up after {cap:.2} s"),
            Self::Failed(reason) => format!("failed: {reason}"),
        }
    }
}
