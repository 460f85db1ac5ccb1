//! Andrews' squeezing mechanism, written as a user's objects (Mazzia and Magherini, Test Set for
//! Initial Value Problem Solvers, release 2.4, section II.13).

use simobject::nalgebra::{SMatrix, SVector, Vector2};
use simobject::object::MassMatrix;
use simobject::prelude::*;

use crate::support::*;

type Angles = SVector<f64, 7>;

const MASS: [f64; 7] = [0.04325, 0.00365, 0.02373, 0.00706, 0.07050, 0.00706, 0.05498];
const INERTIA: [f64; 7] = [2.194e-6, 4.410e-7, 5.255e-6, 5.667e-7, 1.169e-5, 5.667e-7, 1.912e-5];
const A: Vector2<f64> = Vector2::new(-0.06934, -0.00227);
const B: Vector2<f64> = Vector2::new(-0.03635, 0.03273);
const C: Vector2<f64> = Vector2::new(0.014, 0.072);
const RR: f64 = 0.007;
const DA: f64 = 0.0115;
/// The lengths zt and u, and the arms e − ea and zf − fa, are equal in pairs.
const LINK: f64 = 0.04;
const ARM: f64 = 0.02 - 0.01421;

/// The seven bodies, whose mass matrix depends on their angles.
struct Bodies {
    q: Position<Angles>,
    v: Velocity<Angles>,
    mass: Output<[f64]>,
}

impl SimObject for Bodies {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let start = [
            -0.06171389001427645,
            0.0,
            0.45527981916307037,
            0.22266839016588588,
            0.48736497954384256,
            -0.22266839016588588,
            1.2305474445498212,
        ];
        let (q, v) =
            (creator.state("Q", Angles::from(start))?, creator.state("V", Angles::zeros())?);
        let (q, v) = creator.pair(q, v, MassMatrix::none())?;
        creator.expose(q)?;
        Ok(Self { q, v, mass: creator.mass_block("Mass", v, v)? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (q, [m1, m2, m3, m4, m5, m6, m7], [i1, i2, i3, i4, i5, i6, i7]) =
            (at.get(self.q), MASS, INERTIA);
        let squares = |a: f64, b: f64| a * a + b * b;
        let (crank, left, right) =
            (m2 * DA * RR * q[1].cos(), m4 * LINK * ARM * q[3].sin(), m6 * LINK * ARM * q[5].sin());
        let (own2, own4, own6) = (m2 * DA * DA + i2, m4 * ARM * ARM + i4, m6 * ARM * ARM + i6);
        let mut mass = SMatrix::<f64, 7, 7>::from_diagonal(&Angles::from([
            m1 * 0.00092_f64.powi(2) + m2 * RR * RR - 2.0 * crank + i1 + own2,
            own2,
            m3 * squares(0.01874, 0.01043) + i3,
            own4,
            m4 * LINK * LINK + 2.0 * left + m5 * squares(0.02308, 0.00916) + i5 + own4,
            own6,
            m6 * LINK * LINK - 2.0 * right + m7 * squares(0.01228, 0.00449) + i7 + own6,
        ]));
        (mass[(1, 0)], mass[(4, 3)], mass[(6, 5)]) = (own2 - crank, own4 + left, own6 - right);
        mass.fill_upper_triangle_with_lower_triangle();
        out.set(self.mass, mass.as_slice());
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let (q, v) = (at.get(self.q), at.get(self.v));
        let arm = 0.02 * heading(q[2]) - 0.018 * normal(q[2]);
        let span = B + arm - C;
        let spring = -4530.0 * (span.norm() - 0.07785) * span.normalize();
        let (crank, left, right) = (
            MASS[1] * DA * RR * q[1].sin(),
            MASS[3] * LINK * ARM * q[3].cos(),
            MASS[5] * LINK * ARM * q[5].cos(),
        );
        let forces = [
            0.033 - crank * v[1] * (v[1] + 2.0 * v[0]),
            crank * v[0] * v[0],
            arm.perp(&spring),
            left * v[4] * v[4],
            -left * v[3] * (v[3] + 2.0 * v[4]),
            -right * v[6] * v[6],
            right * v[5] * (v[5] + 2.0 * v[6]),
        ];
        dx.set_force(self.v, forces.into());
    }
}

fn heading(angle: f64) -> Vector2<f64> {
    Vector2::new(angle.cos(), angle.sin())
}

fn normal(angle: f64) -> Vector2<f64> {
    Vector2::new(-angle.sin(), angle.cos())
}

/// One of the three loops that share a joint. It gives nothing but its residual.
struct Closure {
    which: usize,
    q: Input<Angles>,
    gap: Constraint<Vector2<f64>>,
    force: Output<Vector2<f64>>,
}

impl SimObject for Closure {
    type Params = usize;

    fn construct(which: usize, creator: &mut Creator) -> Result<Self> {
        let (q, gap) = (creator.input("Q")?, creator.constraint("Gap", Level::Position)?);
        Ok(Self { which, q, gap, force: creator.group().reads(gap).output("Force")? })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if out.wants(self.force) {
            return out.set(self.force, -at.get(self.gap));
        }
        let q = at.get(self.q);
        let far_end = match self.which {
            0 => B - 0.035 * normal(q[2]),
            1 => A - 0.02 * normal(q[3] + q[4]) + LINK * heading(q[4]),
            _ => A + 0.02 * heading(q[5] + q[6]) - LINK * normal(q[6]),
        };
        out.set(self.gap, RR * heading(q[0]) - 0.028 * heading(q[0] + q[1]) - far_end);
    }
}

fn mechanism() -> simobject::engine::EngineBuilder {
    let mut model = Model::new();
    model.add::<Bodies>("bodies", ()).unwrap();
    for which in 0..3 {
        model.add::<Closure>(&format!("loop{which}"), which).unwrap();
        model.connect("bodies.Q", &format!("loop{which}.Q")).unwrap();
    }
    Engine::builder(model)
}

fn multipliers(engine: &Engine) -> Vec<f64> {
    (0..3).flat_map(|which| engine.read(format!("loop{which}.Force")).unwrap().to_vec()).collect()
}

const POSITIONS: [f64; 7] = [
    15.81077119629904,
    -15.75637105984298,
    0.04082224013073101,
    -0.5347301163226948,
    0.5244099658805304,
    0.5347301163226948,
    1.048080741042263,
];
const MULTIPLIERS: [f64; 6] = [
    199.175333373191,
    -29.75531228015052,
    23.06654119098399,
    31.45271365475927,
    22.64249232082739,
    11.61740700019673,
];

fn relative_error(found: &[f64], published: &[f64]) -> f64 {
    let ratios: Vec<f64> =
        found.iter().zip(published).map(|(found, published)| found / published).collect();
    distance(&ratios, &vec![1.0; published.len()])
}

#[test]
fn the_start_is_consistent_and_dop853_gives_seven_digits() {
    let mut engine = mechanism().method("dop853").tolerances(1e-10, 1e-10).build().unwrap();
    assert_close(
        &multipliers(&engine),
        &[98.56687039624109, -6.122688344255663, 0.0, 0.0, 0.0, 0.0],
        1e-7,
        "at the start",
    );
    engine.advance_to(0.03).unwrap();
    let errors = [
        relative_error(engine.read("bodies.Q").unwrap(), &POSITIONS),
        relative_error(&multipliers(&engine), &MULTIPLIERS),
    ];
    assert!(
        errors[0] < 1e-7 && errors[1] < 1e-5 && engine.stats().steps < 1000,
        "{errors:?} {engine:?}"
    );
}

#[test]
fn hht_gives_five_digits_at_order_two() {
    let [coarse, fine] = [2e-6, 1e-6].map(|step| {
        let mut engine = mechanism().method("hht").step(step).build().unwrap();
        engine.advance_to(0.03).unwrap();
        let own: Vec<f64> = engine
            .stepper::<simobject::stepper::Hht>()
            .unwrap()
            .multipliers()
            .iter()
            .map(|multiplier| -multiplier)
            .collect();
        [
            relative_error(engine.read("bodies.Q").unwrap(), &POSITIONS),
            relative_error(&multipliers(&engine), &MULTIPLIERS),
            relative_error(&own, &MULTIPLIERS),
        ]
    });
    let orders = [0, 1, 2].map(|part| (coarse[part] / fine[part]).log2());
    assert!(
        fine[0] < 1e-5 && (1.9..2.1).contains(&orders[0]) && orders[1] > 1.5 && orders[2] > 1.0,
        "{fine:?} {orders:?}"
    );
}
