//! The `simobject` command, with the stock objects.

fn main() -> std::process::ExitCode {
    simobject::cli::main(&simobject::scenario::Catalog::stock())
}
