//! What every layer may use: times, graphs, threads and finite differences.

pub(crate) mod difference;
pub(crate) mod graph;
mod lists;
pub(crate) mod sort;
pub(crate) mod threads;
mod time;

pub(crate) use graph::colour_columns;
pub(crate) use lists::Lists;
pub(crate) use time::{Progression, add_times, pair_tolerance, time_tolerance};
