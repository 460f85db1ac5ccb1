//! Counts of the work done.

use serde::{Deserialize, Serialize};

macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Counts of the work done. Subtract two to get the work between them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct Stats {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl std::ops::Sub for Stats {
            type Output = Self;

            fn sub(self, earlier: Self) -> Self {
                Self { $($name: self.$name.saturating_sub(earlier.$name),)* }
            }
        }
    };
}

counters! {
    /// Accepted steps.
    steps,
    /// Tries that did not become a step, for any reason.
    rejected_steps,
    /// Evaluations of the whole model's derivatives.
    evaluations,
    /// Evaluations of the Jacobian.
    jacobians,
    /// Factorisations of a real matrix.
    factorizations,
    /// Solves with one.
    solves,
    /// Factorisations of a complex matrix.
    complex_factorizations,
    /// Solves with one.
    complex_solves,
    /// Newton iterations.
    newton_iterations,
    /// Newton solves that did not converge.
    newton_failures,
    /// Those of them whose result was used all the same, because step control is off.
    terminated_solves,
    /// Guards, conditions and timers that have fired.
    events,
}
