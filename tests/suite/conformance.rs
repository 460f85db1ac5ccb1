//! What every stepper must do: reach its order, interpolate, and meet its tolerance.

use simobject::nalgebra::{UnitQuaternion, Vector3};
use simobject::prelude::*;
use simobject::stepper::Tableau;

use crate::support::*;

/// A problem with a known solution.
struct Case {
    name: &'static str,
    model: fn() -> Model,
    signal: &'static str,
    exact: fn(f64) -> Vec<f64>,
}

/// Turns at the body rate of q(t) = exp(a t) exp(b t), which does not commute with itself. The
/// rate is computed from the attitude, so that errors feed back.
struct Coning {
    attitude: State<UnitQuaternion<f64>>,
}

const CONE: [Vector3<f64>; 2] = [Vector3::new(0.0, 0.3, 0.9), Vector3::new(1.1, 0.0, 0.2)];

impl SimObject for Coning {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self { attitude: creator.state("Attitude", UnitQuaternion::identity())? })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let speed = 1.0 + 0.5 * at.time().cos();
        dx.set(self.attitude, speed * (at.get(self.attitude).inverse() * CONE[0] + CONE[1]));
    }
}

const CASES: [Case; 4] = [
    Case {
        name: "forced growth",
        model: || ode(&[1.0], |t, y, dy| dy[0] = (2.0 * t).cos() * y[0]),
        signal: "ode.Y",
        exact: |t| vec![(0.5 * (2.0 * t).sin()).exp()],
    },
    Case {
        name: "limit cycle",
        model: || {
            ode(&[0.5, 0.0], |_, y, dy| {
                let growth = 0.5 * (1.0 - y[0] * y[0] - y[1] * y[1]);
                dy.copy_from_slice(&[growth * y[0] - y[1], growth * y[1] + y[0]]);
            })
        },
        signal: "ode.Y",
        exact: |t| [t.cos(), t.sin()].map(|part| part / (1.0 + 3.0 * (-t).exp()).sqrt()).to_vec(),
    },
    Case {
        name: "coning",
        model: || {
            let mut model = Model::new();
            model.add::<Coning>("top", ()).unwrap();
            model
        },
        signal: "top.Attitude",
        exact: |t| {
            let [a, b] =
                CONE.map(|axis| UnitQuaternion::from_scaled_axis(axis * (t + 0.5 * t.sin())));
            let q = a * b;
            vec![q.w, q.i, q.j, q.k]
        },
    },
    Case {
        name: "damped and forced pair",
        model: || {
            crate::hht::particle(|t, x, v| {
                -x - v + (-3.0 * (2.0 * t).cos() - 2.0 * (2.0 * t).sin())
            })
        },
        signal: "p.X",
        exact: |t| vec![(2.0 * t).cos()],
    },
];

const END: f64 = 4.0;

/// The largest error at these output times.
fn worst_error(case: &Case, mut engine: Engine, times: OutputTimes) -> f64 {
    let recording = engine.observe(times, Recording::new()).unwrap();
    engine.advance_to(END).unwrap();
    let recording = engine.observer(recording).unwrap();
    let samples = recording.times().iter().zip(recording.samples(case.signal).unwrap());
    samples
        .map(|(&time, found)| distance(found, &(case.exact)(time)))
        .max_by(f64::total_cmp)
        .unwrap()
}

fn assert_orders(times: fn(f64) -> OutputTimes, order: fn(Method) -> u32) {
    for (method, case) in methods().flat_map(|method| CASES.iter().map(move |case| (method, case)))
    {
        // Short enough for the leading term to rule, and long enough to stay above rounding.
        let coarse = END
            / [0.0, 512.0, 256.0, 128.0, 64.0, 64.0, 32.0, 0.0, 16.0, 7.0][order(method) as usize];
        let [long, short] = [coarse, coarse / 2.0].map(|step| {
            let engine =
                method.on((case.model)()).step(step).tolerances(1e-13, 1e-13).build().unwrap();
            worst_error(case, engine, times(step))
        });
        let (observed, stated) = ((long / short).log2(), f64::from(order(method)));
        assert!(
            (0.93 * stated..stated + 1.3).contains(&observed),
            "{method} on {}: order {observed:.2}, from errors {long:e} and {short:e}",
            case.name
        );
    }
}

#[test]
fn steps_converge_at_the_stated_order() {
    assert_orders(|_| OutputTimes::each_step(), |method| method.order);
}

#[test]
fn dense_output_converges_at_the_stated_order() {
    // Radau's collocation polynomial has the degree of its number of stages.
    let order = |method: Method| {
        if method.name.starts_with("radau") { (method.order + 3) / 2 } else { method.order }
    };
    assert_orders(|step| OutputTimes::every(step / 7.0), order);
}

#[test]
fn adaptive_steps_and_their_dense_output_follow_the_tolerance() {
    for (method, case) in
        adaptive_methods().flat_map(|method| CASES.iter().map(move |case| (method, case)))
    {
        for tolerance in [1e-6_f64, 1e-9] {
            // The local errors of the tolerance^(−1/(p+1)) steps add up.
            let bound =
                10.0 * tolerance.powf(f64::from(method.order) / f64::from(method.order + 1));
            let engine =
                method.on((case.model)()).tolerances(tolerance, tolerance).build().unwrap();
            let error = worst_error(case, engine, OutputTimes::every(0.01));
            assert!(error < bound, "{method} on {} at {tolerance:e}: {error:e}", case.name);
        }
    }
}

#[test]
fn an_error_estimate_sees_a_rate_that_depends_on_time_alone() {
    for method in methods().filter(|method| method.order >= 3) {
        let model = ode(&[0.0], |t, _, dy| dy[0] = (5.0 * t).cos());
        let mut engine = method.on(model).tolerances(1e-9, 1e-9).build().unwrap();
        engine.advance_to(20.0).unwrap();
        assert_close(y(&engine), &[100.0_f64.sin() / 5.0], 1e-6, method);
    }
}

#[test]
fn output_times_and_budgets_do_not_change_the_steps() {
    for (method, step) in methods_and_steps(0.05) {
        for case in &CASES {
            let build = || method.on((case.model)()).step(step).build().unwrap();
            let (mut plain, mut watched) = (build(), build());
            plain.advance_to(END).unwrap();
            watched.observe(OutputTimes::every(0.013), Recording::new()).unwrap();
            while watched.advance_within(END, Budget::new().steps(3)).unwrap()
                == Outcome::BudgetSpent
            {
                let middle = 0.5 * (watched.last_step().start() + watched.time());
                watched.read_at(middle, case.signal).unwrap();
            }
            assert_eq!(fingerprint(&plain), fingerprint(&watched), "{method}");
            assert_eq!(plain.stats().steps, watched.stats().steps, "{method}");
        }
    }
}

#[test]
fn a_quaternion_keeps_unit_length() {
    for method in methods() {
        let mut engine = method.on((CASES[2].model)()).step(0.05).build().unwrap();
        engine.advance_to(200.0).unwrap();
        let squares: f64 =
            engine.read("top.Attitude").unwrap().iter().map(|part| part * part).sum();
        assert_close(&[squares], &[1.0], 1e-15, method);
    }
}

#[test]
fn a_wrong_tableau_is_refused() {
    let weights = [1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0];
    let with_rows = |rows: &[&[f64]]| Tableau::new("mine", 4, rows, &weights);
    let good = with_rows(&[&[0.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]]).unwrap();
    let refused = |result, part| assert_error(result, ErrorKind::InvalidSetting, &["`mine`", part]);
    refused(with_rows(&[&[0.5], &[0.1, 0.4], &[0.0, 0.0, 1.0]]), "order 2, not 4");
    refused(with_rows(&[&[0.5], &[0.5], &[0.0, 0.0, 1.0]]), "1 entries for stage 3");
    refused(with_rows(&[&[1.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]]), "stage 2 at 1.5");
    refused(with_rows(&[&[f64::NAN], &[0.0, 0.5], &[0.0, 0.0, 1.0]]), "NaN");
    refused(good.clone().with_embedded(3, &weights), "the same");
    refused(good.with_embedded(3, &[0.0, 1.0, 0.0, 0.0]), "order 2, not 3");
}
