//! Methods for models with noise, and the view of the model that they use.

mod methods;
mod platen;
mod roessler;
mod structure;
mod wiener;
mod work;

use std::ops::Range;

pub use methods::StochasticRk;
pub(crate) use structure::NoiseCheck;
pub(crate) use wiener::{Progress, Wiener};

use super::{Problem, Sources, Trial};

impl<'a> Problem<'a> {
    /// The number of Wiener processes.
    pub fn noise_source_count(&self) -> usize {
        self.sources().rates.len()
    }

    /// The number of scalars in a vector of noise tangents.
    pub fn noise_dimension(&self) -> usize {
        self.sources().rates.items().len()
    }

    /// The model as dx = f dt + Σ gₖ dWₖ.
    pub fn stochastic(&mut self) -> Stochastic<'_, 'a> {
        Stochastic(self)
    }

    fn sources(&self) -> &Sources {
        self.model.sources()
    }
}

/// A [`Problem`] as dx = f dt + Σ gₖ dWₖ.
///
/// A vector of *tangents* holds every gₖ, one after another, each with only the scalars that it
/// touches.
pub struct Stochastic<'p, 'a>(&'p mut Problem<'a>);

impl Stochastic<'_, '_> {
    /// Writes, for each source, its increment over this try and the mean over the try of its change
    /// since the start (∫∫ dW ds / h). Asking twice gives the same.
    pub fn increments(&mut self, increments: &mut [[f64; 2]]) {
        let wiener = self.0.model.wiener();
        wiener.draw(self.0.step.size);
        increments.copy_from_slice(&wiener.drawn);
    }

    /// Writes the tangents at the start of the step.
    pub fn start_tangents(&mut self, tangents: &mut [f64]) -> Trial<()> {
        let Problem { step, model, .. } = self.0;
        if tangents.is_empty() {
            return Ok(());
        }
        step.evaluate_start(*model)?;
        model.diffusion(step.start.time, None, tangents).map_err(|setback| setback.unavoidable())
    }

    /// Writes the tangents at a displacement, at `fraction` of the step.
    pub fn tangents(
        &mut self,
        fraction: f64,
        displacement: &[f64],
        tangents: &mut [f64],
    ) -> Trial<()> {
        self.tangents_in(true, fraction, displacement, tangents)
    }

    /// Where one source's scalars are in a vector of tangents.
    pub fn range(&self, source: usize) -> Range<usize> {
        self.0.sources().rates.range(source)
    }

    /// Adds `weight` times one source's tangent to a displacement.
    pub fn add(&self, tangents: &[f64], source: usize, weight: f64, displacement: &mut [f64]) {
        for (&rate, tangent) in
            self.0.sources().rates[source].iter().zip(&tangents[self.range(source)])
        {
            displacement[rate as usize] += weight * tangent;
        }
    }

    /// Adds every source's tangent, each times its `weight`.
    pub fn add_all(
        &self,
        tangents: &[f64],
        weight: impl Fn(usize) -> f64,
        displacement: &mut [f64],
    ) {
        (0..self.0.noise_source_count())
            .for_each(|source| self.add(tangents, source, weight(source), displacement));
    }

    fn tangents_in(
        &mut self,
        is_charted: bool,
        fraction: f64,
        displacement: &[f64],
        tangents: &mut [f64],
    ) -> Trial<()> {
        if tangents.is_empty() {
            return Ok(());
        }
        let time = self.0.time_at(fraction);
        let Problem { step, model, .. } = self.0;
        step.forget_evaluation();
        step.stats.evaluations += 1;
        step.retract(displacement, model.trial_states());
        model.evaluate_outputs(time)?;
        model.diffusion(time, is_charted.then_some((&step.start.states, displacement)), tangents)
    }
}
