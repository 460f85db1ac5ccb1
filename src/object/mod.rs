//! What you need to write an object of your own.
//!
//! An object implements [`SimObject`]. It declares its states and ports on a [`Creator`], and keeps
//! the handles that it gets back, such as [`State`], [`Input`] and [`Output`]. Each hook is then given
//! views, through which those handles read and write the object's own values and no others.
//!
//! | Hook | Reads through | Writes through |
//! |---|---|---|
//! | `outputs`, `ode` | [`Point`] | [`Outputs`], [`Derivatives`] |
//! | `jacobian`, `curvature`, `diffusion` | [`Point`] | [`Jacobian`], [`Curvature`], [`Diffusion`] |
//! | `guards` | [`Point`] | [`Guards`] |
//! | `pre_ode`, `accepted_step` | [`Boundary`] | The same, for memory |
//! | `event` | [`Handler`] | The same, for states and memory |
//! | `render_init`, `render_update` | [`Point`] | [`Canvas`] |
//!
//! The [tutorial](crate::guide::tutorial) writes a first object. [Writing an object](crate::guide::objects)
//! and [the lifecycle](crate::guide::lifecycle) give the rules.

mod canvas;
mod coordinate;
mod creator;
mod curvature;
mod draws;
mod fault;
mod guards;
mod handle;
mod handler;
mod initial;
pub(crate) mod interface;
mod jacobian;
mod kinds;
mod mass;
mod memory;
mod noise;
mod patched;
mod point;
mod random_stream;
mod review;
mod setup;
mod share;
mod step;
pub(crate) mod store;
mod switch;
mod timer;
mod timer_tree;
mod trace;
mod value;
mod writer;

pub use canvas::Canvas;
pub(crate) use canvas::{Look, Parts};
pub use coordinate::{Brake, Coordinate};
pub(crate) use creator::{Construction, Placement};
pub use creator::{Creator, Group};
pub use curvature::Curvature;
pub(crate) use curvature::Line;
pub use draws::Random;
pub(crate) use fault::{Fault, FaultKind, Faults, Frame, KEEP_PAIR_HANDLES};
pub(crate) use guards::GuardSettings;
pub(crate) use guards::UNWATCHED;
pub use guards::{Condition, Guards};
pub(crate) use handle::sealed::Site;
pub use handle::{
    Algebraic, Common, Constraint, Discrete, Guard, Input, Noise, Output, Position, Readable,
    SignalHandle, State, StateHandle, Velocity, Writable,
};
pub use handler::{Handler, Trigger};
pub use initial::InitialConditions;
pub(crate) use initial::Readiness;
pub(crate) use jacobian::{Blocks, Column, Row, Target};
pub use jacobian::{Jacobian, JacobianColumn, JacobianRow, Pattern, Time};
pub use kinds::{Crossing, Level};
pub(crate) use mass::MassForm;
pub use mass::MassMatrix;
pub use memory::{Memory, Resource};
pub(crate) use memory::{MemoryCell, Publication, Stores};
pub use noise::{Diffusion, NoisyState};
pub(crate) use patched::replace_member;
pub use point::Point;
pub(crate) use point::{Reader, UNDECLARED};
pub use random_stream::RandomStream;
pub use review::Review;
pub use setup::{FinalSetup, Setup};
pub use step::Boundary;
pub(crate) use step::{Effects, HookWrite, Shadow};
pub use switch::Switch;
pub use timer::Timer;
pub(crate) use timer::{TimerState, Timetable};
pub use trace::TraceSegment;
pub(crate) use trace::{TraceRequest, Traces};
pub use value::{FixedValue, Value};
pub use writer::{Derivatives, Outputs};

use crate::error::Result;

/// One part of a model: a winch, a cable, a controller.
///
/// Only [`construct`](Self::construct) is required. The hooks are listed in the order in which
/// they run. Once the run starts they take `&self`: the engine owns the states and the
/// [`Memory`], so retried steps and resets need no help from the object.
///
/// Mark `outputs` and `ode` `#[inline]` where speed matters, so that they are compiled into the
/// loop that runs over all objects of the type.
///
/// ```
/// use simobject::prelude::*;
///
/// /// A tank that drains through a hole and is filled by its input.
/// struct Tank {
///     drain: f64,
///     level: State<f64>,
///     inflow: Input<f64>,
/// }
///
/// impl SimObject for Tank {
///     type Params = f64;
///
///     fn construct(drain: f64, creator: &mut Creator) -> Result<Self> {
///         let level = creator.state("Level", 1.0)?;
///         creator.expose(level)?;
///         Ok(Self { drain, level, inflow: creator.summed_input("Inflow")? })
///     }
///
///     fn ode(&self, at: &Point, dx: &mut Derivatives) {
///         let level = at.get(self.level);
///         if level < 0.0 {
///             return dx.reject("the level is negative");
///         }
///         dx.set(self.level, at.get(self.inflow) - self.drain * level.sqrt());
///     }
/// }
///
/// let mut model = Model::new();
/// model.add::<Tank>("tank", 0.5)?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(2.0)?;
/// assert!((engine.read("tank.Level")?[0] - 0.25).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("block", "component", "system"))]
#[allow(unused_variables)]
pub trait SimObject: Send + Sync + Sized + 'static {
    /// What the object is made from. To be used in scenario files it must implement serde's
    /// `Deserialize`.
    type Params;

    /// Checks the parameters, declares states, ports and memory, and publishes resources.
    fn construct(params: Self::Params, creator: &mut Creator) -> Result<Self>;

    /// Fetches shared resources. Runs once, after every object has been constructed.
    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        Ok(())
    }

    /// Sets what it can of the states that are still unset (see [`Creator::leave_unset`]).
    ///
    /// Runs only while the object has such states: once, and then again whenever one of its
    /// inputs has become ready or it has itself set something.
    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        Ok(())
    }

    /// Runs once, when the initial state is complete.
    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()> {
        Ok(())
    }

    /// Runs before a run's first step, when the host or a search for the steady state has had its
    /// say. It can warn of a start that is not sound, or refuse it.
    fn check_start(&self, at: &Boundary) -> Result<()> {
        Ok(())
    }

    /// Runs once before each step, and not again when the step is retried. May write memory.
    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        at.mark_unused::<Self>();
        Ok(())
    }

    /// Computes outputs and commons at a trial point, once for each [`Group`]. What it does not
    /// write is zero.
    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {}

    /// Computes derivatives and forces at a trial point. What it does not write is zero.
    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {}

    /// Computes the tangents of the object's noise at a trial point. What it does not write is zero.
    #[inline]
    fn diffusion(&self, at: &Point, out: &mut Diffusion) {}

    /// Gives partial derivatives of what `outputs` and `ode` write, at a point where both have just
    /// run. It only makes implicit methods faster: what it leaves out is found by differences.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Tank { drain: f64, level: State<f64>, inflow: Input<f64> }
    /// # impl SimObject for Tank {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// #     Ok(Self { drain: 0.5, level: creator.state("Level", 4.0)?, inflow: creator.summed_input("Inflow")? })
    /// # }
    /// fn ode(&self, at: &Point, dx: &mut Derivatives) {
    ///     dx.set(self.level, at.get(self.inflow) - self.drain * at.get(self.level).sqrt());
    /// }
    ///
    /// fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
    ///     jac.add_diagonal(self.level, self.level, -0.5 * self.drain / at.get(self.level).sqrt());
    ///     jac.add_diagonal(self.level, self.inflow, 1.0);
    /// }
    /// # }
    /// # let mut model = Model::new();
    /// # model.add::<Tank>("tank", ())?;
    /// # simobject::analysis::check_jacobians(&mut Engine::builder(model).build()?)?.into_result()?;
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {}

    /// Gives the second derivatives of a group's outputs along a straight line through the states
    /// and inputs. It is called for the groups that a constraint depends on, unless the object reads
    /// the time, and makes the constraint's acceleration cheaper and exact to rounding. Without it
    /// they are found by differences. A constraint on velocities needs none.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Parabola { x: Input<f64>, y: Input<f64>, track: Constraint<f64> }
    /// # impl SimObject for Parabola {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// #     let track = creator.constraint("Track", Level::Position)?;
    /// #     Ok(Self { x: creator.input("X")?, y: creator.input("Y")?, track })
    /// # }
    /// fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///     out.set(self.track, at.get(self.y) - at.get(self.x).powi(2));
    /// }
    ///
    /// fn curvature(&self, at: &Point, along: &mut Curvature) {
    ///     along.set(self.track, -2.0 * along.rate(self.x)[0].powi(2));
    /// }
    /// # }
    /// # use simobject::library::{Mass, MassParams};
    /// # let mut model = Model::new();
    /// # model.add::<Mass>("bead", MassParams::new(1.0))?;
    /// # model.add::<Parabola>("wire", ())?;
    /// # model.connect("bead.Pos[0]", "wire.X")?;
    /// # model.connect("bead.Pos[1]", "wire.Y")?;
    /// # simobject::analysis::check_jacobians(&mut Engine::builder(model).build()?)?.into_result()?;
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    fn curvature(&self, at: &Point, along: &mut Curvature) {
        along.leave_to_differences();
    }

    /// Writes the values of the object's guards and conditions, at points of an accepted step.
    #[inline]
    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.mark_unused::<Self>();
    }

    /// Runs when the stepper has accepted an adaptive step, before anything else sees it. It may
    /// give an error estimate of the object's own, or have the step taken again.
    fn review_step(&self, step: &mut Review) -> Result<()> {
        step.boundary.mark_unused::<Self>();
        Ok(())
    }

    /// Runs once after each accepted step. May write memory.
    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        at.mark_unused::<Self>();
        Ok(())
    }

    /// Runs when any of the object's guards, conditions or timers has fired. It alone may write the
    /// object's states, switch its constraints or stop the run.
    fn event(&self, at: &mut Handler) -> Result<()> {
        Ok(())
    }

    /// Runs when the model has been moved to a steady state. It writes the memory that the object
    /// would have if its inputs had always been what they are. An object with a
    /// [steady feedthrough](Creator::set_steady_feedthrough) needs it.
    fn settle(&self, at: &mut Boundary) -> Result<()> {
        Ok(())
    }

    /// Creates shapes and HUD lines. Runs once, before the first frame, and only if something draws.
    fn render_init(&self, at: &Point, canvas: &mut Canvas) -> Result<()> {
        Ok(())
    }

    /// Moves the shapes and updates the HUD, once a frame. Objects that created a backdrop come
    /// last, so they can fit it to the scene's bounds.
    fn render_update(&self, at: &Point, canvas: &mut Canvas) {}

    /// Runs once when the scene is taken down, also after a failed run. The object's parts are
    /// dropped afterwards.
    fn render_release(&self, canvas: &mut Canvas) {}
}
