//! The matrix that implicit steppers solve with.

use super::Place;
use super::whole::WholeModel;
use crate::error::Result;
use crate::linalg::{Lists, Shifted};
use crate::model::{Plan, System};
use crate::object::MassForm;
use crate::stepper::Trial;

/// A matrix over the rates that has each pair's mass, and else the identity.
pub(crate) struct MassEntries {
    /// The columns of each row.
    pub rows: Lists<u32>,
    pub values: Vec<f64>,
}

impl MassEntries {
    pub fn new(plan: &Plan) -> Self {
        let mut pairs = Vec::new();
        plan.for_each_mass_entry(false, |row, column, _| pairs.push((row, column as u32)));
        let rows = Lists::grouped(plan.rate_len(), pairs.iter().copied());
        Self { values: vec![1.0; pairs.len()], rows }
    }

    pub fn fill(&mut self, plan: &Plan, is_inverse: bool) {
        let mut values = self.values.iter_mut();
        plan.for_each_mass_entry(is_inverse, |_, _, value| {
            values.next().into_iter().for_each(|entry| *entry = value)
        });
    }

    /// The matrix is symmetric, so this is also the product with its transpose.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        for (row, product) in product.iter_mut().enumerate() {
            let terms = self.rows[row].iter().zip(&self.values[self.rows.range(row)]);
            *product = terms.map(|(&column, value)| value * vector[column as usize]).sum();
        }
    }
}

impl Plan {
    /// Visits (row, column, value), row by row.
    pub(in crate::model) fn for_each_mass_entry(
        &self,
        is_inverse: bool,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        for batch in &self.batches {
            let (interface, pool) =
                (&batch.interface, if is_inverse { &batch.inverse_masses } else { &batch.masses });
            for member in 0..batch.objects.len() {
                for (index, state) in interface.states.iter().enumerate() {
                    let (first, width) =
                        (batch.first_rate(member) + state.rates.start, state.rates.len());
                    let pair = interface.pairs.iter().find(|pair| pair.velocity == index);
                    let mass = pair.map(|pair| {
                        (pair.form, &pool[member * interface.mass_len()..][pair.mass.clone()])
                    });
                    for row in 0..width {
                        match mass {
                            None => visit(first + row, first + row, 1.0),
                            Some((MassForm::Scalar, mass)) => {
                                visit(first + row, first + row, mass[0])
                            }
                            Some((MassForm::Diagonal, mass)) => {
                                visit(first + row, first + row, mass[row])
                            }
                            Some((MassForm::Full, mass)) => {
                                (0..width).for_each(|column| {
                                    visit(first + row, first + column, mass[row * width + column])
                                });
                            }
                        }
                    }
                }
            }
        }
    }

    /// For each rate that is just another state, the rate index of that state.
    fn plain_velocities(&self) -> Vec<Option<u32>> {
        let mut all = Vec::with_capacity(self.rate_len());
        for batch in &self.batches {
            let mut own = batch.interface.velocity_of_rates();
            for state in
                batch.interface.states.iter().filter(|state| state.declaration.policy().is_some())
            {
                own[state.rates.clone()].fill(None);
            }
            for member in 0..batch.objects.len() {
                all.extend(own.iter().map(|velocity| {
                    velocity.map(|within| (batch.first_rate(member) + within) as u32)
                }));
            }
        }
        all
    }
}

/// It keeps its own copy of the Jacobian, so that an analysis does not disturb a run.
pub(crate) struct Implicit {
    pub matrix: Shifted,
    mass: MassEntries,
    /// The chain's nodes, for the partial in time.
    nodes: Vec<f64>,
    whole: Option<WholeModel>,
}

impl Implicit {
    /// Eliminating positions halves the work, but needs a shift that is not zero.
    pub fn new(system: &mut System, eliminates_positions: bool) -> Result<Self> {
        let mass = MassEntries::new(&system.plan);
        if system.plan.is_coupled() {
            let (whole, matrix) = WholeModel::new(system)?;
            return Ok(Self { matrix, mass, nodes: Vec::new(), whole: Some(whole) });
        }
        let velocities = if eliminates_positions {
            system.plan.plain_velocities()
        } else {
            vec![None; mass.rows.len()]
        };
        let differential = system.plan_and_differential()?.1;
        let nodes = vec![0.0; differential.chain.edges.len()];
        Ok(Self {
            matrix: Shifted::new(
                &differential.assemble()?.0.places(),
                &mass.rows.places(),
                &velocities,
            ),
            mass,
            whole: None,
            nodes,
        })
    }

    /// Takes the Jacobian at the evaluated point, and the rates' partial in time if it is wanted.
    pub fn update(
        &mut self,
        system: &mut System,
        place: Place,
        time_partial: Option<&mut [f64]>,
    ) -> Trial<()> {
        if let Some(whole) = &mut self.whole {
            return whole.update(system, place, time_partial, &mut self.matrix);
        }
        let (plan, differential) = system.differentiate(place)?;
        match time_partial {
            Some(partial) if plan.batches.iter().any(|batch| batch.reads_time()) => {
                self.nodes.fill(0.0);
                self.nodes[differential.chain.time_node()] = 1.0;
                differential.chain.forward(&differential.values, &mut self.nodes);
                self.mass.fill(plan, true);
                self.mass.multiply(&self.nodes[differential.chain.rate_nodes()], partial);
            }
            Some(partial) => partial.fill(0.0),
            None => {}
        }
        if plan.batches.iter().any(|batch| !batch.masses.is_empty()) {
            self.mass.fill(plan, false);
        }
        self.matrix.update(differential.assemble()?.1, &self.mass.values);
        Ok(())
    }
}
