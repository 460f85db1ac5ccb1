//! An object of your own, driven from a host loop: a pendulum that is kicked half-way through.

use simobject::prelude::*;

struct Pendulum {
    weight_moment: f64,
    angle: Position<f64>,
    speed: Velocity<f64>,
    torque: Input<f64>,
    energy: Output<f64>,
    inertia: f64,
}

impl SimObject for Pendulum {
    /// The mass and the length.
    type Params = (f64, f64);

    fn construct((mass, length): (f64, f64), creator: &mut Creator) -> Result<Self> {
        let inertia = mass * length * length;
        let (angle, speed) = (creator.state("Angle", 0.0)?, creator.state("Speed", 0.0)?);
        let (angle, speed) = creator.pair(angle, speed, inertia)?;
        let torque = creator.summed_input("Torque")?;
        let energy = creator.group().reads(angle).reads(speed).output("Energy")?;
        Ok(Self { weight_moment: mass * 9.81 * length, angle, speed, torque, energy, inertia })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let kinetic = 0.5 * self.inertia * at.get(self.speed).powi(2);
        out.set(self.energy, kinetic + self.weight_moment * (1.0 - at.get(self.angle).cos()));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let gravity = -self.weight_moment * at.get(self.angle).sin();
        dx.set_force(self.speed, gravity + at.get(self.torque));
    }
}

fn main() -> Result<()> {
    let mut model = Model::new();
    model.add::<Pendulum>("pendulum", (2.0, 1.5))?;
    model.set_initial("pendulum.Angle", &[1.0])?;
    let mut engine = Engine::builder(model).tolerances(1e-9, 1e-9).build()?;

    let torque = engine.signal("pendulum.Torque")?;
    println!("time    angle    energy");
    for frame in 1..=10 {
        engine.set_input(torque, &[if frame == 6 { 8.0 } else { 0.0 }])?;
        engine.advance_to(0.5 * f64::from(frame))?;
        let (angle, energy) =
            (engine.read("pendulum.Angle")?[0], engine.read("pendulum.Energy")?[0]);
        println!("{:4.1} {angle:8.4} {energy:9.5}", engine.time());
    }
    println!("{} steps of {}", engine.stats().steps, engine.method());
    Ok(())
}
