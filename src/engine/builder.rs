//! Settings that turn a model into an engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Engine;
use super::changes::check_time;
use super::driver::{StepDriver, StepLimits};
use super::facade::Initial;
use super::observers::ObserverSet;
use super::simulation::Simulation;
use super::trajectory::Trajectory;
use crate::base::threads::Pool;
use crate::compile::compile;
use crate::error::Result;
use crate::model::{AlgebraicLoops, JacobianPolicy, Model};
use crate::registry::{Norm, Tolerances};
use crate::stepper::{self, Stepper};

/// With fewer scalars in its signals, a model loses more by waking threads than they give.
const FEWEST_SHARED_SIGNALS: usize = 500_000;

enum Method {
    Default,
    Named(String),
    Given(Box<dyn Stepper>),
}

/// What a builder has been told of the noise.
#[derive(Default)]
struct NoiseSettings {
    seed: u64,
    run: u64,
    is_off: bool,
    recordings: Vec<(String, Vec<[f64; 2]>)>,
}

/// Configures an [`Engine`]. Settings are checked by [`build`](Self::build).
#[must_use]
pub struct EngineBuilder {
    model: Model,
    method: Method,
    pub(crate) own_methods: Vec<stepper::OwnMethod>,
    limits: StepLimits,
    start_time: f64,
    relative_tolerance: f64,
    absolute_tolerance: f64,
    state_tolerances: Vec<(String, f64, f64)>,
    norm: Norm,
    jacobian_policy: JacobianPolicy,
    noise: NoiseSettings,
    threads: usize,
}

impl Engine {
    /// Starts to configure an engine for a model.
    pub fn builder(model: Model) -> EngineBuilder {
        EngineBuilder::new(model)
    }
}

impl EngineBuilder {
    fn new(model: Model) -> Self {
        Self {
            model,
            method: Method::Default,
            own_methods: Vec::new(),
            limits: StepLimits::default(),
            start_time: 0.0,
            relative_tolerance: Tolerances::default().relative(),
            absolute_tolerance: Tolerances::default().absolute(),
            state_tolerances: Vec::new(),
            norm: Norm::default(),
            jacobian_policy: JacobianPolicy::default(),
            noise: Default::default(),
            threads: 1,
        }
    }

    /// Chooses a stock stepper by one of the [`method_names`](stepper::method_names). The default
    /// is `auto`, or `rk4` if the step is fixed.
    pub fn method(self, name: &str) -> Self {
        Self { method: Method::Named(name.to_owned()), ..self }
    }

    /// Uses this stepper.
    pub fn stepper(self, stepper: impl Into<Box<dyn Stepper>>) -> Self {
        Self { method: Method::Given(stepper.into()), ..self }
    }

    /// Fixes the step. With 0, the default, it follows from the tolerances.
    ///
    /// A fixed step is still shortened to land on a target, and divided when an object rejects a
    /// point or Newton's method fails.
    pub fn step(mut self, size: f64) -> Self {
        self.limits.fixed = size;
        self
    }

    /// Ends the run with an error when an adaptive step would have to be shorter than this.
    pub fn min_step(mut self, size: f64) -> Self {
        self.limits.min = size;
        self
    }

    /// Keeps adaptive steps from growing past this.
    pub fn max_step(mut self, size: f64) -> Self {
        self.limits.max = size;
        self
    }

    /// Sets the relative and the absolute tolerance. The defaults are 1e-6 and 1e-9.
    pub fn tolerances(self, relative: f64, absolute: f64) -> Self {
        self.relative_tolerance(relative).absolute_tolerance(absolute)
    }

    /// Sets the relative tolerance alone.
    pub fn relative_tolerance(self, relative_tolerance: f64) -> Self {
        Self { relative_tolerance, ..self }
    }

    /// Sets the absolute tolerance alone.
    pub fn absolute_tolerance(self, absolute_tolerance: f64) -> Self {
        Self { absolute_tolerance, ..self }
    }

    /// Sets the tolerances of one state (`ball.Pos`) or of every state of a name (`Pos`). The
    /// first kind wins over the second, and both over the global ones.
    pub fn state_tolerances(mut self, state: &str, relative: f64, absolute: f64) -> Self {
        self.state_tolerances.push((state.to_owned(), relative, absolute));
        self
    }

    /// Chooses the norm of the error. The default is the root mean square.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Chooses where the blocks of the Jacobian come from. The default is hybrid.
    pub fn jacobian_policy(self, jacobian_policy: JacobianPolicy) -> Self {
        Self { jacobian_policy, ..self }
    }

    /// Chooses whether a cycle of wires with no state in it is refused, which is the default, or
    /// solved at every evaluation.
    pub fn algebraic_loops(mut self, algebraic_loops: AlgebraicLoops) -> Self {
        self.model.algebraic_loops = algebraic_loops;
        self
    }

    /// Lets a large model use up to this many threads, or with 0 one for each core. The default is
    /// 1. No result depends on it, and without the feature `parallel` nothing does.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets the time at which the run starts. The default is 0.
    pub fn start_time(self, start_time: f64) -> Self {
        Self { start_time, ..self }
    }

    /// Sets the seed of the noise. The default is 0.
    ///
    /// A source's path depends on the seed, the run number, the source's name and the step.
    pub fn seed(mut self, seed: u64) -> Self {
        self.noise.seed = seed;
        self
    }

    /// Sets the run number, which picks one of the seed's independent paths. The default is 0.
    pub fn run_number(mut self, run: u64) -> Self {
        self.noise.run = run;
        self
    }

    /// Turns the noise off, so that the model can run under a deterministic stepper. Each
    /// [random draw](crate::object::Random) then gives its mean.
    pub fn without_noise(mut self) -> Self {
        self.noise.is_off = true;
        self
    }

    /// Replaces one source's generator. Each step takes the next pair: the increment of W, and the
    /// mean over the step of W's change since its start. If that is not known, give half the increment.
    pub fn recorded_noise(mut self, source: &str, steps: Vec<[f64; 2]>) -> Self {
        self.noise.recordings.push((source.to_owned(), steps));
        self
    }

    /// Checks the wiring, runs the objects' set-up hooks and allocates all that steps need.
    ///
    /// # Errors
    ///
    /// - [`UnwiredInput`](crate::ErrorKind::UnwiredInput) if an input has no wire, constant or default.
    /// - [`AlgebraicLoop`](crate::ErrorKind::AlgebraicLoop) if an output depends on itself, unless loops are to be solved.
    /// - [`InitialConditions`](crate::ErrorKind::InitialConditions) if a state is left unset.
    /// - [`InvalidSetting`](crate::ErrorKind::InvalidSetting) if a step or a tolerance is out of range.
    /// - Others if the method is unknown or cannot integrate this model, if the constraints cannot be
    ///   met, or if an object's set-up hook fails.
    pub fn build(mut self) -> Result<Engine> {
        let stepper = match self.method {
            Method::Default => stepper::named(if self.limits.is_fixed() { "rk4" } else { "auto" })?,
            Method::Named(name) => stepper::named_among(&name, &self.own_methods)?,
            Method::Given(stepper) => stepper,
        };
        self.limits.check(&*stepper)?;
        check_time("start time", self.start_time)?;
        let tolerances = Tolerances::new(self.relative_tolerance, self.absolute_tolerance)?;

        self.model.stores.redraw_resources((self.noise.seed, self.noise.run));
        let (mut model, mut context) = compile(self.model, self.start_time, !self.noise.is_off)?;
        model.jacobian_policy = self.jacobian_policy;
        model.loops.small = tolerances.typical_size();
        let is_large = model.schedule.workspace_len >= FEWEST_SHARED_SIGNALS;
        let pool = (is_large && self.threads != 1).then(|| Pool::new(self.threads)).flatten();
        model.threads = pool.as_ref().map_or(1, Pool::count);
        let registry = &mut context.registry;
        registry.set_tolerances(tolerances);
        registry.set_norm(self.norm);
        for (state, relative, absolute) in &self.state_tolerances {
            registry.set_state_tolerances(state, Tolerances::new(*relative, *absolute)?)?;
        }
        context.noise.reseed(self.noise.seed, self.noise.run);
        for (source, steps) in self.noise.recordings {
            context.noise.record(&source, steps)?;
        }
        let capabilities = stepper.capabilities();
        model.check_noise(stepper.name(), capabilities)?;

        let initial = Initial {
            context: context.clone(),
            limits: self.limits,
            stepper: None,
            replacements: BTreeMap::new(),
        };
        let scratch =
            vec![0.0; model.geometry.curved().map(|(run, _)| run.states.len()).max().unwrap_or(0)];
        let start = (context.time, &context.registry, model.bounds.clone());
        let driver = StepDriver::new(stepper, self.limits, start, model.noise.places.len(), pool);
        let mut simulation = Simulation::new(Trajectory::new(Arc::new(model), context, driver));
        simulation.trajectory.prepare_for(capabilities)?;
        simulation.trajectory.begin()?;
        let Trajectory { context, evaluator, .. } = &simulation.trajectory;
        simulation.trajectory.equations().warn_of_mistakes(context.time, evaluator.signals());
        Ok(Engine { simulation, observers: ObserverSet::new(), initial, scratch })
    }
}

impl std::fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EngineBuilder").field("model", &self.model).finish_non_exhaustive()
    }
}
