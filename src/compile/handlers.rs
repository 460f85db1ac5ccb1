//! Lists the objects that have events, in the order in which their handlers run: upstream first.

use super::graph::Graph;
use crate::base::Lists;
use crate::base::graph::components;
use crate::error::{Error, Result, list_of};
use crate::object::interface::Space;
use crate::system::{Batch, Directory, HandlerEntry, HandlerTable, PortRef, WiringError};

pub(super) fn handler_table(
    graph: &Graph,
    directory: &Directory,
    batches: &[Batch],
) -> Result<HandlerTable> {
    let mut made = HandlerTable::default();
    for batch in batches.iter().filter(|batch| batch.interface.has_events()) {
        let interface = &batch.interface;
        made.has_delayed_inputs |= interface.inputs.iter().any(|input| input.is_delayed);
        for (&object, &timer) in batch.objects.iter().zip(&batch.first_timers) {
            let (first, timer) = (made.crossings.len(), timer as usize);
            made.crossings.extend(
                interface
                    .triggers
                    .iter()
                    .flat_map(|trigger| trigger.scalars.clone().map(|_| trigger.crossing)),
            );
            let (scalars, timers) =
                (first..made.crossings.len(), timer..timer + interface.timers.len());
            made.entries.push(HandlerEntry { object, rank: [0; 3], scalars, timers });
        }
    }
    let objects: Vec<usize> = made.entries.iter().map(|entry| entry.object).collect();
    let ranks = ranks(graph, directory, &objects)?;
    made.entries.iter_mut().zip(ranks).for_each(|(entry, rank)| entry.rank = rank);
    made.entries.sort_by_key(|entry| entry.rank);
    Ok(made)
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
        .sources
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
