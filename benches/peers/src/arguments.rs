//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::contender::{Contender, Solver};
use crate::workload::{Goal, Workload};

/// Times simobject against other solvers at equal achieved error, and prints Markdown.
///
/// The peers that are not crates come from the conda environment in PEERS_PREFIX or CONDA_PREFIX.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compare: Compare,
}

#[derive(Subcommand)]
pub enum Command {
    /// Repeats one of our runs, for a profiler, and prints its time, error and counts
    Profile(Profile),
    /// Compares only our LU with faer's
    Lu,
    /// Compares only one evaluation of a 3-D chain with a hand-fused loop
    Evaluation,
    /// Compares only Robertson's forward sensitivities with those of diffsol and CVODES
    Sensitivities,
}

#[derive(Args)]
pub struct Compare {
    /// Only these workloads, without the comparisons of LU and of one evaluation
    #[arg(short, long, value_delimiter = ',')]
    pub workload: Vec<Workload>,
    /// Only these solvers
    #[arg(short, long, value_delimiter = ',')]
    solver: Vec<Solver>,
    /// Only these of our methods
    #[arg(short, long, value_delimiter = ',')]
    method: Vec<String>,
    /// Only these of the peers' methods
    #[arg(short, long, value_delimiter = ',')]
    peer_method: Vec<String>,
    /// Only these errors, of 1e-4, 1e-6 and 1e-8
    #[arg(short, long, value_delimiter = ',')]
    error: Vec<f64>,
    /// Half as many tolerances, and no rounds but on the small workloads
    #[arg(short, long)]
    quick: bool,
    /// Reuse the peers' sweeps from earlier runs; rounds still time them anew
    #[arg(short, long)]
    pub cached: bool,
    /// Rounds after the sweeps [default: 9 on the small workloads, else 3]
    #[arg(short, long)]
    rounds: Option<u32>,
    /// The seconds after which any run of a sweep is given up
    #[arg(long, default_value_t = 30.0, value_parser = positive)]
    pub cap: f64,
    /// Write the report and the work-precision plots to this folder
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// Hold an advisory lock on this file during each run, to take turns on a shared machine
    #[arg(long)]
    pub lock: Option<PathBuf>,
    /// Print every run of the sweeps
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Args)]
pub struct Profile {
    pub workload: Workload,
    /// Any stock method; on links also hht-automatic and hht-every-step
    pub method: String,
    /// The relative tolerance; on links, Newton's absolute one
    #[arg(value_parser = positive)]
    pub tolerance: f64,
    /// How many times to run
    #[arg(short = 'n', long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub times: u32,
    /// Ignore the Jacobian hooks
    #[arg(long)]
    pub no_hooks: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number| number > 0.0 && number <= 1e6);
    number.ok_or("expected a number above 0 and at most 1e6")
}

fn allows<T: PartialEq<U>, U>(filter: &[T], value: U) -> bool {
    filter.is_empty() || filter.iter().any(|allowed| *allowed == value)
}

impl Compare {
    pub fn wants_workload(&self, workload: Workload) -> bool {
        allows(&self.workload, workload)
    }

    pub fn wants(&self, Contender { solver, method }: Contender) -> bool {
        let methods = if solver.is_peer() { &self.peer_method } else { &self.method };
        allows(&self.solver, solver) && allows(methods, method)
    }

    pub fn wants_goal(&self, goal: Goal) -> bool {
        match goal {
            Goal::Error(error) => allows(&self.error, error),
            Goal::FixedStep => true,
        }
    }

    pub fn rounds(&self, workload: Workload) -> u32 {
        self.rounds.unwrap_or(match (workload.is_small(), self.quick) {
            (true, false) => 9,
            (true, true) | (false, false) => 3,
            (false, true) => 0,
        })
    }

    pub fn tolerances_per_decade(&self, workload: Workload) -> u32 {
        (if workload.is_small() { 4 } else { 2 }) / if self.quick { 2 } else { 1 }
    }

    /// Whether the figures are only good for tuning.
    pub fn is_shortened(&self) -> bool {
        let has_filter =
            !(self.solver.is_empty() && self.method.is_empty() && self.peer_method.is_empty());
        has_filter || !self.error.is_empty() || self.quick || self.cached || self.rounds == Some(0)
    }
}
