//! The order of the hooks, memory, shared resources, and rejecting or failing.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use simobject::library::{Clock, Integrator, WidthParams};
use simobject::prelude::*;

use crate::support::*;

type Log = Arc<Mutex<Vec<(char, f64)>>>;

/// Logs every hook, and rejects its first trial point past t = 0.25.
struct Spy {
    log: Log,
    y: State<f64>,
    out: Output<f64>,
}

impl Spy {
    fn note(&self, hook: char, time: f64) -> Result<()> {
        self.log.lock().unwrap().push((hook, time));
        Ok(())
    }
}

impl SimObject for Spy {
    type Params = Log;

    fn construct(log: Log, creator: &mut Creator) -> Result<Self> {
        let spy = Self { log, y: creator.state("Y", 0.0)?, out: creator.output("Out")? };
        creator.leave_unset(spy.y)?;
        spy.note('C', 0.0).map(|()| spy)
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        assert_eq!(setup.name(), "spy");
        self.note('S', setup.start_time())
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        initial.set(self.y, 1.0)?;
        self.note('I', initial.start_time())
    }

    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()> {
        assert_eq!(setup.get(self.y), 1.0);
        self.note('F', setup.start_time())
    }

    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        self.note('P', at.time())
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.out, 1.0);
        self.note('o', at.time()).unwrap();
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let is_first =
            at.time() > 0.25 && !self.log.lock().unwrap().iter().any(|(hook, _)| *hook == 'x');
        self.note(if is_first { 'x' } else { 'd' }, at.time()).unwrap();
        dx.set(self.y, -at.get(self.y));
        if is_first {
            dx.reject("once");
        }
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        self.note('A', at.time())
    }
}

fn spy_on(method: Method, step: f64) -> (Engine, Vec<(char, f64)>) {
    let (log, mut model) = (Log::default(), Model::new());
    model.add::<Spy>("spy", log.clone()).unwrap();
    let mut engine = method.on(model).step(step).build().unwrap();
    engine.advance_to(0.5).unwrap();
    let log = log.lock().unwrap().clone();
    (engine, log)
}

#[test]
fn euler_calls_exactly_these_hooks() {
    let (_, log) = spy_on(Method { name: "euler", order: 1 }, 0.25);
    let hooks: String = log.iter().map(|(hook, _)| *hook).collect();
    // Set-up and the start; a step; a step that is rejected and halved; its other half.
    assert_eq!(hooks, ["CSIFod", "PodA", "PoxodA", "PodA"].concat());
    let ends: Vec<f64> =
        log.iter().filter(|(hook, _)| *hook == 'A').map(|(_, time)| *time).collect();
    assert_eq!(ends, [0.25, 0.375, 0.5]);
}

#[test]
fn every_stepper_calls_the_step_hooks_once_a_step_despite_rejections() {
    for (method, step) in methods_and_steps(0.1) {
        let (engine, log) = spy_on(method, step);
        let (stats, outer) = (engine.stats(), log.iter().filter(|(hook, _)| hook.is_uppercase()));
        let hooks: String = outer.clone().map(|(hook, _)| *hook).collect();
        assert_eq!(hooks, format!("CSIF{}", "PA".repeat(stats.steps as usize)), "{method}");
        assert!(stats.rejected_steps >= 1, "{method}");
        // Each step starts where the last ended, and its trial points do not lie before it.
        let mut now = 0.0;
        for &(hook, time) in &log {
            assert!(
                if hook == 'P' { time == now } else { time >= now },
                "{method}: {hook} at {time}"
            );
            now = if hook == 'A' { time } else { now };
        }
        assert_eq!(now, 0.5);
    }
}

/// y' = n and Out = n, where n counts the calls of the two step hooks.
struct Counter {
    calls: Memory<f64>,
    y: State<f64>,
    out: Output<f64>,
}

impl SimObject for Counter {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            calls: creator.memory("Calls", 0.0)?,
            y: creator.state("Y", 0.0)?,
            out: creator.output("Out")?,
        })
    }

    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        *at.memory_mut(self.calls) += 1.0;
        Ok(())
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.out, *at.memory(self.calls));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.y, *at.memory(self.calls));
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        self.pre_ode(at)
    }
}

#[test]
fn nothing_cached_survives_a_write_to_memory() {
    for method in methods().filter(|method| !stepper(method.name).capabilities().is_multistep) {
        let mut model = Model::new();
        model.add::<Counter>("counter", ()).unwrap();
        let mut engine = method.on(model).step(1.0).build().unwrap();
        engine.advance_to(3.0).unwrap();
        assert_close(engine.read("counter.Y").unwrap(), &[1.0 + 3.0 + 5.0], 1e-12, method);
        // Inside the last step, the memory is as it was then.
        assert_eq!(engine.read_at(2.5, "counter.Out").unwrap(), [5.0]);
        assert_close(engine.read_at(2.5, "counter.Y").unwrap(), &[6.5], 1e-11, method);
        assert_eq!(engine.read("counter.Out").unwrap(), [6.0]);
    }
}

trait Wind: Send + Sync {
    fn speed(&self) -> f64;
}

#[derive(Clone, Serialize, Deserialize)]
struct Gust(f64);

impl Wind for Gust {
    fn speed(&self) -> f64 {
        self.0
    }
}

/// Publishes a wind that doubles with each step, and a constant density.
struct Weather(Memory<Gust>);

impl SimObject for Weather {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let gust = creator.memory("Gust", Gust(3.0))?;
        creator.publish_memory::<_, dyn Wind>("wind", gust, |gust| gust)?;
        creator.publish("density", Arc::new(1.25_f64));
        Ok(Self(gust))
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        at.memory_mut(self.0).0 *= 2.0;
        Ok(())
    }
}

struct Vane {
    wanted: &'static str,
    wind: Option<Resource<dyn Wind>>,
    speed: Output<f64>,
}

impl SimObject for Vane {
    type Params = &'static str;

    fn construct(wanted: &'static str, creator: &mut Creator) -> Result<Self> {
        Ok(Self { wanted, wind: None, speed: creator.output("Speed")? })
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        self.wind = Some(setup.fetch(self.wanted)?);
        assert_eq!(*setup.resource(setup.fetch::<f64>("density")?), 1.25);
        assert!(setup.fetch_optional::<f64>("tide")?.is_none());
        Ok(())
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.speed, at.resource(self.wind.unwrap()).speed());
    }
}

fn windy(wanted: &'static str) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Vane>("vane", wanted)?;
    model.add::<Weather>("weather", ())?;
    model.add::<simobject::library::LowPass>(
        "filter",
        simobject::library::LowPassParams::new(0.0),
    )?;
    model.connect("vane.Speed", "filter.In")?;
    Engine::builder(model).step(1.0).build()
}

#[test]
fn a_resource_serves_initial_conditions_and_follows_its_publisher() {
    let mut engine = windy("wind").unwrap();
    assert_eq!(engine.read("filter.Out").unwrap(), [3.0]);
    engine.advance_to(2.0).unwrap();
    assert_eq!(engine.read("vane.Speed").unwrap(), [12.0]);
    engine.reset().unwrap();
    assert_eq!(engine.read("vane.Speed").unwrap(), [3.0]);
}

#[test]
fn resource_errors_name_both_sides() {
    assert_error(
        windy("wnid"),
        ErrorKind::Resource,
        &["`vane` (Vane)", "`wnid`", "did you mean `wind`"],
    );
    assert_error(windy("density"), ErrorKind::Resource, &["`vane`", "`weather`", "Wind", "`f64`"]);
    let mut model = Model::new();
    model.add::<Weather>("first", ()).unwrap();
    assert_error(
        model.add::<Weather>("second", ()),
        ErrorKind::DuplicateName,
        &["`first`", "`second`", "`wind`"],
    );
}

/// Rises at a rate of 1, and refuses to pass a level.
struct Capped {
    y: State<f64>,
    cap: f64,
    fails: bool,
}

impl SimObject for Capped {
    type Params = (f64, bool);

    fn construct((start, fails): (f64, bool), creator: &mut Creator) -> Result<Self> {
        Ok(Self { y: creator.state("Y", start)?, cap: start + 1.0, fails })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        match (at.get(self.y) > self.cap, self.fails) {
            (false, _) => dx.set(self.y, 1.0),
            (true, false) => dx.reject("the drum is full"),
            (true, true) => dx.fail("the rope broke"),
        }
    }
}

#[test]
fn a_wall_of_rejections_ends_the_run_there_with_the_reason() {
    // From 1e6, steps that are too short to move the state still move the time.
    for ((method, step), start) in
        methods_and_steps(0.3).flat_map(|case| [(case, 0.0), (case, 1e6)])
    {
        let mut model = Model::new();
        model.add::<Capped>("drum", (start, false)).unwrap();
        let mut engine = method.on(model).step(step).build().unwrap();
        assert_error(
            engine.advance_to(2.0),
            ErrorKind::Rejected,
            &["`drum` (Capped)", "the drum is full"],
        );
        assert_close(&[engine.time()], &[1.0], 1e-5, method);
        assert!(engine.read("drum.Y").unwrap()[0] <= start + 1.0, "{method}");
        assert!(engine.stats().evaluations < 100_000, "{method}");
    }
}

#[test]
fn a_failed_run_keeps_its_state_and_can_be_repaired() {
    let mut model = Model::new();
    model.add::<Capped>("rope", (0.0, true)).unwrap();
    let mut engine = Engine::builder(model).step(0.3).build().unwrap();
    assert_error(
        engine.advance_to(2.0),
        ErrorKind::ObjectFailed,
        &["at t = 0.8", "`rope`", "the rope broke"],
    );
    assert_close(engine.read("rope.Y").unwrap(), &[0.9], 1e-15, "the last accepted state");
    engine.set_state("rope.Y", &[-5.0]).unwrap();
    engine.advance_to(2.0).unwrap();
    assert_close(engine.read("rope.Y").unwrap(), &[-3.9], 1e-14, "after the repair");
}

#[test]
fn a_model_without_step_hooks_takes_only_its_stages() {
    let mut model = Model::new();
    model.add::<Clock>("clock", ()).unwrap();
    model.add::<Integrator>("area", WidthParams::new(1)).unwrap();
    model.connect("clock.SimTime", "area.In").unwrap();
    let mut engine = Engine::builder(model).method("dopri5").step(0.1).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert_eq!(engine.stats().evaluations, 1 + 10 * 6);
    assert_eq!(engine.last_step_stats().evaluations, 6);
}

#[cfg(debug_assertions)]
#[test]
fn a_debug_build_reports_another_objects_handle() {
    struct Thief(State<f64>);
    impl SimObject for Thief {
        type Params = Arc<Mutex<Option<State<f64>>>>;

        fn construct(loot: Self::Params, creator: &mut Creator) -> Result<Self> {
            Ok(Self(*loot.lock().unwrap().get_or_insert(creator.state("Y", 0.0)?)))
        }

        fn ode(&self, _: &Point, dx: &mut Derivatives) {
            dx.set(self.0, 1.0);
        }
    }
    let (loot, mut model) = (Arc::default(), Model::new());
    model.add::<Thief>("owner", Arc::clone(&loot)).unwrap();
    model.add::<Thief>("thief", loot).unwrap();
    assert_error(Engine::builder(model).build(), ErrorKind::ForeignHandle, &["`thief`"]);
}
