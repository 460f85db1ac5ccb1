//! The order in which outputs and sums are computed, as runs of like work.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Work {
    /// Each row is what a `Reader` takes.
    Outputs { batch: u32, group: u32 },
    /// Each row is the offsets of the terms.
    Sum,
    /// It stands for the solve for accelerations, which is not run from here.
    Solve,
    /// It stands for algebraic unknowns, which Newton's method writes. Late ones depend on the
    /// solve for accelerations.
    Unknown { is_late: bool },
}

/// The same work for several objects, none of which needs another's result.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub work: Work,
    /// Its place in the schedule's table.
    pub rows: Range<usize>,
    pub row_len: usize,
    /// Its place in the workspace. Everything that the run reads lies before it.
    pub out: Range<usize>,
    pub out_len: usize,
    pub feeds_constraints: bool,
    /// An evaluation of the rates alone may leave it out.
    pub is_idle: bool,
}

impl Run {
    /// The part of the run that computes the value at this workspace offset.
    pub fn part_at(&self, offset: usize) -> Self {
        let position = (offset - self.out.start) / self.out_len;
        let (row, out) =
            (self.rows.start + position * self.row_len, self.out.start + position * self.out_len);
        Self { rows: row..row + self.row_len, out: out..out + self.out_len, ..*self }
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    pub runs: Vec<Run>,
    pub table: Vec<u32>,
    pub workspace_len: usize,
    /// The runs between the early algebraic unknowns and their residuals.
    pub loop_runs: Range<usize>,
    /// The runs that do not depend on the solve for accelerations come first.
    pub early_runs: usize,
    /// Where the solve puts the rates and the multipliers. It is empty if there is none.
    pub solved: Range<usize>,
    pub has_idle_runs: bool,
}

impl Schedule {
    /// The run that computes the value at this workspace offset.
    pub fn run_at(&self, offset: usize) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.out.end <= offset)]
    }
}
