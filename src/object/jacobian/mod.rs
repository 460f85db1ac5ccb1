//! What the `jacobian` hook writes to.

mod blocks;
mod index;
mod pattern;

pub(crate) use blocks::{Block, Blocks, Target};
pub(crate) use index::{Column, Row};
use nalgebra::{Dim, Matrix, RawStorage};
pub use pattern::Pattern;

use super::fault::{FaultKind, Reporter};
use super::handle::Owner;
use super::{Algebraic, Common, Constraint, Output, Readable, Site, State, Value, Velocity};

mod sealed {
    use super::{Column, Owner, Row};

    pub trait AsRow: Copy {
        /// The row, its height and its owner.
        fn as_row(self) -> (Row, usize, Owner);
    }

    pub trait AsColumn: Copy {
        /// The column, its width and its owner.
        fn as_column(self) -> (Column, usize, Option<Owner>);
    }
}

/// What is differentiated: a [`State`]'s derivative, the force on a [`Velocity`], an [`Output`],
/// a [`Common`] or a [`Constraint`]'s residual. It is sealed.
pub trait JacobianRow: sealed::AsRow {}

/// What it is differentiated by: a state, an [`Input`](super::Input), a [`Common`] or [`Time`]. It is sealed.
///
/// A state has as many columns as its derivative has scalars. A quaternion state thus has three,
/// for a small rotation about the body's axes, while a quaternion input has four.
pub trait JacobianColumn: sealed::AsColumn {}

impl<T: sealed::AsRow> JacobianRow for T {}
impl<T: sealed::AsColumn> JacobianColumn for T {}

/// The column of a partial derivative in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time;

impl From<Site> for Column {
    fn from(site: Site) -> Self {
        match site {
            Site::State(key) => Self::State(key.index as usize),
            Site::Input(key) => Self::Input(key.index as usize),
        }
    }
}

impl sealed::AsColumn for Time {
    #[inline]
    fn as_column(self) -> (Column, usize, Option<Owner>) {
        (Column::Time, 1, None)
    }
}

impl<H: Readable> sealed::AsColumn for H {
    #[inline]
    fn as_column(self) -> (Column, usize, Option<Owner>) {
        match self.site() {
            Site::State(key) => {
                (Column::State(key.index as usize), self.lens().1, Some(self.owner()))
            }
            Site::Input(key) => {
                (Column::Input(key.index as usize), self.lens().0, Some(self.owner()))
            }
        }
    }
}

macro_rules! rows {
    ($($name:ident: $handle:ident => $row:ident($index:expr), $len:tt;)*) => {$(
        impl<T: Value + ?Sized> sealed::AsRow for $name<T> {
            #[inline]
            fn as_row(self) -> (Row, usize, Owner) {
                let $handle = self;
                (Row::$row($index as usize), T::lens(self.width).$len, self.owner)
            }
        }
    )*};
}

rows! {
    State: state => State(state.key.index), 1;
    Velocity: velocity => State(velocity.key.index), 1;
    Output: output => Output(output.key.index), 0;
    Constraint: constraint => Output(constraint.key.0.index), 0;
    Algebraic: variable => Output(variable.key.0.index), 0;
    Common: common => Output(common.key.0.index), 0;
}

/// Receives an object's partial derivatives, a block at a time.
///
/// Blocks start at zero, and every method adds to them. A block that the hook does not touch is
/// *missing*, and is found by differences, unless the hook calls
/// [`rest_is_zero`](Self::rest_is_zero).
pub struct Jacobian<'a> {
    pub(super) blocks: &'a Blocks,
    pub(super) values: &'a mut [f64],
    pub(super) is_given: &'a mut [bool],
    pub(super) idle_groups: &'a [bool],
    pub(super) reporter: Reporter<'a>,
}

impl Jacobian<'_> {
    /// Adds a matrix of the block's own size.
    #[inline]
    pub fn add<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        &mut self,
        row: impl JacobianRow,
        column: impl JacobianColumn,
        matrix: &Matrix<f64, R, C, S>,
    ) {
        let ((row_key, height, _), (column_key, width, _)) = (row.as_row(), column.as_column());
        if matrix.shape() != (height, width) {
            let (given, expected) = (matrix.shape(), (height, width));
            return self.reporter.report(FaultKind::WrongBlockSize {
                row: row_key,
                column: column_key,
                given,
                expected,
            });
        }
        self.add_at(row, column, (0, 0), matrix);
    }

    /// Adds a matrix with its first entry at `corner`, which is (row, column) in the block.
    #[inline(always)]
    pub fn add_at<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        &mut self,
        row: impl JacobianRow,
        column: impl JacobianColumn,
        corner: (usize, usize),
        matrix: &Matrix<f64, R, C, S>,
    ) {
        let (height, width) = matrix.shape();
        let mut block = self.block(row, column);
        if let Some(values) = block.whole(corner, (height, width)) {
            for j in 0..width {
                let column = values[j * height..][..height].iter_mut();
                column.enumerate().for_each(|(i, value)| *value += matrix[(i, j)]);
            }
            return;
        }
        block.add_part(corner, matrix);
    }

    /// Adds to one entry, which is (row, column) in the block.
    #[inline]
    pub fn add_entry(
        &mut self,
        row: impl JacobianRow,
        column: impl JacobianColumn,
        entry: (usize, usize),
        value: f64,
    ) {
        self.block(row, column).add(entry, value);
    }

    /// Adds to each entry of the diagonal, or to the only entry between two scalars.
    #[inline(always)]
    pub fn add_diagonal(&mut self, row: impl JacobianRow, column: impl JacobianColumn, value: f64) {
        let mut block = self.block(row, column);
        (0..row.as_row().1.min(column.as_column().1))
            .for_each(|index| block.add((index, index), value));
    }

    /// Whether this call needs the blocks of a row. Only some calls have those of a mass, so a hook
    /// must ask before it gives them. It may also ask about an output that is
    /// [on demand](super::Creator::set_on_demand), to save their cost.
    pub fn wants(&self, row: impl JacobianRow) -> bool {
        let row = row.as_row().0;
        let is_idle = |target: Target| matches!(target, Target::Group(group) if self.idle_groups.get(group) == Some(&true));
        self.blocks.rows.iter().any(|&(own, target, _)| own == row && !is_idle(target))
    }

    /// Says that no block is missing. That leaves out [`Time`]'s, which are always found by
    /// differences if the object reads the time and does not give them.
    #[inline]
    pub fn rest_is_zero(&mut self) {
        for (is_given, is_in_rest) in self.is_given.iter_mut().zip(&self.blocks.is_in_rest) {
            *is_given |= is_in_rest;
        }
    }

    #[inline(always)]
    fn block(&mut self, row: impl JacobianRow, column: impl JacobianColumn) -> BlockWriter<'_> {
        let ((row, _, row_owner), (column, _, column_owner)) = (row.as_row(), column.as_column());
        column_owner
            .into_iter()
            .chain([row_owner])
            .for_each(|owner| self.reporter.check_owner(owner));
        let index = self.blocks.find(row, column);
        index.into_iter().for_each(|index| self.is_given[index] = true);
        let block = index.map(|index| &self.blocks.blocks[index]);
        BlockWriter { row, column, block, values: self.values, reporter: self.reporter }
    }
}

struct BlockWriter<'a> {
    row: Row,
    column: Column,
    /// None if the declarations say that it is zero.
    block: Option<&'a Block>,
    values: &'a mut [f64],
    reporter: Reporter<'a>,
}

impl BlockWriter<'_> {
    /// The block's values, if it is dense and a matrix at `corner` covers it.
    #[inline(always)]
    fn whole(&mut self, corner: (usize, usize), size: (usize, usize)) -> Option<&mut [f64]> {
        let block = self.block.filter(|block| block.is_dense())?;
        (corner == (0, 0) && size == (block.rows.len(), block.columns.len()))
            .then(|| &mut self.values[block.values.clone()])
    }

    #[inline(always)]
    fn add(&mut self, entry: (usize, usize), value: f64) {
        match self.block.and_then(|block| block.place(entry.0, entry.1)) {
            Some(place) => self.values[place] += value,
            None => refuse(self.reporter, (self.row, self.column), entry, value),
        }
    }

    fn add_part<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        mut self,
        corner: (usize, usize),
        matrix: &Matrix<f64, R, C, S>,
    ) {
        let (height, width) = matrix.shape();
        let fits = |block: &&Block| {
            corner.0 < block.rows.len()
                && corner.1 < block.columns.len()
                && height <= block.rows.len() - corner.0
                && (1..=block.columns.len() - corner.1).contains(&width)
        };
        let Some(block) = self.block.filter(fits) else {
            return self.add_each(corner, (height, width), &|i, j| matrix[(i, j)]);
        };
        if block.is_dense() {
            for j in 0..width {
                let first = block.values.start + (corner.1 + j) * block.rows.len() + corner.0;
                let column = self.values[first..first + height].iter_mut();
                column.enumerate().for_each(|(i, value)| *value += matrix[(i, j)]);
            }
            return;
        }
        for i in 0..height {
            if let Some(first) = block.run(corner.0 + i, corner.1, width) {
                let row = self.values[first..first + width].iter_mut();
                row.enumerate().for_each(|(j, value)| *value += matrix[(i, j)]);
                continue;
            }
            for j in 0..width {
                if matrix[(i, j)] != 0.0 {
                    self.add((corner.0 + i, corner.1 + j), matrix[(i, j)]);
                }
            }
        }
    }

    /// Adds a matrix that does not lie within a block, of which only zeros may be outside.
    #[inline(never)]
    fn add_each(
        &mut self,
        corner: (usize, usize),
        (height, width): (usize, usize),
        entry: &dyn Fn(usize, usize) -> f64,
    ) {
        for i in 0..height {
            for j in 0..width {
                self.add((corner.0.saturating_add(i), corner.1.saturating_add(j)), entry(i, j));
            }
        }
    }
}

#[cold]
#[inline(never)]
fn refuse(reporter: Reporter, (row, column): (Row, Column), entry: (usize, usize), value: f64) {
    if value != 0.0 && !value.is_nan() {
        reporter.report(FaultKind::OutsidePattern { row, column, entry });
    }
}
