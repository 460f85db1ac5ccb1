//! A linear system in state-space form.

use nalgebra::DMatrix;

use super::matrices::{Matrices, owned};
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The matrices of a [`LinearSystem`], each as a list of rows.
    #[serde(rename_all = "UPPERCASE")]
    pub struct LinearSystemParams {
        /// The state matrix, states by states.
        pub a: Vec<Vec<f64>>,
        /// The input matrix, states by inputs.
        pub b: Vec<Vec<f64>>,
        /// The output matrix, outputs by states.
        pub c: Vec<Vec<f64>>,
        /// The feedthrough matrix, outputs by inputs. Without it, or if it is zero, the output does
        /// not depend on the input.
        pub d: Option<Vec<Vec<f64>>> = None,
    }
}

impl LinearSystemParams {
    /// A system without feedthrough.
    pub fn new(a: &[&[f64]], b: &[&[f64]], c: &[&[f64]]) -> Self {
        Self::with_defaults(owned(a), owned(b), owned(c))
    }

    setters!(d: &[&[f64]] => Some(owned(d)));
}

/// `Math/LinearSystem`: x' = A x + B u, y = C x + D u.
///
/// ```
/// use simobject::library::{LinearSystem, LinearSystemParams, Step, StepParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Step>("step", StepParams::new(1.0, 1.0))?;
/// // This is the transfer function 2 / (s + 2).
/// model.add::<LinearSystem>("lag", LinearSystemParams::new(&[&[-2.0]], &[&[2.0]], &[&[1.0]]))?;
/// model.connect("step.Out", "lag.In")?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.5)?;
/// assert!((engine.read("lag.Out")?[0] - (1.0 - f64::exp(-1.0))).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("state space", "transfer function"))]
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSystem {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Output<[f64]>,
    state: State<[f64]>,
    a: DMatrix<f64>,
    b: DMatrix<f64>,
    c: DMatrix<f64>,
    d: Option<DMatrix<f64>>,
}

#[inline]
fn add_product(sum: &mut [f64], matrix: &DMatrix<f64>, vector: &[f64]) {
    for (column, factor) in matrix.as_slice().chunks_exact(matrix.nrows()).zip(vector) {
        sum.iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * factor);
    }
}

impl SimObject for LinearSystem {
    type Params = LinearSystemParams;

    fn construct(params: LinearSystemParams, creator: &mut Creator) -> Result<Self> {
        let Matrices { a, b, c, d } =
            Matrices::new([&params.a, &params.b, &params.c], params.d.as_deref())?;
        let (states, inputs, outputs) = (a.nrows(), b.ncols(), c.nrows());
        let input = creator.input_slice("In", inputs)?;
        let state = creator.state_slice("State", &vec![0.0; states])?;
        let output = match d {
            Some(_) => creator.output_slice("Out", outputs)?,
            None => creator.group().reads(state).output_slice("Out", outputs)?,
        };
        Ok(Self { input, output, state, a, b, c, d })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let output = out.slice(self.output);
        add_product(output, &self.c, at.get(self.state));
        if let Some(d) = &self.d {
            add_product(output, d, at.get(self.input));
        }
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let rate = dx.slice(self.state);
        add_product(rate, &self.a, at.get(self.state));
        add_product(rate, &self.b, at.get(self.input));
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add(self.state, self.state, &self.a);
        jac.add(self.state, self.input, &self.b);
        jac.add(self.output, self.state, &self.c);
        if let Some(d) = &self.d {
            jac.add(self.output, self.input, d);
        }
    }
}
