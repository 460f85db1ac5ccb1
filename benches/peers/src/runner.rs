//! One timed run of any solver.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use flat::{Ending, Request, Solution, with_diffsol, with_ode_solvers};

use crate::contender::{Contender, Solver};
use crate::external::{EXTERNAL_PEERS, External};
use crate::ours;
use crate::statistics::median;
use crate::workload::Workload;

/// A shorter run is repeated for this many seconds, so that its caches are warm.
const REPEAT_FOR: f64 = 0.01;

pub struct Runner {
    externals: [(Solver, Result<External>); EXTERNAL_PEERS.len()],
    lock: Option<File>,
}

impl Runner {
    pub fn new(lock: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            let file = File::options().create(true).append(true).open(path);
            file.with_context(|| format!("cannot open {}", path.display()))
        };
        Ok(Self {
            externals: EXTERNAL_PEERS.map(|(solver, _)| (solver, External::find(solver))),
            lock: lock.map(open).transpose()?,
        })
    }

    /// `None` for a solver that is compiled in.
    pub fn external(&self, solver: Solver) -> Option<&Result<External>> {
        self.externals.iter().find(|(own, _)| *own == solver).map(|(_, external)| external)
    }

    pub fn has(&self, solver: Solver) -> bool {
        self.external(solver).is_none_or(Result::is_ok)
    }

    /// Does `work` while holding the lock file, if there is one.
    pub fn alone<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.lock.iter().try_for_each(File::lock)?;
        let result = work();
        self.lock.iter().try_for_each(File::unlock)?;
        result
    }

    pub fn run(&self, workload: Workload, who: Contender, request: Request) -> Result<Ending> {
        let Contender { solver, method } = who;
        self.alone(|| match (solver, self.external(solver)) {
            (_, Some(Ok(external))) => external.solve(workload, who, request, REPEAT_FOR),
            (_, Some(Err(missing))) => Ok(Ending::Failed(missing.to_string())),
            (Solver::Diffsol, _) => {
                let equations = workload.equations().context("diffsol needs flat equations")?;
                repeated(|| Ok(with_diffsol::solve(&*equations, method, request)))
            }
            (Solver::OdeSolvers, _) => {
                repeated(|| Ok(with_ode_solvers::solve_plei(method, request)))
            }
            _ => repeated(|| Ok(ours::solve(workload, method, solver == Solver::Ours, request)?.0)),
        })
    }
}

fn repeated(solve: impl Fn() -> Result<Ending>) -> Result<Ending> {
    let mut seconds = Vec::new();
    loop {
        let ending = solve()?;
        let Ending::Reached(solution) = ending else { return Ok(ending) };
        seconds.push(solution.seconds);
        if seconds.iter().sum::<f64>() >= REPEAT_FOR {
            return Ok(Ending::Reached(Solution { seconds: median(&seconds), ..solution }));
        }
    }
}
