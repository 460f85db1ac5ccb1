//! Comparisons of single operations, which a custom stepper reaches through the public API.

pub mod evaluation;
pub mod lu;

use std::sync::mpsc;

use anyhow::{Context, Result};
use simobject::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};
use simobject::{Archive, Engine, Model};

/// A stepper that runs a job and leaves the state as it is.
struct Probe<F>(F);

impl<F: FnMut(&mut Problem) -> Trial<()> + Send + 'static> Stepper for Probe<F> {
    fn name(&self) -> &str {
        "probe"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of_order(1)
    }

    fn restart(&mut self, _: &Problem) {}

    fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
        (self.0)(problem)?;
        problem.propose(&vec![0.0; problem.dimension()]).map(|()| Verdict::accept())
    }

    fn save(&self) -> simobject::Result<Archive> {
        Archive::new(&())
    }

    fn load(&mut self, _: &Problem, history: &Archive) -> simobject::Result<()> {
        history.read()
    }
}

/// Runs `job` on the problem that a stepper sees at the model's start.
fn probe<T: Send + 'static>(
    model: Model,
    mut job: impl FnMut(&mut Problem) -> Trial<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let stepper = Probe(move |problem: &mut Problem| job(problem).map(|it| drop(sender.send(it))));
    Engine::builder(model).stepper(stepper).step(1.0).build()?.step()?;
    receiver.try_recv().ok().context("the engine did not call its stepper")
}
