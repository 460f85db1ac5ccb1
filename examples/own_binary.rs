//! The whole command line, with a type of your own in the catalog:
//!
//!     cargo run --features cli --example own_binary -- describe Fluid/Drag

use std::process::ExitCode;

use serde::Deserialize;
use simobject::cli::Program;
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::scenario::Catalog;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DragParams {
    coefficient: f64,
}

struct Drag {
    coefficient: f64,
    vel: Input<Vector3<f64>>,
    force: Output<Vector3<f64>>,
}

impl SimObject for Drag {
    type Params = DragParams;

    fn construct(DragParams { coefficient }: DragParams, creator: &mut Creator) -> Result<Self> {
        if coefficient < 0.0 {
            return Err(Error::parameter("Coefficient", "must not be negative"));
        }
        Ok(Self { coefficient, vel: creator.input("Vel")?, force: creator.output("Force")? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let vel = at.get(self.vel);
        out.set(self.force, -self.coefficient * vel.norm() * vel);
    }
}

fn main() -> Result<ExitCode> {
    let mut catalog = Catalog::stock();
    catalog
        .register::<Drag>("Fluid/Drag")?
        .about("Quadratic drag.")
        .parameter("Coefficient", "in kg/m");
    Ok(Program::new(&catalog).version("own_binary", env!("CARGO_PKG_VERSION")).main())
}
