//! Finds the algebraic loops, chooses where to tear them, and lists their unknowns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Graph, SOLVED, Vertex};
use crate::base::Lists;
use crate::base::graph::{components, reachable};
use crate::base::sort;
use crate::system::{Directory, LoopTable, PortRef, Schedule, UnknownEntry, UnknownScalar, Work};

/// The number of each vertex's strongly connected component, and the members of each.
fn numbered_components(sources: &Lists<u32>) -> (Vec<u32>, Lists<u32>) {
    let (mut numbers, members) = (vec![0; sources.len()], components(sources));
    for (component, vertex) in members.places() {
        numbers[vertex as usize] = component;
    }
    (numbers, members)
}

/// Chooses inputs whose tearing leaves no cycle.
///
/// It sorts each loop topologically. Where that sticks, it goes on at the vertex that needs the
/// fewest scalars torn, which is the usual greedy heuristic for a feedback set.
pub(super) fn choose_tears(graph: &Graph, directory: &Directory) -> Vec<PortRef> {
    let (component, _) = numbered_components(&graph.sources);
    let count = graph.vertices.len();
    let mut is_done = vec![false; count];
    let is_awaited = |vertex: usize, source: u32, is_done: &[bool]| {
        component[source as usize] == component[vertex] && !is_done[source as usize]
    };
    // These are the inputs to tear and their scalars, unless the vertex also waits for something else.
    let tears_at = |vertex: usize, is_done: &[bool]| {
        let mut inputs = graph.inputs_of(directory, vertex);
        inputs.retain(|(input, feed)| {
            let kind = directory.interface(input.object).inputs[input.index].kind;
            is_awaited(vertex, feed.vertex, is_done) && !kind.is_solved()
        });
        let awaited =
            graph.sources[vertex].iter().filter(|&&source| is_awaited(vertex, source, is_done));
        let width: usize = inputs.iter().map(|(input, _)| directory.width(*input)).sum();
        (awaited.count() == inputs.len()).then_some((width, inputs))
    };
    let candidate = |vertex: usize, is_done: &[bool]| {
        tears_at(vertex, is_done).map(|(width, _)| Reverse((width, vertex)))
    };
    let in_loops = (0..count).filter(|&vertex| {
        graph.sources[vertex].iter().any(|&source| is_awaited(vertex, source, &is_done))
    });
    let mut queue: BinaryHeap<_> =
        in_loops.filter_map(|vertex| candidate(vertex, &is_done)).collect();
    let mut tears = Vec::new();
    while let Some(Reverse((_, vertex))) = queue.pop() {
        let Some((_, inputs)) = tears_at(vertex, &is_done).filter(|_| !is_done[vertex]) else {
            continue;
        };
        tears.extend(inputs.into_iter().map(|(input, _)| input));
        is_done[vertex] = true;
        let readers =
            graph.readers[vertex].iter().filter(|&&reader| is_awaited(vertex, reader, &is_done));
        queue.extend(readers.filter_map(|&reader| candidate(reader as usize, &is_done)));
    }
    // Two groups of one object may have asked for the same input.
    let mut seen = std::collections::HashSet::new();
    tears.retain(|input| seen.insert((input.object, input.index)));
    tears
}

/// The part of an evaluation that a vertex is computed in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    BeforeLoops,
    /// Each of Newton's iterations computes it again.
    InLoops,
    AfterLoops,
    /// It is the solve for accelerations, or depends on that.
    Late,
}

/// Each vertex's stage, and for each unknown whether it depends on the solve for accelerations.
pub(super) fn stages(graph: &Graph) -> (Vec<Stage>, Vec<bool>) {
    let is_late = reachable(&graph.readers, [SOLVED]);
    let mut stages: Vec<Stage> = is_late
        .iter()
        .map(|&is_late| if is_late { Stage::Late } else { Stage::BeforeLoops })
        .collect();
    if graph.unknowns.is_empty() {
        return (stages, Vec::new());
    }
    let follows_solve = reachable(&graph.closed().transposed(stages.len()), [SOLVED]);
    let early = graph.unknowns.iter().filter(|unknown| !follows_solve[unknown.vertex]);
    let feeds_loops =
        reachable(&graph.sources, early.map(|unknown| unknown.source.vertex as usize));
    let readers = graph.unknowns.iter().flat_map(|unknown| &graph.readers[unknown.vertex]);
    let follows_unknowns = reachable(&graph.readers, readers.map(|&reader| reader as usize));
    for (vertex, stage) in stages.iter_mut().enumerate() {
        if follows_unknowns[vertex] && !is_late[vertex] {
            *stage = if feeds_loops[vertex] { Stage::InLoops } else { Stage::AfterLoops };
        }
    }
    (stages, graph.unknowns.iter().map(|unknown| follows_solve[unknown.vertex]).collect())
}

/// Gives the table of the unknowns, their guesses, and the vertices of each loop.
pub(super) fn loop_table(
    graph: &Graph,
    directory: &Directory,
    (schedule, offsets): (&Schedule, &[u32]),
) -> (LoopTable, Vec<f64>, Lists<u32>) {
    let (mut table, mut guesses, mut loops) = (LoopTable::default(), Vec::new(), Lists::default());
    if graph.unknowns.is_empty() {
        return (table, guesses, loops);
    }
    let (component, members) = numbered_components(&graph.closed());
    let mut loop_of = vec![None; members.len()];
    let mut unknowns: Vec<_> = graph.unknowns.iter().collect();
    sort::sort_by_key(&mut unknowns, |unknown| offsets[unknown.vertex]);
    for unknown in unknowns {
        let own = component[unknown.vertex] as usize;
        let number = *loop_of[own].get_or_insert_with(|| {
            let mut vertices = members[own].to_vec();
            sort::sort_by_key(&mut vertices, |&vertex| offsets[vertex as usize]);
            table.ports.push(ports_in(graph, directory, &vertices, &component));
            loops.push(vertices);
            loops.len() - 1
        });
        let offset = offsets[unknown.vertex] as usize;
        let source = (offsets[unknown.source.vertex as usize] + unknown.source.offset) as usize;
        let scalars = guesses.len()..guesses.len() + unknown.guess.len();
        table.scalars.extend((0..scalars.len()).map(|index| UnknownScalar {
            offset: offset + index,
            source: source + index,
            is_torn: unknown.is_torn,
        }));
        table.entries.push(UnknownEntry { input: unknown.input, scalars, number });
        guesses.extend(&unknown.guess);
    }
    table.early_len = table.scalars.partition_point(|scalar| {
        schedule.run_at(scalar.offset).work == Work::Unknown { is_late: false }
    });
    (table, guesses, loops)
}

/// The ports and algebraic variables that lie on one loop.
fn ports_in(
    graph: &Graph,
    directory: &Directory,
    vertices: &[u32],
    component: &[u32],
) -> Vec<PortRef> {
    let (mut ports, own) = (Vec::new(), component[vertices[0] as usize]);
    for &vertex in vertices {
        if let Vertex::Unknown { index } = graph.vertices[vertex as usize] {
            ports.push(graph.unknowns[index as usize].input);
        }
        for (input, mut feed) in graph.inputs_of(directory, vertex as usize) {
            if component[feed.vertex as usize] == own {
                if let Vertex::Unknown { index } = graph.vertices[feed.vertex as usize] {
                    feed = graph.unknowns[index as usize].source;
                }
                ports.extend(graph.port_of(directory, feed).into_iter().chain([input]));
            }
        }
    }
    let mut seen = std::collections::HashSet::new();
    ports.retain(|&port| seen.insert(directory.path(port)));
    ports
}
