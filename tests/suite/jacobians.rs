//! Hooks, policies, the checker and the chain rule.

use proptest::prelude::*;
use simobject::analysis::{Linearization, check_jacobians, find_steady_state};
use simobject::library::*;
use simobject::model::JacobianPolicy;
use simobject::nalgebra::{DVector, Matrix2, Vector2, Vector3};
use simobject::prelude::*;
use simobject::registry::Buffer;
use simobject::scenario::{Catalog, Scenario};

use crate::support::*;

type Vec2 = Vector2<f64>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hook {
    None,
    StatesOnly,
    Whole,
    Wrong,
}

/// x' = u₀ u − x + c, y = x + sin u (or x alone), with the common c = x₀ x.
struct Node {
    x: State<Vec2>,
    u: Input<Vec2>,
    y: Output<Vec2>,
    c: Common<Vec2>,
    feeds_through: bool,
    hook: Hook,
}

impl SimObject for Node {
    type Params = (Vec2, bool, Hook);

    fn construct(
        (start, feeds_through, hook): Self::Params,
        creator: &mut Creator,
    ) -> Result<Self> {
        let (x, u) = (creator.state("X", start)?, creator.summed_input("In")?);
        let c = creator.group().reads(x).common("C")?;
        let y = if feeds_through {
            creator.output("Out")?
        } else {
            creator.group().reads(x).output("Out")?
        };
        Ok(Self { x, u, y, c, feeds_through, hook })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let x = at.get(self.x);
        out.set(self.c, x[0] * x);
        if out.wants(self.y) {
            out.set(self.y, if self.feeds_through { x + at.get(self.u).map(f64::sin) } else { x });
        }
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.x, at.get(self.u)[0] * at.get(self.u) - at.get(self.x) + at.get(self.c));
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        let squared = |v: Vec2| Matrix2::new(2.0 * v[0], 0.0, v[1], v[0]);
        if self.hook != Hook::None {
            jac.add_diagonal(self.x, self.x, -1.0);
        }
        if matches!(self.hook, Hook::Whole | Hook::Wrong) {
            let by_input = squared(at.get(self.u));
            jac.add(
                self.x,
                self.u,
                &if self.hook == Hook::Wrong {
                    by_input.lower_triangle().transpose()
                } else {
                    by_input
                },
            );
            jac.add_diagonal(self.x, self.c, 1.0);
            jac.add(self.c, self.x, &squared(at.get(self.x)));
            jac.add_diagonal(self.y, self.x, 1.0);
            if self.feeds_through {
                jac.add(self.y, self.u, &Matrix2::from_diagonal(&at.get(self.u).map(f64::cos)));
            }
            jac.rest_is_zero();
        }
    }
}

/// The derivatives, and then the signals `outputs`.
fn response(engine: &mut Engine, outputs: &[&str]) -> DVector<f64> {
    engine.advance_to(engine.time()).unwrap();
    let signals = outputs.iter().flat_map(|output| engine.read(output).unwrap());
    DVector::from_vec(
        engine.registry().buffer(Buffer::Derivative).iter().chain(signals).copied().collect(),
    )
}

fn nodes() -> impl Strategy<Value = Vec<([f64; 2], bool, Hook)>> {
    let hooks = prop::sample::select(vec![Hook::None, Hook::StatesOnly, Hook::Whole]);
    prop::collection::vec(
        (prop::array::uniform2(-1.0..1.0), prop::bool::weighted(0.7), hooks),
        1..12,
    )
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_chain_rule_equals_differences_of_the_whole_model(
        nodes in nodes(),
        wires in prop::collection::vec((0..12_usize, 0..12_usize), 0..30),
        seeds in prop::collection::vec(-1.0..1.0, 60),
    ) {
        let (mut model, count) = (Model::new(), nodes.len());
        for (index, &(start, feeds_through, hook)) in nodes.iter().enumerate() {
            model.add::<Node>(&format!("n{index}"), (start.into(), feeds_through, hook)).unwrap();
        }
        // Wires run forwards, or from an output without feedthrough, so there is no loop.
        for (from, to) in wires.into_iter().map(|(from, to)| (from % count, to % count)).filter(|&(from, to)| from < to || !nodes[from].1) {
            model.connect(&format!("n{from}.Out"), &format!("n{to}.In")).unwrap();
        }
        model.set_input("n0.In", &[0.3, -0.2]).unwrap();
        let (mut engine, last) = (Engine::builder(model).build().unwrap(), format!("n{}.Out", count - 1));
        let (outputs, size) = ([last.as_str()], 2 * count);
        prop_assert_eq!(check_jacobians(&mut engine).unwrap().mismatches, []);

        let mut linear = Linearization::new(&mut engine, &["n0.In"], &outputs).unwrap();
        let (system, entries) = (linear.state_space().unwrap(), linear.jacobian_entries().unwrap());
        let mut assembled = 0.0 * &system.a;
        entries.into_iter().for_each(|(row, column, value)| assembled[(row, column)] = value);
        assert_close(assembled.as_slice(), system.a.as_slice(), 1e-12 * system.a.amax(), "assembled");

        let (v, w) = (&seeds[..size + 2], &seeds[30..32 + size]);
        let dot = |(a, b): (Vec<f64>, Vec<f64>), other: &[f64]| a.iter().chain(&b).zip(other).map(|(a, b)| a * b).sum::<f64>();
        let (forward, adjoint) = (linear.forward(&v[..size], &v[size..]).unwrap(), linear.adjoint(&w[..size], &w[size..]).unwrap());
        assert_close(&[dot(forward, w)], &[dot(adjoint, v)], 1e-12 * system.a.amax(), "⟨w, Jv⟩ and ⟨Jᵀw, v⟩");

        let columns: Vec<_> = (0..count).map(|node| format!("n{node}.X")).map(|name| (linear.state_range(&name).unwrap().start, name)).collect();
        for (first, name) in columns.into_iter().chain([(size, "n0.In".to_owned())]) {
            let base = if first < size { engine.read(&name).unwrap().to_vec() } else { vec![0.3, -0.2] };
            for index in 0..2 {
                let [plus, minus, _] = [1e-6, -1e-6, 0.0].map(|step| {
                    let mut values = base.clone();
                    values[index] += step;
                    if first < size { engine.set_state(&name, &values) } else { engine.set_input(&name, &values) }.unwrap();
                    response(&mut engine, &outputs)
                });
                let (upper, lower, column) = if first < size { (&system.a, &system.c, first + index) } else { (&system.b, &system.d, index) };
                let found: Vec<f64> = upper.column(column).iter().chain(&lower.column(column)).copied().collect();
                assert_close(&found, ((plus - minus) / 2e-6).as_slice(), 1e-7 * system.a.amax(), &name);
            }
        }
    }
}

fn one_node(hook: Hook) -> simobject::engine::EngineBuilder {
    let mut model = Model::new();
    model.add::<Node>("node", (Vec2::new(0.1, 0.2), true, hook)).unwrap();
    model.set_input("node.In", &[0.5, 2.0]).unwrap();
    Engine::builder(model)
}

#[test]
fn the_checker_names_the_object_block_row_and_column() {
    let report = check_jacobians(&mut one_node(Hook::Wrong).build().unwrap()).unwrap();
    let [mismatch] = &report.mismatches[..] else { panic!("{report:?}") };
    assert_eq!(
        (&*mismatch.object, &*mismatch.block),
        ("node", "d(derivative of `X`)/d(input `In`)")
    );
    assert_eq!((mismatch.row, mismatch.column, mismatch.given), (1, 0, Some(0.0)));
    let count = report.entries_compared;
    assert_eq!(
        report.to_string(),
        format!("entries compared: {count}, mismatches: 1\n  {mismatch}")
    );
    assert_error(
        report.into_result(),
        ErrorKind::Jacobian,
        &["row 1, column 0, is 2.000000e0 by differences, but 0 by its hook"],
    );
}

#[test]
fn the_policy_decides_where_blocks_come_from() {
    let build = |hook, policy| one_node(hook).jacobian_policy(policy).build();
    let entry = |hook, policy| {
        Linearization::new(&mut build(hook, policy)?, &["node.In"], &[])?
            .state_space()
            .map(|system| system.b[(1, 0)])
    };
    assert_eq!(entry(Hook::Wrong, JacobianPolicy::Hybrid).unwrap(), 0.0);
    assert_close(&[entry(Hook::Wrong, JacobianPolicy::Numeric).unwrap()], &[2.0], 1e-9, "numeric");
    assert_eq!(entry(Hook::Whole, JacobianPolicy::Analytic).unwrap(), 2.0);
    let missing = build(Hook::StatesOnly, JacobianPolicy::Analytic);
    assert_error(
        missing,
        ErrorKind::Jacobian,
        &["`node` (Node)", "d(derivative of `X`)/d(input `In`) is missing"],
    );
}

/// Three states in a row, each pulled by its neighbours. `Sum` reads them without saying so.
struct Rod {
    x: State<[f64; 3]>,
    sum: Option<Output<f64>>,
    has_hook: bool,
}

impl SimObject for Rod {
    type Params = (Pattern, bool, bool);

    fn construct(
        (pattern, has_hook, has_sum): Self::Params,
        creator: &mut Creator,
    ) -> Result<Self> {
        let x = creator.state("X", [1.0, 2.0, 4.0])?;
        creator.set_pattern(x, x, pattern)?;
        Ok(Self { x, sum: has_sum.then(|| creator.group().output("Sum")).transpose()?, has_hook })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        self.sum.into_iter().for_each(|sum| out.set(sum, at.get(self.x).iter().sum()));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let [a, b, c] = at.get(self.x);
        dx.set(self.x, [b - a, a + c - 2.0 * b, b - c]);
    }

    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        if self.has_hook {
            jac.add(
                self.x,
                self.x,
                &simobject::nalgebra::Matrix3::new(-1.0, 1.0, 0.0, 1.0, -2.0, 1.0, 0.0, 1.0, -1.0),
            );
        }
    }
}

#[test]
fn wrong_patterns_and_undeclared_states_are_refused_at_set_up() {
    let build = |params, method| {
        let mut model = Model::new();
        model.add::<Rod>("rod", params)?;
        Engine::builder(model).method(method).build()
    };
    let columns = [0, 1, 0, 1, 2, 1, 2];
    build((Pattern::compressed_rows(&[0, 2, 5, 7], &columns), true, false), "bdf").unwrap();
    let malformed = |pattern, part| {
        assert_error(
            build((pattern, false, false), "euler"),
            ErrorKind::InvalidDeclaration,
            &["`rod`", "`X`", part],
        )
    };
    malformed(Pattern::compressed_rows(&[0, 2, 4, 7], &columns), "row 2 has column 2 twice");
    malformed(Pattern::compressed_rows(&[0, 2, 7], &columns), "4 row starts");
    malformed(Pattern::entries([(0, 3)]), "outside the block of 3×3");

    assert_error(
        build((Pattern::banded(0, 1), true, false), "bdf"),
        ErrorKind::Jacobian,
        &["`rod`", "row 1, column 0"],
    );
    assert_error(
        build((Pattern::banded(0, 1), false, false), "bdf"),
        ErrorKind::Jacobian,
        &["`rod`", "not declared"],
    );
    assert_error(
        build((Pattern::diagonal(), false, false), "bdf"),
        ErrorKind::Jacobian,
        &["`rod`", "not declared"],
    );
    let report =
        check_jacobians(&mut build((Pattern::banded(1, 1), true, true), "euler").unwrap()).unwrap();
    assert_error(
        report.into_result(),
        ErrorKind::Jacobian,
        &["d(output `Sum`)/d(state `X`)", "not declared"],
    );
}

#[test]
fn differences_suit_both_a_tiny_value_and_a_zero_beside_a_large_one() {
    let model = ode(&[1e-9, 0.0, 1e7], |_, y, dy| {
        dy.copy_from_slice(&[y[0].sqrt(), 1e4 + y[1], (y[2] - 1e7).sin()])
    });
    let mut engine = Engine::builder(model).tolerances(1e-6, 1e-18).build().unwrap();
    let a = Linearization::new(&mut engine, &[], &[]).unwrap().state_space().unwrap().a;
    assert_close(
        &[a[(0, 0)] * 2.0 * 1e-9_f64.sqrt(), a[(1, 1)], a[(2, 2)]],
        &[1.0; 3],
        2e-5,
        "the diagonal",
    );
}

#[test]
fn every_stock_object_has_exact_hooks() {
    let scenario = Scenario::parse("zoo.xml", include_str!("../fixtures/zoo.xml")).unwrap();
    let catalog = Catalog::stock();
    for (name, _) in catalog.list() {
        assert!(
            include_str!("../fixtures/zoo.xml").contains(&format!("\"{name}\"")),
            "add {name} to the fixture"
        );
    }
    let mut engine = scenario.prepare(&catalog).unwrap().engine;
    for time in [0.0, 0.3, 0.7] {
        engine.advance_to(time).unwrap();
        let report = check_jacobians(&mut engine).unwrap();
        assert!(report.entries_compared > 500, "{report:?}");
        report.into_result().unwrap();
    }
}

#[test]
fn an_analysis_does_not_change_the_run() {
    for method in methods().filter(|method| method.order > 2) {
        let run = |analyses: bool| {
            let mut engine = method.on(crate::host::rig()).build().unwrap();
            while engine.advance_within(1.0, Budget::new().steps(3)).unwrap()
                == Outcome::BudgetSpent
            {
                if analyses {
                    Linearization::new(&mut engine, &[], &[]).unwrap().jacobian_entries().unwrap();
                    check_jacobians(&mut engine).unwrap();
                }
            }
            fingerprint(&engine)
        };
        assert_eq!(run(true), run(false), "{method}");
    }
}

fn hanging_load() -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Body3d>("load", Body3dParams::new(2.0))?;
    model.add::<LinearSpring>("spring", LinearSpringParams::new(19.62, 1.0))?;
    model.set_input("spring.PosA", &[0.0; 3])?;
    model.connect("load.Pos", "spring.PosB")?;
    model.connect("spring.ForceB", "load.Force")?;
    model.set_initial("load.Pos", &[0.9, 0.2, 1.1])?;
    Engine::builder(model).build()
}

#[test]
fn a_spring_pendulum_has_its_two_frequencies_at_its_steady_state() -> Result<()> {
    let mut engine = hanging_load()?;
    find_steady_state(&mut engine)?;
    assert_close(engine.read("load.Pos")?, &[0.0, 0.0, 2.0], 1e-9, "at rest");
    let mut linear = Linearization::new(&mut engine, &["spring.PosA"], &["spring.ForceA"])?;
    let (system, pos, vel) =
        (linear.state_space()?, linear.state_range("load.Pos")?, linear.state_range("load.Vel")?);
    let squares = Vector3::new(9.81 / 2.0, 9.81 / 2.0, 9.81);
    assert_close(
        system.a.view((vel.start, pos.start), (3, 3)).diagonal().as_slice(),
        (-squares).as_slice(),
        1e-8,
        "−ω²",
    );
    assert_close(system.d.diagonal().as_slice(), (-2.0 * squares).as_slice(), 1e-8, "D");
    assert_error(linear.forward(&[0.0], &[]), ErrorKind::WidthMismatch, &["1 scalars, not 6"]);
    assert_error(
        Linearization::new(&mut engine, &["spring.PosB"], &[]),
        ErrorKind::AlreadyWired,
        &["`spring.PosB`"],
    );
    Ok(())
}

#[test]
fn analyses_say_what_they_hold() -> Result<()> {
    let mut model = Model::new();
    model.add::<Delay>("late", DelayParams::new(1.0))?;
    model.add::<Pid>("sampled", PidParams::new(1.0, 1.0, 0.0).period(0.1))?;
    model.add::<LowPass>("filter", LowPassParams::new(3.0))?;
    model.set_input("late.In", &[5.0])?;
    model.connect("late.Out", "filter.In")?;
    for (mut engine, count) in [(Engine::builder(model).build()?, 2), (hanging_load()?, 0)] {
        let warnings = warnings_of(|| {
            find_steady_state(&mut engine).unwrap();
            Linearization::new(&mut engine, &[], &[]).unwrap();
        });
        assert_eq!(warnings.len(), count, "{warnings:?}");
        let mut held = warnings.iter().zip(["`sampled` as", "`late` and of 1 more"]);
        assert!(held.all(|(warning, names)| warning.contains(names)), "{warnings:?}");
    }
    Ok(())
}

#[test]
fn a_pi_loop_settles_with_no_error() -> Result<()> {
    let mut model = Model::new();
    model
        .add::<LinearSystem>("plant", LinearSystemParams::new(&[&[-2.0]], &[&[3.0]], &[&[1.0]]))?;
    let pi = LinearSystemParams::new(&[&[0.0]], &[&[1.0, -1.0]], &[&[0.7]]).d(&[&[0.4, -0.4]]);
    model.add::<LinearSystem>("pi", pi)?;
    model.add::<Mux>("both", MuxParams::new(&[1, 1]))?;
    model.set_input("both.In1", &[5.0])?;
    for (from, to) in [("plant.Out", "both.In2"), ("both.Out", "pi.In"), ("pi.Out", "plant.In")] {
        model.connect(from, to)?;
    }
    let mut engine = Engine::builder(model).build()?;
    find_steady_state(&mut engine)?;
    assert_close(
        &[engine.read("plant.Out")?[0], engine.read("pi.Out")?[0]],
        &[5.0, 10.0 / 3.0],
        1e-12,
        "settled",
    );
    Ok(())
}

#[test]
fn a_steady_state_keeps_what_is_conserved_or_says_that_there_is_none() {
    let exchange = ode(&[3.0, 1.0], |_, y, dy| dy.copy_from_slice(&[y[1] - y[0], y[0] - y[1]]));
    let mut engine = Engine::builder(exchange).build().unwrap();
    find_steady_state(&mut engine).unwrap();
    assert_close(y(&engine), &[2.0, 2.0], 1e-9, "shared evenly");

    let mut engine =
        Engine::builder(ode(&[1.0, 1.0], |_, y, dy| dy.copy_from_slice(&[-y[0], 1.0])))
            .build()
            .unwrap();
    assert_error(
        find_steady_state(&mut engine),
        ErrorKind::NoConvergence,
        &["`ode.Y[1]` keeps changing"],
    );
    assert_eq!(y(&engine), [1.0, 1.0]);
}
