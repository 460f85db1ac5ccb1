//! Implicit methods cut to one linear solve a step, for real time. They need a fixed step.

use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::error::{Result, positive_setting};
use crate::stepper::settings::serde_by_settings;
use crate::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Euler,
    ProjectedEuler,
    Trapezoidal,
}

/// One Newton iteration of an implicit method, with a fresh matrix in every step.
#[derive(Clone, Debug)]
pub struct Linearized {
    method: Method,
    recovery_speed: f64,
    start_rate: Vec<f64>,
    displacement: Vec<f64>,
    unknowns: Vec<f64>,
    residual: Vec<f64>,
    start_residual: Vec<f64>,
}

impl Linearized {
    /// Implicit Euler, with H = M − h f_v − h² f_x: order 1. What a step leaves of a constraint's
    /// violation, the next takes out, up to the recovery speed.
    pub fn implicit_euler() -> Self {
        Self::new(Method::Euler)
    }

    /// That, and then a mass-weighted projection onto the constraints.
    pub fn projected_implicit_euler() -> Self {
        Self::new(Method::ProjectedEuler)
    }

    /// The trapezoidal rule, with H = M − (h/2) f_v − (h²/4) f_x, and the projection: order 2.
    pub fn trapezoidal() -> Self {
        Self::new(Method::Trapezoidal)
    }

    /// Limits how fast a constraint's violation is taken out. The default is 0.6 a second.
    pub fn with_recovery_speed(self, speed: f64) -> Result<Self> {
        Ok(Self { recovery_speed: positive_setting("recovery_speed", speed)?, ..self })
    }

    fn new(method: Method) -> Self {
        let none = Vec::new;
        Self {
            method,
            recovery_speed: 0.6,
            start_rate: none(),
            displacement: none(),
            unknowns: none(),
            residual: none(),
            start_residual: none(),
        }
    }

    /// The part of a position's violation that this step must leave.
    fn spare_violations(&mut self, problem: &mut Problem) -> Trial<()> {
        let (dimension, most) = (problem.dimension(), self.recovery_speed * problem.step_size());
        self.start_residual.fill(0.0);
        if self.method == Method::Euler && problem.constraint_count() > 0 {
            self.displacement.fill(0.0);
            problem.second_order().residual(
                0.0,
                &self.displacement,
                &self.unknowns,
                &mut self.start_residual,
            )?;
            self.start_residual[dimension..]
                .iter_mut()
                .for_each(|violation| *violation -= violation.clamp(-most, most));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    method: String,
    recovery_speed: Option<f64>,
}

serde_by_settings!(
    Linearized,
    Settings,
    |method| Settings {
        method: method.name().to_owned(),
        recovery_speed: Some(method.recovery_speed)
    },
    |settings| {
        let stock = [Self::implicit_euler(), Self::projected_implicit_euler(), Self::trapezoidal()];
        let method = crate::stepper::settings::pick(stock, &settings.method)?;
        settings.recovery_speed.into_iter().try_fold(method, Self::with_recovery_speed)
    },
);

impl Stepper for Linearized {
    fn name(&self) -> &str {
        match self.method {
            Method::Euler => "linearized-implicit-euler",
            Method::ProjectedEuler => "projected-implicit-euler",
            Method::Trapezoidal => "linearized-trapezoidal",
        }
    }

    fn capabilities(&self) -> Capabilities {
        let order = if self.method == Method::Trapezoidal { 2 } else { 1 };
        let capabilities = Capabilities::of_order(order).implicit().second_order();
        if self.method == Method::Euler { capabilities.keeping_constraints() } else { capabilities }
    }

    fn restart(&mut self, problem: &Problem) {
        problem.size_buffers([&mut self.start_rate, &mut self.displacement]);
        for vector in [&mut self.unknowns, &mut self.residual, &mut self.start_residual] {
            vector.clear();
            vector.resize(problem.dimension() + problem.constraint_count(), 0.0);
        }
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let (size, dimension) = (problem.step_size(), problem.dimension());
        // The guess is that no velocity changes, which is safe however stiff the model is.
        let weight = if self.method == Method::Trapezoidal {
            problem.second_order().start_unknowns(&mut self.unknowns)?;
            self.unknowns[..dimension].iter_mut().for_each(|rate| *rate = -*rate);
            0.5 * size
        } else {
            size
        };
        self.spare_violations(problem)?;
        problem.start_velocities(&mut self.start_rate);
        self.displacement.fill(0.0);
        problem.pairs().iter().for_each(|pair| {
            self.displacement[pair.position] = size * self.start_rate[pair.position]
        });

        let mut model = problem.second_order();
        model.residual_before(true, 1.0, &self.displacement, &self.unknowns, &mut self.residual)?;
        self.residual[dimension..]
            .iter_mut()
            .zip(&self.start_residual[dimension..])
            .for_each(|(violation, spared)| *violation -= spared);
        model.update_matrix(1.0, &self.unknowns, false)?;
        model.factor(weight.recip(), weight)?;
        model.solve(&mut self.residual)?;
        problem.step.stats.newton_iterations += 1;
        problem
            .pairs()
            .iter()
            .for_each(|pair| self.residual[pair.position] = weight * self.residual[pair.velocity]);
        problem.compose(&mut self.displacement, &self.residual[..dimension]);
        problem.propose(&self.displacement)?;
        // The one residual was taken far from the end, which the model may yet refuse.
        problem.end_rate(&mut self.residual[..dimension]).map(|()| Verdict::accept())
    }

    fn interpolate(&mut self, problem: &mut Problem, fraction: f64, out: &mut [f64]) -> Trial<()> {
        super::interpolate(problem, &self.displacement, &self.start_rate, fraction, out);
        Ok(())
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&())
    }

    fn load(&mut self, _: &Problem, history: &Archive) -> Result<()> {
        history.read()
    }

    fn settings(&self) -> Option<Archive> {
        Archive::new(self).ok()
    }

    fn try_clone(&self) -> Option<Box<dyn Stepper>> {
        Some(Box::new(self.clone()))
    }
}
