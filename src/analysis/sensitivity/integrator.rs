//! Integrates linear equations with the default stepper.

use std::sync::Arc;

use super::error::refuse;
use crate::base::time_tolerance;
use crate::engine::{Heading, Interpolant, Present, StepDriver, StepLimits};
use crate::error::{Culprit, Error, ErrorKind, Result};
use crate::linalg::{ColumnScratch, IterationMatrix, all_finite};
use crate::registry::{Declaration, Dimensions, StateRegistry, Tolerances};
use crate::stepper::{
    Auto, Cause, Dynamics, JacobianRequest, MatrixCost, PairScalar, SecondOrderDynamics, Setback,
    Sources, StateBounds, StochasticDynamics, Trial, Wiener,
};
use crate::system::CompiledModel;

/// A step spans at most this many of the run's, so that it cannot leap what the run has resolved.
pub(super) const MOST_PIECES: usize = 4;

/// Y′ = A(t) Y + B(t), where Y has some columns and is stored row by row.
pub(super) trait LinearEquations: Send {
    fn rates(&mut self, time: f64, values: &[f64], rates: &mut [f64]) -> Result<()>;

    /// The matrix for one column, which is made when first needed.
    fn matrix(&mut self) -> &mut IterationMatrix;

    /// Gives that matrix A at a time.
    fn update_matrix(&mut self, time: f64) -> Result<()>;
}

/// The equations as a stepper sees them.
struct Adapter<E> {
    equations: E,
    model: Arc<CompiledModel>,
    columns: usize,
    trial: Vec<f64>,
    scratch: ColumnScratch,
    is_costly: bool,
    no_noise: (Sources, Wiener),
}

pub(super) struct Integrator<E> {
    driver: StepDriver,
    adapter: Adapter<E>,
    pub time: f64,
    pub values: Vec<f64>,
    scratch: Vec<f64>,
}

impl<E: LinearEquations> Integrator<E> {
    /// The first rows of `values` go with the model's rates.
    pub fn new(
        (equations, model): (E, Arc<CompiledModel>),
        (time, values, columns): (f64, Vec<f64>, usize),
        relative_tolerance: f64,
    ) -> Result<Self> {
        let mut registry = StateRegistry::new();
        if !values.is_empty() {
            registry.declare("Y", Declaration::new(Dimensions::vector(values.len())))?;
        }
        registry.set_tolerances(Tolerances::new(relative_tolerance, 0.0)?);
        let start = (time, &registry, StateBounds::default());
        let driver = StepDriver::new(Box::new(Auto::new()), StepLimits::default(), start, 0, None);
        let adapter = Adapter {
            equations,
            model,
            columns,
            trial: values.clone(),
            scratch: ColumnScratch::default(),
            is_costly: false,
            no_noise: (Sources::default(), Wiener::new(Arc::from([]))),
        };
        Ok(Self { driver, adapter, time, scratch: values.clone(), values })
    }

    pub fn equations(&self) -> &E {
        &self.adapter.equations
    }

    pub fn equations_mut(&mut self) -> &mut E {
        &mut self.adapter.equations
    }

    /// The equations, the values and their absolute tolerances. A change of the first two needs a `restart`.
    pub fn parts(&mut self) -> (&mut E, &mut [f64], &mut Vec<f64>) {
        (&mut self.adapter.equations, &mut self.values, self.driver.step.extra_tolerances())
    }

    /// Says that the values or the equations have jumped.
    pub fn restart(&mut self) {
        self.driver.invalidate();
    }

    /// Does the same, and also sets the time.
    pub fn restart_at(&mut self, time: f64) {
        self.time = time;
        self.driver.restart_sizing(StepLimits::default(), time);
        self.restart();
    }

    /// Takes one step towards `target`.
    pub fn step(&mut self, target: f64) -> Result<()> {
        if self.values.is_empty() || target - self.time <= 4.0 * time_tolerance(target) {
            self.time = target;
            self.restart();
            return Ok(());
        }
        let at =
            Present { model: &mut self.adapter, time: &mut self.time, states: &mut self.values };
        let heading = Heading { target, next_timer: f64::INFINITY, gives_up_early: false };
        let stepped = self.driver.take_step(at, heading);
        stepped.map_err(|error| refuse("the derivatives of the run cannot be integrated", error))
    }

    /// Writes the values at a time in the last step.
    pub fn interpolate(&mut self, time: f64, values: &mut [f64]) -> Result<()> {
        let Some(start) = self.driver.dense_output_start() else {
            values.copy_from_slice(&self.values);
            return Ok(());
        };
        let at =
            Present { model: &mut self.adapter, time: &mut self.time, states: &mut self.values };
        let place = (Interpolant::Own, time.max(start));
        let found = self.driver.interpolate(at, place, &mut self.scratch, values);
        found.map_err(|setback| {
            refuse("the derivatives cannot be interpolated", self.adapter.explain(setback))
        })
    }
}

impl<E: LinearEquations> Dynamics for Adapter<E> {
    fn trial_states(&mut self) -> &mut [f64] {
        &mut self.trial
    }

    fn evaluate(&mut self, time: f64, rates: &mut [f64]) -> Trial<()> {
        self.equations.rates(time, &self.trial, rates)?;
        if all_finite(rates) {
            return Ok(());
        }
        let rate = rates.iter().position(|rate| !rate.is_finite()).unwrap_or(0);
        Err(Cause::RateNotFinite { rate, value: rates[rate], signal: None }.into())
    }

    fn project(&mut self, _: f64, _: bool) -> Trial<()> {
        Ok(())
    }

    fn explain(&self, setback: Setback) -> Error {
        if setback.is_fatal() {
            return self.model.explain(setback);
        }
        match setback.cause {
            Cause::RateNotFinite { rate: at, .. } | Cause::StateNotFinite { state: at } => {
                let state = self.rate_owner(at);
                let message = format!("that of `{state}` is not finite");
                Error::new(ErrorKind::NotFinite, message).with_culprit(&state)
            }
            _ => Error::new(ErrorKind::NoConvergence, "their implicit steps fail"),
        }
    }

    fn rate_owner(&self, rate: usize) -> Culprit {
        match rate / self.columns {
            row if row < self.model.rate_len() => self.model.rate_culprit(row),
            _ => {
                Culprit { object: "objective".to_owned(), item: "Gradient".to_owned(), index: None }
            }
        }
    }

    fn pairs(&self) -> &[PairScalar] {
        &[]
    }

    fn prepare_pairs(&mut self) -> Result<()> {
        Ok(())
    }

    fn constraint_rows(&self) -> usize {
        0
    }

    fn second_order(&mut self) -> Result<&mut dyn SecondOrderDynamics> {
        Err(Error::new(ErrorKind::Unsupported, "the derivatives' equations are of first order"))
    }

    fn prepare_matrix(&mut self) -> Result<&mut IterationMatrix> {
        Ok(self.equations.matrix())
    }

    fn solve_real(&mut self, vector: &mut [f64]) -> Result<()> {
        self.equations.matrix().solve_columns((vector, self.columns), &mut self.scratch);
        Ok(())
    }

    fn solve_complex(
        &mut self,
        slot: usize,
        real: &mut [f64],
        imaginary: &mut [f64],
    ) -> Result<()> {
        let matrix = self.equations.matrix();
        matrix.solve_complex_columns(slot, ([real, imaginary], self.columns), &mut self.scratch);
        Ok(())
    }

    fn update_jacobian(&mut self, request: JacobianRequest) -> Trial<()> {
        debug_assert!(request.time_partial.is_none(), "`matrix_cost` rules Rodas out");
        self.equations.update_matrix(request.time)?;
        self.is_costly = self.equations.matrix().is_costly();
        Ok(())
    }

    fn matrix_cost(&self) -> MatrixCost {
        if self.is_costly { MatrixCost::High } else { MatrixCost::Moderate }
    }
}

impl<E> StochasticDynamics for Adapter<E> {
    fn sources(&self) -> &Sources {
        &self.no_noise.0
    }

    fn wiener(&mut self) -> &mut Wiener {
        &mut self.no_noise.1
    }

    fn evaluate_outputs(&mut self, _: f64) -> Trial<()> {
        Ok(())
    }

    fn diffusion(&mut self, _: f64, _: Option<(&[f64], &[f64])>, _: &mut [f64]) -> Trial<()> {
        Ok(())
    }
}
