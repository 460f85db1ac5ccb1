//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::Error;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A second Ctrl-C ends a run that is stuck in an object's code. A program that has a handler of
/// its own keeps it.
pub(super) fn install() {
    let _ = ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    });
}

pub(super) fn has_come() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

pub(super) fn error(what: &str) -> Error {
    std::io::Error::new(std::io::ErrorKind::Interrupted, format!("the {what} was interrupted"))
        .into()
}

/// Sleeps, but not past an interrupt.
pub(super) fn sleep(duration: Duration) {
    let start = std::time::Instant::now();
    while let Some(rest) = duration.checked_sub(start.elapsed()).filter(|_| !has_come()) {
        std::thread::sleep(rest.min(Duration::from_millis(50)));
    }
}
