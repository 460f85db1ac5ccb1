//! Multiplies the chain out into a sparse matrix, by a list of products that is made once.

use super::Chain;
use super::point::MOST_ENTRIES;
use crate::base::Lists;
use crate::base::threads::{LONGEST_UNSHARED, join};
use crate::error::{Error, ErrorKind, Result};

/// A place between two nodes, in each of the lists.
#[derive(Clone, Copy, Default)]
struct Cut {
    slot: usize,
    direct: usize,
    product: usize,
    triple: usize,
}

/// Three neighbouring slots take a row of `count` neighbouring values, times a matrix of as many rows
/// of three neighbouring source slots. That is how a quaternion's columns become a rotation's.
#[derive(Clone, Copy)]
struct Triples {
    slot: u32,
    value: u32,
    source: u32,
    count: u32,
}

#[inline(always)]
fn add_rows(own: &mut [f64], values: &[f64], sources: &[f64]) {
    let mut sums = [own[0], own[1], own[2]];
    for (value, row) in values.iter().zip(sources.as_chunks::<3>().0) {
        sums.iter_mut().zip(row).for_each(|(sum, term)| *sum += value * term);
    }
    own.copy_from_slice(&sums);
}

#[derive(Clone)]
pub(crate) struct Assembly {
    /// The columns that each wanted node depends on.
    pub rows: Lists<u32>,
    /// The entries of every node on the way, and last those of the wanted ones.
    slots: Vec<f64>,
    /// Each edge that comes straight from a column, as its slot and its value.
    direct: Vec<(u32, u32)>,
    /// Each product's slot, value and source slot, in an order in which each source is complete.
    products: Vec<(u32, u32, u32)>,
    /// The same for products that come in threes.
    triples: Vec<Triples>,
    cuts: Vec<Cut>,
    /// The cuts that stages start at, and the last. A stage reads only earlier ones, so its parts
    /// can be computed side by side.
    stages: Vec<usize>,
}

impl Assembly {
    /// The derivatives of the `wanted` nodes by the chain's columns.
    pub fn new(chain: &Chain, wanted: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        Self::by_columns(chain, wanted, 0..chain.column_count())
    }

    /// The derivatives by only some of the columns.
    pub fn by_columns(
        chain: &Chain,
        wanted: impl Iterator<Item = usize> + Clone,
        kept: std::ops::Range<usize>,
    ) -> Result<Self> {
        let mut is_needed = vec![false; chain.edges.len()];
        let mark = |node: usize, is_needed: &mut [bool]| {
            chain.edges[node].iter().for_each(|edge| is_needed[edge.source as usize] = true)
        };
        wanted.clone().for_each(|node| mark(node, &mut is_needed));
        for node in (0..is_needed.len()).rev() {
            if is_needed[node] {
                mark(node, &mut is_needed);
            }
        }

        let mut made = Self {
            rows: Lists::default(),
            slots: Vec::new(),
            direct: Vec::new(),
            products: Vec::new(),
            triples: Vec::new(),
            cuts: vec![Cut::default()],
            stages: vec![0],
        };
        let (mut columns, mut row, mut targets) = (Lists::<u32>::default(), Vec::new(), Vec::new());
        let mut slot_of: Vec<Option<u32>> = vec![None; chain.column_count()];
        let inner =
            is_needed.iter().enumerate().map(|(node, &is_needed)| is_needed.then_some(node));
        for (position, node) in inner.chain(wanted.map(Some)).enumerate() {
            let first = columns.items().len();
            let start = made.cut_at(first);
            let mut slot = |column: u32| {
                *slot_of[column as usize].get_or_insert_with(|| {
                    row.push(column);
                    (first + row.len() - 1) as u32
                })
            };
            for edge in node.map_or(&[][..], |node| &chain.edges[node]) {
                let source = edge.source as usize;
                if kept.contains(&source) {
                    made.direct.push((slot(edge.source), edge.value));
                }
                targets.clear();
                targets.extend(columns[source].iter().map(|&column| slot(column)));
                made.add_products(&targets, edge.value, columns.range(source).start as u32);
            }
            if made.products.len() + 3 * made.triples.len() > MOST_ENTRIES {
                return Err(Error::new(ErrorKind::Limit, "the model's Jacobian takes too many products to assemble")
                    .with_help("declare which entries of large objects can be nonzero with `Creator::set_pattern`"));
            }
            made.consider(start);
            row.iter().for_each(|&column| slot_of[column as usize] = None);
            if position >= is_needed.len() {
                made.rows.push(row.iter().copied());
            }
            columns.push(row.drain(..));
        }
        made.slots = vec![0.0; columns.items().len()];
        made.stages.push(made.cuts.len());
        made.cuts.push(made.cut_at(made.slots.len()));
        made.rows.shrink_to_fit();
        made.direct.shrink_to_fit();
        made.products.shrink_to_fit();
        made.triples.shrink_to_fit();
        Ok(made)
    }

    /// Adds to each of the `slots` a value times a source slot, counting up from `source`.
    fn add_products(&mut self, mut slots: &[u32], value: u32, mut source: u32) {
        while let [first, rest @ ..] = slots {
            let (slot, count) =
                (*first, if rest.starts_with(&[first + 1, first + 2]) { 3 } else { 1 });
            let goes_on = |last: &&mut Triples| {
                (last.slot, last.value + last.count, last.source + 3 * last.count)
                    == (slot, value, source)
            };
            match self.triples.last_mut().filter(goes_on) {
                _ if count == 1 => self.products.push((slot, value, source)),
                Some(last) => last.count += 1,
                None => self.triples.push(Triples { slot, value, source, count: 1 }),
            }
            (slots, source) = (&slots[count..], source + count as u32);
        }
    }

    fn cut_at(&self, slot: usize) -> Cut {
        let (product, triple) = (self.products.len(), self.triples.len());
        Cut { slot, direct: self.direct.len(), product, triple }
    }

    /// Cuts before the node that has just been added, if it starts a stage or the part is long.
    fn consider(&mut self, start: Cut) {
        let stage = self.cuts[self.stages[self.stages.len() - 1]].slot;
        let triples = self.triples[start.triple..].iter().map(|own| own.source + 3 * own.count - 1);
        let mut sources = self.products[start.product..].iter().map(|own| own.2).chain(triples);
        if sources.any(|source| source as usize >= stage) {
            self.stages.push(self.cuts.len());
        } else if start.slot < self.cuts[self.cuts.len() - 1].slot + LONGEST_UNSHARED {
            return;
        }
        self.cuts.push(start);
    }

    pub fn compute(&mut self, values: &[f64]) {
        let mut slots = std::mem::take(&mut self.slots);
        for stage in self.stages.windows(2) {
            let cuts = &self.cuts[stage[0]..=stage[1]];
            let (earlier, own) = slots[..cuts[cuts.len() - 1].slot].split_at_mut(cuts[0].slot);
            self.compute_between(cuts, values, earlier, own);
        }
        self.slots = slots;
    }

    fn compute_between(&self, cuts: &[Cut], values: &[f64], earlier: &[f64], own: &mut [f64]) {
        let (start, middle, end) = (cuts[0], cuts.len() / 2, cuts[cuts.len() - 1]);
        if cuts.len() > 2 {
            let (left, right) = own.split_at_mut(cuts[middle].slot - start.slot);
            join(
                || self.compute_between(&cuts[..=middle], values, earlier, left),
                || self.compute_between(&cuts[middle..], values, earlier, right),
            );
            return;
        }
        own.fill(0.0);
        for &(slot, value) in &self.direct[start.direct..end.direct] {
            own[slot as usize - start.slot] += values[value as usize];
        }
        for &(slot, value, source) in &self.products[start.product..end.product] {
            own[slot as usize - start.slot] += values[value as usize] * earlier[source as usize];
        }
        for triples in &self.triples[start.triple..end.triple] {
            let [slot, value, source, count] = [
                triples.slot as usize,
                triples.value as usize,
                triples.source as usize,
                triples.count as usize,
            ];
            let own = &mut own[slot - start.slot..][..3];
            // A constant count unrolls the loop.
            match count {
                1 => add_rows(own, &values[value..value + 1], &earlier[source..source + 3]),
                4 => add_rows(own, &values[value..value + 4], &earlier[source..source + 12]),
                _ => add_rows(own, &values[value..value + count], &earlier[source..]),
            }
        }
    }

    /// The wanted entries, in the order of `rows`.
    pub fn entries(&self) -> &[f64] {
        &self.slots[self.slots.len() - self.rows.items().len()..]
    }
}
