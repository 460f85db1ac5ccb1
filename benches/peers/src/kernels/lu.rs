//! Our sparse LU against faer's, on the matrices that an implicit step factors.

use anyhow::{Result, ensure};
use flat::equations::{Brusselator, Net};
use flat::with_faer::ShiftedLu;
use simobject::analysis::Linearization;
use simobject::{Engine, Model};

use super::probe;
use crate::ours::{self, springs};
use crate::statistics::{median, seconds_of};

const ROUNDS: usize = 5;
const SOLVES: usize = 5;
const NET_SIDE: usize = 60;

/// Each pair is ours, then faer's, in seconds.
pub struct Comparison {
    pub name: &'static str,
    pub unknowns: usize,
    pub refactor: [f64; 2],
    pub solve: [f64; 2],
    /// Between the two solutions, relative to the largest entry.
    pub difference: f64,
}

pub fn compare() -> Result<Vec<Comparison>> {
    let brusselator = || ours::with_pattern(Brusselator { side: 128 });
    // The shifts are of the order of 1 / h in a run.
    Ok(vec![
        compare_on("brusselator 128×128", brusselator, 0, 50.0)?,
        compare_on("net 60×60", sagging_net, NET_SIDE * NET_SIDE, 1e3)?,
    ])
}

/// In a level net most entries of each block are zero, which a moving net's are not.
fn sagging_net() -> simobject::Result<Model> {
    let net = Net::new(NET_SIDE);
    let (mut model, half) = (springs::net(&net)?, 0.5 * (NET_SIDE + 1) as f64);
    for body in 0..net.bodies() {
        let at = net.position(body);
        let sag = 0.3 * (1.0 - (at.x / half).powi(2)) * (1.0 - (at.y / half).powi(2));
        let moved = [at.x + 1e-4 * sag, at.y + 1e-4 * sag, sag];
        model.set_initial(&format!("body{body}.Pos"), &moved)?;
    }
    Ok(model)
}

fn analyse_for_faer(model: Model, bodies: usize, shift: f64) -> Result<ShiftedLu> {
    let mut engine = Engine::builder(model).build()?;
    let mut linearization = Linearization::new(&mut engine, &[], &[])?;
    let mut velocity_of = vec![None; linearization.dimension()];
    for body in 0..bodies {
        let range = |state| linearization.state_range(&format!("body{body}.{state}"));
        for (position, velocity) in range("Pos")?.zip(range("Vel")?) {
            velocity_of[position] = Some(velocity);
        }
    }
    ShiftedLu::analyse(&linearization.jacobian_entries()?, &velocity_of, shift)
}

fn compare_on(
    name: &'static str,
    model: impl Fn() -> simobject::Result<Model>,
    bodies: usize,
    shift: f64,
) -> Result<Comparison> {
    let mut faer = analyse_for_faer(model()?, bodies, shift)?;
    faer.factor()?;
    let comparison = probe(model()?, move |problem| {
        problem.update_jacobian()?;
        problem.factor(shift)?;
        let right_side: Vec<f64> = (0..problem.dimension()).map(|row| (row as f64).sin()).collect();
        let [mut ours, mut theirs] = [right_side.clone(), right_side.clone()];
        let [mut refactors, mut solves] = [(); 2].map(|()| [Vec::new(), Vec::new()]);
        for _ in 0..ROUNDS {
            let (outcome, seconds) = seconds_of(|| problem.factor(shift));
            outcome.map(|()| refactors[0].push(seconds))?;
            for _ in 0..SOLVES {
                ours.copy_from_slice(&right_side);
                let (outcome, seconds) = seconds_of(|| problem.solve(&mut ours));
                outcome.map(|()| solves[0].push(seconds))?;
            }
            refactors[1].push(seconds_of(|| faer.factor().expect("it was factored before")).1);
            for _ in 0..SOLVES {
                theirs.copy_from_slice(&right_side);
                solves[1].push(seconds_of(|| faer.solve(&mut theirs)).1);
            }
        }
        let largest = theirs.iter().fold(0.0, |most, value| value.abs().max(most));
        let differences = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs() / largest);
        Ok(Comparison {
            name,
            unknowns: faer.size(),
            refactor: refactors.map(|seconds| median(&seconds)),
            solve: solves.map(|seconds| median(&seconds)),
            difference: differences.max_by(f64::total_cmp).unwrap_or_default(),
        })
    })?;
    let difference = comparison.difference;
    ensure!(difference < 1e-8, "on the {name}, the two solutions differ by {difference:.1e}");
    Ok(comparison)
}
