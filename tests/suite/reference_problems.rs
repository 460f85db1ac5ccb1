//! Published problems that are not stiff.

use simobject::nalgebra::Vector2;
use simobject::prelude::*;

use crate::support::*;

type Vec2 = Vector2<f64>;

struct Star {
    vel: Velocity<Vec2>,
    force: Input<Vec2>,
}

impl SimObject for Star {
    type Params = (f64, Vec2, Vec2);

    fn construct((mass, pos, vel): Self::Params, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", pos)?, creator.state("Vel", vel)?);
        let (pos, vel) = creator.pair(pos, vel, mass)?;
        creator.expose(pos)?;
        Ok(Self { vel, force: creator.summed_input("Force")? })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.vel, at.get(self.force));
    }
}

struct Attraction {
    product_of_masses: f64,
    positions: Vec<Input<Vec2>>,
    forces: Vec<Output<Vec2>>,
}

impl SimObject for Attraction {
    type Params = f64;

    fn construct(product_of_masses: f64, creator: &mut Creator) -> Result<Self> {
        let positions = creator.indexed("Pos", 2, |creator, name, _| creator.input(name))?;
        let forces = creator.indexed("Force", 2, |creator, name, _| creator.output(name))?;
        Ok(Self { product_of_masses, positions, forces })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let span = at.get(self.positions[1]) - at.get(self.positions[0]);
        let force = span * (self.product_of_masses / span.norm().powi(3));
        out.set(self.forces[0], force);
        out.set(self.forces[1], -force);
    }
}

/// Mazzia and Magherini, Test Set for Initial Value Problem Solvers, release 2.4, section II.6.
#[test]
fn pleiades_to_seven_digits() -> Result<()> {
    let start = [
        [3.0, 3.0, 0.0, 0.0],
        [3.0, -3.0, 0.0, 0.0],
        [-1.0, 2.0, 0.0, 0.0],
        [-3.0, 0.0, 0.0, -1.25],
        [2.0, 0.0, 0.0, 1.0],
        [-2.0, -4.0, 1.75, 0.0],
        [2.0, 4.0, -1.5, 0.0],
    ];
    let published = [
        [0.3706139143970502, -3.943437585517392, 3.417003806314313, -3.74124496123401],
        [3.237284092057233, -3.27138097397255, 1.354584501625501, 0.377345968575063],
        [-3.222559032418324, 5.225081843456543, -2.590065597810775, 0.9386858869551073],
        [0.659709145577531, -2.59061243497747, 2.025053734714242, 0.3667922227200571],
        [0.3425581707156584, 1.198213693392275, -1.155815100160448, -0.347404635380849],
        [1.562172101400631, -0.2429682344935824, -0.8072988170223021, 2.344915448180937],
        [-0.7003092922212495, 1.09144924042898, 0.595239635420871, -1.947020434263292],
    ];
    let mut model = Model::new();
    for (star, [x, z, u, w]) in (1..).zip(start) {
        model.add::<Star>(
            &format!("star{star}"),
            (f64::from(star), Vec2::new(x, z), Vec2::new(u, w)),
        )?;
        for other in 1..star {
            let pull = format!("pull{other}{star}");
            model.add::<Attraction>(&pull, f64::from(star * other))?;
            for (end, star) in [(1, other), (2, star)] {
                model.connect(&format!("star{star}.Pos"), &format!("{pull}.Pos{end}"))?;
                model.connect(&format!("{pull}.Force{end}"), &format!("star{star}.Force"))?;
            }
        }
    }
    let mut engine = Engine::builder(model).method("dop853").tolerances(1e-12, 1e-12).build()?;
    engine.advance_to(3.0)?;
    for (star, published) in (1..).zip(published) {
        let found =
            [engine.read(format!("star{star}.Pos"))?, engine.read(format!("star{star}.Vel"))?]
                .concat();
        let ratios: Vec<f64> =
            found.iter().zip(published).map(|(found, published)| found / published).collect();
        assert_close(&ratios, &[1.0; 4], 1e-7, star);
    }
    Ok(())
}

/// Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I: the orbit is periodic.
#[test]
fn arenstorf_to_five_digits() -> Result<()> {
    const MOON: f64 = 0.012277471;
    let start = [0.994, 0.0, 0.0, -2.0015851063790824];
    let model = ode(&start, |_, y, dy| {
        let pull = |mass: f64, x: f64| Vec2::new(x, y[1]) * (mass / x.hypot(y[1]).powi(3));
        let gravity = pull(1.0 - MOON, y[0] + MOON) + pull(MOON, y[0] + MOON - 1.0);
        dy.copy_from_slice(&[
            y[2],
            y[3],
            y[0] + 2.0 * y[3] - gravity.x,
            y[1] - 2.0 * y[2] - gravity.y,
        ]);
    });
    let mut engine = Engine::builder(model).method("dop853").tolerances(1e-12, 1e-12).build()?;
    engine.advance_to(17.065216560157964)?;
    assert_close(y(&engine), &start, 1e-5 * start[0], "after one period");
    Ok(())
}
