//! The `modes` command.

use super::arguments::ScenarioArguments;
use super::failure::Failure;
use super::messages::print;
use crate::analysis::{Linearization, Mode};
use crate::engine::Engine;
use crate::error::Number;
use crate::registry::Buffer;
use crate::scenario::Catalog;

pub(super) fn modes(arguments: &ScenarioArguments, catalog: &Catalog) -> Result<(), Failure> {
    let mut engine = arguments.prepare(catalog).map_err(Failure::Input)?.engine;
    engine.evaluate_present().map_err(Failure::Input)?;
    let modes = Linearization::new(&mut engine, &[], &[]).and_then(|mut linear| linear.modes());
    let modes = modes.map_err(Failure::Run)?;
    warn_unless_steady(&engine, &modes);
    let mut text = String::from("Real,Imag,FrequencyHz,DampingRatio,Largest\n");
    for mode in modes {
        let [real, imag, frequency, damping] =
            [mode.real, mode.imag, mode.frequency_hz(), mode.damping_ratio()].map(Number);
        // Names hold no comma, quote or space, so none needs quoting.
        text += &format!("{real},{imag},{frequency},{damping},{}\n", mode.largest);
    }
    print(&text).map_err(Failure::Run)
}

/// Warns of a derivative that is more than the rounding of the fastest mode can explain.
fn warn_unless_steady(engine: &Engine, modes: &[Mode]) {
    let (model, registry) = (engine.model(), engine.registry());
    let (rates, mut sizes) = (registry.buffer(Buffer::Derivative), vec![0.0; model.rate_len()]);
    model.geometry.sizes(registry.buffer(Buffer::State), &mut sizes);
    let fastest = modes.last().map_or(0.0, |mode| mode.real.hypot(mode.imag));
    let rounding = 1e-13
        * fastest.max(fastest * fastest)
        * sizes.iter().fold(1.0, |most: f64, size| most.max(*size));
    let excess = |rate: usize| {
        rates[rate].abs() / (registry.tolerances().allowed(sizes[rate].max(1.0)) + rounding)
    };
    if let Some(worst) = (0..rates.len())
        .filter(|&rate| excess(rate) > 1.0)
        .max_by(|&a, &b| excess(a).total_cmp(&excess(b)))
    {
        log::warn!(
            "these modes are not about a steady state, as the derivative of `{}` is {:.3e}; `--start steady` finds one",
            model.rate_culprit(worst),
            rates[worst]
        );
    }
}
