//! The time loop, and the pipeline of one step.

use super::budget::Allowance;
use super::changes::check_time;
use super::sampling::{sample_present, sample_step};
use super::simulation::Simulation;
use super::{Advance, Budget, Engine, Flow, Outcome};
use crate::base::{pair_tolerance, time_tolerance};
use crate::error::{Error, Number, Result};

impl Engine {
    /// Advances to exactly `time`, which may be the present time but not an earlier one.
    ///
    /// An advance to the present time takes no step. It handles the events of that time only if an
    /// observer is due, and otherwise warns if a periodic timer is left waiting.
    ///
    /// # Errors
    ///
    /// If `time` has passed or is not finite, or if the run fails. The engine then holds the last
    /// accepted state. These are the usual failures:
    ///
    /// - [`StepTooSmall`](crate::ErrorKind::StepTooSmall) if no step meets the tolerances.
    /// - [`NotFinite`](crate::ErrorKind::NotFinite) if a state or a derivative is NaN or infinite.
    /// - [`Rejected`](crate::ErrorKind::Rejected) or [`ObjectFailed`](crate::ErrorKind::ObjectFailed) if an object refuses to go on.
    /// - [`EventsPileUp`](crate::ErrorKind::EventsPileUp) on Zeno behaviour.
    ///
    /// An observer's error is returned too.
    #[doc(alias("simulate", "integrate", "run"))]
    pub fn advance_to(&mut self, time: f64) -> Result<Outcome> {
        self.advance_within(time, Budget::new())
    }

    /// Advances towards `time`, and returns early when the budget is spent.
    ///
    /// # Errors
    ///
    /// As for [`advance_to`](Self::advance_to).
    pub fn advance_within(&mut self, time: f64, budget: Budget) -> Result<Outcome> {
        check_time("target time", time)?;
        if time < self.time() - pair_tolerance(time, self.time()) {
            let problem =
                format!("is {}, but the engine is at {}", Number(time), Number(self.time()));
            return Err(Error::setting("target time", problem)
                .with_help("time runs forwards only: `reset` or `set_time` goes back"));
        }
        let is_zero = time == self.time();
        let outcome = self.advance(time, budget)?;
        let Simulation { trajectory, health, has_pending_events, .. } = &mut self.simulation;
        if is_zero && *has_pending_events {
            health.check_ticks(trajectory);
        }
        Ok(outcome)
    }

    /// Assembles and evaluates the present state, by an advance of zero.
    #[cfg(feature = "cli")]
    pub(crate) fn evaluate_present(&mut self) -> Result<()> {
        self.advance(self.time(), Budget::new()).map(drop)
    }

    /// Takes one step, of the fixed size or of the one that the tolerances allow.
    ///
    /// # Errors
    ///
    /// As for [`advance_to`](Self::advance_to).
    pub fn step(&mut self) -> Result<Outcome> {
        Ok(match self.advance(f64::INFINITY, Budget::new().steps(1))? {
            Outcome::BudgetSpent => Outcome::Reached,
            other => other,
        })
    }

    fn advance(&mut self, target: f64, budget: Budget) -> Result<Outcome> {
        self.simulation.trajectory.forget_reads();
        let outcome = self.run(target, Allowance::new(budget, self.stats()));
        let published = self.simulation.trajectory.publish_derivatives();
        if published.is_ok() {
            let Simulation { trajectory, health, .. } = &mut self.simulation;
            health.check_outputs(
                &trajectory.model,
                trajectory.context.time,
                trajectory.evaluator.signals(),
            );
        }
        let flushed = self.observers.flush();
        let result = outcome.and_then(|outcome| published.and(flushed).map(|()| outcome));
        let (time, stop_reason) = (self.time(), self.simulation.stop.as_deref());
        self.observers.conclude(&Advance { time, result: &result, stop_reason });
        result
    }

    fn run(&mut self, target: f64, mut allowance: Allowance) -> Result<Outcome> {
        self.simulation.trajectory.assemble_if_needed()?;
        let now = self.time();
        // An advance of zero changes nothing, unless a sample must show the outcome of events.
        if target > now || self.observers.next_due(now + time_tolerance(now)).is_some() {
            self.simulation.stop = None;
            self.observers.is_resuming = false;
            if self.handle_events_and_sample()? == Flow::Stop {
                return Ok(Outcome::Stopped);
            }
        }
        allowance.update(now, &self.stats());
        while self.time() != target {
            let flow = if self.driver().is_within_rounding(self.time(), target) {
                self.simulation.slip_to(target);
                self.handle_events_and_sample()?
            } else if allowance.is_spent {
                return Ok(Outcome::BudgetSpent);
            } else {
                self.take_step(target, &mut allowance)?
            };
            if flow == Flow::Stop {
                return Ok(Outcome::Stopped);
            }
        }
        Ok(Outcome::Reached)
    }

    /// The pipeline of one step towards `target`.
    fn take_step(&mut self, target: f64, allowance: &mut Allowance) -> Result<Flow> {
        let Self { simulation, observers, .. } = self;
        simulation.pre_step()?;
        if simulation.effects.follows_jump || simulation.trajectory.driver.step.model_changed {
            observers.search.interrupt();
        }
        let end = simulation.integrate(target)?;
        if simulation.tape.is_some() {
            simulation.tape_step(end.time);
        }
        // A step that has been integrated is finished, even if an observer stops or fails in it.
        let sampled = sample_step(simulation, observers, end);
        simulation.end_step(end, target);
        allowance.update(simulation.time(), &simulation.trajectory.driver.stats());
        let goes_on = !allowance.is_spent && matches!(sampled, Ok(Flow::Continue));
        let finished = simulation.post_step(target, goes_on);
        let mut flow = sampled.and_then(|flow| finished.map(|()| flow));
        if simulation.has_pending_events && matches!(flow, Ok(Flow::Continue)) {
            flow = self.handle_events_and_sample();
        }
        self.simulation.trajectory.driver.finish_counting();
        flow
    }

    /// Handles the pending events of the present time, and then samples it.
    fn handle_events_and_sample(&mut self) -> Result<Flow> {
        let Self { simulation, observers, .. } = self;
        let handled = simulation.handle_events(observers)?;
        let sampled = sample_present(simulation, observers)?;
        Ok(if sampled == Flow::Stop { sampled } else { handled })
    }
}
