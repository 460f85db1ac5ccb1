//! The model linearised scalar by scalar: each node is a weighted sum of earlier ones.
//!
//! The nodes are the columns, the time, the scalars of the workspace, and the rates. The columns are
//! the tangents, the multipliers, the algebraic unknowns, an analysis's extra variables and, if the
//! blocks go past the solve, the accelerations.

use std::ops::Range;

use super::batch_blocks::BatchBlocks;
use super::charts::Charts;
use super::{Extent, ExtraColumns};
use crate::base::Lists;
use crate::object::interface::Space;
use crate::object::{Column, Target};
use crate::system::{Batch, CompiledModel, PortRef, Work};

/// `value` is an index into the block Jacobian's values, of which the first is 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge {
    pub source: u32,
    pub value: u32,
}

pub(crate) struct Chain {
    /// There is a list for each node.
    pub edges: Lists<Edge>,
    dimension: usize,
    column_count: usize,
    first_extra: usize,
    extra: ExtraColumns,
}

/// One target's entries, as (the object's column, the object's value) for each of its scalars.
fn rows_of(layout: &BatchBlocks, target: Target, out_len: usize) -> Lists<(u32, u32)> {
    let blocks = layout.blocks.blocks.iter().filter(|block| block.target == target);
    Lists::grouped(
        out_len,
        blocks
            .flat_map(|block| block.entries())
            .map(|(row, column, value)| (row, (column as u32, value as u32))),
    )
}

impl Chain {
    pub(super) fn new(
        model: &CompiledModel,
        batch_blocks: &[BatchBlocks],
        charts: &Charts,
        (extent, extra): (Extent, &ExtraColumns),
    ) -> Self {
        let passes_solve = extent != Extent::BeforeSolve && model.is_coupled();
        let accelerations = if passes_solve { model.rate_len() } else { 0 };
        let mut chain = Self {
            edges: Lists::default(),
            dimension: model.rate_len(),
            column_count: model.unknown_len() + extra.count + accelerations,
            first_extra: model.unknown_len(),
            extra: extra.clone(),
        };
        (0..=chain.column_count).for_each(|_| chain.edges.push([]));
        chain.add_states(model, charts);
        model.constants.clone().for_each(|_| chain.push_signal([]));
        chain.add_signals(model, batch_blocks);
        chain.add_rates(model, batch_blocks, charts);
        chain.edges.shrink_to_fit();
        chain
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The column of the first tangent's acceleration, if the accelerations have columns.
    pub fn first_acceleration(&self) -> usize {
        self.first_extra + self.extra.count
    }

    pub fn time_node(&self) -> usize {
        self.column_count
    }

    /// The node of a scalar in the workspace.
    pub fn signal_node(&self, offset: usize) -> usize {
        self.column_count + 1 + offset
    }

    pub fn rate_nodes(&self) -> Range<usize> {
        self.edges.len() - self.dimension..self.edges.len()
    }

    /// Adds to each node the sum over its edges, from first to last.
    pub fn forward(&self, values: &[f64], nodes: &mut [f64]) {
        self.forward_over(0..self.edges.len(), values, nodes);
    }

    /// Does the same for only some of the nodes.
    #[inline]
    pub fn forward_over(&self, range: Range<usize>, values: &[f64], nodes: &mut [f64]) {
        for node in range {
            nodes[node] += self.edges[node]
                .iter()
                .map(|edge| values[edge.value as usize] * nodes[edge.source as usize])
                .sum::<f64>();
        }
    }

    /// The transpose of `forward`.
    pub fn adjoint(&self, values: &[f64], nodes: &mut [f64]) {
        for node in (0..self.edges.len()).rev() {
            let weight = nodes[node];
            self.edges[node].iter().for_each(|edge| {
                nodes[edge.source as usize] += values[edge.value as usize] * weight
            });
        }
    }

    /// Adds the node of the next scalar of the workspace.
    fn push_signal(&mut self, edges: impl IntoIterator<Item = Edge>) {
        let offset = self.edges.len() - self.signal_node(0);
        let signals = &self.extra.signals;
        let own = &signals[signals.partition_point(|signal| signal.0 < offset)..];
        match &own[..own.partition_point(|signal| signal.0 == offset)] {
            [] => self.edges.push(edges),
            own => self.edges.push(own.iter().map(|own| edge((self.first_extra + own.1, 0)))),
        }
    }

    fn add_states(&mut self, model: &CompiledModel, charts: &Charts) {
        let (mut charts, mut tangent) = (charts.charts.iter().peekable(), 0);
        let is_discrete = model.discrete_rates();
        for scalar in 0..model.state_len() {
            match charts.peek().filter(|chart| chart.scalars.contains(&scalar)) {
                Some(chart) => {
                    self.edges.push(chart.row(scalar - chart.scalars.start).map(edge));
                    tangent = chart.rates.end;
                    charts.next_if(|chart| chart.scalars.end == scalar + 1);
                }
                None => {
                    self.edges.push((!is_discrete[tangent]).then_some(edge((tangent, 0))));
                    tangent += 1;
                }
            }
        }
    }

    fn add_signals(&mut self, model: &CompiledModel, batch_blocks: &[BatchBlocks]) {
        let groups = |(batch, layout): (&Batch, &BatchBlocks)| -> Vec<_> {
            batch
                .interface
                .groups
                .iter()
                .enumerate()
                .map(|(index, group)| rows_of(layout, Target::Group(index), group.width))
                .collect()
        };
        let rows: Vec<Vec<_>> = model.batches.iter().zip(batch_blocks).map(groups).collect();
        let mut edges = Vec::new();
        for run in &model.schedule.runs {
            if matches!(run.work, Work::Solve | Work::Unknown { .. }) {
                for offset in run.out.clone() {
                    let column = match run.work {
                        Work::Solve => self.solved_column(offset - run.out.start),
                        _ => Some(model.first_loop_unknown() + model.loops.index_at(offset)),
                    };
                    self.edges.push(column.map(|column| edge((column, 0))));
                }
                continue;
            }
            let copied = model.copied_scalars(run);
            for row in model.schedule.table[run.rows.clone()].chunks_exact(run.row_len) {
                if let Some(copied) = &copied {
                    for &scalar in copied {
                        self.push_signal([edge((self.source((row[1] + scalar) as usize), 0))]);
                    }
                    continue;
                }
                let Work::Outputs { batch, group } = run.work else {
                    for scalar in 0..run.out_len {
                        edges.extend(
                            row.iter().map(|&term| edge((self.source(term as usize + scalar), 0))),
                        );
                        self.edges.push(edges.drain(..));
                    }
                    continue;
                };
                let (index, entries) = (batch as usize, &rows[batch as usize][group as usize]);
                for scalar in 0..entries.len() {
                    self.object_edges(
                        &model.batches[index],
                        &batch_blocks[index],
                        row[0] as usize,
                        &entries[scalar],
                        &mut edges,
                    );
                    self.push_signal(edges.drain(..));
                }
            }
        }
    }

    /// The column of one of the rates and multipliers that the solve gives.
    fn solved_column(&self, index: usize) -> Option<usize> {
        let first = self.first_acceleration();
        (first < self.column_count).then_some(if index < self.dimension {
            first + index
        } else {
            index
        })
    }

    fn add_rates(&mut self, model: &CompiledModel, batch_blocks: &[BatchBlocks], charts: &Charts) {
        let (mut charts, mut edges) = (charts.charts.iter().peekable(), Vec::new());
        for (batch, layout) in model.batches.iter().zip(batch_blocks) {
            let (rows, velocities) = (
                rows_of(layout, Target::Ode, batch.interface.rate_len()),
                batch.interface.velocity_of_rates(),
            );
            for member in 0..batch.objects.len() {
                for (within, velocity) in velocities.iter().enumerate() {
                    let rate = batch.first_rate(member) + within;
                    self.object_edges(batch, layout, member, &rows[within], &mut edges);
                    edges.extend(
                        velocity.map(|velocity| edge((batch.first_rate(member) + velocity, 0))),
                    );
                    if let Some(chart) = charts.peek().filter(|chart| chart.rates.contains(&rate)) {
                        edges.extend(
                            chart.row(chart.scalars.len() + rate - chart.rates.start).map(edge),
                        );
                        charts.next_if(|chart| chart.rates.end == rate + 1);
                    }
                    self.edges.push(edges.drain(..));
                }
            }
        }
    }

    fn object_edges(
        &self,
        batch: &Batch,
        layout: &BatchBlocks,
        member: usize,
        entries: &[(u32, u32)],
        edges: &mut Vec<Edge>,
    ) {
        let first_value = layout.values.start + member * layout.blocks.value_count();
        edges.extend(entries.iter().map(|&(column, value)| {
            let source = match layout.blocks.owner_of_column(&batch.interface, column as usize) {
                (Column::State(_), _) => batch.first_rate(member) + column as usize,
                (Column::Input(input), scalar) => {
                    let port = PortRef {
                        object: batch.objects[member],
                        space: Space::Input,
                        index: input,
                    };
                    match self.extra.opened.iter().find(|opened| opened.0 == (port, scalar)) {
                        Some((_, column)) => self.first_extra + column,
                        None => self.source(batch.row(member)[2 + input] as usize + scalar),
                    }
                }
                (Column::Time, _) => self.time_node(),
            };
            edge((source, first_value + value as usize))
        }));
    }

    /// The node to read a scalar of the workspace from. That of a plain state is its tangent, and
    /// that of a copy is the original's.
    fn source(&self, offset: usize) -> usize {
        match self.edges[self.signal_node(offset)] {
            [Edge { source, value: 0 }] => source as usize,
            _ => self.signal_node(offset),
        }
    }
}

fn edge((source, value): (usize, usize)) -> Edge {
    Edge { source: source as u32, value: value as u32 }
}
