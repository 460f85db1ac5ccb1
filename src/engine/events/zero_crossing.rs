//! The guards' values along the run, and which of them cross zero between two points.

use serde::{Deserialize, Serialize};

use super::zeno::Flight;
use crate::object::{Crossing, UNWATCHED};

/// One scalar of a guard or a condition.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct ZeroCrossing {
    /// Its value at the last point that was passed.
    pub value: f64,
    /// The sign that it had when it last left zero or crossed it, or 0 if that is not known.
    side: i8,
    /// As a condition, it has fired at the present time.
    #[serde(skip)]
    pub is_spent: bool,
    /// The first and second divided differences up to that point.
    slope: f64,
    bend: f64,
    /// What counts as zero, while a projection keeps a guard that has fired on its old side.
    bias: f64,
    /// How far a projection may have moved it.
    blur: f64,
    /// These two make its next [`Flight`].
    peak: f64,
    grain: f64,
    /// How often it has lately strayed from its prediction in the shortest interval.
    #[serde(default)]
    roughness: u8,
}

/// A guard that is this rough is noise, which no shorter interval would resolve.
const NOISE: u8 = 96;

fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

pub(super) fn matches(crossing: Crossing, side: i8) -> bool {
    match crossing {
        Crossing::Rising => side > 0,
        Crossing::Falling => side < 0,
        Crossing::Either => true,
        Crossing::Neither => false,
    }
}

impl ZeroCrossing {
    /// Whether it is on the positive side, if that is known.
    pub fn side(&self) -> Option<bool> {
        (self.side != 0).then_some(self.side > 0)
    }

    /// Whether it has changed sides if its next value is this.
    fn turns(&self, value: f64) -> bool {
        let reaches_zero = value == self.bias && self.value != self.bias;
        self.side != 0 && (sign(value - self.bias) == -self.side || reaches_zero)
    }

    pub fn fires(&self, crossing: Option<Crossing>, value: f64) -> bool {
        crossing.is_some_and(|crossing| self.turns(value) && matches(crossing, -self.side))
    }

    /// Moves on to the next value. If the guard fires, gives its new side.
    pub fn pass(&mut self, crossing: Crossing, value: f64) -> i8 {
        let has_turned = self.turns(value);
        self.side = match self.side {
            _ if value.to_bits() == UNWATCHED.to_bits() => 0,
            0 => sign(value),
            side if has_turned => -side,
            side => side,
        };
        if sign(value) == self.side {
            self.bias = 0.0;
        }
        if has_turned {
            self.grain = (value - self.value).abs();
        }
        self.peak = self.peak.max(value.abs());
        self.value = value;
        if has_turned && matches(crossing, self.side) { self.side } else { 0 }
    }

    /// Ends the flight of a guard that has fired.
    pub fn take_flight(&mut self) -> Flight {
        Flight { peak: std::mem::take(&mut self.peak), grain: self.grain }
    }

    /// Moves on to the value after a jump. One that lands on zero has not crossed.
    pub fn jump(&mut self, crossing: Crossing, value: f64) -> i8 {
        if sign(value) == -self.side && value.abs() <= self.blur {
            self.bias = value;
        }
        if value == self.bias {
            self.value = value;
        }
        self.pass(crossing, value)
    }

    /// Allows for a projection that moves the guard, which has just fired, to about `value`.
    pub fn blur(&mut self, value: f64, length: f64) {
        self.blur = 2.0 * value.abs() + 1e-9 * (self.slope * length).abs();
    }

    pub fn sharpen(&mut self) {
        self.blur = 0.0;
    }

    /// The first and second divided differences, if `value` follows after `length`.
    fn differences(&self, value: f64, length: f64, last_length: f64) -> (f64, f64) {
        let slope = (value - self.value) / length;
        (slope, if last_length > 0.0 { (slope - self.slope) / (length + last_length) } else { 0.0 })
    }

    pub fn note_shape(&mut self, value: f64, length: f64, last_length: f64) {
        (self.slope, self.bend) = self.differences(value, length, last_length);
    }

    /// How far `value` is from what the last two intervals predict, as a multiple of what a resolved
    /// guard allows. A wave that the intervals skip gives values at random, which seldom pass.
    pub fn surprise(&self, value: f64, length: f64, last_length: f64, time_rounding: f64) -> f64 {
        let (by_slope, by_bend) =
            (self.slope * length, self.bend * length * (length + last_length));
        let change = value - self.value;
        let noise = 64.0 * f64::EPSILON * value.abs() + 8.0 * self.slope.abs() * time_rounding;
        let error = (change - by_slope - by_bend).abs() - noise;
        let variation = change.abs().max(by_slope.abs()).max(by_bend.abs());
        let ratio = error / (0.2 * variation + 1e-4 * self.clearance(value));
        if ratio > 0.0 && ratio.is_finite() && !self.is_noise() { ratio } else { 0.0 }
    }

    pub fn is_noise(&self) -> bool {
        self.roughness >= NOISE
    }

    pub fn note_roughness(&mut self) {
        self.roughness = self.roughness.saturating_add(1);
    }

    pub fn fade_roughness(&mut self) {
        self.roughness -= self.roughness.div_ceil(8);
    }

    /// How far from zero it is at both ends of an interval.
    fn clearance(&self, value: f64) -> f64 {
        if sign(value) == sign(self.value) { value.abs().min(self.value.abs()) } else { 0.0 }
    }

    /// Whether it bends enough to cross zero more often than the interval's ends show.
    pub fn may_hide_crossings(&self, value: f64, length: f64, last_length: f64) -> bool {
        let bend = self.differences(value, length, last_length).1.abs().max(self.bend.abs())
            * length
            * length;
        let clearance = self.clearance(value);
        // The parabola is monotone above 1 and clear of zero above 1/4. The rest is margin.
        bend.is_finite() && (value - self.value).abs() < 4.0 * bend && clearance < 2.0 * bend
    }
}
