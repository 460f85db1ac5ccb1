//! Singular positions, extreme masses, far origins and many turns: right answers at an even cost.

use simobject::engine::EngineBuilder;
use simobject::library::{LowPass, LowPassParams};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Run, Scenario};

use crate::hht::links;
use crate::inline::{Inline, rows};
use crate::support::*;

const GENERAL: [&str; 8] =
    ["auto", "radau5", "radau9", "rodas", "esdirk", "bdf", "dopri5", "dop853"];

fn prepare(name: &str, adjust: impl FnOnce(EngineBuilder) -> EngineBuilder) -> Result<Run> {
    let path = format!("{}/tests/fixtures/mechanisms/{name}.xml", env!("CARGO_MANIFEST_DIR"));
    Scenario::load(path)?.prepare_with(&Catalog::stock(), adjust)
}

fn finish(name: &str, method: &str, tolerance: f64) -> Result<Engine> {
    let mut run =
        prepare(name, |builder| builder.method(method).tolerances(tolerance, 0.01 * tolerance))?;
    run.engine.advance_to(run.end_time).map_err(|error| error.with_help(method))?;
    Ok(run.engine)
}

/// The references are from SciPy, in minimal coordinates.
#[test]
fn benchmark_mechanisms_end_where_they_should() -> Result<()> {
    for method in ["auto", "radau9", "bdf"] {
        let engine = finish("parallelogram", method, 1e-9)?;
        assert_close(&engine.read("c.Pos")?[..2], &[1.369948, 0.929052], 1e-4, method);
    }
    for method in ["auto", "radau9"] {
        let engine = finish("four_bar", method, 1e-9)?;
        assert_close(&engine.read("b0.Pos")?[..2], &[0.164229056, 0.472259269], 1e-6, method);
    }
    let multistep = finish("four_bar", "bdf", 1e-9)?;
    assert_close(&multistep.read("b0.Pos")?[..2], &[0.164229056, 0.472259269], 1e-4, "bdf");
    for method in ["auto", "radau5"] {
        assert_close(
            &finish("flyball", method, 1e-9)?.read("b1.Pos")?[1..2],
            &[0.6196229],
            1e-6,
            method,
        );
    }
    Ok(())
}

#[test]
fn three_more_digits_cost_at_most_five_times_the_work() -> Result<()> {
    for name in ["flyball", "four_bar", "parallelogram", "stiff_hinge", "mass_ratio"] {
        let [loose, tight] =
            [finish(name, "auto", 1e-6)?.stats(), finish(name, "auto", 1e-9)?.stats()];
        assert!(tight.evaluations <= 5 * loose.evaluations, "{name}: {loose:?} and {tight:?}");
    }
    Ok(())
}

/// On its own branch the coupler stays level, whatever the method's error in the angle.
#[test]
fn every_method_passes_a_singular_position() -> Result<()> {
    for (method, step) in
        methods_and_steps(2e-3).filter(|(method, step)| method.order > 1 || *step > 0.0)
    {
        let mut run = prepare("parallelogram", |builder| {
            builder.method("rk4").stepper(stepper(method.name)).step(step)
        })?;
        let context = format!("{method}, step {step}");
        let turns = rows(&mut run.engine, ("c.Quater", 3), 3.0)
            .map_err(|error| error.with_help(&context))?;
        turns.iter().for_each(|&(time, turn)| {
            assert_close(&[turn], &[0.0], 1e-3, format!("{context}, {time}"))
        });
    }
    Ok(())
}

/// It is a pendulum with 1.1 q″ = −9.81 sin q.
#[test]
fn a_mass_ratio_of_1e11_parts_no_joint() -> Result<()> {
    for method in GENERAL.into_iter().chain(["hht"]) {
        let mut run = prepare("mass_ratio", |builder| builder.method(method))?;
        let recording = run.engine.observe(OutputTimes::every(0.01), Recording::new())?;
        run.engine.advance_to(0.4).map_err(|error| error.with_help(method))?;
        assert_close(run.engine.read("b.Pos")?, &[0.763779, 0.0, 0.645477], 1e-4, method);
        assert!(run.engine.stats().steps < 2000, "{:?}", run.engine);
        let recording = run.engine.observer(recording)?;
        for (x, z) in recording.series("b.Pos", 0)?.into_iter().zip(recording.series("b.Pos", 2)?) {
            assert_close(&[x.hypot(z)], &[1.0], 1e-4, method);
        }
    }
    Ok(())
}

#[test]
fn redundant_joints_work_at_a_high_mass_ratio_or_name_it() -> Result<()> {
    let path = format!("{}/tests/fixtures/mechanisms/mass_ratio.xml", env!("CARGO_MANIFEST_DIR"));
    let single = std::fs::read_to_string(path)?;
    let twice = single
        .replace("</OBJECTS>", r#"<Lib SimObject="Joint/Revolute" Name="twin" PointB="-0.5,0,0" AxisA="0,1,0"/></OBJECTS>"#)
        .replace("<Connection ", r#"<Connection twin.FrameB="l.Frame" "#);
    let run = |text: &str, light: f64, method: &str| -> Result<Engine> {
        let mut scenario = Scenario::parse("ratio.xml", text)?;
        scenario.set("l.Mass", &light.to_string())?;
        scenario.set("l.Inertia", &[0.1 * light; 3].map(|moment| moment.to_string()).join(","))?;
        let mut engine =
            scenario.prepare_with(&Catalog::stock(), |builder| builder.method(method))?.engine;
        engine.advance_to(0.4).map_err(|error| error.with_help(format!("{method}, {light}")))?;
        Ok(engine)
    };
    for method in ["auto", "radau5", "bdf", "hht"] {
        for (text, light) in
            [(&twice, 100.0), (&twice, 0.1), (&twice, 1e-3), (&single, 0.1), (&single, 1e-7)]
        {
            let engine = run(text, light, method)?;
            assert_close(
                engine.read("b.Pos")?,
                &[0.763779, 0.0, 0.645477],
                1e-4,
                format!("{method}, {light}"),
            );
            assert!(engine.stats().steps < 2000, "{engine:?}");
        }
        assert_error(
            run(&twice, 1e-7, method),
            ErrorKind::Constraint,
            &["mass ratio of 1e15", "`b`", "`l`"],
        );
    }
    Ok(())
}

fn hinged_pair(offset: f64, speed: f64, method: &str) -> Result<Engine> {
    let scenario = Inline {
        objects: "Body/Rigid hub Mass='100' Inertia='40,50,60' Gravity='0,0,0'
                  Body/Rigid panel Mass='10' Inertia='2,1,3' Gravity='0,0,0'
                  Joint/Revolute hinge PointA='1,0,0' PointB='-1,0,0' AxisA='0,1,0'",
        wires: "hinge.FrameA='hub.Frame' hinge.FrameB='panel.Frame'",
        initial: &format!(
            "hub.Pos='{offset},0,0' panel.Pos='{},0,0' hub.Vel='0,{speed},0' panel.Vel='0,{},-0.05' hub.AngVel='0.02,0,0.03' panel.AngVel='0.02,0.05,0.03'",
            offset + 2.0,
            speed + 0.06
        ),
        engine: &format!("IntegratorMethod='{method}'"),
    };
    let mut engine = scenario.build()?;
    engine.advance_to(100.0)?;
    Ok(engine)
}

#[test]
fn a_hinge_far_from_the_origin_moves_and_costs_as_at_the_origin() -> Result<()> {
    for method in ["auto", "dopri5", "radau5", "bdf", "hht"] {
        let near = hinged_pair(0.0, 0.0, method)?;
        for speed in [0.0, 3000.0] {
            let far = hinged_pair(4e7, speed, method).map_err(|error| error.with_help(method))?;
            assert!(far.stats().steps <= 2 * near.stats().steps, "{near:?} and {far:?}");
            assert_close(far.read("panel.Quater")?, near.read("panel.Quater")?, 1e-3, method);
            let gap = |engine: &Engine, axis: usize| {
                engine.read("panel.Pos").unwrap()[axis] - engine.read("hub.Pos").unwrap()[axis]
            };
            assert_close(
                &[0, 1, 2].map(|axis| gap(&far, axis)),
                &[0, 1, 2].map(|axis| gap(&near, axis)),
                1e-3,
                method,
            );
        }
    }
    Ok(())
}

/// Two shafts, geared as a − 50 b = 0 with no hooks. A torque of 1 drives the fast one.
struct Gear {
    angles: Position<[f64; 2]>,
    speeds: Velocity<[f64; 2]>,
    mesh: Constraint<f64>,
}

impl SimObject for Gear {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let (angles, speeds) =
            (creator.state("Angles", [0.0; 2])?, creator.state("Speeds", [0.0; 2])?);
        let (angles, speeds) = creator.pair(angles, speeds, 1.0)?;
        Ok(Self { angles, speeds, mesh: creator.constraint("Mesh", Level::Position)? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let [a, b] = at.get(self.angles);
        out.set(self.mesh, a - 50.0 * b);
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.speeds, [1000.0 - at.get(self.speeds)[0], 0.0]);
    }
}

#[test]
fn a_gear_costs_no_more_after_a_million_radians() -> Result<()> {
    for method in GENERAL.into_iter().chain(["hht"]) {
        let mut model = Model::new();
        model.add::<Gear>("gear", ())?;
        let mut engine = Engine::builder(model).method(method).max_step(1.0).build()?;
        engine.advance_to(100.0)?;
        let early = engine.stats().steps;
        engine.advance_to(1100.0)?;
        assert!(engine.stats().steps - early <= 1100, "{engine:?}");
        assert_close(
            engine.read("gear.Angles")?,
            &[1.0, 0.02].map(|ratio| ratio * 1000.0 * (1100.0 - 1.0004)),
            0.1,
            method,
        );
    }
    Ok(())
}

#[test]
fn implicit_methods_take_a_mechanism_of_any_size() -> Result<()> {
    let run = |method| -> Result<Engine> {
        let mut model = links(300);
        model.add::<LowPass>("filter", LowPassParams::new(1e7).port_width(3))?;
        model.connect("link0.Pos", "filter.In")?;
        let mut engine = Engine::builder(model).method(method).build()?;
        engine.advance_to(0.05)?;
        Ok(engine)
    };
    let reference = run("hht")?;
    for method in ["auto", "radau5", "bdf", "rodas"] {
        let engine = run(method)?;
        assert_close(engine.read("filter.Out")?, reference.read("link0.Pos")?, 1e-5, method);
        assert!(engine.stats().evaluations < 1500, "{engine:?}");
    }
    Ok(())
}

#[test]
fn a_host_is_warned_when_the_constraints_alter_its_change() -> Result<()> {
    let mut engine = Engine::builder(links(1)).build()?;
    engine.advance_to(0.1)?;
    engine.set_state("link0.Vel", &[5.0, 0.0, 0.0])?;
    let warnings = warnings_of(|| drop(engine.advance_to(0.2)));
    assert!(
        matches!(&warnings[..], [only] if only.contains("`link0.Vel[0]` was set to 5") && only.contains("joint0")),
        "{warnings:?}"
    );

    for state in ["link0.Vel", "link0.AngVel"] {
        engine.set_state(state, &[0.0; 3])?;
    }
    assert_eq!(warnings_of(|| drop(engine.advance_to(0.3))), [""; 0]);
    Ok(())
}

/// A bead on y = x², whose hook gives the curvature with this factor. The right one is 2.
struct Bead {
    pos: Position<[f64; 2]>,
    track: Constraint<f64>,
    factor: f64,
}

impl SimObject for Bead {
    type Params = f64;

    fn construct(factor: f64, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", [1.0, 1.0])?, creator.state("Vel", [0.0; 2])?);
        Ok(Self {
            pos: creator.pair(pos, vel, 1.0)?.0,
            track: creator.constraint("Track", Level::Position)?,
            factor,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let [x, y] = at.get(self.pos);
        out.set(self.track, y - x * x);
    }

    fn curvature(&self, _: &Point, along: &mut Curvature) {
        along.set(self.track, -self.factor * along.rate(self.pos)[0].powi(2));
    }
}

#[test]
fn a_wrong_curvature_hook_is_found() -> Result<()> {
    let check = |factor| {
        let mut model = Model::new();
        model.add::<Bead>("bead", factor)?;
        simobject::analysis::check_jacobians(&mut Engine::builder(model).build()?)?.into_result()
    };
    assert_error(
        check(1.0),
        ErrorKind::Jacobian,
        &["`bead`", "curvature of `Track`", "`curvature` hook"],
    );
    check(2.0)
}

#[test]
fn an_adaptive_step_of_hht_reports_the_test_that_it_applied() -> Result<()> {
    let report = |step| -> Result<String> {
        let mut engine = Engine::builder(links(2)).method("hht").step(step).build()?;
        engine.advance_to(0.1)?;
        Ok(engine.stepper::<simobject::stepper::Hht>().unwrap().convergence_report())
    };
    let (fixed, adaptive) = (report(0.01)?, report(0.0)?);
    assert!(fixed.contains("abstolS") && !fixed.contains("engine"), "{fixed}");
    assert!(
        !adaptive.contains("abstolS") && adaptive.contains("engine's tolerances"),
        "{adaptive}"
    );
    Ok(())
}
