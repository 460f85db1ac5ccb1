//! Objects of one type, stored together behind one dynamic call.

use std::any::{Any, TypeId};

use super::writer::Writer;
use super::{Blocks, Canvas, Diffusion, Guards, Handler, Jacobian, UNWATCHED};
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

impl Call<'_> {
    #[inline(always)]
    fn for_each<T>(self, objects: &[T], mut hook: impl FnMut(&T, &Point, Writer)) {
        let Call { time, values, rows, row_len, out, out_len, spill, frame, stores } = self;
        assert!(row_len >= 2);
        clear(out);
        let (mut rows, mut out) = (rows, out);
        while let (Some(row), Some(scalars)) =
            (rows.split_off(..row_len), out.split_off_mut(..out_len))
        {
            let reader = Reader::new(values, row, frame);
            let writer = Writer { scalars, first: 0, spill, reporter: reader.reporter };
            hook(&objects[reader.reporter.member], &Point { time, reader, stores }, writer);
        }
    }

    /// Runs `ode` for point masses of `WIDTH` scalars, and completes their pairs in the same pass.
    #[inline(always)]
    fn for_point_masses<T: SimObject, const WIDTH: usize>(
        self,
        objects: &[T],
        masses: PointMasses,
    ) -> bool {
        let Call { time, values, rows, row_len, out, spill, frame, stores, .. } = self;
        assert!(row_len >= 2);
        let first = rows.first().map_or(0, |&member| member as usize);
        let states = &masses.states.as_chunks::<WIDTH>().0.as_chunks::<2>().0[first..];
        let rates = out.as_chunks_mut::<WIDTH>().0.as_chunks_mut::<2>().0;
        let members =
            objects[first..].iter().zip(rows.chunks_exact(row_len)).zip(&masses.inverses[first..]);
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
            object.ode(&Point { time, reader, stores }, &mut Derivatives { writer });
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepHook {
    PreOde,
    AcceptedStep,
}

/// A `Vec` of objects, without its type. `member` is an index into it.
pub(crate) trait Store: Any + Send + Sync {
    fn object_type(&self) -> TypeId;
    /// Puts the member that was at `order[i]` at `i`.
    fn permute(&mut self, order: &[usize]);
    /// Exchanges a member with the only member of `other`, which has the same type.
    fn exchange(&mut self, member: usize, other: &mut dyn Store);

    fn shared_resource_setup(&mut self, member: usize, setup: &Setup) -> Result<()>;
    fn initial_condition_setup(&self, member: usize, initial: &mut InitialConditions)
    -> Result<()>;
    fn final_setup(&mut self, member: usize, setup: &mut FinalSetup) -> Result<()>;
    fn step_hook(&self, hook: StepHook, member: usize, at: &mut Boundary) -> Result<()>;

    fn event(&self, member: usize, at: &mut Handler) -> Result<()>;
    fn guards(&self, call: Call, step_is_fixed: bool);
    fn diffusion(&self, call: Call);
    fn render_init(&self, member: usize, at: &Point, canvas: &mut Canvas) -> Result<()>;
    fn render_update(&self, member: usize, at: &Point, canvas: &mut Canvas);
    fn render_release(&self, member: usize, canvas: &mut Canvas);
    fn outputs(&self, group: usize, call: Call);
    fn ode(&self, call: Call);
    fn jacobian(&self, call: Call, jacobian: JacobianCall);
    /// Gives finished derivatives, and whether the accelerations are finite.
    fn ode_of_point_masses(&self, call: Call, masses: PointMasses) -> bool;
}

impl dyn Store {
    pub fn objects<T: SimObject>(&self) -> Option<&Vec<T>> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn objects_mut<T: SimObject>(&mut self) -> Option<&mut Vec<T>> {
        (self as &mut dyn Any).downcast_mut()
    }
}

impl<T: SimObject> Store for Vec<T> {
    fn object_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn permute(&mut self, order: &[usize]) {
        let mut old: Vec<Option<T>> = std::mem::take(self).into_iter().map(Some).collect();
        self.reserve_exact(old.len());
        self.extend(order.iter().filter_map(|&from| old[from].take()));
    }

    fn exchange(&mut self, member: usize, other: &mut dyn Store) {
        if let Some(other) = other.objects_mut::<T>() {
            std::mem::swap(&mut self[member], &mut other[0]);
        }
    }

    fn shared_resource_setup(&mut self, member: usize, setup: &Setup) -> Result<()> {
        self[member].shared_resource_setup(setup)
    }

    fn initial_condition_setup(
        &self,
        member: usize,
        initial: &mut InitialConditions,
    ) -> Result<()> {
        self[member].initial_condition_setup(initial)
    }

    fn final_setup(&mut self, member: usize, setup: &mut FinalSetup) -> Result<()> {
        self[member].final_setup(setup)
    }

    fn step_hook(&self, hook: StepHook, member: usize, at: &mut Boundary) -> Result<()> {
        match hook {
            StepHook::PreOde => self[member].pre_ode(at),
            StepHook::AcceptedStep => self[member].accepted_step(at),
        }
    }

    fn event(&self, member: usize, at: &mut Handler) -> Result<()> {
        self[member].event(at)
    }

    fn render_init(&self, member: usize, at: &Point, canvas: &mut Canvas) -> Result<()> {
        self[member].render_init(at, canvas)
    }

    fn render_update(&self, member: usize, at: &Point, canvas: &mut Canvas) {
        self[member].render_update(at, canvas);
    }

    fn render_release(&self, member: usize, canvas: &mut Canvas) {
        self[member].render_release(canvas);
    }

    fn diffusion(&self, call: Call) {
        call.for_each(self, |object, at, writer| object.diffusion(at, &mut Diffusion { writer }));
    }

    fn guards(&self, call: Call, step_is_fixed: bool) {
        call.for_each(self, |object, at, writer| {
            writer.scalars.fill(UNWATCHED);
            object.guards(at, &mut Guards { writer, step_is_fixed });
        });
    }

    fn outputs(&self, group: usize, call: Call) {
        call.for_each(self, |object, at, writer| {
            object.outputs(at, &mut Outputs { writer, group: group as u32 });
        });
    }

    fn ode_of_point_masses(&self, call: Call, masses: PointMasses) -> bool {
        match call.out_len {
            2 => call.for_point_masses::<T, 1>(self, masses),
            _ => call.for_point_masses::<T, 3>(self, masses),
        }
    }

    fn jacobian(&self, call: Call, JacobianCall { blocks, mut is_given }: JacobianCall) {
        call.for_each(self, |object, at, Writer { scalars: values, reporter, .. }| {
            let is_given = is_given.split_off_mut(..blocks.blocks.len()).unwrap_or_default();
            object.jacobian(at, &mut Jacobian { blocks, values, is_given, reporter });
        });
    }

    fn ode(&self, call: Call) {
        call.for_each(self, |object, at, writer| object.ode(at, &mut Derivatives { writer }));
    }
}
