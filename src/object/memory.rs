//! What objects remember and what they share. The engine owns both.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::handle::Owner;
use super::timer_tree::TimerTree;
use super::{RandomStream, Timer, TimerState};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};

/// A handle to a value that an object keeps between steps. Only step hooks may write it.
pub struct Memory<T> {
    pub(super) cell: u32,
    pub(super) owner: Owner,
    pub(super) value: PhantomData<fn() -> T>,
}

/// A handle to a value that some object has published. It is for reading only.
pub struct Resource<T: ?Sized> {
    index: u32,
    value: PhantomData<fn(&T)>,
}

macro_rules! plain_handle {
    ($name:ident<T $(: ?$sized:ident)?>, $field:ident) => {
        impl<T $(: ?$sized)?> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T $(: ?$sized)?> Copy for $name<T> {}

        impl<T $(: ?$sized)?> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.$field == other.$field
            }
        }

        impl<T $(: ?$sized)?> Eq for $name<T> {}

        impl<T $(: ?$sized)?> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($name), type_name::<T>())
            }
        }
    };
}

plain_handle!(Memory<T>, cell);
plain_handle!(Resource<T: ?Sized>, index);

/// A remembered value of any type.
pub(crate) trait MemoryCell: Any + Send + Sync {
    fn duplicate(&self) -> Box<dyn MemoryCell>;
    /// Takes the value of another cell of the same type, reusing its own storage.
    fn assign(&mut self, other: &dyn MemoryCell);
    fn save(&self) -> Result<Archive>;
    /// A cell of the same type with a saved value.
    fn loaded(&self, saved: &Archive) -> Result<Box<dyn MemoryCell>>;
    /// An evaluation has read this copy of the value, which thus matters to an analysis.
    fn is_read(&self) -> &AtomicBool;
}

pub(super) struct Cell<T>(T, AtomicBool);

impl<T> Cell<T> {
    pub fn new(value: T) -> Self {
        Self(value, AtomicBool::new(false))
    }
}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> MemoryCell for Cell<T> {
    fn duplicate(&self) -> Box<dyn MemoryCell> {
        Box::new(Self::new(self.0.clone()))
    }

    fn assign(&mut self, other: &dyn MemoryCell) {
        self.0.clone_from(contents(other));
    }

    fn save(&self) -> Result<Archive> {
        Archive::exact(&self.0)
    }

    fn loaded(&self, saved: &Archive) -> Result<Box<dyn MemoryCell>> {
        Ok(Box::new(Self::new(saved.read()?)))
    }

    fn is_read(&self) -> &AtomicBool {
        &self.1
    }
}

const FOREIGN: &str = "a memory, timer or resource handle is used outside the model that issued it";

fn contents<T: 'static>(cell: &dyn MemoryCell) -> &T {
    &(cell as &dyn Any).downcast_ref::<Cell<T>>().expect(FOREIGN).0
}

/// As `contents`, for a reader whose results may enter the model's equations.
#[inline]
fn noted_contents<T: 'static>(cell: &dyn MemoryCell) -> &T {
    let Cell(value, is_read) = (cell as &dyn Any).downcast_ref::<Cell<T>>().expect(FOREIGN);
    if !is_read.load(Ordering::Relaxed) {
        is_read.store(true, Ordering::Relaxed);
    }
    value
}

type View<T> = dyn for<'a> Fn(&'a dyn MemoryCell) -> &'a T + Send + Sync;

/// How a resource's readers get a `&T`.
enum Access<T: ?Sized> {
    Constant(Arc<T>),
    Memory { cell: usize, view: Box<View<T>> },
}

/// Makes a random resource's `Access`.
type Draw = dyn Fn(&mut RandomStream) -> Arc<dyn Any + Send + Sync> + Send + Sync;

/// A resource under its name.
#[derive(Clone)]
pub(crate) struct Publication {
    pub name: String,
    pub publisher: String,
    pub is_constant: bool,
    type_name: &'static str,
    access: Arc<dyn Any + Send + Sync>,
    draw: Option<Arc<Draw>>,
}

impl Publication {
    pub(super) fn constant<T: ?Sized + Send + Sync + 'static>(
        name: &str,
        publisher: &str,
        value: Arc<T>,
    ) -> Self {
        Self::new(name, publisher, Access::Constant(value))
    }

    /// A constant that is made anew for each seed. It starts with the default seed.
    pub(super) fn random<T: ?Sized + Send + Sync + 'static>(
        name: &str,
        publisher: &str,
        make: impl Fn(&mut RandomStream) -> Arc<T> + Send + Sync + 'static,
    ) -> Self {
        let first = make(&mut RandomStream::new(Default::default(), name));
        let draw: Arc<Draw> = Arc::new(move |stream| Arc::new(Access::Constant(make(stream))));
        Self { draw: Some(draw), ..Self::constant(name, publisher, first) }
    }

    /// Makes a random resource that of this seed and run number.
    pub fn redraw(&mut self, seed: (u64, u64)) {
        if let Some(draw) = &self.draw {
            self.access = draw(&mut RandomStream::new(seed, &self.name));
        }
    }

    pub(super) fn memory<M: 'static, T: ?Sized + Send + Sync + 'static>(
        name: &str,
        publisher: &str,
        memory: Memory<M>,
        view: fn(&M) -> &T,
    ) -> Self {
        let view: Box<View<T>> = Box::new(move |cell| view(noted_contents(cell)));
        Self::new(name, publisher, Access::Memory { cell: memory.cell as usize, view })
    }

    fn new<T: ?Sized + Send + Sync + 'static>(
        name: &str,
        publisher: &str,
        access: Access<T>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            publisher: publisher.to_owned(),
            is_constant: matches!(access, Access::Constant(_)),
            type_name: type_name::<T>(),
            access: Arc::new(access),
            draw: None,
        }
    }

    /// Whether handles to `other` also work for this one.
    pub fn can_replace(&self, other: &Self) -> bool {
        self.name == other.name && (*self.access).type_id() == (*other.access).type_id()
    }
}

impl Clone for Box<dyn MemoryCell> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// Every object's memory, timers and switches, and every resource.
#[derive(Clone, Default)]
pub(crate) struct Stores {
    pub cells: Vec<Box<dyn MemoryCell>>,
    pub timers: Vec<TimerState>,
    /// Whoever writes `timers` must bring it up to date.
    pub timer_tree: TimerTree,
    /// For each scalar of a switch, whether it is held on its positive side.
    pub sides: Vec<Option<bool>>,
    /// Copies share these until the host replaces a publisher.
    pub resources: Arc<Vec<Publication>>,
    index_of: Arc<BTreeMap<String, usize>>,
    /// The seed and the run number that the random resources have been drawn for.
    pub resource_seed: (u64, u64),
}

impl Stores {
    pub fn has_random_resources(&self) -> bool {
        self.resources.iter().any(|resource| resource.draw.is_some())
    }

    /// Draws the random resources for this seed and run number, and says whether that is a change.
    pub fn redraw_resources(&mut self, seed: (u64, u64)) -> bool {
        let is_new = std::mem::replace(&mut self.resource_seed, seed) != seed;
        let changes = is_new && self.has_random_resources();
        if changes {
            Arc::make_mut(&mut self.resources)
                .iter_mut()
                .for_each(|resource| resource.redraw(seed));
        }
        changes
    }

    /// Adds one object's resources, or none of them.
    pub fn publish(&mut self, publications: Vec<Publication>) -> Result<()> {
        for (position, new) in publications.iter().enumerate() {
            let known = self.index_of.get(&new.name).map(|&index| &self.resources[index]);
            let twin = || publications[..position].iter().find(|other| other.name == new.name);
            if let Some(other) = known.or_else(twin) {
                let message =
                    format!("`{}` already publishes the resource `{}`", other.publisher, new.name);
                return Err(Error::new(ErrorKind::DuplicateName, message));
            }
        }
        for publication in publications {
            Arc::make_mut(&mut self.index_of)
                .insert(publication.name.clone(), self.resources.len());
            Arc::make_mut(&mut self.resources).push(publication);
        }
        Ok(())
    }

    pub(super) fn find<T: ?Sized + 'static>(&self, name: &str) -> Result<Option<Resource<T>>> {
        let Some(&index) = self.index_of.get(name) else { return Ok(None) };
        let Publication { publisher, type_name: published, access, .. } = &self.resources[index];
        if access.is::<Access<T>>() {
            return Ok(Some(Resource { index: index as u32, value: PhantomData }));
        }
        let message = format!(
            "it wants the resource `{name}` as `{}`, but `{publisher}` publishes it as `{published}`",
            type_name::<T>()
        );
        Err(Error::new(ErrorKind::Resource, message))
    }

    pub(super) fn missing(&self, name: &str) -> Error {
        let known = self.index_of.keys().map(String::as_str);
        Error::new(ErrorKind::Resource, format!("no object publishes the resource `{name}`"))
            .with_help(crate::error::suggest(name, "the resources are", known))
    }

    #[inline]
    pub(super) fn memory<T: 'static>(&self, memory: Memory<T>) -> &T {
        contents(&*self.cells[memory.cell as usize])
    }

    #[inline]
    pub(super) fn memory_in_evaluation<T: 'static>(&self, memory: Memory<T>) -> &T {
        noted_contents(&*self.cells[memory.cell as usize])
    }

    pub fn is_read(&self, cell: usize) -> bool {
        self.cells[cell].is_read().load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn memory_mut<T: 'static>(&mut self, memory: Memory<T>) -> &mut T {
        let cell: &mut dyn Any = &mut *self.cells[memory.cell as usize];
        &mut cell.downcast_mut::<Cell<T>>().expect(FOREIGN).0
    }

    /// Every memory of one type.
    pub(super) fn memories_mut<T: 'static>(&mut self) -> impl Iterator<Item = &mut T> {
        let cells = self.cells.iter_mut().map(|cell| &mut **cell as &mut dyn Any);
        cells.filter_map(|cell| Some(&mut cell.downcast_mut::<Cell<T>>()?.0))
    }

    #[inline]
    pub(super) fn timer(&self, timer: Timer) -> &TimerState {
        self.timers.get(timer.index as usize).expect(FOREIGN)
    }

    pub(super) fn set_alarm(&mut self, timer: Timer, alarm: Option<f64>) {
        self.timers.get_mut(timer.index as usize).expect(FOREIGN).alarm = alarm;
        self.timer_tree.update(&self.timers, timer.index as usize);
    }

    /// Says that the object with these timers has been told of those that were due.
    pub fn clear_due(&mut self, timers: std::ops::Range<usize>) {
        for timer in timers {
            if std::mem::take(&mut self.timers[timer].is_due) {
                self.timer_tree.update(&self.timers, timer);
            }
        }
    }

    #[inline]
    pub(super) fn resource<T: ?Sized + 'static>(&self, resource: Resource<T>) -> &T {
        match self.resources[resource.index as usize].access.downcast_ref().expect(FOREIGN) {
            Access::<T>::Constant(value) => value,
            Access::Memory { cell, view } => view(&*self.cells[*cell]),
        }
    }
}
