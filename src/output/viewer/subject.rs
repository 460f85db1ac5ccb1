//! What a page shows of each sample, whether it is recorded or live.

use super::page::Heading;
use crate::engine::{Sample, Signals};
use crate::error::Result;
use crate::output::columns::{Columns, default_plots};
use crate::scene::Scene;

#[derive(Debug)]
pub(super) struct Subject {
    pub title: String,
    pub columns: Columns,
    values: Vec<f64>,
}

impl Subject {
    pub fn new(title: String) -> Self {
        Self { title, columns: Columns::default(), values: Vec::new() }
    }

    pub fn resolve(&mut self, signals: &Signals) -> Result<()> {
        self.columns.resolve(signals)?;
        if self.columns.wanted.is_none() {
            self.columns.resolved = default_plots(self.columns.resolved.drain(..)).collect();
        }
        Ok(())
    }

    pub fn heading(&self) -> Heading {
        let signals = self.columns.resolved.iter().map(|(name, it)| (name.clone(), it.width()));
        Heading { title: self.title.clone(), signals: signals.collect() }
    }

    /// The scene, and the scalars of the plotted signals.
    pub fn read<'a>(&'a mut self, sample: &'a Sample) -> Result<(Option<&'a Scene>, &'a [f64])> {
        self.values.clear();
        for (_, signal) in &self.columns.resolved {
            self.values.extend_from_slice(sample.read(*signal)?);
        }
        Ok((sample.scene(), &self.values))
    }
}
