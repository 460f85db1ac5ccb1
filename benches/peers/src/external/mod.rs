//! The peers that run as programs of their own, from a conda environment. They time themselves.

mod driver;
mod install;

use anyhow::{Context, Result};
use flat::{Ending, Request, Solution};

use driver::Driver;
pub use install::compile_cvodes;
use install::{Package, compile_cvode, compile_moordyn};

use crate::contender::{Contender, Solver};
use crate::store::work_folder;
use crate::workload::{FORCE_INTERVAL, LINK_STEP, Workload};

const DRIVERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/drivers");

/// Each with the name that its makers give it.
pub const EXTERNAL_PEERS: [(Solver, &str); 5] = [
    (Solver::Cvode, "CVODE"),
    (Solver::Chrono, "Chrono"),
    (Solver::Mujoco, "MuJoCo"),
    (Solver::Moordyn, "MoorDyn"),
    (Solver::Basilisk, "Basilisk"),
];

pub struct External {
    pub version: String,
    driver: Driver,
}

fn texts(numbers: &[f64]) -> Vec<String> {
    numbers.iter().map(|number| format!("{number:e}")).collect()
}

impl External {
    /// The error says how to install the peer.
    pub fn find(solver: Solver) -> Result<Self> {
        let script = |package: Package, name| {
            let driver = Driver::script(package.python(), name);
            Self { version: package.version, driver }
        };
        let program = |package: Package, compile: fn(&Package) -> Result<_>| {
            Ok(Self { driver: Driver::Program(compile(&package)?), version: package.version })
        };
        match solver {
            Solver::Cvode => program(Package::of_conda("sundials")?, compile_cvode),
            Solver::Moordyn => program(Package::of_pip("moordyn")?, compile_moordyn),
            Solver::Chrono => Ok(script(Package::of_conda("pychrono")?, "chrono_links.py")),
            Solver::Mujoco => Ok(script(Package::of_pip("mujoco")?, "mujoco_links.py")),
            Solver::Basilisk => Ok(script(Package::of_pip("bsk")?, "basilisk_panels.py")),
            _ => unreachable!("{solver} is compiled in"),
        }
    }

    /// A short run is repeated until `repeat_for` seconds have passed, and this gives the median.
    /// A method with a fixed step takes the relative tolerance as that step.
    pub fn solve(
        &self,
        workload: Workload,
        Contender { solver, method }: Contender,
        request: Request,
        repeat_for: f64,
    ) -> Result<Ending> {
        let Request { end_time, relative, absolute, cap } = request;
        let (method, cap) = (method.to_owned(), cap.as_secs_f64());
        let run = |parts: &[&[String]], input: &str| self.driver.run(&parts.concat(), input);
        let adaptive = texts(&[end_time, relative, absolute, cap, repeat_for]);
        match (solver, workload.links(), workload.segments()) {
            (Solver::Chrono, Some(links), _) => {
                let numbers = texts(&[end_time, LINK_STEP, relative, absolute, cap]);
                run(&[&[links.count.to_string(), method], &numbers], "")
            }
            (Solver::Mujoco, Some(links), _) => {
                let numbers = texts(&[end_time, relative, cap, repeat_for, links.spin()]);
                let headings: Vec<f64> = (0..links.count).map(|link| links.heading(link)).collect();
                run(&[&numbers, &texts(&headings)], "")
            }
            (Solver::Moordyn, _, Some(segments)) => {
                let numbers = texts(&[end_time, relative, cap, FORCE_INTERVAL]);
                let folder = work_folder()?.display().to_string();
                run(&[&[segments.to_string(), method], &numbers, &[folder]], "")
            }
            (Solver::Basilisk, ..) => run(&[&[method], &adaptive], ""),
            _ => {
                let start = workload.equations().context("CVODE needs flat equations")?.start();
                let input = texts(&start).join(" ");
                let mut ending = run(&[&[workload.to_string(), method], &adaptive], &input)?;
                // The driver keeps a chain's displacement and velocity side by side. It starts at
                // zero.
                let is_chain = matches!(workload, Workload::SoftChain | Workload::StiffChain);
                if let (Ending::Reached(Solution { state, .. }), true) = (&mut ending, is_chain) {
                    let halves = (0..2).flat_map(|first| state[first..].iter().step_by(2));
                    *state = halves.copied().collect();
                }
                Ok(ending)
            }
        }
    }
}
