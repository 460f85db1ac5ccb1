//! Forks and probes: copies of a run that leave it alone.

use std::error::Error as _;

use simobject::Archive;
use simobject::engine::Probe;
use simobject::library::*;
use simobject::prelude::*;
use simobject::stepper::{Capabilities, Problem, Stepper, Trial, Verdict};

use crate::checkpoints::busy;
use crate::guards::pendulum;
use crate::support::*;

#[test]
fn a_fork_goes_on_to_the_same_bits_and_leaves_its_parent_alone() -> Result<()> {
    for (method, step) in methods_and_steps(0.005) {
        for model in [|| busy().unwrap(), || pendulum(25.0), || crate::hht::links(3)] {
            let build = || method.on(model()).step(step).tolerances(1e-3, 1e-4).build();
            let (mut parent, mut alone) = (build()?, build()?);
            let until = Budget::new().until(0.3);
            parent.advance_within(0.8, until)?;
            let mut fork = parent.fork()?;
            assert_eq!(fork.last_step(), parent.last_step());
            for engine in [&mut fork, &mut parent, &mut alone] {
                engine.advance_to(0.8)?;
            }
            assert_eq!((fingerprint(&fork), fork.stats()), (fingerprint(&parent), parent.stats()));
            assert_eq!(fingerprint(&parent), fingerprint(&alone), "{method} {step}");
            drop(parent);
            fork.reset()?;
            fork.advance_to(0.8)?;
            assert_eq!(fingerprint(&fork), fingerprint(&alone), "{method} {step}");
        }
    }
    Ok(())
}

#[test]
fn each_side_can_reconfigure_any_members_of_a_shared_batch() -> Result<()> {
    let mut model = Model::new();
    for index in 0..5 {
        model.add::<Mass>(&format!("m{index}"), MassParams::new(1.0))?;
        model.add::<Gain>(&format!("g{index}"), GainParams::new(1.0).port_width(3))?;
        model.set_input(&format!("g{index}.In"), &[2.0; 3])?;
        model.connect(&format!("g{index}.Out"), &format!("m{index}.Force"))?;
    }
    let mut parent = Engine::builder(model).method("radau5").build()?;
    parent.reconfigure::<Mass>("m1", MassParams::new(2.0))?;
    let mut fork = parent.fork()?;
    fork.reconfigure::<Mass>("m3", MassParams::new(4.0))?;
    fork.reconfigure::<Gain>("g4", GainParams::new(5.0).port_width(3))?;
    parent.reconfigure::<Gain>("g0", GainParams::new(3.0).port_width(3))?;
    let signals: Vec<_> =
        (0..5).map(|index| parent.signal(&format!("m{index}.Pos[0]"))).collect::<Result<_>>()?;
    // From rest, x(1) = gain · 2 / mass / 2.
    let check = |engine: &mut Engine, expected: [f64; 5]| {
        engine.advance_to(1.0).unwrap();
        let found: Vec<f64> =
            signals.iter().map(|&signal| engine.read(signal).unwrap()[0]).collect();
        assert_close(&found, &expected, 1e-9, "positions");
    };
    check(&mut parent, [3.0, 0.5, 1.0, 1.0, 1.0]);
    check(&mut fork, [1.0, 0.5, 1.0, 0.25, 5.0]);
    fork.reset()?;
    check(&mut fork, [1.0; 5]);
    Ok(())
}

#[test]
fn a_fork_has_the_same_noise_until_it_is_reseeded_and_no_observers() -> Result<()> {
    let mut model = Model::new();
    model.add::<OrnsteinUhlenbeck>("gust", OrnsteinUhlenbeckParams::new(2.0, 3.0))?;
    let mut parent = Engine::builder(model).method("sra1").step(0.01).build()?;
    let recording = parent.observe(OutputTimes::every(0.1), Recording::new())?;
    parent.advance_to(0.505)?;
    let (mut same, mut other) = (parent.fork()?, parent.fork()?);
    assert_error(same.observer(recording), ErrorKind::ForeignHandle, &["not attached"]);
    other.reseed(0, 1);
    let mut same =
        std::thread::spawn(move || same.advance_to(1.0).map(|_| same)).join().unwrap()?;
    for engine in [&mut same, &mut other, &mut parent] {
        engine.advance_to(1.0)?;
    }
    assert_eq!(fingerprint(&same), fingerprint(&parent));
    assert_ne!(fingerprint(&other), fingerprint(&parent));
    Ok(())
}

#[test]
fn a_stepper_that_cannot_be_copied_is_named() -> Result<()> {
    struct Idle;
    impl Stepper for Idle {
        fn name(&self) -> &str {
            "idle"
        }
        fn capabilities(&self) -> Capabilities {
            Capabilities::of_order(1)
        }
        fn restart(&mut self, _: &Problem) {}
        fn attempt(&mut self, problem: &mut Problem) -> Trial<Verdict> {
            problem.propose(&[]).map(|()| Verdict::accept())
        }
        fn save(&self) -> Result<Archive> {
            Archive::new(&())
        }
        fn load(&mut self, _: &Problem, _: &Archive) -> Result<()> {
            Ok(())
        }
    }
    let engine = Engine::builder(Model::new()).stepper(Idle).step(0.1).build()?;
    assert_error(engine.fork(), ErrorKind::Unsupported, &["`idle`", "try_clone"]);
    Ok(())
}

#[test]
fn a_probe_evaluates_one_object_at_a_chosen_point() -> Result<()> {
    let mut body = Probe::of::<Rigid>("top", RigidParams::new(2.0, [1.0, 2.0, 3.0]))?;
    body.set_state("top.AngVel", &[1.0, 1.0, 1.0])?;
    body.set_input("top.Force", &[4.0, 0.0, 0.0])?;
    // Euler's equations give I₁ ω₁' = (I₂ − I₃) ω₂ ω₃, and so on.
    assert_close(body.derivative("top.AngVel")?, &[-1.0, 1.0, -1.0 / 3.0], 1e-15, "spin");
    assert_close(body.derivative("top.Vel")?, &[2.0, 0.0, 9.81], 1e-15, "fall");
    assert_eq!(body.derivative("top.Quater")?, [1.0; 3]);
    assert_error(body.derivative("top.Force"), ErrorKind::UnknownName, &["not a state"]);

    let mut step = Probe::of::<Step>("step", StepParams::new(2.0, 1.0))?;
    for (time, expected) in [(2.5, 1.0), (1.5, 0.0), (2.0, 1.0)] {
        step.set_time(time)?;
        assert_eq!(step.read("step.Out")?, [expected]);
    }
    Ok(())
}

#[test]
fn a_probe_of_a_running_engine_starts_there_and_changes_nothing() -> Result<()> {
    let mut engine = Engine::builder(busy()?).build()?;
    engine.advance_to(0.5)?;
    let before = engine.checkpoint()?.to_bytes()?;
    let mut probe = engine.probe();
    for signal in engine.signals().all() {
        assert_eq!(probe.read(signal)?, engine.read(signal)?);
    }
    probe.set_state("plant.Out", &[7.0])?;
    let input = engine.read("late.Out")?[0];
    assert_eq!(probe.derivative("plant.Out")?, [2.0 * (input - 7.0)]);
    assert_eq!(engine.checkpoint()?.to_bytes()?, before);
    Ok(())
}

#[test]
fn a_hooks_own_error_is_the_source_of_the_runs() -> Result<()> {
    struct Failing(State<f64>);
    impl SimObject for Failing {
        type Params = ();
        fn construct((): (), creator: &mut Creator) -> Result<Self> {
            creator.state("Y", 0.0).map(Self)
        }
        fn ode(&self, at: &Point, dx: &mut Derivatives) {
            dx.set(self.0, 1.0);
            if at.time() > 0.5 {
                dx.fail_with(Error::other(std::fmt::Error));
            }
        }
    }
    let mut model = Model::new();
    model.add::<Failing>("pump", ())?;
    let result = Engine::builder(model).build()?.advance_to(1.0);
    let error = assert_error(result, ErrorKind::ObjectFailed, &["at t = ", "`pump`", "formatting"]);
    assert!(error.source().is_some_and(|cause| cause.is::<std::fmt::Error>()));

    fn keeps_its_auto_traits<
        T: Clone + Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    >(
        _: T,
    ) {
    }
    keeps_its_auto_traits(error);
    Ok(())
}
