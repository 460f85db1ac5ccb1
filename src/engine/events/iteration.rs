//! Event iteration: runs the handlers of all that has fired, and of all that they set off.

use std::sync::Arc;

use super::scan::FINEST;
use super::{Event, EventDetector, EventKind};
use crate::engine::observers::ObserverSet;
use crate::engine::simulation::Simulation;
use crate::engine::trajectory::Trajectory;
use crate::engine::{Flow, Sample, Signals};
use crate::error::{Culprit, Error, Result};
use crate::stepper::StepError;
use crate::system::HandlerCall;

impl Simulation {
    /// Handles the pending events of the present time, if there are any.
    pub fn handle_events(&mut self, observers: &mut ObserverSet) -> Result<Flow> {
        if !self.has_pending_events {
            return Ok(Flow::Continue);
        }
        let mut iteration = EventIteration { simulation: self, observers, flow: Flow::Continue };
        if !iteration.simulation.trajectory.model.handlers.entries.is_empty() {
            iteration.simulation.open_jump();
            iteration.run()?;
            iteration.simulation.close_jump();
        }
        let flow = iteration.flow;
        self.has_pending_events = false;
        if self.stop.is_none() {
            return Ok(flow);
        }
        observers.request_stop_samples(self.time());
        Ok(Flow::Stop)
    }
}

/// The handling of all events at one time.
struct EventIteration<'a> {
    simulation: &'a mut Simulation,
    observers: &'a mut ObserverSet,
    /// Whether an observer has asked to stop.
    flow: Flow,
}

impl EventIteration<'_> {
    fn run(&mut self) -> Result<()> {
        let mut is_kink = self.simulation.detector.has_plain_guard_fired();
        self.begin()?;
        while self.find_pending()? {
            is_kink &= !self.run_rank()?;
        }
        // A guard whose handler changes nothing marks where the equations change by themselves,
        // perhaps so briefly that every stage of a long step would miss it.
        let driver = &mut self.simulation.trajectory.driver;
        if is_kink && !driver.limits().is_fixed() {
            driver.limit_next_step(FINEST * driver.step.size);
        }
        self.simulation.detector.end_iteration();
        Ok(())
    }

    /// Keeps the signals that delayed inputs read, and fires the timers.
    fn begin(&mut self) -> Result<()> {
        let simulation = &mut *self.simulation;
        let is_projected =
            simulation.detector.has_fired() && simulation.trajectory.model.has_constraints();
        if is_projected || !simulation.before_events.is_empty() {
            simulation.trajectory.assemble_if_needed()?;
            simulation.guards_at_present(EventDetector::present_values)?;
            let signals =
                &simulation.trajectory.evaluator.signals()[..simulation.before_events.len()];
            simulation.before_events.copy_from_slice(signals);
        }
        simulation.detector.begin_iteration(is_projected);
        simulation.inform_hooks();
        simulation.trajectory.driver.step.t_stop = f64::INFINITY;
        let time = simulation.time();
        if simulation.is_timer_due(time) {
            simulation.trajectory.context.held.fire_timers(time);
            simulation.tape_timers();
            simulation.jump();
        }
        Ok(())
    }

    /// Whether any handler has something to handle. The model is then evaluated.
    fn find_pending(&mut self) -> Result<bool> {
        loop {
            self.simulation.trajectory.assemble_if_needed()?;
            self.simulation.guards_at_present(EventDetector::present_values)?;
            self.pass_silent_crossings()?;
            self.simulation.detector.pass_jump();
            self.pass_silent_crossings()?;
            if self.simulation.has_stale_sides() {
                self.simulation.jump();
                continue;
            }
            self.list_pending();
            let has_pending = !self.simulation.pending_handlers.is_empty();
            if has_pending || !self.simulation.hold_switches() {
                return Ok(has_pending);
            }
            // The evaluation by value stands, unless a side that is now held disagrees with it.
            // The constraints' rates may have been taken on either side of a kink.
            if self.simulation.detector.has_switch_against_its_value()
                || self.simulation.trajectory.model.has_constraints()
            {
                self.simulation.trajectory.invalidate();
            }
        }
    }

    /// Counts the crossings of switches that are no events.
    fn pass_silent_crossings(&mut self) -> Result<()> {
        let Simulation { trajectory, detector, start_time, .. } = &mut *self.simulation;
        if trajectory.context.held.stores.sides.is_empty() {
            return Ok(());
        }
        let time = trajectory.context.time;
        let Err((scalar, gap)) = detector.clear_silent(time, *start_time) else { return Ok(()) };
        let guard = trajectory.model.scalar_trigger_culprit(scalar);
        guard.map_or(Ok(()), |guard| Err(Error::from(StepError::Zeno { guard, gap }).at_time(time)))
    }

    fn list_pending(&mut self) {
        let Simulation { trajectory, detector, pending_handlers: pending, .. } =
            &mut *self.simulation;
        let handlers = &trajectory.model.handlers;
        let scalars = detector.fired().iter().zip(&handlers.of_scalars);
        pending.clear();
        pending.extend(scalars.filter(|(fired, _)| **fired != 0).map(|(_, &handler)| handler));
        let timers = &trajectory.context.held.stores.timer_tree;
        timers.for_each_due(&mut |timer| pending.push(handlers.of_timers[timer]));
        pending.sort_unstable();
        pending.dedup();
    }

    /// Runs the pending handlers of the first rank, which all read the same evaluation, and says
    /// whether they changed the model.
    fn run_rank(&mut self) -> Result<bool> {
        let Simulation { trajectory, pending_handlers: pending, .. } = &*self.simulation;
        let rank_of = |handler: u32| trajectory.model.handlers.entries[handler as usize].rank;
        let count = pending.partition_point(|&handler| rank_of(handler) == rank_of(pending[0]));
        let mut is_jump = false;
        self.simulation.tape_rank();
        let result = (0..count).try_for_each(|place| {
            is_jump |= self.run_handler(self.simulation.pending_handlers[place] as usize)?;
            Ok(())
        });
        let simulation = &mut *self.simulation;
        is_jump |= simulation.effects.wrote_memory;
        if is_jump {
            simulation.jump();
        }
        simulation.apply_effects();
        simulation.stop = simulation.stop.take().or(simulation.effects.stop.take());
        result.map(|()| is_jump)
    }

    /// Runs one handler, and says whether it changed a state or a constraint.
    fn run_handler(&mut self, handler: usize) -> Result<bool> {
        let announced = self.announce(handler);
        self.simulation.tape_handler(handler);
        let Simulation { trajectory, detector, effects, before_events, .. } = &mut *self.simulation;
        let Trajectory { model, context, evaluator, .. } = trajectory;
        let entry = &model.handlers.entries[handler];
        let result = announced.and_then(|flight| {
            let call = HandlerCall {
                workspace: &evaluator.workspace,
                before: before_events,
                fired: detector.fired(),
                effects,
            };
            let changes = model.run_handler(entry, context, call)?;
            if let Some(flight) =
                flight.filter(|&flight| changes.moves_continuous_state && flight > 0.0)
            {
                detector.note_rebound(context.time, flight, changes.moves_first_order_state);
            }
            Ok(changes.is_jump)
        });
        // A handler that fails is not run again, so that the host can go on.
        detector.clear_fired(entry.scalars.clone());
        context.held.stores.clear_due(entry.timers.clone());
        result
    }

    /// Counts one object's events and shows them to the observers. Gives the shortest time since
    /// one of its directed guards fired before.
    fn announce(&mut self, handler: usize) -> Result<Option<f64>> {
        let Simulation { trajectory, detector, start_time, .. } = &mut *self.simulation;
        let Trajectory { model, context, evaluator, driver, .. } = trajectory;
        let time = context.time;
        let entry = &model.handlers.entries[handler];
        let object = &model.directory.objects[entry.object].name;
        let before = Sample::new(time, evaluator.signals(), Signals { model });
        let mut tell = |name: &Arc<str>, index: usize, kind: EventKind| {
            driver.step.stats.events += 1;
            let event = Event { time, object: object.clone(), name: name.clone(), index, kind };
            if self.observers.announce(&event, &before)? == Flow::Stop {
                self.flow = Flow::Stop;
            }
            Ok::<(), Error>(())
        };

        let mut shortest_flight = None;
        for (within, scalar) in entry.scalars.clone().enumerate() {
            if detector.fired()[scalar] == 0 {
                continue;
            }
            let firing = detector.count_firing(scalar, time, *start_time).map_err(|gap| {
                let guard = model.trigger_culprit(entry.object, within);
                Error::from(StepError::Zeno { guard, gap }).at_time(time)
            })?;
            shortest_flight = shortest_flight.into_iter().chain(firing.flight).reduce(f64::min);
            let (name, index) = model.trigger_name(entry.object, within);
            tell(name, index, firing.kind)?;
        }
        let states = context.held.stores.timers[entry.timers.clone()].iter();
        let timers = states.zip(&model.directory.interface(entry.object).timers);
        for (state, timer) in timers.filter(|(state, _)| state.is_due) {
            if state.is_too_fast(time) {
                let timer = Culprit {
                    object: object.to_string(),
                    item: timer.name.to_string(),
                    index: None,
                };
                return Err(Error::from(StepError::TimerTooFast { timer }).at_time(time));
            }
            tell(&timer.name, 0, EventKind::Timer)?;
        }
        Ok(shortest_flight)
    }
}
