//! Evaluates points inside a step, and shows them to the observers.

use super::{Engine, Flow, Sample, Signals};
use crate::error::{Number, Result};
use crate::linalg::slack;
use crate::model::{Plan, Workspace};
use crate::registry::Buffer;
use crate::stepper::{Problem, Trial};

/// A workspace of its own, so that looking does not disturb the step.
pub(super) struct Probe {
    pub workspace: Workspace,
    /// The time in the last step that the workspace holds.
    pub time: Option<f64>,
    displacement: Vec<f64>,
    has_warned: bool,
}

#[derive(Clone, Copy)]
enum Interpolant {
    Own,
    Cubic,
    Chord,
}

impl Probe {
    pub fn new(plan: &Plan) -> Self {
        Self {
            workspace: Workspace::new(plan),
            time: None,
            has_warned: false,
            displacement: vec![0.0; plan.rate_len()],
        }
    }
}

impl Engine {
    pub(super) fn prepare_probe(&mut self) -> &mut Probe {
        self.probe.get_or_insert_with(|| Probe::new(&self.system.plan))
    }

    /// Makes the probe hold the signals at `time`: the present one, or one in the last step.
    pub(super) fn load_probe(&mut self, time: f64) -> Result<()> {
        self.prepare_probe();
        let Some(mut probe) = self.probe.take() else { return Ok(()) };
        let result = self.evaluate_inside(time, &mut probe);
        probe.time = result.is_ok().then_some(time);
        self.probe = Some(probe);
        result.map_err(|setback| self.system.plan.explain(setback).at_time(time))
    }

    /// Dense output can stray where the model is not defined, although both ends of the step are
    /// good. Cruder interpolation then stays closer to them.
    pub(super) fn evaluate_inside(&mut self, time: f64, probe: &mut Probe) -> Trial<()> {
        let mut result = self.evaluate_with(Interpolant::Own, time, probe);
        for cruder in [Interpolant::Cubic, Interpolant::Chord] {
            if time < self.time() && result.as_ref().is_err_and(|setback| !setback.is_fatal()) {
                result = self.evaluate_with(cruder, time, probe);
                if result.is_ok() && !std::mem::replace(&mut probe.has_warned, true) {
                    log::warn!(
                        "at t = {} the model refuses the dense output, so cruder interpolation is used there",
                        Number(time)
                    );
                }
            }
        }
        result
    }

    fn evaluate_with(
        &mut self,
        interpolant: Interpolant,
        time: f64,
        probe: &mut Probe,
    ) -> Trial<()> {
        let (start, end) = (self.integration.start.time, self.integration.end.time);
        let states = &mut probe.workspace.values[..self.system.plan.constants.start];
        if time >= end {
            states.copy_from_slice(&self.integration.end.states);
        } else {
            let (fraction, displacement) =
                ((time - start) / (end - start), &mut probe.displacement);
            let mut problem = Problem::new(&mut self.integration, &mut self.system);
            match interpolant {
                Interpolant::Own => {
                    self.stepper.interpolate(&mut problem, fraction, displacement)?
                }
                Interpolant::Cubic => problem.hermite(fraction, displacement)?,
                Interpolant::Chord => problem.chord(fraction, displacement),
            }
            self.integration.retract(displacement, states);
        }
        self.compute_signals(time, &mut probe.workspace)
    }

    /// Completes a workspace that has its states.
    pub(super) fn compute_signals(&self, time: f64, workspace: &mut Workspace) -> Trial<()> {
        let constants = self.system.plan.constants.clone();
        workspace.values[constants.clone()]
            .copy_from_slice(&self.system.workspace.values[constants]);
        self.system.plan.compute_outputs(time, workspace)
    }

    /// Samples the observers that are due at the accepted state.
    pub(super) fn sample_present(&mut self) -> Result<Flow> {
        let now = self.time();
        self.sampled_at = Some(now);
        match self.next_sample(now + slack(now, now)) {
            Some(_) => {
                self.load_sample(now).and_then(|is_present| self.deliver(now, now, is_present))
            }
            None => Ok(Flow::Continue),
        }
    }

    /// Samples the observers through the step just accepted, up to `end`, or if events are to be
    /// handled there, up to just before it. If one stops the run or fails, the step is cut back to
    /// that sample.
    pub(super) fn sample_step(&mut self, end: f64, has_events: bool) -> Result<Flow> {
        let latest =
            if has_events { (end - slack(end, end)).next_down() } else { end + slack(end, end) };
        let mut evaluated = Ok(());
        for attached in
            self.observers.iter_mut().flatten().filter(|attached| attached.times.has_each_step())
        {
            attached.next = Some(attached.next.map_or(end, |next| next.min(end)));
        }
        while let Some(time) = self.next_sample(latest) {
            match self.load_sample(time).map(|is_present| self.deliver(time, end, is_present)) {
                Ok(Ok(Flow::Continue)) => {}
                Ok(flow) => return evaluated.and(self.stop_at_sample(time)).and(flow),
                // That row does not exist. The step's others are still due, and cannot wait.
                Err(error) => {
                    evaluated = evaluated.and(Err(error));
                    self.observers
                        .iter_mut()
                        .flatten()
                        .for_each(|attached| _ = attached.take_due(time, end));
                }
            }
        }
        self.sampled_at = (!has_events).then_some(end);
        evaluated.map(|()| Flow::Continue)
    }

    pub(super) fn next_sample(&self, latest: f64) -> Option<f64> {
        let next = self
            .observers
            .iter()
            .flatten()
            .filter_map(|attached| attached.next)
            .reduce(f64::min)?;
        (next <= latest).then_some(next)
    }

    /// True if the signals are in the main workspace, and else they are in the probe.
    fn load_sample(&mut self, time: f64) -> Result<bool> {
        if time >= self.time() && self.integration.end.is_loaded {
            return Ok(true);
        }
        self.load_probe(time.min(self.time())).map(|()| false)
    }

    fn deliver(&mut self, time: f64, end: f64, is_present: bool) -> Result<Flow> {
        let workspace = match &self.probe {
            Some(probe) if !is_present => &probe.workspace,
            _ => &self.system.workspace,
        };
        let signals = Signals { engine: self.id, plan: &self.system.plan };
        let (mut result, mut is_drawn) = (Ok(Flow::Continue), false);
        for attached in self.observers.iter_mut().flatten() {
            let Some(due) = attached.take_due(time, end) else { continue };
            let (mut sample, mut drawn) = (Sample::new(due, &workspace.values, signals), Ok(()));
            if attached.observer.draws() {
                let drawing = self.drawing.get_or_insert_default();
                if !std::mem::replace(&mut is_drawn, true) {
                    drawn = self.system.plan.draw(due, workspace, drawing);
                }
                sample.scene = Some(&drawing.scene);
            }
            let flow = drawn.and_then(|()| attached.observer.observe(&sample));
            if matches!(result, Ok(Flow::Continue)) || (result.is_ok() && flow.is_err()) {
                result = flow;
            }
        }
        result
    }

    /// Ends the last step at `time`, whose states `probe` holds.
    pub(super) fn cut_back(&mut self, time: f64, probe: fn(&mut Self) -> &mut Option<Probe>) {
        let Some(held) = probe(self).take() else { return };
        let states = &held.workspace.values[..self.system.plan.constants.start];
        self.integration.end.states.copy_from_slice(states);
        self.registry.buffer_mut(Buffer::State).copy_from_slice(states);
        *probe(self) = Some(held);
        self.integration.end.time = time;
        self.sizer.cut_back(time, self.integration.size);
        self.jump();
    }

    fn stop_at_sample(&mut self, time: f64) -> Result<()> {
        self.sampled_at = Some(time.min(self.time()));
        if time >= self.time() {
            return Ok(());
        }
        self.cut_back(time, |engine| &mut engine.probe);
        self.events.forget_sides();
        for attached in
            self.observers.iter_mut().flatten().filter(|attached| attached.times.has_each_step())
        {
            attached.next = if attached.last == Some(time) {
                attached.times.first_after(time)
            } else {
                Some(time)
            };
        }
        self.deliver(time, time, false).map(drop)
    }
}
