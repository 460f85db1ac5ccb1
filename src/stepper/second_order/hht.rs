//! The method of Hilber, Hughes and Taylor (Earthquake Eng. Struct. Dyn. 5, 1977), at index 3.
//!
//! The unknown is the true acceleration ā, with M ā = f + Cqᵀλ at the end of the step. The
//! acceleration in Newmark's formulas is a⁺ = (1 + α) ā⁺ − α ā. For a constant mass that is HHT's
//! own equation, and for one that varies it keeps order 2 without a second evaluation (Arnold and
//! Brüls, Multibody Syst. Dyn. 18, 2007).

use serde::{Deserialize, Serialize};

use super::convergence::{ADAPTIVE_TOLERANCE, Convergence, is_close};
use super::hht_parameters::Settings;
use crate::archive::Archive;
use crate::error::{Number, Result};
use crate::stepper::control::StepControl;
use crate::stepper::implicit::is_factored_for;
use crate::stepper::{Capabilities, Cause, JacobianUpdate, Problem, Stepper, Trial, Verdict};

/// Iterations with a fresh matrix after which the joints' geometric stiffness is worth its cost.
const SLOW: u32 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct History {
    /// ā and λ at the accepted state.
    unknowns: Vec<f64>,
    /// How much they changed in the last step, and its length. None before the first.
    change: Vec<f64>,
    size: Option<f64>,
    /// The last step was a sliver, so those two are of the step before it.
    after_sliver: bool,
    /// That change was much like the one before, so Newton starts from one more like it.
    is_smooth: bool,
    successes: u32,
    /// The step that the matrix is for.
    factored_for: Option<f64>,
    /// For how many more steps the matrix has the geometric stiffness.
    geometric_steps: u32,
    control: StepControl,
}

/// HHT: an implicit method of order 2 for mechanics, which keeps constraints at the position level
/// and damps what is too fast for its step.
///
/// With a fixed step, that is the longest: step control shortens it when Newton fails and lets it
/// grow back. Without one, the step follows an estimate of the error and the engine's tolerances.
#[doc(alias("Hilber-Hughes-Taylor", "Newmark"))]
#[derive(Clone, Debug, Default)]
pub struct Hht {
    pub(super) settings: Settings,
    history: History,
    convergence: Convergence,
    /// The last attempt's unknowns, and what puts its start velocities on the constraints.
    unknowns: Vec<f64>,
    correction: Vec<f64>,
    /// The last change, scaled to this step.
    lag: Vec<f64>,
    /// The unknowns that go with the dense output in the middle of the step.
    middle_unknowns: Vec<f64>,
    start_rate: Vec<f64>,
    /// The part of the displacement that does not depend on the unknowns.
    known: Vec<f64>,
    displacement: Vec<f64>,
    work: Vec<f64>,
    /// How far each scalar bends off its chord, if the error was estimated.
    bend: Vec<f64>,
    error: Vec<f64>,
    successes: u32,
}

impl Hht {
    /// The accelerations of Newmark's formulas after the last step, laid out like the registry's
    /// derivatives. They lag the true ones by −α steps.
    pub fn accelerations(&self) -> Vec<f64> {
        let history = self.history.unknowns.iter().zip(&self.history.change).take(self.known.len());
        history.map(|(unknown, change)| unknown + self.settings.alpha * change).collect()
    }

    /// The multipliers after the last step, in the order of the registry's objects.
    pub fn multipliers(&self) -> &[f64] {
        &self.history.unknowns[self.known.len()..]
    }

    /// The order at which the last Newton solve converged: ln(dₖ/dₖ₋₁) / ln(dₖ₋₁/dₖ₋₂), where d is the
    /// length of Δa. It is 1 before the third iteration.
    pub fn convergence_rate(&self) -> f64 {
        self.convergence.rate()
    }

    /// The norms and tolerances of the convergence tests, at the last iteration: Chrono's two at a
    /// fixed step, and otherwise the one against the engine's tolerances.
    pub fn convergence_report(&self) -> String {
        self.convergence.report(&self.settings).to_string()
    }

    /// Readies what does not change while Newton iterates.
    fn begin(&mut self, problem: &mut Problem) -> Trial<()> {
        let is_projected = !self.keeps_constraints();
        let (Settings { alpha, gamma, beta, .. }, size, history) =
            (self.settings, problem.step_size(), &mut self.history);
        let ratio = history.size.map_or(f64::INFINITY, |last| size / last);
        let is_constrained = problem.constraint_count() > 0;
        // After a very short step the multipliers are mostly rounding, and the change says nothing.
        let is_fresh = history.after_sliver
            || ratio > 10.0
            || problem.step.model_changed
            || (is_constrained && is_projected);
        if is_fresh {
            problem.second_order().start_unknowns(&mut history.unknowns)?;
        }
        let scale = if ratio > 10.0 { 0.0 } else { ratio };
        self.lag.iter_mut().zip(&history.change).for_each(|(lag, change)| *lag = scale * change);
        // A much shorter step would turn the velocities' small violation into a large force.
        self.correction.fill(0.0);
        if is_constrained && ratio < 0.45 {
            problem.second_order().velocity_correction(&mut self.correction)?;
        }
        problem.start_velocities(&mut self.start_rate);
        let newmark = |index: usize| history.unknowns[index] + alpha * self.lag[index];
        self.known.fill(0.0);
        let starts = history.unknowns.iter().zip(&self.lag).zip(&self.correction);
        for (further, ((start, lag), correction)) in self.displacement.iter_mut().zip(starts) {
            *further = correction + size * (1.0 - gamma) * (start + alpha * lag);
        }
        let (start_rate, known, further) =
            (&mut self.start_rate[..], &mut self.known[..], &mut self.displacement[..]);
        for pair in problem.pairs() {
            start_rate[pair.position] += self.correction[pair.velocity];
            known[pair.position] = size * start_rate[pair.position];
            further[pair.position] = size * size * (0.5 - beta) * newmark(pair.velocity);
        }
        problem.compose(&mut self.known, &self.displacement);
        Ok(())
    }

    /// The displacement that the unknowns give. Its three parts are applied in turn, which is far
    /// more accurate for a fast spin than their sum.
    fn displace(&mut self, problem: &mut Problem) {
        let (Settings { alpha, gamma, beta, .. }, size, dimension) =
            (self.settings, problem.step_size(), problem.dimension());
        for ((further, new), old) in
            self.work.iter_mut().zip(&self.unknowns).zip(&self.history.unknowns)
        {
            *further = size * gamma * ((1.0 + alpha) * new - alpha * old);
        }
        let (further, per_speed) = (&mut self.work[..], size * beta / gamma);
        for pair in problem.pairs() {
            further[pair.position] = per_speed * further[pair.velocity];
        }
        self.displacement.copy_from_slice(&self.known);
        problem.compose(&mut self.displacement, &self.work[..dimension]);
    }

    /// The change of ā for a change of the velocity.
    fn per_velocity(&self, size: f64) -> f64 {
        ((1.0 + self.settings.alpha) * self.settings.gamma * size).recip()
    }

    /// Runs Newton's method with Chrono's convergence tests, and says whether it converged.
    fn iterate(&mut self, problem: &mut Problem, mut renews: bool) -> Trial<bool> {
        let (settings, size, dimension) = (self.settings, problem.step_size(), problem.dimension());
        let (per_velocity, position) =
            (self.per_velocity(size), size * settings.beta / settings.gamma);
        let trend = f64::from(self.history.is_smooth && !problem.is_retry());
        for ((guess, start), lag) in
            self.unknowns.iter_mut().zip(&self.history.unknowns).zip(&self.lag)
        {
            *guess = start + trend * lag;
        }
        self.convergence = Convergence::default();
        self.displace(problem);
        loop {
            let mut model = problem.second_order();
            // That pass differences less finely, so it is not for the iterations that finish.
            let shares_pass = renews && self.convergence.iterations == 0;
            model.residual_before(
                shares_pass,
                1.0,
                &self.displacement,
                &self.unknowns,
                &mut self.work,
            )?;
            // As in Chrono, a speed's violation counts by how far it moves the positions.
            let violation = model.violation(&self.work[dimension..], position)?;
            self.convergence.note_residual(&self.work[..dimension], violation);
            if std::mem::replace(
                &mut renews,
                settings.jacobian_update == JacobianUpdate::EveryIteration,
            ) {
                self.history.factored_for = None;
                model.update_matrix(1.0, &self.unknowns, self.history.geometric_steps > 0)?;
                model.factor(per_velocity, position)?;
                self.history.factored_for = Some(size);
            }
            model.solve(&mut self.work)?;
            problem.step.stats.newton_iterations += 1;

            self.error.copy_from_slice(&self.work[..dimension]);
            self.work[..dimension].iter_mut().for_each(|update| *update *= per_velocity);
            self.unknowns
                .iter_mut()
                .zip(&self.work)
                .for_each(|(unknown, update)| *unknown += update);
            let (updates, starts) =
                (self.work.split_at(dimension), self.history.unknowns.split_at(dimension));
            let parts = [
                (updates.0, starts.0, dimension - problem.pairs().len()),
                (updates.1, starts.1, updates.1.len()),
            ];
            self.convergence.note_update(&settings, parts);
            self.displace(problem);
            let has_converged = self.has_converged(problem, position);
            log::trace!("at t = {} {}", Number(problem.time()), self.convergence.report(&settings));
            let is_finite = self.convergence.is_finite();
            if is_finite && has_converged {
                return Ok(true);
            }
            if self.convergence.iterations >= settings.max_iterations || !is_finite {
                problem.step.stats.newton_failures += 1;
                problem.norm(&self.error);
                problem.blame(&self.error);
                return Ok(false);
            }
        }
    }

    /// Judges the last update, which is in `error`. The positions move by `position` times the
    /// velocities' change. No iteration can better an update that is within their rounding.
    fn has_converged(&mut self, problem: &mut Problem, position: f64) -> bool {
        if !problem.is_adaptive() && self.convergence.passes(&self.settings) {
            return true;
        }
        for pair in problem.pairs() {
            self.error[pair.position] = position * self.error[pair.velocity];
        }
        let mut passes = |error: &[f64], problem: &mut Problem| {
            let update =
                problem.is_adaptive().then(|| problem.update_norm(error, &self.displacement));
            self.convergence.adaptive_update = update;
            update.is_some_and(|update| update <= ADAPTIVE_TOLERANCE)
        };
        if passes(&self.error, problem) {
            return true;
        }
        let sizes = &mut self.work[..problem.dimension()];
        problem.step.geometry.sizes(&problem.step.start.states, sizes);
        sizes.iter_mut().zip(&self.displacement).for_each(|(size, moved)| *size += moved.abs());
        let reach =
            problem.pairs().iter().fold(0.0, |reach: f64, pair| reach.max(sizes[pair.position]));
        let is_rounding = |update: f64, size: f64| update.abs() <= 32.0 * f64::EPSILON * size;
        if !problem.pairs().iter().all(|pair| is_rounding(self.error[pair.position], reach)) {
            return false;
        }
        for pair in problem.pairs() {
            (self.error[pair.position], self.error[pair.velocity]) = (0.0, 0.0);
        }
        self.error.iter().zip(&*sizes).all(|(&update, &size)| is_rounding(update, size))
            || passes(&self.error, problem)
    }

    /// The leading error terms, from the first and second differences of ā, without what is stiff.
    fn estimate(&mut self, problem: &mut Problem) -> Trial<f64> {
        let (Settings { alpha, gamma, beta, .. }, size) = (self.settings, problem.step_size());
        let weights = [self.per_velocity(size), size * beta / gamma];
        for (lags, out) in [(0.0, &mut self.bend), (1.0, &mut self.error)] {
            for (index, out) in out.iter_mut().enumerate() {
                *out = size
                    * (self.unknowns[index]
                        - self.history.unknowns[index]
                        - lags * self.lag[index]);
            }
            problem.second_order().filter(weights, out, &mut self.work)?;
        }
        for (error, first) in self.error.iter_mut().zip(&self.bend) {
            *error = (1.0 / 12.0 - alpha * (1.0 - gamma)) * *error + (gamma - 0.5 + alpha) * first;
        }
        for pair in problem.pairs() {
            self.error[pair.position] = (beta + 0.5 * alpha - 1.0 / 6.0).abs().max(1.0 / 24.0)
                * size
                * self.bend[pair.velocity];
            self.bend[pair.position] = 0.0;
            // At index 3 a second difference of ā is mostly the ringing of earlier step changes,
            // so the position's estimate counts for both.
            if problem.constraint_count() > 0 {
                self.error[pair.position] *= 2.0;
                self.error[pair.velocity] = 0.0;
            }
        }
        Ok(problem.error_norm(&self.error))
    }

    /// The error of dense output in the middle of the step, from Newton's update there.
    fn dense_error(&mut self, problem: &mut Problem) -> Trial<f64> {
        let (size, dimension) = (problem.step_size(), problem.dimension());
        let mut middle = std::mem::take(&mut self.error);
        self.write_dense(problem, 0.5, &mut middle);
        self.error = middle;
        let (slopes, multipliers) = self.middle_unknowns.split_at_mut(dimension);
        slopes.iter_mut().zip(&self.displacement).for_each(|(slope, whole)| *slope = whole / size);
        let ends = self.unknowns[dimension..].iter().zip(&self.history.unknowns[dimension..]);
        multipliers
            .iter_mut()
            .zip(ends)
            .for_each(|(middle, (end, start))| *middle = 0.5 * (start + end));
        let mut model = problem.second_order();
        match model.residual(0.5, &self.error, &self.middle_unknowns, &mut self.work) {
            Err(setback) if !setback.is_fatal() => return Ok(0.0),
            other => other?,
        }
        model.solve(&mut self.work)?;
        let per_speed = size * self.settings.beta / self.settings.gamma;
        for pair in problem.pairs() {
            self.work[pair.position] = per_speed * self.work[pair.velocity];
            // At index 3 the velocities ring about the constraints, and the positions count for both.
            if problem.constraint_count() > 0 {
                self.work[pair.velocity] = 0.0;
            }
        }
        Ok(problem.weigh_dense_error(&self.work[..dimension]))
    }

    fn write_dense(&self, problem: &Problem, fraction: f64, out: &mut [f64]) {
        super::interpolate(problem, &self.displacement, &self.start_rate, fraction, out);
        for (out, bend) in out.iter_mut().zip(&self.bend) {
            *out -= 0.5 * fraction * (1.0 - fraction) * bend;
        }
    }

    /// Writes to `work` about how far the step goes, with all the turns that composing drops.
    fn write_sweep(&mut self, problem: &Problem) {
        let size = problem.step_size();
        self.work.iter_mut().zip(&self.unknowns).for_each(|(sweep, rate)| *sweep = size * rate);
        for pair in problem.pairs() {
            self.work[pair.position] =
                size * (self.start_rate[pair.position] + 0.5 * self.displacement[pair.velocity]);
        }
    }

    /// Without damping, the multipliers ring unless the engine projects each step.
    fn keeps_constraints(&self) -> bool {
        self.settings.gamma > 0.5
    }

    /// What to do when Newton has failed with a fresh matrix.
    fn give_up(&self, problem: &mut Problem) -> Trial<Option<Verdict>> {
        let (settings, size) = (&self.settings, problem.step_size());
        if settings.step_control && size * settings.decrease_factor >= settings.min_step {
            return Ok(Some(Verdict::reject(settings.decrease_factor)));
        }
        let report = self.convergence.report(settings);
        if settings.step_control || !settings.accept_terminated || !self.convergence.is_finite() {
            let report = format!("Newton did not converge in a step of {}: {report}", Number(size));
            return Err(
                Cause::NoConvergence { report, rate: problem.step.culprit.unwrap_or(0) }.into()
            );
        }
        problem.step.stats.terminated_solves += 1;
        if problem.step.stats.terminated_solves == 1 {
            log::warn!(
                "at t = {} Newton did not converge, and such steps are used and counted: {report}",
                Number(problem.time())
            );
        }
        Ok(None)
    }
}

impl Stepper for Hht {
    fn name(&self) -> &str {
        if self.settings.is_newmark { "newmark" } else { "hht" }
    }

    fn capabilities(&self) -> Capabilities {
        let order = if self.settings.is_newmark && self.settings.gamma != 0.5 { 1 } else { 2 };
        let capabilities = Capabilities::of_order(order).adaptive().implicit().second_order();
        if self.keeps_constraints() { capabilities.keeping_constraints() } else { capabilities }
    }

    fn restart(&mut self, problem: &Problem) {
        problem.size_buffers([&mut self.correction, &mut self.start_rate, &mut self.known]);
        problem.size_buffers([&mut self.displacement, &mut self.bend, &mut self.error]);
        let History { mut unknowns, mut change, .. } = std::mem::take(&mut self.history);
        for vector in [
            &mut unknowns,
            &mut change,
            &mut self.unknowns,
            &mut self.lag,
            &mut self.middle_unknowns,
            &mut self.work,
        ] {
            vector.clear();
            vector.resize(problem.dimension() + problem.constraint_count(), 0.0);
        }
        self.history = History { unknowns, change, ..History::default() };
        self.bend.fill(0.0);
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let (settings, size) = (self.settings, problem.step_size());
        self.begin(problem)?;
        let is_factored = is_factored_for(self.history.factored_for, size);
        let is_kept =
            matches!(settings.jacobian_update, JacobianUpdate::Never | JacobianUpdate::Automatic);
        let mut renews = !(is_factored && is_kept);
        let has_converged = loop {
            let has_converged = self.iterate(problem, renews)?;
            let was_geometric = self.history.geometric_steps > 0;
            if renews
                && !was_geometric
                && problem.constraint_count() > 0
                && self.convergence.iterations >= SLOW
            {
                self.history.geometric_steps = 50;
            }
            let can_improve = !renews || (!was_geometric && self.history.geometric_steps > 0);
            if has_converged
                || !settings.step_control
                || !can_improve
                || settings.jacobian_update == JacobianUpdate::Never
            {
                break has_converged;
            }
            renews = true;
        };
        if !has_converged {
            self.history.successes = 0;
            if settings.jacobian_update == JacobianUpdate::Automatic {
                self.history.factored_for = None;
            }
            if let Some(rejection) = self.give_up(problem)? {
                return Ok(rejection);
            }
        }
        problem.propose(&self.displacement)?;
        if problem.is_adaptive() {
            let mut error = self.estimate(problem)?;
            if error <= 1.0 {
                error = error.max(self.dense_error(problem)?);
            }
            let power = f64::from(self.capabilities().order + 1);
            let verdict = self.history.control.pi_control(error, power, problem.is_retry());
            // Each change of the step makes the multipliers ring a little, so small ones wait and
            // the others leave a margin.
            let verdict = match verdict.factor {
                Some(0.95..1.25) if verdict.is_accepted => Verdict::accept_and_scale(1.0),
                Some(factor) if verdict.is_accepted => {
                    Verdict::accept_and_scale((0.85 * factor).min(4.0))
                }
                _ => verdict,
            };
            self.write_sweep(problem);
            return Ok(problem.keep_unwrapped(verdict, &self.work[..problem.dimension()], 1));
        }
        let is_success =
            has_converged && self.convergence.iterations <= settings.successful_iterations;
        self.successes = if is_success { self.history.successes + 1 } else { 0 };
        if self.successes < settings.successful_steps && settings.step_control {
            return Ok(Verdict::accept_and_scale(1.0));
        }
        self.successes = 0;
        Ok(Verdict::accept_and_scale(settings.increase_factor))
    }

    fn accepted(&mut self, problem: &mut Problem) {
        let history = &mut self.history;
        history.after_sliver = !history.after_sliver
            && history.size.is_some_and(|last| problem.step_size() < 0.1 * last);
        if !history.after_sliver {
            for ((change, new), old) in
                history.change.iter_mut().zip(&self.unknowns).zip(&history.unknowns)
            {
                *change = new - old;
            }
            let dimension = problem.dimension();
            history.is_smooth = is_close(&history.change[..dimension], &self.lag[..dimension]);
            history.size = Some(problem.step_size());
        }
        std::mem::swap(&mut history.unknowns, &mut self.unknowns);
        history.successes = self.successes;
        history.geometric_steps = history.geometric_steps.saturating_sub(1);
        history.control.accepted();
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        self.write_dense(problem, fraction, out);
        Ok(())
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&self.history)
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        self.history = history.read()?;
        problem.check_loaded(
            [self.history.unknowns.len(), self.history.change.len()] == [self.work.len(); 2],
            [],
        )
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
