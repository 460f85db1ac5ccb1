//! How a command ends when it does not finish.

use crate::error::Error;

/// Why a command did not finish. It decides the exit status.
pub(super) enum Failure {
    Run(Error),
    Input(Error),
}
