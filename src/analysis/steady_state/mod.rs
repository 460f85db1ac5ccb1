//! Finds a state at which the derivatives are zero, by solving the whole model at once.

mod equations;
mod left_out;
mod request;
mod search;

use equations::SteadyEquations;
use request::Request;
use search::Search;

use crate::engine::{Attempt, Engine};
use crate::error::Result;
use crate::registry::ErrorScale;

/// Moves the engine, as a jump, to a state at which every derivative is zero at the present time,
/// within the tolerances. [`SteadyState`] can also leave states out, and solve for inputs.
///
/// Newton's method is tried first, and finds unstable equilibria too. If it fails or the matrix is
/// singular, ever longer implicit Euler steps follow the motion to rest, which also keeps
/// quantities that the model conserves. States stay on their constraints and within their bounds,
/// and joints within their limits.
///
/// A delay passes its input, and is filled with it. Other memory and discrete states are held, with
/// a warning: a sampled controller keeps its present output, so the run may move on from there.
///
/// # Errors
///
/// [`NoConvergence`](crate::ErrorKind::NoConvergence) names the state that keeps changing. After an
/// error the engine is as it was.
pub fn find_steady_state(engine: &mut Engine) -> Result<()> {
    SteadyState::new().find(engine)
}

/// A search for a steady state in which some states go on changing, or in which inputs are chosen
/// to give outputs their required values (trim). It works as [`find_steady_state`] does.
///
/// A name stands for a whole signal, or for one scalar as in `body.Pos[2]`.
///
/// ```
/// use simobject::analysis::SteadyState;
/// use simobject::library::{LinearSystem, LinearSystemParams};
/// use simobject::prelude::*;
///
/// // A shaft's angle and speed, with speed' = torque − 0.5 speed.
/// let shaft = LinearSystemParams::new(&[&[0.0, 1.0], &[0.0, -0.5]], &[&[0.0], &[1.0]], &[&[0.0, 1.0]]);
/// let mut model = Model::new();
/// model.add::<LinearSystem>("shaft", shaft)?;
/// model.set_input("shaft.In", &[0.0])?;
/// let mut engine = Engine::builder(model).build()?;
///
/// SteadyState::new()
///     .leave_out("shaft.State[0]")
///     .solve_for("shaft.In")
///     .require("shaft.Out", &[100.0])
///     .find(&mut engine)?;
/// assert!((engine.read("shaft.In")?[0] - 50.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
#[doc(alias("trim", "equilibrium", "operating point"))]
pub struct SteadyState {
    left_out: Vec<String>,
    inputs: Vec<String>,
    targets: Vec<(String, Vec<f64>)>,
}

impl SteadyState {
    /// A search in which every derivative must be zero, and the inputs stay as they are.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a state's derivative be anything, as that of a turning shaft's angle. The state keeps
    /// its value. The scalars of a quaternion are those of its angular velocity.
    ///
    /// A joint's coordinate and the positions that move it are left out together.
    pub fn leave_out(mut self, state: &str) -> Self {
        self.left_out.push(state.to_owned());
        self
    }

    /// Makes a constant input an unknown. The search starts from its value, and sets it to the one
    /// that it finds.
    pub fn solve_for(mut self, input: &str) -> Self {
        self.inputs.push(input.to_owned());
        self
    }

    /// Requires a signal to have these values. As many scalars must be required as are solved for.
    pub fn require(mut self, signal: &str, values: &[f64]) -> Self {
        self.targets.push((signal.to_owned(), values.to_vec()));
        self
    }

    /// Moves the engine to the steady state, as a jump.
    ///
    /// # Errors
    ///
    /// If a name is unknown, the numbers of unknown and required scalars differ, or no steady state
    /// is found. The engine is then as it was.
    pub fn find(&self, engine: &mut Engine) -> Result<()> {
        engine.within_stops(|engine, attempt| self.search(engine, attempt))?;
        engine.warn_of_held_objects("a search for the steady state", true);
        Ok(())
    }

    /// Moves the engine to the steady state that it has with its brakes as they are.
    fn search(&self, engine: &mut Engine, attempt: &mut Attempt) -> Result<()> {
        let mut request = Request::new(engine, &self.left_out, &self.inputs, &self.targets)?;
        let registry = engine.registry();
        let tolerances = (ErrorScale::new(registry), registry.tolerances());
        let found = engine.around_present(|model, evaluator, point| {
            left_out::complete(&mut request.is_left_out, model, evaluator);
            let (equations, start) = SteadyEquations::new(model, evaluator, &request, point)?;
            let mut search = Search::new(equations, start, tolerances);
            search.follows_motion = attempt.follows_motion;
            search.run().inspect_err(|_| attempt.strayed = search.strayed.take())
        })?;
        let (inputs, forced) = request.assignments(&found.extras);
        engine.settle(&found.states, &inputs, forced)
    }
}
