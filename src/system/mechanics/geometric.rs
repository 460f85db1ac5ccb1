//! ∂(Cqᵀλ)/∂x: the stiffness that a loaded joint has against turning.

use super::bias::ConstraintBias;
use super::constraint_jacobian::ConstraintJacobian;
use crate::base::difference::forward;
use crate::base::{Lists, colour_columns};
use crate::stepper::{PairScalar, Trial};
use crate::system::{Equations, Workspace};

#[derive(Clone)]
pub(crate) struct GeometricStiffness {
    /// Each entry's velocity and position, in the order of the positions' colours.
    pub places: Vec<(u32, u32)>,
    pub values: Vec<f64>,
    /// For each colour, its positions and its range of places.
    colours: Vec<(Vec<u32>, std::ops::Range<usize>)>,
    forces: [Vec<f64>; 2],
}

impl GeometricStiffness {
    pub fn new(rates: usize, pairs: &[PairScalar], jacobian: Option<&ConstraintJacobian>) -> Self {
        let mut position_of = vec![0; rates];
        pairs.iter().for_each(|pair| position_of[pair.velocity] = pair.position);
        let (entries, none) =
            (jacobian.map_or(&[][..], |jacobian| &jacobian.entries), Lists::default());
        let held = jacobian.map_or(&none, |jacobian| &jacobian.velocities);
        let rows_of = Lists::grouped(
            rates,
            entries.iter().map(|entry| (position_of[entry.velocity as usize], entry.row)),
        );
        let (mut columns, mut seen_in) = (Lists::default(), vec![usize::MAX; rates]);
        for position in 0..rates {
            let velocities = rows_of[position].iter().flat_map(|&row| &held[row as usize]).copied();
            columns.push(velocities.filter(|&velocity| {
                std::mem::replace(&mut seen_in[velocity as usize], position) != position
            }));
        }
        let colours = colour_columns(&columns, rates);
        let used = (0..rates)
            .filter(|&column| !columns[column].is_empty())
            .map(|column| (colours[column], column as u32));
        let by_colour =
            Lists::grouped(used.clone().map(|(colour, _)| colour + 1).max().unwrap_or(0), used);
        let mut made = Self {
            places: Vec::with_capacity(columns.items().len()),
            values: vec![0.0; columns.items().len()],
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

    /// Takes forward differences of Cqᵀλ. It leaves Cq at the point itself.
    pub fn update(
        &mut self,
        model: &Equations,
        jacobian: &mut ConstraintJacobian,
        bias: &mut ConstraintBias,
        at: (f64, &Workspace),
        multipliers: &[f64],
    ) -> Trial<()> {
        /// Cq may itself be differenced, so the step is longer than the usual √ε.
        const STEP: f64 = 1.0 / 1048576.0;
        let [still, moved] = &mut self.forces;
        still.fill(0.0);
        jacobian.add_forces(multipliers, still);
        bias.workspace.values.copy_from_slice(&at.1.values);
        for (positions, range) in &self.colours {
            bias.direction.fill(0.0);
            positions.iter().for_each(|&position| bias.direction[position as usize] = 1.0);
            bias.visit(model, at, STEP)?;
            jacobian.update(model, at.0, &bias.workspace)?;
            moved.fill(0.0);
            jacobian.add_forces(multipliers, moved);
            for (value, &(velocity, _)) in
                self.values[range.clone()].iter_mut().zip(&self.places[range.clone()])
            {
                *value = forward(still[velocity as usize], moved[velocity as usize], STEP);
            }
        }
        jacobian.update(model, at.0, at.1)
    }
}
