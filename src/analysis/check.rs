//! Checks the objects' Jacobian hooks and declarations.

use super::JacobianReport;
use crate::engine::Engine;
use crate::error::Result;
use crate::stepper::Trial;
use crate::system::jacobian::LinearizationPoint;
use crate::system::{Equations, Evaluator};

/// Compares every entry that a `jacobian` or `curvature` hook gives with differences, and looks for
/// dependencies that an object's groups and patterns leave out. The run is not changed.
///
/// It looks at the present state and at one close to it, because a state at rest hides many
/// terms. It evaluates the model up to a millisecond past the present time. Of an object with more
/// than 2000 columns, a sample is checked.
///
/// # Errors
///
/// If the model cannot be evaluated at its present state. A wrong entry is no error, but a
/// mismatch in the report, which [`into_result`](JacobianReport::into_result) makes one of.
pub fn check_jacobians(engine: &mut Engine) -> Result<JacobianReport> {
    let mut report = engine.at_present(check)?;
    if !report.mismatches.is_empty() {
        return Ok(report);
    }
    let nearby = engine.around_present(|model, evaluator, point| {
        let mut rates = vec![0.0; point.rates.len()];
        let nudge: Vec<f64> =
            (1..=rates.len()).map(|index| 0.01 * (index as f64).powi(2).sin()).collect();
        let states = evaluator.workspace.states_mut(model);
        model.geometry.retract(&Vec::from(&*states), &nudge, states);
        // A point that the model refuses proves nothing.
        if evaluator.evaluate(model, point.time, &mut rates).is_err() {
            return Ok(JacobianReport::default());
        }
        check(model, evaluator, point)
    })?;
    report.mismatches = nearby.mismatches;
    report.entries_compared += nearby.entries_compared;
    Ok(report)
}

fn check(
    model: &Equations,
    evaluator: &mut Evaluator,
    point: LinearizationPoint,
) -> Trial<JacobianReport> {
    /// The differences in time use a small part of this.
    const TIME_ROOM: f64 = 0.01;
    let (jacobian, workspace) = evaluator.jacobian(model)?;
    let mut report = jacobian.check(
        model,
        workspace,
        LinearizationPoint { time_room: Some(TIME_ROOM), ..point },
    )?;
    report.mismatches.extend(evaluator.check_curvature(model, point.time)?);
    Ok(report)
}
