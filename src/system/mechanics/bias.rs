//! The constraint bias: derivatives of the residuals along the motion at constant velocities.
//!
//! They go through the objects by the chain rule. For outputs y of inputs u,
//!
//! ```text
//! y′ = J u′        y″ = J u″ + H(u′, u′)
//! ```
//!
//! where J is the object's Jacobian and H its curvature, from its hook or from differences of that
//! object alone. No term is a difference of positions, so an offset from the origin costs no digits.

use std::collections::BTreeSet;

use super::path::{PathDifferencer, Subject};
use crate::base::difference::{CENTRAL, power_of_two_below};
use crate::linalg::all_finite;
use crate::object::store::Call;
use crate::object::{Level, Line};
use crate::registry::UnitQuaternionPolicy;
use crate::stepper::{PairScalar, Trial};
use crate::system::jacobian::{BlockJacobian, JacobianMismatch};
use crate::system::{
    CompiledModel, ConstraintRows, Equations, JacobianPolicy, Run, Work, Workspace,
};

/// One run of the schedule.
#[derive(Clone)]
struct Stage {
    run: usize,
    /// What `CompiledModel::copied_scalars` gives.
    copied: Option<Vec<u32>>,
    /// A later stage reads its first derivatives, or a constraint on a speed does.
    are_slopes_read: bool,
}

fn stages(model: &CompiledModel) -> Vec<Stage> {
    let (schedule, runs) = (&model.schedule, &model.schedule.runs);
    let feeding = || runs.iter().enumerate().filter(|(_, run)| run.feeds_constraints);
    let inputs = feeding().flat_map(|(_, run)| {
        let rows = schedule.table[run.rows.clone()].chunks_exact(run.row_len.max(1));
        rows.flat_map(|row| &row[if run.work == Work::Sum { 0 } else { 2 }..])
    });
    let on_speeds = model.coupling.constraints.iter().filter(|own| own.level == Level::Velocity);
    let mut is_read = vec![false; runs.len()];
    for offset in inputs.map(|&offset| offset as usize).chain(on_speeds.map(|own| own.offset)) {
        let run = runs.partition_point(|run| run.out.end <= offset);
        if runs.get(run).is_some_and(|run| run.out.contains(&offset)) {
            is_read[run] = true;
        }
    }
    let stage = |(index, run)| Stage {
        run: index,
        copied: model.copied_scalars(run),
        are_slopes_read: is_read[index],
    };
    feeding().map(stage).collect()
}

#[derive(Clone)]
pub(crate) struct ConstraintBias {
    /// The rate of each tangent along the motion, on which the time also runs.
    pub direction: Vec<f64>,
    /// These two are the first and the second derivative of each node of the chain.
    slopes: Vec<f64>,
    bends: Vec<f64>,
    first_signal: usize,
    /// The runs on the way to the constraints.
    stages: Vec<Stage>,
    differencer: PathDifferencer,
    /// It has room for a state with a policy, and its tangent.
    scratch: Vec<f64>,
    spill: Vec<f64>,
}

impl ConstraintBias {
    pub fn new(model: &CompiledModel, blocks: &BlockJacobian) -> Self {
        let feeding = model.schedule.runs.iter().filter(|run| run.feeds_constraints);
        let end = feeding.map(|run| run.out.end).fold(model.constants.end, usize::max);
        let nodes = vec![0.0; blocks.chain.signal_node(end)];
        let curved = model.geometry.curved().map(|(run, _)| run.states.len() + run.tangents.len());
        Self {
            direction: vec![0.0; model.rate_len()],
            slopes: nodes.clone(),
            bends: nodes,
            first_signal: blocks.chain.signal_node(0),
            stages: stages(model),
            differencer: PathDifferencer::default(),
            scratch: vec![0.0; curved.max().unwrap_or(0)],
            spill: Vec::new(),
        }
    }

    /// Sets the direction in which velocities stay, positions move at those in `states`, and all
    /// else at its `rates`.
    pub fn follow(&mut self, pairs: &[PairScalar], rates: &[f64], states: &[f64]) {
        self.direction.copy_from_slice(rates);
        for pair in pairs {
            self.direction[pair.position] = states[pair.speed];
            self.direction[pair.velocity] = 0.0;
        }
    }

    /// The first derivative of a scalar of the workspace, after `differentiate`.
    pub fn slope(&self, offset: usize) -> f64 {
        self.slopes[self.first_signal + offset]
    }

    /// What is left of the derivative that a row keeps at zero, when the velocities do not change.
    #[inline]
    pub fn of_row(&self, model: &Equations, constraint: &ConstraintRows, offset: usize) -> f64 {
        match constraint.level {
            _ if !model.is_active(constraint) => 0.0,
            Level::Position => self.bends[self.first_signal + offset],
            Level::Velocity => self.slope(offset),
        }
    }

    /// `blocks` has the derivatives on the way to the constraints, at the point that `workspace` holds.
    pub fn differentiate(
        &mut self,
        model: &Equations,
        blocks: &BlockJacobian,
        time: f64,
        workspace: &Workspace,
    ) -> Trial<()> {
        self.propagate(model, blocks, (time, workspace), true)
    }

    /// Does as much of `differentiate` as `of_row` needs.
    pub fn differentiate_rows(
        &mut self,
        model: &Equations,
        blocks: &BlockJacobian,
        time: f64,
        workspace: &Workspace,
    ) -> Trial<()> {
        self.propagate(model, blocks, (time, workspace), false)
    }

    fn propagate(
        &mut self,
        model: &Equations,
        blocks: &BlockJacobian,
        (time, workspace): (f64, &Workspace),
        wants_all_slopes: bool,
    ) -> Trial<()> {
        let (chain, first) = (&blocks.chain, self.first_signal);
        self.slopes[..self.direction.len()].copy_from_slice(&self.direction);
        self.differentiate_states(model, blocks, &workspace.values);
        for index in 0..self.stages.len() {
            let stage = &self.stages[index];
            let run = &model.schedule.runs[stage.run];
            let nodes = first + run.out.start..first + run.out.end;
            // The chain reads a copy's originals, so only `curvature` hooks need anything of it.
            if let Some(copied) = &stage.copied {
                let (states, own) = self.slopes[first..nodes.end].split_at_mut(run.out.start);
                let rows = model.schedule.table[run.rows.clone()].chunks_exact(run.row_len);
                for (row, own) in rows.zip(own.chunks_exact_mut(run.out_len)) {
                    let states = &states[row[1] as usize..];
                    own.iter_mut().zip(copied).for_each(|(own, &at)| *own = states[at as usize]);
                }
                continue;
            }
            if wants_all_slopes || stage.are_slopes_read {
                self.slopes[nodes.clone()].fill(0.0);
                chain.forward_over(nodes.clone(), &blocks.values, &mut self.slopes);
            }
            self.bend_outputs(model, run, (time, workspace), model.jacobian_policy)?;
            chain.forward_over(nodes, &blocks.values, &mut self.bends);
        }
        Ok(())
    }

    /// Compares the `curvature` hooks with differences, along a line on which everything moves.
    pub fn check(
        &mut self,
        model: &Equations,
        blocks: &BlockJacobian,
        time: f64,
        workspace: &Workspace,
    ) -> Trial<Vec<JacobianMismatch>> {
        for ((index, rate), is_discrete) in
            (1..).zip(&mut self.direction).zip(model.discrete_rates())
        {
            *rate = if is_discrete { 0.0 } else { f64::from(index).powi(2).sin() };
        }
        self.differentiate(model, blocks, time, workspace)?;
        let reach = workspace.values[..model.state_len()]
            .iter()
            .fold(1.0, |most: f64, state| most.max(state.abs()));
        let on_speeds =
            model.coupling.rows().filter(|(constraint, _)| constraint.level == Level::Velocity);
        let on_speeds: BTreeSet<usize> = on_speeds.map(|(_, offset)| offset).collect();
        let mut mismatches = Vec::new();
        let has_hook = |run: &&Run| run.feeds_constraints && model.copied_scalars(run).is_none();
        for run in model.schedule.runs.iter().filter(has_hook) {
            let mut own = |policy| -> Trial<Vec<f64>> {
                self.bend_outputs(model, run, (time, workspace), policy)?;
                Ok(self.bends[self.first_signal..][run.out.clone()].to_vec())
            };
            let (given, differenced) =
                (own(JacobianPolicy::Hybrid)?, own(JacobianPolicy::Numeric)?);
            let size = given.iter().fold(0.0, |most: f64, given| most.max(given.abs()));
            let is_wrong = |&at: &usize| {
                (given[at] - differenced[at]).abs() > 1e-5 * size + 1e-7 + 1e-10 * reach
            };
            let mut needed =
                (0..given.len()).filter(|at| !on_speeds.contains(&(run.out.start + at)));
            let Some(at) = needed.find(is_wrong) else { continue };
            mismatches.extend(model.signal_culprit(run.out.start + at).map(|output| {
                JacobianMismatch {
                    block: format!("the curvature of `{}`", output.item),
                    object: output.object,
                    row: output.index.unwrap_or(0),
                    column: 0,
                    given: Some(given[at]),
                    differenced: differenced[at],
                    hook: "curvature",
                }
            }));
        }
        Ok(mismatches)
    }

    /// Writes the states' first derivatives, and the second ones that update policies give them.
    fn differentiate_states(&mut self, model: &Equations, blocks: &BlockJacobian, states: &[f64]) {
        for run in model.geometry.runs() {
            let (base, rate) = (&states[run.states.clone()], &self.direction[run.tangents.clone()]);
            let nodes = self.first_signal + run.states.start..self.first_signal + run.states.end;
            let Some(policy) = &run.policy else {
                self.slopes[nodes].copy_from_slice(rate);
                continue;
            };
            let bends = &mut self.bends[nodes.clone()];
            if run.is_rotation {
                let [slope, bend] = UnitQuaternionPolicy::along(base, rate);
                self.slopes[nodes].copy_from_slice(&slope);
                bends.copy_from_slice(&bend);
                continue;
            }
            self.slopes[nodes.clone()].fill(0.0);
            blocks.chain.forward_over(nodes, &blocks.values, &mut self.slopes);
            bends.fill(0.0);
            let squared: f64 = rate.iter().map(|rate| rate * rate).sum();
            if squared == 0.0 {
                continue;
            }
            let step = power_of_two_below((0.02 / squared.sqrt()).min(1e6));
            let (state, tangent) = self.scratch[..base.len() + rate.len()].split_at_mut(base.len());
            for (multiple, [_, _, weight, _]) in CENTRAL {
                tangent
                    .iter_mut()
                    .zip(rate)
                    .for_each(|(tangent, rate)| *tangent = multiple * step * rate);
                policy.retract(base, tangent, state);
                for ((bend, state), base) in bends.iter_mut().zip(&*state).zip(base) {
                    *bend += weight * (state - base) / (step * step);
                }
            }
        }
    }

    /// Writes the curvature of one run's objects, and the slopes of those that read the time.
    fn bend_outputs(
        &mut self,
        model: &Equations,
        run: &Run,
        (time, workspace): (f64, &Workspace),
        policy: JacobianPolicy,
    ) -> Trial<()> {
        let out = &mut self.bends[self.first_signal..][run.out.clone()];
        let Work::Outputs { batch, group } = run.work else {
            out.fill(0.0);
            return Ok(());
        };
        let (batch, group) = (&model.batches[batch as usize], group as usize);
        let (rows, reads_time) = (&model.schedule.table[run.rows.clone()], model.reads_time(batch));
        let (earlier, own) = self.slopes[self.first_signal..].split_at_mut(run.out.start);
        let line = Line {
            signals: earlier,
            tangents: &self.direction[batch.rates.clone()],
            rate_len: batch.outline.rate_len,
        };
        if reads_time || policy == JacobianPolicy::Numeric {
            out.fill(f64::NAN);
        } else {
            let call = Call {
                time,
                values: &workspace.values,
                rows,
                row_len: run.row_len,
                out,
                out_len: run.out_len,
                spill: &mut self.spill,
                frame: &model.frame(batch, &workspace.faults),
                stores: &model.held.stores,
            };
            model.parameters(batch).objects.curvature(group, call, line);
            model.check(batch, &workspace.faults)?;
            if all_finite(out) {
                return Ok(());
            }
        }
        let results = out.chunks_exact_mut(run.out_len).zip(own.chunks_exact_mut(run.out_len));
        for (at, (row, (bends, slopes))) in rows.chunks_exact(run.row_len).zip(results).enumerate()
        {
            let place = run.out.start + at * run.out_len..run.out.start + (at + 1) * run.out_len;
            // An output that an analysis has replaced is a constant.
            if workspace.forced.iter().any(|forced| place.contains(&forced.0)) {
                bends.fill(0.0);
            }
            if all_finite(bends) {
                continue;
            }
            let centre = &workspace.values[place];
            let subject = Subject { model, batch, group, row, time, centre };
            let found = self.differencer.differentiate(&subject, &workspace.values, line);
            for (([slope, bend], bends), slopes) in found.zip(bends).zip(slopes) {
                *bends = bend;
                if reads_time {
                    *slopes = slope;
                }
            }
        }
        Ok(())
    }
}
