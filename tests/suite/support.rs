//! Objects and assertions that many tests use.

use std::cell::RefCell;
use std::sync::Arc;

use simobject::engine::EngineBuilder;
use simobject::prelude::*;
use simobject::registry::Buffer;
use simobject::stepper::{self, ExplicitRk, Stepper, Tableau};

type Rate = dyn Fn(f64, &[f64], &mut [f64]) + Send + Sync;

/// y' = f(t, y), with the exposed state `Y`.
pub struct Ode {
    y: State<[f64]>,
    rate: Arc<Rate>,
}

impl SimObject for Ode {
    type Params = (Vec<f64>, Arc<Rate>);

    fn construct((initial, rate): Self::Params, creator: &mut Creator) -> Result<Self> {
        let y = creator.state_slice("Y", &initial)?;
        creator.expose(y)?;
        Ok(Self { y, rate })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        (self.rate)(at.time(), at.get(self.y), dx.slice(self.y));
    }
}

/// A model whose one object, `ode`, has these equations.
pub fn ode(
    initial: &[f64],
    rate: impl Fn(f64, &[f64], &mut [f64]) + Send + Sync + 'static,
) -> Model {
    let mut model = Model::new();
    model.add::<Ode>("ode", (initial.to_vec(), Arc::new(rate))).unwrap();
    model
}

pub fn y(engine: &Engine) -> &[f64] {
    engine.read("ode.Y").unwrap()
}

/// A stock stepper by name, or `bs3` for a tableau of a user's own.
pub fn stepper(name: &str) -> Box<dyn Stepper> {
    if name != "bs3" {
        return stepper::named(name).unwrap();
    }
    let tableau =
        Tableau::new("bs3", 3, &[&[0.5], &[0.0, 0.75]], &[2.0 / 9.0, 1.0 / 3.0, 4.0 / 9.0]);
    ExplicitRk::new(
        tableau.unwrap().with_embedded(2, &[7.0 / 24.0, 0.25, 1.0 / 3.0, 0.125]).unwrap(),
    )
    .into()
}

#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub name: &'static str,
    pub order: u32,
}

impl Method {
    pub fn on(self, model: Model) -> EngineBuilder {
        Engine::builder(model).stepper(stepper(self.name))
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// Every stepper, with the order that the literature gives for it.
pub fn methods() -> impl Iterator<Item = Method> {
    stepper::method_names().chain(["bs3"]).map(|name| {
        let order = match name {
            "euler" | "implicit-euler" | "semi-implicit-euler" | "second-order-euler" => 1,
            "linearized-implicit-euler" | "projected-implicit-euler" => 1,
            "hht" | "newmark" | "leapfrog" | "linearized-trapezoidal" => 2,
            "euler-maruyama" | "milstein" => 1,
            "heun" | "trapezoidal" | "euler-heun" | "sra1" | "sriw1" | "platen" => 2,
            "bs3" => 3,
            "rk4" | "esdirk" => 4,
            "auto" | "rkf45" | "dopri5" | "radau5" | "rodas" | "bdf" => 5,
            "rkf78" | "dop853" => 8,
            "radau9" => 9,
            other => panic!("add the order of `{other}` here"),
        };
        Method { name, order }
    })
}

pub fn adaptive_methods() -> impl Iterator<Item = Method> {
    methods().filter(|method| stepper(method.name).capabilities().is_adaptive)
}

/// Every stepper, with an adaptive step if it has one, and with `step`.
pub fn methods_and_steps(step: f64) -> impl Iterator<Item = (Method, f64)> {
    adaptive_methods()
        .map(|method| (method, 0.0))
        .chain(methods().map(move |method| (method, step)))
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    differences.max_by(f64::total_cmp).unwrap_or(0.0)
}

#[track_caller]
pub fn assert_close(
    found: &[f64],
    expected: &[f64],
    tolerance: f64,
    context: impl std::fmt::Display,
) {
    let error = distance(found, expected);
    assert!(error <= tolerance, "{context}: {found:?} is {error:e} from {expected:?}");
}

/// Asserts an error's kind, and that its text has each of `parts`.
#[track_caller]
pub fn assert_error<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) -> Error {
    let Err(error) = result else { panic!("no error, where {kind:?} with {parts:?} was expected") };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "`{part}` is not in: {error}");
    }
    error
}

/// The time and every state, as bits, in the order of the states' names.
pub fn fingerprint(engine: &Engine) -> Vec<u64> {
    let registry = engine.registry();
    let mut slots: Vec<_> = registry.slots().collect();
    slots.sort_by_key(|&slot| registry.name(slot).unwrap());
    let states = slots.into_iter().flat_map(|slot| registry.values(slot, Buffer::State).unwrap());
    states.chain(&[engine.time()]).map(|value| value.to_bits()).collect()
}

/// A property test that draws the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2718);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// The warnings that `run` logs.
pub fn warnings_of(run: impl FnOnce()) -> Vec<String> {
    thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });
    struct Collector;
    impl log::Log for Collector {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, record: &log::Record) {
            WARNINGS.with_borrow_mut(|warnings| warnings.push(record.args().to_string()));
        }

        fn flush(&self) {}
    }
    if log::set_logger(&Collector).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    while log::max_level() != log::LevelFilter::Warn {
        std::thread::yield_now();
    }
    WARNINGS.take();
    run();
    WARNINGS.take()
}
