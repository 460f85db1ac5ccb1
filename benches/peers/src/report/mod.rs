//! The results as Markdown and SVG.

mod plot;
mod setting;
mod targets;

pub use plot::plot;
pub use setting::setting;
pub use targets::targets;

use clap::ValueEnum;

use crate::contender::Solver;
use crate::curve::{Reading, fastest};
use crate::kernels::lu::Comparison;
use crate::measure::Measurement;
use crate::workload::Goal;

/// To three digits.
pub fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn row<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref())).collect::<String>() + "|\n"
}

fn table(title: &str, header: &[&str], rows: &str) -> String {
    format!("## {title}\n\n{}{}|\n{rows}", row(header), "|---".repeat(header.len()))
}

/// Each solver's best method at each goal, and `auto`.
pub fn times(measurements: &[Measurement]) -> String {
    let mut rows = String::new();
    for measurement in measurements {
        for &goal in &measurement.goals {
            let mut add = |solver: Solver, reading: Option<Reading>| {
                let place =
                    [measurement.workload.to_string(), goal.to_string(), solver.to_string()];
                rows += &row(place.into_iter().chain(figures(reading, goal)));
            };
            for &solver in Solver::value_variants() {
                let (autos, others): (Vec<_>, Vec<_>) =
                    measurement.of(solver).partition(|curve| curve.contender.method == "auto");
                for curves in [others, autos].into_iter().filter(|curves| !curves.is_empty()) {
                    add(solver, fastest(curves.into_iter(), goal));
                }
            }
        }
    }
    let header =
        ["Workload", "At", "Solver", "Method", "Time", "Steps", "Tolerance or step", "Error"];
    table("Times", &header, &rows)
}

fn figures(reading: Option<Reading>, goal: Goal) -> [String; 5] {
    let Some(reading) = reading else { return ["not reached", "", "", "", ""].map(String::from) };
    let time = match goal {
        Goal::Error(_) => duration(reading.seconds()),
        Goal::FixedStep => duration(reading.seconds() / reading.steps()) + " a step",
    };
    [
        reading.curve.contender.method.to_owned(),
        time,
        // Basilisk does not count its adaptive steps.
        if reading.steps() > 0.0 { format!("{:.0}", reading.steps()) } else { "–".into() },
        format!("{:.1e}", reading.tolerance()),
        format!("{:.1e}", reading.error()),
    ]
}

pub fn lu(comparisons: &[Comparison]) -> String {
    let mut rows = String::new();
    for Comparison { name, unknowns, refactor, solve, difference } in comparisons {
        for (operation, &[ours, faer]) in [("refactor", refactor), ("solve", solve)] {
            rows += &row([
                *name,
                &unknowns.to_string(),
                operation,
                &duration(ours),
                &duration(faer),
                &format!("{:.2}x", faer / ours),
                &format!("{difference:.0e}"),
            ]);
        }
    }
    let header =
        ["Matrix", "Unknowns", "Operation", "Ours", "faer", "Our speed", "Solutions differ by"];
    table("Sparse LU", &header, &rows)
}
