//! How close together the ends of steps must lie for the past to be interpolated well.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::history::Piece;

/// Each pass round a feedback loop smooths a kink. After this many it no longer matters.
const ECHOES: u32 = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spacing {
    longest: f64,
    /// When the input last may have had a kink, and how long it was smooth before that.
    kink: Option<(f64, f64)>,
    /// When earlier kinks come round again, and how often they have.
    echoes: VecDeque<(f64, u32)>,
}

impl Spacing {
    /// The longest step from `time`. Steps end on kinks, and several follow each.
    pub fn limit(&mut self, time: f64, follows_jump: bool, delay: f64) -> f64 {
        let (mut kink, least) = (follows_jump.then_some(0), 1e-6 * delay);
        while let Some(&(_, count)) = self.echoes.front().filter(|(echo, _)| *echo < time + least) {
            kink = Some(kink.map_or(count, |other| other.min(count)));
            self.echoes.pop_front();
        }
        if let Some(count) = kink {
            let (smooth, before) =
                self.kink.map_or((delay, delay), |(last, before)| (time - last, before));
            self.longest = self
                .kink
                .map_or(1e-4 * delay, |_| self.longest.min(smooth.max(before).min(delay) / 8.0));
            self.kink = Some((time, smooth));
            // Where events are frequent, they keep the steps short by themselves.
            if count < ECHOES && smooth.max(before) > delay / 16.0 {
                self.echoes.push_back((time + delay, count + 1));
            }
        }
        self.longest = self.longest.max(least).min(delay);
        let room = self.echoes.front().map_or(f64::INFINITY, |(echo, _)| echo - time);
        if room <= self.longest { room } else { self.longest.min(0.5 * room) }
    }

    pub fn has_kink_at(&self, time: f64) -> bool {
        self.kink.is_some_and(|(kink, _)| kink == time)
    }

    pub fn adapt(&mut self, piece: &Piece, tolerance: f64) {
        let since = self.kink.map_or(f64::NEG_INFINITY, |(time, _)| time);
        self.longest = piece
            .spacing_for(tolerance, since)
            .map_or(self.longest, |good| (0.8 * good).min(2.0 * self.longest));
    }
}
