//! The command line within its process: signals, stacks, and a host that calls it.

use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::low_level::raise;
use simobject::cli::Program;
use simobject::prelude::*;
use simobject::scenario::Catalog;

use crate::cli::Folder;

/// An object that does what its `Value` names, once, at t = 1.
struct Actor(String);

impl SimObject for Actor {
    type Params = String;

    fn construct(action: String, creator: &mut Creator) -> Result<Self> {
        creator.timer("Now", &[1.0])?;
        creator.state("X", 0.0)?;
        Ok(Self(action))
    }

    fn event(&self, _: &mut Handler) -> Result<()> {
        let signal = |signal| {
            raise(signal).unwrap();
            // The signal is passed on by another thread.
            std::thread::sleep(Duration::from_millis(200));
        };
        match self.0.as_str() {
            "interrupt" => signal(SIGINT),
            "hangup" => signal(SIGHUP),
            "timeout" => [SIGTERM, SIGTERM].into_iter().for_each(signal),
            "stuck" => loop {
                signal(SIGINT);
            },
            "stack" => use_stack(),
            "pipe" => return Err(std::io::Error::from(std::io::ErrorKind::BrokenPipe).into()),
            _ => {}
        }
        Ok(())
    }
}

#[inline(never)]
fn use_stack() {
    std::hint::black_box(&mut [1_u8; 6 << 20]);
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HullParams {
    offsets: std::path::PathBuf,
}

struct Hull;

impl SimObject for Hull {
    type Params = HullParams;

    fn construct(params: HullParams, creator: &mut Creator) -> Result<Self> {
        std::fs::read(creator.path(params.offsets))?;
        Ok(Self)
    }
}

fn call(arguments: &str) -> ExitCode {
    let mut catalog = Catalog::stock();
    catalog.register::<Actor>("Actor").unwrap();
    catalog.register::<Hull>("Hull").unwrap();
    Program::new(&catalog)
        .version("tow", "2.1")
        .run(["tow"].into_iter().chain(arguments.split(' ')))
}

fn saved_time() -> f64 {
    Checkpoint::load("run.ckpt").unwrap().time()
}

/// Signals and the logger belong to a whole process, so each test runs again in one of its own,
/// after the shell command `prelude`. There it calls `body`, and gives `None`.
fn in_own_process(prelude: &str, body: impl FnOnce()) -> Option<std::process::Output> {
    const MARK: &str = "SIMOBJECT_TEST_HOST";
    if std::env::var_os(MARK).is_some() {
        body();
        return None;
    }
    let folder = Folder::with(
        "<Contents><OBJECTS><Lib SimObject='Actor' Name='p' Value='none'/></OBJECTS>\
         <INTEGRATION><Engine TOutput='0, 2' stepsize='0.25'/></INTEGRATION></Contents>",
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{prelude}\nexec \"$0\" --exact \"$1\" --nocapture")]);
    shell.arg(std::env::current_exe().unwrap()).arg(std::thread::current().name().unwrap());
    Some(shell.env(MARK, "1").current_dir(folder.path("")).output().unwrap())
}

#[track_caller]
fn assert_passes(prelude: &str, body: impl FnOnce()) {
    if let Some(output) = in_own_process(prelude, body) {
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    }
}

/// With no time between checkpoints, a run looks for an interrupt after each step.
const RUN: &str = "run in.xml -o out.csv --checkpoint run.ckpt --checkpoint-every 0 --set p.Value=";

#[test]
fn a_hangup_that_is_ignored_does_not_stop_the_run() {
    assert_passes("trap '' HUP", || {
        assert_eq!((call(&format!("{RUN}hangup")), saved_time()), (ExitCode::SUCCESS, 2.0));
        assert_eq!(call(&format!("{RUN}interrupt")), ExitCode::FAILURE);
    });
}

#[test]
fn two_signals_at_once_are_one_request_and_the_next_call_starts_afresh() {
    assert_passes("", || {
        assert_eq!(call(&format!("{RUN}timeout")), ExitCode::FAILURE);
        assert!((1.0..2.0).contains(&saved_time()));
        assert_eq!((call(&format!("{RUN}none")), saved_time()), (ExitCode::SUCCESS, 2.0));
        assert_eq!(call(&format!("{RUN}interrupt")), ExitCode::FAILURE);
        assert_eq!(call("sweep in.xml -o study --runs 3"), ExitCode::SUCCESS);
    });
}

#[test]
fn a_later_interrupt_ends_a_run_that_is_stuck() {
    if let Some(output) =
        in_own_process("", || panic!("it returned {:?}", call(&format!("{RUN}stuck"))))
    {
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn a_host_keeps_its_own_handler() {
    assert_passes("", || {
        let was_called = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGINT, Arc::clone(&was_called)).unwrap();
        assert_eq!((call(&format!("{RUN}interrupt")), saved_time()), (ExitCode::SUCCESS, 2.0));
        assert!(was_called.load(Ordering::SeqCst));
    });
}

#[test]
fn after_a_call_a_signal_ends_the_host_as_it_would_have_before() {
    use std::os::unix::process::ExitStatusExt;
    let host = || {
        call(&format!("{RUN}none"));
        raise(SIGTERM).unwrap();
        std::thread::sleep(Duration::from_secs(60));
    };
    if let Some(output) = in_own_process("", host) {
        assert_eq!(output.status.signal(), Some(SIGTERM));
    }
}

#[test]
fn a_run_of_a_sweep_has_the_stack_of_a_main_thread() {
    assert_passes("", || {
        let sweep = "sweep in.xml -o study --runs 2 --threads 2 --set p.Value=stack";
        assert_eq!(call(sweep), ExitCode::SUCCESS);
        assert_eq!(
            std::fs::read_to_string("study/runs.csv").unwrap().matches("finished").count(),
            2
        );
    });
}

#[test]
fn an_objects_own_broken_pipe_fails_the_run() {
    assert_passes("", || {
        assert_eq!(call("run in.xml -o out.csv --set p.Value=pipe"), ExitCode::FAILURE);
    });
}

#[test]
fn the_version_is_that_of_the_binary() {
    let ours = env!("CARGO_PKG_VERSION");
    if let Some(output) = in_own_process("", || assert_eq!(call("--version"), ExitCode::SUCCESS)) {
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains(&format!("tow 2.1 (simobject {ours})\n")), "{text}");
        assert_eq!(Folder::with("").run("--version").1, format!("simobject {ours}\n"));
    }
}

#[test]
fn the_file_of_a_users_object_is_an_input_too() {
    assert_passes("", || {
        let scenario = "<Contents><OBJECTS><Lib SimObject='Hull' Name='h' Offsets='2024'/></OBJECTS>\
            <INTEGRATION><Engine TOutput='0, 1'/></INTEGRATION></Contents>";
        std::fs::write("hull.xml", scenario).unwrap();
        std::fs::write("2024", "offsets").unwrap();
        assert_eq!(call("run hull.xml -o 2024"), ExitCode::from(2));
        assert_eq!(std::fs::read_to_string("2024").unwrap(), "offsets");
        assert_eq!(call("run hull.xml -o 2025"), ExitCode::SUCCESS);
    });
}
