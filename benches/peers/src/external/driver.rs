//! Talks to a driver, whose answers are as `drivers/cvode.c` describes.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use flat::{Ending, Solution};

use super::DRIVERS;
use crate::statistics::median;
use crate::store::work_folder;

pub enum Driver {
    Program(PathBuf),
    /// One interpreter serves all runs, since importing a peer takes longer than most of them.
    Script {
        python: PathBuf,
        name: &'static str,
        server: RefCell<Option<Child>>,
    },
}

impl Driver {
    pub fn script(python: PathBuf, name: &'static str) -> Self {
        Self::Script { python, name, server: RefCell::default() }
    }

    /// Only a program reads `input`.
    pub fn run(&self, arguments: &[String], input: &str) -> Result<Ending> {
        let answer = match self {
            Self::Program(program) => run_program(program, arguments, input),
            Self::Script { python, name, server } => {
                run_script(python, name, &mut server.borrow_mut(), arguments)
            }
        };
        answer.with_context(|| format!("with the arguments {}", arguments.join(" ")))
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    child.with_context(|| format!("cannot run {command:?}"))
}

fn run_program(program: &Path, arguments: &[String], input: &str) -> Result<Ending> {
    let mut child = spawn(Command::new(program).args(arguments).stderr(Stdio::piped()))?;
    // If the driver has ended early, its output says why.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    ending(&String::from_utf8_lossy(&output.stdout)).with_context(|| {
        let complaint = String::from_utf8_lossy(&output.stderr);
        format!("{} ended with {}: {complaint}", program.display(), output.status)
    })
}

/// The server ends by itself when its input closes.
fn run_script(
    python: &Path,
    name: &str,
    server: &mut Option<Child>,
    arguments: &[String],
) -> Result<Ending> {
    let log = work_folder()?.join(format!("{name}.log"));
    let server = match server {
        Some(server) => server,
        None => {
            let scripts = ["serve.py", name].map(|script| format!("{DRIVERS}/{script}"));
            server.insert(spawn(Command::new(python).args(scripts).stderr(File::create(&log)?))?)
        }
    };
    let (input, output) =
        server.stdin.as_mut().zip(server.stdout.as_mut()).context("the server has no pipes")?;
    // If the server has ended, its log says why.
    let _ = writeln!(input, "{}", arguments.join(" "));
    let lines = BufReader::new(output).lines().map_while(Result::ok);
    let answer: Vec<String> = lines.take_while(|line| line != "served").collect();
    ending(&answer.join("\n"))
        .with_context(|| format!("{name} failed: {}", fs::read_to_string(&log).unwrap_or_default()))
}

fn ending(text: &str) -> Result<Ending> {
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
        _ => bail!("there was no answer"),
    }
}
