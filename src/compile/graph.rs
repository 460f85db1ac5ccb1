//! What depends on what, among states, groups of outputs and summed inputs.

use std::borrow::Cow;

use super::arrange::natural_order;
use crate::base::Lists;
use crate::base::graph::reachable;
use crate::base::sort;
use crate::error::{Error, Result, list_of};
use crate::model::Model;
use crate::object::interface::{InputKind, OutputSource, Space};
use crate::system::{Batch, Constant, Directory, PortRef, Tap, WiringError};

#[derive(Clone, Copy, Debug)]
pub(super) enum Vertex {
    /// All the constant inputs. It is vertex 0, and starts where the workspace does.
    Constants,
    /// The rates and then the multipliers, from the solve for accelerations. It is vertex 1.
    Solved,
    State {
        object: u32,
        index: u32,
    },
    Group {
        object: u32,
        index: u32,
    },
    /// An input with several sources, which are `Graph::terms[terms]`.
    Sum {
        object: u32,
        input: u32,
        terms: u32,
    },
    /// What Newton's method solves for, which is `Graph::unknowns[index]`. It reads nothing, so the
    /// graph has no cycle through it.
    Unknown {
        index: u32,
    },
}

/// An algebraic variable, or an input at which a loop is torn.
pub(super) struct Unknown {
    pub input: PortRef,
    pub vertex: usize,
    /// The variable's residual, or what the torn input is wired to.
    pub source: Feed,
    pub is_torn: bool,
    pub guess: Vec<f64>,
}

/// A value at an offset in a vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Feed {
    pub vertex: u32,
    pub offset: u32,
}

pub(super) const SOLVED: usize = 1;

pub(super) struct Graph {
    pub vertices: Vec<Vertex>,
    /// For each object, its first state's vertex. Its groups follow its states.
    first_vertex: Vec<u32>,
    first_feed: Vec<u32>,
    feeds: Vec<Feed>,
    pub terms: Lists<Feed>,
    pub unknowns: Vec<Unknown>,
    /// The number of rates and multipliers that the solve gives, or 0 if there is none.
    pub solved_len: usize,
    /// What the solve needs, with the input through which it does.
    pub solve_reads: Vec<(Feed, Option<PortRef>)>,
    /// The outputs that are masses on other objects' bodies.
    placed_masses: Vec<PortRef>,
    /// For each vertex, those that it reads, and those that read it.
    pub sources: Lists<u32>,
    pub readers: Lists<u32>,
}

impl Graph {
    /// Builds the graph. It also appends the constant inputs to `values`, and tells the batches where they are.
    pub fn new(
        model: &Model,
        batches: &mut [Batch],
        placed_masses: Vec<PortRef>,
        values: &mut Vec<f64>,
    ) -> Result<Self> {
        let objects = model.drafts.len();
        let mut graph = Self {
            vertices: vec![Vertex::Constants, Vertex::Solved],
            solved_len: 0,
            solve_reads: Vec::new(),
            placed_masses,
            first_vertex: vec![0; objects],
            first_feed: vec![0; objects],
            feeds: Vec::with_capacity(model.inputs.len()),
            terms: Lists::default(),
            unknowns: Vec::new(),
            sources: Lists::default(),
            readers: Lists::default(),
        };
        for batch in &*batches {
            let (states, groups) =
                (batch.interface.states.len() as u32, batch.interface.groups.len() as u32);
            for &object in &batch.objects {
                graph.first_vertex[object] = graph.vertices.len() as u32;
                let object = object as u32;
                graph.vertices.extend((0..states).map(|index| Vertex::State { object, index }));
                graph.vertices.extend((0..groups).map(|index| Vertex::Group { object, index }));
            }
        }
        graph.resolve_inputs(model, batches, values)?;
        graph.link(&model.directory, batches);
        Ok(graph)
    }

    /// Makes each of these inputs read an unknown in the place of its source.
    pub fn tear(&mut self, model: &Model, batches: &[Batch], inputs: &[PortRef]) {
        for &input in inputs {
            let at = self.first_feed[input.object] as usize + input.index;
            self.feeds[at] = self.add_unknown(model, input, self.feeds[at], true);
        }
        self.link(&model.directory, batches);
    }

    /// The sources of each vertex, with each unknown reading what determines it.
    pub fn closed(&self) -> Cow<'_, Lists<u32>> {
        if self.unknowns.is_empty() {
            return Cow::Borrowed(&self.sources);
        }
        let mut closed = Lists::default();
        for (vertex, kind) in self.vertices.iter().enumerate() {
            match *kind {
                Vertex::Unknown { index } => {
                    closed.push([self.unknowns[index as usize].source.vertex])
                }
                _ => closed.push(self.sources[vertex].iter().copied()),
            }
        }
        Cow::Owned(closed)
    }

    /// The inputs through which a vertex reads others, each with its feed.
    pub fn inputs_of(&self, directory: &Directory, vertex: usize) -> Vec<(PortRef, Feed)> {
        match self.vertices[vertex] {
            Vertex::Solved => {
                self.solve_reads.iter().filter_map(|&(feed, input)| Some((input?, feed))).collect()
            }
            Vertex::Group { object, index } => {
                let (object, feeds) = (object as usize, self.feeds(directory, object as usize));
                let inputs = directory.interface(object).groups[index as usize].inputs.iter();
                inputs
                    .map(|&index| (PortRef { object, space: Space::Input, index }, feeds[index]))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its guess is the input's default or constant, and otherwise zero.
    fn add_unknown(&mut self, model: &Model, input: PortRef, source: Feed, is_torn: bool) -> Feed {
        let (vertex, width) = (self.vertices.len(), model.directory.width(input));
        let guess = match model.inputs[model.input_index(input)].constant {
            Some(at) => model.constants[at..][..width].to_vec(),
            None => vec![0.0; width],
        };
        self.vertices.push(Vertex::Unknown { index: self.unknowns.len() as u32 });
        self.unknowns.push(Unknown { input, vertex, source, is_torn, guess });
        Feed { vertex: vertex as u32, offset: 0 }
    }

    pub fn state_vertex(&self, object: usize, state: usize) -> usize {
        self.first_vertex[object] as usize + state
    }

    pub fn group_vertex(&self, directory: &Directory, object: usize, group: usize) -> usize {
        self.state_vertex(object, directory.interface(object).states.len() + group)
    }

    /// What each of an object's inputs reads.
    pub fn feeds(&self, directory: &Directory, object: usize) -> &[Feed] {
        &self.feeds[self.first_feed[object] as usize..][..directory.interface(object).inputs.len()]
    }

    /// The port that a feed comes from, unless it is a constant.
    pub fn port_of(&self, directory: &Directory, feed: Feed) -> Option<PortRef> {
        let (object, space, index) = match self.vertices[feed.vertex as usize] {
            Vertex::Constants | Vertex::Solved | Vertex::Unknown { .. } => return None,
            Vertex::State { object, index } => (object, Space::State, index as usize),
            Vertex::Sum { object, input, .. } => (object, Space::Input, input as usize),
            Vertex::Group { object, index } => {
                let interface = directory.interface(object as usize);
                (
                    object,
                    Space::Output,
                    interface.output_at(index as usize, feed.offset as usize)?.0,
                )
            }
        };
        Some(PortRef { object: object as usize, space, index })
    }

    fn feed_of(&self, directory: &Directory, output: PortRef) -> Feed {
        let (vertex, offset) = match directory.interface(output.object).outputs[output.index].source
        {
            OutputSource::State(state) => (self.state_vertex(output.object, state), 0),
            OutputSource::Group { group, offset } => {
                (self.group_vertex(directory, output.object, group), offset)
            }
        };
        Feed { vertex: vertex as u32, offset: offset as u32 }
    }

    fn feed_of_tap(&self, directory: &Directory, tap: Tap) -> Feed {
        let feed = self.feed_of(directory, tap.port);
        Feed { offset: feed.offset + tap.scalar.unwrap_or(0), ..feed }
    }

    fn resolve_inputs(
        &mut self,
        model: &Model,
        batches: &mut [Batch],
        values: &mut Vec<f64>,
    ) -> Result<()> {
        let directory = &model.directory;
        let wires = model.wires.iter().enumerate().map(|(wire, (input, _))| (*input, wire as u32));
        let wires_of = Lists::grouped(model.inputs.len(), wires);
        let (mut outputs, mut terms, mut unwired) = (Vec::new(), Vec::new(), Vec::new());
        if !self.placed_masses.is_empty()
            || batches.iter().any(|batch| batch.interface.needs_solve())
        {
            self.solved_len = batches.last().map_or(0, |batch| batch.rates.end);
        }
        for batch in batches {
            for (member, &object) in batch.objects.iter().enumerate() {
                self.first_feed[object] = self.feeds.len() as u32;
                for (index, entry) in batch.interface.inputs.iter().enumerate() {
                    let input = PortRef { object, space: Space::Input, index };
                    if let InputKind::Algebraic(index) = entry.kind {
                        let residual = PortRef { object, space: Space::Output, index };
                        let feed = self.add_unknown(
                            model,
                            input,
                            self.feed_of(directory, residual),
                            false,
                        );
                        self.feeds.push(feed);
                        batch.constants.push(None);
                        continue;
                    }
                    let (id, draft) =
                        (model.input_index(input), model.inputs[model.input_index(input)]);
                    outputs.clear();
                    outputs.extend(wires_of[id].iter().map(|&wire| model.wires[wire as usize].1));
                    outputs.sort_by(|&a, &b| order_of_sources(directory, a, b));
                    if let Some(twice) = outputs.windows(2).find(|pair| pair[0] == pair[1]) {
                        let (output, input) =
                            (directory.tap_culprit(twice[0]), directory.path(input));
                        log::warn!("`{output}` is wired to `{input}` twice, so it counts twice");
                    }
                    if let InputKind::Common(index) = entry.kind {
                        outputs.push(PortRef { object, space: Space::Output, index }.into());
                    }
                    terms.clear();
                    terms.extend(outputs.iter().map(|&tap| self.feed_of_tap(directory, tap)));

                    let solved_at = match entry.kind {
                        InputKind::Acceleration(state) => Some(
                            batch.first_rate(member) + batch.interface.states[state].rates.start,
                        ),
                        InputKind::Multiplier(_) => {
                            self.solved_len += entry.width;
                            Some(self.solved_len - entry.width)
                        }
                        _ => None,
                    };
                    terms.extend(
                        solved_at
                            .map(|offset| Feed { vertex: SOLVED as u32, offset: offset as u32 }),
                    );

                    let has_constant = draft.is_explicit || terms.is_empty();
                    let constant =
                        Constant { offset: values.len() as u32, is_default: !draft.is_explicit };
                    batch.constants.push(has_constant.then_some(constant));
                    if has_constant {
                        terms.push(Feed { vertex: 0, offset: values.len() as u32 });
                        match draft.constant {
                            Some(at) => {
                                values.extend_from_slice(&model.constants[at..][..entry.width])
                            }
                            None if matches!(
                                entry.kind,
                                InputKind::Summed | InputKind::Carried
                            ) =>
                            {
                                values.resize(values.len() + entry.width, 0.0);
                            }
                            None => unwired.push(input),
                        }
                    }
                    let feed = self.merge(input, &terms);
                    self.feeds.push(feed);
                }
            }
        }
        if unwired.is_empty() { Ok(()) } else { Err(unwired_error(directory, unwired)) }
    }

    fn merge(&mut self, input: PortRef, terms: &[Feed]) -> Feed {
        if let [only] = terms {
            return *only;
        }
        let (object, input) = (input.object as u32, input.index as u32);
        self.vertices.push(Vertex::Sum { object, input, terms: self.terms.len() as u32 });
        self.terms.push(terms.iter().copied());
        Feed { vertex: self.vertices.len() as u32 - 1, offset: 0 }
    }

    /// The solve reads every residual and mass block, and every input of an object that has a pair.
    fn find_solve_reads(&mut self, directory: &Directory, batches: &[Batch]) {
        let masses = self.placed_masses.iter();
        let mut reads: Vec<_> = masses.map(|&mass| (self.feed_of(directory, mass), None)).collect();
        for (interface, object) in batches
            .iter()
            .flat_map(|batch| batch.objects.iter().map(|&object| (&batch.interface, object)))
        {
            let outputs = interface
                .constraints
                .iter()
                .map(|entry| entry.output)
                .chain(interface.mass_blocks.iter().map(|entry| entry.output));
            reads.extend(outputs.map(|index| {
                (self.feed_of(directory, PortRef { object, space: Space::Output, index }), None)
            }));
            for (index, &feed) in self.feeds(directory, object).iter().enumerate() {
                if !interface.pairs.is_empty() && !interface.inputs[index].kind.is_solved() {
                    reads.push((feed, Some(PortRef { object, space: Space::Input, index })));
                }
            }
        }
        self.solve_reads = reads;
    }

    /// The vertices that the constraints' residuals depend on.
    pub fn feeding_constraints(&self, directory: &Directory) -> Vec<bool> {
        let residuals = (0..directory.objects.len()).flat_map(|object| {
            let outputs = directory.interface(object).constraints.iter().map(|entry| entry.output);
            outputs.map(move |index| {
                self.feed_of(directory, PortRef { object, space: Space::Output, index }).vertex
                    as usize
            })
        });
        reachable(&self.sources, residuals)
    }

    fn link(&mut self, directory: &Directory, batches: &[Batch]) {
        if self.solved_len > 0 {
            self.find_solve_reads(directory, batches);
        }
        let mut sources = Lists::default();
        for vertex in &self.vertices {
            match *vertex {
                Vertex::Constants | Vertex::State { .. } | Vertex::Unknown { .. } => {
                    sources.push([])
                }
                Vertex::Solved => {
                    sources.push(self.solve_reads.iter().map(|(feed, _)| feed.vertex))
                }
                Vertex::Sum { terms, .. } => {
                    sources.push(self.terms[terms as usize].iter().map(|term| term.vertex));
                }
                Vertex::Group { object, index } => {
                    let object = object as usize;
                    let group = &directory.interface(object).groups[index as usize];
                    let states =
                        group.states.iter().map(|&state| self.state_vertex(object, state) as u32);
                    let feeds = self.feeds(directory, object);
                    sources
                        .push(states.chain(group.inputs.iter().map(|&input| feeds[input].vertex)));
                }
            }
        }
        self.readers = sources.transposed(self.vertices.len());
        self.sources = sources;
    }
}

fn order_of_sources(directory: &Directory, a: Tap, b: Tap) -> std::cmp::Ordering {
    let object = |port: PortRef| &*directory.objects[port.object].name;
    let name = |port: PortRef| directory.interface(port.object).entry(port.space, port.index).0;
    natural_order(object(a.port), object(b.port))
        .then_with(|| natural_order(name(a.port), name(b.port)))
        .then(a.scalar.cmp(&b.scalar))
}

fn unwired_error(directory: &Directory, mut inputs: Vec<PortRef>) -> Error {
    sort::sort_by_key(&mut inputs, |input| input.object);
    let first = inputs[0];
    let others = inputs[1..].iter().map(|&input| format!("`{}`", directory.path(input)));
    Error::from(WiringError::Unwired {
        input: directory.culprit(first),
        owner: directory.describe(first.object),
        width: directory.width(first),
        others: (inputs.len() > 1).then(|| list_of(others)),
    })
}
