//! Switches between an explicit and an implicit method as the model's stiffness changes.

use serde::{Deserialize, Serialize};

use super::{Capabilities, ExplicitRk, NewtonSettings, Problem, Radau5, Stepper, Trial, Verdict};
use crate::archive::Archive;
use crate::error::{Number, Result};
use crate::stepper::settings::serde_by_settings;

/// Thresholds on the step size times the largest eigenvalue. The explicit method of order 5 is
/// stable up to 3.3 on the real axis and less near the imaginary one, and that of order 8 up to 6.
const HELD_BACK: f64 = 1.5;
const HELD_BACK_AT_HIGH_ORDER: f64 = 4.0;
/// An implicit step costs several explicit ones, so it must be longer than this to pay.
const WORTHWHILE: f64 = 6.0;

/// The loosest relative tolerance at which order 8 pays.
const TIGHT: f64 = 1e-5;

/// Tries between two looks at the stiffness. The interval doubles while nothing changes.
const FIRST_INTERVAL: u32 = 12;
const LONGEST_INTERVAL: u32 = 96;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mode {
    is_implicit: bool,
    /// The model is too large for a Jacobian.
    is_explicit_for_good: bool,
    interval: u32,
    countdown: u32,
    /// How long to stay explicit after the implicit method has not paid.
    patience: u32,
    #[serde(default)]
    is_high_order: bool,
    /// The size that the last try advised.
    #[serde(default)]
    advice: f64,
    /// Since the last look: 1 for each retry, and 2 for each step that was cut short from outside.
    #[serde(default)]
    hindrances: u32,
}

impl Default for Mode {
    fn default() -> Self {
        let interval = FIRST_INTERVAL;
        Self {
            is_implicit: false,
            is_explicit_for_good: false,
            interval,
            countdown: interval,
            patience: interval,
            is_high_order: false,
            advice: 0.0,
            hindrances: 0,
        }
    }
}

impl Mode {
    /// Order 8 pays only in long steps, which edges and frequent targets do not allow.
    fn suits_high_order(&self, problem: &Problem) -> bool {
        let most = if self.is_high_order { 0.45 } else { 0.25 } * f64::from(self.interval);
        problem.step.tolerances.relative() <= TIGHT && f64::from(self.hindrances) <= most
    }
}

/// The default method. It starts with Dormand-Prince 5(4), changes to Radau IIA when stability
/// limits the step, and changes back when that no longer pays. At tight tolerances its explicit
/// steps are of order 8, as long as they are free to be long.
///
/// Until it first turns implicit, it stores no Jacobian, so that step allocates.
#[derive(Clone, Debug)]
pub struct Auto {
    explicit: ExplicitRk,
    implicit: Radau5,
    mode: Mode,
    probe: [Vec<f64>; 2],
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
            implicit: Radau5::new(),
            mode: Mode::default(),
            probe: Default::default(),
        }
    }

    /// Changes the settings of Newton's method in the implicit steps.
    #[must_use]
    pub fn with_newton(self, settings: NewtonSettings) -> Self {
        Self { implicit: self.implicit.with_newton(settings), ..self }
    }

    /// Whether the last step was implicit.
    pub fn is_implicit(&self) -> bool {
        self.mode.is_implicit
    }

    fn active(&mut self) -> &mut dyn Stepper {
        if self.mode.is_implicit { &mut self.implicit } else { &mut self.explicit }
    }

    fn restart_active(&mut self, problem: &Problem) {
        let method = if self.mode.is_high_order { ExplicitRk::dop853 } else { ExplicitRk::dopri5 };
        self.explicit.adopt(method());
        self.active().restart(problem);
    }

    fn reconsider(&mut self, problem: &mut Problem) -> Trial<()> {
        let [direction, image] = &mut self.probe;
        let (stiffness, mode) = (problem.stiffness(direction, image)?, &mut self.mode);
        // A step that cannot shrink must be stable; one that adapts need only pay.
        let is_forced = !problem.is_adaptive() || problem.step.is_shortest;
        let changes = stiffness.is_some_and(|stiffness| match mode.is_implicit {
            true => stiffness < if is_forced { 0.5 * HELD_BACK } else { WORTHWHILE },
            false if mode.is_high_order => stiffness > HELD_BACK_AT_HIGH_ORDER,
            false => stiffness > HELD_BACK,
        });
        let is_high_order =
            !is_forced && changes == mode.is_implicit && mode.suits_high_order(problem);
        let changes_order =
            std::mem::replace(&mut mode.is_high_order, is_high_order) != is_high_order;
        mode.interval = match (changes, mode.is_implicit) {
            (false, _) => (2 * mode.interval).min(LONGEST_INTERVAL.max(mode.patience)),
            (true, false) => FIRST_INTERVAL,
            (true, true) => {
                let has_paid = mode.interval > FIRST_INTERVAL;
                mode.patience =
                    if has_paid { FIRST_INTERVAL } else { (3 * mode.patience).min(4096) };
                mode.patience
            }
        };
        (mode.countdown, mode.hindrances) = (mode.interval, 0);
        if !changes && !changes_order {
            return Ok(());
        }
        if changes && let Err(error) = problem.model.prepare_matrix() {
            log::warn!("the model is stiff, but `auto` must stay explicit: {error}");
            mode.is_explicit_for_good = true;
        }
        mode.is_implicit ^= changes && !mode.is_explicit_for_good;
        self.restart_active(problem);
        log::debug!(
            "at t = {} `auto` changes to `{}`",
            Number(problem.time()),
            self.active().name()
        );
        Ok(())
    }
}

serde_by_settings!(Auto, Radau5, |auto| auto.implicit.unused(), |implicit| Ok(Self {
    implicit,
    ..Self::new()
}));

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
        }
        self.mode.is_high_order &= problem.is_adaptive();
        problem.size_buffers(&mut self.probe);
        if problem.is_adaptive() {
            // The higher order needs the most buffers, and a change to it must not allocate.
            self.explicit.adopt(ExplicitRk::dop853());
            self.explicit.restart(problem);
        }
        self.restart_active(problem);
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        self.mode.countdown = self.mode.countdown.saturating_sub(1);
        let is_cut_short = problem.step_size() < 0.7 * self.mode.advice;
        let hindrance = if problem.is_retry() { 1 } else { 2 * u32::from(is_cut_short) };
        self.mode.hindrances = self.mode.hindrances.saturating_add(hindrance);
        let cannot_wait =
            !self.mode.is_implicit && (!problem.is_adaptive() || problem.step.is_shortest);
        if (self.mode.countdown == 0 || cannot_wait) && !self.mode.is_explicit_for_good {
            self.reconsider(problem)?;
        }
        let verdict = self.active().attempt(problem)?;
        self.mode.advice = problem.step_size() * verdict.factor.unwrap_or(1.0);
        Ok(verdict)
    }

    fn accepted(&mut self, problem: &mut Problem) {
        self.active().accepted(problem);
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        self.active().interpolate(problem, fraction, out)
    }

    fn save(&self) -> Result<Archive> {
        let active =
            if self.mode.is_implicit { self.implicit.save() } else { self.explicit.save() };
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
}
