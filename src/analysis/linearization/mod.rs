//! The model's first derivatives: as products with vectors, or as matrices.

mod bordered;
mod coordinates;
mod swept;

use std::ops::Range;

use nalgebra::DMatrix;

use bordered::Bordered;
use swept::Swept;

use super::selection::{constants_of, ports_of, rates_of};
use crate::base::sort;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::system::jacobian::ExtraColumns;

/// δx' = A δx + B δu and δy = C δx + D δu, at an engine's present time and state.
///
/// δx has a scalar for each scalar of the derivatives, so three for a quaternion, less those that
/// constraints make dependent. [`coordinates`](Self::coordinates) names them, and
/// [`state_range`](Self::state_range) says where a state is among them. δu and δy have the chosen
/// inputs and outputs in the order given. Making one does not change the run.
///
/// Memory and discrete states are held, with a warning, which opens any loop through a delay or a
/// sampled controller.
///
/// ```
/// use simobject::analysis::Linearization;
/// use simobject::library::{LowPass, LowPassParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<LowPass>("filter", LowPassParams::new(4.0))?;
/// model.set_input("filter.In", &[0.0])?;
/// let mut engine = Engine::builder(model).build()?;
/// let system = Linearization::new(&mut engine, &["filter.In"], &["filter.Out"])?.state_space()?;
/// assert_eq!([system.a[0], system.b[0], system.c[0], system.d[0]], [-4.0, 4.0, 1.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("linearisation", "state space"))]
pub struct Linearization<'a> {
    engine: &'a mut Engine,
    derivatives: Derivatives,
    input_len: usize,
    output_len: usize,
}

enum Derivatives {
    Swept(Swept),
    Bordered(Box<Bordered>),
}

/// The four matrices of a [`Linearization`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StateSpace {
    /// The derivatives by the states.
    pub a: DMatrix<f64>,
    /// The derivatives by the inputs.
    pub b: DMatrix<f64>,
    /// The outputs by the states.
    pub c: DMatrix<f64>,
    /// The outputs by the inputs.
    pub d: DMatrix<f64>,
}

impl<'a> Linearization<'a> {
    /// `inputs` are constant inputs, as [`Engine::set_input`] takes them. `outputs` are any signals.
    /// A name such as `cart.Force[0]` picks one scalar.
    ///
    /// # Errors
    ///
    /// If a name is unknown, or an input is wired or drives a constraint.
    pub fn new(engine: &'a mut Engine, inputs: &[&str], outputs: &[&str]) -> Result<Self> {
        let (mut constants, mut names) = (Vec::new(), Vec::new());
        for &input in inputs {
            constants.extend(constants_of(engine, input)?);
            names.resize(constants.len(), input);
        }
        if engine.model().is_coupled() || engine.model().has_loops() {
            let mut columns = ExtraColumns::default();
            constants.iter().for_each(|offsets| columns.add_signal(offsets));
            return Self::bordered(engine, (&columns, &names), outputs);
        }
        let outputs = offsets_of(engine, outputs)?;
        let lens = (constants.len(), outputs.len());
        let swept = Swept::new(engine, constants, outputs)?;
        Ok(Self::of(engine, Derivatives::Swept(swept), lens))
    }

    /// As [`new`](Self::new), but an input may be wired. It is cut from its wires, and δu moves it
    /// about the value that it has. Among the outputs, its name gives what the wires bring.
    ///
    /// So with `["plant.In"]` as both, the transfer function is the gain around the loop through
    /// that input, with the loop's sign.
    ///
    /// # Errors
    ///
    /// If a name is unknown, or an input drives a constraint.
    pub fn open_loop(engine: &'a mut Engine, inputs: &[&str], outputs: &[&str]) -> Result<Self> {
        let (mut columns, mut names) = (ExtraColumns::default(), Vec::new());
        for &input in inputs {
            let (ports, scalars) = ports_of(engine, input)?;
            if columns
                .opened
                .iter()
                .any(|((port, scalar), _)| ports.contains(port) && scalars.contains(scalar))
            {
                return Err(Error::new(
                    ErrorKind::DuplicateName,
                    format!("the loop is opened twice at `{input}`"),
                ));
            }
            scalars.for_each(|scalar| columns.add_opened(&ports, scalar));
            names.resize(columns.count, input);
        }
        Self::bordered(engine, (&columns, &names), outputs)
    }

    fn bordered(
        engine: &'a mut Engine,
        inputs: (&ExtraColumns, &[&str]),
        outputs: &[&str],
    ) -> Result<Self> {
        let outputs = offsets_of(engine, outputs)?;
        let bordered = engine.at_present(|model, evaluator, point| {
            Bordered::new((model, evaluator, point), inputs, &outputs)
        })?;
        Ok(Self::of(
            engine,
            Derivatives::Bordered(Box::new(bordered)),
            (inputs.0.count, outputs.len()),
        ))
    }

    fn of(
        engine: &'a mut Engine,
        derivatives: Derivatives,
        (input_len, output_len): (usize, usize),
    ) -> Self {
        engine.warn_of_held_objects("linearisation", false);
        Self { engine, derivatives, input_len, output_len }
    }

    /// The number of scalars in δx.
    pub fn dimension(&self) -> usize {
        match &self.derivatives {
            Derivatives::Swept(_) => self.engine.model().rate_len(),
            Derivatives::Bordered(bordered) => bordered.coordinates.kept.len(),
        }
    }

    /// The name of each scalar of δx, such as `cart.Pos[0]`. A quaternion's three are small angles
    /// about the axes that its angular velocity is given in.
    ///
    /// Where constraints leave a choice, the joints' own coordinates are kept first, then angles
    /// before distances, and bodies near the ground before those that hang from them.
    pub fn coordinates(&self) -> Vec<String> {
        self.rates().map(|rate| self.engine.model().rate_culprit(rate).to_string()).collect()
    }

    /// Where a state, named `object.State`, is in δx. The range is shorter than the state, or empty,
    /// if constraints determine some of its scalars.
    pub fn state_range(&self, state: &str) -> Result<Range<usize>> {
        let all = rates_of(self.engine, state)?;
        let Derivatives::Bordered(bordered) = &self.derivatives else { return Ok(all) };
        let place = |rate| bordered.coordinates.kept.partition_point(|&kept| kept < rate);
        Ok(place(all.start)..place(all.end))
    }

    /// The directional derivative: (A δx + B δu, C δx + D δu). It takes time linear in the model,
    /// unless constraints make long chains of its states depend on each other.
    pub fn forward(&mut self, states: &[f64], inputs: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        check_lengths([("states", states, self.dimension()), ("inputs", inputs, self.input_len)])?;
        match &mut self.derivatives {
            Derivatives::Swept(swept) => swept.forward(self.engine, states, inputs),
            Derivatives::Bordered(bordered) => Ok(bordered.forward(states, inputs)),
        }
    }

    /// The adjoint, for weights w on the derivatives and z on the outputs: (Aᵀ w + Cᵀ z, Bᵀ w + Dᵀ z).
    pub fn adjoint(&mut self, rates: &[f64], outputs: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        check_lengths([("rates", rates, self.dimension()), ("outputs", outputs, self.output_len)])?;
        match &mut self.derivatives {
            Derivatives::Swept(swept) => swept.adjoint(self.engine, rates, outputs),
            Derivatives::Bordered(bordered) => Ok(bordered.adjoint(rates, outputs)),
        }
    }

    /// The entries of A that can be nonzero, as (row, column, value), sorted. This is the sparse
    /// matrix that implicit steppers use. Where the model needs a solve or a loop is opened, A has
    /// no fixed pattern, and they are the entries that are not zero here.
    pub fn jacobian_entries(&mut self) -> Result<Vec<(usize, usize, f64)>> {
        let dimension = self.dimension();
        let mut entries = Vec::new();
        match &mut self.derivatives {
            Derivatives::Swept(swept) => entries = swept.terms(self.engine)?,
            Derivatives::Bordered(bordered) => {
                let (mut seed, inputs) = (vec![0.0; dimension], vec![0.0; self.input_len]);
                for column in 0..dimension {
                    seed[column] = 1.0;
                    let values = bordered.forward(&seed, &inputs).0.into_iter().enumerate();
                    entries.extend(
                        values
                            .filter(|entry| entry.1 != 0.0)
                            .map(|(row, value)| (row, column, value)),
                    );
                    seed[column] = 0.0;
                }
            }
        }
        sort::sort_by_key(&mut entries, |&(row, column, _)| (row, column));
        let merged = entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        Ok(merged
            .map(|same| (same[0].0, same[0].1, same.iter().map(|entry| entry.2).sum()))
            .collect())
    }

    /// A, B, C and D as dense matrices, up to 100 million entries in all.
    pub fn state_space(&mut self) -> Result<StateSpace> {
        let (states, inputs, outputs) = (self.dimension(), self.input_len, self.output_len);
        if (states + outputs).saturating_mul(states + inputs) > 100_000_000 {
            let message =
                format!("dense matrices for {states} states pass the limit of 100 million entries");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("use `jacobian_entries`, `forward` or `adjoint`"));
        }
        let (mut whole, mut seed) =
            (DMatrix::zeros(states + outputs, states + inputs), vec![0.0; states + inputs]);
        for (index, mut column) in whole.column_iter_mut().enumerate() {
            seed[index] = 1.0;
            let (rates, outputs) = self.forward(&seed[..states], &seed[states..])?;
            seed[index] = 0.0;
            column.copy_from_slice(&[rates, outputs].concat());
        }
        let part = |corner, size| whole.view(corner, size).into_owned();
        Ok(StateSpace {
            a: part((0, 0), (states, states)),
            b: part((0, states), (states, inputs)),
            c: part((states, 0), (outputs, states)),
            d: part((states, states), (outputs, inputs)),
        })
    }

    /// The rate index of each scalar of δx.
    pub(super) fn rates(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension()).map(|index| match &self.derivatives {
            Derivatives::Swept(_) => index,
            Derivatives::Bordered(bordered) => bordered.coordinates.kept[index],
        })
    }

    /// The change of every state that goes with δx.
    pub(super) fn expand(&self, states: &[f64]) -> Vec<f64> {
        match &self.derivatives {
            Derivatives::Swept(_) => states.to_vec(),
            Derivatives::Bordered(bordered) => bordered.coordinates.expand(states),
        }
    }

    pub(super) fn engine(&self) -> &Engine {
        self.engine
    }
}

fn offsets_of(engine: &Engine, signals: &[&str]) -> Result<Vec<usize>> {
    let ranges = signals.iter().map(|signal| Ok(engine.signal(signal)?.range()));
    Ok(ranges.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn check_lengths(vectors: [(&str, &[f64], usize); 2]) -> Result<()> {
    match vectors.into_iter().find(|(_, vector, expected)| vector.len() != *expected) {
        Some((name, vector, expected)) => Err(Error::new(
            ErrorKind::WidthMismatch,
            format!("`{name}` has {} scalars, not {expected}", vector.len()),
        )),
        None => Ok(()),
    }
}

impl std::fmt::Debug for Linearization<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Linearization")
            .field("dimension", &self.dimension())
            .finish_non_exhaustive()
    }
}
