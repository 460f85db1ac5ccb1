//! The residual and the matrix that second-order steppers iterate with.
//!
//! The residual is f + Cqᵀλ − M a over the velocities and first-order states, and then C.

use serde::{Deserialize, Serialize};

use super::jacobian::{Assembly, LinearizationPoint, Scope};
use super::mechanics::{
    ConstraintHessian, EarlyOutputs, KktMatrix, Mechanics, Regularisation, SavedKkt,
};
use super::{CompiledModel, Equations, Evaluator};
use crate::error::Result;
use crate::stepper::Trial;

/// Redundant rows give way by this times the acceleration that they hold. That is too little to
/// see, but it bounds the multipliers that rounding would otherwise drive against each other.
const REDUNDANT: Regularisation = Regularisation { of_heaviest: 1e-13, of_own: 1e-20 };

/// With up to so many constraint rows, as in a model that runs in real time, the matrix with the
/// geometric stiffness is made in advance, so that no step allocates. It takes a third of the memory.
const MOST_ROWS_MADE_IN_ADVANCE: usize = 300;

#[derive(Clone)]
pub(crate) struct SecondOrderMatrix {
    plain: KktMatrix,
    /// The geometric stiffness of a model with constraints, and the matrix with it. That joins the
    /// bodies to each other, which makes the factors several times as costly.
    geometric: Option<Box<(ConstraintHessian, KktMatrix)>>,
    /// The last update has filled that one.
    is_geometric: bool,
    /// The derivatives of the forces, the first-order rates and the early loops' residuals.
    forces: Assembly,
    /// The diagonal of the algebraic unknowns' rows.
    loop_diagonal: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSecondOrder {
    saddles: Vec<SavedKkt>,
    in_use: usize,
}

impl SecondOrderMatrix {
    #[cold]
    pub fn new(model: &CompiledModel, evaluator: &mut Evaluator) -> Result<Box<Self>> {
        // Constraints bring a block Jacobian of their own, which then serves the forces too.
        let chain = match evaluator.mechanics(model)?.0.constraint_jacobian() {
            Some(constraints) => constraints.blocks.chain.clone(),
            None => evaluator.jacobian(model)?.0.chain.clone(),
        };
        let (mechanics, _) = evaluator.mechanics(model)?;
        let pairs = &mechanics.pairs;
        let mut is_position = vec![false; model.rate_len()];
        pairs.iter().for_each(|pair| is_position[pair.position] = true);
        let rates = (0..model.rate_len()).filter(|&rate| !is_position[rate]);
        let mut rows: Vec<_> = rates.map(|rate| (rate, chain.rate_nodes().start + rate)).collect();
        let (first, loops) = (model.first_loop_unknown(), &model.loops);
        let early = loops.scalars[..loops.early_len].iter();
        rows.extend((first..).zip(early.map(|scalar| chain.signal_node(scalar.source))));
        let forces = Assembly::new(&chain, rows.iter().map(|&(_, node)| node))?;
        let mut places = forces.rows.places();
        places.iter_mut().for_each(|(row, _)| *row = rows[*row as usize].0 as u32);
        // A late unknown counts as constant, as the accelerations that it follows do.
        let is_own = |at: usize| loops.scalars[at].is_torn || at >= loops.early_len;
        let loop_diagonal = (0..loops.scalars.len()).map(|at| -f64::from(is_own(at))).collect();
        places.extend((first as u32..model.unknown_len() as u32).map(|row| (row, row)));

        let (constraints, border) = (mechanics.constraint_jacobian(), loops.scalars.len());
        let plain = KktMatrix::new(model, pairs, &mechanics.mass, constraints, (places, border));
        let mut made = Self { plain, geometric: None, is_geometric: false, forces, loop_diagonal };
        if model.coupling.row_count() <= MOST_ROWS_MADE_IN_ADVANCE {
            made.make_geometric(model, mechanics);
        }
        Ok(Box::new(made))
    }

    fn make_geometric(&mut self, model: &CompiledModel, mechanics: &Mechanics) {
        let (None, Some(jacobian)) = (&self.geometric, mechanics.constraint_jacobian()) else {
            return;
        };
        let (pairs, border) = (&mechanics.pairs, self.loop_diagonal.len());
        let hessian = ConstraintHessian::new(model, pairs, jacobian, false);
        let own = &self.plain.places()[..self.forces.entries().len() + border];
        let places = [own, &hessian.places].concat();
        let matrix =
            KktMatrix::new(model, pairs, &mechanics.mass, Some(jacobian), (places, border));
        self.geometric = Some(Box::new((hessian, matrix)));
    }

    /// The variant that the last update filled.
    pub(super) fn kkt(&mut self) -> &mut KktMatrix {
        match &mut self.geometric {
            Some(geometric) if self.is_geometric => &mut geometric.1,
            _ => &mut self.plain,
        }
    }

    /// Takes M, Cq and the forces' derivatives at the point of the last residual. With
    /// `multipliers` it adds the geometric stiffness.
    pub(super) fn update(
        &mut self,
        model: &Equations,
        evaluator: &mut Evaluator,
        point: LinearizationPoint,
        multipliers: Option<&[f64]>,
    ) -> Trial<()> {
        if !model.has_constraints() {
            self.forces.compute(&evaluator.differentiate(model, point)?.values);
        }
        let (mechanics, workspace) = evaluator.mechanics(model)?;
        self.is_geometric = false;
        if multipliers.is_some() {
            self.make_geometric(model, mechanics);
        }
        let (mut matrix, mut stiffness) = (&mut self.plain, &[][..]);
        if let Some((constraints, bias)) = &mut mechanics.constraints {
            self.forces.compute(constraints.all_blocks(model, workspace, point)?);
            if let Some(((hessian, stiffened), multipliers)) =
                self.geometric.as_deref_mut().zip(multipliers)
            {
                let parts = (&mechanics.pairs[..], constraints, bias);
                hessian.update(
                    model,
                    parts,
                    (point.time, workspace),
                    (point.rates, multipliers),
                )?;
                (matrix, stiffness, self.is_geometric) = (stiffened, &hessian.values, true);
            }
        }
        let regularisation =
            if model.held.has_redundant_constraints { REDUNDANT } else { Regularisation::NONE };
        matrix.update(
            model,
            &mechanics.mass,
            mechanics.constraint_jacobian(),
            [self.forces.entries(), &self.loop_diagonal, stiffness],
            regularisation,
        );
        Ok(())
    }

    pub(super) fn forget_pivots(&mut self) {
        self.plain.forget_pivots();
        self.geometric.iter_mut().for_each(|geometric| geometric.1.forget_pivots());
    }

    pub(super) fn save(&self) -> SavedSecondOrder {
        let geometric = self.geometric.iter().map(|geometric| geometric.1.save(self.is_geometric));
        SavedSecondOrder {
            saddles: [self.plain.save(!self.is_geometric)].into_iter().chain(geometric).collect(),
            in_use: usize::from(self.is_geometric),
        }
    }

    /// Takes back what `save` gave, and says whether it fits.
    pub(super) fn restore(
        &mut self,
        model: &CompiledModel,
        mechanics: &Mechanics,
        saved: &SavedSecondOrder,
    ) -> bool {
        self.is_geometric = saved.in_use == 1;
        match &saved.saddles[..] {
            [plain] => saved.in_use == 0 && self.plain.restore(plain),
            [plain, geometric] if saved.in_use < 2 => {
                self.make_geometric(model, mechanics);
                self.plain.restore(plain)
                    && self.geometric.as_mut().is_some_and(|own| own.1.restore(geometric))
            }
            _ => false,
        }
    }
}

/// Writes the residual at the evaluator's trial states. With a `typical` size it also finds the
/// blocks for a matrix that follows. `compliance` is the regularisation of each constraint row.
pub(super) fn residual(
    model: &Equations,
    evaluator: &mut Evaluator,
    (time, typical): (f64, Option<f64>),
    compliance: &[f64],
    unknowns: &[f64],
    residual: &mut [f64],
) -> Trial<()> {
    let (mechanics, EarlyOutputs { workspace, loops }) = evaluator.projector(model)?;
    let (rates, multipliers) = unknowns.split_at(model.rate_len());
    let (forces, violations) = residual.split_at_mut(rates.len());
    model.bounds.clamp(&mut workspace.values);
    loops.solve_early(model, time, workspace)?;
    loops.solve_late(model, workspace, |workspace| {
        model.compute_after_loops(time, workspace)?;
        if model.loops.early_len < model.loops.scalars.len() {
            workspace.values[model.schedule.solved.clone()].copy_from_slice(unknowns);
            model.execute_all(
                &model.schedule.runs[model.schedule.early_runs..],
                time,
                workspace,
            )?;
        }
        Ok(())
    })?;
    model.compute_early_forces(time, workspace, &mechanics.pairs, forces)?;
    if model.has_late_rates() {
        workspace.values[model.schedule.solved.clone()].copy_from_slice(unknowns);
        model.compute_late(time, workspace, forces)?;
    }
    match (&mut mechanics.constraints, typical) {
        (Some((constraints, _)), Some(typical)) => {
            let point = LinearizationPoint { time, rates, time_room: None, typical };
            constraints.update_within(model, workspace, point, Scope::All)?;
            mechanics.mass.update(model, &workspace.values);
        }
        _ => mechanics.linearise(model, time, workspace)?,
    }
    if let Some(constraints) = mechanics.constraint_jacobian() {
        constraints.add_forces(multipliers, forces);
    }
    mechanics.mass.add_product(-1.0, unknowns, forces);
    mechanics.pairs.iter().for_each(|pair| forces[pair.position] = 0.0);
    for constraint in &model.coupling.constraints {
        let is_active = model.is_active(constraint);
        for (row, value) in constraint.rows.clone().zip(&workspace.values[constraint.offset..]) {
            violations[row] = f64::from(is_active) * value;
            if !is_active || model.held.has_redundant_constraints {
                violations[row] += compliance[row] * multipliers[row];
            }
        }
    }
    model.check_finite(forces, workspace)
}
