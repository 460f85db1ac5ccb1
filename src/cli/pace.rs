//! Holds `run` to the wall clock, and to the buttons of a live page.

use std::time::Duration;

use super::interrupt;
use crate::engine::{Flow, Observer, Pacer, Sample};
use crate::error::Result;
use crate::output::LiveControl;

/// A pacer that an interrupt wakes.
pub(super) struct Pace {
    pub pacer: Pacer,
    pub control: Option<LiveControl>,
}

impl Observer for Pace {
    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        interrupt::sleep(self.pacer.time_until(sample.time()));
        let Some(control) = &self.control else { return Ok(Flow::Continue) };
        while control.is_paused() && !interrupt::has_come() {
            std::thread::sleep(Duration::from_millis(20));
            self.pacer.restart();
        }
        Ok(if control.is_stopped() { Flow::Stop } else { Flow::Continue })
    }
}
