//! The matrix that first-order implicit steppers solve with: shift · M − J.

use super::dense_jacobian::DenseJacobian;
use super::jacobian::LinearizationPoint;
use super::{CompiledModel, Equations, Evaluator, SparseMass};
use crate::error::Result;
use crate::linalg::IterationMatrix;
use crate::stepper::Trial;

/// It keeps its own copy of the Jacobian, so that an analysis does not disturb a run.
#[derive(Clone)]
pub(crate) struct FirstOrderMatrix {
    pub matrix: IterationMatrix,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// The objects' blocks, joined by the chain rule. `nodes` is scratch for the partial in time.
    ChainRule {
        mass: SparseMass,
        nodes: Vec<f64>,
    },
    Differences(DenseJacobian),
}

impl FirstOrderMatrix {
    /// Eliminating positions halves the work, but needs a shift that is not zero.
    #[cold]
    pub fn new(
        model: &CompiledModel,
        evaluator: &mut Evaluator,
        eliminates_positions: bool,
    ) -> Result<Box<Self>> {
        if model.is_coupled() {
            let (dense, matrix) = DenseJacobian::new(model)?;
            return Ok(Box::new(Self { matrix, source: Source::Differences(dense) }));
        }
        let mass = SparseMass::with_positions(model);
        let velocities = if eliminates_positions {
            plain_velocities(model)
        } else {
            vec![None; model.rate_len()]
        };
        let (jacobian, _) = evaluator.jacobian(model)?;
        let nodes = vec![0.0; jacobian.chain.edges.len()];
        let matrix =
            IterationMatrix::new(&jacobian.assemble()?.0.places(), &mass.places, &velocities);
        Ok(Box::new(Self { matrix, source: Source::ChainRule { mass, nodes } }))
    }

    /// Takes the Jacobian at the evaluated point, and the rates' partial in time if it is wanted.
    pub fn update(
        &mut self,
        model: &Equations,
        evaluator: &mut Evaluator,
        point: LinearizationPoint,
        time_partial: Option<&mut [f64]>,
    ) -> Trial<()> {
        let (mass, nodes) = match &mut self.source {
            Source::ChainRule { mass, nodes } => (mass, nodes),
            Source::Differences(dense) => {
                return dense.update(model, evaluator, point, time_partial, &mut self.matrix);
            }
        };
        let jacobian = evaluator.differentiate(model, point)?;
        match time_partial {
            Some(partial) if model.batches.iter().any(|batch| model.reads_time(batch)) => {
                nodes.fill(0.0);
                nodes[jacobian.chain.time_node()] = 1.0;
                jacobian.chain.forward(&jacobian.values, nodes);
                mass.update_to_inverse(model);
                mass.multiply(&nodes[jacobian.chain.rate_nodes()], partial);
            }
            Some(partial) => partial.fill(0.0),
            None => {}
        }
        mass.update(model, &[]);
        self.matrix.update(jacobian.assemble()?.1, &mass.values);
        Ok(())
    }
}

/// For each rate that is just another state, the rate index of that state.
fn plain_velocities(model: &CompiledModel) -> Vec<Option<u32>> {
    let mut all = Vec::with_capacity(model.rate_len());
    for batch in &model.batches {
        let mut own = batch.interface.velocity_of_rates();
        for state in
            batch.interface.states.iter().filter(|state| state.declaration.policy().is_some())
        {
            own[state.rates.clone()].fill(None);
        }
        for member in 0..batch.objects.len() {
            all.extend(
                own.iter().map(|velocity| {
                    velocity.map(|within| (batch.first_rate(member) + within) as u32)
                }),
            );
        }
    }
    all
}
