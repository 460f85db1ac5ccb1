//! The KKT (saddle-point) matrix over the velocities, the first-order states and the multipliers.

use serde::{Deserialize, Serialize};

use super::constraint_jacobian::ConstraintJacobian;
use super::regularisation::{BodyMasses, Regularisation};
use crate::linalg::{Group, IterationMatrix, SaddleLu, SavedMatrix};
use crate::stepper::{Cause, PairScalar, Trial};
use crate::system::{CompiledModel, Equations, SparseMass};

/// A pivot that cancels to less than this part of its size calls for pivoting.
const LEAST_PIVOT: f64 = 1e-10;
/// The same bound, where redundant rows are expected to leave little but their ε.
const LEAST_SOFT_PIVOT: f64 = 1e-15;

/// shift · M − \[J, Cqᵀ; Cq, ε\], where J is whatever else the owner adds.
#[derive(Clone)]
pub(crate) struct KktMatrix {
    /// The rows and columns of the entries of the bracketed part, and of those of M.
    places: [Vec<(u32, u32)>; 2],
    velocity_of: Vec<Option<u32>>,
    numbers: Numbers,
    /// It is there if the model has constraints.
    ordered: Option<SaddleLu>,
    /// It serves all other models, and what the fixed order cannot factor, such as a massless body.
    pivoted: Option<Box<IterationMatrix>>,
    /// They are those of the last update with a regularisation.
    pub(super) masses: BodyMasses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Numbers {
    /// There is a value for each of the places.
    values: [Vec<f64>; 2],
    compliance: Vec<f64>,
    is_soft: bool,
    /// The last factors are the ordered ones.
    is_ordered: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedKkt {
    /// The values and the ordered factors, if later steps may solve with it.
    numbers: Option<(Numbers, Vec<f64>)>,
    pivoted: Option<SavedMatrix>,
}

/// Groups the unknowns for a tiled factorisation. `velocity_of` has an entry for each unknown, and
/// marks the positions that are left out.
pub(crate) fn elimination_groups(model: &CompiledModel, velocity_of: &[Option<u32>]) -> Vec<Group> {
    let mut groups = Vec::new();
    let coordinates = &model.coupling.coordinates;
    let is_coordinate =
        |rate: usize| coordinates.binary_search_by_key(&rate, |own| own.pair.velocity).is_ok();
    for batch in &model.batches {
        for (member, &object) in batch.objects.iter().enumerate() {
            let first = batch.first_rate(member);
            for rates in batch.interface.states.iter().map(|state| &state.rates) {
                if velocity_of[first + rates.start].is_none() && !is_coordinate(first + rates.start)
                {
                    Group::extend(
                        &mut groups,
                        first + rates.start..first + rates.end,
                        object,
                        false,
                    );
                }
            }
        }
    }
    let first = model.first_loop_unknown();
    for entry in model.loops.entries.iter().filter(|_| velocity_of.len() > first) {
        let unknowns = first + entry.scalars.start..first + entry.scalars.end;
        Group::extend(&mut groups, unknowns, entry.input.object, false);
    }
    for constraint in &model.coupling.constraints {
        let rows = model.rate_len() + constraint.rows.start..model.rate_len() + constraint.rows.end;
        match coordinates.binary_search_by_key(&constraint.index, |own| own.tie) {
            Ok(at) => groups.push(Group::tied(
                coordinates[at].pair.velocity,
                rows.start,
                constraint.residual.object,
            )),
            Err(_) => Group::extend(&mut groups, rows, constraint.residual.object, true),
        }
    }
    Group::renumber_owners(&mut groups);
    groups
}

impl KktMatrix {
    /// The owner's `places` may have rows and columns for so many algebraic unknowns, as a border.
    pub fn new(
        model: &CompiledModel,
        pairs: &[PairScalar],
        mass: &SparseMass,
        jacobian: Option<&ConstraintJacobian>,
        (mut places, loop_unknowns): (Vec<(u32, u32)>, usize),
    ) -> Self {
        let (rates, rows) = (model.rate_len() as u32, model.coupling.row_count());
        let entries = jacobian.map_or(&[][..], |jacobian| &jacobian.entries);
        places.reserve_exact(2 * entries.len() + rows);
        places.extend(entries.iter().map(|entry| (entry.velocity, rates + entry.row)));
        places.extend(entries.iter().map(|entry| (rates + entry.row, entry.column)));
        places.extend((rates..).take(rows).map(|row| (row, row)));
        places.shrink_to_fit();
        let mut velocity_of = vec![None; rates as usize + rows + loop_unknowns];
        pairs.iter().for_each(|pair| velocity_of[pair.position] = Some(pair.velocity as u32));
        let places = [places, mass.places.clone()];
        let mut made = Self {
            numbers: Numbers {
                values: places.each_ref().map(|places| vec![0.0; places.len()]),
                compliance: vec![0.0; rows],
                is_soft: false,
                is_ordered: false,
            },
            ordered: (rows > 0)
                .then(|| {
                    SaddleLu::new(
                        &places[0],
                        &places[1],
                        &velocity_of,
                        &elimination_groups(model, &velocity_of),
                    )
                })
                .flatten(),
            pivoted: None,
            masses: BodyMasses::new(model, jacobian),
            places,
            velocity_of,
        };
        if rows == 0 {
            made.pivoted();
        }
        made
    }

    /// Those of the bracketed part, which start with the owner's.
    pub fn places(&self) -> &[(u32, u32)] {
        &self.places[0]
    }

    /// The diagonal ε of each constraint row.
    pub fn compliance(&self) -> &[f64] {
        &self.numbers.compliance
    }

    /// `others` are the values of the owner's places.
    pub fn update(
        &mut self,
        model: &Equations,
        mass: &SparseMass,
        jacobian: Option<&ConstraintJacobian>,
        others: [&[f64]; 3],
        regularisation: Regularisation,
    ) {
        self.numbers.is_soft = regularisation != Regularisation::NONE;
        match jacobian {
            Some(jacobian) if self.numbers.is_soft => {
                self.masses.update(model, mass);
                regularisation.write(&self.masses, jacobian, &mut self.numbers.compliance);
            }
            _ => self.numbers.compliance.fill(0.0),
        }
        let Numbers { values: [values, masses], compliance, .. } = &mut self.numbers;
        for off in
            model.coupling.constraints.iter().filter(|constraint| !model.is_active(constraint))
        {
            compliance[off.rows.clone()].fill(1.0);
        }
        let jacobian = jacobian.map_or(&[][..], |jacobian| &jacobian.values);
        values.clear();
        for part in [others[0], others[1], others[2], jacobian, jacobian, compliance] {
            values.extend_from_slice(part);
        }
        masses.copy_from_slice(&mass.values);
    }

    /// Factors `mass_weight` · M, less the rest with `position_weight` on the positions' columns.
    pub fn factor(&mut self, mass_weight: f64, position_weight: f64) -> Trial<()> {
        let Numbers { values: [values, masses], is_soft, is_ordered, .. } = &mut self.numbers;
        let least = if *is_soft { LEAST_SOFT_PIVOT } else { LEAST_PIVOT };
        *is_ordered = self.ordered.as_mut().is_some_and(|ordered| {
            ordered.factor((values, position_weight), (masses, mass_weight), least)
        });
        if *is_ordered {
            return Ok(());
        }
        let (pivoted, [values, masses]) = self.pivoted();
        pivoted.update(values, masses);
        pivoted
            .factor_weighted(mass_weight, position_weight)
            .map_err(|rate| Cause::Singular { rate }.into())
    }

    /// About the relative error that rounding leaves in a solve with the last factors.
    pub fn rounding_error(&self) -> f64 {
        match &self.ordered {
            Some(ordered) if self.numbers.is_ordered => f64::EPSILON * ordered.cancellation(),
            Some(_) => f64::EPSILON / LEAST_PIVOT,
            None => f64::EPSILON,
        }
    }

    /// Solves in place. The positions' scalars are left as they are.
    pub fn solve(&mut self, vector: &mut [f64]) {
        match &mut self.ordered {
            Some(ordered) if self.numbers.is_ordered => ordered.solve(vector),
            _ => self.pivoted().0.solve_forces(vector),
        }
    }

    /// Adds the constraints' rows of the matrix, without ε, times `vector`.
    pub fn add_constraint_rows(
        &self,
        jacobian: &ConstraintJacobian,
        position_weight: f64,
        vector: &[f64],
        rows: &mut [f64],
    ) {
        for (entry, value) in jacobian.entries.iter().zip(&jacobian.values) {
            let moved = match self.velocity_of[entry.column as usize] {
                Some(velocity) => position_weight * vector[velocity as usize],
                None => vector[entry.column as usize],
            };
            rows[entry.row as usize] -= value * moved;
        }
    }

    /// Makes later factorisations, and the residuals that read ε, independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        self.numbers.compliance.fill(0.0);
        self.pivoted.iter_mut().for_each(|pivoted| pivoted.forget_pivots());
    }

    /// All that later factorisations depend on.
    pub fn save_pivots(&self) -> Option<SavedMatrix> {
        self.pivoted.as_ref().map(|pivoted| pivoted.save())
    }

    /// Takes saved pivots back, and says whether they fit.
    pub fn restore_pivots(&mut self, saved: &SavedMatrix) -> bool {
        self.pivoted().0.restore(saved)
    }

    pub fn save(&self, is_in_use: bool) -> SavedKkt {
        let factors = || self.ordered.as_ref().map(SaddleLu::factors).unwrap_or_default();
        SavedKkt {
            numbers: is_in_use.then(|| (self.numbers.clone(), factors())),
            pivoted: self.save_pivots(),
        }
    }

    /// Takes back what `save` gave, and says whether it fits.
    pub fn restore(&mut self, saved: &SavedKkt) -> bool {
        let shape = |of: &Numbers| (of.values.each_ref().map(Vec::len), of.compliance.len());
        if let Some((numbers, factors)) = &saved.numbers {
            if shape(numbers) != shape(&self.numbers)
                || !self.ordered.as_mut().is_none_or(|ordered| ordered.restore(factors))
            {
                return false;
            }
            self.numbers = numbers.clone();
        }
        saved.pivoted.as_ref().is_none_or(|saved| self.restore_pivots(saved))
    }

    /// The matrix with pivoting, which is made when first needed, and the values that it takes.
    fn pivoted(&mut self) -> (&mut IterationMatrix, &[Vec<f64>; 2]) {
        let make =
            || Box::new(IterationMatrix::new(&self.places[0], &self.places[1], &self.velocity_of));
        (self.pivoted.get_or_insert_with(make), &self.numbers.values)
    }
}
