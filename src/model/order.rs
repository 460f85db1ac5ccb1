//! The order in which handlers that fire together run: upstream first.

use super::graph::Graph;
use super::{Directory, PortRef};
use crate::error::{ErrorKind, Result, list_of};
use crate::linalg::Lists;
use crate::object::interface::Space;

/// What a handler is taken to change. Where a wider view has a cycle, the next decides.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Everything,
    /// Discrete states and computed outputs.
    Held,
    /// Those, of objects with a periodic timer. A cycle here has no natural order.
    Sampled,
}

/// A rank for each of `handlers`, which are objects. Those of one rank need not see each other.
pub(super) fn ranks(
    graph: &Graph,
    directory: &Directory,
    handlers: &[usize],
) -> Result<Vec<[u32; 3]>> {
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

/// The strongly connected components, each after those that it reads (Kosaraju's two passes).
fn components(sources: &Lists<u32>) -> Lists<u32> {
    let readers = sources.transposed(sources.len());
    let (mut is_seen, mut finished) = (vec![false; sources.len()], Vec::new());
    (0..sources.len() as u32)
        .for_each(|start| explore(&readers, start, &mut is_seen, &mut finished));
    let (mut components, mut members) = (Lists::default(), Vec::new());
    is_seen.fill(false);
    for &start in finished.iter().rev() {
        explore(sources, start, &mut is_seen, &mut members);
        if !members.is_empty() {
            components.push(members.drain(..));
        }
    }
    components
}

/// Appends the unseen vertices that `start` leads to, each after those that it leads to.
fn explore(edges: &Lists<u32>, start: u32, is_seen: &mut [bool], finished: &mut Vec<u32>) {
    let mut visit = |vertex: u32| {
        (!std::mem::replace(&mut is_seen[vertex as usize], true))
            .then(|| (vertex, edges[vertex as usize].iter()))
    };
    let mut stack = Vec::from_iter(visit(start));
    while let Some((vertex, rest)) = stack.last_mut() {
        match rest.next() {
            Some(&next) => stack.extend(visit(next)),
            None => {
                finished.push(*vertex);
                stack.pop();
            }
        }
    }
}

fn cycle_error(directory: &Directory, mut objects: Vec<usize>) -> crate::Error {
    objects.sort_unstable();
    let names = list_of(objects.iter().map(|&object| directory.describe(object)));
    let message = format!("{names} are sampled and feed each other, so none can go first");
    directory
        .port_error(PortRef { object: objects[0], space: Space::Input, index: 0 }, ErrorKind::AlgebraicLoop, message)
        .with_help("delay one input in the cycle: `Delayed=\"true\"` on a Signal/SampleHold, or `Creator::set_delayed`")
}
