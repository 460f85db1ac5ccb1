//! The workloads as simobject models, through the public API alone.

mod chain;
mod hookless;
mod links;
mod mooring;
mod panels;
mod single;
pub mod springs;

use std::time::Instant;

use flat::equations::{Chain, Clusters, Hires, Net, Plei, Pollu, Ringmod, Rober, Vdpol};
use flat::{Ending, Request, STEPS_BETWEEN_CLOCK_READS, Solution};
use simobject::model::JacobianPolicy;
use simobject::prelude::*;
use simobject::stepper::Stats;

pub use single::with_pattern;

use crate::workload::{BRUSSELATOR, FORCE_INTERVAL, LINK_STEP, NET_SIDE, Workload};

fn model(workload: Workload) -> Result<Model> {
    match workload {
        Workload::Rober => single::dense(Rober),
        Workload::Hires => single::dense(Hires),
        Workload::Vdpol => single::dense(Vdpol),
        Workload::Plei => single::dense(Plei),
        Workload::Pollu => hookless::model::<_, false>(Pollu),
        Workload::Clusters => hookless::model::<_, false>(Clusters::default()),
        Workload::Ringmod => hookless::model::<_, true>(Ringmod),
        Workload::Brusselator => single::with_pattern(BRUSSELATOR),
        Workload::SoftChain => chain::model(Chain::SOFT),
        Workload::StiffChain => chain::model(Chain::STIFF),
        Workload::Net => springs::net(&Net::new(NET_SIDE)),
        Workload::Panels => panels::model(),
        _ => match workload.links() {
            Some(links) => links::model(links),
            None => mooring::model(workload.segments().unwrap_or_default()),
        },
    }
}

/// In the order of the flattened equations.
fn state(workload: Workload, engine: &Engine) -> Result<Vec<f64>> {
    match (workload, workload.links()) {
        (_, Some(links)) => links::displacements(engine, links),
        (Workload::Panels, _) => panels::state(engine),
        (Workload::SoftChain, _) => chain::state(engine, Chain::SOFT),
        (Workload::StiffChain, _) => chain::state(engine, Chain::STIFF),
        (Workload::Net, _) => springs::state(engine, NET_SIDE * NET_SIDE),
        _ => single::state(engine),
    }
}

/// Builds the model and runs it; both are timed.
pub fn solve(
    workload: Workload,
    method: &str,
    has_hooks: bool,
    request: Request,
) -> Result<(Ending, Stats)> {
    let clock = Instant::now();
    let policy = if has_hooks { JacobianPolicy::Hybrid } else { JacobianPolicy::Numeric };
    let builder = Engine::builder(model(workload)?).jacobian_policy(policy);
    let builder = if workload.has_fixed_step() {
        builder.stepper(links::stepper(method, request)?).step(LINK_STEP)
    } else {
        builder.method(method).tolerances(request.relative, request.absolute)
    };
    let mut engine = builder.build()?;
    let history = workload.segments().map(|_| {
        engine
            .observe(OutputTimes::every(FORCE_INTERVAL), Recording::new().columns([mooring::FORCE]))
    });
    let history = history.transpose()?;
    let budget = Budget::new().steps(STEPS_BETWEEN_CLOCK_READS);
    loop {
        match engine.advance_within(request.end_time, budget) {
            Ok(Outcome::Reached) => break,
            Ok(_) if clock.elapsed() <= request.cap => {}
            Ok(_) => return Ok((Ending::OverCap, engine.stats())),
            Err(error) => return Ok((Ending::Failed(error.to_string()), engine.stats())),
        }
    }
    let (seconds, stats) = (clock.elapsed().as_secs_f64(), engine.stats());
    let state = match history {
        // MoorDyn gives no force at the start.
        Some(id) => {
            engine.observer(id)?.samples(mooring::FORCE)?.skip(1).flatten().copied().collect()
        }
        None => state(workload, &engine)?,
    };
    Ok((Ending::Reached(Solution { seconds, steps: stats.steps, state }), stats))
}
