//! What a run has learnt besides its context, and needs to go on to the very same bits.

use serde::{Deserialize, Serialize};

use super::driver::SavedDriver;
use super::events::EventState;
use super::simulation::Simulation;
use super::trajectory::{DenseEvaluator, Trajectory};
use crate::error::{Culprit, Result};
use crate::linalg::SavedMatrix;
use crate::registry::Buffer;
use crate::system::{SavedLoops, SavedMatrices};

/// Only the build that wrote it need understand it.
#[derive(Serialize, Deserialize)]
pub(super) struct History {
    #[serde(flatten)]
    driver: SavedDriver,
    follows_jump: bool,
    needs_assembly: bool,
    events: EventState,
    matrices: SavedMatrices,
    /// The pivots of the observers' and of the guards' evaluator.
    probes: [Option<SavedMatrix>; 2],
    /// The rates at the saved point show whether the parameters are still the same.
    rates: Option<Vec<f64>>,
    #[serde(default)]
    sides: Vec<Option<bool>>,
    #[serde(default)]
    breakpoint: Option<f64>,
    #[serde(default)]
    overruled: Vec<usize>,
    /// The loops' pivots in the steps', the observers' and the guards' evaluator.
    #[serde(default)]
    loops: [Option<SavedLoops>; 3],
}

/// Why a history cannot be used. It prints as the end of a warning.
#[derive(Debug, thiserror::Error)]
pub(super) enum Mismatch {
    #[error("with another method, settings or version")]
    Setup,
    #[error("the model has changed")]
    Model,
    #[error("in another build")]
    Build,
    #[error("the model's parameters differ from those of the saved run")]
    Parameters,
    #[error(
        "the model's parameters differ from those of the saved run: `{0}` has another derivative"
    )]
    Derivative(Culprit),
}

impl History {
    pub fn of(simulation: &Simulation) -> Result<Self> {
        let Trajectory { context, driver, evaluator, matrices, needs_assembly, .. } =
            &simulation.trajectory;
        let loops_of =
            |dense: &Option<DenseEvaluator>| dense.as_ref()?.evaluator.save_loop_pivots();
        Ok(Self {
            loops: [
                evaluator.save_loop_pivots(),
                loops_of(&simulation.sample_point),
                loops_of(&simulation.guard_point),
            ],
            driver: driver.save()?,
            follows_jump: simulation.effects.follows_jump,
            needs_assembly: *needs_assembly,
            events: simulation.detector.state().clone(),
            matrices: matrices.save(evaluator, &context.held),
            probes: [&simulation.sample_point, &simulation.guard_point]
                .map(|dense| dense.as_ref()?.evaluator.save_pivots()),
            rates: driver.step.end_rates().map(<[f64]>::to_vec),
            sides: context.held.stores.sides.clone(),
            breakpoint: simulation.effects.breakpoint,
            overruled: simulation.effects.overruled.clone(),
        })
    }

    /// Gives it to a simulation that has just loaded the context which it goes with. After an
    /// error that simulation must start afresh.
    pub fn resume(self, simulation: &mut Simulation) -> Result<(), Mismatch> {
        if !(simulation.detector.restore(self.events.clone()) && self.restore_matrices(simulation))
        {
            return Err(Mismatch::Build);
        }
        simulation.set_sides(&self.sides);
        let trajectory = &mut simulation.trajectory;
        if let Some(rates) = &self.rates {
            check_rates(trajectory, rates)?;
            trajectory.context.registry.buffer_mut(Buffer::Derivative).copy_from_slice(rates);
        }
        if !trajectory.drive(|driver, at| driver.restore(at, &self.driver)) {
            return Err(Mismatch::Build);
        }
        trajectory.needs_assembly = self.needs_assembly;
        simulation.effects.follows_jump = self.follows_jump;
        simulation.effects.breakpoint = self.breakpoint;
        simulation.effects.overruled = self.overruled;
        Ok(())
    }

    fn restore_matrices(&self, simulation: &mut Simulation) -> bool {
        if self.probes[0].is_some() || self.loops[1].is_some() {
            simulation.sample_point();
        }
        let Trajectory { model, context, evaluator, matrices, .. } = &mut simulation.trajectory;
        if self.probes[1].is_some() || self.loops[2].is_some() {
            simulation.guard_point.get_or_insert_with(|| DenseEvaluator::new(model));
        }
        let mut points = [&mut simulation.sample_point, &mut simulation.guard_point]
            .into_iter()
            .zip(self.probes.iter().zip(&self.loops[1..]));
        matrices.restore(model, evaluator, &mut context.held, &self.matrices)
            && evaluator.restore_loop_pivots(model, self.loops[0].as_ref())
            && points.all(|(dense, (saved, loops))| {
                dense.as_mut().is_none_or(|dense| {
                    dense.evaluator.restore_pivots(model, saved.as_ref())
                        && dense.evaluator.restore_loop_pivots(model, loops.as_ref())
                })
            })
    }
}

fn check_rates(trajectory: &mut Trajectory, saved: &[f64]) -> Result<(), Mismatch> {
    trajectory.evaluate().map_err(|_| Mismatch::Parameters)?;
    let own = trajectory.driver.step.end_rates().filter(|own| own.len() == saved.len());
    let mut pairs = own.ok_or(Mismatch::Build)?.iter().zip(saved);
    // Another build or processor rounds otherwise, which says nothing about the parameters.
    let floor = 1e-13 * saved.iter().fold(0.0, |most: f64, rate| most.max(rate.abs()));
    let is_same = |own: f64, saved: f64| (own - saved).abs() <= floor + 1e-11 * saved.abs();
    match pairs.position(|(&own, &saved)| !is_same(own, saved)) {
        Some(rate) => Err(Mismatch::Derivative(trajectory.model.rate_culprit(rate))),
        None => Ok(()),
    }
}
