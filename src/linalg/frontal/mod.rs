//! A multifrontal LU factorisation with its pivots on the diagonal, for matrices that fill in.
//!
//! It works on small dense matrices with vector instructions, where the general sparse one goes
//! scalar by scalar. It cannot pivot, so it gives up on a matrix that needs that.

mod panel;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use panel::Corner;
pub(super) use tree::Tree;

use super::pack::{Isa, Pack, vectorized};
use super::scalar::Scalar;
use super::sparse::row_scales;
use crate::base::Lists;

/// Multipliers of a larger norm, with the rows scaled, mean that the diagonal will not do.
const LARGEST_MULTIPLIERS: f64 = 3e4;

/// Up to four steps of one front.
#[derive(Clone, Debug)]
struct Panel {
    first: usize,
    width: usize,
    /// The later rows of the front, among the tree's `steps`.
    steps: Range<usize>,
    /// In each triangle.
    packs: Range<usize>,
}

macro_rules! by_width {
    ($panel:expr, $kernel:ident $arguments:tt) => {
        match $panel.width {
            1 => panel::$kernel::<T, 1> $arguments,
            2 => panel::$kernel::<T, 2> $arguments,
            3 => panel::$kernel::<T, 3> $arguments,
            _ => panel::$kernel::<T, 4> $arguments,
        }
    };
}

#[derive(Clone, Debug)]
pub(crate) struct FrontalLu<T: Scalar> {
    pub(super) tree: Arc<Tree>,
    pub(super) is_factored: bool,
    panels: Vec<Panel>,
    corners: Vec<Corner<T>>,
    /// L, and the transpose of U.
    triangles: [Vec<T::Pack>; 2],
    scales: Vec<f64>,
    front: Vec<T::Pack>,
    stack: Vec<T::Pack>,
    /// By step, and one more for the padding.
    work: Vec<T>,
}

impl<T: Scalar> FrontalLu<T> {
    pub(super) fn new(tree: Arc<Tree>) -> Self {
        let (mut panels, mut len, mut height) = (Vec::new(), 0, 0);
        for (index, front) in tree.fronts.iter().enumerate() {
            let mut steps = tree.steps.range(index);
            height = height.max(steps.len());
            for done in (0..front.width).step_by(4) {
                steps.start += 1;
                let (first, width) = (front.first + done, (front.width - done).min(4));
                let packs = len..len + width * steps.len();
                len = packs.end;
                panels.push(Panel { first, width, steps: steps.clone(), packs });
            }
        }
        let packs = |count| vec![T::Pack::default(); count];
        Self {
            corners: vec![Corner::default(); panels.len()],
            panels,
            is_factored: false,
            triangles: [packs(len), packs(len)],
            scales: vec![0.0; tree.order.len()],
            front: packs(4 * height * height),
            stack: packs(tree.stack_len()),
            work: vec![T::default(); tree.order.len() + 1],
            tree,
        }
    }

    /// False if the matrix needs other pivots.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> bool {
        row_scales(columns, values, &mut self.scales);
        self.is_factored = vectorized!(isa => self.factor_fronts(isa, columns.items(), values));
        self.is_factored
    }

    pub fn solve(&mut self, x: &mut [T]) {
        let (tree, work) = (&*self.tree, &mut self.work[..]);
        for (value, &unknown) in work.iter_mut().zip(&tree.order) {
            *value = x[unknown as usize] * self.scales[unknown as usize];
        }
        let ([lower, upper], steps) = (&self.triangles, tree.steps.items());
        let panels = self.panels.iter().zip(&self.corners);
        vectorized!(isa => {
            for (panel, corner) in panels.clone() {
                let rows = (panel.first, &steps[panel.steps.clone()]);
                by_width!(panel, forward(isa, (corner, &lower[panel.packs.clone()]), rows, work));
            }
            work[tree.order.len()] = T::default();
            for (panel, corner) in panels.rev() {
                let rows = (panel.first, &steps[panel.steps.clone()]);
                by_width!(panel, backward(isa, (corner, &upper[panel.packs.clone()]), rows, work));
            }
        });
        work.iter().zip(&tree.order).for_each(|(&value, &unknown)| x[unknown as usize] = value);
    }

    #[inline(always)]
    fn factor_fronts(&mut self, isa: impl Isa, rows: &[u32], values: &[T]) -> bool {
        let Self { tree, triangles: [lower, upper], scales, stack, .. } = self;
        let (mut panels, mut top) = (self.panels.iter().zip(&mut self.corners), 0);
        for index in 0..tree.fronts.len() {
            let height = tree.steps[index].len();
            let front = &mut self.front[..4 * height * height];
            front.fill(T::Pack::default());
            for &(entry, place) in &tree.entries[index] {
                let value = values[entry as usize] * scales[rows[entry as usize] as usize];
                front[place as usize / 4].set_lane(place as usize % 4, value);
            }
            for &child in tree.children[index].iter().rev() {
                top -= tree.update_len(child as usize);
                add_update::<T>(front, height, &stack[top..], &tree.rows_in_parent[child as usize]);
            }
            let eliminated = tree.fronts[index].width.div_ceil(4);
            for (at, (panel, corner)) in (0..eliminated).zip(&mut panels) {
                let parts = [&mut lower[panel.packs.clone()], &mut upper[panel.packs.clone()]];
                let squares = by_width!(panel, eliminate(isa, (front, height, at), corner, parts));
                if squares.is_nan() || squares > LARGEST_MULTIPLIERS * LARGEST_MULTIPLIERS {
                    return false;
                }
            }
            let rest = height - eliminated;
            for column in 0..tree.rows_in_parent[index].len() {
                let from = (4 * eliminated + column) * height + eliminated;
                stack[top..top + rest].copy_from_slice(&front[from..from + rest]);
                top += rest;
            }
        }
        true
    }
}

/// Adds what a child has left to these `rows` and columns of its parent.
#[inline(always)]
fn add_update<T: Scalar>(front: &mut [T::Pack], height: usize, update: &[T::Pack], rows: &[u32]) {
    let (size, (whole, rest)) = (rows.len().div_ceil(4), rows.as_chunks::<4>());
    for (index, &column) in rows.iter().enumerate() {
        let target = &mut front[column as usize * height..][..height];
        let source = &update[index * size..][..size];
        let mut add = |pack: &T::Pack, rows: &[u32]| {
            for (lane, &row) in rows.iter().enumerate() {
                let (target, within) = (&mut target[row as usize / 4], row as usize % 4);
                target.set_lane(within, target.lane(within) + pack.lane(lane % 4));
            }
        };
        source.iter().zip(whole).for_each(|(pack, &rows)| add(pack, &rows));
        add(&source[size - 1], rest);
    }
}
