//! A model's objects, and what their constructors declared.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::object::interface::{InputKind, Interface, Space, check_name};
use crate::object::store::{Objects, OpenStore};
use crate::object::{Construction, Creator, Look, Placement, SimObject, Stores};
use crate::registry::unique_id;
use crate::system::{Directory, Found, Kind, PortRef, Tap, WiringError, short_type_name};

/// An object of type `T` in a [`Model`].
pub struct ObjectRef<T> {
    pub(super) index: usize,
    pub(super) id: u32,
    pub(super) object: PhantomData<fn() -> T>,
}

/// What a model needs to know of an object's type.
struct ObjectType<'a> {
    id: TypeId,
    name: &'a dyn Fn() -> String,
    new_store: fn() -> Box<dyn OpenStore>,
}

/// Where an object's share of each of the model's pools starts.
#[derive(Clone, Copy)]
pub(crate) struct ObjectDraft {
    pub id: u32,
    first_input: usize,
    pub first_state: usize,
    pub first_mass: usize,
    pub first_cell: usize,
    pub first_timer: usize,
    pub first_switch: usize,
}

/// The sources that an input has been given so far.
#[derive(Clone, Copy)]
pub(crate) struct InputDraft {
    /// Where its constant or default starts among the model's constants.
    pub constant: Option<usize>,
    /// The constant was set by the model, and is no default.
    pub is_explicit: bool,
    pub is_wired: bool,
}

impl InputDraft {
    pub fn new(default: Option<usize>) -> Self {
        Self { constant: default, is_explicit: false, is_wired: false }
    }
}

/// What to do with a cycle of wires that has no state in it.
#[doc(alias("DAE", "tearing"))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlgebraicLoops {
    /// Refuse the model, and name the ports of the cycle.
    #[default]
    Refuse,
    /// Tear the cycle, and solve it by Newton's method at every evaluation.
    Solve,
}

/// Named objects and the wires between them. An [`Engine`](crate::Engine) is built from one.
///
/// The order in which objects and wires are added changes no result, not even in the last bit.
pub struct Model {
    pub(crate) directory: Directory,
    /// There is one for each kind of the directory.
    pub(crate) batches: Vec<Box<dyn OpenStore>>,
    batches_of: HashMap<Arc<Interface>, Vec<(TypeId, usize)>>,
    /// The batch that each type was last added to.
    latest_batches: BTreeMap<TypeId, usize>,
    pub(crate) drafts: Vec<ObjectDraft>,
    pub(crate) inputs: Vec<InputDraft>,
    /// Each wire is an index into `inputs`, and the output that feeds that input.
    pub(crate) wires: Vec<(usize, Tap)>,
    pub(crate) constants: Vec<f64>,
    pub(crate) initial: Vec<f64>,
    /// For each of those scalars, whether the user has given it.
    pub(crate) is_given: Vec<bool>,
    pub(crate) masses: Vec<f64>,
    pub(crate) inverse_masses: Vec<f64>,
    pub(crate) stores: Stores,
    /// The time scales of the objects that have stated one.
    pub(crate) time_scales: BTreeMap<usize, f64>,
    /// The assembly being filled, with a `/` after it, or nothing.
    pub(super) prefix: String,
    scalars: usize,
    pub(crate) scalar_limit: usize,
    pub(crate) algebraic_loops: AlgebraicLoops,
    pub(crate) folder: PathBuf,
    /// The files that it has been built from.
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) looks: HashMap<usize, Look>,
}

impl Default for Model {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (objects, wires) = (self.drafts.len(), self.wires.len());
        f.debug_struct("Model").field("objects", &objects).field("wires", &wires).finish()
    }
}

impl Model {
    /// A model without objects.
    pub fn new() -> Self {
        Self {
            directory: Directory::default(),
            batches: Vec::new(),
            batches_of: HashMap::new(),
            latest_batches: BTreeMap::new(),
            drafts: Vec::new(),
            inputs: Vec::new(),
            wires: Vec::new(),
            constants: Vec::new(),
            algebraic_loops: AlgebraicLoops::default(),
            initial: Vec::new(),
            is_given: Vec::new(),
            masses: Vec::new(),
            inverse_masses: Vec::new(),
            stores: Stores::default(),
            time_scales: BTreeMap::new(),
            prefix: String::new(),
            scalars: 0,
            scalar_limit: 100_000_000,
            folder: PathBuf::new(),
            files: BTreeSet::new(),
            looks: Default::default(),
        }
    }

    /// Changes how many scalars all states and ports together may have: 100 million by default,
    /// and at most 2 billion.
    pub fn set_scalar_limit(&mut self, limit: usize) {
        self.scalar_limit = limit.min(2_000_000_000);
    }

    /// Sets the folder that the paths in objects' parameters are relative to.
    pub(crate) fn set_folder(&mut self, folder: impl Into<PathBuf>) {
        self.folder = folder.into();
    }

    /// Constructs an object and adds it. After an error the model is as it was.
    ///
    /// # Errors
    ///
    /// If the name is taken or is not a valid one, or if the object's `construct` fails, as it does
    /// with [`InvalidParameter`](crate::ErrorKind::InvalidParameter) for a parameter that is out of range.
    pub fn add<T: SimObject>(&mut self, name: &str, params: T::Params) -> Result<ObjectRef<T>> {
        self.add_as::<T>(None, name, params)
    }

    /// Adds an object, with the name that messages use for the type.
    pub(crate) fn add_as<T: SimObject>(
        &mut self,
        type_name: Option<&str>,
        name: &str,
        params: T::Params,
    ) -> Result<ObjectRef<T>> {
        let type_name = || type_name.map_or_else(short_type_name::<T>, str::to_owned);
        let new_store: fn() -> Box<dyn OpenStore> =
            || Box::new(Objects::<T> { first: 0, items: Vec::new() });
        let kind = ObjectType { id: TypeId::of::<T>(), name: &type_name, new_store };
        let (mut params, mut object) = (Some(params), None);
        let (index, id) = self.declare(name, kind, &mut |creator| {
            object = params.take().map(|params| T::construct(params, creator)).transpose()?;
            Ok(())
        })?;
        let store: &mut dyn Any = &mut *self.batches[self.directory.objects[index].batch];
        let store = store.downcast_mut::<Objects<T>>().expect("a batch holds one type");
        store.items.push(object.expect("`declare` has constructed it"));
        Ok(ObjectRef { index, id, object: PhantomData })
    }

    /// Does all of `add_as` that is the same for every type, so that it is compiled once. It gives
    /// the object's index and id, and leaves its batch one member short.
    fn declare(
        &mut self,
        name: &str,
        kind: ObjectType,
        construct: &mut dyn FnMut(&mut Creator) -> Result<()>,
    ) -> Result<(usize, u32)> {
        let name = self.new_name(name)?;
        let about =
            |error: Error| error.within(format!("`{name}` ({})", (kind.name)())).with_object(&name);
        let id = unique_id();
        let mut creator = Creator::new(Placement {
            name: &name,
            id,
            first_cell: self.stores.cells.len(),
            first_timer: self.stores.timers.len(),
            first_switch: self.stores.sides.len(),
            scalars_used: self.scalars,
            scalar_limit: self.scalar_limit,
            folder: &self.folder,
        });
        construct(&mut creator).map_err(about)?;
        let mut made = creator.finish();

        let known = self.find_batch(kind.id, &made.interface);
        if known.is_none() {
            made.interface.check_names().map_err(about)?;
        }
        self.stores.publish(std::mem::take(&mut made.publications)).map_err(about)?;
        let batch =
            known.unwrap_or_else(|| self.add_batch(&kind, std::mem::take(&mut made.interface)));
        self.latest_batches.insert(kind.id, batch);
        let index = self.directory.add_object(&name, batch, self.batches[batch].len());
        self.keep(id, batch, made);
        Ok((index, id))
    }

    fn find_batch(&self, of: TypeId, interface: &Interface) -> Option<usize> {
        // Comparing with the type's latest batch costs much less than hashing the interface.
        let latest = self.latest_batches.get(&of).copied();
        latest.filter(|&batch| *self.directory.kinds[batch].interface == *interface).or_else(|| {
            let mut known = self.batches_of.get(interface)?.iter();
            known.find(|known| known.0 == of).map(|known| known.1)
        })
    }

    /// Gives a state, named `object.State`, another initial value than its object does.
    ///
    /// # Errors
    ///
    /// If there is no such state, or the values do not fit it.
    pub fn set_initial(&mut self, state: &str, values: &[f64]) -> Result<()> {
        let port = self.find(Space::State, state)?.port;
        let mut values = values.to_vec();
        self.directory.check_state(port, &mut values)?;
        let scalars = &self.directory.interface(port.object).states[port.index].scalars;
        let first = self.drafts[port.object].first_state;
        self.initial[first..][scalars.clone()].copy_from_slice(&values);
        self.is_given[first..][scalars.clone()].fill(true);
        Ok(())
    }

    /// A state's initial value or an input's constant so far, with NaN for what has none.
    pub(crate) fn given(&self, port: PortRef) -> Vec<f64> {
        let (interface, width) =
            (self.directory.interface(port.object), self.directory.width(port));
        match port.space {
            Space::State => self.initial[self.drafts[port.object].first_state..]
                [interface.states[port.index].scalars.clone()]
            .to_vec(),
            Space::Input => match self.inputs[self.input_index(port)].constant {
                Some(at) => self.constants[at..][..width].to_vec(),
                None if interface.inputs[port.index].kind == InputKind::Summed => vec![0.0; width],
                None => vec![f64::NAN; width],
            },
            Space::Output => vec![f64::NAN; width],
        }
    }

    pub(crate) fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Looks a name up from inside the assembly being filled.
    pub(crate) fn find(&self, space: Space, name: &str) -> Result<Found> {
        match self.prefix.as_str() {
            "" => self.directory.find(&[space], name),
            prefix => self.directory.find(&[space], &format!("{prefix}{name}")),
        }
    }

    /// The name that something in the assembly being filled has outside it.
    pub(crate) fn full_name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The full name for a new object or assembly.
    pub(super) fn new_name(&self, name: &str) -> Result<String> {
        check_name(name, "")?;
        let name = self.full_name(name);
        if self.directory.is_taken(&name) {
            return Err(WiringError::NameTaken { name }.into());
        }
        Ok(name)
    }

    pub(crate) fn input_index(&self, input: PortRef) -> usize {
        self.drafts[input.object].first_input + input.index
    }

    fn add_batch(&mut self, kind: &ObjectType, interface: Interface) -> usize {
        let (batch, interface) = (self.batches.len(), Arc::new(interface));
        self.batches.push((kind.new_store)());
        self.batches_of.entry(interface.clone()).or_default().push((kind.id, batch));
        self.directory.kinds.push(Kind::new((kind.name)(), interface));
        batch
    }

    fn keep(&mut self, id: u32, batch: usize, made: Construction) {
        self.drafts.push(ObjectDraft {
            id,
            first_input: self.inputs.len(),
            first_state: self.initial.len(),
            first_mass: self.masses.len(),
            first_cell: self.stores.cells.len(),
            first_timer: self.stores.timers.len(),
            first_switch: self.stores.sides.len(),
        });
        let inputs = self.directory.kinds[batch].interface.inputs.iter();
        let first_default = self.constants.len();
        self.inputs.extend(
            inputs.map(|input| InputDraft::new(input.default.map(|at| first_default + at))),
        );
        self.constants.extend(made.defaults);
        self.initial.extend(made.initial);
        self.is_given.resize(self.initial.len(), false);
        self.masses.extend(made.masses);
        self.inverse_masses.extend(made.inverse_masses);
        self.stores.cells.extend(made.cells);
        self.stores.timers.extend(made.timers);
        let sides = self.stores.sides.len() + self.directory.kinds[batch].interface.switch_len();
        self.stores.sides.resize(sides, None);
        self.time_scales.extend(made.time_scale.map(|scale| (self.drafts.len() - 1, scale)));
        self.scalars += made.scalars;
        self.files.extend(made.files.into_inner().unwrap_or_default());
    }
}
