//! The observer that serves a page while the run goes on.

mod feed;
mod server;
mod site;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use super::capture::Snapshot;
use super::frame::Coder;
use super::halt::Halt;
use super::page::page;
use super::subject::Subject;
use crate::engine::{Advance, Event, Extremes, Flow, Observer, Sample, Signal, Signals};
use crate::error::Result;
use crate::output::columns::Columns;
use feed::{Feed, Status};
use server::Server;

/// Serves the page of a [`View`](super::View) on 127.0.0.1 while the run goes on.
///
/// It never waits for a browser: one that comes late or falls behind gets the whole run, with its
/// earlier frames thinned if they are many. The page's Stop button makes it
/// return [`Flow::Stop`] until the engine is reset. Pausing and pacing are up to the loop that
/// advances the engine, which asks a [`LiveControl`].
///
/// Only a request with the secret in [`url`](Self::url) is answered, and none from another web
/// site. Dropping the observer ends the server and frees its port, after up to a second for an open
/// page to fetch the last frames.
///
/// ```
/// # use simobject::{output::Live, prelude::*};
/// # let mut engine = Engine::builder(Model::new()).build()?;
/// let live = Live::bind(0)?;
/// println!("open {}", live.url());
/// let control = live.control();
/// engine.observe(OutputTimes::every(1.0 / 30.0), live)?;
/// while engine.time() < 1.0 && engine.advance_to(engine.time() + 0.25)? != Outcome::Stopped {
///     while control.is_paused() {
///         std::thread::sleep(std::time::Duration::from_millis(20));
///     }
/// }
/// # assert_eq!(engine.time(), 1.0);
/// # Ok::<(), Error>(())
/// ```
pub struct Live {
    server: Server,
    sender: Sender,
    subject: Subject,
}

impl Live {
    /// Starts to listen on this port, or on any free one for 0.
    pub fn bind(port: u16) -> Result<Self> {
        let sender = Sender::default();
        let server = Server::start(port, Arc::clone(&sender.feed))?;
        Ok(Self { server, sender, subject: Subject::new("Simulation".into()) })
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

    /// The address to open once the observer is attached. Whoever has it can stop the run.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// A handle on the page's buttons, to keep when the engine takes the observer.
    pub fn control(&self) -> LiveControl {
        LiveControl(Arc::clone(&self.sender.feed))
    }

    /// Tells of an end that the engine does not know the cause of.
    pub(crate) fn set_halt(&mut self, halt: Halt) {
        self.subject.halt = Some(halt);
    }

    fn send_ending(&self) {
        let ending = self.subject.ending();
        self.sender.feed.lock().ending = ending;
    }
}

impl Observer for Live {
    fn draws(&self) -> bool {
        true
    }

    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.subject.resolve(signals)?;
        self.sender.feed.lock().page = Some(page(&self.subject.heading().to_bytes(true)).into());
        Ok(())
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
        Ok(self.sender.send(self.subject.snapshot(sample)?))
    }

    fn advanced(&mut self, advance: &Advance) {
        self.subject.advanced(advance);
        // A host may keep the observer long after a failure.
        if self.subject.halt.is_some() {
            self.send_ending();
        }
    }

    fn rewind(&mut self, time: f64) {
        self.subject.rewind(time);
    }

    fn reset(&mut self) {
        self.subject.rewind(f64::MIN);
        let mut state = self.sender.feed.lock();
        if state.status == Status::Stopped {
            state.status = Status::Running;
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.subject.note_panic();
        self.send_ending();
        self.sender.feed.end(Duration::from_secs(1));
    }
}

impl std::fmt::Debug for Live {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}

/// The state of a [`Live`] page's buttons. Clones share it.
#[derive(Clone)]
pub struct LiveControl(Arc<Feed>);

impl LiveControl {
    /// Whether the run should wait. Stopping ends a pause, and so does dropping the observer.
    pub fn is_paused(&self) -> bool {
        self.0.lock().status == Status::Paused
    }

    /// Whether the run was told to stop.
    pub fn is_stopped(&self) -> bool {
        self.0.lock().status == Status::Stopped
    }

    /// Pauses or resumes, as the page's button does.
    pub fn set_paused(&self, paused: bool) {
        self.0.request(if paused { Status::Paused } else { Status::Running });
    }
}

impl std::fmt::Debug for LiveControl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("LiveControl").field(&self.0.lock().status).finish()
    }
}

/// The simulation thread's end of the feed.
#[derive(Default)]
struct Sender {
    feed: Arc<Feed>,
    coder: Coder,
    last_time: Option<f64>,
}

impl Sender {
    fn send(&mut self, snapshot: &Snapshot) -> Flow {
        // The page drops its frames from this time on, so the next must not build on them.
        if self.last_time.replace(snapshot.time).is_some_and(|last| snapshot.time <= last) {
            self.coder = Coder::default();
        }
        let frame = self.coder.code(snapshot, snapshot.interval.clone());
        let mut state = self.feed.lock();
        state.push(frame);
        if state.status == Status::Stopped { Flow::Stop } else { Flow::Continue }
    }
}
