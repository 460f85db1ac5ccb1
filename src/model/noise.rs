//! Which Wiener process drives which rates, and the evaluation of its tangents.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Plan, PortRef, System};
use crate::error::{ErrorKind, Result};
use crate::linalg::{Lists, all_finite};
use crate::object::MassForm;
use crate::object::interface::{NoiseEntry, Sharing, Space};
use crate::registry::{Buffer, NoiseKind, StateRegistry};
use crate::stepper::{Capabilities, Sources, StochasticDynamics, Trial, Wiener};

/// One declared noise of one object.
struct Term {
    state: PortRef,
    /// Among the object's.
    index: usize,
    /// Among what the hooks write.
    scalars: Range<usize>,
    /// Among the finished tangents. Diagonal noise takes a square of them if a policy or a mass
    /// matrix mixes its scalars.
    finished: Range<usize>,
}

impl Term {
    fn is_mixed(&self) -> bool {
        self.finished.len() > self.scalars.len()
    }
}

#[derive(Default)]
pub(crate) struct NoiseModel {
    pub sources: Sources,
    terms: Vec<Term>,
    /// For each entry of `sources`, its place among the finished tangents.
    places: Vec<u32>,
    written: Vec<f64>,
    finished: Vec<f64>,
    scratch: Vec<f64>,
}

impl Plan {
    fn noise_terms(&self) -> Vec<Term> {
        let mut terms = Vec::<Term>::new();
        for batch in &self.batches {
            let (interface, noises) = (&batch.interface, batch.interface.noises.iter().enumerate());
            for (&object, (index, noise)) in batch
                .objects
                .iter()
                .flat_map(|object| std::iter::repeat(object).zip(noises.clone()))
            {
                let (first, first_finished) =
                    terms.last().map_or((0, 0), |term| (term.scalars.end, term.finished.end));
                let mixes = interface.states[noise.state].declaration.policy().is_some()
                    || interface
                        .pairs
                        .iter()
                        .any(|pair| (pair.velocity, pair.form) == (noise.state, MassForm::Full));
                let width = noise.scalars.len();
                let finished = first_finished
                    ..first_finished
                        + if mixes && noise.sharing == Sharing::Diagonal {
                            width * width
                        } else {
                            width
                        };
                let state = PortRef { object, space: Space::State, index: noise.state };
                terms.push(Term { state, index, scalars: first..first + width, finished });
            }
        }
        terms
    }

    fn noise_entry(&self, term: &Term) -> &NoiseEntry {
        &self.directory.interface(term.state.object).noises[term.index]
    }

    fn first_rate_of(&self, state: PortRef) -> usize {
        let (batch, member) = self.locate(state.object);
        batch.first_rate(member) + batch.interface.states[state.index].rates.start
    }

    /// Tells a registry that is not yet finalized which tangents share a source.
    pub(super) fn declare_noise(&self, registry: &mut StateRegistry) -> Result<()> {
        let mut groups = BTreeMap::<&str, Vec<_>>::new();
        for term in self.noise_terms() {
            let noise = self.noise_entry(&term);
            let endpoint = (registry.slot(&self.directory.path(term.state))?, noise.source);
            match noise.sharing {
                Sharing::Own => {}
                Sharing::Diagonal => registry.spread_noise(endpoint)?,
                Sharing::Shared => groups.entry(&noise.name).or_default().push(endpoint),
            }
        }
        groups.values().try_for_each(|group| registry.share_noise(group))
    }
}

impl System {
    /// Makes the model's noise count. Until then it has none.
    pub fn enable_noise(&mut self) -> Result<()> {
        let (plan, terms) = (&self.plan, self.plan.noise_terms());
        let mut by_name = BTreeMap::<String, Vec<(u32, u32, bool)>>::new();
        for term in &terms {
            let (noise, owner) =
                (plan.noise_entry(term), &plan.directory.objects[term.state.object].name);
            let rates = plan.first_rate_of(term.state) as u32..;
            let pairs = &plan.directory.interface(term.state.object).pairs;
            let has_block = || {
                plan.coupling.mass_entries.iter().any(|entry| {
                    (rates.start..rates.start + term.scalars.len() as u32).contains(&entry.0)
                })
            };
            let problem = match pairs
                .iter()
                .find(|pair| [pair.position, pair.velocity].contains(&noise.state))
            {
                Some(pair) if pair.position == noise.state => Some("is the position of a pair"),
                Some(_) if has_block() => Some("has a mass block"),
                _ => None,
            };
            if let Some(problem) = problem {
                let message = format!(
                    "the noise `{}` cannot act on `{}`, which {problem}",
                    noise.name,
                    plan.directory.path(term.state)
                );
                return Err(plan
                    .directory
                    .port_error(term.state, ErrorKind::Unsupported, message)
                    .with_help("drive it with a force from a noisy state"));
            }
            for (within, place) in term.finished.clone().enumerate() {
                let (tangent, scalar) = (within / term.scalars.len(), within % term.scalars.len());
                let name = match noise.sharing {
                    Sharing::Own => format!("{owner}.{}", noise.name),
                    Sharing::Diagonal => format!(
                        "{owner}.{}[{}]",
                        noise.name,
                        if term.is_mixed() { tangent } else { scalar }
                    ),
                    Sharing::Shared => noise.name.clone(),
                };
                by_name.entry(name).or_default().push((
                    rates.start + scalar as u32,
                    place as u32,
                    noise.kind == NoiseKind::Additive,
                ));
            }
        }
        let mut rates = Lists::default();
        by_name.values().for_each(|entries| rates.push(entries.iter().map(|entry| entry.0)));
        let widest = terms.iter().map(|term| term.scalars.len()).max().unwrap_or(0);
        let places: Vec<u32> = by_name.values().flatten().map(|entry| entry.1).collect();
        let is_additive = by_name.values().flatten().map(|entry| entry.2).collect();
        let sources =
            Sources { rates, is_additive, wiener: Wiener::new(by_name.into_keys().collect()) };
        let (written, finished) =
            (vec![0.0; terms.last().map_or(0, |term| term.scalars.end)], vec![0.0; places.len()]);
        self.noise =
            NoiseModel { sources, terms, written, finished, places, scratch: vec![0.0; widest] };
        Ok(())
    }

    /// Refuses a method that does not serve every kind of noise in the model.
    pub fn check_noise(&self, method: &str, capabilities: Capabilities) -> Result<()> {
        for term in &self.noise.terms {
            let (directory, noise) = (&self.plan.directory, self.plan.noise_entry(term));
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

    /// Fills the registry's diffusion buffer with what the hooks write at the point last evaluated.
    pub fn publish_noise(&mut self, time: f64, registry: &mut StateRegistry) -> Trial<()> {
        self.write_noise(time)?;
        let (mut first, mut last_object) = (0, None);
        for term in &self.noise.terms {
            // The buffer has the same objects in the same order, but goes by state within each.
            if last_object.replace(term.state.object) != Some(term.state.object) {
                first = term.scalars.start;
            }
            let (noise, states) = (
                self.plan.noise_entry(term),
                &self.plan.directory.interface(term.state.object).states,
            );
            let earlier: usize = states[..noise.state]
                .iter()
                .map(|state| state.declaration.noise_count() * state.rates.len())
                .sum();
            let tangent = &self.noise.written[term.scalars.clone()];
            registry.buffer_mut(Buffer::Diffusion)
                [first + earlier + noise.source * tangent.len()..][..tangent.len()]
                .copy_from_slice(tangent);
        }
        Ok(())
    }

    /// Runs the hooks.
    fn write_noise(&mut self, time: f64) -> Trial<()> {
        let (plan, workspace, NoiseModel { terms, written, .. }) =
            (&self.plan, &mut self.workspace, &mut self.noise);
        let mut rest = &mut written[..];
        for batch in plan
            .batches
            .iter()
            .filter(|batch| !batch.interface.noises.is_empty() && !terms.is_empty())
        {
            let out_len = batch.interface.noise_len();
            let out = rest.split_off_mut(..out_len * batch.objects.len()).unwrap_or_default();
            plan.run_hook(batch, |store, call| store.diffusion(call), (time, workspace), out)?;
        }
        let Some(term) = terms.iter().find(|term| !all_finite(&written[term.scalars.clone()]))
        else {
            return Ok(());
        };
        let message = format!("the noise on `{}` is not finite", plan.directory.path(term.state));
        let error = plan.directory.port_error(term.state, ErrorKind::NotFinite, message);
        Err(error
            .with_help("a step can take a state out of its range: clamp it in `diffusion`")
            .into())
    }
}

impl Plan {
    /// Turns a tangent as a hook wrote it into a change of the displacement.
    fn finish_tangent(
        &self,
        state: PortRef,
        states: &[f64],
        chart: Option<(&[f64], &[f64])>,
        tangent: &mut [f64],
        scratch: &mut [f64],
    ) {
        let ((batch, member), width) = (self.locate(state.object), tangent.len());
        let (entry, given) = (&batch.interface.states[state.index], &mut scratch[..width]);
        if let Some(pair) = batch.interface.pairs.iter().find(|pair| pair.velocity == state.index) {
            let inverse =
                &batch.inverse_masses[member * batch.interface.mass_len()..][pair.mass.clone()];
            given.copy_from_slice(tangent);
            for (row, value) in tangent.iter_mut().enumerate() {
                *value = match pair.form {
                    MassForm::Scalar => inverse[0] * given[row],
                    MassForm::Diagonal => inverse[row] * given[row],
                    MassForm::Full => inverse[row * width..]
                        .iter()
                        .zip(&*given)
                        .map(|(by, force)| by * force)
                        .sum(),
                };
            }
        } else if let Some(policy) = entry.declaration.policy() {
            let scalars = self.offset(state)..self.offset(state) + entry.scalars.len();
            given.copy_from_slice(tangent);
            tangent.fill(0.0);
            policy.noise_increment(&states[scalars.clone()], given, 1.0, tangent);
            if let Some((base, displacement)) = chart {
                policy.tangent_rate(
                    &base[scalars],
                    &displacement[self.first_rate_of(state)..][..width],
                    tangent,
                );
            }
        }
    }
}

impl StochasticDynamics for System {
    fn sources(&self) -> &Sources {
        &self.noise.sources
    }

    fn wiener(&mut self) -> &mut Wiener {
        &mut self.noise.sources.wiener
    }

    fn evaluate_outputs(&mut self, time: f64) -> Trial<()> {
        self.plan.compute_outputs(time, &mut self.workspace)
    }

    fn diffusion(
        &mut self,
        time: f64,
        chart: Option<(&[f64], &[f64])>,
        tangents: &mut [f64],
    ) -> Trial<()> {
        self.write_noise(time)?;
        let NoiseModel { terms, written, finished, scratch, places, .. } = &mut self.noise;
        for term in terms.iter() {
            let given = &written[term.scalars.clone()];
            for (index, tangent) in
                finished[term.finished.clone()].chunks_exact_mut(given.len()).enumerate()
            {
                for (scalar, (value, given)) in tangent.iter_mut().zip(given).enumerate() {
                    *value = if term.is_mixed() && scalar != index { 0.0 } else { *given };
                }
                self.plan.finish_tangent(
                    term.state,
                    &self.workspace.values,
                    chart,
                    tangent,
                    scratch,
                );
            }
        }
        tangents
            .iter_mut()
            .zip(&*places)
            .for_each(|(tangent, &place)| *tangent = finished[place as usize]);
        Ok(())
    }
}
