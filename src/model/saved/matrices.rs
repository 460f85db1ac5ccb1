//! The matrices and pivots that later steps depend on.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use crate::linalg::SavedMatrix;
use crate::model::mechanics::SavedNewton;
use crate::model::{Plan, System, Workspace};
use crate::stepper::Dynamics;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Matrices {
    implicit: Option<SavedMatrix>,
    second_order: Option<SavedNewton>,
    mechanics: Option<SavedMatrix>,
    reads_time: Vec<bool>,
    is_redundant: bool,
}

impl Workspace {
    /// Makes later factorisations independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        self.mechanics.iter_mut().for_each(|mechanics| mechanics.saddle.forget_pivots());
    }

    pub fn save_matrix(&self) -> Option<SavedMatrix> {
        self.mechanics.as_ref().and_then(|mechanics| mechanics.saddle.save_pivots())
    }

    /// False if it does not fit.
    pub fn restore_matrix(&mut self, plan: &Plan, saved: Option<&SavedMatrix>) -> bool {
        self.forget_pivots();
        saved.is_none_or(|saved| {
            plan.with_mechanics(self, |mechanics, _| Ok(mechanics.saddle.restore_pivots(saved)))
                .unwrap_or(false)
        })
    }
}

impl System {
    /// Makes later factorisations independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        self.implicit.iter_mut().for_each(|implicit| implicit.matrix.forget_pivots());
        self.second_order.iter_mut().for_each(|matrix| matrix.forget_pivots());
        self.workspace.forget_pivots();
    }

    pub fn save_matrices(&self) -> Matrices {
        Matrices {
            implicit: self.implicit.as_ref().map(|implicit| implicit.matrix.save()),
            second_order: self.second_order.as_ref().map(|matrix| matrix.save()),
            mechanics: self.workspace.save_matrix(),
            reads_time: self.plan.batches.iter().map(|batch| batch.reads_time()).collect(),
            is_redundant: self.plan.coupling.is_redundant,
        }
    }

    /// False if they do not fit.
    pub fn restore_matrices(&mut self, saved: &Matrices) -> bool {
        self.forget_pivots();
        self.plan.coupling.is_redundant = saved.is_redundant;
        for (batch, &reads_time) in self.plan.batches.iter().zip(&saved.reads_time) {
            batch.reads_time.store(reads_time, Ordering::Relaxed);
        }
        self.workspace.restore_matrix(&self.plan, saved.mechanics.as_ref())
            && saved
                .implicit
                .as_ref()
                .is_none_or(|saved| self.prepare_matrix().is_ok_and(|matrix| matrix.restore(saved)))
            && saved.second_order.as_ref().is_none_or(|saved| {
                self.prepare_newton().is_ok()
                    && self.second_order.as_mut().is_some_and(|matrix| matrix.restore(saved))
            })
    }
}
