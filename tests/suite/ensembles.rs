//! Ensembles from a closure.

use std::sync::atomic::{AtomicU64, Ordering};

use simobject::analysis::{Case, Ending, Ensemble, RunResult, Shard, StoredEnsemble, Values};
use simobject::library::*;
use simobject::prelude::*;

use crate::support::*;

fn gust(case: &Case) -> Result<Engine> {
    let mut model = Model::new();
    model
        .add::<OrnsteinUhlenbeck>("gust", OrnsteinUhlenbeckParams::new(case.value("rate")?, 2.0))?;
    model.set_initial("gust.Out", &[case.value("start")?])?;
    Engine::builder(model).method("sra1").step(0.05).build()
}

fn study(rates: Values, repeats: u64) -> Ensemble {
    let ensemble = Ensemble::new(1.0).vary("rate", rates).vary("start", Values::normal(3.0, 1.0));
    ensemble.repeats(repeats).seed(11).times(OutputTimes::every(0.25))
}

fn rows(ensemble: &Ensemble, build: impl Fn(&Case) -> Result<Engine> + Sync) -> Vec<RunResult> {
    let mut rows = Vec::new();
    let keep = |row: &RunResult| {
        rows.push(row.clone());
        Ok(())
    };
    ensemble.run(build, keep).unwrap();
    rows
}

fn files(folder: impl AsRef<std::path::Path>) -> Result<(Vec<u8>, Vec<u8>)> {
    let (stored, mut runs, mut summary) = (StoredEnsemble::open(folder)?, Vec::new(), Vec::new());
    stored.write_runs_csv(&mut runs)?;
    stored.summary().write_csv(&mut summary, &[0.0, 0.1, 0.5, 1.0])?;
    Ok((runs, summary))
}

#[test]
fn statistics_follow_the_exact_distribution() -> Result<()> {
    let summary = study(Values::list([1.0]), 10_000).run(gust, |_| Ok(()))?;
    assert_eq!(
        (summary.times(), summary.counts()),
        (&[0.0, 0.25, 0.5, 0.75, 1.0][..], &[10_000; 5][..])
    );
    let (mean, deviation) = (|t: f64| 3.0 * (-t).exp(), |t: f64| (2.0 - (-2.0 * t).exp()).sqrt());
    let exact =
        |of: &dyn Fn(f64) -> f64| summary.times().iter().map(|&time| of(time)).collect::<Vec<_>>();
    // Three standard errors each.
    assert_close(&summary.mean("gust.Out")?, &exact(&mean), 0.041, "mean");
    assert_close(&summary.deviation("gust.Out")?, &exact(&deviation), 0.029, "deviation");
    assert_close(
        &summary.quantile("gust.Out", 0.95)?,
        &exact(&|t| mean(t) + 1.6448536 * deviation(t)),
        0.087,
        "95%",
    );
    Ok(())
}

#[test]
fn grids_multiply_and_distributions_have_their_medians() -> Result<()> {
    let grid = Ensemble::new(1.0)
        .vary("a", Values::list([5.0, 6.0]))
        .vary("b", Values::range(0.1, 0.1, 0.3))
        .repeats(2);
    let points: Vec<_> = (0..grid.run_count()?)
        .step_by(2)
        .map(|run| grid.case(run).unwrap().values().map(|(_, value)| value).collect::<Vec<_>>())
        .collect();
    assert_eq!(points, [[5.0, 0.1], [5.0, 0.2], [5.0, 0.3], [6.0, 0.1], [6.0, 0.2], [6.0, 0.3]]);
    // (the distribution, its median, its value one standard deviation of probability higher)
    for (values, median, upper) in [
        (Values::uniform(2.0, 4.0), 3.0, 3.6827),
        (Values::log_uniform(1.0, 100.0), 10.0, 48.167),
        (Values::normal(1.0, 2.0), 1.0, 3.0),
        (Values::log_normal(2.0, 1.0), 2.0, 5.4366),
    ] {
        let random = Ensemble::new(1.0).vary("x", values).repeats(4000);
        let below = |limit: f64| {
            (0..4000).filter(|&run| random.case(run).unwrap().value("x").unwrap() < limit).count()
                as f64
                / 4000.0
        };
        assert_close(&[below(median), below(upper)], &[0.5, 0.8413], 0.024, median);
    }
    for bad in [
        Values::list([]),
        Values::range(0.0, 0.0, 1.0),
        Values::range(0.0, 1e-9, 1.0),
        Values::uniform(1.0, 0.0),
        Values::normal(0.0, f64::NAN),
    ] {
        assert_error(
            Ensemble::new(1.0).vary("x", bad).run_count(),
            ErrorKind::InvalidSetting,
            &["`x`"],
        );
    }
    Ok(())
}

#[test]
fn failures_are_recorded_and_any_run_replays_alone() -> Result<()> {
    let ensemble = study(Values::list([-1.0, 1.0, 2.0, 3.0]), 1);
    let results =
        rows(&ensemble, |case| if case.run() == 2 { panic!("=1+1, \"no\"") } else { gust(case) });
    assert!(
        matches!(&results[0].ending, Ending::Failed(error) if error.contains("`Rate` must be"))
    );
    assert_eq!(results[2].ending, Ending::Failed("it panicked: =1+1, \"no\"".to_owned()));
    let mut replay = ensemble.engine(3, gust)?;
    replay.advance_to(1.0)?;
    assert_eq!(
        (&results[3].ending, &results[3].last[..]),
        (&Ending::Finished, replay.read("gust.Out")?)
    );
    assert_error(
        study(Values::list([-1.0]), 3).run(gust, |_| Ok(())),
        ErrorKind::InvalidParameter,
        &["`Rate`"],
    );

    let folder = tempfile::tempdir()?;
    let refusal = Error::new(ErrorKind::InvalidValue, "=1+1,\n\"no\"");
    ensemble.run_shard(
        folder.path(),
        Shard::WHOLE,
        |case| if case.run() == 2 { Err(refusal.clone()) } else { gust(case) },
        |_| Flow::Continue,
    )?;
    let text = String::from_utf8(files(&folder)?.0).unwrap();
    assert!(text.starts_with(
        "Run,Status,rate,start,Time,gust.Out:last,gust.Out:min,gust.Out:max,Message\n"
    ));
    assert!(text.lines().nth(3).unwrap().ends_with(",,,,,\"'=1+1, \"\"no\"\"\""), "{text}");
    assert_eq!(StoredEnsemble::open(&folder)?.summary().counts(), [2; 5]);
    Ok(())
}

#[test]
fn an_axis_of_seeds_gives_each_point_the_same_paths() {
    let ensemble = Ensemble::new(1.0)
        .vary("rate", Values::list([1.0, 1.0]))
        .vary("start", Values::list([0.0]))
        .seeds(Values::list([4.0, 9.0]));
    let ends: Vec<f64> = rows(&ensemble, gust).iter().map(|row| row.last[0]).collect();
    assert!(ends[..2] == ends[2..] && ends[0] != ends[1]);
}

#[test]
fn threads_shards_and_interruptions_change_no_byte() -> Result<()> {
    let ensemble = study(Values::uniform(-0.1, 2.0), 700);
    let results = [(1, 1), (2, 1), (2, 3), (3, 17)].map(|(threads, count)| {
        let (folder, builds) = (tempfile::tempdir().unwrap(), AtomicU64::new(0));
        let build = |case: &Case| (builds.fetch_add(1, Ordering::Relaxed), gust(case)).1;
        for shard in (0..count).map(|number| Shard::new(number, count).unwrap()) {
            let ensemble = ensemble.clone().threads(threads);
            let early = ensemble.run_shard(&folder, shard, build, |done| {
                if done >= 200 && threads > 1 { Flow::Stop } else { Flow::Continue }
            });
            assert!(count > 1 || (early.unwrap() == Outcome::Stopped) == (threads > 1));
            assert_eq!(
                ensemble.run_shard(&folder, shard, build, |_| Flow::Continue).unwrap(),
                Outcome::Reached
            );
        }
        assert!(builds.into_inner() < 800);
        files(&folder).unwrap()
    });
    assert!(results.iter().all(|result| *result == results[0]));
    let mut direct = Vec::new();
    ensemble.run(gust, |_| Ok(()))?.write_csv(&mut direct, &[0.0, 0.1, 0.5, 1.0])?;
    assert_eq!(direct, results[0].1);
    Ok(())
}

#[test]
fn a_merge_names_missing_shards_and_refuses_another_study() -> Result<()> {
    let (folder, elsewhere, ensemble) =
        (tempfile::tempdir()?, tempfile::tempdir()?, study(Values::list([1.0]), 40).threads(1));
    ensemble.run_shard(&folder, Shard::new(2, 4)?, gust, |_| Flow::Continue)?;
    ensemble.run_shard(&folder, Shard::new(3, 4)?, gust, |done| {
        if done < 6 { Flow::Continue } else { Flow::Stop }
    })?;
    assert_error(
        files(&folder),
        ErrorKind::Stored,
        &["1/4 is missing, 3/4 has 6 of its 10 runs, 4/4 is missing"],
    );
    for (other, count, reason) in [
        (ensemble.clone().seed(1), 4, "another seed"),
        (ensemble.clone().label("k=2"), 4, "another model"),
        (ensemble.clone(), 5, "number of shards"),
    ] {
        assert_error(
            other.run_shard(&folder, Shard::new(1, count)?, gust, |_| Flow::Continue),
            ErrorKind::Stored,
            &["another study", reason],
        );
    }
    ensemble.repeats(41).run_shard(&elsewhere, Shard::new(4, 4)?, gust, |_| Flow::Continue)?;
    std::fs::copy(
        elsewhere.path().join("shard-4-of-4.state"),
        folder.path().join("shard-4-of-4.state"),
    )?;
    assert_error(files(&folder), ErrorKind::Stored, &["shard-4-of-4.state` is of another study"]);
    Ok(())
}

#[test]
fn an_ensemble_of_format_1_opens_whole() -> Result<()> {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/ensemble_v1");
    let ensemble = study(Values::list([-1.0, 1.0, 2.0]), 3);
    let stored = StoredEnsemble::open(fixture)?;
    let (runs, fresh) = (stored.runs().collect::<Result<Vec<_>>>()?, rows(&ensemble, gust));
    assert_eq!(
        (runs.len(), stored.summary().failures(), stored.varied()),
        (9, 3, &["rate".to_owned(), "start".to_owned()][..])
    );
    for (old, new) in runs.iter().zip(&fresh) {
        assert_close(
            &[&old.values[..], &old.last, &old.least].concat(),
            &[&new.values[..], &new.last, &new.least].concat(),
            1e-12,
            old.run,
        );
    }
    let summary = ensemble.run(gust, |_| Ok(()))?;
    assert_close(
        &stored.summary().deviation("gust.Out")?,
        &summary.deviation("gust.Out")?,
        1e-12,
        "deviation",
    );
    assert_close(
        &stored.summary().quantile("gust.Out", 0.3)?,
        &summary.quantile("gust.Out", 0.3)?,
        1e-12,
        "quantile",
    );
    Ok(())
}
