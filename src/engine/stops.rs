//! Lets the joints' limits and friction have their say about a steady state.

use super::Engine;
use super::events::EventDetector;
use super::simulation::Simulation;
use super::trajectory::Trajectory;
use crate::error::{Culprit, Error, ErrorKind, Result};
use crate::system::{Context, HandlerCall};

/// A search may be repeated this many times for each brake.
const TRIES_PER_BRAKE: usize = 6;

/// One search for a steady state, with the brakes as they are.
#[derive(Default)]
pub(crate) struct Attempt {
    /// It must not go to the nearest equilibrium, which may be an unstable one beyond a limit.
    pub follows_motion: bool,
    /// The states at which it has given up. A joint that only its limit can stop is then beyond it.
    pub strayed: Option<Vec<f64>>,
}

impl Engine {
    /// Runs `search`, which jumps to a steady state, until no object with a brake would leave that
    /// state at once. After an error the engine is as it was.
    pub(crate) fn within_stops(
        &mut self,
        mut search: impl FnMut(&mut Self, &mut Attempt) -> Result<()>,
    ) -> Result<()> {
        let brakes = self.model().coupling.coordinates.iter().filter_map(|own| own.brake).count();
        if brakes == 0 {
            return search(self, &mut Attempt::default());
        }
        self.simulation.trajectory.assemble_if_needed()?;
        let before = self.context().clone();
        let (mut shifts, mut follows_motion) = (Vec::new(), false);
        let error = loop {
            let start = self.context().clone();
            let mut attempt = Attempt { follows_motion, strayed: None };
            let shifted = match (search(self, &mut attempt), attempt.strayed) {
                (Ok(()), _) => self.simulation.shift_a_brake(start, true),
                (Err(error), None) => Err(error),
                (Err(error), Some(states)) => {
                    self.simulation.trajectory.context.states_mut().copy_from_slice(&states);
                    self.simulation.jump();
                    let shifted = self.simulation.shift_a_brake(start, false);
                    shifted.ok().flatten().map(Some).ok_or(error)
                }
            };
            match shifted {
                Ok(None) => return Ok(()),
                Ok(Some(coordinate)) if shifts.len() < TRIES_PER_BRAKE * brakes => {
                    follows_motion |= shifts.contains(&coordinate);
                    shifts.push(coordinate);
                }
                Ok(Some(coordinate)) => break keeps_shifting(&coordinate).at_time(self.time()),
                Err(error) => break error,
            }
        };
        self.simulation.trajectory.context.assign(before);
        self.simulation.jump();
        Err(error)
    }
}

impl Simulation {
    /// Finds a coordinate that its handler would move or let go here, as when it is beyond a limit.
    /// If there is one, it goes back to `start`, but with that object's states as the handler leaves
    /// them. It takes only one, because that may relieve the others. A brake is let go only if
    /// the state `is_steady`, as its load means nothing otherwise.
    fn shift_a_brake(&mut self, start: Context, is_steady: bool) -> Result<Option<Culprit>> {
        self.guards_at_present(EventDetector::present_values)?;
        self.inform_hooks();
        let Trajectory { model, context, evaluator, .. } = &mut self.trajectory;
        let triggers = model.handlers.triggers.iter().zip(self.detector.present_values());
        let fired: Vec<i8> = triggers
            .map(|(trigger, value)| i8::from(trigger.crossing.is_none() && *value > 0.0))
            .collect();
        for entry in
            model.handlers.entries.iter().filter(|it| fired[it.scalars.clone()].contains(&1))
        {
            let (batch, member) = model.locate(entry.object);
            let first = batch.first_state(member);
            let own = first..first + batch.interface.state_len();
            let brakes: Vec<_> = (model.coupling.coordinates.iter())
                .filter(|coordinate| own.contains(&coordinate.state))
                .filter_map(|coordinate| Some((coordinate.state, coordinate.brake?.1)))
                .collect();
            if brakes.is_empty() {
                continue;
            }
            // The handler works on copies, as this is no event of the run.
            let (mut after, mut effects) = (context.clone(), self.effects.clone());
            let (workspace, before) = (&evaluator.workspace, evaluator.signals());
            let call = HandlerCall { workspace, before, fired: &fired, effects: &mut effects };
            model.run_handler(entry, &mut after, call)?;

            let (old, new) = (context.states(), after.states());
            let tolerances = context.registry.tolerances();
            let is_shifted = |&(position, is_on): &(usize, usize)| {
                let allowed = tolerances.allowed(old[position].abs().max(1.0));
                (new[position] - old[position]).abs() > allowed
                    || (is_steady && old[is_on] != 0.0 && new[is_on] == 0.0)
            };
            let Some((position, _)) = brakes.into_iter().find(is_shifted) else { continue };
            let culprit = model.signal_culprit(position);
            context.assign(start);
            context.states_mut()[own.clone()].copy_from_slice(&new[own]);
            context.held.writes.note(&model.coupling, position, true);
            self.jump();
            return Ok(culprit);
        }
        Ok(None)
    }
}

fn keeps_shifting(coordinate: &Culprit) -> Error {
    let message = format!(
        "no steady state was found in which `{coordinate}` keeps to its limits and its friction"
    );
    Error::new(ErrorKind::NoConvergence, message)
        .with_culprit(coordinate)
        .with_help("start closer to it, as by advancing until the joint has come to rest")
}
