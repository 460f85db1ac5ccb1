//! Stock rigid links on spherical joints, which lie in a level plane and start to fall.

use flat::Request;
use flat::equations::{Equations, Links};
use simobject::library::{JointParams, Rigid, RigidParams, SphericalJoint};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;
use simobject::stepper::{Hht, JacobianUpdate, Stepper, named};

pub fn model(links: Links) -> Result<Model> {
    let (mut model, half) = (Model::new(), Vector3::new(0.5, 0.0, 0.0));
    let [axial, across] = Links::INERTIA;
    for (index, centre) in links.centres(&links.start()).into_iter().enumerate() {
        let (link, joint) = (format!("link{index}"), format!("joint{index}"));
        model.add::<Rigid>(&link, RigidParams::new(1.0, [axial, across, across]))?;
        model.set_initial(&format!("{link}.Pos"), centre.as_slice())?;
        if links.is_spatial {
            let (sin, cos) = (0.5 * links.heading(index)).sin_cos();
            model.set_initial(&format!("{link}.Quater"), &[cos, 0.0, 0.0, sin])?;
            model.set_initial(&format!("{link}.AngVel"), &[links.spin(), 0.0, 0.0])?;
        }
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

pub fn displacements(engine: &Engine, links: Links) -> Result<Vec<f64>> {
    let mut moved = Vec::new();
    for (index, first) in links.centres(&links.start()).into_iter().enumerate() {
        let centre = engine.read(format!("link{index}.Pos").as_str())?;
        moved.extend(centre.iter().zip(&first).map(|(now, first)| now - first));
    }
    Ok(moved)
}
