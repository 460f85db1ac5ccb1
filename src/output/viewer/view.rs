//! The observer that writes a page.

use std::fs::File;
use std::io::Write;
use std::path::Path;

#[cfg(feature = "cli")]
use super::halt::Halt;
use super::overflow::Overflows;
use super::page::page;
use super::recorder::Recorder;
use super::subject::Subject;
use crate::engine::{Advance, Event, Extremes, Flow, Observer, Sample, Signal, Signals};
use crate::error::{Error, Result};
use crate::output::columns::Columns;

/// The limit on the frames, in bytes. Base64 makes them 28 MB.
const BUDGET: usize = 21_000_000;

/// Records a run as one HTML page that needs no network: the scene in 3-D, the HUD and plots.
///
/// Each sample is a frame; 30 a second play smoothly. When the page would pass 28 MB, every second
/// frame is dropped, as often as it takes, and the log gets one warning. A reset of the engine
/// empties it. The plots keep each signal's extremes between the frames, and mark the events.
///
/// The page is written by [`finish`](Self::finish), or else when the observer is dropped, so a
/// failed run leaves one too. If the last advance has failed or was stopped, the page says so.
///
/// ```
/// use simobject::library::Clock;
/// use simobject::output::View;
/// use simobject::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("clock.html");
/// let mut model = Model::new();
/// model.add::<Clock>("clock", ())?;
/// let mut engine = Engine::builder(model).build()?;
/// let view = View::create(&path)?.title("A clock").columns(["clock.SimTime"]);
/// let view = engine.observe(OutputTimes::every(1.0 / 30.0), view)?;
/// engine.advance_to(2.0)?;
/// engine.remove_observer(view)?.finish()?;
/// assert!(std::fs::read_to_string(&path)?.starts_with("<!doctype html>"));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("viewer", "visualisation", "visualization"))]
#[derive(Debug)]
pub struct View {
    /// The file is `None` once the page is written.
    file: Option<File>,
    destination: String,
    subject: Subject,
    recorder: Recorder,
    overflows: Overflows,
}

impl View {
    /// Creates or overwrites a file, whose name is the page's title.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the file cannot be created.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let destination = format!("`{}`", path.display());
        let file = File::create(path)
            .map_err(|error| Error::from(error).within(format!("cannot create {destination}")))?;
        let subject = Subject::new(path.file_stem().unwrap_or_default().to_string_lossy().into());
        let (recorder, overflows) = (Recorder::new(BUDGET), Overflows::default());
        Ok(Self { file: Some(file), destination, subject, recorder, overflows })
    }

    /// Plots these signals, in this order, and not the first eight of up to six scalars.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.subject.columns = Columns::named(names);
        self
    }

    /// Sets the page's title.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.subject.title = title.into();
        self
    }

    /// Writes the page. Dropping the observer does too, but can only log a failure.
    pub fn finish(mut self) -> Result<()> {
        self.write()
    }

    /// Tells of an end that the engine does not know the cause of.
    #[cfg(feature = "cli")]
    pub(crate) fn set_halt(&mut self, halt: Halt) {
        self.subject.halt = Some(halt);
    }

    fn write(&mut self) -> Result<()> {
        let Some(mut file) = self.file.take() else {
            return Ok(());
        };
        let mut data = self.subject.heading().to_bytes(false);
        self.subject.ending().write(&mut data);
        self.recorder.write(&mut data);
        file.write_all(page(&data).as_bytes()).map_err(|error| {
            Error::from(error).within(format!("cannot write {}", self.destination))
        })
    }
}

impl Observer for View {
    fn draws(&self) -> bool {
        true
    }

    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.reset();
        self.subject.resolve(signals)
    }

    fn tracked(&self) -> Vec<Signal> {
        self.subject.columns.signals().collect()
    }

    fn extremes(&mut self, extremes: &[Extremes]) {
        self.subject.extremes(extremes);
    }

    fn event(&mut self, event: &Event, _: &Sample) -> Result<Flow> {
        self.subject.event(event);
        Ok(Flow::Continue)
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        let was_thinned = self.recorder.is_thinned();
        self.recorder.record(self.subject.snapshot(sample)?);
        self.overflows.check(&self.subject.capture.rows);
        if self.recorder.is_thinned() && !was_thinned {
            log::warn!(
                "the page has reached its limit of {} MB, so its frames are thinned; \
                 a lower frame rate, a shorter run or fewer plotted signals would keep them all",
                BUDGET * 4 / 3 / 1_000_000
            );
        }
        Ok(Flow::Continue)
    }

    fn advanced(&mut self, advance: &Advance) {
        self.subject.advanced(advance);
    }

    fn reset(&mut self) {
        self.subject.rewind(f64::MIN);
        self.recorder = Recorder::new(BUDGET);
    }

    fn rewind(&mut self, time: f64) {
        self.subject.rewind(time);
        self.recorder.rewind(time);
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.subject.note_panic();
        if let Err(error) = self.write() {
            log::error!("{error}");
        }
    }
}
