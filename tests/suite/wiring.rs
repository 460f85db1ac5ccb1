//! Ports, groups, loops, assemblies, and that the order of adding does not matter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::prelude::*;
use simobject::library::*;
use simobject::nalgebra::{Matrix2, Vector2};
use simobject::object::MassMatrix;
use simobject::prelude::*;

use crate::support::*;

/// Has a state, an input and an output that are all called `Angle`. `Early` does not read the
/// input, unless `cheats`.
struct Arm {
    state: State<f64>,
    input: Input<f64>,
    late: Output<f64>,
    early: Output<f64>,
    square: Common<f64>,
    squarings: Arc<AtomicU64>,
    cheats: bool,
}

impl SimObject for Arm {
    type Params = (Arc<AtomicU64>, bool);

    fn construct((squarings, cheats): Self::Params, creator: &mut Creator) -> Result<Self> {
        let (state, input) = (creator.state("Angle", 2.0)?, creator.input("Angle")?);
        let square = creator.group().reads(state).common("Square")?;
        let early = creator.group().reads(square).output("Early")?;
        Ok(Self { state, input, late: creator.output("Angle")?, early, square, squarings, cheats })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if out.wants(self.square) {
            self.squarings.fetch_add(1, Ordering::Relaxed);
            out.set(self.square, at.get(self.state).powi(2));
        } else if out.wants(self.early) {
            out.set(self.early, if self.cheats { at.get(self.input) } else { at.get(self.square) });
        } else {
            out.set(self.late, at.get(self.input) + at.get(self.square));
        }
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.state, -at.get(self.square));
    }
}

fn arm_fed_from(output: &str, squarings: Arc<AtomicU64>, cheats: bool) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Arm>("arm", (squarings, cheats))?;
    model.add::<Gain>("gain", GainParams::new(10.0))?;
    model.connect(output, "gain.In")?;
    model.connect("gain.Out", "arm.Angle")?;
    Engine::builder(model).method("dopri5").tolerances(1e-10, 1e-10).build()
}

#[test]
fn a_cycle_through_a_narrowed_group_is_no_loop_and_common_work_is_done_once() {
    let squarings = Arc::new(AtomicU64::new(0));
    let mut engine = arm_fed_from("arm.Early", squarings.clone(), false).unwrap();
    let angles = ["arm.Angle", "arm.Angle:output", "arm.Angle:state", "arm.Angle:input"];
    assert_eq!(angles.map(|name| engine.read(name).unwrap()[0]), [44.0, 44.0, 2.0, 40.0]);
    let signals = engine.signals();
    let names: Vec<String> =
        signals.all().into_iter().map(|signal| signals.name(signal).unwrap()).collect();
    assert_eq!(names, ["arm.Early", "arm.Angle", "arm.Angle:state", "gain.Out"]);
    assert_error(engine.read("arm.Square"), ErrorKind::UnknownName, &["it has: Early, Angle"]);

    engine.advance_to(1.5).unwrap();
    assert_close(engine.read("arm.Angle:state").unwrap(), &[0.5], 1e-9, "y' = −y²");
    assert_eq!(squarings.load(Ordering::Relaxed), engine.stats().evaluations);
}

#[test]
fn a_true_loop_is_printed_port_by_port() {
    let cycle = "gain.Out → arm.Angle → arm.Angle → gain.In → gain.Out";
    let error = assert_error(
        arm_fed_from("arm.Angle", Arc::default(), false),
        ErrorKind::AlgebraicLoop,
        &["put a state"],
    );
    let ports: Vec<&str> = error.message().rsplit(": ").next().unwrap().split(" → ").collect();
    assert_eq!((ports.len(), ports[0]), (5, ports[4]), "{error}");
    assert!(ports.windows(2).all(|pair| cycle.contains(&pair.join(" → "))), "{error}");
}

#[test]
fn reading_an_undeclared_input_is_reported() {
    assert_error(
        arm_fed_from("arm.Early", Arc::default(), true),
        ErrorKind::UndeclaredDependency,
        &["`arm` (Arm)", "`Angle`"],
    );
}

fn mass_and_gain() -> Model {
    let mut model = Model::new();
    model.add::<Mass>("bob", MassParams::new(1.0)).unwrap();
    model.add::<Gain>("gain", GainParams::new(1.0)).unwrap();
    model
}

#[test]
fn bad_wiring_names_the_culprit() {
    use ErrorKind::*;
    let mut model = mass_and_gain();
    assert_error(
        model.connect("bob.Pos", "bbo.Force"),
        UnknownName,
        &["no object `bbo`", "did you mean `bob`"],
    );
    assert_error(
        model.connect("bob.Pos", "bob.Froce"),
        UnknownName,
        &["not an input of `bob` (Mass)", "did you mean `Force`"],
    );
    assert_error(model.connect("bob.Pos", "gain.Out"), UnknownName, &["`Out` is an output"]);
    assert_error(model.connect("gain.In", "gain.Out"), UnknownName, &["name the output first"]);
    assert_error(model.connect("bob", "gain.In"), UnknownName, &["object.Name"]);
    assert_error(
        model.connect("bob.Pos", "gain.In"),
        WidthMismatch,
        &["`bob.Pos` has a width of 3", "`gain.In`"],
    );
    assert_error(
        model.set_initial("bob.Pos", &[1.0]),
        WidthMismatch,
        &["`bob.Pos`", "given 1 value"],
    );
    assert_error(model.set_input("gain.In", &[f64::NAN]), InvalidValue, &["`gain.In`", "NaN"]);
    assert_error(model.add::<Clock>("bob", ()), DuplicateName, &["`bob`"]);
    for name in ["", "1st", "a.b", "a b", "a,b", "a\"b", "=cmd"] {
        assert_error(model.add::<Clock>(name, ()), InvalidName, &["cannot be a name"]);
    }
    for mass in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_error(
            model.add::<Mass>("rock", MassParams::new(mass)),
            InvalidParameter,
            &["`rock` (Mass): `Mass` must be"],
        );
    }
    assert_error(Engine::builder(mass_and_gain()).build(), UnwiredInput, &["`gain.In`"]);

    // None of that has left a trace.
    model.add::<Clock>("rock", ()).unwrap();
    model.connect("rock.SimTime", "gain.In").unwrap();
    assert_error(
        model.connect("rock.SimTime", "gain.In"),
        AlreadyWired,
        &["already wired to `rock.SimTime`"],
    );
    assert_error(model.set_input("gain.In", &[1.0]), AlreadyWired, &["`gain.In`"]);
    Engine::builder(model).build().unwrap();
}

#[test]
fn the_scalar_limit_comes_before_any_allocation_and_can_be_changed() {
    let mut model = Model::new();
    assert_error(
        model.add::<Integrator>("vast", WidthParams::new(usize::MAX)),
        ErrorKind::Limit,
        &["100000000"],
    );
    model.set_scalar_limit(10);
    assert_error(
        model.add::<Integrator>("wide", WidthParams::new(6)),
        ErrorKind::Limit,
        &["limit of 10"],
    );
    model.add::<Integrator>("narrow", WidthParams::new(5)).unwrap();
}

#[test]
fn typed_ports_wire_like_names_and_belong_to_their_model() {
    let mut model = Model::new();
    let bob = model.add::<Mass>("bob", MassParams::new(1.0)).unwrap();
    let (pos, force) =
        (model.port(bob, |bob| bob.pos).unwrap(), model.port(bob, |bob| bob.force).unwrap());
    model.wire(pos, force).unwrap();
    model.set_initial("bob.Pos", &[1.0, 2.0, 3.0]).unwrap();
    assert_eq!(Engine::builder(model).build().unwrap().read("bob.Force").unwrap(), [1.0, 2.0, 3.0]);

    let mut other = mass_and_gain();
    assert_error(other.wire(pos, force), ErrorKind::ForeignHandle, &["another model"]);
    assert_error(other.port(bob, |bob| bob.pos), ErrorKind::ForeignHandle, &["another model"]);
}

#[test]
fn assemblies_nest_and_an_exported_input_can_feed_several() {
    fn pair(model: &mut Model) -> Result<()> {
        for (name, gain) in [("double", 2.0), ("triple", 3.0)] {
            model.add::<Gain>(name, GainParams::new(gain))?;
            model.export_input("In", &format!("{name}.In"))?;
        }
        model.export_output("Out", "triple.Out")
    }
    let mut model = Model::new();
    let outer = model.assembly("outer", |model| {
        model.assembly("inner", pair)?;
        model.export_input("Level", "inner.In")
    });
    outer.unwrap();
    assert_error(model.assembly("outer", pair), ErrorKind::DuplicateName, &["`outer`"]);
    assert_error(
        model.set_input("outer.Levle", &[1.0]),
        ErrorKind::UnknownName,
        &["assembly `outer`", "`Level`"],
    );
    model.set_input("outer.Level", &[1.0]).unwrap();
    let mut engine = Engine::builder(model).build().unwrap();
    engine.set_input("outer.Level", &[5.0]).unwrap();
    assert_eq!(engine.read("outer/inner/double.Out").unwrap(), [10.0]);
    assert_eq!(engine.read("outer/inner.Out").unwrap(), [15.0]);
}

/// M x'' = (1, 2)
struct Coupled(Velocity<Vector2<f64>>);

impl SimObject for Coupled {
    type Params = MassMatrix;

    fn construct(mass: MassMatrix, creator: &mut Creator) -> Result<Self> {
        let (vel, pos) =
            (creator.state("Vel", Vector2::zeros())?, creator.state("Pos", Vector2::zeros())?);
        Ok(Self(creator.pair::<Vector2<f64>>(pos, vel, mass)?.1))
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.set_force(self.0, Vector2::new(1.0, 2.0));
    }
}

#[test]
fn a_pair_accelerates_by_the_inverse_of_its_mass() {
    let cases: [(MassMatrix, [f64; 2]); 3] = [
        (4.0.into(), [0.25, 0.5]),
        (MassMatrix::diagonal(&[2.0, 8.0]), [0.5, 0.25]),
        (Matrix2::new(2.0, 1.0, 1.0, 3.0).into(), [0.2, 0.6]),
    ];
    for (mass, acceleration) in cases {
        let mut model = Model::new();
        model.add::<Coupled>("body", mass).unwrap();
        let mut engine = Engine::builder(model).build().unwrap();
        engine.advance_to(2.0).unwrap();
        assert_close(
            engine.read("body.Pos").unwrap(),
            &acceleration.map(|a| 2.0 * a),
            1e-12,
            "x = a t²/2",
        );
    }
    let refused = |mass: MassMatrix, part| {
        assert_error(
            Model::new().add::<Coupled>("body", mass),
            ErrorKind::InvalidParameter,
            &["`body`", "`Vel`", part],
        )
    };
    refused(0.0.into(), "must be positive, not 0");
    refused(Matrix2::new(1.0, 2.0, 2.0, 1.0).into(), "positive definite");
    refused(Matrix2::new(2.0, 1.0, 0.0, 2.0).into(), "symmetric");
}

#[test]
fn a_nan_is_traced_to_the_output_that_made_it() {
    let mut model = Model::new();
    model.add::<Integrator>("area", WidthParams::new(1)).unwrap();
    for (name, gain) in [("huge", 1e300), ("mute", 0.0)] {
        model.add::<Gain>(name, GainParams::new(gain)).unwrap();
    }
    model.set_input("huge.In", &[1e300]).unwrap();
    model.connect("huge.Out", "mute.In").unwrap();
    model.connect("mute.Out", "area.In").unwrap();
    let mut engine = Engine::builder(model).build().unwrap();
    assert_error(
        engine.advance_to(1.0),
        ErrorKind::NotFinite,
        &["at t = 0 ", "`area.Out` is NaN", "comes from `huge.Out`"],
    );
}

const BODIES: usize = 5;

/// Bodies of two types with springs between all of them, and a filter on each.
fn web(objects: &[usize], wires: &[usize]) -> Model {
    let pairs: Vec<(usize, usize)> =
        (0..BODIES).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let mut model = Model::new();
    for &index in objects {
        let size = index as f64 + 1.0;
        match index {
            0..3 => model.add::<Mass>(&format!("b{index}"), MassParams::new(size)).map(drop),
            3..BODIES => {
                model.add::<Body3d>(&format!("b{index}"), Body3dParams::new(size)).map(drop)
            }
            BODIES..10 => model
                .add::<LowPass>(
                    &format!("f{}", index - BODIES),
                    LowPassParams::new(size).port_width(3),
                )
                .map(drop),
            _ => model
                .add::<LinearSpring>(
                    &format!("s{}", index - 10),
                    LinearSpringParams::new(size.sqrt(), 1.0),
                )
                .map(drop),
        }
        .unwrap();
    }
    let mut links: Vec<(String, String)> =
        (0..BODIES).map(|body| (format!("b{body}.Pos"), format!("f{body}.In"))).collect();
    for (spring, (a, b)) in pairs.into_iter().enumerate() {
        for (body, end) in [(a, "A"), (b, "B")] {
            links.push((format!("b{body}.Pos"), format!("s{spring}.Pos{end}")));
            links.push((format!("s{spring}.Force{end}"), format!("b{body}.Force")));
        }
    }
    wires.iter().for_each(|&wire| model.connect(&links[wire].0, &links[wire].1).unwrap());
    for body in 0..BODIES {
        let angle = body as f64;
        model
            .set_initial(&format!("b{body}.Pos"), &[angle.sin(), angle.cos(), 0.3 * angle])
            .unwrap();
    }
    model
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_order_of_adding_objects_and_wires_changes_no_bit(
        objects in Just((0..20).collect::<Vec<usize>>()).prop_shuffle(),
        wires in Just((0..45).collect::<Vec<usize>>()).prop_shuffle(),
        method in proptest::sample::select(methods().filter(|method| method.order > 2).collect::<Vec<_>>()),
    ) {
        let run = |model| {
            let mut engine = method.on(model).build().unwrap();
            engine.advance_to(1.0).unwrap();
            (fingerprint(&engine), engine.stats())
        };
        let plain = web(&(0..20).collect::<Vec<_>>(), &(0..45).collect::<Vec<_>>());
        prop_assert_eq!(run(web(&objects, &wires)), run(plain));
    }
}

#[test]
fn swapped_ends_and_a_doubled_wire_are_pointed_out() -> Result<()> {
    let mut model = Model::new();
    model.add::<simobject::library::Mass>("a", simobject::library::MassParams::new(1.0))?;
    assert_error(model.connect("a.Force", "a.Vel"), ErrorKind::UnknownName, &["the output first"]);
    (0..2).try_for_each(|_| model.connect("a.Vel", "a.Force"))?;
    let warnings = warnings_of(|| drop(Engine::builder(model).build()));
    assert_eq!(warnings, ["`a.Vel` is wired to `a.Force` twice, so it counts twice"]);
    Ok(())
}
