//! The end states that errors are measured against. None comes from simobject.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use flat::equations::{Hires, PlanarLinks, Plei, Rober, Vdpol};
use flat::{Ending, Request};

use crate::contender::{Contender, Solver};
use crate::runner::Runner;
use crate::store;
use crate::workload::Workload;

/// The reference is trusted if one at ten times its tolerance is this near: a tenth of the
/// tightest error that is compared.
const AGREEMENT: f64 = 1e-7;

pub fn reference(workload: Workload, runner: &Runner) -> Result<Vec<f64>> {
    let (solver, method) = match workload {
        Workload::Rober => return Ok(Rober::REFERENCE.to_vec()),
        Workload::Hires => return Ok(Hires::REFERENCE.to_vec()),
        Workload::Vdpol => return Ok(Vdpol::REFERENCE.to_vec()),
        Workload::Plei => return Ok(Plei::REFERENCE.to_vec()),
        Workload::Brusselator if runner.has(Solver::Cvode) => (Solver::Cvode, "bdf-klu"),
        Workload::Brusselator => (Solver::Diffsol, "bdf-faer"),
        // On stiff springs an explicit method's steps are so short that it is all but exact, while
        // BDF crawls at tolerances near the rounding error of the forces.
        _ => (Solver::Diffsol, "tsit45-faer"),
    };
    let tolerance = match workload {
        Workload::Net => 1e-10,
        Workload::StiffChain => 1e-11,
        _ => 1e-12,
    };
    let peer = Contender { solver, method };
    let tight = end_state(workload, peer, tolerance, runner)?;
    let doubt = workload.error(&end_state(workload, peer, 10.0 * tolerance, runner)?, &tight);
    ensure!(doubt < AGREEMENT, "the reference of {workload} is uncertain by {doubt:.1e}");
    Ok(tight)
}

fn end_state(
    workload: Workload,
    peer: Contender,
    tolerance: f64,
    runner: &Runner,
) -> Result<Vec<f64>> {
    let name = format!("reference-{workload}-{:e}-{tolerance:.0e}", workload.end_time());
    if let Some(state) = store::load(&name) {
        return Ok(state);
    }
    eprintln!("{workload}: computing a reference with {peer} at {tolerance:.0e}");
    let request =
        Request { relative: tolerance, ..workload.request(tolerance, Duration::from_secs(3600)) };
    let mut state = match runner.run(workload, peer, request)? {
        Ending::Reached(solution) => solution.state,
        other => bail!("{peer} gave no reference for {workload}: {other:?}"),
    };
    if let Some(links) = workload.links() {
        state = PlanarLinks { links }.displacements(&state);
    }
    store::save(&name, &state)?;
    Ok(state)
}
