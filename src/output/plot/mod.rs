//! Plots of plain series against time, as SVG.

mod axis;
mod draw;
mod figure;
#[cfg(test)]
mod tests;

pub use figure::{Panel, Plot};
