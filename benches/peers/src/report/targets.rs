//! The ratios that have targets, and whether they meet them.

use super::{row, table};
use crate::contender::{Contender, Solver};
use crate::curve::fastest;
use crate::measure::Measurement;
use crate::statistics::geometric_mean;
use crate::workload::Workload::{self, *};

type Side = fn(Contender) -> bool;

const OURS: Side = |who| who.solver == Solver::Ours;
const PEERS: Side = |who| who.solver.is_peer();
const EVALUATION_BOUND: Bound = Bound::Time(1.5);

#[derive(Clone, Copy)]
enum Bound {
    /// At least this many times the rival's speed.
    Speed(f64),
    /// That as a geometric mean, and nowhere slower.
    MeanSpeed(f64),
    /// At most this many times the rival's time.
    Time(f64),
}

struct Target {
    workloads: &'static [Workload],
    comparison: &'static str,
    subject: Side,
    rival: Side,
    bound: Bound,
}

const fn ours_against(
    comparison: &'static str,
    workloads: &'static [Workload],
    rival: Side,
    bound: Bound,
) -> Target {
    Target { workloads, comparison, subject: OURS, rival, bound }
}

const TARGETS: [Target; 13] = [
    ours_against("diffsol and CVODE", &[Rober, Hires, Vdpol], PEERS, Bound::MeanSpeed(2.5)),
    ours_against("CVODE, differencing", &[Pollu, Clusters, Ringmod], PEERS, Bound::Speed(1.5)),
    ours_against(
        "ode_solvers and diffsol",
        &[Plei],
        |who| matches!(who.solver, Solver::OdeSolvers | Solver::Diffsol),
        Bound::Speed(1.0),
    ),
    ours_against(
        "CVODE with KLU",
        &[Brusselator],
        |who| who.method == "bdf-klu",
        Bound::Speed(1.5),
    ),
    ours_against("the best peer", &[StiffChain, Net], PEERS, Bound::Speed(3.0)),
    ours_against("diffsol", &[SoftChain], |who| who.solver == Solver::Diffsol, Bound::Time(1.0)),
    ours_against("Chrono", &[Links10, Links100, Links1000], PEERS, Bound::Speed(5.0)),
    ours_against("MuJoCo", &[Fall10, Swing10], PEERS, Bound::Speed(1.2)),
    ours_against("MuJoCo", &[Fall100, Swing100], PEERS, Bound::Speed(15.0)),
    ours_against("MoorDyn", &[Mooring20, Mooring80], PEERS, Bound::Speed(2.0)),
    ours_against("Basilisk", &[Panels], PEERS, Bound::Speed(3.0)),
    Target {
        workloads: &[Rober, Hires, Vdpol, Plei, Brusselator, SoftChain, StiffChain, Net],
        comparison: "our best (`auto`)",
        subject: |who| OURS(who) && who.method == "auto",
        rival: OURS,
        bound: Bound::Time(1.5),
    },
    Target {
        workloads: &[StiffChain, Net],
        comparison: "ours with hooks (no hooks)",
        subject: |who| who.solver == Solver::NoHooks,
        rival: OURS,
        bound: Bound::Time(2.0),
    },
];

impl Bound {
    /// A row, from the ratio at each goal. `None` is a goal that a side did not reach.
    fn row(self, name: &str, comparison: &str, ratios: &[Option<f64>], detail: &str) -> String {
        let known: Vec<f64> = ratios.iter().flatten().copied().collect();
        let (mean, all) = (geometric_mean(&known), |holds: &dyn Fn(f64) -> bool| {
            known.iter().all(|&ratio| holds(ratio))
        });
        let (quantity, target, is_met) = match self {
            Self::Speed(least) => ("speed", format!("≥ {least}x"), all(&|ratio| ratio >= least)),
            Self::Time(most) => ("time", format!("≤ {most}x"), all(&|ratio| ratio <= most)),
            Self::MeanSpeed(least) => {
                let is_met = mean >= least && all(&|ratio| ratio >= 1.0);
                ("speed", format!("mean ≥ {least}x, each ≥ 1x"), is_met)
            }
        };
        let verdict = match (known.len() == ratios.len(), is_met) {
            (false, _) => "incomplete",
            (true, true) => "met",
            (true, false) => "**missed**",
        };
        let mean =
            if known.is_empty() { "–".into() } else { format!("{mean:.2}x the {quantity}") };
        row([name, comparison, detail, &mean, &target, verdict])
    }
}

impl Target {
    /// `None` if a side was filtered out or is not installed.
    fn ratios(&self, measurement: &Measurement) -> Option<Vec<Option<f64>>> {
        let side =
            |side: Side| measurement.curves.iter().filter(move |curve| side(curve.contender));
        side(self.subject).next().and(side(self.rival).next())?;
        let ratio = |&goal| {
            let time = fastest(side(self.subject), goal)?.seconds()
                / fastest(side(self.rival), goal)?.seconds();
            Some(if matches!(self.bound, Bound::Time(_)) { time } else { time.recip() })
        };
        Some(measurement.goals.iter().map(ratio).collect())
    }

    fn rows(&self, measurements: &[Measurement]) -> String {
        let (mut rows, mut all, mut names) = (String::new(), Vec::new(), Vec::new());
        let is_pooled = matches!(self.bound, Bound::MeanSpeed(_));
        for measurement in measurements.iter().filter(|it| self.workloads.contains(&it.workload)) {
            let Some(ratios) = self.ratios(measurement) else { continue };
            let details = measurement.goals.iter().zip(&ratios).map(|(goal, ratio)| {
                format!("{} at {goal}", ratio.map_or("–".into(), |ratio| format!("{ratio:.2}")))
            });
            let (name, detail) =
                (measurement.workload.to_string(), Vec::from_iter(details).join(", "));
            let bound = if is_pooled { Bound::Speed(1.0) } else { self.bound };
            rows += &bound.row(&name, self.comparison, &ratios, &detail);
            all.extend(ratios);
            names.push(name);
        }
        if is_pooled && names.len() == self.workloads.len() {
            rows += &self.bound.row(&names.join(", "), self.comparison, &all, "");
        }
        rows
    }
}

pub fn targets(measurements: &[Measurement], evaluation: Option<f64>) -> String {
    let mut rows: String = TARGETS.iter().map(|target| target.rows(measurements)).collect();
    if evaluation.is_some() {
        let name = "one evaluation of the 3-D chain";
        rows += &EVALUATION_BOUND.row(name, "a hand-fused loop", &[evaluation], "");
    }
    let header =
        ["Workload", "Against", "Ratio at each error", "Geometric mean", "Target", "Verdict"];
    table("Targets", &header, &rows)
}
