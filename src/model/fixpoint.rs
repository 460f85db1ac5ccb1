//! Finds the initial values that neither the objects' constructors nor the model gave.
//!
//! Readiness spreads along the graph, and an object is asked again only when something that it
//! could use has changed, so a chain takes linear time.

use super::graph::{Graph, SOLVED, Vertex};
use super::{Plan, PortRef, Workspace};
use crate::error::{Error, ErrorKind, Result, list_of};
use crate::linalg::{Lists, all_finite, same_bits};
use crate::object::interface::Space;
use crate::object::{InitialConditions, Reader, Readiness, Setup};

struct Fixpoint<'a> {
    plan: &'a mut Plan,
    graph: &'a Graph,
    offsets: &'a [u32],
    time: f64,
    workspace: &'a mut Workspace,
    /// The objects that had unset states at the start. "Seekers" below are indices into this.
    seekers: Vec<usize>,
    seekers_left: usize,
    is_done: Vec<bool>,
    is_queued: Vec<bool>,
    queue: Vec<usize>,
    /// For each vertex: the seekers that read it,
    watchers: Lists<u32>,
    /// whether any seeker depends on it (other outputs are not computed before `final_setup`),
    is_needed: Vec<bool>,
    /// how many of its sources are not ready, plus one while its object holds it back,
    waiting: Vec<usize>,
    is_held: Vec<bool>,
    is_ready: Vec<bool>,
    /// Vertices that wait for nothing, whose readers have not been told.
    released: Vec<usize>,
    readiness: Readiness,
}

pub(super) fn solve(
    plan: &mut Plan,
    graph: &Graph,
    offsets: &[u32],
    time: f64,
    workspace: &mut Workspace,
) -> Result<()> {
    if all_finite(&workspace.values[..plan.constants.start]) {
        return Ok(());
    }
    let mut fixpoint = Fixpoint::new(plan, graph, offsets, time, workspace);
    let mut round = Vec::new();
    loop {
        fixpoint.spread()?;
        std::mem::swap(&mut round, &mut fixpoint.queue);
        if round.is_empty() {
            return Err(fixpoint.stall_error());
        }
        for seeker in round.drain(..) {
            fixpoint.is_queued[seeker] = false;
            fixpoint.ask(seeker)?;
        }
        if fixpoint.seekers_left == 0 {
            return Ok(());
        }
    }
}

fn states_of<'a>(plan: &Plan, object: usize, values: &'a [f64]) -> &'a [f64] {
    let (batch, member) = plan.locate(object);
    &values[batch.first_state(member)..][..batch.interface.state_len()]
}

impl<'a> Fixpoint<'a> {
    fn new(
        plan: &'a mut Plan,
        graph: &'a Graph,
        offsets: &'a [u32],
        time: f64,
        workspace: &'a mut Workspace,
    ) -> Self {
        let objects = plan.batches.iter().flat_map(|batch| &batch.objects).copied();
        let seekers: Vec<usize> = objects
            .filter(|&object| !all_finite(states_of(plan, object, &workspace.values)))
            .collect();
        let count = graph.vertices.len();
        let watches = seekers.iter().enumerate().flat_map(|(seeker, &object)| {
            let feeds = graph.feeds(&plan.directory, object).iter();
            feeds.map(move |feed| (feed.vertex as usize, seeker as u32))
        });
        let watchers = Lists::grouped(count, watches);

        let is_needed = Graph::closure(
            &graph.sources,
            (0..count).filter(|&vertex| vertex != SOLVED && !watchers[vertex].is_empty()),
        );

        // A seeker holds its groups until it has had its say, and a state until that is set.
        // Accelerations and multipliers come only when every state is known.
        let mut is_held = vec![false; count];
        is_held[SOLVED] = true;
        for &object in &seekers {
            let (interface, states) =
                (plan.directory.interface(object), states_of(plan, object, &workspace.values));
            for (index, state) in interface.states.iter().enumerate() {
                is_held[graph.state_vertex(object, index)] =
                    !all_finite(&states[state.scalars.clone()]);
            }
            is_held[graph.group_vertex(&plan.directory, object, 0)..][..interface.groups.len()]
                .fill(true);
        }
        let waiting: Vec<usize> = (0..count)
            .map(|vertex| graph.sources[vertex].len() + usize::from(is_held[vertex]))
            .collect();
        Self {
            released: (0..count).filter(|&vertex| waiting[vertex] == 0).collect(),
            seekers_left: seekers.len(),
            is_done: vec![false; seekers.len()],
            is_queued: vec![true; seekers.len()],
            queue: (0..seekers.len()).collect(),
            is_ready: vec![false; count],
            readiness: Readiness::default(),
            plan,
            graph,
            offsets,
            time,
            workspace,
            seekers,
            watchers,
            is_needed,
            waiting,
            is_held,
        }
    }

    /// Computes every output that has become ready, and queues the seekers that read them.
    fn spread(&mut self) -> Result<()> {
        while let Some(vertex) = self.released.pop() {
            self.is_ready[vertex] = true;
            let is_computed =
                matches!(self.graph.vertices[vertex], Vertex::Group { .. } | Vertex::Sum { .. });
            if is_computed && self.is_needed[vertex] {
                let offset = self.offsets[vertex] as usize;
                let run = self.plan.schedule.run_at(offset).part_at(offset);
                let computed = self.plan.execute(&run, self.time, self.workspace);
                computed.map_err(|setback| self.plan.explain(setback).at_time(self.time))?;
            }
            self.graph.readers[vertex].iter().for_each(|&reader| self.count_down(reader as usize));
            for position in 0..self.watchers[vertex].len() {
                self.enqueue(self.watchers[vertex][position] as usize);
            }
        }
        Ok(())
    }

    fn count_down(&mut self, vertex: usize) {
        self.waiting[vertex] -= 1;
        if self.waiting[vertex] == 0 {
            self.released.push(vertex);
        }
    }

    fn enqueue(&mut self, seeker: usize) {
        if !self.is_done[seeker] && !std::mem::replace(&mut self.is_queued[seeker], true) {
            self.queue.push(seeker);
        }
    }

    fn hold(&mut self, vertex: usize, is_held: bool) {
        match (std::mem::replace(&mut self.is_held[vertex], is_held), is_held) {
            (true, false) => self.count_down(vertex),
            (false, true) => self.waiting[vertex] += 1,
            _ => {}
        }
    }

    fn ask(&mut self, seeker: usize) -> Result<()> {
        let object = self.seekers[seeker];
        self.call_hook(object)?;
        let (batch, member) = self.plan.locate(object);
        let (interface, found) = (batch.interface.clone(), &self.readiness.states);
        let states = &mut self.workspace.values[batch.first_state(member)..][..found.len()];
        let (has_grown, is_done) = (!same_bits(states, found), all_finite(found));
        states.copy_from_slice(found);

        for (index, state) in interface.states.iter().enumerate() {
            let is_unset = !all_finite(&self.readiness.states[state.scalars.clone()]);
            self.hold(self.graph.state_vertex(object, index), is_unset);
        }
        for group in 0..interface.groups.len() {
            let is_held = !is_done && self.readiness.unfinished.contains(&group);
            self.hold(self.graph.group_vertex(&self.plan.directory, object, group), is_held);
        }
        self.is_done[seeker] = is_done;
        self.seekers_left -= usize::from(is_done);
        if has_grown {
            self.enqueue(seeker);
        }
        Ok(())
    }

    fn call_hook(&mut self, object: usize) -> Result<()> {
        let (plan, readiness, values) =
            (&mut *self.plan, &mut self.readiness, &self.workspace.values);
        let entry = &plan.directory.objects[object];
        let batch = &plan.batches[entry.batch];
        let feeds = self.graph.feeds(&plan.directory, object).iter();
        let groups = self.graph.group_vertex(&plan.directory, object, 0);
        states_of(plan, object, values).clone_into(&mut readiness.states);
        self.is_ready[groups..][..batch.interface.groups.len()]
            .clone_into(&mut readiness.groups_ready);
        readiness.inputs_ready.clear();
        readiness.inputs_ready.extend(feeds.map(|feed| self.is_ready[feed.vertex as usize]));
        readiness.unfinished.clear();

        let frame = batch.frame(&self.workspace.faults, &plan.nans);
        let mut initial = InitialConditions {
            setup: Setup { name: &entry.name, start_time: self.time, stores: &mut plan.stores },
            interface: &batch.interface,
            reader: Reader::new(values, batch.row(entry.member), &frame),
            readiness,
        };
        let result = batch.store.initial_condition_setup(entry.member, &mut initial);
        plan.conclude(object, result, &self.workspace.faults)
    }

    fn stall_error(&self) -> Error {
        let directory = &self.plan.directory;
        let mut unset = Vec::new();
        for &object in &self.seekers {
            let states = 0..directory.interface(object).states.len();
            let states =
                states.filter(|&index| !self.is_ready[self.graph.state_vertex(object, index)]);
            unset.extend(states.map(|index| PortRef { object, space: Space::State, index }));
        }
        let describe = |state: &PortRef| {
            let feeds = self.graph.feeds(directory, state.object).iter().enumerate();
            let awaited: Vec<String> = feeds
                .filter(|(_, feed)| !self.is_ready[feed.vertex as usize])
                .map(|(index, _)| PortRef { object: state.object, space: Space::Input, index })
                .map(|input| format!("`{}`", directory.path(input)))
                .collect();
            match awaited.as_slice() {
                [] => format!(
                    "`{}` (its object waits for no input, but does not set it)",
                    directory.path(*state)
                ),
                inputs => {
                    format!("`{}` (waits for {})", directory.path(*state), list_of(inputs.iter()))
                }
            }
        };
        let message =
            format!("no initial value can be found for {}", list_of(unset.iter().map(describe)));
        directory
            .port_error(unset[0], ErrorKind::InitialConditions, message)
            .with_help("give one of these states an initial value")
    }
}
