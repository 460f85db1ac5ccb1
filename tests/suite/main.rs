//! The integration tests, in one binary so that they link once.

mod allocation;
mod andrews;
mod cable;
#[cfg(feature = "cli")]
mod cli;
mod conformance;
mod hht;
mod host;
mod implicit;
mod initial_conditions;
mod jacobians;
mod library;
mod lifecycle;
mod multibody;
mod observers;
mod pitfalls;
mod reference_problems;
mod registry;
mod scenario;
mod scenario_errors;
mod stiff_problems;
mod support;
mod wiring;
