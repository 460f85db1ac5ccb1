//! Runs and objects that would go wrong in silence.

use simobject::library::*;
use simobject::prelude::*;

use crate::support::*;

/// Asserts that `run` logs one warning with all of these parts, and perhaps others.
#[track_caller]
fn assert_warns(parts: &[&str], run: impl FnOnce() -> Result<()>) {
    let warnings = warnings_of(|| run().unwrap());
    let matching =
        warnings.iter().filter(|warning| parts.iter().all(|part| warning.contains(part)));
    assert_eq!(matching.count(), 1, "{parts:?} in {warnings:?}");
}

#[test]
fn a_run_that_slides_along_a_discontinuity_says_so_and_names_the_state() {
    for method in ["auto", "dopri5", "dop853", "rkf45"] {
        assert_warns(&["stalled", "`ode.Y[1]`"], || {
            let friction =
                ode(&[0.0, 1.0], |_, y, rate| rate.copy_from_slice(&[y[1], 0.3 - y[1].signum()]));
            let mut engine = Engine::builder(friction).method(method).build()?;
            engine.advance_within(100.0, Budget::new().steps(10_000)).map(drop)
        });
    }
}

#[test]
fn a_fixed_step_that_is_unstable_warns_before_it_overflows() {
    assert_warns(&["`ode.Y[1]`", "keeps growing", "`euler`"], || {
        let spring = ode(&[1.0, 0.0], |_, y, rate| rate.copy_from_slice(&[y[1], -1e6 * y[0]]));
        Engine::builder(spring).method("euler").step(5e-4).build()?.advance_to(0.2).map(drop)
    });
}

#[test]
fn a_smallest_step_that_is_too_long_for_the_rows_names_the_state() {
    for method in ["radau5", "rodas"] {
        assert_warns(&["smallest step is too long", "`ode.Y[1]`"], || {
            let follower = ode(&[0.0, 0.0], |time, y, rate| {
                rate.copy_from_slice(&[1.0, 1e12 * ((5.0 * time).sin() - y[1])]);
            });
            let mut engine = Engine::builder(follower).method(method).min_step(0.5).build()?;
            engine.advance_to(4.0)?;
            assert_close(y(&engine), &[4.0, 20.0_f64.sin()], 1e-5, method);
            Ok(())
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    NoGuardsHook,
    NanOutput,
    UndeclaredState,
}

struct Mistaken {
    x: State<f64>,
    output: Output<f64>,
    mistake: Mistake,
}

impl SimObject for Mistaken {
    type Params = Mistake;

    fn construct(mistake: Mistake, creator: &mut Creator) -> Result<Self> {
        let x = creator.state("X", 1.0)?;
        if mistake == Mistake::NoGuardsHook {
            creator.guard("Floor", Crossing::Falling)?;
        }
        let output = if mistake == Mistake::UndeclaredState {
            creator.group().output("Out")?
        } else {
            creator.output("Out")?
        };
        Ok(Self { x, output, mistake })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let x = at.get(self.x);
        out.set(self.output, if self.mistake == Mistake::NanOutput { x.sqrt() } else { x });
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.set(self.x, -1.0);
    }
}

/// It has an `event` hook and nothing that fires.
struct Deaf(Discrete<f64>);

impl SimObject for Deaf {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.discrete("Count", 0.0).map(Self)
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        at.set(self.0, at.get(self.0) + 1.0);
        Ok(())
    }
}

/// It writes its velocity through the handle that it had before `pair`.
struct Stale(State<f64>);

impl SimObject for Stale {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", 0.0)?, creator.state("Vel", 0.0)?);
        let _ = creator.pair(pos, vel, 2.0)?;
        Ok(Self(vel))
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.set(self.0, 9.81);
    }
}

fn run<T: SimObject>(params: T::Params) -> Result<()> {
    let mut model = Model::new();
    model.add::<T>("it", params)?;
    Engine::builder(model).build()?.advance_to(2.0).map(drop)
}

#[test]
fn a_newcomers_mistakes_are_named() {
    assert_warns(&["`it`", "`Floor`", "no `guards` hook"], || {
        run::<Mistaken>(Mistake::NoGuardsHook)
    });
    assert_warns(&["`it.Out` is NaN"], || run::<Mistaken>(Mistake::NanOutput));
    assert_warns(&["`it`", "`Out`", "`X`", "does not declare"], || {
        run::<Mistaken>(Mistake::UndeclaredState)
    });
    assert_warns(&["`it`", "`event` hook", "never runs"], || run::<Deaf>(()));
    assert_warns(&["`it`", "`Vel`", "before `pair`"], || run::<Stale>(()));
}

#[test]
fn damping_without_a_velocity_and_drag_without_a_sea_are_named() {
    let hang = |add: fn(&mut Model) -> Result<()>| {
        let mut model = Model::new();
        model.add::<Mass>("load", MassParams::new(1.0))?;
        add(&mut model)?;
        model.set_input("line.PosA", &[0.0, 0.0, -2.0])?;
        model.connect("load.Pos", "line.PosB")?;
        Engine::builder(model).build().map(drop)
    };
    assert_warns(&["`line`", "`VelB`"], || {
        hang(|model| {
            model
                .add::<LinearSpring>("line", LinearSpringParams::new(1.0, 1.0).damping(1.0))
                .map(drop)
        })
    });
    for part in ["`VelB`", "no sea"] {
        assert_warns(&["`line`", part], || {
            hang(|model| {
                let params = LumpedCableParams::new(2.0, 3, 1.0, 1e4).damping(1.0).normal_drag(2.0);
                model.add::<LumpedCable>("line", params).map(drop)
            })
        });
    }
}

/// Its output is another number at every time.
struct Hiss(Output<f64>);

impl SimObject for Hiss {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.output("Out").map(Self)
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.0, (1e15 * (1.0 + at.time())).sin());
    }
}

#[test]
fn a_signal_that_a_delay_cannot_follow_is_named() {
    assert_warns(&["`hiss.Out`", "too rough"], || {
        let mut model = Model::new();
        model.add::<Hiss>("hiss", ())?;
        model.add::<Delay>("late", DelayParams::new(0.5))?;
        model.connect("hiss.Out", "late.In")?;
        Engine::builder(model).build()?.advance_within(2.0, Budget::new().steps(50)).map(drop)
    });
}

/// It claims that its output is its position, and scales it by its parameter.
struct Copier(Position<f64>, Output<f64>, f64);

impl SimObject for Copier {
    type Params = f64;

    fn construct(scale: f64, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", 0.0)?, creator.state("Vel", 0.0)?);
        let (pos, _) = creator.pair(pos, vel, 1.0)?;
        let copy = creator.group().reads(pos).output("Copy")?;
        creator.set_copied_states(copy, &["Pos"]).map(|()| Self(pos, copy, scale))
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.1, self.2 * at.get(self.0));
    }
}

#[test]
fn an_output_that_is_no_copy_of_its_states_is_warned_of() {
    for (scale, count) in [(1.0, 0), (2.0, 1)] {
        let warnings = warnings_of(|| {
            let mut model = Model::new();
            model.add::<Copier>("body", scale).unwrap();
            Engine::builder(model).build().unwrap();
        });
        assert_eq!(warnings.len(), count, "{warnings:?}");
        assert!(warnings.iter().all(|warning| warning.contains("`Copy` is no copy")));
    }
}
