//! A transport delay.

mod history;
mod spacing;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use history::Piece;
use spacing::Spacing;

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::object::Time;
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Delay`].
    #[serde(rename_all = "PascalCase")]
    pub struct DelayParams {
        /// The delay, in s.
        pub delay: f64,
        /// The output until the input arrives. Give one value, or one for each scalar.
        pub initial: Vec<f64> = vec![0.0],
        /// The error allowed in interpolating the past, relative to the input or to 1.
        pub tolerance: f64 = 1e-8,
        /// The width of the ports.
        pub port_width: usize = 1,
    }
}

impl DelayParams {
    /// A delay of a scalar, which starts at 0.
    pub fn new(delay: f64) -> Self {
        Self::with_defaults(delay)
    }

    setters!(initial: f64 => vec![initial], tolerance: f64, port_width: usize);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Line {
    /// What the output reads, once the input has arrived, and what is still on its way.
    arrived: Option<Piece>,
    coming: VecDeque<Piece>,
    spacing: Spacing,
}

impl Line {
    fn newest(&self) -> Option<&Piece> {
        self.coming.back().or(self.arrived.as_ref())
    }
}

/// `Signal/Delay`: the input as it was `Delay` seconds ago. Jumps arrive as jumps.
///
/// It interpolates between the ends of steps, and shortens adaptive steps to keep its tolerance.
/// No step is longer than the delay. Setting the time empties it.
#[derive(Clone, Debug, PartialEq)]
pub struct Delay {
    /// `In`
    pub input: Input<[f64]>,
    /// `Out`
    pub output: Output<[f64]>,
    line: Memory<Line>,
    arrival: Timer,
    delay: f64,
    initial: Vec<f64>,
    tolerance: f64,
}

impl Delay {
    fn schedule_arrival(&self, at: &mut Boundary) -> Result<()> {
        let sent =
            at.memory(self.line).coming.front().and_then(|piece| piece.times.front().copied());
        sent.map_or(Ok(()), |sent| {
            at.schedule(
                self.arrival,
                (sent + self.delay).max(at.time() + 16.0 * f64::EPSILON * at.time().abs()),
            )
        })
    }

    /// Each scalar's value and slope.
    fn scalars<'a>(&'a self, at: &'a Point) -> impl Iterator<Item = (f64, f64)> {
        let (piece, then) = (&at.memory(self.line).arrived, at.time() - self.delay);
        self.initial.iter().enumerate().map(move |(scalar, &initial)| {
            piece.as_ref().map_or((initial, 0.0), |piece| piece.at(scalar, then))
        })
    }
}

impl SimObject for Delay {
    type Params = DelayParams;

    fn construct(params: DelayParams, creator: &mut Creator) -> Result<Self> {
        let width = check::count("PortWidth", params.port_width)?;
        Ok(Self {
            input: creator.input_slice("In", width)?,
            output: creator.group().output_slice("Out", width)?,
            line: creator.memory("Line", Line::default())?,
            arrival: creator.timer("Arrival", &[])?,
            delay: check::positive("Delay", params.delay)?,
            initial: check::per_scalar("Initial", &params.initial, width, check::finite)?,
            tolerance: check::positive("Tolerance", params.tolerance)?.max(1e-13),
        })
    }

    /// Starts a piece at the start and after a jump in the input.
    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        let (time, input) = (at.time(), at.get(self.input));
        let is_now = |piece: &&Piece| {
            piece
                .times
                .back()
                .is_some_and(|last| (last - time).abs() <= 16.0 * f64::EPSILON * time.abs())
        };
        let newest = at.memory(self.line).newest().filter(is_now);
        let goes_on = |piece: &Piece| {
            piece.latest().zip(input).all(|(old, new)| {
                (old - new).abs() <= self.tolerance * old.abs().min(1.0).max(1e-3 * old.abs())
            })
        };
        let (is_fresh, is_cut) = (newest.is_none(), !newest.is_some_and(goes_on));
        let (follows_jump, is_fixed) = (is_cut || at.follows_jump(), at.step_is_fixed());
        let line = at.memory_mut(self.line);
        if is_fresh {
            *line = Line::default();
        }
        let limit =
            if is_fixed { self.delay } else { line.spacing.limit(time, follows_jump, self.delay) };
        if let Some(piece) = line.coming.back_mut().or(line.arrived.as_mut())
            && (follows_jump || line.spacing.has_kink_at(time))
        {
            piece.kinks.extend(piece.times.back());
        }
        if is_cut {
            let mut piece = Piece::default();
            piece.push(time, input);
            line.coming.push_back(piece);
            self.schedule_arrival(at)?;
        }
        at.limit_step(limit)
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.slice(self.output)
            .iter_mut()
            .zip(self.scalars(at))
            .for_each(|(output, (value, _))| *output = value);
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        self.scalars(at)
            .enumerate()
            .for_each(|(index, (_, slope))| jac.add_entry(self.output, Time, (index, 0), slope));
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        let (time, input) = (at.time(), at.get(self.input));
        let Line { arrived, coming, spacing } = at.memory_mut(self.line);
        if let Some(piece) = coming.back_mut().or(arrived.as_mut()) {
            piece.push(time, input);
            spacing.adapt(piece, self.tolerance);
        }
        arrived.iter_mut().for_each(|piece| piece.forget_before(time - self.delay));
        Ok(())
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let line = at.memory_mut(self.line);
        line.arrived = line.coming.pop_front().or(line.arrived.take());
        self.schedule_arrival(at)
    }
}
