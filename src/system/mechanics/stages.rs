//! The parts of an evaluation that come before and after the solve for accelerations.

use crate::linalg::all_finite;
use crate::stepper::{PairScalar, Trial};
use crate::system::{Equations, Workspace};

impl Equations<'_> {
    /// Computes the outputs that need no solve, and each rate with the force in the place of an acceleration.
    /// Those of late batches are right only for members that read nothing late.
    pub fn compute_early(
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

    pub fn compute_early_outputs(&self, time: f64, workspace: &mut Workspace) -> Trial<()> {
        self.execute_all(&self.schedule.runs[..self.schedule.early_runs], time, workspace)
    }

    /// Computes what depends on the accelerations and multipliers in the workspace.
    pub fn compute_late(
        &self,
        time: f64,
        workspace: &mut Workspace,
        rates: &mut [f64],
    ) -> Trial<()> {
        self.execute_all(&self.schedule.runs[self.schedule.early_runs..], time, workspace)?;
        self.batches
            .iter()
            .filter(|batch| batch.is_late)
            .try_for_each(|batch| self.compute_forces(batch, time, workspace, rates))
    }
}
