//! Checks, by probing, that the noise is what it was declared to be and what the method needs.

use crate::error::{Error, ErrorKind};
use crate::stepper::{Problem, Trial};

/// The vectors that a check of the noise works in.
#[derive(Clone, Default)]
pub(crate) struct NoiseCheck {
    displacement: Vec<f64>,
    tangents: [Vec<f64>; 2],
}

impl NoiseCheck {
    pub fn new(dimension: usize, noise_dimension: usize) -> Self {
        Self {
            displacement: vec![0.0; dimension],
            tangents: [(); 2].map(|()| vec![0.0; noise_dimension]),
        }
    }

    /// Probes around the start of a step of `size`.
    pub fn check(&mut self, problem: &mut Problem, size: f64, method: (&str, bool)) -> Trial<()> {
        let ((name, needs_diagonal), count) = (method, problem.noise_source_count());
        problem.begin_try(0.0, problem.time());
        problem.stochastic().start_tangents(&mut self.tangents[0])?;
        problem.start_rate(&mut self.displacement)?;
        self.displacement.iter_mut().for_each(|rate| *rate *= 0.01 * size);
        let reach = |source: usize| 0.01 * size.sqrt() * (1.0 + (source as f64 * 0.618).fract());
        if let Some(source) = self.first_moved(problem, false, reach, |problem, _, entry| {
            problem.sources().is_additive[entry]
        }) {
            let message =
                format!("the noise `{source}` is declared additive, but changes with the states");
            return Err(Error::new(ErrorKind::InvalidDeclaration, message)
                .with_help("declare it as Itô or Stratonovich noise")
                .into());
        }
        // Any two sources differ in some bit of their numbers.
        let bits = (0..usize::BITS).take_while(|&bit| needs_diagonal && 1 << bit < count);
        for (bit, side) in bits.flat_map(|bit| [(bit, 0), (bit, 1)]) {
            let is_pushed = |source: usize| (source >> bit) & 1 == side;
            self.displacement.fill(0.0);
            let weight = |source| f64::from(is_pushed(source)) * reach(source);
            if let Some(source) =
                self.first_moved(problem, true, weight, |_, source, _| !is_pushed(source))
            {
                let message = format!(
                    "the method `{name}` serves only diagonal noise, but another source changes the tangent of `{source}`"
                );
                return Err(Error::new(ErrorKind::Unsupported, message)
                    .with_help("use euler-maruyama or platen")
                    .into());
            }
        }
        Ok(())
    }

    /// The first source with a watched scalar that changes along these weights of the tangents.
    fn first_moved(
        &mut self,
        problem: &mut Problem,
        is_charted: bool,
        weight: impl Fn(usize) -> f64,
        is_watched: impl Fn(&Problem, usize, usize) -> bool,
    ) -> Option<String> {
        let [still, moved] = &mut self.tangents;
        problem.stochastic().add_all(still, weight, &mut self.displacement);
        // A point that the model refuses shows nothing.
        problem.stochastic().tangents_in(is_charted, 0.0, &self.displacement, moved).ok()?;
        let sources = problem.sources();
        let has_moved = |source: &usize| {
            let size =
                sources.rates.range(*source).map(|entry| still[entry].abs()).fold(0.0, f64::max);
            sources.rates.range(*source).any(|entry| {
                is_watched(problem, *source, entry)
                    && (moved[entry] - still[entry]).abs() > 1e-10 * size
            })
        };
        (0..sources.rates.len()).find(has_moved).map(|source| sources.names[source].clone())
    }
}
