//! The tutorial's crane: a trolley under a PD controller carries a load to a limit switch and back.
//! It writes the page `tutorial.html`, and needs no crate but `simobject`.

use std::path::Path;

use simobject::nalgebra::Vector3;
use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::{Colour, ShapeId};

// Steps 1 and 2: an object and its ports.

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

// Step 3: a unit test.

#[test]
fn the_trolley_obeys_newtons_second_law() -> Result<()> {
    let mut probe = simobject::engine::Probe::of::<Trolley>("trolley", 100.0)?;
    probe.set_state("trolley.Pos", &[1.5])?;
    probe.set_state("trolley.Vel", &[2.0])?;
    probe.set_input("trolley.Force", &[90.0])?;

    // The acceleration is (90 N − 20 N·s/m × 2 m/s) / 100 kg.
    assert_eq!(probe.derivative("trolley.Vel")?, [0.5]);
    assert_eq!(probe.read("trolley.Hook")?, [1.5, 0.0, 0.0]);
    Ok(())
}

// Step 4: a controller.

struct Controller {
    gains: [f64; 2],
    target: Input<f64>,
    pos: Input<f64>,
    vel: Input<f64>,
    force: Output<f64>,
}

impl SimObject for Controller {
    /// The proportional gain in N/m, and the derivative gain in N·s/m.
    type Params = [f64; 2];

    fn construct(gains: [f64; 2], creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            gains,
            target: creator.input("Target")?,
            pos: creator.input("Pos")?,
            vel: creator.input("Vel")?,
            force: creator.output("Force")?,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let [kp, kd] = self.gains;
        let error = at.get(self.target) - at.get(self.pos);
        out.set(self.force, kp * error - kd * at.get(self.vel));
    }
}

fn controlled_trolley() -> Result<Model> {
    let mut model = Model::new();
    model.add::<Trolley>("trolley", 100.0)?;
    model.add::<Controller>("controller", [100.0, 180.0])?;
    model.connect("trolley.Pos", "controller.Pos")?;
    model.connect("trolley.Vel", "controller.Vel")?;
    model.connect("controller.Force", "trolley.Force")?;
    Ok(model)
}

// Step 5: an event.

struct LimitSwitch {
    mark: f64,
    pos: Input<f64>,
    target: Discrete<f64>,
    trips: Guard<f64>,
}

impl SimObject for LimitSwitch {
    /// Where the switch is on the rail, in m.
    type Params = f64;

    fn construct(mark: f64, creator: &mut Creator) -> Result<Self> {
        let target = creator.discrete("Target", 4.0)?;
        creator.expose(target)?;
        let trips = creator.guard("Trips", Crossing::Rising)?;
        Ok(Self { mark, pos: creator.input("Pos")?, target, trips })
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.set(self.trips, at.get(self.pos) - self.mark);
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        at.set(self.target, 0.0);
        Ok(())
    }
}

fn shuttle() -> Result<Model> {
    let mut model = controlled_trolley()?;
    model.add::<LimitSwitch>("switch", 3.0)?;
    model.connect("trolley.Pos", "switch.Pos")?;
    model.connect("switch.Target", "controller.Target")?;
    Ok(model)
}

// Step 6: a joint.

fn crane() -> Result<Model> {
    use simobject::library::{Body3d, Body3dParams, DistanceJoint, DistanceJointParams};

    let mut model = shuttle()?;
    model.add::<Body3d>("load", Body3dParams::new(50.0))?;
    model.add::<DistanceJoint>("rope", DistanceJointParams::new(2.0))?;
    model.connect("trolley.Hook", "rope.PosA")?;
    model.connect("load.Pos", "rope.PosB")?;
    model.set_initial("load.Pos", &[0.0, 0.0, 2.0])?;
    Ok(model)
}

// Step 7: the same model as a scenario.

const SCENARIO: &str = r#"
<Contents>
  <VARIABLES><Variable Name="load" Value="50"/></VARIABLES>
  <OBJECTS>
    <Lib SimObject="Crane/Trolley" Name="trolley" Value="100"/>
    <Lib SimObject="Crane/Controller" Name="controller" Value="100, 180"/>
    <Lib SimObject="Crane/LimitSwitch" Name="switch" Value="3"/>
    <Lib SimObject="Body/3DBody" Name="load" Mass="$load"/>
    <Lib SimObject="Joint/Distance" Name="rope" Length="2"/>
  </OBJECTS>
  <INTERCONNECTIONS>
    <Connection controller.Pos="trolley.Pos" controller.Vel="trolley.Vel"/>
    <Connection trolley.Force="controller.Force"/>
    <Connection switch.Pos="trolley.Pos" controller.Target="switch.Target"/>
    <Connection rope.PosA="trolley.Hook" rope.PosB="load.Pos"/>
  </INTERCONNECTIONS>
  <INITIALIZATION><InitialCondition load.Pos="0, 0, 2"/></INITIALIZATION>
  <INTEGRATION><Engine TOutput="0, 0:0.1:Inf, 40"/></INTEGRATION>
</Contents>"#;

/// Runs the scenario with a load of this mass, and gives the rope's tension at the end.
fn final_tension(load: &str) -> Result<f64> {
    use simobject::scenario::{Catalog, Scenario};

    let mut catalog = Catalog::stock();
    catalog.register::<Trolley>("Crane/Trolley")?;
    catalog.register::<Controller>("Crane/Controller")?;
    catalog.register::<LimitSwitch>("Crane/LimitSwitch")?;

    let mut scenario = Scenario::parse("crane.xml", SCENARIO)?;
    scenario.set("load", load)?;
    let mut run = scenario.prepare(&catalog)?;
    run.engine.advance_to(run.end_time)?;
    Ok(run.engine.read("rope.Reaction")?[0])
}

// Step 8: the viewer.

struct Gantry {
    hook: Input<Vector3<f64>>,
}

impl SimObject for Gantry {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self { hook: creator.input("Hook")? })
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let (cab, scene) = canvas.parts::<ShapeId>();
        scene.add_box([6.0, 0.1, 0.1]).position([2.0, 0.0, 0.0]).colour(Colour::YELLOW);
        *cab = scene.add_box([0.6, 0.4, 0.3]).colour(Colour::RED).id();
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let (cab, scene) = canvas.parts::<ShapeId>();
        scene.edit(*cab).position(at.get(self.hook));
    }
}

/// Runs the crane for 15 s, and writes the run as a page.
fn record(page: &Path) -> Result<Engine> {
    let mut model = crane()?;
    model.add::<Gantry>("gantry", ())?;
    model.connect("trolley.Hook", "gantry.Hook")?;
    let mut engine = Engine::builder(model).build()?;

    let view = View::create(page)?.columns(["trolley.Pos", "switch.Target", "rope.Reaction"]);
    let view = engine.observe(OutputTimes::every(1.0 / 30.0), view)?;
    engine.advance_to(15.0)?;
    engine.remove_observer(view)?.finish()?;
    Ok(engine)
}

fn main() -> Result<()> {
    let tension = final_tension("80")?;
    println!("A load of 80 kg comes to rest with {tension:.1} N in the rope.");
    assert!((tension - 80.0 * 9.81).abs() < 0.01);

    let engine = record(Path::new("tutorial.html"))?;
    println!("Open tutorial.html to see a run of {} steps.", engine.stats().steps);
    Ok(())
}
