//! Orders the graph's vertices into runs, and lays their results out in the workspace.

use super::graph::{Feed, Graph, SOLVED, Vertex};
use super::loops::{Stage, stages};
use crate::base::graph::{levels, reachable};
use crate::error::{Error, Result};
use crate::object::UNDECLARED;
use crate::object::interface::Space;
use crate::system::{Batch, Directory, PortRef, Run, Schedule, WiringError, Work};

/// Lays the computed signals out from `first_free` on, and fills the batches' tables. Also
/// gives each vertex's offset in the workspace.
pub(super) fn schedule(
    graph: &Graph,
    directory: &Directory,
    batches: &mut [Batch],
    first_free: usize,
) -> Result<(Schedule, Vec<u32>)> {
    let levels = levels(&graph.sources, &graph.readers)
        .map_err(|unfinished| loop_error(graph, directory, &unfinished))?;
    let mut offsets = vec![0; graph.vertices.len()];
    let mut jobs = Vec::new();
    let (stages, unknown_is_late) = stages(graph);
    let feeds_constraints = graph.feeding_constraints(directory);
    let feeds_rates = match graph.solved_len {
        0 => Vec::new(),
        _ => reachable(&graph.sources, read_by_rates(graph, directory)),
    };
    let is_needed = needed_with_rates(graph, directory);
    let is_idle = |vertex: usize| is_needed.get(vertex) == Some(&false);
    for (vertex, level) in levels.into_iter().enumerate() {
        let (work, out_len, row_len) = match graph.vertices[vertex] {
            Vertex::Constants => continue,
            Vertex::Solved => (Work::Solve, graph.solved_len, 0),
            Vertex::Unknown { index } => {
                let work = Work::Unknown { is_late: unknown_is_late[index as usize] };
                (work, graph.unknowns[index as usize].guess.len(), 0)
            }
            Vertex::State { object, index } => {
                let entry = &directory.objects[object as usize];
                let batch = &batches[entry.batch];
                let within = batch.interface.states[index as usize].scalars.start;
                offsets[vertex] = (batch.first_state(entry.member) + within) as u32;
                continue;
            }
            Vertex::Group { object, index } => {
                let batch = directory.objects[object as usize].batch;
                let width = batches[batch].interface.groups[index as usize].width;
                batches[batch].feeds_constraints[index as usize] |= feeds_constraints[vertex];
                batches[batch].is_in_loops[index as usize] |= stages[vertex] == Stage::InLoops;
                batches[batch].is_idle[index as usize] &= is_idle(vertex);
                batches[batch].feeds_rates[index as usize] |=
                    feeds_rates.get(vertex) == Some(&true);
                (
                    Work::Outputs { batch: batch as u32, group: index },
                    width,
                    batches[batch].row_len(),
                )
            }
            Vertex::Sum { object, input, terms } => {
                let width = directory.interface(object as usize).inputs[input as usize].width;
                (Work::Sum, width, graph.terms[terms as usize].len())
            }
        };
        if out_len > 0 {
            jobs.push((
                ((stages[vertex], level), work, out_len as u32, row_len as u32),
                vertex as u32,
            ));
        }
    }
    jobs.sort();

    let mut schedule = Schedule { workspace_len: first_free, ..Schedule::default() };
    for jobs in jobs.chunk_by(|a, b| a.0 == b.0) {
        let ((stage, _), work, out_len, row_len) = jobs[0].0;
        schedule.loop_runs.start += usize::from(stage < Stage::InLoops);
        schedule.loop_runs.end += usize::from(stage <= Stage::InLoops);
        schedule.early_runs += usize::from(stage < Stage::Late);
        let (first_row, first_out) = (schedule.table.len(), schedule.workspace_len);
        for &(_, vertex) in jobs {
            offsets[vertex as usize] = schedule.workspace_len as u32;
            schedule.workspace_len += out_len as usize;
            add_row(&mut schedule.table, graph, directory, batches, &offsets, vertex as usize);
        }
        schedule.runs.push(Run {
            work,
            rows: first_row..schedule.table.len(),
            row_len: row_len as usize,
            out: first_out..schedule.workspace_len,
            out_len: out_len as usize,
            feeds_constraints: jobs.iter().any(|&(_, vertex)| feeds_constraints[vertex as usize]),
            is_idle: jobs.iter().all(|&(_, vertex)| is_idle(vertex as usize)),
        });
    }
    schedule.has_idle_runs = schedule.runs.iter().any(|run| run.is_idle);
    let first_late =
        schedule.runs.get(schedule.early_runs).map_or(schedule.workspace_len, |run| run.out.start);
    schedule.solved = first_late..first_late + graph.solved_len;
    batches.iter_mut().for_each(|batch| fill_tables(batch, graph, directory, &offsets, first_late));
    Ok((schedule, offsets))
}

/// The vertices that an evaluation of the rates must compute: all but the groups on demand that
/// nothing else reads. The list is empty if no group is on demand.
fn needed_with_rates(graph: &Graph, directory: &Directory) -> Vec<bool> {
    let mut groups = directory.kinds.iter().flat_map(|kind| &kind.interface.groups);
    if !groups.any(|group| group.is_on_demand) {
        return Vec::new();
    }
    let is_always_computed = |&vertex: &usize| match graph.vertices[vertex] {
        Vertex::Group { object, index } => {
            let group = &directory.interface(object as usize).groups[index as usize];
            group.width > 0 && !group.is_on_demand
        }
        Vertex::Sum { .. } => false,
        _ => true,
    };
    let always = (0..graph.vertices.len()).filter(is_always_computed);
    reachable(&graph.sources, always.chain(read_by_rates(graph, directory)))
}

/// The vertices that some rate or residual reads.
fn read_by_rates(graph: &Graph, directory: &Directory) -> impl Iterator<Item = usize> {
    let objects = (0..directory.objects.len()).filter(|&object| {
        let interface = directory.interface(object);
        interface.rate_len() > 0 || !interface.steady_feedthroughs.is_empty()
    });
    let feeds = objects.flat_map(|object| graph.feeds(directory, object));
    let sources = graph.unknowns.iter().map(|unknown| &unknown.source);
    feeds.chain(sources).map(|feed| feed.vertex as usize)
}

fn add_row(
    table: &mut Vec<u32>,
    graph: &Graph,
    directory: &Directory,
    batches: &[Batch],
    offsets: &[u32],
    vertex: usize,
) {
    match graph.vertices[vertex] {
        Vertex::Constants | Vertex::Solved | Vertex::State { .. } | Vertex::Unknown { .. } => {}
        Vertex::Sum { terms, .. } => {
            table.extend(graph.terms[terms as usize].iter().map(|term| address(offsets, term)));
        }
        Vertex::Group { object, index } => {
            let entry = &directory.objects[object as usize];
            let (batch, feeds) = (&batches[entry.batch], graph.feeds(directory, object as usize));
            table.extend([entry.member as u32, batch.first_state(entry.member) as u32]);
            let first_input = table.len();
            table.resize(first_input + feeds.len(), UNDECLARED);
            for &input in &batch.interface.groups[index as usize].inputs {
                table[first_input + input] = address(offsets, &feeds[input]);
            }
        }
    }
}

fn address(offsets: &[u32], feed: &Feed) -> u32 {
    offsets[feed.vertex as usize] + feed.offset
}

fn fill_tables(
    batch: &mut Batch,
    graph: &Graph,
    directory: &Directory,
    offsets: &[u32],
    first_late: usize,
) {
    batch.rows.reserve_exact(batch.objects.len() * batch.row_len());
    for (member, &object) in batch.objects.iter().enumerate() {
        let first_state = batch.first_state(member);
        batch.rows.extend([member as u32, first_state as u32]);
        batch.rows.extend(graph.feeds(directory, object).iter().map(|feed| address(offsets, feed)));
        let groups = graph.group_vertex(directory, object, 0);
        batch.groups.extend(&offsets[groups..][..batch.interface.groups.len()]);
    }
    let is_late = |offset: &u32| *offset as usize >= first_late;
    if !batch.rates.is_empty()
        && batch.rows.chunks_exact(batch.row_len()).any(|row| row[2..].iter().any(is_late))
    {
        batch.is_late = batch.interface.pairs.is_empty();
        // A force cannot read the object's own multipliers and accelerations.
        let hide = |(index, offset): (usize, &u32)| {
            if index % batch.row_len() >= 2 && is_late(offset) { UNDECLARED } else { *offset }
        };
        batch.force_rows =
            (!batch.is_late).then(|| batch.rows.iter().enumerate().map(hide).collect());
    }
}

fn loop_error(graph: &Graph, directory: &Directory, unfinished: &[bool]) -> Error {
    // Every unfinished vertex reads another, so walking upstream must come round.
    let mut ports: Vec<PortRef> = Vec::new();
    let mut seen_at = vec![None; unfinished.len()];
    let mut vertex = unfinished.iter().position(|&unfinished| unfinished).unwrap_or(0);
    let is_unfinished = |feed: &Feed| unfinished[feed.vertex as usize];
    while seen_at[vertex].is_none() {
        seen_at[vertex] = Some(ports.len());
        let feed = match graph.vertices[vertex] {
            Vertex::Constants | Vertex::State { .. } | Vertex::Unknown { .. } => None,
            Vertex::Solved => graph.solve_reads.iter().find(|(feed, _)| is_unfinished(feed)).map(
                |&(feed, input)| {
                    ports.extend(input);
                    feed
                },
            ),
            Vertex::Sum { terms, .. } => {
                graph.terms[terms as usize].iter().copied().find(is_unfinished)
            }
            Vertex::Group { object, index } => {
                let (object, feeds) = (object as usize, graph.feeds(directory, object as usize));
                let inputs = &directory.interface(object).groups[index as usize].inputs;
                inputs.iter().find(|&&input| is_unfinished(&feeds[input])).map(|&index| {
                    ports.push(PortRef { object, space: Space::Input, index });
                    feeds[index]
                })
            }
        };
        let Some(feed) = feed else { break };
        ports.extend(graph.port_of(directory, feed).filter(|port| ports.last() != Some(port)));
        vertex = feed.vertex as usize;
    }
    let mut cycle = ports.split_off(seen_at[vertex].unwrap_or(0));
    cycle.reverse();
    let names: Vec<String> =
        cycle.iter().chain(cycle.first()).map(|&port| directory.path(port)).collect();
    let input = cycle.iter().find(|port| port.space == Space::Input);
    Error::from(WiringError::AlgebraicLoop {
        path: names.join(" → "),
        input: input.map(|&input| directory.culprit(input)),
        is_through_solve: seen_at[SOLVED].is_some_and(|solved| Some(solved) >= seen_at[vertex]),
    })
}
