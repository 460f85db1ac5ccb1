//! What one thread needs to fill blocks.

use super::Scope;
use super::differences::{Differencer, Subjects};
use super::local::Local;
use crate::error::Result;
use crate::linalg::threads::join;
use crate::model::Plan;
use crate::stepper::Trial;

pub(super) struct Crew {
    /// One for each batch.
    pub locals: Vec<Local>,
    differencer: Differencer,
}

impl Crew {
    pub fn new(plan: &Plan) -> Result<Self> {
        let (mut locals, mut count) = (Vec::new(), 1);
        for batch in &plan.batches {
            let local = Local::new(batch, count)
                .map_err(|error| plan.directory.blame(batch.objects[0], error))?;
            count = local.values.end;
            locals.push(local);
        }
        Ok(Self { differencer: Differencer::new(plan, &locals), locals })
    }
}

/// Fills the subjects' `values`, a share for each crew. Members that are handled together stay
/// together, so the shares change no bit.
pub(super) fn fill(
    crews: &mut [Crew],
    subjects: Subjects,
    wanted: (Option<f64>, Scope),
    values: &mut [f64],
) -> Trial<()> {
    let (local, members) = (&crews[0].locals[subjects.batch], subjects.members.clone());
    let (near, stride) = (crews.len() / 2, local.blocks.value_count());
    let count =
        if near == 0 { 0 } else { members.len() * near / crews.len() / local.chunk * local.chunk };
    if count == 0 {
        let Crew { locals, differencer } = &mut crews[0];
        return locals[subjects.batch].fill(subjects, wanted, differencer, values);
    }
    let (crews, later_crews) = crews.split_at_mut(near);
    let (values, later_values) = values.split_at_mut(count * stride);
    let part = |members| Subjects { members, ..subjects };
    let (first, second) = join(
        || fill(crews, part(members.start..members.start + count), wanted, values),
        || fill(later_crews, part(members.start + count..members.end), wanted, later_values),
    );
    first.and(second)
}
