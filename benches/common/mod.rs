//! Models and timing that the benchmarks share.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod stopwatch;

use std::time::Duration;

use simobject::library::{LinearSpring, LinearSpringParams, Mass, MassParams};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

/// Stiffness, relaxed length and damping.
pub const SPRING: [f64; 3] = [100.0, 1.0, 0.5];

pub fn position(index: usize) -> Vector3<f64> {
    let along = index as f64 + 1.0;
    Vector3::new(along, 0.1 * along.sin(), 0.1 * along.cos())
}

/// Unit masses, each tied to the one before it, and the first to the origin.
pub fn chain(masses: usize, [stiffness, relaxed_length, damping]: [f64; 3]) -> Result<Model> {
    let mut model = Model::new();
    for index in 0..masses {
        let (mass, spring) = (format!("mass{index}"), format!("spring{index}"));
        model.add::<Mass>(&mass, MassParams::new(1.0))?;
        model.add::<LinearSpring>(
            &spring,
            LinearSpringParams::new(stiffness, relaxed_length).damping(damping),
        )?;
        model.set_initial(&format!("{mass}.Pos"), position(index).as_slice())?;
        let mut attach = |mass: &str, end: &str| {
            model.connect(&format!("{mass}.Pos"), &format!("{spring}.Pos{end}"))?;
            model.connect(&format!("{mass}.Vel"), &format!("{spring}.Vel{end}"))?;
            model.connect(&format!("{spring}.Force{end}"), &format!("{mass}.Force"))
        };
        attach(&mass, "B")?;
        match index {
            0 => model.set_input("spring0.PosA", &[0.0; 3])?,
            _ => attach(&format!("mass{}", index - 1), "A")?,
        }
    }
    Ok(model)
}

/// Runs the two in turn, so that a drift in the machine's speed touches both alike.
pub fn median_ratio(
    rounds: usize,
    mut a: impl FnMut() -> Duration,
    mut b: impl FnMut() -> Duration,
) -> f64 {
    let mut ratios: Vec<f64> = (0..rounds).map(|_| a().div_duration_f64(b())).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[rounds / 2]
}
