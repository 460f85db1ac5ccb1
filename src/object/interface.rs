//! What an object declared. Objects of one type that declare the same share one `Interface`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Column, Crossing, Level, MassForm, Pattern, Row};
use crate::error::{Error, ErrorKind, Result};
use crate::registry::{Declaration, NoiseKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StateEntry {
    pub name: String,
    pub declaration: Declaration,
    /// Among the object's own state scalars.
    pub scalars: Range<usize>,
    /// Among the object's own derivative scalars.
    pub rates: Range<usize>,
    pub bounds: Option<Bounds>,
}

/// The least and the greatest value of each of a state's scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bounds([u64; 2]);

impl Bounds {
    /// They are kept as bits, so that an interface can be hashed.
    pub fn new(min: f64, max: f64) -> Self {
        Self([min, max].map(f64::to_bits))
    }

    pub fn get(self) -> [f64; 2] {
        self.0.map(f64::from_bits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum InputKind {
    Single,
    Summed,
    /// Wired to the object's own output of this index.
    Common(usize),
    /// That of the object's constraint of this index.
    Multiplier(usize),
    /// That of the object's velocity state of this index.
    Acceleration(usize),
    /// An algebraic variable, whose residual is the object's output of this index.
    Algebraic(usize),
    /// The sum of the masses that are attached to a point of the object.
    Carried,
}

impl InputKind {
    /// Whether it comes from the solve for accelerations.
    pub fn is_solved(self) -> bool {
        matches!(self, Self::Multiplier(_) | Self::Acceleration(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstraintEntry {
    pub output: usize,
    pub level: Level,
}

/// A joint's coordinate. Its velocity is the state after its position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CoordinateEntry {
    pub position: usize,
    /// Its place among the constraints.
    pub tie: usize,
    /// The same for its brake, and the state that says whether that is on.
    pub brake: Option<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MassBlockEntry {
    pub output: usize,
    pub sides: [Column; 2],
}

/// A mass at the point that an input gives, and the output with the force on that point.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AttachedMassEntry {
    pub output: usize,
    pub position: usize,
    pub force: usize,
}

/// An output that gives a point, and the input that takes the masses attached there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CarrierEntry {
    pub position: usize,
    pub input: usize,
}

/// A mass on the rigid body whose states an input gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BodyMassEntry {
    pub output: usize,
    pub frame: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputEntry {
    pub name: String,
    pub width: usize,
    pub kind: InputKind,
    /// Where its default starts among the object's defaults.
    pub default: Option<usize>,
    /// The `event` hook reads its value from before the events of the moment.
    pub is_delayed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    Own,
    /// Each scalar has a source of its own.
    Diagonal,
    /// The name is that of a source of the whole model.
    Shared,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NoiseEntry {
    pub name: String,
    pub kind: NoiseKind,
    pub sharing: Sharing,
    pub state: usize,
    /// Among that state's own sources.
    pub source: usize,
    /// Among the scalars that the object's `diffusion` hook writes.
    pub scalars: Range<usize>,
}

/// A guard, or without a `crossing` a condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TriggerEntry {
    pub name: Arc<str>,
    pub crossing: Option<Crossing>,
    /// Where its sides start among the object's, if it is a switch.
    pub switch: Option<usize>,
    /// Among the scalars that the object's `guards` hook writes.
    pub scalars: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TimerEntry {
    pub name: Arc<str>,
    pub is_periodic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutputSource {
    State(usize),
    Group { group: usize, offset: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OutputEntry {
    pub name: String,
    pub width: usize,
    pub source: OutputSource,
    /// False for a common.
    pub is_port: bool,
}

/// Outputs that are computed together, and what they read. Both lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct GroupEntry {
    pub width: usize,
    pub states: Vec<usize>,
    pub inputs: Vec<usize>,
    /// An evaluation in which nothing reads it may leave it out.
    pub is_on_demand: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PairEntry {
    pub position: usize,
    pub velocity: usize,
    pub form: MassForm,
    /// Among the object's mass scalars.
    pub mass: Range<usize>,
}

/// The units of a port or a state. Empty text stands for none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Units {
    Common(Cow<'static, str>),
    PerScalar(Vec<Cow<'static, str>>),
}

impl Units {
    pub fn texts(&self) -> &[Cow<'static, str>] {
        match self {
            Self::Common(unit) => std::slice::from_ref(unit),
            Self::PerScalar(units) => units,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    pub states: Vec<StateEntry>,
    pub inputs: Vec<InputEntry>,
    pub outputs: Vec<OutputEntry>,
    pub groups: Vec<GroupEntry>,
    pub pairs: Vec<PairEntry>,
    pub has_massless_pair: bool,
    pub constraints: Vec<ConstraintEntry>,
    pub mass_blocks: Vec<MassBlockEntry>,
    pub attached_masses: Vec<AttachedMassEntry>,
    pub carriers: Vec<CarrierEntry>,
    pub body_masses: Vec<BodyMassEntry>,
    pub coordinates: Vec<CoordinateEntry>,
    /// The coordinates' states that the object has been asked to start at some value.
    pub prescribed: Vec<usize>,
    /// The inputs of the body that a joint poses another from, and of that other.
    pub poses: Option<[usize; 2]>,
    /// Each output that only copies states, and those states in order.
    pub copies: Vec<(usize, Vec<usize>)>,
    /// What is written only when it is named.
    pub unlisted: Vec<(Space, usize)>,
    /// Each output that equals an input when nothing changes, and that input.
    pub steady_feedthroughs: Vec<(usize, usize)>,
    pub patterns: Vec<(Row, Column, Pattern)>,
    pub memories: Vec<(String, std::any::TypeId)>,
    pub resources: usize,
    pub triggers: Vec<TriggerEntry>,
    pub timers: Vec<TimerEntry>,
    pub noises: Vec<NoiseEntry>,
    pub units: BTreeMap<(Space, usize), Units>,
}

/// One of an object's three name spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Output,
    State,
    Input,
}

impl Space {
    /// In the order in which a plain name is looked up.
    pub const ALL: [Self; 3] = [Self::Output, Self::State, Self::Input];

    /// The space that a suffix such as `:state` names, and the text before it.
    pub fn split_off(text: &str) -> Option<(Self, &str)> {
        Self::ALL
            .into_iter()
            .find_map(|space| Some((space, text.strip_suffix(space.noun())?.strip_suffix(':')?)))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::State => "state",
            Self::Input => "input",
        }
    }

    pub fn with_article(self) -> &'static str {
        match self {
            Self::Output => "an output",
            Self::State => "a state",
            Self::Input => "an input",
        }
    }
}

impl Interface {
    pub fn state_len(&self) -> usize {
        self.states.last().map_or(0, |state| state.scalars.end)
    }

    pub fn rate_len(&self) -> usize {
        self.states.last().map_or(0, |state| state.rates.end)
    }

    pub fn noise_len(&self) -> usize {
        self.noises.last().map_or(0, |noise| noise.scalars.end)
    }

    pub fn trigger_len(&self) -> usize {
        self.triggers.last().map_or(0, |trigger| trigger.scalars.end)
    }

    /// The trigger that one of the scalars of the `guards` hook belongs to.
    pub fn trigger_at(&self, scalar: usize) -> &TriggerEntry {
        &self.triggers[self.triggers.partition_point(|trigger| trigger.scalars.end <= scalar)]
    }

    /// The number of scalars in all switches.
    pub fn switch_len(&self) -> usize {
        let switches = self.triggers.iter().filter(|trigger| trigger.switch.is_some());
        switches.map(|trigger| trigger.scalars.len()).sum()
    }

    pub fn has_events(&self) -> bool {
        !(self.triggers.is_empty() && self.timers.is_empty())
    }

    pub fn mass_len(&self) -> usize {
        self.pairs.last().map_or(0, |pair| pair.mass.end)
    }

    /// Whether objects of this interface are [`PointMasses`](super::store::PointMasses).
    #[inline]
    pub fn is_point_mass(&self) -> bool {
        let is_plain = matches!(
            self.pairs[..],
            [PairEntry { position: 0, velocity: 1, form: MassForm::Scalar, .. }]
        );
        is_plain
            && self.states.len() == 2
            && matches!((self.state_len(), self.rate_len()), (2, 2) | (6, 6))
    }

    /// Whether the accelerations of a model with such an object are a linear system to solve.
    pub fn needs_kkt(&self) -> bool {
        self.has_massless_pair || !self.mass_blocks.is_empty() || !self.constraints.is_empty()
    }

    /// Whether such a model has a stage that finds the accelerations, and outputs after it.
    pub fn needs_solve(&self) -> bool {
        self.needs_kkt() || self.inputs.iter().any(|input| input.kind.is_solved())
    }

    /// Whether a group reads what comes from that solve.
    pub fn is_after_solve(&self, group: usize) -> bool {
        self.groups[group].inputs.iter().any(|&input| self.inputs[input].kind.is_solved())
    }

    /// For each derivative scalar of a position, that of its velocity.
    pub fn velocity_of_rates(&self) -> Vec<Option<usize>> {
        let mut velocities = vec![None; self.rate_len()];
        for pair in &self.pairs {
            let rates = |state: usize| self.states[state].rates.clone();
            rates(pair.position)
                .zip(rates(pair.velocity))
                .for_each(|(position, velocity)| velocities[position] = Some(velocity));
        }
        velocities
    }

    /// Where a column of the Jacobian is among the object's states followed by its inputs. A
    /// tangent of a state with a policy is no one scalar.
    #[inline]
    pub fn scalar_of_column(&self, column: usize) -> Option<usize> {
        match self.states.get(self.states.partition_point(|state| state.rates.end <= column)) {
            Some(state) => state
                .declaration
                .policy()
                .is_none()
                .then(|| state.scalars.start + column - state.rates.start),
            None => Some(column - self.rate_len() + self.state_len()),
        }
    }

    /// The name and width of one entry.
    pub fn entry(&self, space: Space, index: usize) -> (&str, usize) {
        match space {
            Space::Output => (&self.outputs[index].name, self.outputs[index].width),
            Space::State => (&self.states[index].name, self.states[index].scalars.len()),
            Space::Input => (&self.inputs[index].name, self.inputs[index].width),
        }
    }

    /// Whether users can name this entry: it exists, and is no common.
    pub fn is_public(&self, space: Space, index: usize) -> bool {
        match space {
            Space::Output => self.outputs.get(index).is_some_and(|output| output.is_port),
            Space::State => index < self.states.len(),
            Space::Input => self
                .inputs
                .get(index)
                .is_some_and(|input| matches!(input.kind, InputKind::Single | InputKind::Summed)),
        }
    }

    /// The unit that these scalars of an entry share. An exposed state's output has the state's.
    pub fn unit(&self, space: Space, index: usize, scalars: Range<usize>) -> Option<&str> {
        let entry = match (space, self.outputs.get(index).map(|output| output.source)) {
            (Space::Output, Some(OutputSource::State(state))) => (Space::State, state),
            _ => (space, index),
        };
        let units = match self.units.get(&entry)? {
            Units::PerScalar(units) => &units[scalars],
            common => common.texts(),
        };
        let first = units.first().filter(|unit| !unit.is_empty())?;
        units.iter().all(|unit| unit == first).then_some(first)
    }

    /// The number of entries in a name space, hidden ones included.
    pub fn count(&self, space: Space) -> usize {
        match space {
            Space::Output => self.outputs.len(),
            Space::State => self.states.len(),
            Space::Input => self.inputs.len(),
        }
    }

    pub fn public(&self, space: Space) -> impl Iterator<Item = usize> {
        (0..self.count(space)).filter(move |&index| self.is_public(space, index))
    }

    pub fn names(&self, space: Space) -> impl Iterator<Item = &str> {
        self.public(space).map(move |index| self.entry(space, index).0)
    }

    pub fn is_listed(&self, space: Space, index: usize) -> bool {
        let entry = match (space, self.outputs.get(index).map(|output| output.source)) {
            (Space::Output, Some(OutputSource::State(state))) => (Space::State, state),
            _ => (space, index),
        };
        !self.unlisted.contains(&entry)
    }

    /// The output port that is this state, if it is exposed.
    pub fn exposure(&self, state: usize) -> Option<usize> {
        self.outputs.iter().position(|output| output.source == OutputSource::State(state))
    }

    /// The output, and the scalar within it, at this offset in a group.
    pub fn output_at(&self, group: usize, scalar: usize) -> Option<(usize, usize)> {
        self.outputs.iter().enumerate().find_map(|(index, output)| match output.source {
            OutputSource::Group { group: own, offset } if own == group => {
                let within = scalar.checked_sub(offset)?;
                (within < output.width).then_some((index, within))
            }
            _ => None,
        })
    }

    pub fn check_names(&self) -> Result<()> {
        let triggers = self.triggers.iter().map(|trigger| &*trigger.name);
        let spaces: [(&str, Vec<&str>); 5] = [
            ("states", self.names(Space::State).collect()),
            ("inputs", self.names(Space::Input).collect()),
            ("outputs or commons", self.outputs.iter().map(|output| &*output.name).collect()),
            (
                "guards, conditions or timers",
                triggers.chain(self.timers.iter().map(|timer| &*timer.name)).collect(),
            ),
            ("memories", self.memories.iter().map(|(name, _)| &**name).collect()),
        ];
        for (plural, mut names) in spaces {
            names.iter().try_for_each(|name| check_name(name, PORT_SYNTAX))?;
            names.sort_unstable();
            if let Some(twins) = names.windows(2).find(|pair| pair[0] == pair[1]) {
                let message = format!("two {plural} are named `{}`", twins[0]);
                return Err(Error::new(ErrorKind::DuplicateName, message));
            }
        }
        Ok(())
    }
}

/// Characters that mean something after a port's name.
pub(crate) const PORT_SYNTAX: &str = ":[]";

/// Names go unquoted into signal paths and CSV headers, so they avoid what means something there.
pub(crate) fn check_name(name: &str, also_forbidden: &str) -> Result<()> {
    let is_forbidden = |c: &char| {
        c.is_whitespace() || c.is_control() || ".,\"'".contains(*c) || also_forbidden.contains(*c)
    };
    let problem = match name.chars().find(is_forbidden) {
        Some(character) => format!("it holds {character:?}"),
        None if name.starts_with(|c: char| c.is_alphabetic() || c == '_') => return Ok(()),
        None => "it does not start with a letter or `_`".to_owned(),
    };
    let message = format!("`{}` cannot be a name: {problem}", name.escape_debug());
    Err(Error::new(ErrorKind::InvalidName, message)
        .with_help("names start with a letter or `_`, and hold no dot, comma, quote or space"))
}
