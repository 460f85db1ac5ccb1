//! HHT against its reference values, and its settings.

use simobject::library::{JointParams, Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::stepper::{Hht, JacobianUpdate, Linearized};

use crate::support::*;

/// x'' = f(t, x, v), from x = 1.
pub struct Particle {
    x: Position<f64>,
    v: Velocity<f64>,
    force: fn(f64, f64, f64) -> f64,
}

impl SimObject for Particle {
    type Params = fn(f64, f64, f64) -> f64;

    fn construct(force: Self::Params, creator: &mut Creator) -> Result<Self> {
        let (x, v) = (creator.state("X", 1.0)?, creator.state("V", 0.0)?);
        let (x, v) = creator.pair(x, v, 1.0)?;
        Ok(Self { x, v, force })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.v, (self.force)(at.time(), at.get(self.x), at.get(self.v)));
    }
}

pub fn particle(force: fn(f64, f64, f64) -> f64) -> Model {
    let mut model = Model::new();
    model.add::<Particle>("p", force).unwrap();
    model
}

fn x(engine: &Engine) -> f64 {
    engine.read("p.X").unwrap()[0]
}

#[test]
fn the_oscillator_has_the_reference_values() {
    let mut engine =
        Engine::builder(particle(|_, x, _| -x)).method("hht").step(0.1).build().unwrap();
    for (time, expected) in [
        (0.1, [0.9950143586470964, -0.09972080408423739, -0.996011486917677]),
        (1.0, [0.5412739791851708, -0.8406273218929134, -0.5575034520780785]),
    ] {
        engine.advance_to(time).unwrap();
        let found = [
            x(&engine),
            engine.read("p.V").unwrap()[0],
            engine.stepper::<Hht>().unwrap().accelerations()[1],
        ];
        assert_close(&found, &expected, 1e-14, time);
    }
}

#[test]
fn a_very_high_frequency_decays_as_alpha_says() {
    for alpha in [-0.05, -0.2, -0.3] {
        let method = Hht::new()
            .with_alpha(alpha)
            .unwrap()
            .with_newton_tolerances(1e-9, 1e-300, 1e-300)
            .unwrap();
        let mut engine = Engine::builder(particle(|_, x, _| -1e8 * x))
            .stepper(method)
            .step(1.0)
            .build()
            .unwrap();
        // The eigenvalue is double, so the amplitude is (a + b n) ρⁿ.
        let [first, second, third] =
            [60.0, 61.0, 62.0].map(|time| engine.advance_to(time).map(|_| x(&engine)).unwrap());
        let decay = (1.0 + alpha) / (1.0 - alpha);
        assert_close(&[(third + 2.0 * decay * second) / first], &[-decay * decay], 1e-4, alpha);
    }
}

#[test]
fn the_order_is_two_with_varying_steps() {
    let error = |count: u32| {
        let mut engine =
            Engine::builder(particle(|_, x, _| -x)).method("hht").step(1.0).build().unwrap();
        for tick in (1..=count).flat_map(|pair| [3 * pair - 2, 3 * pair]) {
            engine.advance_to(f64::from(tick) / f64::from(count)).unwrap();
        }
        distance(&[x(&engine), engine.read("p.V").unwrap()[0]], &[3.0_f64.cos(), -3.0_f64.sin()])
    };
    assert_close(&[(error(100) / error(200)).log2()], &[2.0], 0.05, "order");
}

pub fn links(count: usize) -> Model {
    let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
    for index in 0..count {
        model
            .add::<Rigid>(
                &format!("link{index}"),
                RigidParams::new(1.0, [0.01, 1.0 / 12.0, 1.0 / 12.0]),
            )
            .unwrap();
        model.set_initial(&format!("link{index}.Pos"), &[index as f64 + 0.5, 0.0, 0.0]).unwrap();
        let params = JointParams::new(if index == 0 { Vector3::zeros() } else { half }, -half);
        model.add::<SphericalJoint>(&format!("joint{index}"), params).unwrap();
        model.connect(&format!("link{index}.Frame"), &format!("joint{index}.FrameB")).unwrap();
        if index > 0 {
            model
                .connect(&format!("link{}.Frame", index - 1), &format!("joint{index}.FrameA"))
                .unwrap();
        }
    }
    model
}

/// Of the second of two links, at t = 1, from minimal coordinates.
pub const SECOND_LINK: [f64; 3] = [-1.298461242980, 0.0, 0.698310920025];

#[test]
fn two_links_fall_as_in_minimal_coordinates() {
    for (step, tolerance, bound) in [(1e-3, 1e-6, 1.6e-5), (0.0, 1e-6, 1e-3), (0.0, 1e-9, 1e-5)] {
        let mut engine = Engine::builder(links(2))
            .method("hht")
            .step(step)
            .tolerances(tolerance, tolerance)
            .build()
            .unwrap();
        engine.advance_to(1.0).unwrap();
        assert_close(
            engine.read("link1.Pos").unwrap(),
            &SECOND_LINK,
            bound,
            format_args!("{engine:?}"),
        );
        assert!(engine.stats().rejected_steps * 10 < engine.stats().steps, "{engine:?}");
    }
}

#[test]
fn a_thousand_links_need_no_step_cut() {
    let mut engine = Engine::builder(links(1000)).method("hht").step(1e-3).build().unwrap();
    engine.advance_to(0.02).unwrap();
    assert_eq!((engine.stats().steps, engine.stats().newton_failures), (20, 0));
}

#[test]
fn slivers_at_targets_do_not_upset_a_mechanism() {
    let mut engine = Engine::builder(links(2)).method("hht").step(1e-3).build().unwrap();
    for frame in 1..=100 {
        for target in [f64::from(frame) / 100.0 - 1e-9, f64::from(frame) / 100.0] {
            engine.advance_to(target).unwrap();
        }
    }
    assert_close(engine.read("link1.Pos").unwrap(), &SECOND_LINK, 1e-4, "after 100 slivers");
}

#[test]
fn substeps_land_on_the_target() {
    for advances in [&[0.01, 0.015][..], &[0.01, 0.01, 0.01, 0.01, 0.01, 0.001]] {
        let mut model = particle(|_, _, _| 0.0);
        model.set_initial("p.V", &[1.0]).unwrap();
        let mut engine = Engine::builder(model).method("hht").step(0.01).build().unwrap();
        advances.iter().for_each(|advance| _ = engine.advance_to(engine.time() + advance).unwrap());
        assert_close(&[x(&engine) - 1.0], &[advances.iter().sum()], 1e-15, "x = t");
    }
}

#[test]
fn step_control_cuts_the_step_and_lets_it_grow_back() {
    let burst = |t: f64, x: f64, _| {
        -(1.0 + 3e3 * (-8.0 * (t - 1.0).powi(2)).exp()) * x.powi(3) / (1.0 + t * t * t)
    };
    let mut engine = Engine::builder(particle(burst))
        .stepper(Hht::new().with_max_iterations(3))
        .step(0.1)
        .build()
        .unwrap();
    let recording = engine.observe(OutputTimes::each_step(), Recording::new()).unwrap();
    engine.advance_to(100.0).unwrap();
    let sizes: Vec<f64> = engine
        .observer(recording)
        .unwrap()
        .times()
        .windows(2)
        .map(|ends| ends[1] - ends[0])
        .collect();
    assert!(
        sizes.iter().any(|&size| size < 0.03) && sizes.iter().all(|&size| size < 0.1 + 1e-12),
        "{engine:?}"
    );
    assert_close(&sizes[sizes.len() - 1..], &[0.1], 1e-12, "the last step");
}

#[test]
fn without_step_control_a_step_has_at_most_its_iterations() {
    let strict = Hht::new()
        .with_max_iterations(3)
        .with_step_control(false)
        .with_newton_tolerances(1e-300, 1e-300, 1e-300)
        .unwrap();
    let build = |stepper: Box<dyn simobject::stepper::Stepper>| {
        Engine::builder(particle(|_, x, _| -x.powi(3))).stepper(stepper).step(0.5).build().unwrap()
    };
    for (stepper, most) in [
        (strict.clone().into(), 3),
        (Linearized::implicit_euler().into(), 1),
        (Linearized::trapezoidal().into(), 1),
    ] {
        let mut engine = build(stepper);
        engine.advance_to(10.0).unwrap();
        assert!(engine.stats().steps == 20 && engine.stats().solves <= 20 * most, "{engine:?}");
        assert_eq!(engine.stats().terminated_solves > 0, most == 3);
    }
    let mut engine = build(strict.with_accept_terminated(false).into());
    assert_error(
        engine.advance_to(10.0),
        ErrorKind::NoConvergence,
        &["|R| = ", "|C| = ", "|Δa| = ", "|Δλ| = ", "abstolS 1e-300", "`p."],
    );
}

#[test]
fn each_strategy_renews_the_matrix_when_it_says() {
    use JacobianUpdate::*;
    for strategy in [EveryIteration, EveryStep, Never, Automatic] {
        let method = Hht::new()
            .with_jacobian_update(strategy)
            .with_newton_tolerances(1e-11, 1e-14, 1e-14)
            .unwrap();
        let mut engine = Engine::builder(particle(|_, x, _| -x.powi(3)))
            .stepper(method)
            .step(0.02)
            .build()
            .unwrap();
        engine.advance_to(0.51).unwrap();
        let stats = engine.stats();
        let expected = match strategy {
            EveryIteration => stats.newton_iterations,
            EveryStep => 26,
            _ => 2,
        };
        assert_eq!((stats.steps, stats.factorizations), (26, expected), "{strategy:?}");
    }
    let method = Hht::new().with_jacobian_update(EveryIteration);
    let mut engine =
        Engine::builder(particle(|_, x, _| -x.powi(3))).stepper(method).step(1.0).build().unwrap();
    engine.step().unwrap();
    assert_close(
        &[engine.stepper::<Hht>().unwrap().convergence_rate()],
        &[2.0],
        0.3,
        "Newton's order",
    );
}

#[test]
fn settings_out_of_range_are_refused() {
    let refused = |result, part| assert_error(result, ErrorKind::InvalidSetting, &[part]);
    refused(Hht::new().with_alpha(0.1), "`alpha` must be from -1/3 to 0");
    refused(Hht::new().with_alpha(-0.34), "`alpha`");
    refused(Hht::new().with_step_factors(1.0, 0.5), "`increase` must be above 1");
    refused(Hht::new().with_step_factors(2.0, 1.5), "`decrease`");
    refused(Hht::new().with_min_step(0.0), "`min_step`");
    refused(Hht::newmark(0.4, 0.25), "`gamma`");
    assert_error(
        Engine::builder(links(1)).method("leapfrog").build(),
        ErrorKind::Unsupported,
        &["`leapfrog`", "give a fixed step"],
    );
}
