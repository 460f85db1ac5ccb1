//! Outputs whose reader may go away, as `head` does.

use crate::engine::{Flow, Observer, Sample, Signals};
use crate::error::{Error, Result};

/// A broken pipe in an object's own code is a failure like any other.
fn is_closed(error: &Error) -> bool {
    error.io_kind() == Some(std::io::ErrorKind::BrokenPipe) && error.object().is_none()
}

/// Counts an output as complete once its reader has gone.
pub(super) fn unless_closed(result: Result<()>) -> Result<()> {
    result.or_else(|error| if is_closed(&error) { Ok(()) } else { Err(error) })
}

/// An observer that drops out when its reader has gone, so that the run's other outputs are whole.
pub(super) struct UntilClosed<O>(Option<O>);

impl<O> UntilClosed<O> {
    pub fn new(observer: O) -> Self {
        Self(Some(observer))
    }

    fn call<T>(&mut self, hook: impl FnOnce(&mut O) -> Result<T>) -> Result<Option<T>> {
        match self.0.as_mut().map(hook).transpose() {
            Err(error) if is_closed(&error) => {
                self.0 = None;
                Ok(None)
            }
            result => result,
        }
    }
}

impl<O: Observer> Observer for UntilClosed<O> {
    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.call(|observer| observer.start(signals)).map(drop)
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        Ok(self.call(|observer| observer.observe(sample))?.unwrap_or(Flow::Continue))
    }

    fn flush(&mut self) -> Result<()> {
        self.call(O::flush).map(drop)
    }
}
