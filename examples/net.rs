//! A net of 1,000 knots hangs from its head rope in a current and waves, for a minute.
//!
//! Each knot is a stock buoy and each twine a stock spring, so the net draws itself.

use simobject::library::{Buoy, BuoyParams, LinearSpring, LinearSpringParams, Sea, SeaParams};
use simobject::nalgebra::Vector3;
use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::Colour;

const ROWS: usize = 20;
const COLUMNS: usize = 50;

fn knot(row: usize, column: usize) -> String {
    format!("knot{row}_{column}")
}

/// Adds a twine of 1 m whose end B is on a knot.
fn add_twine(model: &mut Model, twine: &str, knot: &str) -> Result<()> {
    model.add::<LinearSpring>(twine, LinearSpringParams::new(4000.0, 1.0))?;
    model.connect(&format!("{knot}.Pos"), &format!("{twine}.PosB"))?;
    model.connect(&format!("{twine}.ForceB"), &format!("{knot}.Force"))
}

fn tie_end_a(model: &mut Model, twine: &str, knot: &str) -> Result<()> {
    model.connect(&format!("{knot}.Pos"), &format!("{twine}.PosA"))?;
    model.connect(&format!("{twine}.ForceA"), &format!("{knot}.Force"))
}

fn model() -> Result<Model> {
    let mut model = Model::new();
    let sea = SeaParams::new().current(Vector3::new(0.0, -0.4, 0.0)).wave(1.6, 5.0, -0.7, 0.0);
    model.add::<Sea>("sea", sea)?;
    for (row, column) in (0..ROWS).flat_map(|row| (0..COLUMNS).map(move |column| (row, column))) {
        let (name, is_sinker) = (knot(row, column), row == ROWS - 1);
        let params = BuoyParams::new(if is_sinker { 9.0 } else { 4.5 }, 0.1);
        model.add::<Buoy>(&name, params)?;
        model.set_colour(&name, if is_sinker { Colour::YELLOW } else { Colour::ORANGE })?;
        model.set_initial(&format!("{name}.Pos"), &[column as f64, 0.0, row as f64 + 2.0])?;

        let (down, along) = (format!("down{row}_{column}"), format!("along{row}_{column}"));
        add_twine(&mut model, &down, &name)?;
        match row {
            0 => model.set_input(&format!("{down}.PosA"), &[column as f64, 0.0, 1.0])?,
            _ => tie_end_a(&mut model, &down, &knot(row - 1, column))?,
        }
        if column > 0 {
            add_twine(&mut model, &along, &name)?;
            tie_end_a(&mut model, &along, &knot(row, column - 1))?;
        }
    }
    Ok(model)
}

fn main() -> Result<()> {
    let mut engine = Engine::builder(model()?).method("rk4").step(0.02).build()?;
    let view =
        View::create("net.html")?.title("A net").columns(["down0_25.ForceA", "knot19_25.Vel"]);
    let view = engine.observe(OutputTimes::every(1.0 / 30.0), view)?;
    engine.advance_to(60.0)?;
    engine.remove_observer(view)?.finish()?;
    println!("Wrote net.html: {:.1} MB", std::fs::metadata("net.html")?.len() as f64 / 1e6);
    Ok(())
}
