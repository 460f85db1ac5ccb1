//! The versions and the hardware of a run.

use std::process::Command;
use std::{env, fs};

use crate::arguments::Compare;
use crate::external::EXTERNAL_PEERS;
use crate::runner::Runner;

fn first_line(program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    let output = command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).output();
    let text = output.ok().and_then(|output| String::from_utf8(output.stdout).ok());
    text.and_then(|text| text.lines().next().map(str::to_owned)).unwrap_or("unknown".into())
}

fn locked_version(name: &str) -> String {
    let after = include_str!("../../Cargo.lock").split_once(&format!("name = \"{name}\"\n"));
    format!("{name} {}", after.and_then(|(_, rest)| rest.split('"').nth(1)).unwrap_or("unknown"))
}

fn processor() -> Option<String> {
    let text = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = text.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

pub fn setting(runner: &Runner, options: &Compare) -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let processor = processor().unwrap_or(env::consts::ARCH.into());
    let commit = first_line("git", &["describe", "--always", "--dirty"]);
    let compiler = first_line(&env::var("CC").unwrap_or("cc".into()), &["--version"]);
    let mut lines = vec![
        format!("{processor}, {cores} cores, {}; one thread", env::consts::OS),
        format!("{} ({commit})", locked_version("simobject")),
        ["diffsol", "ode_solvers", "faer"].map(locked_version).join(", "),
        format!("{}; {compiler}", first_line("rustc", &["--version"])),
    ];
    for (solver, name) in EXTERNAL_PEERS {
        lines.extend(runner.external(solver).map(|external| match external {
            Ok(external) => format!("{name} {}", external.version),
            Err(missing) => format!("**{name} is missing from every ratio:** {missing:#}"),
        }));
    }
    if options.is_shortened() || cfg!(debug_assertions) {
        lines.push("**A quick, cached, filtered or unoptimised run: for tuning only.**".into());
    }
    format!("## Setting\n\n- {}\n", lines.join("\n- "))
}
