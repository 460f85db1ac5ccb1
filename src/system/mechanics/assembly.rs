//! Puts states that a start or a jump has left far off onto the constraints.
//!
//! A joint's coordinate follows the bodies, unless it has been written. It is then fixed, and the
//! least change in the mass's norm moves the bodies to it. For a velocity, that is the impulse of an
//! impact along the coordinate.

use super::acceleration::Role;
use super::projection::Violation;
use super::{EarlyOutputs, Mechanics, Regularisation};
use crate::stepper::{Setback, Trial};
use crate::system::{CompiledModel, CoordinateWrites, Equations, Held};

/// The ε before it is known whether rows are redundant.
const ASSEMBLING: Regularisation = Regularisation { of_heaviest: 1e-12, of_own: 1e-15 };
/// A coordinate that changes by less, relative to its size or to 1, has stayed as it was.
const UNMOVED: f64 = 1e-9;

/// Which coordinates a try keeps as they are. Closed loops and gears may allow only a few.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keep {
    All,
    Written,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Positions = 0,
    Velocities = 1,
}

impl Part {
    /// Whether this part of a coordinate is to keep its value. One whose position the host has
    /// written also keeps its rate, as the bodies' old velocities belong to another pose.
    fn is_asked_for(self, is_written: [bool; 2], is_by_host: bool) -> bool {
        is_written[self as usize] || (is_by_host && is_written[0])
    }
}

fn is_unmoved(old: f64, new: f64) -> bool {
    (new - old).abs() <= UNMOVED * old.abs().max(1.0)
}

impl Mechanics {
    /// Assembles the workspace's states, and notes in `held` whether the constraints are redundant.
    /// It gives how far off the positions and the velocities were, apart from the host's coordinates.
    pub fn assemble(
        &mut self,
        model: &CompiledModel,
        held: &mut Held,
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<[Violation; 2]> {
        let coordinates = &model.coupling.coordinates;
        for (index, own) in coordinates.iter().enumerate() {
            let Some((brake, state)) = own.brake else { continue };
            let is_on = outputs.workspace.values[state] != 0.0;
            held.writes.is_fresh[index] |= held.switch_constraint(brake, is_on);
            self.is_released[index] =
                is_on && held.writes.is_impact && !held.writes.is_fresh[index];
            held.active_constraints[brake] &= !self.is_released[index];
        }
        let assembled = self.assemble_once(model, held, time, outputs);
        let mut has_brakes_again = false;
        for (own, _) in coordinates.iter().zip(&self.is_released).filter(|entry| *entry.1) {
            let (Some((brake, state)), values) = (own.brake, &mut outputs.workspace.values) else {
                continue;
            };
            let offset =
                values[model.coupling.constraints[brake].offset] / values[own.state].abs().max(1.0);
            let holds = assembled.is_err()
                || (is_unmoved(0.0, offset) && is_unmoved(0.0, values[own.pair.speed]));
            (held.active_constraints[brake], values[state]) =
                (holds, if holds { values[state] } else { 0.0 });
            has_brakes_again |= holds;
        }
        let violations = assembled?;
        held.writes.clear();
        if has_brakes_again {
            self.assemble_once(model, held, time, outputs)?;
        }
        Ok(violations)
    }

    fn assemble_once(
        &mut self,
        model: &CompiledModel,
        held: &mut Held,
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<[Violation; 2]> {
        let equations = Equations::new(model, held);
        let positions = self.follow_bodies(&equations, time, outputs).and_then(|()| {
            let violation = self.keep_most(&equations, Part::Positions, time, outputs)?;
            let is_redundant = self.finds_redundancy(&equations, time, outputs.workspace)?;
            if is_redundant {
                self.check_mass_ratio(&equations)?;
            }
            Ok((violation, is_redundant))
        });
        let (positions, is_redundant) = positions.map_err(Setback::unavoidable)?;
        held.has_redundant_constraints = is_redundant;
        Ok([
            positions,
            self.keep_most(&Equations::new(model, held), Part::Velocities, time, outputs)?,
        ])
    }

    /// Gives each coordinate that has not been written the position that its bodies have.
    fn follow_bodies(
        &mut self,
        model: &Equations,
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<()> {
        let followers = model.coupling.coordinates.iter().zip(&model.held.writes.is_written);
        let followers = followers.filter(|(_, is_written)| !is_written[0]).map(|(own, _)| own);
        for _ in (0..20).take_while(|_| followers.clone().next().is_some()) {
            self.position_residuals(model, time, outputs)?;
            if followers
                .clone()
                .all(|own| is_unmoved(0.0, self.right_side[model.rate_len() + own.row]))
            {
                break;
            }
            self.linearise(model, time, outputs.workspace)?;
            for own in followers.clone() {
                let slope = self
                    .constraint_jacobian()
                    .map_or(0.0, |jacobian| jacobian.entry(own.row, own.pair.velocity));
                if slope != 0.0 {
                    outputs.workspace.values[own.state] -=
                        self.right_side[model.rate_len() + own.row] / slope;
                }
            }
        }
        Ok(())
    }

    /// Projects one part, and keeps as many coordinates as the constraints allow.
    fn keep_most(
        &mut self,
        model: &Equations,
        part: Part,
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<Violation> {
        let CoordinateWrites { is_written, keeps_others, .. } = &model.held.writes;
        let is_asked_for = |parts: &[bool; 2]| part.is_asked_for(*parts, *keeps_others);
        let has_written = is_written.iter().any(is_asked_for);
        let len = self.start.len();
        self.start.copy_from_slice(&outputs.workspace.values[..len]);
        for (keep, is_tried) in
            [(Keep::All, *keeps_others && has_written), (Keep::Written, has_written)]
        {
            if !is_tried {
                continue;
            }
            let outcome = self.project_keeping(model, (part, keep), time, outputs);
            let values = &mut outputs.workspace.values;
            let kept = model
                .coupling
                .coordinates
                .iter()
                .zip(is_written)
                .filter(|(_, parts)| keep == Keep::All || is_asked_for(parts));
            let has_kept = kept
                .map(|(own, _)| own.state + part as usize)
                .all(|state| is_unmoved(self.start[state], values[state]));
            match outcome {
                Ok(violation) if has_kept => {
                    return Ok(if *keeps_others { Violation::default() } else { violation });
                }
                Err(setback) if setback.is_fatal() => return Err(setback),
                _ => values[..len].copy_from_slice(&self.start),
            }
            outputs.compute(model, time)?;
        }
        self.project_keeping(model, (part, Keep::None), time, outputs)
    }

    fn project_keeping(
        &mut self,
        model: &Equations,
        (part, keep): (Part, Keep),
        time: f64,
        outputs: &mut EarlyOutputs,
    ) -> Trial<Violation> {
        let writes = &model.held.writes;
        for (role, is_written) in self.roles.iter_mut().zip(&writes.is_written) {
            *role = match (keep, part.is_asked_for(*is_written, writes.keeps_others)) {
                (Keep::All, _) | (Keep::Written, true) => Role::Fixed,
                (Keep::None, true) => Role::Free,
                (_, false) => Role::Follows,
            };
        }
        let outcome = match part {
            Part::Positions => self.project_positions(model, time, outputs, ASSEMBLING, false),
            Part::Velocities => self.project_velocities(model, time, outputs.workspace),
        };
        self.roles.fill(Role::Free);
        outcome
    }
}
