//! What turns the wind into a force.

use serde::Deserialize;
use simobject::prelude::*;

use super::Vec3;

/// The parameters of a [`Drag`].
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DragParams {
    /// Half the air's density times the drag area, in kg/m.
    pub coefficient: f64,
}

/// Quadratic drag, the same from every side.
pub struct Drag {
    coefficient: f64,
    wind: Input<Vec3>,
    vel: Input<Vec3>,
    force: Output<Vec3>,
}

impl SimObject for Drag {
    type Params = DragParams;

    fn construct(DragParams { coefficient }: DragParams, creator: &mut Creator) -> Result<Self> {
        if coefficient < 0.0 {
            return Err(Error::parameter("Coefficient", "must not be negative"));
        }
        let (wind, vel) = (creator.input("Wind")?, creator.input("Vel")?);
        Ok(Self { coefficient, wind, vel, force: creator.output("Force")? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let flow = at.get(self.wind) - at.get(self.vel);
        out.set(self.force, self.coefficient * flow.norm() * flow);
    }
}
