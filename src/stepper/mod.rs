//! Integration methods, and the trait for writing your own.
//!
//! To choose a stock method, give its name to [`EngineBuilder::method`](crate::engine::EngineBuilder::method).
//! The types here are needed only to change a method's own settings. The [guide](crate::guide::steppers)
//! says which method suits what.
//!
//! | Kind | Types |
//! |---|---|
//! | Chosen during the run | [`Auto`] |
//! | Explicit | [`ExplicitRk`], which also runs a [`Tableau`] of your own |
//! | Implicit | [`Radau`], [`Rodas`], [`Bdf`], [`DiagonallyImplicit`] |
//! | For mechanics | [`Hht`], [`Splitting`], [`Linearized`] |
//! | Stochastic | [`StochasticRk`] |
//!
//! A [`Stepper`] advances a [`Problem`] by one step, and knows nothing of objects.
//!
//! ```
//! use simobject::library::{Body3d, Body3dParams};
//! use simobject::prelude::*;
//! use simobject::stepper::Hht;
//!
//! let mut model = Model::new();
//! model.add::<Body3d>("stone", Body3dParams::new(1.0))?;
//! let hht = Hht::new().with_alpha(-0.1)?;
//! let mut engine = Engine::builder(model).stepper(hht).step(0.1).build()?;
//! engine.advance_to(2.0)?;
//! assert!((engine.read("stone.Pos")?[2] - 19.62).abs() < 1e-9);
//! # Ok::<(), Error>(())
//! ```

mod auto;
mod bounds;
mod capabilities;
mod control;
mod dense_control;
mod dynamics;
mod error;
mod explicit;
mod implicit;
mod linear;
mod methods;
mod order;
mod problem;
mod second_order;
mod settings;
mod stats;
mod step_state;
mod stiffness;
mod stochastic;
mod verdict;
mod work_meter;

use std::any::Any;

pub use auto::Auto;
pub(crate) use bounds::{Bound, StateBounds};
pub use capabilities::Capabilities;
pub(crate) use dynamics::{
    Cause, Dynamics, JacobianRequest, LoopFailure, MatrixCost, SecondOrderDynamics, Sources,
    StochasticDynamics,
};
pub use dynamics::{PairScalar, Setback, Trial};
pub(crate) use error::{Impasse, StepError};
pub use explicit::{ExplicitRk, Tableau};
pub use implicit::{Bdf, DiagonallyImplicit, JacobianUpdate, NewtonSettings, Radau, Rodas};
pub(crate) use linear::COMPLEX_SLOTS;
pub(crate) use methods::{OwnMethod, named_among};
pub use methods::{method_names, named};
pub use problem::Problem;
pub use second_order::{Hht, Linearized, SecondOrder, Splitting};
pub use stats::Stats;
pub(crate) use step_state::{StepState, StiffnessWatch};
pub(crate) use stochastic::{NoiseCheck, Progress as NoiseProgress, Wiener};
pub use stochastic::{Stochastic, StochasticRk};
pub use verdict::Verdict;

use crate::archive::Archive;
use crate::error::Result;

/// A method of integration.
///
/// The engine owns the clock. It chooses each step from the stepper's advice, lands on targets,
/// retries after a [`Setback`] and gives up when the step gets too small. The stepper only tries
/// the step that it is given.
///
/// ```
/// use simobject::prelude::*;
/// use simobject::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};
/// use simobject::Archive;
///
/// /// The explicit midpoint rule.
/// #[derive(Default)]
/// struct Midpoint {
///     rate: Vec<f64>,
///     displacement: Vec<f64>,
/// }
///
/// impl Midpoint {
///     fn displace(&mut self, by: f64) {
///         self.displacement.iter_mut().zip(&self.rate).for_each(|(d, rate)| *d = by * rate);
///     }
/// }
///
/// impl Stepper for Midpoint {
///     fn name(&self) -> &str {
///         "midpoint"
///     }
///
///     fn capabilities(&self) -> Capabilities {
///         Capabilities::of_order(2)
///     }
///
///     fn restart(&mut self, problem: &Problem) {
///         problem.size_buffers([&mut self.rate, &mut self.displacement]);
///     }
///
///     fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
///         problem.start_rate(&mut self.rate)?;
///         self.displace(0.5 * problem.step_size());
///         problem.rate(0.5, &self.displacement, &mut self.rate)?;
///         self.displace(problem.step_size());
///         problem.propose(&self.displacement)?;
///         Ok(Verdict::accept())
///     }
///
///     fn save(&self) -> Result<Archive> {
///         Archive::new(&())
///     }
///
///     fn load(&mut self, _: &Problem, history: &Archive) -> Result<()> {
///         history.read()
///     }
/// }
///
/// let mut engine = Engine::builder(Model::new()).stepper(Midpoint::default()).step(0.1).build()?;
/// engine.advance_to(1.0)?;
/// assert_eq!(engine.stats().steps, 10);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("integrator", "ODE solver", "timestepper"))]
pub trait Stepper: Any + Send {
    /// The method's name, for messages.
    fn name(&self) -> &str;

    /// What the method can do and what it needs.
    fn capabilities(&self) -> Capabilities;

    /// Forgets all earlier steps and sizes the buffers, so that no step allocates. Called before
    /// the first step and after every jump. What follows must not depend on what came before.
    fn restart(&mut self, problem: &Problem);

    /// Tries one step of [`Problem::step_size`]. To accept it, [`Problem::propose`] its end first.
    ///
    /// The engine may still refuse the step, so history changes only in
    /// [`accepted`](Self::accepted). Pass setbacks on with `?`: the engine shortens the step.
    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict>;

    /// The last attempt has become a step.
    fn accepted(&mut self, problem: &mut Problem) {
        let _ = problem;
    }

    /// Writes the displacement at `fraction` of the last accepted step. It must not change later
    /// steps. The default is the cubic that has the right rate at both ends.
    fn interpolate(
        &mut self,
        problem: &mut Problem,
        fraction: f64,
        displacement: &mut [f64],
    ) -> Trial<()> {
        problem.hermite(fraction, displacement)
    }

    /// Saves whatever later steps depend on.
    fn save(&self) -> Result<Archive>;

    /// Takes back, after a [`restart`](Self::restart), what [`save`](Self::save) gave. After an
    /// error the engine restarts the stepper.
    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()>;

    /// The settings, if they can be saved. Replacing a stepper with one of the same type and
    /// settings changes nothing, and a checkpoint's history is loaded only under the same.
    fn settings(&self) -> Option<Archive> {
        None
    }

    /// A copy with the same settings and history, which [`Engine::fork`](crate::Engine::fork)
    /// needs. A type that is `Clone` gives `Some(Box::new(self.clone()))`.
    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        None
    }
}

impl<S: Stepper> From<S> for Box<dyn Stepper> {
    fn from(stepper: S) -> Self {
        Box::new(stepper)
    }
}
