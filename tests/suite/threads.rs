//! Threads change no bit and no message.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use simobject::ErrorKind;
use simobject::library::{LinearSpring, LinearSpringParams, Mass, MassParams};
use simobject::prelude::*;

use crate::support::*;

/// Enough that an engine takes its threads.
const LINKS: usize = 30_000;

type Seen = Arc<Mutex<HashSet<ThreadId>>>;

/// A pair that is no point mass, and has no Jacobian hook.
struct Swing {
    pos: Position<[f64; 2]>,
    vel: Velocity<[f64; 2]>,
    fails_after: f64,
    seen: Seen,
}

impl SimObject for Swing {
    type Params = (f64, f64, Seen);

    fn construct((mass, fails_after, seen): Self::Params, creator: &mut Creator) -> Result<Self> {
        let (pos, vel) = (creator.state("Pos", [1.0, 0.5])?, creator.state("Vel", [0.0; 2])?);
        let (pos, vel) = creator.pair(pos, vel, mass)?;
        Ok(Self { pos, vel, fails_after, seen })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set_force(self.vel, at.get(self.pos).map(|angle| at.time() - angle.sin()));
        if self.fails_after.is_finite() {
            self.seen.lock().unwrap().insert(thread::current().id());
        }
        if at.time() > self.fails_after {
            dx.fail("it is worn out");
        }
    }
}

fn model(links: usize, seen: &Seen) -> Result<Model> {
    let mut model = Model::new();
    for index in 0..links {
        let (mass, spring, along) =
            (format!("mass{index}"), format!("spring{index}"), index as f64);
        let fails_after = if index % 3000 == 9 { 0.035 } else { f64::INFINITY };
        let swing = (2.0 + along.sin(), fails_after, seen.clone());
        model.add::<Swing>(&format!("swing{index}"), swing)?;
        model.add::<Mass>(&mass, MassParams::new(2.0 + along.cos()))?;
        model.add::<LinearSpring>(&spring, LinearSpringParams::new(100.0, 1.0).damping(0.5))?;
        model.set_initial(&format!("{mass}.Pos"), &[along + 1.0, 0.1 * along.sin(), 0.0])?;
        for (mass, end) in
            [(mass, 'B'), (format!("mass{}", index.max(1) - 1), 'A')].into_iter().take(index + 1)
        {
            model.connect(&format!("{mass}.Pos"), &format!("{spring}.Pos{end}"))?;
            model.connect(&format!("{mass}.Vel"), &format!("{spring}.Vel{end}"))?;
            model.connect(&format!("{spring}.Force{end}"), &format!("{mass}.Force"))?;
        }
    }
    model.set_input("spring0.PosA", &[0.0; 3])?;
    Ok(model)
}

#[test]
fn a_large_model_has_the_same_bits_and_failure_on_any_number_of_threads() {
    for (method, step) in [("dopri5", 0.0), ("rodas", 0.02), ("hht", 0.02)] {
        let [one, many] = [1, 3].map(|threads| {
            let seen = Seen::default();
            let builder = Engine::builder(model(LINKS, &seen).unwrap()).threads(threads);
            let builder = builder.method(method).step(step).tolerances(1e-3, 1e-3);
            let mut engine = builder.build().unwrap();
            engine.advance_to(0.03).unwrap();
            let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
            let is_shared = cfg!(feature = "parallel") && threads > 1 && has_cores;
            assert_eq!(seen.lock().unwrap().len() > 1, is_shared, "{method}");
            let bits = fingerprint(&engine);
            let failure = engine.advance_to(1.0);
            let error = assert_error(failure, ErrorKind::ObjectFailed, &["swing9"]);
            (bits, error.to_string(), engine.stats())
        });
        assert!(one == many, "{method}");
    }
}

#[test]
fn a_small_model_stays_on_its_thread() {
    let seen = Seen::default();
    let mut engine = Engine::builder(model(100, &seen).unwrap()).threads(0).build().unwrap();
    engine.advance_to(0.03).unwrap();
    assert_eq!(*seen.lock().unwrap(), HashSet::from([thread::current().id()]));
}
