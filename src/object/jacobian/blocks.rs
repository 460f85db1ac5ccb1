//! Where each block of an object's Jacobian is stored.

use std::collections::HashMap;
use std::ops::Range;

use super::{Column, Row};
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::{Interface, OutputSource};

/// One call of an evaluation hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Ode,
    Group(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub row: Row,
    pub column: Column,
    pub target: Target,
    /// Among the scalars that the target writes.
    pub rows: Range<usize>,
    /// Among the object's columns: its tangents, then its inputs' scalars, then the time.
    pub columns: Range<usize>,
    /// Among the object's values.
    pub values: Range<usize>,
    /// Only a bordered matrix needs it, so no policy demands it and `rest_is_zero` leaves it out.
    pub is_optional: bool,
    /// Sorted. Without them the block is dense, and stored by columns.
    entries: Option<Vec<(u32, u32)>>,
    /// The `place` of every entry of a small pattern, by columns, or `u32::MAX`. Else it is empty.
    places: Vec<u32>,
    /// Where each row starts among the `entries` of a large block, and where the last one ends.
    row_starts: Vec<u32>,
}

impl Block {
    /// The index among the object's values of an entry of the block, if the pattern has it.
    #[inline]
    pub fn place(&self, row: usize, column: usize) -> Option<usize> {
        let within = match &self.entries {
            _ if row >= self.rows.len() || column >= self.columns.len() => None,
            None => Some(column * self.rows.len() + row),
            Some(_) if !self.places.is_empty() => {
                let place = self.places[column * self.rows.len() + row];
                return (place != u32::MAX).then_some(place as usize);
            }
            Some(entries) => self.search(entries, row, column),
        };
        within.map(|within| self.values.start + within)
    }

    /// The place of the first of `count` entries in a row, if a pattern has them all. The others
    /// then follow it. They must lie within the block, and be at least one.
    #[inline(always)]
    pub(super) fn run(&self, row: usize, column: usize, count: usize) -> Option<usize> {
        let (height, last) = (self.rows.len(), column + count - 1);
        if let Some(&end) = self.places.get(last * height + row) {
            let first = self.places[column * height + row];
            return (end != u32::MAX && end as usize + 1 == first as usize + count)
                .then_some(first as usize);
        }
        let entries = self.entries.as_ref()?;
        let first = self.search(entries, row, column)?;
        (*entries.get(first + count - 1)? == (row as u32, last as u32))
            .then_some(self.values.start + first)
    }

    /// Where an entry is among those of a large block.
    #[inline(never)]
    fn search(&self, entries: &[(u32, u32)], row: usize, column: usize) -> Option<usize> {
        let own = self.row_starts[row] as usize..self.row_starts[row + 1] as usize;
        // Most rows are one run of neighbouring columns.
        let guess = own.start + column.checked_sub(entries.get(own.start)?.1 as usize)?;
        if entries.get(guess) == Some(&(row as u32, column as u32)) {
            return Some(guess);
        }
        let within = entries[own.clone()].binary_search_by_key(&(column as u32), |entry| entry.1);
        within.ok().map(|within| own.start + within)
    }

    fn with_places(mut self) -> Self {
        let (height, width) = (self.rows.len(), self.columns.len());
        let Some(entries) = &self.entries else { return self };
        if height.saturating_mul(width) <= 256 {
            self.places = vec![u32::MAX; height * width];
            for (&(row, column), place) in entries.iter().zip(self.values.clone()) {
                self.places[column as usize * height + row as usize] = place as u32;
            }
        } else {
            let start = |row| entries.partition_point(|entry| (entry.0 as usize) < row) as u32;
            self.row_starts = (0..=height).map(start).collect();
        }
        self
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        self.entries.is_none()
    }

    /// (the target's scalar, the object's column, the object's value) of each entry.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, usize)> + Clone {
        self.values.clone().enumerate().map(|(within, value)| {
            let (row, column) = match &self.entries {
                None => (within % self.rows.len(), within / self.rows.len()),
                Some(entries) => (entries[within].0 as usize, entries[within].1 as usize),
            };
            (self.rows.start + row, self.columns.start + column, value)
        })
    }
}

/// The blocks that can be nonzero in objects of one interface.
#[derive(Clone, Debug)]
pub(crate) struct Blocks {
    pub blocks: Vec<Block>,
    /// Where each input's columns start, then the time's, then where they end.
    pub input_starts: Vec<usize>,
    /// The rows that have blocks, with their scalars in what their target writes.
    pub rows: Vec<(Row, Target, Range<usize>)>,
    /// The hook calls that are differentiated, and how many scalars each writes.
    pub targets: Vec<(Target, usize)>,
    /// For each block, whether a hook that says that the rest is zero has given it.
    pub is_in_rest: Vec<bool>,
    state_count: usize,
    /// For each row and column, an index into `blocks`.
    table: Vec<Option<u32>>,
}

impl Blocks {
    /// Refuses to take more than `most` values an object.
    ///
    /// With `late_groups` it also has the optional blocks: those of the masses, of the derivatives
    /// by what the solve for accelerations gives, and of the marked groups that read that.
    /// The masses on other bodies are among them only with `has_body_masses`.
    pub fn new(
        interface: &Interface,
        most: usize,
        late_groups: Option<&[bool]>,
        has_body_masses: bool,
    ) -> Result<Self> {
        let too_large = || {
            Error::new(ErrorKind::Limit, "its Jacobian has too many entries to store")
                .with_help("declare which entries can be nonzero with `Creator::set_pattern`")
        };
        let state_count = interface.states.len();
        let mut input_starts = vec![interface.rate_len()];
        for width in interface.inputs.iter().map(|input| input.width).chain([1]) {
            input_starts.push(input_starts[input_starts.len() - 1] + width);
        }
        let cells =
            (state_count + interface.outputs.len()) * (state_count + interface.inputs.len() + 1);
        if cells > most {
            return Err(too_large());
        }
        let is_wanted = |target: Target| match target {
            Target::Group(group) if interface.copied_scalars(group).is_some() => false,
            Target::Group(group) if interface.is_after_solve(group) => {
                late_groups.is_some_and(|wanted| wanted[group])
            }
            _ => true,
        };
        let rows = interface.jacobian_rows().filter(|&(row, target, _)| {
            is_wanted(target)
                && (late_groups.is_some() || !interface.is_mass_block(row))
                && (has_body_masses || !interface.is_body_mass(row))
        });
        let mut made = Self {
            blocks: Vec::new(),
            rows: rows.collect(),
            targets: interface.targets().filter(|&(target, _)| is_wanted(target)).collect(),
            input_starts,
            is_in_rest: Vec::new(),
            state_count,
            table: vec![None; cells],
        };
        let patterns: HashMap<_, _> = interface
            .patterns
            .iter()
            .map(|(row, column, pattern)| ((*row, *column), pattern))
            .collect();
        for (row, target, rows) in made.rows.clone() {
            for column in interface.reads(target, late_groups.is_some()) {
                let is_optional = interface.is_mass_block(row)
                    || matches!(target, Target::Group(group) if interface.is_after_solve(group))
                    || matches!(column, Column::Input(at) if interface.inputs[at].kind.is_solved());
                let (columns, first) = (made.columns(interface, column), made.value_count());
                let pattern = patterns.get(&(row, column));
                let dense = rows.len().saturating_mul(columns.len());
                if pattern.map_or(dense, |pattern| pattern.count(rows.len(), columns.len()))
                    > most - first
                {
                    return Err(too_large());
                }
                let entries = pattern.map(|pattern| pattern.list(rows.len(), columns.len()));
                let values = first..first + entries.as_ref().map_or(dense, Vec::len);
                if !values.is_empty() {
                    let cell = made.cell(row, column);
                    made.table[cell] = Some(made.blocks.len() as u32);
                    made.is_in_rest.push(column != Column::Time && !is_optional);
                    made.blocks.push(
                        Block {
                            row,
                            column,
                            target,
                            rows: rows.clone(),
                            columns,
                            values,
                            is_optional,
                            entries,
                            places: Vec::new(),
                            row_starts: Vec::new(),
                        }
                        .with_places(),
                    );
                }
            }
        }
        Ok(made)
    }

    /// The values that one object has.
    pub fn value_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.values.end)
    }

    /// The time's column, which is the last.
    pub fn time_column(&self) -> usize {
        self.input_starts[self.input_starts.len() - 2]
    }

    #[inline]
    pub fn find(&self, row: Row, column: Column) -> Option<usize> {
        self.table.get(self.cell(row, column))?.map(|block| block as usize)
    }

    pub fn columns(&self, interface: &Interface, column: Column) -> Range<usize> {
        match column {
            Column::State(state) => interface.states[state].rates.clone(),
            Column::Input(input) => self.input_starts[input]..self.input_starts[input + 1],
            Column::Time => self.time_column()..self.time_column() + 1,
        }
    }

    /// What one of the object's columns belongs to, and its index there.
    pub fn owner_of_column(&self, interface: &Interface, column: usize) -> (Column, usize) {
        let owner = match self.input_starts.partition_point(|&start| start <= column) {
            0 => Column::State(interface.states.partition_point(|state| state.rates.end <= column)),
            _ if column == self.time_column() => Column::Time,
            after => Column::Input(after - 1),
        };
        (owner, column - self.columns(interface, owner).start)
    }

    #[inline]
    fn cell(&self, row: Row, column: Column) -> usize {
        let column_count = self.state_count + self.input_starts.len() - 1;
        let row = match row {
            Row::State(state) => state,
            Row::Output(output) => self.state_count + output,
        };
        row * column_count
            + match column {
                Column::State(state) => state,
                Column::Input(input) => self.state_count + input,
                Column::Time => column_count - 1,
            }
    }
}

impl Interface {
    fn is_mass_block(&self, row: Row) -> bool {
        self.mass_blocks.iter().any(|block| Row::Output(block.output) == row)
            || self.is_body_mass(row)
    }

    fn is_body_mass(&self, row: Row) -> bool {
        self.body_masses.iter().any(|mass| Row::Output(mass.output) == row)
    }

    /// If a group only copies states, the place of each of its scalars among the object's states.
    pub fn copied_scalars(&self, group: usize) -> Option<Vec<u32>> {
        if self.copies.is_empty() {
            return None;
        }
        let mut scalars = Vec::new();
        while scalars.len() < self.groups[group].width {
            let (output, _) = self.output_at(group, scalars.len())?;
            let (_, states) = self.copies.iter().find(|copy| copy.0 == output)?;
            let own = states.iter().flat_map(|&state| self.states[state].scalars.clone());
            scalars.extend(own.map(|scalar| scalar as u32));
        }
        (!scalars.is_empty()).then_some(scalars)
    }

    /// Everything that a hook writes, with the call that writes it and where.
    fn jacobian_rows(&self) -> impl Iterator<Item = (Row, Target, Range<usize>)> {
        let states =
            self.states.iter().enumerate().filter(|(_, state)| !state.declaration.is_discrete());
        let states =
            states.filter(|(index, _)| self.pairs.iter().all(|pair| pair.position != *index));
        let outputs =
            self.outputs.iter().enumerate().filter_map(|(index, output)| match output.source {
                OutputSource::Group { group, offset } => {
                    Some((Row::Output(index), Target::Group(group), offset..offset + output.width))
                }
                OutputSource::State(_) => None,
            });
        states
            .map(|(index, state)| (Row::State(index), Target::Ode, state.rates.clone()))
            .chain(outputs)
    }

    /// The calls that write something, and how many scalars.
    pub fn targets(&self) -> impl Iterator<Item = (Target, usize)> {
        let groups = self
            .groups
            .iter()
            .enumerate()
            .map(|(index, group)| (Target::Group(index), group.width));
        groups.chain([(Target::Ode, self.rate_len())]).filter(|(_, width)| *width > 0)
    }

    /// Whether one of the object's columns is a discrete state's. Nothing is differentiated by those.
    pub fn is_discrete_column(&self, column: usize) -> bool {
        let state = self.states.get(self.states.partition_point(|state| state.rates.end <= column));
        state.is_some_and(|state| state.declaration.is_discrete())
    }

    /// What a call has declared that it reads.
    ///
    /// With `has_solved`, the `ode` of an object without pairs also reads its multipliers.
    pub fn reads(&self, target: Target, has_solved: bool) -> Vec<Column> {
        let (states, inputs) = match target {
            Target::Ode => (
                (0..self.states.len()).collect(),
                (0..self.inputs.len())
                    .filter(|&input| {
                        (has_solved && self.pairs.is_empty())
                            || !self.inputs[input].kind.is_solved()
                    })
                    .collect(),
            ),
            Target::Group(group) => {
                (self.groups[group].states.clone(), self.groups[group].inputs.clone())
            }
        };
        states
            .into_iter()
            .filter(|&state| !self.states[state].declaration.is_discrete())
            .map(Column::State)
            .chain(inputs.into_iter().map(Column::Input))
            .chain([Column::Time])
            .collect()
    }

    /// "d(derivative of `Level`) / d(input `Inflow`)"
    pub fn block_name(&self, row: Row, column: Column) -> String {
        let row = match row {
            Row::State(state) if self.pairs.iter().any(|pair| pair.velocity == state) => {
                format!("force on `{}`", self.states[state].name)
            }
            Row::State(state) => format!("derivative of `{}`", self.states[state].name),
            Row::Output(output) => format!("output `{}`", self.outputs[output].name),
        };
        let column = match column {
            Column::State(state) => format!("state `{}`", self.states[state].name),
            Column::Input(input) => format!("input `{}`", self.inputs[input].name),
            Column::Time => "time".to_owned(),
        };
        format!("d({row})/d({column})")
    }
}
