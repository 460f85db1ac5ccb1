//! Least-squares fits, against a published one and against the formulas of linear regression.

use simobject::DataTable;
use simobject::analysis::{Experiment, Fit, FitEnding, Measurements, Parameter};
use simobject::prelude::*;

use crate::sensitivities::{Ball, parameters};
use crate::support::{assert_close, assert_error, ode};

#[test]
fn pinene_reaches_the_published_objective_and_its_standard_errors() -> Result<()> {
    let table = DataTable::parse("pinene.csv", include_str!("../fixtures/pinene.csv"))?;
    let column = |index: usize| table.rows().map(|row| row[index]).collect::<Vec<f64>>();
    for guess in [1e-4, 0.0] {
        let experiment = Experiment::new(|p| {
            let p = p.to_vec();
            let model = ode(&[100.0, 0.0, 0.0, 0.0, 0.0], move |_, y, dy| {
                dy[0] = -(p[0] + p[1]) * y[0];
                dy[1] = p[0] * y[0];
                dy[2] = p[1] * y[0] - (p[2] + p[3]) * y[2] + p[4] * y[4];
                dy[3] = p[2] * y[2];
                dy[4] = p[3] * y[2] - p[4] * y[4];
            });
            Engine::builder(model).tolerances(1e-8, 1e-10).build()
        });
        let all = (0..5)
            .map(|at| Measurements::new(&format!("ode.Y[{at}]"), &column(0), &column(at + 1)));
        let guesses =
            parameters(&[guess; 5]).into_iter().map(|it| it.with_bounds(0.0, f64::INFINITY));
        let fit = Fit::new(guesses.collect())
            .experiment(all.fold(experiment, Experiment::measurements))
            .run()?;
        assert_eq!(
            (fit.ending, fit.sensitivity_error.is_none(), fit.indistinguishable.len()),
            (FitEnding::Converged, true, 0)
        );
        assert_close(&[fit.objective], &[19.87216693], 1e-5, "objective");
        let ratios = |found: &[f64], listed: [f64; 5]| {
            found.iter().zip(listed).map(|(a, b)| a / b).collect::<Vec<_>>()
        };
        let values = [5.925849e-5, 2.963402e-5, 2.047284e-5, 2.744679e-4, 3.99795e-5];
        assert_close(&ratios(&fit.values, values), &[1.0; 5], 1e-4, "values");
        let errors = [5.07e-7, 4.91e-7, 3.1e-6, 2.32e-5, 8.38e-6];
        assert_close(&ratios(&fit.standard_errors, errors), &[1.0; 5], 3e-3, "standard errors");
    }
    Ok(())
}

/// y = a + b t
fn line<'a>(
    start: impl Fn(&[f64]) -> f64 + 'a,
    slope: impl Fn(&[f64]) -> f64 + 'a,
) -> Experiment<'a> {
    Experiment::new(move |p| {
        let slope = slope(p);
        Engine::builder(ode(&[start(p)], move |_, _, dy| dy[0] = slope)).build()
    })
}

#[test]
fn weights_gaps_repeats_and_experiments_give_the_weighted_regression() -> Result<()> {
    let (times, values) =
        ([2.0, 0.0, 1.0, 1.0, 5.0, 3.0, 4.0], [5.2, 0.9, 3.1, 2.8, f64::NAN, 6.9, 99.0]);
    let weights = [1.0, 4.0, 2.0, 1.0, 1.0, 0.5, 0.0];
    let part = |range: std::ops::Range<usize>| {
        let series = Measurements::new("ode.Y", &times[range.clone()], &values[range.clone()]);
        line(|p| p[0], |p| p[1]).measurements(series.with_weights(&weights[range]))
    };
    let fit =
        Fit::new(parameters(&[0.0, 0.0])).experiment(part(0..4)).experiment(part(4..7)).run()?;

    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        [0, 1, 2, 3, 5].map(|at| weights[at] * term(times[at], values[at])).iter().sum::<f64>()
    };
    let (w, t, y, tt, ty) =
        (sum(&|_, _| 1.0), sum(&|t, _| t), sum(&|_, y| y), sum(&|t, _| t * t), sum(&|t, y| t * y));
    let determinant = w * tt - t * t;
    let [a, b] = [(tt * y - t * ty) / determinant, (w * ty - t * y) / determinant];
    let variance = sum(&|t, y| (a + b * t - y).powi(2)) / 3.0;
    assert_close(&fit.values, &[a, b], 1e-8, "values");
    assert_close(
        &fit.standard_errors,
        &[tt, w].map(|it| (variance * it / determinant).sqrt()),
        1e-8,
        "errors",
    );
    Ok(())
}

fn ramp() -> Measurements {
    Measurements::new("ode.Y", &[0.0, 1.0, 2.0, 3.0, 4.0], &[1.1, 2.9, 5.0, 6.9, 9.1])
}

#[test]
fn a_bound_holds_and_the_other_parameter_adapts() -> Result<()> {
    let list = vec![Parameter::new("a", 0.3), Parameter::new("b", 0.7).with_bounds(0.0, 1.5)];
    let fit = Fit::new(list).experiment(line(|p| p[0], |p| p[1]).measurements(ramp())).run()?;
    assert_eq!((fit.ending, fit.values[1]), (FitEnding::Converged, 1.5));
    assert_close(&fit.values[..1], &[2.0], 1e-6, "start");
    Ok(())
}

#[test]
fn parameters_that_the_data_cannot_tell_apart_are_listed() -> Result<()> {
    let fit = Fit::new(parameters(&[0.5, 1.0, 3.0, 7.0]))
        .experiment(line(|p| p[0], |p| p[1] * p[2]).measurements(ramp()))
        .run()?;
    assert_eq!(
        (fit.ending, &fit.indistinguishable[..]),
        (FitEnding::Converged, &[vec![3], vec![1, 2]][..])
    );
    assert_eq!(
        fit.standard_errors.iter().map(|it| it.is_finite()).collect::<Vec<_>>(),
        [true, false, false, false]
    );
    assert_close(&[fit.values[0], fit.values[1] * fit.values[2]], &[1.0, 2.0], 1e-6, "values");
    Ok(())
}

#[test]
fn a_failed_trial_shortens_the_step_and_a_wall_is_no_convergence() -> Result<()> {
    let fit = |wall: f64| {
        let experiment = Experiment::new(move |p| {
            let slope = if p[0] > wall { f64::NAN } else { p[0].powi(3) };
            Engine::builder(ode(&[1.0], move |_, _, dy| dy[0] = slope)).build()
        });
        Fit::new(parameters(&[0.2])).experiment(experiment.measurements(ramp())).run()
    };
    let found = fit(1.5)?;
    assert_eq!((found.ending, found.last_trial_error.is_some()), (FitEnding::Converged, true));
    assert_close(&found.values, &[2.0_f64.cbrt()], 1e-6, "past failures");
    let found = fit(1.0)?;
    assert_eq!(found.ending, FitEnding::Stalled);
    assert_close(&found.values, &[1.0], 1e-3, "at the wall");
    assert_error(fit(0.1), ErrorKind::NotFinite, &["with the first values"]);
    Ok(())
}

#[test]
fn it_goes_through_impacts_and_can_be_stopped() -> Result<()> {
    let build = |p: &[f64]| {
        let mut model = Model::new();
        model.add::<Ball>("ball", (p[0], p[1]))?;
        Engine::builder(model).build()
    };
    let (mut truth, times) = (build(&[2.0, 0.8])?, [0.3, 0.6, 0.9, 1.2, 1.5, 1.8]);
    let heights = times
        .map(|time| truth.advance_to(time).map(|_| truth.read("ball.Height").unwrap()[0]).unwrap());
    let fit = || {
        Fit::new(parameters(&[1.9, 0.85])).experiment(
            Experiment::new(build).measurements(Measurements::new("ball.Height", &times, &heights)),
        )
    };
    let found = fit().run()?;
    assert_eq!((found.ending, found.sensitivity_error.is_none()), (FitEnding::Converged, true));
    assert_close(&found.values, &[2.0, 0.8], 1e-8, "values");
    assert_eq!(fit().max_iterations(1).run()?.ending, FitEnding::IterationLimit);
    assert_eq!(fit().run_with(|_| Flow::Stop)?.ending, FitEnding::Stopped);
    Ok(())
}

#[test]
fn bad_fits_are_refused_before_any_run() {
    let check = |list: Vec<Parameter>, series| {
        Fit::new(list).experiment(line(|p| p[0], |_| 1.0).measurements(series)).check()
    };
    let one = || parameters(&[1.0]);
    assert_error(
        check(vec![Parameter::new("a", 2.0).with_bounds(0.0, 1.0)], ramp()),
        ErrorKind::InvalidSetting,
        &["outside its bounds"],
    );
    assert_error(check(one(), ramp().with_weight(-1.0)), ErrorKind::InvalidValue, &["negative"]);
    assert_error(
        check(one(), Measurements::new("ode.Y", &[1.0], &[])),
        ErrorKind::WidthMismatch,
        &["1 times"],
    );
    assert_error(
        check(one(), Measurements::new("ode.Y", &[-1.0], &[1.0])),
        ErrorKind::InvalidSetting,
        &["before the run"],
    );
    assert_error(
        check(one(), Measurements::new("ode.Y", &[1.0], &[f64::NAN])),
        ErrorKind::InvalidSetting,
        &["0 measured"],
    );
    assert_error(
        check(one(), Measurements::new("ode.X", &[1.0], &[1.0])),
        ErrorKind::UnknownName,
        &["X"],
    );
}
