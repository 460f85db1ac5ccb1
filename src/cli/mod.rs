//! The command line, as a function that your own binary can call with its own catalog.
//!
//! [`main`] gives your program every command of `simobject`, such as `run`, `sweep` and `fit`, with
//! your types beside the stock ones. The [guide](crate::guide::scenarios#the-command-line) lists
//! the commands. This is the whole of the `simobject` binary:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     simobject::cli::main(&simobject::scenario::Catalog::stock())
//! }
//! ```

mod arguments;
mod check;
mod commands;
mod failure;
mod files;
mod fit;
mod fit_arguments;
mod interrupt;
mod merge;
mod messages;
mod modes;
mod pace;
mod pipe;
mod program;
mod run;
mod sensitivity;
mod signals;
mod snippet;
mod sweep;
mod viewing;

pub use program::{Program, main};
