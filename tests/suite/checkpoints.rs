//! Checkpoints: the same bits after a resume, and refusals that change nothing.

use proptest::prelude::*;
use simobject::Archive;
use simobject::library::*;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};
use simobject::stepper::{self, Stepper};

use crate::guards::{bouncing_ball::Ball, pendulum};
use crate::support::*;

/// Guards, timers, memory, a quaternion, and a cable large enough for sparse factors.
pub fn busy() -> Result<Model> {
    let mut model = Model::new();
    model.add::<Ball>("ball", 0.5)?;
    model.add::<Rigid>("top", RigidParams::new(1.0, [1.0, 2.0, 3.0]))?;
    model.set_initial("top.AngVel", &[1.0, 2.0, 3.0])?;
    model.add::<LumpedCable>("rope", LumpedCableParams::new(12.0, 12, 2.0, 2e3).damping(20.0))?;
    model.add::<Sine>("sway", SineParams::new(1.0).amplitude(0.2).port_width(3))?;
    model.add::<Derivative>("speed", WidthParams::new(3))?;
    model.add::<Pid>("pid", PidParams::new(2.0, 1.0, 0.1).period(0.37))?;
    model.add::<Delay>("late", DelayParams::new(0.2).tolerance(1e-3))?;
    model.add::<LowPass>("plant", LowPassParams::new(2.0))?;
    model.set_input("rope.PosB", &[10.0, 0.0, 0.0])?;
    model.set_input("pid.Setpoint", &[1.0])?;
    for (from, to) in [
        ("sway.Out", "rope.PosA"),
        ("sway.Out", "speed.In"),
        ("pid.Out", "late.In"),
        ("late.Out", "plant.In"),
        ("plant.Out", "pid.Measurement"),
    ] {
        model.connect(from, to)?;
    }
    Ok(model)
}

fn engine(model: usize, method: Method, step: f64) -> Engine {
    let model = match model {
        0 => busy().unwrap(),
        1 => pendulum(25.0),
        2 => crate::hht::links(3),
        // Stiff and without jumps, so that old matrices live long.
        _ => ode(&[1.0; 20], |t, y, rate| {
            (0..20).for_each(|i| rate[i] = t.cos() - 150.0 * (y[i] - y[(i + 1) % 20].sin()))
        }),
    };
    method.on(model).step(step).tolerances(1e-3, 1e-4).build().unwrap()
}

/// Every sample and event, and the last state, of a run to t = 1 with these stops.
fn run(build: impl Fn() -> Engine, stops: &[f64]) -> (String, Vec<u64>, u64) {
    let (mut saved, mut seen) = (None::<Vec<u8>>, (String::new(), String::new()));
    for stop in stops.iter().copied().chain([f64::MAX]) {
        let mut engine = build();
        saved
            .iter()
            .for_each(|bytes| engine.restore(&Checkpoint::from_bytes(bytes).unwrap()).unwrap());
        let csv = engine.observe(OutputTimes::every(0.05), Csv::new(Vec::new())).unwrap();
        let events = engine.observe(OutputTimes::default(), Recording::new()).unwrap();
        engine.advance_within(1.0, Budget::new().until(stop)).unwrap();
        saved = Some(engine.checkpoint().unwrap().to_bytes().unwrap());
        let rows =
            String::from_utf8(engine.remove_observer(csv).unwrap().into_inner().unwrap()).unwrap();
        seen.0 += rows.split_once('\n').unwrap().1;
        seen.1.extend(
            engine.observer(events).unwrap().events().iter().map(|event| format!("{event:?}")),
        );
        if stop == f64::MAX {
            return (seen.0 + &seen.1, fingerprint(&engine), engine.stats().steps);
        }
    }
    unreachable!()
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 0, ..seeded(2) })]
    #[test]
    fn a_run_resumed_in_new_engines_has_the_same_bits(mut stops in prop::collection::vec(0.0..1.0, 4)) {
        stops.push(0.0);
        stops.sort_by(f64::total_cmp);
        for ((method, step), model) in methods_and_steps(0.005).flat_map(|setup| (0..4).map(move |model| (setup, model))) {
            let build = || engine(model, method, step);
            prop_assert!(run(build, &stops) == run(build, &[]), "{method}, step {step}, model {model}");
        }
    }
}

#[test]
fn a_rollback_repeats_the_run_and_rewinds_a_recording() -> Result<()> {
    for (method, step) in methods_and_steps(0.005) {
        let mut engine = engine(0, method, step);
        let recording = engine.observe(OutputTimes::every(0.1), Recording::new())?;
        engine.set_input("pid.Setpoint", &[2.0])?;
        engine.advance_to(0.3)?;
        let snapshot = engine.checkpoint()?;
        let finish = |engine: &mut Engine| {
            engine.advance_to(0.8).unwrap();
            (
                fingerprint(engine),
                engine.stats().steps,
                format!("{:?}", engine.observer(recording).unwrap()),
            )
        };
        let first = finish(&mut engine);
        engine.set_input("pid.Setpoint", &[3.0])?;
        engine.advance_to(1.0)?;
        engine.restore(&snapshot)?;
        assert!(first == finish(&mut engine), "{method} {step}");
    }
    Ok(())
}

#[test]
fn another_stepper_or_other_parameters_start_afresh_with_a_warning() -> Result<()> {
    let decay = |rate: f64, method| {
        Engine::builder(ode(&[1.0], move |_, y, dy| dy[0] = -rate * y[0]))
            .method(method)
            .tolerances(1e-10, 1e-12)
            .build()
    };
    let mut first = decay(1.0, "bdf")?;
    first.advance_to(1.0)?;
    for (rate, method, warning) in
        [(1.0, "dop853", "method, settings"), (3.0, "bdf", "saved run: `ode.Y` has another")]
    {
        let mut second = decay(rate, method)?;
        let warnings = warnings_of(|| second.restore(&first.checkpoint().unwrap()).unwrap());
        assert!(warnings.concat().contains(warning), "{warnings:?}");
        second.advance_to(2.0)?;
        assert_close(y(&second), &[(-1.0 - rate).exp()], 1e-8, method);
    }
    Ok(())
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_the_reason() -> Result<()> {
    let bytes = Engine::builder(pendulum(25.0)).build()?.checkpoint()?.to_bytes()?;
    for position in 0..bytes.len() {
        assert_error(Checkpoint::from_bytes(&bytes[..position]), ErrorKind::Stored, &["truncated"]);
        let mut flipped = bytes.clone();
        flipped[position] ^= 0x10;
        let reason = match position {
            0..16 => "not a checkpoint",
            16..20 => "newer",
            20..28 => "checkpoint is",
            _ => "checksum",
        };
        assert_error(Checkpoint::from_bytes(&flipped), ErrorKind::Stored, &[reason]);
    }
    Ok(())
}

#[test]
fn a_checkpoint_of_another_model_is_refused_and_changes_nothing() -> Result<()> {
    let build = |name: &str, width: usize, is_wired: bool| {
        let mut model = Model::new();
        model.add::<Integrator>(name, WidthParams::new(width))?;
        model.add::<Sine>("sine", SineParams::new(1.0).port_width(width))?;
        let input = format!("{name}.In");
        if is_wired {
            model.connect("sine.Out", &input)
        } else {
            model.set_input(&input, &vec![1.0; width])
        }?;
        Engine::builder(model).build()
    };
    let mut engine = build("area", 1, true)?;
    engine.advance_to(0.3)?;
    let before = engine.checkpoint()?.to_bytes()?;
    for (other, reason) in [
        (build("sum", 1, true)?, "object `sum`"),
        (build("area", 2, true)?, "`area.Out` has a width of 2"),
        (build("area", 1, false)?, "wire `sine.Out → area.In`"),
    ] {
        assert_error(
            engine.restore(&other.checkpoint()?),
            ErrorKind::Stored,
            &["another model", reason],
        );
        assert_eq!(engine.checkpoint()?.to_bytes()?, before);
    }
    Ok(())
}

#[test]
fn a_checkpoint_of_format_1_opens_whole() -> Result<()> {
    // It is of the scenario beside it, at t = 0.6, with `weight.Force` set to 1,2,3 by the host.
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let scenario = Scenario::load(format!("{fixtures}/checkpoint_v1.xml"))?;
    let [mut unbroken, mut resumed] =
        [(); 2].map(|()| scenario.prepare(&Catalog::stock()).unwrap().engine);
    unbroken.set_input("weight.Force", &[1.0, 2.0, 3.0])?;
    unbroken.advance_to(0.6)?;
    resumed.restore(&Checkpoint::load(format!("{fixtures}/checkpoint_v1.bin"))?)?;
    assert_eq!(resumed.time(), 0.6);
    for engine in [&mut unbroken, &mut resumed] {
        engine.advance_to(2.0)?;
    }
    for signal in unbroken.signals().all() {
        let name = unbroken.signals().name(signal)?;
        assert_close(resumed.read(&name)?, unbroken.read(&name)?, 1e-5, name);
    }
    Ok(())
}

#[test]
fn steppers_serialise_as_their_settings() -> Result<()> {
    fn round_trip<S: Stepper + serde::Serialize + serde::de::DeserializeOwned>(
        stepper: S,
        default: &str,
    ) {
        let copy: S = Archive::new(&stepper).unwrap().read().unwrap();
        assert_eq!((copy.name(), copy.settings()), (stepper.name(), stepper.settings()));
        assert_ne!(copy.settings(), stepper::named(default).unwrap().settings());
    }
    let newton = stepper::NewtonSettings::default().with_max_iterations(3);
    round_trip(stepper::Auto::new().with_newton(newton), "auto");
    round_trip(stepper::Radau::radau5().with_newton(newton), "radau5");
    round_trip(stepper::Radau::radau9(), "radau5");
    round_trip(stepper::Bdf::new().with_max_order(2)?, "bdf");
    round_trip(stepper::DiagonallyImplicit::esdirk().with_newton(newton), "esdirk");
    round_trip(stepper::Hht::new().with_max_iterations(9), "hht");
    round_trip(stepper::Hht::newmark(0.6, 0.3)?, "newmark");
    round_trip(
        stepper::Linearized::implicit_euler().with_recovery_speed(2.0)?,
        "linearized-implicit-euler",
    );
    round_trip(stepper::Splitting::leapfrog(), "semi-implicit-euler");
    round_trip(stepper::ExplicitRk::dop853(), "rk4");
    let midpoint = stepper::Tableau::new("midpoint", 2, &[&[0.5]], &[0.0, 1.0])?
        .with_embedded(1, &[1.0, 0.0])?;
    round_trip(stepper::ExplicitRk::new(midpoint), "heun");

    let with_alpha = |alpha: f64| {
        Archive::new(&std::collections::BTreeMap::from([("alpha", alpha)]))?.read::<stepper::Hht>()
    };
    assert_eq!(with_alpha(-0.1)?.settings(), stepper::Hht::new().with_alpha(-0.1)?.settings());
    assert_error(with_alpha(0.5), ErrorKind::Syntax, &["`alpha` must be"]);
    Ok(())
}
