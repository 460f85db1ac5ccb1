//! Times single operations, which only a stepper can reach.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use simobject::Archive;
use simobject::engine::EngineBuilder;
use simobject::prelude::*;
use simobject::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

#[derive(Clone, Copy)]
pub enum Operation {
    Evaluation,
    Jacobian,
}

type Job = Arc<Mutex<(Operation, u64, Duration)>>;

pub struct Stopwatch {
    pub engine: Engine,
    job: Job,
}

impl Stopwatch {
    pub fn new(builder: EngineBuilder) -> Result<Self> {
        let job = Arc::new(Mutex::new((Operation::Evaluation, 0, Duration::ZERO)));
        let stepper = Repeater { job: job.clone(), zero: Vec::new(), rate: Vec::new() };
        Ok(Self { engine: builder.stepper(stepper).step(1.0).build()?, job })
    }

    pub fn time(&mut self, operation: Operation, count: u64) -> Duration {
        *self.job.lock().unwrap() = (operation, count, Duration::ZERO);
        self.engine.step().unwrap();
        self.job.lock().unwrap().2
    }
}

/// A stepper that does its job and leaves the state as it is.
struct Repeater {
    job: Job,
    zero: Vec<f64>,
    rate: Vec<f64>,
}

impl Stepper for Repeater {
    fn name(&self) -> &str {
        "repeater"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(1)
    }

    fn restart(&mut self, problem: &Problem) {
        problem.size_buffers([&mut self.zero, &mut self.rate]);
    }

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        let mut job = self.job.lock().unwrap();
        let start = Instant::now();
        (0..job.1).try_for_each(|_| match job.0 {
            Operation::Evaluation => problem.rate(0.0, &self.zero, &mut self.rate),
            Operation::Jacobian => problem.update_jacobian(),
        })?;
        job.2 = start.elapsed();
        problem.propose(&self.zero).map(|()| Verdict::accept())
    }

    fn save(&self) -> Result<Archive> {
        Archive::new(&())
    }

    fn load(&mut self, _: &Problem, history: &Archive) -> Result<()> {
        history.read()
    }
}
