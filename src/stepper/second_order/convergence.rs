//! HHT's two tests of Newton's convergence, and what they last measured.

use std::fmt;

use super::hht_settings::Settings;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Convergence {
    pub iterations: u32,
    /// The lengths of R and C.
    residuals: [f64; 2],
    /// The weighted root mean squares of Δa and Δλ.
    updates: [f64; 2],
    /// The last three lengths of Δa, the newest first.
    lengths: [f64; 3],
}

fn length(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

impl Convergence {
    pub fn note_residual(&mut self, forces: &[f64], violations: &[f64]) {
        self.iterations += 1;
        self.residuals = [length(forces), length(violations)];
    }

    /// Each part is (the update, the values at the start of the step, how many are in use).
    pub fn note_update(&mut self, settings: &Settings, parts: [(&[f64], &[f64], usize); 2]) {
        self.lengths = [length(parts[0].0), self.lengths[0], self.lengths[1]];
        for ((norm, (update, start, count)), absolute) in self
            .updates
            .iter_mut()
            .zip(parts)
            .zip([settings.state_tolerance, settings.multiplier_tolerance])
        {
            let scaled = update.iter().zip(start).map(|(update, start)| {
                update / (settings.relative_tolerance * start.abs() + absolute)
            });
            *norm =
                (scaled.map(|scaled| scaled * scaled).sum::<f64>() / count.max(1) as f64).sqrt();
        }
    }

    pub fn passes(&self, settings: &Settings) -> bool {
        self.residuals.iter().all(|&residual| residual < settings.state_tolerance)
            || self.updates.iter().all(|&update| update < 1.0)
    }

    pub fn is_finite(&self) -> bool {
        self.lengths[0].is_finite()
    }

    pub fn rate(&self) -> f64 {
        let [newest, middle, oldest] = self.lengths;
        Some((newest / middle).ln() / (middle / oldest).ln())
            .filter(|rate| self.iterations >= 3 && rate.is_finite())
            .unwrap_or(1.0)
    }

    pub fn report<'a>(&'a self, settings: &'a Settings) -> impl fmt::Display + 'a {
        Report(self, settings)
    }
}

struct Report<'a>(&'a Convergence, &'a Settings);

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Convergence {
            iterations,
            residuals: [forces, violations],
            updates: [states, multipliers],
            ..
        } = self.0;
        let Settings { relative_tolerance, state_tolerance, multiplier_tolerance, .. } = self.1;
        write!(
            f,
            "after {iterations} iterations |R| = {forces:.2e} and |C| = {violations:.2e}, against {state_tolerance:e}; "
        )?;
        write!(f, "|Δa| = {states:.2e} and |Δλ| = {multipliers:.2e}, against 1 ")?;
        write!(
            f,
            "(reltol {relative_tolerance:e}, abstolS {state_tolerance:e}, abstolL {multiplier_tolerance:e})"
        )
    }
}
