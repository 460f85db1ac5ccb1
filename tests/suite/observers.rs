//! Output times, CSV, recordings and stopping.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use simobject::library::{Body3d, Body3dParams};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

use crate::support::*;

fn ramp() -> Model {
    ode(&[0.0, 1e-7], |_, _, dy| dy[0] = 1.0)
}

#[test]
fn each_time_is_sampled_once_across_advances() {
    let mut engine = Engine::builder(ramp()).build().unwrap();
    let times = OutputTimes::at([0.1 + 0.2, 0.25, 0.25, -1.0]).and_range(0.0, 0.1, 0.4).and_range(
        0.4,
        0.3,
        f64::INFINITY,
    );
    let recording = engine.observe(times, Recording::new()).unwrap();
    for target in [0.0, 0.3, 0.3, 0.55, 1.0] {
        engine.advance_to(target).unwrap();
    }
    assert_eq!(
        engine.observer(recording).unwrap().times(),
        [0.0, 0.1, 0.2, 0.25, 0.1 + 0.2, 0.4, 0.7, 1.0]
    );

    engine.reset().unwrap();
    engine.advance_to(0.1).unwrap();
    assert_eq!(engine.remove_observer(recording).unwrap().times(), [0.0, 0.1]);
    assert_error(engine.observer(recording), ErrorKind::ForeignHandle, &["not attached"]);
    assert_error(
        engine.observe(OutputTimes::every(0.0), Recording::new()),
        ErrorKind::InvalidSetting,
        &["period"],
    );
    let unknown = engine.observe(OutputTimes::each_step(), Recording::new().columns(["ode.y"]));
    assert_error(unknown, ErrorKind::UnknownName, &["did you mean `Y`"]);
}

#[test]
fn a_stop_ends_the_advance_at_its_sample_and_loses_no_row() {
    for (method, step) in methods_and_steps(1.0) {
        let mut engine = method.on(ramp()).step(step).build().unwrap();
        let stop =
            |sample: &Sample| Ok(if sample.time() == 1.25 { Flow::Stop } else { Flow::Continue });
        engine.observe(OutputTimes::every(0.25), stop).unwrap();
        let recording = engine.observe(OutputTimes::every(0.25), Recording::new()).unwrap();
        assert_eq!((engine.advance_to(3.0).unwrap(), engine.time()), (Outcome::Stopped, 1.25));
        assert_close(&y(&engine)[..1], &[1.25], 1e-12, method);
        assert_eq!(engine.observer(recording).unwrap().times().len(), 6);

        assert_eq!(engine.advance_to(3.0).unwrap(), Outcome::Reached);
        let expected: Vec<f64> = (0..=12).map(|quarters| f64::from(quarters) / 4.0).collect();
        assert_close(
            &engine.observer(recording).unwrap().series("ode.Y", 0).unwrap(),
            &expected,
            1e-12,
            method,
        );
    }
}

#[test]
fn csv_numbers_read_back_exactly_and_a_failed_run_keeps_its_rows() {
    let model =
        ode(&[1.0, 1e-300], |t, y, dy| dy[0] = if t > 0.55 { f64::NAN } else { y[0] / 3.0 });
    let mut engine = Engine::builder(model).build().unwrap();
    let csv = engine.observe(OutputTimes::every(0.1), Csv::new(Vec::new())).unwrap();
    let recording = engine.observe(OutputTimes::every(0.1), Recording::new()).unwrap();
    assert_error(engine.advance_to(1.0), ErrorKind::NotFinite, &[]);

    let text =
        String::from_utf8(engine.remove_observer(csv).unwrap().into_inner().unwrap()).unwrap();
    assert!(text.starts_with("Time,ode.Y[0],ode.Y[1]\n0,1,1e-300\n0.1,"), "{text}");
    let column: Vec<f64> =
        text.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse().unwrap()).collect();
    assert_eq!(column.len(), 6);
    assert_eq!(column, engine.observer(recording).unwrap().series("ode.Y", 0).unwrap());
}

#[test]
fn a_full_disk_is_an_error() {
    let mut engine = Engine::builder(ramp()).build().unwrap();
    let small_disk = std::io::Cursor::new([0_u8; 40]);
    engine.observe(OutputTimes::every(0.1), Csv::new(small_disk)).unwrap();
    assert_error(engine.advance_to(1.0), ErrorKind::Io, &["cannot write"]);
}

/// Drains towards a small level, and has no output below 0 or at t = 7.
struct Sump {
    level: State<f64>,
    out: Output<f64>,
}

impl SimObject for Sump {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self { level: creator.state("Level", 1.0)?, out: creator.output("Out")? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.out, at.time());
        if at.get(self.level) < 0.0 || at.time() == 7.0 {
            out.reject("undefined");
        }
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.level, 0.01 * (1.1 + at.time().sin()) - at.get(self.level).sqrt());
    }
}

#[test]
fn dense_output_that_strays_does_not_fail_the_run_and_an_impossible_row_is_left_out() {
    for method in adaptive_methods() {
        let mut model = Model::new();
        model.add::<Sump>("sump", ()).unwrap();
        let mut engine = method.on(model).tolerances(1e-3, 1e-6).build().unwrap();
        let recording = engine.observe(OutputTimes::every(0.01), Recording::new()).unwrap();
        assert_error(engine.advance_to(20.0), ErrorKind::Rejected, &["at t = 7 "]);
        engine.advance_to(20.0).unwrap();
        let recording = engine.observer(recording).unwrap();
        assert_eq!(recording.times().len(), 2000, "{method}");
        assert_eq!(recording.series("sump.Out", 0).unwrap(), recording.times(), "{method}");
    }
}

#[test]
fn a_stop_is_the_end_of_a_step_for_those_who_watch_each() {
    let mut engine = Engine::builder(ramp()).step(1.0).build().unwrap();
    let steps = engine.observe(OutputTimes::each_step(), Recording::new()).unwrap();
    let both = engine
        .observe(OutputTimes::each_step().and_range(0.5, 1.0, 9.0), Recording::new())
        .unwrap();
    engine.observe(OutputTimes::at([1.5, 3.0]), |_: &Sample| Ok(Flow::Stop)).unwrap();
    engine.advance_to(9.0).unwrap();
    assert_eq!(engine.observer(steps).unwrap().times(), [0.0, 1.0, 1.5]);
    engine.advance_to(9.0).unwrap();
    assert_eq!(engine.observer(both).unwrap().times(), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0]);
    assert_eq!(engine.last_step(), 2.0..=3.0);
}

/// y′ = `In`, with an output 2y on demand, whose computations it counts.
struct Doubler {
    y: State<f64>,
    input: Input<f64>,
    output: Output<f64>,
    count: Arc<AtomicU64>,
}

impl SimObject for Doubler {
    type Params = Arc<AtomicU64>;

    fn construct(count: Arc<AtomicU64>, creator: &mut Creator) -> Result<Self> {
        let (y, input) = (creator.state("Y", 1.0)?, creator.input("In")?);
        let output = creator.group().reads(y).output("Out")?;
        creator.set_on_demand(output).map(|()| Self { y, input, output, count })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        self.count.fetch_add(1, Ordering::Relaxed);
        out.set(self.output, 2.0 * at.get(self.y));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.y, at.get(self.input));
    }
}

#[test]
fn an_output_on_demand_is_left_out_only_where_nothing_reads_it() -> Result<()> {
    for (method, is_fed_back) in adaptive_methods().flat_map(|it| [(it, false), (it, true)]) {
        let (mut model, count) = (Model::new(), Arc::new(AtomicU64::new(0)));
        model.add::<Doubler>("a", count.clone())?;
        match is_fed_back {
            true => model.connect("a.Out", "a.In")?,
            false => model.set_input("a.In", &[3.0])?,
        }
        let mut engine = method.on(model).max_step(0.01).build()?;
        let recording = engine.observe(OutputTimes::every(0.125), Recording::new())?;
        engine.advance_to(1.0)?;
        let rows = engine.observer(recording)?;
        let exact = |t: &f64| 2.0 * if is_fed_back { (2.0 * t).exp() } else { 1.0 + 3.0 * t };
        let expected: Vec<f64> = rows.times().iter().map(exact).collect();
        assert_close(&rows.series("a.Out", 0)?, &expected, 0.02, method);
        if engine.method() == "dopri5" {
            let is_saved = 3 * count.load(Ordering::Relaxed) < engine.stats().evaluations;
            assert_eq!(is_saved, !is_fed_back);
        }
    }
    Ok(())
}

/// A level guide for a point mass, which counts the times that its reaction is computed.
struct Guide {
    pos: Input<Vector3<f64>>,
    level: Constraint<f64>,
    reaction: Output<f64>,
    count: Arc<AtomicUsize>,
}

impl SimObject for Guide {
    type Params = Arc<AtomicUsize>;

    fn construct(count: Arc<AtomicUsize>, creator: &mut Creator) -> Result<Self> {
        let pos = creator.input("Pos")?;
        let level = creator.group().reads(pos).constraint("Level", Level::Position)?;
        Ok(Self { pos, level, reaction: creator.group().reads(level).output("Reaction")?, count })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if out.wants(self.level) {
            return out.set(self.level, at.get(self.pos).z);
        }
        self.count.fetch_add(1, Ordering::Relaxed);
        out.set(self.reaction, at.get(self.level));
    }
}

#[test]
fn a_row_solves_the_constraints_only_if_it_has_a_reaction() -> Result<()> {
    for method in ["auto", "hht"] {
        let run = |columns: &[&str]| -> Result<(usize, Recording)> {
            let (mut model, count) = (Model::new(), Arc::new(AtomicUsize::new(0)));
            model.add::<Body3d>(
                "bob",
                Body3dParams::new(2.0).gravity(Vector3::new(1.0, 0.0, 10.0)),
            )?;
            model.add::<Guide>("guide", count.clone())?;
            model.connect("bob.Pos", "guide.Pos")?;
            let mut engine = Engine::builder(model).method(method).step(0.25).build()?;
            let times = OutputTimes::every(if columns.is_empty() { 10.0 } else { 0.01 });
            let recording = engine.observe(times, Recording::new().columns(columns.to_vec()))?;
            engine.advance_to(1.0)?;
            let solves = count.load(Ordering::Relaxed);
            assert_close(engine.read_at(0.9, "guide.Reaction")?, &[-20.0], 1e-6, method);
            Ok((solves, engine.remove_observer(recording)?))
        };
        let [(unobserved, _), (with_positions, _), (with_reactions, rows)] =
            [run(&[])?, run(&["bob.Pos"])?, run(&["bob.Pos", "guide.Reaction"])?];
        assert_eq!(with_positions, unobserved, "{method}");
        assert!(with_reactions >= unobserved + 96, "{method}");
        assert_close(&rows.series("guide.Reaction", 0)?, &[-20.0; 101], 1e-6, method);
    }
    Ok(())
}
