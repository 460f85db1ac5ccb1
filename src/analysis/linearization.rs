//! The model's first derivatives: as products with vectors, or as matrices.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::registry::Buffer;
use crate::system::SparseMass;
use crate::system::jacobian::BlockJacobian;

/// δx' = A δx + B δu and δy = C δx + D δu, at an engine's present time and state.
///
/// δx has a scalar for each scalar of the derivatives, so three for a quaternion;
/// [`state_range`](Self::state_range) says where a state is in it. δu and δy have the chosen inputs
/// and outputs in the order given. Making one does not change the run.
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
pub struct Linearization<'a> {
    engine: &'a mut Engine,
    inverse_mass: SparseMass,
    dimension: usize,
    /// For each scalar of δu, the nodes of the constants that it stands for.
    inputs: Vec<Vec<usize>>,
    outputs: Vec<usize>,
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
    pub fn new(engine: &'a mut Engine, inputs: &[&str], outputs: &[&str]) -> Result<Self> {
        engine.require_uncoupled("linearisation")?;
        engine.warn_of_held_objects("linearisation");
        let constants: Vec<_> =
            inputs.iter().map(|input| engine.constant_ranges(input)).collect::<Result<_>>()?;
        let signals: Vec<_> =
            outputs.iter().map(|output| engine.signal(output)).collect::<Result<_>>()?;
        let inverse_mass = engine.at_present(|model, evaluator, point| {
            evaluator.differentiate(model, point)?;
            let mut inverse_mass = SparseMass::with_positions(model);
            inverse_mass.update_to_inverse(model);
            Ok(inverse_mass)
        })?;
        let chain = &engine.block_jacobian()?.chain;
        let dimension = chain.dimension();
        let node = |offset| chain.signal_node(offset);
        let scalar = |ranges: &[Range<usize>], index: usize| {
            ranges.iter().map(|range| node(range.start + index)).collect()
        };
        let inputs = constants
            .iter()
            .flat_map(|ranges| (0..ranges[0].len()).map(|index| scalar(ranges, index)))
            .collect();
        let outputs = signals.iter().flat_map(|signal| signal.range()).map(node).collect();
        Ok(Self { engine, inverse_mass, dimension, inputs, outputs })
    }

    /// The number of scalars in δx.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Where a state, named `object.State`, is in δx.
    pub fn state_range(&self, state: &str) -> Result<Range<usize>> {
        let registry = self.engine.registry();
        Ok(registry.layout(registry.slot(state)?)?.range(Buffer::Derivative))
    }

    /// The directional derivative: (A δx + B δu, C δx + D δu). It takes time linear in the model.
    pub fn forward(&mut self, states: &[f64], inputs: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        check_lengths([
            ("states", states, self.dimension()),
            ("inputs", inputs, self.inputs.len()),
        ])?;
        let BlockJacobian { chain, values, .. } = self.engine.block_jacobian()?;
        let (mut nodes, mut rates) = (vec![0.0; chain.edges.len()], vec![0.0; states.len()]);
        nodes[..states.len()].copy_from_slice(states);
        for (constants, input) in self.inputs.iter().zip(inputs) {
            constants.iter().for_each(|&node| nodes[node] += input);
        }
        chain.forward(values, &mut nodes);
        self.inverse_mass.multiply(&nodes[chain.rate_nodes()], &mut rates);
        Ok((rates, self.outputs.iter().map(|&node| nodes[node]).collect()))
    }

    /// The adjoint, for weights w on the derivatives and z on the outputs: (Aᵀ w + Cᵀ z, Bᵀ w + Dᵀ z).
    pub fn adjoint(&mut self, rates: &[f64], outputs: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        check_lengths([
            ("rates", rates, self.dimension()),
            ("outputs", outputs, self.outputs.len()),
        ])?;
        let BlockJacobian { chain, values, .. } = self.engine.block_jacobian()?;
        let mut nodes = vec![0.0; chain.edges.len()];
        self.inverse_mass.multiply(rates, &mut nodes[chain.rate_nodes()]);
        self.outputs.iter().zip(outputs).for_each(|(&node, weight)| nodes[node] += weight);
        chain.adjoint(values, &mut nodes);
        let inputs = self
            .inputs
            .iter()
            .map(|constants| constants.iter().map(|&node| nodes[node]).sum())
            .collect();
        nodes.truncate(rates.len());
        Ok((nodes, inputs))
    }

    /// The entries of A that can be nonzero, as (row, column, value), sorted. This is the sparse
    /// matrix that implicit steppers use.
    pub fn jacobian_entries(&mut self) -> Result<Vec<(usize, usize, f64)>> {
        let (columns, forces) = self.engine.block_jacobian()?.assemble()?;
        let mut entries = Vec::new();
        for (&(row, force), weight) in
            self.inverse_mass.places.iter().zip(&self.inverse_mass.values)
        {
            let terms = columns[force as usize].iter().zip(&forces[columns.range(force as usize)]);
            entries.extend(
                terms.map(|(&column, value)| (row as usize, column as usize, weight * value)),
            );
        }
        entries.sort_by_key(|&(row, column, _)| (row, column));
        let merged = entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        Ok(merged
            .map(|same| (same[0].0, same[0].1, same.iter().map(|entry| entry.2).sum()))
            .collect())
    }

    /// A, B, C and D as dense matrices, up to 100 million entries in all.
    pub fn state_space(&mut self) -> Result<StateSpace> {
        let (states, inputs, outputs) = (self.dimension(), self.inputs.len(), self.outputs.len());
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
