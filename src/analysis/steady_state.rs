//! Finds a state at which every derivative is zero, by solving the whole model at once.

use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::registry::{Buffer, ErrorScale};
use crate::stepper::Trial;
use crate::system::jacobian::LinearizationPoint;
use crate::system::{Equations, Evaluator, FirstOrderMatrix};

/// A state that moves less than its tolerance in this time is steady.
const FOR_EVER: f64 = 1e8;

/// Moves the engine, as a jump, to a state at which every derivative is zero at the present time,
/// within the tolerances. After an error the engine is as it was.
///
/// Newton's method is tried first, and finds unstable equilibria too. If it fails or the matrix is
/// singular, ever longer implicit Euler steps follow the motion to rest, which also keeps
/// quantities that the model conserves. States stay within their bounds, and may rest on one.
///
/// Memory and discrete states are held, with a warning: a delay or a sampled controller keeps its
/// present output, so the run may move on from the state that is found.
pub fn find_steady_state(engine: &mut Engine) -> Result<()> {
    const ANALYSIS: &str = "a search for the steady state";
    engine.require_uncoupled(ANALYSIS)?;
    engine.warn_of_held_objects(ANALYSIS);
    let registry = engine.registry();
    let scale = ErrorScale::new(registry);
    let start = registry.buffer(Buffer::State).to_vec();
    let states = engine.around_present(|model, evaluator, point| {
        let zeros = || vec![0.0; point.rates.len()];
        let mut search = Search {
            implicit: FirstOrderMatrix::new(model, evaluator, false)?,
            trial: start.clone(),
            states: start.clone(),
            rates: zeros(),
            step: zeros(),
            time: point.time,
            typical: point.typical,
            model,
            evaluator,
            scale,
        };
        if search.run(f64::INFINITY, 60)? {
            return Ok(search.states);
        }
        search.states = start;
        if search.run(1e-4, 2000)? { Ok(search.states) } else { Err(search.failure().into()) }
    })?;
    engine.set_states(&states);
    Ok(())
}

struct Search<'a> {
    model: &'a Equations<'a>,
    evaluator: &'a mut Evaluator,
    implicit: Box<FirstOrderMatrix>,
    scale: ErrorScale,
    time: f64,
    typical: f64,
    states: Vec<f64>,
    trial: Vec<f64>,
    rates: Vec<f64>,
    step: Vec<f64>,
}

impl Search<'_> {
    /// Takes linearised implicit Euler steps, the first of length `size`. An infinite one is a
    /// Newton step, which is damped instead of shortened. It says whether they come to rest.
    fn run(&mut self, mut size: f64, iterations: usize) -> Trial<bool> {
        let mut damping = 1.0;
        for _ in 0..iterations {
            self.evaluator.workspace.states_mut(self.model).copy_from_slice(&self.states);
            self.evaluator.evaluate(self.model, self.time, &mut self.rates)?;
            self.model.bounds.block(&self.states, &mut self.rates);
            let point = LinearizationPoint {
                time: self.time,
                rates: &self.rates,
                time_room: None,
                typical: self.typical,
            };
            self.implicit.update(self.model, self.evaluator, point, None)?;
            let contraction = match self.implicit.matrix.factor(size.recip()) {
                Ok(()) => self.try_step(size, damping),
                Err(_) if size.is_infinite() => return Ok(false),
                Err(_) => f64::INFINITY,
            };
            if contraction > 0.5 {
                if size.is_infinite() {
                    damping *= 0.5
                } else {
                    size *= 0.25
                }
                continue;
            }
            std::mem::swap(&mut self.states, &mut self.trial);
            if size >= FOR_EVER && damping == 1.0 && self.scale.norm(&self.step) <= 1.0 {
                return Ok(true);
            }
            damping = (2.0 * damping).min(1.0);
            if size < FOR_EVER && contraction < 0.25 {
                size = (size * if contraction < 0.05 { 4.0 } else { 1.5 }).min(FOR_EVER);
            }
        }
        Ok(false)
    }

    /// Leaves the step's end in `trial`, and gives the size of the correction that it would need,
    /// relative to the step.
    fn try_step(&mut self, size: f64, damping: f64) -> f64 {
        self.step.copy_from_slice(&self.rates);
        self.implicit.matrix.solve(&mut self.step);
        self.step.iter_mut().for_each(|step| *step *= damping);
        self.model.geometry.retract(&self.states, &self.step, &mut self.trial);
        self.model.bounds.clamp(&mut self.trial);
        for bound in self.model.bounds.iter() {
            self.step[bound.rate] = self.trial[bound.state] - self.states[bound.state];
        }
        self.scale.update(&self.states, &self.trial);
        self.evaluator.workspace.states_mut(self.model).copy_from_slice(&self.trial);
        let mut defect = vec![0.0; self.rates.len()];
        let length = self.scale.norm(&self.step);
        if !length.is_finite()
            || self.evaluator.evaluate(self.model, self.time, &mut defect).is_err()
        {
            return f64::INFINITY;
        }
        self.model.bounds.block(&self.trial, &mut defect);
        for ((defect, rate), step) in defect.iter_mut().zip(&self.rates).zip(&self.step) {
            *defect -= (1.0 - damping) * rate + step / size;
        }
        // A step that a bound has cut short needs no correction for that.
        for bound in self.model.bounds.iter() {
            if bound.blocks(self.trial[bound.state], self.step[bound.rate]) && size.is_finite() {
                defect[bound.rate] = 0.0;
            }
        }
        self.implicit.matrix.solve(&mut defect);
        // Within the tolerances, what is left is rounding.
        let contraction = self.scale.norm(&defect) / length.max(1.0);
        if contraction.is_nan() { f64::INFINITY } else { contraction }
    }

    fn failure(&self) -> Error {
        let worst = self.model.rate_culprit(self.scale.worst(&self.step).unwrap_or(0));
        let message = format!("no steady state was found: `{worst}` keeps changing");
        let help =
            "the model may have none, as when a force is not balanced; else start closer to it";
        Error::new(ErrorKind::NoConvergence, message).with_culprit(&worst).with_help(help)
    }
}
