//! The workloads as simobject models, through the public API alone.

mod chain;
mod links;
mod single;
pub mod springs;

use std::time::Instant;

use flat::equations::{Chain, Hires, Net, Plei, Rober, Vdpol};
use flat::{Ending, Request, STEPS_BETWEEN_CLOCK_READS, Solution};
use simobject::model::JacobianPolicy;
use simobject::prelude::*;
use simobject::stepper::Stats;

pub use single::with_pattern;

use crate::workload::{BRUSSELATOR, LINK_STEP, NET_SIDE, Workload};

fn model(workload: Workload) -> Result<Model> {
    match workload {
        Workload::Rober => single::dense(Rober),
        Workload::Hires => single::dense(Hires),
        Workload::Vdpol => single::dense(Vdpol),
        Workload::Plei => single::dense(Plei),
        Workload::Brusselator => single::with_pattern(BRUSSELATOR),
        Workload::SoftChain => chain::model(Chain::SOFT),
        Workload::StiffChain => chain::model(Chain::STIFF),
        Workload::Net => springs::net(&Net::new(NET_SIDE)),
        Workload::Links10 | Workload::Links100 | Workload::Links1000 => {
            links::model(workload.links().unwrap_or_default())
        }
    }
}

/// In the order of the flattened equations.
fn state(workload: Workload, engine: &Engine) -> Result<Vec<f64>> {
    match (workload, workload.links()) {
        (_, Some(count)) => links::displacements(engine, count),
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
    let builder = match workload.links() {
        Some(_) => builder.stepper(links::stepper(method, request)?).step(LINK_STEP),
        None => builder.method(method).tolerances(request.relative, request.absolute),
    };
    let mut engine = builder.build()?;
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
    let solution = Solution { seconds, steps: stats.steps, state: state(workload, &engine)? };
    Ok((Ending::Reached(solution), stats))
}
