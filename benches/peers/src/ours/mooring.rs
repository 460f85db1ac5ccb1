//! A stock line of the OC3-Hywind mooring, whose fairlead surges. `drivers/moordyn.c` has the same
//! figures.

use std::f64::consts::{FRAC_PI_2, TAU};

use simobject::library::{LumpedCable, LumpedCableParams, Sea, SeaParams, Sine, SineParams};
use simobject::prelude::*;

pub const FORCE: &str = "line.ForceB";

const AMPLITUDE: f64 = 4.0;
const FREQUENCY: f64 = 0.1;

fn surge(amplitude: f64, phase: f64, bias: [f64; 3]) -> SineParams {
    let mut params = SineParams::new(FREQUENCY).port_width(3).phase_rad(phase);
    (params.amplitude, params.bias) = (vec![amplitude, 0.0, 0.0], bias.to_vec());
    params
}

pub fn model(segments: usize) -> Result<Model> {
    let mut model = Model::new();
    model.add::<Sea>("sea", SeaParams::new().depth(320.0))?;
    let chain = LumpedCableParams::new(902.2, segments, 77.7066, 384.243e6).damping(6235836.9);
    model.add::<LumpedCable>("line", chain.diameter(0.09).normal_drag(1.6).tangential_drag(0.1))?;
    model.add::<Sine>("pos", surge(AMPLITUDE, -FRAC_PI_2, [AMPLITUDE - 5.2, 0.0, 70.0]))?;
    model.add::<Sine>("vel", surge(AMPLITUDE * TAU * FREQUENCY, 0.0, [0.0; 3]))?;
    model.set_input("line.PosA", &[-853.87, 0.0, 320.0])?;
    model.connect("pos.Out", "line.PosB")?;
    model.connect("vel.Out", "line.VelB")?;
    Ok(model)
}
