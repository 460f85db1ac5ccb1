//! A model as a stepper sees it.

use super::jacobian::{LinearizationPoint, Scope};
use super::second_order::{SecondOrderMatrix, residual};
use super::{CompiledModel, Context, Equations, Evaluator, FirstOrderMatrix, Matrices};
use crate::error::{Culprit, Error, Result};
use crate::linalg::IterationMatrix;
use crate::object::Level;
use crate::registry::Buffer;
use crate::stepper::{
    Dynamics, JacobianRequest, MatrixCost, PairScalar, SecondOrderDynamics, Setback, Sources,
    StochasticDynamics, Trial, Wiener,
};

/// A model with no more rates than this, whose hooks give every block, has a Jacobian that costs
/// about one Newton iteration. Tuned on the stiff test set.
const MOST_RATES_OF_SLIGHT_COST: usize = 16;

/// All that is needed to evaluate and solve, borrowed for as long as a stepper works.
pub(crate) struct System<'a> {
    pub model: Equations<'a>,
    pub evaluator: &'a mut Evaluator,
    pub matrices: &'a mut Matrices,
    noise: &'a mut Wiener,
}

impl<'a> System<'a> {
    /// Splits a context into what evaluations read, and the time and states that a step writes.
    #[inline]
    pub fn bind(
        model: &'a CompiledModel,
        context: &'a mut Context,
        evaluator: &'a mut Evaluator,
        matrices: &'a mut Matrices,
    ) -> (Self, &'a mut f64, &'a mut [f64]) {
        let Context { time, registry, held, noise } = context;
        let model = Equations::new(model, held);
        evaluator.ensure_inputs(&model);
        (Self { model, evaluator, matrices, noise }, time, registry.buffer_mut(Buffer::State))
    }

    fn second_order_matrix(&mut self) -> &mut SecondOrderMatrix {
        self.matrices.second_order.as_mut().expect("`second_order` has made it")
    }
}

impl Dynamics for System<'_> {
    fn trial_states(&mut self) -> &mut [f64] {
        self.evaluator.workspace.states_mut(&self.model)
    }

    fn evaluate(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        self.evaluator.evaluate(&self.model, time, rates)
    }

    fn evaluate_rates(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        self.evaluator.evaluate_rates(&self.model, time, rates)
    }

    fn project(&mut self, time: f64, is_evaluated: bool) -> Trial<()> {
        self.evaluator.project(&self.model, time, is_evaluated)
    }

    fn explain(&self, setback: Setback) -> Error {
        self.model.explain(setback)
    }

    fn rate_owner(&self, rate: usize) -> Culprit {
        self.model.rate_culprit(rate)
    }

    fn pairs(&self) -> &[PairScalar] {
        self.evaluator.mechanics.as_ref().map_or(&[], |mechanics| &mechanics.pairs)
    }

    fn prepare_pairs(&mut self) -> Result<()> {
        self.evaluator.mechanics(&self.model).map(drop)
    }

    fn constraint_rows(&self) -> usize {
        self.model.coupling.row_count()
    }

    fn second_order(&mut self) -> Result<&mut dyn SecondOrderDynamics> {
        self.matrices.second_order(&self.model, self.evaluator)?;
        Ok(self)
    }

    fn prepare_matrix(&mut self) -> Result<&mut IterationMatrix> {
        Ok(&mut self.matrices.first_order(&self.model, self.evaluator)?.matrix)
    }

    fn update_jacobian(&mut self, request: JacobianRequest) -> Trial<()> {
        let JacobianRequest { time, rates, typical, is_rough, time_partial } = request;
        let (time_room, time_partial) = time_partial.unzip();
        let point = LinearizationPoint { time, rates, typical, time_room };
        let matrix = self.matrices.first_order(&self.model, self.evaluator)?;
        let scope = if is_rough { Scope::Newton } else { Scope::Rates };
        matrix.update(&self.model, self.evaluator, (point, scope), time_partial)
    }

    fn matrix_cost(&self) -> MatrixCost {
        let jacobian = self.evaluator.jacobian.as_ref();
        let has_hooks = jacobian.is_some_and(|jacobian| !jacobian.is_differenced());
        let is_tiny =
            !self.model.is_implicit() && self.model.rate_len() <= MOST_RATES_OF_SLIGHT_COST;
        match self.matrices.first_order.as_deref() {
            // The constraints' higher derivatives take some twenty evaluations.
            _ if self.model.has_constraints() => MatrixCost::High,
            Some(FirstOrderMatrix { matrix, .. }) if matrix.is_costly() => MatrixCost::High,
            _ if has_hooks && is_tiny => MatrixCost::Slight,
            _ => MatrixCost::Moderate,
        }
    }
}

impl SecondOrderDynamics for System<'_> {
    fn multipliers(&self) -> &[f64] {
        let solved = &self.evaluator.signals()[self.model.schedule.solved.clone()];
        solved.get(self.model.rate_len()..).unwrap_or_default()
    }

    fn residual(
        &mut self,
        time: f64,
        typical: Option<f64>,
        unknowns: &[f64],
        out: &mut [f64],
    ) -> Trial<()> {
        let matrix = self.matrices.second_order(&self.model, self.evaluator)?;
        let compliance = matrix.kkt().compliance();
        residual(&self.model, self.evaluator, (time, typical), compliance, unknowns, out)
    }

    fn update_matrix(
        &mut self,
        time: f64,
        typical: f64,
        unknowns: &[f64],
        is_geometric: bool,
    ) -> Trial<()> {
        let (rates, multipliers) = unknowns.split_at(self.model.rate_len());
        let point = LinearizationPoint { time, rates, time_room: None, typical };
        let matrix = self.matrices.second_order(&self.model, self.evaluator)?;
        matrix.update(&self.model, self.evaluator, point, is_geometric.then_some(multipliers))
    }

    fn factor(&mut self, mass_weight: f64, position_weight: f64) -> Trial<()> {
        self.second_order_matrix().kkt().factor(mass_weight, position_weight)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.second_order_matrix().kkt().solve(vector);
    }

    fn violation(&self, rows: &[f64], speed_weight: f64) -> f64 {
        let squares = self.model.coupling.constraints.iter().map(|constraint| {
            let weight = if constraint.level == Level::Velocity { speed_weight } else { 1.0 };
            rows[constraint.rows.clone()].iter().map(|row| (weight * row).powi(2)).sum::<f64>()
        });
        squares.sum::<f64>().sqrt().abs()
    }

    fn mass_times(&mut self, vector: &[f64], product: &mut [f64]) {
        if let Some(mechanics) = &self.evaluator.mechanics {
            mechanics.mass.multiply(vector, product);
        }
    }

    fn add_constraint_rows(&mut self, position_weight: f64, vector: &[f64], rows: &mut [f64]) {
        let mechanics = self.evaluator.mechanics.as_ref();
        if let Some(jacobian) = mechanics.and_then(|mechanics| mechanics.constraint_jacobian())
            && let Some(matrix) = &mut self.matrices.second_order
        {
            matrix.kkt().add_constraint_rows(jacobian, position_weight, vector, rows);
        }
    }

    fn velocity_correction(&mut self, time: f64, correction: &mut [f64]) -> Trial<()> {
        let (mechanics, mut outputs) = self.evaluator.projector(&self.model)?;
        mechanics.velocity_correction(&self.model, time, &mut outputs, correction)
    }
}

impl StochasticDynamics for System<'_> {
    fn sources(&self) -> &Sources {
        &self.model.noise.sources
    }

    fn wiener(&mut self) -> &mut Wiener {
        self.noise
    }

    fn evaluate_outputs(&mut self, time: f64) -> Trial<()> {
        self.evaluator.compute_outputs(&self.model, time)
    }

    fn diffusion(
        &mut self,
        time: f64,
        chart: Option<(&[f64], &[f64])>,
        tangents: &mut [f64],
    ) -> Trial<()> {
        let Evaluator { workspace, noise, .. } = &mut *self.evaluator;
        noise.compute(&self.model, time, workspace)?;
        noise.finish(&self.model, &workspace.values, chart, tangents);
        Ok(())
    }
}
