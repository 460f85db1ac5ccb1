//! Questions about a model that one run does not answer.
//!
//! | Question | Start with | Guide |
//! |---|---|---|
//! | Where does it come to rest, and what input holds it there? | [`find_steady_state`], [`SteadyState`] | [Analysis](crate::guide::analysis) |
//! | What are its state-space matrices and natural frequencies? | [`Linearization`] | [Analysis](crate::guide::analysis#linearisation) |
//! | How does a run depend on its parameters? | [`ParametricModel`] | [Sensitivities](crate::guide::sensitivities) |
//! | Which parameters match these measurements? | `Fit`, with the feature `fit` | [Fitting](crate::guide::sensitivities#fitting) |
//! | What are the statistics of many runs? | [`Ensemble`] | [Ensembles](crate::guide::noise#ensembles) |
//! | Are my `jacobian` hooks right? | [`check_jacobians`] | [Jacobians](crate::guide::jacobians#checking) |
//!
//! Steady states, linearisation and the check start from an engine's present time and state. The
//! others take a function that builds an engine, and call it as often as they need.

mod check;
mod ensemble;
#[cfg(feature = "fit")]
mod fit;
mod linearization;
mod modes;
mod selection;
mod sensitivity;
mod steady_state;

pub use check::check_jacobians;
pub use ensemble::{Case, Ending, Ensemble, RunResult, Shard, StoredEnsemble, Summary, Values};
#[cfg(feature = "fit")]
pub use fit::{Experiment, Fit, FitEnding, FitProgress, FitResult, Measurements};
pub use linearization::{Linearization, StateSpace};
pub use modes::Mode;
pub use sensitivity::{Gradient, Objective, Parameter, ParametricModel, SensitivityRun};
pub use steady_state::{SteadyState, find_steady_state};

pub use crate::system::jacobian::{JacobianMismatch, JacobianReport};
