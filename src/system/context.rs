//! The state of a run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::CoordinateWrites;
use crate::base::time_tolerance;
use crate::linalg::same_bits;
use crate::object::Stores;
use crate::object::store::Store;
use crate::registry::{Buffer, StateRegistry};
use crate::stepper::Wiener;

/// An alarm within this many time tolerances of a declared time is taken to be meant for it. That
/// covers the rounding of a hundred sums.
const ALARM_REACH: f64 = 16.0;

/// Everything that the future of a model depends on, apart from the method that integrates it.
///
/// A clone is a snapshot: a reset, a rollback, a checkpoint and a fork all start from one. A field
/// that is added here is thus reset and forked with no more code.
pub(crate) struct Context {
    pub time: f64,
    /// It is the only owner of the states, and also has the tolerances.
    pub registry: StateRegistry,
    pub held: Held,
    pub noise: Wiener,
}

/// The part of a context that stays as it is during a step, and that evaluations read.
#[derive(Clone)]
pub(crate) struct Held {
    /// There is an entry for each batch.
    pub parameters: Vec<BatchParameters>,
    /// The constant inputs, in the order that they have in the workspace.
    pub inputs: Vec<f64>,
    /// For each of their scalars, whether the host has set it. A new default then leaves it alone.
    pub is_set_by_host: Vec<bool>,
    /// The memory, the timers, the switches and the resources.
    pub stores: Stores,
    /// The next time of any timer.
    next_timer: f64,
    /// That time is one of a timetable.
    next_timer_is_declared: bool,
    /// The time scales of the objects that have stated one.
    time_scales: Arc<BTreeMap<usize, f64>>,
    /// The shortest of those, and its object.
    shortest_time_scale: Option<(f64, usize)>,
    /// There is an entry for each declared constraint.
    pub active_constraints: Vec<bool>,
    /// Some active rows say what others already do, so the solves must be regularised.
    pub has_redundant_constraints: bool,
    pub writes: CoordinateWrites,
    /// The algebraic unknowns at the start of the step, where every solve for them begins.
    pub guesses: Vec<f64>,
    /// For each batch, whether a member has read the time. Until then no partial in time is needed.
    pub reads_time: Vec<Flag>,
}

/// One batch's objects and masses. Copies share them until the host reconfigures a member.
#[derive(Clone)]
pub(crate) struct BatchParameters {
    pub objects: Arc<dyn Store>,
    pub masses: Arc<[f64]>,
    pub inverse_masses: Arc<[f64]>,
}

/// A flag that hooks on any thread may raise.
#[derive(Default)]
pub(crate) struct Flag(pub AtomicBool);

impl Flag {
    pub fn get(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set(&mut self, value: bool) {
        *self.0.get_mut() = value;
    }
}

impl Clone for Flag {
    fn clone(&self) -> Self {
        Self(AtomicBool::new(self.get()))
    }
}

impl Clone for Context {
    fn clone(&self) -> Self {
        let Self { time, registry, held, noise } = self;
        Self {
            time: *time,
            registry: registry.duplicate(),
            held: held.clone(),
            noise: noise.clone(),
        }
    }
}

impl Context {
    pub fn states(&self) -> &[f64] {
        self.registry.buffer(Buffer::State)
    }

    pub fn states_mut(&mut self) -> &mut [f64] {
        self.registry.buffer_mut(Buffer::State)
    }

    /// Becomes `snapshot`. The registry's buffers keep their addresses, as it promises.
    pub fn assign(&mut self, snapshot: Self) {
        let Self { time, registry, held, noise } = snapshot;
        self.time = time;
        self.registry.assign(&registry);
        self.held = held;
        self.noise = noise;
    }

    /// Goes to another time. Timers skip what lies between.
    pub fn set_time(&mut self, time: f64) {
        self.time = time;
        self.held.seek_timers(time);
    }
}

impl Held {
    /// The values of a model with `constraints` constraints, which all start active.
    pub fn new(
        parameters: Vec<BatchParameters>,
        inputs: Vec<f64>,
        stores: Stores,
        constraints: usize,
    ) -> Self {
        Self {
            reads_time: vec![Flag::default(); parameters.len()],
            is_set_by_host: vec![false; inputs.len()],
            next_timer: f64::INFINITY,
            next_timer_is_declared: false,
            time_scales: Arc::default(),
            shortest_time_scale: None,
            active_constraints: vec![true; constraints],
            has_redundant_constraints: false,
            writes: CoordinateWrites::default(),
            guesses: Vec::new(),
            parameters,
            inputs,
            stores,
        }
    }

    pub fn next_timer(&self) -> f64 {
        self.next_timer
    }

    /// Must follow any change of the timers that has bypassed their tree.
    pub fn index_timers(&mut self) {
        self.stores.timer_tree.rebuild(&self.stores.timers);
        self.find_next_timer();
    }

    /// Must follow any other change of a timer.
    pub fn find_next_timer(&mut self) {
        let all = self.stores.timer_tree.of_all();
        let (declared, alarm) = (all.declared, all.alarm);
        // A declared time has no accumulated rounding, so an alarm that is all but equal joins it.
        self.next_timer_is_declared = declared <= alarm + ALARM_REACH * time_tolerance(alarm);
        self.next_timer = if self.next_timer_is_declared { declared } else { alarm };
    }

    /// Takes every timer to `time` without firing on the way.
    pub fn seek_timers(&mut self, time: f64) {
        self.stores.timers.iter_mut().for_each(|timer| timer.seek(time));
        self.index_timers();
    }

    /// Fires the timers whose time has come.
    pub fn fire_timers(&mut self, time: f64) {
        let reach =
            time_tolerance(time) * if self.next_timer_is_declared { ALARM_REACH } else { 1.0 };
        self.stores.timer_tree.change_each(
            &mut self.stores.timers,
            &|next| next.declared <= time + time_tolerance(time) || next.alarm <= time + reach,
            &|timer| timer.pass(time, reach),
        );
        self.find_next_timer();
    }

    pub fn time_scale_of(&self, object: usize) -> Option<f64> {
        self.time_scales.get(&object).copied()
    }

    /// The shortest time scale that any object has stated, and that object.
    pub fn shortest_time_scale(&self) -> Option<(f64, usize)> {
        self.shortest_time_scale
    }

    pub fn set_time_scale(&mut self, object: usize, time_scale: Option<f64>) {
        if time_scale == self.time_scale_of(object) {
            return;
        }
        let scales = Arc::make_mut(&mut self.time_scales);
        let old = match time_scale {
            Some(time_scale) => scales.insert(object, time_scale),
            None => scales.remove(&object),
        };
        let shorter = |a: (f64, usize), b: (f64, usize)| if b.0 < a.0 { b } else { a };
        self.shortest_time_scale = match old {
            Some(_) => scales.iter().map(|(&object, &scale)| (scale, object)).reduce(shorter),
            None => self
                .shortest_time_scale
                .into_iter()
                .chain(time_scale.zip(Some(object)))
                .reduce(shorter),
        };
    }

    /// Writes a constant input for the host, and says whether that is a change.
    pub fn set_input(&mut self, range: Range<usize>, values: &[f64]) -> bool {
        self.is_set_by_host[range.clone()].fill(true);
        let has_changed = !same_bits(&self.inputs[range.clone()], values);
        self.inputs[range].copy_from_slice(values);
        has_changed
    }

    /// Switches a constraint off or on, and says whether that is a change.
    pub fn switch_constraint(&mut self, index: usize, is_active: bool) -> bool {
        std::mem::replace(&mut self.active_constraints[index], is_active) != is_active
    }
}
