//! The matrices that implicit steppers keep from step to step.

use serde::{Deserialize, Serialize};

use super::second_order::{SavedSecondOrder, SecondOrderMatrix};
use super::{CompiledModel, Evaluator, FirstOrderMatrix, Held};
use crate::error::Result;
use crate::linalg::SavedMatrix;

/// Each is made when a stepper first needs it.
#[derive(Clone, Default)]
pub(crate) struct Matrices {
    pub(super) first_order: Option<Box<FirstOrderMatrix>>,
    pub(super) second_order: Option<Box<SecondOrderMatrix>>,
}

/// The matrices and pivots that the last bits of later steps depend on, as a checkpoint has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedMatrices {
    implicit: Option<SavedMatrix>,
    second_order: Option<SavedSecondOrder>,
    mechanics: Option<SavedMatrix>,
    reads_time: Vec<bool>,
    is_redundant: bool,
}

impl Matrices {
    #[inline]
    pub(super) fn first_order(
        &mut self,
        model: &CompiledModel,
        evaluator: &mut Evaluator,
    ) -> Result<&mut FirstOrderMatrix> {
        match &mut self.first_order {
            Some(matrix) => Ok(matrix),
            empty => Ok(empty.insert(FirstOrderMatrix::new(model, evaluator)?)),
        }
    }

    #[inline]
    pub(super) fn second_order(
        &mut self,
        model: &CompiledModel,
        evaluator: &mut Evaluator,
    ) -> Result<&mut SecondOrderMatrix> {
        match &mut self.second_order {
            Some(matrix) => Ok(matrix),
            empty => Ok(empty.insert(SecondOrderMatrix::new(model, evaluator)?)),
        }
    }

    /// Makes later factorisations independent of earlier ones.
    pub fn forget_pivots(&mut self) {
        if let Some(first_order) = &mut self.first_order {
            first_order.matrix.forget_pivots();
        }
        if let Some(second_order) = &mut self.second_order {
            second_order.forget_pivots();
        }
    }

    pub fn save(&self, evaluator: &Evaluator, held: &Held) -> SavedMatrices {
        SavedMatrices {
            implicit: self.first_order.as_ref().map(|first_order| first_order.matrix.save()),
            second_order: self.second_order.as_ref().map(|matrix| matrix.save()),
            mechanics: evaluator.save_pivots(),
            reads_time: held.reads_time.iter().map(|flag| flag.get()).collect(),
            is_redundant: held.has_redundant_constraints,
        }
    }

    /// Takes back what `save` gave, and says whether it fits.
    pub fn restore(
        &mut self,
        model: &CompiledModel,
        evaluator: &mut Evaluator,
        held: &mut Held,
        saved: &SavedMatrices,
    ) -> bool {
        self.forget_pivots();
        held.has_redundant_constraints = saved.is_redundant;
        held.reads_time
            .iter_mut()
            .zip(&saved.reads_time)
            .for_each(|(flag, &saved)| flag.set(saved));
        evaluator.restore_pivots(model, saved.mechanics.as_ref())
            && saved.implicit.as_ref().is_none_or(|saved| {
                self.first_order(model, evaluator).is_ok_and(|own| own.matrix.restore(saved))
            })
            && saved.second_order.as_ref().is_none_or(|saved| {
                let own = self.second_order(model, evaluator).ok();
                own.zip(evaluator.mechanics.as_deref())
                    .is_some_and(|(own, mechanics)| own.restore(model, mechanics, saved))
            })
    }
}
