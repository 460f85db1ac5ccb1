use simobject::nalgebra::Vector3;
use simobject::prelude::*;

/// The rolling resistance, in N·s/m.
const DRAG: f64 = 20.0;

struct Trolley {
    pos: Position<f64>,
    vel: Velocity<f64>,
    force: Input<f64>,
    hook: Output<Vector3<f64>>,
}

impl SimObject for Trolley {
    /// The mass, in kg.
    type Params = f64;

    fn construct(mass: f64, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", 0.0)?, creator.state("Vel", 0.0)?);
        let (pos, vel) = creator.pair(pos, vel, mass)?;
        creator.expose(pos)?;
        creator.expose(vel)?;
        let force = creator.summed_input("Force")?;
        let hook = creator.group().reads(pos).output("Hook")?;
        Ok(Self { pos, vel, force, hook })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.hook, Vector3::new(at.get(self.pos), 0.0, 0.0));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.vel, at.get(self.force) - DRAG * at.get(self.vel));
    }
}
