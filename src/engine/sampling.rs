//! Evaluates points inside a step, and shows them to the observers.

use super::sizer::slack;
use super::{Engine, Flow, Sample, Signals};
use crate::error::Result;
use crate::model::Workspace;
use crate::registry::Buffer;
use crate::stepper::{Problem, Trial};

/// A workspace of its own, so that looking does not disturb the step.
pub(super) struct Probe {
    pub workspace: Workspace,
    /// The time in the last step that the workspace holds.
    pub time: Option<f64>,
    displacement: Vec<f64>,
}

impl Engine {
    pub(super) fn prepare_probe(&mut self) -> &mut Probe {
        let (plan, dimension) = (&self.system.plan, self.integration.end.rates.len());
        self.probe.get_or_insert_with(|| Probe {
            workspace: Workspace::new(plan),
            time: None,
            displacement: vec![0.0; dimension],
        })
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

    fn evaluate_inside(&mut self, time: f64, probe: &mut Probe) -> Trial<()> {
        let (start, end) = (self.integration.start.time, self.integration.end.time);
        let states = &mut probe.workspace.values[..self.system.plan.constants.start];
        if time >= end {
            states.copy_from_slice(&self.integration.end.states);
        } else {
            let mut problem = Problem::new(&mut self.integration, &mut self.system);
            self.stepper.interpolate(
                &mut problem,
                (time - start) / (end - start),
                &mut probe.displacement,
            )?;
            self.integration.retract(&probe.displacement, states);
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
        match self.next_sample() {
            Some(_) => self.sample(self.time()),
            None => Ok(Flow::Continue),
        }
    }

    /// Samples the observers through the step just accepted. If one stops the run or fails, the
    /// step is cut back to that sample.
    pub(super) fn sample_step(&mut self) -> Result<Flow> {
        let end = self.time();
        for attached in
            self.observers.iter_mut().flatten().filter(|attached| attached.times.has_each_step())
        {
            attached.next = Some(attached.next.map_or(end, |next| next.min(end)));
        }
        while let Some(time) = self.next_sample() {
            let flow = self.sample(time);
            if !matches!(flow, Ok(Flow::Continue)) {
                self.cut_back(time);
                return flow;
            }
        }
        Ok(Flow::Continue)
    }

    fn next_sample(&self) -> Option<f64> {
        let now = self.time();
        let next = self
            .observers
            .iter()
            .flatten()
            .filter_map(|attached| attached.next)
            .reduce(f64::min)?;
        (next <= now + slack(now, now)).then_some(next)
    }

    fn sample(&mut self, time: f64) -> Result<Flow> {
        let is_present = time >= self.time() && self.integration.end.is_loaded;
        if !is_present {
            self.load_probe(time.min(self.time()))?;
        }
        let workspace = match &self.probe {
            Some(probe) if !is_present => &probe.workspace,
            _ => &self.system.workspace,
        };
        let signals = Signals { engine: self.id, plan: &self.system.plan };
        let mut result = Ok(Flow::Continue);
        for attached in self.observers.iter_mut().flatten() {
            let Some(due) = attached.next.filter(|&next| next <= time + slack(time, time)) else {
                continue;
            };
            attached.next = attached.times.first_after(due);
            let flow = attached.observer.observe(&Sample {
                time: due,
                values: &workspace.values,
                signals,
            });
            if matches!(result, Ok(Flow::Continue)) || (result.is_ok() && flow.is_err()) {
                result = flow;
            }
        }
        result
    }

    /// Ends the last step at `time`, whose states the probe holds.
    fn cut_back(&mut self, time: f64) {
        let end = self.time();
        let states = self.system.plan.constants.start;
        if let Some(probe) =
            self.probe.as_ref().filter(|probe| probe.time == Some(time) && time < end)
        {
            self.integration.end.states.copy_from_slice(&probe.workspace.values[..states]);
            self.registry.buffer_mut(Buffer::State).copy_from_slice(&self.integration.end.states);
            self.integration.end.time = time;
            self.sizer.cut_back(time);
            for attached in self
                .observers
                .iter_mut()
                .flatten()
                .filter(|attached| attached.times.has_each_step())
            {
                attached.next = Some(time);
            }
            self.jump();
        }
    }
}
