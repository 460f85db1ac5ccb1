//! Work-precision diagrams.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::duration;
use crate::curve::Curve;
use crate::measure::Measurement;

/// Runs with a larger error have no correct digit, and would only stretch the axis.
const LARGEST_ERROR: f64 = 0.1;
const PLOT_WIDTH: u32 = 680;

fn points(curve: &Curve) -> impl Iterator<Item = (f64, f64)> {
    let runs = curve.runs.iter().filter(|run| run.error <= LARGEST_ERROR);
    runs.map(|run| (run.error, run.seconds()))
}

fn decades(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, 0.0), |(low, high), it| (it.min(low), it.max(high)));
    10f64.powf(low.log10().floor())..10f64.powf(high.log10().floor() + 1.0)
}

/// Ours have filled marks and thick lines.
pub fn plot(measurement: &Measurement, folder: &Path) -> Result<()> {
    let curves: Vec<&Curve> =
        measurement.curves.iter().filter(|curve| points(curve).next().is_some()).collect();
    if curves.is_empty() {
        return Ok(());
    }
    let all = || curves.iter().flat_map(|curve| points(curve));
    let (errors, times) = (decades(all().map(|it| it.0)), decades(all().map(|it| it.1)));
    let path = folder.join(format!("{}.svg", measurement.workload));
    let canvas = SVGBackend::new(&path, (PLOT_WIDTH + 210, 500)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (area, legend) = canvas.split_horizontally(PLOT_WIDTH);
    let mut chart = ChartBuilder::on(&area)
        .caption(measurement.workload.to_string(), ("sans-serif", 22))
        .margin(20)
        .x_label_area_size(40)
        .y_label_area_size(75)
        .build_cartesian_2d(errors.log_scale(), times.log_scale())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 14))
        .x_desc("error at the end")
        .y_desc("time of set-up and stepping")
        .x_label_formatter(&|error| format!("{error:.0e}"))
        .y_label_formatter(&|&seconds| duration(seconds))
        .draw()?;
    for (index, curve) in curves.iter().enumerate() {
        // Steps of the golden ratio keep neighbouring hues apart, however many curves there are.
        let colour = HSLColor((0.618 * index as f64).fract(), 0.85, 0.38);
        let is_peer = curve.contender.solver.is_peer();
        let line = colour.stroke_width(if is_peer { 1 } else { 2 });
        let mark = if is_peer { line } else { colour.filled() };
        chart.draw_series(LineSeries::new(points(curve), line))?;
        chart.draw_series(points(curve).map(|point| Circle::new(point, 3, mark)))?;
        let height = 60 + 22 * index as i32;
        legend.draw(&PathElement::new([(0, height), (24, height)], line))?;
        legend.draw(&Circle::new((12, height), 3, mark))?;
        legend.draw(&Text::new(
            curve.contender.to_string(),
            (32, height - 6),
            ("sans-serif", 15),
        ))?;
    }
    Ok(canvas.present()?)
}
