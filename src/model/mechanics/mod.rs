//! Mechanics that needs a solve: M(x) a = f + Cqᵀ λ, with C = 0.

mod geometric;
mod gradient;
mod layout;
mod mass;
mod newton;
mod path;
mod projection;
mod saddle;

use gradient::Gradient;
pub(crate) use layout::Coupling;
use mass::Mass;
pub(super) use newton::SavedNewton;
pub(crate) use newton::SecondOrderMatrix;
use path::Path;
use saddle::Saddle;

use super::{Plan, Workspace};
use crate::error::Result;
use crate::linalg::all_finite;
use crate::object::Level;
use crate::stepper::{PairScalar, Trial};

/// The relative ε that makes redundant constraints solvable. They then share their load evenly.
const REDUNDANT_SOFTNESS: f64 = 1e-9;

/// Each workspace has its own, so that sampling cannot change a run's pivots.
pub(crate) struct Mechanics {
    pub pairs: Vec<PairScalar>,
    mass: Mass,
    /// These are there if the model has constraints.
    constraints: Option<(Gradient, Path)>,
    pub(super) saddle: Saddle,
    /// A scalar for each rate, and then for each constraint row.
    unknowns: Vec<f64>,
    right_side: Vec<f64>,
    states: Vec<f64>,
}

impl Mechanics {
    fn new(plan: &Plan) -> Result<Self> {
        let (pairs, mass, rows) = (plan.pair_scalars(), Mass::new(plan), plan.coupling.row_count());
        let constraints =
            if rows > 0 { Some((Gradient::new(plan, &pairs)?, Path::new(plan))) } else { None };
        let saddle = Saddle::new(
            plan,
            &pairs,
            &mass,
            constraints.as_ref().map(|(gradient, _)| gradient),
            Vec::new(),
        );
        let zeros = vec![0.0; plan.rate_len() + rows];
        Ok(Self {
            pairs,
            mass,
            constraints,
            saddle,
            unknowns: zeros.clone(),
            right_side: zeros,
            states: vec![0.0; plan.constants.start],
        })
    }

    fn gradient(&self) -> Option<&Gradient> {
        self.constraints.as_ref().map(|(gradient, _)| gradient)
    }

    /// Takes the mass and Cq at the point whose early outputs `workspace` holds.
    fn linearise(&mut self, plan: &Plan, time: f64, workspace: &Workspace) -> Trial<()> {
        self.mass.update(plan, workspace);
        self.constraints
            .as_mut()
            .map_or(Ok(()), |(gradient, _)| gradient.update(plan, time, workspace))
    }

    fn factor(&mut self, plan: &Plan, softness: f64) -> Trial<()> {
        let gradient = self.constraints.as_ref().map(|(gradient, _)| gradient);
        self.saddle.update(plan, &self.mass, gradient, [&[]; 2], softness);
        self.saddle.factor(1.0, 1.0)
    }

    /// Solves for `right_side`, into `unknowns`. A second round takes out what ε has cost.
    fn solve(&mut self, plan: &Plan) {
        self.unknowns.copy_from_slice(&self.right_side);
        self.saddle.solve(&mut self.unknowns);
        if plan.coupling.is_redundant {
            let multipliers = self.unknowns[plan.rate_len()..].iter().zip(self.saddle.compliance());
            self.right_side[plan.rate_len()..]
                .iter_mut()
                .zip(multipliers)
                .for_each(|(side, (multiplier, compliance))| *side -= compliance * multiplier);
            self.unknowns.copy_from_slice(&self.right_side);
            self.saddle.solve(&mut self.unknowns);
        }
    }

    /// Finds the accelerations and multipliers, from the forces in `right_side`.
    fn accelerate(&mut self, plan: &Plan, time: f64, workspace: &Workspace) -> Trial<()> {
        let rates = plan.rate_len();
        self.linearise(plan, time, workspace)?;
        if let Some((gradient, path)) = &mut self.constraints {
            // What is left of the residuals' acceleration when the velocities do not change.
            path.direction.copy_from_slice(&self.right_side[..rates]);
            self.pairs.iter().for_each(|pair| path.direction[pair.velocity] = 0.0);
            let felt = gradient.entries.iter().map(|entry| {
                self.right_side[entry.column as usize].abs()
                    * f64::from(entry.column != entry.velocity)
            });
            let has_speeds = plan
                .coupling
                .constraints
                .iter()
                .any(|constraint| constraint.level == Level::Velocity);
            let speed = if has_speeds {
                path.direction.iter().fold(0.0, |most, rate| rate.abs().max(most))
            } else {
                felt.fold(0.0, f64::max)
            };
            path.differentiate(plan, (time, workspace), speed)?;
            for (row, (constraint, _)) in plan.coupling.rows().enumerate() {
                let order = if constraint.level == Level::Position { 2 } else { 1 };
                self.right_side[rates + row] =
                    if constraint.is_active { path.derivative(row, order) } else { 0.0 };
            }
        }
        self.factor(plan, plan.softness())?;
        self.solve(plan);
        self.pairs
            .iter()
            .for_each(|pair| self.unknowns[pair.position] = self.right_side[pair.position]);
        Ok(())
    }
}

impl Plan {
    fn softness(&self) -> f64 {
        if self.coupling.is_redundant { REDUNDANT_SOFTNESS } else { 0.0 }
    }

    /// Lends a workspace's mechanics, which is made if it is not there yet.
    pub fn with_mechanics<T>(
        &self,
        workspace: &mut Workspace,
        work: impl FnOnce(&mut Mechanics, &mut Workspace) -> Trial<T>,
    ) -> Trial<T> {
        let mut mechanics = match workspace.mechanics.take() {
            Some(mechanics) => mechanics,
            None => Box::new(Mechanics::new(self)?),
        };
        let result = work(&mut mechanics, workspace);
        workspace.mechanics = Some(mechanics);
        result
    }

    /// One evaluation of a model that needs the solve. It leaves the rates, and then the
    /// multipliers, in the workspace at `schedule.solved`.
    pub(super) fn evaluate_coupled(&self, time: f64, workspace: &mut Workspace) -> Trial<()> {
        self.with_mechanics(workspace, |mechanics, workspace| {
            let (rates, solved) = (self.rate_len(), self.schedule.solved.clone());
            self.compute_early(
                time,
                workspace,
                &mechanics.pairs,
                &mut mechanics.right_side[..rates],
            )?;
            mechanics.accelerate(self, time, workspace)?;
            workspace.values[solved.clone()].copy_from_slice(&mechanics.unknowns);
            self.compute_late(time, workspace, &mut mechanics.unknowns[..rates])?;
            workspace.values[solved].copy_from_slice(&mechanics.unknowns);
            Ok(())
        })
    }

    /// The outputs that need no solve, and each rate with the force in the place of an acceleration.
    /// Those of late batches are right only for members that read nothing late.
    fn compute_early(
        &self,
        time: f64,
        workspace: &mut Workspace,
        pairs: &[PairScalar],
        forces: &mut [f64],
    ) -> Trial<()> {
        self.compute_early_outputs(time, workspace)?;
        workspace.values[self.schedule.solved.start..].fill(0.0);
        for batch in self.batches.iter().filter(|batch| !batch.rates.is_empty()) {
            let result = self.compute_forces(batch, time, workspace, forces);
            if !batch.is_late {
                result?;
            } else if !all_finite(&forces[batch.rates.clone()]) {
                forces[batch.rates.clone()]
                    .iter_mut()
                    .filter(|rate| !rate.is_finite())
                    .for_each(|rate| *rate = 0.0);
            }
        }
        pairs.iter().for_each(|pair| forces[pair.position] = workspace.values[pair.speed]);
        self.check_finite(forces, workspace)
    }

    fn compute_early_outputs(&self, time: f64, workspace: &mut Workspace) -> Trial<()> {
        self.schedule.runs[..self.schedule.early_runs]
            .iter()
            .try_for_each(|run| self.execute(run, time, workspace))
    }

    /// What depends on the accelerations and multipliers in the workspace.
    fn compute_late(&self, time: f64, workspace: &mut Workspace, rates: &mut [f64]) -> Trial<()> {
        self.schedule.runs[self.schedule.early_runs..]
            .iter()
            .try_for_each(|run| self.execute(run, time, workspace))?;
        self.batches
            .iter()
            .filter(|batch| batch.is_late)
            .try_for_each(|batch| self.compute_forces(batch, time, workspace, rates))
    }
}
