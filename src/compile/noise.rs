//! Finds which Wiener process drives which rates.

use std::collections::BTreeMap;

use crate::base::Lists;
use crate::error::{ErrorKind, Result};
use crate::object::MassForm;
use crate::object::interface::{Sharing, Space};
use crate::registry::{NoiseKind, StateRegistry};
use crate::stepper::Sources;
use crate::system::{CompiledModel, NoiseLayout, NoiseTerm, PortRef};

fn noise_terms(model: &CompiledModel) -> Vec<NoiseTerm> {
    let mut terms = Vec::<NoiseTerm>::new();
    for batch in &model.batches {
        let (interface, noises) = (&batch.interface, batch.interface.noises.iter().enumerate());
        for (&object, (index, noise)) in
            batch.objects.iter().flat_map(|object| std::iter::repeat(object).zip(noises.clone()))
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
            terms.push(NoiseTerm { state, index, scalars: first..first + width, finished });
        }
    }
    terms
}

/// Tells a registry that is not yet finalized which tangents share a source.
pub(super) fn declare_noise(model: &CompiledModel, registry: &mut StateRegistry) -> Result<()> {
    let mut groups = BTreeMap::<&str, Vec<_>>::new();
    for term in noise_terms(model) {
        let noise = model.noise_entry(&term);
        let endpoint = (registry.slot(&model.directory.path(term.state))?, noise.source);
        match noise.sharing {
            Sharing::Own => {}
            Sharing::Diagonal => registry.spread_noise(endpoint)?,
            Sharing::Shared => groups.entry(&noise.name).or_default().push(endpoint),
        }
    }
    groups.values().try_for_each(|group| registry.share_noise(group))
}

/// Lays the sources out in the order of their names.
pub(super) fn noise_layout(model: &CompiledModel) -> Result<NoiseLayout> {
    let terms = noise_terms(model);
    let mut by_name = BTreeMap::<String, Vec<(u32, u32, bool)>>::new();
    for term in &terms {
        let (noise, owner) =
            (model.noise_entry(term), &model.directory.objects[term.state.object].name);
        let rates = model.first_rate_of(term.state) as u32..;
        let pairs = &model.directory.interface(term.state.object).pairs;
        let has_block = || {
            model.coupling.mass_entries.iter().any(|entry| {
                (rates.start..rates.start + term.scalars.len() as u32).contains(&entry.0)
            })
        };
        let problem =
            match pairs.iter().find(|pair| [pair.position, pair.velocity].contains(&noise.state)) {
                Some(pair) if pair.position == noise.state => Some("is the position of a pair"),
                Some(_) if has_block() => Some("has a mass block"),
                _ => None,
            };
        if let Some(problem) = problem {
            let message = format!(
                "the noise `{}` cannot act on `{}`, which {problem}",
                noise.name,
                model.directory.path(term.state)
            );
            return Err(model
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
    let places = by_name.values().flatten().map(|entry| entry.1).collect();
    let is_additive = by_name.values().flatten().map(|entry| entry.2).collect();
    let sources = Sources { rates, is_additive, names: by_name.into_keys().collect() };
    Ok(NoiseLayout { sources, terms, places })
}
