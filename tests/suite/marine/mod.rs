//! The marine library, against closed forms, MoorDyn and MoorPy.
//!
//! `tests/fixtures/cables/references.py` prints the figures of those two programs.

mod bodies;
mod ends;
mod moorings;
mod net;
mod sea;
mod surface;
mod together;

use simobject::engine::EngineBuilder;
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::inline::Inline;

type Vec3 = Vector3<f64>;

const DENSITY: f64 = 1025.0;
const G: f64 = 9.81;

/// The engine of a scenario in the repository, with these overrides.
fn engine_of(
    path: &str,
    overrides: &[(&str, &str)],
    adjust: impl FnOnce(EngineBuilder) -> EngineBuilder,
) -> Result<Engine> {
    let mut scenario = Scenario::load(format!("{}/{path}.xml", env!("CARGO_MANIFEST_DIR")))?;
    overrides.iter().try_for_each(|(name, value)| scenario.set(name, value))?;
    Ok(scenario.prepare_with(&Catalog::stock(), adjust)?.engine)
}

fn build(objects: &str, wires: &str, initial: &str, engine: &str) -> Result<Engine> {
    Inline { objects, wires, initial, engine }.build()
}

fn vector(engine: &Engine, name: &str) -> Vec3 {
    Vec3::from_column_slice(engine.read(name).unwrap())
}

/// Advances to `end`, and gives a signal at every multiple of `interval` on the way.
fn record(
    engine: &mut Engine,
    name: &str,
    interval: f64,
    end: f64,
) -> Result<Vec<(f64, Vec<f64>)>> {
    let recording =
        engine.observe(OutputTimes::every(interval), Recording::new().columns([name]))?;
    engine.advance_to(end)?;
    let recording = engine.remove_observer(recording)?;
    Ok(recording
        .times()
        .iter()
        .copied()
        .zip(recording.samples(name)?.map(<[f64]>::to_vec))
        .collect())
}

#[track_caller]
fn assert_within(found: f64, expected: f64, part: f64, context: impl std::fmt::Debug) {
    let error = (found / expected - 1.0).abs();
    assert!(error <= part, "{context:?}: {found} is off {expected} by a part of {error:.2e}");
}
