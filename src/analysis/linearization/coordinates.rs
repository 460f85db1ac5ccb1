//! Chooses independent coordinates among the states of a constrained model.
//!
//! This is the coordinate partitioning of Wehage and Haug, J. Mech. Design 104, 1982. Gaussian
//! elimination on the linearised constraints makes one scalar dependent for each row that is not
//! redundant. The pivots are chosen so that the joints' own coordinates are kept where there are any.
//! Otherwise angles are kept before distances, and bodies near the ground before those that hang from them.

use std::collections::{BTreeMap, VecDeque};

use crate::base::Lists;
use crate::base::sort;
use crate::object::Level;
use crate::system::Equations;

/// A row that elimination cancels to this part of its size is redundant.
const REDUNDANT: f64 = 1e-7;
/// A scalar of a preferred kind is the pivot down to this part of the row, which allows long arms.
const LEAST_PREFERRED_PIVOT: f64 = 1e-3;
/// Among scalars of one kind, a pivot is at least this part of the largest.
const LEAST_PIVOT: f64 = 0.1;

type Row = Vec<(usize, f64)>;

pub(super) struct MinimalCoordinates {
    /// The rate index of each coordinate, in ascending order.
    pub kept: Vec<usize>,
    /// Each is a dependent scalar, as a sum over kept ones and over dependent ones that come later.
    dependent: Vec<(usize, Row)>,
    /// For each rate, its place among the dependent ones.
    place_of: Vec<Option<usize>>,
}

impl MinimalCoordinates {
    /// Takes the (row, column, value) of the residuals' derivatives, and of their rates' derivatives.
    pub fn new(
        model: &Equations,
        residuals: &[(usize, usize, f64)],
        speeds: &[(usize, usize, f64)],
    ) -> Self {
        let rows_of = |entries: &[(usize, usize, f64)]| {
            let entries = entries.iter().map(|&(row, column, value)| (row, (column, value)));
            Lists::grouped(model.coupling.row_count(), entries)
        };
        let (residuals, speeds, rates) = (rows_of(residuals), rows_of(speeds), model.rate_len());
        let (mut velocity_of, mut is_velocity, mut is_angle) =
            (vec![None; rates], vec![false; rates], vec![false; rates]);
        model.geometry.curved().for_each(|(run, _)| is_angle[run.tangents.clone()].fill(true));
        for pair in model.pair_scalars() {
            velocity_of[pair.position] = Some(pair.velocity);
            is_velocity[pair.velocity] = true;
            is_angle[pair.velocity] = is_angle[pair.position];
        }
        let mut is_joints = vec![false; rates];
        for own in &model.coupling.coordinates {
            (is_joints[own.pair.position], is_joints[own.pair.velocity]) = (true, true);
        }
        let depths = depths(model, &residuals, &is_joints);
        let mut order: Vec<usize> = (0..residuals.len()).collect();
        sort::sort_by_key(&mut order, |&row| {
            residuals[row].iter().map(|entry| depths[entry.0]).max()
        });
        let (on_positions, on_speeds): (Vec<usize>, Vec<usize>) = order
            .iter()
            .partition(|&&row| model.coupling.owner_of_row(row).level == Level::Position);

        let mut made =
            Self { kept: Vec::new(), dependent: Vec::new(), place_of: vec![None; rates] };
        let choose = |candidates: Row| choose_pivot(candidates, [&is_joints, &is_angle], &depths);
        let pivots: Vec<_> =
            on_positions.iter().map(|&row| made.eliminate(&residuals[row], choose)).collect();
        // A dependent position takes its velocity with it, so that the kept ones stay pairs.
        for (&row, pivot) in on_positions.iter().zip(pivots) {
            made.eliminate(&speeds[row], |_| velocity_of[pivot?]);
        }
        for row in on_speeds {
            made.eliminate(&residuals[row], |mut candidates| {
                candidates.retain(|entry| is_velocity[entry.0]);
                choose(candidates)
            });
        }
        made.kept = (0..rates).filter(|&rate| made.place_of[rate].is_none()).collect();
        made
    }

    /// The change of every tangent that goes with a change of the coordinates.
    pub fn expand(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.place_of.len()];
        self.kept.iter().zip(coordinates).for_each(|(&rate, &value)| all[rate] = value);
        for (rate, terms) in self.dependent.iter().rev() {
            all[*rate] = terms.iter().map(|&(other, weight)| weight * all[other]).sum();
        }
        all
    }

    /// The transpose of `expand`.
    pub fn reduce(&self, mut all: Vec<f64>) -> Vec<f64> {
        for (rate, terms) in &self.dependent {
            let own = all[*rate];
            terms.iter().for_each(|&(other, weight)| all[other] += weight * own);
        }
        self.kept.iter().map(|&rate| all[rate]).collect()
    }

    /// Solves a row for the scalar that `choose` picks among those that are not negligible in it.
    fn eliminate(
        &mut self,
        row: &[(usize, f64)],
        choose: impl FnOnce(Row) -> Option<usize>,
    ) -> Option<usize> {
        // The dependent scalars sort first, in the order in which they can be substituted.
        let key = |rate: usize| (self.place_of[rate].unwrap_or(usize::MAX), rate);
        let mut terms = BTreeMap::new();
        let mut size = 0.0_f64;
        for &(rate, value) in row.iter().filter(|entry| entry.1 != 0.0) {
            *terms.entry(key(rate)).or_insert(0.0) += value;
            size = size.max(value.abs());
        }
        while let Some(first) = terms.first_entry().filter(|first| first.key().0 != usize::MAX) {
            let ((place, _), value) = first.remove_entry();
            for &(rate, weight) in &self.dependent[place].1 {
                *terms.entry(key(rate)).or_insert(0.0) += value * weight;
            }
        }
        let terms: Row = terms.into_iter().map(|((_, rate), value)| (rate, value)).collect();
        let pivot =
            choose(terms.iter().copied().filter(|term| term.1.abs() > REDUNDANT * size).collect())?;
        let own = terms.iter().find(|term| term.0 == pivot)?.1;
        let others = terms.iter().filter(|term| term.0 != pivot && term.1 != 0.0);
        self.place_of[pivot] = Some(self.dependent.len());
        self.dependent.push((pivot, others.map(|&(rate, value)| (rate, -value / own)).collect()));
        Some(pivot)
    }
}

fn choose_pivot(mut candidates: Row, kept_first: [&[bool]; 2], depths: &[usize]) -> Option<usize> {
    let largest = |row: &Row| row.iter().fold(0.0, |most: f64, entry| most.max(entry.1.abs()));
    for is_kept in kept_first {
        let least = LEAST_PREFERRED_PIVOT * largest(&candidates);
        if candidates.iter().any(|&(rate, value)| !is_kept[rate] && value.abs() >= least) {
            candidates.retain(|entry| !is_kept[entry.0]);
        }
    }
    let least = LEAST_PIVOT * largest(&candidates);
    let eligible = candidates.into_iter().filter(|entry| entry.1.abs() >= least);
    eligible
        .max_by(|a, b| depths[a.0].cmp(&depths[b.0]).then(a.1.abs().total_cmp(&b.1.abs())))
        .map(|entry| entry.0)
}

/// For each rate, the number of joints between its object and the ground. A mechanism that floats
/// freely is counted from its object with the most constraint rows.
fn depths(model: &Equations, rows: &Lists<(usize, f64)>, is_joints: &[bool]) -> Vec<usize> {
    let mut owners = Vec::with_capacity(model.rate_len());
    for batch in &model.batches {
        owners.extend(
            batch
                .objects
                .iter()
                .flat_map(|&object| std::iter::repeat_n(object, batch.outline.rate_len)),
        );
    }
    let entries = (0..rows.len()).flat_map(|row| rows[row].iter().map(move |entry| (row, entry.0)));
    let objects_of = Lists::sets(rows.len(), entries.map(|(row, rate)| (row, owners[rate] as u32)));
    let rows_of = objects_of.transposed(model.directory.objects.len());
    let grounded =
        (0..rows.len()).filter(|&row| objects_of[row].len() == 1 && !is_joints[rows[row][0].0]);
    let mut queue: VecDeque<_> = grounded.map(|row| (objects_of[row][0] as usize, 0)).collect();
    let mut roots: Vec<usize> = (0..rows_of.len()).collect();
    sort::sort_by_key(&mut roots, |&object| (rows_of[object].len(), std::cmp::Reverse(object)));
    let mut depths = vec![None; rows_of.len()];
    while let Some((object, depth)) =
        queue.pop_front().or_else(|| roots.pop().map(|root| (root, 0)))
    {
        if depths[object].is_none() {
            depths[object] = Some(depth);
            let neighbours = rows_of[object].iter().flat_map(|&row| &objects_of[row as usize]);
            queue.extend(neighbours.map(|&next| (next as usize, depth + 1)));
        }
    }
    owners.iter().map(|&object| depths[object].unwrap_or(0)).collect()
}
