//! The observer that writes a page.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::recorder::Recorder;
use super::subject::Subject;
use crate::engine::{Flow, Observer, Sample, Signals};
use crate::error::{Error, Result};
use crate::output::columns::Columns;

/// Records a run as one HTML page that needs no network: the scene in 3-D, the HUD and plots.
///
/// Each sample is a frame; 30 a second play smoothly. When the page would pass 28 MB, every second
/// frame is dropped, as often as it takes, and the log gets one warning. A reset of the engine
/// empties it.
///
/// The page is written by [`finish`](Self::finish), or else when the observer is dropped, so a
/// failed run leaves one too.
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
#[derive(Debug)]
pub struct View {
    /// The file is `None` once the page is written.
    file: Option<File>,
    destination: String,
    subject: Subject,
    recorder: Recorder,
}

impl View {
    /// Creates or overwrites a file, whose name is the page's title.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let destination = format!("`{}`", path.display());
        let file = File::create(path)
            .map_err(|error| Error::from(error).within(format!("cannot create {destination}")))?;
        let subject = Subject::new(path.file_stem().unwrap_or_default().to_string_lossy().into());
        Ok(Self { file: Some(file), destination, subject, recorder: Recorder::new() })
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

    fn write(&mut self) -> Result<()> {
        let Some(mut file) = self.file.take() else {
            return Ok(());
        };
        file.write_all(self.recorder.page(&self.subject.heading()).as_bytes()).map_err(|error| {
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

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        let (scene, values) = self.subject.read(sample)?;
        self.recorder.record(sample.time(), scene, values);
        Ok(Flow::Continue)
    }

    fn reset(&mut self) {
        self.recorder = Recorder::new();
    }
}

impl Drop for View {
    fn drop(&mut self) {
        if let Err(error) = self.write() {
            log::error!("{error}");
        }
    }
}
