//! Methods that advance a [`Problem`] by one step. They know nothing of objects.

mod auto;
mod control;
mod dynamics;
mod explicit;
mod implicit;
mod integration;
mod linear;
mod methods;
mod order;
mod problem;
mod second_order;
mod settings;
mod stats;
mod stiffness;
mod stochastic;

use std::any::Any;

pub use auto::Auto;
pub(crate) use dynamics::{Cause, Dynamics, JacobianRequest, MatrixCost, SecondOrderDynamics};
pub use dynamics::{PairScalar, Setback, Trial};
pub use explicit::{ExplicitRk, Tableau};
pub use implicit::{Bdf, DiagonallyImplicit, JacobianUpdate, NewtonSettings, Radau, Rodas};
pub(crate) use integration::Integration;
pub(crate) use linear::COMPLEX_SLOTS;
pub(crate) use methods::{OwnMethod, named_among};
pub use methods::{method_names, named};
pub use problem::Problem;
pub use second_order::{Hht, Linearized, SecondOrder, Splitting};
pub use stats::Stats;
pub(crate) use stiffness::StiffnessWatch;
pub(crate) use stochastic::{
    Prober, Progress as NoiseProgress, Sources, StochasticDynamics, Wiener,
};
pub use stochastic::{Stochastic, StochasticRk};

use crate::archive::Archive;
use crate::error::Result;
use crate::registry::NoiseKind;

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
}

impl<S: Stepper> From<S> for Box<dyn Stepper> {
    fn from(stepper: S) -> Self {
        Box::new(stepper)
    }
}

/// What a [`Stepper`] can do and what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The order of accuracy, or the highest one if it varies.
    pub order: u32,
    /// It estimates its error, so it needs no fixed step.
    pub is_adaptive: bool,
    /// It builds on earlier steps, so it starts at order 1 after a jump.
    pub is_multistep: bool,
    /// It solves with the Jacobian, whose storage the engine prepares at set-up.
    pub is_implicit: bool,
    /// How many slots of complex factors the engine prepares with that.
    pub complex_slots: usize,
    /// It tells positions from velocities, through [`Problem::pairs`] or [`SecondOrder`].
    pub is_second_order: bool,
    /// It keeps constraints by itself, so the engine does not project its steps onto them.
    pub keeps_constraints: bool,
    /// The noise that it integrates through [`Problem::stochastic`]. Either calculus includes
    /// additive noise.
    pub noise: Option<NoiseKind>,
    /// No source may move another's tangent.
    pub needs_diagonal_noise: bool,
}

impl Capabilities {
    /// An explicit one-step method that needs a fixed step.
    pub const fn of_order(order: u32) -> Self {
        Self {
            order,
            is_adaptive: false,
            is_multistep: false,
            is_implicit: false,
            complex_slots: 0,
            is_second_order: false,
            keeps_constraints: false,
            noise: None,
            needs_diagonal_noise: false,
        }
    }

    /// It estimates its error.
    #[must_use]
    pub const fn adaptive(self) -> Self {
        Self { is_adaptive: true, ..self }
    }

    /// It builds on earlier steps.
    #[must_use]
    pub const fn multistep(self) -> Self {
        Self { is_multistep: true, ..self }
    }

    /// It tells positions from velocities.
    #[must_use]
    pub const fn second_order(self) -> Self {
        Self { is_second_order: true, ..self }
    }

    /// It keeps constraints by itself.
    #[must_use]
    pub const fn keeping_constraints(self) -> Self {
        Self { keeps_constraints: true, ..self }
    }

    /// It integrates this kind of noise, on a fixed step.
    #[must_use]
    pub const fn stochastic(self, noise: NoiseKind) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// It needs the noise to be diagonal.
    #[must_use]
    pub const fn diagonal(self) -> Self {
        Self { needs_diagonal_noise: true, ..self }
    }

    /// It solves with the Jacobian.
    #[must_use]
    pub const fn implicit(self) -> Self {
        Self { is_implicit: true, ..self }
    }

    /// It solves with this many complex shifts too.
    #[must_use]
    pub const fn with_complex_slots(self, complex_slots: usize) -> Self {
        Self { complex_slots, ..self.implicit() }
    }
}

/// A stepper's judgement of the step that it tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub(crate) is_accepted: bool,
    pub(crate) factor: Option<f64>,
}

impl Verdict {
    /// The step is good, and the stepper has no advice on the next.
    pub const fn accept() -> Self {
        Self { is_accepted: true, factor: None }
    }

    /// The step is good, and the next should be `factor` times as long. It never gets longer than
    /// a fixed step.
    pub const fn accept_and_scale(factor: f64) -> Self {
        Self { is_accepted: true, factor: Some(factor) }
    }

    /// The step must be tried again, `factor` times as long. A factor above 0.9 counts as 0.9.
    pub const fn reject(factor: f64) -> Self {
        Self { is_accepted: false, factor: Some(factor) }
    }

    /// Whether the step is good.
    pub const fn is_accepted(self) -> bool {
        self.is_accepted
    }
}
