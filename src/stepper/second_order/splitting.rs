//! Explicit methods that move positions and velocities differently. They need a fixed step.

use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::error::Result;
use crate::stepper::settings::serde_by_settings;
use crate::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    SecondOrderEuler,
    SemiImplicitEuler,
    Leapfrog,
}

/// An explicit method for mechanics, with one evaluation a step.
#[derive(Clone, Debug)]
pub struct Splitting {
    method: Method,
    rate: Vec<f64>,
    /// Leapfrog's rate at the end, which the next step starts from.
    end_rate: Vec<f64>,
    has_end_rate: bool,
    displacement: Vec<f64>,
}

impl Splitting {
    /// v += h a and x += h v + h² a / 2: order 1.
    pub fn second_order_euler() -> Self {
        Self::new(Method::SecondOrderEuler)
    }

    /// v += h a, and then x += h v: order 1, and symplectic.
    pub fn semi_implicit_euler() -> Self {
        Self::new(Method::SemiImplicitEuler)
    }

    /// Velocity Verlet: order 2, and symplectic. A force that depends on the velocity gets a
    /// predicted one, and first-order states follow Heun's rule.
    pub fn leapfrog() -> Self {
        Self::new(Method::Leapfrog)
    }

    fn new(method: Method) -> Self {
        Self {
            method,
            rate: Vec::new(),
            end_rate: Vec::new(),
            has_end_rate: false,
            displacement: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    method: String,
}

serde_by_settings!(
    Splitting,
    Settings,
    |method| Settings { method: method.name().to_owned() },
    |settings| {
        let stock = [Self::second_order_euler(), Self::semi_implicit_euler(), Self::leapfrog()];
        crate::stepper::settings::pick(stock, &settings.method)
    }
);

impl Stepper for Splitting {
    fn name(&self) -> &str {
        match self.method {
            Method::SecondOrderEuler => "second-order-euler",
            Method::SemiImplicitEuler => "semi-implicit-euler",
            Method::Leapfrog => "leapfrog",
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(if self.method == Method::Leapfrog { 2 } else { 1 }).second_order()
    }

    fn restart(&mut self, problem: &Problem) {
        problem.size_buffers([&mut self.rate, &mut self.end_rate, &mut self.displacement]);
        self.has_end_rate = false;
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let size = problem.step_size();
        if std::mem::take(&mut self.has_end_rate) && !problem.step.model_changed {
            std::mem::swap(&mut self.rate, &mut self.end_rate);
            problem.start_velocities(&mut self.rate);
        } else {
            problem.start_rate(&mut self.rate)?;
        }
        self.displacement
            .iter_mut()
            .zip(&self.rate)
            .for_each(|(displacement, rate)| *displacement = size * rate);
        let share = if self.method == Method::SemiImplicitEuler { size } else { 0.5 * size };
        for pair in problem.pairs() {
            self.displacement[pair.position] += share * self.displacement[pair.velocity];
        }
        if self.method == Method::Leapfrog {
            problem.rate(1.0, &self.displacement, &mut self.end_rate)?;
            problem
                .pairs()
                .iter()
                .for_each(|pair| self.end_rate[pair.position] = self.rate[pair.position]);
            for ((displacement, end), start) in
                self.displacement.iter_mut().zip(&self.end_rate).zip(&self.rate)
            {
                *displacement += 0.5 * size * (end - start);
            }
        }
        problem.propose(&self.displacement)?;
        if self.method != Method::Leapfrog {
            problem.end_rate(&mut self.end_rate)?;
        }
        Ok(Verdict::accept())
    }

    fn accepted(&mut self, _: &mut Problem) {
        self.has_end_rate = self.method == Method::Leapfrog;
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&(self.has_end_rate, &self.end_rate))
    }

    fn load(&mut self, problem: &Problem, history: &Archive) -> Result<()> {
        (self.has_end_rate, self.end_rate) = history.read()?;
        problem.check_loaded(true, [&self.end_rate])
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
