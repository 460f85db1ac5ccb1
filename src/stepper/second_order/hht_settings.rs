//! The public methods that set and check HHT's parameters.

use super::Hht;
use super::hht_parameters::Settings;
use crate::error::{Error, Number, Result, positive_setting};
use crate::stepper::JacobianUpdate;
use crate::stepper::settings::serde_by_settings;

serde_by_settings!(Hht, Settings, |method| method.settings, |settings| {
    let mut method = Self::new();
    method.settings = settings;
    match settings.is_newmark {
        true => method.settings.alpha = Self::newmark(settings.gamma, settings.beta)?.alpha(),
        false => method = method.with_alpha(settings.alpha)?,
    }
    method
        .with_newton_tolerances(
            settings.relative_tolerance,
            settings.state_tolerance,
            settings.multiplier_tolerance,
        )?
        .with_step_factors(settings.increase_factor, settings.decrease_factor)?
        .with_min_step(settings.min_step)
});

fn require(name: &str, value: f64, holds: bool, range: &str) -> Result<()> {
    if holds && value.is_finite() {
        Ok(())
    } else {
        Err(Error::setting(name, format!("must be {range}, not {}", Number(value))))
    }
}

macro_rules! plain_settings {
    ($($(#[$doc:meta])* $method:ident($field:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(mut self, $field: $type) -> Self {
            self.settings.$field = $field;
            self
        }
    )*};
}

impl Hht {
    /// The method with α = −0.2.
    pub fn new() -> Self {
        Self::default()
    }

    /// Newmark's method: no α, and a free γ and β. It has order 2 only if γ = 1/2.
    pub fn newmark(gamma: f64, beta: f64) -> Result<Self> {
        require("gamma", gamma, (0.5..=1.0).contains(&gamma), "from 1/2 to 1")?;
        require("beta", beta, beta > 0.0 && beta <= 1.0, "above 0 and at most 1")?;
        Ok(Self::of_newmark(gamma, beta))
    }

    /// Newmark's method with γ = 1/2 and β = 1/4, which has no numerical damping.
    pub fn average_acceleration() -> Self {
        Self::of_newmark(0.5, 0.25)
    }

    fn of_newmark(gamma: f64, beta: f64) -> Self {
        let mut method = Self::new();
        method.settings = Settings { is_newmark: true, alpha: 0.0, gamma, beta, ..method.settings };
        method
    }

    /// Sets the numerical damping, from −1/3 (most) to 0 (none), and γ and β to go with it.
    pub fn with_alpha(mut self, alpha: f64) -> Result<Self> {
        require("alpha", alpha, (-1.0 / 3.0..=0.0).contains(&alpha), "from -1/3 to 0")?;
        self.settings = Settings {
            is_newmark: false,
            alpha,
            gamma: 0.5 - alpha,
            beta: 0.25 * (1.0 - alpha).powi(2),
            ..self.settings
        };
        Ok(self)
    }

    /// Sets Newton's tolerances at a fixed step: the relative one (1e-4), and the absolute ones of
    /// the states and of the multipliers (both 1e-10).
    pub fn with_newton_tolerances(
        mut self,
        relative: f64,
        states: f64,
        multipliers: f64,
    ) -> Result<Self> {
        require("reltol", relative, relative >= 0.0, "zero or positive")?;
        self.settings.relative_tolerance = relative;
        self.settings.state_tolerance = positive_setting("abstolS", states)?;
        self.settings.multiplier_tolerance = positive_setting("abstolL", multipliers)?;
        Ok(self)
    }

    /// Sets the factors by which step control lengthens a step (2) and shortens it (0.5).
    pub fn with_step_factors(mut self, increase: f64, decrease: f64) -> Result<Self> {
        require("increase", increase, increase > 1.0, "above 1")?;
        require("decrease", decrease, decrease > 0.0 && decrease < 1.0, "between 0 and 1")?;
        (self.settings.increase_factor, self.settings.decrease_factor) = (increase, decrease);
        Ok(self)
    }

    /// Sets the step below which a Newton failure ends the run (1e-10).
    pub fn with_min_step(mut self, min_step: f64) -> Result<Self> {
        self.settings.min_step = positive_setting("min_step", min_step)?;
        Ok(self)
    }

    plain_settings! {
        /// Sets the most Newton iterations in a try (6).
        with_max_iterations(max_iterations: u32);
        /// Sets when the matrix is evaluated anew (every step). A change of the step always does.
        with_jacobian_update(jacobian_update: JacobianUpdate);
        /// Sets whether a Newton failure leads to a retry (yes).
        with_step_control(step_control: bool);
        /// Sets whether, without step control, a finite result that has not converged is used,
        /// counted and warned of (yes).
        with_accept_terminated(accept_terminated: bool);
        /// Sets the most iterations of a step that counts as successful (3).
        with_successful_iterations(successful_iterations: u32);
        /// Sets how many successful steps in a row let a shortened step grow again (5).
        with_successful_steps(successful_steps: u32);
    }

    /// α.
    pub fn alpha(&self) -> f64 {
        self.settings.alpha
    }

    /// When the matrix is evaluated anew.
    pub fn jacobian_update(&self) -> JacobianUpdate {
        self.settings.jacobian_update
    }

    /// The most Newton iterations in a try.
    pub fn max_iterations(&self) -> u32 {
        self.settings.max_iterations
    }
}
