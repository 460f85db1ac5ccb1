//! Evaluates a model at one point, in storage of its own.

use super::jacobian::{BlockJacobian, LinearizationPoint, Scope};
use super::mechanics::Mechanics;
use super::noise::NoiseBuffers;
use super::{CompiledModel, Equations, Held, Workspace};
use crate::error::Result;
use crate::linalg::SavedMatrix;
use crate::stepper::{Setback, Trial};

/// Scratch for evaluations: nothing in it is state of the run, and the step, the observers and the
/// guards each have one, so that looking at a run cannot disturb it.
///
/// Only the pivots of its solves outlast an evaluation, and they move only last bits.
#[derive(Clone)]
pub(crate) struct Evaluator {
    pub workspace: Workspace,
    /// The workspace has the context's constant inputs.
    has_inputs: bool,
    /// These two are made when first needed, so an explicit run pays nothing for them.
    pub(super) mechanics: Option<Box<Mechanics>>,
    pub(super) jacobian: Option<Box<BlockJacobian>>,
    pub(super) noise: NoiseBuffers,
}

impl Evaluator {
    pub fn new(model: &CompiledModel) -> Self {
        Self {
            workspace: Workspace::new(model),
            has_inputs: false,
            mechanics: None,
            jacobian: None,
            noise: NoiseBuffers::new(model),
        }
    }

    /// The values of all signals at the point last evaluated.
    pub fn signals(&self) -> &[f64] {
        &self.workspace.values
    }

    /// Says that the context's constant inputs may have changed.
    pub fn forget_inputs(&mut self) {
        self.has_inputs = false;
    }

    /// Copies the constant inputs, unless it has them already.
    #[inline]
    pub fn ensure_inputs(&mut self, model: &Equations) {
        if !std::mem::replace(&mut self.has_inputs, true) {
            self.workspace.load_inputs(model, model.held);
        }
    }

    /// Computes every signal, for the states in the workspace.
    pub fn compute_outputs(&mut self, model: &Equations, time: f64) -> Trial<()> {
        debug_assert!(self.has_inputs);
        model.bounds.clamp(&mut self.workspace.values);
        if model.is_coupled() {
            let (mechanics, workspace) = self.mechanics(model)?;
            return mechanics.evaluate(model, time, workspace);
        }
        model.execute_all(&model.schedule.runs, time, &mut self.workspace)
    }

    /// Computes every signal and the rates. On success the rates are finite.
    #[inline(always)]
    pub fn evaluate(&mut self, model: &Equations, time: f64, rates: &mut [f64]) -> Trial<()> {
        debug_assert!(self.has_inputs);
        if model.is_coupled() {
            self.compute_outputs(model, time)?;
            rates.copy_from_slice(&self.signals()[model.schedule.solved.start..][..rates.len()]);
            return model.check_finite(rates, &self.workspace);
        }
        if !(model.schedule.runs.is_empty() && model.bounds.is_empty()) {
            self.compute_outputs(model, time)?;
        }
        model.compute_rates(time, &mut self.workspace, rates)
    }

    /// Fills a registry's diffusion buffer with what the hooks write at the point last evaluated.
    pub fn publish_noise(&mut self, model: &Equations, time: f64, buffer: &mut [f64]) -> Trial<()> {
        self.noise.compute(model, time, &mut self.workspace)?;
        self.noise.publish(model, buffer);
        Ok(())
    }

    /// Finds every object's blocks of the Jacobian, at the point last evaluated.
    pub fn differentiate(
        &mut self,
        model: &Equations,
        point: LinearizationPoint,
    ) -> Trial<&mut BlockJacobian> {
        let (jacobian, workspace) = self.jacobian(model)?;
        jacobian.fill(model, workspace, point, Scope::All)?;
        Ok(jacobian)
    }

    /// The blocks that were last found, and the workspace that they are taken from.
    pub fn jacobian(&mut self, model: &CompiledModel) -> Result<(&mut BlockJacobian, &Workspace)> {
        let jacobian = match &mut self.jacobian {
            Some(jacobian) => jacobian,
            empty => empty.insert(Box::new(BlockJacobian::new(model)?)),
        };
        Ok((jacobian, &self.workspace))
    }

    pub(super) fn mechanics(
        &mut self,
        model: &CompiledModel,
    ) -> Result<(&mut Mechanics, &mut Workspace)> {
        let mechanics = match &mut self.mechanics {
            Some(mechanics) => mechanics,
            empty => empty.insert(Box::new(Mechanics::new(model)?)),
        };
        Ok((mechanics, &mut self.workspace))
    }

    /// Puts the states in the workspace, which may be far off, onto the constraints. It notes in
    /// `held` whether those are redundant, and if `warns` it says when the states have moved.
    pub fn assemble(
        &mut self,
        model: &CompiledModel,
        held: &mut Held,
        time: f64,
        warns: bool,
    ) -> Trial<()> {
        self.ensure_inputs(&Equations::new(model, held));
        let (mechanics, workspace) = self.mechanics(model)?;
        let assembled = mechanics.assemble_positions(&Equations::new(model, held), time, workspace);
        let (positions, is_redundant) = assembled.map_err(Setback::unavoidable)?;
        held.has_redundant_constraints = is_redundant;
        let velocities =
            mechanics.project_velocities(&Equations::new(model, held), time, workspace)?;
        if warns {
            positions.warn_if_large(model, time, "positions");
            velocities.warn_if_large(model, time, "velocities");
        }
        Ok(())
    }

    /// Makes later factorisations independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        if let Some(mechanics) = &mut self.mechanics {
            mechanics.kkt.forget_pivots();
        }
    }

    pub fn save_pivots(&self) -> Option<SavedMatrix> {
        self.mechanics.as_ref().and_then(|mechanics| mechanics.kkt.save_pivots())
    }

    /// Takes saved pivots back, and says whether they fit.
    pub fn restore_pivots(&mut self, model: &CompiledModel, saved: Option<&SavedMatrix>) -> bool {
        self.forget_pivots();
        saved.is_none_or(|saved| {
            self.mechanics(model).is_ok_and(|(mechanics, _)| mechanics.kkt.restore_pivots(saved))
        })
    }
}
