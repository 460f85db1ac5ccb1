//! Solves for the accelerations and multipliers, with the constraints differentiated to index 1:
//!
//! ```text
//! M a − Cqᵀ λ = f
//!   − Cq a    = the bias, which is C″ at a = 0
//! ```
//!
//! See Hairer and Wanner, Solving Ordinary Differential Equations II, section VII.1.

use super::bias::ConstraintBias;
use super::constraint_jacobian::ConstraintJacobian;
use super::{KktMatrix, Regularisation};
use crate::error::Result;
use crate::stepper::{PairScalar, Trial};
use crate::system::{CompiledModel, Equations, SparseMass, Workspace};

/// The ε of the solves for accelerations and of the projections, if constraints are redundant.
const REDUNDANT: Regularisation = Regularisation { of_heaviest: 1e-9, of_own: 1e-13 };
/// With a greater ratio of masses, iterative refinement can no longer take that ε out.
pub(super) const MOST_MASS_RATIO: f64 = 0.2 / REDUNDANT.of_own;
/// A solve is refined until about this relative error is left.
const REFINED: f64 = 1e-12;

/// How a projection treats a joint's coordinate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It moves with the bodies, as it has no mass.
    Free,
    /// It first takes the value that the bodies give it, so that its old one is no violation.
    Follows,
    /// The bodies move to meet it.
    Fixed,
}

/// Each evaluator has its own, so that sampling cannot change a run's pivots.
#[derive(Clone)]
pub(crate) struct Mechanics {
    pub pairs: Vec<PairScalar>,
    pub mass: SparseMass,
    /// These are there if the model has constraints.
    pub constraints: Option<(ConstraintJacobian, ConstraintBias)>,
    pub kkt: KktMatrix,
    /// These three have a scalar for each rate, and then for each constraint row.
    pub(super) unknowns: Vec<f64>,
    pub(super) right_side: Vec<f64>,
    pub(super) residual: Vec<f64>,
    pub(super) states: Vec<f64>,
    /// There is one for each coordinate. Outside an assembly they are all free.
    pub(super) roles: Vec<Role>,
    /// These two are scratch for an assembly: the states that it starts from, and which brakes have let go.
    pub(super) start: Vec<f64>,
    pub(super) is_released: Vec<bool>,
}

impl Mechanics {
    pub fn new(model: &CompiledModel) -> Result<Self> {
        let (pairs, mass, rows) = (
            model.pair_scalars(),
            SparseMass::without_positions(model),
            model.coupling.row_count(),
        );
        let constraints = if rows > 0 {
            let jacobian = ConstraintJacobian::new(model, &pairs)?;
            let bias = ConstraintBias::new(model, &jacobian.blocks);
            Some((jacobian, bias))
        } else {
            None
        };
        let kkt = KktMatrix::new(
            model,
            &pairs,
            &mass,
            constraints.as_ref().map(|(jacobian, _)| jacobian),
            (Vec::new(), 0),
        );
        let (zeros, coordinates) =
            (vec![0.0; model.rate_len() + rows], model.coupling.coordinates.len());
        Ok(Self {
            pairs,
            mass,
            constraints,
            kkt,
            unknowns: zeros.clone(),
            residual: zeros.clone(),
            right_side: zeros,
            states: vec![0.0; model.state_len()],
            roles: vec![Role::Free; coordinates],
            start: vec![0.0; if coordinates > 0 { model.state_len() } else { 0 }],
            is_released: vec![false; coordinates],
        })
    }

    pub fn constraint_jacobian(&self) -> Option<&ConstraintJacobian> {
        self.constraints.as_ref().map(|(jacobian, _)| jacobian)
    }

    /// Takes the mass and Cq at the point whose early outputs `workspace` holds.
    pub fn linearise(&mut self, model: &Equations, time: f64, workspace: &Workspace) -> Trial<()> {
        self.mass.update(model, &workspace.values);
        self.mass.fix_coordinates(self.roles.iter().map(|&role| role == Role::Fixed));
        self.constraints
            .as_mut()
            .map_or(Ok(()), |(jacobian, _)| jacobian.update(model, time, workspace))
    }

    pub(super) fn factor(
        &mut self,
        model: &Equations,
        regularisation: Regularisation,
    ) -> Trial<()> {
        let jacobian = self.constraints.as_ref().map(|(jacobian, _)| jacobian);
        self.kkt.update(model, &self.mass, jacobian, [&[]; 3], regularisation);
        self.kkt.factor(1.0, 1.0)
    }

    /// Solves for `right_side`, into `unknowns`. Iterative refinement takes out what ε and a large
    /// ratio of masses have cost.
    pub(super) fn solve(&mut self, model: &Equations) {
        self.unknowns.copy_from_slice(&self.right_side);
        self.kkt.solve(&mut self.unknowns);
        let loss = match model.held.has_redundant_constraints {
            true => (REDUNDANT.of_own * self.kkt.masses.ratio()).clamp(REDUNDANT.of_heaviest, 0.2),
            false => self.kkt.rounding_error(),
        };
        let mut error = loss;
        while error > REFINED {
            self.find_residual(model);
            self.kkt.solve(&mut self.residual);
            self.unknowns
                .iter_mut()
                .zip(&self.residual)
                .for_each(|(unknown, change)| *unknown += change);
            error *= loss;
        }
    }

    /// Writes what `unknowns` leave of `right_side`, in the equations without ε.
    pub(super) fn find_residual(&mut self, model: &Equations) {
        self.residual.copy_from_slice(&self.right_side);
        let (forces, rows) = self.residual.split_at_mut(model.rate_len());
        self.mass.add_product(-1.0, &self.unknowns, forces);
        self.pairs.iter().for_each(|pair| forces[pair.position] = 0.0);
        if let Some((jacobian, _)) = &self.constraints {
            jacobian.add_forces(&self.unknowns[forces.len()..], forces);
            rows.iter_mut()
                .enumerate()
                .for_each(|(row, side)| *side += jacobian.row_times(row, &self.unknowns));
        }
    }

    /// Finds the accelerations and multipliers, from the forces in `right_side`.
    fn accelerate(&mut self, model: &Equations, time: f64, workspace: &Workspace) -> Trial<()> {
        let rates = model.rate_len();
        self.linearise(model, time, workspace)?;
        if let Some((jacobian, bias)) = &mut self.constraints {
            bias.follow(&self.pairs, &self.right_side[..rates], &workspace.values);
            bias.differentiate_rows(model, &jacobian.blocks, time, workspace)?;
            for constraint in &model.coupling.constraints {
                let sides = &mut self.right_side[rates..][constraint.rows.clone()];
                for (side, offset) in sides.iter_mut().zip(constraint.offset..) {
                    *side = bias.of_row(model, constraint, offset);
                }
            }
        }
        self.factor(model, regularisation_of(model))?;
        self.solve(model);
        self.pairs
            .iter()
            .for_each(|pair| self.unknowns[pair.position] = self.right_side[pair.position]);
        Ok(())
    }

    /// Takes an evaluation whose early outputs `workspace` holds up to the late ones. It leaves the
    /// accelerations, and then the multipliers, there at `schedule.solved`.
    pub fn evaluate(
        &mut self,
        model: &Equations,
        time: f64,
        workspace: &mut Workspace,
        rates: &mut [f64],
    ) -> Trial<()> {
        model.compute_early_forces(
            time,
            workspace,
            &self.pairs,
            &mut self.right_side[..rates.len()],
        )?;
        self.accelerate(model, time, workspace)?;
        workspace.values[model.schedule.solved.clone()].copy_from_slice(&self.unknowns);
        rates.copy_from_slice(&self.unknowns[..rates.len()]);
        Ok(())
    }
}

pub(super) fn regularisation_of(model: &Equations) -> Regularisation {
    if model.held.has_redundant_constraints { REDUNDANT } else { Regularisation::NONE }
}
