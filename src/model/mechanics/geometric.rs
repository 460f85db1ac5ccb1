//! ∂(Cqᵀλ)/∂x: the stiffness that a loaded joint has against turning.

use super::Mechanics;
use super::gradient::Gradient;
use crate::linalg::{Lists, colour_columns};
use crate::model::{Plan, Workspace};
use crate::stepper::{PairScalar, Trial};

pub(super) struct GeometricStiffness {
    /// (velocity, position), in the order of the positions' colours.
    pub places: Vec<(u32, u32)>,
    pub values: Vec<f64>,
    /// For each colour, its positions and its range of places.
    colours: Vec<(Vec<u32>, std::ops::Range<usize>)>,
    forces: [Vec<f64>; 2],
}

impl GeometricStiffness {
    pub fn new(rates: usize, pairs: &[PairScalar], gradient: Option<&Gradient>) -> Self {
        let mut position_of = vec![0; rates];
        pairs.iter().for_each(|pair| position_of[pair.velocity] = pair.position);
        let (entries, none) =
            (gradient.map_or(&[][..], |gradient| &gradient.entries), Lists::default());
        let held = gradient.map_or(&none, |gradient| &gradient.velocities);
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

    /// By forward differences. It leaves the gradient at the point itself.
    pub fn update(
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
