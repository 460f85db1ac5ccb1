//! Checks every object's Jacobian hook and declarations.

use super::differences::{Differencer, Subjects};
use super::examination::{Examination, MOST_COLUMNS};
use super::{BlockJacobian, JacobianReport, LinearizationPoint, Scope};
use crate::object::Column;
use crate::stepper::Trial;
use crate::system::{Equations, Workspace};

impl BlockJacobian {
    /// Checks every object at the point that `workspace` holds.
    pub fn check(
        &mut self,
        model: &Equations,
        workspace: &Workspace,
        point: LinearizationPoint,
    ) -> Trial<JacobianReport> {
        let batch_blocks = &mut self.scratch[0].batch_blocks;
        let (mut report, mut differencer) = (JacobianReport::default(), Differencer::default());
        for (index, (batch, own_blocks)) in model.batches.iter().zip(batch_blocks).enumerate() {
            let (mut values, columns) =
                (vec![0.0; own_blocks.blocks.value_count()], own_blocks.blocks.time_column());
            for member in 0..batch.objects.len() {
                let subject = Subjects {
                    model,
                    batch: index,
                    members: member..member + 1,
                    values: &workspace.values,
                    time: point.time,
                    typical: point.typical,
                };
                own_blocks.ask_hook(&subject, &mut values, Some(Scope::All))?;
                let (given, first_mismatch) =
                    ((&values[..], &own_blocks.is_given[..]), report.mismatches.len());
                let mut examination = Examination {
                    blocks: &own_blocks.blocks,
                    subject,
                    given,
                    report: &mut report,
                    first_mismatch,
                };
                for &target in &own_blocks.blocks.targets {
                    let reads = batch.interface.reads(target.0, false);
                    // An input that a group has not declared cannot be read at all.
                    let is_readable = |&column: &usize| match own_blocks
                        .blocks
                        .owner_of_column(&batch.interface, column)
                        .0
                    {
                        input @ Column::Input(_) => reads.binary_search(&input).is_ok(),
                        _ => !batch.interface.is_discrete_column(column),
                    };
                    let sample = (0..columns)
                        .step_by(columns.div_ceil(MOST_COLUMNS) | 1)
                        .filter(is_readable);
                    examination.examine(&mut differencer, target, sample, point.time_room);
                }
            }
        }
        Ok(report)
    }
}
