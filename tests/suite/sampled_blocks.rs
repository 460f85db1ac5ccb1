//! The discrete state space, the delay of ticks, the quantiser and the rate limiters.

use simobject::prelude::*;

use crate::inline::{Inline, rows};
use crate::support::*;

const METHODS: [&str; 4] = [
    "",
    "IntegratorMethod='hht'",
    "IntegratorMethod='bdf'",
    "IntegratorMethod='rk4' stepsize='0.03'",
];

/// A signal at each tick of 0.1 s up to t = 1, and half a period later, which must be the same.
fn at_ticks(scenario: Inline, signal: &str) -> Result<Vec<f64>> {
    let rows = rows(&mut scenario.build()?, (signal, 0), 5.0)?;
    let held = |pair: &[(f64, f64)]| {
        assert_eq!(pair[0].1, pair[1].1, "{signal} at {}", pair[0].0);
        pair[0].1
    };
    Ok(rows.chunks(2).take(11).map(held).collect())
}

fn sequence(term: impl Fn(i32) -> f64) -> Vec<f64> {
    (0..=10).map(term).collect()
}

#[test]
fn a_discrete_system_follows_its_recursion() -> Result<()> {
    let fibonacci = [0.0, 1.0, 1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 21.0, 34.0, 55.0];
    for engine in METHODS {
        let scenario = Inline {
            objects: "Src/Clock clock
                Math/DiscreteLinearSystem free Period='0.1' A='0,1; 1,1' B='0; 0' C='1,0'
                Math/DiscreteLinearSystem sum Period='0.1' A='1' B='10' C='1'
                Math/DiscreteLinearSystem direct Period='0.1' A='1' B='10' C='1' D='10'",
            wires: "free.In='0' sum.In='clock.SimTime' direct.In='clock.SimTime'",
            initial: "free.State='0,1'",
            engine,
        };
        assert_eq!(at_ticks(scenario, "free.Out")?, fibonacci);
        for (signal, last) in [("sum.Out", -1), ("direct.Out", 0)] {
            let expected = sequence(|k| f64::from((0..=k + last).sum::<i32>()));
            assert_close(&at_ticks(scenario, signal)?, &expected, 1e-12, signal);
        }
    }
    Ok(())
}

#[test]
fn a_cycle_of_sampled_blocks_has_no_delay_but_its_own() -> Result<()> {
    for (block, ticks) in [
        ("Math/DiscreteLinearSystem z Period='0.1' A='0' B='1' C='1'", 1),
        ("Signal/TickDelay z Period='0.1'", 1),
        ("Signal/TickDelay z Period='0.1' Ticks='3'", 3),
    ] {
        for engine in METHODS {
            let objects = &format!("{block}\nMath/Sum sum\nSignal/SampleHold a Period='0.1'");
            let wires = "sum.In1='1' sum.In2='z.Out' a.In='sum.Out' z.In='a.Out'";
            let counted = at_ticks(Inline { objects, wires, engine, initial: "" }, "a.Out")?;
            assert_eq!(counted, sequence(|k| f64::from(1 + k / ticks)), "{block}");
        }
    }
    Ok(())
}

#[test]
fn a_chain_on_one_tick_adds_no_delay_whatever_its_names() -> Result<()> {
    let scenario = Inline {
        objects: "Src/Clock clock
                  Signal/SampleHold z Period='0.1'
                  Math/Quantizer y Interval='0.3'
                  Math/DiscreteRateLimiter x Period='0.1' Rising='2'
                  Signal/TickDelay w Period='0.1' Ticks='2' Initial='-1'
                  Signal/SampleHold v Period='0.1'",
        wires: "z.In='clock.SimTime' y.In='z.Out' x.In='y.Out' w.In='x.Out' v.In='w.Out'",
        ..Inline::default()
    };
    let expected = [-1.0, -1.0, 0.0, 0.0, 0.2, 0.3, 0.3, 0.5, 0.6, 0.6, 0.8];
    assert_close(&at_ticks(scenario, "v.Out")?, &expected, 1e-12, "the last");
    Ok(())
}

#[test]
fn a_quantiser_changes_level_at_the_exact_times() -> Result<()> {
    for engine in METHODS {
        let scenario = Inline {
            objects: "Math/Expression wave Expression='2*sin(t)'
                      Math/Quantizer levels Interval='1'
                      Math/Integrator area",
            wires: "levels.In='wave.Out' area.In='levels.Out'",
            initial: "",
            engine,
        };
        for (time, level) in rows(&mut scenario.build()?, ("levels.Out", 0), 20.0)? {
            assert_eq!(level, (2.0 * time.sin()).round(), "{engine} at {time}");
        }
        let mut run = scenario.build()?;
        run.advance_to(1.0)?;
        assert_close(
            run.read("area.Out")?,
            &[2.0 - 0.25_f64.asin() - 0.75_f64.asin()],
            1e-9,
            engine,
        );
    }
    Ok(())
}

#[test]
fn a_quantiser_follows_jumps_of_any_size_and_rounds_ties_away_from_zero() -> Result<()> {
    let objects = "Math/Quantizer levels Interval='0.5,2' PortWidth='2'";
    let mut engine =
        Inline { objects, wires: "levels.In='0.25,-1'", ..Inline::default() }.build()?;
    assert_eq!(engine.read("levels.Out")?, [0.5, -2.0]);
    for (input, expected) in [
        ([1e9 + 0.1, 0.9], [1e9, 0.0]),
        ([-0.75, 3.0], [-1.0, 4.0]),
        ([-0.25, 1e300], [-0.5, 1e300]),
        ([0.0, 0.0], [0.0, 0.0]),
    ] {
        engine.set_input("levels.In", &input)?;
        engine.advance_to(engine.time() + 1.0)?;
        assert_eq!(engine.read("levels.Out")?, expected);
    }
    Ok(())
}

#[test]
fn a_rate_limiter_ramps_and_then_closes_in() -> Result<()> {
    // At the rate r a gap of 1 is linear down to r/10, and then decays.
    let covered = |time: f64, rate: f64| match (time.max(0.0), 1.0 / rate - 0.1) {
        (time, corner) if time < corner => rate * time,
        (time, corner) => 1.0 - rate / 10.0 * (10.0 * (corner - time)).exp(),
    };
    for engine in METHODS {
        let scenario = Inline {
            objects: "Src/Pulse pulse StartTime='1' Width='4' Amplitude='1'
                      Math/RateLimiter slew Rising='2' Falling='0.5' TimeConstant='0.1'",
            wires: "slew.In='pulse.Out'",
            initial: "",
            engine,
        };
        for (time, found) in rows(&mut scenario.build()?, ("slew.Out", 0), 9.0)? {
            let expected = covered(time - 1.0, 2.0) - covered(time - 5.0, 0.5);
            assert_close(&[found], &[expected], 2e-4, format!("{engine} at {time}"));
        }
    }
    Ok(())
}

#[test]
fn all_of_them_resume_to_the_same_bits_after_any_step_and_allocate_nothing() -> Result<()> {
    let text = include_str!("../fixtures/stock_signals/scenario.xml");
    let scenario = simobject::scenario::Scenario::parse("signals.xml", text)?;
    for (method, step) in [("auto", 0.0), ("hht", 0.0), ("rk4", 0.03)] {
        let catalog = simobject::scenario::Catalog::stock();
        let build = || scenario.prepare_with(&catalog, |it| it.method(method).step(step));
        let (mut whole, mut broken) = (build()?.engine, build()?.engine);
        whole.advance_to(0.6)?;
        while broken.advance_within(0.6, Budget::new().steps(1))? == Outcome::BudgetSpent {
            let saved = broken.checkpoint()?.to_bytes()?;
            broken = build()?.engine;
            broken.restore(&Checkpoint::from_bytes(&saved)?)?;
        }
        assert_eq!(fingerprint(&whole), fingerprint(&broken), "{method}");
        let counts = allocation_counter::measure(|| _ = whole.advance_to(3.0).unwrap());
        assert_eq!(counts.count_total, 0, "{method}");
    }
    Ok(())
}

#[test]
fn bad_parameters_are_refused() {
    for (objects, part) in [
        ("Signal/TickDelay a Period='1' Ticks='0'", "`Ticks` must be at least 1"),
        ("Signal/TickDelay a Period='0'", "`Period` must be positive"),
        ("Math/Quantizer a Interval='0'", "`Interval` must be positive"),
        ("Math/RateLimiter a Rising='1' Falling='-1' TimeConstant='1'", "`Falling`"),
        ("Math/DiscreteRateLimiter a Period='1' Rising='1,2'", "`Rising`"),
        ("Math/DiscreteLinearSystem a Period='1' A='1' B='1; 1' C='1'", "`B` must be 1×1"),
        ("Noise/Gaussian a Period='1' StandardDeviation='-1'", "`StandardDeviation`"),
    ] {
        let built = Inline { objects, ..Inline::default() }.build();
        assert_error(built, ErrorKind::InvalidParameter, &[part]);
    }
}

#[test]
fn an_advance_of_zero_says_once_that_it_leaves_a_tick_waiting() -> Result<()> {
    let sampler = Inline {
        objects: "Signal/SampleHold s Period='1'",
        wires: "s.In='3'",
        ..Inline::default()
    };
    let stay = |engine: &mut Engine| warnings_of(|| _ = engine.advance_to(engine.time()).unwrap());
    let mut engine = sampler.build()?;
    let warnings = stay(&mut engine);
    assert!(matches!(&warnings[..], [only] if only.contains("tick of `s`")), "{warnings:?}");
    assert_eq!(stay(&mut engine), [""; 0]);

    let mut engine = sampler.build()?;
    engine.observe(OutputTimes::every(1.0), Recording::new())?;
    assert_eq!(stay(&mut engine), [""; 0]);
    assert_eq!(engine.read("s.Out")?, [3.0]);

    let mut engine = sampler.build()?;
    engine.advance_to(1.0)?;
    assert_eq!(stay(&mut engine), [""; 0]);
    Ok(())
}
