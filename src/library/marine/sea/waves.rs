//! Sums of linear (Airy) waves in water of depth h, eight at a time.
//!
//! With z down and the phase θ = k·x − (ω + k·U) t + φ, a wave of amplitude a on the current U has
//!
//! ```text
//! ω² = g k tanh kh                 elevation = a cos θ
//! u = a ω cos θ cosh k(h − z) / sinh kh,     w = −a ω sin θ sinh k(h − z) / sinh kh
//! ```
//!
//! Sines and exponentials are Taylor polynomials, which are good to 1e-13 here. They use no fused
//! operations, so every processor gives the same bits.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use crate::library::axes::{GRAVITY, Vec3};
use crate::library::marine::water::{WaterMotion, WaterSurface};

const LANES: usize = 8;
/// A wave is left out where it has decayed by e⁻²⁵, which is 1.4e-11.
const NEGLIGIBLE_DECAY: f64 = 25.0;

/// One wave. Its frequency is that seen when drifting with the current, in rad/s.
#[derive(Clone, Copy)]
pub(super) struct Wave {
    pub amplitude: f64,
    pub frequency: f64,
    pub direction: f64,
    pub phase: f64,
}

/// Eight waves. Lanes without a wave have no amplitude.
#[derive(Default)]
#[repr(align(64))]
struct Pack {
    amplitude: [f64; LANES],
    /// It is a ω / (1 − e^(−2kh)).
    speed: [f64; LANES],
    frequency: [f64; LANES],
    /// The frequency at a fixed point, with the current's Doppler shift.
    met_frequency: [f64; LANES],
    /// They rise from lane to lane, and from pack to pack.
    number: [f64; LANES],
    north: [f64; LANES],
    east: [f64; LANES],
    phase: [f64; LANES],
}

pub(super) struct Waves {
    packs: Vec<Pack>,
    depth: f64,
    level: Level,
}

/// Solves the dispersion relation for the wave number, by Newton's method.
fn wave_number(frequency: f64, depth: f64) -> f64 {
    let deep = frequency * frequency / GRAVITY.z;
    let wanted = deep * depth;
    if wanted > NEGLIGIBLE_DECAY {
        return deep;
    }
    // This guess at kh is within 5%, from where six iterations reach rounding.
    let mut product = wanted / libm::tanh(wanted).sqrt();
    for _ in 0..6 {
        let tanh = libm::tanh(product);
        product -= (product * tanh - wanted) / (tanh + product * (1.0 - tanh * tanh));
    }
    product / depth
}

/// The coefficients ±1/n! of a Taylor series, for n = `first`, `first` + `stride`, …
const fn taylor<const K: usize>(first: usize, stride: usize, sign: f64) -> [f64; K] {
    let (mut all, mut value, mut order, mut index) = ([0.0; K], 1.0, 0, 0);
    while index < K {
        while order < first + index * stride {
            order += 1;
            value /= order as f64;
        }
        all[index] = value;
        value *= sign;
        index += 1;
    }
    all
}

#[inline(always)]
fn polynomial<S: Simd>(x: f64x8<S>, [a, b, c, d, e, f, g, h]: [f64; 8]) -> f64x8<S> {
    // Estrin's scheme has shorter chains of dependent operations than Horner's.
    let square = x * x;
    (x * b + a) + (x * d + c) * square + ((x * f + e) + (x * h + g) * square) * (square * square)
}

#[inline(always)]
fn sin_cos<S: Simd>(angle: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let turns = angle * TAU.recip();
    let quarter = (turns - turns.round_ties_even()) * (0.5 * PI);
    let square = quarter * quarter;
    let sin = quarter * polynomial(square, const { taylor(1, 2, -1.0) });
    let cos = polynomial(square, const { taylor(0, 2, -1.0) });
    let (sin, cos) = (sin * cos * 2.0, cos * cos - sin * sin);
    (sin * cos * 2.0, cos * cos - sin * sin)
}

/// Gives e^(−x) for x ≥ 0. Its error is small beside 1, but not beside a tiny result.
#[inline(always)]
fn decay<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    let part = (x * (1.0 / 64.0)).min(f64x8::splat(simd, 1.0));
    let root = polynomial(part, const { taylor(0, 1, -1.0) });
    let root = (root * root) * (root * root);
    let root = (root * root) * (root * root);
    (root * root) * (root * root)
}

/// A pack at one point. Each product is the speed, times cosh or sinh of the depth, times cos or
/// sin of the phase.
struct Orbits<S: Simd> {
    north: f64x8<S>,
    east: f64x8<S>,
    frequency: f64x8<S>,
    cosh_cos: f64x8<S>,
    cosh_sin: f64x8<S>,
    sinh_cos: f64x8<S>,
    sinh_sin: f64x8<S>,
}

/// Sums of velocities and accelerations, lane by lane.
#[derive(Clone, Copy)]
struct Sums<S: Simd>([f64x8<S>; 6]);

impl<S: Simd> Orbits<S> {
    /// The motion that has these speeds along the heading and down, and these accelerations per
    /// frequency.
    #[inline(always)]
    fn motion(
        &self,
        [along, down]: [f64x8<S>; 2],
        [forwards, downwards]: [f64x8<S>; 2],
    ) -> Sums<S> {
        let (north, east, forwards) = (self.north, self.east, forwards * self.frequency);
        Sums([
            along * north,
            along * east,
            down,
            forwards * north,
            forwards * east,
            downwards * self.frequency,
        ])
    }
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn zero(simd: S) -> Self {
        Self([f64x8::splat(simd, 0.0); 6])
    }

    #[inline(always)]
    fn add(&mut self, Self([a, b, c, d, e, f]): Self) {
        let [g, h, i, j, k, l] = self.0;
        self.0 = [a + g, b + h, c + i, d + j, e + k, f + l];
    }

    #[inline(always)]
    fn times(self, by: f64x8<S>) -> Self {
        let [a, b, c, d, e, f] = self.0;
        Self([a * by, b * by, c * by, d * by, e * by, f * by])
    }

    #[inline(always)]
    fn total(self) -> WaterMotion {
        let [a, b, c, d, e, f] = self.0;
        WaterMotion {
            velocity: Vec3::new(total(a), total(b), total(c)),
            acceleration: Vec3::new(total(d), total(e), total(f)),
        }
    }
}

#[inline(always)]
fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

impl Pack {
    #[inline(always)]
    fn sin_cos<S: Simd>(&self, simd: S, position: &[f64; 3], time: f64) -> (f64x8<S>, f64x8<S>) {
        let ahead = load(simd, &self.north) * position[0] + load(simd, &self.east) * position[1];
        sin_cos(
            load(simd, &self.number) * ahead - load(simd, &self.met_frequency) * time
                + load(simd, &self.phase),
        )
    }

    /// `mirrored` is the depth of the point's mirror image in the bed.
    #[inline(always)]
    fn orbits<S: Simd>(&self, simd: S, position: &[f64; 3], mirrored: f64, time: f64) -> Orbits<S> {
        let (sin, cos) = self.sin_cos(simd, position, time);
        let (number, speed) = (load(simd, &self.number), load(simd, &self.speed));
        let direct = speed * decay(simd, number * position[2]);
        let (mut cosh, mut sinh) = (direct, direct);
        if self.number[0] * mirrored < NEGLIGIBLE_DECAY {
            let reflected = speed * decay(simd, number * mirrored);
            (cosh, sinh) = (direct + reflected, direct - reflected);
        }
        Orbits {
            north: load(simd, &self.north),
            east: load(simd, &self.east),
            frequency: load(simd, &self.frequency),
            cosh_cos: cosh * cos,
            cosh_sin: cosh * sin,
            sinh_cos: sinh * cos,
            sinh_sin: sinh * sin,
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &[f64; LANES]) -> f64x8<S> {
    f64x8::load_array_ref(simd, lanes)
}

#[inline(always)]
fn motion<S: Simd>(
    simd: S,
    packs: &[Pack],
    position: &[f64; 3],
    mirrored: f64,
    time: f64,
) -> WaterMotion {
    let mut sums = Sums::zero(simd);
    for pack in packs {
        let at = pack.orbits(simd, position, mirrored, time);
        sums.add(at.motion([at.cosh_cos, -at.sinh_sin], [at.cosh_sin, at.sinh_cos]));
    }
    sums.total()
}

#[inline(always)]
fn partials<S: Simd>(
    simd: S,
    packs: &[Pack],
    position: &[f64; 3],
    mirrored: f64,
    time: f64,
) -> [WaterMotion; 4] {
    let [mut by_x, mut by_y, mut by_z, mut by_time] = [Sums::zero(simd); 4];
    for pack in packs {
        let (at, number) = (pack.orbits(simd, position, mirrored, time), load(simd, &pack.number));
        let by_phase = at.motion([-at.cosh_sin, -at.sinh_cos], [at.cosh_cos, -at.sinh_sin]);
        by_x.add(by_phase.times(number * at.north));
        by_y.add(by_phase.times(number * at.east));
        by_z.add(
            at.motion([-at.sinh_cos, at.cosh_sin], [-at.sinh_sin, -at.cosh_cos]).times(number),
        );
        by_time.add(by_phase.times(-load(simd, &pack.met_frequency)));
    }
    [by_x.total(), by_y.total(), by_z.total(), by_time.total()]
}

#[inline(always)]
fn surface<S: Simd>(simd: S, packs: &[Pack], position: &[f64; 3], time: f64) -> WaterSurface {
    let [mut depth, mut by_x, mut by_y, mut rate] = [f64x8::splat(simd, 0.0); 4];
    for pack in packs {
        let ((sin, cos), amplitude) =
            (pack.sin_cos(simd, position, time), load(simd, &pack.amplitude));
        let slope = amplitude * sin * load(simd, &pack.number);
        depth -= amplitude * cos;
        by_x += slope * load(simd, &pack.north);
        by_y += slope * load(simd, &pack.east);
        rate -= amplitude * sin * load(simd, &pack.met_frequency);
    }
    WaterSurface {
        depth: total(depth),
        gradient: Vec3::new(total(by_x), total(by_y), 0.0),
        rate: total(rate),
    }
}

impl Waves {
    pub fn is_calm(&self) -> bool {
        self.packs.is_empty()
    }

    /// The depth may be infinite.
    pub fn new(mut waves: Vec<Wave>, depth: f64, current: &Vec3) -> Self {
        waves.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        let pack = |waves: &[Wave]| {
            let mut pack = Pack::default();
            for (lane, wave) in waves.iter().enumerate() {
                let (number, (east, north)) =
                    (wave_number(wave.frequency, depth), libm::sincos(wave.direction));
                pack.amplitude[lane] = wave.amplitude;
                pack.speed[lane] =
                    wave.amplitude * wave.frequency / -libm::expm1(-2.0 * number * depth);
                pack.frequency[lane] = wave.frequency;
                pack.met_frequency[lane] =
                    wave.frequency + number * (north * current.x + east * current.y);
                pack.number[lane] = number;
                pack.north[lane] = north;
                pack.east[lane] = east;
                pack.phase[lane] = wave.phase;
            }
            pack
        };
        Self { packs: waves.chunks(LANES).map(pack).collect(), depth, level: Level::new() }
    }

    /// Gives the packs that reach a point, the point, and the depth of its mirror image in the bed.
    /// Above the mean surface and under the bed, the motion is taken to be that at the nearest depth.
    #[inline]
    fn reaching(&self, position: &Vec3) -> (&[Pack], [f64; 3], f64) {
        let z = position.z.clamp(0.0, self.depth);
        let count = self.packs.partition_point(|pack| pack.number[0] * z < NEGLIGIBLE_DECAY);
        (&self.packs[..count], [position.x, position.y, z], 2.0 * self.depth - z)
    }

    pub fn motion(&self, position: &Vec3, time: f64) -> WaterMotion {
        match self.reaching(position) {
            ([], ..) => WaterMotion::default(),
            (packs, point, mirrored) => {
                dispatch!(self.level, simd => motion(simd, packs, &point, mirrored, time))
            }
        }
    }

    /// The derivatives of the motion by x, y, z and the time.
    pub fn partials(&self, position: &Vec3, time: f64) -> [WaterMotion; 4] {
        let (packs, point, mirrored) = self.reaching(position);
        if packs.is_empty() {
            return Default::default();
        }
        let all = dispatch!(self.level, simd => partials(simd, packs, &point, mirrored, time));
        let is_inside = 0.0 < position.z && position.z < self.depth;
        from_fn(
            |variable| {
                if variable != 2 || is_inside { all[variable] } else { WaterMotion::default() }
            },
        )
    }

    pub fn surface(&self, position: &Vec3, time: f64) -> WaterSurface {
        if self.packs.is_empty() {
            return WaterSurface::default();
        }
        dispatch!(self.level, simd => surface(simd, &self.packs, position.as_ref(), time))
    }
}
