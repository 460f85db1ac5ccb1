//! Evaluates a model at one point, in storage of its own.

use super::jacobian::{BlockJacobian, JacobianMismatch, LinearizationPoint, Scope};
use super::loops::{LoopSolver, SavedLoops};
use super::mechanics::{EarlyOutputs, Mechanics, Violation};
use super::noise::NoiseBuffers;
use super::{CompiledModel, Equations, Held, Workspace};
use crate::error::Result;
use crate::linalg::SavedMatrix;
use crate::stepper::Trial;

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
    pub(super) loops: LoopSolver,
    /// It takes the rates when only outputs are wanted, but some of those read accelerations.
    rates: Vec<f64>,
}

impl Evaluator {
    pub fn new(model: &CompiledModel) -> Self {
        Self {
            workspace: Workspace::new(model),
            has_inputs: false,
            mechanics: None,
            jacobian: None,
            noise: NoiseBuffers::new(model),
            loops: LoopSolver::default(),
            rates: vec![0.0; if model.is_coupled() { model.rate_len() } else { 0 }],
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
        if model.is_coupled() && (model.coupling.is_read || model.has_loops()) {
            let mut rates = std::mem::take(&mut self.rates);
            let result = self.solve_for_rates(model, time, &mut rates);
            self.rates = rates;
            return result;
        }
        model.bounds.clamp(&mut self.workspace.values);
        if model.has_loops() {
            return self.loops.compute_early_outputs(model, time, &mut self.workspace);
        }
        model.execute_all(&model.schedule.runs, time, &mut self.workspace)
    }

    /// Computes the signals that come before the solve for accelerations.
    pub fn compute_early_outputs(&mut self, model: &Equations, time: f64) -> Trial<()> {
        self.ensure_inputs(model);
        model.bounds.clamp(&mut self.workspace.values);
        self.loops.compute_early_outputs(model, time, &mut self.workspace)
    }

    /// Computes every signal and the rates of a model with a solve for accelerations.
    fn solve_for_rates(&mut self, model: &Equations, time: f64, rates: &mut [f64]) -> Trial<()> {
        model.bounds.clamp(&mut self.workspace.values);
        if model.coupling.needs_kkt {
            self.mechanics(model)?;
        }
        let Self { workspace, mechanics, loops, .. } = self;
        loops.solve_early(model, time, workspace)?;
        loops.solve_late(model, workspace, |workspace| {
            model.compute_after_loops(time, workspace)?;
            match mechanics.as_mut().filter(|_| model.coupling.needs_kkt) {
                Some(mechanics) => {
                    mechanics.evaluate(model, time, workspace, rates)?;
                    model.compute_late(time, workspace, rates)
                }
                None => model.compute_free_rates(time, workspace, rates),
            }
        })
    }

    /// Computes every signal and the rates. On success the rates are finite.
    #[inline(always)]
    pub fn evaluate(&mut self, model: &Equations, time: f64, rates: &mut [f64]) -> Trial<()> {
        debug_assert!(self.has_inputs);
        if model.is_coupled() {
            self.solve_for_rates(model, time, rates)?;
            return model.check_finite(rates, &self.workspace);
        }
        if !(model.schedule.runs.is_empty() && model.bounds.is_empty()) {
            self.compute_outputs(model, time)?;
        }
        model.compute_rates(time, &mut self.workspace, rates)
    }

    /// As `evaluate`, but it may leave out the reactions and other signals that no rate depends on.
    #[inline(always)]
    pub fn evaluate_rates(&mut self, model: &Equations, time: f64, rates: &mut [f64]) -> Trial<()> {
        let can_save = if model.is_coupled() {
            model.coupling.needs_kkt
        } else {
            model.schedule.has_idle_runs
        };
        if can_save && !model.has_loops() && !model.has_late_rates() {
            return self.evaluate_only_rates(model, time, rates);
        }
        self.evaluate(model, time, rates)
    }

    fn evaluate_only_rates(
        &mut self,
        model: &Equations,
        time: f64,
        rates: &mut [f64],
    ) -> Trial<()> {
        model.bounds.clamp(&mut self.workspace.values);
        let early = &model.schedule.runs[..model.schedule.early_runs];
        for runs in early.split(|run| run.is_idle) {
            model.execute_all(runs, time, &mut self.workspace)?;
        }
        if !model.is_coupled() {
            return model.compute_rates(time, &mut self.workspace, rates);
        }
        let (mechanics, workspace) = self.mechanics(model)?;
        mechanics.evaluate(model, time, workspace, rates)?;
        model.check_finite(rates, workspace)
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

    /// Finds the blocks only to see that they can be found. A mechanism's matrices have their own.
    pub fn try_blocks(&mut self, model: &Equations, point: LinearizationPoint) -> Trial<()> {
        let found = self.differentiate(model, point).map(drop);
        self.jacobian.take_if(|_| model.has_constraints());
        found
    }

    /// Checks the `curvature` hooks at the point last evaluated.
    pub fn check_curvature(
        &mut self,
        model: &Equations,
        time: f64,
    ) -> Trial<Vec<JacobianMismatch>> {
        match self.mechanics.as_mut().and_then(|mechanics| mechanics.constraints.as_mut()) {
            Some((jacobian, bias)) => bias.check(model, &jacobian.blocks, time, &self.workspace),
            None => Ok(Vec::new()),
        }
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

    /// The mechanics, with what it takes to compute the outputs that it reads.
    pub(super) fn projector(
        &mut self,
        model: &CompiledModel,
    ) -> Result<(&mut Mechanics, EarlyOutputs<'_>)> {
        self.mechanics(model)?;
        let mechanics = self.mechanics.as_mut().expect("`mechanics` has made it");
        Ok((mechanics, EarlyOutputs { workspace: &mut self.workspace, loops: &mut self.loops }))
    }

    /// Takes the drift off the constraints out of the states in the workspace.
    pub fn project(&mut self, model: &Equations, time: f64, is_evaluated: bool) -> Trial<()> {
        let (mechanics, mut outputs) = self.projector(model)?;
        mechanics.project(model, time, &mut outputs, is_evaluated)
    }

    /// Puts the states in the workspace, which may be far off, onto the constraints. It notes in
    /// `held` whether those are redundant, and gives how far off the positions and the velocities were.
    pub fn assemble(
        &mut self,
        model: &CompiledModel,
        held: &mut Held,
        time: f64,
    ) -> Trial<[Violation; 2]> {
        self.ensure_inputs(&Equations::new(model, held));
        let (mechanics, mut outputs) = self.projector(model)?;
        mechanics.assemble(model, held, time, &mut outputs)
    }

    /// Makes later factorisations independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        self.loops.forget_pivots();
        if let Some(mechanics) = &mut self.mechanics {
            mechanics.kkt.forget_pivots();
        }
    }

    pub fn save_pivots(&self) -> Option<SavedMatrix> {
        self.mechanics.as_ref().and_then(|mechanics| mechanics.kkt.save_pivots())
    }

    pub fn save_loop_pivots(&self) -> Option<SavedLoops> {
        self.loops.save_pivots()
    }

    /// Takes the loops' pivots back after `restore_pivots`, and says whether they fit.
    pub fn restore_loop_pivots(
        &mut self,
        model: &CompiledModel,
        saved: Option<&SavedLoops>,
    ) -> bool {
        saved.is_none_or(|saved| self.loops.restore_pivots(model, saved))
    }

    /// Takes saved pivots back, and says whether they fit.
    pub fn restore_pivots(&mut self, model: &CompiledModel, saved: Option<&SavedMatrix>) -> bool {
        self.forget_pivots();
        saved.is_none_or(|saved| {
            self.mechanics(model).is_ok_and(|(mechanics, _)| mechanics.kkt.restore_pivots(saved))
        })
    }
}
