//! The set of observers, with no stepping.

use super::{Flow, Observer, ObserverId, ObserverSet, OutputTimes, Sample};
use crate::compile::compile;
use crate::engine::Signals;
use crate::error::Result;
use crate::model::Model;
use crate::system::Equations;

/// It notes its times, and stops the run at the time `stop`.
struct Times {
    seen: Vec<f64>,
    stop: f64,
}

impl Observer for Times {
    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        self.seen.push(sample.time());
        Ok(if sample.time() == self.stop { Flow::Stop } else { Flow::Continue })
    }
}

fn attach(set: &mut ObserverSet, times: OutputTimes, stop: f64, now: f64) -> ObserverId<Times> {
    let (model, _) = compile(Model::new(), 0.0, false).unwrap();
    set.attach(times, Times { seen: Vec::new(), stop }, &Signals { model: &model }, (0.0, now))
        .unwrap()
}

/// Delivers all that is due in a step to `end`, up to a stop.
fn step(set: &mut ObserverSet, end: f64) -> Flow {
    let (model, context) = compile(Model::new(), 0.0, false).unwrap();
    set.request_step_samples(end);
    while let Some(time) = set.next_due(end) {
        if set.deliver(&Equations::new(&model, &context.held), (&[], None), time, end).unwrap()
            == Flow::Stop
        {
            return Flow::Stop;
        }
    }
    Flow::Continue
}

#[test]
fn each_gets_its_own_times_and_a_stop_keeps_none_from_that_sample() {
    let mut set = ObserverSet::new();
    let tenths = attach(&mut set, OutputTimes::every(0.1), 0.3, 0.0);
    let listed = attach(&mut set, OutputTimes::at([0.3, 0.15, 0.35]), -1.0, 0.0);
    let steps = attach(&mut set, OutputTimes::each_step(), -1.0, 0.0);
    assert_eq!([step(&mut set, 0.25), step(&mut set, 0.5)], [Flow::Continue, Flow::Stop]);
    assert_eq!(set.get(tenths).unwrap().seen, [0.0, 0.1, 0.2, 0.3]);
    assert_eq!(set.get(listed).unwrap().seen, [0.15, 0.3]);
    assert_eq!(set.get(steps).unwrap().seen, [0.0, 0.25]);
    assert!(ObserverSet::new().get(tenths).is_err());
}

#[test]
fn after_a_restore_a_new_observer_keeps_the_old_grid_and_repeats_no_sample() {
    let mut set = ObserverSet::new();
    set.resume(0.5, true, 0.5);
    let quarters = attach(&mut set, OutputTimes::every(0.25), -1.0, 0.5);
    let fifths = attach(&mut set, OutputTimes::every(0.2), -1.0, 0.5);
    step(&mut set, 0.9);
    assert_eq!(set.get(quarters).unwrap().seen, [0.75]);
    assert_eq!(set.get(fifths).unwrap().seen, [0.6, 0.8]);
}
