//! Seeds, and the noise's part in a step.

use super::{Engine, EngineBuilder};
use crate::error::Result;
use crate::stepper::{Prober, Problem, StochasticDynamics};

/// What a builder has been told of the noise.
#[derive(Default)]
pub(super) struct NoiseSettings {
    pub seed: u64,
    pub run: u64,
    is_off: bool,
    recordings: Vec<(String, Vec<[f64; 2]>)>,
}

impl EngineBuilder {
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

    /// Turns the noise off, so that the model can run under a deterministic stepper.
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
}

impl Engine {
    /// The names of the Wiener processes, sorted.
    pub fn noise_sources(&self) -> &[String] {
        &self.system.sources().wiener.names
    }

    /// Goes on with the noise of another seed and run number, from the start of its path. After
    /// [`restore`](Self::restore), this gives a checkpoint another future.
    pub fn reseed(&mut self, seed: u64, run: u64) {
        self.system.wiener().reseed(seed, run);
    }

    pub(super) fn prepare_noise(&mut self, settings: NoiseSettings) -> Result<()> {
        if !settings.is_off {
            self.system.enable_noise()?;
        }
        self.original.seed = (settings.seed, settings.run);
        self.reseed(settings.seed, settings.run);
        settings
            .recordings
            .into_iter()
            .try_for_each(|(source, steps)| self.system.wiener().record(&source, steps))?;
        if self.has_noise() {
            self.prober = Prober::new(
                self.integration.end.rates.len(),
                self.system.sources().is_additive.len(),
            );
        }
        self.system.check_noise(self.stepper.name(), self.stepper.capabilities())
    }

    #[inline]
    pub(super) fn has_noise(&self) -> bool {
        !self.noise_sources().is_empty()
    }

    /// Draws the grid's cell, if the step that is about to be tried is its first.
    pub(super) fn begin_noisy_step(&mut self) -> Result<()> {
        let (time, size, steps) =
            (self.integration.start.time, self.sizer.limits.fixed, self.stats().steps);
        // Often at first, when states that start at zero take on values, and then at next to no cost.
        if steps == 0 || steps.is_power_of_two() || steps % 1024 == 0 {
            let method = (self.stepper.name(), self.stepper.capabilities().needs_diagonal_noise);
            let checked = self.prober.check(
                &mut Problem::new(&mut self.integration, &mut self.system),
                size,
                method,
            );
            checked.map_err(|setback| self.system.plan.explain(setback))?;
        }
        self.system.wiener().enter(time, self.sizer.keep_grid(time), size)
    }
}
