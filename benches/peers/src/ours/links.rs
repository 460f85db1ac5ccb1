//! Stock rigid links on spherical joints, which lie along x and start to fall.

use flat::Request;
use simobject::library::{JointParams, Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::stepper::{Hht, JacobianUpdate, Stepper, named};

pub fn model(count: usize) -> Result<Model> {
    let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
    for index in 0..count {
        let (link, joint) = (format!("link{index}"), format!("joint{index}"));
        model.add::<Rigid>(&link, RigidParams::new(1.0, [0.01, 1.0 / 12.0, 1.0 / 12.0]))?;
        model.set_initial(&format!("{link}.Pos"), &[index as f64 + 0.5, 0.0, 0.0])?;
        let on_previous = if index == 0 { Vector3::zeros() } else { half };
        model.add::<SphericalJoint>(&joint, JointParams::new(on_previous, -half))?;
        model.connect(&format!("{link}.Frame"), &format!("{joint}.FrameB"))?;
        if index > 0 {
            model.connect(&format!("link{}.Frame", index - 1), &format!("{joint}.FrameA"))?;
        }
    }
    Ok(model)
}

/// HHT with the settings that Chrono gets under the same name, or else a stock method as it comes.
pub fn stepper(method: &str, request: Request) -> Result<Box<dyn Stepper>> {
    let update = match method {
        "hht-automatic" => JacobianUpdate::Automatic,
        "hht-every-step" => JacobianUpdate::EveryStep,
        stock => return named(stock),
    };
    let hht = Hht::new().with_jacobian_update(update).with_step_control(false);
    Ok(hht.with_newton_tolerances(request.relative, request.absolute, request.absolute)?.into())
}

pub fn displacements(engine: &Engine, count: usize) -> Result<Vec<f64>> {
    let mut moved = Vec::new();
    for index in 0..count {
        let centre = engine.read(format!("link{index}.Pos").as_str())?;
        moved.extend([centre[0] - (index as f64 + 0.5), centre[1], centre[2]]);
    }
    Ok(moved)
}
