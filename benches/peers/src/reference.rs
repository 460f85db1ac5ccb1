//! The results that errors are measured against. Only a mooring line's comes from simobject.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use flat::equations::{Hires, Panels, Plei, Pollu, Ringmod, Rober, Vdpol};
use flat::{Ending, Request};

use crate::contender::{Contender, Solver};
use crate::runner::Runner;
use crate::store;
use crate::workload::{FORCE_INTERVAL, Workload};

/// The two engines' converged forces on a mooring line must agree to this.
const MOORING_AGREEMENT: f64 = 5e-3;

pub fn reference(workload: Workload, runner: &Runner) -> Result<Vec<f64>> {
    let (solver, method) = match workload {
        Workload::Rober => return Ok(Rober::REFERENCE.to_vec()),
        Workload::Hires => return Ok(Hires::REFERENCE.to_vec()),
        Workload::Vdpol => return Ok(Vdpol::REFERENCE.to_vec()),
        Workload::Plei => return Ok(Plei::REFERENCE.to_vec()),
        Workload::Pollu => return Ok(Pollu::REFERENCE.to_vec()),
        Workload::Ringmod => return Ok(Ringmod::REFERENCE.to_vec()),
        Workload::Clusters => (Solver::Diffsol, "bdf"),
        Workload::Brusselator if runner.has(Solver::Cvode) => (Solver::Cvode, "bdf-klu"),
        Workload::Brusselator => (Solver::Diffsol, "bdf-faer"),
        // The engines' beds differ a little, so each is judged by its own converged solution.
        Workload::Mooring20 | Workload::Mooring80 => (Solver::Ours, "dopri5"),
        // On stiff springs an explicit method's steps are so short that it is all but exact, while
        // BDF crawls at tolerances near the rounding error of the forces.
        _ => (Solver::Diffsol, "tsit45-faer"),
    };
    // The agreement is a tenth of the tightest error that is compared.
    let (tolerance, agreement) = match workload {
        Workload::Mooring20 | Workload::Mooring80 => (1e-9, 1e-6),
        Workload::Net => (1e-10, 1e-7),
        Workload::StiffChain => (1e-11, 1e-7),
        Workload::Clusters | Workload::Panels => (1e-13, 1e-9),
        _ => (1e-12, 1e-7),
    };
    let who = Contender { solver, method };
    converged(workload, who, [tolerance, 10.0 * tolerance], agreement, runner)
}

/// MoorDyn's own converged result, which must be near `ours` for the two to solve one problem.
pub fn of_moordyn(workload: Workload, ours: &[f64], runner: &Runner) -> Result<Vec<f64>> {
    let who = Contender { solver: Solver::Moordyn, method: "rk2" };
    let steps = [FORCE_INTERVAL / 1000.0, FORCE_INTERVAL / 500.0];
    let agreement = if workload == Workload::Mooring20 { 1e-4 } else { 1e-5 };
    let own = converged(workload, who, steps, agreement, runner)?;
    let gap = workload.error(&own, ours);
    eprintln!("{workload}: MoorDyn's converged forces differ from ours by {gap:.1e}");
    ensure!(gap < MOORING_AGREEMENT, "MoorDyn solves another problem on {workload}");
    Ok(own)
}

/// The result at the first tolerance, which is trusted if that at the second is near enough.
fn converged(
    workload: Workload,
    who: Contender,
    [tight, loose]: [f64; 2],
    agreement: f64,
    runner: &Runner,
) -> Result<Vec<f64>> {
    let tight = result(workload, who, tight, runner)?;
    let doubt = workload.error(&result(workload, who, loose, runner)?, &tight);
    ensure!(doubt < agreement, "the reference of {workload} is uncertain by {doubt:.1e}");
    Ok(tight)
}

fn result(workload: Workload, who: Contender, tolerance: f64, runner: &Runner) -> Result<Vec<f64>> {
    let name = format!("reference-{workload}-{}-{tolerance:.0e}", who.solver);
    if let Some(state) = store::load(&name) {
        return Ok(state);
    }
    eprintln!("{workload}: computing a reference with {who} at {tolerance:.0e}");
    let request =
        Request { relative: tolerance, ..workload.request(tolerance, Duration::from_secs(3600)) };
    let state = match runner.run(workload, who, request)? {
        Ending::Reached(solution) => solution.state,
        other => bail!("{who} gave no reference for {workload}: {other:?}"),
    };
    let state = match workload.links() {
        Some(links) => links.displacements(&state),
        None if workload == Workload::Panels => Panels::observed(&state),
        None => state,
    };
    store::save(&name, &state)?;
    Ok(state)
}
