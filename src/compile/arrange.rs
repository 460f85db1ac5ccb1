//! Puts a model's objects into batches, in the order of their names.

use std::cmp::Ordering;

use crate::base::sort;
use crate::model::Model;
use crate::system::{Batch, BatchParameters, Outline};

/// The batches, what each has of parameters, and the initial states.
pub(super) struct Arrangement {
    pub batches: Vec<Batch>,
    pub parameters: Vec<BatchParameters>,
    pub states: Vec<f64>,
}

/// Puts batches and their members in the order of the objects' names, so that no sum depends
/// on the order of adding.
pub(super) fn arrange(model: &mut Model) -> Arrangement {
    let directory = &mut model.directory;
    let mut members = vec![Vec::new(); model.batches.len()];
    for (object, entry) in directory.objects.iter().enumerate() {
        members[entry.batch].push(object);
    }
    let by_name = |a: &usize, b: &usize| {
        natural_order(&directory.objects[*a].name, &directory.objects[*b].name)
    };
    members.iter_mut().for_each(|members| members.sort_by(by_name));
    let kinds = std::mem::take(&mut directory.kinds);
    let mut parts: Vec<_> = members.into_iter().zip(model.batches.drain(..)).zip(kinds).collect();
    sort::sort_by(&mut parts, |((a, _), _), ((b, _), _)| by_name(&a[0], &b[0]));

    let mut batches = Vec::new();
    let mut parameters = Vec::new();
    let mut states = Vec::new();
    let mut rate_len = 0;
    for ((objects, mut store), kind) in parts {
        let interface = kind.interface.clone();
        directory.kinds.push(kind);
        let old_places: Vec<usize> =
            objects.iter().map(|&object| directory.objects[object].member).collect();
        sort::permute(&old_places, &mut |a, b| store.swap(a, b));
        store.shrink_to_fit();
        for (member, &object) in objects.iter().enumerate() {
            (directory.objects[object].batch, directory.objects[object].member) =
                (batches.len(), member);
        }
        let drafts = || objects.iter().map(|&object| model.drafts[object]);
        let masses = |pool: &[f64]| {
            drafts()
                .flat_map(|draft| &pool[draft.first_mass..][..interface.mass_len()])
                .copied()
                .collect()
        };
        let (first_state, first_rate) = (states.len(), rate_len);
        for draft in drafts() {
            states.extend_from_slice(&model.initial[draft.first_state..][..interface.state_len()]);
        }
        rate_len += objects.len() * interface.rate_len();
        let store: Box<dyn crate::object::store::Store> = store;
        parameters.push(BatchParameters {
            objects: store.into(),
            masses: masses(&model.masses),
            inverse_masses: masses(&model.inverse_masses),
        });
        batches.push(Batch {
            index: batches.len(),
            outline: Outline::of(&interface),
            owners: drafts().map(|draft| draft.id).collect(),
            first_cells: drafts().map(|draft| draft.first_cell as u32).collect(),
            first_timers: drafts().map(|draft| draft.first_timer as u32).collect(),
            first_switches: drafts().map(|draft| draft.first_switch as u32).collect(),
            states: first_state..states.len(),
            rates: first_rate..rate_len,
            rows: Vec::new(),
            groups: Vec::new(),
            constants: Vec::new(),
            feeds_constraints: vec![false; interface.groups.len()],
            is_in_loops: vec![false; interface.groups.len()],
            feeds_rates: vec![false; interface.groups.len()],
            is_idle: vec![true; interface.groups.len()],
            has_body_masses: false,
            is_late: false,
            force_rows: None,
            interface,
            objects,
        });
    }
    Arrangement { batches, parameters, states }
}

/// Orders names with their numbers by value (`m2` before `m10`), which keeps a chain's neighbours
/// next to each other in memory.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    fn parts(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        parts.map(|part| (if part[0].is_ascii_digit() { part.len() } else { 0 }, part))
    }
    parts(a).cmp(parts(b))
}
