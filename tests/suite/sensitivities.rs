//! Forward sensitivities and the adjoint, against closed forms and published values.

use proptest::prelude::*;
use simobject::DataTable;
use simobject::analysis::{Objective, Parameter, ParametricModel};
use simobject::library::{LinearSpring, LinearSpringParams, Mass, MassParams};
use simobject::prelude::*;

use crate::support::{assert_close, fingerprint, methods_and_steps, ode, seeded};

pub fn parameters(values: &[f64]) -> Vec<Parameter> {
    values.iter().enumerate().map(|(at, &value)| Parameter::new(format!("p{at}"), value)).collect()
}

/// The derivative of one scalar by each parameter.
pub fn forward(model: &ParametricModel, signal: &str, time: f64) -> Result<Vec<f64>> {
    let mut run = model.sensitivities(time)?;
    run.advance_to(time)?;
    model.parameters().iter().map(|it| Ok(run.derivative(signal, it.name())?[0])).collect()
}

/// The same for what `read` makes of a whole run, by central differences of order 4.
pub fn differences(model: &ParametricModel, part: f64, read: impl Fn(Engine) -> f64) -> Vec<f64> {
    let centre: Vec<f64> = model.parameters().iter().map(Parameter::value).collect();
    let slope = |index: usize| {
        let step = part * if centre[index] == 0.0 { 1.0 } else { centre[index].abs() };
        let at = |multiple: f64| {
            let mut values = centre.clone();
            values[index] += multiple * step;
            read(model.build(&values).unwrap())
        };
        (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step)
    };
    (0..centre.len()).map(slope).collect()
}

pub fn read_at(mut engine: Engine, signal: &str, time: f64) -> f64 {
    engine.advance_to(time).unwrap();
    engine.read(signal).unwrap()[0]
}

#[test]
fn robertsons_kinetics_match_their_table_to_five_digits() -> Result<()> {
    let model = ParametricModel::new(parameters(&[0.04, 1e4, 3e7]), |p| {
        let p = [p[0], p[1], p[2]];
        let model = ode(&[1.0, 0.0, 0.0], move |_, y, dy| {
            dy[0] = -p[0] * y[0] + p[1] * y[1] * y[2];
            dy[1] = p[0] * y[0] - p[1] * y[1] * y[2] - p[2] * y[1] * y[1];
            dy[2] = p[2] * y[1] * y[1];
        });
        Engine::builder(model).tolerances(1e-8, 1e-20).build()
    });
    let table = DataTable::parse("table", include_str!("../fixtures/robertson_sensitivities.csv"))?;
    let mut run = model.sensitivities(4e10)?;
    for row in table.rows() {
        run.advance_to(row[0])?;
        let mut found = run.read("ode.Y")?.to_vec();
        for name in ["p0", "p1", "p2"] {
            found.extend(run.derivative("ode.Y", name)?);
        }
        let ratios: Vec<f64> = found.iter().zip(&row[1..]).map(|(a, b)| a / b).collect();
        assert_close(&ratios, &[1.0; 12], 1e-5, row[0]);
    }
    assert_eq!(table.rows().len(), 12);

    let row = table.row(8).unwrap();
    let gradient = model.gradient(&Objective::final_value("ode.Y[0]"), row[0])?;
    let ratios: Vec<f64> = (0..3).map(|at| gradient.derivatives[at] / row[4 + 3 * at]).collect();
    assert_close(&ratios, &[1.0; 3], 1e-5, "adjoint");
    assert_eq!(gradient.segments, 1);
    Ok(())
}

/// A ball that bounces off a floor at 0, and counts its impacts.
pub struct Ball {
    height: State<f64>,
    speed: State<f64>,
    floor: Guard<f64>,
    impacts: Memory<u32>,
    restitution: f64,
}

impl SimObject for Ball {
    /// Its height and its restitution.
    type Params = (f64, f64);

    fn construct((height, restitution): (f64, f64), creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            height: creator.state("Height", height)?,
            speed: creator.state("Speed", 0.0)?,
            floor: creator.guard("Floor", Crossing::Falling)?,
            impacts: creator.memory("Impacts", 0)?,
            restitution,
        })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.height, at.get(self.speed));
        dx.set(self.speed, -9.81);
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.set(self.floor, at.get(self.height));
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        at.set(self.speed, -self.restitution * at.get(self.speed));
        *at.memory_mut(self.impacts) += 1;
        Ok(())
    }
}

pub fn ball(method: &'static str, step: f64) -> ParametricModel<'static> {
    ParametricModel::new(parameters(&[2.0, 0.8]), move |p| {
        let mut model = Model::new();
        model.add::<Ball>("ball", (p[0], p[1]))?;
        Engine::builder(model)
            .stepper(crate::support::stepper(method))
            .step(step)
            .tolerances(1e-9, 1e-10)
            .build()
    })
}

/// A time between the fifth impact and the sixth, and the height's derivatives then.
fn ball_after_five_impacts() -> (f64, [f64; 2]) {
    let (g, h, e) = (9.81, 2.0, 0.8_f64);
    let fall = f64::sqrt(2.0 * h / g);
    let impact = fall * (1.0 + 2.0 * (1..5).map(|k| e.powi(k)).sum::<f64>());
    let impact_by_e = 2.0 * fall * (1..5).map(|k| f64::from(k) * e.powi(k - 1)).sum::<f64>();
    let (speed, flight) = (g * fall * e.powi(5), 0.3);
    let now = speed - g * flight;
    let by_h = (speed * flight - now * impact) / (2.0 * h);
    (impact + flight, [by_h, 5.0 * speed / e * flight - now * impact_by_e])
}

#[test]
fn a_ball_follows_its_closed_form_through_five_impacts() -> Result<()> {
    let (model, (time, exact)) = (ball("auto", 0.0), ball_after_five_impacts());
    assert_close(&forward(&model, "ball.Height", time)?, &exact, 1e-7, "forward");
    let gradient = model.gradient(&Objective::final_value("ball.Height"), time)?;
    assert_close(&gradient.derivatives, &exact, 1e-7, "adjoint");
    assert_eq!(gradient.segments, 1);
    Ok(())
}

#[test]
fn every_method_gives_them_and_keeps_its_bits() -> Result<()> {
    let (time, exact) = ball_after_five_impacts();
    for (method, step) in
        methods_and_steps(2e-3).filter(|(method, step)| method.order > 1 || *step > 0.0)
    {
        let model = ball(method.name, step);
        let mut plain = model.build(&[2.0, 0.8])?;
        plain.advance_to(time)?;
        let mut run = model.sensitivities(time)?;
        (1..=7).try_for_each(|part| run.advance_to(time * f64::from(part) / 7.0))?;
        assert_eq!(fingerprint(run.engine()), fingerprint(&plain), "{method}, {step}");
        // The derivatives are as good as the run.
        let height = 9.81 * 0.3 * (f64::sqrt(4.0 / 9.81) * 0.8_f64.powi(5) - 0.15);
        let speed = f64::sqrt(4.0 * 9.81) * 0.8_f64.powi(5) - 9.81 * 0.3;
        let error = (plain.read("ball.Height")?[0] - height).abs()
            + (plain.read("ball.Speed")?[0] - speed).abs();
        let found =
            [run.derivative("ball.Height", "p0")?[0], run.derivative("ball.Height", "p1")?[0]];
        assert_close(&found, &exact, 1e-6 + 30.0 * error, format!("{method}, {step}"));
    }
    Ok(())
}

#[test]
fn a_run_at_rest_still_has_its_swinging_sensitivities_resolved() -> Result<()> {
    let model = ParametricModel::new(parameters(&[0.0, 0.0]), |p| {
        let drive = p[1];
        let model = ode(&[p[0], 0.0], move |time, y, dy| {
            dy[0] = y[1];
            dy[1] = -25.0 * y[0] + drive * (3.0 * time).cos();
        });
        Engine::builder(model).build()
    });
    let exact = [100.0_f64.cos(), (60.0_f64.cos() - 100.0_f64.cos()) / 16.0];
    assert_close(&forward(&model, "ode.Y", 20.0)?, &exact, 1e-4, "forward");
    assert_close(
        &model.gradient(&Objective::final_value("ode.Y[0]"), 20.0)?.derivatives,
        &exact,
        1e-4,
        "adjoint",
    );
    Ok(())
}

#[test]
fn parameters_on_a_bound_or_far_from_zero_are_differenced_well() -> Result<()> {
    let list =
        vec![Parameter::new("rate", 0.0).with_bounds(0.0, 1.0), Parameter::new("offset", 1e5)];
    let model = ParametricModel::new(list, |p| {
        let [rate, offset] = [p[0], p[1]];
        assert!(rate >= 0.0);
        Engine::builder(ode(&[1.0], move |_, y, dy| {
            dy[0] = (offset - 1e5 + 1.0).sin() - rate * y[0]
        }))
        .build()
    });
    let exact = [-2.0 - 2.0 * 1.0_f64.sin(), 2.0 * 1.0_f64.cos()];
    assert_close(&forward(&model, "ode.Y", 2.0)?, &exact, 1e-6, "forward");
    Ok(())
}

/// Masses on springs along x, of which the first is tied to the origin and all start displaced.
pub fn chain(count: usize) -> ParametricModel<'static> {
    let stiffness = |at: usize| {
        Parameter::new(format!("k{at}"), 50.0 + at as f64).of_object(format!("spring{at}"))
    };
    let mut list: Vec<Parameter> = (0..count).map(stiffness).collect();
    list.push(Parameter::new("m", 2.0).of_object("mass3"));
    list.push(Parameter::new("c", 0.3));
    ParametricModel::new(list, move |p| {
        let mut model = Model::new();
        for at in 0..count {
            model.add::<Mass>(
                &format!("mass{at}"),
                MassParams::new(if at == 3 { p[count] } else { 1.0 }),
            )?;
            let spring = LinearSpringParams::new(p[at], 1.0).damping(p[count + 1]);
            model.add::<LinearSpring>(&format!("spring{at}"), spring)?;
            let along = at as f64 + 1.0;
            model.set_initial(
                &format!("mass{at}.Pos"),
                &[along + 0.1 * along.sin(), 0.1 * along.cos(), 0.0],
            )?;
            for (end, mass) in [("A", at.checked_sub(1)), ("B", Some(at))] {
                let Some(mass) = mass else { continue };
                model.connect(&format!("mass{mass}.Pos"), &format!("spring{at}.Pos{end}"))?;
                model.connect(&format!("mass{mass}.Vel"), &format!("spring{at}.Vel{end}"))?;
                model.connect(&format!("spring{at}.Force{end}"), &format!("mass{mass}.Force"))?;
            }
        }
        model.set_input("spring0.PosA", &[0.0; 3])?;
        Engine::builder(model).tolerances(1e-9, 1e-10).build()
    })
}

#[test]
fn parameters_of_single_objects_share_their_builds() -> Result<()> {
    let (chain, builds) = (chain(30), std::cell::Cell::new(0));
    let counted = ParametricModel::new(chain.parameters().to_vec(), |p| {
        builds.set(builds.get() + 1);
        chain.build(p)
    });
    let gradient = counted.gradient(&Objective::final_value("spring4.ForceB[0]"), 1.0)?;
    assert!(builds.get() <= 11 && gradient.segments == 1, "{builds:?}");
    let expected = differences(&chain, 1e-2, |engine| read_at(engine, "spring4.ForceB[0]", 1.0));
    assert_close(&gradient.derivatives, &expected, 1e-5, "adjoint");
    assert_close(&forward(&chain, "spring4.ForceB[0]", 1.0)?, &expected, 1e-5, "forward");
    Ok(())
}

#[test]
fn a_parameter_that_reaches_past_its_object_still_gets_its_gradient() -> Result<()> {
    let chain = chain(8);
    let mut list = chain.parameters().to_vec();
    list[9] = Parameter::new("c", 0.3).of_object("spring0");
    let (misdeclared, objective) =
        (ParametricModel::new(list, |p| chain.build(p)), Objective::final_value("mass7.Pos[1]"));
    let found = misdeclared.gradient(&objective, 0.5)?;
    assert_close(
        &found.derivatives,
        &chain.gradient(&objective, 0.5)?.derivatives,
        1e-8,
        "gradient",
    );
    Ok(())
}

#[test]
fn a_short_tape_gives_the_same_gradient_in_segments() -> Result<()> {
    let measured = (0..=8).map(|at| (0.5 * f64::from(at), 0.1 * f64::from(at)));
    let objective = Objective::squared_error("ball.Height", measured)
        .plus(2.0, Objective::integral("ball.Speed"));
    let whole = ball("rk4", 0.01).gradient(&objective, 4.0)?;
    for (bytes, least) in [(20_000, 5), (0, 400)] {
        let found = ball("rk4", 0.01).with_memory_limit(bytes).gradient(&objective, 4.0)?;
        assert!(found.segments >= least && whole.segments == 1, "{}", found.segments);
        assert_close(&found.derivatives, &whole.derivatives, 1e-7, bytes);
        assert_close(&[found.value], &[whole.value], 1e-8, bytes);
    }
    // The integral of the speed is the change in height.
    let expected = differences(&ball("rk4", 0.01), 1e-5, |mut engine| {
        let start = engine.read("ball.Height").unwrap()[0];
        let mut square = |at: i32| {
            engine.advance_to(0.5 * f64::from(at)).unwrap();
            (engine.read("ball.Height").unwrap()[0] - 0.1 * f64::from(at)).powi(2)
        };
        (0..=8).map(&mut square).sum::<f64>()
            + 2.0 * (engine.read("ball.Height").unwrap()[0] - start)
    });
    assert_close(&whole.derivatives, &expected, 1e-6, "differences");
    Ok(())
}

/// An oscillator that hits a wall, is kicked some time after each hit, and is under sampled control.
/// It also integrates its output.
struct Hybrid {
    y: State<[f64; 3]>,
    held: Discrete<f64>,
    output: Output<f64>,
    wall: Guard<f64>,
    timers: [Timer; 2],
    p: [f64; 7],
}

impl SimObject for Hybrid {
    type Params = [f64; 7];

    fn construct(p: [f64; 7], creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            y: creator.state("Y", [p[0], 0.0, 0.0])?,
            held: creator.discrete("Held", 0.0)?,
            output: creator.output("Out")?,
            wall: creator.guard("Wall", Crossing::Falling)?,
            timers: [creator.periodic_timer("Tick", p[5], 0.0)?, creator.timer("Kick", &[])?],
            p,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let [x, v, _] = at.get(self.y);
        out.set(self.output, self.p[1] * x * x + v + at.get(self.held));
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let ([x, v, _], held) = (at.get(self.y), at.get(self.held));
        dx.set(
            self.y,
            [v, held - self.p[1] * x.sin() + 0.3 * at.time().sin(), self.p[1] * x * x + v + held],
        );
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.set(self.wall, at.get(self.y)[0] + self.p[2] + 0.02 * at.time());
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let ([x, v, sum], [tick, kick]) = (at.get(self.y), self.timers);
        if at.fired(self.wall) {
            at.set(self.y, [x, 0.1 - self.p[3] * v, sum]);
            let time = at.time() + self.p[6] * (1.0 + 0.1 * v * v);
            at.schedule(kick, time)?;
        } else if at.fired(kick) {
            at.set(self.y, [x, v + 0.2 * x.cos(), sum]);
        }
        if at.fired(tick) {
            at.set(self.held, 0.5 * at.get(self.held) - self.p[4] * v);
        }
        Ok(())
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn forward_adjoint_and_differences_agree_on_random_models_with_events(
        p in [0.6..1.2, 3.0..9.0, 0.05..0.2, 0.6..0.95, 0.02..0.15, 0.2..0.5, 0.05..0.2_f64],
        method in prop::sample::select(vec!["auto", "dopri5", "radau5", "dop853"]),
    ) {
        let model = ParametricModel::new(parameters(&p), |p| {
            let mut model = Model::new();
            model.add::<Hybrid>("it", p.try_into().unwrap())?;
            Engine::builder(model).method(method).tolerances(1e-11, 1e-12).build()
        });
        for (objective, signal) in [(Objective::final_value("it.Out"), "it.Out"), (Objective::integral("it.Out"), "it.Y[2]")] {
            let expected = differences(&model, 2e-5, |engine| read_at(engine, signal, 3.0));
            let tolerance = 1e-5 * expected.iter().fold(1.0, |most: f64, slope| most.max(slope.abs()));
            assert_close(&forward(&model, signal, 3.0)?, &expected, tolerance, "forward");
            let gradient = model.gradient(&objective, 3.0)?;
            assert_close(&gradient.derivatives, &expected, tolerance, "adjoint");
            prop_assert_eq!(gradient.segments, 1);
        }
    }
}
