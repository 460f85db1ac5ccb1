//! The two ends of the step being taken, and what is known about them.

use super::stiffness::StiffnessWatch;
use super::{Dynamics, Stats, Trial};
use crate::linalg::threads::copy;
use crate::registry::{Buffer, ErrorScale, Geometry, StateRegistry, Tolerances};

pub(crate) struct Endpoint {
    pub time: f64,
    pub states: Vec<f64>,
    pub rates: Vec<f64>,
    pub rates_are_known: bool,
    /// The model's workspace holds the evaluation at this point.
    pub is_loaded: bool,
}

impl Endpoint {
    fn new(time: f64, registry: &StateRegistry) -> Self {
        Self {
            time,
            states: registry.buffer(Buffer::State).to_vec(),
            rates: vec![0.0; registry.buffer(Buffer::Derivative).len()],
            rates_are_known: false,
            is_loaded: false,
        }
    }

    pub fn forget(&mut self) {
        (self.rates_are_known, self.is_loaded) = (false, false);
    }

    /// Evaluates the model here, unless the workspace already holds that.
    fn load(
        &mut self,
        other: &mut Self,
        latest: f64,
        model: &mut dyn Dynamics,
        stats: &mut Stats,
    ) -> Trial<()> {
        if !self.is_loaded {
            other.is_loaded = false;
            self.rates_are_known = false;
            copy(&self.states, model.trial_states());
            stats.evaluations += 1;
            model.evaluate(self.time.min(latest), &mut self.rates)?;
            (self.rates_are_known, self.is_loaded) = (true, true);
        }
        Ok(())
    }
}

/// Between steps, `end` is the accepted state and `start` is where the last step began.
pub(crate) struct Integration {
    pub start: Endpoint,
    pub end: Endpoint,
    /// The step's length, which for a fixed step is exact while the two times are rounded.
    pub size: f64,
    /// The model is evaluated no later than this: just before the edge that the step ends on.
    pub latest: f64,
    pub is_adaptive: bool,
    pub is_retry: bool,
    /// The step may not get shorter.
    pub is_shortest: bool,
    pub watch: StiffnessWatch,
    pub is_proposed: bool,
    /// Some memory has been written since the last step, so its rates no longer hold.
    pub model_changed: bool,
    /// The rate scalar most to blame for the last rejection.
    pub culprit: Option<usize>,
    pub stats: Stats,
    pub geometry: Geometry,
    pub(super) scale: ErrorScale,
    pub(super) scale_is_current: bool,
    /// From `start` to `end`. Kept only if some state has a policy.
    pub(super) displacement: Vec<f64>,
    pub(super) scratch: Vec<f64>,
    /// Room for two states that have a policy.
    pub(super) point: Vec<f64>,
    pub(super) tolerances: Tolerances,
}

impl Integration {
    pub fn new(time: f64, registry: &StateRegistry) -> Self {
        let geometry = Geometry::new(registry);
        let dimension = registry.buffer(Buffer::Derivative).len();
        Self {
            start: Endpoint::new(time, registry),
            end: Endpoint::new(time, registry),
            size: 0.0,
            latest: f64::INFINITY,
            is_adaptive: true,
            is_retry: false,
            is_shortest: false,
            watch: StiffnessWatch::default(),
            is_proposed: false,
            model_changed: false,
            culprit: None,
            stats: Stats::default(),
            displacement: vec![0.0; if geometry.is_flat() { 0 } else { dimension }],
            scratch: vec![0.0; dimension],
            point: vec![
                0.0;
                geometry.curved().map(|(run, _)| 2 * run.states.len()).max().unwrap_or(0)
            ],
            geometry,
            scale: ErrorScale::new(registry),
            scale_is_current: false,
            tolerances: registry.tolerances(),
        }
    }

    pub fn adopt_tolerances(&mut self, registry: &StateRegistry) {
        (self.scale, self.tolerances) = (ErrorScale::new(registry), registry.tolerances());
    }

    /// The size below which the tolerances treat a value as small.
    pub fn typical_size(&self) -> f64 {
        (self.tolerances.absolute() / self.tolerances.relative()).clamp(1e-30, 1.0)
    }

    /// Makes the accepted state the start of a step. A second call undoes that.
    pub fn turn_over(&mut self) {
        std::mem::swap(&mut self.start, &mut self.end);
    }

    pub fn begin_try(&mut self, size: f64, end_time: f64) {
        (self.size, self.end.time) = (size, end_time);
        self.end.forget();
        (self.is_proposed, self.scale_is_current) = (false, false);
    }

    pub fn load_start(&mut self, model: &mut dyn Dynamics) -> Trial<()> {
        let loaded = self.start.load(&mut self.end, self.latest, model, &mut self.stats);
        loaded.map_err(|setback| setback.unavoidable())
    }

    pub fn load_end(&mut self, model: &mut dyn Dynamics) -> Trial<()> {
        self.end.load(&mut self.start, self.latest, model, &mut self.stats)
    }

    /// The states at a displacement from the start.
    pub fn retract(&self, displacement: &[f64], states: &mut [f64]) {
        self.geometry.retract(&self.start.states, displacement, states);
    }
}
