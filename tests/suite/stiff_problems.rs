//! Stiff problems of Mazzia and Magherini's Test Set for Initial Value Problem Solvers, release 2.4
//! (University of Bari, 2008), with its reference solutions.

use std::f64::consts::PI;
use std::fmt::Write;

use simobject::model::JacobianPolicy;
use simobject::prelude::*;

use crate::support::*;

type Entries<'a> = &'a mut dyn FnMut(usize, usize, f64);

/// Equations with one input, which the host switches.
#[derive(Clone, Copy)]
pub struct Equations {
    rate: fn(f64, f64, &[f64], &mut [f64]) -> bool,
    jacobian: Option<fn(&[f64], Entries)>,
    band: Option<usize>,
}

struct Flat {
    equations: Equations,
    y: State<[f64]>,
    input: Input<f64>,
}

impl SimObject for Flat {
    type Params = (Equations, Vec<f64>);

    fn construct((equations, start): Self::Params, creator: &mut Creator) -> Result<Self> {
        let (y, input) = (creator.state_slice("Y", &start)?, creator.summed_input("In")?);
        if let Some(band) = equations.band {
            creator.set_pattern(y, y, Pattern::banded(band, band))?;
        }
        Ok(Self { equations, y, input })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        if !(self.equations.rate)(at.time(), at.get(self.input), at.get(self.y), dx.slice(self.y)) {
            dx.reject("an exponential overflows");
        }
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        if let Some(jacobian) = self.equations.jacobian {
            jacobian(at.get(self.y), &mut |row, column, value| {
                jac.add_entry(self.y, self.y, (row, column), value)
            });
        }
    }
}

pub struct Problem {
    name: &'static str,
    equations: Equations,
    start: Vec<f64>,
    /// (the input, until when)
    legs: &'static [(f64, f64)],
    reference: Vec<f64>,
    atol: f64,
    /// Smaller entries of the reference are noise.
    ignored_below: f64,
}

impl Problem {
    fn new(
        name: &'static str,
        equations: Equations,
        start: &[f64],
        legs: &'static [(f64, f64)],
        reference: &[f64],
    ) -> Self {
        Self {
            name,
            equations,
            start: start.to_vec(),
            legs,
            reference: reference.to_vec(),
            atol: 1e-12,
            ignored_below: 0.0,
        }
    }

    pub fn model(&self) -> Model {
        let mut model = Model::new();
        model.add::<Flat>("ode", (self.equations, self.start.clone())).unwrap();
        model
    }

    /// Asserts the digits, and gives a line of counts.
    fn solve(&self, method: &str, policy: JacobianPolicy, digits: f64) -> String {
        let builder = Engine::builder(self.model()).method(method).jacobian_policy(policy);
        let mut engine = builder.tolerances(1e-9, self.atol).build().unwrap();
        for &(input, until) in self.legs {
            engine.set_input("ode.In", &[input]).unwrap();
            let outcome = engine.advance_within(until, Budget::new().steps(2_000_000));
            assert!(
                matches!(outcome, Ok(Outcome::Reached)),
                "{} under {method}, {policy:?}: {outcome:?}",
                self.name
            );
        }
        let compared = y(&engine)
            .iter()
            .zip(&self.reference)
            .filter(|(_, reference)| reference.abs() >= self.ignored_below);
        let error = compared
            .map(|(found, reference)| (found / reference - 1.0).abs())
            .max_by(f64::total_cmp)
            .unwrap();
        assert!(-error.log10() >= digits, "{} under {method}, {policy:?}: {error:e}", self.name);
        let (stats, policy) = (engine.stats(), format!("{policy:?}"));
        let counts = [
            stats.steps,
            stats.rejected_steps,
            stats.evaluations,
            stats.jacobians,
            stats.factorizations,
        ];
        counts
            .iter()
            .fold(format!("{method:7}{policy:8}"), |line, count| format!("{line}{count:12}"))
    }
}

fn dense<const N: usize>(rows: [[f64; N]; N], add: Entries) {
    (0..N * N).for_each(|entry| add(entry / N, entry % N, rows[entry / N][entry % N]));
}

pub fn rober() -> Problem {
    let equations = Equations {
        rate: |_, _, y, dy| {
            let (first, second, third) = (0.04 * y[0], 3e7 * y[1] * y[1], 1e4 * y[1] * y[2]);
            dy.copy_from_slice(&[third - first, first - third - second, second]);
            true
        },
        jacobian: Some(|y, add| {
            dense(
                [
                    [-0.04, 1e4 * y[2], 1e4 * y[1]],
                    [0.04, -1e4 * y[2] - 6e7 * y[1], -1e4 * y[1]],
                    [0.0, 6e7 * y[1], 0.0],
                ],
                add,
            );
        }),
        band: None,
    };
    let reference = [0.2083340149701255e-7, 0.8333360770334713e-13, 0.999999979166505];
    Problem {
        atol: 1e-20,
        ..Problem::new("rober", equations, &[1.0, 0.0, 0.0], &[(0.0, 1e11)], &reference)
    }
}

pub fn vdpol() -> Problem {
    let equations = Equations {
        rate: |_, _, y, dy| {
            dy.copy_from_slice(&[y[1], ((1.0 - y[0] * y[0]) * y[1] - y[0]) * 1e6]);
            true
        },
        jacobian: Some(|y, add| {
            dense([[0.0, 1.0], [(-2.0 * y[0] * y[1] - 1.0) * 1e6, (1.0 - y[0] * y[0]) * 1e6]], add)
        }),
        band: None,
    };
    Problem::new(
        "vdpol",
        equations,
        &[2.0, 0.0],
        &[(0.0, 2.0)],
        &[1.706167732170483, -0.8928097010247975],
    )
}

#[rustfmt::skip]
const HIRES_LINEAR: [(usize, usize, f64); 20] = [
    (0, 0, -1.71), (0, 1, 0.43), (0, 2, 8.32), (1, 0, 1.71), (1, 1, -8.75), (2, 2, -10.03), (2, 3, 0.43),
    (2, 4, 0.035), (3, 1, 8.32), (3, 2, 1.71), (3, 3, -1.12), (4, 4, -1.745), (4, 5, 0.43), (4, 6, 0.43),
    (5, 3, 0.69), (5, 4, 1.71), (5, 5, -0.43), (5, 6, 0.69), (6, 6, -1.81), (7, 6, 1.81),
];
const HIRES_BINDING: [(usize, f64); 3] = [(5, -280.0), (6, 280.0), (7, -280.0)];

fn hires() -> Problem {
    let equations = Equations {
        rate: |_, _, y, dy| {
            dy[0] = 0.0007;
            HIRES_LINEAR.iter().for_each(|&(row, column, rate)| dy[row] += rate * y[column]);
            HIRES_BINDING.iter().for_each(|&(row, rate)| dy[row] += rate * y[5] * y[7]);
            true
        },
        jacobian: Some(|y, add| {
            HIRES_LINEAR.iter().for_each(|&(row, column, rate)| add(row, column, rate));
            for (row, rate) in HIRES_BINDING {
                add(row, 5, rate * y[7]);
                add(row, 7, rate * y[5]);
            }
        }),
        band: None,
    };
    #[rustfmt::skip]
    let reference = [
        0.7371312573325668e-3, 0.1442485726316185e-3, 0.5888729740967575e-4, 0.1175651343283149e-2,
        0.2386356198831331e-2, 0.6238968252742796e-2, 0.2849998395185769e-2, 0.2850001604814231e-2,
    ];
    Problem::new(
        "hires",
        equations,
        &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057],
        &[(0.0, 321.8122)],
        &reference,
    )
}

/// The weights of the neighbour before, the point itself and the neighbour after.
fn medakzo_stencil(point: usize) -> [f64; 3] {
    let place = (point + 1) as f64 / 200.0 - 1.0;
    let (drift, spread) = (200.0 * place.powi(3) / 16.0, 4e4 * place.powi(4) / 16.0);
    [spread - drift, -2.0 * spread, spread + drift]
}

pub fn medakzo() -> Problem {
    let equations = Equations {
        rate: |_, boundary, y, dy| {
            for point in 0..200 {
                let ([before, own, after], u) = (medakzo_stencil(point), 2 * point);
                let left = if point == 0 { boundary } else { y[u - 2] };
                dy[u + 1] = -100.0 * y[u] * y[u + 1];
                dy[u] =
                    before * left + own * y[u] + after * y.get(u + 2).unwrap_or(&0.0) + dy[u + 1];
            }
            true
        },
        jacobian: Some(|y, add| {
            for u in (0..400).step_by(2) {
                let neighbours = [u.max(2) - 2, u, u + 2].into_iter().zip(medakzo_stencil(u / 2));
                neighbours
                    .skip(usize::from(u == 0))
                    .for_each(|(column, weight)| add(u, column.min(398), weight));
                for row in [u, u + 1] {
                    add(row, u, -100.0 * y[u + 1]);
                    add(row, u + 1, -100.0 * y[u]);
                }
            }
        }),
        band: Some(2),
    };
    let reference: Vec<f64> = include_str!("../fixtures/medakzo_reference.txt")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let problem = Problem::new(
        "medakzo",
        equations,
        &[0.0, 1.0].repeat(200),
        &[(2.0, 5.0), (0.0, 20.0)],
        &reference,
    );
    Problem { ignored_below: 1e-6, ..problem }
}

fn ringmod() -> Problem {
    let rate = |t: f64, _, y: &[f64], dy: &mut [f64]| {
        let (signal, carrier) = (0.5 * (2e3 * PI * t).sin(), 2.0 * (2e4 * PI * t).sin());
        let voltages = [
            y[2] - y[4] - y[6] - carrier,
            y[5] - y[3] - y[6] - carrier,
            y[3] + y[4] + y[6] + carrier,
            y[6] - y[2] - y[5] + carrier,
        ];
        let exponents = voltages.map(|voltage| 17.7493332 * voltage);
        let [q1, q2, q3, q4] = exponents.map(|exponent| 40.67286402e-9 * exponent.exp_m1());
        dy.copy_from_slice(&[
            (y[7] - 0.5 * y[9] + 0.5 * y[10] + y[13] - y[0] / 25e3) / 1.6e-8,
            (y[8] - 0.5 * y[11] + 0.5 * y[12] + y[14] - y[1] / 25e3) / 1.6e-8,
            (y[9] - q1 + q4) / 2e-12,
            (q2 - q3 - y[10]) / 2e-12,
            (y[11] + q1 - q3) / 2e-12,
            (q4 - q2 - y[12]) / 2e-12,
            (q1 + q2 - q3 - q4 - y[6] / 50.0) / 1e-8,
            -y[0] / 4.45,
            -y[1] / 4.45,
            (0.5 * y[0] - y[2] - 17.3 * y[9]) / 5e-4,
            (y[3] - 0.5 * y[0] - 17.3 * y[10]) / 5e-4,
            (0.5 * y[1] - y[4] - 17.3 * y[11]) / 5e-4,
            (y[5] - 0.5 * y[1] - 17.3 * y[12]) / 5e-4,
            (signal - y[0] - 86.3 * y[13]) / 2e-3,
            (-y[1] - 636.3 * y[14]) / 2e-3,
        ]);
        exponents.iter().all(|&exponent| exponent <= 300.0)
    };
    #[rustfmt::skip]
    let reference = [
        -0.2339057358486745e-1, -0.7367485485540825e-2, 0.2582956709291169, -0.406446572128345, -0.4039455665149794,
        0.2607966765422943, 0.1106761861269975, 0.2939904342435596e-6, -0.2840029933642329e-7, 0.7267198267264553e-3,
        0.792948719696084e-3, -0.7255283495698965e-3, -0.7941401968526521e-3, 0.7088495416976114e-4, 0.239005907523657e-4,
    ];
    Problem::new(
        "ringmod",
        Equations { rate, jacobian: None, band: None },
        &[0.0; 15],
        &[(0.0, 1e-3)],
        &reference,
    )
}

/// Counts follow the last bits of the platform's `powf`, so they are pinned on one platform.
fn snapshot(name: &str, lines: impl Iterator<Item = String>) {
    let mut table =
        format!("{:15}       steps    rejected evaluations   jacobians     factors\n", "");
    lines.for_each(|line| writeln!(table, "{line}").unwrap());
    if cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
        insta::assert_snapshot!(name, table);
    }
}

fn to_five_digits(problem: Problem) {
    let methods = ["esdirk", "radau5", "radau9", "rodas", "bdf", "auto"].into_iter();
    let runs = methods
        .flat_map(|method| [(method, JacobianPolicy::Hybrid), (method, JacobianPolicy::Numeric)]);
    snapshot(problem.name, runs.map(|(method, policy)| problem.solve(method, policy, 5.0)));
}

#[test]
fn rober_to_five_digits() {
    to_five_digits(rober());
}

#[test]
fn vdpol_to_five_digits() {
    to_five_digits(vdpol());
}

#[test]
fn hires_to_five_digits() {
    to_five_digits(hires());
}

#[test]
fn medakzo_to_five_digits() {
    to_five_digits(medakzo());
}

#[test]
fn ringmod_to_three_and_a_half_digits() {
    snapshot(
        "ringmod",
        ["radau5", "radau9", "bdf"]
            .into_iter()
            .map(|method| ringmod().solve(method, JacobianPolicy::Numeric, 3.5)),
    );
}
