//! Newton's method, Jacobian reuse, and detecting stiffness.

use simobject::library::{
    LinearSpring, LinearSpringParams, LowPass, LowPassParams, Mass, MassParams,
};
use simobject::prelude::*;
use simobject::stepper::{
    Auto, Bdf, DiagonallyImplicit, JacobianUpdate, NewtonSettings, Radau, Stepper,
};

use crate::stiff_problems::{medakzo, rober, vdpol};
use crate::support::*;

/// Each stepper that iterates, and how many systems it solves in a step.
fn newton_steppers(settings: NewtonSettings) -> [(Box<dyn Stepper>, u64); 6] {
    [
        (DiagonallyImplicit::euler().with_newton(settings).into(), 1),
        (DiagonallyImplicit::trapezoidal().with_newton(settings).into(), 1),
        (DiagonallyImplicit::esdirk().with_newton(settings).into(), 5),
        (Radau::radau5().with_newton(settings).into(), 1),
        (Radau::radau9().with_newton(settings).into(), 1),
        (Bdf::new().with_newton(settings).into(), 1),
    ]
}

fn cubic_spring() -> Model {
    ode(&[1.0, 0.0], |_, y, dy| dy.copy_from_slice(&[y[1], -y[0].powi(3)]))
}

#[test]
fn without_step_control_the_work_of_a_step_is_bounded() {
    let settings = NewtonSettings::default().with_max_iterations(3).with_step_control(false);
    for (stepper, systems) in newton_steppers(settings) {
        let mut engine = Engine::builder(cubic_spring())
            .stepper(stepper)
            .step(0.1)
            .tolerances(1e-300, 1e-300)
            .build()
            .unwrap();
        for step in 0..50 {
            engine.step().unwrap();
            let systems = if engine.method() == "bdf" && step < 5 { 5 } else { systems };
            assert!(engine.last_step_stats().solves <= 3 * systems, "{}", engine.method());
        }
        let stats = engine.stats();
        assert!(
            stats.terminated_solves > 0 && stats.rejected_steps == 0 && engine.time() == 5.0,
            "{engine:?}"
        );
    }
    for (stepper, _) in newton_steppers(settings.with_accept_terminated(false)) {
        let mut engine = Engine::builder(cubic_spring())
            .stepper(stepper)
            .step(0.1)
            .tolerances(1e-300, 1e-300)
            .build()
            .unwrap();
        assert_error(
            engine.advance_to(5.0),
            ErrorKind::NoConvergence,
            &["at t = ", "3 iterations", "`ode.Y["],
        );
    }
}

#[test]
fn each_strategy_evaluates_the_jacobian_when_it_says() {
    use JacobianUpdate::*;
    for strategy in [EveryIteration, EveryStep, Never, Automatic] {
        for (stepper, systems) in
            newton_steppers(NewtonSettings::default().with_jacobian_update(strategy))
        {
            let mut engine = Engine::builder(cubic_spring())
                .stepper(stepper)
                .step(0.01)
                .tolerances(1e-8, 1e-8)
                .build()
                .unwrap();
            engine.advance_to(0.2).unwrap();
            let before = engine.stats();
            engine.advance_to(1.0).unwrap();
            let work = engine.stats() - before;
            let expected = match strategy {
                EveryIteration => work.newton_iterations - (systems - 1) * work.steps,
                EveryStep => work.steps,
                _ => 0,
            };
            assert_eq!(
                (work.steps, work.jacobians),
                (80, expected),
                "{} {strategy:?}",
                engine.method()
            );
            engine.advance_to(1.004).unwrap();
            assert_eq!(
                engine.last_step_stats().jacobians > 0,
                strategy != Automatic,
                "{} {strategy:?}",
                engine.method()
            );
            // The energy is 1/4.
            assert_close(
                &[0.5 * y(&engine)[1].powi(2) + 0.25 * y(&engine)[0].powi(4)],
                &[0.25],
                0.01,
                engine.method(),
            );
        }
    }
}

#[test]
fn a_stiff_decay_is_stable_at_a_long_fixed_step_also_between_steps() {
    for method in ["implicit-euler", "esdirk", "radau5", "radau9", "rodas", "bdf", "auto"] {
        let model = ode(&[2.0], |t, y, dy| dy[0] = -1e9 * (y[0] - t.cos()) - t.sin());
        let mut engine = Engine::builder(model).method(method).step(0.1).build().unwrap();
        let recording = engine.observe(OutputTimes::every(0.013), Recording::new()).unwrap();
        engine.advance_to(2.0).unwrap();
        assert_close(y(&engine), &[2.0_f64.cos()], 1e-6, method);
        assert!(
            engine
                .observer(recording)
                .unwrap()
                .series("ode.Y", 0)
                .unwrap()
                .iter()
                .all(|y| y.abs() < 4.0),
            "{method}"
        );
    }
}

#[test]
fn a_newton_failure_divides_even_a_fixed_step() {
    for (stepper, _) in newton_steppers(NewtonSettings::default()) {
        let mut engine =
            Engine::builder(rober().model()).stepper(stepper).step(1.0).build().unwrap();
        engine.advance_to(40.0).unwrap_or_else(|error| panic!("{engine:?}: {error}"));
        assert!(engine.stats().newton_failures > 0, "{engine:?}");
        // Hairer and Wanner's value at t = 40.
        assert_close(&y(&engine)[..1], &[0.7158270687], 0.01, engine.method());
    }
}

#[test]
fn auto_turns_implicit_and_back_with_the_stiffness() {
    let stiffness = |t: f64| 1.0 + 1e6 * (-(t - 10.0).powi(2)).exp();
    let model = ode(&[0.0], move |t, y, dy| {
        dy[0] = 3.0 * (3.0 * t).cos() - stiffness(t) * (y[0] - (3.0 * t).sin())
    });
    let mut engine = Engine::builder(model).tolerances(1e-8, 1e-8).build().unwrap();
    for (time, is_implicit) in [(4.0, false), (10.0, true), (25.0, false)] {
        engine.advance_to(time).unwrap();
        assert_eq!(engine.stepper::<Auto>().unwrap().is_implicit(), is_implicit, "at {time}");
        assert_close(y(&engine), &[(3.0 * time).sin()], 1e-6, time);
    }
    assert!(engine.stats().steps < 2000, "{engine:?}");
}

#[test]
fn auto_chooses_its_implicit_method_by_the_model_and_resumes_each_to_the_same_bits() -> Result<()> {
    // The slowest mode of a rod of 60 nodes, which is an eigenvector of the second difference.
    const NODES: usize = 60;
    let angle = std::f64::consts::PI / (NODES + 1) as f64;
    let mode: Vec<f64> = (1..=NODES).map(|node| (angle * node as f64).sin()).collect();
    let conduction = 1.0 / (2.0 - 2.0 * angle.cos());
    let bend = move |y: &[f64], node: usize| {
        let at = |node: usize| y.get(node).copied().unwrap_or(0.0);
        conduction * (at(node.wrapping_sub(1)) - 2.0 * y[node] + at(node + 1))
    };
    let heat = || ode(&mode, move |_, y, dy| (0..NODES).for_each(|node| dy[node] = bend(y, node)));
    // Each mode has x'' + 2 k x' + k x = 0, with k = 1 for this one.
    let string = || {
        ode(&[mode.clone(), vec![0.0; NODES]].concat(), move |_, y, dy| {
            let (x, v) = y.split_at(NODES);
            dy[..NODES].copy_from_slice(v);
            (0..NODES).for_each(|node| dy[NODES + node] = bend(x, node) + 2.0 * bend(v, node));
        })
    };
    // Stock objects have hooks for every block.
    let filters = || {
        let mut model = Model::new();
        model.add::<LowPass>("ode", LowPassParams::new(1.0)).unwrap();
        model.add::<LowPass>("fast", LowPassParams::new(1e4)).unwrap();
        model.set_input("ode.In", &[0.0]).unwrap();
        model.set_initial("ode.Out", &[1.0]).unwrap();
        model.connect("ode.Out", "fast.In").unwrap();
        model
    };
    let (cooled, swung) = ((-2.0_f64).exp() * mode[0], 3.0 * (-2.0_f64).exp() * mode[0]);
    let cases = [
        (&heat as &dyn Fn() -> Model, 2.0, 1e-6, "bdf", cooled),
        (&string, 2.0, 1e-4, "radau5", swung),
        (&string, 2.0, 1e-8, "radau9", swung),
        (&filters, 2.0, 1e-3, "rodas", (-2.0_f64).exp()),
        (&|| rober().model(), 40.0, 1e-8, "radau9", 0.7158270687),
    ];
    for (model, end, tolerance, method, exact) in cases {
        let build = || Engine::builder(model()).tolerances(tolerance, 1e-4 * tolerance).build();
        let (mut engine, mut resumed) = (build()?, build()?);
        while engine.stepper::<Auto>().unwrap().method_in_use() != method {
            assert_eq!(
                engine.advance_within(end, Budget::new().steps(2))?,
                Outcome::BudgetSpent,
                "{method} at {tolerance}"
            );
        }
        resumed.restore(&engine.checkpoint()?)?;
        engine.advance_to(end)?;
        resumed.advance_to(end)?;
        assert_eq!(fingerprint(&engine), fingerprint(&resumed), "{method}");
        let first = engine.read(engine.signals().states("ode")?[0])?[0];
        assert_close(&[first / exact], &[1.0], 50.0 * tolerance, method);
    }
    Ok(())
}

#[test]
fn auto_stays_implicit_only_where_the_longer_steps_pay() -> Result<()> {
    const END: f64 = 600.0;
    // An oscillator sets the step, beside a mode that has died out.
    let run = |method: &str, decay: f64| -> Result<[f64; 2]> {
        let model = ode(&[1.0, 0.0, 1e-12], move |_, y, dy| {
            dy.copy_from_slice(&[y[1], -y[0], -decay * y[2]]);
        });
        let mut engine = Engine::builder(model).method(method).tolerances(1e-7, 1e-7).build()?;
        let mut implicit_steps = 0.0;
        while engine.advance_within(END, Budget::new().steps(1))? == Outcome::BudgetSpent {
            implicit_steps += f64::from(engine.stepper().is_some_and(Auto::is_implicit));
        }
        Ok([engine.stats().steps as f64, implicit_steps])
    };
    let per_step = run("radau9", 0.0)?[0] / END;
    let [steps, implicit_steps] = run("auto", 9.0 * per_step)?;
    assert!(implicit_steps < 0.3 * steps, "{implicit_steps} of {steps}");
    let [steps, implicit_steps] = run("auto", 30.0 * per_step)?;
    assert!(implicit_steps > 0.9 * steps, "{implicit_steps} of {steps}");
    Ok(())
}

#[test]
fn auto_finds_stiffness_despite_frequent_jumps_and_a_smallest_step() {
    let stiff = || ode(&[1.0], |t, y, dy| dy[0] = -1e7 * (y[0] - t.cos()) - t.sin());
    let mut engine = Engine::builder(stiff()).build().unwrap();
    for frame in 1..=100 {
        engine.advance_within(1.0, Budget::new().steps(2)).unwrap();
        engine.set_tolerances(1e-6 + 1e-12 * f64::from(frame), 1e-9).unwrap();
    }
    assert_eq!(engine.time(), 1.0);
    let mut engine = Engine::builder(stiff()).min_step(1e-3).build().unwrap();
    engine.advance_to(1.0).unwrap();
    assert_close(y(&engine), &[1.0_f64.cos()], 1e-6, "with a smallest step");
}

#[test]
fn an_explicit_method_says_once_that_stiffness_holds_it_back() {
    for method in ["heun", "rk4", "rkf45", "dopri5", "dop853"] {
        let warnings = |model: Model, end| {
            warnings_of(|| {
                drop(
                    Engine::builder(model)
                        .method(method)
                        .build()
                        .unwrap()
                        .advance_within(end, Budget::new().steps(5000)),
                )
            })
        };
        let stiff = warnings(vdpol().model(), 0.5);
        assert!(stiff.len() == 1 && stiff[0].contains("looks stiff"), "{method}: {stiff:?}");
        assert_eq!(warnings(cubic_spring(), 1e6), [""; 0], "{method}");
    }
}

#[test]
fn a_run_that_hardly_moves_says_so_once() {
    let warnings = |builder: simobject::engine::EngineBuilder, end| {
        warnings_of(|| {
            drop(builder.build().unwrap().advance_within(end, Budget::new().steps(7000)))
        })
    };
    let swing = |rate: f64| {
        Engine::builder(ode(&[1.0, 0.0], move |_, y, dy| {
            dy.copy_from_slice(&[rate * y[1], -rate * y[0]])
        }))
    };
    let slow = warnings(swing(1e12).method("dopri5"), 1.0);
    assert!(slow.len() == 1 && slow[0].contains("t = 1 is"), "{slow:?}");
    assert_eq!(warnings(swing(1e6).method("dopri5"), 1.0), [""; 0]);

    // The crank is longer than its rod, so the motor drives it into a lock.
    let text =
        include_str!("../../examples/scenarios/slider_crank.xml").replace("-0.05,0,0", "-1,0,0");
    let cut = warnings_of(|| {
        let scenario = simobject::scenario::Scenario::parse("in.xml", text).unwrap();
        let mut run = scenario.prepare(&simobject::scenario::Catalog::stock()).unwrap();
        drop(run.engine.advance_within(2.0, Budget::new().steps(2100)));
    });
    assert_eq!(
        cut.iter().filter(|text| text.contains("cut the fixed step of 0.001")).count(),
        1,
        "{cut:?}"
    );
}

#[test]
fn a_singular_matrix_names_a_state() {
    // The matrix of implicit Euler is singular where h λ = 1.
    let model = ode(&[1.0, 1.0], |_, y, dy| dy.copy_from_slice(&[-y[0], 4.0 * y[1]]));
    let mut engine = Engine::builder(model)
        .method("implicit-euler")
        .min_step(0.25)
        .max_step(0.25)
        .build()
        .unwrap();
    assert_error(
        engine.advance_to(1.0),
        ErrorKind::Singular,
        &["at t = 0 ", "2.5e-1", "`ode.Y[1]`"],
    );
}

#[test]
fn reset_forgets_the_sparse_pivots() {
    let run = |engine: &mut Engine| {
        engine.set_input("ode.In", &[2.0]).unwrap();
        engine.advance_to(1.0).unwrap();
        (fingerprint(engine), engine.stats())
    };
    for method in ["radau5", "bdf", "auto"] {
        let mut engine = Engine::builder(medakzo().model()).method(method).build().unwrap();
        let first = run(&mut engine);
        engine.reset().unwrap();
        assert_eq!(run(&mut engine), first, "{method}");
    }
}

/// Taut springs between unit masses, with a push on the last.
fn stiff_chain(masses: usize) -> Model {
    let mut model = Model::new();
    for index in 1..=masses {
        let (mass, spring) = (format!("m{index}"), format!("s{index}"));
        model.add::<Mass>(&mass, MassParams::new(1.0)).unwrap();
        model.add::<LinearSpring>(&spring, LinearSpringParams::new(1e8, 1.0).damping(1e4)).unwrap();
        model.set_initial(&format!("{mass}.Pos"), &[index as f64, 0.0, 0.0]).unwrap();
        for (mass, end) in
            [(index, "B"), (index - 1, "A")].into_iter().filter(|(mass, _)| *mass > 0)
        {
            for port in ["Pos", "Vel"] {
                model
                    .connect(&format!("m{mass}.{port}"), &format!("{spring}.{port}{end}"))
                    .unwrap();
            }
            model.connect(&format!("{spring}.Force{end}"), &format!("m{mass}.Force")).unwrap();
        }
    }
    model.set_input("s1.PosA", &[0.0; 3]).unwrap();
    model.set_input(&format!("m{masses}.Force"), &[100.0, 1.0, 0.0]).unwrap();
    model
}

#[test]
fn a_stiff_chain_takes_linear_memory_and_its_steps_allocate_nothing() {
    let memory_per_mass = |masses: usize, method: &str| {
        let counts = allocation_counter::measure(|| {
            let mut engine = Engine::builder(stiff_chain(masses)).method(method).build().unwrap();
            engine.step().unwrap();
            let steps = allocation_counter::measure(|| {
                drop(engine.advance_within(1.0, Budget::new().steps(12)))
            });
            assert!(
                steps.count_total == 0
                    && engine.stats().steps == 13
                    && engine.stats().factorizations > 2,
                "{engine:?} {steps:?}"
            );
        });
        counts.bytes_max as f64 / masses as f64
    };
    for method in ["bdf", "radau5", "radau9", "rodas"] {
        let (small, large) = (memory_per_mass(128, method), memory_per_mass(4096, method));
        assert!(large < 1.2 * small, "{method}: {small} and {large} bytes a mass");
    }
}
