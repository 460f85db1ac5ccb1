//! Takes one step of any `Dynamics`: its size, its tries and its counters.

mod sizer;
mod step_driver;
#[cfg(test)]
mod tests;
mod tries;

pub(super) use sizer::StepLimits;
pub(super) use step_driver::{
    Heading, Interpolant, Present, SavedDriver, StepDriver, clone_stepper,
};
