//! Objects made into one system: names, wires, the schedule and the initial conditions.

mod assembly;
mod directory;
mod drawing;
mod evaluate;
mod events;
mod explain;
mod fixpoint;
mod graph;
mod hooks;
mod jacobian;
mod mechanics;
mod noise;
mod order;
mod pairs;
mod plan;
mod replace;
mod saved;
mod schedule;
mod typed;
mod wiring;

use std::any::TypeId;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use directory::{Directory, Found, PortRef};
pub(crate) use drawing::Drawing;
pub(crate) use evaluate::{System, Workspace};
pub(crate) use events::{Handlers, Moment};
pub(crate) use hooks::HookUsers;
pub(crate) use jacobian::{Differential, Implicit, MassEntries, Place};
pub use jacobian::{JacobianMismatch, JacobianPolicy, JacobianReport};
pub(crate) use plan::{Origin, Plan};
pub(crate) use replace::Replacement;
pub(crate) use saved::{Inventory, Layout, Matrices, Portable};
pub use typed::{InputPort, ObjectRef, OutputPort, PortHandle};

use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::{InputKind, Interface, Space, check_name};
use crate::object::store::Store;
use crate::object::{Construction, Creator, Placement, SimObject, Stores};
use crate::registry::unique_id;
use directory::Kind;
use wiring::InputDraft;

/// Where an object's share of each of the model's pools starts.
#[derive(Clone, Copy)]
struct ObjectDraft {
    id: u32,
    first_input: usize,
    first_state: usize,
    first_mass: usize,
    first_cell: usize,
    first_timer: usize,
}

/// Named objects and the wires between them. An [`Engine`](crate::Engine) is built from one.
///
/// The order in which objects and wires are added changes no result, not even in the last bit.
pub struct Model {
    directory: Directory,
    /// One for each kind of the directory.
    batches: Vec<Box<dyn Store>>,
    batches_of: HashMap<Arc<Interface>, Vec<(TypeId, usize)>>,
    drafts: Vec<ObjectDraft>,
    inputs: Vec<InputDraft>,
    /// (index into `inputs`, the output that feeds it)
    wires: Vec<(usize, PortRef)>,
    constants: Vec<f64>,
    initial: Vec<f64>,
    masses: Vec<f64>,
    inverse_masses: Vec<f64>,
    stores: Stores,
    /// The assembly being filled, with a `/` after it, or nothing.
    prefix: String,
    scalars: usize,
    scalar_limit: usize,
    folder: PathBuf,
    looks: drawing::Looks,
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
            drafts: Vec::new(),
            inputs: Vec::new(),
            wires: Vec::new(),
            constants: Vec::new(),
            initial: Vec::new(),
            masses: Vec::new(),
            inverse_masses: Vec::new(),
            stores: Stores::default(),
            prefix: String::new(),
            scalars: 0,
            scalar_limit: 100_000_000,
            folder: PathBuf::new(),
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
    pub fn add<T: SimObject>(&mut self, name: &str, params: T::Params) -> Result<ObjectRef<T>> {
        self.add_as::<T>(None, name, params)
    }

    /// As `add`, with the name that messages use for the type.
    pub(crate) fn add_as<T: SimObject>(
        &mut self,
        type_name: Option<&str>,
        name: &str,
        params: T::Params,
    ) -> Result<ObjectRef<T>> {
        let name = self.new_name(name)?;
        let type_name = || type_name.map_or_else(short_type_name::<T>, str::to_owned);
        let about =
            |error: Error| error.within(format!("`{name}` ({})", type_name())).with_object(&name);
        let id = unique_id();
        let mut creator = Creator::new(Placement {
            name: &name,
            id,
            first_cell: self.stores.cells.len(),
            first_timer: self.stores.timers.len(),
            scalars_used: self.scalars,
            scalar_limit: self.scalar_limit,
            folder: &self.folder,
        });
        let object = T::construct(params, &mut creator).map_err(about)?;
        let mut made = creator.finish();

        let known = self.batches_of.get(&made.interface).into_iter().flatten();
        let known = known.copied().find(|(of, _)| *of == TypeId::of::<T>());
        if known.is_none() {
            made.interface.check_names().map_err(about)?;
        }
        self.stores.publish(std::mem::take(&mut made.publications)).map_err(about)?;
        let batch = match known {
            Some((_, batch)) => batch,
            None => self.add_batch::<T>(type_name(), std::mem::take(&mut made.interface)),
        };
        let objects = self.batches[batch].objects_mut::<T>().expect("a batch holds one type");
        objects.push(object);
        let index = self.directory.add_object(&name, batch, objects.len() - 1);
        self.keep(id, batch, made);
        Ok(ObjectRef { index, id, object: PhantomData })
    }

    /// Gives a state, named `object.State`, another initial value than its object does.
    pub fn set_initial(&mut self, state: &str, values: &[f64]) -> Result<()> {
        let port = self.find(Space::State, state)?.port;
        let mut values = values.to_vec();
        self.directory.check_state(port, &mut values)?;
        let scalars = &self.directory.interface(port.object).states[port.index].scalars;
        let first = self.drafts[port.object].first_state;
        self.initial[first..][scalars.clone()].copy_from_slice(&values);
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

    /// The full name for a new object or assembly.
    fn new_name(&self, name: &str) -> Result<String> {
        check_name(name, "")?;
        let name = format!("{}{name}", self.prefix);
        if self.directory.is_taken(&name) {
            let message = format!("the name `{name}` is already taken");
            return Err(Error::new(ErrorKind::DuplicateName, message)
                .with_object(&name)
                .with_help("every object needs a name of its own"));
        }
        Ok(name)
    }

    fn add_batch<T: SimObject>(&mut self, type_name: String, interface: Interface) -> usize {
        let (batch, interface) = (self.batches.len(), Arc::new(interface));
        self.batches.push(Box::new(Vec::<T>::new()));
        self.batches_of.entry(interface.clone()).or_default().push((TypeId::of::<T>(), batch));
        self.directory.kinds.push(Kind::new(type_name, interface));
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
        });
        let inputs = self.directory.kinds[batch].interface.inputs.iter();
        let first_default = self.constants.len();
        self.inputs.extend(
            inputs.map(|input| InputDraft::new(input.default.map(|at| first_default + at))),
        );
        self.constants.extend(made.defaults);
        self.initial.extend(made.initial);
        self.masses.extend(made.masses);
        self.inverse_masses.extend(made.inverse_masses);
        self.stores.cells.extend(made.cells);
        self.stores.timers.extend(made.timers);
        self.scalars += made.scalars;
    }
}

/// A type's name without the modules that it and its parameters are in.
fn short_type_name<T>() -> String {
    let parts =
        std::any::type_name::<T>().split_inclusive(['<', '>', ',', '(', ')', '[', '&', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
