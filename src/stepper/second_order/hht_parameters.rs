//! The parameters of HHT. The defaults are those of Project Chrono's `ChTimestepperHHT`.

use serde::{Deserialize, Serialize};

use crate::stepper::JacobianUpdate;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub is_newmark: bool,
    pub alpha: f64,
    pub gamma: f64,
    pub beta: f64,
    pub max_iterations: u32,
    pub relative_tolerance: f64,
    pub state_tolerance: f64,
    pub multiplier_tolerance: f64,
    pub jacobian_update: JacobianUpdate,
    pub accept_terminated: bool,
    pub step_control: bool,
    pub successful_iterations: u32,
    pub successful_steps: u32,
    pub increase_factor: f64,
    pub decrease_factor: f64,
    pub min_step: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            is_newmark: false,
            alpha: -0.2,
            gamma: 0.5 + 0.2,
            beta: 0.25 * ((1.0 + 0.2) * (1.0 + 0.2)),
            max_iterations: 6,
            relative_tolerance: 1e-4,
            state_tolerance: 1e-10,
            multiplier_tolerance: 1e-10,
            jacobian_update: JacobianUpdate::EveryStep,
            accept_terminated: true,
            step_control: true,
            successful_iterations: 3,
            successful_steps: 5,
            increase_factor: 2.0,
            decrease_factor: 0.5,
            min_step: 1e-10,
        }
    }
}
