//! The integration tests, in one binary so that they link once.

mod allocation;
#[cfg(feature = "cli")]
mod cli;
mod conformance;
mod host;
mod initial_conditions;
mod library;
mod lifecycle;
mod observers;
mod pitfalls;
mod reference_problems;
mod registry;
mod scenario;
mod scenario_errors;
mod support;
mod wiring;
