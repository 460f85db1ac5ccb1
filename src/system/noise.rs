//! Evaluates the tangents of a model's noise.

use super::{CompiledModel, Equations, PortRef, Workspace};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::all_finite;
use crate::registry::NoiseKind;
use crate::stepper::{Capabilities, StepError, Trial};

/// An evaluator's storage for noise.
#[derive(Clone)]
pub(crate) struct NoiseBuffers {
    /// The tangents as the hooks wrote them.
    written: Vec<f64>,
    /// The tangents as changes of a displacement.
    finished: Vec<f64>,
    scratch: Vec<f64>,
}

impl NoiseBuffers {
    pub(super) fn new(model: &CompiledModel) -> Self {
        let terms = &model.noise.terms;
        Self {
            written: vec![0.0; terms.last().map_or(0, |term| term.scalars.end)],
            finished: vec![0.0; model.noise.places.len()],
            scratch: vec![0.0; terms.iter().map(|term| term.scalars.len()).max().unwrap_or(0)],
        }
    }

    /// Runs the `diffusion` hooks at the point that `workspace` holds.
    pub(super) fn compute(
        &mut self,
        model: &Equations,
        time: f64,
        workspace: &mut Workspace,
    ) -> Trial<()> {
        if !model.has_noise() {
            return Ok(());
        }
        let mut rest = &mut self.written[..];
        for batch in model.batches.iter().filter(|batch| !batch.interface.noises.is_empty()) {
            let len = batch.interface.noise_len() * batch.objects.len();
            let out = rest.split_off_mut(..len).unwrap_or_default();
            model.run_hook(batch, |store, call| store.diffusion(call), (time, workspace), out)?;
        }
        let mut terms = model.noise.terms.iter();
        match terms.find(|term| !all_finite(&self.written[term.scalars.clone()])) {
            Some(term) => {
                let state = model.directory.culprit(term.state);
                Err(Error::from(StepError::NoiseNotFinite { state }).into())
            }
            None => Ok(()),
        }
    }

    /// Writes the computed tangents source by source, as changes of the displacement in `chart`.
    pub(super) fn finish(
        &mut self,
        model: &Equations,
        states: &[f64],
        chart: Option<(&[f64], &[f64])>,
        tangents: &mut [f64],
    ) {
        for term in &model.noise.terms {
            let given = &self.written[term.scalars.clone()];
            let finished = self.finished[term.finished.clone()].chunks_exact_mut(given.len());
            for (index, tangent) in finished.enumerate() {
                for (scalar, (value, given)) in tangent.iter_mut().zip(given).enumerate() {
                    *value = if term.is_mixed() && scalar != index { 0.0 } else { *given };
                }
                finish_tangent(model, term.state, states, chart, tangent, &mut self.scratch);
            }
        }
        for (tangent, &place) in tangents.iter_mut().zip(&model.noise.places) {
            *tangent = self.finished[place as usize];
        }
    }

    /// Copies the computed tangents to a registry's diffusion buffer.
    pub(super) fn publish(&self, model: &CompiledModel, buffer: &mut [f64]) {
        let mut first = 0;
        let mut last_object = None;
        for term in &model.noise.terms {
            // The buffer has the same objects in the same order, but goes by state within each.
            if last_object.replace(term.state.object) != Some(term.state.object) {
                first = term.scalars.start;
            }
            let noise = model.noise_entry(term);
            let earlier: usize = model.directory.interface(term.state.object).states[..noise.state]
                .iter()
                .map(|state| state.declaration.noise_count() * state.rates.len())
                .sum();
            let tangent = &self.written[term.scalars.clone()];
            buffer[first + earlier + noise.source * tangent.len()..][..tangent.len()]
                .copy_from_slice(tangent);
        }
    }
}

/// Turns a tangent as a hook wrote it into a change of the displacement.
fn finish_tangent(
    model: &Equations,
    state: PortRef,
    states: &[f64],
    chart: Option<(&[f64], &[f64])>,
    tangent: &mut [f64],
    scratch: &mut [f64],
) {
    let (batch, member) = model.locate(state.object);
    let entry = &batch.interface.states[state.index];
    let scratch = &mut scratch[..tangent.len()];
    if let Some(pair) = batch.interface.pairs.iter().find(|pair| pair.velocity == state.index) {
        let inverses =
            &model.parameters(batch).inverse_masses[member * batch.interface.mass_len()..];
        pair.form.multiply(&inverses[pair.mass.clone()], tangent, scratch);
    } else if let Some(policy) = entry.declaration.policy() {
        let scalars = model.offset(state)..model.offset(state) + entry.scalars.len();
        scratch.copy_from_slice(tangent);
        tangent.fill(0.0);
        policy.noise_increment(&states[scalars.clone()], scratch, 1.0, tangent);
        if let Some((base, displacement)) = chart {
            let displacement = &displacement[model.first_rate_of(state)..][..tangent.len()];
            policy.tangent_rate(&base[scalars], displacement, tangent);
        }
    }
}

impl CompiledModel {
    /// Refuses a method that does not serve every kind of noise in the model.
    pub fn check_noise(&self, method: &str, capabilities: Capabilities) -> Result<()> {
        for term in &self.noise.terms {
            let (directory, noise) = (&self.directory, self.noise_entry(term));
            let has_policy = directory.interface(term.state.object).states[noise.state]
                .declaration
                .policy()
                .is_some();
            let (what, fitting) = match noise.kind {
                NoiseKind::Additive if !has_policy => ("additive noise", "sra1 or euler-maruyama"),
                NoiseKind::Additive => {
                    ("noise and an update policy", "euler-heun or euler-maruyama")
                }
                NoiseKind::Ito => ("Itô noise", "euler-maruyama, milstein, sriw1 or platen"),
                NoiseKind::Stratonovich => ("Stratonovich noise", "euler-heun"),
            };
            let serves = match capabilities.noise {
                None => "is deterministic",
                Some(NoiseKind::Additive) if has_policy || noise.kind != NoiseKind::Additive => {
                    "serves only additive noise on plain vectors"
                }
                Some(served) if noise.kind == NoiseKind::Additive || noise.kind == served => {
                    continue;
                }
                Some(_) => "follows the other calculus",
            };
            let message = format!(
                "`{}` has {what}, but the method `{method}` {serves}",
                directory.path(term.state)
            );
            return Err(directory.port_error(term.state, ErrorKind::Unsupported, message)
                .with_help(format!("use {fitting} with a fixed step, or turn the noise off (`without_noise`, `--no-noise`)")));
        }
        Ok(())
    }
}
