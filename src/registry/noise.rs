//! Which noise tangents are driven by which Wiener process.

use std::sync::Arc;

use super::{NoiseEndpoint, StateRegistry};
use crate::base::sort;
use crate::error::{Error, ErrorKind, Result};

/// How a noise term is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoiseKind {
    /// Its tangent depends on no continuous state, so the two calculi agree.
    Additive,
    /// In Itô's calculus.
    Ito,
    /// In Stratonovich's calculus, which is the limit of smooth noise.
    Stratonovich,
}

/// One Wiener process and the tangents that it drives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoiseSource {
    /// `state[source]` of the member whose name sorts first.
    pub name: String,
    /// The tangents that it drives, sorted.
    pub members: Vec<NoiseEndpoint>,
    /// The one scalar that it drives, if its tangent is [spread](StateRegistry::spread_noise).
    pub scalar: Option<usize>,
}

impl StateRegistry {
    /// Drives these tangents by one Wiener process. Repeating a group does nothing; a new one
    /// must come before [`finalize`](Self::finalize).
    pub fn share_noise(&mut self, members: &[NoiseEndpoint]) -> Result<()> {
        let invalid = |message: String| Err(Error::new(ErrorKind::InvalidDeclaration, message));
        let mut group = members.to_vec();
        group.sort_unstable();
        if self.noise.groups.contains(&group) {
            return Ok(());
        }
        if group.is_empty() {
            return invalid("a shared noise group needs at least one member".to_owned());
        }
        if self.finalized {
            return invalid("noise cannot be shared after the registry is finalized".to_owned());
        }
        for (position, &(slot, source)) in group.iter().enumerate() {
            let (name, count) = (self.name(slot)?, self.layout(slot)?.declaration.noise_count());
            if source >= count {
                return invalid(format!(
                    "`{name}` has {count} noise sources, so no source {source}"
                ));
            }
            if position > 0 && group[position - 1].0 == slot {
                return invalid(format!("a shared noise group holds two sources of `{name}`"));
            }
            if self.noise.grouped.contains(&(slot, source))
                || self.noise.spread.contains(&(slot, source))
            {
                return invalid(format!("source {source} of `{name}` is already in another group"));
            }
        }
        let topology = Arc::make_mut(&mut self.noise);
        topology.grouped.extend(&group);
        topology.groups.insert(group);
        Ok(())
    }

    /// Drives each scalar of a tangent by a Wiener process of its own, so that diagonal noise on a
    /// wide state takes one tangent and not a square of them.
    pub fn spread_noise(&mut self, (slot, source): NoiseEndpoint) -> Result<()> {
        let is_free = self.layout(slot)?.noise_range(source).is_some()
            && !self.noise.grouped.contains(&(slot, source));
        if !is_free || self.finalized {
            let message = format!(
                "source {source} of `{}` is missing or shared, or the registry is finalized",
                self.name(slot)?
            );
            return Err(Error::new(ErrorKind::InvalidDeclaration, message));
        }
        Arc::make_mut(&mut self.noise).spread.insert((slot, source));
        Ok(())
    }

    /// The shared groups, sorted, each with its members sorted.
    pub fn noise_groups(&self) -> impl ExactSizeIterator<Item = &[NoiseEndpoint]> {
        self.noise.groups.iter().map(Vec::as_slice)
    }

    /// Every Wiener process, shared or not, in the order of their names, which does not depend on
    /// the order of registration.
    pub fn noise_sources(&self) -> Vec<NoiseSource> {
        let alone = self.slots().zip(self.layouts()).flat_map(|(slot, layout)| {
            (0..layout.declaration.noise_count()).map(move |source| (slot, source))
        });
        let alone = alone.filter(|endpoint| !self.noise.grouped.contains(endpoint));
        let key = |members: &[NoiseEndpoint]| {
            members.iter().map(|&(slot, source)| (&*self.names[slot.index], source)).min()
        };
        let mut groups: Vec<_> =
            alone.map(|endpoint| vec![endpoint]).chain(self.noise.groups.iter().cloned()).collect();
        sort::sort_by_key(&mut groups, |members| key(members));
        let named = |members: Vec<NoiseEndpoint>| {
            let (state, source) = key(&members)?;
            Some(NoiseSource { name: format!("{state}[{source}]"), members, scalar: None })
        };
        let spread = |whole: NoiseSource| {
            let endpoint @ (slot, _) = whole.members[0];
            let scalars = 0..self.layouts[slot.index].declaration.noise_tangent().scalars();
            let part = |scalar| NoiseSource {
                name: format!("{}[{scalar}]", whole.name),
                scalar: Some(scalar),
                ..whole.clone()
            };
            if self.noise.spread.contains(&endpoint) {
                scalars.map(part).collect()
            } else {
                vec![whole]
            }
        };
        groups.into_iter().filter_map(named).flat_map(spread).collect()
    }
}
