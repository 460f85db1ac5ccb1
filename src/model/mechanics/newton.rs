//! The residual and the matrix that second-order steppers iterate with.

use super::Mechanics;
use super::gradient::Gradient;
use super::saddle::{Saddle, singular};
use crate::error::Result;
use crate::linalg::{Lists, colour_columns};
use crate::model::{Place, Plan, System, Workspace};
use crate::stepper::{PairScalar, SecondOrderDynamics, Trial};

/// Redundant rows give way by this times the acceleration that they hold: unseen, but it bounds the
/// multipliers that rounding would otherwise drive against each other.
const REDUNDANT_GIVE: f64 = 1e-13;

/// ∂(Cqᵀλ)/∂x: the stiffness that a loaded joint has against turning.
struct GeometricStiffness {
    /// (velocity, position), in the order of the positions' colours.
    places: Vec<(u32, u32)>,
    values: Vec<f64>,
    /// For each colour, its positions and its range of places.
    colours: Vec<(Vec<u32>, std::ops::Range<usize>)>,
    forces: [Vec<f64>; 2],
}

impl GeometricStiffness {
    fn new(rates: usize, pairs: &[PairScalar], gradient: Option<&Gradient>) -> Self {
        let mut position_of = vec![0; rates];
        pairs.iter().for_each(|pair| position_of[pair.velocity] = pair.position);
        let mut places = Vec::new();
        for row in
            gradient.iter().flat_map(|gradient| gradient.entries.chunk_by(|a, b| a.row == b.row))
        {
            places.extend(
                row.iter().flat_map(|a| {
                    row.iter().map(|b| (position_of[a.velocity as usize], b.velocity))
                }),
            );
        }
        places.sort_unstable();
        places.dedup();
        let columns = Lists::grouped(rates, places.iter().copied());
        let colours = colour_columns(&columns, rates);
        let used = (0..rates)
            .filter(|&column| !columns[column].is_empty())
            .map(|column| (colours[column], column as u32));
        let by_colour =
            Lists::grouped(used.clone().map(|(colour, _)| colour + 1).max().unwrap_or(0), used);
        let mut made = Self {
            places: Vec::new(),
            values: vec![0.0; places.len()],
            colours: Vec::new(),
            forces: [vec![0.0; rates], vec![0.0; rates]],
        };
        for positions in (0..by_colour.len()).map(|colour| &by_colour[colour]) {
            let first = made.places.len();
            made.places.extend(positions.iter().flat_map(|&position| {
                columns[position as usize].iter().map(move |&velocity| (velocity, position))
            }));
            made.colours.push((positions.to_vec(), first..made.places.len()));
        }
        made
    }

    /// By forward differences. It leaves the gradient at the point itself.
    fn update(
        &mut self,
        plan: &Plan,
        mechanics: &mut Mechanics,
        at: (f64, &Workspace),
        multipliers: &[f64],
    ) -> Trial<()> {
        const STEP: f64 = 1.0 / 1048576.0;
        let (Some((gradient, path)), [still, moved]) =
            (&mut mechanics.constraints, &mut self.forces)
        else {
            return Ok(());
        };
        still.fill(0.0);
        gradient.add_forces(multipliers, still);
        path.workspace.values.copy_from_slice(&at.1.values);
        for (positions, range) in &self.colours {
            path.direction.fill(0.0);
            positions.iter().for_each(|&position| path.direction[position as usize] = 1.0);
            path.visit(plan, at, STEP)?;
            gradient.update(plan, at.0, &path.workspace)?;
            moved.fill(0.0);
            gradient.add_forces(multipliers, moved);
            for (value, &(velocity, _)) in
                self.values[range.clone()].iter_mut().zip(&self.places[range.clone()])
            {
                *value = (moved[velocity as usize] - still[velocity as usize]) / STEP;
            }
        }
        gradient.update(plan, at.0, at.1)
    }
}

pub(crate) struct SecondOrderMatrix {
    pub(in crate::model) saddle: Saddle,
    geometric: GeometricStiffness,
}

impl System {
    fn parts_of_newton(&mut self) -> (&Plan, &mut Mechanics, &mut SecondOrderMatrix) {
        let missing = "`prepare_second_order` comes first";
        (
            &self.plan,
            self.workspace.mechanics.as_mut().expect(missing),
            self.second_order.as_mut().expect(missing),
        )
    }

    pub(in crate::model) fn prepare_newton(&mut self) -> Result<()> {
        if self.second_order.is_some() {
            return Ok(());
        }
        let mut places = self.plan_and_differential()?.1.assemble()?.0.places();
        let plan = &self.plan;
        let made = plan.with_mechanics(&mut self.workspace, |mechanics, _| {
            let geometric =
                GeometricStiffness::new(plan.rate_len(), &mechanics.pairs, mechanics.gradient());
            places.extend(&geometric.places);
            Ok(SecondOrderMatrix {
                saddle: Saddle::new(
                    plan,
                    &mechanics.pairs,
                    &mechanics.mass,
                    mechanics.gradient(),
                    places,
                ),
                geometric,
            })
        });
        self.second_order = Some(Box::new(made.map_err(|setback| plan.explain(setback))?));
        Ok(())
    }
}

impl SecondOrderDynamics for System {
    fn multipliers(&self) -> &[f64] {
        self.workspace.values[self.plan.schedule.solved.clone()]
            .get(self.plan.rate_len()..)
            .unwrap_or_default()
    }

    fn residual(&mut self, time: f64, unknowns: &[f64], residual: &mut [f64]) -> Trial<()> {
        let (plan, rates) = (&self.plan, self.plan.rate_len());
        let compliance =
            self.second_order.as_ref().map_or(&[][..], |matrix| &matrix.saddle.compliance);
        plan.with_mechanics(&mut self.workspace, |mechanics, workspace| {
            let (forces, violations) = residual.split_at_mut(rates);
            plan.compute_early(time, workspace, &mechanics.pairs, forces)?;
            if plan.batches.iter().any(|batch| batch.is_late) {
                workspace.values[plan.schedule.solved.clone()].copy_from_slice(unknowns);
                plan.compute_late(time, workspace, forces)?;
            }
            mechanics.linearise(plan, time, workspace)?;
            mechanics
                .gradient()
                .into_iter()
                .for_each(|gradient| gradient.add_forces(&unknowns[rates..], forces));
            mechanics.mass.add_product(-1.0, unknowns, forces);
            mechanics.pairs.iter().for_each(|pair| forces[pair.position] = 0.0);
            for (row, (constraint, offset)) in plan.coupling.rows().enumerate() {
                let gives = if constraint.is_active && !plan.coupling.is_redundant {
                    0.0
                } else {
                    compliance[row]
                };
                violations[row] = f64::from(constraint.is_active) * workspace.values[offset]
                    + gives * unknowns[rates + row];
            }
            plan.check_finite(forces, workspace)
        })
    }

    fn update_matrix(
        &mut self,
        time: f64,
        typical: f64,
        unknowns: &[f64],
        is_geometric: bool,
    ) -> Trial<()> {
        let rates = self.plan.rate_len();
        self.differentiate(Place { time, rates: &unknowns[..rates], time_room: None, typical })?;
        let Self { plan, workspace, differential, second_order, .. } = self;
        let (Some(differential), Some(matrix)) = (differential, second_order) else {
            return Ok(());
        };
        plan.with_mechanics(workspace, |mechanics, workspace| {
            match is_geometric {
                true => matrix.geometric.update(
                    plan,
                    mechanics,
                    (time, workspace),
                    &unknowns[rates..],
                )?,
                false => matrix.geometric.values.fill(0.0),
            }
            let softness = if plan.coupling.is_redundant { REDUNDANT_GIVE } else { 0.0 };
            let gradient = mechanics.constraints.as_ref().map(|(gradient, _)| gradient);
            matrix.saddle.update(
                plan,
                &mut mechanics.mass,
                gradient,
                &[differential.assemble()?.1, &matrix.geometric.values],
                softness,
            );
            Ok(())
        })
    }

    fn factor(&mut self, mass_weight: f64, position_weight: f64) -> Trial<()> {
        self.parts_of_newton()
            .2
            .saddle
            .matrix
            .factor_weighted(mass_weight, position_weight)
            .map_err(singular)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.parts_of_newton().2.saddle.matrix.solve_forces(vector);
    }

    fn mass_times(&mut self, vector: &[f64], product: &mut [f64]) {
        product.fill(0.0);
        self.parts_of_newton().1.mass.add_product(1.0, vector, product);
    }

    fn velocity_correction(&mut self, time: f64, correction: &mut [f64]) -> Trial<()> {
        let plan = &self.plan;
        plan.with_mechanics(&mut self.workspace, |mechanics, workspace| {
            plan.compute_early_outputs(time, workspace)?;
            mechanics.velocity_change(plan, time, workspace, plan.softness())?;
            correction.fill(0.0);
            mechanics
                .pairs
                .iter()
                .for_each(|pair| correction[pair.velocity] = mechanics.unknowns[pair.velocity]);
            Ok(())
        })
    }
}
