//! Lists the objects that have events, in the order in which their handlers run: upstream first.

use super::graph::{Graph, Vertex};
use crate::base::Lists;
use crate::base::graph::components;
use crate::base::sort;
use crate::error::{Error, Result, list_of};
use crate::object::interface::Space;
use crate::system::{
    Batch, Directory, HandlerEntry, HandlerTable, PortRef, TriggerScalar, WiringError,
};

pub(super) fn handler_table(
    graph: &Graph,
    directory: &Directory,
    batches: &[Batch],
) -> Result<HandlerTable> {
    let mut made = HandlerTable::default();
    let has_triggers = batches.iter().any(|batch| !batch.interface.triggers.is_empty());
    let upstream =
        if has_triggers { upstream_batches(graph, directory, batches) } else { Vec::new() };
    for batch in batches.iter().filter(|batch| batch.interface.has_events()) {
        let interface = &batch.interface;
        made.has_delayed_inputs |= interface.inputs.iter().any(|input| input.is_delayed);
        for (member, &object) in batch.objects.iter().enumerate() {
            let first = made.triggers.len();
            for trigger in &interface.triggers {
                let feeds = graph.feeds(directory, object).iter();
                let upstream =
                    feeds.fold(batch.bit(), |bits, feed| bits | upstream[feed.vertex as usize]);
                let first_side =
                    trigger.switch.map(|within| batch.first_switches[member] + within as u32);
                made.triggers.extend((0..trigger.scalars.len() as u32).map(|index| {
                    TriggerScalar {
                        crossing: trigger.crossing,
                        switch: first_side.map(|first| first + index),
                        upstream,
                    }
                }));
            }
            let timer = batch.first_timers[member] as usize;
            made.entries.push(HandlerEntry {
                object,
                rank: [0; 3],
                scalars: first..made.triggers.len(),
                timers: timer..timer + interface.timers.len(),
            });
        }
    }
    let objects: Vec<usize> = made.entries.iter().map(|entry| entry.object).collect();
    let ranks = ranks(graph, directory, &objects)?;
    made.entries.iter_mut().zip(ranks).for_each(|(entry, rank)| entry.rank = rank);
    sort::sort_by_key(&mut made.entries, |entry| entry.rank);
    made.of_scalars = vec![0; made.triggers.len()];
    made.of_timers = vec![0; made.entries.iter().map(|entry| entry.timers.len()).sum()];
    for (handler, entry) in (0..).zip(&made.entries) {
        made.of_scalars[entry.scalars.clone()].fill(handler);
        made.of_timers[entry.timers.clone()].fill(handler);
    }
    Ok(made)
}

/// For each vertex, the set of the batches whose outputs it is computed from.
fn upstream_batches(graph: &Graph, directory: &Directory, batches: &[Batch]) -> Vec<u64> {
    let mut sets = vec![0; graph.vertices.len()];
    let sources = graph.closed();
    // A component is one vertex or an algebraic loop, and comes after its sources.
    let components = components(&sources);
    for component in (0..components.len()).map(|index| &components[index]) {
        let mut bits = 0;
        for &vertex in component {
            if let Vertex::Group { object, .. } = graph.vertices[vertex as usize] {
                bits |= batches[directory.objects[object as usize].batch].bit();
            }
            sources[vertex as usize].iter().for_each(|&source| bits |= sets[source as usize]);
        }
        component.iter().for_each(|&vertex| sets[vertex as usize] = bits);
    }
    sets
}

/// What a handler is taken to change. Where a wider view has a cycle, the next decides.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Everything,
    /// It changes its discrete states and computed outputs.
    Held,
    /// Only an object with a periodic timer changes those. A cycle here has no natural order.
    Sampled,
}

/// A rank for each of `handlers`, which are objects. Those of one rank need not see each other.
fn ranks(graph: &Graph, directory: &Directory, handlers: &[usize]) -> Result<Vec<[u32; 3]>> {
    let (first, mut ranks) = (graph.vertices.len(), vec![[0; 3]; handlers.len()]);
    if handlers.len() < 2 {
        return Ok(ranks);
    }
    for (place, reach) in [Reach::Everything, Reach::Held, Reach::Sampled].into_iter().enumerate() {
        let sources = sources(graph, directory, handlers, reach);
        let components = components(&sources);
        let mut levels = vec![0; sources.len()];
        for component in (0..components.len()).map(|index| &components[index]) {
            let upstream = component.iter().flat_map(|&vertex| &sources[vertex as usize]);
            let own = component.iter().filter_map(|&vertex| (vertex as usize).checked_sub(first));
            let level = upstream.map(|&source| levels[source as usize]).max().unwrap_or(0)
                + u32::from(own.clone().next().is_some());
            component.iter().for_each(|&vertex| levels[vertex as usize] = level);
            own.clone().for_each(|handler| ranks[handler][place] = level);
            if reach == Reach::Sampled && own.clone().nth(1).is_some() {
                return Err(cycle_error(directory, own.map(|handler| handlers[handler]).collect()));
            }
        }
    }
    Ok(ranks)
}

/// The graph's sources, with a vertex more for each handler.
fn sources(graph: &Graph, directory: &Directory, handlers: &[usize], reach: Reach) -> Lists<u32> {
    let mut edges: Vec<(usize, u32)> = graph
        .closed()
        .places()
        .into_iter()
        .map(|(reader, source)| (reader as usize, source))
        .collect();
    for (vertex, &object) in (graph.vertices.len()..).zip(handlers) {
        let interface = directory.interface(object);
        let feeds = graph.feeds(directory, object).iter().zip(&interface.inputs);
        edges.extend(
            feeds.filter(|(_, input)| !input.is_delayed).map(|(feed, _)| (vertex, feed.vertex)),
        );
        if reach != Reach::Sampled || interface.timers.iter().any(|timer| timer.is_periodic) {
            let states = (0..interface.states.len())
                .filter(|&state| {
                    reach == Reach::Everything || interface.states[state].declaration.is_discrete()
                })
                .map(|state| graph.state_vertex(object, state));
            let groups = (0..interface.groups.len())
                .map(|group| graph.group_vertex(directory, object, group));
            edges.extend(states.chain(groups).map(|changed| (changed, vertex as u32)));
        }
    }
    Lists::grouped(graph.vertices.len() + handlers.len(), edges.iter().copied())
}

fn cycle_error(directory: &Directory, mut objects: Vec<usize>) -> Error {
    objects.sort_unstable();
    let names = list_of(objects.iter().map(|&object| directory.describe(object)));
    let input = directory.culprit(PortRef { object: objects[0], space: Space::Input, index: 0 });
    WiringError::SampledLoop { objects: names, input }.into()
}
