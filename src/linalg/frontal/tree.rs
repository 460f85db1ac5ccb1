//! The fronts of a pattern: which unknowns are eliminated together, and which others they touch.

use crate::base::Lists;

const NONE: u32 = u32::MAX;

/// A dense square matrix, whose first `width` unknowns are eliminated. Those and the rest are each
/// padded to a multiple of four.
#[derive(Clone, Debug)]
pub(super) struct Front {
    /// The step that eliminates its first unknown.
    pub first: usize,
    pub width: usize,
}

/// Children come before their parents, so what they leave can wait on a stack.
#[derive(Debug, Default)]
pub(in crate::linalg) struct Tree {
    /// The unknown that each step eliminates.
    pub(super) order: Vec<u32>,
    pub(super) fronts: Vec<Front>,
    /// The step of each row of each front. Padding has the step after the last.
    pub(super) steps: Lists<[u32; 4]>,
    pub(super) children: Lists<u32>,
    /// For each row that a front leaves, its row in the parent.
    pub(super) rows_in_parent: Lists<u32>,
    /// (an entry of the matrix, its place among the front's scalars, by columns)
    pub(super) entries: Lists<(u32, u32)>,
}

/// A front that may still grow.
#[derive(Default)]
struct Draft {
    first: usize,
    width: usize,
    rest: Vec<u32>,
    children: Vec<u32>,
    /// Entries that are stored though the pattern does not need them.
    zeros: usize,
}

impl Tree {
    /// The pattern is made symmetric, and `order` changed only in ways that add no fill.
    pub fn new(columns: &Lists<u32>, order: &[u32]) -> Self {
        let places = columns.places();
        let order = postordered(&places, order);
        let step_of = inverse(&order);
        let places: Vec<(u32, u32)> =
            places.iter().map(|&(a, b)| (step_of[a as usize], step_of[b as usize])).collect();
        let by_step = places.iter().enumerate().map(|(at, &(a, b))| (a.min(b) as usize, at as u32));
        let entries_of = Lists::grouped(order.len(), by_step);
        let drafts = drafts(&places, &entries_of);

        let mut tree = Self::default();
        let mut row_of = vec![0; order.len()];
        let mut rows_in_parent = vec![Vec::new(); drafts.len()];
        for &Draft { first, width, ref rest, ref children, .. } in &drafts {
            let mut steps: Vec<u32> = (first as u32..).take(width).collect();
            for part in [rest, &Vec::new()] {
                steps.resize(steps.len().next_multiple_of(4), order.len() as u32);
                steps.extend(part);
            }
            for (row, &step) in steps.iter().enumerate() {
                row_of.get_mut(step as usize).into_iter().for_each(|own| *own = row as u32);
            }
            for &child in children {
                let rest = drafts[child as usize].rest.iter();
                rows_in_parent[child as usize] = rest.map(|&step| row_of[step as usize]).collect();
            }
            let entries = (first..first + width).flat_map(|step| &entries_of[step]);
            tree.entries.push(entries.map(|&entry| {
                let (column, row) = places[entry as usize];
                (entry, row_of[column as usize] * steps.len() as u32 + row_of[row as usize])
            }));
            tree.steps.push(steps.as_chunks().0.iter().copied());
            tree.children.push(children.iter().copied());
            tree.fronts.push(Front { first, width });
        }
        rows_in_parent.into_iter().for_each(|rows| tree.rows_in_parent.push(rows));
        Self { order, ..tree }
    }

    /// The packs in what a front leaves to its parent.
    #[inline]
    pub(super) fn update_len(&self, front: usize) -> usize {
        let size = self.rows_in_parent[front].len();
        size * size.div_ceil(4)
    }

    /// The most packs that wait at one time.
    pub(super) fn stack_len(&self) -> usize {
        let (mut top, mut most) = (0, 0);
        for front in 0..self.fronts.len() {
            self.children[front].iter().for_each(|&child| top -= self.update_len(child as usize));
            top += self.update_len(front);
            most = most.max(top);
        }
        most
    }
}

fn inverse(order: &[u32]) -> Vec<u32> {
    let mut step_of = vec![0; order.len()];
    order.iter().enumerate().for_each(|(step, &unknown)| step_of[unknown as usize] = step as u32);
    step_of
}

/// The order in which each subtree of the elimination tree is in one piece (Liu's algorithm).
fn postordered(places: &[(u32, u32)], order: &[u32]) -> Vec<u32> {
    let (size, step_of) = (order.len(), inverse(order));
    let pairs = places.iter().map(|&(a, b)| (step_of[a as usize], step_of[b as usize]));
    let earlier = Lists::grouped(size, pairs.map(|(a, b)| (a.max(b) as usize, a.min(b))));
    let (mut parent, mut ancestor) = (vec![size; size], vec![NONE; size]);
    for step in 0..size {
        for &start in &earlier[step] {
            let mut node = start;
            while node < step as u32 {
                let next = std::mem::replace(&mut ancestor[node as usize], step as u32);
                if next == NONE {
                    parent[node as usize] = step;
                }
                node = next;
            }
        }
    }
    let children = Lists::grouped(size + 1, parent.iter().copied().zip(0..size as u32));
    let (mut stack, mut reversed) = (children[size].to_vec(), Vec::with_capacity(size));
    while let Some(step) = stack.pop() {
        reversed.push(order[step as usize]);
        stack.extend(&children[step as usize]);
    }
    reversed.reverse();
    reversed
}

/// A step joins the front before it if that stores few zeros.
fn drafts(places: &[(u32, u32)], entries_of: &Lists<u32>) -> Vec<Draft> {
    let (mut drafts, mut waiting) = (Vec::<Draft>::new(), Vec::<u32>::new());
    let mut seen_at = vec![NONE; entries_of.len()];
    for step in 0..entries_of.len() {
        let is_child = |front: &&u32| drafts[**front as usize].rest[0] == step as u32;
        let count = waiting.iter().rev().take_while(is_child).count();
        let mut children = waiting.split_off(waiting.len() - count);
        let own = entries_of[step].iter().map(|&at| places[at as usize]).map(|(a, b)| a.max(b));
        let inherited = children.iter().flat_map(|&child| &drafts[child as usize].rest).copied();
        seen_at[step] = step as u32;
        let is_new =
            |row: &u32| std::mem::replace(&mut seen_at[*row as usize], step as u32) != step as u32;
        let mut rest: Vec<u32> = inherited.chain(own).filter(is_new).collect();
        rest.sort();

        let mut draft = Draft { first: step, ..Draft::default() };
        if let Some(last) = drafts.last().filter(|_| count > 0) {
            let zeros = last.zeros + last.width * (rest.len() + 1 - last.rest.len());
            if zeros <= 16 + last.width * rest.len() / 8 {
                draft = Draft { zeros, ..drafts.pop().unwrap_or_default() };
                children.pop();
                children.append(&mut draft.children);
            }
        }
        if !rest.is_empty() {
            waiting.push(drafts.len() as u32);
        }
        drafts.push(Draft { width: draft.width + 1, rest, children, ..draft });
    }
    drafts
}
