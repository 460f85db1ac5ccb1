//! What a user's objects get from step control: switches, reviews, traces, time scales and bounds.

use std::f64::consts::{PI, TAU};

use simobject::analysis::find_steady_state;
use simobject::library::*;
use simobject::object::{Review, Switch};
use simobject::prelude::*;

use crate::support::*;

fn higher_order_methods() -> impl Iterator<Item = Method> {
    adaptive_methods().filter(|method| method.order > 2)
}

fn rows(engine: &mut Engine, signal: &str, end: f64) -> Result<Vec<(f64, f64)>> {
    let times: Vec<f64> = (1..400).map(|row| (f64::from(row) + 0.3) * end / 400.0).collect();
    let recording = engine.observe(OutputTimes::at(times.clone()), Recording::new())?;
    let outcome = engine.advance_within(end, Budget::new().steps(20_000))?;
    assert_eq!(outcome, Outcome::Reached, "{engine:?}");
    Ok(times.into_iter().zip(engine.observer(recording)?.series(signal, 0)?).collect())
}

/// y' = f(y) with y ≥ 0.
struct Bounded(State<f64>, fn(f64, f64) -> f64);

impl SimObject for Bounded {
    type Params = (f64, fn(f64, f64) -> f64);

    fn construct((initial, rate): Self::Params, creator: &mut Creator) -> Result<Self> {
        let y = creator.state("Y", initial)?;
        creator.set_bounds(y, 0.0, f64::INFINITY)?;
        creator.expose(y).map(|()| Self(y, rate))
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.0, self.1(at.time(), at.get(self.0)));
    }
}

fn bounded(initial: f64, rate: fn(f64, f64) -> f64) -> Result<Model> {
    let mut model = Model::new();
    model.add::<Bounded>("ode", (initial, rate))?;
    Ok(model)
}

#[test]
fn a_bounded_state_runs_out_and_stays_there() -> Result<()> {
    for (method, step) in
        methods_and_steps(0.01).filter(|(method, step)| *step > 0.0 || method.order > 1)
    {
        let mut engine = method.on(bounded(1.0, |_, s| -s / (1e-5 + s))?).step(step).build()?;
        for (time, found) in rows(&mut engine, "ode.Y", if step > 0.0 { 3.0 } else { 100.0 })? {
            let tolerance = if step > 0.0 { 2.0 * step } else { 3e-4 };
            assert!(found >= 0.0, "{method} at {time}: {found}");
            assert_close(
                &[found],
                &[(1.0 - time).max(0.0)],
                tolerance,
                format!("{method}, step {step}, at {time}"),
            );
        }
    }
    Ok(())
}

#[test]
fn a_state_leaves_its_bound_when_its_derivative_turns() -> Result<()> {
    for method in higher_order_methods() {
        // It is empty from π/6 to π, and then fills.
        let mut engine = method.on(bounded(1.0 - 0.75_f64.sqrt(), |t, _| -t.sin())?).build()?;
        for (time, found) in rows(&mut engine, "ode.Y", 6.0)? {
            let exact =
                if time < PI { (time.cos() - 0.75_f64.sqrt()).max(0.0) } else { 1.0 + time.cos() };
            assert_close(&[found], &[exact], 1e-4, format!("{method} at {time}"));
        }
    }
    Ok(())
}

#[test]
fn a_steady_state_and_a_host_keep_to_the_bounds() -> Result<()> {
    let mut engine = Engine::builder(bounded(9.0, |_, level| 0.1 - level.sqrt())?).build()?;
    find_steady_state(&mut engine)?;
    assert_close(y(&engine), &[0.01], 1e-9, "a tank");
    assert_error(engine.set_state("ode.Y", &[-1.0]), ErrorKind::InvalidValue, &["ode.Y"]);
    Ok(())
}

/// y' = max(sin t − 0.99, 0)^1.5 or |sin t|, by a switch.
struct Switched {
    y: State<f64>,
    guard: Guard<f64>,
    switch: Switch,
    takes_root: bool,
}

impl Switched {
    fn cause(&self, at: &Point) -> f64 {
        at.time().sin() - if self.takes_root { 0.99 } else { 0.0 }
    }
}

impl SimObject for Switched {
    type Params = bool;

    fn construct(takes_root: bool, creator: &mut Creator) -> Result<Self> {
        let (y, guard) = (creator.state("Y", 0.0)?, creator.guard("Positive", Crossing::Neither)?);
        creator.expose(y)?;
        Ok(Self { y, guard, switch: creator.switch(guard)?, takes_root })
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.set(self.guard, self.cause(at));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let cause = self.cause(at);
        dx.set(
            self.y,
            match (at.side(self.switch, 0).unwrap_or(cause > 0.0), self.takes_root) {
                (true, true) => cause * cause.sqrt(),
                (false, true) => 0.0,
                (true, false) => cause,
                (false, false) => -cause,
            },
        );
    }
}

#[test]
fn a_switch_holds_its_branch_unless_the_model_cannot_take_that() -> Result<()> {
    let reach = 0.99_f64.acos();
    let root_at = |k: u32| (reach * (f64::from(k) / 5e4 - 1.0 + 1e-5)).cos() - 0.99;
    let pulse: f64 = (0..100_000).map(|k| root_at(k).powf(1.5) * reach / 5e4).sum();
    for method in higher_order_methods() {
        for (takes_root, each_period) in [(false, 4.0), (true, pulse)] {
            let mut model = Model::new();
            model.add::<Switched>("ode", takes_root)?;
            let mut engine = method.on(model).build()?;
            engine.advance_to(10.0 * TAU)?;
            assert_close(
                &[y(&engine)[0] / each_period],
                &[10.0],
                5e-3,
                format!("{method}, {takes_root}"),
            );
            assert_eq!(engine.stats().events, 0);
        }
    }
    Ok(())
}

/// A bell curve of width 0.01 at t = 50, and its integral.
struct Bell(State<f64>);

impl SimObject for Bell {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.set_time_scale(0.02)?;
        let y = creator.state("Y", 0.0)?;
        creator.expose(y).map(|()| Self(y))
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.0, (-((at.time() - 50.0) / 0.01).powi(2)).exp());
    }
}

#[test]
fn a_stated_time_scale_keeps_a_smooth_pulse() -> Result<()> {
    for method in higher_order_methods() {
        let mut model = Model::new();
        model.add::<Bell>("ode", ())?;
        let mut engine = method.on(model).build()?;
        engine.advance_to(60.0)?;
        assert_close(y(&engine), &[0.01 * PI.sqrt()], 1e-6, method);
    }
    Ok(())
}

/// It allows steps up to this length.
struct Critic(f64);

impl SimObject for Critic {
    type Params = f64;

    fn construct(longest: f64, _: &mut Creator) -> Result<Self> {
        Ok(Self(longest))
    }

    fn review_step(&self, step: &mut Review) -> Result<()> {
        step.report_error((step.step_size() / self.0).powi(2), 2);
        Ok(())
    }
}

#[test]
fn an_object_has_steps_retaken_and_is_named_if_none_will_do() -> Result<()> {
    for method in higher_order_methods() {
        let run = |longest: f64| {
            let mut model = ode(&[1.0], |_, y, rate| rate[0] = -1e-3 * y[0]);
            model.add::<Critic>("critic", longest).unwrap();
            let mut engine = method.on(model).build().unwrap();
            let warnings =
                warnings_of(|| assert_eq!(engine.advance_to(1.0).unwrap(), Outcome::Reached));
            assert_close(y(&engine), &[(-1e-3_f64).exp()], 1e-6, method);
            (engine.stats().steps, warnings)
        };
        let (steps, warnings) = run(0.01);
        assert!((100..130).contains(&steps) && warnings.is_empty(), "{method}: {steps}");
        let (_, warnings) = run(0.0);
        assert!(warnings.len() == 1 && warnings[0].contains("`critic`"), "{warnings:?}");
    }
    Ok(())
}

#[test]
fn a_derivative_keeps_the_tolerance_through_kinks_and_behind_a_state() -> Result<()> {
    for method in higher_order_methods() {
        let mut model = Model::new();
        model.add::<Sine>("wave", SineParams::new(0.5).start_time(1.0))?;
        model.add::<Saturation>("limit", SaturationParams::new(-0.5, 2.0))?;
        model.add::<Integrator>("area", WidthParams::new(1))?;
        model.connect("wave.Out", "limit.In")?;
        model.connect("wave.Out", "area.In")?;
        for (name, input) in [("slope", "limit.Out"), ("back", "area.Out")] {
            model.add::<Derivative>(name, WidthParams::new(1))?;
            model.connect(input, &format!("{name}.In"))?;
        }
        let mut engine = method.on(model).build()?;
        let mut twin = engine.fork()?;
        let angle = |time: f64| PI * (time - 1.0).max(0.0);
        let warnings = warnings_of(|| {
            for (time, found) in rows(&mut engine, "slope.Out", 6.0).unwrap() {
                let is_free = time > 1.0 && angle(time).sin() > -0.5;
                assert_close(
                    &[found],
                    &[f64::from(is_free) * PI * angle(time).cos()],
                    3e-4,
                    format!("{method} at {time}"),
                );
            }
            for (time, found) in rows(&mut twin, "back.Out", 6.0).unwrap() {
                // The area is known to 1e-6, and the steps of `bdf` are a few milliseconds.
                let bound = if method.name == "bdf" { 1e-3 } else { 1e-4 };
                assert_close(&[found], &[angle(time).sin()], bound, format!("{method} at {time}"));
            }
        });
        assert!(
            warnings.is_empty() && engine.stats().steps < 2000,
            "{method}: {warnings:?} {:?}",
            engine.stats()
        );
    }
    Ok(())
}

#[test]
fn a_derivative_passes_limits_and_a_delay() -> Result<()> {
    for method in higher_order_methods() {
        let mut model = Model::new();
        model.add::<Sine>("wave", SineParams::new(1.0))?;
        model.add::<Derivative>("slope", WidthParams::new(1))?;
        model.add::<Saturation>("limit", SaturationParams::new(-3.0, 3.0))?;
        model.add::<Delay>("late", DelayParams::new(0.5))?;
        model.connect("wave.Out", "slope.In")?;
        model.connect("slope.Out", "limit.In")?;
        model.connect("limit.Out", "late.In")?;
        let mut engine = method.on(model).build()?;
        for (time, found) in rows(&mut engine, "late.Out", 2.0)? {
            let exact = f64::from(time > 0.5) * (TAU * (TAU * (time - 0.5)).cos()).clamp(-3.0, 3.0);
            assert_close(&[found], &[exact], 1e-3, format!("{method} at {time}"));
        }
    }
    Ok(())
}

#[test]
fn a_delayed_staircase_costs_no_more_steps_than_its_edges() -> Result<()> {
    for method in higher_order_methods().filter(|method| method.name != "bdf") {
        for (period, delay) in [(0.1, 0.03), (1.0, 0.01), (0.1, 0.75)] {
            let mut model = Model::new();
            model.add::<Clock>("clock", ())?;
            model.add::<SampleHold>("stairs", SampleHoldParams::new(period))?;
            model.add::<Delay>("late", DelayParams::new(delay))?;
            model.connect("clock.SimTime", "stairs.In")?;
            model.connect("stairs.Out", "late.In")?;
            let mut engine = method.on(model).build()?;
            engine.advance_to(100.0 * period)?;
            assert!(engine.stats().steps <= 200 + 10, "{method}, {delay}: {:?}", engine.stats());
        }
    }
    Ok(())
}

#[test]
fn auto_leaves_a_method_whose_newton_iteration_keeps_failing() -> Result<()> {
    let hydraulics = || {
        ode(&[5e6, 0.0], |_, y, rate| {
            let drop = y[0] - 5e6 * (1e-3 / (1e-3 - y[1])).powf(1.4);
            rate[1] = 1e-7 * drop.signum() * drop.abs().sqrt();
            rate[0] = 1.5e15 * (4e-4 * (1.0 - y[0] / 2e7) - 5e-8 * y[0].sqrt() - rate[1]);
        })
    };
    let mut engine = Engine::builder(hydraulics()).build()?;
    assert_eq!(engine.advance_within(60.0, Budget::new().steps(5000))?, Outcome::Reached);
    // At rest the pump's flow equals the leak's, which is a quadratic in √p.
    let root = (-5e-8 + (25e-16_f64 + 4.0 * 2e-11 * 4e-4).sqrt()) / 4e-11;
    assert_close(&[y(&engine)[0] / (root * root)], &[1.0], 1e-4, "the pressure");
    Ok(())
}
