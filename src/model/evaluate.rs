//! One evaluation of the model: outputs in the order of the schedule, then derivatives.

use super::mechanics::{Mechanics, SecondOrderMatrix};
use super::plan::Batch;
use super::schedule::{Run, Work};
use super::{Differential, Implicit, Place, Plan};
use crate::error::Result;
use crate::linalg::Shifted;
use crate::linalg::all_finite;
use crate::linalg::threads::{in_parts, shares};
use crate::object::store::{Call, PointMasses, Store};
use crate::object::{Fault, FaultKind, Faults};
use crate::stepper::{
    Cause, Dynamics, JacobianRequest, MatrixCost, PairScalar, SecondOrderDynamics, Setback, Trial,
};

/// The values of all signals at one point.
pub(crate) struct Workspace {
    pub values: Vec<f64>,
    pub(super) spill: Vec<f64>,
    pub(super) faults: Faults,
    /// It is made when first needed.
    pub(super) mechanics: Option<Box<Mechanics>>,
}

impl Workspace {
    pub fn new(plan: &Plan) -> Self {
        let interfaces = plan.batches.iter().map(|batch| &batch.interface);
        let widths = interfaces.flat_map(|interface| {
            let outputs = interface.outputs.iter().filter(|_| interface.groups.len() > 1);
            outputs
                .map(|output| output.width)
                .chain(interface.pairs.iter().map(|pair| pair.mass.len()))
        });
        Self {
            values: vec![0.0; plan.schedule.workspace_len],
            spill: Vec::with_capacity(widths.max().unwrap_or(0)),
            faults: Faults::default(),
            mechanics: None,
        }
    }
}

/// A plan with the workspace that steps use.
pub(crate) struct System {
    pub plan: Plan,
    pub workspace: Workspace,
    pub noise: super::noise::NoiseModel,
    /// These are made when first needed, so an explicit run pays nothing for them.
    pub(super) differential: Option<Box<Differential>>,
    pub(super) implicit: Option<Box<Implicit>>,
    pub(super) second_order: Option<Box<SecondOrderMatrix>>,
}

impl System {
    #[cold]
    #[inline(never)]
    fn make_matrix(&mut self) -> Result<&mut Shifted> {
        let implicit = Box::new(Implicit::new(self, true)?);
        Ok(&mut self.implicit.insert(implicit).matrix)
    }
}

impl Dynamics for System {
    fn trial_states(&mut self) -> &mut [f64] {
        &mut self.workspace.values[..self.plan.constants.start]
    }

    fn evaluate(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        if self.plan.is_coupled() {
            self.plan.evaluate_coupled(time, &mut self.workspace)?;
            rates.copy_from_slice(
                &self.workspace.values[self.plan.schedule.solved.start..][..rates.len()],
            );
            return self.plan.check_finite(rates, &self.workspace);
        }
        if !self.plan.schedule.runs.is_empty() {
            self.plan.compute_outputs(time, &mut self.workspace)?;
        }
        let are_finite = self.plan.compute_rates(time, &mut self.workspace, rates)?;
        if are_finite { Ok(()) } else { self.plan.check_finite(rates, &self.workspace) }
    }

    fn pairs(&self) -> &[PairScalar] {
        self.workspace.mechanics.as_ref().map_or(&[], |mechanics| &mechanics.pairs)
    }

    fn constraint_rows(&self) -> usize {
        self.plan.coupling.row_count()
    }

    fn prepare_pairs(&mut self) -> Result<()> {
        self.plan
            .with_mechanics(&mut self.workspace, |_, _| Ok(()))
            .map_err(|setback| self.plan.explain(setback))
    }

    fn second_order(&mut self) -> Result<&mut dyn SecondOrderDynamics> {
        self.prepare_newton().map(|()| self as _)
    }

    fn prepare_matrix(&mut self) -> Result<&mut Shifted> {
        match self.implicit {
            Some(ref mut implicit) => Ok(&mut implicit.matrix),
            None => self.make_matrix(),
        }
    }

    fn matrix_cost(&self) -> MatrixCost {
        let has_hooks = self.differential.as_ref().is_some_and(|it| !it.is_differenced());
        match &self.implicit {
            Some(implicit) if implicit.matrix.is_costly() => MatrixCost::High,
            _ if has_hooks && !self.plan.is_coupled() && self.plan.rate_len() <= 16 => {
                MatrixCost::Slight
            }
            _ => MatrixCost::Moderate,
        }
    }

    fn update_jacobian(&mut self, request: JacobianRequest) -> Trial<()> {
        self.prepare_matrix()?;
        let JacobianRequest { time, rates, typical, time_partial } = request;
        let place =
            Place { time, rates, typical, time_room: time_partial.as_ref().map(|(room, _)| *room) };
        let mut implicit = self.implicit.take().expect("it has just been made");
        let result = implicit.update(self, place, time_partial.map(|(_, partial)| partial));
        self.implicit = Some(implicit);
        result
    }
}

impl Plan {
    pub fn compute_outputs(&self, time: f64, workspace: &mut Workspace) -> Trial<()> {
        if self.is_coupled() {
            return self.evaluate_coupled(time, workspace);
        }
        self.schedule.runs.iter().try_for_each(|run| self.execute(run, time, workspace))
    }

    pub(super) fn check_finite(&self, rates: &[f64], workspace: &Workspace) -> Trial<()> {
        if all_finite(rates) {
            return Ok(());
        }
        let rate = rates.iter().position(|rate| !rate.is_finite()).unwrap_or(0);
        let signal = self.source_of_nan(rate, &workspace.values);
        Err(Cause::RateNotFinite { rate, value: rates[rate], signal }.into())
    }

    /// Runs a hook for a whole batch, on one thread. `out` has the same share for each member.
    pub(super) fn run_hook(
        &self,
        batch: &Batch,
        hook: impl FnOnce(&dyn Store, Call),
        (time, workspace): (f64, &mut Workspace),
        out: &mut [f64],
    ) -> Trial<()> {
        let Workspace { values, spill, faults, .. } = workspace;
        let (frame, stores) = (&batch.frame(faults, &self.nans), &self.stores);
        let (rows, row_len, out_len) =
            (&batch.rows, batch.row_len(), out.len() / batch.objects.len());
        hook(
            &*batch.store,
            Call { time, values, rows, row_len, out, out_len, spill, frame, stores },
        );
        self.check(batch, faults)
    }

    /// Runs one batch's `ode`, and leaves its pairs as that wrote them.
    pub(super) fn compute_forces(
        &self,
        batch: &Batch,
        time: f64,
        workspace: &mut Workspace,
        forces: &mut [f64],
    ) -> Trial<()> {
        let Workspace { values, spill, faults, .. } = workspace;
        let call = Call {
            time,
            values,
            rows: batch.force_rows.as_ref().unwrap_or(&batch.rows),
            row_len: batch.row_len(),
            out: &mut forces[batch.rates.clone()],
            out_len: batch.outline.rate_len,
            spill,
            frame: &batch.frame(faults, &self.nans),
            stores: &self.stores,
        };
        call.share(|call| {
            batch.store.ode(call);
            true
        });
        self.check(batch, faults)
    }

    #[inline]
    pub(super) fn execute(&self, run: &Run, time: f64, workspace: &mut Workspace) -> Trial<()> {
        let Workspace { values, spill, faults, .. } = workspace;
        let (values, out) = values[..run.out.end].split_at_mut(run.out.start);
        let (rows, row_len, out_len) =
            (&self.schedule.table[run.rows.clone()], run.row_len, run.out_len);
        let Work::Outputs { batch, group } = run.work else {
            let part = |first: usize, out: &mut [f64]| {
                gather(values, &rows[first * row_len..], row_len, out, out_len);
            };
            match run.work {
                Work::Sum if shares(out.len()) => in_parts(out, out_len, &part, |(), ()| ()),
                Work::Sum => part(0, out),
                _ => {}
            }
            return Ok(());
        };
        let batch = &self.batches[batch as usize];
        let (frame, stores) = (&batch.frame(faults, &self.nans), &self.stores);
        let call = Call { time, values, rows, row_len, out, out_len, spill, frame, stores };
        call.share(|call| {
            batch.store.outputs(group as usize, call);
            true
        });
        self.check(batch, faults)
    }

    /// Also says whether they are all finite.
    #[inline(always)]
    fn compute_rates(
        &self,
        time: f64,
        workspace: &mut Workspace,
        rates: &mut [f64],
    ) -> Trial<bool> {
        let Workspace { values, spill, faults, .. } = workspace;
        let mut are_finite = true;
        for batch in self.batches.iter().filter(|batch| !batch.rates.is_empty()) {
            let call = Call {
                time,
                values,
                rows: &batch.rows,
                row_len: batch.row_len(),
                out: &mut rates[batch.rates.clone()],
                out_len: batch.outline.rate_len,
                spill,
                frame: &batch.frame(faults, &self.nans),
                stores: &self.stores,
            };
            are_finite &= call.share(
                #[inline(always)]
                |call| batch.compute_rates(call),
            );
            self.check(batch, faults)?;
        }
        Ok(are_finite)
    }

    /// Turns a fault that a hook of this batch has reported into a setback.
    #[inline]
    pub(super) fn check(&self, batch: &Batch, faults: &Faults) -> Trial<()> {
        faults.take().map_or(Ok(()), |fault| Err(self.setback(batch, fault)))
    }

    #[cold]
    fn setback(&self, batch: &Batch, fault: Fault) -> Setback {
        let object = batch.objects[fault.member];
        match fault.kind {
            FaultKind::Rejected(reason) => Cause::Rejected { object, reason }.into(),
            kind => self.directory.blame(object, kind.explain(&batch.interface)).into(),
        }
    }
}

impl Batch {
    /// For some neighbouring members. Also says whether their rates are all finite.
    #[inline(always)]
    fn compute_rates(&self, call: Call) -> bool {
        let Call { time, values, rows, row_len, out, out_len, spill, frame, stores } = call;
        if self.outline.is_point_mass {
            let call = Call { time, values, rows, row_len, out, out_len, spill, frame, stores };
            let states = &values[self.states.clone()];
            let masses = PointMasses { states, inverses: &self.inverse_masses };
            return self.store.ode_of_point_masses(call, masses);
        }
        self.store.ode(Call { time, values, rows, row_len, out, out_len, spill, frame, stores });
        if self.outline.has_pairs {
            self.complete_pairs(rows[0] as usize, values, out, spill);
        }
        all_finite(out)
    }
}

/// Adds up `terms` vectors of `width` for each row, from first to last.
fn gather(values: &[f64], rows: &[u32], terms: usize, out: &mut [f64], width: usize) {
    match (width, terms) {
        (1, 2) => gather_fixed::<1>(values, rows, 2, out),
        (3, 2) => gather_fixed::<3>(values, rows, 2, out),
        (3, 4) => gather_fixed::<3>(values, rows, 4, out),
        (1, _) => gather_fixed::<1>(values, rows, terms, out),
        (3, _) => gather_fixed::<3>(values, rows, terms, out),
        _ => {
            for (row, sum) in rows.chunks_exact(terms).zip(out.chunks_exact_mut(width)) {
                sum.copy_from_slice(&values[row[0] as usize..][..width]);
                for &term in &row[1..] {
                    sum.iter_mut()
                        .zip(&values[term as usize..])
                        .for_each(|(sum, term)| *sum += term);
                }
            }
        }
    }
}

#[inline(always)]
fn gather_fixed<const WIDTH: usize>(values: &[f64], rows: &[u32], terms: usize, out: &mut [f64]) {
    let term = |offset: u32| &values[offset as usize..offset as usize + WIDTH];
    for (row, out) in rows.chunks_exact(terms).zip(out.as_chunks_mut::<WIDTH>().0) {
        let mut sum = [0.0; WIDTH];
        sum.copy_from_slice(term(row[0]));
        for &offset in &row[1..] {
            sum.iter_mut().zip(term(offset)).for_each(|(sum, term)| *sum += term);
        }
        *out = sum;
    }
}
