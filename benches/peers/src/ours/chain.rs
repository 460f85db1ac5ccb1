//! The chain on a line, with an object for each mass and each spring, as a user would write them.

use std::f64::consts::TAU;

use flat::equations::Chain;
use simobject::library::{Sine, SineParams};
use simobject::prelude::*;

struct Mass {
    vel: Velocity<f64>,
    force: Input<f64>,
}

impl SimObject for Mass {
    type Params = f64;

    fn construct(mass: f64, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", 0.0)?, creator.state("Vel", 0.0)?);
        let (pos, vel) = creator.pair(pos, vel, mass)?;
        creator.expose(pos)?;
        creator.expose(vel)?;
        Ok(Self { vel, force: creator.summed_input("Force")? })
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.vel, at.get(self.force));
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.vel, self.force, 1.0);
        jac.rest_is_zero();
    }
}

/// Each pair of handles is for ends A and B.
struct Spring {
    pos: [Input<f64>; 2],
    vel: [Input<f64>; 2],
    force: [Output<f64>; 2],
    stiffness: f64,
    damping: f64,
}

impl SimObject for Spring {
    type Params = Chain;

    fn construct(Chain { stiffness, damping, .. }: Chain, creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            pos: [creator.input("PosA")?, creator.input("PosB")?],
            vel: [creator.input("VelA")?, creator.input("VelB")?],
            force: [creator.output("ForceA")?, creator.output("ForceB")?],
            stiffness,
            damping,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let between = |[a, b]: [Input<f64>; 2]| at.get(b) - at.get(a);
        let tension = self.stiffness * between(self.pos) + self.damping * between(self.vel);
        out.set(self.force[0], tension);
        out.set(self.force[1], -tension);
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        for (force, sign) in self.force.into_iter().zip([1.0, -1.0]) {
            for ([a, b], slope) in [(self.pos, self.stiffness), (self.vel, self.damping)] {
                jac.add_diagonal(force, a, -sign * slope);
                jac.add_diagonal(force, b, sign * slope);
            }
        }
    }
}

pub fn model(chain: Chain) -> Result<Model> {
    let mut model = Model::new();
    for index in 0..chain.masses {
        let spring = format!("spring{index}");
        model.add::<Mass>(&format!("body{index}"), 1.0)?;
        model.add::<Spring>(&spring, chain)?;
        super::springs::attach(&mut model, &spring, 'B', index)?;
        if index > 0 {
            super::springs::attach(&mut model, &spring, 'A', index - 1)?;
        }
    }
    model.set_input("spring0.PosA", &[0.0])?;
    model.set_input("spring0.VelA", &[0.0])?;
    model.add::<Sine>("drive", SineParams::new(TAU.recip()))?;
    model.connect("drive.Out", &format!("body{}.Force", chain.masses - 1))?;
    Ok(model)
}

pub fn state(engine: &Engine, chain: Chain) -> Result<Vec<f64>> {
    let names = ["Pos", "Vel"]
        .into_iter()
        .flat_map(|state| (0..chain.masses).map(move |index| format!("body{index}.{state}")));
    names.map(|name| Ok(engine.read(name.as_str())?[0])).collect()
}
