//! Measures one workload: a sweep of each contender finds the tolerances that matter, and rounds
//! then time those again, with the sides in turn.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use flat::Ending;
use serde::{Deserialize, Serialize};

use crate::arguments::Compare;
use crate::contender::{Contender, Solver};
use crate::curve::{Curve, Run, fastest};
use crate::reference::{of_moordyn, reference};
use crate::runner::Runner;
use crate::statistics::least;
use crate::store;
use crate::workload::{FORCE_INTERVAL, Goal, Workload};

/// A run is given up at this many times what its rivals' best needs for the tightest goal.
const HOPELESS: f64 = 2.5;
/// On a large workload, a run this many times above the next goal is followed by a leap of two
/// decades in the tolerance, or else of one.
const FAR: [(f64, usize); 2] = [(300.0, 2), (15.0, 1)];
/// Below this many seconds, a run is never given up: one interruption could take as long.
const SHORTEST_CAP: f64 = 0.1;
/// A method stays for the rounds if it is within this factor of its rivals' best, which is more
/// than a machine's speed drifts.
const SHORTLIST: f64 = 1.7;
/// Every fixed step here is of this order, so its sweep has this many times the points to a decade.
const STEP_ORDER: u32 = 4;
/// The search for MoorDyn's longest stable step goes down by this factor.
const STABILITY_RATIO: f64 = 1.05;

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
    /// Empty unless MoorDyn runs.
    moordyn_reference: Vec<f64>,
    options: &'a Compare,
    runner: &'a Runner,
}

impl Measurement {
    pub fn take(workload: Workload, options: &Compare, runner: &Runner) -> Result<Option<Self>> {
        let goals: Vec<Goal> =
            workload.goals().iter().copied().filter(|&goal| options.wants_goal(goal)).collect();
        let solvers = Solver::value_variants().iter().filter(|&&solver| runner.has(solver));
        let all = solvers.flat_map(|solver| solver.contenders(workload));
        let mut contenders: Vec<Contender> = all.filter(|&who| options.wants(who)).collect();
        // The likely fastest peer goes first, since its time caps the others'.
        contenders.sort_by_key(|who| who.solver.is_peer() && who.solver != Solver::Cvode);
        if goals.is_empty() || contenders.is_empty() {
            return Ok(None);
        }
        let (stability_bound, others): (Vec<_>, Vec<_>) =
            contenders.into_iter().partition(|who| who.solver == Solver::Moordyn);
        let reference = reference(workload, runner)?;
        let moordyn_reference = match stability_bound.is_empty() {
            true => Vec::new(),
            false => of_moordyn(workload, &reference, runner)?,
        };
        let trials = Trials { workload, reference, moordyn_reference, options, runner };
        let mut measurement = Self { workload, goals, curves: Vec::new() };
        for contender in stability_bound {
            measurement.add(contender, trials.longest_stable_steps(contender)?);
        }
        measurement.adopt_errors();
        for contender in others {
            let tightest = measurement.goals[measurement.goals.len() - 1];
            let cap = measurement.cap(contender, tightest, options.cap);
            measurement.add(contender, trials.sweep(contender, &measurement.goals, cap)?);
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

    /// Makes the least error of each curve so far a goal, in place of the workload's own.
    fn adopt_errors(&mut self) {
        let mut errors: Vec<f64> = self.curves.iter().filter_map(Curve::least_error).collect();
        errors.sort_by(|a, b| b.total_cmp(a));
        if !errors.is_empty() {
            self.goals = errors.into_iter().map(Goal::Error).collect();
        }
    }

    /// The curves that compete for the same place in a ratio. On the stiff chain and the net that
    /// is the best peer of all; elsewhere each solver keeps its own.
    fn rivals(&self, solver: Solver) -> impl Iterator<Item = &Curve> {
        let is_pooled =
            solver.is_peer() && matches!(self.workload, Workload::StiffChain | Workload::Net);
        self.curves.iter().filter(move |curve| {
            curve.contender.solver == solver || (is_pooled && curve.contender.solver.is_peer())
        })
    }

    /// The first method gets the whole `limit`, and so does `auto`, which has its own target.
    fn cap(&self, contender: Contender, tightest: Goal, limit: f64) -> f64 {
        let best =
            fastest(self.rivals(contender.solver), tightest).filter(|_| contender.method != "auto");
        best.map_or(limit, |best| (HOPELESS * best.seconds()).max(SHORTEST_CAP).min(limit))
    }

    /// The (curve, run) of each run that the table can depend on, with those of one goal together.
    fn shortlist(&self) -> Vec<(usize, usize)> {
        let (mut seen, mut shortlist) = (BTreeSet::new(), Vec::new());
        for &goal in &self.goals {
            for (index, curve) in self.curves.iter().enumerate() {
                let Contender { solver, method } = curve.contender;
                let (Some(own), Some(best)) = (curve.at(goal), fastest(self.rivals(solver), goal))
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
    fn tolerances(&self, contender: Contender) -> Vec<f64> {
        if self.workload.has_fixed_step() {
            return vec![10.0, 1.0, 1e-1, 1e-2, 1e-4, 1e-6];
        }
        let per_decade = self.options.tolerances_per_decade(self.workload);
        let divisor = per_decade * if contender.sweeps_step() { STEP_ORDER } else { 1 };
        let exponents =
            (divisor..=divisor + 13 * per_decade).map(|k| f64::from(k) / f64::from(divisor));
        exponents.map(|exponent| 10f64.powf(-exponent)).collect()
    }

    /// How many tolerances to move on after a run with this error.
    fn stride(&self, goals: &[Goal], error: f64) -> usize {
        let next = goals.iter().find_map(|&goal| match goal {
            Goal::Error(goal) if goal < error && !self.workload.is_small() => Some(goal),
            _ => None,
        });
        let far = next.and_then(|goal| FAR.into_iter().find(|(times, _)| error > times * goal));
        let per_decade = self.options.tolerances_per_decade(self.workload) as usize;
        far.map_or(1, |(_, decades)| decades * per_decade)
    }

    /// A leap that passes a goal is taken again in single steps, so that every goal lies
    /// between neighbouring tolerances.
    fn sweep(&self, contender: Contender, goals: &[Goal], cap: f64) -> Result<Vec<Run>> {
        let (tolerances, mut attempts) = (self.tolerances(contender), BTreeMap::new());
        let (mut runs, mut overruns) = (Vec::<Run>::new(), 0);
        let mut attempt_at = |index: usize| -> Result<Attempt> {
            if let Entry::Vacant(place) = attempts.entry(index) {
                place.insert(self.logged_attempt(contender, tolerances[index], cap)?);
            }
            Ok(attempts[&index].clone())
        };
        let mut index = 0;
        while index < tolerances.len() && !goals.last().is_some_and(|&it| has_passed(&runs, it)) {
            let mut stride = 1;
            match attempt_at(index)? {
                Attempt::Reached(run) => {
                    stride = self.stride(goals, run.error).min(tolerances.len() - index - 1).max(1);
                    let passes = |error: f64| {
                        goals.iter().any(|&goal| matches!(goal, Goal::Error(goal) if (error..run.error).contains(&goal)))
                    };
                    if stride > 1
                        && matches!(attempt_at(index + stride)?, Attempt::Reached(far) if passes(far.error))
                    {
                        stride = 1;
                    }
                    runs.push(run);
                }
                Attempt::Failed(_) => {}
                // A loose tolerance can be slow because it goes astray, so that gets more chances.
                Attempt::OverCap(_) => {
                    overruns += 1;
                    let has_grown = runs.last().is_some_and(|run| run.sweep_seconds > cap / 3.0);
                    if has_grown || overruns == 2 {
                        break;
                    }
                    stride = self.stride(goals, f64::INFINITY);
                }
            }
            index += stride;
        }
        self.log_end(contender, &runs);
        Ok(runs)
    }

    /// The two longest stable steps that divide the samples' interval. The first is so near the
    /// limit that it may ring, and its error alone would make too easy a goal.
    fn longest_stable_steps(&self, contender: Contender) -> Result<Vec<Run>> {
        let (mut runs, mut steps) = (Vec::new(), 1.0);
        while runs.len() < 2 && steps < 1000.0 {
            match self.logged_attempt(contender, FORCE_INTERVAL / steps, self.options.cap)? {
                Attempt::Reached(run) => runs.push(run),
                Attempt::Failed(_) => {}
                Attempt::OverCap(_) => break,
            }
            steps = (steps * STABILITY_RATIO).floor().max(steps + 1.0);
        }
        self.log_end(contender, &runs);
        Ok(runs)
    }

    fn log_end(&self, contender: Contender, runs: &[Run]) {
        let end = runs.last().map_or("no run ended".into(), |run| {
            format!("error {:.1e} in {:.3e} s", run.error, run.sweep_seconds)
        });
        eprintln!("{}: {contender:24} {end}", self.workload);
    }

    fn logged_attempt(&self, contender: Contender, tolerance: f64, cap: f64) -> Result<Attempt> {
        let attempt = self.remembered_attempt(contender, tolerance, cap)?;
        if self.options.verbose {
            eprintln!("  {contender:24} {tolerance:8.1e}  {}", attempt.describe());
        }
        Ok(attempt)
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
        let is_moordyn = contender.solver == Solver::Moordyn;
        let reference = if is_moordyn { &self.moordyn_reference } else { &self.reference };
        let error = self.workload.error(&solution.state, reference).max(f64::EPSILON);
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
