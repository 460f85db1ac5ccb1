//! A checksum of every bit that a run gives, and its work counts, for every stepper.
//!
//! The values are no reference: other tests say what is right. They show that a change which should
//! move no bit has moved none. Last bits depend on the platform's maths library, so they are
//! recorded for one platform. After a deliberate change, run with `INSTA_UPDATE=always`.

#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use std::fmt::Write;

use simobject::engine::EngineBuilder;
use simobject::library::*;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::checkpoints::busy;
use crate::guards::pendulum;
use crate::noise::{Equation, sde};
use crate::support::*;

/// Runs to `end` through a rollback, a jump and a reset, and gives one row of the table.
fn row(engine: Result<Engine>, end: f64) -> String {
    let mut record = String::new();
    let mut engine = match engine {
        Ok(engine) => engine,
        Err(error) => return format!("refused: {:?}", error.kind()),
    };
    let csv = engine.observe(OutputTimes::every(end / 17.0), Csv::new(Vec::new())).unwrap();
    let events = engine.observe(OutputTimes::default(), Recording::new()).unwrap();
    let mut advance = |engine: &mut Engine, part: f64| {
        let outcome = engine.advance_within(part * end, Budget::new().steps(3000));
        let middle = 0.5 * (engine.last_step().start() + engine.last_step().end());
        let signal = engine.signals().all()[0];
        let inside = engine.read_at(middle, signal).map(<[f64]>::to_vec);
        let events = engine.observer(events).unwrap().events();
        write!(record, "{outcome:?}{inside:?}{:?}{events:?}", fingerprint(engine)).unwrap();
    };
    advance(&mut engine, 0.1);
    engine.reset().unwrap();
    advance(&mut engine, 0.4);
    let checkpoint = engine.checkpoint().unwrap();
    advance(&mut engine, 0.5);
    engine.restore(&checkpoint).unwrap();
    advance(&mut engine, 0.7);
    engine.set_tolerances(2e-4, 2e-5).unwrap();
    advance(&mut engine, 1.0);

    let mut checksum = crc32fast::Hasher::new();
    checksum.update(record.as_bytes());
    checksum.update(&engine.remove_observer(csv).unwrap().into_inner().unwrap());
    let stats = engine.stats();
    format!(
        "{:08x} {:>5} {:>5} {:>6} {:>5} {:>5} {:>6} {:>4}",
        checksum.finalize(),
        stats.steps,
        stats.rejected_steps,
        stats.evaluations,
        stats.jacobians,
        stats.factorizations,
        stats.solves,
        stats.events
    )
}

fn table(
    end: f64,
    build: impl Fn(&dyn Fn(EngineBuilder) -> EngineBuilder) -> Result<Engine>,
) -> String {
    let mut table = "method, step: checksum, steps, rejections, evaluations, Jacobians, factorisations, solves, events\n".to_owned();
    for (method, step) in methods_and_steps(end / 100.0) {
        let configure = |builder: EngineBuilder| {
            builder.stepper(stepper(method.name)).step(step).tolerances(1e-4, 1e-5).seed(7)
        };
        writeln!(table, "{:<26}{step:<6} {}", method.name, row(build(&configure), end)).unwrap();
    }
    table
}

fn of_model(end: f64, model: impl Fn() -> Model) -> String {
    table(end, |configure| configure(Engine::builder(model())).build())
}

#[test]
fn guards_timers_and_memory() {
    insta::assert_snapshot!(of_model(1.0, || busy().unwrap()));
}

#[test]
fn a_constraint_that_breaks() {
    insta::assert_snapshot!(of_model(1.0, || pendulum(25.0)));
}

#[test]
fn rigid_links() {
    insta::assert_snapshot!(of_model(0.5, || crate::hht::links(3)));
}

#[test]
fn a_stiff_problem_without_hooks() {
    insta::assert_snapshot!(of_model(1.0, || ode(&[1.0; 20], |t, y, rate| {
        (0..20).for_each(|i| rate[i] = t.cos() - 150.0 * (y[i] - y[(i + 1) % 20].sin()))
    })));
}

#[test]
fn every_stock_type() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stock_v1/scenario.xml");
    let scenario = Scenario::load(path).unwrap();
    insta::assert_snapshot!(table(0.25, |configure| {
        Ok(scenario
            .prepare_with(&Catalog::stock(), |builder| configure(builder.without_noise()))?
            .engine)
    }));
}

#[test]
fn additive_noise_with_events() {
    insta::assert_snapshot!(of_model(1.0, || {
        let mut model = busy().unwrap();
        let gust = OrnsteinUhlenbeckParams::new(2.0, 3.0).port_width(3);
        model.add::<OrnsteinUhlenbeck>("gust", gust).unwrap();
        model.connect("gust.Out", "top.Moment").unwrap();
        model
    }));
}

#[test]
fn multiplicative_noise() {
    insta::assert_snapshot!(of_model(1.0, || sde(Equation {
        initial: vec![1.0],
        kind: NoiseKind::Ito,
        sources: 1,
        drift: |_, y, rate| rate[0] = -y[0],
        noise: |_, _, y, tangent| tangent[0] = 0.5 * y[0],
    })));
}
