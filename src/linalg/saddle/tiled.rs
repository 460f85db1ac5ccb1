//! LU factors in 3×3 tiles, in an order that the pattern alone decides.

use super::group::{Group, NONE};
use super::order::elimination_order;
use super::tile::{self, Tile};
use crate::base::Lists;
use crate::linalg::pack::{Isa, Pack};
use crate::linalg::scalar::Scalar;
use crate::linalg::vectorized;

#[derive(Clone, Debug)]
pub(super) struct TiledLu<T: Scalar> {
    /// For each step, the unknowns that it eliminates.
    unknowns: Vec<[u32; 3]>,
    /// For each step, whether its first two rows are exchanged.
    is_exchanged: Vec<bool>,
    /// For each step, the later ones that it touches, in order.
    later: Lists<u32>,
    /// For each step its diagonal tile, and then one of L and one of U for each later step.
    tiles: Vec<Tile<T>>,
    /// For each step, the solve's unknowns.
    work: Vec<T::Pack>,
    /// For each step, the sum of the sizes that its diagonal has had.
    peaks: Vec<[f64; 3]>,
    /// Where the diagonal has no unknown.
    padding: Vec<usize>,
    /// The most that a pivot of the last factors has cancelled, as a ratio.
    pub cancellation: f64,
}

impl<T: Scalar> TiledLu<T> {
    /// Also gives each unknown's lane: three times its step, plus its place in that.
    pub fn new(
        groups: &[Group],
        neighbours: &Lists<u32>,
        unknown_count: usize,
    ) -> (Self, Vec<u32>) {
        let order = elimination_order(groups, neighbours);
        let later = fill(&order, neighbours);
        let mut made = Self {
            unknowns: order.iter().map(|&group| groups[group as usize].unknowns).collect(),
            is_exchanged: order.iter().map(|&group| groups[group as usize].is_tied).collect(),
            tiles: vec![[T::Pack::default(); 3]; order.len() + 2 * later.items().len()],
            work: vec![T::Pack::default(); order.len()],
            peaks: vec![[0.0; 3]; order.len()],
            padding: Vec::new(),
            cancellation: 1.0,
            later,
        };
        let mut lanes = vec![NONE; unknown_count];
        for (lane, &unknown) in (0..).zip(made.unknowns.as_flattened()) {
            match unknown {
                NONE => made.padding.push(made.slot(lane, lane)),
                _ => lanes[unknown as usize] = lane,
            }
        }
        (made, lanes)
    }

    /// Factors of another number type for the same pattern.
    pub fn twin<U: Scalar>(&self) -> TiledLu<U> {
        TiledLu {
            unknowns: self.unknowns.clone(),
            is_exchanged: self.is_exchanged.clone(),
            later: self.later.clone(),
            tiles: vec![[U::Pack::default(); 3]; self.tiles.len()],
            work: vec![U::Pack::default(); self.work.len()],
            peaks: self.peaks.clone(),
            padding: self.padding.clone(),
            cancellation: 1.0,
        }
    }

    /// Where the entry between two lanes is among the slots.
    pub fn slot(&self, row: u32, column: u32) -> usize {
        let row = if self.is_exchanged[row as usize / 3] {
            row - row % 3 + [1, 0, 2][row as usize % 3]
        } else {
            row
        };
        let (first, last) = ((row / 3).min(column / 3), (row / 3).max(column / 3));
        let within = match self.later[first as usize].binary_search(&last) {
            Ok(index) => 1 + 2 * index + usize::from(row < column),
            Err(_) => 0,
        };
        12 * (self.first_tile(first as usize) + within) + (4 * (column % 3) + row % 3) as usize
    }

    /// Whether a `u32` can number every slot.
    pub fn is_indexable(&self) -> bool {
        u32::try_from(12 * self.tiles.len()).is_ok()
    }

    /// Starts a new matrix, all of zeros.
    pub fn clear(&mut self) {
        self.tiles.fill([T::Pack::default(); 3]);
    }

    /// Adds to the matrix each value at its slot.
    #[inline]
    pub fn add(&mut self, terms: impl Iterator<Item = (u32, T)>) {
        let columns = self.tiles.as_flattened_mut();
        for (slot, value) in terms {
            let (column, lane) = (&mut columns[slot as usize / 4], slot as usize % 4);
            column.set_lane(lane, column.lane(lane) + value);
        }
    }

    /// The factors, with nine scalars for each tile.
    pub fn save(&self) -> Vec<T> {
        self.tiles.as_flattened().iter().flat_map(tile::scalars::<T>).collect()
    }

    /// Takes back what `save` gave, and says whether it fits.
    pub fn restore(&mut self, saved: &[T]) -> bool {
        let columns = self.tiles.as_flattened_mut().iter_mut().zip(saved.as_chunks().0);
        columns.for_each(|(column, &saved)| *column = tile::pack(saved));
        saved.len() == 9 * self.tiles.len()
    }

    /// False if a pivot has cancelled to less than `least` of what it has been.
    pub fn factor(&mut self, least: f64) -> bool {
        let columns = self.tiles.as_flattened_mut();
        self.padding.iter().for_each(|&slot| columns[slot / 4].set_lane(slot % 4, T::from(1.0)));
        self.peaks.fill([0.0; 3]);
        vectorized!(isa => self.eliminate(isa, least))
    }

    #[inline(always)]
    fn eliminate(&mut self, isa: impl Isa, least: f64) -> bool {
        let Self { later: all_later, tiles, peaks, .. } = self;
        let (mut rest, mut end, peaks) = (&mut tiles[..], 0, &mut peaks[..]);
        let (mut is_sound, mut most) = (true, [1.0; 3]);
        for step in 0..peaks.len() {
            let later = &all_later[step];
            let own;
            (own, rest) = rest.split_at_mut(1 + 2 * later.len());
            end += own.len();
            let (diagonal, sides) = own.split_at_mut(1);
            let (given, sides) = (tile::unpacked::<T>(&diagonal[0]), sides.as_chunks_mut::<2>().0);
            let factors = tile::factored(&given);
            let (sizes, inverses) = (tile::diagonal_sizes(&given), tile::diagonal_sizes(&factors));
            for lane in 0..3 {
                let shrinkage = (sizes[lane] + peaks[step][lane]) * inverses[lane];
                is_sound &= (shrinkage > 0.0) & (least * shrinkage < 1.0);
                most[lane] = if shrinkage > most[lane] { shrinkage } else { most[lane] };
            }
            diagonal[0] = [tile::pack(factors[0]), tile::pack(factors[1]), tile::pack(factors[2])];
            tile::divide_sides(isa, sides, &factors);
            for (index, (&target, [lower, upper])) in later.iter().zip(&*sides).enumerate() {
                let range = all_later.range(target as usize);
                let tiles = &mut rest[target as usize + 2 * range.start - end..];
                let (diagonal, beside) = tiles.split_at_mut(1);
                let sizes = tile::diagonal_sizes(&tile::unpacked::<T>(&diagonal[0]));
                for (peak, size) in peaks[target as usize].iter_mut().zip(sizes) {
                    *peak += size;
                }
                tile::subtract_product::<T>(isa, &mut diagonal[0], lower, upper);
                let mut known = all_later.items()[range].iter().zip(beside.as_chunks_mut::<2>().0);
                for (other, [other_lower, other_upper]) in
                    later[index + 1..].iter().zip(&sides[index + 1..])
                {
                    let Some((_, [below, right])) = known.find(|known| known.0 == other) else {
                        unreachable!("the fill has a place for every product");
                    };
                    tile::subtract_product::<T>(isa, below, other_lower, upper);
                    tile::subtract_product::<T>(isa, right, lower, other_upper);
                }
            }
        }
        self.cancellation = most.into_iter().fold(1.0, f64::max);
        is_sound
    }

    /// Scalars that are in no group are left as they are.
    pub fn solve(&mut self, vector: &mut [T]) {
        vectorized!(isa => self.substitute(isa, vector));
    }

    #[inline(always)]
    fn substitute(&mut self, isa: impl Isa, vector: &mut [T]) {
        let Self { unknowns, is_exchanged, later: all_later, tiles, work, .. } = self;
        let work = &mut work[..];
        for ((work, unknowns), &is_exchanged) in work.iter_mut().zip(&*unknowns).zip(&*is_exchanged)
        {
            let given =
                |lane: usize| vector.get(unknowns[lane] as usize).copied().unwrap_or_default();
            let first = usize::from(is_exchanged);
            *work = tile::pack([given(first), given(1 - first), given(2)]);
        }
        let mut rest = &tiles[..];
        for step in 0..work.len() {
            let later = &all_later[step];
            let own;
            (own, rest) = rest.split_at(1 + 2 * later.len());
            let found = tile::forward(&tile::unpacked::<T>(&own[0]), tile::scalars(&work[step]));
            work[step] = tile::pack(found);
            for (&target, [lower, _]) in later.iter().zip(own[1..].as_chunks::<2>().0) {
                let target = &mut work[target as usize];
                *target = tile::less_times(isa, *target, lower, found);
            }
        }
        let mut rest = &tiles[..];
        for step in (0..work.len()).rev() {
            let (later, mut left) = (&all_later[step], work[step]);
            let own;
            (rest, own) = rest.split_at(rest.len() - 1 - 2 * later.len());
            // The nearest step has only just been found, so it comes last.
            for (&source, [_, upper]) in later.iter().zip(own[1..].as_chunks::<2>().0).rev() {
                left =
                    tile::less_times::<T>(isa, left, upper, tile::scalars(&work[source as usize]));
            }
            let found = tile::backward(&tile::unpacked::<T>(&own[0]), tile::scalars(&left));
            for (lane, (&unknown, found)) in unknowns[step].iter().zip(found).enumerate() {
                work[step].set_lane(lane, found);
                if let Some(value) = vector.get_mut(unknown as usize) {
                    *value = found;
                }
            }
        }
    }

    fn first_tile(&self, step: usize) -> usize {
        step + 2 * self.later.range(step).start
    }
}

/// For each step, the later ones that it touches by then. It passes those on to the first of them.
fn fill(order: &[u32], neighbours: &Lists<u32>) -> Lists<u32> {
    let mut step_of = vec![0; order.len()];
    (0..).zip(order).for_each(|(step, &group)| step_of[group as usize] = step);
    let (mut last_child, mut sibling) = (vec![NONE; order.len()], vec![NONE; order.len()]);
    let (mut later, mut touched) = (Lists::<u32>::default(), Vec::new());
    for (step, &group) in order.iter().enumerate() {
        let own = neighbours[group as usize].iter().map(|&other| step_of[other as usize]);
        touched.extend(own.filter(|&other| other > step as u32));
        let mut child = last_child[step];
        while child != NONE {
            touched.extend_from_slice(&later[child as usize][1..]);
            child = sibling[child as usize];
        }
        touched.sort_unstable();
        touched.dedup();
        if let Some(&parent) = touched.first() {
            sibling[step] = std::mem::replace(&mut last_child[parent as usize], step as u32);
        }
        later.push(touched.drain(..));
    }
    later
}
