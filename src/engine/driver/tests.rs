//! The driver on y' = −y, with no objects.

use super::{Heading, Interpolant, Present, StepDriver, StepLimits};
use crate::error::{Culprit, Error, ErrorKind, Result};
use crate::linalg::IterationMatrix;
use crate::registry::{Buffer, Declaration, Dimensions, StateRegistry};
use crate::stepper::{
    Cause, Dynamics, JacobianRequest, MatrixCost, PairScalar, SecondOrderDynamics, Setback,
    Sources, StochasticDynamics, Trial, Wiener, named,
};

/// It rejects every point from the time `wall` on, and notes the latest time that it has seen.
#[derive(Default)]
struct Decay {
    trial: [f64; 1],
    wall: f64,
    latest: f64,
    sources: Sources,
    wiener: Wiener,
}

impl Dynamics for Decay {
    fn trial_states(&mut self) -> &mut [f64] {
        &mut self.trial
    }

    fn evaluate(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        self.latest = self.latest.max(time);
        rates[0] = -self.trial[0];
        if time < self.wall {
            Ok(())
        } else {
            Err(Cause::Rejected { object: 0, reason: "".into() }.into())
        }
    }

    fn explain(&self, _: Setback) -> Error {
        Error::new(ErrorKind::Rejected, "the wall")
    }

    fn rate_owner(&self, _: usize) -> Culprit {
        Culprit { object: "decay".into(), item: "Y".into(), index: None }
    }

    fn constraint_rows(&self) -> usize {
        0
    }

    fn pairs(&self) -> &[PairScalar] {
        &[]
    }

    fn project(&mut self, _: f64, _: bool) -> Trial<()> {
        unreachable!("it has no constraints")
    }

    fn prepare_pairs(&mut self) -> Result<()> {
        unreachable!("the method is of first order")
    }

    fn second_order(&mut self) -> Result<&mut dyn SecondOrderDynamics> {
        unreachable!("the method is of first order")
    }

    fn prepare_matrix(&mut self) -> Result<&mut IterationMatrix> {
        unreachable!("the method is explicit")
    }

    fn update_jacobian(&mut self, _: JacobianRequest) -> Trial<()> {
        unreachable!("the method is explicit")
    }

    fn matrix_cost(&self) -> MatrixCost {
        unreachable!("the method is explicit")
    }
}

impl StochasticDynamics for Decay {
    fn sources(&self) -> &Sources {
        &self.sources
    }

    fn wiener(&mut self) -> &mut Wiener {
        &mut self.wiener
    }

    fn evaluate_outputs(&mut self, _: f64) -> Trial<()> {
        unreachable!("it has no noise")
    }

    fn diffusion(&mut self, _: f64, _: Option<(&[f64], &[f64])>, _: &mut [f64]) -> Trial<()> {
        unreachable!("it has no noise")
    }
}

struct Run {
    model: Decay,
    time: f64,
    registry: StateRegistry,
}

impl Run {
    fn new(fixed: f64, wall: f64) -> (Self, StepDriver) {
        let mut registry = StateRegistry::new();
        registry.declare("y", Declaration::new(Dimensions::vector(1))).unwrap();
        registry.buffer_mut(Buffer::State)[0] = 1.0;
        let limits = StepLimits { fixed, ..StepLimits::default() };
        let driver = StepDriver::new(
            named("dopri5").unwrap(),
            limits,
            (0.0, &registry, Default::default()),
            0,
            None,
        );
        (Self { model: Decay { wall, ..Decay::default() }, time: 0.0, registry }, driver)
    }

    fn present(&mut self) -> Present<'_> {
        Present {
            model: &mut self.model,
            time: &mut self.time,
            states: self.registry.buffer_mut(Buffer::State),
        }
    }

    fn error(&self) -> f64 {
        (self.registry.buffer(Buffer::State)[0] - (-self.time).exp()).abs()
    }
}

#[test]
fn steps_land_on_a_timer_and_evaluate_only_before_it() {
    let (mut run, mut driver) = Run::new(0.0, f64::INFINITY);
    while run.time < 0.7 {
        driver.take_step(run.present(), towards_one(0.7)).unwrap();
    }
    assert_eq!((run.time, run.model.latest), (0.7, 0.7_f64.next_down()));
    assert!(run.error() < 1e-6);
}

#[test]
fn a_failed_step_leaves_the_accepted_point() {
    let (mut run, mut driver) = Run::new(0.0, 0.5);
    let mut steps =
        std::iter::repeat_with(|| driver.take_step(run.present(), towards_one(f64::INFINITY)));
    let error = steps.find_map(Result::err).unwrap();
    assert_eq!((error.kind(), error.time()), (ErrorKind::Rejected, Some(run.time)));
    assert!((run.time - 0.5).abs() < 1e-12 && run.error() < 1e-6);
    assert_eq!(driver.dense_output_start(), None);
}

#[test]
fn a_step_can_be_interpolated_and_taken_again_shorter() {
    let (mut run, mut driver) = Run::new(0.1, f64::INFINITY);
    driver.take_step(run.present(), towards_one(f64::INFINITY)).unwrap();
    let mut inside = [0.0];
    driver.interpolate(run.present(), (Interpolant::Own, 0.04), &mut [0.0], &mut inside).unwrap();
    assert!((inside[0] - (-0.04_f64).exp()).abs() < 1e-8);

    driver.reject_step(run.present(), 0.05);
    assert_eq!((run.time, run.error()), (0.0, 0.0));
    driver.take_step(run.present(), towards_one(f64::INFINITY)).unwrap();
    assert_eq!((run.time, driver.stats().steps, driver.stats().rejected_steps), (0.05, 1, 1));
}

fn towards_one(next_timer: f64) -> Heading {
    Heading { target: 1.0, next_timer, gives_up_early: false }
}
