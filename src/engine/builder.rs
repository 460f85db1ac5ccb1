//! Settings that turn a model into an engine.

use super::Engine;
use super::events::Events;
use super::host::{Original, check_time};
use super::sizer::{Sizer, StepLimits};
use crate::error::Result;
use crate::linalg::threads::Pool;
use crate::model::{HookUsers, JacobianPolicy, Model};
use crate::object::Shadow;
use crate::object::store::StepHook;
use crate::registry::{Norm, Tolerances, unique_id};
use crate::stepper::{self, Integration, Stats, Stepper};

/// With fewer scalars in its signals, a model loses more by waking threads than they give.
const FEWEST_SHARED_SIGNALS: usize = 500_000;

enum Method {
    Default,
    Named(String),
    Given(Box<dyn Stepper>),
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
    pub(super) noise: super::noise::NoiseSettings,
    threads: usize,
}

impl EngineBuilder {
    pub(super) fn new(model: Model) -> Self {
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

    /// Lets a large model use up to this many threads, or with 0 one for each core. The default is
    /// 1. No result depends on it, and without the feature `parallel` nothing does.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets the time at which the run starts. The default is 0.
    pub fn start_time(self, start_time: f64) -> Self {
        Self { start_time, ..self }
    }

    /// Checks the wiring, runs the objects' set-up hooks and allocates all that steps need.
    pub fn build(self) -> Result<Engine> {
        let stepper = match self.method {
            Method::Default => stepper::named(if self.limits.is_fixed() { "rk4" } else { "auto" })?,
            Method::Named(name) => stepper::named_among(&name, &self.own_methods)?,
            Method::Given(stepper) => stepper,
        };
        self.limits.check(&*stepper)?;
        check_time("start time", self.start_time)?;
        let tolerances = Tolerances::new(self.relative_tolerance, self.absolute_tolerance)?;

        let (mut system, mut registry) = self.model.into_system(self.start_time)?;
        system.plan.jacobian_policy = self.jacobian_policy;
        let is_large = system.workspace.values.len() >= FEWEST_SHARED_SIGNALS;
        let pool = (is_large && self.threads != 1).then(|| Pool::new(self.threads)).flatten();
        system.plan.threads = pool.as_ref().map_or(1, Pool::count);
        registry.set_tolerances(tolerances);
        registry.set_norm(self.norm);
        for (state, relative, absolute) in &self.state_tolerances {
            registry.set_state_tolerances(state, Tolerances::new(*relative, *absolute)?)?;
        }
        let mut engine = Engine {
            id: unique_id(),
            integration: Integration::new(self.start_time, &registry),
            sizer: Sizer::new(self.limits, self.start_time),
            headway: Default::default(),
            pre_ode_users: HookUsers::new(StepHook::PreOde, &system.plan),
            accepted_step_users: HookUsers::new(StepHook::AcceptedStep, &system.plan),
            checks_ends: false,
            needs_restart: true,
            needs_assembly: true,
            has_last_step: false,
            stats_before_step: Stats::default(),
            last_step_stats: Stats::default(),
            observers: Vec::new(),
            sampled_at: None,
            restored_at: None,
            events: Events::new(&system.plan),
            drawing: None,
            prober: Default::default(),
            effects: Default::default(),
            inventory: Default::default(),
            shadow: Shadow::new(&system.plan.stores),
            probe: None,
            reread: Default::default(),
            spare: Default::default(),
            original: Original::new(&system, self.start_time, self.limits, tolerances),
            pool,
            stepper,
            system,
            registry,
        };
        engine.prepare_noise(self.noise)?;
        engine.prepare_for(engine.stepper.capabilities())?;
        engine.begin()?;
        Ok(engine)
    }
}

impl std::fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EngineBuilder").field("model", &self.model).finish_non_exhaustive()
    }
}
