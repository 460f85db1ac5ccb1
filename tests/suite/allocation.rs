//! A step allocates nothing.

use simobject::prelude::*;

use crate::host::rig;
use crate::support::*;

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(allocation_counter::measure(|| drop(std::hint::black_box(vec![1]))).count_total, 1);
}

#[test]
fn steps_samples_and_jumps_allocate_nothing() {
    for (method, step) in methods_and_steps(0.01) {
        let mut engine = method.on(rig()).step(step).tolerances(1e-5, 1e-5).build().unwrap();
        engine.observe(OutputTimes::every(0.003), Csv::new(std::io::sink())).unwrap();
        let (anchor, force) =
            (engine.signal("spring.PosA").unwrap(), engine.signal("spring.ForceA").unwrap());
        let counts = allocation_counter::measure(|| {
            for frame in 1..=10 {
                engine.advance_to(engine.time() + 0.1).unwrap();
                engine.read_at(*engine.last_step().start(), force).unwrap();
                engine.set_input(anchor, &[f64::from(frame); 3]).unwrap();
                engine.step().unwrap();
                engine.read("spring.ForceA").unwrap();
            }
        });
        assert_eq!(counts.count_total, 0, "{method}");
    }
}
