//! Switches between an explicit and an implicit method as the model's stiffness changes.

use serde::{Deserialize, Serialize};

use super::{Capabilities, ExplicitRk, NewtonSettings, Problem, Radau5, Stepper, Trial, Verdict};
use crate::archive::Archive;
use crate::error::{Number, Result};
use crate::stepper::settings::serde_by_settings;

/// Thresholds on the step size times the largest eigenvalue. The explicit method is stable up to
/// 3.3 on the real axis and less near the imaginary one.
const HELD_BACK: f64 = 1.5;
/// An implicit step costs several explicit ones, so it must be longer than this to pay.
const WORTHWHILE: f64 = 6.0;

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
        }
    }
}

/// The default method. It starts with Dormand-Prince 5(4), changes to Radau IIA when stability
/// limits the step, and changes back when that no longer pays.
///
/// Until it first changes, it stores no Jacobian, so that step allocates.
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

    fn reconsider(&mut self, problem: &mut Problem) -> Trial<()> {
        let [direction, image] = &mut self.probe;
        let (stiffness, mode) = (problem.stiffness(direction, image)?, &mut self.mode);
        // A step that cannot shrink must be stable; one that adapts need only pay.
        let is_forced = !problem.is_adaptive() || problem.step.is_shortest;
        let changes = stiffness.is_some_and(|stiffness| match mode.is_implicit {
            true => stiffness < if is_forced { 0.5 * HELD_BACK } else { WORTHWHILE },
            false => stiffness > HELD_BACK,
        });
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
        mode.countdown = mode.interval;
        if !changes {
            return Ok(());
        }
        if let Err(error) = problem.model.prepare_matrix() {
            log::warn!("the model is stiff, but `auto` must stay explicit: {error}");
            mode.is_explicit_for_good = true;
            return Ok(());
        }
        mode.is_implicit = !mode.is_implicit;
        self.active().restart(problem);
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
        problem.size_buffers(&mut self.probe);
        self.active().restart(problem);
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        self.mode.countdown = self.mode.countdown.saturating_sub(1);
        let cannot_wait =
            !self.mode.is_implicit && (!problem.is_adaptive() || problem.step.is_shortest);
        if (self.mode.countdown == 0 || cannot_wait) && !self.mode.is_explicit_for_good {
            self.reconsider(problem)?;
        }
        self.active().attempt(problem)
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
        self.active().restart(problem);
        self.active().load(problem, &active)
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }
}
