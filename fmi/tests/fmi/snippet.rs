use std::path::Path;

use simobject::prelude::*;
use simobject_fmi::{Export, Fmu, FmuLibrary, FmuParams, Version};

/// Exports `bungee.xml`, runs the FMU with a softer cord, and gives the load's depth after 5 s.
fn export_and_run(scenario: &Path, fmu: &Path) -> Result<f64> {
    Export::new(&FmuLibrary::STOCK, Version::Fmi3).write(scenario, fmu)?;

    let mut model = Model::new();
    model.add::<Fmu>("jump", FmuParams::new(fmu).step(0.1).parameter("k", 250.0))?;
    let mut engine = Engine::builder(model).build()?;
    engine.advance_to(5.0)?;
    Ok(engine.read("jump.load_Pos")?[2])
}
