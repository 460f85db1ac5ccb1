//! Loading a scenario, set-up and a step, from 10,000 to 1,000,000 objects. Ten times the objects
//! should take ten times as long. Arguments choose among the methods.

mod common;

use std::fmt::Write;
use std::time::{Duration, Instant};

use simobject::engine::EngineBuilder;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

const STEPS: u64 = 10;

/// The chain of [`common::chain`], as a file.
fn text(objects: usize) -> Result<String, std::fmt::Error> {
    let [mut parts, mut wires, mut starts] = [(); 3].map(|()| String::new());
    let [stiffness, length, damping] = common::SPRING;
    for index in 0..objects / 2 {
        let (mass, spring) = (format!("mass{index}"), format!("spring{index}"));
        writeln!(parts, r#"<Lib SimObject="Body/Mass" Name="{mass}" Mass="1"/>"#)?;
        write!(parts, r#"<Lib SimObject="Cable/LinearSpring" Name="{spring}" "#)?;
        writeln!(
            parts,
            r#"Stiffness="{stiffness}" RelaxedLength="{length}" Damping="{damping}"/>"#
        )?;
        let mut attach = |mass: &str, end: char| {
            write!(wires, r#"<Connection {spring}.Pos{end}="{mass}.Pos" "#)?;
            writeln!(
                wires,
                r#"{spring}.Vel{end}="{mass}.Vel" {mass}.Force="{spring}.Force{end}"/>"#
            )
        };
        attach(&mass, 'B')?;
        if index > 0 {
            attach(&format!("mass{}", index - 1), 'A')?;
        }
        let [x, y, z] = common::position(index).into();
        writeln!(starts, r#"<InitialCondition {mass}.Pos="{x},{y},{z}"/>"#)?;
    }
    Ok(format!(
        r#"<Contents><OBJECTS>{parts}</OBJECTS>
        <INTERCONNECTIONS><Connection spring0.PosA="0,0,0"/>{wires}</INTERCONNECTIONS>
        <INITIALIZATION>{starts}</INITIALIZATION>
        <INTEGRATION><Engine TOutput="0, 1"/></INTEGRATION></Contents>"#
    ))
}

fn configure(builder: EngineBuilder, method: &str) -> EngineBuilder {
    builder.method(method).step(if method == "hht" { 1e-3 } else { 0.0 })
}

/// The seconds of loading, of set-up and of a step. The first step counts as set-up, since it
/// chooses the pivots.
fn seconds(text: &str, method: &str) -> Result<[f64; 3]> {
    let (start, mut loaded) = (Instant::now(), Duration::ZERO);
    let scenario = Scenario::parse("chain.xml", text)?;
    let run = scenario.prepare_with(&Catalog::stock(), |builder| {
        loaded = start.elapsed();
        configure(builder, method)
    })?;
    let mut engine = run.engine;
    engine.step()?;
    let ready = start.elapsed();
    engine.advance_within(1e6, Budget::new().steps(STEPS))?;
    let step = (start.elapsed() - ready) / STEPS as u32;
    Ok([loaded, ready - loaded, step].map(|time| time.as_secs_f64()))
}

/// What the engine holds in a run, and the most on the way there.
fn bytes_an_object(objects: usize, method: &str) -> [u64; 2] {
    let mut engine = None;
    let counts = allocation_counter::measure(|| {
        let builder = Engine::builder(common::chain(objects / 2, common::SPRING).unwrap());
        engine.insert(configure(builder, method).build().unwrap()).step().unwrap();
    });
    [counts.bytes_current as u64, counts.bytes_max].map(|bytes| bytes / objects as u64)
}

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_wanted = |method: &&str| wanted.is_empty() || wanted.iter().any(|it| it == method);
    println!("| Method | Objects | Loading | Set-up | A step | Bytes an object: held, peak |");
    println!("|---|--:|--:|--:|--:|--:|");
    for method in ["dopri5", "auto", "bdf", "hht"].into_iter().filter(is_wanted) {
        let mut smaller: Option<[f64; 3]> = None;
        for (objects, rounds) in [(10_000, 5), (100_000, 3), (1_000_000, 1)] {
            let text = text(objects).expect("a string takes any text");
            let runs = (0..rounds).map(|_| seconds(&text, method)).collect::<Result<Vec<_>>>()?;
            let medians: [f64; 3] = std::array::from_fn(|phase| {
                let mut times: Vec<f64> = runs.iter().map(|run| run[phase]).collect();
                times.sort_by(f64::total_cmp);
                times[rounds / 2]
            });
            let cells: [String; 3] = std::array::from_fn(|phase| {
                let growth = smaller.map(|old| format!(" ({:.1}x)", medians[phase] / old[phase]));
                format!("{:.2} ms{}", 1e3 * medians[phase], growth.unwrap_or_default())
            });
            let [held, peak] = bytes_an_object(objects, method);
            println!("| {method} | {objects} | {} | {held}, {peak} |", cells.join(" | "));
            smaller = Some(medians);
        }
    }
    Ok(())
}
