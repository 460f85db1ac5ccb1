//! How an object declares its states, ports and memory.

mod algebraic;
mod attachments;
mod events;
mod joints;
mod mechanics;
mod noise;
mod ports;
mod states;
mod units;

use std::any::TypeId;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use ports::Group;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fault::foreign;
use super::handle::Owner;
use super::interface::{GroupEntry, InputKind, Interface, OutputSource};
use super::memory::Cell;
use super::{
    JacobianColumn, JacobianRow, Memory, MemoryCell, Pattern, Publication, RandomStream, TimerState,
};
use crate::error::{Error, ErrorKind, Result};

/// More would take gigabytes for the names alone.
const MOST_DECLARATIONS: usize = 1_000_000;

/// All that `construct` produced besides the object.
#[derive(Default)]
pub(crate) struct Construction {
    pub interface: Interface,
    /// The object's states, with NaN for what is unset.
    pub initial: Vec<f64>,
    pub defaults: Vec<f64>,
    pub masses: Vec<f64>,
    pub inverse_masses: Vec<f64>,
    pub cells: Vec<Box<dyn MemoryCell>>,
    pub publications: Vec<Publication>,
    pub timers: Vec<TimerState>,
    pub time_scale: Option<f64>,
    pub scalars: usize,
    /// What `Creator::path` has given, which takes `&self`.
    pub files: Mutex<Vec<PathBuf>>,
}

/// Takes an object's declarations and gives back its handles.
///
/// States, inputs and outputs are three name spaces, so an object may have all three called
/// `Angle`.
///
/// | To declare | Start with |
/// |---|---|
/// | States | [`state`](Self::state), [`pair`](Self::pair), [`discrete`](Self::discrete), [`leave_unset`](Self::leave_unset) |
/// | Ports | [`input`](Self::input), [`output`](Self::output), [`group`](Self::group), [`common`](Self::common), [`set_unit`](Self::set_unit) |
/// | What is remembered or shared | [`memory`](Self::memory), [`publish`](Self::publish) |
/// | Events | [`guard`](Self::guard), [`periodic_timer`](Self::periodic_timer), [`timer`](Self::timer), [`switch`](Self::switch) |
/// | Mechanics | [`constraint`](Self::constraint), [`coordinate`](Self::coordinate), [`mass_block`](Self::mass_block), [`attached_mass`](Self::attached_mass) |
/// | Algebraic unknowns | [`algebraic`](Self::algebraic) |
/// | Randomness | [`noise`](Self::noise), [`random`](Self::random) |
/// | Sparsity | [`set_pattern`](Self::set_pattern) |
///
/// # Errors
///
/// A declaration fails if its name is taken or has a character that names may not, if a handle is
/// another object's, or if the model would pass its size limit. Pass the error on with `?`, and the
/// model adds the object's name to it.
pub struct Creator<'a> {
    site: Placement<'a>,
    scalars_left: usize,
    declarations: usize,
    made: Construction,
}

/// Where in its model an object is made.
pub(crate) struct Placement<'a> {
    pub name: &'a str,
    pub id: u32,
    pub first_cell: usize,
    pub first_timer: usize,
    pub first_switch: usize,
    pub scalars_used: usize,
    pub scalar_limit: usize,
    pub folder: &'a Path,
}

impl<'a> Creator<'a> {
    pub(crate) fn new(site: Placement<'a>) -> Self {
        let mut made = Construction::default();
        made.interface.groups.push(GroupEntry::default());
        Self {
            scalars_left: site.scalar_limit.saturating_sub(site.scalars_used),
            site,
            declarations: 0,
            made,
        }
    }

    /// The name that the object has in its model.
    pub fn name(&self) -> &'a str {
        self.site.name
    }

    /// Where a file that a parameter names is: in a scenario, paths are relative to its file.
    /// The scenario [lists](crate::scenario::Run::files) it among the files that it needs.
    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        let path = self.site.folder.join(file);
        self.made.files.lock().unwrap_or_else(PoisonError::into_inner).push(path.clone());
        path
    }

    /// Declares a numbered family: `declare` is called with `In1`, `In2`, … and the index from 0.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let inputs: Vec<Input<f64>> = creator.indexed("In", 3, |creator, name, _| creator.input(name))?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    pub fn indexed<H>(
        &mut self,
        family: &str,
        count: usize,
        mut declare: impl FnMut(&mut Self, &str, usize) -> Result<H>,
    ) -> Result<Vec<H>> {
        self.check_count(family, count)?;
        (0..count).map(|index| declare(self, &format!("{family}{}", index + 1), index)).collect()
    }

    /// Says which entries of a block of the Jacobian can be nonzero. Blocks are dense otherwise.
    ///
    /// For a large object this keeps the solves sparse, and lets a few differences stand for
    /// thousands. It is not needed for one with a few dozen scalars.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// Heat conduction in a rod with cold ends. Each node affects only its neighbours.
    /// struct Rod { heat: State<[f64]> }
    ///
    /// impl SimObject for Rod {
    ///     type Params = Vec<f64>;
    ///
    ///     fn construct(initial: Vec<f64>, creator: &mut Creator) -> Result<Self> {
    ///         let heat = creator.state_slice("Heat", &initial)?;
    ///         creator.set_pattern(heat, heat, Pattern::banded(1, 1))?;
    ///         Ok(Self { heat })
    ///     }
    ///
    ///     fn ode(&self, at: &Point, dx: &mut Derivatives) {
    ///         let heat = at.get(self.heat);
    ///         for (node, rate) in dx.slice(self.heat).iter_mut().enumerate() {
    ///             let left = if node > 0 { heat[node - 1] } else { 0.0 };
    ///             *rate = left - 2.0 * heat[node] + heat.get(node + 1).unwrap_or(&0.0);
    ///         }
    ///     }
    /// }
    ///
    /// // A half sine wave keeps its shape, and decays at the rate 2 − 2 cos(π / 100).
    /// let angle = std::f64::consts::PI / 100.0;
    /// let mut model = Model::new();
    /// model.add::<Rod>("rod", (1..100).map(|node| f64::sin(angle * f64::from(node))).collect())?;
    /// let mut engine = Engine::builder(model).method("radau5").build()?;
    /// engine.advance_to(1.0 / (2.0 - 2.0 * angle.cos()))?;
    /// assert!((engine.read("rod.Heat[49]")?[0] - f64::exp(-1.0)).abs() < 1e-5);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("sparsity", "sparse Jacobian"))]
    pub fn set_pattern(
        &mut self,
        row: impl JacobianRow,
        column: impl JacobianColumn,
        pattern: Pattern,
    ) -> Result<()> {
        let ((row, height, row_owner), (column, width, column_owner)) =
            (row.as_row(), column.as_column());
        column_owner
            .into_iter()
            .chain([row_owner])
            .try_for_each(|owner| self.check_owner(owner))?;
        let interface = &mut self.made.interface;
        let pattern = pattern.checked(height, width).map_err(|error| {
            error.within(format!("the pattern of {}", interface.block_name(row, column)))
        })?;
        interface.patterns.push((row, column, pattern));
        Ok(())
    }

    /// Declares something that the object remembers between steps.
    ///
    /// The engine resets and saves it. Any hook may read it, and the step hooks and `event` may write it.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// Gives the greatest value that its input has had at the end of a step.
    /// struct PeakMeter { input: Input<f64>, peak: Memory<f64>, out: Output<f64> }
    ///
    /// impl SimObject for PeakMeter {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let peak = creator.memory("Peak", 0.0)?;
    ///         Ok(Self { input: creator.input("In")?, peak, out: creator.output("Out")? })
    ///     }
    ///
    ///     fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
    ///         let input = at.get(self.input);
    ///         if input > *at.memory(self.peak) {
    ///             *at.memory_mut(self.peak) = input;
    ///         }
    ///         Ok(())
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         out.set(self.out, *at.memory(self.peak));
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<PeakMeter>("meter", ())?;
    /// model.set_input("meter.In", &[5.0])?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    /// engine.set_input("meter.In", &[2.0])?;
    /// engine.advance_to(2.0)?;
    /// assert_eq!(engine.read("meter.Out")?, [5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn memory<T>(&mut self, name: &str, initial: T) -> Result<Memory<T>>
    where
        T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.check_count(name, 1)?;
        let cell = (self.site.first_cell + self.made.cells.len()) as u32;
        self.made.cells.push(Box::new(Cell::new(initial)));
        self.made.interface.memories.push((name.to_owned(), TypeId::of::<T>()));
        Ok(Memory { cell, owner: self.owner(), value: PhantomData })
    }

    /// Shares a value that never changes. `T` may be a trait object. Resource names are global.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use simobject::prelude::*;
    ///
    /// struct Air { density: f64 }
    ///
    /// struct Atmosphere;
    ///
    /// impl SimObject for Atmosphere {
    ///     type Params = f64;
    ///
    ///     fn construct(density: f64, creator: &mut Creator) -> Result<Self> {
    ///         creator.publish("Air", Arc::new(Air { density }));
    ///         Ok(Self)
    ///     }
    /// }
    ///
    /// /// Gives the mass of the air that a balloon of 10 m³ displaces.
    /// struct Balloon { air: Option<Resource<Air>>, lift: Output<f64> }
    ///
    /// impl SimObject for Balloon {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         Ok(Self { air: None, lift: creator.output("Lift")? })
    ///     }
    ///
    ///     fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
    ///         self.air = Some(setup.fetch("Air")?);
    ///         Ok(())
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         if let Some(air) = self.air {
    ///             out.set(self.lift, 10.0 * at.resource(air).density);
    ///         }
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Balloon>("balloon", ())?;
    /// model.add::<Atmosphere>("sky", 1.25)?;
    /// assert_eq!(Engine::builder(model).build()?.read("balloon.Lift")?, [12.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "shared resource")]
    pub fn publish<T: ?Sized + Send + Sync + 'static>(&mut self, name: &str, value: Arc<T>) {
        self.made.publications.push(Publication::constant(name, self.site.name, value));
    }

    /// Shares a value that is made from random numbers, and is constant in a run, such as the phases
    /// of a sea's waves. `make` is called again for each seed and run number, under every method and
    /// also with the noise turned off.
    pub fn publish_random<T: ?Sized + Send + Sync + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&mut RandomStream) -> Arc<T> + Send + Sync + 'static,
    ) {
        self.made.publications.push(Publication::random(name, self.site.name, make));
    }

    /// Shares a memory, which this object alone may change, between steps. Readers see it through
    /// `view`: as it is (`|memory| memory`), as one of its parts, or as a trait object.
    pub fn publish_memory<M: 'static, T: ?Sized + Send + Sync + 'static>(
        &mut self,
        name: &str,
        memory: Memory<M>,
        view: fn(&M) -> &T,
    ) -> Result<()> {
        self.check_owner(memory.owner)?;
        self.made.publications.push(Publication::memory(name, self.site.name, memory, view));
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Construction {
        // The default group reads everything but what it computes itself, and what comes from the solve.
        let interface = &mut self.made.interface;
        interface.resources = self.made.publications.len();
        if interface.groups[0].width > 0 {
            let is_own = |kind: InputKind| match kind {
                InputKind::Common(output) => {
                    matches!(interface.outputs[output].source, OutputSource::Group { group: 0, .. })
                }
                kind => kind.is_solved(),
            };
            let inputs = interface.inputs.iter().enumerate();
            let inputs = inputs.filter(|(_, input)| !is_own(input.kind)).map(|(index, _)| index);
            interface.groups[0].inputs = inputs.collect();
            interface.groups[0].states = (0..interface.states.len()).collect();
        }
        for group in &mut interface.groups[1..] {
            for list in [&mut group.states, &mut group.inputs] {
                list.sort_unstable();
                list.dedup();
            }
        }
        self.made
    }

    fn owner(&self) -> Owner {
        Owner::new(self.site.id)
    }

    fn check_owner(&self, owner: Owner) -> Result<()> {
        if owner.may_be(|| self.site.id) { Ok(()) } else { Err(foreign()) }
    }

    fn check_count(&self, name: &str, more: usize) -> Result<()> {
        if self.declarations.saturating_add(more) <= MOST_DECLARATIONS {
            return Ok(());
        }
        let message =
            format!("`{name}` passes the limit of {MOST_DECLARATIONS} states and ports an object");
        Err(Error::new(ErrorKind::Limit, message))
    }

    /// Counts a state or a port against the limits, before anything is allocated for it.
    fn admit(&mut self, name: &str, width: usize) -> Result<()> {
        self.check_room(name, width)?;
        self.scalars_left -= width;
        self.made.scalars += width;
        self.declarations += 1;
        Ok(())
    }

    fn check_room(&self, name: &str, width: usize) -> Result<()> {
        self.check_count(name, 1)?;
        if width == 0 {
            let message = format!("`{name}` has a width of 0");
            return Err(Error::new(ErrorKind::InvalidDeclaration, message).with_item(name));
        }
        if width > self.scalars_left {
            let message = format!(
                "`{name}`, with a width of {width}, passes the limit of {} scalars a model",
                self.site.scalar_limit
            );
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("in a program, `Model::set_scalar_limit` raises the limit"));
        }
        Ok(())
    }
}
