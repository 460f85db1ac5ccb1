//! Noise: its sources, seeds and refusals.

use simobject::library::*;
use simobject::nalgebra::{Matrix3, UnitQuaternion, Vector3};
use simobject::prelude::*;
use simobject::registry::Buffer;

use crate::support::*;

const METHODS: [&str; 6] = ["euler-maruyama", "euler-heun", "milstein", "sra1", "sriw1", "platen"];

/// dy = drift(t, y) dt + Σ noise(k, t, y) dWₖ, with the sources `W1`, `W2`, ….
#[derive(Clone)]
pub struct Equation {
    pub initial: Vec<f64>,
    pub kind: NoiseKind,
    pub sources: usize,
    pub drift: fn(f64, &[f64], &mut [f64]),
    pub noise: fn(usize, f64, &[f64], &mut [f64]),
}

struct Sde(State<[f64]>, Vec<Noise<[f64]>>, Equation);

impl SimObject for Sde {
    type Params = Equation;

    fn construct(equation: Equation, creator: &mut Creator) -> Result<Self> {
        let y = creator.state_slice("Y", &equation.initial)?;
        Ok(Self(
            y,
            creator.indexed("W", equation.sources, |creator, name, _| {
                creator.noise(name, y, equation.kind)
            })?,
            equation,
        ))
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        (self.2.drift)(at.time(), at.get(self.0), dx.slice(self.0));
    }

    fn diffusion(&self, at: &Point, out: &mut Diffusion) {
        self.1.iter().enumerate().for_each(|(source, &noise)| {
            (self.2.noise)(source, at.time(), at.get(self.0), out.slice(noise))
        });
    }
}

pub fn sde(equation: Equation) -> Model {
    let mut model = Model::new();
    model.add::<Sde>("ode", equation).unwrap();
    model
}

fn wiener() -> Equation {
    Equation {
        initial: vec![0.0],
        kind: NoiseKind::Additive,
        sources: 1,
        drift: |_, _, _| {},
        noise: |_, _, _, g| g[0] = 1.0,
    }
}

fn gusts(names: &[&str], method: &str) -> Engine {
    let mut model = Model::new();
    for name in names {
        model
            .add::<OrnsteinUhlenbeck>(
                name,
                OrnsteinUhlenbeckParams::new(2.0, 3.0).mean(&[1.0]).port_width(2),
            )
            .unwrap();
    }
    Engine::builder(model).method(method).step(0.01).seed(5).build().unwrap()
}

#[test]
fn a_path_depends_on_seed_run_and_name_alone() -> Result<()> {
    for method in METHODS {
        let end = |mut engine: Engine| {
            engine.advance_to(1.0).map(|_| engine.read("b.Out").unwrap().to_vec()).unwrap()
        };
        let plain = end(gusts(&["b"], method));
        let mut crowded = gusts(&["c", "b", "a"], method);
        crowded.observe(OutputTimes::every(0.0037), Recording::new())?;
        crowded.advance_to(0.0)?;
        crowded.advance_within(1.0, Budget::new().steps(7))?;
        assert_eq!(end(crowded), plain, "{method}");
        for (seed, run) in [(5, 0), (6, 0), (5, 1)] {
            let mut other = gusts(&["b"], method);
            other.advance_to(0.5)?;
            other.reset()?;
            other.reseed(seed, run);
            assert_eq!(end(other) == plain, (seed, run) == (5, 0), "{method}");
        }
    }
    assert_eq!(
        gusts(&["b", "a"], "sra1").noise_sources(),
        ["a.W[0]", "a.W[1]", "b.W[0]", "b.W[1]"]
    );
    Ok(())
}

#[test]
fn the_generator_keeps_its_values() -> Result<()> {
    // From a ChaCha8, FNV-1a and Box-Muller written apart from this crate, in Python.
    let mut engine = Engine::builder(sde(wiener()))
        .method("euler-maruyama")
        .step(1.0)
        .seed(1)
        .run_number(2)
        .build()?;
    for expected in [-1.038035973110698, -0.5148744230232924, -0.6632277258181714] {
        engine.step()?;
        assert_close(y(&engine), &[expected], 1e-15, "W");
    }
    Ok(())
}

#[test]
fn steps_off_the_grid_follow_the_bridge_and_move_no_grid_value() -> Result<()> {
    let mut sums = [0.0; 3];
    for run in 0..4000 {
        let [mut whole, mut parted] = [(); 2].map(|()| {
            Engine::builder(sde(wiener())).method("sra1").step(1.0).run_number(run).build().unwrap()
        });
        parted.observe(OutputTimes::at([1.7]), |_: &Sample| Ok(Flow::Stop))?;
        let [first, second] =
            [0.3, 0.5].map(|time| parted.advance_to(time).map(|_| y(&parted)[0]).unwrap());
        sums = [
            sums[0] + first * first,
            sums[1] + (second - first).powi(2),
            sums[2] + first * (second - first),
        ];
        while parted.advance_to(3.0)? != Outcome::Reached {}
        whole.advance_to(3.0)?;
        assert_close(y(&parted), y(&whole), 1e-14, run);
    }
    // Three standard errors.
    assert_close(&sums.map(|sum| sum / 4000.0), &[0.3, 0.2, 0.0], 0.02, "variances and covariance");
    Ok(())
}

#[test]
fn output_between_steps_is_linear() -> Result<()> {
    let mut engine = Engine::builder(sde(wiener())).method("sriw1").step(1.0).build()?;
    engine.step()?;
    let end = y(&engine)[0];
    assert_eq!(engine.read_at(0.25, "ode.Y")?, [0.25 * end]);
    Ok(())
}

#[test]
fn ornstein_uhlenbeck_has_its_mean_and_variance_in_independent_scalars() -> Result<()> {
    let mut engine = gusts(&["gust"], "sra1");
    let recording = engine.observe(OutputTimes::every(2.0), Recording::new())?;
    engine.advance_to(8000.0)?;
    let samples = || engine.observer(recording).unwrap().samples("gust.Out").unwrap().skip(1);
    let mean = |of: fn(&[f64]) -> f64| samples().map(of).sum::<f64>() / 4000.0;
    let found = [
        2.0 * mean(|x| x[0]),
        mean(|x| (x[1] - 1.0).powi(2)),
        mean(|x| (x[0] - 1.0) * (x[1] - 1.0)),
    ];
    assert_close(&found, &[2.0, 2.25, 0.0], 0.15, "three standard errors");
    Ok(())
}

/// A free mass under a shared random force, with a tumbling attitude.
struct Mote {
    attitude: Noise<Vector3<f64>>,
    force: Noise<Vector3<f64>>,
}

impl SimObject for Mote {
    type Params = Matrix3<f64>;

    fn construct(mass: Matrix3<f64>, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) =
            (creator.state("Pos", Vector3::zeros())?, creator.state("Vel", Vector3::zeros())?);
        let (vel, attitude) =
            (creator.pair(pos, vel, mass)?.1, creator.state("Quater", UnitQuaternion::identity())?);
        let attitude = creator.diagonal_noise("Tumble", attitude, NoiseKind::Additive)?;
        Ok(Self { attitude, force: creator.shared_noise("Wind", vel, NoiseKind::Additive)? })
    }

    fn diffusion(&self, _: &Point, out: &mut Diffusion) {
        out.set(self.attitude, Vector3::repeat(1.0));
        out.set(self.force, Vector3::new(1.0, 2.0, 0.0));
    }
}

fn motes(method: &str, run: u64) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Mote>("light", Matrix3::identity())?;
    model.add::<Mote>("heavy", 4.0 * Matrix3::identity())?;
    Engine::builder(model).method(method).step(0.02).run_number(run).build()
}

#[test]
fn a_shared_source_correlates_and_a_quaternion_diffuses_on_its_sphere() -> Result<()> {
    for method in ["euler-maruyama", "euler-heun", "platen"] {
        let mut sum = 0.0;
        for run in 0..400 {
            let mut engine = motes(method, run)?;
            engine.advance_to(1.0)?;
            let (light, heavy, quater) = (
                engine.read("light.Vel")?,
                engine.read("heavy.Vel")?,
                engine.read("light.Quater")?,
            );
            assert!(light[0] != 0.0 && quater != engine.read("heavy.Quater")?);
            assert_close(
                &[4.0 * heavy[0], 2.0 * heavy[1], quater.iter().map(|part| part * part).sum()],
                &[light[0], light[0], 1.0],
                1e-14,
                method,
            );
            sum += quater[0];
        }
        // Brownian motion of the attitude gives E w = exp(−3 t / 8).
        assert_close(&[sum / 400.0], &[(-0.375_f64).exp()], 0.035, method);
    }
    let engine = motes("euler-heun", 0)?;
    let registry = engine.registry();
    assert_eq!(registry.values(registry.slot("heavy.Vel")?, Buffer::Diffusion)?, [1.0, 2.0, 0.0]);
    assert_eq!(
        (
            registry.noise_sources().len(),
            engine.noise_sources().len(),
            registry.noise_groups().len()
        ),
        (7, 7, 1)
    );
    Ok(())
}

#[test]
fn each_method_refuses_what_it_does_not_serve() -> Result<()> {
    let scaled = |kind, sources| Equation {
        initial: vec![1.0],
        kind,
        sources,
        drift: |_, y, f| f[0] = -y[0],
        noise: |_, _, y, g| g[0] = y[0],
    };
    let run = |equation, method| {
        Engine::builder(sde(equation)).method(method).step(0.1).build()?.advance_to(1.0)
    };
    assert_error(
        run(wiener(), "rk4"),
        ErrorKind::Unsupported,
        &["`ode.Y` has additive noise", "`rk4` is deterministic", "sra1", "without_noise"],
    );
    assert_error(
        run(scaled(NoiseKind::Ito, 1), "euler-heun"),
        ErrorKind::Unsupported,
        &["Itô", "other calculus"],
    );
    assert_error(
        run(scaled(NoiseKind::Stratonovich, 1), "milstein"),
        ErrorKind::Unsupported,
        &["Stratonovich", "euler-heun"],
    );
    assert_error(
        run(scaled(NoiseKind::Ito, 1), "sra1"),
        ErrorKind::Unsupported,
        &["only additive"],
    );
    assert_error(
        run(scaled(NoiseKind::Additive, 1), "sra1"),
        ErrorKind::InvalidDeclaration,
        &["`ode.W1` is declared additive"],
    );
    assert_error(motes("sra1", 0), ErrorKind::Unsupported, &["Quater", "update policy"]);
    for method in ["milstein", "sriw1"] {
        assert_error(
            run(scaled(NoiseKind::Ito, 2), method),
            ErrorKind::Unsupported,
            &["only diagonal", "`ode.W2`"],
        );
        let diagonal = Equation {
            initial: vec![1.0; 3],
            noise: |k, _, y, g| g[k] = y[k].sin(),
            ..scaled(NoiseKind::Ito, 3)
        };
        run(diagonal, method)?;
    }
    assert_error(
        run(
            Equation { noise: |_, _, y, g| g[0] = (-y[0]).sqrt(), ..scaled(NoiseKind::Ito, 1) },
            "platen",
        ),
        ErrorKind::NotFinite,
        &["noise on `ode.Y`"],
    );
    assert_error(
        gusts(&["a"], "sra1").set_stepper(stepper("bdf")),
        ErrorKind::Unsupported,
        &["deterministic"],
    );
    assert_error(
        Engine::builder(sde(wiener())).method("sra1").build(),
        ErrorKind::Unsupported,
        &["give a fixed step"],
    );
    let short = Engine::builder(sde(wiener()))
        .method("sra1")
        .step(0.5)
        .recorded_noise("ode.W1", vec![[0.0; 2]]);
    assert_error(
        short.build()?.advance_to(1.0),
        ErrorKind::InvalidSetting,
        &["`ode.W1` ends after 1 steps"],
    );

    let mut quiet = Engine::builder(sde(scaled(NoiseKind::Ito, 1))).without_noise().build()?;
    quiet.advance_to(1.0)?;
    assert_close(y(&quiet), &[(-1.0_f64).exp()], 1e-6, "without noise");
    Ok(())
}

#[test]
fn a_checkpoint_carries_the_generator_and_steps_allocate_nothing() -> Result<()> {
    for method in METHODS {
        let build = |seed| {
            let mut model = sde(wiener());
            model.add::<OrnsteinUhlenbeck>("gust", OrnsteinUhlenbeckParams::new(1.0, 1.0))?;
            model.add::<Relay>("relay", RelayParams::new(-0.05, 0.05))?;
            model.add::<SampleHold>("hold", SampleHoldParams::new(0.037))?;
            model.connect("gust.Out", "relay.In")?;
            model.connect("gust.Out", "hold.In")?;
            Engine::builder(model).method(method).step(0.01).seed(seed).build()
        };
        let mut unbroken = build(3)?;
        assert_eq!(
            allocation_counter::measure(|| _ = unbroken.advance_to(1.0).unwrap()).count_total,
            0
        );
        let mut engine = build(3)?;
        while engine.advance_within(1.0, Budget::new().steps(3))? != Outcome::Reached {
            let bytes = engine.checkpoint()?.to_bytes()?;
            engine = build(99)?;
            engine.restore(&Checkpoint::from_bytes(&bytes)?)?;
        }
        assert_eq!(fingerprint(&engine), fingerprint(&unbroken), "{method}");
    }
    Ok(())
}

#[test]
fn a_checkpoint_of_format_1_keeps_its_noise() -> Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/checkpoint_v1_noise.bin");
    let [mut unbroken, mut resumed] = [(); 2].map(|()| gusts(&["gust"], "sra1"));
    unbroken.reseed(8, 9);
    unbroken.advance_to(0.5)?;
    resumed.restore(&Checkpoint::load(path)?)?;
    unbroken.advance_to(1.0)?;
    resumed.advance_to(1.0)?;
    assert_close(resumed.read("gust.Out")?, unbroken.read("gust.Out")?, 1e-12, "resumed");
    Ok(())
}
