//! Holds each switch on its guard's side during steps, and lets it go at jumps.

use crate::engine::simulation::Simulation;

impl Simulation {
    pub fn has_held_sides(&self) -> bool {
        self.trajectory.context.held.stores.sides.iter().any(Option::is_some)
    }

    /// Holds each switch on the side that its guard is on, and says whether that is a change.
    #[inline]
    pub fn hold_switches(&mut self) -> bool {
        let sides = &mut self.trajectory.context.held.stores.sides;
        let mut has_changed = false;
        if !sides.is_empty() {
            for (switch, side) in self.detector.switch_sides() {
                has_changed |= std::mem::replace(&mut sides[switch], side) != side;
            }
        }
        has_changed
    }

    /// Whether some switch is held on the side that its guard has left.
    pub fn has_stale_sides(&self) -> bool {
        let sides = &self.trajectory.context.held.stores.sides;
        let mut switches = self.detector.switch_sides();
        !sides.is_empty()
            && switches.any(|(switch, side)| side.is_some_and(|side| sides[switch] == Some(!side)))
    }

    /// Makes each switch go by its value, until it is held again.
    pub fn release_switches(&mut self) {
        if self.has_held_sides() {
            self.trajectory.context.held.stores.sides.fill(None);
            self.trajectory.driver.step.forget_end();
        }
    }

    /// Puts back sides that were saved, if they fit.
    pub fn set_sides(&mut self, saved: &[Option<bool>]) {
        let sides = &mut self.trajectory.context.held.stores.sides;
        if sides.len() == saved.len() && sides != saved {
            sides.copy_from_slice(saved);
            self.trajectory.driver.step.forget_end();
        }
    }
}
