//! A compiled model, the state of a run, and the evaluation of one with the other.
//!
//! | Type | Holds | Changes |
//! |---|---|---|
//! | [`CompiledModel`] | Names, the schedule and the layout of all signals | Never |
//! | [`Context`] | The time, the states, and what is [`Held`] during a step | Between steps |
//! | [`Evaluator`] | The signals and derivatives at one point | At every evaluation |
//! | [`Matrices`] | The implicit steppers' matrices and factors | When a stepper asks |
//!
//! [`System`] borrows all four, and is what a stepper integrates.

mod audit;
mod batch;
mod compiled;
mod context;
mod coordinate_writes;
mod coupling;
mod dae_jacobian;
mod directory;
mod drawing;
mod dynamics;
mod equations;
mod error;
mod evaluator;
mod explain;
mod first_order;
mod handlers;
mod hooks;
mod inventory;
pub(crate) mod jacobian;
mod layout;
mod loop_table;
mod loops;
mod mass;
mod matching;
mod matrices;
mod mechanics;
mod noise;
mod pairs;
mod reconfigure;
mod saved_coordinates;
mod schedule;
mod second_order;
mod workspace;

pub(crate) use batch::{Batch, Constant, Outline};
pub use compiled::JacobianPolicy;
pub(crate) use compiled::{
    CompiledModel, HandlerEntry, HandlerTable, NoiseLayout, NoiseTerm, TriggerScalar,
};
pub(crate) use context::{BatchParameters, Context, Held};
pub(crate) use coordinate_writes::CoordinateWrites;
pub(crate) use coupling::{ConstraintRows, CoordinateRows, Coupling};
pub(crate) use dae_jacobian::{DaeJacobian, Entries};
pub(crate) use directory::{Directory, Found, Kind, PortRef, Tap, short_type_name};
pub(crate) use drawing::Drawing;
pub(crate) use dynamics::System;
pub(crate) use equations::Equations;
pub(crate) use error::WiringError;
pub(crate) use evaluator::Evaluator;
use first_order::FirstOrderMatrix;
pub(crate) use first_order::bordered_matrix;
pub(crate) use handlers::HandlerCall;
pub(crate) use hooks::HookUsers;
pub(crate) use inventory::{Inventory, Layout, Portable};
pub(crate) use loop_table::{LoopTable, UnknownEntry, UnknownScalar};
pub(crate) use loops::{DenseLoops, SavedLoops};
pub(crate) use mass::SparseMass;
pub use matching::{RestoreReport, Unmatched, UnmatchedKind};
pub(crate) use matrices::{Matrices, SavedMatrices};
pub(crate) use mechanics::Violation;
pub(crate) use reconfigure::Replacement;
pub(crate) use schedule::{Run, Schedule, Work};
pub(crate) use workspace::Workspace;
