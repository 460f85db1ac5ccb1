//! Moves positions and velocities onto the constraints, by the least change in the mass's norm.
//!
//! This is the projection of Hairer and Wanner, Solving Ordinary Differential Equations II, section
//! VII.2, with Levenberg and Marquardt's damping for a start that is far off.

use super::acceleration::{MOST_MASS_RATIO, Role, regularisation_of};
use super::{EarlyOutputs, Mechanics, Regularisation};
use crate::error::{Error, Number, list_of};
use crate::object::Level;
use crate::stepper::{Cause, StepError, Trial};
use crate::system::{CompiledModel, Equations, Workspace};

/// Rows count as redundant if, with unit masses, some combination of them is less mobile than this.
const PROBING: Regularisation = Regularisation { of_heaviest: 0.0, of_own: 1e-12 };
/// A start that is off by more than this was not just rounded when it was typed.
const NOTICEABLE: f64 = 1e-6;

/// The constraint row that is furthest from being met.
#[derive(Clone, Copy, Default)]
pub(crate) struct Violation {
    row: usize,
    size: f64,
}

impl Violation {
    /// The name of the constraint, unless it is off by next to nothing.
    pub fn culprit(self, model: &CompiledModel) -> Option<String> {
        (self.size > NOTICEABLE)
            .then(|| model.directory.path(model.coupling.owner_of_row(self.row).residual))
    }

    /// Warns that `what` had to be moved, unless that was by next to nothing.
    pub fn warn_if_large(self, model: &CompiledModel, time: f64, what: &str) {
        if let Some(name) = self.culprit(model) {
            log::warn!(
                "at t = {} the {what} were moved to meet the constraints: `{name}` was off by {:.3e}",
                Number(time),
                self.size
            );
        }
    }
}

fn worst(residuals: &[f64]) -> Violation {
    let rows =
        residuals.iter().enumerate().map(|(row, residual)| Violation { row, size: residual.abs() });
    rows.max_by(|a, b| a.size.total_cmp(&b.size)).unwrap_or_default()
}

impl Mechanics {
    /// Takes the drift out of the states in the workspace. If those have just been evaluated, the
    /// factors of that serve the first correction.
    pub fn project(
        &mut self,
        model: &Equations,
        time: f64,
        outputs: &mut EarlyOutputs,
        is_evaluated: bool,
    ) -> Trial<()> {
        self.project_positions(model, time, outputs, regularisation_of(model), is_evaluated)?;
        self.project_velocities(model, time, outputs.workspace).map(drop)
    }

    /// Writes the displacement that puts the velocities in the workspace on the constraints.
    pub fn velocity_correction(
        &mut self,
        model: &Equations,
        time: f64,
        outputs: &mut EarlyOutputs,
        correction: &mut [f64],
    ) -> Trial<()> {
        outputs.compute(model, time)?;
        self.velocity_change(model, time, outputs.workspace)?;
        correction.fill(0.0);
        self.pairs.iter().for_each(|pair| correction[pair.velocity] = self.unknowns[pair.velocity]);
        Ok(())
    }

    /// Evaluates the position-level residuals into `right_side`, and gives their length.
    pub(super) fn position_residuals(
        &mut self,
        model: &Equations,
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<f64> {
        outputs.compute(model, time)?;
        self.right_side.fill(0.0);
        let rows = &mut self.right_side[model.rate_len()..];
        for constraint in &model.coupling.constraints {
            if model.is_active(constraint) && constraint.level == Level::Position {
                let residuals = &outputs.workspace.values[constraint.offset..];
                rows[constraint.rows.clone()].copy_from_slice(&residuals[..constraint.rows.len()]);
            }
        }
        Ok(rows.iter().map(|residual| residual * residual).sum::<f64>().sqrt())
    }

    /// Runs Gauss-Newton on the workspace's states, more heavily damped after each step that fails.
    pub(super) fn project_positions(
        &mut self,
        model: &Equations,
        time: f64,
        outputs: &mut EarlyOutputs,
        least: Regularisation,
        mut is_factored: bool,
    ) -> Trial<Violation> {
        let (states, rates) = (model.state_len(), model.rate_len());
        let size = self.pairs.iter().fold(1.0, |size: f64, pair| {
            size.max(outputs.workspace.values[model.geometry.state_near(pair.position)].abs())
        });
        // Far from the origin, only the positions' rounding may add to what joints part by.
        let allowed = 1e-9 * size.min(1e3) + 1e3 * f64::EPSILON * size;
        let mut length = self.position_residuals(model, time, outputs)?;
        let (first, mut damping) = (worst(&self.right_side[rates..]), 0.0);
        for _ in 0..200 {
            if worst(&self.right_side[rates..]).size <= 8.0 * f64::EPSILON * size || damping > 1e4 {
                break;
            }
            if !std::mem::take(&mut is_factored) {
                self.linearise(model, time, outputs.workspace)?;
                self.factor(model, Regularisation { of_own: least.of_own + damping, ..least })?;
            }
            self.unknowns.copy_from_slice(&self.right_side);
            self.kkt.solve(&mut self.unknowns);
            self.right_side.fill(0.0);
            self.pairs
                .iter()
                .for_each(|pair| self.right_side[pair.position] = self.unknowns[pair.velocity]);
            self.states.copy_from_slice(&outputs.workspace.values[..states]);
            model.geometry.retract(
                &self.states,
                &self.right_side[..rates],
                &mut outputs.workspace.values[..states],
            );
            match self.position_residuals(model, time, outputs) {
                Ok(new) if new < length => (length, damping) = (new, 0.01 * damping),
                _ => {
                    outputs.workspace.values[..states].copy_from_slice(&self.states);
                    self.position_residuals(model, time, outputs)?;
                    // Close by, only rounding is left.
                    damping = if length < 0.01 * allowed {
                        f64::INFINITY
                    } else {
                        (30.0 * damping).max(1e-6)
                    };
                }
            }
        }
        self.check_met(model, allowed, "positions").map(|()| first)
    }

    /// Writes, in the velocities' places in `unknowns`, the change that puts them on the constraints.
    fn velocity_change(
        &mut self,
        model: &Equations,
        time: f64,
        workspace: &mut Workspace,
    ) -> Trial<Violation> {
        let rates = model.rate_len();
        self.linearise(model, time, workspace)?;
        self.right_side.fill(0.0);
        let Some((jacobian, bias)) = &mut self.constraints else { return Ok(Violation::default()) };
        let is_driven = model.constraints_read_time();
        if is_driven {
            bias.direction.fill(0.0);
            bias.differentiate(model, &jacobian.blocks, time, workspace)?;
        }
        self.pairs
            .iter()
            .for_each(|pair| self.unknowns[pair.velocity] = workspace.values[pair.speed]);
        for (entry, value) in jacobian.entries.iter().zip(&jacobian.values) {
            self.right_side[rates + entry.row as usize] +=
                value * self.unknowns[entry.velocity as usize];
        }
        for (row, (constraint, offset)) in model
            .coupling
            .rows()
            .enumerate()
            .filter(|(_, (constraint, _))| model.is_active(constraint))
        {
            match constraint.level {
                Level::Position if is_driven => self.right_side[rates + row] += bias.slope(offset),
                Level::Position => {}
                Level::Velocity => self.right_side[rates + row] = workspace.values[offset],
            }
        }
        if self.roles.contains(&Role::Follows) {
            self.unknowns.fill(0.0);
            for (own, _) in model
                .coupling
                .coordinates
                .iter()
                .zip(&self.roles)
                .filter(|entry| *entry.1 == Role::Follows)
            {
                let slope = jacobian.entry(own.row, own.pair.velocity);
                let change =
                    if slope == 0.0 { 0.0 } else { -self.right_side[rates + own.row] / slope };
                self.unknowns[own.pair.velocity] = change;
                workspace.values[own.pair.speed] += change;
            }
            for (row, side) in self.right_side[rates..].iter_mut().enumerate() {
                *side += jacobian.row_times(row, &self.unknowns);
            }
        }
        let first = worst(&self.right_side[rates..]);
        self.factor(model, regularisation_of(model))?;
        self.solve(model);
        self.find_residual(model);
        self.right_side.copy_from_slice(&self.residual);
        self.check_met(model, 1e-7 + 0.01 * first.size, "velocities").map(|()| first)
    }

    pub fn project_velocities(
        &mut self,
        model: &Equations,
        time: f64,
        workspace: &mut Workspace,
    ) -> Trial<Violation> {
        let first = self.velocity_change(model, time, workspace)?;
        self.pairs
            .iter()
            .for_each(|pair| workspace.values[pair.speed] += self.unknowns[pair.velocity]);
        Ok(first)
    }

    /// Whether the active rows are dependent. ε (Cq Cqᵀ + ε)⁻¹ keeps what lies in the null
    /// space of Cqᵀ, and all but wipes out the rest. With the true masses, a light body between
    /// two joints would pass for a redundancy.
    pub(super) fn finds_redundancy(
        &mut self,
        model: &Equations,
        time: f64,
        workspace: &Workspace,
    ) -> Trial<bool> {
        let rates = model.rate_len();
        self.linearise(model, time, workspace)?;
        for (value, (row, column)) in self.mass.values.iter_mut().zip(&self.mass.places) {
            *value = f64::from(row == column);
        }
        let factored = self.factor(model, PROBING);
        self.mass.update(model, &workspace.values);
        factored?;
        for (row, (constraint, _)) in model.coupling.rows().enumerate() {
            let scale = f64::from(model.is_active(constraint)) / self.kkt.compliance()[row].sqrt();
            self.unknowns[rates + row] = scale * ((row + 1) as f64).powi(2).sin();
        }
        for _ in 0..4 {
            self.unknowns[..rates].fill(0.0);
            self.unknowns[rates..]
                .iter_mut()
                .zip(self.kkt.compliance())
                .for_each(|(unknown, compliance)| *unknown *= compliance);
            self.kkt.solve(&mut self.unknowns);
        }
        Ok(self.unknowns[rates..]
            .iter()
            .zip(self.kkt.compliance())
            .any(|(kept, compliance)| (kept * compliance.sqrt()).abs() > 1e-4))
    }

    pub(super) fn check_mass_ratio(&mut self, model: &Equations) -> Trial<()> {
        let masses = &mut self.kkt.masses;
        masses.update(model, &self.mass);
        if masses.ratio() <= MOST_MASS_RATIO {
            return Ok(());
        }
        let [light, heavy] =
            [masses.lightest, masses.heaviest].map(|(_, rate)| model.rate_culprit(rate).object);
        Err(Error::from(StepError::MassRatio { ratio: masses.ratio(), light, heavy }).into())
    }

    fn check_met(&mut self, model: &Equations, tolerance: f64, what: &'static str) -> Trial<()> {
        let Violation { row, size: largest } = worst(&self.right_side[model.rate_len()..]);
        if largest <= tolerance {
            return Ok(());
        }
        self.check_mass_ratio(model)?;
        let residuals = &self.right_side[model.rate_len()..];
        let is_unmet = |rows: &[f64]| {
            rows.iter().any(|residual| residual.abs() >= 0.01 * largest || residual.is_nan())
        };
        let unmet = model
            .coupling
            .constraints
            .iter()
            .filter(|constraint| is_unmet(&residuals[constraint.rows.clone()]));
        let names: Vec<String> = unmet
            .map(|constraint| format!("`{}`", model.directory.path(constraint.residual)))
            .collect();
        let error = StepError::ConstraintsUnmet {
            what,
            names: list_of(names.iter()),
            largest,
            worst: model.directory.culprit(model.coupling.owner_of_row(row).residual),
        };
        Err(Cause::Unmet(error.into()).into())
    }
}
