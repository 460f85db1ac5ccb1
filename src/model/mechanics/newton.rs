//! The residual and the matrix that second-order steppers iterate with.

use serde::{Deserialize, Serialize};

use super::Mechanics;
use super::geometric::GeometricStiffness;
use super::saddle::{Saddle, SavedSaddle};
use crate::error::Result;
use crate::model::jacobian::{Assembly, Chain, Scope};
use crate::model::{Place, Plan, System};
use crate::stepper::{Dynamics, SecondOrderDynamics, Trial};

/// Redundant rows give way by this times the acceleration that they hold: unseen, but it bounds the
/// multipliers that rounding would otherwise drive against each other.
const REDUNDANT_GIVE: f64 = 1e-13;

pub(crate) struct SecondOrderMatrix {
    /// Without the geometric stiffness, and with it if there are constraints. It joins the bodies
    /// to each other, which makes the factors several times as costly.
    saddles: Vec<Saddle>,
    in_use: usize,
    /// The derivatives of the forces and of the first-order rates.
    forces: Assembly,
    geometric: GeometricStiffness,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::model) struct SavedNewton {
    saddles: Vec<SavedSaddle>,
    in_use: usize,
}

impl SecondOrderMatrix {
    fn new(plan: &Plan, mechanics: &Mechanics, chain: &Chain) -> Result<Self> {
        let Mechanics { pairs, mass, .. } = mechanics;
        let mut is_position = vec![false; plan.rate_len()];
        pairs.iter().for_each(|pair| is_position[pair.position] = true);
        let rows: Vec<usize> = (0..plan.rate_len()).filter(|&rate| !is_position[rate]).collect();
        let forces = Assembly::new(chain, rows.iter().map(|row| chain.rate_nodes().start + row))?;
        let mut places = forces.rows.places();
        places.iter_mut().for_each(|(row, _)| *row = rows[*row as usize] as u32);

        let gradient = mechanics.gradient();
        let geometric = GeometricStiffness::new(plan.rate_len(), pairs, gradient);
        let stiffened = gradient.map(|_| [&places[..], &geometric.places].concat());
        let saddles = [places].into_iter().chain(stiffened);
        let saddles = saddles.map(|places| Saddle::new(plan, pairs, mass, gradient, places));
        Ok(Self { saddles: saddles.collect(), in_use: 0, forces, geometric })
    }

    fn saddle(&mut self) -> &mut Saddle {
        &mut self.saddles[self.in_use]
    }

    pub(in crate::model) fn forget_pivots(&mut self) {
        self.saddles.iter_mut().for_each(Saddle::forget_pivots);
    }

    pub(in crate::model) fn save(&self) -> SavedNewton {
        let saddles = self.saddles.iter().enumerate();
        SavedNewton {
            saddles: saddles.map(|(index, saddle)| saddle.save(index == self.in_use)).collect(),
            in_use: self.in_use,
        }
    }

    /// False if it does not fit.
    pub(in crate::model) fn restore(&mut self, saved: &SavedNewton) -> bool {
        saved.saddles.len() == self.saddles.len() && saved.in_use < self.saddles.len() && {
            self.in_use = saved.in_use;
            self.saddles.iter_mut().zip(&saved.saddles).all(|(own, saved)| own.restore(saved))
        }
    }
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
        self.prepare_pairs()?;
        // Constraints bring a differential of their own, which then serves the forces too.
        if self.plan.coupling.row_count() == 0 {
            self.plan_and_differential()?;
        }
        let missing = "it has just been made";
        let mechanics = self.workspace.mechanics.as_ref().expect(missing);
        let chain = match mechanics.gradient() {
            Some(gradient) => gradient.chain(),
            None => &self.differential.as_ref().expect(missing).chain,
        };
        self.second_order = Some(Box::new(SecondOrderMatrix::new(&self.plan, mechanics, chain)?));
        Ok(())
    }
}

impl SecondOrderDynamics for System {
    fn multipliers(&self) -> &[f64] {
        self.workspace.values[self.plan.schedule.solved.clone()]
            .get(self.plan.rate_len()..)
            .unwrap_or_default()
    }

    fn residual(
        &mut self,
        time: f64,
        typical: Option<f64>,
        unknowns: &[f64],
        residual: &mut [f64],
    ) -> Trial<()> {
        let (plan, rates) = (&self.plan, self.plan.rate_len());
        let compliance = self
            .second_order
            .as_ref()
            .map_or(&[][..], |matrix| matrix.saddles[matrix.in_use].compliance());
        plan.with_mechanics(&mut self.workspace, |mechanics, workspace| {
            let (forces, violations) = residual.split_at_mut(rates);
            plan.compute_early(time, workspace, &mechanics.pairs, forces)?;
            if plan.batches.iter().any(|batch| batch.is_late) {
                workspace.values[plan.schedule.solved.clone()].copy_from_slice(unknowns);
                plan.compute_late(time, workspace, forces)?;
            }
            match (&mut mechanics.constraints, typical) {
                (Some((gradient, _)), Some(typical)) => {
                    let place = Place { time, rates: &unknowns[..rates], time_room: None, typical };
                    gradient.update_within(plan, workspace, place, Scope::All)?;
                    mechanics.mass.update(plan, workspace);
                }
                _ => mechanics.linearise(plan, time, workspace)?,
            }
            mechanics
                .gradient()
                .into_iter()
                .for_each(|gradient| gradient.add_forces(&unknowns[rates..], forces));
            mechanics.mass.add_product(-1.0, unknowns, forces);
            mechanics.pairs.iter().for_each(|pair| forces[pair.position] = 0.0);
            for constraint in &plan.coupling.constraints {
                let rows = constraint.rows.clone();
                for (row, value) in rows.zip(&workspace.values[constraint.offset..]) {
                    violations[row] = f64::from(constraint.is_active) * value;
                    if !constraint.is_active || plan.coupling.is_redundant {
                        violations[row] += compliance[row] * unknowns[rates + row];
                    }
                }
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
        let place = Place { time, rates: &unknowns[..rates], time_room: None, typical };
        if self.plan.coupling.row_count() == 0 {
            self.differentiate(place)?;
        }
        let Self { plan, workspace, differential, second_order, .. } = self;
        let Some(matrix) = second_order else { return Ok(()) };
        plan.with_mechanics(workspace, |mechanics, workspace| {
            matrix.forces.compute(match (&mut mechanics.constraints, differential) {
                (Some((gradient, _)), _) => gradient.all_blocks(plan, workspace, place)?,
                (None, Some(differential)) => &differential.values,
                (None, None) => return Ok(()),
            });
            let is_geometric = is_geometric && mechanics.gradient().is_some();
            if is_geometric {
                matrix.geometric.update(plan, mechanics, (time, workspace), &unknowns[rates..])?;
            }
            let geometric = if is_geometric { &matrix.geometric.values[..] } else { &[] };
            matrix.in_use = usize::from(is_geometric);
            let softness = if plan.coupling.is_redundant { REDUNDANT_GIVE } else { 0.0 };
            matrix.saddles[matrix.in_use].update(
                plan,
                &mechanics.mass,
                mechanics.gradient(),
                [matrix.forces.entries(), geometric],
                softness,
            );
            Ok(())
        })
    }

    fn factor(&mut self, mass_weight: f64, position_weight: f64) -> Trial<()> {
        self.parts_of_newton().2.saddle().factor(mass_weight, position_weight)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.parts_of_newton().2.saddle().solve(vector);
    }

    fn mass_times(&mut self, vector: &[f64], product: &mut [f64]) {
        product.fill(0.0);
        self.parts_of_newton().1.mass.add_product(1.0, vector, product);
    }

    fn add_constraint_rows(&mut self, position_weight: f64, vector: &[f64], rows: &mut [f64]) {
        let (_, mechanics, matrix) = self.parts_of_newton();
        if let Some(gradient) = mechanics.gradient() {
            matrix.saddle().add_constraint_rows(gradient, position_weight, vector, rows);
        }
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
