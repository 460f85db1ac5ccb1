//! Catches the signals that the process has left to their default.

/// Calls `handler` on a thread for each signal. If it gives false, the signal ends the process.
#[cfg(unix)]
pub(super) fn install(handler: fn() -> bool) {
    let listen = || {
        let mut signals = signal_hook::iterator::Signals::new(unclaimed())?;
        std::thread::Builder::new().name("signals".into()).spawn(move || {
            for signal in signals.forever().filter(|_| !handler()) {
                // It fails only for a signal that it does not know.
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })
    };
    if let Err(error) = listen() {
        log::warn!("an interrupt will not save the run: {error}");
    }
}

/// Lists the signals to stop on, without those that are ignored or have a handler.
#[cfg(unix)]
fn unclaimed() -> Vec<i32> {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    // Safe Rust cannot ask `sigaction`, but Linux shows the same as bit masks.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = |name: &str| {
        let digits = status.lines().find_map(|line| line.strip_prefix(name))?;
        u128::from_str_radix(digits.trim(), 16).ok()
    };
    let (Some(mut ignored), Some(caught)) = (mask("SigIgn:"), mask("SigCgt:")) else {
        // Elsewhere a host's handler is called along with ours, and `nohup` shows in that it takes
        // the output off the terminal.
        let hangup = std::io::stderr().is_terminal().then_some(SIGHUP);
        return [SIGINT, SIGTERM].into_iter().chain(hangup).collect();
    };
    let bit = |signal: i32| 1 << (signal - 1);
    // A script starts its background jobs with these two ignored, and may still stop one with
    // `kill -INT`.
    if ignored & bit(SIGQUIT) != 0 {
        ignored &= !bit(SIGINT);
    }
    let is_free = |signal: &i32| (ignored | caught) & bit(*signal) == 0;
    [SIGINT, SIGTERM, SIGHUP].into_iter().filter(is_free).collect()
}

/// Calls `handler` for each Ctrl-C. If it gives false, the process ends.
#[cfg(not(unix))]
pub(super) fn install(handler: fn() -> bool) {
    // It fails if the program has a handler of its own, which then stays.
    let _ = ctrlc::try_set_handler(move || {
        if !handler() {
            std::process::exit(1);
        }
    });
}
