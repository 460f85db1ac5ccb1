//! Guards, conditions and timers: what has fired, and running the handlers.

mod locate;
mod pile_up;
mod record;
mod watch;

use serde::{Deserialize, Serialize};

use pile_up::Firings;
pub use record::{Event, EventKind};
use watch::Track;

use super::sampling::Probe;
use super::{Engine, Flow, Sample, Signals};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::slack;
use crate::model::{Moment, Plan};
use crate::object::Crossing;
use crate::registry::Buffer;

/// What later steps depend on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Course {
    /// These three have an entry for each scalar of a trigger.
    tracks: Vec<Track>,
    /// 1 for rising or holding and −1 for falling, until its object has been told.
    fired: Vec<i8>,
    firings: Vec<Firings>,
    /// The lengths of the scan's next interval, and of its last unless a jump came since.
    reach: f64,
    last_length: f64,
    is_near_zero: bool,
    /// When a guard last reset a state, and the first step after that.
    rebound: Option<(f64, f64)>,
    /// That state is in no pair.
    rebound_is_first_order: bool,
}

impl Course {
    pub fn fits(&self, other: &Self) -> bool {
        [self.tracks.len(), self.fired.len(), self.firings.len()] == [other.tracks.len(); 3]
    }
}

pub(super) struct Events {
    pub course: Course,
    /// The next time of any timer.
    pub next_time: f64,
    /// The start or a jump has not yet been looked at.
    pub is_pending: bool,
    pub stop: Option<String>,
    pub probe: Option<Probe>,
    /// The triggers' values at some point, at the step's end, and past the first crossing.
    trial: Vec<f64>,
    at_end: Vec<f64>,
    crossed: Vec<f64>,
    /// The tracks at the start of the step, in case it is taken again.
    tracks_at_start: Vec<Track>,
    before: Vec<f64>,
}

impl Events {
    pub fn new(plan: &Plan) -> Self {
        let count = plan.handlers.crossings.len();
        let (tracks, firings) = (vec![Track::default(); count], vec![Firings::default(); count]);
        Self {
            course: Course { tracks, fired: vec![0; count], firings, ..Course::default() },
            next_time: f64::INFINITY,
            is_pending: true,
            stop: None,
            probe: (count > 0).then(|| Probe::new(plan)),
            trial: vec![0.0; count],
            at_end: vec![0.0; count],
            crossed: vec![0.0; count],
            tracks_at_start: vec![Track::default(); count],
            before: vec![
                0.0;
                if plan.handlers.has_delayed_inputs {
                    plan.schedule.workspace_len
                } else {
                    0
                }
            ],
        }
    }

    fn tracks(&self) -> &[Track] {
        &self.course.tracks
    }

    /// Makes each guard take the side that it is found on, without firing.
    pub fn forget_sides(&mut self) {
        self.course.tracks.fill(Track::default());
        self.course.fired.fill(0);
        (self.course.last_length, self.course.is_near_zero, self.is_pending) = (0.0, true, true);
    }

    pub fn forget_firings(&mut self) {
        self.course.firings.fill(Firings::default());
        self.course.rebound = None;
    }

    pub fn is_due(&self, time: f64) -> bool {
        self.next_time <= time + slack(time, time)
    }

    /// A step of first order misplaces a bounce that it does not resolve, so that the body passes
    /// its floor. Such steps therefore grow from a small part of the last flight.
    pub fn rebound_limit(&self, time: f64) -> Option<f64> {
        self.course.rebound.map(|(since, first)| first.max(0.25 * (time - since)))
    }

    /// Whether the last reset was of a state that methods for mechanics interpolate along a line.
    pub fn rebound_is_first_order(&self) -> bool {
        self.course.rebound_is_first_order
    }
}

impl Engine {
    /// Who stopped the last advance and why, if an object did.
    pub fn stop_reason(&self) -> Option<&str> {
        self.events.stop.as_deref()
    }

    pub(super) fn find_next_timer(&mut self) {
        let times = self.system.plan.stores.timers.iter().map(|timer| timer.next());
        self.events.next_time = times.fold(f64::INFINITY, f64::min);
    }

    /// Whether any condition held at the end of the step that was last scanned.
    pub(super) fn any_condition_holds(&self) -> bool {
        let mut scalars = self.events.at_end.iter().zip(&self.system.plan.handlers.crossings);
        scalars.any(|(&value, crossing)| crossing.is_none() && value > 0.0)
    }

    /// Runs the handlers of all that has fired at the present time, and of all that they set off.
    pub(super) fn handle_events(&mut self) -> Result<Flow> {
        let mut flow = Flow::Continue;
        if !self.system.plan.handlers.entries.is_empty() {
            let mut is_kink = self.events.course.fired.iter().any(|&fired| fired != 0);
            self.begin_moment()?;
            while let Some(first) = self.next_handler()? {
                is_kink &= !self.run_rank(first, &mut flow)?;
            }
            // The equations change by themselves here, perhaps so briefly that every stage of a
            // long step would miss it.
            if is_kink && !self.sizer.limits.is_fixed() {
                self.sizer.cap = self.sizer.cap.min(locate::FINEST * self.integration.size);
            }
            self.events.course.tracks.iter_mut().for_each(Track::sharpen);
        }
        self.events.is_pending = false;
        if self.events.stop.is_none() {
            return Ok(flow);
        }
        let time = self.time();
        for attached in
            self.observers.iter_mut().flatten().filter(|attached| attached.times.has_stop())
        {
            let is_new = attached.last.is_none_or(|last| time - last > 16.0 * slack(time, last));
            attached.next =
                attached.next.into_iter().chain(is_new.then_some(time)).reduce(f64::min);
        }
        Ok(Flow::Stop)
    }

    fn begin_moment(&mut self) -> Result<()> {
        let (time, has_fired) =
            (self.time(), self.events.course.fired.iter().any(|&fired| fired != 0));
        let is_projected = has_fired && self.system.plan.coupling.row_count() > 0;
        if is_projected || !self.events.before.is_empty() {
            self.assemble_if_needed()?;
            self.guards_at_present()?;
            let len = self.events.before.len();
            self.events.before.copy_from_slice(&self.system.workspace.values[..len]);
        }
        let course = &mut self.events.course;
        for ((track, &fired), &value) in
            course.tracks.iter_mut().zip(&course.fired).zip(&self.events.trial)
        {
            track.is_spent = false;
            if is_projected && fired != 0 {
                track.blur(value, course.last_length);
            }
        }
        self.integration.latest = f64::INFINITY;
        if self.events.is_due(time) {
            self.system.plan.stores.timers.iter_mut().for_each(|timer| timer.pass(time));
            self.find_next_timer();
            self.jump();
        }
        Ok(())
    }

    /// The first handler that has something to handle. The model is then evaluated.
    fn next_handler(&mut self) -> Result<Option<usize>> {
        self.assemble_if_needed()?;
        self.guards_at_present()?;
        let (course, crossings) = (&mut self.events.course, &self.system.plan.handlers.crossings);
        for (((track, fired), &value), crossing) in
            course.tracks.iter_mut().zip(&mut course.fired).zip(&self.events.trial).zip(crossings)
        {
            match crossing {
                // One that has fired keeps its turn: the way back is looked at after its handler.
                Some(_) if *fired != 0 => {}
                Some(crossing) => *fired = track.jump(*crossing, value),
                None => *fired = i8::from(value > 0.0 && !track.is_spent),
            }
        }
        Ok((0..self.system.plan.handlers.entries.len()).find(|&index| self.has_work(index)))
    }

    fn has_work(&self, handler: usize) -> bool {
        let (plan, fired) = (&self.system.plan, &self.events.course.fired);
        let entry = &plan.handlers.entries[handler];
        fired[entry.scalars.clone()].iter().any(|&fired| fired != 0)
            || plan.stores.timers[entry.timers.clone()].iter().any(|timer| timer.is_due)
    }

    /// Runs the handlers of one rank, which all read the same evaluation. True if they change
    /// the model.
    fn run_rank(&mut self, first: usize, flow: &mut Flow) -> Result<bool> {
        let entries = &self.system.plan.handlers.entries;
        let count = entries[first..].partition_point(|entry| entry.rank == entries[first].rank);
        let mut is_jump = false;
        let result = (first..first + count).try_for_each(|handler| match self.has_work(handler) {
            true => self.run_handler(handler, flow, &mut is_jump),
            false => Ok(()),
        });
        is_jump |= self.effects.wrote_memory;
        if is_jump {
            self.registry.buffer_mut(Buffer::State).copy_from_slice(&self.integration.end.states);
            self.jump();
        }
        self.heed_effects();
        self.events.stop = self.events.stop.take().or(self.effects.stop.take());
        result.map(|()| is_jump)
    }

    fn run_handler(&mut self, handler: usize, flow: &mut Flow, is_jump: &mut bool) -> Result<()> {
        let (time, entry) = (self.time(), self.system.plan.handlers.entries[handler].clone());
        let result = self.announce(handler, flow).and_then(|flight| {
            let moment = Moment {
                time,
                workspace: &self.system.workspace,
                before: &self.events.before,
                states: &mut self.integration.end.states,
                fired: &self.events.course.fired,
                effects: &mut self.effects,
            };
            let changes = self.system.plan.run_handler(&entry, moment)?;
            *is_jump |= changes.is_jump;
            if let Some(flight) =
                flight.filter(|&flight| changes.moves_continuous_state && flight > 0.0)
            {
                self.events.course.rebound_is_first_order = changes.moves_first_order_state;
                self.events.course.rebound =
                    Some((time, (flight / 256.0).max(2.0 * slack(time, time))));
            }
            Ok(())
        });
        // A handler that fails is not run again, so that the host can go on.
        self.events.course.fired[entry.scalars].fill(0);
        self.system.plan.stores.timers[entry.timers]
            .iter_mut()
            .for_each(|timer| timer.is_due = false);
        result
    }

    /// Counts one object's events and shows them to the observers. Gives the shortest time since
    /// one of its directed guards fired before.
    fn announce(&mut self, handler: usize, flow: &mut Flow) -> Result<Option<f64>> {
        let (time, plan, course) = (self.time(), &self.system.plan, &mut self.events.course);
        let (entry, mut flight) = (&plan.handlers.entries[handler], None::<f64>);
        let object = &plan.directory.objects[entry.object].name;
        let signals = Signals { engine: self.id, plan };
        let before = Sample::new(time, &self.system.workspace.values, signals);
        let mut tell = |name: &std::sync::Arc<str>, index, kind| {
            let event = Event { time, object: object.clone(), name: name.clone(), index, kind };
            self.integration.stats.events += 1;
            self.observers.iter_mut().flatten().try_for_each(|attached| {
                if attached.observer.event(&event, &before)? == Flow::Stop {
                    *flow = Flow::Stop;
                }
                Ok::<(), Error>(())
            })
        };
        for scalar in entry.scalars.clone().filter(|&scalar| course.fired[scalar] != 0) {
            let (within, crossing) =
                (scalar - entry.scalars.start, plan.handlers.crossings[scalar]);
            let (name, index) = plan.trigger_name(entry.object, within);
            let Some(crossing) = crossing else {
                course.tracks[scalar].is_spent = true;
                tell(name, index, EventKind::Condition)?;
                continue;
            };
            let (firings, has_direction) =
                (&mut course.firings[scalar], crossing != Crossing::Either);
            let directed = has_direction.then(|| course.tracks[scalar].take_flight());
            let last_reset = course.rebound.map(|(since, _)| since);
            if firings.piles_up((time, self.original.time), directed, last_reset) {
                let problem =
                    format!("fires ever faster, now {:.1e} apart: events pile up", firings.gap);
                let help = "let its handler change to a mode of rest or sliding, or give it hysteresis or a direction";
                return Err(plan
                    .guard_error(entry.object, within, ErrorKind::EventsPileUp, &problem)
                    .with_help(help)
                    .at_time(time));
            }
            flight =
                flight.into_iter().chain(has_direction.then_some(firings.gap)).reduce(f64::min);
            course.is_near_zero = true;
            tell(
                name,
                index,
                if course.fired[scalar] > 0 { EventKind::Rising } else { EventKind::Falling },
            )?;
        }
        let timers = plan.stores.timers[entry.timers.clone()]
            .iter()
            .zip(&plan.directory.interface(entry.object).timers);
        for (clockwork, timer) in timers.filter(|(clockwork, _)| clockwork.is_due) {
            if clockwork.is_too_fast(time) {
                let message = format!(
                    "the period of `{object}.{}` is below the resolution of the time",
                    timer.name
                );
                return Err(Error::new(ErrorKind::EventsPileUp, message)
                    .with_object(object)
                    .with_item(&timer.name)
                    .at_time(time));
            }
            tell(&timer.name, 0, EventKind::Timer)?;
        }
        Ok(flight)
    }

    /// The guards' shapes do not carry over a jump.
    pub(super) fn interrupt_scan(&mut self) {
        (self.events.course.last_length, self.events.is_pending) = (0.0, true);
        self.effects.follows_jump = true;
    }
}
