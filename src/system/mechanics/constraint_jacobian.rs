//! The constraints' derivatives by the states, from the objects' blocks.

use crate::base::Lists;
use crate::error::{ErrorKind, Result};
use crate::object::Level;
use crate::stepper::{PairScalar, Trial};
use crate::system::jacobian::{Assembly, BlockJacobian, LinearizationPoint, Scope};
use crate::system::{CompiledModel, Equations, Workspace};

/// An entry of Cq.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub row: u32,
    /// The position or the velocity that the residual is differentiated by.
    pub column: u32,
    /// The velocity that the constraint's force acts on.
    pub velocity: u32,
    /// Its place among the assembled entries.
    source: u32,
}

/// Cq, the derivative of the residuals by the positions, or of a speed constraint by the velocities.
#[derive(Clone)]
pub(crate) struct ConstraintJacobian {
    pub blocks: BlockJacobian,
    assembly: Assembly,
    /// The block Jacobian has the forces' blocks too, at the point of the last update.
    has_all_blocks: bool,
    /// They are in the order of their rows.
    pub entries: Vec<Entry>,
    /// The entries' velocities, for each row.
    pub velocities: Lists<u32>,
    /// There is one for each entry. Those of a constraint that is switched off are zero.
    pub values: Vec<f64>,
    /// The row, column and source of each entry that a residual must not depend on.
    forbidden: Vec<(u32, u32, u32)>,
}

impl ConstraintJacobian {
    pub fn new(model: &CompiledModel, pairs: &[PairScalar]) -> Result<Self> {
        let blocks = BlockJacobian::new(model)?;
        let nodes = model.coupling.rows().map(|(_, offset)| blocks.chain.signal_node(offset));
        let assembly = Assembly::new(&blocks.chain, nodes)?;
        let mut roles = vec![None; model.rate_len()];
        for pair in pairs {
            roles[pair.position] = Some((Level::Position, pair.velocity as u32));
            roles[pair.velocity] = Some((Level::Velocity, pair.velocity as u32));
        }
        let (mut entries, mut forbidden) = (Vec::new(), Vec::new());
        for (row, (constraint, _)) in model.coupling.rows().enumerate() {
            for (&column, source) in assembly.rows[row].iter().zip(assembly.rows.range(row)) {
                let (row, source) = (row as u32, source as u32);
                match roles[column as usize] {
                    Some((level, velocity)) if level == constraint.level => {
                        entries.push(Entry { row, column, velocity, source })
                    }
                    _ if constraint.level == Level::Position
                        || model.rate_is_late(column as usize) =>
                    {
                        forbidden.push((row, column, source))
                    }
                    _ => {}
                }
            }
        }
        entries.shrink_to_fit();
        Ok(Self {
            values: vec![0.0; entries.len()],
            velocities: Lists::grouped(
                model.coupling.row_count(),
                entries.iter().map(|entry| (entry.row as usize, entry.velocity)),
            ),
            blocks,
            assembly,
            has_all_blocks: false,
            entries,
            forbidden,
        })
    }

    /// Takes the derivatives at the point whose early outputs `workspace` holds.
    pub fn update(&mut self, model: &Equations, time: f64, workspace: &Workspace) -> Trial<()> {
        let point = LinearizationPoint { time, rates: &[], time_room: None, typical: 1e-3 };
        self.update_within(model, workspace, point, Scope::Constraints)
    }

    /// Takes the derivatives from a pass over the objects that finds all blocks within `scope`.
    pub fn update_within(
        &mut self,
        model: &Equations,
        workspace: &Workspace,
        point: LinearizationPoint,
        scope: Scope,
    ) -> Trial<()> {
        self.has_all_blocks = false;
        self.blocks.fill(model, workspace, point, scope)?;
        self.has_all_blocks = scope == Scope::All;
        self.assembly.compute(&self.blocks.values);
        let assembled = self.assembly.entries();
        if assembled.len() == self.values.len() {
            self.values.copy_from_slice(assembled);
        } else {
            for (value, entry) in self.values.iter_mut().zip(&self.entries) {
                *value = assembled[entry.source as usize];
            }
        }
        for off in
            model.coupling.constraints.iter().filter(|constraint| !model.is_active(constraint))
        {
            off.rows.clone().for_each(|row| self.values[self.velocities.range(row)].fill(0.0));
        }
        let Some(&(row, column, _)) =
            self.forbidden.iter().find(|entry| assembled[entry.2 as usize].abs() > 1e-9)
        else {
            return Ok(());
        };
        let (constraint, state) =
            (model.coupling.owner_of_row(row as usize), model.rate_culprit(column as usize));
        let (problem, help) = match constraint.level {
            Level::Position => (
                "is not the position of a pair",
                "declare the state with `Creator::pair`, or constrain a speed instead",
            ),
            Level::Velocity => {
                ("changes with a reaction or an acceleration", "put one more state between them")
            }
        };
        let message = format!(
            "the constraint `{}` depends on `{state}`, which {problem}",
            model.directory.path(constraint.residual)
        );
        Err(model
            .directory
            .port_error(constraint.residual, ErrorKind::Constraint, message)
            .with_help(help)
            .into())
    }

    /// The values of all blocks, at the point of the last update.
    pub fn all_blocks(
        &mut self,
        model: &Equations,
        workspace: &Workspace,
        point: LinearizationPoint,
    ) -> Trial<&[f64]> {
        if !self.has_all_blocks {
            self.blocks.fill(model, workspace, point, Scope::All)?;
        }
        Ok(&self.blocks.values)
    }

    /// Adds Cqᵀ λ to `forces`.
    pub fn add_forces(&self, multipliers: &[f64], forces: &mut [f64]) {
        for (row, multiplier) in multipliers.iter().enumerate() {
            let values = &self.values[self.velocities.range(row)];
            for (&velocity, value) in self.velocities[row].iter().zip(values) {
                forces[velocity as usize] += value * multiplier;
            }
        }
    }
}
