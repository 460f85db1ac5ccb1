//! A gantry crane moves its trolley by 4 m, and its PID controller damps the load's swing.
//! It writes the page `crane.html`.

use simobject::library::{
    Body3d, Body3dParams, DistanceJoint, DistanceJointParams, JointParams, PrismaticJoint, Rigid,
    RigidParams,
};
use simobject::nalgebra::Vector3;
use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::Colour;

type Vec3 = Vector3<f64>;

/// Drives the trolley towards the target, and leans into the swing. Its states are first-order.
struct Pid {
    trolley: Input<Vec3>,
    speed: Input<Vec3>,
    load: Input<Vec3>,
    force: Output<Vec3>,
    /// The target, smoothed, and the integral of the error.
    reference: State<f64>,
    integral: State<f64>,
    target: f64,
}

impl SimObject for Pid {
    type Params = f64;

    fn construct(target: f64, creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            trolley: creator.input("Trolley")?,
            speed: creator.input("Speed")?,
            load: creator.input("Load")?,
            force: creator.output("Force")?,
            reference: creator.state("Reference", 0.0)?,
            integral: creator.state("Integral", 0.0)?,
            target,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (place, swing) = (at.get(self.trolley).x, (at.get(self.load) - at.get(self.trolley)).x);
        let error = at.get(self.reference) - place;
        let force = 900.0 * error + 150.0 * at.get(self.integral) - 1300.0 * at.get(self.speed).x
            + 900.0 * swing;
        out.set(self.force, force * Vec3::x());
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.reference, 0.5 * (self.target - at.get(self.reference)));
        dx.set(self.integral, at.get(self.reference) - at.get(self.trolley).x);
    }
}

/// Scenery: the stock objects draw all that moves.
struct Gantry;

impl SimObject for Gantry {
    type Params = ();

    fn construct((): (), _: &mut Creator) -> Result<Self> {
        Ok(Self)
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let scene = canvas.scene();
        scene.add_box([10.4, 0.4, 0.4]).position([2.0, 0.0, 0.0]).colour(Colour::YELLOW);
        for (x, y) in [(-3.0, -1.5), (-3.0, 1.5), (7.0, -1.5), (7.0, 1.5)] {
            scene
                .add_cylinder(0.12, 0.0)
                .between([x, 0.0, 0.0], [x, y, 6.0])
                .colour(Colour::YELLOW);
        }
        Ok(())
    }
}

/// The model, with its load swung out.
pub fn crane() -> Result<Model> {
    let mut model = Model::new();
    model.add::<Rigid>("trolley", RigidParams::new(300.0, [50.0; 3]))?;
    model.add::<PrismaticJoint>("rail", JointParams::default().axis_a(Vec3::x()))?;
    model.add::<Body3d>("load", Body3dParams::new(200.0))?;
    model.add::<DistanceJoint>("rope", DistanceJointParams::new(5.0))?;
    model.add::<Pid>("pid", 4.0)?;
    model.add::<Gantry>("gantry", ())?;
    for (output, input) in [
        ("trolley.Frame", "rail.FrameB"),
        ("trolley.Pos", "rope.PosA"),
        ("load.Pos", "rope.PosB"),
        ("trolley.Pos", "pid.Trolley"),
        ("trolley.Vel", "pid.Speed"),
        ("load.Pos", "pid.Load"),
        ("pid.Force", "trolley.Force"),
    ] {
        model.connect(output, input)?;
    }
    model.set_initial("load.Pos", &[-1.4, 0.0, 4.8])?;
    Ok(model)
}

fn main() -> Result<()> {
    let mut engine = Engine::builder(crane()?).method("hht").step(0.01).build()?;
    let view = View::create("crane.html")?.columns(["trolley.Pos", "load.Vel", "rope.Reaction"]);
    engine.observe(OutputTimes::every(1.0 / 30.0), view)?;
    println!("time s  trolley m  swing m  tension N");
    for second in (0..=30).step_by(2) {
        engine.advance_to(f64::from(second))?;
        let (trolley, load) = (engine.read("trolley.Pos")?[0], engine.read("load.Pos")?[0]);
        println!(
            "{second:6} {trolley:10.3} {:8.3} {:10.1}",
            load - trolley,
            engine.read("rope.Reaction")?[0]
        );
    }
    Ok(())
}
