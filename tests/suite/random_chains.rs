//! Random chains and loops of stock objects, in every row, against a run with a fine fixed step.
//!
//! `PROPTEST_CASES=5000` draws more of them. A rare one then fails by accumulated error alone: a
//! relay in a loop drifts in phase, by less at a tighter tolerance. Or the reference is at fault, as
//! its fixed step smears a formula's delayed jump over one step.

use proptest::prelude::*;
use simobject::library::*;
use simobject::prelude::*;

use crate::support::*;

const END: f64 = 8.0;
const ROWS: usize = 200;
/// A jump that is this close to a row may fall on either side of it.
const BLUR: f64 = 2e-5;

#[derive(Clone, Copy, Debug)]
enum Source {
    Wave {
        hertz: f64,
        phase: f64,
    },
    /// It is quiet before `start`, and again after whole half periods.
    Burst {
        hertz: f64,
        start: f64,
        halves: u8,
    },
    Pulse {
        start: f64,
        width: f64,
    },
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Delay(f64),
    Limit(f64, f64),
    Filter(f64),
    /// A filter that is so fast that the reference leaves it out.
    StiffFilter,
    Relay(f64),
    Sampler(f64),
    Contact(f64),
    Formula(&'static str),
    Quantizer(f64),
    RateLimit(f64),
    /// Each of these has this period.
    DiscreteRateLimit(f64),
    DiscreteFilter(f64),
    TickDelay(f64),
    AddNoise(f64),
}

const FORMULAS: [&str; 5] = [
    "abs(In - 0.2) - 0.3",
    "max(-0.4, min(In, 0.6, 1.5 - t/4))",
    "if(t > 3.3, sin(2*In), -In)",
    "tanh(3*In) * cos(t)",
    "sqrt(1 + In*abs(In)/9) - sign(sin(t - 1))/2",
];

#[derive(Clone, Debug)]
struct Chain {
    source: Source,
    stages: Vec<Stage>,
    /// Half of the last output is taken off the source, ahead of a filter.
    is_loop: bool,
}

fn chains() -> impl Strategy<Value = Chain> {
    let source = prop_oneof![
        (0.1..3.0, 0.0..6.0).prop_map(|(hertz, phase)| Source::Wave { hertz, phase }),
        (0.5..8.0, 0.0..5.0, 1..12_u8).prop_map(|(hertz, start, halves)| Source::Burst {
            hertz,
            start,
            halves
        }),
        (0.0..5.0, 0.02..2.0).prop_map(|(start, width)| Source::Pulse { start, width }),
    ];
    let stage = prop_oneof![
        2 => (-2.0..0.5_f64).prop_map(|exponent| Stage::Delay(10_f64.powf(exponent))),
        1 => (-1.0..0.9, 0.05..1.5).prop_map(|(min, range)| Stage::Limit(min, min + range)),
        1 => prop_oneof![Just(Stage::Limit(0.0, f64::INFINITY)), Just(Stage::Limit(-1.0, 1.0))],
        1 => (0.5..60.0).prop_map(Stage::Filter),
        1 => Just(Stage::StiffFilter),
        1 => (-0.5..0.85).prop_map(Stage::Relay),
        1 => (0.03..0.7).prop_map(Stage::Sampler),
        1 => (-0.3..0.95).prop_map(Stage::Contact),
    ];
    (source, prop::collection::vec(stage, 1..5), prop::bool::weighted(0.3))
        .prop_map(|(source, stages, is_loop)| Chain { source, stages, is_loop })
}

/// Chains in which about half the stages are formulas, rate limits and sampled blocks.
fn chains_with_blocks() -> impl Strategy<Value = Chain> {
    let block = prop_oneof![
        3 => prop::sample::select(&FORMULAS[..]).prop_map(Stage::Formula),
        1 => (0.15..0.9).prop_map(Stage::Quantizer),
        1 => (0.3..9.0).prop_map(Stage::RateLimit),
        1 => (0.03..0.7).prop_map(Stage::DiscreteRateLimit),
        1 => (0.03..0.7).prop_map(Stage::DiscreteFilter),
        1 => (0.03..0.7).prop_map(Stage::TickDelay),
        1 => (0.03..0.7).prop_map(Stage::AddNoise),
    ];
    (chains(), prop::collection::vec((block, 0..4_usize), 2..4)).prop_map(|(mut chain, blocks)| {
        chain.stages.truncate(2);
        for (block, place) in blocks {
            chain.stages.insert(place.min(chain.stages.len()), block);
        }
        // A quantiser in a loop may slide between two levels, which is refused.
        chain.is_loop &= !chain.stages.iter().any(|stage| matches!(stage, Stage::Quantizer(_)));
        chain
    })
}

/// The upward part of a force.
struct Lift(Input<[f64]>, Output<f64>);

impl SimObject for Lift {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        Ok(Self(creator.input_slice("In", 3)?, creator.output("Out")?))
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.1, -at.get(self.0)[2]);
    }
}

impl Chain {
    fn is_stiff(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage, Stage::StiffFilter))
    }

    /// Stage n has the output `sn.Out`, and `area.Out` is the integral of the last.
    fn model(&self, is_reference: bool) -> Result<Model> {
        let mut model = Model::new();
        match self.source {
            Source::Wave { hertz, phase } => {
                model.add::<Sine>("source", SineParams::new(hertz).phase_rad(phase))?;
            }
            Source::Burst { hertz, start, halves } => {
                let stop = start + 0.5 * f64::from(halves) / hertz;
                model.add::<Sine>(
                    "source",
                    SineParams::new(hertz).start_time(start).stop_time(stop),
                )?;
            }
            Source::Pulse { start, width } => {
                model.add::<Pulse>("source", PulseParams::new(start, width, 1.0))?;
            }
        }
        let mut last = "source.Out".to_owned();
        if self.is_loop {
            model.add::<Sum>("sum", SumParams::new([1.0, -0.5]))?;
            model.add::<LowPass>("plant", LowPassParams::new(8.0))?;
            model.set_initial("plant.Out", &[0.0])?;
            model.connect("source.Out", "sum.In1")?;
            model.connect("sum.Out", "plant.In")?;
            last = "plant.Out".to_owned();
        }
        for (index, stage) in self.stages.iter().enumerate() {
            let name = format!("s{index}");
            let input = stage.add_to(&mut model, &name, is_reference)?;
            model.connect(&last, &input)?;
            last = format!("{name}.Out");
        }
        model.add::<Integrator>("area", WidthParams::new(1))?;
        model.connect(&last, "area.In")?;
        if self.is_loop {
            model.connect(&last, "sum.In2")?;
        }
        Ok(model)
    }

    fn outputs(&self) -> Vec<String> {
        (0..self.stages.len())
            .map(|index| format!("s{index}.Out"))
            .chain(["area.Out".to_owned()])
            .collect()
    }

    /// Each output at these times.
    fn run(&self, mut engine: Engine, times: Vec<f64>) -> Result<Vec<Vec<f64>>> {
        let recording = Recording::new().columns(self.outputs());
        let recording = engine.observe(OutputTimes::at(times), recording)?;
        engine.advance_to(END)?;
        let recording = engine.observer(recording)?;
        self.outputs().iter().map(|name| recording.series(name, 0)).collect()
    }
}

impl Stage {
    /// Adds its objects, and gives the name of its input.
    fn add_to(self, model: &mut Model, name: &str, is_reference: bool) -> Result<String> {
        match self {
            Self::Delay(delay) => _ = model.add::<Delay>(name, DelayParams::new(delay))?,
            Self::Limit(min, max) => {
                model.add::<Saturation>(name, SaturationParams::new(min, max))?;
            }
            Self::StiffFilter if is_reference => {
                model.add::<Gain>(name, GainParams::new(1.0))?;
            }
            Self::StiffFilter => _ = model.add::<LowPass>(name, LowPassParams::new(1e8))?,
            Self::Filter(rate) => _ = model.add::<LowPass>(name, LowPassParams::new(rate))?,
            Self::Relay(low) => _ = model.add::<Relay>(name, RelayParams::new(low, low + 0.1))?,
            Self::Sampler(period) => {
                _ = model
                    .add::<SampleHold>(name, SampleHoldParams::new(period).offset(0.37 * period))?
            }
            Self::Formula(text) => {
                model.add::<Expression>(name, ExpressionParams::new(&["In"], text))?;
            }
            Self::Quantizer(size) => {
                _ = model.add::<Quantizer>(name, QuantizerParams::new(size))?
            }
            Self::RateLimit(rate) => {
                model.add::<RateLimiter>(name, RateLimiterParams::new(rate, 0.05))?;
            }
            Self::DiscreteRateLimit(period) => {
                let params = DiscreteRateLimiterParams::new(period, 2.0);
                model.add::<DiscreteRateLimiter>(name, params.offset(0.37 * period))?;
            }
            Self::DiscreteFilter(period) => {
                let params =
                    DiscreteLinearSystemParams::new(period, &[&[0.4]], &[&[0.6]], &[&[1.0]]);
                model.add::<DiscreteLinearSystem>(name, params.offset(0.37 * period))?;
            }
            Self::TickDelay(period) => {
                model.add::<TickDelay>(
                    name,
                    TickDelayParams::new(period, 2).offset(0.37 * period),
                )?;
            }
            Self::AddNoise(period) => {
                let noise = format!("{name}_noise");
                model.add::<Gaussian>(&noise, GaussianParams::new(period, 0.2).port_width(2))?;
                model.add::<Sum>(name, SumParams::new([1.0, 1.0]))?;
                model.connect(&format!("{noise}.Out[1]"), &format!("{name}.In2"))?;
                return Ok(format!("{name}.In1"));
            }
            Self::Contact(depth) => {
                let [point, ground] = ["point", "ground"].map(|part| format!("{name}_{part}"));
                model.add::<Mux>(&point, MuxParams::new(&[2, 1]))?;
                model.add::<Ground>(&ground, GroundParams::new(1.0).depth(depth))?;
                model.add::<Lift>(name, ())?;
                model.set_input(&format!("{point}.In1"), &[0.0; 2])?;
                model.connect(&format!("{point}.Out"), &format!("{ground}.Pos"))?;
                model.connect(&format!("{ground}.Force"), &format!("{name}.In"))?;
                return Ok(format!("{point}.In2"));
            }
        }
        if matches!(self, Self::Filter(_)) || (matches!(self, Self::StiffFilter) && !is_reference) {
            model.set_initial(&format!("{name}.Out"), &[0.0])?;
        }
        Ok(format!("{name}.In"))
    }
}

/// The first row that some method has wrong, in words.
fn first_fault(chain: &Chain) -> Result<Option<String>> {
    let times: Vec<f64> = (0..ROWS).map(|row| (row as f64 + 0.618) * END / ROWS as f64).collect();
    let around = times.iter().flat_map(|time| [time - BLUR, *time, time + BLUR]).collect();
    let reference = chain.run(Engine::builder(chain.model(true)?).step(1e-4).build()?, around)?;
    for method in adaptive_methods() {
        let capabilities = stepper(method.name).capabilities();
        if chain.is_stiff()
            && (!capabilities.is_implicit && method.name != "auto" || method.order < 3)
        {
            continue;
        }
        let mut found = Ok(Vec::new());
        let engine = method.on(chain.model(false)?).build()?;
        let warnings = warnings_of(|| found = chain.run(engine, times.clone()));
        if let Some(warning) = warnings.iter().find(|warning| !warning.contains("stiff")) {
            return Ok(Some(format!("{method} warns: {warning}")));
        }
        let found = found.map_err(|error| error.with_help(format!("under {method}")))?;
        // The errors of a method of low order add up over its many steps.
        let tolerance = [2e-2, 2e-3].get(method.order as usize - 1).copied().unwrap_or(3e-4);
        for ((name, found), reference) in chain.outputs().iter().zip(found).zip(&reference) {
            for ((time, found), near) in times.iter().zip(found).zip(reference.chunks(3)) {
                let (least, most) =
                    (near[0].min(near[1]).min(near[2]), near[0].max(near[1]).max(near[2]));
                let tolerance = tolerance * near[1].abs().max(1.0);
                if !(least - tolerance..=most + tolerance).contains(&found) {
                    return Ok(Some(format!(
                        "{method} has {found} for {} in {name} at {time}",
                        near[1]
                    )));
                }
            }
        }
    }
    Ok(None)
}

fn cases(default: u32) -> u32 {
    std::env::var("PROPTEST_CASES").map_or(default, |cases| cases.parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(cases(16)))]

    #[test]
    fn every_row_is_right_under_every_adaptive_method(chain in chains()) {
        prop_assert_eq!(first_fault(&chain).unwrap(), None);
    }
}

#[test]
fn so_it_is_in_a_chain_of_every_block() {
    let stages = vec![
        Stage::Formula(FORMULAS[0]),
        Stage::RateLimit(1.1),
        Stage::Quantizer(0.2),
        Stage::AddNoise(0.31),
        Stage::DiscreteFilter(0.13),
        Stage::TickDelay(0.13),
        Stage::DiscreteRateLimit(0.07),
    ];
    let chain = Chain { source: Source::Wave { hertz: 0.3, phase: 1.0 }, stages, is_loop: false };
    assert_eq!(first_fault(&chain).unwrap(), None);
}

proptest! {
    #![proptest_config(seeded(cases(3)))]

    #[test]
    fn so_it_is_with_formulas_and_sampled_blocks(chain in chains_with_blocks()) {
        prop_assert_eq!(first_fault(&chain).unwrap(), None);
    }
}
