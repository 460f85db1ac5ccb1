//! The unit of elimination.

use crate::base::Lists;

/// It stands for an unknown that is not there.
pub(super) const NONE: u32 = u32::MAX;

/// Up to three unknowns that are eliminated together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    pub(super) unknowns: [u32; 3],
    /// The body or the joint.
    pub(super) owner: u32,
    /// They are multipliers, whose diagonal may be zero.
    pub(super) is_constraint: bool,
    /// The first two are a velocity that may have no mass, and the multiplier of the row that ties it
    /// to others. Each is pivoted on the other's row, where its entry is never zero.
    pub(super) is_tied: bool,
}

impl Group {
    /// The same group, after the unknowns have been given new numbers.
    pub(in crate::linalg) fn renumbered(self, numbers: &[u32]) -> Self {
        let number = |unknown: u32| if unknown == NONE { NONE } else { numbers[unknown as usize] };
        Self { unknowns: self.unknowns.map(number), ..self }
    }

    /// Adds the groups of one vector of unknowns. A short one joins its owner's last, if it fits.
    pub fn extend(
        groups: &mut Vec<Self>,
        unknowns: std::ops::Range<usize>,
        owner: usize,
        is_constraint: bool,
    ) {
        let owner = owner as u32;
        for first in unknowns.clone().step_by(3) {
            let part = first as u32..unknowns.end.min(first + 3) as u32;
            let fits = |last: &Self| {
                (last.owner, last.is_constraint) == (owner, is_constraint)
                    && last.unknowns[3 - part.len()] == NONE
            };
            if !groups.last().is_some_and(fits) {
                groups.push(Self { unknowns: [NONE; 3], owner, is_constraint, is_tied: false });
            }
            let lanes = groups.last_mut().into_iter().flat_map(|last| &mut last.unknowns);
            lanes.filter(|lane| **lane == NONE).zip(part).for_each(|(lane, new)| *lane = new);
        }
    }

    /// Groups neighbouring columns that have the same rows, unless few of the groups are full.
    pub(in crate::linalg) fn of_like_columns(columns: &Lists<u32>) -> Option<Vec<Self>> {
        let (mut groups, mut first) = (Vec::new(), 0);
        while first < columns.len() {
            let like =
                (first..columns.len()).take(3).take_while(|&at| columns[at] == columns[first]);
            let end = first + like.count();
            Self::extend(&mut groups, first..end, first, false);
            first = end;
        }
        (5 * groups.len() <= 2 * columns.len()).then_some(groups)
    }

    /// The group of a velocity without mass, and of the multiplier that ties it.
    pub fn tied(velocity: usize, multiplier: usize, owner: usize) -> Self {
        Self {
            unknowns: [velocity as u32, multiplier as u32, NONE],
            owner: owner as u32,
            is_constraint: true,
            is_tied: true,
        }
    }

    /// Numbers the owners as they first appear, so that their old numbers decide nothing.
    pub fn renumber_owners(groups: &mut [Self]) {
        let count = groups.iter().map(|group| group.owner as usize + 1).max().unwrap_or(0);
        let mut numbers = vec![None; count];
        for (index, group) in (0..).zip(groups) {
            group.owner = *numbers[group.owner as usize].get_or_insert(index);
        }
    }
}

/// `count` sorted lists without repeats, from pairs of (list, item).
pub(super) fn distinct(
    count: usize,
    pairs: impl Iterator<Item = (usize, u32)> + Clone,
) -> Lists<u32> {
    let (all, mut lists, mut items) = (Lists::grouped(count, pairs), Lists::default(), Vec::new());
    for list in 0..count {
        items.extend_from_slice(&all[list]);
        items.sort_unstable();
        items.dedup();
        lists.push(items.drain(..));
    }
    lists
}

/// For each group, the others that it has an entry with, on either side of the diagonal.
pub(super) fn neighbours(
    groups: &[Group],
    places: impl Iterator<Item = (u32, u32)>,
    unknown_count: usize,
) -> Lists<u32> {
    let mut group_of = vec![NONE; unknown_count];
    for (index, group) in (0..).zip(groups) {
        let unknowns = group.unknowns.iter().filter(|&&unknown| unknown != NONE);
        unknowns.for_each(|&unknown| group_of[unknown as usize] = index);
    }
    // Most repeats are of a group's last few edges, and cheaper to drop here than to sort.
    let (mut edges, mut recent) = (Vec::new(), vec![[NONE; 4]; groups.len()]);
    for (row, column) in places {
        let (a, b) = (group_of[row as usize], group_of[column as usize]);
        let (first, last) = (a.min(b), a.max(b));
        if last != NONE && first != last && !recent[last as usize].contains(&first) {
            let [newest, next, third, _] = recent[last as usize];
            recent[last as usize] = [first, newest, next, third];
            edges.push((first, last));
        }
    }
    distinct(groups.len(), edges.iter().flat_map(|&(a, b)| [(a as usize, b), (b as usize, a)]))
}
