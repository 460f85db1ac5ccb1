//! Observers that keep what a run produces.
//!
//! Attach one with [`Engine::observe`](crate::Engine::observe), which also takes its output times.
//!
//! | Type | Keeps the run as |
//! |---|---|
//! | [`Recording`] | Values and events in memory |
//! | [`Csv`] | A CSV file |
//! | [`View`] | An HTML page, with the scene in 3-D beside plots |
//! | `Live`, with the feature `cli` | Such a page, served while the run goes on |
//!
//! With the feature `plot`, a `Plot` draws a recording as an SVG. [Viewing](crate::guide::viewing)
//! describes the pages.
//!
//! ```
//! use simobject::library::Clock;
//! use simobject::prelude::*;
//!
//! let mut model = Model::new();
//! model.add::<Clock>("clock", ())?;
//! let mut engine = Engine::builder(model).build()?;
//! let recording = engine.observe(OutputTimes::every(0.5), Recording::new())?;
//! engine.advance_to(1.0)?;
//! assert_eq!(engine.observer(recording)?.series("clock.SimTime", 0)?, [0.0, 0.5, 1.0]);
//! # Ok::<(), Error>(())
//! ```

mod columns;
mod csv;
mod envelope;
#[cfg(feature = "plot")]
mod plot;
mod recording;
mod viewer;

#[cfg(feature = "cli")]
pub(crate) use columns::default_plots;
pub use csv::Csv;
#[cfg(feature = "plot")]
pub use plot::{Panel, Plot};
pub use recording::Recording;
#[cfg(feature = "cli")]
pub(crate) use viewer::Halt;
pub use viewer::View;
#[cfg(feature = "cli")]
pub use viewer::{Live, LiveControl};
