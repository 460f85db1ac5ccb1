//! How the cost of output and of events grows with their number, and a rigid link's memory.

mod common;

use std::time::{Duration, Instant};

use common::median_ratio;
use simobject::library::{
    Integrator, JointParams, Relay, RelayParams, Rigid, RigidParams, SphericalJoint, WidthParams,
};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

/// The time of loading and running a scenario of integrators, with a recording.
fn scenario(objects: usize, engine: &str) -> Result<Duration> {
    let object = |index| format!("<Lib SimObject='Math/Integrator' Name='x{index}'/>");
    let wire = |index| format!("<Connection x{index}.In='1'/>");
    let text = format!(
        "<Contents><OBJECTS>{}</OBJECTS><INTERCONNECTIONS>{}</INTERCONNECTIONS>
        <INTEGRATION><Engine {engine}/></INTEGRATION></Contents>",
        (0..objects).map(object).collect::<String>(),
        (0..objects).map(wire).collect::<String>(),
    );
    let clock = Instant::now();
    let mut run = Scenario::parse("growth.xml", &text)?.prepare(&Catalog::stock())?;
    run.engine.observe(run.output_times, Recording::new().columns(run.columns))?;
    run.engine.advance_to(run.end_time)?;
    Ok(clock.elapsed())
}

fn file_output(count: usize) -> Result<Duration> {
    let items: Vec<_> = (0..count).map(|index| format!("object.x{index}:all")).collect();
    scenario(count, &format!("TOutput='0, 1' FileOutput='{}'", items.join(", ")))
}

fn ranges(count: usize) -> Result<Duration> {
    let ranges: String = (0..count).map(|from| format!("{from}:0.1:{}, ", from + 1)).collect();
    scenario(1, &format!("TOutput='0, {ranges}{count}'"))
}

/// It has nothing but a timer, so a step costs the same however many there are.
struct Ticker;

impl SimObject for Ticker {
    type Params = f64;

    fn construct(offset: f64, creator: &mut Creator) -> Result<Self> {
        creator.periodic_timer("Tick", 1.0, offset).map(|_| Self)
    }
}

/// Each timer fires five times, and no two together.
fn timers(count: usize) -> Result<Duration> {
    let mut model = Model::new();
    for index in 0..count {
        model.add::<Ticker>(&format!("ticker{index}"), index as f64 / count as f64)?;
    }
    let (mut engine, clock) = (Engine::builder(model).build()?, Instant::now());
    engine.advance_to(5.0)?;
    Ok(clock.elapsed())
}

/// Relays on one ramp, which switches each of them once if it `rises`.
fn relays(count: usize, rises: bool) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Integrator>("ramp", WidthParams::new(1))?;
    model.set_input("ramp.In", &[f64::from(rises)])?;
    for index in 0..count {
        model.add::<Relay>(&format!("relay{index}"), RelayParams::new(-1.0, 0.5 + index as f64))?;
        model.connect("ramp.Out", &format!("relay{index}.In"))?;
    }
    Engine::builder(model).max_step(1.0).build()
}

/// What an event costs, in steps of the same model without any.
fn steps_an_event(count: usize) -> f64 {
    let time = |rises| {
        let (mut engine, clock) = (relays(count, rises).unwrap(), Instant::now());
        engine.advance_to(count as f64).unwrap();
        let stats = engine.stats();
        clock.elapsed() / if rises { stats.events } else { stats.steps } as u32
    };
    median_ratio(5, || time(true), || time(false))
}

/// What the engine holds for each link of a chain, while it records one `signal`.
fn bytes_a_link(method: &str, signal: &str) -> Result<u64> {
    const LINKS: usize = 1000;
    let run = || {
        let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
        for index in 0..LINKS {
            let (link, joint) = (format!("link{index}"), format!("joint{index}"));
            model.add::<Rigid>(&link, RigidParams::new(1.0, [0.01, 0.1, 0.1]))?;
            model.set_initial(&format!("{link}.Pos"), &[1.0 + index as f64, 0.0, 0.0])?;
            model.add::<SphericalJoint>(&joint, JointParams::new(half, -half))?;
            model.connect(&format!("{link}.Frame"), &format!("{joint}.FrameB"))?;
            if index > 0 {
                model.connect(&format!("link{}.Frame", index - 1), &format!("{joint}.FrameA"))?;
            }
        }
        let mut engine = Engine::builder(model).method(method).step(1e-3).build()?;
        engine.observe(OutputTimes::every(2.5e-3), Recording::new().columns([signal]))?;
        engine.advance_to(0.01).map(|_| engine)
    };
    let mut engine = None;
    let counts = allocation_counter::measure(|| engine = Some(run()));
    engine.transpose().map(|_| counts.bytes_current as u64 / LINKS as u64)
}

fn main() -> Result<()> {
    type Workload = fn(usize) -> Result<Duration>;
    let workloads: [(&str, Workload, usize); 3] = [
        ("objects in `FileOutput`", file_output, 3000),
        ("`TOutput` ranges", ranges, 5000),
        ("timers", timers, 3000),
    ];
    for (name, time, count) in workloads {
        let ratio = median_ratio(7, || time(count).unwrap(), || time(count / 10).unwrap());
        println!("{count} {name} take {:.1?}, {ratio:.1} times as long as a tenth", time(count)?);
    }
    for count in [100, 1000] {
        println!("Among {count} relays, an event costs {:.1} steps", steps_an_event(count));
    }
    for method in ["rk4", "hht"] {
        for signal in ["link0.Pos", "joint0.Reaction"] {
            let bytes = bytes_a_link(method, signal)?;
            println!("Under `{method}`, with `{signal}` recorded, a link takes {bytes} bytes");
        }
    }
    Ok(())
}
