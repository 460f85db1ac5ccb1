//! A linear system in state-space form.

use nalgebra::DMatrix;

use crate::library::check;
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

fn owned(rows: &[&[f64]]) -> Vec<Vec<f64>> {
    rows.iter().map(|row| row.to_vec()).collect()
}

impl LinearSystemParams {
    /// A system without feedthrough.
    pub fn new(a: &[&[f64]], b: &[&[f64]], c: &[&[f64]]) -> Self {
        Self::with_defaults(owned(a), owned(b), owned(c))
    }

    setters!(d: &[&[f64]] => Some(owned(d)));
}

/// `Math/LinearSystem`: x' = A x + B u, y = C x + D u.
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

fn matrix(
    name: &str,
    rows: &[Vec<f64>],
    (height, width): (usize, usize),
    shape: &str,
) -> Result<DMatrix<f64>> {
    if rows.len() != height
        || height == 0
        || width == 0
        || rows.iter().any(|row| row.len() != width)
    {
        let (height, width) = (height.max(1), width.max(1));
        return Err(Error::parameter(name, format!("must be {height}×{width} ({shape})"))
            .with_help("put commas between a row's entries and `;` between rows"));
    }
    let entries = rows.iter().flatten().map(|&entry| check::finite(name, entry));
    Ok(DMatrix::from_row_slice(height, width, &entries.collect::<Result<Vec<_>>>()?))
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
        let (states, outputs) = (params.a.len(), params.c.len());
        let inputs = params.b.first().map_or(0, Vec::len);
        let a = matrix("A", &params.a, (states, states), "states by states")?;
        let b = matrix("B", &params.b, (states, inputs), "states by inputs")?;
        let c = matrix("C", &params.c, (outputs, states), "outputs by states")?;
        let d = params.d.filter(|rows| rows.iter().flatten().any(|&entry| entry != 0.0));
        let d =
            d.map(|rows| matrix("D", &rows, (outputs, inputs), "outputs by inputs")).transpose()?;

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
