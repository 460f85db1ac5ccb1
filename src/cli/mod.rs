//! The command line, as a function that your own binary can call with its own catalog.
//!
//! ```no_run
//! use simobject::scenario::Catalog;
//!
//! fn main() -> std::process::ExitCode {
//!     let catalog = Catalog::stock(); // and `register` your own types
//!     simobject::cli::main(&catalog)
//! }
//! ```

mod arguments;
mod check;
mod commands;
mod failure;
mod interrupt;
mod messages;
mod pace;
mod run;
mod snippet;
mod sweep;
mod viewing;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::scenario::Catalog;
use commands::{Arguments, Command};
use failure::Failure;
use messages::print;

/// Runs the command in the process's arguments. The status is 0 when it is done, 1 when the run
/// failed, and 2 for bad input or usage.
///
/// It installs a logger and a handler of Ctrl-C, unless the program has its own.
pub fn main(catalog: &Catalog) -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // FhSim is called with these flags and no command.
    let first = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
    if first.starts_with("--input-file") || first.starts_with("--output-file") {
        words.insert(1, "run".into());
    }
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    let progress = messages::install();
    let result = match arguments.command {
        Command::Run(run) => run::run(&run, catalog, &progress),
        Command::Check(scenario) => check::check(&scenario, catalog),
        Command::Sweep(sweep) => sweep::sweep(&sweep, catalog, &progress),
        Command::Merge(merge) => sweep::merge(&merge.folder, &merge.report),
        Command::Graph(scenario) => scenario
            .prepare(catalog)
            .map_err(Failure::Input)
            .and_then(|run| print(&run.engine.signals().to_dot()).map_err(Failure::Run)),
        Command::List => print(&list(catalog)).map_err(Failure::Run),
        Command::Describe { r#type } => catalog
            .describe(&r#type)
            .map_err(Failure::Input)
            .and_then(|text| print(&text).map_err(Failure::Run)),
    };
    let (status, error) = match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Run(error)) if error.io_kind() == Some(std::io::ErrorKind::BrokenPipe) => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Run(error)) => (1, error),
        Err(Failure::Input(error)) => (2, error),
    };
    messages::report(&error);
    ExitCode::from(status)
}

fn list(catalog: &Catalog) -> String {
    let width = catalog.list().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    catalog
        .list()
        .map(|(name, about)| format!("{name:width$}  {about}").trim_end().to_owned() + "\n")
        .collect()
}
