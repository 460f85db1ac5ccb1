//! Moves positions and velocities onto the constraints, by the least change in the mass's norm.

use super::Mechanics;
use crate::error::{Error, ErrorKind, Number, list_of};
use crate::model::{Plan, System, Workspace};
use crate::object::Level;
use crate::stepper::{Cause, Setback, Trial};

/// Before it is known whether rows are redundant.
const PROBING_SOFTNESS: f64 = 1e-12;

fn worst(residuals: &[f64]) -> (usize, f64) {
    residuals
        .iter()
        .map(|residual| residual.abs())
        .enumerate()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or((0, 0.0))
}

impl Mechanics {
    /// Evaluates the position-level residuals into `right_side`, and gives their length.
    fn position_residuals(
        &mut self,
        plan: &Plan,
        time: f64,
        workspace: &mut Workspace,
    ) -> Trial<f64> {
        plan.compute_early_outputs(time, workspace)?;
        self.right_side.fill(0.0);
        for (side, (constraint, offset)) in
            self.right_side[plan.rate_len()..].iter_mut().zip(plan.coupling.rows())
        {
            if constraint.is_active && constraint.level == Level::Position {
                *side = workspace.values[offset];
            }
        }
        Ok(self.right_side.iter().map(|residual| residual * residual).sum::<f64>().sqrt())
    }

    /// Gauss-Newton on the workspace's states, more heavily damped after each step that fails.
    fn project_positions(
        &mut self,
        plan: &Plan,
        time: f64,
        workspace: &mut Workspace,
        least_softness: f64,
    ) -> Trial<(usize, f64)> {
        let (states, rates) = (plan.constants.start, plan.rate_len());
        let size = self.pairs.iter().fold(1.0, |size: f64, pair| {
            size.max(workspace.values[plan.geometry.state_near(pair.position)].abs())
        });
        let mut length = self.position_residuals(plan, time, workspace)?;
        let (first, mut softness) = (worst(&self.right_side[rates..]), least_softness);
        for _ in 0..200 {
            if worst(&self.right_side[rates..]).1 <= 8.0 * f64::EPSILON * size || softness > 1e4 {
                break;
            }
            self.linearise(plan, time, workspace)?;
            self.factor(plan, softness)?;
            self.unknowns.copy_from_slice(&self.right_side);
            self.saddle.solve(&mut self.unknowns);
            self.right_side.fill(0.0);
            self.pairs
                .iter()
                .for_each(|pair| self.right_side[pair.position] = self.unknowns[pair.velocity]);
            self.states.copy_from_slice(&workspace.values[..states]);
            plan.geometry.retract(
                &self.states,
                &self.right_side[..rates],
                &mut workspace.values[..states],
            );
            match self.position_residuals(plan, time, workspace) {
                Ok(new) if new < length => {
                    (length, softness) = (new, (0.01 * softness).max(least_softness))
                }
                _ => {
                    workspace.values[..states].copy_from_slice(&self.states);
                    self.position_residuals(plan, time, workspace)?;
                    // Close by, only rounding is left.
                    softness = if length < 1e-11 * size {
                        f64::INFINITY
                    } else {
                        (30.0 * softness).max(1e-6)
                    };
                }
            }
        }
        self.check_met(plan, 1e-9 * size, "positions").map(|()| first)
    }

    /// Writes, in the velocities' places in `unknowns`, the change that puts them on the constraints.
    pub(super) fn velocity_change(
        &mut self,
        plan: &Plan,
        time: f64,
        workspace: &mut Workspace,
        softness: f64,
    ) -> Trial<(usize, f64)> {
        let rates = plan.rate_len();
        self.linearise(plan, time, workspace)?;
        self.right_side.fill(0.0);
        let Some((gradient, path)) = &mut self.constraints else { return Ok((0, 0.0)) };
        path.direction.fill(0.0);
        path.differentiate(plan, (time, workspace), 0.0)?;
        self.pairs
            .iter()
            .for_each(|pair| self.unknowns[pair.velocity] = workspace.values[pair.speed]);
        for (entry, value) in gradient.entries.iter().zip(&gradient.values) {
            self.right_side[rates + entry.row as usize] +=
                value * self.unknowns[entry.velocity as usize];
        }
        for (row, (constraint, offset)) in
            plan.coupling.rows().enumerate().filter(|(_, (constraint, _))| constraint.is_active)
        {
            match constraint.level {
                Level::Position => self.right_side[rates + row] += path.derivative(row, 1),
                Level::Velocity => self.right_side[rates + row] = workspace.values[offset],
            }
        }
        let first = worst(&self.right_side[rates..]);
        self.factor(plan, softness)?;
        self.solve(plan);
        // What ε takes up is what the velocities could not meet.
        let unmet = self.unknowns[rates..]
            .iter()
            .zip(self.saddle.compliance())
            .map(|(multiplier, compliance)| multiplier * compliance);
        self.right_side[rates..].iter_mut().zip(unmet).for_each(|(side, unmet)| *side = unmet);
        self.check_met(plan, 1e-7 + 0.01 * first.1, "velocities").map(|()| first)
    }

    fn project_velocities(
        &mut self,
        plan: &Plan,
        time: f64,
        workspace: &mut Workspace,
        softness: f64,
    ) -> Trial<(usize, f64)> {
        let first = self.velocity_change(plan, time, workspace, softness)?;
        self.pairs
            .iter()
            .for_each(|pair| workspace.values[pair.speed] += self.unknowns[pair.velocity]);
        Ok(first)
    }

    /// Whether the active rows are dependent. ε (Cq M⁻¹ Cqᵀ + ε)⁻¹ keeps what lies in the null
    /// space of Cqᵀ, and all but wipes out the rest.
    fn finds_redundancy(&mut self, plan: &Plan, time: f64, workspace: &Workspace) -> Trial<bool> {
        let rates = plan.rate_len();
        self.linearise(plan, time, workspace)?;
        self.factor(plan, PROBING_SOFTNESS)?;
        for (row, (constraint, _)) in plan.coupling.rows().enumerate() {
            let scale = f64::from(constraint.is_active) / self.saddle.compliance()[row].sqrt();
            self.unknowns[rates + row] = scale * ((row + 1) as f64).powi(2).sin();
        }
        for _ in 0..4 {
            self.unknowns[..rates].fill(0.0);
            self.unknowns[rates..]
                .iter_mut()
                .zip(self.saddle.compliance())
                .for_each(|(unknown, compliance)| *unknown *= compliance);
            self.saddle.solve(&mut self.unknowns);
        }
        Ok(self.unknowns[rates..]
            .iter()
            .zip(self.saddle.compliance())
            .any(|(kept, compliance)| (kept * compliance.sqrt()).abs() > 1e-4))
    }

    fn check_met(&self, plan: &Plan, tolerance: f64, what: &str) -> Trial<()> {
        let residuals = &self.right_side[plan.rate_len()..];
        let (row, largest) = worst(residuals);
        if largest <= tolerance {
            return Ok(());
        }
        let is_unmet = |rows: &[f64]| {
            rows.iter().any(|residual| residual.abs() >= 0.01 * largest || residual.is_nan())
        };
        let unmet = plan
            .coupling
            .constraints
            .iter()
            .filter(|constraint| is_unmet(&residuals[constraint.rows.clone()]));
        let names: Vec<String> = unmet
            .map(|constraint| format!("`{}`", plan.directory.path(constraint.residual)))
            .collect();
        let message = format!(
            "no {what} meet the constraints: {} stay off by up to {largest:.3e}",
            list_of(names.iter())
        );
        let error: Error = plan.directory.port_error(
            plan.coupling.owner_of_row(row).residual,
            ErrorKind::Constraint,
            message,
        );
        Err(Cause::Unmet(error.with_help("check the joints' points and lengths, and start the bodies closer to where they belong")).into())
    }
}

impl System {
    /// Takes the drift out of the trial states.
    pub fn project(&mut self, time: f64) -> Trial<()> {
        let plan = &self.plan;
        plan.with_mechanics(&mut self.workspace, |mechanics, workspace| {
            mechanics.project_positions(plan, time, workspace, plan.softness())?;
            mechanics.project_velocities(plan, time, workspace, plan.softness()).map(drop)
        })
    }

    /// Puts trial states that may be far off onto the constraints, and warns if they were.
    pub fn assemble(&mut self, time: f64, warns: bool) -> Trial<()> {
        let plan = &self.plan;
        let (positions, is_redundant) = plan
            .with_mechanics(&mut self.workspace, |mechanics, workspace| {
                let positions =
                    mechanics.project_positions(plan, time, workspace, PROBING_SOFTNESS)?;
                Ok((positions, mechanics.finds_redundancy(plan, time, workspace)?))
            })
            .map_err(Setback::unavoidable)?;
        self.plan.coupling.is_redundant = is_redundant;
        let plan = &self.plan;
        let velocities = plan.with_mechanics(&mut self.workspace, |mechanics, workspace| {
            mechanics.project_velocities(plan, time, workspace, plan.softness())
        })?;
        for ((row, residual), what) in [(positions, "positions"), (velocities, "velocities")] {
            if warns && residual > 1e-6 {
                let name = plan.directory.path(plan.coupling.owner_of_row(row).residual);
                log::warn!(
                    "at t = {} the {what} were moved to meet the constraints: `{name}` was off by {residual:.3e}",
                    Number(time)
                );
            }
        }
        Ok(())
    }
}
