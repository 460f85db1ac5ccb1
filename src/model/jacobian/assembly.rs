//! Multiplies the chain out into a sparse matrix, by a list of products that is made once.

use super::{Chain, MOST_ENTRIES};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::Lists;

pub(crate) struct Assembly {
    /// The tangents that each wanted node depends on.
    pub rows: Lists<u32>,
    /// The entries of every node on the way, and last those of the wanted ones.
    slots: Vec<f64>,
    /// (slot, value): an edge straight from a tangent.
    direct: Vec<(u32, u32)>,
    /// (slot, value, source slot), in an order in which each source is complete.
    products: Vec<(u32, u32, u32)>,
}

impl Assembly {
    /// The derivatives of the `wanted` nodes by the tangents.
    pub fn new(chain: &Chain, wanted: impl Iterator<Item = usize> + Clone) -> Result<Self> {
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
        };
        let (mut columns, mut row) = (Lists::<u32>::default(), Vec::new());
        let mut slot_of: Vec<Option<u32>> = vec![None; chain.dimension()];
        let inner =
            is_needed.iter().enumerate().map(|(node, &is_needed)| is_needed.then_some(node));
        for (position, node) in inner.chain(wanted.map(Some)).enumerate() {
            let first = columns.items().len();
            let mut slot = |column: u32| {
                *slot_of[column as usize].get_or_insert_with(|| {
                    row.push(column);
                    (first + row.len() - 1) as u32
                })
            };
            for edge in node.map_or(&[][..], |node| &chain.edges[node]) {
                let source = edge.source as usize;
                if source < chain.dimension() {
                    made.direct.push((slot(edge.source), edge.value));
                }
                let terms = columns[source].iter().zip(columns.range(source));
                made.products
                    .extend(terms.map(|(&column, from)| (slot(column), edge.value, from as u32)));
            }
            if made.products.len() > MOST_ENTRIES {
                return Err(Error::new(ErrorKind::Limit, "the model's Jacobian takes too many products to assemble")
                    .with_help("declare which entries of large objects can be nonzero with `Creator::set_pattern`"));
            }
            row.iter().for_each(|&column| slot_of[column as usize] = None);
            if position >= is_needed.len() {
                made.rows.push(row.iter().copied());
            }
            columns.push(row.drain(..));
        }
        made.slots = vec![0.0; columns.items().len()];
        made.products.shrink_to_fit();
        Ok(made)
    }

    pub fn compute(&mut self, values: &[f64]) {
        let slots = &mut self.slots[..];
        slots.fill(0.0);
        self.direct
            .iter()
            .for_each(|&(slot, value)| slots[slot as usize] += values[value as usize]);
        for &(slot, value, source) in &self.products {
            slots[slot as usize] += values[value as usize] * slots[source as usize];
        }
    }

    /// In the order of `rows`.
    pub fn entries(&self) -> &[f64] {
        &self.slots[self.slots.len() - self.rows.items().len()..]
    }
}
