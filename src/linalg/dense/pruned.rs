//! LU factors of a matrix that is declared dense, but whose values are mostly zero.
//!
//! That is what differences give for a large object without a pattern, such as a reaction network.
//! The pivots are on the diagonal, in the order of Markowitz (Management Science 3, 1957).

use super::expand::expand;
use crate::base::Lists;
use crate::linalg::scalar::Scalar;

/// Below this size, dense factors are as fast.
const SMALLEST: usize = 13;
/// Pivoting is called for once the terms that are taken off a diagonal entry are this many times
/// as large as it was. The measure does not depend on the units of the rows or the columns.
const MOST_GROWTH: f64 = 1e4;

/// An entry of L or of U.
#[derive(Clone, Copy, Debug)]
struct Entry<T> {
    row: u32,
    column: u32,
    value: T,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    pivot: usize,
    /// How many entries it has in L, and in U.
    counts: [usize; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct PrunedLu<T> {
    /// The whole matrix by columns, which is eliminated in place.
    entries: Vec<T>,
    /// Where its nonzeros were when the steps were planned. A new plan costs time, but no other bits.
    nonzeros: Vec<u32>,
    /// There are none if dense factors cost less.
    steps: Vec<Step>,
    /// These two are in the order of the steps. U's rows are divided by their pivots.
    lower: Vec<Entry<T>>,
    upper: Vec<Entry<T>>,
    inverse_pivots: Vec<T>,
    /// How much more may be taken off each diagonal entry.
    allowances: Vec<f64>,
    planner: Planner,
    pub is_factored: bool,
}

/// The pattern of what is left to eliminate.
#[derive(Clone, Debug)]
struct Planner {
    is_set: Vec<bool>,
    /// The entries off the diagonal in each row, and in each column.
    counts: Vec<[usize; 2]>,
    left: Vec<usize>,
}

impl<T: Scalar> PrunedLu<T> {
    pub fn new(size: usize) -> Self {
        let size = if size < SMALLEST { 0 } else { size };
        let most = most_entries(size);
        Self {
            entries: vec![T::default(); size * size],
            nonzeros: Vec::with_capacity(most),
            steps: Vec::with_capacity(size),
            lower: Vec::with_capacity(most + size),
            upper: Vec::with_capacity(most + size),
            inverse_pivots: vec![T::default(); size],
            allowances: vec![0.0; size],
            planner: Planner {
                is_set: vec![false; size * size],
                counts: vec![[0; 2]; size],
                left: Vec::with_capacity(size),
            },
            is_factored: false,
        }
    }

    /// Says whether the matrix is sparse enough, and has sound pivots on its diagonal.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> bool {
        self.is_factored = false;
        let is_set = |value: &T| value.magnitude() != 0.0;
        if self.entries.is_empty() {
            return false;
        }
        let count = values.iter().filter(|value| is_set(value)).count();
        if count > most_entries(columns.len()) {
            return false;
        }
        expand(columns, values, &mut self.entries);
        if count != self.nonzeros.len()
            || !self.nonzeros.iter().all(|&at| is_set(&self.entries[at as usize]))
        {
            let entries = (0..).zip(&self.entries).filter(|(_, value)| is_set(value));
            self.nonzeros.clear();
            self.nonzeros.extend(entries.map(|(at, _)| at));
            if !self.plan() {
                self.steps.clear();
            }
        }
        self.is_factored = !self.steps.is_empty() && self.eliminate();
        self.is_factored
    }

    pub fn solve(&self, x: &mut [T]) {
        let subtract = |x: &mut [T], &Entry { row, column, value }: &Entry<T>| {
            let term = value * x[column as usize];
            x[row as usize] -= term;
        };
        self.lower.iter().for_each(|entry| subtract(x, entry));
        x.iter_mut().zip(&self.inverse_pivots).for_each(|(x, &inverse)| *x = *x * inverse);
        self.upper.iter().rev().for_each(|entry| subtract(x, entry));
    }

    /// Chooses the pivots and finds the fill. It gives up when dense factors would cost less.
    fn plan(&mut self) -> bool {
        let Self { steps, lower, upper, planner: Planner { is_set, counts, left }, .. } = self;
        let size = counts.len();
        is_set.fill(false);
        counts.fill([0; 2]);
        let set = |row: usize, column: usize, is_set: &mut [bool], counts: &mut [[usize; 2]]| {
            if row != column && !std::mem::replace(&mut is_set[column * size + row], true) {
                counts[row][0] += 1;
                counts[column][1] += 1;
            }
        };
        self.nonzeros
            .iter()
            .for_each(|&at| set(at as usize % size, at as usize / size, is_set, counts));
        steps.clear();
        lower.clear();
        upper.clear();
        left.clear();
        left.extend(0..size);
        let (mut products, cost_of) = (0, |[row, column]: [usize; 2]| row * column);
        while let Some(best) = (0..left.len()).min_by_key(|&at| cost_of(counts[left[at]])) {
            let (pivot, firsts) = (left.swap_remove(best), [lower.len(), upper.len()]);
            products += cost_of(counts[pivot]);
            // A dense factorisation has size³ / 3 products, and does about five in the time of one here.
            if 15 * products > size.pow(3) || lower.len() + upper.len() > most_entries(size) {
                return false;
            }
            let entry = |row: usize, column: usize| Entry {
                row: row as u32,
                column: column as u32,
                value: T::default(),
            };
            for &other in &*left {
                if is_set[pivot * size + other] {
                    lower.push(entry(other, pivot));
                    counts[other][0] -= 1;
                }
                if is_set[other * size + pivot] {
                    upper.push(entry(pivot, other));
                    counts[other][1] -= 1;
                }
            }
            for right in &upper[firsts[1]..] {
                for below in &lower[firsts[0]..] {
                    set(below.row as usize, right.column as usize, is_set, counts);
                }
            }
            steps.push(Step { pivot, counts: [lower.len() - firsts[0], upper.len() - firsts[1]] });
        }
        true
    }

    fn eliminate(&mut self) -> bool {
        let Self { entries, allowances, inverse_pivots, .. } = self;
        let (size, entries) = (allowances.len(), &mut entries[..]);
        for (allowance, diagonal) in allowances.iter_mut().zip(entries.iter().step_by(size + 1)) {
            *allowance = MOST_GROWTH * diagonal.magnitude();
        }
        let (mut lower, mut upper) = (&mut self.lower[..], &mut self.upper[..]);
        for &Step { pivot, counts } in &self.steps {
            let diagonal = entries[pivot * (size + 1)];
            if !(diagonal.magnitude().is_normal() && allowances[pivot] > 0.0) {
                return false;
            }
            let inverse = diagonal.inverse();
            inverse_pivots[pivot] = inverse;
            let column = lower.split_off_mut(..counts[0]).unwrap_or_default();
            for below in column.iter_mut() {
                let row = below.row as usize;
                below.value = entries[pivot * size + row] * inverse;
                allowances[row] -= (below.value * entries[row * size + pivot]).magnitude();
            }
            for right in upper.split_off_mut(..counts[1]).unwrap_or_default() {
                let later = &mut entries[right.column as usize * size..][..size];
                let by = later[pivot];
                right.value = by * inverse;
                column.iter().for_each(|below| later[below.row as usize] -= below.value * by);
            }
        }
        true
    }
}

/// With more entries than this, a solve takes longer than a dense one.
fn most_entries(size: usize) -> usize {
    size * size / 3
}
