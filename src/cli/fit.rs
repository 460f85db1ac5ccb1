//! The `fit` command.

use std::path::Path;

use super::failure::Failure;
use super::files::Files;
use super::fit_arguments::{FitArguments, Series};
use super::interrupt;
use super::messages::{self, print, quietly};
use crate::analysis::{
    Experiment, Fit, FitEnding, FitProgress, FitResult, Measurements, Parameter,
};
use crate::engine::{Engine, Flow, OutputTimes};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::output::{Panel, Plot, Recording};
use crate::scenario::{Catalog, Certainty, Scenario};

/// The number of intervals in a plotted curve, which is about a panel's width in pixels.
const CURVE_INTERVALS: f64 = 800.0;

/// The flags, and what has been read for them.
struct Study<'a> {
    arguments: &'a FitArguments,
    catalog: &'a Catalog,
    parameters: Vec<Parameter>,
    /// Each is an experiment's scenario and its measurements.
    experiments: Vec<(Scenario, Vec<Series>)>,
}

pub(super) fn fit(arguments: &FitArguments, catalog: &Catalog) -> Result<(), Failure> {
    let study = Study::read(arguments, catalog).map_err(Failure::Input)?;
    let fit = study.fit();
    quietly(|| fit.check()).map_err(Failure::Input)?;

    let _listener = interrupt::listen();
    let mut shown = None;
    let show = |progress: &FitProgress| {
        if shown.is_none_or(|(iteration, objective)| {
            iteration < progress.iterations && progress.objective < objective
        }) {
            shown = Some((progress.iterations, progress.objective));
            log::info!(
                "iteration {}: the sum of squares is {:.6e}",
                progress.iterations,
                progress.objective
            );
        }
        if interrupt::has_come() { Flow::Stop } else { Flow::Continue }
    };
    let result = quietly(|| fit.run_with(show)).map_err(Failure::Run)?;

    let mut text = String::from("Name,Value,StandardError\n");
    for ((parameter, &value), &error) in
        study.parameters.iter().zip(&result.values).zip(&result.standard_errors)
    {
        // Names hold no comma, quote or space, so none needs quoting.
        text += &format!("{},{},{}\n", parameter.name(), Number(value), Number(error));
    }
    print(&text).map_err(Failure::Run)?;
    let plotted =
        arguments.plot.iter().try_for_each(|path| quietly(|| study.plot(&result.values, path)));
    let concluded = conclude(&result);
    if let (Err(_), Err(error)) = (&concluded, &plotted) {
        messages::report(error);
    }
    concluded.and(plotted).map_err(Failure::Run)
}

/// Says how the fit has ended, by an error unless it has converged.
fn conclude(result: &FitResult) -> Result<()> {
    let (iterations, objective) = (result.iterations, Number(result.objective));
    let unconverged = |how: &str| {
        let message = format!(
            "the fit did not converge: {how}; the best values have the sum of squares {objective}"
        );
        Error::new(ErrorKind::NoConvergence, message)
    };
    match (result.ending, &result.last_trial_error) {
        (FitEnding::Converged, _) => {
            log::info!(
                "the fit converged in {iterations} iterations, with the sum of squares {objective}"
            );
            Ok(())
        }
        (FitEnding::Stopped, _) => Err(interrupt::error("fit")),
        (FitEnding::IterationLimit, _) => {
            Err(unconverged(&format!("it has taken {iterations} iterations"))
                .with_help("start from these values, or raise `--max-iterations`"))
        }
        (FitEnding::Stalled, Some(failure)) => {
            Err(unconverged("it has stalled").with_help(format!(
                "keep it away from runs that fail with `--bounds`; the last failed thus: {}",
                failure.message()
            )))
        }
        (FitEnding::Stalled, None) => {
            Err(unconverged("it has stalled")
                .with_help("tighten `--rtol`, or start from other values"))
        }
    }
}

impl<'a> Study<'a> {
    fn read(arguments: &'a FitArguments, catalog: &'a Catalog) -> Result<Self> {
        let mut scenario = arguments.scenario.load()?;
        let names = arguments.estimated(&mut scenario)?;
        let engine = arguments.scenario.prepare_loaded(&scenario, catalog)?.engine;
        let mut parameters = quietly(|| scenario.parameters(catalog, &names, &engine))?;
        arguments.bound(&mut parameters)?;
        let scenarios = arguments.scenarios(&scenario, &parameters)?;

        let mut files = Files::default();
        files.input("scenario", arguments.scenario.path());
        arguments.data.iter().for_each(|path| files.input("data", path));
        for scenario in &scenarios {
            files.named_inputs(scenario.named_files(catalog, Certainty::Possible)?);
        }
        if let Some(path) = &arguments.plot {
            files.output("plot", path)?;
            crate::archive::file::check_writable(path)?;
        }
        files.check_standard_output()?;
        let experiments = scenarios.into_iter().zip(arguments.series()?).collect();
        Ok(Self { arguments, catalog, parameters, experiments })
    }

    fn build(&self, scenario: &Scenario, values: &[f64]) -> Result<Engine> {
        let scenario = scenario.with_values(self.parameters.iter().zip(values))?;
        Ok(self.arguments.scenario.prepare_loaded(&scenario, self.catalog)?.engine)
    }

    fn fit(&self) -> Fit<'_> {
        let mut fit =
            Fit::new(self.parameters.clone()).max_iterations(self.arguments.max_iterations);
        for (scenario, all) in &self.experiments {
            let measurements = all.iter().map(|series| {
                Measurements::new(&series.signal, &series.times, &series.values)
                    .with_weights(&series.weights)
            });
            let experiment = Experiment::new(|values| self.build(scenario, values));
            fit = fit.experiment(measurements.fold(experiment, Experiment::measurements));
        }
        fit
    }

    fn plot(&self, values: &[f64], path: &Path) -> Result<()> {
        let mut plot = Plot::new().title(self.arguments.scenario.path().display().to_string());
        for ((scenario, all), file) in self.experiments.iter().zip(&self.arguments.data) {
            let mut engine = self.build(scenario, values)?;
            let points: Vec<Vec<(f64, f64)>> = all.iter().map(sorted_points).collect();
            let end = points.iter().flatten().fold(engine.time(), |end, point| end.max(point.0));
            let times = (0..=CURVE_INTERVALS as u32).map(|at| f64::from(at) / CURVE_INTERVALS);
            let times =
                OutputTimes::at(times.map(|part| engine.time() + part * (end - engine.time())));
            let recording =
                engine.observe(times, Recording::new().columns(all.iter().map(|it| &it.signal)))?;
            engine.advance_to(end)?;
            let recording = engine.observer(recording)?;
            for (series, points) in all.iter().zip(points) {
                let unit = engine.signals().unit(&series.signal)?.map(|unit| format!(" ({unit})"));
                let title =
                    format!("{}{}, {}", series.signal, unit.unwrap_or_default(), file.display());
                let (times, measured): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
                let panel = Panel::new(title).dots(&series.column, &times, &measured)?;
                plot = plot.panel(panel.line(
                    "fit",
                    recording.times(),
                    &recording.series(&series.signal, 0)?,
                )?);
            }
        }
        plot.save(path)
    }
}

/// The times and the values of the measurements that count.
fn sorted_points(series: &Series) -> Vec<(f64, f64)> {
    let all = series.times.iter().zip(&series.values).zip(&series.weights);
    let counted = all.filter(|((_, value), weight)| !value.is_nan() && **weight != 0.0);
    let mut points: Vec<(f64, f64)> = counted.map(|((&time, &value), _)| (time, value)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points
}
