//! Reads `FileOutput`: which signals go into the CSV.

use std::collections::{HashMap, HashSet};

use super::error::ScenarioError;
use crate::engine::Signals;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default)]
struct Parts {
    ports: bool,
    states: bool,
}

/// The names of whole objects' signals, in the order that the objects were added, and then those
/// of single signals.
pub(super) fn select(text: &str, logs_states: bool, signals: &Signals) -> Result<Vec<String>> {
    let mut of_all = Parts::default();
    let mut of_object: HashMap<&str, Parts> = HashMap::new();
    let mut singles = Vec::new();
    // A look-up that fails searches all names for a suggestion, so it is tried only if it can succeed.
    let has_namesake = signals.has_owner_called("object");
    for item in text.split(',').map(str::trim) {
        let lower = item.to_ascii_lowercase();
        let is_of_object =
            lower.starts_with("object.") && !(has_namesake && signals.find(item).is_ok());
        if item.contains('.') && !is_of_object {
            singles.push(signals.name(signals.find(item)?)?);
            continue;
        }
        let malformed = || Error::from(ScenarioError::Selection(item.to_owned()));
        let (whose, what) = item.rsplit_once(':').ok_or_else(malformed)?;
        let parts = match whose.trim().split_once('.') {
            None if whose.trim().eq_ignore_ascii_case("objects") => &mut of_all,
            Some((word, object)) if word.eq_ignore_ascii_case("object") => {
                signals.outputs(object)?;
                of_object.entry(object).or_default()
            }
            _ => return Err(malformed()),
        };
        match what.trim().to_ascii_lowercase().as_str() {
            "all" => *parts = Parts { ports: true, states: true },
            "ports" => parts.ports = true,
            "states" => parts.states = true,
            _ => return Err(malformed()),
        }
    }
    let mut names = Vec::new();
    for object in signals.objects() {
        let own = of_object.get(object).copied().unwrap_or_default();
        let ports = if own.ports || of_all.ports { signals.outputs(object)? } else { Vec::new() };
        let mut states = if logs_states && (own.states || of_all.states) {
            signals.states(object)?
        } else {
            Vec::new()
        };
        states.retain(|&state| ports.is_empty() || !signals.is_exposed(state));
        for signal in ports.into_iter().chain(states).filter(|&signal| signals.is_listed(signal)) {
            names.push(signals.name(signal)?);
        }
    }
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    names.extend(singles.into_iter().filter(|name| taken.insert(name.clone())));
    Ok(names)
}
