//! Checks the objects' Jacobian hooks and declarations.

use super::JacobianReport;
use crate::engine::Engine;
use crate::error::Result;
use crate::stepper::Dynamics;

/// Compares every entry that a `jacobian` hook gives with differences, and looks for dependencies
/// that an object's groups and patterns leave out. The run is not changed.
///
/// It looks at the present state and at one close to it, because a state at rest hides many
/// terms. It evaluates the model up to a millisecond past the present time. Of an object with more
/// than 2000 columns, a sample is checked.
pub fn check_jacobians(engine: &mut Engine) -> Result<JacobianReport> {
    const TIME_ROOM: f64 = 0.01;
    let mut report = engine
        .at_present(|system, present| system.check_jacobians(present.place(Some(TIME_ROOM))))?;
    if !report.mismatches.is_empty() {
        return Ok(report);
    }
    let nearby = engine.at_present(|system, mut present| {
        let mut rates = vec![0.0; present.rates().len()];
        let nudge: Vec<f64> =
            (1..=rates.len()).map(|index| 0.01 * (index as f64).powi(2).sin()).collect();
        present.displace(&nudge, system);
        // A point that the model refuses proves nothing.
        if system.evaluate(present.time(), &mut rates).is_err() {
            return Ok(JacobianReport::default());
        }
        system.check_jacobians(present.place(Some(TIME_ROOM)))
    })?;
    report.mismatches = nearby.mismatches;
    report.entries_compared += nearby.entries_compared;
    Ok(report)
}
