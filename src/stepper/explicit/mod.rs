//! One driver for every explicit Runge-Kutta tableau.

mod classic;
mod dop853;
mod dopri5;
mod fehlberg;
mod scheme;
mod stability;
mod tableau;

use serde::{Deserialize, Serialize};

use std::sync::{Arc, LazyLock, OnceLock};

use scheme::{Scheme, run_stages};
use stability::StabilityScreen;
pub use tableau::Tableau;

use super::control::StepControl;
use super::{Capabilities, Problem, Stepper, Trial, Verdict};
use crate::archive::Archive;
use crate::error::Result;
use crate::linalg::Sum;
use crate::stepper::settings::serde_by_settings;

/// How far a mechanism's step shrinks at most, after its first rejection and after later ones. A huge
/// error mostly means that a stage has met a singular position, and short steps would close in on that.
const LEAST_CONSTRAINED_FACTORS: [f64; 2] = [0.75, 0.5];

/// An explicit Runge-Kutta method.
///
/// Every one runs with a fixed or an adaptive step: a method without an embedded estimate takes
/// each adaptive step both whole and as two halves. Dense output has the method's own global
/// order, and the evaluations that it needs are made only in steps that are sampled.
#[derive(Clone)]
pub struct ExplicitRk {
    schemes: Arc<Schemes>,
    /// The stages' rates, the rate at the end, and those that only dense output needs.
    rates: Vec<Vec<f64>>,
    dense_terms: Vec<(usize, f64)>,
    has_dense_rates: bool,
    warns_of_stiffness: bool,
    is_stock: bool,
    control: StepControl,
}

macro_rules! stock_methods {
    ($($(#[$doc:meta])* $name:ident = $tableau:path;)*) => {$(
        $(#[$doc])*
        pub fn $name() -> Self {
            static SCHEMES: LazyLock<Arc<Schemes>> = LazyLock::new(|| Schemes::new($tableau()));
            Self::with_schemes(SCHEMES.clone())
        }
    )*};
}

impl ExplicitRk {
    /// The method of a tableau of your own.
    pub fn new(tableau: Tableau) -> Self {
        Self { is_stock: false, ..Self::with_schemes(Schemes::new(tableau)) }
    }

    stock_methods! {
        /// Euler's method, of order 1.
        euler = classic::euler;
        /// Heun's method, of order 2.
        heun = classic::heun;
        /// The classical method of order 4.
        rk4 = classic::rk4;
        /// Fehlberg's 4(5) pair, advancing at order 5.
        rkf45 = fehlberg::rkf45;
        /// Fehlberg's 7(8) pair, advancing at order 8.
        rkf78 = fehlberg::rkf78;
        /// Dormand and Prince's 5(4) pair.
        dopri5 = dopri5::tableau;
        /// Dormand and Prince's method of order 8, as in Hairer's DOP853.
        dop853 = dop853::tableau;
    }

    pub(super) fn unwatched(self) -> Self {
        Self { warns_of_stiffness: false, ..self }
    }

    /// Two vectors that are free before a try.
    pub(super) fn spare(&mut self) -> (&mut [f64], &mut [f64]) {
        let (first, rest) = self.rates.split_at_mut(1);
        (&mut first[0], &mut rest[0])
    }

    /// Turns into another method, and keeps the buffers. It must be restarted.
    pub(super) fn adopt(&mut self, method: Self) {
        self.schemes = method.schemes;
    }

    fn with_schemes(schemes: Arc<Schemes>) -> Self {
        Self {
            schemes,
            rates: Vec::new(),
            dense_terms: Vec::new(),
            has_dense_rates: false,
            warns_of_stiffness: true,
            is_stock: true,
            control: StepControl::default(),
        }
    }
}

/// A tableau's scheme, and what adaptive steps need beside it.
struct Schemes {
    tableau: Tableau,
    plain: Scheme,
    /// A method without an estimate adapts with this one.
    doubled: OnceLock<Scheme>,
    screen: OnceLock<Option<StabilityScreen>>,
}

impl Schemes {
    fn new(tableau: Tableau) -> Arc<Self> {
        // The interpolant's error is made once, so one order less gives the same global order.
        let plain = Scheme::new(&tableau, tableau.order - 1);
        Arc::new(Self { plain, tableau, doubled: OnceLock::new(), screen: OnceLock::new() })
    }

    fn select(&self, is_adaptive: bool) -> &Scheme {
        if is_adaptive && self.plain.estimate.is_none() {
            // One polynomial spans both halves, so it needs the full order to match their error.
            self.doubled.get_or_init(|| Scheme::new(&self.tableau.doubled(), self.tableau.order))
        } else {
            &self.plain
        }
    }

    fn screen(&self, is_adaptive: bool) -> Option<&StabilityScreen> {
        let make = || StabilityScreen::new(self.select(true));
        is_adaptive.then(|| self.screen.get_or_init(make))?.as_ref()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Settings {
    Method(String),
    Tableau(Box<Tableau>),
}

serde_by_settings!(
    ExplicitRk,
    Settings,
    |method| match method.is_stock {
        true => Settings::Method(method.name().to_owned()),
        false => Settings::Tableau(Box::new(method.schemes.tableau.clone())),
    },
    |settings| match settings {
        Settings::Tableau(tableau) => Ok(Self::new(*tableau)),
        Settings::Method(name) => {
            let stock = [
                Self::euler,
                Self::heun,
                Self::rk4,
                Self::rkf45,
                Self::rkf78,
                Self::dopri5,
                Self::dop853,
            ];
            super::settings::pick(stock.map(|make| make()), &name)
        }
    },
);

impl Stepper for ExplicitRk {
    fn name(&self) -> &str {
        self.schemes.tableau.name()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(self.schemes.tableau.order()).adaptive()
    }

    fn restart(&mut self, problem: &Problem) {
        let spare = self.schemes.screen(problem.is_adaptive()).map_or(0, |screen| screen.spare);
        let count = self.schemes.select(problem.is_adaptive()).rate_count().max(spare + 1);
        self.rates.resize_with(count.max(self.rates.len()), Vec::new);
        problem.size_buffers(&mut self.rates);
        self.dense_terms.clear();
        self.dense_terms.reserve(count);
        self.control = StepControl::default();
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let scheme: &Scheme = self.schemes.select(problem.is_adaptive());
        let end = scheme.end_index();
        self.has_dense_rates = false;
        let (screen, limit) = (self.schemes.screen(problem.is_adaptive()), scheme.stability_limit);
        if let [first, second, ..] = &mut self.rates[..] {
            if self.warns_of_stiffness {
                problem.watch_stiffness(self.schemes.tableau.name(), limit, [first, second])?;
            }
            if screen.is_some() {
                problem.keep_stiffness_current([first, second])?;
            }
        }
        problem.start_rate(&mut self.rates[0])?;
        run_stages(problem, &scheme.stages, 1, &mut self.rates)?;
        let scale = problem.step_size();
        problem.propose_sum(Sum { scale, terms: &scheme.weights, vectors: &self.rates })?;

        let Some(estimate) = scheme.estimate.as_ref().filter(|_| problem.is_adaptive()) else {
            problem.end_rate(&mut self.rates[end])?;
            return Ok(Verdict::accept());
        };
        let needs_end_first = estimate.reads(end);
        if needs_end_first {
            problem.end_rate(&mut self.rates[end])?;
        }
        let vectors = &self.rates;
        let mut error = estimate
            .size(|terms| problem.with_sum(Sum { scale, terms, vectors }, Problem::error_norm));
        if error <= 1.0 {
            if !needs_end_first {
                problem.end_rate(&mut self.rates[end])?;
            }
            let is_leap = self.control.is_leap(scale, error);
            if let Some(screen) =
                screen.filter(|it| is_leap || it.suspects(problem, limit, &self.rates))
            {
                let (rates, terms) = (&mut self.rates, &mut self.dense_terms);
                let inside = stability::dense_error(problem, scheme, screen.spare, rates, terms)?;
                error = error.max(inside);
                self.has_dense_rates = true;
            }
        }
        let verdict =
            self.control.predictive_pi_control(error, estimate.power, scale, problem.is_retry());
        Ok(match verdict.factor {
            Some(factor) if !verdict.is_accepted && problem.constraint_count() > 0 => {
                Verdict::reject(
                    factor.max(LEAST_CONSTRAINED_FACTORS[usize::from(problem.is_retry())]),
                )
            }
            _ => verdict,
        })
    }

    fn accepted(&mut self, _: &mut Problem) {
        self.control.accepted();
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        let scheme = self.schemes.select(problem.is_adaptive());
        if !self.has_dense_rates {
            run_stages(problem, &scheme.dense_stages, scheme.end_index() + 1, &mut self.rates)?;
            self.has_dense_rates = true;
        }
        scheme.dense_terms(fraction, &mut self.dense_terms);
        Sum { scale: problem.step_size(), terms: &self.dense_terms, vectors: &self.rates }
            .write(out);
        Ok(())
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&self.control)
    }

    fn load(&mut self, _: &Problem, history: &Archive) -> Result<()> {
        self.control = history.read()?;
        Ok(())
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}

impl std::fmt::Debug for ExplicitRk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ExplicitRk").field(&self.name()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stepper::order::order_of;

    #[test]
    fn stock_tableaus_and_their_estimates_have_the_stated_orders() {
        let cases: [(Tableau, u32, &[u32]); 7] = [
            (classic::euler(), 1, &[1]),
            (classic::heun(), 2, &[1]),
            (classic::rk4(), 4, &[4]),
            (fehlberg::rkf45(), 5, &[4]),
            (fehlberg::rkf78(), 8, &[7, 5, 4]),
            (dopri5::tableau(), 5, &[4]),
            (dop853::tableau(), 8, &[5, 3]),
        ];
        for (tableau, order, embedded_orders) in cases {
            assert_eq!(tableau.order(), order);
            assert_eq!(order_of(&tableau.rows, &tableau.weights, 10), order, "{}", tableau.name);
            let tableau = if tableau.has_estimate() { tableau } else { tableau.doubled() };
            let rows = [tableau.rows.clone(), vec![tableau.weights.clone()]].concat();
            let estimates = tableau.error.iter().chain(tableau.blend.iter().flatten());
            let found: Vec<u32> = estimates
                .map(|error| {
                    let weight = |j| tableau.weights.get(j).unwrap_or(&0.0);
                    let other = error.iter().enumerate().map(|(j, e)| weight(j) - e);
                    order_of(&rows, &other.collect::<Vec<_>>(), 10).min(order)
                })
                .collect();
            assert_eq!(found, embedded_orders, "{}", tableau.name);
        }
    }
}
