//! diffsol, through its traits: its closure builder would find the Jacobian by products, which is
//! slower than writing the entries.

use std::time::Instant;

use diffsol::matrix::sparsity::MatrixSparsity;
use diffsol::{
    ConstantOp, DiffsolError, FaerSparseLU, FaerSparseMat, Matrix, NalgebraLU, NalgebraMat,
    NonLinearOp, NonLinearOpJacobian, OdeBuilder, OdeEquations, OdeEquationsRef, OdeSolverMethod,
    OdeSolverProblem, OdeSolverStopReason, Op, ParameterisedOp, UnitCallable, Vector, VectorCommon,
};

use crate::equations::FlatEquations;
use crate::{Ending, Request, STEPS_BETWEEN_CLOCK_READS, Solution};

type Places = Vec<(usize, usize)>;

/// Direct access to the storage of one of diffsol's back ends.
trait Backend: Matrix<T = f64> + 'static {
    fn scalars(vector: &Self::V) -> &[f64];
    fn scalars_mut(vector: &mut Self::V) -> &mut [f64];
    fn values(&mut self) -> &mut [f64];
    /// The pattern, and where in `values` each place is.
    fn layout(size: usize, places: Places) -> (Option<Self::Sparsity>, Vec<u32>);
}

impl Backend for NalgebraMat<f64> {
    fn scalars(vector: &Self::V) -> &[f64] {
        vector.inner().as_slice()
    }

    fn scalars_mut(vector: &mut Self::V) -> &mut [f64] {
        vector.inner_mut().as_mut_slice()
    }

    fn values(&mut self) -> &mut [f64] {
        self.inner_mut().as_mut_slice()
    }

    fn layout(size: usize, places: Places) -> (Option<Self::Sparsity>, Vec<u32>) {
        (None, places.iter().map(|(row, column)| (column * size + row) as u32).collect())
    }
}

impl Backend for FaerSparseMat<f64> {
    fn scalars(vector: &Self::V) -> &[f64] {
        vector.inner().col_as_slice(0)
    }

    fn scalars_mut(vector: &mut Self::V) -> &mut [f64] {
        vector.inner_mut().col_as_slice_mut(0)
    }

    fn values(&mut self) -> &mut [f64] {
        self.inner_mut()[0].val_mut()
    }

    fn layout(size: usize, places: Places) -> (Option<Self::Sparsity>, Vec<u32>) {
        let pattern: Self::Sparsity =
            MatrixSparsity::<Self>::try_from_indices(size, size, places.clone())
                .expect("the places are inside the matrix");
        let slots = places.iter().map(|&(row, column)| {
            let within = pattern.row_idx_of_col_raw(column).partition_point(|&before| before < row);
            (pattern.col_ptr()[column] + within) as u32
        });
        let slots = slots.collect();
        (Some(pattern), slots)
    }
}

struct System<'e, M: Backend> {
    equations: &'e dyn FlatEquations,
    start: Vec<f64>,
    pattern: Option<M::Sparsity>,
    slots: Vec<u32>,
    context: M::C,
}

impl<M: Backend> Op for System<'_, M> {
    type T = f64;
    type V = M::V;
    type M = M;
    type C = M::C;

    fn context(&self) -> &M::C {
        &self.context
    }

    fn nstates(&self) -> usize {
        self.start.len()
    }

    fn nout(&self) -> usize {
        self.start.len()
    }

    fn nparams(&self) -> usize {
        0
    }
}

impl<M: Backend> NonLinearOp for System<'_, M> {
    fn call_inplace(&self, y: &M::V, t: f64, dy: &mut M::V) {
        self.equations.rate(t, M::scalars(y), M::scalars_mut(dy));
    }
}

impl<M: Backend> NonLinearOpJacobian for System<'_, M> {
    fn jac_mul_inplace(&self, y: &M::V, t: f64, direction: &M::V, product: &mut M::V) {
        self.jacobian(y, t).gemv(1.0, direction, 0.0, product);
    }

    fn jacobian_inplace(&self, y: &M::V, _: f64, matrix: &mut M) {
        self.equations.fill_jacobian(M::scalars(y), &self.slots, matrix.values());
    }

    fn jacobian_sparsity(&self) -> Option<M::Sparsity> {
        self.pattern.clone()
    }
}

impl<M: Backend> ConstantOp for System<'_, M> {
    fn call_inplace(&self, _: f64, y: &mut M::V) {
        M::scalars_mut(y).copy_from_slice(&self.start);
    }
}

impl<'a, 'e, M: Backend> OdeEquationsRef<'a> for System<'e, M> {
    type Rhs = &'a System<'e, M>;
    type Init = &'a System<'e, M>;
    type Mass = ParameterisedOp<'a, UnitCallable<M>>;
    type Root = ParameterisedOp<'a, UnitCallable<M>>;
    type Out = ParameterisedOp<'a, UnitCallable<M>>;
    type Reset = ParameterisedOp<'a, UnitCallable<M>>;
}

impl<M: Backend> OdeEquations for System<'_, M> {
    fn rhs(&self) -> <Self as OdeEquationsRef<'_>>::Rhs {
        self
    }

    fn init(&self) -> <Self as OdeEquationsRef<'_>>::Init {
        self
    }

    fn mass(&self) -> Option<<Self as OdeEquationsRef<'_>>::Mass> {
        None
    }

    fn set_params(&mut self, _: &M::V) {}

    fn get_params(&self, _: &mut M::V) {}
}

fn problem<'e, M: Backend>(
    equations: &'e dyn FlatEquations,
    is_implicit: bool,
    request: Request,
) -> Result<OdeSolverProblem<System<'e, M>>, DiffsolError> {
    let start = equations.start();
    let (pattern, slots) =
        if is_implicit { M::layout(start.len(), equations.places()) } else { (None, Vec::new()) };
    let system = System { equations, start, pattern, slots, context: M::C::default() };
    let builder = OdeBuilder::<M>::new().rtol(request.relative).atol([request.absolute]);
    let mut problem = builder.build_from_eqn(system)?;
    // The time cap ends hopeless runs; these limits would end sound ones too.
    problem.ode_options.max_number_timesteps = usize::MAX;
    problem.ode_options.max_nonlinear_solver_failures = 1_000_000;
    problem.ode_options.min_timestep = 1e-20;
    Ok(problem)
}

fn integrate<'a, E: OdeEquations<T = f64> + 'a>(
    mut solver: impl OdeSolverMethod<'a, E>,
    request: Request,
    clock: Instant,
) -> Result<Ending, DiffsolError> {
    solver.set_stop_time(request.end_time)?;
    let mut steps = 1;
    while !matches!(solver.step()?, OdeSolverStopReason::TstopReached) {
        steps += 1;
        if steps % STEPS_BETWEEN_CLOCK_READS == 0 && clock.elapsed() > request.cap {
            return Ok(Ending::OverCap);
        }
    }
    let seconds = clock.elapsed().as_secs_f64();
    Ok(Ending::Reached(Solution { seconds, steps, state: solver.state().y.clone_as_vec() }))
}

/// Methods that end in `-faer` use its vectors and its sparse LU; the others use nalgebra's dense one.
pub fn solve(equations: &dyn FlatEquations, method: &str, request: Request) -> Ending {
    let clock = Instant::now();
    macro_rules! solve_on {
        ($matrix:ty, $lu:ty, $method:expr) => {{
            let problem = problem::<$matrix>(equations, $method != "tsit45", request)?;
            match $method {
                "tsit45" => integrate(problem.tsit45()?, request, clock),
                "bdf" => integrate(problem.bdf::<$lu>()?, request, clock),
                "esdirk34" => integrate(problem.esdirk34::<$lu>()?, request, clock),
                "tr-bdf2" => integrate(problem.tr_bdf2::<$lu>()?, request, clock),
                other => Ok(Ending::Failed(format!("diffsol has no method `{other}`"))),
            }
        }};
    }
    let attempt = || match method.strip_suffix("-faer") {
        Some(method) => solve_on!(FaerSparseMat<f64>, FaerSparseLU<f64>, method),
        None => solve_on!(NalgebraMat<f64>, NalgebraLU<f64>, method),
    };
    // Its sparse LU panics on a singular matrix, which a loose tolerance can lead to.
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) {
        Ok(ending) => ending.unwrap_or_else(|error| Ending::Failed(error.to_string())),
        Err(_) => Ending::Failed("diffsol panicked".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::equations::Links;

    #[test]
    fn two_links_reach_their_known_position() {
        let (links, cap) = (Links { count: 2, is_spatial: false }, std::time::Duration::MAX);
        let request = Request { end_time: 1.0, relative: 1e-12, absolute: 1e-12, cap };
        let Ending::Reached(solution) = solve(&links, "tsit45", request) else { panic!() };
        let moved = links.displacements(&solution.state);
        assert!((1.5 + moved[3] + 1.298461242980).abs() < 1e-9);
        assert!((moved[5] - 0.698310920025).abs() < 1e-9);
    }
}
