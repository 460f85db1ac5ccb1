//! Random calls of a host, against a fresh engine that gets only the calls that still count.
//!
//! A reset cancels every call before it, and a rollback every call since its checkpoint. Looking
//! at a run, or going on with a fork of it, never counts.

use proptest::prelude::*;
use simobject::library::*;
use simobject::prelude::*;

use crate::checkpoints::busy;
use crate::guards::pendulum;
use crate::support::*;

#[derive(Clone, Debug)]
enum Call {
    Advance(f64),
    Steps(u64),
    SetInput(f64),
    SetState(f64),
    SkipTime(f64),
    SwitchConstraint(bool),
    Configure(Setting),
    Reset,
    Fork,
    Save,
    Restore,
    Observe(f64),
    Read(f64),
}

/// What a checkpoint does not hold.
#[derive(Clone, Debug)]
enum Setting {
    Mass(f64),
    Method(&'static str),
    Tolerance(f64),
}

const METHODS: [&str; 7] = ["auto", "dopri5", "dop853", "radau5", "bdf", "rodas", "hht"];

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let call = prop_oneof![
        6 => (0.0..0.3).prop_map(Call::Advance),
        2 => (1..5_u64).prop_map(Call::Steps),
        2 => (-2.0..2.0).prop_map(Call::SetInput),
        1 => (-1.0..1.0).prop_map(Call::SetState),
        1 => (0.0..0.5).prop_map(Call::SkipTime),
        1 => any::<bool>().prop_map(Call::SwitchConstraint),
        1 => (0.5..3.0).prop_map(|mass| Call::Configure(Setting::Mass(mass))),
        1 => prop::sample::select(&METHODS[..]).prop_map(|name| Call::Configure(Setting::Method(name))),
        1 => (1e-5..1e-3).prop_map(|rtol| Call::Configure(Setting::Tolerance(rtol))),
        1 => Just(Call::Reset),
        1 => Just(Call::Fork),
        2 => Just(Call::Save),
        2 => Just(Call::Restore),
        1 => (0.01..0.2).prop_map(Call::Observe),
        2 => (0.0..1.0).prop_map(Call::Read),
    ];
    prop::collection::vec(call, 1..24)
}

/// A model with events and memory, or with a constraint, and a weight on a spring to meddle with.
fn engine(is_constrained: bool, method: &str, step: f64) -> Result<Engine> {
    let mut model = if is_constrained { pendulum(25.0) } else { busy()? };
    model.add::<Mass>("weight", MassParams::new(1.0))?;
    model.add::<LinearSpring>("tether", LinearSpringParams::new(30.0, 0.0))?;
    model.set_input("tether.PosA", &[0.0; 3])?;
    model.set_initial("weight.Pos", &[1.0, 0.0, 0.0])?;
    model.connect("weight.Pos", "tether.PosB")?;
    model.connect("tether.ForceB", "weight.Force")?;
    if is_constrained {
        model.add::<DistanceJoint>("strut", DistanceJointParams::new(1.0))?;
        model.set_input("strut.PosA", &[1.0, 1.0, 0.0])?;
        model.connect("weight.Pos", "strut.PosB")?;
    }
    Engine::builder(model).method(method).step(step).tolerances(1e-4, 1e-5).build()
}

/// Makes a call that changes the run. A refusal is part of the outcome.
fn apply(engine: &mut Engine, call: &Call) -> String {
    let time = engine.time();
    let outcome = match *call {
        Call::Advance(by) => engine.advance_to(time + by).map(drop),
        Call::Steps(count) => {
            engine.advance_within(time + 1.0, Budget::new().steps(count)).map(drop)
        }
        Call::SetInput(value) => engine.set_input("tether.VelA", &[value; 3]),
        Call::SetState(value) => engine.set_state("weight.Vel", &[value; 3]),
        Call::SkipTime(by) => engine.set_time(time + by),
        Call::SwitchConstraint(is_active) => engine.set_constraint_active("strut", is_active),
        Call::Configure(Setting::Mass(mass)) => {
            engine.reconfigure::<Mass>("weight", MassParams::new(mass))
        }
        Call::Configure(Setting::Method(name)) => engine.set_stepper(stepper(name)),
        Call::Configure(Setting::Tolerance(relative)) => engine.set_tolerances(relative, 1e-5),
        _ => unreachable!("{call:?} does not count"),
    };
    format!("{outcome:?}")
}

/// Every signal, and the counts that looking does not change.
fn outcome(engine: &Engine) -> String {
    let signals: Vec<_> =
        engine.signals().all().into_iter().map(|signal| engine.read(signal)).collect();
    let stats = engine.stats();
    format!(
        "{:?} {signals:?} {:?}",
        fingerprint(engine),
        [stats.steps, stats.rejected_steps, stats.events]
    )
}

proptest! {
    #![proptest_config(seeded(250))]
    #[test]
    fn any_calls_leave_what_a_fresh_engine_gives(
        calls in calls(),
        is_constrained in any::<bool>(),
        method in prop::sample::select(&METHODS[..]),
        step in prop::sample::select(&[0.0, 0.005][..]),
    ) {
        let mut used = engine(is_constrained, method, step).unwrap();
        let mut counted: Vec<(Call, String)> = Vec::new();
        let mut saved = None;
        for call in calls {
            match call {
                Call::Reset => {
                    used.reset().unwrap();
                    counted.clear();
                    saved.take_if(|(_, calls): &mut (Checkpoint, Vec<(Call, String)>)| {
                        calls.iter().any(|(call, _)| matches!(call, Call::Configure(_)))
                    });
                }
                Call::Fork => used = used.fork().unwrap(),
                Call::Save => saved = Some((used.checkpoint().unwrap(), counted.clone())),
                Call::Restore => {
                    if let Some((checkpoint, calls)) = &saved {
                        used.restore(checkpoint).unwrap();
                        counted.clone_from(calls);
                    }
                }
                Call::Observe(period) => {
                    used.observe(OutputTimes::every(period), Recording::new()).unwrap();
                }
                Call::Read(fraction) => {
                    let (start, end) = used.last_step().into_inner();
                    used.read_at((start + fraction * (end - start)).min(end), "tether.ForceA").unwrap();
                }
                _ => {
                    // Under other settings a restored run starts afresh, and so gives other bits.
                    saved.take_if(|_| matches!(call, Call::Configure(_)));
                    let outcome = apply(&mut used, &call);
                    counted.push((call, outcome));
                }
            }
        }
        let mut fresh = engine(is_constrained, method, step).unwrap();
        for (call, outcome) in &counted {
            prop_assert_eq!(&apply(&mut fresh, call), outcome, "{:?}", call);
        }
        let last = Call::Advance(0.2);
        prop_assert_eq!(apply(&mut used, &last), apply(&mut fresh, &last));
        prop_assert_eq!(outcome(&used), outcome(&fresh));
    }
}
