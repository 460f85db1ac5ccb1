//! Timed events, discrete states, and the order of handlers.

#[path = "../../examples/sampled_control.rs"]
#[expect(dead_code, reason = "its `main`")]
mod sampled_control;

use simobject::engine::Event;
use simobject::library::*;
use simobject::prelude::*;

use crate::guards::{events_of, setups};
use crate::support::*;

/// Samplers of a clock, named `s0`, `s1`, ….
fn samplers(periods: &[f64]) -> Model {
    let mut model = ode(&[1.0], |_, y, rate| rate[0] = -0.001 * y[0]);
    model.add::<Clock>("clock", ()).unwrap();
    for (index, &period) in periods.iter().enumerate() {
        model.add::<SampleHold>(&format!("s{index}"), SampleHoldParams::new(period)).unwrap();
        model.connect("clock.SimTime", &format!("s{index}.In")).unwrap();
    }
    model
}

fn ticks(events: &[Event], object: &str) -> Vec<f64> {
    events.iter().filter(|event| event.object() == object).map(Event::time).collect()
}

#[test]
fn ticks_an_ulp_apart_fire_together_without_a_sliver() {
    for (method, step) in methods_and_steps(0.05) {
        // The second period is a rounding away from three of the first.
        let mut engine = method.on(samplers(&[0.1, 0.1 + 0.2])).step(step).build().unwrap();
        let recording = engine.observe(OutputTimes::each_step(), Recording::new()).unwrap();
        engine.advance_to(3.05).unwrap();
        let recording = engine.observer(recording).unwrap();
        assert_eq!(
            [ticks(recording.events(), "s0").len(), ticks(recording.events(), "s1").len()],
            [31, 11]
        );
        assert!(recording.times().windows(2).all(|pair| pair[1] - pair[0] > 1e-5), "{method}");
        assert!(step == 0.0 || engine.stats().steps == 61, "{engine:?}");
    }
}

#[test]
fn periods_neither_drift_nor_part() {
    let periods = [0.015, 1.0 / 60.0, 1.0 / 200.0];
    let (_, _, events) =
        events_of(Engine::builder(samplers(&periods)).method("euler").step(1.0), 1000.0);
    let found = ["s0", "s1", "s2"].map(|object| ticks(&events, object));
    assert_eq!(found.each_ref().map(Vec::len), [66_667, 60_001, 200_001]);
    for (times, period) in found.iter().zip(periods) {
        assert!(
            (0..)
                .zip(times)
                .all(|(k, time)| (time - f64::from(k) * period).abs() <= 4.0 * f64::EPSILON * time)
        );
    }
    assert!(found[1].iter().step_by(3).eq(found[2].iter().step_by(10)));
}

#[test]
fn a_short_pulse_is_not_stepped_over() {
    for (method, step) in methods_and_steps(0.3) {
        let mut model = Model::new();
        model.add::<Pulse>("pulse", PulseParams::new(5.0, 0.001, 1000.0)).unwrap();
        model.add::<Integrator>("area", WidthParams::new(1)).unwrap();
        model.connect("pulse.Out", "area.In").unwrap();
        let (engine, ..) = events_of(method.on(model).step(step), 10.0);
        assert_close(engine.read("area.Out").unwrap(), &[1.0], 1e-9, method);
    }
}

/// x'' = 1 until t = 1 and then −1, written with a comparison and a timer at the edge.
struct Reversal(Velocity<f64>);

impl SimObject for Reversal {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let (x, v) = (creator.state("X", 0.0)?, creator.state("V", 0.0)?);
        creator.timer("Edge", &[1.0])?;
        Ok(Self(creator.pair(x, v, 1.0)?.1))
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.0, if at.time() < 1.0 { 1.0 } else { -1.0 });
    }
}

#[test]
fn no_history_survives_an_edge() {
    for (method, step) in methods_and_steps(0.1) {
        let mut model = Model::new();
        model.add::<Reversal>("body", ()).unwrap();
        let (engine, ..) = events_of(method.on(model).step(step).tolerances(1e-9, 1e-9), 2.0);
        assert_close(engine.read("body.V").unwrap(), &[0.0], 1e-9, method);
        assert_close(
            engine.read("body.X").unwrap(),
            &[1.0],
            if method.order > 1 { 1e-7 } else { 1e-3 },
            method,
        );
    }
}

#[test]
fn a_sampled_controller_matches_the_exact_discretisation() {
    for (name, bound, on) in setups() {
        let mut engine = on(sampled_control::model().unwrap()).build().unwrap();
        let recording =
            engine.observe(OutputTimes::every(sampled_control::PERIOD), Recording::new()).unwrap();
        engine.advance_to(1.0).unwrap();
        let exact: Vec<f64> = sampled_control::exact().take(51).collect();
        assert_close(
            &engine.observer(recording).unwrap().series("plant.Out", 0).unwrap(),
            &exact,
            bound,
            name,
        );
    }
}

#[test]
fn handlers_of_one_tick_run_downstream_whatever_their_names() -> Result<()> {
    for names in [["a", "b", "c"], ["c", "b", "a"], ["b", "c", "a"]] {
        let mut model = Model::new();
        model.add::<Clock>("clock", ())?;
        model.add::<Gain>("gain", GainParams::new(2.0))?;
        model.add::<Relay>("relay", RelayParams::new(0.0, 0.5))?;
        model.add::<SampleHold>("_last", SampleHoldParams::new(0.1))?;
        names.iter().try_for_each(|name| {
            model.add::<SampleHold>(name, SampleHoldParams::new(0.1)).map(drop)
        })?;
        let chain = [names[0], "gain", names[1], names[2], "relay", "_last"];
        model.connect("clock.SimTime", &format!("{}.In", names[0]))?;
        chain.windows(2).try_for_each(|pair| {
            model.connect(&format!("{}.Out", pair[0]), &format!("{}.In", pair[1]))
        })?;
        let mut engine = Engine::builder(model).build()?;
        let recording = engine.observe(OutputTimes::every(0.1), Recording::new())?;
        engine.advance_to(0.3)?;
        assert_eq!(
            engine.observer(recording)?.series(&format!("{}.Out", names[2]), 0)?,
            [0.0, 0.2, 0.4, 0.6]
        );
        assert_eq!(engine.observer(recording)?.series("_last.Out", 0)?, [0.0, 0.0, 0.0, 1.0]);
    }
    Ok(())
}

#[test]
fn a_sampled_cycle_needs_a_delayed_input() -> Result<()> {
    // Each tick: old takes new, and new takes the sum of both as they were.
    let fibonacci = |is_delayed| {
        let mut model = Model::new();
        model.add::<SampleHold>("new", SampleHoldParams::new(1.0).delayed(is_delayed))?;
        model.add::<SampleHold>("old", SampleHoldParams::new(1.0).delayed(is_delayed))?;
        model.add::<Sum>("sum", SumParams::new([1.0, 1.0]))?;
        for (from, to) in [
            ("new.Out", "old.In"),
            ("new.Out", "sum.In1"),
            ("old.Out", "sum.In2"),
            ("sum.Out", "new.In"),
        ] {
            model.connect(from, to)?;
        }
        model.set_initial("new.Out", &[1.0])?;
        Engine::builder(model).build()
    };
    assert_error(
        fibonacci(false),
        ErrorKind::AlgebraicLoop,
        &["`new` (SampleHold), `old`", "Delayed"],
    );
    let mut engine = fibonacci(true)?;
    engine.advance_to(9.0)?;
    assert_eq!(engine.read("new.Out")?, [89.0]);
    Ok(())
}

#[test]
fn a_discrete_state_holds_to_the_bit() {
    for (method, step) in methods_and_steps(0.01) {
        let mut model = samplers(&[0.7]);
        model.add::<LowPass>("filter", LowPassParams::new(30.0)).unwrap();
        model.connect("s0.Out", "filter.In").unwrap();
        let mut engine = method.on(model).step(step).build().unwrap();
        let recording =
            engine.observe(OutputTimes::at([0.71, 0.933, 1.39]), Recording::new()).unwrap();
        engine.advance_to(1.39).unwrap();
        assert_eq!(
            engine.observer(recording).unwrap().series("s0.Out", 0).unwrap(),
            [0.7; 3],
            "{method}"
        );
    }
}

#[test]
fn timers_follow_the_host() -> Result<()> {
    let mut engine = Engine::builder(samplers(&[1.0])).build()?;
    let recording = engine.observe(OutputTimes::default(), Recording::new())?;
    engine.advance_to(0.0)?;
    assert_eq!(engine.stats().events, 0);
    engine.advance_to(2.0)?;
    engine.reconfigure::<SampleHold>("s0", SampleHoldParams::new(0.5))?;
    engine.advance_to(2.7)?;
    engine.set_time(-1.0)?;
    engine.advance_to(-0.2)?;
    assert_eq!(ticks(engine.observer(recording)?.events(), "s0"), [0.0, 1.0, 2.0, 2.5, -1.0, -0.5]);
    engine.reset()?;
    engine.advance_to(1.7)?;
    assert_eq!(ticks(engine.observer(recording)?.events(), "s0"), [0.0, 1.0]);

    let mut engine = Engine::builder(samplers(&[1e-20])).start_time(1.0).build()?;
    assert_error(engine.advance_to(2.0), ErrorKind::EventsPileUp, &["`s0.Tick`", "resolution"]);
    Ok(())
}

/// From t = 1, it fires again after half of the last wait.
struct Zeno(Timer);

impl SimObject for Zeno {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self(creator.timer("Alarm", &[1.0])?))
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let next = 0.5 * (at.time() + 2.0);
        at.schedule(self.0, next)
    }
}

#[test]
fn a_handler_schedules_a_timer_but_only_in_the_future() {
    let mut model = Model::new();
    model.add::<Zeno>("zeno", ()).unwrap();
    let (_, outcome, events) = events_of(Engine::builder(model), 3.0);
    assert_eq!(ticks(&events, "zeno")[..4], [1.0, 1.5, 1.75, 1.875]);
    assert_error(outcome, ErrorKind::InvalidValue, &["`zeno`", "not in the future"]);
}

#[test]
fn events_allocate_nothing() {
    for (method, step) in methods_and_steps(0.01) {
        let mut model = sampled_control::model().unwrap();
        model.add::<crate::guards::bouncing_ball::Ball>("ball", 0.1).unwrap();
        let mut engine = method.on(model).step(step).build().unwrap();
        assert_eq!(
            allocation_counter::measure(|| _ = engine.advance_to(1.0).unwrap()).count_total,
            0,
            "{method}"
        );
    }
}
