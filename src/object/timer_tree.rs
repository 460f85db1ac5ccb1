//! Finds the next of many timers, and those that are due, without looking at the others.

use super::TimerState;

/// What matters of some timers together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    /// The earliest next time of a timetable.
    pub declared: f64,
    /// The earliest alarm.
    pub alarm: f64,
    pub is_due: bool,
}

impl Summary {
    const NONE: Self = Self { declared: f64::INFINITY, alarm: f64::INFINITY, is_due: false };

    fn of(timer: &TimerState) -> Self {
        Self {
            declared: timer.next_declared(),
            alarm: timer.alarm.unwrap_or(f64::INFINITY),
            is_due: timer.is_due,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            declared: self.declared.min(other.declared),
            alarm: self.alarm.min(other.alarm),
            is_due: self.is_due || other.is_due,
        }
    }
}

/// A tournament tree. Node 1 is the root, node i sums up 2i and 2i + 1, and the second half of the
/// nodes are the timers.
#[derive(Clone, Debug, Default)]
pub(crate) struct TimerTree {
    nodes: Vec<Summary>,
}

impl TimerTree {
    pub fn rebuild(&mut self, timers: &[TimerState]) {
        self.nodes.clear();
        self.nodes.resize(timers.len(), Summary::NONE);
        self.nodes.extend(timers.iter().map(Summary::of));
        (1..timers.len()).rev().for_each(|node| self.sum_up(node));
    }

    pub fn of_all(&self) -> Summary {
        self.nodes.get(1).copied().unwrap_or(Summary::NONE)
    }

    /// Follows a change of one timer. It does nothing until the tree has been built.
    pub fn update(&mut self, timers: &[TimerState], index: usize) {
        let mut node = timers.len() + index;
        let Some(leaf) = self.nodes.get_mut(node) else { return };
        *leaf = Summary::of(&timers[index]);
        while node > 1 {
            node /= 2;
            self.sum_up(node);
        }
    }

    /// Lets `change` write each timer that `is_wanted`. That must also hold for any summary of which
    /// such a timer is a part.
    pub fn change_each(
        &mut self,
        timers: &mut [TimerState],
        is_wanted: &impl Fn(Summary) -> bool,
        change: &impl Fn(&mut TimerState),
    ) {
        self.change_below(1, timers, is_wanted, change);
    }

    /// Gives `visit` the index of each timer that is due, in no particular order.
    pub fn for_each_due(&self, visit: &mut impl FnMut(usize)) {
        self.visit_due_below(1, visit);
    }

    fn change_below(
        &mut self,
        node: usize,
        timers: &mut [TimerState],
        is_wanted: &impl Fn(Summary) -> bool,
        change: &impl Fn(&mut TimerState),
    ) {
        if !self.nodes.get(node).is_some_and(|&summary| is_wanted(summary)) {
            return;
        }
        if let Some(index) = node.checked_sub(timers.len()) {
            change(&mut timers[index]);
            self.nodes[node] = Summary::of(&timers[index]);
        } else {
            self.change_below(2 * node, timers, is_wanted, change);
            self.change_below(2 * node + 1, timers, is_wanted, change);
            self.sum_up(node);
        }
    }

    fn visit_due_below(&self, node: usize, visit: &mut impl FnMut(usize)) {
        if !self.nodes.get(node).is_some_and(|summary| summary.is_due) {
            return;
        }
        if let Some(index) = node.checked_sub(self.nodes.len() / 2) {
            visit(index);
        } else {
            self.visit_due_below(2 * node, visit);
            self.visit_due_below(2 * node + 1, visit);
        }
    }

    fn sum_up(&mut self, node: usize) {
        self.nodes[node] = self.nodes[2 * node].and(self.nodes[2 * node + 1]);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::object::timer::Timetable;

    #[test]
    fn one_timer_of_thousands_is_found_with_a_few_dozen_looks() {
        for count in [1, 2, 3, 1000, 3001] {
            let time_of = |index: usize| (1 + (index * 7919) % count) as f64;
            let timer = |index| TimerState::new(Timetable::At([time_of(index)].into()));
            let mut timers: Vec<_> = (0..count).map(timer).collect();
            let mut tree = TimerTree::default();
            tree.rebuild(&timers);
            for time in (1..=count).map(|time| time as f64) {
                assert_eq!(tree.of_all().declared, time);
                let looks = Cell::new(0);
                let has_come = |summary: Summary| {
                    looks.set(looks.get() + 1);
                    summary.declared <= time
                };
                tree.change_each(&mut timers, &has_come, &|timer| timer.pass(time, 0.0));
                assert!(looks.get() <= 2 * count.ilog2() + 3, "{} of {count}", looks.get());
                let mut due = Vec::new();
                tree.for_each_due(&mut |index| due.push(index));
                assert_eq!(due.iter().map(|&index| time_of(index)).collect::<Vec<_>>(), [time]);
                timers[due[0]].is_due = false;
                tree.update(&timers, due[0]);
            }
            assert_eq!(tree.of_all(), Summary::NONE);
        }
    }
}
