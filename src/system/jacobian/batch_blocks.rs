//! Fills one batch's blocks: from the hook, and what is missing by differences.

use std::ops::Range;

use super::differences::{Colour, Differencer, Subjects};
use super::examination::refuse_undeclared;
use super::point::MOST_ENTRIES;
use super::{Extent, Scope};
use crate::base::{Lists, colour_columns};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::all_finite;
use crate::object::interface::Interface;
use crate::object::store::{Call, JacobianCall};
use crate::object::{Blocks, Column, Faults, Target};
use crate::stepper::{Cause, Trial};
use crate::system::{Batch, JacobianPolicy};

/// A difference with a step of 4e-6 of a value has less relative rounding than this, unless terms cancel.
const SHORT_STEP_ERROR: f64 = 3e-10;

/// A colour, and where its estimates go.
#[derive(Clone)]
struct ColourGroup {
    colour: Colour,
    /// For each entry, its block and its place among the object's values.
    places: Vec<(u32, u32)>,
    blocks: Vec<u32>,
    /// The target's scalars that the patterns say do not depend on these columns.
    untouched: Vec<u32>,
    /// It is half of a colour, and is run only once, to see whether it moves the other half's rows.
    is_trial: bool,
}

/// The layout of one batch's blocks, and how to difference them.
#[derive(Clone)]
pub(super) struct BatchBlocks {
    pub blocks: Blocks,
    /// Its place among the values of all blocks.
    pub values: Range<usize>,
    /// How many members are handled together.
    pub chunk: usize,
    /// For each of those members and each block, whether the hook gave it.
    pub is_given: Vec<bool>,
    /// For the same, whether the block is a partial in time.
    is_by_time: Vec<bool>,
    colour_groups: Vec<ColourGroup>,
    has_trials: bool,
    pub is_differenced: bool,
}

impl BatchBlocks {
    pub fn new(batch: &Batch, first: usize, extent: Extent) -> Result<Self> {
        let members = batch.objects.len();
        let late_groups = match extent {
            Extent::BeforeSolve => None,
            Extent::Rates => Some(batch.feeds_rates.clone()),
            Extent::Signals => Some(vec![true; batch.feeds_rates.len()]),
        };
        let most = MOST_ENTRIES.saturating_sub(first) / members;
        let blocks =
            Blocks::new(&batch.interface, most, late_groups.as_deref(), batch.has_body_masses)?;
        let chunk = (1024 / (blocks.time_column() + 1)).clamp(1, 32).min(members);
        let colour_groups = blocks
            .targets
            .iter()
            .flat_map(|&target| colour_groups(&batch.interface, &blocks, target))
            .collect();
        let is_by_time: Vec<_> =
            blocks.blocks.iter().map(|block| block.column == Column::Time).collect();
        Ok(Self {
            is_by_time: is_by_time.repeat(chunk),
            values: first..first + members * blocks.value_count(),
            is_given: vec![false; chunk * blocks.blocks.len()],
            chunk,
            blocks,
            colour_groups,
            has_trials: true,
            is_differenced: false,
        })
    }

    /// Writes the blocks of `all` to `values`.
    pub fn fill(
        &mut self,
        all: Subjects,
        (time_room, scope): (Option<f64>, Scope),
        differencer: &mut Differencer,
        mut values: &mut [f64],
    ) -> Trial<()> {
        let (count, mut first) = (self.blocks.value_count(), all.members.start);
        self.is_differenced = false;
        while count > 0 && first < all.members.end {
            let members = first..all.members.end.min(first + self.chunk);
            first = members.end;
            let values = values.split_off_mut(..members.len() * count).unwrap_or_default();
            let subjects = Subjects { members, ..all };
            let is_heeded = all.model.jacobian_policy != JacobianPolicy::Numeric;
            self.ask_hook(&subjects, values, is_heeded.then_some(scope))?;
            self.check_given(&subjects, values)?;
            let time_room =
                time_room.filter(|_| all.model.reads_time(&all.model.batches[all.batch]));
            let lacks_blocks = self.lacks_more_than_time(subjects.members.len());
            self.is_differenced |= lacks_blocks;
            if lacks_blocks || time_room.is_some() {
                self.difference(&subjects, differencer, values, time_room, scope)?;
            }
        }
        if std::mem::take(&mut self.has_trials) {
            self.colour_groups.retain(|colour_group| !colour_group.is_trial);
        }
        Ok(())
    }

    /// Without a `scope` the hook is not heeded, and every block is missing.
    pub fn ask_hook(
        &mut self,
        subjects: &Subjects,
        values: &mut [f64],
        scope: Option<Scope>,
    ) -> Trial<()> {
        self.is_given.fill(false);
        let Some(scope) = scope else {
            values.fill(0.0);
            return Ok(());
        };
        let (model, faults) = (subjects.model, &Faults::default());
        let (batch, members) = (&model.batches[subjects.batch], &subjects.members);
        let call = Call {
            time: subjects.time,
            values: subjects.values,
            rows: &batch.rows[members.start * batch.row_len()..members.end * batch.row_len()],
            row_len: batch.row_len(),
            out: values,
            out_len: self.blocks.value_count(),
            spill: &mut Vec::new(),
            frame: &model.frame(batch, faults),
            stores: &model.held.stores,
        };
        let (blocks, is_given, idle_groups) =
            (&self.blocks, &mut self.is_given, scope.idle_groups(batch));
        model
            .parameters(batch)
            .objects
            .jacobian(call, JacobianCall { blocks, is_given, idle_groups });
        model.check(batch, faults)
    }

    fn lacks_more_than_time(&self, members: usize) -> bool {
        let given =
            self.is_given[..members * self.blocks.blocks.len()].iter().zip(&self.is_by_time);
        // A fold has no early exit, so it is vectorised.
        !given.fold(true, |all, (is_given, is_by_time)| all & (is_given | is_by_time))
    }

    /// Counts a block that is not finite as missing, and applies the analytic policy.
    fn check_given(&mut self, subjects: &Subjects, values: &[f64]) -> Result<()> {
        let (model, is_finite) = (subjects.model, all_finite(values));
        let is_analytic = model.jacobian_policy == JacobianPolicy::Analytic;
        if is_finite && !is_analytic {
            return Ok(());
        }
        let given = self.is_given.chunks_exact_mut(self.blocks.blocks.len());
        for ((member, values), given) in
            subjects.members.clone().zip(values.chunks_exact(self.blocks.value_count())).zip(given)
        {
            for (block, is_given) in self.blocks.blocks.iter().zip(given) {
                let problem = if *is_given { "is not finite" } else { "is missing" };
                *is_given &= is_finite || all_finite(&values[block.values.clone()]);
                if is_analytic && !*is_given && block.column != Column::Time && !block.is_optional {
                    let batch = &model.batches[subjects.batch];
                    let message = format!(
                        "its Jacobian block {} {problem}",
                        batch.interface.block_name(block.row, block.column)
                    );
                    let help = "write it in the `jacobian` hook, call `rest_is_zero` there, or use the hybrid policy";
                    return Err(model.directory.blame(
                        batch.objects[member],
                        Error::new(ErrorKind::Jacobian, message).with_help(help),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Fills a dense column of a state from one evaluation, and says whether it could.
    fn difference_forward(
        &self,
        subjects: &Subjects,
        differencer: &mut Differencer,
        ColourGroup { colour, places, untouched, .. }: &ColourGroup,
        values: &mut [f64],
    ) -> bool {
        let is_dense = untouched.is_empty();
        let Some(slopes) = is_dense.then(|| differencer.forward(subjects, colour)).flatten() else {
            return false;
        };
        let given = self.is_given.chunks_exact(self.blocks.blocks.len());
        let members = values.chunks_exact_mut(self.blocks.value_count()).zip(given);
        for ((values, given), slopes) in members.zip(slopes.chunks_exact(colour.out_len)) {
            for (&(row, _), &(block, value)) in colour.entries.iter().zip(places) {
                if !given[block as usize] {
                    values[value as usize] = slopes[row as usize];
                }
            }
        }
        true
    }

    fn difference(
        &self,
        subjects: &Subjects,
        differencer: &mut Differencer,
        values: &mut [f64],
        time_room: Option<f64>,
        scope: Scope,
    ) -> Trial<()> {
        let (batch, count, block_count) = (
            &subjects.model.batches[subjects.batch],
            self.blocks.value_count(),
            self.blocks.blocks.len(),
        );
        let given = || self.is_given.chunks_exact(block_count).take(subjects.members.len());
        let is_missing = |block: usize| given().any(|given| !given[block]);
        let mut is_loaded = false;
        differencer.agreement = if scope == Scope::Sensitivities { SHORT_STEP_ERROR } else { 0.0 };
        let targets = self.blocks.targets.iter().copied();
        for (target, out_len) in targets.filter(|&(target, _)| scope.covers(batch, target)) {
            let blocks = || {
                self.blocks
                    .blocks
                    .iter()
                    .enumerate()
                    .filter(move |(index, block)| block.target == target && is_missing(*index))
            };
            let is_late =
                matches!(target, Target::Group(group) if batch.interface.is_after_solve(group));
            let lacks_states = blocks().any(|(_, block)| block.column != Column::Time);
            if !lacks_states && (time_room.is_none() || blocks().next().is_none()) {
                continue;
            }
            if !std::mem::replace(&mut is_loaded, true) {
                differencer.load(subjects);
            }
            differencer.centre(subjects, target, out_len);
            let colour_groups = self
                .colour_groups
                .iter()
                .filter(|colour_group| lacks_states && colour_group.colour.target == target);
            for colour_group in colour_groups.filter(|colour_group| {
                colour_group.blocks.is_empty()
                    || colour_group.blocks.iter().any(|&block| is_missing(block as usize))
            }) {
                if scope == Scope::Newton
                    && self.difference_forward(subjects, differencer, colour_group, values)
                {
                    continue;
                }
                differencer.difference(subjects, &colour_group.colour);
                let suspect = differencer.changed(&colour_group.colour, &colour_group.untouched);
                if scope == Scope::Constraints {
                    differencer.sharpen(subjects, &colour_group.colour);
                }
                let estimates =
                    differencer.estimates.chunks_exact(colour_group.places.len().max(1));
                for ((estimates, values), given) in
                    estimates.zip(values.chunks_exact_mut(count)).zip(given())
                {
                    for (estimate, &(block, value)) in estimates.iter().zip(&colour_group.places) {
                        if !given[block as usize] {
                            values[value as usize] = estimate.value;
                        }
                    }
                }
                if let Some(subject) = suspect.filter(|_| !is_late) {
                    refuse_undeclared(&self.blocks, subjects, subject, &colour_group.colour)?;
                }
            }
            if let Some(room) = time_room {
                differencer.difference_in_time(subjects, (target, out_len), room);
                for ((estimates, values), given) in differencer
                    .estimates
                    .chunks_exact(out_len)
                    .zip(values.chunks_exact_mut(count))
                    .zip(given())
                {
                    for (_, block) in blocks()
                        .filter(|(index, block)| block.column == Column::Time && !given[*index])
                    {
                        block
                            .entries()
                            .for_each(|(row, _, value)| values[value] = estimates[row].value);
                    }
                }
            }
        }
        match values.iter().position(|value| !value.is_finite()).filter(|_| is_loaded) {
            Some(at) => Err(Cause::JacobianNotFinite {
                object: batch.objects[subjects.members.start + at / count],
            }
            .into()),
            None => Ok(()),
        }
    }
}

/// Colours the columns of one target. Those that no block has get a colour too, whose only use is
/// to notice that the declarations are wrong.
fn colour_groups(
    interface: &Interface,
    blocks: &Blocks,
    (target, out_len): (Target, usize),
) -> Vec<ColourGroup> {
    let own = || {
        blocks
            .blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| block.target == target && block.column != Column::Time)
    };
    let entries = own().flat_map(|(index, block)| {
        block
            .entries()
            .map(move |(row, column, value)| (column, (row as u32, index as u32, value as u32)))
    });
    let by_column = Lists::grouped(blocks.time_column(), entries);
    let mut rows = Lists::default();
    (0..by_column.len())
        .for_each(|column| rows.push(by_column[column].iter().map(|entry| entry.0)));
    // Rows that no block has are not differentiated at all.
    let mut is_exempt = vec![true; out_len];
    for (_, _, rows) in blocks.rows.iter().filter(|row| row.1 == target) {
        is_exempt[rows.clone()].fill(false);
    }
    let colours = colour_columns(&rows, out_len).into_iter().enumerate();
    let colours = colours.filter(|&(column, _)| !interface.is_discrete_column(column)).map(
        |(column, colour)| (if rows[column].is_empty() { 0 } else { colour + 1 }, column as u32),
    );
    let colours: Vec<(usize, u32)> = colours.collect();
    let by_colour = Lists::grouped(
        colours.iter().map(|(colour, _)| colour + 1).max().unwrap_or(0),
        colours.iter().copied(),
    );

    let colour_group = |columns: &[u32], is_trial: bool| {
        let count = columns.iter().map(|&column| by_column[column as usize].len()).sum();
        let (mut entries, mut places) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut is_touched = is_exempt.clone();
        for (position, &column) in columns.iter().enumerate() {
            for &(row, block, value) in &by_column[column as usize] {
                entries.push((row, position as u32));
                places.push((block, value));
                is_touched[row as usize] = true;
            }
        }
        let mut blocks: Vec<u32> = places.iter().map(|place| place.0).collect();
        blocks.sort_unstable();
        blocks.dedup();
        if is_trial {
            entries.clear();
            places.clear();
        }
        let untouched = (0..out_len as u32).filter(|&row| !is_touched[row as usize]).collect();
        ColourGroup {
            colour: Colour { target, out_len, columns: columns.to_vec(), entries },
            places,
            blocks,
            untouched,
            is_trial,
        }
    };
    let mut colour_groups = Vec::new();
    for columns in
        (0..by_colour.len()).map(|colour| &by_colour[colour]).filter(|columns| !columns.is_empty())
    {
        colour_groups.push(colour_group(columns, false));
        for first in (0..2).filter(|_| columns.len() > 1) {
            colour_groups.push(colour_group(
                &columns[first..].iter().step_by(2).copied().collect::<Vec<_>>(),
                true,
            ));
        }
    }
    colour_groups
}
