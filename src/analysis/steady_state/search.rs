//! Newton's method for a steady state, and pseudo-transient continuation where that fails.
//!
//! Newton's steps are damped by the natural monotonicity test of Deuflhard, Newton Methods for
//! Nonlinear Problems, section 3.3. The continuation takes ever longer implicit Euler steps. It asks
//! only that Newton's method ends up solving each of them, and not that every iteration gains: one
//! that makes a contact or tightens a line loses much, and the next wins it back.

use std::f64::consts::FRAC_PI_2;

use super::equations::{Iterate, SteadyEquations};
use crate::error::{Error, ErrorKind};
use crate::registry::{ErrorScale, Tolerances};
use crate::stepper::Trial;

/// A state that moves less than its tolerance in this time is steady.
const FOR_EVER: f64 = 1e8;
/// Steps of this length are Newton's, but leave a body that no force holds where it is.
const LONG_STEP: f64 = 1e3;
const FIRST_STEP: f64 = 1e-4;
const SHORTEST_STEP: f64 = 1e-15;
/// These limits were tuned on slack mooring lines and on chains of links.
const MOST_NEWTON_STEPS: usize = 100;
const MOST_EULER_STEPS: usize = 3000;
const MOST_ENDLESS_STEPS: usize = 100;
const MOST_ITERATIONS: usize = 12;
/// An Euler step is solved when no more than this part of it is left to correct.
const SOLVED: f64 = 0.1;

#[derive(Clone, Copy)]
enum Method {
    /// Undamped steps succeed only near an equilibrium, so they do not leap to a far, unstable one.
    Newton { size: f64, is_damped: bool },
    /// With `stops_bodies`, each step starts from rest. That ends motion which nothing damps.
    Continuation { stops_bodies: bool },
}

pub(super) struct Search<'a> {
    equations: SteadyEquations<'a>,
    scale: ErrorScale,
    tolerances: Tolerances,
    point: Iterate,
    /// The rate whose state has moved most in the last step of a continuation.
    restless: usize,
    /// It does not begin with Newton's method, which may go to an unstable equilibrium.
    pub follows_motion: bool,
    /// The states at which the last continuation has given up, with the bodies at rest.
    pub strayed: Option<Vec<f64>>,
}

impl<'a> Search<'a> {
    pub fn new(
        equations: SteadyEquations<'a>,
        point: Iterate,
        (scale, tolerances): (ErrorScale, Tolerances),
    ) -> Self {
        Self {
            equations,
            scale,
            tolerances,
            point,
            restless: 0,
            follows_motion: false,
            strayed: None,
        }
    }

    pub fn run(&mut self) -> Trial<Iterate> {
        let SteadyEquations { model, request, .. } = self.equations;
        let (has_constraints, has_targets) = (model.has_constraints(), !request.targets.is_empty());
        let newton =
            |is_damped| [f64::INFINITY, LONG_STEP].map(|size| Method::Newton { size, is_damped });
        let first = &newton(!has_constraints)[..1 + usize::from(has_constraints || has_targets)];
        let moving = self.held_speeds().any(|speed| self.point.states[speed] != 0.0);
        let continuations = [false, true].map(|stops_bodies| Method::Continuation { stops_bodies });
        let continuations = &continuations[usize::from(!moving || has_constraints)..];
        if !self.follows_motion && self.try_each(first)? {
            return Ok(self.point.clone());
        }
        // With the required signals among its equations, a continuation follows the inverse dynamics.
        self.equations.trims = false;
        let has_settled = self.try_each(continuations)?;
        self.equations.trims = true;
        let is_found = match (has_targets, has_settled) {
            (false, true) => true,
            (false, false) => has_constraints && self.try_each(&newton(true))?,
            (true, _) => self.try_each(&newton(true))? || self.try_each(continuations)?,
        };
        if is_found { Ok(self.point.clone()) } else { Err(self.failure(has_settled).into()) }
    }

    /// Says whether one of the methods comes to rest. Each starts from the same point.
    fn try_each(&mut self, methods: &[Method]) -> Trial<bool> {
        let start = self.point.clone();
        for &method in methods {
            let outcome = match method {
                Method::Newton { size, is_damped } => self.newton(size, is_damped),
                Method::Continuation { stops_bodies } => self.continuation(stops_bodies),
            };
            match outcome {
                Ok(true) => return Ok(true),
                Err(setback) if setback.is_fatal() => return Err(setback),
                _ => self.point.clone_from(&start),
            }
        }
        Ok(false)
    }

    fn newton(&mut self, size: f64, is_damped: bool) -> Trial<bool> {
        let mut was_small = false;
        for _ in 0..MOST_NEWTON_STEPS {
            if self.begin_step(size.is_finite())? {
                return Ok(true);
            }
            if !self.equations.factor(size) {
                return Ok(false);
            }
            let (step, mut damping) = (self.equations.correction(&self.point, &[]), 1.0);
            let (trial, moved) = loop {
                if let Some((trial, moved)) = self.visit(&self.point.clone(), &step, damping)? {
                    let mut left = self.equations.correction(&trial, &moved);
                    left.iter_mut()
                        .zip(&step)
                        .for_each(|(left, step)| *left -= (1.0 - damping) * step);
                    // Within the tolerances, what is left is rounding.
                    let allowed =
                        if is_damped { 0.5 } else { 0.25 } * self.length(&moved, &trial).max(1.0);
                    let bent: Vec<f64> =
                        moved.iter().zip(&step).map(|(moved, step)| moved - step).collect();
                    let is_near = is_damped || self.length(&bent, &trial) <= 1.5 * allowed;
                    if is_near && self.length(&left, &trial) <= allowed {
                        break (trial, moved);
                    }
                }
                damping *= 0.5;
                if !is_damped || damping < 1e-9 {
                    return Ok(false);
                }
            };
            // One small step may only have left a contact, so the next must be small too.
            let is_small = size.is_infinite() && damping == 1.0 && self.is_small(&moved, &trial);
            self.point = trial;
            if std::mem::replace(&mut was_small, is_small) && is_small {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn continuation(&mut self, stops_bodies: bool) -> Trial<bool> {
        let (mut size, mut endless_steps, mut was_small) = (FIRST_STEP, 0, false);
        for _ in 0..MOST_EULER_STEPS {
            if self.begin_step(stops_bodies)? {
                return Ok(true);
            }
            let Some((trial, moved, iterations)) = self.euler_step(size, stops_bodies)? else {
                size *= 0.25;
                if size < SHORTEST_STEP {
                    break;
                }
                continue;
            };
            let is_small = size >= FOR_EVER && self.is_small(&moved, &trial);
            self.restless = self.scale.worst(&moved).unwrap_or(0);
            self.point = trial;
            if std::mem::replace(&mut was_small, is_small) && is_small {
                return Ok(true);
            }
            endless_steps += usize::from(size >= FOR_EVER);
            if endless_steps > MOST_ENDLESS_STEPS {
                break;
            }
            size = FOR_EVER.min(size * if iterations <= 2 { 4.0 } else { 1.5 });
        }
        let mut strayed = self.point.states.clone();
        self.held_speeds().for_each(|speed| strayed[speed] = 0.0);
        self.strayed = Some(strayed);
        Ok(false)
    }

    /// Gives the end of the step, how far that is, and the number of iterations that it took.
    fn euler_step(
        &mut self,
        size: f64,
        is_from_rest: bool,
    ) -> Trial<Option<(Iterate, Vec<f64>, usize)>> {
        let (mut trial, mut moved) = (self.point.clone(), Vec::new());
        let has_coordinates = !self.equations.model.coupling.coordinates.is_empty();
        for iteration in 1..=MOST_ITERATIONS {
            if !self.equations.factor(size) {
                break;
            }
            let step = self.equations.correction(&trial, &moved);
            let Some(next) = self.visit(&trial, &step, 1.0)? else { break };
            // A long turn can pass equilibria unseen, and a joint's angle would count it.
            if has_coordinates && [&step, &next.1].iter().any(|it| self.turns_far(it)) {
                break;
            }
            (trial, moved) = next;
            let left = self.equations.correction(&trial, &moved);
            if self.length(&left, &trial) <= SOLVED * self.length(&moved, &trial).max(1.0) {
                // A long step against the forces is on its way to an unstable equilibrium.
                let is_watched =
                    iteration > 1 || has_coordinates && self.length(&moved, &trial) > 1.0;
                let climbs =
                    is_from_rest && is_watched && self.equations.work(&self.point, &moved) < 0.0;
                return Ok((!climbs).then_some((trial, moved, iteration)));
            }
            match self.equations.linearise(&trial) {
                Err(setback) if setback.is_fatal() => return Err(setback),
                Err(_) => break,
                Ok(()) => {}
            }
        }
        Ok(None)
    }

    /// Evaluates and linearises the point, and says whether it is steady to rounding.
    fn begin_step(&mut self, stops_bodies: bool) -> Trial<bool> {
        if stops_bodies {
            for speed in self.held_speeds().collect::<Vec<_>>() {
                self.point.states[speed] = 0.0;
            }
        }
        self.equations.evaluate(&mut self.point)?;
        self.equations.linearise(&self.point)?;
        Ok(self.equations.is_at_rounding(&self.point))
    }

    /// Evaluates at a part of `step` from `from`, and gives how far that is from the search's point.
    /// There is nothing where the model refuses it.
    fn visit(
        &mut self,
        from: &Iterate,
        step: &[f64],
        part: f64,
    ) -> Trial<Option<(Iterate, Vec<f64>)>> {
        let (model, first_extra) = (self.equations.model, self.equations.first_extra());
        let mut moved: Vec<f64> = step.iter().map(|step| part * step).collect();
        if !moved.iter().all(|step| step.is_finite()) {
            return Ok(None);
        }
        let mut trial = from.clone();
        model.geometry.retract(&from.states, &moved[..model.rate_len()], &mut trial.states);
        trial.extras.iter_mut().zip(&moved[first_extra..]).for_each(|(extra, step)| *extra += step);
        match self.equations.evaluate(&mut trial) {
            Err(setback) if setback.is_fatal() => return Err(setback),
            Err(_) => return Ok(None),
            Ok(()) => {}
        }
        model.geometry.local(&self.point.states, &trial.states, &mut moved[..model.rate_len()]);
        for (index, moved) in moved[first_extra..].iter_mut().enumerate() {
            *moved = trial.extras[index] - self.point.extras[index];
        }
        self.scale.update(&self.point.states, &trial.states);
        Ok(Some((trial, moved)))
    }

    /// The length of a step in units of the tolerances. All positions weigh the same in it, wherever
    /// the origin is, and the velocities that must end at zero are left to follow them.
    fn length(&self, step: &[f64], end: &Iterate) -> f64 {
        let mut weights = self.scale.weights().to_vec();
        for pair in self
            .equations
            .pairs
            .iter()
            .filter(|pair| !self.equations.request.is_left_out[pair.position])
        {
            weights[pair.position] = self.tolerances.allowed(1.0).recip();
            weights[pair.velocity] = 0.0;
        }
        let states = weights.iter().zip(step).map(|(weight, step)| weight * step);
        let extras =
            self.point.extras.iter().zip(&end.extras).zip(&step[self.equations.first_extra()..]);
        let extras = extras
            .map(|((from, to), step)| step / self.tolerances.allowed(from.abs().max(to.abs())));
        let count = (weights.len() + end.extras.len()).max(1) as f64;
        (states.chain(extras).map(|part| part * part).sum::<f64>() / count).sqrt()
    }

    /// Whether a step turns some body by more than a right angle.
    fn turns_far(&self, step: &[f64]) -> bool {
        let mut turns = self.equations.model.geometry.curved().filter(|(run, _)| run.is_rotation);
        turns.any(|(run, _)| {
            step[run.tangents.clone()].iter().map(|part| part * part).sum::<f64>().sqrt()
                > FRAC_PI_2
        })
    }

    fn is_small(&self, step: &[f64], end: &Iterate) -> bool {
        self.length(step, end) <= 1.0
            && self.scale.norm(&step[..self.equations.model.rate_len()]) <= 1.0
    }

    /// The states of the velocities that must be zero, as their positions must not change.
    fn held_speeds(&self) -> impl Iterator<Item = usize> {
        let is_left_out = &self.equations.request.is_left_out;
        let held = self
            .equations
            .pairs
            .iter()
            .filter(|pair| !is_left_out[pair.position] && !is_left_out[pair.velocity]);
        held.map(|pair| pair.speed)
    }

    /// `has_settled` says that the model has a steady state with the inputs that it had.
    fn failure(&self, has_settled: bool) -> Error {
        let SteadyEquations { model, request, .. } = self.equations;
        let misfit = |index: &usize| self.point.misfits[*index].abs();
        let worst = (0..request.targets.len()).max_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        let unmet = worst.filter(|_| has_settled).or((model.rate_len() == 0).then_some(0));
        if let Some(signal) =
            unmet.and_then(|index| model.signal_culprit(*request.signals.get(index)?))
        {
            let message =
                format!("no steady state was found in which `{signal}` has its required value");
            let help = "the inputs may not reach it, or not that far; else start closer to it";
            return Error::new(ErrorKind::NoConvergence, message)
                .with_culprit(&signal)
                .with_help(help);
        }
        let help = "the model may have none, as when a force is not balanced; else start closer to it, or leave out a state that goes on changing";
        if model.rate_len() == 0 {
            return Error::new(ErrorKind::NoConvergence, "no steady state was found")
                .with_help(help);
        }
        let restless = model.rate_culprit(self.restless);
        let message = format!("no steady state was found: `{restless}` keeps changing");
        Error::new(ErrorKind::NoConvergence, message).with_culprit(&restless).with_help(help)
    }
}
