//! The peers that run as programs of their own, from a conda environment. They time themselves.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use flat::{Ending, Request, Solution};

use crate::contender::Solver;
use crate::statistics::median;
use crate::store::work_folder;
use crate::workload::{LINK_STEP, Workload};

const DRIVERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/drivers");
const CVODE_LIBRARIES: [&str; 8] = [
    "sundials_cvode",
    "sundials_sunlinsolklu",
    "sundials_sunmatrixsparse",
    "sundials_nvecserial",
    "sundials_sunnonlinsolfixedpoint",
    "sundials_core",
    "klu",
    "m",
];

pub struct External {
    pub version: String,
    program: PathBuf,
}

/// The environment that has `package`, and the package's version.
fn find_package(package: &str) -> Result<(PathBuf, String)> {
    let prefixes = ["PEERS_PREFIX", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let mut found = prefixes.map(PathBuf::from).filter_map(|prefix| {
        let version =
            fs::read_dir(prefix.join("conda-meta")).ok()?.flatten().find_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let (version, _build) =
                    name.strip_prefix(package)?.strip_prefix('-')?.split_once('-')?;
                Some(version.to_owned())
            })?;
        Some((std::path::absolute(prefix).ok()?, version))
    });
    found.next().with_context(|| {
        format!(
            "`{package}` is not installed. Run `micromamba create -p DIR -c conda-forge sundials \
             pychrono` and set PEERS_PREFIX=DIR, or activate that environment."
        )
    })
}

fn compile_cvode(prefix: &Path, version: &str) -> Result<PathBuf> {
    let sources = [include_str!("../drivers/cvode.c"), include_str!("../drivers/equations.h")];
    compile("cvode", &sources, &CVODE_LIBRARIES, (prefix, version))
}

/// The driver of CVODES. The error says how to install that.
pub fn compile_cvodes() -> Result<PathBuf> {
    let (prefix, version) = find_package("sundials")?;
    let libraries = ["sundials_cvodes", "sundials_nvecserial", "sundials_core", "m"];
    compile("cvodes", &[include_str!("../drivers/cvodes.c")], &libraries, (&prefix, &version))
}

fn compile(
    name: &str,
    sources: &[&str],
    libraries: &[&str],
    (prefix, version): (&Path, &str),
) -> Result<PathBuf> {
    let fingerprint = hash(&format!("{}{sources:?}", prefix.display()));
    let program = work_folder()?.join(format!("{name}-{version}-{fingerprint:x}"));
    if program.exists() {
        return Ok(program);
    }
    let prefix = prefix.display();
    // As for the Rust side: full optimisation, and the baseline instruction set.
    let output = Command::new(env::var_os("CC").unwrap_or("cc".into()))
        .args(["-O3", "-fno-math-errno", &format!("{DRIVERS}/{name}.c"), "-o"])
        .arg(&program)
        .args([format!("-I{prefix}/include"), format!("-I{prefix}/include/suitesparse")])
        .args([format!("-L{prefix}/lib"), format!("-Wl,-rpath,{prefix}/lib")])
        .args(libraries.iter().map(|library| format!("-l{library}")))
        .output()
        .context("its driver needs a C compiler, as `cc` or in CC")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "its driver does not compile: {complaint}");
    Ok(program)
}

fn hash(text: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

impl External {
    /// The error says how to install the peer.
    pub fn find(solver: Solver) -> Result<Self> {
        if solver == Solver::Cvode {
            let (prefix, version) = find_package("sundials")?;
            Ok(Self { program: compile_cvode(&prefix, &version)?, version })
        } else {
            let (prefix, version) = find_package("pychrono")?;
            Ok(Self { program: prefix.join("bin/python"), version })
        }
    }

    /// CVODE repeats a short run until `repeat_for` seconds have passed, and this gives the median.
    pub fn solve(
        &self,
        workload: Workload,
        method: &str,
        request: Request,
        repeat_for: f64,
    ) -> Result<Ending> {
        let Request { end_time, relative, absolute, cap } = request;
        let (mut command, cap) = (Command::new(&self.program), cap.as_secs_f64());
        let texts = |numbers: &[f64]| numbers.iter().map(|number| format!("{number:e}")).collect();
        if let Some(links) = workload.links() {
            let numbers: Vec<_> = texts(&[end_time, LINK_STEP, relative, absolute, cap]);
            command.args([&format!("{DRIVERS}/chrono_links.py"), &links.count.to_string(), method]);
            return converse(command.args(numbers), "");
        }
        // The driver keeps a chain's displacement and velocity side by side. It starts at zero.
        let is_chain = matches!(workload, Workload::SoftChain | Workload::StiffChain);
        command.args([&workload.to_string(), method]);
        command.args(texts(&[end_time, relative, absolute, cap, repeat_for]));
        let start = workload.equations().context("CVODE needs flat equations")?.start();
        let mut ending = converse(&mut command, &texts(&start).join(" "))?;
        if let (Ending::Reached(Solution { state, .. }), true) = (&mut ending, is_chain) {
            *state = (0..2).flat_map(|first| state[first..].iter().step_by(2)).copied().collect();
        }
        Ok(ending)
    }
}

fn converse(command: &mut Command, input: &str) -> Result<Ending> {
    command.envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    // If the driver has ended early, its output says why.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    // The peers print warnings of their own before the answer.
    match text.lines().collect::<Vec<_>>()[..] {
        [.., "over-cap"] => Ok(Ending::OverCap),
        [.., last] if last.starts_with("failed ") => Ok(Ending::Failed(last[7..].to_owned())),
        [.., first, seconds, state] if first.starts_with("reached ") => {
            let numbers = |line: &str| -> Result<Vec<f64>, _> {
                line.split_whitespace().map(str::parse).collect()
            };
            let (seconds, steps) = (median(&numbers(seconds)?), first[8..].parse()?);
            Ok(Ending::Reached(Solution { seconds, steps, state: numbers(state)? }))
        }
        _ => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!("{command:?} gave no answer ({}): {complaint}", output.status)
        }
    }
}
