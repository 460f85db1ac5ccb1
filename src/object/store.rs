//! Objects of one type, stored together behind one dynamic call.

use std::any::{Any, TypeId};

use super::writer::Writer;
use super::{
    Blocks, Canvas, Curvature, Diffusion, GuardSettings, Guards, Handler, Jacobian, Line, Review,
    UNWATCHED,
};
use super::{
    Boundary, Derivatives, FinalSetup, Frame, InitialConditions, Outputs, Point, Reader, Setup,
    SimObject, Stores,
};
use crate::error::Result;
use crate::linalg::clear;

/// One evaluation hook to be run for many objects.
pub(crate) struct Call<'a> {
    pub time: f64,
    pub values: &'a [f64],
    /// A row of `row_len` for each object, as [`Reader::new`] takes it.
    pub rows: &'a [u32],
    pub row_len: usize,
    /// `out_len` scalars for each object.
    pub out: &'a mut [f64],
    pub out_len: usize,
    pub spill: &'a mut Vec<f64>,
    pub frame: &'a Frame<'a>,
    pub stores: &'a Stores,
}

impl<'a> Call<'a> {
    /// What a hook takes for the call's only object.
    fn single(self) -> (Point<'a>, Writer<'a>) {
        let Call { time, values, rows, out, spill, frame, stores, .. } = self;
        let reader = Reader::new(values, rows, frame);
        (
            Point { time, reader, stores },
            Writer { scalars: out, first: 0, spill, reporter: reader.reporter },
        )
    }

    #[inline(always)]
    fn for_each<T>(self, objects: &Objects<T>, mut hook: impl FnMut(&T, &Point, Writer)) {
        let Call { time, values, rows, row_len, out, out_len, spill, frame, stores } = self;
        assert!(row_len >= 2);
        clear(out);
        let (first, objects) = (objects.first, &objects.items[..]);
        let (mut rows, mut out) = (rows, out);
        while let (Some(row), Some(scalars)) =
            (rows.split_off(..row_len), out.split_off_mut(..out_len))
        {
            let reader = Reader::new(values, row, frame);
            let writer = Writer { scalars, first: 0, spill, reporter: reader.reporter };
            hook(
                &objects[reader.reporter.member.wrapping_sub(first)],
                &Point { time, reader, stores },
                writer,
            );
        }
    }

    /// Runs `ode` for point masses of `WIDTH` scalars, and completes their pairs in the same pass.
    #[inline(always)]
    fn for_point_masses<T: SimObject, const WIDTH: usize>(
        self,
        objects: &Objects<T>,
        masses: PointMasses,
    ) -> bool {
        let Call { time, values, rows, row_len, out, spill, frame, stores, .. } = self;
        assert!(row_len >= 2);
        let first = rows.first().map_or(0, |&member| member as usize);
        let states = &masses.states.as_chunks::<WIDTH>().0.as_chunks::<2>().0[first..];
        let rates = out.as_chunks_mut::<WIDTH>().0.as_chunks_mut::<2>().0;
        let members = objects.items[first - objects.first..]
            .iter()
            .zip(rows.chunks_exact(row_len))
            .zip(&masses.inverses[first..]);
        let mut nans = [0.0; WIDTH];
        for (((object, row), inverse), (rates, [_, velocity])) in
            members.zip(rates.iter_mut().zip(states))
        {
            // A buffer that holds nothing but the force stays in registers.
            let mut force = [0.0; WIDTH];
            let reader = Reader::new(values, row, frame);
            let writer = Writer {
                scalars: &mut force,
                first: WIDTH as u32,
                spill,
                reporter: reader.reporter,
            };
            object.ode(
                &Point { time, reader, stores },
                &mut Derivatives { writer, written: &mut [] },
            );
            let acceleration = force.map(|force| force * inverse);
            *rates = [*velocity, acceleration];
            nans.iter_mut().zip(acceleration).for_each(|(nan, rate)| *nan += rate * 0.0);
        }
        nans == [0.0; WIDTH]
    }
}

/// A whole batch of objects whose only states are a position and then its velocity, of 1 or 3
/// scalars, with a scalar mass. Large models consist mostly of such.
#[derive(Clone, Copy)]
pub(crate) struct PointMasses<'a> {
    pub states: &'a [f64],
    pub inverses: &'a [f64],
}

/// What the `jacobian` hook needs besides a `Call`, whose `out` takes the blocks' values.
pub(crate) struct JacobianCall<'a> {
    pub blocks: &'a Blocks,
    /// For each object and block.
    pub is_given: &'a mut [bool],
    /// For each group, whether nothing will read its blocks. It may be empty.
    pub idle_groups: &'a [bool],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepHook {
    CheckStart,
    PreOde,
    Review,
    AcceptedStep,
    Settle,
}

/// One object, without its type.
pub(crate) trait AnyObject: Any + Send + Sync {
    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()>;
    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()>;
    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()>;
    fn step_hook(&self, hook: StepHook, at: &mut Boundary) -> Result<()>;
    fn event(&self, at: &mut Handler) -> Result<()>;
    /// Calls `guards`, and says whether the object's type implements it.
    fn implements_guards(&self, call: Call) -> bool;
    /// Calls `ode`, and marks the states that it writes through a [`State`](super::State) handle.
    fn mark_written_states(&self, call: Call, written: &mut [bool]);
    fn render_init(&self, at: &Point, canvas: &mut Canvas) -> Result<()>;
    fn render_update(&self, at: &Point, canvas: &mut Canvas);
    fn render_release(&self, canvas: &mut Canvas);
}

impl dyn AnyObject {
    pub fn downcast<T: SimObject>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn object_type(&self) -> TypeId {
        (self as &dyn Any).type_id()
    }
}

impl<T: SimObject> AnyObject for T {
    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        SimObject::shared_resource_setup(self, setup)
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        SimObject::initial_condition_setup(self, initial)
    }

    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()> {
        SimObject::final_setup(self, setup)
    }

    fn step_hook(&self, hook: StepHook, at: &mut Boundary) -> Result<()> {
        match hook {
            StepHook::CheckStart => self.check_start(at),
            StepHook::PreOde => self.pre_ode(at),
            StepHook::Review => self.review_step(&mut Review { boundary: at }),
            StepHook::AcceptedStep => self.accepted_step(at),
            StepHook::Settle => self.settle(at),
        }
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        SimObject::event(self, at)
    }

    fn implements_guards(&self, call: Call) -> bool {
        let (at, writer) = call.single();
        let mut guards = Guards { writer, settings: GuardSettings::default(), unused_by: None };
        self.guards(&at, &mut guards);
        guards.unused_by != Some(TypeId::of::<T>())
    }

    fn mark_written_states(&self, call: Call, written: &mut [bool]) {
        let (at, writer) = call.single();
        self.ode(&at, &mut Derivatives { writer, written });
    }

    fn render_init(&self, at: &Point, canvas: &mut Canvas) -> Result<()> {
        SimObject::render_init(self, at, canvas)
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        SimObject::render_update(self, at, canvas);
    }

    fn render_release(&self, canvas: &mut Canvas) {
        SimObject::render_release(self, canvas);
    }
}

/// The objects of one batch, without their type. `member` is an object's place in the batch.
///
/// An evaluation hook takes one dynamic call for all members, around a monomorphised loop.
pub(crate) trait Store: Any + Send + Sync {
    fn object(&self, member: usize) -> &dyn AnyObject;
    /// It is there only while nothing else shares the object.
    fn object_mut(&mut self, member: usize) -> Option<&mut dyn AnyObject>;

    fn outputs(&self, group: usize, call: Call);
    fn ode(&self, call: Call);
    /// Gives finished derivatives, and whether the accelerations are finite.
    fn ode_of_point_masses(&self, call: Call, masses: PointMasses) -> bool;
    fn jacobian(&self, call: Call, jacobian: JacobianCall);
    fn curvature(&self, group: usize, call: Call, line: Line);
    fn guards(&self, call: Call, settings: GuardSettings);
    fn diffusion(&self, call: Call);
}

/// The objects of a batch that is still being filled.
pub(crate) trait OpenStore: Store {
    fn len(&self) -> usize;
    fn swap(&mut self, a: usize, b: usize);
    fn shrink_to_fit(&mut self);
}

/// Neighbouring members of a batch, from the member `first` on.
pub(crate) struct Objects<T> {
    pub first: usize,
    pub items: Vec<T>,
}

impl<T: SimObject> OpenStore for Objects<T> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.items.swap(a, b);
    }

    fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }
}

impl<T: SimObject> Store for Objects<T> {
    fn object(&self, member: usize) -> &dyn AnyObject {
        &self.items[member - self.first]
    }

    fn object_mut(&mut self, member: usize) -> Option<&mut dyn AnyObject> {
        Some(&mut self.items[member - self.first])
    }

    fn outputs(&self, group: usize, call: Call) {
        call.for_each(self, |object, at, writer| {
            object.outputs(at, &mut Outputs { writer, group: group as u32 });
        });
    }

    fn ode(&self, call: Call) {
        call.for_each(self, |object, at, writer| {
            object.ode(at, &mut Derivatives { writer, written: &mut [] })
        });
    }

    fn ode_of_point_masses(&self, call: Call, masses: PointMasses) -> bool {
        match call.out_len {
            2 => call.for_point_masses::<T, 1>(self, masses),
            _ => call.for_point_masses::<T, 3>(self, masses),
        }
    }

    fn jacobian(
        &self,
        call: Call,
        JacobianCall { blocks, mut is_given, idle_groups }: JacobianCall,
    ) {
        call.for_each(self, |object, at, Writer { scalars: values, reporter, .. }| {
            let is_given = is_given.split_off_mut(..blocks.blocks.len()).unwrap_or_default();
            object.jacobian(at, &mut Jacobian { blocks, values, is_given, idle_groups, reporter });
        });
    }

    fn curvature(&self, group: usize, call: Call, line: Line) {
        call.for_each(self, |object, at, writer| {
            let outputs = Outputs { writer, group: group as u32 };
            object.curvature(at, &mut Curvature { outputs, line, at });
        });
    }

    fn guards(&self, call: Call, settings: GuardSettings) {
        call.for_each(self, |object, at, writer| {
            writer.scalars.fill(UNWATCHED);
            object.guards(at, &mut Guards { writer, settings, unused_by: None });
        });
    }

    fn diffusion(&self, call: Call) {
        call.for_each(self, |object, at, writer| object.diffusion(at, &mut Diffusion { writer }));
    }
}
