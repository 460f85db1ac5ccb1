//! What can go wrong inside a hook that returns nothing.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::atomic::AtomicBool;

use super::handle::Owner;
use super::interface::{Interface, Space};
use super::{Column, Row};
use crate::error::{Error, ErrorKind};

#[derive(Clone, Debug)]
pub(crate) enum FaultKind {
    Rejected(Cow<'static, str>),
    Failed(Error),
    UndeclaredInput(usize),
    ForeignHandle,
    WritesPosition,
    WrongLength { space: Space, index: usize, expected: usize, given: usize },
    WrongBlockSize { row: Row, column: Column, expected: (usize, usize), given: (usize, usize) },
    OutsidePattern { row: Row, column: Column, entry: (usize, usize) },
}

impl FaultKind {
    /// The error, worded to follow the object's name.
    pub fn explain(&self, interface: &Interface) -> Error {
        match self {
            Self::Rejected(reason) => {
                Error::new(ErrorKind::Rejected, format!("it rejects the point: {reason}"))
            }
            Self::Failed(error) => error.clone(),
            Self::UndeclaredInput(index) => match interface.inputs.get(*index) {
                Some(input) if input.kind.is_solved() => {
                    let message = format!(
                        "it reads the multiplier or acceleration `{}` before the forces are known",
                        input.name
                    );
                    Error::new(ErrorKind::UndeclaredDependency, message)
                        .with_item(&input.name)
                        .with_help("read it only in a group that `reads` it")
                }
                Some(input) => {
                    let message = format!(
                        "it reads `{}` while computing outputs whose group does not declare it",
                        input.name
                    );
                    Error::new(ErrorKind::UndeclaredDependency, message).with_item(&input.name).with_help(
                        "declare it with `Group::reads`, or read it only where `Outputs::wants` is true",
                    )
                }
                None => foreign(),
            },
            Self::ForeignHandle => foreign(),
            Self::WritesPosition => {
                let name = interface.entry(Space::State, 0).0;
                let message = format!(
                    "it writes the derivative of `{name}` through a handle from before `pair`"
                );
                Error::new(ErrorKind::ForeignHandle, message)
                    .with_item(name)
                    .with_help(KEEP_PAIR_HANDLES)
            }
            Self::WrongBlockSize {
                row,
                column,
                expected: (height, width),
                given: (rows, columns),
            } => {
                let block = interface.block_name(*row, *column);
                Error::new(
                    ErrorKind::Jacobian,
                    format!("it gives {rows}×{columns} for {block}, which is {height}×{width}"),
                )
            }
            Self::OutsidePattern { row, column, entry: (i, j) } => {
                let block = interface.block_name(*row, *column);
                Error::new(
                    ErrorKind::Jacobian,
                    format!(
                        "it gives row {i}, column {j} of {block}, which its declarations leave out"
                    ),
                )
                .with_help(match interface.copies.iter().any(|copy| Row::Output(copy.0) == *row) {
                    true => "leave out the blocks of an output that copies states",
                    false => {
                        "check the index, the block's pattern, and what the output's group `reads`"
                    }
                })
            }
            Self::WrongLength { space, index, expected, given } => {
                let name = interface.entry(*space, *index).0;
                let message =
                    format!("it writes {given} scalars for `{name}`, which takes {expected}");
                Error::new(ErrorKind::WidthMismatch, message).with_item(name)
            }
        }
    }
}

pub(crate) const KEEP_PAIR_HANDLES: &str =
    "keep the handles that `pair` gives back, and write only the force, with `set_force`";

pub(super) fn foreign() -> Error {
    Error::new(ErrorKind::ForeignHandle, "it uses a handle of another object")
        .with_help("an object reaches others through its ports and shared resources only")
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// The object's place in its batch.
    pub member: usize,
    pub kind: FaultKind,
}

impl Fault {
    /// The first fatal one, or else the first.
    pub fn foremost(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let is_fatal = |fault: &Self| !matches!(fault.kind, FaultKind::Rejected(_));
        match first {
            Some(first) if is_fatal(&first) || !second.as_ref().is_some_and(is_fatal) => {
                Some(first)
            }
            _ => second,
        }
    }
}

/// Holds the foremost fault.
#[derive(Default)]
pub(crate) struct Faults {
    any: Cell<bool>,
    first: Cell<Option<Fault>>,
}

// A fault is taken as soon as its hook returns, so a copy has none to keep.
impl Clone for Faults {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Faults {
    #[inline]
    pub fn take(&self) -> Option<Fault> {
        if self.any.replace(false) { self.first.take() } else { None }
    }
}

/// What the hooks of one batch seldom need.
pub(crate) struct Frame<'a> {
    pub faults: &'a Faults,
    /// As many NaNs as the widest input has scalars.
    pub nans: &'a [f64],
    /// The id of each member.
    pub owners: &'a [u32],
    /// Set once any member has read the time. Until then no partial in time is needed.
    pub reads_time: &'a AtomicBool,
}

/// Reports faults for one object.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub frame: &'a Frame<'a>,
    pub member: usize,
}

impl Reporter<'_> {
    #[cold]
    #[inline(never)]
    pub fn report(self, kind: FaultKind) {
        let (faults, fault) = (self.frame.faults, Fault { member: self.member, kind });
        faults.first.set(Fault::foremost(faults.first.take(), Some(fault)));
        faults.any.set(true);
    }

    #[cold]
    #[inline(never)]
    pub fn foreign_handle(self) {
        self.report(FaultKind::ForeignHandle);
    }

    #[inline]
    pub fn check_owner(self, owner: Owner) {
        if !owner.may_be(|| self.frame.owners[self.member]) {
            self.foreign_handle();
        }
    }
}
