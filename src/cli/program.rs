//! Parses the arguments, runs the command and gives the exit status.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use super::commands::{Arguments, Command};
use super::failure::Failure;
use super::messages::{self, print};
use super::{check, fit, interrupt, merge, modes, run, sweep};
use crate::scenario::Catalog;

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the command in the process's arguments. The status is 0 when it is done, 1 when the run
/// failed, and 2 for bad input or usage.
///
/// It installs a logger, and handlers of Ctrl-C and the other signals that stop a run, unless the
/// program has installed its own before. A signal that is ignored, as under `nohup`, stays so.
/// [`Program`] has more settings.
pub fn main(catalog: &Catalog) -> ExitCode {
    Program::new(catalog).main()
}

/// The command line, with your binary's own name and version.
///
/// ```
/// use simobject::cli::Program;
/// use simobject::scenario::Catalog;
///
/// let catalog = Catalog::stock();
/// let program = Program::new(&catalog).version("tow", "1.2.0");
/// // A binary returns `program.main()`, which reads the process's arguments.
/// assert_eq!(program.run(["tow", "describe", "Body/Mass"]), std::process::ExitCode::SUCCESS);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Program<'a> {
    catalog: &'a Catalog,
    name_and_version: Option<(String, String)>,
}

impl<'a> Program<'a> {
    /// A command line for the types in this catalog.
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, name_and_version: None }
    }

    /// Sets what `--version` prints before the version of simobject. The default is the name of
    /// the binary.
    pub fn version(self, name: &str, version: &str) -> Self {
        Self { name_and_version: Some((name.to_owned(), version.to_owned())), ..self }
    }

    /// Runs the command in the process's arguments, as the function [`main`] does.
    pub fn main(&self) -> ExitCode {
        self.run(std::env::args_os())
    }

    /// Runs the command in these arguments, of which the first is the name of the binary.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let arguments = match self.parse(arguments.into_iter().map(Into::into).collect()) {
            Ok(arguments) => arguments,
            Err(usage) => {
                // There is nowhere left to report a failure to print.
                let _ = usage.print();
                return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
            }
        };
        let (status, error) = match self.execute(arguments.command) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(Failure::Run(error)) => (1, error),
            Err(Failure::Input(error)) => (2, error),
        };
        messages::report(&error);
        ExitCode::from(status)
    }

    fn parse(&self, mut words: Vec<OsString>) -> Result<Arguments, clap::Error> {
        // FhSim is called with these flags and no command.
        let first = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
        if first.starts_with("--input-file") || first.starts_with("--output-file") {
            words.insert(1, "run".into());
        }
        let binary = words.first().and_then(|word| Path::new(word).file_stem()?.to_str());
        let (name, version) = match (&self.name_and_version, binary) {
            (Some((name, version)), _) => (name.as_str(), format!("{version} ({NAME} {VERSION})")),
            (None, Some(NAME) | None) => (NAME, VERSION.to_owned()),
            (None, Some(binary)) => (binary, format!("({NAME} {VERSION})")),
        };
        let command = Arguments::command().name(name.to_owned()).version(version);
        Arguments::from_arg_matches(&command.try_get_matches_from(words)?)
    }

    fn execute(&self, command: Command) -> Result<(), Failure> {
        let catalog = self.catalog;
        let progress = messages::install();
        interrupt::reset();
        let text = match command {
            Command::Run(run) => return run::run(&run, catalog, &progress),
            Command::Check(scenario) => return check::check(&scenario, catalog),
            Command::Modes(scenario) => return modes::modes(&scenario, catalog),
            Command::Fit(arguments) => return fit::fit(&arguments, catalog),
            Command::Sweep(sweep) => return sweep::sweep(&sweep, catalog, &progress),
            Command::Merge(merge) => return merge::merge(&merge),
            Command::Graph(scenario) => {
                scenario.prepare(catalog).map(|run| run.engine.signals().to_dot())
            }
            Command::List => Ok(list(catalog)),
            Command::Describe { r#type } => catalog.describe(&r#type),
        };
        print(&text.map_err(Failure::Input)?).map_err(Failure::Run)
    }
}

fn list(catalog: &Catalog) -> String {
    let width = catalog.list().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    catalog
        .list()
        .map(|(name, about)| format!("{name:width$}  {about}").trim_end().to_owned() + "\n")
        .collect()
}
