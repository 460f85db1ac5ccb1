//! Observers that keep what a run produces.

mod csv;
#[cfg(feature = "plot")]
mod plot;
mod recording;
mod viewer;

pub use csv::Csv;
#[cfg(feature = "plot")]
pub use plot::{Panel, Plot};
pub use recording::Recording;
pub use viewer::View;
#[cfg(feature = "cli")]
pub use viewer::{Live, LiveControl};

use crate::engine::{Signal, Signals};
use crate::error::Result;

/// The signals that an observer keeps: those named, or every output and state.
#[derive(Clone, Debug, Default)]
struct Columns {
    wanted: Option<Vec<String>>,
    resolved: Vec<(String, Signal)>,
}

impl Columns {
    fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { wanted: Some(names.into_iter().map(Into::into).collect()), resolved: Vec::new() }
    }

    fn resolve(&mut self, signals: &Signals) -> Result<()> {
        self.resolved = match &self.wanted {
            Some(names) => names
                .iter()
                .map(|name| Ok((name.clone(), signals.find(name)?)))
                .collect::<Result<_>>()?,
            None => signals
                .all()
                .into_iter()
                .map(|signal| Ok((signals.name(signal)?, signal)))
                .collect::<Result<_>>()?,
        };
        Ok(())
    }
}

/// The signals to plot when none are chosen: the first eight of up to six scalars.
pub(crate) fn default_plots<N>(
    signals: impl Iterator<Item = (N, Signal)>,
) -> impl Iterator<Item = (N, Signal)> {
    signals.filter(|(_, signal)| signal.width() <= 6).take(8)
}
