//! LU factorisation of a sparse matrix that is refactored many times.
//!
//! The first factorisation is Gilbert and Peierls's left-looking one, in an approximate minimum
//! degree order, with threshold pivoting that prefers the diagonal. Later ones reuse its pivots and
//! pattern, check the multipliers, and pivot anew if those have grown.

use serde::{Deserialize, Serialize};

use super::pack::{Isa, Pack};
use super::scalar::Scalar;
use crate::base::Lists;

/// The diagonal is the pivot unless it is smaller than this part of its column's largest entry.
const DIAGONAL_THRESHOLD: f64 = 1e-3;
/// A scaled multiplier above this means that the old pivots have gone bad.
const LARGEST_MULTIPLIER: f64 = 1e5;

const NONE: u32 = u32::MAX;

/// A triangle without its diagonal, by columns.
#[derive(Clone, Debug, Default)]
struct Triangle<T> {
    rows: Lists<u32>,
    values: Vec<T>,
}

impl<T: Scalar> Triangle<T> {
    fn clear(&mut self) {
        self.rows.clear();
        self.values.clear();
    }

    #[inline(always)]
    fn subtract_column(&self, column: usize, times: T, x: &mut [T]) {
        let range = self.rows.range(column);
        for (&row, &value) in self.rows.items()[range.clone()].iter().zip(&self.values[range]) {
            x[row as usize] -= value * times;
        }
    }

    #[inline(always)]
    fn subtract_packs(&self, isa: impl Isa, column: usize, times: T::Pack, x: &mut [T::Pack]) {
        let range = self.rows.range(column);
        for (&row, &value) in self.rows.items()[range.clone()].iter().zip(&self.values[range]) {
            x[row as usize] = x[row as usize].less(T::Pack::splat(value), times, isa);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SparseLu<T> {
    /// The column that each step eliminates, and the step at which each row is the pivot.
    column_order: Vec<u32>,
    step_of_row: Vec<u32>,
    has_pivots: bool,
    /// With rows numbered by step. Those of `upper` are in the order in which they are needed.
    lower: Triangle<T>,
    upper: Triangle<T>,
    inverse_pivots: Vec<T>,
    /// By step.
    scales: Vec<f64>,
    /// All zero between columns of a factorisation.
    work: Vec<T>,
    /// How often pivots have been chosen.
    pub pivotings: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pivots {
    step_of_row: Vec<u32>,
    scales: Vec<f64>,
}

/// A fill-reducing order of the columns, and whether the factors then have dense parts that are
/// large enough for fronts to pay.
pub(super) fn column_order(columns: &Lists<u32>) -> (Vec<u32>, bool) {
    let size = columns.len();
    let starts: Vec<usize> = (0..size)
        .map(|column| columns.range(column).start)
        .chain([columns.items().len()])
        .collect();
    let rows: Vec<usize> = columns.items().iter().map(|&row| row as usize).collect();
    match amd::order(size, &starts, &rows, &amd::Control::default()) {
        Ok((order, _, info)) => (
            order.into_iter().map(|column| column as u32).collect(),
            // Fronts make the pattern symmetric, so most of it must be so already.
            2 * info.nz_a_plus_at <= 3 * (info.nz - info.nz_diag)
                && info.n_mult_subs_lu > 7 * info.lnz,
        ),
        // Any order gives the right answer.
        Err(_) => ((0..size as u32).collect(), false),
    }
}

impl<T: Scalar> SparseLu<T> {
    pub fn new(column_order: Vec<u32>) -> Self {
        let size = column_order.len();
        Self {
            column_order,
            step_of_row: vec![NONE; size],
            has_pivots: false,
            lower: Triangle::default(),
            upper: Triangle::default(),
            inverse_pivots: vec![T::default(); size],
            scales: vec![0.0; size],
            work: vec![T::default(); size],
            pivotings: 0,
        }
    }

    pub fn column_order(&self) -> &[u32] {
        &self.column_order
    }

    pub fn forget_pivots(&mut self) {
        self.has_pivots = false;
    }

    /// Factors the matrix whose `columns` list their rows, or gives the column that has no pivot.
    pub fn factor(&mut self, columns: &Lists<u32>, values: &[T]) -> Result<(), usize> {
        if !(self.has_pivots && self.refactor(columns, values)) {
            self.has_pivots = false;
            self.pivot(columns, values, None)?;
            self.has_pivots = true;
        }
        Ok(())
    }

    pub fn pivots(&self) -> Option<Pivots> {
        self.has_pivots
            .then(|| Pivots { step_of_row: self.step_of_row.clone(), scales: self.scales.clone() })
    }

    /// Factors with the pivots that were chosen before, which gives the same bits as then.
    pub fn factor_with(&mut self, columns: &Lists<u32>, values: &[T], pivots: &Pivots) -> bool {
        self.has_pivots = [pivots.step_of_row.len(), pivots.scales.len()] == [self.scales.len(); 2]
            && self.pivot(columns, values, Some(&pivots.step_of_row)).is_ok();
        if self.has_pivots {
            self.scales.copy_from_slice(&pivots.scales);
        }
        self.has_pivots
    }

    pub fn solve(&mut self, x: &mut [T]) {
        let work = &mut self.work;
        x.iter().zip(&self.step_of_row).for_each(|(&value, &step)| work[step as usize] = value);
        for step in 0..work.len() {
            self.lower.subtract_column(step, work[step], work);
        }
        for step in (0..work.len()).rev() {
            let value = work[step] * self.inverse_pivots[step];
            x[self.column_order[step] as usize] = value;
            self.upper.subtract_column(step, value, work);
        }
    }

    /// Solves for four right-hand sides at once. `work` is as long as `x`.
    #[inline(always)]
    pub fn solve_packs(&self, isa: impl Isa, x: &mut [T::Pack], work: &mut [T::Pack]) {
        for (&value, &step) in x.iter().zip(&self.step_of_row) {
            work[step as usize] = value;
        }
        for step in 0..work.len() {
            self.lower.subtract_packs(isa, step, work[step], work);
        }
        for step in (0..work.len()).rev() {
            let value = work[step].times(T::Pack::splat(self.inverse_pivots[step]), isa);
            x[self.column_order[step] as usize] = value;
            self.upper.subtract_packs(isa, step, value, work);
        }
    }

    /// False if the pivots are no longer good.
    fn refactor(&mut self, columns: &Lists<u32>, values: &[T]) -> bool {
        let Self { work, lower, upper, scales, .. } = self;
        work.fill(T::default());
        for (step, &column) in self.column_order.iter().enumerate() {
            let range = columns.range(column as usize);
            for (&row, &value) in columns.items()[range.clone()].iter().zip(&values[range]) {
                work[self.step_of_row[row as usize] as usize] = value;
            }
            for (&row, entry) in
                upper.rows[step].iter().zip(&mut upper.values[upper.rows.range(step)])
            {
                *entry = std::mem::take(&mut work[row as usize]);
                lower.subtract_column(row as usize, *entry, work);
            }
            let pivot = std::mem::take(&mut work[step]);
            let (inverse, limit) =
                (pivot.inverse(), LARGEST_MULTIPLIER * pivot.magnitude() * scales[step]);
            let mut is_good = pivot.magnitude().is_normal();
            for (&row, entry) in
                lower.rows[step].iter().zip(&mut lower.values[lower.rows.range(step)])
            {
                let value = std::mem::take(&mut work[row as usize]);
                is_good &= value.magnitude() * scales[row as usize] <= limit;
                *entry = value * inverse;
            }
            if !is_good {
                return false;
            }
            self.inverse_pivots[step] = inverse;
        }
        true
    }

    /// Until it ends, the rows of `lower` are the matrix's own. `steps` dictates each row's step.
    fn pivot(
        &mut self,
        columns: &Lists<u32>,
        values: &[T],
        steps: Option<&[u32]>,
    ) -> Result<(), usize> {
        let size = self.column_order.len();
        self.pivotings += 1;
        self.lower.clear();
        self.upper.clear();
        self.work.fill(T::default());
        self.step_of_row.fill(NONE);
        let mut scales = vec![0.0; size];
        row_scales(columns, values, &mut scales);
        let mut search =
            Search { seen_at: vec![NONE; size], stack: Vec::new(), reached: Vec::new() };
        // When a column takes another's diagonal row, that one inherits the row that is left.
        let mut diagonal_of: Vec<u32> = (0..size as u32).collect();
        let mut owner_of = diagonal_of.clone();

        for step in 0..size {
            let column = self.column_order[step] as usize;
            search.reach(step as u32, &columns[column], &self.step_of_row, &self.lower.rows);
            for (&row, &value) in columns[column].iter().zip(&values[columns.range(column)]) {
                self.work[row as usize] = value;
            }
            let is_free = |row: &&u32| self.step_of_row[**row as usize] == NONE;
            let taken = search.reached.iter().rev().filter(|row| !is_free(row));
            for &row in taken.clone() {
                let value = std::mem::take(&mut self.work[row as usize]);
                self.upper.values.push(value);
                self.lower.subtract_column(
                    self.step_of_row[row as usize] as usize,
                    value,
                    &mut self.work,
                );
            }
            self.upper.rows.push(taken.map(|&row| self.step_of_row[row as usize]));

            let free = search.reached.iter().filter(is_free).copied();
            let size_of = |row: u32| self.work[row as usize].magnitude() * scales[row as usize];
            let largest =
                free.clone().max_by(|&a, &b| size_of(a).total_cmp(&size_of(b))).ok_or(column)?;
            let diagonal = diagonal_of[column];
            let pivot = if let Some(steps) = steps {
                free.clone().find(|&row| steps[row as usize] == step as u32).ok_or(column)?
            } else if size_of(diagonal) >= DIAGONAL_THRESHOLD * size_of(largest) {
                diagonal
            } else {
                largest
            };
            if !self.work[pivot as usize].magnitude().is_normal() {
                return Err(column);
            }
            let heir = owner_of[pivot as usize];
            (diagonal_of[heir as usize], owner_of[diagonal as usize]) = (diagonal, heir);

            let inverse = std::mem::take(&mut self.work[pivot as usize]).inverse();
            let below = free.filter(|&row| row != pivot);
            self.lower.values.extend(
                below.clone().map(|row| std::mem::take(&mut self.work[row as usize]) * inverse),
            );
            self.lower.rows.push(below);
            (self.inverse_pivots[step], self.scales[step]) = (inverse, scales[pivot as usize]);
            self.step_of_row[pivot as usize] = step as u32;
        }
        self.lower
            .rows
            .items_mut()
            .iter_mut()
            .for_each(|row| *row = self.step_of_row[*row as usize]);
        Ok(())
    }
}

/// The reciprocal of each row's largest entry, so that a row's units do not decide the pivots.
pub(super) fn row_scales<T: Scalar>(columns: &Lists<u32>, values: &[T], scales: &mut [f64]) {
    scales.fill(f64::MIN_POSITIVE);
    for (&row, value) in columns.items().iter().zip(values) {
        if value.magnitude() > scales[row as usize] {
            scales[row as usize] = value.magnitude();
        }
    }
    scales.iter_mut().for_each(|scale| *scale = scale.recip());
}

/// Finds the rows that a column's elimination touches.
struct Search {
    seen_at: Vec<u32>,
    /// (row, how many of the rows that it updates have been visited)
    stack: Vec<(u32, usize)>,
    /// Each row after all that it updates.
    reached: Vec<u32>,
}

impl Search {
    fn reach(&mut self, step: u32, starts: &[u32], step_of_row: &[u32], lower: &Lists<u32>) {
        self.reached.clear();
        for &start in starts {
            self.visit(step, start);
            while let Some((row, visited)) = self.stack.last_mut() {
                let updated = match step_of_row[*row as usize] {
                    NONE => &[],
                    earlier => &lower[earlier as usize],
                };
                match updated[*visited..]
                    .iter()
                    .position(|&next| self.seen_at[next as usize] != step)
                {
                    Some(skipped) => {
                        *visited += skipped + 1;
                        let next = updated[*visited - 1];
                        self.visit(step, next);
                    }
                    None => self.reached.extend(self.stack.pop().map(|(row, _)| row)),
                }
            }
        }
    }

    fn visit(&mut self, step: u32, row: u32) {
        if std::mem::replace(&mut self.seen_at[row as usize], step) != step {
            self.stack.push((row, 0));
        }
    }
}
