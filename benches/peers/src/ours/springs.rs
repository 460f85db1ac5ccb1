//! Stock bodies, named `body0` and so on, with stock springs between them.

use flat::equations::Net;
use simobject::library::{Body3d, Body3dParams, LinearSpring, LinearSpringParams};
use simobject::prelude::*;

/// Wires end `A` or `B` of a spring to a body.
pub fn attach(model: &mut Model, spring: &str, end: char, body: usize) -> Result<()> {
    model.connect(&format!("body{body}.Pos"), &format!("{spring}.Pos{end}"))?;
    model.connect(&format!("body{body}.Vel"), &format!("{spring}.Vel{end}"))?;
    model.connect(&format!("{spring}.Force{end}"), &format!("body{body}.Force"))
}

pub fn net(net: &Net) -> Result<Model> {
    let mut model = Model::new();
    for body in 0..net.bodies() {
        model.add::<Body3d>(&format!("body{body}"), Body3dParams::new(1.0))?;
        model.set_initial(&format!("body{body}.Pos"), net.position(body).as_slice())?;
    }
    let params = LinearSpringParams::new(Net::STIFFNESS, Net::RELAXED_LENGTH).damping(Net::DAMPING);
    for (index, &[a, b]) in net.springs.iter().enumerate() {
        let spring = format!("spring{index}");
        model.add::<LinearSpring>(&spring, params.clone())?;
        attach(&mut model, &spring, 'A', a)?;
        attach(&mut model, &spring, 'B', b)?;
    }
    for (index, (point, body)) in net.ties.iter().enumerate() {
        let tie = format!("tie{index}");
        model.add::<LinearSpring>(&tie, params.clone())?;
        model.set_input(&format!("{tie}.PosA"), point.as_slice())?;
        attach(&mut model, &tie, 'B', *body)?;
    }
    Ok(model)
}

pub fn state(engine: &Engine, bodies: usize) -> Result<Vec<f64>> {
    let mut state = Vec::new();
    for body in 0..bodies {
        state.extend(engine.read(format!("body{body}.Pos").as_str())?);
        state.extend(engine.read(format!("body{body}.Vel").as_str())?);
    }
    Ok(state)
}
