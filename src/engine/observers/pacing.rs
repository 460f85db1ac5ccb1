//! Holds a run to the wall clock.

use std::time::{Duration, Instant};

use super::{Flow, Observer, Sample};
use crate::error::{Result, positive_setting};

/// A run that is further behind than this does not hurry to make up for it.
const FORGIVEN: Duration = Duration::from_millis(250);

/// Soft real time: waits until the wall clock has caught up with the simulation.
///
/// Attach it as an observer, at the period of the frames, or call [`wait_for`](Self::wait_for) in a
/// loop of your own. It never changes a result.
#[doc(alias = "real time")]
#[derive(Clone, Debug)]
pub struct Pacer {
    speed: f64,
    /// A moment on both clocks.
    origin: Option<(Instant, f64)>,
    overruns: u64,
}

impl Pacer {
    /// A pace of `speed` simulated seconds in each real one.
    pub fn new(speed: f64) -> Result<Self> {
        Ok(Self { speed: positive_setting("speed", speed)?, origin: None, overruns: 0 })
    }

    /// How often the run has reached a time later than it was due.
    pub fn overruns(&self) -> u64 {
        self.overruns
    }

    /// Sleeps until the simulation time `time` is due. The first call starts the clock.
    pub fn wait_for(&mut self, time: f64) {
        std::thread::sleep(self.time_until(time));
    }

    /// As [`wait_for`](Self::wait_for), but leaves the waiting to the caller.
    pub fn time_until(&mut self, time: f64) -> Duration {
        self.time_between(Instant::now(), time)
    }

    /// Starts the clock anew at the next call, as after a pause.
    pub fn restart(&mut self) {
        self.origin = None;
    }

    fn time_between(&mut self, now: Instant, time: f64) -> Duration {
        let Some((started, first)) = self.origin.filter(|&(_, first)| time > first) else {
            self.origin = Some((now, time));
            return Duration::ZERO;
        };
        let due = Duration::try_from_secs_f64((time - first) / self.speed).unwrap_or(Duration::MAX);
        let late = (now - started).saturating_sub(due);
        self.overruns += u64::from(!late.is_zero());
        if late > FORGIVEN {
            self.origin = Some((now, time));
        }
        due.saturating_sub(now - started)
    }
}

impl Observer for Pacer {
    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        self.wait_for(sample.time());
        Ok(Flow::Continue)
    }

    fn reset(&mut self) {
        (self.origin, self.overruns) = (None, 0);
    }

    fn rewind(&mut self, _: f64) {
        self.restart();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_follow_the_speed_and_late_arrivals_are_counted() {
        let (mut pacer, start) = (Pacer::new(2.0).unwrap(), Instant::now());
        // (milliseconds on the wall clock, simulation time, the wait, overruns so far)
        let script = [
            (0, 5.0, 0, 0),
            (100, 6.0, 400, 0),
            (1100, 7.0, 0, 1),
            (1200, 8.0, 300, 1),
            (9000, 9.0, 0, 2),
            (9100, 10.0, 400, 2),
        ];
        for (wall, time, wait, overruns) in script {
            let found = pacer.time_between(start + Duration::from_millis(wall), time);
            assert_eq!(
                (found, pacer.overruns()),
                (Duration::from_millis(wait), overruns),
                "{time}"
            );
        }
    }
}
