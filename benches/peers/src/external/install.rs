//! Finds the peers in a conda environment, and compiles the drivers that are in C.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::DRIVERS;
use crate::store::work_folder;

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

pub struct Package {
    pub version: String,
    prefix: PathBuf,
    /// The folder in which the package is listed.
    folder: PathBuf,
}

/// What follows `start` in the name of an entry of `folder`.
fn entry_after(folder: &Path, start: &str) -> Option<String> {
    let mut entries = fs::read_dir(folder).ok()?.flatten();
    entries.find_map(|entry| Some(entry.file_name().to_str()?.strip_prefix(start)?.to_owned()))
}

fn prefixes() -> impl Iterator<Item = PathBuf> {
    let paths = ["PEERS_PREFIX", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    paths.filter_map(|path| std::path::absolute(path).ok())
}

impl Package {
    /// The error says how to install it.
    pub fn of_conda(name: &str) -> Result<Self> {
        let found = prefixes().find_map(|prefix| {
            let folder = prefix.join("conda-meta");
            let version = entry_after(&folder, &format!("{name}-"))?.split_once('-')?.0.to_owned();
            Some(Self { version, prefix, folder })
        });
        found.with_context(|| {
            format!(
                "`{name}` is not installed. Run `micromamba create -p DIR -c conda-forge sundials \
                 pychrono pip` and set PEERS_PREFIX=DIR, or activate that environment."
            )
        })
    }

    /// The error says how to install it.
    pub fn of_pip(name: &str) -> Result<Self> {
        let found = prefixes().find_map(|prefix| {
            fs::read_dir(prefix.join("lib")).ok()?.flatten().find_map(|python| {
                let folder = python.path().join("site-packages");
                let rest = entry_after(&folder, &format!("{name}-"))?;
                let version = rest.strip_suffix(".dist-info")?.to_owned();
                Some(Self { version, prefix: prefix.clone(), folder })
            })
        });
        found.with_context(|| {
            format!(
                "`{name}` is not installed. Run `DIR/bin/pip install {name}` in a conda \
                 environment and set PEERS_PREFIX=DIR, or activate that environment."
            )
        })
    }

    pub fn python(&self) -> PathBuf {
        self.prefix.join("bin/python")
    }

    fn compile(
        &self,
        name: &str,
        sources: &[&str],
        folder: &Path,
        libraries: &[&str],
    ) -> Result<PathBuf> {
        let fingerprint = hash(&format!("{}{sources:?}", folder.display()));
        let program = work_folder()?.join(format!("{name}-{}-{fingerprint:x}", self.version));
        if program.exists() {
            return Ok(program);
        }
        let (prefix, folder) = (self.prefix.display(), folder.display());
        // As for the Rust side: full optimisation, and the baseline instruction set.
        let output = Command::new(env::var_os("CC").unwrap_or("cc".into()))
            .args(["-O3", "-fno-math-errno", &format!("{DRIVERS}/{name}.c"), "-o"])
            .arg(&program)
            .args([format!("-I{prefix}/include"), format!("-I{prefix}/include/suitesparse")])
            .args([format!("-L{folder}"), format!("-Wl,-rpath,{folder}")])
            .args(libraries.iter().map(|library| format!("-l{library}")))
            .output()
            .context("its driver needs a C compiler, as `cc` or in CC")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "its driver does not compile: {complaint}");
        Ok(program)
    }
}

pub fn compile_cvode(sundials: &Package) -> Result<PathBuf> {
    let sources =
        [include_str!("../../drivers/cvode.c"), include_str!("../../drivers/equations.h")];
    sundials.compile("cvode", &sources, &sundials.prefix.join("lib"), &CVODE_LIBRARIES)
}

/// The driver of CVODES. The error says how to install that.
pub fn compile_cvodes() -> Result<PathBuf> {
    let sundials = Package::of_conda("sundials")?;
    let sources = [include_str!("../../drivers/cvodes.c")];
    let libraries = ["sundials_cvodes", "sundials_nvecserial", "sundials_core", "m"];
    sundials.compile("cvodes", &sources, &sundials.prefix.join("lib"), &libraries)
}

/// The driver calls the library inside the wheel, since a call from Python at every step would
/// cost about as much as the step.
pub fn compile_moordyn(wheel: &Package) -> Result<PathBuf> {
    let folder = wheel.folder.join("moordyn.libs");
    let ending = entry_after(&folder, "libmoordyn")
        .with_context(|| format!("{} does not hold its library", folder.display()))?;
    let sources = [include_str!("../../drivers/moordyn.c")];
    wheel.compile("moordyn", &sources, &folder, &[&format!(":libmoordyn{ending}"), "m"])
}

fn hash(text: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}
