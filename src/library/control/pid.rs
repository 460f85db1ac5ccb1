//! A PID controller whose integral does not wind up, by back-calculation (Åström and Murray,
//! Feedback Systems, chapter "PID Control").

use super::limiter::Limiter;
use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Pid`].
    #[serde(rename_all = "PascalCase")]
    pub struct PidParams {
        /// The gain on the error.
        pub kp: f64 = 0.0,
        /// The gain on the error's integral.
        pub ki: f64 = 0.0,
        /// The gain on the error's derivative.
        pub kd: f64 = 0.0,
        /// The time constant of the derivative's filter, in s. Without it, it is Kd / (10 Kp), or 0
        /// when sampled.
        pub filter_time: Option<f64> = None,
        /// The least output.
        pub min: f64 = f64::NEG_INFINITY,
        /// The greatest output.
        pub max: f64 = f64::INFINITY,
        /// The time constant of the anti-windup, in s. Without it, it is Kp / Ki, or else 1.
        pub tracking_time: Option<f64> = None,
        /// The time between samples in s, or 0 for a continuous controller.
        pub period: f64 = 0.0,
        /// The time of the first sample, in s.
        pub offset: f64 = 0.0,
        /// Whether a sample takes the inputs from before the tick, which breaks a cycle of sampled
        /// objects.
        pub delayed: bool = false,
    }
}

impl Default for PidParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl PidParams {
    /// A continuous controller without limits.
    pub fn new(kp: f64, ki: f64, kd: f64) -> Self {
        Self { kp, ki, kd, ..Self::with_defaults() }
    }

    setters! {
        filter_time: f64 => Some(filter_time),
        min: f64,
        max: f64,
        tracking_time: f64 => Some(tracking_time),
        period: f64,
        offset: f64,
        delayed: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Law {
    kp: f64,
    ki: f64,
    /// The derivative term is this gain times (error − filtered error). The filter has this rate.
    lead: f64,
    filter_rate: f64,
    tracking_rate: f64,
    limits: (f64, f64),
}

impl Law {
    /// The sampled law is the continuous one with a backward difference for the filter.
    fn new(params: &PidParams) -> Result<Self> {
        let [kp, ki, kd] = [("Kp", params.kp), ("Ki", params.ki), ("Kd", params.kd)]
            .map(|(name, gain)| check::finite(name, gain));
        let (kp, ki, kd, period) = (kp?, ki?, kd?, check::not_negative("Period", params.period)?);
        let usable = |time: f64| Some(time.abs()).filter(|time| time.is_normal());
        let lag = period
            + match params.filter_time {
                Some(time) => check::not_negative("FilterTime", time)?,
                None => usable(0.1 * kd / kp).filter(|_| period == 0.0).unwrap_or(0.0),
            };
        if kd != 0.0 && lag == 0.0 {
            return Err(Error::parameter(
                "FilterTime",
                "must be positive for a continuous derivative",
            ));
        }
        let tracking = check::positive(
            "TrackingTime",
            params.tracking_time.or(usable(kp / ki)).unwrap_or(1.0),
        )?;
        let filter_rate = if kd == 0.0 { 0.0 } else { lag.recip() };
        let tracking_rate = if ki == 0.0 { 0.0 } else { tracking.max(period).recip() };
        Ok(Self {
            kp,
            ki,
            lead: kd * filter_rate,
            filter_rate,
            tracking_rate,
            limits: check::limits(params.min, params.max)?,
        })
    }

    /// The output before and after `limit`, and the rates of the integral and the filter.
    fn apply(
        &self,
        error: f64,
        integral: f64,
        filtered: f64,
        limit: impl Fn(f64) -> f64,
    ) -> [f64; 4] {
        let wanted = self.kp * error + integral + self.lead * (error - filtered);
        let output = limit(wanted);
        [
            wanted,
            output,
            self.ki * error + self.tracking_rate * (output - wanted),
            self.filter_rate * (error - filtered),
        ]
    }
}

/// The integral term and the filtered error.
#[derive(Clone, Debug, PartialEq)]
enum States {
    Continuous([State<f64>; 2], Limiter),
    Sampled {
        states: [Discrete<f64>; 2],
        held: Discrete<f64>,
        has_ticked: Memory<bool>,
        period: f64,
    },
}

/// `Control/Pid`: `Kp e + Ki ∫e + Kd de/dt` within limits, where e is `Setpoint − Measurement`.
///
/// The derivative starts at zero. When sampled, the integral moves on after the output is formed.
///
/// ```
/// use simobject::library::{LowPass, LowPassParams, Pid, PidParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Pid>("pid", PidParams::new(2.0, 2.0, 0.0))?;
/// model.add::<LowPass>("plant", LowPassParams::new(1.0))?;
/// model.set_input("pid.Setpoint", &[1.0])?;
/// model.connect("plant.Out", "pid.Measurement")?;
/// model.connect("pid.Out", "plant.In")?;
/// model.set_initial("plant.Out", &[0.0])?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.0)?;
/// // The controller's zero cancels the plant's pole, so the loop is 2 / (s + 2).
/// assert!((engine.read("plant.Out")?[0] - (1.0 - f64::exp(-2.0))).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Pid {
    /// `Setpoint`, by default 0.
    pub setpoint: Input<f64>,
    /// `Measurement`, by default 0.
    pub measurement: Input<f64>,
    /// `Out`
    pub output: Output<f64>,
    states: States,
    law: Law,
}

impl Pid {
    fn apply(
        &self,
        at: &Point,
        [integral, filtered]: [State<f64>; 2],
        limiter: &Limiter,
    ) -> [f64; 4] {
        self.law.apply(
            at.get(self.setpoint) - at.get(self.measurement),
            at.get(integral),
            at.get(filtered),
            |wanted| limiter.limit(at, 0, wanted),
        )
    }
}

impl SimObject for Pid {
    type Params = PidParams;

    fn construct(params: PidParams, creator: &mut Creator) -> Result<Self> {
        let law = Law::new(&params)?;
        let [setpoint, measurement] = [creator.input("Setpoint")?, creator.input("Measurement")?];
        for input in [setpoint, measurement] {
            creator.set_default(input, 0.0)?;
            if params.delayed {
                creator.set_delayed(input)?;
            }
        }
        if params.period == 0.0 {
            let states = [creator.state("Integral", 0.0)?, creator.state("Filtered", 0.0)?];
            if law.lead != 0.0 {
                creator.leave_unset(states[1])?;
            }
            return Ok(Self {
                setpoint,
                measurement,
                output: creator.output("Out")?,
                states: States::Continuous(states, Limiter::new(vec![law.limits], creator)?),
                law,
            });
        }
        creator.periodic_timer("Tick", params.period, check::finite("Offset", params.offset)?)?;
        let states = [creator.discrete("Integral", 0.0)?, creator.discrete("Filtered", 0.0)?];
        let held = creator.discrete("Held", 0.0_f64.clamp(law.limits.0, law.limits.1))?;
        let states = States::Sampled {
            states,
            held,
            has_ticked: creator.memory("HasTicked", false)?,
            period: params.period,
        };
        Ok(Self {
            setpoint,
            measurement,
            output: creator.group().reads(held).output("Out")?,
            states,
            law,
        })
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        match (&self.states, initial.get(self.setpoint), initial.get(self.measurement)) {
            (States::Continuous([_, filtered], _), Some(setpoint), Some(measurement)) => {
                initial.set(*filtered, setpoint - measurement)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(
            self.output,
            match &self.states {
                States::Continuous(states, limiter) => self.apply(at, *states, limiter)[1],
                States::Sampled { held, .. } => at.get(*held),
            },
        );
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        if let States::Continuous(states, ref limiter) = self.states {
            states
                .into_iter()
                .zip(&self.apply(at, states, limiter)[2..])
                .for_each(|(state, &rate)| dx.set(state, rate));
        }
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let (law, States::Continuous(states @ [integral, filtered], limiter)) =
            (&self.law, &self.states)
        else {
            return;
        };
        let free = limiter.gain(at, 0, self.apply(at, *states, limiter)[0]);
        let back = law.tracking_rate * (free - 1.0);
        for (input, sign) in [(self.setpoint, 1.0), (self.measurement, -1.0)] {
            jac.add_diagonal(self.output, input, sign * free * (law.kp + law.lead));
            jac.add_diagonal(*integral, input, sign * (law.ki + back * (law.kp + law.lead)));
            jac.add_diagonal(*filtered, input, sign * law.filter_rate);
        }
        for (state, weight) in [(*integral, 1.0), (*filtered, -law.lead)] {
            jac.add_diagonal(self.output, state, free * weight);
            jac.add_diagonal(*integral, state, back * weight);
        }
        jac.add_diagonal(*filtered, *filtered, -law.filter_rate);
        jac.rest_is_zero();
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        if let States::Continuous(states, limiter) = &self.states {
            limiter.write_guards(at, &self.apply(at, *states, limiter)[..1], guards);
        }
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let States::Sampled { states, held, has_ticked, period } = self.states else {
            return Ok(());
        };
        let error = at.get(self.setpoint) - at.get(self.measurement);
        let filtered = if *at.memory(has_ticked) { at.get(states[1]) } else { error };
        let (min, max) = self.law.limits;
        let [_, output, integral_rate, filter_rate] =
            self.law.apply(error, at.get(states[0]), filtered, |wanted| wanted.clamp(min, max));
        at.set(held, output);
        at.set(states[0], at.get(states[0]) + period * integral_rate);
        at.set(states[1], filtered + period * filter_rate);
        *at.memory_mut(has_ticked) = true;
        Ok(())
    }
}
