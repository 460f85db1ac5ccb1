//! Where a model's pairs, constraints and mass blocks are.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Result};
use crate::model::{Plan, PortRef};
use crate::object::interface::Space;
use crate::object::{Column, Level};
use crate::stepper::PairScalar;

/// One declared constraint.
pub(crate) struct ConstraintRows {
    pub residual: PortRef,
    pub level: Level,
    /// Among all constraints' rows.
    pub rows: Range<usize>,
    /// That of the residual in the workspace.
    pub offset: usize,
    pub is_active: bool,
}

/// What makes the accelerations a linear system to solve.
#[derive(Default)]
pub(crate) struct Coupling {
    pub constraints: Vec<ConstraintRows>,
    /// (row, column, offset in the workspace) for each entry that a mass block adds.
    pub mass_entries: Vec<(u32, u32, u32)>,
    /// Some active rows say what others already do, so the solves must be regularised.
    pub is_redundant: bool,
}

impl Coupling {
    pub fn new(plan: &Plan) -> Result<Self> {
        let mut coupling = Self::default();
        for batch in &plan.batches {
            for &object in &batch.objects {
                let output = |index| PortRef { object, space: Space::Output, index };
                for entry in &batch.interface.constraints {
                    let (residual, first) = (output(entry.output), coupling.row_count());
                    let (rows, offset) =
                        (first..first + plan.directory.width(residual), plan.offset(residual));
                    coupling.constraints.push(ConstraintRows {
                        residual,
                        level: entry.level,
                        rows,
                        offset,
                        is_active: true,
                    });
                }
                for block in &batch.interface.mass_blocks {
                    let [rows, columns] = block.sides.map(|side| plan.velocity_rates(object, side));
                    let (rows, columns) = (rows?, columns?);
                    let entries = columns.clone().flat_map(|column| {
                        rows.clone().map(move |row| (row as u32, column as u32))
                    });
                    for ((row, column), offset) in
                        entries.zip(plan.offset(output(block.output)) as u32..)
                    {
                        coupling.mass_entries.push((row, column, offset));
                        coupling.mass_entries.extend(
                            (block.sides[0] != block.sides[1]).then_some((column, row, offset)),
                        );
                    }
                }
            }
        }
        Ok(coupling)
    }

    pub fn row_count(&self) -> usize {
        self.constraints.last().map_or(0, |constraint| constraint.rows.end)
    }

    /// Each row's constraint, and the offset of its residual in the workspace.
    pub fn rows(&self) -> impl Iterator<Item = (&ConstraintRows, usize)> + Clone {
        self.constraints.iter().flat_map(|constraint| {
            (0..constraint.rows.len()).map(move |row| (constraint, constraint.offset + row))
        })
    }

    pub fn owner_of_row(&self, row: usize) -> &ConstraintRows {
        &self.constraints[self.constraints.partition_point(|constraint| constraint.rows.end <= row)]
    }
}

impl Plan {
    pub(super) fn pair_scalars(&self) -> Vec<PairScalar> {
        let mut scalars = Vec::new();
        for batch in &self.batches {
            let states = &batch.interface.states;
            for member in 0..batch.objects.len() {
                for pair in &batch.interface.pairs {
                    let (position, velocity, first) =
                        (&states[pair.position], &states[pair.velocity], batch.first_rate(member));
                    scalars.extend((0..velocity.rates.len()).map(|index| PairScalar {
                        position: first + position.rates.start + index,
                        velocity: first + velocity.rates.start + index,
                        speed: batch.first_state(member) + velocity.scalars.start + index,
                    }));
                }
            }
        }
        scalars
    }

    /// The rates of the velocity that one side of an object's mass block stands for.
    fn velocity_rates(&self, object: usize, side: Column) -> Result<Range<usize>> {
        let port = match side {
            Column::State(index) => PortRef { object, space: Space::State, index },
            Column::Input(index) => PortRef { object, space: Space::Input, index },
            Column::Time => {
                return Err(Error::new(ErrorKind::InvalidDeclaration, "the time has no mass"));
            }
        };
        let rates = self.signal_scalar(self.offset(port)).and_then(|source| {
            let (batch, member) = self.locate(source.port.object);
            let is_velocity = |pair: &&crate::object::interface::PairEntry| {
                (Space::State, pair.velocity) == (source.port.space, source.port.index)
            };
            let rates = &batch.interface.states
                [batch.interface.pairs.iter().find(is_velocity)?.velocity]
                .rates;
            Some(batch.first_rate(member) + rates.start..batch.first_rate(member) + rates.end)
        });
        rates.ok_or_else(|| {
            let message = format!(
                "`{}` has a mass block, but is not wired straight to a pair's velocity",
                self.directory.path(port)
            );
            self.directory.port_error(port, ErrorKind::InvalidDeclaration, message)
        })
    }
}
