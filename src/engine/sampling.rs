//! Evaluates the points that observers are due at, and shows them.

use super::Flow;
use super::observers::{LateSignals, LateSolve, ObserverSet};
use super::simulation::{Simulation, StepEnd};
use super::tracking::StepSearch;
use crate::base::time_tolerance;
use crate::error::Result;

/// Samples the observers that are due at the accepted state.
pub(super) fn sample_present(
    simulation: &mut Simulation,
    observers: &mut ObserverSet,
) -> Result<Flow> {
    let now = simulation.time();
    observers.sampled_at = Some(now);
    match observers.next_due(now + time_tolerance(now)) {
        Some(_) => sample(simulation, observers, now, now)?,
        None => Ok(Flow::Continue),
    }
}

/// Samples the observers through the step just taken, up to its `end`, or up to just before it if
/// events are to be handled there. If one stops the run or fails, the step is cut back to that sample.
#[inline]
pub(super) fn sample_step(
    simulation: &mut Simulation,
    observers: &mut ObserverSet,
    end: StepEnd,
) -> Result<Flow> {
    let rounding = time_tolerance(end.time);
    let latest =
        if end.has_events { (end.time - rounding).next_down() } else { end.time + rounding };
    let mut evaluated = Ok(());
    let mut search = StepSearch::new(simulation, end);
    observers.request_step_samples(end.time);
    while let Some(time) = observers.next_due(latest) {
        search.extend(simulation, observers, time);
        match sample(simulation, observers, time, end.time) {
            Ok(Ok(Flow::Continue)) => {}
            Ok(flow) => return evaluated.and(stop_at(simulation, observers, time)).and(flow),
            // That row does not exist. The step's others are still due, and cannot wait.
            Err(error) => {
                evaluated = evaluated.and(Err(error));
                observers.skip(time, end.time);
            }
        }
    }
    search.extend(simulation, observers, end.time);
    observers.sampled_at = (!end.has_events).then_some(end.time);
    evaluated.map(|()| Flow::Continue)
}

/// The outer error is the model's, and the inner one an observer's.
fn sample(
    simulation: &mut Simulation,
    observers: &mut ObserverSet,
    time: f64,
    end: f64,
) -> Result<Result<Flow>> {
    let trajectory = &simulation.trajectory;
    if time >= simulation.time() && trajectory.driver.step.is_evaluated_at_end() {
        simulation.health.check_outputs(&trajectory.model, time, trajectory.evaluator.signals());
        return Ok(observers.deliver(
            &trajectory.equations(),
            (trajectory.evaluator.signals(), None),
            time,
            end,
        ));
    }
    simulation.evaluate_sample(time.min(simulation.time()))?;
    Ok(deliver_sample_point(simulation, observers, time, end))
}

fn deliver_sample_point(
    simulation: &mut Simulation,
    observers: &mut ObserverSet,
    time: f64,
    end: f64,
) -> Result<Flow> {
    let Simulation { trajectory, sample_point, health, .. } = simulation;
    let Some(dense) = sample_point else { return Ok(Flow::Continue) };
    let (model, signals) = (trajectory.equations(), dense.signals());
    health.check_outputs(&model, time, signals);
    let solve = LateSolve::new(model, dense.time.unwrap_or(time), signals);
    let late = dense.is_early().then_some(&solve as &dyn LateSignals);
    let flow = observers.deliver(&model, (signals, late), time, end);
    // An observer that has read a reaction once will do so again.
    if solve.was_needed() {
        dense.include(usize::MAX);
    }
    flow
}

/// Ends the step at the sample that has just been delivered.
fn stop_at(simulation: &mut Simulation, observers: &mut ObserverSet, time: f64) -> Result<()> {
    observers.sampled_at = Some(time.min(simulation.time()));
    if time >= simulation.time() {
        return Ok(());
    }
    let traced = simulation.trace(time);
    let Some(dense) = &simulation.sample_point else { return traced };
    simulation.trajectory.cut_back(time, dense);
    simulation.detector.forget_sides();
    simulation.jump();
    observers.move_step_samples(time);
    traced.and(deliver_sample_point(simulation, observers, time, time).map(drop))
}
