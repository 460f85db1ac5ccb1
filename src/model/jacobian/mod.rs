//! The model's Jacobian: each object's own blocks, joined by the chain rule.
//!
//! A pair's row holds the derivative of its force, not of its acceleration. The mass enters where
//! the matrix is used.

mod assembly;
mod chain;
mod charts;
mod check;
mod crew;
mod differences;
mod implicit;
mod local;
mod whole;

pub(super) use assembly::Assembly;
pub(crate) use chain::Chain;
pub use check::{JacobianMismatch, JacobianReport};
use crew::Crew;
use differences::Subjects;
pub(crate) use implicit::{Implicit, MassEntries};

use super::{Plan, System, Workspace};
use crate::error::Result;
use crate::linalg::Lists;
use crate::linalg::threads::shares;
use crate::stepper::Trial;

/// Where the blocks of the objects' Jacobians come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JacobianPolicy {
    /// From the hooks. A missing block is an error that names it.
    Analytic,
    /// From the hooks, and those that are missing by differences.
    #[default]
    Hybrid,
    /// All by differences.
    Numeric,
}

/// The most values, or products of them, that a Jacobian may take: a few gigabytes.
const MOST_ENTRIES: usize = 400_000_000;

/// Where a Jacobian is taken. The workspace holds the evaluation there.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub time: f64,
    pub rates: &'a [f64],
    /// How far past `time` the model may be evaluated, if partials in time are wanted.
    pub time_room: Option<f64>,
    /// The size below which a value counts as small.
    pub typical: f64,
}

/// Which blocks are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    /// Those on the way to the constraints. They enter the forces, so they must be more precise.
    Constraints,
}

pub(crate) struct Differential {
    /// One for each thread.
    crews: Vec<Crew>,
    /// A 1, each object's blocks, and the derivatives of the update policies.
    pub values: Vec<f64>,
    charts: charts::Charts,
    pub chain: Chain,
    /// It is made when first needed: directional derivatives do without it.
    assembly: Option<Assembly>,
}

impl Differential {
    pub(super) fn new(plan: &Plan) -> Result<Self> {
        let crews = (0..plan.threads).map(|_| Crew::new(plan)).collect::<Result<Vec<_>>>()?;
        let locals = &crews[0].locals;
        let count = locals.last().map_or(1, |local| local.values.end);
        let charts = charts::Charts::new(plan, count);
        let mut values = vec![0.0; charts.end()];
        values[0] = 1.0;
        let chain = Chain::new(plan, locals, &charts);
        Ok(Self { crews, values, charts, chain, assembly: None })
    }

    pub(super) fn fill(
        &mut self,
        plan: &Plan,
        workspace: &Workspace,
        place: Place,
        scope: Scope,
    ) -> Trial<()> {
        for (index, batch) in plan.batches.iter().enumerate() {
            if scope == Scope::All || batch.feeds_constraints.contains(&true) {
                let subjects = Subjects {
                    plan,
                    batch: index,
                    members: 0..batch.objects.len(),
                    values: &workspace.values,
                    time: place.time,
                    typical: place.typical,
                };
                let values = &mut self.values[self.crews[0].locals[index].values.clone()];
                let crews = if shares(values.len()) { plan.threads } else { 1 };
                crew::fill(&mut self.crews[..crews], subjects, (place.time_room, scope), values)?;
            }
        }
        self.charts.fill(&workspace.values, place.rates, &mut self.values);
        Ok(())
    }

    /// Whether the last fill found blocks missing, among the first thread's members.
    pub fn is_differenced(&self) -> bool {
        self.crews[0].locals.iter().any(|local| local.is_differenced)
    }

    /// The columns of each row of the assembled matrix, and its entries for the present blocks.
    pub fn assemble(&mut self) -> Result<(&Lists<u32>, &[f64])> {
        let assembly = match &mut self.assembly {
            Some(assembly) => assembly,
            empty => empty.insert(Assembly::new(&self.chain, self.chain.rate_nodes())?),
        };
        assembly.compute(&self.values);
        Ok((&assembly.rows, assembly.entries()))
    }
}

impl System {
    /// The differential is made if it is not there yet.
    fn parts(&mut self) -> Result<(&Plan, &Workspace, &mut Differential)> {
        let differential = match &mut self.differential {
            Some(differential) => differential,
            empty => empty.insert(Box::new(Differential::new(&self.plan)?)),
        };
        Ok((&self.plan, &self.workspace, differential))
    }

    pub fn plan_and_differential(&mut self) -> Result<(&Plan, &mut Differential)> {
        self.parts().map(|(plan, _, differential)| (plan, differential))
    }

    /// Finds every object's blocks.
    pub fn differentiate(&mut self, place: Place) -> Trial<(&Plan, &mut Differential)> {
        let (plan, workspace, differential) = self.parts()?;
        differential.fill(plan, workspace, place, Scope::All)?;
        Ok((plan, differential))
    }
}
