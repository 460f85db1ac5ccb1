//! Compares one object's hook and declarations with differences, a column at a time.

use std::fmt;

use super::differences::{Colour, Differencer, Subjects};
use crate::base::difference::Estimate;
use crate::error::{Error, ErrorKind, Number, Result, list_of};
use crate::object::{Blocks, Target};

/// Each column costs evaluations of the whole object, so a large one has a sample checked.
pub(super) const MOST_COLUMNS: usize = 2000;

/// An entry of an object's Jacobian that differences contradict.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JacobianMismatch {
    /// The object's name.
    pub object: String,
    /// The block, as in ``d(output `Force`)/d(input `Pos`)``.
    pub block: String,
    /// The entry's row in the block.
    pub row: usize,
    /// The entry's column in the block.
    pub column: usize,
    /// What the hook gives, or `None` if the object's groups and patterns leave the entry out.
    pub given: Option<f64>,
    /// What differences give.
    pub differenced: f64,
    pub(crate) hook: &'static str,
}

impl fmt::Display for JacobianMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object, block, row, column, differenced, .. } = self;
        write!(
            f,
            "`{object}`: {block}, row {row}, column {column}, is {differenced:.6e} by differences, but "
        )?;
        match self.given {
            Some(given) => write!(f, "{} by its hook", Number(given)),
            None => write!(f, "the dependency is not declared"),
        }
    }
}

/// What a check of the Jacobians found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JacobianReport {
    /// The worst entry of each block that is wrong.
    pub mismatches: Vec<JacobianMismatch>,
    /// How many entries from hooks were compared.
    pub entries_compared: usize,
}

/// A line of counts, and then a line for each mismatch.
impl fmt::Display for JacobianReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mismatches, entries_compared } = self;
        write!(f, "entries compared: {entries_compared}, mismatches: {}", mismatches.len())?;
        mismatches.iter().try_for_each(|mismatch| write!(f, "\n  {mismatch}"))
    }
}

impl JacobianReport {
    /// An error that lists the mismatches, if there are any.
    pub fn into_result(self) -> Result<()> {
        let Some(first) = self.mismatches.first() else { return Ok(()) };
        let lines = list_of(self.mismatches.iter().map(|mismatch| format!("\n  {mismatch}")));
        let help = match first.given {
            Some(_) => &format!(
                "correct the object's `{}` hook, or leave that block to differences",
                first.hook
            ),
            None => "add it to the group's `reads` or to the block's pattern",
        };
        Err(Error::new(ErrorKind::Jacobian, format!("differences contradict a Jacobian:{lines}"))
            .with_object(&first.object)
            .with_help(help))
    }
}

/// One object, and what its hook gave.
pub(super) struct Examination<'a> {
    pub blocks: &'a Blocks,
    pub subject: Subjects<'a>,
    /// The hook's values and which blocks it gave. Both are empty if only declarations are examined.
    pub given: (&'a [f64], &'a [bool]),
    pub report: &'a mut JacobianReport,
    /// Where this object's mismatches start in the report.
    pub first_mismatch: usize,
}

impl Examination<'_> {
    pub fn examine(
        &mut self,
        differencer: &mut Differencer,
        (target, out_len): (Target, usize),
        columns: impl Iterator<Item = usize>,
        room: Option<f64>,
    ) {
        differencer.load(&self.subject);
        differencer.centre(&self.subject, target, out_len);
        let mut colour = Colour {
            target,
            out_len,
            columns: vec![0],
            entries: (0..out_len as u32).map(|row| (row, 0)).collect(),
        };
        for column in columns {
            colour.columns[0] = column as u32;
            differencer.difference(&self.subject, &colour);
            let (compared, mut mismatches) = self.compare(target, column, &differencer.estimates);
            if !mismatches.is_empty() {
                differencer.allow_for_truncation(&self.subject, &colour);
                mismatches = self.compare(target, column, &differencer.estimates).1;
            }
            self.record((compared, mismatches));
        }
        if let Some(room) = room {
            differencer.difference_in_time(&self.subject, (target, out_len), room);
            self.record(self.compare(target, self.blocks.time_column(), &differencer.estimates));
        }
    }

    fn record(&mut self, (compared, mismatches): (usize, Vec<JacobianMismatch>)) {
        self.report.entries_compared += compared;
        mismatches.into_iter().for_each(|mismatch| self.note(mismatch));
    }

    /// Gives the number of the column's entries that come from the hook, and all that are wrong.
    fn compare(
        &self,
        target: Target,
        column: usize,
        estimates: &[Estimate],
    ) -> (usize, Vec<JacobianMismatch>) {
        let (mut compared, mut mismatches) = (0, Vec::new());
        let (model, blocks, (values, is_given)) = (self.subject.model, self.blocks, self.given);
        let batch = &model.batches[self.subject.batch];
        let (owner, within) = blocks.owner_of_column(&batch.interface, column);
        for (row, _, rows) in blocks.rows.iter().filter(|(_, own, _)| *own == target).cloned() {
            let block = blocks.find(row, owner);
            // Rounding inside the hook, which the results do not show, goes with the largest slopes.
            let given = block
                .and_then(|block| values.get(blocks.blocks[block].values.clone()))
                .unwrap_or_default();
            let sizes = estimates[rows.clone()]
                .iter()
                .map(|estimate| estimate.value)
                .chain(given.iter().copied().take(64));
            let floor = 1e-9
                + 1e-6 * sizes.map(f64::abs).filter(|size| size.is_finite()).fold(0.0, f64::max);
            for (index, estimate) in estimates[rows].iter().enumerate() {
                let given = match block
                    .and_then(|block| Some((block, blocks.blocks[block].place(index, within)?)))
                {
                    Some((block, place)) if is_given.get(block) == Some(&true) => {
                        Some(values[place])
                    }
                    Some(_) => continue,
                    None => None,
                };
                compared += usize::from(given.is_some());
                let allowed = floor + 1e-5 * estimate.value.abs() + estimate.bend + estimate.noise;
                let gap = (given.unwrap_or(0.0) - estimate.value).abs();
                if allowed.is_finite() && (gap > allowed || gap.is_nan()) {
                    mismatches.push(JacobianMismatch {
                        hook: "jacobian",
                        object: model.directory.objects[batch.objects[self.subject.members.start]]
                            .name
                            .to_string(),
                        block: batch.interface.block_name(row, owner),
                        row: index,
                        column: within,
                        given,
                        differenced: estimate.value,
                    });
                }
            }
        }
        (compared, mismatches)
    }

    fn note(&mut self, new: JacobianMismatch) {
        let gap = |mismatch: &JacobianMismatch| {
            (mismatch.given.unwrap_or(0.0) - mismatch.differenced).abs()
        };
        match self.report.mismatches[self.first_mismatch..]
            .iter_mut()
            .find(|old| old.block == new.block)
        {
            Some(old) if gap(&new) > gap(old) => *old = new,
            Some(_) => {}
            None => self.report.mismatches.push(new),
        }
    }
}

/// Looks closely at a colour that seems to move a row which the patterns say it cannot.
#[cold]
pub(super) fn refuse_undeclared(
    blocks: &Blocks,
    subjects: &Subjects,
    subject: usize,
    colour: &Colour,
) -> Result<()> {
    let member = subjects.members.start + subject;
    let subject = Subjects { members: member..member + 1, ..subjects.clone() };
    let mut report = JacobianReport::default();
    let mut examination =
        Examination { blocks, subject, given: (&[], &[]), report: &mut report, first_mismatch: 0 };
    let columns = colour.columns.iter().map(|&column| column as usize).take(MOST_COLUMNS);
    examination.examine(
        &mut Differencer::default(),
        (colour.target, colour.out_len),
        columns,
        None,
    );
    report.into_result()
}
