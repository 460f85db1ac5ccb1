//! What a host program does between advances.

use simobject::library::*;
use simobject::prelude::*;
use simobject::registry::Buffer;
use simobject::stepper::named;

use crate::support::*;

/// A mass on a spring, a derivative that has memory, and a spinning body.
pub fn rig() -> Model {
    let mut model = Model::new();
    model.add::<Mass>("bob", MassParams::new(2.0)).unwrap();
    model.add::<LinearSpring>("spring", LinearSpringParams::new(8.0, 0.0)).unwrap();
    model.add::<Derivative>("speed", WidthParams::new(3)).unwrap();
    model.add::<Rigid>("top", RigidParams::new(1.0, [1.0, 2.0, 2.5])).unwrap();
    model.set_input("spring.PosA", &[0.0; 3]).unwrap();
    for (from, to) in
        [("bob.Pos", "spring.PosB"), ("spring.ForceB", "bob.Force"), ("bob.Pos", "speed.In")]
    {
        model.connect(from, to).unwrap();
    }
    model.set_initial("bob.Pos", &[1.0, 0.0, 0.0]).unwrap();
    model.set_initial("top.AngVel", &[1.0, 0.5, 0.2]).unwrap();
    model
}

fn pushed() -> Model {
    let mut model = Model::new();
    model.add::<Mass>("bob", MassParams::new(1.0)).unwrap();
    model
}

#[test]
fn no_history_survives_a_changed_input() {
    for (method, step) in methods_and_steps(0.05).filter(|(method, _)| method.order >= 2) {
        let mut engine = method.on(pushed()).step(step).tolerances(1e-10, 1e-12).build().unwrap();
        let force = engine.signal("bob.Force").unwrap();
        for (push, until) in [(1.0, 1.0), (-1.0, 2.0)] {
            engine.set_input(force, &[push, 0.0, 0.0]).unwrap();
            engine.advance_to(until).unwrap();
        }
        let motion = [engine.read("bob.Pos").unwrap()[0], engine.read("bob.Vel").unwrap()[0]];
        assert_close(&motion, &[1.0, 0.0], 1e-8, method);
    }
}

#[test]
fn setting_what_is_already_there_is_no_jump() {
    for method in adaptive_methods().filter(|method| method.order >= 2) {
        let run = |meddles: bool| {
            let mut engine = method.on(rig()).build().unwrap();
            for frame in 1..=5 {
                engine.advance_to(0.2 * f64::from(frame)).unwrap();
                if meddles {
                    for state in ["bob.Pos", "top.Quater"] {
                        let values = engine.read(state).unwrap().to_vec();
                        engine.set_state(state, &values).unwrap();
                    }
                    engine.set_input("spring.PosA", &[0.0; 3]).unwrap();
                    engine.set_time(engine.time()).unwrap();
                    engine.set_step(0.0).unwrap();
                    engine.set_tolerances(1e-6, 1e-9).unwrap();
                    engine.set_stepper(stepper(method.name)).unwrap();
                    engine.reconfigure_if_changed::<Mass>("bob", MassParams::new(2.0)).unwrap();
                    assert!(*engine.last_step().start() < engine.time(), "{method}");
                }
            }
            (fingerprint(&engine), engine.stats())
        };
        assert_eq!(run(true), run(false), "{method}");
    }
}

#[test]
fn changes_show_at_once_and_take_effect() {
    let mut engine = Engine::builder(rig()).tolerances(1e-11, 1e-11).build().unwrap();
    engine.set_state("bob.Pos", &[3.0, 0.0, 0.0]).unwrap();
    engine.set_input("spring.PosA", &[1.0, 0.0, 0.0]).unwrap();
    assert_eq!(engine.read("spring.ForceB").unwrap(), [-16.0, 0.0, 0.0]);
    engine.reconfigure::<LinearSpring>("spring", LinearSpringParams::new(4.5, 0.0)).unwrap();
    assert_eq!(engine.read("spring.ForceB").unwrap(), [-9.0, 0.0, 0.0]);
    engine.reconfigure_if_changed::<Mass>("bob", MassParams::new(0.5)).unwrap();
    engine.set_stepper(named("dop853").unwrap()).unwrap();
    engine.set_time(-10.0).unwrap();
    engine.advance_to(-9.0).unwrap();
    assert_eq!(engine.method(), "dop853");
    // The derivative must not hold the steps down, however tight the tolerance.
    assert!(engine.stats().steps < 1000, "{engine:?}");
    assert_close(&engine.read("speed.Out").unwrap()[..1], &[-6.0 * 3.0_f64.sin()], 1e-8, "speed");
    assert_close(
        &engine.read("bob.Pos").unwrap()[..1],
        &[1.0 + 2.0 * 3.0_f64.cos()],
        1e-9,
        "ω = 3",
    );
    engine.set_state("top.Quater", &[0.0, 2.0, 0.0, 0.0]).unwrap();
    assert_eq!(engine.read("top.Quater").unwrap(), [0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_refused_change_leaves_no_trace() {
    use ErrorKind::*;
    let mut engine = Engine::builder(rig()).build().unwrap();
    engine.advance_to(0.5).unwrap();
    let (before, last_step) = (fingerprint(&engine), engine.last_step());
    assert_error(
        engine.set_input("spring.PosB", &[0.0; 3]),
        AlreadyWired,
        &["`spring.PosB` is wired"],
    );
    assert_error(engine.set_input("spring.PosA", &[0.0]), WidthMismatch, &["width of 3"]);
    assert_error(
        engine.set_input(engine.signal("bob.Pos").unwrap(), &[0.0; 3]),
        InvalidValue,
        &["not an input"],
    );
    assert_error(engine.set_state("bob.Pos", &[0.0, f64::NAN, 0.0]), InvalidValue, &["NaN"]);
    assert_error(
        engine.set_state("top.Quater", &[0.0; 4]),
        InvalidValue,
        &["`top.Quater`", "not a rotation"],
    );
    assert_error(engine.set_time(f64::NAN), InvalidSetting, &["NaN"]);
    assert_error(
        engine.reconfigure::<Mass>("bob", MassParams::new(-1.0)),
        InvalidParameter,
        &["`bob`"],
    );
    assert_error(
        engine.reconfigure::<Mass>("spring", MassParams::new(1.0)),
        InvalidValue,
        &["not a `Mass`"],
    );
    assert_error(
        engine.reconfigure::<Derivative>("speed", WidthParams::new(2)),
        Unsupported,
        &["other states, ports"],
    );
    let other = Engine::builder(rig()).build().unwrap();
    assert_error(engine.read(other.signal("bob.Pos").unwrap()), ForeignHandle, &["another engine"]);
    assert_eq!((fingerprint(&engine), engine.last_step()), (before, last_step));
}

#[test]
fn reset_equals_a_fresh_engine_and_moves_no_storage() {
    for (method, step) in methods_and_steps(0.05) {
        let build =
            || method.on(rig()).step(step).tolerances(1e-5, 1e-5).start_time(1.0).build().unwrap();
        let run = |engine: &mut Engine| {
            engine.advance_to(2.0).unwrap();
            (fingerprint(engine), engine.stats(), engine.read("speed.Out").unwrap().to_vec())
        };
        let addresses = |engine: &Engine| {
            [Buffer::State, Buffer::Derivative]
                .map(|buffer| engine.registry().buffer(buffer).as_ptr())
        };
        let mut used = build();
        let before = addresses(&used);
        used.advance_to(1.3).unwrap();
        used.set_input("spring.VelA", &[1.0; 3]).unwrap();
        used.set_input("top.Moment", &[1.0; 3]).unwrap();
        for mass in [7.0, 9.0] {
            used.reconfigure::<Mass>("bob", MassParams::new(mass)).unwrap();
        }
        used.set_stepper(named("esdirk").unwrap()).unwrap();
        used.set_tolerances(1e-3, 1e-3).unwrap();
        used.set_step(0.01).unwrap();
        used.advance_to(1.7).unwrap();
        used.reset().unwrap();
        assert_eq!(run(&mut used), run(&mut build()), "{method}");
        assert_eq!(addresses(&used), before);
    }
}

#[test]
fn a_reset_that_keeps_parameters_equals_an_engine_built_with_them() -> Result<()> {
    let sampler = |period| SampleHoldParams::new(period).port_width(3);
    let build = |mass, period| {
        let mut model = Model::new();
        model.add::<Mass>("bob", MassParams::new(mass))?;
        model.add::<SampleHold>("sample", sampler(period))?;
        model.set_input("bob.Force", &[8.0, 0.0, 0.0])?;
        model.connect("bob.Vel", "sample.In")?;
        Engine::builder(model).build()
    };
    let run = |engine: &mut Engine| {
        engine.advance_to(1.0)?;
        Ok::<_, Error>((engine.read("sample.Out")?[0], fingerprint(engine), engine.stats()))
    };
    let mut used = build(1.0, 0.3)?;
    used.advance_to(0.7)?;
    used.reconfigure::<Mass>("bob", MassParams::new(2.0))?;
    used.reconfigure::<Mass>("bob", MassParams::new(4.0))?;
    used.reconfigure::<SampleHold>("sample", sampler(0.4))?;
    used.set_input("bob.Force", &[1.0; 3])?;

    let fresh = run(&mut build(4.0, 0.4)?)?;
    assert_close(&[fresh.0], &[8.0 / 4.0 * 0.8], 1e-12, "F t / m at the last tick");
    for mut engine in [used.fork()?, used] {
        for _ in 0..2 {
            engine.reset_keeping_parameters()?;
            assert_eq!(run(&mut engine)?, fresh);
        }
        engine.reset()?;
        engine.reset_keeping_parameters()?;
        assert_eq!(run(&mut engine)?, run(&mut build(1.0, 0.3)?)?);
    }
    Ok(())
}

#[test]
fn a_reset_that_keeps_parameters_fires_a_tick_that_they_move_to_the_start() -> Result<()> {
    let mut model = Model::new();
    model.add::<SampleHold>("sample", SampleHoldParams::new(1.0).offset(0.5))?;
    model.set_input("sample.In", &[7.0])?;
    let mut engine = Engine::builder(model).build()?;
    engine.reconfigure::<SampleHold>("sample", SampleHoldParams::new(1.0))?;
    engine.reset_keeping_parameters()?;
    engine.advance_to(0.25)?;
    assert_eq!(engine.read("sample.Out")?, [7.0]);
    Ok(())
}

#[test]
fn a_budget_returns_early() {
    let mut engine = Engine::builder(pushed()).method("rk4").step(0.1).build().unwrap();
    let mut spend = |budget| (engine.advance_within(10.0, budget).unwrap(), engine.stats().steps);
    assert_eq!(spend(Budget::new().steps(3)), (Outcome::BudgetSpent, 3));
    assert_eq!(spend(Budget::new().evaluations(9)), (Outcome::BudgetSpent, 6));
    assert_eq!(
        spend(Budget::new().wall_time(std::time::Duration::ZERO)),
        (Outcome::BudgetSpent, 6)
    );
    assert_eq!(spend(Budget::new().steps(94)), (Outcome::Reached, 100));
}

#[test]
fn signals_can_be_read_inside_the_last_step_only() {
    let mut engine = Engine::builder(rig()).method("dop853").step(0.25).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert_eq!(engine.last_step(), 0.75..=1.0);
    for time in [0.75, 0.8, 0.93, 1.0] {
        assert_close(
            &engine.read_at(time, "spring.ForceA").unwrap()[..1],
            &[8.0 * (2.0 * time).cos()],
            1e-7,
            time,
        );
    }
    assert_error(engine.read_at(0.7, "bob.Pos"), ErrorKind::InvalidSetting, &["from 0.75 to 1"]);
    engine.set_state("bob.Vel", &[0.0; 3]).unwrap();
    assert_eq!(engine.last_step(), 1.0..=1.0);
}

#[test]
fn a_tight_tolerance_on_one_state_takes_effect() {
    let error = |tighten: Option<&str>| {
        let builder = Engine::builder(rig()).method("dopri5").tolerances(1e-2, 1e-2);
        let mut engine = tighten
            .into_iter()
            .fold(builder, |builder, name| builder.state_tolerances(name, 1e-10, 1e-10))
            .build()?;
        engine.advance_to(3.0)?;
        Ok((engine.read("bob.Pos")?[0] - 6.0_f64.cos()).abs())
    };
    assert!(error(None).unwrap() > 1e-5);
    assert!(error(Some("Pos")).unwrap() < 1e-8 && error(Some("bob.Pos")).unwrap() < 1e-8);
    assert_error(error(Some("bob.Poss")), ErrorKind::UnknownName, &["did you mean `bob.Pos`"]);
}

#[test]
fn an_engine_can_move_to_another_thread() {
    let mut engine = Engine::builder(rig()).build().unwrap();
    let time =
        std::thread::spawn(move || engine.advance_to(1.0).map(|_| engine.time())).join().unwrap();
    assert_eq!(time.unwrap(), 1.0);
}
