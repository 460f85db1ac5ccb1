//! The strong and weak orders of the stochastic methods.

use simobject::nalgebra::Matrix2;
use simobject::prelude::*;

use crate::noise::{Equation, sde};
use crate::support::*;

const STEPS: [f64; 2] = [1.0 / 16.0, 1.0 / 256.0];

fn order([coarse, fine]: [f64; 2], [long, short]: [f64; 2]) -> f64 {
    (coarse / fine).abs().ln() / (long / short).ln()
}

fn kind_for(method: &str) -> NoiseKind {
    if method == "euler-heun" { NoiseKind::Stratonovich } else { NoiseKind::Ito }
}

/// dx = x dt / 2 + x dW, beside W itself.
fn geometric(kind: NoiseKind) -> Equation {
    Equation {
        initial: vec![1.0, 0.0],
        kind,
        sources: 1,
        drift: |_, y, f| f[0] = 0.5 * y[0],
        noise: |_, _, y, g| g.copy_from_slice(&[y[0], 1.0]),
    }
}

#[test]
fn strong_orders_on_geometric_brownian_motion() {
    for (method, expected) in
        [("euler-maruyama", 0.5), ("euler-heun", 1.0), ("milstein", 1.0), ("sriw1", 1.5)]
    {
        let errors = STEPS.map(|step| {
            let error = |run| {
                let mut engine = Engine::builder(sde(geometric(kind_for(method))))
                    .method(method)
                    .step(step)
                    .seed(7)
                    .run_number(run)
                    .build()
                    .unwrap();
                engine.advance_to(1.0).unwrap();
                let growth = if method == "euler-heun" { 0.5 } else { 0.0 };
                (y(&engine)[0] / (growth + y(&engine)[1]).exp() - 1.0).abs()
            };
            (0..500).map(error).sum()
        });
        assert_close(&[order(errors, STEPS)], &[expected], 0.1, method);
    }
}

#[test]
fn strong_orders_on_a_nonlinear_problem_with_additive_noise() {
    let equation = || Equation {
        initial: vec![0.5],
        kind: NoiseKind::Additive,
        sources: 1,
        drift: |_, y, f| f[0] = (2.0 * y[0]).sin(),
        noise: |_, t, _, g| g[0] = 1.0 + t,
    };
    let end = |method: &str, step: f64, path: Vec<[f64; 2]>| {
        let mut engine = Engine::builder(sde(equation()))
            .method(method)
            .step(step)
            .recorded_noise("ode.W1", path)
            .build()
            .unwrap();
        engine.advance_to(1.0).unwrap();
        y(&engine)[0]
    };
    // Paths of 8192 straight pieces, and what a longer step sees of them.
    let paths = (0..100).map(|run| {
        let wiener = Equation { drift: |_, _, _| {}, noise: |_, _, _, g| g[0] = 1.0, ..equation() };
        let mut engine = Engine::builder(sde(wiener))
            .method("euler-maruyama")
            .step(1.0 / 8192.0)
            .run_number(run)
            .build()
            .unwrap();
        let recording = engine.observe(OutputTimes::each_step(), Recording::new()).unwrap();
        engine.advance_to(1.0).unwrap();
        engine.observer(recording).unwrap().series("ode.Y", 0).unwrap()
    });
    let seen = |path: &[f64], step: f64| -> Vec<[f64; 2]> {
        let pieces = (8192.0 * step) as usize;
        let mean = |w: &[f64]| {
            w.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]) - w[0]).sum::<f64>() / pieces as f64
        };
        path.windows(pieces + 1).step_by(pieces).map(|w| [w[pieces] - w[0], mean(w)]).collect()
    };
    let references: Vec<_> = paths
        .map(|path| (end("euler-heun", 1.0 / 8192.0, seen(&path, 1.0 / 8192.0)), path))
        .collect();
    for (method, expected) in [
        ("euler-maruyama", 1.0),
        ("euler-heun", 1.0),
        ("milstein", 1.0),
        ("sra1", 1.5),
        ("sriw1", 1.5),
    ] {
        let errors = STEPS.map(|step| {
            references
                .iter()
                .map(|(exact, path)| (end(method, step, seen(path, step)) - exact).abs())
                .sum()
        });
        assert_close(&[order(errors, STEPS)], &[expected], 0.15, method);
    }
}

/// The ends of one step, each with its probability, by Gauss-Hermite quadrature. Moments that come
/// from these have no sampling error to hide an order behind.
fn outcomes(equation: &Equation, method: &str, step: f64) -> Vec<(f64, Vec<f64>)> {
    let root = 10.0_f64.sqrt();
    let (inner, outer) = (
        ((5.0 - root).sqrt(), (7.0 + 2.0 * root) / 60.0),
        ((5.0 + root).sqrt(), (7.0 - 2.0 * root) / 60.0),
    );
    let nodes = [(0.0, 8.0 / 15.0), inner, outer, (-inner.0, inner.1), (-outer.0, outer.1)];
    let outcome = |mut case: usize| {
        let (mut builder, mut weight) =
            (Engine::builder(sde(equation.clone())).method(method).step(step), 1.0);
        for source in 1..=equation.sources {
            let ((node, share), side) = (nodes[case % 5], [1.0, -1.0][case / 5 % 2]);
            let increment = node * step.sqrt();
            builder = builder.recorded_noise(
                &format!("ode.W{source}"),
                vec![[increment, 0.5 * increment + side * (step / 12.0).sqrt()]],
            );
            (weight, case) = (0.5 * share * weight, case / 10);
        }
        let mut engine = builder.build().unwrap();
        engine.step().unwrap();
        (weight, y(&engine).to_vec())
    };
    (0..10_usize.pow(equation.sources as u32)).map(outcome).collect()
}

const FINE_STEPS: [f64; 2] = [1.0 / 64.0, 1.0 / 256.0];

#[test]
fn weak_orders_on_geometric_brownian_motion_and_additive_noise() {
    let square = |equation: &Equation, method, step| {
        outcomes(equation, method, step).iter().map(|(weight, y)| weight * y[0] * y[0]).sum::<f64>()
    };
    for (method, expected) in [
        ("euler-maruyama", 1.0),
        ("euler-heun", 1.0),
        ("milstein", 1.0),
        ("sriw1", 2.0),
        ("platen", 2.0),
    ] {
        let exact = f64::exp(if method == "euler-heun" { 3.0 } else { 2.0 });
        let errors = FINE_STEPS.map(|step| {
            square(&geometric(kind_for(method)), method, step).powf(step.recip()) - exact
        });
        assert_close(&[order(errors, FINE_STEPS)], &[expected], 0.05, method);
    }
    // dx = −x dt + dW from 1. A step multiplies E x² by a constant and adds another.
    let from = |start| Equation {
        initial: vec![start],
        kind: NoiseKind::Additive,
        sources: 1,
        drift: |_, y, f| f[0] = -y[0],
        noise: |_, _, _, g| g[0] = 1.0,
    };
    for (method, expected) in [
        ("euler-maruyama", 1.0),
        ("milstein", 1.0),
        ("euler-heun", 2.0),
        ("sra1", 2.0),
        ("sriw1", 2.0),
        ("platen", 2.0),
    ] {
        let errors = FINE_STEPS.map(|step| {
            let [added, whole] = [0.0, 1.0].map(|start| square(&from(start), method, step));
            (0..step.recip() as usize).fold(1.0, |square, _| (whole - added) * square + added)
                - 0.5 * (1.0 + (-2.0_f64).exp())
        });
        assert_close(&[order(errors, FINE_STEPS)], &[expected], 0.05, method);
    }
}

#[test]
fn platen_has_weak_order_two_on_noise_that_does_not_commute() {
    const A: Matrix2<f64> = Matrix2::new(-0.3, 1.0, -0.5, 0.2);
    const B: [Matrix2<f64>; 2] =
        [Matrix2::new(0.4, 0.7, 0.0, -0.2), Matrix2::new(0.1, 0.0, 0.9, 0.5)];
    fn times(matrix: Matrix2<f64>, y: &[f64], out: &mut [f64]) {
        out.copy_from_slice((matrix * Matrix2::from_column_slice(y)).as_slice());
    }
    let identity = vec![1.0, 0.0, 0.0, 1.0];
    let equation = Equation {
        initial: identity.clone(),
        kind: NoiseKind::Ito,
        sources: 2,
        drift: |_, y, f| times(A, y, f),
        noise: |k, _, y, g| times(B[k], y, g),
    };
    // The second moments follow M' = A M + M Aᵀ + Σ B M Bᵀ.
    let moments = ode(&identity, |_, y, rate| {
        let m = Matrix2::from_column_slice(y);
        rate.copy_from_slice(
            (A * m + m * A.transpose() + B[0] * m * B[0].transpose() + B[1] * m * B[1].transpose())
                .as_slice(),
        );
    });
    let mut exact =
        Engine::builder(moments).method("dop853").tolerances(1e-13, 1e-13).build().unwrap();
    exact.advance_to(1.0).unwrap();
    let errors = FINE_STEPS.map(|step| {
        let maps: Vec<_> = outcomes(&equation, "platen", step)
            .iter()
            .map(|(weight, y)| (*weight, Matrix2::from_column_slice(y)))
            .collect();
        let next = |m: Matrix2<f64>, _| {
            maps.iter().map(|(weight, map)| *weight * map * m * map.transpose()).sum()
        };
        distance((0..step.recip() as usize).fold(Matrix2::identity(), next).as_slice(), y(&exact))
    });
    assert_close(&[order(errors, FINE_STEPS)], &[2.0], 0.05, "platen");
}
