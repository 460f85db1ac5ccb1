//! A transport delay.

mod echoes;
mod nodes;
mod piece;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use echoes::Echoes;
use piece::Piece;

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::object::{Review, Time, TraceSegment};
use crate::prelude::*;

/// Rounding errors are nearly this large.
const LEAST_TOLERANCE: f64 = 1e-13;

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
    #[serde(rename = "spacing")]
    echoes: Echoes,
    /// The last step began after a jump.
    #[serde(default)]
    follows_jump: bool,
}

impl Line {
    fn newest(&self) -> Option<&Piece> {
        self.coming.back().or(self.arrived.as_ref())
    }

    fn newest_mut(&mut self) -> Option<&mut Piece> {
        self.coming.back_mut().or(self.arrived.as_mut())
    }
}

/// `Signal/Delay`: the input as it was `Delay` seconds ago. Jumps arrive as jumps.
///
/// Under adaptive steps it follows the input inside each step, within its tolerance. Under fixed
/// steps it interpolates between their ends. No step is longer than the delay, unless the input is
/// constant in it. Setting the time empties it, and a steady state fills it with its input.
///
/// ```
/// use simobject::library::{Delay, DelayParams, Sine, SineParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Sine>("wave", SineParams::new(1.0))?;
/// model.add::<Delay>("echo", DelayParams::new(0.25))?;
/// model.connect("wave.Out", "echo.In")?;
/// let mut engine = Engine::builder(model).build()?;
/// // The crest at t = 0.25 arrives a quarter of a second later.
/// engine.advance_to(0.5)?;
/// assert!((engine.read("echo.Out")?[0] - 1.0).abs() < 1e-6);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("dead time", "DDE"))]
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
        let sent = at
            .memory(self.line)
            .coming
            .front()
            .and_then(|piece| piece.nodes.times.front().copied());
        sent.map_or(Ok(()), |sent| at.schedule_after(self.arrival, sent, self.delay))
    }

    /// Asks for the input's course through the coming adaptive step, and bounds that step.
    fn prepare_adaptive_step(&self, at: &mut Boundary) -> Result<()> {
        /// This bounds the work that is lost if the input does not stay constant.
        const MOST_DELAYS: f64 = 1000.0;
        let (time, line) = (at.time(), at.memory(self.line));
        let longest = match line.newest() {
            Some(piece) if piece.ends_at_rest() => MOST_DELAYS,
            // The step may show a kink at its start, whose arrival must then lie ahead.
            Some(piece) if at.follows_jump() && piece.nodes.times.len() > 1 => 0.5,
            _ => 1.0,
        } * self.delay;
        let replayed = line.arrived.as_ref().map_or(longest, |piece| {
            piece.longest_step(time - self.delay, |value| at.tolerance(value))
        });
        if let Some(echo) = line.echoes.next(time, self.delay) {
            at.end_step_at(echo);
        }
        at.trace(
            self.input,
            self.tolerance.min(at.tolerance(1.0)).max(LEAST_TOLERANCE),
            2.0 * self.delay,
        )?;
        at.limit_step(longest.min(replayed).max(1e-9 * self.delay))
    }

    /// Whether the input has been constant in the step just taken.
    fn has_rested(&self, at: &Boundary) -> bool {
        (0..self.initial.len())
            .all(|scalar| matches!(at.segments(self.input, scalar), [only] if only.is_constant()))
    }

    /// Whether the slope of the input has jumped between `piece` and the step just taken.
    fn has_kink(&self, at: &Boundary, piece: &Piece) -> bool {
        piece.segments.iter().enumerate().any(|(scalar, list)| {
            list.back().zip(at.segments(self.input, scalar).first()).is_some_and(|(old, new)| {
                let slopes = [old.slope(old.end()), new.slope(new.start())];
                let change = (slopes[1] - slopes[0]).abs();
                let sets_in = old.is_constant() && !new.is_constant();
                sets_in
                    || (change > 0.02 * (slopes[0].abs() + slopes[1].abs())
                        && change * self.delay > 100.0 * at.tolerance(new.value(new.start())))
            })
        })
    }

    /// Adds the step just taken to the newest piece, or after a kink to a new one.
    fn record_trace(&self, at: &mut Boundary, start: f64) -> Result<()> {
        let (time, input, line) = (at.time(), at.get(self.input), at.memory(self.line));
        let Some(piece) = line.newest() else { return Ok(()) };
        let follows_jump = line.follows_jump;
        let has_kink = (follows_jump || piece.ends_at_rest()) && self.has_kink(at, piece);
        let has_timer = has_kink || piece.nodes.times.len() == 1;
        let worth_following = !(has_timer || self.has_rested(at) && piece.ends_at_rest());
        let (line, traces) = at.memory_with_segments(self.line, self.input);
        line.echoes.pass(start, follows_jump, worth_following, self.delay);
        if has_kink {
            let values: Vec<f64> =
                line.newest().into_iter().flat_map(|piece| piece.nodes.latest()).collect();
            line.coming.push_back(Piece::new(start, &values, true));
        }
        let Some(piece) = line.newest_mut() else { return Ok(()) };
        (0..input.len()).for_each(|scalar| piece.append(scalar, traces(scalar)));
        // A switch may have changed the input since the step ended, which the next step must see.
        let ends = input.iter().enumerate().map(|(scalar, &input)| {
            let traced = traces(scalar).last().map_or(input, |segment| segment.value(time));
            if (traced - input).abs() > self.tolerance * input.abs().max(1.0) {
                traced
            } else {
                input
            }
        });
        piece.nodes.move_end(time, ends);
        drop(traces);
        if has_kink { self.schedule_arrival(at) } else { Ok(()) }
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
        let (input, output) =
            (creator.input_slice("In", width)?, creator.group().output_slice("Out", width)?);
        creator.set_steady_feedthrough(output, input)?;
        Ok(Self {
            input,
            output,
            line: creator.memory("Line", Line::default())?,
            arrival: creator.timer("Arrival", &[])?,
            delay: check::positive("Delay", params.delay)?,
            initial: check::per_scalar("Initial", &params.initial, width, check::finite)?,
            tolerance: check::positive("Tolerance", params.tolerance)?.max(LEAST_TOLERANCE),
        })
    }

    /// Starts a piece at the start and after a jump in the input.
    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        let (time, input, is_fixed) = (at.time(), at.get(self.input), at.step_is_fixed());
        let is_now = |piece: &&Piece| {
            piece
                .nodes
                .times
                .back()
                .is_some_and(|last| (last - time).abs() <= 16.0 * f64::EPSILON * time.abs())
        };
        let newest = at.memory(self.line).newest().filter(is_now);
        let goes_on = |piece: &Piece| {
            piece.is_traced() != is_fixed
                && piece.nodes.latest().zip(input).all(|(old, new)| {
                    (old - new).abs() <= self.tolerance * old.abs().min(1.0).max(1e-3 * old.abs())
                })
        };
        let (is_fresh, is_cut) = (newest.is_none(), !newest.is_some_and(goes_on));
        let follows_jump = is_cut || at.follows_jump();
        let line = at.memory_mut(self.line);
        if is_fresh {
            *line = Line::default();
        }
        line.follows_jump = follows_jump;
        if let Some(Piece { nodes, .. }) =
            line.newest_mut().filter(|piece| follows_jump && !piece.is_traced())
        {
            nodes.kinks.extend(nodes.times.back());
        }
        if is_cut {
            line.coming.push_back(Piece::new(time, input, !is_fixed));
            self.schedule_arrival(at)?;
        }
        if is_fixed { at.limit_step(self.delay) } else { self.prepare_adaptive_step(at) }
    }

    /// A step that is longer than the delay has read a past that was not yet known, as a constant.
    fn review_step(&self, step: &mut Review) -> Result<()> {
        let may_be_long = step.memory(self.line).newest().is_some_and(Piece::ends_at_rest);
        if may_be_long && step.step_size() > 0.75 * self.delay && !self.has_rested(step) {
            let rests = |scalar| {
                step.segments(self.input, scalar).first().map_or(0.0, |first| {
                    f64::from(first.is_constant()) * (first.end() - first.start())
                })
            };
            let rest = (0..self.initial.len()).map(rests).fold(f64::INFINITY, f64::min);
            step.retake(rest.max(0.5 * self.delay));
        }
        Ok(())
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
        match at.segments(self.input, 0).first().map(TraceSegment::start) {
            Some(start) => self.record_trace(at, start)?,
            None => at
                .memory_mut(self.line)
                .newest_mut()
                .into_iter()
                .for_each(|piece| piece.nodes.push(time, input)),
        }
        at.memory_mut(self.line)
            .arrived
            .iter_mut()
            .for_each(|piece| piece.forget_before(time - self.delay));
        Ok(())
    }

    fn settle(&self, at: &mut Boundary) -> Result<()> {
        let (time, input, is_traced) = (at.time(), at.get(self.input), !at.step_is_fixed());
        *at.memory_mut(self.line) = Line {
            arrived: Some(Piece::new(time - self.delay, input, false)),
            coming: VecDeque::from([Piece::new(time, input, is_traced)]),
            ..Line::default()
        };
        self.schedule_arrival(at)
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let line = at.memory_mut(self.line);
        line.arrived = line.coming.pop_front().or(line.arrived.take());
        self.schedule_arrival(at)
    }
}
