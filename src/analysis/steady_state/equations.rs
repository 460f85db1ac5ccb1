//! The equations of an implicit Euler step of length h, which for h = ∞ are those of a steady state.
//!
//! With the mass M and the Jacobian J of the model's implicit form, a correction δ to a point that
//! has moved by d solves
//!
//! ```text
//! (M / h − J) δ = M (rates − d / h)
//! ```
//!
//! except that a constraint's row is Cq δ = 0. Differentiated to index 1, it would leave the matrix
//! singular at h = ∞.

use super::request::Request;
use crate::linalg::SparseSystem;
use crate::object::Level;
use crate::stepper::{PairScalar, Trial};
use crate::system::jacobian::LinearizationPoint;
use crate::system::{DaeJacobian, Entries, Equations, Evaluator};

/// A sum is zero to rounding when it is no more than this part of the sizes of its terms.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Constraints give way by this part of what a force would move the heaviest body. That keeps the
/// matrix regular where they are redundant, and changes only the corrections, not the solution.
const REGULARISATION: f64 = 1e-12;

/// A point of the search, and what the model gives there.
#[derive(Clone)]
pub(super) struct Iterate {
    pub states: Vec<f64>,
    /// These are the request's extra unknowns.
    pub extras: Vec<f64>,
    pub rates: Vec<f64>,
    /// These are the residuals of the request's extra equations.
    pub misfits: Vec<f64>,
}

pub(super) struct SteadyEquations<'a> {
    pub model: &'a Equations<'a>,
    pub request: &'a Request,
    pub pairs: Vec<PairScalar>,
    /// The inputs are solved for. Otherwise they are held, and the required signals ignored.
    pub trims: bool,
    evaluator: &'a mut Evaluator,
    time: f64,
    typical: f64,
    dae: DaeJacobian,
    /// The row, column and value of each derivative of a constraint.
    constraints: Vec<(usize, usize, f64)>,
    /// For each position that is left out, the rate index of its velocity.
    free_velocity: Vec<Option<usize>>,
    /// For each rate, whether its state is left out or rests on a bound.
    is_fixed: Vec<bool>,
    /// The length of the step that has been factored.
    size: f64,
    matrix: Entries,
    system: Option<SparseSystem>,
}

impl<'a> SteadyEquations<'a> {
    /// Gives the evaluated point as the first iterate.
    pub fn new(
        model: &'a Equations<'a>,
        evaluator: &'a mut Evaluator,
        request: &'a Request,
        point: LinearizationPoint,
    ) -> Trial<(Self, Iterate)> {
        let start = Iterate {
            states: evaluator.signals()[..model.state_len()].to_vec(),
            extras: request
                .unknowns
                .iter()
                .map(|offsets| evaluator.signals()[offsets[0]])
                .collect(),
            rates: point.rates.to_vec(),
            misfits: vec![0.0; request.signals.len()],
        };
        let (pairs, mut free_velocity) = (model.pair_scalars(), vec![None; model.rate_len()]);
        for pair in pairs.iter().filter(|pair| request.is_left_out[pair.position]) {
            free_velocity[pair.position] = Some(pair.velocity);
        }
        let equations = Self {
            dae: DaeJacobian::new(model, evaluator, &request.columns(), &request.signals)?,
            trims: true,
            time: point.time,
            typical: point.typical,
            constraints: Vec::new(),
            is_fixed: request.is_left_out.clone(),
            size: f64::INFINITY,
            matrix: Entries::default(),
            system: None,
            model,
            request,
            pairs,
            evaluator,
            free_velocity,
        };
        Ok((equations, start))
    }

    /// Where the extra unknowns start in a correction.
    pub fn first_extra(&self) -> usize {
        self.model.unknown_len()
    }

    /// Puts a point within the bounds and on the constraints, and evaluates it.
    pub fn evaluate(&mut self, point: &mut Iterate) -> Trial<()> {
        let (model, (inputs, forced)) = (self.model, self.request.assignments(&point.extras));
        let workspace = &mut self.evaluator.workspace;
        model.bounds.clamp(&mut point.states);
        workspace.states_mut(model).copy_from_slice(&point.states);
        inputs.iter().for_each(|&(offset, value)| workspace.values[offset] = value);
        workspace.forced = forced;
        if model.has_constraints() {
            self.evaluator.project(model, self.time, false)?;
            point.states.copy_from_slice(self.evaluator.workspace.states_mut(model));
        }
        self.evaluator.evaluate(model, self.time, &mut point.rates)?;
        model.bounds.block(&point.states, &mut point.rates);
        for (index, &offset) in self.request.signals.iter().enumerate() {
            let wanted = self.request.targets.get(index).unwrap_or(&point.extras[index]);
            point.misfits[index] = self.evaluator.signals()[offset] - wanted;
        }
        Ok(())
    }

    /// Takes the derivatives at the point last evaluated.
    pub fn linearise(&mut self, point: &Iterate) -> Trial<()> {
        let (model, first_extra) = (self.model, self.first_extra());
        let at = LinearizationPoint {
            time: self.time,
            rates: &point.rates,
            time_room: None,
            typical: self.typical,
        };
        self.dae.update(model, self.evaluator, at)?;
        self.constraints = DaeJacobian::constraint_derivatives(model, self.evaluator);
        let by_extras = self.dae.constraint_derivatives_by_extras(model, point.extras.len());
        self.constraints.extend(
            by_extras.into_iter().map(|(row, extra, value)| (row, first_extra + extra, value)),
        );
        for bound in model.bounds.iter() {
            self.is_fixed[bound.rate] =
                self.request.is_left_out[bound.rate] || bound.holds(&point.states, &point.rates);
        }
        Ok(())
    }

    /// Whether the point just linearised is as steady as rounding lets any be. A longer step would
    /// then only let that rounding move whatever is free to move.
    pub fn is_at_rounding(&self, point: &Iterate) -> bool {
        let (model, first_extra, values) =
            (self.model, self.first_extra(), self.evaluator.signals());
        let mut sizes = vec![0.0; model.rate_len()];
        model.geometry.sizes(&point.states, &mut sizes);
        for rate in self.pairs.iter().flat_map(|pair| [pair.position, pair.velocity]) {
            sizes[rate] = sizes[rate].max(1.0);
        }
        let multipliers =
            values[model.schedule.solved.clone()].get(model.rate_len()..).unwrap_or_default();
        let unknowns = model.loops.scalars.iter().map(|scalar| &values[scalar.offset]);
        sizes.extend(
            multipliers.iter().chain(unknowns).chain(&point.extras).map(|value| value.abs()),
        );
        let mut levels = vec![0.0; sizes.len()];
        self.dae
            .jacobian
            .iter()
            .for_each(|(row, column, value)| levels[row] += value.abs() * sizes[column]);
        // The solve for accelerations spreads the rounding of the largest reaction over all bodies.
        let masses = self.masses();
        let spread = largest(multipliers.iter().copied()) / self.heaviest(&masses);
        self.pairs.iter().for_each(|pair| levels[pair.velocity] += spread * masses[pair.velocity]);

        let residuals = self.residuals(point, &[]);
        let extras = (first_extra..).zip(&self.request.signals);
        extras.for_each(|(row, &offset)| levels[row] += values[offset].abs());
        let mut rows = (0..model.rate_len()).chain(first_extra..sizes.len());
        rows.all(|row| levels[row].is_finite() && residuals[row].abs() <= ROUNDING * levels[row])
    }

    /// Factors the matrix of a step of this length, and says whether it is regular.
    pub fn factor(&mut self, size: f64) -> bool {
        self.size = size;
        let (rates, first_extra) = (self.model.rate_len(), self.first_extra());
        let mut matrix = Entries::default();
        for (entries, weight) in [(&self.dae.jacobian, -1.0), (&self.dae.mass, size.recip())] {
            for (row, column, value) in entries.iter().filter(|entry| !self.is_constraint(entry.0))
            {
                matrix.push(row, column, if self.is_replaced(row) { 0.0 } else { weight * value });
            }
        }
        let len = first_extra + self.request.signals.len();
        for row in (0..rates).chain(first_extra..len) {
            let is_feedthrough = row >= first_extra + self.request.targets.len();
            matrix.push(row, row, f64::from(self.is_replaced(row) || is_feedthrough));
        }
        self.add_constraint_rows(&mut matrix);
        if matrix.places != self.matrix.places {
            self.system = None;
        }
        self.matrix = matrix;
        let system = self.system.get_or_insert_with(|| SparseSystem::new(len, &self.matrix.places));
        system.factor(self.matrix.values.iter().copied()).is_ok()
    }

    /// The correction, by the last factors, of a point that the step has `moved` this far.
    pub fn correction(&mut self, point: &Iterate, moved: &[f64]) -> Vec<f64> {
        let mut vector = self.residuals(point, moved);
        let mut speeds = vec![(false, 0.0); self.model.coupling.row_count()];
        for &(row, column, value) in &self.constraints {
            match self.velocity_in_place_of(row, column) {
                Some(_) => speeds[row].0 = true,
                None if column < self.model.rate_len() && self.holds_positions(row) => {
                    speeds[row].1 += value * vector[column]
                }
                None => {}
            }
        }
        for (side, (has_free_position, speed)) in
            vector[self.model.rate_len()..].iter_mut().zip(speeds)
        {
            *side = if has_free_position { self.size.min(1.0) * speed } else { 0.0 };
        }
        self.system.iter_mut().for_each(|system| system.solve(&mut vector));
        vector
    }

    /// The power of the forces at the point last linearised, along a displacement of the positions.
    pub fn work(&self, point: &Iterate, moved: &[f64]) -> f64 {
        let forces = self.residuals(point, &[]);
        self.pairs.iter().map(|pair| forces[pair.velocity] * moved[pair.position]).sum()
    }

    fn residuals(&self, point: &Iterate, moved: &[f64]) -> Vec<f64> {
        let mut residuals = vec![0.0; self.first_extra()];
        residuals.extend(&point.misfits);
        for (row, column, value) in self.dae.mass.iter() {
            let rate =
                point.rates[column] - moved.get(column).map_or(0.0, |moved| moved / self.size);
            residuals[row] += value * rate;
        }
        for (row, residual) in residuals.iter_mut().enumerate() {
            if self.is_replaced(row) {
                *residual = 0.0;
            }
        }
        residuals
    }

    /// A position that is left out does not move, so its constraints must hold its velocity instead.
    fn add_constraint_rows(&self, matrix: &mut Entries) {
        let (rates, reach) = (self.model.rate_len(), self.size.min(1.0));
        let mut squares = vec![0.0; self.model.coupling.row_count()];
        for &(row, column, value) in &self.constraints {
            squares[row] += value * value;
            match self.velocity_in_place_of(row, column) {
                Some(velocity) => matrix.push(rates + row, velocity, reach * value),
                None => matrix.push(rates + row, column, value),
            }
        }
        let compliance = REGULARISATION / self.heaviest(&self.masses());
        for (row, square) in squares.into_iter().enumerate() {
            let time = if self.holds_positions(row) {
                reach * reach
            } else {
                self.size.min(self.size.recip())
            };
            matrix.push(
                rates + row,
                rates + row,
                if square > 0.0 { compliance * time * square } else { 1.0 },
            );
        }
    }

    fn velocity_in_place_of(&self, row: usize, column: usize) -> Option<usize> {
        self.free_velocity.get(column).copied().flatten().filter(|_| self.holds_positions(row))
    }

    fn holds_positions(&self, row: usize) -> bool {
        self.model.coupling.owner_of_row(row).level == Level::Position
    }

    fn is_constraint(&self, row: usize) -> bool {
        (self.model.rate_len()..self.model.first_loop_unknown()).contains(&row)
    }

    /// Whether a row only says that its unknown does not change.
    fn is_replaced(&self, row: usize) -> bool {
        match row.checked_sub(self.first_extra()) {
            Some(extra) => !self.trims && extra < self.request.targets.len(),
            None => self.is_fixed.get(row) == Some(&true),
        }
    }

    fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.model.rate_len()];
        let diagonal = self.dae.mass.iter().filter(|(row, column, _)| row == column);
        diagonal.for_each(|(row, _, value)| masses[row] += value);
        masses
    }

    fn heaviest(&self, masses: &[f64]) -> f64 {
        largest(self.pairs.iter().map(|pair| masses[pair.velocity])).max(f64::MIN_POSITIVE)
    }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |most, value| most.max(value.abs()))
}
