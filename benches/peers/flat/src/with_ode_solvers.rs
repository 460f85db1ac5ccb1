//! ode_solvers on the Pleiades, with vectors of a fixed size, which are its fastest.

use std::time::Instant;

use ode_solvers::{Dop853, Dopri5, OutputType, SVector, System};

use crate::equations::{Equations, Plei};
use crate::{Ending, Request, Solution};

type State = SVector<f64, 28>;

impl System<f64, State> for Plei {
    fn system(&self, t: f64, y: &State, dy: &mut State) {
        self.rate(t, y.as_slice(), dy.as_mut_slice());
    }
}

pub fn solve_plei(method: &str, request: Request) -> Ending {
    let clock = Instant::now();
    let Request { end_time, relative, absolute, .. } = request;
    let start = State::from_column_slice(&Plei.start());
    macro_rules! solve_with {
        ($method:ident) => {{
            let mut solver = $method::new(Plei, 0.0, end_time, end_time, start, relative, absolute);
            // Dense output would cost Dop853 three more evaluations a step.
            solver.set_output(OutputType::Sparse);
            let outcome = solver.integrate();
            let seconds = clock.elapsed().as_secs_f64();
            match outcome {
                Ok(stats) => Ending::Reached(Solution {
                    seconds,
                    steps: stats.accepted_steps.into(),
                    state: solver.y_out().last().map_or(Vec::new(), |y| y.as_slice().to_vec()),
                }),
                Err(error) => Ending::Failed(error.to_string()),
            }
        }};
    }
    match method {
        "dop853" => solve_with!(Dop853),
        "dopri5" => solve_with!(Dopri5),
        other => Ending::Failed(format!("ode_solvers has no method `{other}`")),
    }
}
