//! Switches between an explicit and an implicit method as the model's stiffness changes.

use serde::{Deserialize, Serialize};

use super::work_meter::WorkMeter;
use super::{
    Bdf, Capabilities, ExplicitRk, MatrixCost, NewtonSettings, Problem, Radau, Rodas, Stepper,
    Trial, Verdict,
};
use crate::archive::Archive;
use crate::error::{Number, Result};
use crate::stepper::settings::{OnlyNewton, serde_by_settings};

/// Thresholds on the step size times the largest eigenvalue. The explicit method of order 5 is
/// stable up to 3.3 on the real axis and less near the imaginary one, and that of order 8 up to 6.
const HELD_BACK: f64 = 1.5;
const HELD_BACK_AT_HIGH_ORDER: f64 = 4.0;
/// An implicit step costs several explicit ones, so it must be longer than this to pay.
const WORTHWHILE: f64 = 6.0;
/// The same for `radau9` against `dop853`, once its step has had time to grow.
const WORTHWHILE_AT_HIGH_ORDER: f64 = 12.0;

/// The same for `bdf`, whose steps cost less, and start short.
const WORTHWHILE_FOR_BDF: f64 = 1.5;
/// A failure of Newton's method brings a Jacobian, factors and shorter steps. Unless those cost
/// little, that is as much as so many steps. Tuned on mooring lines that touch the bed.
const FAILURE_COST: f64 = 12.0;

/// The loosest relative tolerances at which the high orders pay: in general, and for Radau where
/// factors cost little.
const TIGHT: f64 = 1e-5;
const TIGHT_WITH_CHEAP_FACTORS: f64 = 1e-4;

/// A try that Newton's failure rejects adds this to a score, and any other implicit try takes 1
/// off. The score thus rises only while over a quarter fail.
const FAILURE_SCORE: u32 = 3;
/// At this score Radau is left. A sharp transient does not last so long.
const FAILING: u32 = 90;

/// Tries between two looks at the stiffness. The interval doubles while nothing changes.
const FIRST_INTERVAL: u32 = 12;
const LONGEST_INTERVAL: u32 = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Choice {
    Dopri5,
    Dop853,
    Rodas,
    Radau5,
    Radau9,
    Bdf,
}

impl Choice {
    fn is_implicit(self) -> bool {
        !matches!(self, Self::Dopri5 | Self::Dop853)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mode {
    choice: Choice,
    /// The model is too large for a Jacobian.
    is_explicit_for_good: bool,
    /// As it was at the last change to implicit steps.
    cost: MatrixCost,
    interval: u32,
    countdown: u32,
    /// How long to stay explicit after the implicit method has not paid.
    patience: u32,
    /// The size that the last try advised.
    advice: f64,
    /// Since the last look: 1 for each retry, and 2 for each step that was cut short from outside.
    hindrances: u32,
    /// How often Newton has failed since the last look.
    #[serde(default)]
    failures: u32,
    /// Each would make BDF start again from order 1.
    has_jumps: bool,
    /// See [`FAILURE_SCORE`].
    #[serde(default)]
    failure_score: u32,
    /// Newton has kept failing in Radau's coupled stages, and BDF's one stage is to be used.
    #[serde(default)]
    avoids_radau: bool,
    /// The longest implicit step so far.
    #[serde(default)]
    longest_implicit_step: f64,
    /// It decides for a model with constraints.
    #[serde(default)]
    meter: WorkMeter,
}

impl Default for Mode {
    fn default() -> Self {
        let interval = FIRST_INTERVAL;
        Self {
            choice: Choice::Dopri5,
            is_explicit_for_good: false,
            cost: MatrixCost::default(),
            interval,
            countdown: interval,
            patience: interval,
            advice: 0.0,
            hindrances: 0,
            failures: 0,
            has_jumps: false,
            failure_score: 0,
            avoids_radau: false,
            longest_implicit_step: 0.0,
            meter: WorkMeter::default(),
        }
    }
}

impl Mode {
    /// A high order pays only in long steps, which edges and frequent targets do not allow.
    fn is_unhindered(&self) -> bool {
        let is_high_order = matches!(self.choice, Choice::Dop853 | Choice::Radau9 | Choice::Bdf);
        let most = if is_high_order { 0.45 } else { 0.25 } * f64::from(self.interval);
        f64::from(self.hindrances) <= most
    }

    fn best_explicit(&self, problem: &Problem) -> Choice {
        let is_tight = problem.step.tolerances.relative() <= TIGHT;
        if is_tight && self.is_unhindered() { Choice::Dop853 } else { Choice::Dopri5 }
    }

    fn best_implicit(&self, problem: &mut Problem) -> Trial<Choice> {
        let (tolerance, is_costly) =
            (problem.step.tolerances.relative(), self.cost == MatrixCost::High);
        let tight = if is_costly { TIGHT } else { TIGHT_WITH_CHEAP_FACTORS };
        let may_take_bdf = is_costly && !self.has_jumps;
        Ok(match self.cost {
            _ if self.avoids_radau => Choice::Bdf,
            MatrixCost::Slight if tolerance > tight => Choice::Rodas,
            _ if may_take_bdf && problem.model.prepare_matrix()?.is_diffusive() => Choice::Bdf,
            _ if tolerance <= tight && self.is_unhindered() => Choice::Radau9,
            _ => Choice::Radau5,
        })
    }
}

/// The default method. It starts with Dormand-Prince 5(4), changes to an implicit method when
/// stability limits the step, and changes back when that no longer pays.
///
/// | The steps are | It takes |
/// |---|---|
/// | Explicit | `dopri5`, or at tight tolerances `dop853` |
/// | Implicit, at loose tolerances on a few states with Jacobian hooks | `rodas` |
/// | Implicit, on a large model that only diffuses and never jumps | `bdf` |
/// | Implicit, where Newton keeps failing under Radau | `bdf` |
/// | Implicit otherwise | `radau5`, or at tight tolerances `radau9` |
///
/// Its first step with each implicit method allocates.
#[derive(Clone, Debug)]
pub struct Auto {
    explicit: ExplicitRk,
    radau: Radau,
    rodas: Rodas,
    bdf: Option<Box<Bdf>>,
    mode: Mode,
}

impl Default for Auto {
    fn default() -> Self {
        Self::new()
    }
}

impl Auto {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self {
            explicit: ExplicitRk::dopri5().unwatched(),
            radau: Radau::radau5(),
            rodas: Rodas::new(),
            bdf: None,
            mode: Mode::default(),
        }
    }

    /// Changes the settings of Newton's method in the implicit steps.
    #[must_use]
    pub fn with_newton(self, settings: NewtonSettings) -> Self {
        Self { radau: self.radau.with_newton(settings), bdf: None, ..self }
    }

    /// Whether the last step was implicit.
    pub fn is_implicit(&self) -> bool {
        self.mode.choice.is_implicit()
    }

    /// The name of the method that took the last step.
    pub fn method_in_use(&self) -> &'static str {
        match self.mode.choice {
            Choice::Dopri5 => "dopri5",
            Choice::Dop853 => "dop853",
            Choice::Rodas => "rodas",
            Choice::Radau5 => "radau5",
            Choice::Radau9 => "radau9",
            Choice::Bdf => "bdf",
        }
    }

    fn active(&mut self) -> &mut dyn Stepper {
        match self.mode.choice {
            Choice::Dopri5 | Choice::Dop853 => &mut self.explicit,
            Choice::Radau5 | Choice::Radau9 => &mut self.radau,
            Choice::Rodas => &mut self.rodas,
            Choice::Bdf => {
                let make = || Box::new(Bdf::new().with_newton(self.radau.newton_settings()));
                &mut **self.bdf.get_or_insert_with(make)
            }
        }
    }

    fn restart_active(&mut self, problem: &Problem) {
        match self.mode.choice {
            Choice::Dopri5 => self.explicit.adopt(ExplicitRk::dopri5()),
            Choice::Dop853 => self.explicit.adopt(ExplicitRk::dop853()),
            choice => self.radau.set_high_order(choice == Choice::Radau9),
        }
        self.active().restart(problem);
    }

    /// Whether to go from explicit steps to implicit ones, or back.
    fn changes_kind(&mut self, problem: &mut Problem, is_forced: bool) -> Trial<bool> {
        let ((direction, image), mode) = (self.explicit.spare(), &mut self.mode);
        let is_strict = mode.choice == Choice::Radau9
            && mode.interval > FIRST_INTERVAL
            && mode.best_explicit(problem) == Choice::Dop853;
        let failure_rate = f64::from(mode.failures) / f64::from(mode.interval);
        let waste =
            1.0 + if mode.cost == MatrixCost::Slight { 0.0 } else { FAILURE_COST * failure_rate };
        let is_metered = !is_forced && problem.constraint_count() > 0;
        let changes =
            problem.stiffness(direction, image)?.is_some_and(|stiffness| match mode.choice {
                Choice::Dopri5 if is_metered => {
                    mode.meter.tries_implicit(problem, stiffness, HELD_BACK)
                }
                Choice::Dop853 if is_metered => {
                    mode.meter.tries_implicit(problem, stiffness, HELD_BACK_AT_HIGH_ORDER)
                }
                _ if is_metered => mode.meter.leaves_implicit(problem, stiffness),
                Choice::Dopri5 => stiffness > HELD_BACK,
                Choice::Dop853 => stiffness > HELD_BACK_AT_HIGH_ORDER,
                _ if is_forced => stiffness < 0.5 * HELD_BACK,
                // What defeats Newton is a kink or a root, along which explicit steps would crawl.
                _ if mode.failure_score > FAILING / 3 => false,
                Choice::Bdf => stiffness < waste * WORTHWHILE_FOR_BDF,
                _ if is_strict => stiffness < waste * WORTHWHILE_AT_HIGH_ORDER,
                _ => stiffness < waste * WORTHWHILE,
            });
        let crawls = mode.avoids_radau && 1e3 * problem.step_size() < mode.longest_implicit_step;
        let changes = changes || (crawls && !mode.choice.is_implicit());
        if !changes || mode.choice.is_implicit() {
            return Ok(changes);
        }
        if let Err(error) = problem.model.prepare_matrix() {
            log::warn!("the model is stiff, but `auto` must stay explicit: {error}");
            mode.is_explicit_for_good = true;
            return Ok(false);
        }
        if !is_forced {
            problem.update_jacobian()?;
            mode.cost = problem.model.matrix_cost();
        }
        Ok(true)
    }

    fn reconsider(&mut self, problem: &mut Problem) -> Trial<()> {
        // A step that cannot shrink must be stable; one that adapts need only pay.
        let is_forced = !problem.is_adaptive() || problem.step.is_shortest;
        let (was_implicit, changes) = (self.is_implicit(), self.changes_kind(problem, is_forced)?);
        let mode = &mut self.mode;
        mode.avoids_radau |= mode.failure_score >= FAILING;
        let choice = match (was_implicit != changes, is_forced) {
            (false, true) => Choice::Dopri5,
            (false, false) => mode.best_explicit(problem),
            (true, true) => Choice::Radau5,
            (true, false) => mode.best_implicit(problem)?,
        };
        mode.interval = match (changes, was_implicit) {
            (false, _) => (2 * mode.interval).min(LONGEST_INTERVAL.max(mode.patience)),
            (true, false) => FIRST_INTERVAL,
            (true, true) => {
                // A fast transient after a jump is short, and the long steps will be back.
                let trial = if problem.constraint_count() > 0 { 4 } else { 2 } * FIRST_INTERVAL;
                let has_paid =
                    mode.interval > trial || mode.longest_implicit_step > 1e3 * problem.step_size();
                mode.patience =
                    if has_paid { FIRST_INTERVAL } else { (3 * mode.patience).min(4096) };
                mode.patience
            }
        };
        (mode.countdown, mode.hindrances, mode.failures) = (mode.interval, 0, 0);
        if std::mem::replace(&mut mode.choice, choice) != choice {
            self.restart_active(problem);
            log::debug!(
                "at t = {} `auto` changes to `{}`",
                Number(problem.time()),
                self.method_in_use()
            );
        }
        Ok(())
    }
}

serde_by_settings!(
    Auto,
    OnlyNewton,
    |auto| OnlyNewton { newton: auto.radau.newton_settings() },
    |settings| Ok(Self::new().with_newton(settings.newton))
);

impl Stepper for Auto {
    fn name(&self) -> &str {
        "auto"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(5).adaptive()
    }

    fn restart(&mut self, problem: &Problem) {
        // A jump seldom changes the stiffness, and frequent ones would keep it from being found.
        if problem.step.stats.steps == 0 {
            self.mode = Mode::default();
        } else {
            self.mode.has_jumps = true;
        }
        self.mode.choice = match self.mode.choice {
            Choice::Dop853 if !problem.is_adaptive() => Choice::Dopri5,
            Choice::Radau9 | Choice::Rodas if !problem.is_adaptive() => Choice::Radau5,
            Choice::Bdf => Choice::Radau5,
            choice => choice,
        };
        // The higher order needs the most buffers, and a change to it must not allocate.
        self.explicit.adopt(if problem.is_adaptive() {
            ExplicitRk::dop853()
        } else {
            ExplicitRk::dopri5()
        });
        self.explicit.restart(problem);
        self.restart_active(problem);
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        self.mode.countdown = self.mode.countdown.saturating_sub(1);
        let is_cut_short = problem.step_size() < 0.7 * self.mode.advice;
        let hindrance = if problem.is_retry() { 1 } else { 2 * u32::from(is_cut_short) };
        self.mode.hindrances = self.mode.hindrances.saturating_add(hindrance);
        let cannot_wait =
            !self.is_implicit() && (!problem.is_adaptive() || problem.step.is_shortest);
        if (self.mode.countdown == 0 || cannot_wait) && !self.mode.is_explicit_for_good {
            self.reconsider(problem)?;
        }
        let failures = problem.step.stats.newton_failures;
        let verdict = self.active().attempt(problem)?;
        let has_failed = !verdict.is_accepted && problem.step.stats.newton_failures > failures;
        if self.is_implicit() {
            self.mode.failures += (problem.step.stats.newton_failures - failures) as u32;
            let score = self.mode.failure_score;
            self.mode.failure_score = if has_failed {
                (score + FAILURE_SCORE).min(2 * FAILING)
            } else {
                score.saturating_sub(1)
            };
        }
        self.mode.advice = problem.step_size() * verdict.factor.unwrap_or(1.0);
        Ok(verdict)
    }

    fn accepted(&mut self, problem: &mut Problem) {
        if self.is_implicit() {
            self.mode.longest_implicit_step =
                self.mode.longest_implicit_step.max(problem.step_size());
        }
        self.active().accepted(problem);
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        self.active().interpolate(problem, fraction, out)
    }

    fn save(&self) -> Result<Archive> {
        let active = match (self.mode.choice, &self.bdf) {
            (Choice::Dopri5 | Choice::Dop853, _) => self.explicit.save(),
            (Choice::Rodas, _) => self.rodas.save(),
            (Choice::Bdf, Some(bdf)) => bdf.save(),
            _ => self.radau.save(),
        };
        Archive::new(&(self.mode, active?))
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        let active: Archive;
        (self.mode, active) = history.read()?;
        self.restart_active(problem);
        self.active().load(problem, &active)
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
