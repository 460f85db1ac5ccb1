//! One evaluation of a 3-D chain of stock masses and springs, against a hand-fused loop.

use std::hint::black_box;

use anyhow::{Result, ensure};
use simobject::Model;
use simobject::library::{LinearSpring, LinearSpringParams, Mass, MassParams};
use simobject::nalgebra::Vector3;

use super::probe;
use crate::ours::springs::attach;
use crate::statistics::{median, seconds_of};

const MASSES: usize = 1000;
/// Stiffness, relaxed length and damping.
const SPRING: [f64; 3] = [100.0, 1.0, 0.5];
const ROUNDS: usize = 101;
const EVALUATIONS: usize = 200;

fn position(index: usize) -> Vector3<f64> {
    let along = index as f64 + 1.0;
    Vector3::new(along, 0.1 * along.sin(), 0.1 * along.cos())
}

fn model() -> Result<Model> {
    let (mut model, [stiffness, relaxed_length, damping]) = (Model::new(), SPRING);
    let params = LinearSpringParams::new(stiffness, relaxed_length).damping(damping);
    for index in 0..MASSES {
        let spring = format!("spring{index}");
        model.add::<Mass>(&format!("body{index}"), MassParams::new(1.0))?;
        model.set_initial(&format!("body{index}.Pos"), position(index).as_slice())?;
        model.add::<LinearSpring>(&spring, params.clone())?;
        attach(&mut model, &spring, 'B', index)?;
        match index {
            0 => model.set_input("spring0.PosA", &[0.0; 3])?,
            _ => attach(&mut model, &spring, 'A', index - 1)?,
        }
    }
    Ok(model)
}

/// As with objects, each spring and each mass has parameters of its own.
struct Fused {
    states: Vec<[Vector3<f64>; 2]>,
    rates: Vec<[Vector3<f64>; 2]>,
    springs: Vec<[f64; 3]>,
    inverse_masses: Vec<f64>,
}

impl Fused {
    #[inline(never)]
    fn evaluate(&mut self) {
        let (mut pull, anchor) = (Vector3::zeros(), [Vector3::zeros(); 2]);
        for index in (0..self.states.len()).rev() {
            let [pos, vel] = self.states[index];
            let [last_pos, last_vel] = if index == 0 { anchor } else { self.states[index - 1] };
            let [stiffness, relaxed_length, damping] = self.springs[index];
            let span = pos - last_pos;
            let square = span.norm_squared();
            let (length, reach) = (square.sqrt(), span * square.recip());
            let parting = span.dot(&(vel - last_vel));
            let force =
                reach * (stiffness * length * (length - relaxed_length) + damping * parting);
            self.rates[index] = [vel, (pull - force) * self.inverse_masses[index]];
            pull = force;
        }
    }
}

/// The median of our time over the loop's.
pub fn compare() -> Result<f64> {
    let mut fused = Fused {
        states: (0..MASSES).map(|index| [position(index), Vector3::zeros()]).collect(),
        rates: vec![[Vector3::zeros(); 2]; MASSES],
        springs: vec![SPRING; MASSES],
        inverse_masses: vec![1.0; MASSES],
    };
    let (ratio, mismatch) = probe(model()?, move |problem| {
        let (zero, mut rates) = (vec![0.0; problem.dimension()], vec![0.0; problem.dimension()]);
        let mut ratios = Vec::new();
        for _ in 0..ROUNDS {
            let (outcome, composed) = seconds_of(|| {
                (0..EVALUATIONS).try_for_each(|_| problem.rate(0.0, &zero, &mut rates))
            });
            outcome?;
            let ((), by_hand) =
                seconds_of(|| (0..EVALUATIONS).for_each(|_| black_box(&mut fused).evaluate()));
            ratios.push(composed / by_hand);
        }
        // Sums of squares do not depend on the engine's order of states.
        let ours: f64 = rates.iter().map(|rate| rate * rate).sum();
        let theirs: f64 = fused.rates.iter().flatten().map(Vector3::norm_squared).sum();
        Ok((median(&ratios), (ours / theirs - 1.0).abs()))
    })?;
    ensure!(mismatch < 1e-9, "the objects and the fused loop differ by {mismatch:.1e}");
    Ok(ratio)
}
