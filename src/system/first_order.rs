//! The matrix that first-order implicit steppers solve with: shift · M − J.

use super::jacobian::{ExtraColumns, LinearizationPoint, Scope};
use super::mechanics::elimination_groups;
use super::{CompiledModel, DaeJacobian, Equations, Evaluator, SparseMass};
use crate::base::difference::forward_of_order_two;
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
    ChainRule { mass: SparseMass, nodes: Vec<f64> },
    /// The model's implicit form. `scratch` takes the rates at other times.
    Bordered { dae: Box<DaeJacobian>, scratch: Vec<f64> },
}

impl FirstOrderMatrix {
    #[cold]
    pub fn new(model: &CompiledModel, evaluator: &mut Evaluator) -> Result<Box<Self>> {
        if model.is_implicit() {
            let dae = Box::new(DaeJacobian::new(model, evaluator, &ExtraColumns::default(), &[])?);
            let matrix = bordered_matrix(model, &dae);
            let source = Source::Bordered { dae, scratch: vec![0.0; model.rate_len()] };
            return Ok(Box::new(Self { matrix, source }));
        }
        let mass = SparseMass::with_positions(model);
        let (jacobian, _) = evaluator.jacobian(model)?;
        let nodes = vec![0.0; jacobian.chain.edges.len()];
        let places = jacobian.assemble()?.0.places();
        let matrix = IterationMatrix::new(&places, &mass.places, &plain_velocities(model));
        Ok(Box::new(Self { matrix, source: Source::ChainRule { mass, nodes } }))
    }

    /// Takes the Jacobian at the evaluated point, and the rates' partial in time if it is wanted.
    pub fn update(
        &mut self,
        model: &Equations,
        evaluator: &mut Evaluator,
        (point, scope): (LinearizationPoint, Scope),
        time_partial: Option<&mut [f64]>,
    ) -> Trial<()> {
        let (mass, nodes) = match &mut self.source {
            Source::ChainRule { mass, nodes } => (mass, nodes),
            Source::Bordered { dae, scratch } => {
                dae.update(model, evaluator, point)?;
                if let Some(partial) = time_partial {
                    difference_in_time(model, evaluator, point, partial, scratch)?;
                }
                self.matrix.update(&dae.jacobian.values, &dae.mass.values);
                return Ok(());
            }
        };
        let (jacobian, workspace) = evaluator.jacobian(model)?;
        jacobian.fill(model, workspace, point, scope)?;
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

/// The matrix for the entries that `dae` has, in which the rows that say x' = v are eliminated.
pub(crate) fn bordered_matrix(model: &CompiledModel, dae: &DaeJacobian) -> IterationMatrix {
    let mut velocities = plain_velocities(model);
    velocities.resize(model.unknown_len(), None);
    let groups =
        if model.has_constraints() { elimination_groups(model, &velocities) } else { Vec::new() };
    IterationMatrix::with_groups(&dae.jacobian.places, &dae.mass.places, &velocities, &groups)
}

/// Writes the rates' partial in time from two later evaluations, and then evaluates the point again.
fn difference_in_time(
    model: &Equations,
    evaluator: &mut Evaluator,
    point: LinearizationPoint,
    partial: &mut [f64],
    far: &mut [f64],
) -> Trial<()> {
    let step = (point.time + point.time_room.unwrap_or(0.0) / 1024.0) - point.time;
    if step <= 0.0 || model.time_readers() == 0 {
        partial.fill(0.0);
        return Ok(());
    }
    let evaluated = evaluator
        .evaluate(model, point.time + step, partial)
        .and_then(|()| evaluator.evaluate(model, point.time + 2.0 * step, far));
    for ((near, far), centre) in partial.iter_mut().zip(&*far).zip(point.rates) {
        *near = forward_of_order_two([*centre, *near, *far], step);
    }
    evaluator.evaluate(model, point.time, far).and(evaluated)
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
